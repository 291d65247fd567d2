"""The shifts at which ranks change, and their median, the Hodges-Lehmann estimate.

Ranks change only at the shifts where two values cross: each x - y for two groups, and each
average of two values for one sample. Shifts are in quarter steps, so that every crossing and a
point between any two are whole numbers.
"""

import math
from fractions import Fraction

import numpy as np

from handful.core.types import Integers
from handful.exact.two_groups.joins import Listed

QUARTERS = 4

_LISTED_AT_ONCE = 50_000


class Crossings:
    """The sorted crossing points, found on demand, since there may be too many to list."""

    def __init__(self, parts: list[tuple[Integers, Integers]], repeats: int, spread: float) -> None:
        self._parts = [(Listed(np.sort(a)), Listed(np.sort(b))) for a, b in parts]
        self._repeats = repeats
        self._window: tuple[int, Integers] = (0, np.zeros(0, np.int64))
        self.size = sum(len(a) * len(b) for a, b in parts) // repeats
        self.spread = spread
        """The null SD of the number of crossings below the true shift, without ties."""

    @classmethod
    def of_sample(cls, values: Integers) -> "Crossings":
        # Ordered pairs hold each average twice, except that of a value with itself.
        n, zero = len(values), np.zeros(1, np.int64)
        parts = [(2 * values, -2 * values), (QUARTERS * values, zero)]
        return cls(parts, 2, math.sqrt(n * (n + 1) * (2 * n + 1) / 24))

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
        return Fraction(self.at((self.size - 1) // 2) + self.at(self.size // 2), 2 * QUARTERS)

    def middle(self, inward: int) -> int:
        """A position, counted inward from one end, that a two-sided test cannot reject."""
        return self.size // 2

    def _count(self, shift: int) -> int:
        return sum(int(a.count_at_most(b, shift)) for a, b in self._parts)
