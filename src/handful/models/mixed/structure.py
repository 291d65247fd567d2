"""The covariance of the rows, as small independent blocks.

Rows that share no random effect are independent. Each block is rotated onto the span of its random
effects, which leaves a matrix no larger than their number, however many rows it has. What lies
outside those spans has the residual variance alone, and only its cross-products matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats, Integers
from handful.data.modelling.frame import RandomEffects
from handful.models.basis import orthonormalise

MAX_LINKED = 2_000
"""Random effects in one block."""
_MAX_CELLS = 30_000_000
_NULL = 1e-10


class Grouping(NamedTuple):
    """Each group has its own coefficients for the columns, with an unrestricted covariance."""

    codes: Integers
    """Each row's group, from 0, with none unused."""
    columns: Floats
    """(rows, effects), of full rank."""


class Covariances(NamedTuple):
    """The lower triangles of several covariance matrices, set along one diagonal."""

    sizes: tuple[int, ...]
    rows: Integers
    columns: Integers
    parts: tuple[slice, ...]

    @property
    def identity(self) -> Floats:
        return np.asarray(self.rows == self.columns, dtype=np.float64)

    def matrix(self, theta: Floats) -> Floats:
        matrix = np.zeros((*theta.shape[:-1], self.parts[-1].stop, self.parts[-1].stop))
        matrix[..., self.rows, self.columns] = matrix[..., self.columns, self.rows] = theta
        return matrix

    def vector(self, matrix: Floats) -> Floats:
        return matrix[..., self.rows, self.columns]


@cache
def parameters_of(sizes: tuple[int, ...]) -> Covariances:
    parts = tuple(slice(*ends) for ends in pairwise(accumulate(sizes, initial=0)))
    rows, columns = np.hstack([np.add(np.tril_indices(p.stop - p.start), p.start) for p in parts])
    return Covariances(sizes, rows, columns, parts)


def triangle(columns: Floats) -> Floats:
    """R of the QR decomposition."""
    return np.asarray(np.linalg.qr(columns, mode="r"))


class RowBlocks(NamedTuple):
    """Blocks of one size, whose covariance is `theta @ derivatives + padding`."""

    effects: Integers
    """(blocks, size): their random effects."""
    rotation: Floats
    """From sums over the rows of each effect, to orthonormal coordinates."""
    loadings: Floats
    """The effects' columns, in those coordinates."""
    derivatives: Floats
    """(parameters, blocks, size, size)."""
    padding: Floats
    """1 on the diagonal where a block has fewer dimensions than effects."""
    labels: Integers


class BlockStack(NamedTuple):
    """Several data sets in blocks of one size."""

    derivatives: Floats
    padding: Floats
    values: Floats
    """(data sets, blocks, size, columns), with the response last."""
    copies: Floats
    """(data sets, blocks): how many blocks each stands for."""

    def take(self, sets: Integers) -> "BlockStack":
        if len(self.values) == 1:
            return self
        return BlockStack(self.derivatives, self.padding, self.values[sets], self.copies[sets])


@dataclass(frozen=True, eq=False)
class Structure:
    """Independent groupings, and an independent error of one variance."""

    groupings: Sequence[Grouping]

    @classmethod
    def random_intercept(cls, subjects: Integers) -> "Structure":
        return cls([Grouping(subjects, np.ones((len(subjects), 1)))])

    @classmethod
    def of_terms(cls, terms: Sequence[RandomEffects]) -> "Structure":
        return cls([Grouping(term.groups.codes, term.matrix) for term in terms])

    def lacks_variation(self) -> bool:
        """Whether a grouping has one group, or an effect that no group's own rows could show."""
        for codes, columns in self.groupings:
            if not codes.any() or not columns.any(axis=0).all():
                return True
            if columns.shape[1] > 1:
                intercept = bool((columns[:, 0] == 1).all())
                member = np.empty(codes.max() + 1, dtype=np.int64)
                member[codes] = np.arange(len(codes))
                within = columns[:, 1:] - columns[member[codes], 1:] if intercept else columns
                if orthonormalise(within, False).aliases:
                    return True
        return False

    @cached_property
    def parameters(self) -> Covariances:
        sizes = tuple(grouping.columns.shape[1] for grouping in self.groupings)
        return parameters_of((*sizes, 1))

    @cached_property
    def scalings(self) -> list[Floats]:
        """They make each grouping's columns orthonormal, so that units and origins drop out."""
        roots = (triangle(grouping.columns) for grouping in self.groupings)
        return [np.linalg.inv(root) * np.sqrt(len(self.labels)) for root in roots]

    @cached_property
    def labels(self) -> Integers:
        """Each row's block."""
        if len(self.groupings) == 1:
            return self.groupings[0].codes
        first, before = np.arange(len(self.groupings[0].codes)), None
        while before is None or (first != before).any():
            before = first
            for codes, _ in self.groupings:
                least = np.full(codes.max() + 1, len(codes))
                np.minimum.at(least, codes, first)
                first = first[least[codes]]
        return np.unique(first, return_inverse=True)[1]

    @cached_property
    def spans(self) -> list[slice]:
        """Each grouping's place among all the effects, which run group by group."""
        counts = (int(codes.max() + 1) * columns.shape[1] for codes, columns in self.groupings)
        return [slice(*ends) for ends in pairwise(accumulate(counts, initial=0))]

    @cached_property
    def entries(self) -> tuple[Integers, Floats]:
        """For each row, the effects that act on it, and their multipliers."""
        places, values = [], []
        each = zip(self.groupings, self.spans, self.scalings, strict=True)
        for (codes, columns), span, scaling in each:
            size = columns.shape[1]
            places.append(span.start + size * codes[:, None] + np.arange(size))
            values.append(columns @ scaling)
        return np.hstack(places), np.hstack(values)

    @cached_property
    def blocks(self) -> list[RowBlocks]:
        places, values = self.entries
        owner, slot = np.empty((2, self.spans[-1].stop), dtype=np.int64)
        owner[places], slot[places] = self.labels[:, None], np.arange(places.shape[1])
        widths, order = np.bincount(owner), np.argsort(owner, kind="stable")
        self._check_size(widths)
        found, local = [], np.empty_like(owner)
        for width in sorted(set(widths.tolist())):
            effects = order[widths[owner[order]] == width].reshape(-1, width)
            local[effects] = np.arange(effects.size).reshape(-1, width)
            rows = widths[self.labels] == width
            at, own = local[places[rows]], values[rows]
            cells = at[:, :, None] * width + at[:, None, :] % width
            products = own[:, :, None] * own[:, None, :]
            sums = np.bincount(cells.ravel(), products.ravel(), effects.size * width)
            gram = sums.astype(np.float64).reshape(-1, width, width)
            found.append(self._blocks(effects, gram, slot[effects], owner[effects[:, 0]]))
        return found

    @cached_property
    def spare(self) -> Floats:
        """For each block, the dimensions that its random effects do not reach."""
        spare = np.bincount(self.labels).astype(np.float64)
        for blocks in self.blocks:
            spare[blocks.labels] -= blocks.effects.shape[1] - blocks.padding.sum(axis=(1, 2))
        return spare

    def split(self, columns: Floats) -> tuple[list[Floats], Floats]:
        """Columns (rows, count) as their coordinates in each of `blocks`, and what is left over."""
        places, values = self.entries
        sums = np.zeros((self.spans[-1].stop, columns.shape[1]))
        for at, multipliers in zip(places.T, values.T, strict=True):
            np.add.at(sums, at, multipliers[:, None] * columns)
        inside = [blocks.rotation @ sums[blocks.effects] for blocks in self.blocks]
        for blocks, coordinates in zip(self.blocks, inside, strict=True):
            sums[blocks.effects] = blocks.rotation.mT @ coordinates
        each = zip(places.T, values.T, strict=True)
        return inside, columns - sum(multipliers[:, None] * sums[at] for at, multipliers in each)

    def stacks(self, x: Floats, ys: Floats, copies: Floats) -> list[BlockStack]:
        """For responses (data sets, rows) and copies (data sets, blocks); either may have one."""
        width, count = x.shape[1], max(len(ys), len(copies))
        copies = np.broadcast_to(copies, (count, copies.shape[1]))

        def joined(values: Floats, weights: Floats) -> Floats:
            found = np.empty((count, *values.shape[:-1], width + 1))
            found[..., :width] = values[..., :width]
            found[..., width] = np.moveaxis(values[..., width:], -1, 0)
            return found * np.sqrt(weights)

        inside, outside = self.split(np.column_stack([x, ys.T]))
        stacks = []
        for blocks, values in zip(self.blocks, inside, strict=True):
            own = copies[:, blocks.labels]
            weighted = joined(values, own[..., None, None])
            stacks.append(BlockStack(blocks.derivatives, blocks.padding, weighted, own))
        root = triangle(joined(outside, copies[:, self.labels, None]))
        size = root.shape[1]
        derivatives = np.zeros((len(self.parameters.rows), 1, size, size))
        derivatives[-1] = np.eye(size)
        shares = (copies @ self.spare)[:, None] / size
        return [*stacks, BlockStack(derivatives, np.zeros((1, size, size)), root[:, None], shares)]

    def _blocks(
        self, effects: Integers, gram: Floats, slots: Integers, labels: Integers
    ) -> RowBlocks:
        squares, axes = np.linalg.eigh(gram)
        real = squares > _NULL * np.maximum(squares[:, -1:], 1.0)
        lengths = np.sqrt(np.where(real, squares, 1.0))[..., None]
        axes = axes.mT * real[..., None]
        loadings, identity = axes * lengths, np.eye(effects.shape[1])
        # A block's effects are in order, so those of two slots pair up group by group.
        masks = ((slots == slot)[:, None] for slot in range(self.entries[0].shape[1]))
        by_slot = [np.take_along_axis(loadings * m, np.argsort(~m, stable=True), 2) for m in masks]
        by_slot.append(identity * real[..., None])
        _, rows, columns, _ = self.parameters
        derivatives = np.empty((len(rows), *gram.shape))
        for at, (i, j) in enumerate(zip(rows, columns, strict=True)):
            product = by_slot[i] @ by_slot[j].mT
            derivatives[at] = product if i == j else product + product.mT
        padding = identity * ~real[..., None]
        return RowBlocks(effects, axes / lengths, loadings, derivatives, padding, labels)

    def _check_size(self, widths: Integers) -> None:
        if widths.max() > MAX_LINKED:
            raise HandfulError(
                f"The random terms link {widths.max():,} effects to one another, and the limit is "
                f"{MAX_LINKED:,}. Use fewer groups, or make the outermost term a fixed one."
            )
        count = len(self.parameters.rows)
        if count * max(int(widths @ widths), 100 * count) > _MAX_CELLS:
            raise HandfulError(
                f"{count:,} variances and covariances are too many to estimate for these data. "
                "Use fewer random terms."
            )
