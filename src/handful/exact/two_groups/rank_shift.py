"""The shifts at which ranks change, and their median, the Hodges-Lehmann estimate.

Ranks change only at the shifts where two values cross: each x - y for two groups, and each
average of two values for one sample. Shifts are in quarter steps, so that every crossing and a
point between any two are whole numbers.
"""

import math
from bisect import bisect_left, bisect_right
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from handful.core.types import Integers
from handful.exact.two_groups.block_plans import Cells
from handful.exact.two_groups.joins import Listed

QUARTERS = 4

_LISTED_AT_ONCE = 50_000


class Crossings:
    """The sorted crossing points, found on demand, since there may be too many to list.

    They are the differences within each of `parts`, in which each occurs `repeats` times.
    """

    def __init__(self, parts: Cells, weights: list[int], repeats: int, variance: float) -> None:
        self._parts = [(Listed(np.sort(a)), Listed(np.sort(b))) for a, b in parts]
        self._weights, self._repeats = weights, repeats
        self._window: tuple[int, Integers] = (0, np.zeros(0, np.int64))
        self.size = sum(len(a) * len(b) for a, b in parts) // repeats
        self.spread = math.sqrt(variance)
        """The null SD of the number of crossings below the true shift, without ties."""

    @classmethod
    def of_sample(cls, values: Integers) -> Self:
        # Ordered pairs hold each average twice, except that of a value with itself.
        n, zero = len(values), np.zeros(1, np.int64)
        parts = [(2 * values, -2 * values), (QUARTERS * values, zero)]
        return cls(parts, [1, 1], 2, n * (n + 1) * (2 * n + 1) / 24)

    @classmethod
    def of_groups(cls, cells: Cells) -> Self:
        """The differences between two groups within each block, weighted as the ranks are."""
        sizes = [(len(x), len(y)) for x, y in cells]
        multiple = math.lcm(*(n + m + 1 for n, m in sizes))
        weights = [multiple // (n + m + 1) for n, m in sizes]
        variance = sum(n * m * (n + m + 1) / 12 for n, m in sizes)
        return cls([(QUARTERS * x, QUARTERS * y) for x, y in cells], weights, 1, variance)

    def at_most(self, shift: int) -> int:
        return self._count(shift) // self._repeats

    def at(self, position: int) -> int:
        """The crossing at this position, counted from 0."""
        position *= self._repeats
        passed, window = self._window
        if not 0 <= position - passed < len(window):
            low = min(a.least - b.greatest for a, b in self._parts) - 1
            high = max(a.greatest - b.least for a, b in self._parts)
            passed, reached = 0, self.size * self._repeats
            while reached - passed > _LISTED_AT_ONCE:
                if high - low == 1:
                    return high
                middle = (low + high) // 2
                if (count := self._count(middle)) <= position:
                    low, passed = middle, count
                else:
                    high, reached = middle, count
            listed = [a.differences(b, low + 1, high)[0] for a, b in self._parts]
            self._window = passed, window = passed, np.sort(np.concatenate(listed))
        return int(window[position - passed])

    def median(self) -> Fraction:
        return Fraction(sum(map(self.at, self._middles)), 2 * QUARTERS)

    def middle(self, inward: int) -> int:
        """A position, counted inward from one end, that a two-sided test cannot reject."""
        return self._middles[1] if inward > 0 else self.size - 1 - self._middles[0]

    @cached_property
    def _middles(self) -> tuple[int, int]:
        """The positions of the lower and the upper weighted median."""
        if len(set(self._weights)) == 1:
            return (self.size - 1) // 2, self.size // 2

        def doubled_weight(position: int) -> int:
            shift, weighted = self.at(position), zip(self._weights, self._parts, strict=True)
            return 2 * sum(weight * int(a.count_at_most(b, shift)) for weight, (a, b) in weighted)

        positions, total = range(self.size), doubled_weight(self.size - 1) // 2
        lower = bisect_left(positions, total, key=doubled_weight)
        return lower, bisect_right(positions, total, lower, key=doubled_weight)

    def _count(self, shift: int) -> int:
        return sum(int(a.count_at_most(b, shift)) for a, b in self._parts)
