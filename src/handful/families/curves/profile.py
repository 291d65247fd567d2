"""The profile of a curve, whose confidence region may have several parts, and arms without end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.types import Booleans, Floats, Integers, Numbers
from handful.families.curves.squares import CurveSquares
from handful.numerics.likelihood import Best, Maximum
from handful.numerics.newton import Iterate, Step, search
from handful.numerics.profile import INSIDE, Limit, ProfileLikelihood

_TAIL = 8.0
_MAX_PLAUSIBLE = 10_000  # to bound memory


@dataclass(frozen=True)
class CurveProfile(ProfileLikelihood):
    """Searches also start from the grid's seeds. For want of those, an equation searches twice."""

    squares: CurveSquares

    @cached_property
    def bounds(self) -> Floats:
        return self.squares.far(self.maximum)

    def far(self, directions: Floats) -> Floats:
        """A difference is unbounded when one part is far out and the other is as fitted."""
        low, high = self.bounds
        within = np.clip(self.maximum.mle, low, high)
        with np.errstate(invalid="ignore"):
            room = directions * (np.where(directions > 0, high, low) - within)
        return np.asarray(directions @ within + np.where(directions, room, 0.0).max(axis=1))

    def best_at(self, directions: Floats, places: Floats) -> Best:
        points, squares = zip(*map(self._best_at, directions, places), strict=True)
        return Best(np.array(points), np.array(squares))

    def extremes(self, directions: Floats, root: float, tested: Best | None = None) -> Floats:
        directions, copies = _distinct(directions)
        maximum, far, ceiling = self.maximum, self.far(directions), self.maximum.ceiling(root)
        owners, starts, reached = self._starts(directions, root, tested)
        ends = self._extend(directions, far, root, owners, starts, reached)
        if len(ends) and not (reached < far).all():
            if self.squares.lacks_grid:
                # The region has an arm without end, out along which other limits may lie.
                arms = ends[(ends @ directions.T >= far).any(axis=1)]
                owners = np.arange(len(directions)).repeat(len(arms))
                starts = np.tile(arms, (len(directions), 1))
            else:
                # One search may have ended in an arm that another missed.
                values = self._reach(ends, directions, ceiling + INSIDE * maximum.dispersion)[1]
                slack = 1e-3 * maximum.errors(directions).clip(max=1)
                owners = np.flatnonzero(values.max(axis=0) > reached + slack)
                starts = ends[values.argmax(axis=0)[owners]]
            self._extend(directions, far, root, owners, starts, reached)
        return np.where(reached < far, reached, np.inf)[copies]

    def candidates(self, slope: Floats, root: float) -> list[Floats]:
        """Each seed, with each of its linear parameters in turn as high and as low as it can be."""
        sets, axes = [], np.eye(len(slope))[self.squares.linear]
        for seeds in self.squares.seeds(self.maximum, self.maximum.ceiling(root)):
            points, room, inverse = self._within(seeds, root)
            lengths = np.sqrt(room[:, None] / inverse.diagonal(axis1=1, axis2=2))
            moves = (inverse * lengths[..., None] @ axes).swapaxes(0, 1)
            sets.append(np.vstack([points, *(points + moves), *(points - moves)]))
        return [points for points in sets if len(points)]

    def open_ends(self, directions: Floats, root: float) -> Booleans:
        """Which lower limits, and which upper ones, the data do not set: (2, directions)."""
        outward, ceiling = np.vstack([-directions, directions]), self.maximum.ceiling(root)
        if self.squares.lacks_grid:
            return np.isinf(self.extremes(outward, root)).reshape(2, -1)
        # The grid reaches every limiting curve, so it tells without a search.
        sets = self.squares.seeds(self.maximum, ceiling)
        values = [self._reach(seeds, outward, ceiling)[1] for seeds in sets]
        seen = np.vstack([outward @ self.maximum.mle, *values]).max(axis=0)
        return np.asarray(seen >= self.far(outward)).reshape(2, -1)

    def plausible(self, root: float) -> tuple[Floats, Floats, Floats] | None:
        """If the region has no end: its grid points, their room under the ceiling and (X'X)^-1."""
        squares, mle = self.squares, self.maximum.mle
        if squares.lacks_grid or not self.open_ends(np.eye(len(mle)), root).any():
            return None
        seeds = squares.seeds(self.maximum, self.maximum.ceiling(root))
        return self._within(np.vstack([mle, *seeds]), root)

    def _within(self, seeds: Floats, root: float) -> tuple[Floats, Floats, Floats]:
        points, sums, inverse = self.squares.solved(seeds)
        kept = np.flatnonzero((room := self.maximum.ceiling(root) - sums) >= 0)
        kept = kept[:: len(kept) * seeds.shape[1] // _MAX_PLAUSIBLE + 1]
        return points[kept], room[kept], inverse[kept]

    def _best_at(self, direction: Floats, place: float) -> tuple[Floats, float]:
        """From the fit and its starts, moving each parameter of the direction, and all at once."""
        squares, maximum = self.squares, self.maximum
        moves = np.vstack([direction, np.diag(direction)[direction != 0]])
        moves = np.unique(moves / (moves @ direction)[:, None], axis=0)

        def moved(origins: Floats) -> Floats:
            return np.vstack([origins + np.outer(place - origins @ direction, m) for m in moves])

        def best(starts: Floats) -> tuple[Floats, float]:
            points, sums = squares.maximize(starts, np.tile(direction, (len(starts), 1)))
            return points[sums.argmin()], sums.min()

        point, least = best(moved(np.vstack([maximum.mle, squares.starts()])))
        # Far out in the tail, a lower branch of the profile would change no conclusion.
        if maximum.statistic(least) > _TAIL**2:
            return point, least
        sets = [moved(seeds) for seeds in squares.seeds(maximum, least)]
        lowest = [starts[np.argsort(squares.solved(starts)[1])[:4]] for starts in sets]
        return best(np.vstack([point, *lowest])) if lowest else (point, least)

    def _extend(
        self,
        directions: Floats,
        far: Floats,
        root: float,
        owners: Integers,
        starts: Floats,
        reached: Floats,
    ) -> Floats:
        """Search from each start in its owner's direction, raising `reached`. Gives the ends."""
        squares, maximum = self.squares, self.maximum
        live = reached[owners] < far[owners]
        owners, starts = owners[live], starts[live]
        for batch in squares.batches(starts):
            own = owners[batch]
            goal = _OpenLimit(maximum, root, directions[own], far[own], own)
            found = search(goal, starts[batch])
            # One that is still under way, well within the region, has shown no limit.
            inside = found.deviances < goal.ceiling - 0.1 * maximum.dispersion
            endless = inside & ~found.settled & squares.lacks_grid
            np.fmax.at(reached, own, np.where(endless, np.inf, goal.reached))
            starts[batch] = found.points
        return starts

    def _starts(
        self, directions: Floats, root: float, tested: Best | None
    ) -> tuple[Integers, Floats, Floats]:
        """The fit and each set's farthest seeds, by direction, and the most that those reach.

        A seed just outside the region may lie beside a part of it that no seed is in.
        """
        maximum, mle, every = self.maximum, self.maximum.mle, np.arange(len(directions))
        owners, starts, reached = [every], [np.tile(mle, (len(every), 1))], directions @ mle
        ceilings = maximum.ceiling(root) + np.array([0, 0.7, 2 + root**2]) * maximum.dispersion
        sets = self.squares.seeds(maximum, ceilings[-1])
        for seeds in [*sets, tested.points] if tested else sets:
            points, values = self._reach(seeds, directions, ceilings[:, None, None])
            farthest, best = values.argmax(axis=1), values.max(axis=1)
            reached, new = np.maximum(reached, best[0]), np.isfinite(best)
            new[1:] &= (farthest[1:] != farthest[:-1]) | ~new[:-1]
            owners.append(np.nonzero(new)[1])
            starts.append(points[farthest[new]])
        return np.concatenate(owners), np.vstack(starts), reached

    @np.errstate(all="ignore")
    def _reach(self, seeds: Floats, directions: Floats, ceiling: Numbers) -> tuple[Floats, Floats]:
        """The seeds, solved; and how far each reaches by its linear parameters alone."""
        points, sums, inverse = self.squares.solved(seeds)
        weights, room = directions[:, self.squares.linear], ceiling - sums[:, None]
        spreads = np.vecdot(weights @ inverse, weights)
        values = points @ directions.T + np.sqrt(np.abs(room * spreads))
        return points, np.where((room >= 0) & ~np.isnan(values), values, -np.inf)


class _OpenLimit(Limit):
    """Searches with the same owner stop together when one passes `far`."""

    def __init__(
        self, maximum: Maximum, root: float, directions: Floats, far: Floats, owners: Integers
    ) -> None:
        super().__init__(maximum, root, directions)
        self.far, self.owners = far, owners

    def undecided(self, at: Integers, state: Iterate, step: Step, pending: Floats) -> Booleans:
        going, passed = super().undecided(at, state, step, pending), self.reached >= self.far
        return going & ~np.isin(self.owners[at], self.owners[passed]) if passed.any() else going


def _distinct(rows: Floats) -> tuple[Floats, list[int]]:
    """A half-life's limits are those of its rate, and are sought once."""
    places: dict[bytes, int] = {}
    copies = [places.setdefault((row + 0.0).tobytes(), len(places)) for row in rows]
    return rows[[copies.index(at) for at in range(len(places))]], copies
