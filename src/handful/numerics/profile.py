"""Profile likelihood: the best fit with one weighted sum of the parameters held fixed.

The interval and the test come from the same curve (Heinze & Schemper 2002), so they agree. A
`root` is the square root of the statistic: a quantile of the normal, or of t for a sum of squares.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers
from handful.numerics.likelihood import LOWER, Best, Maximum, too_flat
from handful.numerics.newton import Goal, Iterate, Step, search
from handful.numerics.work import run_pieces

INSIDE = 1e-3
"""Of the dispersion: how far past the region's edge still counts as on it."""
_PATIENCE = 12  # steps without progress, after which a search for a limit ends
_STEPS_PER_PIECE = 1e7
_MAX_BRANCHES = 6
_FIRST_STARTS = 9


class Limit(Goal):
    """The farthest point along each direction at which the statistic is within `root` squared."""

    def __init__(self, maximum: Maximum, root: float, directions: Floats) -> None:
        origins = np.broadcast_to(maximum.mle, directions.shape)
        super().__init__(maximum.likelihood, directions, origins)
        self.maximum, self.ceiling, self.turns = maximum, maximum.ceiling(root), 0
        noise = self.likelihood.rounding(np.array(self.ceiling)) / maximum.dispersion
        self.tolerance = max(self.likelihood.limit_tolerance, float(noise))
        self.reached, self.earlier = np.full((2, len(directions)), -np.inf)

    def multipliers(self, at: Integers, points: Floats, lowest: Floats, spreads: Floats) -> Floats:
        return np.where(spreads > 0, np.sqrt(np.maximum(self.ceiling - lowest, 0.0) / spreads), 0.0)

    def gain(self, before: Floats, after: Floats, progress: Floats) -> Floats:
        """The excess over the ceiling counts double, so no step gains by leaving the region."""
        fall: Floats = np.maximum(before, self.ceiling) - np.maximum(after, self.ceiling)
        return 2 * (progress + fall)

    def undecided(self, at: Integers, state: Iterate, step: Step, pending: Floats) -> Booleans:
        """It also keeps the farthest value that each has `reached` within the region."""
        points, excess = state.points[at], state.deviances[at] - self.ceiling
        values = self.values(at, points) - np.fmax(excess / (2 * step.multipliers), 0.0)
        values[excess > INSIDE * self.maximum.dispersion] = -np.inf
        self.reached[at] = reached = np.maximum(self.reached[at], values)
        going, self.turns = pending > self.tolerance, self.turns + 1
        if not self.turns % _PATIENCE:  # as along a step, which has no last point
            stride = np.vecdot(np.abs(step.gradients), self.likelihood.strides(points))
            travelled = np.abs(reached - self.places[at])
            going &= reached - self.earlier[at] >= 1e-4 * np.fmin(travelled, stride)
            self.earlier = self.reached.copy()
        return going


@dataclass(frozen=True)
class ProfileLikelihood:
    """A model that knows better where to start its searches overrides `best_at`, `extremes`
    and `candidates`."""

    maximum: Maximum

    def limits(self, directions: Floats, root: float, tested: Best | None = None) -> Floats:
        """(directions, 2). One that the data do not set is infinite."""
        sides = np.repeat([-1.0, 1.0], len(directions)) * math.copysign(1.0, root)
        outward = np.vstack([directions, directions]) * sides[:, None]
        reached = self.extremes(outward, abs(root), tested) if root else outward @ self.maximum.mle
        return np.asarray(sides * reached).reshape(2, -1).T

    def best_at(self, directions: Floats, places: Floats) -> Best:
        """The best point at which each direction takes its place's value."""
        maximum = self.maximum
        if (np.abs(places - directions @ maximum.mle) > 1e9 * maximum.errors(directions)).any():
            raise HandfulError(
                "`null` is over a billion standard errors from the fit. Check its units."
            )
        if not len(restarts := maximum.restarts(len(places))):
            near = self.best_near(maximum.mle, directions, places)
            if np.isfinite(near.deviances).all():
                return near
        return self._best_branch(directions, places, restarts)

    def best_near(self, origin: Floats, directions: Floats, places: Floats) -> Best:
        """As `best_at`, by one search from `origin`."""
        starts = self._along_path(origin, directions, places)
        return self._in_pieces(self.maximum.likelihood.maximize, starts, directions)

    def extremes(self, directions: Floats, root: float, tested: Best | None = None) -> Floats:
        """The most that each direction reaches. The second half of them mirrors the first."""
        ends = self._limit_points(directions, root)
        if tested is not None:
            # A test may have found a higher branch of the profile than the limit did.
            points = np.vstack([tested.points, tested.points])
            short = np.tile(tested.deviances < self.maximum.ceiling(root), 2)
            if (short := short & (np.vecdot(directions, points - ends) > 0)).any():
                ends[short] = self._to_edge(root, points[short], directions[short])
        return np.asarray(np.vecdot(directions, ends))

    def candidates(self, slope: Floats, root: float) -> list[Floats]:
        """Sets of points in the region, near which a function with this slope may be greatest."""
        return [self._limit_points(slope[None], root)]

    def _limit_points(self, directions: Floats, root: float) -> Floats:
        """The parameters at each upper limit."""
        maximum, active = self.maximum, np.arange(len(directions))
        ends = self._to_edge(root, np.tile(maximum.mle, (len(directions), 1)), directions)
        restarts = maximum.restarts(len(ends))
        for _ in range(_MAX_BRANCHES if len(restarts) else 0):
            places = np.vecdot(directions[active], ends[active])
            points, deviances = self._best_branch(directions[active], places, restarts)
            higher = maximum.statistic(deviances) < root**2 - LOWER
            if not len(active := active[higher]):
                break
            ends[active] = self._to_edge(root, points[higher], directions[active])
        return ends

    def _to_edge(self, root: float, starts: Floats, directions: Floats) -> Floats:
        def run(starts: Floats, directions: Floats) -> Best:
            points, deviances, settled, _ = search(Limit(self.maximum, root, directions), starts)
            if (~settled & (deviances < np.inf)).any():
                raise too_flat()
            return Best(points, deviances)

        return self._in_pieces(run, starts, directions).points

    def _best_branch(self, directions: Floats, places: Floats, restarts: Floats) -> Best:
        """The best that searches find at each place, from multiples of the fit and restarts."""
        maximum = self.maximum
        origins = np.vstack([0 * maximum.mle, restarts])
        gaps = (places - origins @ directions.T) / np.vecdot(directions, directions)
        multiples = (self._along_path(maximum.mle * size, directions, places) for size in (1, 0, 2))
        starts = np.array([*multiples, *(origins[:, None] + gaps[..., None] * directions)])
        points, deviances = self._from_each(starts[:_FIRST_STARTS], directions)
        agree = (deviances <= deviances.min(axis=0) + 100 * LOWER * maximum.dispersion).all()
        if len(starts) > _FIRST_STARTS and not agree:
            others, more = self._from_each(starts[_FIRST_STARTS:], directions)
            points, deviances = np.vstack([points, others]), np.vstack([deviances, more])
        best = deviances.argmin(axis=0), np.arange(len(places))
        return Best(points[best], deviances[best])

    def _from_each(self, starts: Floats, directions: Floats) -> Best:
        lines, maximize = np.tile(directions, (len(starts), 1)), self.maximum.likelihood.maximize
        points, deviances = self._in_pieces(maximize, starts.reshape(lines.shape), lines)
        return Best(points.reshape(starts.shape), deviances.reshape(starts.shape[:2]))

    @np.errstate(all="ignore")
    def _along_path(self, origin: Floats, directions: Floats, places: Floats) -> Floats:
        """Move from `origin` to each place, as would cost least were the likelihood a parabola."""
        paths = directions @ self.maximum.covariance
        distances = (places - directions @ origin) / np.vecdot(paths, directions)
        return np.asarray(origin + paths * distances[:, None])

    def _in_pieces(
        self, run: Callable[[Floats, Floats], Best], starts: Floats, directions: Floats
    ) -> Best:
        step = max(1, int(_STEPS_PER_PIECE / (8 * self.maximum.likelihood.steps)))
        if step >= len(starts):
            return run(starts, directions)
        pieces = [slice(first, first + step) for first in range(0, len(starts), step)]
        found = run_pieces(lambda at: run(starts[at], directions[at]), pieces, "Profiling")
        return Best(*map(np.concatenate, zip(*found, strict=True)))
