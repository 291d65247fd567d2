"""t and F tests that allow for estimated variances: Kenward and Roger's, and Satterthwaite's.

As in a `RemlFit`, every answer has a leading axis of data sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handful.core.types import Floats
from handful.models.mixed.reml import RemlFit
from handful.models.mixed.search import chart_at

_FLAT = 1e-10


class FTest(NamedTuple):
    """That some independent weighted sums of the coefficients, its directions, are all zero."""

    statistic: Floats
    df: Floats
    scale: Floats
    """The statistic, as a multiple of Wald's divided by the number of directions."""


@dataclass(frozen=True, eq=False)
class Approximation:
    fit: RemlFit
    covariance: Floats
    """Of the coefficients."""
    uncertainty: Floats
    """The covariance of the estimated variances and covariances."""

    def errors(self, directions: Floats) -> tuple[Floats, Floats]:
        """The standard error and degrees of freedom of each row of weights on the coefficients."""
        errors = np.sqrt(np.vecdot(directions @ self.covariance, directions))
        return errors, self._df(directions @ self.fit.root)

    def prediction_errors(
        self, directions: Floats, columns: Sequence[Floats]
    ) -> tuple[Floats, Floats]:
        """The same for new observations of new groups, which have these random-effect columns."""
        fit, parameters = self.fit, self.fit.structure.parameters
        scaled = [own @ by for own, by in zip(columns, fit.structure.scalings, strict=True)]
        z = np.column_stack([*scaled, np.ones(len(directions))])
        slopes = z[:, parameters.rows] * z[:, parameters.columns] * fit.unit[:, None, None] ** 2
        slopes *= 2 - parameters.identity
        own = np.vecdot(slopes, fit.solution.point.theta[:, None])
        variances = own + np.vecdot(directions @ self.covariance, directions)
        gradients = (slopes + self._gradients(directions @ fit.root)) / variances[..., None]
        return np.sqrt(variances), self._matched_df(gradients)

    def _df(self, weights: Floats) -> Floats:
        """For one direction the two methods share this formula."""
        lengths = np.linalg.norm(weights, axis=-1, keepdims=True)
        return self._matched_df(self._gradients(weights / np.where(lengths > 0, lengths, 1.0)))

    def _gradients(self, weights: Floats) -> Floats:
        return np.asarray(
            np.vecdot(weights[:, None] @ self.fit.solution.slopes, weights[:, None]).mT
        )

    def _matched_df(self, gradients: Floats) -> Floats:
        """Of the chi-squared that shares two moments with a variance, from its log's gradient."""
        spreads: Floats = np.vecdot(gradients @ self.uncertainty, gradients)
        return 2 / np.maximum(spreads, 1e-12)

    def _mean_square(self, directions: Floats) -> Floats:
        values = self.fit.coefficients @ directions.T
        solved = np.linalg.solve(directions @ self.covariance @ directions.T, values[..., None])
        return np.asarray(np.vecdot(values, solved[..., 0]) / len(directions))


class KenwardRoger(Approximation):
    """Kenward & Roger (1997), with the expected information, as in R's pbkrtest."""

    @classmethod
    def of(cls, fit: RemlFit) -> "KenwardRoger":
        point, _, _, slopes, products = fit.solution
        scales = np.sqrt(np.maximum(point.information.diagonal(0, 1, 2), 1e-300))
        uncertainty = 2 * _inverse(point.information, scales)
        bias = _paired(products, uncertainty) - _paired(slopes, uncertainty)
        inflation = np.eye(bias.shape[1]) + 2 * bias
        return cls(fit, fit.root @ inflation @ fit.root.mT, uncertainty)

    def joint_test(self, directions: Floats) -> FTest:
        size, span = len(directions), np.linalg.qr((directions @ self.fit.root).mT)[0][:, None]
        parts = span.mT @ self.fit.solution.slopes @ span
        traces = np.einsum("skii->sk", parts)
        a1 = np.einsum("sk,skl,sl->s", traces, self.uncertainty, traces)
        a2 = np.einsum("sii->s", _paired(parts, self.uncertainty))
        df, scale = _match_moments(size, a1, a2)
        return FTest(scale * self._mean_square(directions), df, scale)


class Satterthwaite(Approximation):
    """With the observed information, and Fai & Cornelius's (1996) F test, as in R's lmerTest.

    A variance that is estimated as zero counts as known.
    """

    @classmethod
    def of(cls, fit: RemlFit) -> "Satterthwaite":
        _, _, jacobian, hessian, scales = chart_at(fit.structure, fit.solution.point)
        uncertainty = 2 * jacobian @ _inverse(hessian, scales) @ jacobian.mT
        return cls(fit, fit.root @ fit.root.mT, uncertainty)

    def joint_test(self, directions: Floats) -> FTest:
        """The degrees of freedom depend a little on which directions state the hypothesis."""
        each = self._df(np.linalg.svd(directions @ self.fit.root, full_matrices=False)[2])
        least = each.min(axis=1)
        excess = np.mean(2 / np.maximum(each - 2, 1e-300), axis=1)
        df = np.where(np.ptp(each, axis=1) < 1e-6, least, 2 + 2 / excess)
        return FTest(self._mean_square(directions), df, np.ones(len(df)))


def _match_moments(size: int, a1: Floats, a2: Floats) -> tuple[Floats, Floats]:
    """The F distribution, and the multiple of the statistic, that share a mean and a variance."""
    b = (a1 + 6 * a2) / (2 * size)
    g = ((size + 1) * a1 - (size + 4) * a2) / ((size + 2) * a2)
    v0, v1, v2 = (1 - c * b / (3 * size + 2 * (1 - g)) for c in (-g, size - g, size + 2 - g))
    with np.errstate(divide="ignore", invalid="ignore"):
        df = 4 + (size + 2) * v2 / (((1 - a2 / size) / v1) ** 2 * v0 - v2)
        scale = np.where(np.abs(df - 2) < 0.01, 1.0, df * (1 - a2 / size) / (df - 2))
    # With a single error term the test is exact. Its df also serve where no F has those moments.
    plain = (np.abs(a1 - size * a2) < 1e-8 * a1) | ~((df > 0) & (scale > 0) & np.isfinite(scale))
    return np.where(plain, 2 * size / a2, df), np.where(plain, 1.0, scale)


def _paired(matrices: Floats, weights: Floats) -> Floats:
    """The sum over k and l of `weights[k, l] * matrices[k].T @ matrices[l]`."""
    count, size, _, width = matrices.shape
    mixed = weights @ matrices.reshape(count, size, -1)
    return matrices.reshape(count, -1, width).mT @ mixed.reshape(count, -1, width)


def _inverse(matrix: Floats, scales: Floats) -> Floats:
    """Over the directions in which the matrix is positive."""
    values, axes = np.linalg.eigh(matrix / scales[:, None] / scales[..., None])
    axes = axes / scales[..., None]
    return np.asarray(axes / np.where(values > _FLAT, values, np.inf)[:, None] @ axes.mT)
