"""Estimates and intervals for fits by least absolute deviations."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from handful.core.types import Floats, Integers
from handful.families.regression.robust.lad import Deviations, Fits, furthest_fits
from handful.numerics.grid import on_grid
from handful.numerics.inference import critical_value
from handful.resampling.bootstrap.rows import tallies

_Z = 1.959963984540054


def from_median(values: Floats) -> tuple[Floats, float]:
    """Values less their median, and that median. Typed decimals keep their exact spacing."""
    middle = int(np.argpartition(values, len(values) // 2)[len(values) // 2])
    median = float(values[middle])
    if abs(median) < 10 * np.ptp(values) or (grid := on_grid(values)).slack:
        return values - median, median
    return (grid.scaled - grid.scaled[middle]) * float(grid.step), median


def without_rounding(values: Floats) -> Floats:
    """A row that should be at zero must be, or rounding would choose its side of the fit."""
    return np.where(np.abs(values) <= 1e-14 * np.abs(values).max(), 0.0, values)


def median_scale(residuals: Floats) -> float:
    """The standard error of a median of n such errors, times sqrt(n) (McKean & Schrader 1987).

    Zero residuals are left out, because the fit was made to pass through them. The span of order
    statistics must still hold zero, their median: ties on one side of it would give no width.
    """
    ordered = np.sort(residuals[residuals != 0])
    count = len(ordered)
    if count < 2:
        return 0.0
    rank = max(1, round((count + 1) / 2 - _Z * math.sqrt(count) / 2))
    span = max(ordered[count - rank], 0.0) - min(ordered[rank - 1], 0.0)
    return float(math.sqrt(count) * span / (2 * _Z))


@dataclass(frozen=True)
class AbsoluteFit:
    """Coefficient j is `directions[j] @ coordinates + offsets[j]`."""

    problem: Deviations
    directions: Floats
    offsets: Floats
    df: int
    intercept: bool = False
    _limits: dict[float, Floats] = field(default_factory=dict)

    @cached_property
    def _corners(self) -> Fits:
        """The intercept is taken at the centroid, so that an offset cannot move their middle."""
        axes = self.directions.copy()
        if self.intercept:
            axes[0] = self.problem.q.mean(axis=0)
        return furthest_fits(self.problem, self._best, axes)

    @cached_property
    def _best(self) -> Fits:
        return self.problem.solve()

    @cached_property
    def _residuals(self) -> Floats:
        return self.problem.residuals(self._corners.coordinates, self._corners.rows)

    @property
    def estimates(self) -> Floats:
        """When many fits are equally good, one from the middle of them."""
        return np.asarray(self.directions @ self._corners.coordinates.mean(axis=0) + self.offsets)

    @property
    def total(self) -> float:
        return float(np.abs(self._residuals[0]).sum())

    @property
    def ranges(self) -> Floats | None:
        """The least and greatest of each coefficient among equally good fits, if these differ."""
        corners, distances = self._corners.coordinates, np.abs(self._residuals)
        size = np.abs(corners).max() + distances.min(where=distances > 0, initial=self.total)
        if np.ptp(corners, axis=0).max() <= 1e-9 * size:
            return None
        furthest = furthest_fits(self.problem, self._best, self.directions).coordinates
        values = np.vstack([corners, furthest]) @ self.directions.T + self.offsets
        rounding = 1e-12 * size * np.linalg.norm(self.directions, axis=1)
        values[np.abs(values) <= rounding] = 0.0
        return np.array([values.min(axis=0), values.max(axis=0)]).T

    @property
    def errors(self) -> Floats:
        """Large-sample standard errors; zero when the residuals show no spread."""
        scale = max(map(median_scale, self._residuals))
        return np.asarray(scale * np.linalg.norm(self.directions, axis=1))

    def rank_limits(self, tail: float) -> Floats:
        """The lower and upper values at which the rank-score test (Koenker 1994) begins to reject.

        Its statistic is the slope of the least total deviation as a coefficient moves, so tilting
        the objective by the critical value finds each limit in a single solve.
        """
        if tail not in self._limits:
            units = self.directions / np.linalg.norm(self.directions, axis=1, keepdims=True)
            tilts = critical_value(self.df, tail) * np.vstack([-units, units])
            fits = self.problem.solve(self._corners.rows[0], tilts)
            limits = np.vecdot(fits.coordinates.reshape(2, *units.shape), self.directions)
            bounded = fits.bounded.reshape(2, -1)
            self._limits[tail] = np.where(bounded, limits + self.offsets, [[-np.inf], [np.inf]])
        return self._limits[tail]

    def rank_scores(self, column: int, null: float) -> tuple[float, float]:
        """The statistic just above the null and just below it, which differ where rows tie."""
        q, direction = self.problem.q, self.directions[column]
        length = float(np.linalg.norm(direction))
        tested = without_rounding(q @ direction / length)
        others = q @ np.linalg.qr(direction[:, None], mode="complete")[0][:, 1:]
        y = self.problem.y - (null - self.offsets[column]) / length * tested
        y[np.abs(y) <= 1e-13 * np.abs(self.problem.y)] = 0.0
        reduced = Deviations(others, y, 1e-7 * self.problem.nudge - tested)
        above = below = reduced.solve()
        if np.count_nonzero(reduced.residuals(*above[:2]) == 0) > others.shape[1]:
            below = Deviations(others, y, reduced.nudge + 2 * tested).solve(above.rows[0])
        return float(above.scores[0] @ tested), float(below.scores[0] @ tested)

    def refit(self, rows: Integers) -> Floats:
        """The coefficients for each line of row numbers; NaN where those rows cannot say."""
        q = self.problem.q
        weights = tallies(rows, len(q)).astype(np.float64)
        fits = self.problem.solve(self._corners.rows[0], weights=weights)
        determined = np.linalg.eigvalsh((weights[:, None] * q.T) @ q)[:, :1] > 1e-12
        return np.where(determined, fits.coordinates @ self.directions.T + self.offsets, np.nan)


def refit_boscovich(x: Floats, y: Floats, rows: Integers) -> Floats:
    """Laplace's rule: the median slope from the centroid, weighted by the distance along x."""
    x, y = x[rows], y[rows]
    centre = x.mean(axis=1), y.mean(axis=1)
    across, up = x - centre[0][:, None], y - centre[1][:, None]
    slopes = up / np.where(across == 0, np.inf, across)
    order = np.argsort(slopes, axis=1)
    weights = np.take_along_axis(np.abs(across), order, axis=1).cumsum(axis=1)
    lines = np.arange(len(rows))
    slope = slopes[lines, order[lines, (2 * weights >= weights[:, -1:]).argmax(axis=1)]]
    slope[np.ptp(x, axis=1) == 0] = np.nan
    return np.column_stack([centre[1] - slope * centre[0], slope])
