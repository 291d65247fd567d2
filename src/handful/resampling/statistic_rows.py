"""Whole rows as a source for a statistic: resampled, or with some columns permuted.

Draws number the rows in sorted order, so the order in which they were given changes nothing.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Integers
from handful.data.rows import Rows
from handful.exact.two_groups.joins import ranges
from handful.resampling.permutation.scheme import PermutationScheme
from handful.resampling.statistic_sources import Resamplable


@dataclass(frozen=True)
class _RowSource(Resamplable):
    design: Rows
    order: Integers
    """The rows as given, in the order in which draws number them."""

    @abstractmethod
    def pick(self, rows: Integers) -> list[Integers]:
        """For each column, the given rows that each draw takes."""

    @property
    def axis(self) -> int:
        return self.design.form.axis

    def batch(self, rows: Integers) -> Sequence[Any]:
        return [self.design.form.stacked(self.pick(rows))]

    def each(self, rows: Integers) -> Sequence[Iterable[Any]]:
        return [self.design.form.separate(self.pick(rows))]

    def columns(self, line: Integers) -> dict[str, Any]:
        design = self.design
        parts = zip(design.names, design.form.arrays(), self.pick(line[None]), strict=True)
        return {name: values[rows[0]] for name, values, rows in parts}


@dataclass(frozen=True)
class ResampledRows(_RowSource):
    """Rows, or whole units of them, drawn with replacement within blocks."""

    lengths: Integers | None
    """How many rows each unit has."""

    @classmethod
    def of(cls, design: Rows) -> "ResampledRows":
        blocks = _blocks(design)
        if design.unit is None:
            order = np.lexsort((*design.codes[::-1], blocks))
            return cls(np.argsort(order), _sizes(blocks), design, order, None)
        order = np.lexsort((design.unit.codes, blocks))
        lengths_by_block = _runs(design.unit.codes[order][None], blocks[order])
        lengths = np.concatenate(lengths_by_block)
        if design.block is not None and len(lengths) > len(design.unit.levels):
            raise HandfulError(
                f'Some "{design.unit.name}" appear in more than one "{design.block.name}". To '
                "resample whole units leave out `block`, or give each unit a name of its own."
            )
        sizes = tuple(map(len, lengths_by_block))
        return cls(np.arange(len(lengths)), sizes, design, order, lengths)

    @property
    def stacks(self) -> bool:
        return self.lengths is None or bool((self.lengths == self.lengths[0]).all())

    def pick(self, rows: Integers) -> list[Integers]:
        names, unit = self.design.names, self.design.unit
        if self.lengths is None or unit is None:
            return [self.order.take(rows)] * len(names)
        ends = np.cumsum(self.lengths)
        starts = ends - self.lengths
        places, drawn = ranges(starts[rows].ravel(), ends[rows].ravel())
        taken = self.order[drawn].reshape(len(rows), -1)
        # A unit drawn twice must count as two, so each place keeps its own unit's name.
        renamed = self.order[starts[places % rows.shape[1]]].reshape(len(rows), -1)
        return [renamed if name == unit.name else taken for name in names]

    def each(self, rows: Integers) -> Sequence[Iterable[Any]]:
        if self.stacks:
            return super().each(rows)
        separate = self.design.form.separate
        return [chain.from_iterable(separate(self.pick(line[None])) for line in rows)]


@dataclass(frozen=True)
class PermutedRows(_RowSource):
    """Rows whose chosen columns move, within blocks, while the others stay."""

    scheme: PermutationScheme
    by_fixed_columns: bool
    """A group is the rows that agree in the columns that stay, rather than in those that move."""

    @classmethod
    def of(cls, design: Rows, by_fixed_columns: bool = False) -> "PermutedRows":
        moving = np.isin(np.arange(len(design.codes)), design.permuted)
        keys = moving != by_fixed_columns
        blocks = _blocks(design)
        order = np.lexsort((*design.codes[~keys], *design.codes[keys], blocks))
        groups = _runs(design.codes[keys][:, order], blocks[order])
        scheme = PermutationScheme([sizes.tolist() for sizes in groups])
        return cls(np.arange(design.n), _sizes(blocks), design, order, scheme, by_fixed_columns)

    def pick(self, rows: Integers) -> list[Integers]:
        drawn, moved = self.order.take(rows), np.empty_like(rows)
        if self.by_fixed_columns:
            moved[:, self.order] = drawn
        else:
            np.put_along_axis(moved, drawn, self.order[None], axis=1)
        still, design = np.broadcast_to(self.given, rows.shape), self.design
        return [moved if i in design.permuted else still for i in range(len(design.names))]


def _blocks(design: Rows) -> Integers:
    return np.zeros(design.n, np.int64) if design.block is None else design.block.codes


def _sizes(blocks: Integers) -> tuple[int, ...]:
    return tuple(np.bincount(blocks).tolist())


def _runs(keys: Integers, blocks: Integers) -> list[Integers]:
    """For each block of sorted rows, the lengths of its runs of equal keys."""
    changes = (np.diff(keys, axis=1) != 0).any(axis=0) | (np.diff(blocks) != 0)
    starts = np.flatnonzero(np.append(True, changes))
    lengths = np.diff(np.append(starts, len(blocks)))
    return np.split(lengths, np.flatnonzero(np.diff(blocks[starts])) + 1)
