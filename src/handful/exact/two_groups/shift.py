"""The permutation test of a shift in a mean, and the interval that inverts it.

Take out a shift s. A permutation that moves k values, with sum w (see `plans`), changes the
estimate d to d - s - 2(w - ks)/g, where g is n for signs and 2nm/(n + m) for two groups. For s
below d it is as extreme as the observed one if w <= ks or, two-sided, if w >= ks + g(d - s).
Both conditions only loosen as s rises, so p rises, and it jumps where one of them becomes true.
The interval ends at such a jump. Shifts above d are the same with every sign reversed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from handful.core.types import Alternative, Floats, Integers

Limit = Callable[[int], int]


class Arrangements(Protocol):
    """All the permutations, or a random sample of them. `plans.Counted` explains each part."""

    @property
    def total(self) -> int: ...

    def count(self, sign: int, limit: Limit) -> float: ...

    def between(
        self, sign: int, above: Limit, up_to: Limit
    ) -> tuple[Integers, Integers, Floats]: ...

    def can_list(self, arrangements: float, width: float) -> bool: ...


@dataclass(frozen=True)
class ShiftTest:
    arrangements: Arrangements
    estimate: Fraction
    weight: Fraction
    """g."""
    tolerance: int = 0
    """Sums this close together are tied."""
    symmetric: bool = False
    """Whether the far tail mirrors the near one, and so need not be counted."""

    def pvalue(self, shift: Fraction, alternative: Alternative, observed: int = 0) -> float:
        """`observed` is the w of the data, if the permutations start from another permutation."""
        above = self.weight * (self.estimate - shift) >= 2 * observed
        two_sided = alternative == "two-sided"
        sign = 1 if alternative == "greater" or (two_sided and above) else -1
        tails = self._tails(sign, sign * shift, two_sided, sign * observed)
        extreme = self._copies(two_sided) * sum(self.arrangements.count(*tail) for tail in tails)
        return min(1.0, extreme / self.arrangements.total)

    def statistics(self, shift: Fraction) -> tuple[Floats, Floats]:
        """The estimate less the shift under each permutation, and how many give it."""
        moved, sums, counts = self.arrangements.between(1, lambda _: -(2**62), lambda _: 2**62)
        change = 2 * (sums - moved * float(shift)) / float(self.weight)
        return float(self.estimate - shift) - change, counts

    def _tails(
        self, sign: int, shift: Fraction, two_sided: bool, observed: int = 0
    ) -> list[tuple[int, Limit]]:
        """For each tail that is counted, the sign of w and the limit on it."""
        near = (sign, _line(Fraction(observed + self.tolerance), shift))
        if not two_sided or self.symmetric:
            return [near]
        start = observed + self.tolerance - self.weight * (sign * self.estimate - shift)
        return [near, (-sign, _line(start, -shift))]

    def _copies(self, two_sided: bool) -> int:
        return 2 if two_sided and self.symmetric else 1

    def jump(self, sign: int, two_sided: bool, low: float, high: float, needed: float) -> Fraction:
        """The first shift above `low` at which over `needed` more permutations are as extreme.

        Shifts are for the data times `sign`, and that one is no more than `high`.
        """
        before, after = (self._tails(sign, Fraction(at), two_sided) for at in (low, high))
        found = [
            self.arrangements.between(side, above, up_to)
            for (side, above), (_, up_to) in zip(before, after, strict=True)
        ]
        moved, sums, counts = map(np.concatenate, zip(*found, strict=True))
        is_far = np.arange(len(moved)) >= len(found[0][0])
        far_start = self.weight * sign * self.estimate

        def shift_of(k: Any, w: Any, far: Any, number: type) -> Any:
            """Floats put the jumps in order; a fraction gives the chosen one exactly."""
            above = w - self.tolerance + number(far_start) * far
            return above / (k + (number(self.weight) - 2 * k) * far)

        order = np.argsort(shift_of(moved, sums, is_far, float))
        passed = self._copies(two_sided) * counts[order].cumsum() > needed
        if not passed.any():  # rounding in counts beyond 2**53
            return Fraction(high)
        first = order[passed.argmax()]
        return Fraction(shift_of(int(moved[first]), int(sums[first]), int(is_far[first]), Fraction))


def _line(start: Fraction, slope: Fraction) -> Limit:
    """The floor of `start + k * slope`, in exact arithmetic."""
    base, rise = start.numerator * slope.denominator, slope.numerator * start.denominator
    scale = start.denominator * slope.denominator
    return lambda k: (base + k * rise) // scale
