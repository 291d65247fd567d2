"""A curve's sum of squares, where its searches start, and where they count as unbounded."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers
from handful.families.curves.equation import Equation
from handful.families.curves.parameters import Parameters
from handful.numerics.least_squares import SumOfSquares
from handful.numerics.likelihood import Maximum
from handful.numerics.newton import BestOfRivals, Found, search

_MAX_GRID_ROWS = 300
_MAX_SEED_STEPS = 1e8
_SCATTERED = 24
_FAR = 1e4
_NEAR = 0.5  # strides


class Observations(NamedTuple):
    x: Floats
    """A column for each predictor."""
    groups: Integers
    y: Floats
    weights: Floats

    def take(self, rows: Booleans | Integers | slice) -> "Observations":
        return Observations(*(column[rows] for column in self))  # type: ignore[arg-type]

    def means(self) -> tuple["Observations", float]:
        """A row for each set of replicates, and the squares about those."""
        order = np.lexsort((*self.x.T, self.groups))
        x, groups, y, weights = ordered = self.take(order)
        new = np.ones(len(y), dtype=bool)
        new[1:] = (groups[1:] != groups[:-1]) | (x[1:] != x[:-1]).any(axis=1)
        cells = np.cumsum(new) - 1
        totals, offsets = np.bincount(cells, weights).astype(np.float64), y - y[new][cells]
        shifts = np.bincount(cells, weights * offsets) / totals
        means = ordered.take(new)._replace(y=y[new] + shifts, weights=totals)
        return means, float(weights @ (offsets - shifts[cells]) ** 2)


@dataclass(eq=False)
class CurveSquares(SumOfSquares):
    parameters: Parameters
    data: Observations
    lacks_grid: ClassVar[bool] = False

    def __post_init__(self) -> None:
        owners, data = self.parameters.owners, self.data
        self.means, self.pure_error = data.means()
        self.df, self.total = len(data.y) - len(owners), float(data.weights @ data.y**2)
        self.linear = np.flatnonzero([name in self.parameters.shape.linear for name in owners])
        self._roots = np.sqrt(self.means.weights)

    @property
    def steps(self) -> float:
        return float(len(self.means.y) * len(self.parameters.owners) ** 2)

    def residuals(self, points: Floats) -> tuple[Floats, Floats]:
        fitted, jacobian = self.parameters.evaluate(self.means.x, self.means.groups, points)
        return (self.means.y - fitted) * self._roots, jacobian * self._roots[:, None]

    def starts(self) -> Floats:
        raise NotImplementedError

    def seeds(self, maximum: Maximum, ceiling: float) -> list[Floats]:
        """Sets of points that may lie in parts of the region that a local search would miss."""
        return []

    def far(self, maximum: Maximum) -> Floats:
        """For each parameter, the lower and upper values past which it counts as unbounded."""
        raise NotImplementedError

    def best(self) -> Maximum:
        return self.best_from(self.starts())

    def best_from(self, starts: Floats) -> Maximum:
        points, squares, settled, _ = self.descend(starts)
        if (least := squares.min()) == np.inf:
            raise HandfulError(self.failure())
        # Fits may differ only in their labels, as those of two exponentials do.
        tied = np.flatnonzero(squares <= least * (1 + 1e-4 / max(self.df, 1)) + 1e-28 * self.total)
        at = tied[self.preferred(points[tied], squares[tied])]
        if squares[at] > least or not settled[at]:
            (points, squares, settled, _), at = self.descend(points[[at]]), 0
        if self.lacks_grid and not settled[at]:
            raise HandfulError(self.failure())
        return Maximum(self, points[at], float(squares[at]))

    def descend(self, starts: Floats) -> Found:
        return search(BestOfRivals(self, np.zeros_like(starts), starts), starts)

    def preferred(self, points: Floats, squares: Floats) -> int:
        return int(squares.argmin())

    def failure(self) -> str:
        return "The fit did not converge. Check that the data follow this `model`."


class BuiltInSquares(CurveSquares):
    """Searches start from a grid, on which each group's linear parameters are solved."""

    def strides(self, points: Floats) -> Floats:
        """A midpoint moves by about the width of the rise, or farther when far from any dose."""
        shape, slots, strides = self.parameters.shape, self.parameters.slots, np.ones(points.shape)
        if shape.middle in slots:
            middles, doses = points[:, slots[shape.middle]], self._positions
            widths = (
                3 * np.exp(-points[:, slots[shape.signed]]) if shape.signed in slots else np.inf
            )
            nearest = np.abs(middles[..., None] - doses).min(axis=2)
            widest = (doses[-1] - doses[0]) / 4
            strides[:, slots[shape.middle]] = np.minimum(widths, widest) + 0.4 * nearest
        return strides

    def starts(self) -> Floats:
        """At each level of steepness: every group at its best cell, and all at the same cell."""
        cells, squares = self._grid
        count, levels = len(squares), np.arange(squares.shape[1])
        own = cells[levels, squares.argmin(axis=2)]
        if count == 1:
            lows = squares[0].min(axis=1)
            return np.asarray(own[0, lows <= lows.min() * (1.2 + 6 / max(self.df, 1))])
        common = np.broadcast_to(cells[levels, squares.sum(axis=0).argmin(axis=1)], own.shape)
        best = own[np.arange(count), squares.min(axis=2).argmin(axis=1)][:, None]
        return self._joined(np.concatenate([best, own, common], axis=1))

    def seeds(self, maximum: Maximum, ceiling: float) -> list[Floats]:
        """Each group in turn takes the cells that could be within the ceiling: shallow, middling
        and steep ones apart."""
        cells, squares = self._grid
        if len(self.linear) == len(maximum.mle):
            return []
        own = self.residuals(maximum.mle[None])[0][0] ** 2
        fitted = np.bincount(self.means.groups, own) + [alone.pure_error for alone in self._alone]
        excess = squares - fitted[:, None, None]
        room, slots = ceiling - maximum.deviance, np.array(list(self.parameters.slots.values())).T
        if not (found := np.argwhere(excess <= room)).size:
            return []
        found = found[:: int(len(found) * self.steps / _MAX_SEED_STEPS) + 1]
        groups, levels, _ = found.T
        points = maximum.mle + np.zeros((len(found), 1))
        points[np.arange(len(found))[:, None], slots[groups]] = cells[levels, found[:, 2]]
        if self._hug_the_fit(maximum, points):
            return []
        thirds = 3 * levels // len(cells)
        sets = [points[thirds == third] for third in range(3) if (thirds == third).any()]
        if len(slots) == 1:
            return sets
        # A ratio's limits may move both of its curves far from the fit.
        flat, excess = cells.reshape(-1, slots.shape[1]), excess.reshape(len(slots), -1)
        places = flat[:, np.isin(slots[0], self.linear).argmin()]
        first, *others = (_frontier(places, own, room) for own in excess)
        for group, other in enumerate(others, 1):
            ones, twos = np.nonzero(excess[0, first, None] + excess[group, other] <= room)
            points = np.tile(maximum.mle, (len(ones), 1))
            points[:, slots[0]], points[:, slots[group]] = flat[first[ones]], flat[other[twos]]
            every = int(len(points) * len(slots) * self.steps / _MAX_SEED_STEPS) + 1
            sets += [points[::every]] if len(points) else []
        return sets

    def _hug_the_fit(self, maximum: Maximum, points: Floats) -> bool:
        """Whether all lie so near a sharp minimum that a search from it will pass them."""
        near = np.abs(points - maximum.mle) < _NEAR * self.strides(maximum.mle[None])
        near[:, self.linear] = True
        return bool(near.all())

    def far(self, maximum: Maximum) -> Floats:
        bounds, y = self._bounds.copy(), self.data.y
        reach = _FAR * np.ptp(y) if len(self.linear) < len(maximum.mle) else np.inf
        bounds[:, self.linear] = [[min(y.min(), 0) - reach], [max(y.max(), 0) + reach]]
        return bounds

    @cached_property
    def _bounds(self) -> Floats:
        far = self.parameters.shape.far(self.means.x[:, 0])
        return np.array([far.get(name, (0.0, 0.0)) for name in self.parameters.owners]).T

    @cached_property
    def _positions(self) -> Floats:
        return self.parameters.shape.positions(self.means.x[:, 0])

    @cached_property
    def _alone(self) -> list["BuiltInSquares"]:
        """Each group as a single curve, on few enough rows for a grid."""
        parameters = self.parameters
        if len(parameters.groups) == 1 and len(self.means.y) <= _MAX_GRID_ROWS:
            return [self]
        alone = []
        for group, sign in enumerate(parameters.signs):
            rows = self.means.take(self.means.groups == group)
            rows = rows.take(slice(None, None, -(-len(rows.y) // _MAX_GRID_ROWS)))
            single = replace(parameters, groups=("",), signs=np.array([sign]))
            alone.append(BuiltInSquares(single, rows._replace(groups=0 * rows.groups)))
        return alone

    @cached_property
    def _grid(self) -> tuple[Floats, Floats]:
        """One group's parameters, (levels, cells, size), and each group's squares there."""
        grid, free = self.parameters.shape.grid(self.means.x[:, 0]), self.parameters.slots
        layout = next(iter(grid.values())).shape if grid else (1, 1)
        cells = np.stack([grid.get(name, np.zeros(layout)) for name in free], axis=2)
        with np.errstate(all="ignore"):
            squares = [alone.solved(cells.reshape(-1, len(free)))[1] for alone in self._alone]
        return cells, np.fmin(np.reshape(squares, (-1, *layout)), np.inf)

    def _joined(self, cells: Floats) -> Floats:
        """From (groups, starts, size) to whole vectors. What is shared takes the median."""
        points = np.empty((cells.shape[1], len(self.parameters.owners)))
        for at, (name, slots) in enumerate(self.parameters.slots.items()):
            shared = name in self.parameters.specification.shared
            points[:, slots] = np.median(cells[..., at], 0)[:, None] if shared else cells[..., at].T
        return points


def _frontier(places: Floats, costs: Floats, room: float) -> Integers:
    """The cells within `room` that cost less than any farther out on their side."""
    order = np.argsort(places)
    order = order[costs[order] <= room]
    each = (way[costs[way] <= np.minimum.accumulate(costs[way])] for way in (order, order[::-1]))
    return np.unique(np.concatenate(list(each)))


class EquationSquares(CurveSquares):
    """Searches start from the user's values, and from others scattered round them."""

    tolerance, lacks_grid = 1e-16, True

    @cached_property
    def guess(self) -> Floats:
        shape = self.parameters.shape
        assert isinstance(shape, Equation)
        return np.array([shape.start.get(name, 0.0) for name in self.parameters.owners])

    def strides(self, points: Floats) -> Floats:
        """Too short to leap from a huge value to a huge one of the other sign."""
        return 0.45 * np.abs(points) + np.where(self.guess, 0.02 * np.abs(self.guess), 1.0)

    def best(self) -> Maximum:
        """A search that ends where some parameter has no effect may have begun too far off."""
        if (first := self.best_from(self.starts())).is_regular:
            return first
        second = self.best_from(np.vstack([self.starts(8.0), first.mle]))
        found = second if second.deviance < first.deviance - 0.02 * first.dispersion else first
        _, _, y, weights = self.data
        about_mean = weights @ (y - np.average(y, weights=weights)) ** 2
        if not found.is_regular and found.deviance >= about_mean:
            raise HandfulError(self.failure())
        return found

    def starts(self, spread: float = 1.5) -> Floats:
        count = int(np.clip(1e6 / self.steps, 1, _SCATTERED))
        if len(self.linear) == len(self.guess):
            return self.guess[None]
        spreads = np.linspace(0, spread, count)[:, None]
        noise = np.random.default_rng(0).normal(size=(count, len(self.guess))) * spreads
        return np.where(self.guess, self.guess * np.exp(noise), noise)

    def preferred(self, points: Floats, squares: Floats) -> int:
        """Keeping the signs of the start, and the order of its rates, comes first."""
        curved, start = np.delete(points, self.linear, axis=1), np.delete(self.guess, self.linear)
        swaps = ((curved[:, None] > curved[..., None]) != (start > start[:, None])).sum(axis=(1, 2))
        distances = np.arcsinh((points - self.guess) / self.strides(self.guess)) ** 2
        return int(np.lexsort((distances.sum(axis=1), swaps + (curved * start < 0).sum(axis=1)))[0])

    def far(self, maximum: Maximum) -> Floats:
        mle, start = maximum.mle, np.abs(self.guess)
        alone = np.sqrt(maximum.dispersion / np.maximum(self.information(mle).diagonal(), 1e-200))
        sizes = np.abs(mle) + np.where(start, start, np.minimum(alone, 1e30))
        sizes[self.linear] += np.minimum(alone, 1e30)[self.linear]
        errors = np.sqrt(maximum.covariance.diagonal())
        reach = np.clip(100 * errors, 300 * sizes, _FAR * sizes)
        bounds = np.array([mle - reach, mle + reach])
        # An estimate that has run off along a flat valley is already out there.
        gone = (errors > 100 * np.abs(mle)) & (np.abs(mle) > 1e3 * start) & (start > 0)
        bounds[(mle[gone] > 0).astype(int), gone] = mle[gone] / 2
        return bounds

    def failure(self) -> str:
        with np.errstate(all="ignore"):
            fitted = self.parameters.evaluate(self.means.x, self.means.groups, self.guess[None])[0]
        if (broken := ~np.isfinite(fitted[0])).any():
            at = ", ".join(f"{value:g}" for value in self.means.x[broken.argmax()])
            return f"At the values of `start`, the equation has no value where the data have {at}."
        return "The fit did not converge. Give `start` values nearer the data, or use `fixed`."
