"""Count on a coarser grid, and bound what the rounding can have changed.

Rounding moves each value by a known error, so it moves a permutation's w (see `plans`) by no more
than the k largest errors that leave less the k smallest that enter. Counting with the limit on w
shifted by that much, one way and then the other, encloses the true count.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest

from handful.core.types import Floats, Integers
from handful.exact.two_groups.plans import Counted
from handful.exact.two_groups.shift import Limit


@dataclass(frozen=True)
class Rounded:
    """Arrangements on the fine grid, where w = `scale` * the counted w + k * `base` + an error."""

    counted: Counted
    scale: int
    base: int
    least_errors: Sequence[int]
    """For each k."""
    greatest_errors: Sequence[int]
    caution: int
    """1 counts all that may be within a limit, -1 all that must be, and 0 ignores the errors."""

    @property
    def total(self) -> int:
        return self.counted.total

    def count(self, sign: int, limit: Limit) -> float:
        return self.counted.count(sign, self._coarse(sign, limit))

    def between(self, sign: int, above: Limit, up_to: Limit) -> tuple[Integers, Integers, Floats]:
        limits = self._coarse(sign, above), self._coarse(sign, up_to)
        moved, sums, counts = self.counted.between(sign, *limits)
        return moved, sums * self.scale + sign * self.base * moved, counts

    def can_list(self, arrangements: float, width: float) -> bool:
        steps = width / self.scale
        return steps * len(self.counted.joins) <= 1 or self.counted.can_list(arrangements, steps)

    def _coarse(self, sign: int, limit: Limit) -> Limit:
        errors = self.least_errors if sign * self.caution > 0 else self.greatest_errors
        share = abs(self.caution)
        return lambda k: (limit(k) - sign * (k * self.base + share * errors[k])) // self.scale


def error_ranges(leaving: Integers, entering: Integers) -> tuple[list[int], list[int]]:
    """For each k, the least and the greatest error in w. Each range is widened to hold 0."""
    rising, others = sorted(leaving.tolist()), sorted(entering.tolist())

    def sums(first: list[int], second: list[int]) -> list[int]:
        return [0, *accumulate(a - b for a, b in zip_longest(first, second, fillvalue=0))]

    least, greatest = sums(rising, others[::-1]), sums(rising[::-1], others)
    return [min(error, 0) for error in least], [max(error, 0) for error in greatest]
