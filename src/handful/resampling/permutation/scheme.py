"""What may be permuted, and the permutations themselves: listed in full, or drawn at random."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from handful.core.result import Distribution
from handful.core.types import Floats, Integers
from handful.numerics.draws import chunks
from handful.numerics.ranks import log_multinomial, multinomial
from handful.numerics.work import run_pieces

Summary = TypeVar("Summary")

_MAX_LOG_COUNT = 709  # what a float can hold
_STEPS_PER_ROW = 10  # keeps a chunk's arrays within the processor's cache
_LABEL = "Permuting"


@dataclass(frozen=True)
class PermutationScheme:
    """The ways to assign rows to groups within blocks. Order within a group does not matter.

    `blocks` has the size of each group in each block, and rows run in that order: `[(5, 7)]` is
    two independent groups. A row may stand for a whole subject.
    """

    blocks: Sequence[Sequence[int]]

    @classmethod
    def of_groups(cls, *sizes: int) -> Self:
        return cls([sizes])

    @classmethod
    def of_pairs(cls, n: int) -> Self:
        """Exchanging the members of a pair flips the sign of their difference."""
        return cls([(1, 1)] * n)

    @classmethod
    def of_rows(cls, *block_sizes: int) -> Self:
        """Every row is a group of its own."""
        return cls([(1,) * size for size in block_sizes])

    @cached_property
    def n(self) -> int:
        return sum(map(sum, self.blocks))

    @cached_property
    def count(self) -> int | None:
        """How many permutations there are; None if too many for a float."""
        if sum(map(log_multinomial, self.blocks)) > _MAX_LOG_COUNT:
            return None
        return math.prod(map(multinomial, self.blocks))

    @property
    def size(self) -> float:
        """The count, for arithmetic."""
        return float(self.count or math.inf)

    @cached_property
    def groups(self) -> Integers:
        """Each row's group as observed, numbered from 0 within its block."""
        numbers = np.array([group for sizes in self.blocks for group in range(len(sizes))], int)
        return np.repeat(numbers, [size for sizes in self.blocks for size in sizes])

    @cached_property
    def block_sizes(self) -> Integers:
        return np.array([sum(sizes) for sizes in self.blocks], np.int64)

    def listed(self, numbers: range) -> Integers:
        """A line of row numbers for each of these permutations. Number 0 moves no row."""
        rows = np.tile(np.arange(self.n), (len(numbers), 1))
        remaining = np.arange(numbers.start, numbers.stop)
        for first, last, size in self._choices():
            remaining, choice = np.divmod(remaining, math.comb(last - first, size))
            order = _chosen_first(choice, last - first, size)
            rows[:, first:last] = np.take_along_axis(rows[:, first:last], order, axis=1)
        return rows

    def drawn(self, seed: int, numbers: range) -> Integers:
        """The same for random permutations, which do not depend on how they are shared out."""
        from handful.resampling.permutation.scheme_kernel import permute_rows

        rows = np.empty((len(numbers), self.n), np.int64)
        permute_rows(self.block_sizes, seed, numbers.start, rows)
        return rows

    def _choices(self) -> Iterator[tuple[int, int, int]]:
        """Each group with a choice: the span of places still to fill, and the group's size."""
        last = 0
        for sizes in self.blocks:
            first, last = last, last + sum(sizes)
            for size in sizes:
                if 0 < size < last - first:
                    yield first, last, size
                first += size


@dataclass(frozen=True)
class Permutations:
    """Those that a test tries: all of a scheme's, or else `n_resamples` random ones.

    Either way number 0 is the observed one. So p is a plain share of them, and a simulated p is
    (b + 1) / (B + 1), which is valid and never zero (Phipson & Smyth 2010).
    """

    scheme: PermutationScheme
    n_resamples: int | None = None
    seed: int = 0

    @property
    def exact(self) -> bool:
        return self.n_resamples is None

    @property
    def total(self) -> int:
        return (self.scheme.count or 0) if self.n_resamples is None else self.n_resamples + 1

    def rows(self, numbers: range) -> Integers:
        """A line for each permutation: which row takes each place."""
        return self.scheme.listed(numbers) if self.exact else self.scheme.drawn(self.seed, numbers)

    def groups(self, numbers: range) -> Integers:
        """A line for each permutation: which group each row joins."""
        rows = self.rows(numbers)
        groups = np.empty_like(rows)
        np.put_along_axis(groups, rows, self.scheme.groups, axis=1)
        return groups

    def signs(self, numbers: range) -> Floats:
        """For a scheme of pairs, a line for each permutation: -1 where a pair is exchanged."""
        if not self.exact:
            return 1.0 - 2 * (self.rows(numbers)[:, ::2] & 1)
        pairs = np.arange(len(self.scheme.blocks))
        return 1.0 - 2 * (np.arange(numbers.start, numbers.stop)[:, None] >> pairs & 1)

    def apply(self, measure: Callable[[range], NDArray[Any]], threads: bool = True) -> NDArray[Any]:
        """Call `measure` on chunks of the numbers, and join its answers along their last axis."""
        pieces = chunks(self.total, _STEPS_PER_ROW * self.scheme.n)
        parts = run_pieces(measure, pieces, _LABEL, threads=threads and len(pieces) > 8)
        return np.concatenate(parts, axis=-1)

    def group_sums(
        self,
        columns: NDArray[Any],
        summarise: Callable[[NDArray[Any]], Summary],
        observed: Integers | None = None,
    ) -> list[Summary]:
        """Summarise each chunk of sums, whose axes are (column, permutation, group).

        `columns` has a line of values for each thing to be summed, and every block has the same
        groups. `observed` is each row's group, if the rows are not in the scheme's order.
        """
        counts = np.array(self.scheme.blocks, np.int64)
        width, columns = counts.shape[1], np.ascontiguousarray(columns)
        paired = width == 2 and (counts == 1).all()
        groups = self.scheme.groups if observed is None else observed

        def run(numbers: range) -> Summary:
            if self.exact:
                joined = self.groups(numbers).T
                return summarise(np.stack([columns @ (joined == g) for g in range(width)], axis=-1))
            from handful.resampling.permutation.scheme_kernel import sum_groups, sum_pairs

            sums = np.zeros((len(columns), len(numbers), width), columns.dtype)
            if paired:
                for values, each in zip(columns, sums, strict=True):
                    sum_pairs(values[::2], values[1::2], self.seed, numbers.start, each)
            else:
                sum_groups(columns, counts, counts.argmax(axis=1), self.seed, numbers.start, sums)
            if numbers.start == 0:
                sums[:, 0] = 0
                np.add.at(sums[:, 0].T, groups, columns.T)
            return summarise(sums)

        drawn = self.scheme.n - sum(map(max, self.scheme.blocks))  # the largest take what is left
        steps = _STEPS_PER_ROW * self.scheme.n if self.exact else drawn + 8 * width
        return run_pieces(run, chunks(self.total, steps), _LABEL)

    def distribution(
        self, values: Floats, observed: float, label: str, weights: Floats | None = None
    ) -> Distribution:
        """A statistic's values under these permutations, for a figure."""
        if not self.exact:
            return Distribution("null", values[1:], observed, label)
        shares = None if weights is None else weights / weights.sum()
        return Distribution("null", values, observed, label, shares, True)


def _chosen_first(choice: Integers, n: int, size: int) -> Integers:
    """The places 0 to n - 1, led by the `size` of them that each numbered choice picks."""
    if size == 1:
        rest = np.arange(n - 1)
        return np.column_stack([choice, rest + (rest >= choice[:, None])])
    fewer = min(size, n - size)
    # Picking the smaller side takes fewer steps; mirroring it keeps choice 0 in place.
    picked = np.zeros((len(choice), n), np.bool_)
    lines = np.arange(len(choice))
    for left in range(fewer, 0, -1):
        ways = np.array([math.comb(place, left) for place in range(n)])
        place = np.searchsorted(ways, choice, "right") - 1
        choice = choice - ways[place]
        picked[lines, place] = True
    if fewer < size:
        picked = ~picked[:, ::-1]
    places = np.broadcast_to(np.arange(n), picked.shape)
    return np.hstack([places[picked].reshape(-1, size), places[~picked].reshape(-1, n - size)])
