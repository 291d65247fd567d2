"""Sums of whole numbers under permutation: of signed values, or of one of two groups in blocks.

A permutation moves k values and a sum w (see `exact.two_groups.plans`). The distribution of
(k, w), counted or drawn, gives the test of every shift.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from handful.core.types import Alternative, Booleans, Floats, Integers
from handful.exact.groups.layout import Layout
from handful.exact.two_groups.block_plans import Cells, block_plans
from handful.exact.two_groups.plans import (
    MAX_BITS,
    Counted,
    CountPlan,
    flat_flip_plans,
    flip_plans,
    two_group_plans,
)
from handful.exact.two_groups.rounded import Rounded, error_ranges
from handful.exact.two_groups.shift import Arrangements, Limit, ShiftTest
from handful.numerics.cost import HOPELESS, Cost, cheapest
from handful.resampling.permutation.driver import FIGURE_RESAMPLES
from handful.resampling.permutation.scheme import Permutations, PermutationScheme

_LARGEST = 2**62
_MAX_PLOTTED = 200_000


@dataclass(frozen=True, eq=False)
class SumStatistic(ABC):
    values: Integers
    slack: int
    """How far rounding may have moved each value."""

    @property
    @abstractmethod
    def scheme(self) -> PermutationScheme: ...

    @property
    @abstractmethod
    def shifted(self) -> Integers:
        """1 for the values that a shift applies to, and 0 for the others."""

    @property
    @abstractmethod
    def symmetric(self) -> bool:
        """Whether the null distribution is."""

    @property
    @abstractmethod
    def weight(self) -> Fraction:
        """g, as `exact.two_groups.shift` defines it."""

    @property
    @abstractmethod
    def estimate(self) -> Fraction: ...

    @abstractmethod
    def standard_error(self) -> float:
        """A rough one, from which to search for an interval."""

    @abstractmethod
    def sorted(self) -> tuple[Self, int]:
        """A permutation that depends on the values alone, and the w that leads from it to this.

        It serves for a shift of 0, and its tallies are narrower.
        """

    @abstractmethod
    def _plans(self, shifts: bool) -> Iterator[CountPlan]: ...

    def _by_row(self, values: Integers) -> Integers:
        return values

    def cost(self, counts: int, shifts: bool) -> Cost:
        """Of this many p-values. Without `shifts`, all are for a shift of 0."""
        return HOPELESS if self.scheme.size > 2.0**MAX_BITS else self._plan(counts, shifts)[0]

    def _plan(self, counts: int, shifts: bool) -> tuple[Cost, CountPlan]:
        tails = counts * (1 if self.symmetric else 2)
        plan = cheapest(self._plans(shifts), lambda plan: plan.cost(tails))
        return plan.cost(tails), plan

    def _counted(self, counts: int, shifts: bool) -> Counted:
        return Counted(self._plan(counts, shifts)[1].joins(), Permutations(self.scheme).total)

    def null(self, permutations: Permutations, counts: int, shifts: bool) -> ShiftTest:
        if permutations.exact:
            return self._test_of(self._counted(counts, shifts))
        columns = (self.values, self.shifted) if shifts else (self.values,)
        kept = replace(permutations, scheme=self.scheme).group_sums(
            np.array([self._by_row(column) for column in columns]), lambda sums: sums[:, :, 0]
        )
        lost = kept[0][:, :1] - np.hstack(kept)
        drawn = DrawnSums(lost[1] if shifts else np.zeros_like(lost[0]), lost[0])
        return replace(self._test_of(drawn), symmetric=False)

    def finest_scale(self, counts: int, limit: Cost) -> int | None:
        """The smallest step to which the values must be rounded for a count to cost `limit`."""
        steps = range(4 * int(np.ptp(self.values)).bit_length())
        scales = [math.ceil(2 ** (step / 4)) for step in steps]
        finest = bisect_left(
            scales, True, key=lambda scale: self._rounded(0, scale).cost(counts, True).within(limit)
        )
        return scales[finest] if finest < len(scales) else None

    def _rounded(self, base: int, scale: int) -> Self:
        return replace(self, values=(self.values - base * self.shifted + scale // 2) // scale)

    def rounded_nulls(self, base: int, counts: int, scale: int) -> list[ShiftTest]:
        """Counted after rounding to steps of `scale`, which keeps the ties at the shift `base`.

        The three give a lower bound on p, p of the rounded values, and an upper bound.
        """
        values, coarse = self.values - base * self.shifted, self._rounded(base, scale)
        counted = coarse._counted(counts, True)
        errors, leaving = values - scale * coarse.values, self.shifted == 1
        ranges = error_ranges(errors[leaving], errors[~leaving])
        return [self._test_of(Rounded(counted, scale, base, *ranges, side)) for side in (-1, 0, 1)]

    def _test_of(self, counted: Arrangements) -> ShiftTest:
        tolerance = self.slack * len(self.values)
        return ShiftTest(counted, self.estimate, self.weight, tolerance, self.symmetric)

    def null_estimates(self, shift: Fraction, seed: int) -> tuple[Floats, Floats, bool]:
        """For a figure: the estimate less the shift, its chances, and whether they are exact."""
        exact = self.scheme.size <= _MAX_PLOTTED
        permutations = Permutations(self.scheme, None if exact else FIGURE_RESAMPLES, seed)
        values, counts = self.null(permutations, 1, True).statistics(shift)
        return values, counts / counts.sum(), exact


@dataclass(frozen=True, eq=False)
class SignedSum(SumStatistic):
    """One sample, or the differences within pairs, whose signs are flipped."""

    symmetric = True

    @cached_property
    def scheme(self) -> PermutationScheme:
        return PermutationScheme.of_pairs(len(self.values))

    @property
    def shifted(self) -> Integers:
        return np.ones_like(self.values)

    @property
    def weight(self) -> Fraction:
        return Fraction(len(self.values))

    @property
    def estimate(self) -> Fraction:
        return int(self.values.sum()) / self.weight

    def standard_error(self) -> float:
        return math.sqrt(self.values.var() / max(len(self.values) - 1, 1)) or 1.0

    def sorted(self) -> tuple[Self, int]:
        flipped = -int(self.values[self.values < 0].sum())
        return replace(self, values=np.sort(np.abs(self.values))), flipped

    def _plans(self, shifts: bool) -> Iterator[CountPlan]:
        return (flip_plans if shifts else flat_flip_plans)(self.values)

    def _by_row(self, values: Integers) -> Integers:
        """Each value is paired with a zero."""
        return np.column_stack([values, np.zeros_like(values)]).ravel()


@dataclass(frozen=True, eq=False)
class GroupSum(SumStatistic):
    """Group 0 less group 1, with rows in order of block and group. Two groups are one block."""

    layout: Layout

    @cached_property
    def scheme(self) -> PermutationScheme:
        return PermutationScheme(self.layout.counts.tolist())

    @cached_property
    def shifted(self) -> Integers:
        return 1 - self.layout.groups

    @cached_property
    def symmetric(self) -> bool:
        return all(n == m for n, m in self.scheme.blocks)

    @cached_property
    def weight(self) -> Fraction:
        return sum((Fraction(2 * n * m, n + m) for n, m in self.scheme.blocks), Fraction())

    @cached_property
    def estimate(self) -> Fraction:
        totals = np.add.reduceat(self.values, self.layout.starts).tolist()
        blocks = zip(self.scheme.blocks, totals, strict=True)
        expected = sum(Fraction(n * total, n + m) for (n, m), total in blocks)
        return 2 * (int(self.values @ self.shifted) - expected) / self.weight

    @cached_property
    def cells(self) -> Cells:
        sides = np.split(self.values, np.cumsum(self.layout.counts)[:-1])
        return list(zip(sides[::2], sides[1::2], strict=True))

    def standard_error(self) -> float:
        residuals = self.layout.centred(self.values - float(self.estimate) * self.shifted)
        variance = residuals @ residuals / max(self.layout.residual_df, 1)
        return math.sqrt(2 * variance / float(self.weight)) or 1.0

    def sorted(self) -> tuple[Self, int]:
        ordered = self.layout.sorted(self.values)
        return replace(self, values=ordered), int((ordered - self.values) @ self.shifted)

    def _plans(self, shifts: bool) -> Iterator[CountPlan]:
        (x, y), *others = self.cells
        if others or len(x) > len(y):
            return block_plans(self.cells, shifts)
        return two_group_plans(x, y)


@dataclass
class ScoreTest:
    """Tests scores against no shift. The latest null distributions are kept, since the ranks at
    many shifts are the same numbers in another order."""

    permutations: Permutations
    alternative: Alternative
    _known: dict[bytes, ShiftTest] = field(default_factory=dict)

    def pvalue(self, scores: SumStatistic) -> float:
        if not len(scores.values):
            return 1.0
        ordered, observed = scores.sorted()
        key = ordered.values.tobytes()
        null = self._known.pop(key, None) or ordered.null(self.permutations, 1, False)
        self._known = dict([*self._known.items()][-1:]) | {key: null}
        if isinstance(null.arrangements, DrawnSums):
            null.arrangements.sums[0] = observed
        return null.pvalue(Fraction(0), self.alternative, observed)


@dataclass(frozen=True)
class DrawnSums:
    """The k and w of the observed permutation and then of random ones."""

    moved: Integers
    sums: Integers

    @property
    def total(self) -> int:
        return len(self.sums)

    def count(self, sign: int, limit: Limit) -> float:
        return int(np.count_nonzero(self._within(sign, limit)))

    def between(self, sign: int, above: Limit, up_to: Limit) -> tuple[Integers, Integers, Floats]:
        chosen = np.flatnonzero(self._within(sign, up_to) & ~self._within(sign, above))
        return self.moved[chosen], sign * self.sums[chosen], np.ones(len(chosen))

    def can_list(self, arrangements: float, width: float) -> bool:
        return arrangements <= 20_000

    def _within(self, sign: int, limit: Limit) -> Booleans:
        counts = range(int(self.moved.max()) + 1)
        limits = sign * np.array([max(-_LARGEST, min(limit(k), _LARGEST)) for k in counts])
        each = limits[0] if (limits == limits[0]).all() else limits[self.moved]
        return np.asarray(self.sums <= each if sign > 0 else self.sums >= each)
