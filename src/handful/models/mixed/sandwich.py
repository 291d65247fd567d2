"""Cluster-robust (CR2) errors for a REML fit, which hold if its covariance is the wrong one.

The correction is applied to the whitened rows, and the F test is Pustejovsky & Tipton's (2018).
Only each block's cross-products are needed.
"""

from dataclasses import dataclass

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.models.clusters import ClusterLeverages
from handful.models.mixed.approximations import FTest
from handful.models.mixed.criterion import covariances
from handful.models.mixed.reml import RemlFit

_MAX_CELLS = 20_000_000
_NEGLIGIBLE = 1e-8


@dataclass(frozen=True, eq=False)
class Sandwich:
    """As an `Approximation`, but with NaN for what rests on one block alone.

    Its arrays are in the coordinates where the fit's own covariance is the identity.
    """

    fit: RemlFit
    clusters: ClusterLeverages
    meat: Floats

    @classmethod
    def of(cls, fit: RemlFit) -> "Sandwich":
        rows, width = fit.x.shape
        _check_size(max(fit.structure.labels.max() + 1, rows // 4) * width**2)
        information, scores = _block_products(fit)
        root = (fit.root / fit.unit[:, None, None])[:, None]
        shares, axes = np.linalg.eigh(root.mT @ information @ root)
        shares = np.where(shares < 1 - _NEGLIGIBLE, shares.clip(0), 1.0)
        # Any rows with a block's cross-products serve as its own, and these are already turned.
        clusters = ClusterLeverages(shares, np.eye(width), np.sqrt(shares)[..., None] * axes.mT)
        along = ((scores / fit.unit[:, None, None])[..., None, :] @ root @ axes)[..., 0, :]
        scores = np.vecdot(axes, (along * clusters.inflation)[..., None, :])
        return cls(fit, clusters, scores.mT @ scores)

    @property
    def covariance(self) -> Floats:
        return self.fit.root @ self.meat @ self.fit.root.mT

    def errors(self, directions: Floats) -> tuple[Floats, Floats]:
        weights = directions @ self.fit.root
        variances = np.vecdot(weights @ self.meat, weights)
        units = weights / np.maximum(np.linalg.norm(weights, axis=2, keepdims=True), 1e-300)
        df = np.stack([self._df(unit[..., None]) for unit in units.swapaxes(0, 1)], axis=1)
        usable = (df > 0) & (variances > _NEGLIGIBLE**2 * np.vecdot(weights, weights))
        return np.sqrt(np.where(usable, variances, np.nan)), df

    def joint_test(self, directions: Floats) -> FTest:
        size, (span, triangle) = len(directions), np.linalg.qr((directions @ self.fit.root).mT)
        _check_size((size * span.shape[1]) ** 2)
        values = np.linalg.solve(triangle.mT, (self.fit.coefficients @ directions.T)[..., None])
        variances, axes = np.linalg.eigh(span.mT @ self.meat @ span)
        df = self._df(span) - size + 1
        usable = (df > 1 - 1e-6) & (
            variances[:, 0] > _NEGLIGIBLE**1.5 * np.maximum(variances[:, -1], 1)
        )
        wald = np.sum((values.mT @ axes)[:, 0] ** 2 / np.maximum(variances, 1e-100), axis=1)
        scale = np.where(usable, df, np.nan) / (df + size - 1)
        return FTest(scale * wald / size, df, scale)

    def _df(self, span: Floats) -> Floats:
        leverage_one = self.clusters.relies_on_one(span.mT, 1e-6).any(axis=1)
        return np.where(leverage_one, np.nan, self.clusters.df(span))


def _block_products(fit: RemlFit) -> tuple[Floats, Floats]:
    """For each block, X' V^-1 X and X' V^-1 r."""
    structure, theta, width = fit.structure, fit.solution.point.theta, fit.x.shape[1]
    residuals = fit.ys - fit.coefficients @ fit.x.T
    inside, outside = structure.split(np.column_stack([fit.x, residuals.T]))
    sums = np.zeros((structure.labels.max() + 1, width, outside.shape[1]))
    np.add.at(sums, structure.labels, outside[:, :width, None] * outside[:, None])
    precision = 1 / theta[:, -1]
    information = sums[..., :width] * precision[:, None, None, None]
    scores = np.moveaxis(sums[..., width:] * precision, -1, 0)
    for blocks, stack, values in zip(structure.blocks, fit.stacks, inside, strict=False):
        weighted = np.linalg.solve(covariances(theta, stack), values[..., :width]).mT
        information[:, blocks.labels] += weighted @ values[..., :width]
        own = np.moveaxis(values[..., width:], -1, 0)
        scores[:, blocks.labels] += np.vecdot(weighted, own[:, :, None])
    return information, scores


def _check_size(cells: int) -> None:
    if cells > _MAX_CELLS:
        raise HandfulError("The model has too many coefficients for cluster-robust errors.")
