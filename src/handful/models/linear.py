"""Least squares, with classical and HC2 errors.

HC2 is from MacKinnon & White (1985), its degrees of freedom from Bell & McCaffrey (2002), and the
test of several directions at once (HTZ) from Pustejovsky & Tipton (2018).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats, Integers
from handful.models.basis import ROUNDING, TINY_SHARE, Basis
from handful.models.inference import JointTest
from handful.numerics.draws import chunks
from handful.numerics.means import Estimate

Obstacle: TypeAlias = Literal["saturated", "perfect", "leverage", "flat", "few"]
"""Why there is no standard error: no residual df; no residual variance; a row with leverage 1; no
variance in the rows that matter; too few rows to estimate so many variances."""

_CELLS = 2_000_000  # numbers in one block of work
_FEW_ROWS = 100
_PAIRED_ROWS = 2_000
_WIDEST_PRODUCT = 400
_COUPLING_STEPS = 1e9
_MAX_STEPS = 1e11


@dataclass(frozen=True)
class LeastSquares:
    basis: Basis
    offset: float  # the mean of y if there is an intercept; removed first to keep digits
    coordinates: Floats
    residuals: Floats
    residual_sum: float  # of squares
    total_sum: float
    noise: float  # the length of residuals that rounding alone could leave

    @property
    def df(self) -> int:
        return len(self.residuals) - self.basis.rank

    @property
    def r_squared(self) -> float:
        return max(0.0, 1 - self.residual_sum / self.total_sum)

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self.residual_sum / self.df)

    @property
    def obstacle(self) -> Obstacle | None:
        if self.df == 0:
            return "saturated"
        return None if self.residual_sum else "perfect"

    @cached_property
    def inflation(self) -> Floats:
        """1 / (1 - leverage), which undoes the shrinking of each squared residual."""
        return ~self.basis.leverage_one / np.maximum(1 - self.basis.leverage, TINY_SHARE)

    @cached_property
    def row_variances(self) -> Floats:
        return self.residuals**2 * self.inflation

    def sum_of_squares(self, span: Floats) -> float:
        """What the orthonormal directions in the columns of `span` explain."""
        explained = float(np.sum((self.coordinates @ span) ** 2))
        return explained if explained > self.noise**2 else 0.0

    def covariance(self, robust: bool) -> Floats:
        """The covariance of the coordinates."""
        if not robust:
            return np.eye(self.basis.rank) * self.residual_sd**2
        return (self.basis.q.T * self.row_variances) @ self.basis.q


def least_squares(basis: Basis, y: Floats) -> LeastSquares:
    offset = float(y.sum()) / len(y) if basis.intercept else 0.0
    centred = y - offset
    coordinates = centred @ basis.q
    residuals = centred - basis.q @ coordinates
    carried = float(basis.sizes @ np.abs(basis.inverse @ coordinates))
    noise = ROUNDING / 10 * (math.sqrt(y @ y) + carried)
    residual_sum = float(residuals @ residuals)
    if residual_sum <= noise**2 or len(y) == basis.rank:
        residuals, residual_sum = np.zeros(len(y)), 0.0
    total_sum = float(centred @ centred)
    return LeastSquares(basis, offset, coordinates, residuals, residual_sum, total_sum, noise)


def standard_errors(
    fit: LeastSquares, directions: Floats, robust: bool
) -> tuple[Floats, Floats, list[Obstacle | None]]:
    """An error and its df for each direction, or placeholders and the obstacle to them."""
    count = len(directions)
    if fit.obstacle:
        return np.ones(count), np.ones(count), [fit.obstacle] * count
    lengths = np.sqrt((directions * directions).sum(axis=1))
    if not robust:
        return lengths * fit.residual_sd, np.full(count, float(fit.df)), [None] * count
    units = directions / np.where(lengths > 0, lengths, 1.0)[:, None]
    n, rank = fit.basis.q.shape
    if n * rank * min(count, rank**3) > _MAX_STEPS:
        raise HandfulError(
            f"HC2 errors for {count:,} values from {n:,} rows would take minutes. "
            'Ask for fewer, or give `method` as "t".'
        )
    if count > rank**3 and n > _FEW_ROWS:
        variance, spread, reliance = _hc2_by_moments(fit, units)
    else:
        found = [_hc2(fit, units[some], count) for some in chunks(count, n, _CELLS)]
        variance, spread, reliance = np.hstack(found)
    obstacles: list[Obstacle | None] = [
        None if length == 0 else "leverage" if relies > TINY_SHARE else "flat" if flat else None
        for length, relies, flat in zip(
            lengths.tolist(), reliance.tolist(), (variance <= _floor(fit)).tolist(), strict=True
        )
    ]
    return lengths * np.sqrt(variance), 1 / np.where(spread > 0, spread, 1.0), obstacles


def joint_test(fit: LeastSquares, span: Floats, robust: bool) -> JointTest | Obstacle:
    """Test that the coordinates are zero along every orthonormal column of `span`."""
    if fit.obstacle:
        return fit.obstacle
    size = span.shape[1]
    if not robust:
        return JointTest.of(fit.sum_of_squares(span) / fit.residual_sd**2, size, fit.df)
    influence = fit.basis.q @ span
    if np.sum(influence[fit.basis.leverage_one] ** 2) > TINY_SHARE:
        return "leverage"
    variances, axes = np.linalg.eigh((influence.T * fit.row_variances) @ influence)
    if variances[0] <= max(_floor(fit), 10 * ROUNDING * variances[-1]):
        return "flat"
    if size == 1:
        wishart_df = float(standard_errors(fit, span.T, robust)[1][0])
    else:
        wishart_df = size * (size + 1) / (2 * _total_spread(fit, influence))
    df = wishart_df - size + 1
    if df < 1 - TINY_SHARE:
        return "few"
    wald = float(np.sum((fit.coordinates @ span @ axes) ** 2 / variances))
    shrinkage = df / (wishart_df * size)
    return JointTest(wald * shrinkage, (size, df), shrinkage)


def _floor(fit: LeastSquares) -> float:
    return fit.noise**2 / len(fit.residuals)


def _hc2(fit: LeastSquares, units: Floats, in_all: int) -> Floats:
    """For each unit direction: its variance, 1 / df, and its weight on rows with leverage 1."""
    squares = (units @ fit.basis.q.T) ** 2
    coupling = _coupling(fit.basis, squares * fit.inflation, in_all)
    spread = np.einsum("ij,ij->i", squares, squares) + coupling
    return np.array([squares @ fit.row_variances, spread, squares @ fit.basis.leverage_one])


def _hc2_by_moments(fit: LeastSquares, units: Floats) -> Floats:
    """As `_hc2`, from fourth moments of the rows, so that many directions cost no more passes."""
    q, leverage = fit.basis.q, fit.basis.leverage
    heavy, width = leverage > 0.5, q.shape[1] ** 2
    light = fit.inflation * ~heavy
    weighted, alone = np.zeros((2, width, width))
    for rows in map(np.array, chunks(len(q), width, _CELLS)):
        pairs = _paired(q[rows])
        weighted += (pairs.T * light[rows]) @ pairs
        alone += (pairs.T * (1 - (light[rows] * leverage[rows]) ** 2)) @ pairs
    covariance, found = fit.covariance(robust=True), []
    for block in (units[some] for some in chunks(len(units), width, _CELLS)):
        pairs, squares = _paired(block), (block @ q[heavy].T) ** 2
        of_light, on_heavy = pairs @ weighted, squares * fit.inflation[heavy]
        partners = on_heavy @ _squared_hat(q[heavy]) + 2 * of_light @ _paired(q[heavy]).T
        spread = np.vecdot(pairs @ alone, pairs) + np.vecdot(of_light, of_light)
        spread += np.vecdot(partners, on_heavy)
        variance = np.vecdot(block @ covariance, block)
        variance[variance < ROUNDING * np.trace(covariance)] = 0.0
        found.append([variance, spread, squares @ fit.basis.leverage_one[heavy]])
    return np.hstack(found)


def _paired(rows: Floats) -> Floats:
    return (rows[:, :, None] * rows[:, None, :]).reshape(len(rows), rows.shape[1] ** 2)


def _coupling(basis: Basis, weights: Floats, in_all: int) -> Floats:
    """For each row w of `weights`, the sum over i != j of w[i] w[j] hat[i, j]**2."""
    q, leverage = basis.q, basis.leverage
    if len(q) <= max(_FEW_ROWS, min(basis.rank**2, _PAIRED_ROWS)):
        return np.sum(weights @ _squared_hat(q) * weights, axis=1)  # type: ignore[no-any-return]
    # The linear-time form subtracts the diagonal, which would cancel every digit at leverages
    # near 1. Those rows are few, and are paired with the others directly.
    heavy = np.flatnonzero(leverage > 0.5)
    affordable = max(int(_COUPLING_STEPS / (in_all * basis.rank**2)), _PAIRED_ROWS)
    light = _most_leveraged(basis, affordable)
    light = light[leverage[light] <= 0.5]
    on_heavy, on_light, rows = weights[:, heavy], weights[:, light], q[light]
    partners = on_heavy @ _squared_hat(q[heavy]) + 2 * on_light @ (rows @ q[heavy].T) ** 2
    among_light = np.array([np.sum(((rows.T * w) @ rows) ** 2) for w in on_light])
    total: Floats = np.sum(partners * on_heavy, axis=1) + among_light
    return total - on_light**2 @ leverage[light] ** 2


def _total_spread(fit: LeastSquares, influence: Floats) -> float:
    """Half the summed variances of the HC2 matrix's entries, were the errors standard normal."""
    q, leverage = fit.basis.q, fit.basis.leverage
    inflated = influence * np.sqrt(fit.inflation)[:, None]
    shares = np.einsum("ij,ij->i", influence, influence)
    width = influence.shape[1] * q.shape[1]
    if len(q) > _FEW_ROWS and width <= _WIDEST_PRODUCT and leverage.max() <= 0.5:
        rows = _most_leveraged(fit.basis, _CELLS // width)
        products = (inflated[rows, :, None] * q[rows, None, :]).reshape(-1, width)
        diagonal = np.sum((shares * fit.inflation * leverage)[rows] ** 2)
        return float(shares @ shares + np.sum((products.T @ products) ** 2) - diagonal)
    rows = _most_leveraged(fit.basis, _PAIRED_ROWS)
    coupling = np.vdot((inflated[rows] @ inflated[rows].T) ** 2, _squared_hat(q[rows]))
    return float(shares @ shares + coupling)


def _most_leveraged(basis: Basis, count: int) -> Integers:
    """Leaving the other rows uncoupled changes df by a share no larger than their leverage."""
    if len(basis.q) <= count:
        return np.arange(len(basis.q))
    return np.argpartition(basis.leverage, -count)[-count:]


def _squared_hat(q: Floats) -> Floats:
    hat = q @ q.T
    np.fill_diagonal(hat, 0.0)
    hat *= hat
    return hat


def coefficient_estimates(basis: Basis, ys: Floats, column: int, robust: bool) -> Estimate:
    """One coefficient for a batch of responses, (..., n).

    Where an obstacle leaves no standard error, it is NaN.
    """
    directions = basis.directions(np.eye(1, len(basis.centre), column))
    influence = basis.q @ directions[0]
    offsets = ys.mean(axis=-1, keepdims=True) * basis.intercept
    centred = ys - offsets
    values = centred @ influence + offsets[..., 0] * (column == 0)
    squares = (centred - centred @ basis.q @ basis.q.T) ** 2
    # The degrees of freedom, and the obstacles that a design sets, do not depend on y.
    pattern = least_squares(basis, np.random.default_rng(0).normal(size=len(influence)))
    _, (df,), (obstacle,) = standard_errors(pattern, directions, robust)
    shares = influence**2 * pattern.inflation if robust else np.full(len(influence), 1 / df)
    errors = np.sqrt(squares @ shares * (1.0 if robust else influence @ influence))
    noise = ROUNDING * np.abs(ys).max(axis=-1) * np.linalg.norm(influence)
    return Estimate(values, np.where((errors > noise) & (obstacle is None), errors, np.nan), df)
