"""Which group each row is in, and within which blocks the rows may change places."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.types import Floats, Integers
from handful.numerics.ranks import doubled_midranks


@dataclass(frozen=True)
class Layout:
    """Rows run block after block. Independent groups make one block."""

    groups: Integers  # for each row, from 0
    counts: Integers  # rows in each (block, group)

    @classmethod
    def independent(cls, sizes: list[int]) -> "Layout":
        return cls(np.repeat(np.arange(len(sizes)), sizes), np.array([sizes]))

    @classmethod
    def blocked(cls, groups: Integers, blocks: Integers) -> tuple["Layout", Integers]:
        """The layout of rows with these codes, and the rows that fill it, in order.

        A block that holds only one group compares nothing, but is kept: it shows the variance.
        """
        rows = np.argsort(blocks, kind="stable")
        width = int(groups.max()) + 1
        counts = np.bincount(blocks * width + groups, minlength=(int(blocks.max()) + 1) * width)
        counts = counts.reshape(-1, width)
        return cls(groups[rows], counts[counts.any(axis=1)]), rows

    @property
    def n_groups(self) -> int:
        return int(self.counts.shape[1])

    @cached_property
    def block_sizes(self) -> Integers:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.block_sizes) - self.block_sizes

    @cached_property
    def blocks(self) -> Integers:
        return np.repeat(np.arange(len(self.counts)), self.block_sizes)

    @cached_property
    def proportional(self) -> bool:
        """Whether the groups take the same shares of every block."""
        expected = np.outer(self.block_sizes, self.counts.sum(axis=0))
        return bool((self.counts * len(self.groups) == expected).all())

    def twins(self, apart: int | None = None) -> Integers:
        """For each group, the first group that has its size in every block, other than `apart`."""
        seen: dict[bytes | None, int] = {}
        keys = [None if g == apart else sizes.tobytes() for g, sizes in enumerate(self.counts.T)]
        return np.array([seen.setdefault(key, group) for group, key in enumerate(keys)])

    @property
    def residual_df(self) -> int:
        return len(self.groups) - len(self.counts) - self.n_groups + 1

    def sorted(self, scaled: Integers) -> Integers:
        """In rising order within each block."""
        return scaled[np.lexsort((scaled, self.blocks))]

    def doubled_ranks(self, scaled: Integers) -> Integers:
        """Twice each value's midrank within its block."""
        ranks = doubled_midranks(doubled_midranks(scaled) + self.blocks * 2 * len(scaled))
        return ranks - 2 * self.starts[self.blocks]

    def whole_totals(self, scaled: Integers) -> Integers:
        totals = np.zeros(self.n_groups, np.int64)
        np.add.at(totals, self.groups, scaled)
        return totals

    def centred(self, values: Floats) -> Floats:
        """Each value less the mean of its block, along the last axis."""
        # Measured from a block's first value, a constant block is exactly 0.
        offsets = values - values[..., self.starts][..., self.blocks]
        means = np.add.reduceat(offsets, self.starts, axis=-1) / self.block_sizes
        return np.asarray(offsets - means[..., self.blocks])

    def totals(self, values: Floats) -> Floats:
        """The sum for each group, along the last axis."""
        if values.ndim == 1:
            return np.asarray(np.bincount(self.groups, values, self.n_groups), dtype=float)
        return values @ np.eye(self.n_groups)[self.groups]

    def information(self, weights: Floats | float = 1.0) -> Floats:
        """The covariance of the totals of centred values, if a block's variance is its weight."""
        weighted = self.counts.T * np.asarray(weights, dtype=float)
        shared = weighted / self.block_sizes @ self.counts
        np.fill_diagonal(shared, 0.0)
        return np.asarray(np.diag(shared.sum(axis=1)) - shared)

    def linked(self) -> Integers:
        """For each group, the first group that a chain of shared blocks joins it to."""
        reach = (self.information() != 0) | np.eye(self.n_groups, dtype=bool)
        for _ in range(self.n_groups.bit_length()):
            reach = reach.astype(float) @ reach > 0
        return np.asarray(reach.argmax(axis=1))


def whitening(covariance: Floats) -> Floats:
    """Columns that turn totals with this covariance into uncorrelated scores of variance 1."""
    variances, axes = np.linalg.eigh(covariance)
    real = variances > 1e-12 * variances[-1]
    return np.asarray(axes[:, real] / np.sqrt(variances[real]))
