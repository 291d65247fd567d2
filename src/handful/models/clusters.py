"""Bell & McCaffrey's (2002) cluster-robust correction, CR2. With one row each it is HC2.

Directions are weights on coordinates in which the model's columns are orthonormal.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from handful.core.types import Booleans, Floats, Integers, Numbers
from handful.models.basis import TINY_SHARE


@dataclass(frozen=True, eq=False)
class ClusterLeverages:
    """Each cluster's block of the hat matrix, decomposed. Leading axes hold several models."""

    leverages: Floats
    """(clusters, rows): its eigenvalues."""
    axes: Floats
    turned: Floats
    """(clusters, rows, rank): the model's columns along those axes."""

    @classmethod
    def of(cls, q: Floats) -> Self:
        """From orthonormal columns (clusters, rows, rank), with zeros for padding."""
        leverages, axes = np.linalg.eigh(q @ q.mT)
        return cls(leverages, axes, axes.mT @ q)

    @cached_property
    def inflation(self) -> Floats:
        """(1 - leverage)^(-1/2), which undoes the shrinking of the residuals."""
        rest = 1 - self.leverages
        return (rest > TINY_SHARE) / np.sqrt(np.maximum(rest, TINY_SHARE))

    def scores(self, residuals: Floats, directions: Floats) -> Floats:
        """(clusters, directions): each cluster's part in each error, from (clusters, rows)."""
        influence = (self.axes * self.inflation[:, None]) @ (self.turned @ directions.T)
        return np.asarray(residuals[..., None, :] @ influence)[..., 0, :]

    def relies_on_one(self, directions: Floats, share: float = TINY_SHARE) -> Booleans:
        """Whether each rests in part on one cluster alone, whose error no residual shows."""
        leverage_one = self.inflation == 0
        some = leverage_one.reshape(-1, *leverage_one.shape[-2:]).any(axis=0)
        parts = (self.turned[..., some, :] * leverage_one[..., some, None]) @ directions.mT
        return np.asarray(np.sum(parts**2, axis=-2) > share * np.vecdot(directions, directions))

    def df(self, span: Floats, among: Integers | slice = slice(None)) -> Floats:
        """Of the estimated covariance along orthonormal columns, were the model's errors right.

        That of a Wishart matrix with the same summed variances (Pustejovsky & Tipton 2018), or
        for one column Satterthwaite's. Infinite if the clusters `among` have no part in it.
        """
        turned, inflation = self.turned[..., among, :, :], self.inflation[..., among, :, None]
        along = turned @ span[..., None, :, :] * (inflation > 0)
        own, spilled = along.mT @ along, turned.mT @ (along * inflation)
        total = _coupling(spilled) + _spread(own) - _spread(spilled.mT @ spilled)
        size, mean = span.shape[-1], np.einsum("...cii->...", own)
        return np.where(total > 0, mean**2 * (size + 1) / size / np.maximum(total, 1e-300), np.inf)


def squared_gram(matrix: Floats) -> Numbers:
    """The trace of the square of `matrix.T @ matrix`."""
    gram = matrix.mT @ matrix if matrix.shape[-2] > matrix.shape[-1] else matrix @ matrix.mT
    return np.sum(gram**2, axis=(-2, -1))


def _coupling(spilled: Floats) -> Numbers:
    """What every two clusters share through the fit, summed."""
    *leading, rank, size = spilled.shape
    flat = spilled.reshape(*leading, rank * size)
    if size == 1:  # far quicker with few clusters and many columns
        return 2 * squared_gram(flat)
    moments = (flat.mT @ flat).reshape(*leading[:-1], rank, size, rank, size)
    return np.sum(moments * (moments + moments.swapaxes(-3, -1)), axis=(-4, -3, -2, -1))


def _spread(matrices: Floats) -> Numbers:
    traces = np.einsum("...ii->...", matrices)
    return np.sum(matrices**2, axis=(-3, -2, -1)) + np.vecdot(traces, traces)
