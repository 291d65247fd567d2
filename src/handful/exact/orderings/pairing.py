"""The sum of x * y, and what becomes of it when y is reordered within blocks.

A covariance, a correlation, a slope and a contrast all rise and fall with this sum.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from handful.core.types import Alternative, Booleans, Floats, Integers
from handful.numerics.grid import EPSILON
from handful.numerics.ranks import run_lengths
from handful.numerics.tails import Tails, tails_beyond

TINIEST = float(np.finfo(np.float64).tiny)
"""What a counted p-value becomes when it is too small for a float."""


@dataclass(frozen=True)
class Pairing:
    """Both variables in rising order within consecutive blocks, and their observed sum."""

    x: Floats
    y: Floats
    sizes: tuple[int, ...]
    observed: float
    tolerance: float
    """How far apart two sums may be and still tie; 0 when every sum is a whole number."""

    def split(self, values: Floats) -> list[Floats]:
        return [values] if len(self.sizes) == 1 else np.split(values, np.cumsum(self.sizes)[:-1])

    def transposed(self) -> "Pairing":
        return Pairing(self.y, self.x, self.sizes, self.observed, self.tolerance)

    def tails(self, alternative: Alternative) -> Tails:
        if self.tolerance:  # both variables were centred
            return tails_beyond(self.observed, 0.0, self.tolerance, alternative)
        if alternative != "two-sided":
            return tails_beyond(self.observed, 0.0, 0.5, alternative)
        mirrored = 2 * self._whole_mean() - int(self.observed)
        low, high = sorted((mirrored, Fraction(self.observed)))
        return Tails(math.floor(low) + 0.5, math.ceil(high) - 0.5)

    def smallest_share(self, alternative: Alternative) -> float:
        """The p-value of the most extreme permutation."""
        falling = np.concatenate([part[::-1] for part in self.split(self.y)])
        least, most = float(self.x @ falling), float(self.x @ self.y)
        if most - least <= self.tolerance:
            return 1.0
        lean = most + least if self.tolerance else int(most) + int(least) - 2 * self._whole_mean()
        if alternative != "two-sided":
            lean = math.inf if alternative == "greater" else -math.inf
        share = self.share_matching(self.y) if lean >= -self.tolerance else 0.0
        share += self.share_matching(falling) if lean <= self.tolerance else 0.0
        return min(1.0, max(share, TINIEST))

    def share_matching(self, y: Floats) -> float:
        """The share of permutations that make the same pairs as this sorted order of y does."""
        new_block = np.zeros(len(y), dtype=bool)
        new_block[np.cumsum(self.sizes) - self.sizes] = True
        new_x, new_y = (new_block | (values != np.roll(values, 1)) for values in (self.x, y))
        margins = _permutations_within(new_x) * _permutations_within(new_y)
        return margins / (_permutations_within(new_x | new_y) * _permutations_within(new_block))

    def _whole_mean(self) -> Fraction:
        blocks = zip(self.split(self.x), self.split(self.y), strict=True)
        return sum((Fraction(int(x.sum()) * int(y.sum()), len(x)) for x, y in blocks), Fraction())


def pair_scaled(
    x: Integers, y: Integers, sizes: tuple[int, ...] | None = None, slack: tuple[int, int] = (0, 0)
) -> Pairing:
    """Whole numbers decide ties exactly. `slack` is how many steps each variable may be off by."""
    sizes = sizes or (len(x),)
    across, x_sorted = _simplified(x, sizes, slack[0])
    up, y_sorted = _simplified(y, sizes, slack[1])
    if not any(slack) and x_sorted @ y_sorted < 2.0**51:
        return Pairing(x_sorted, y_sorted, sizes, float(across @ up), 0.0)
    starts = np.cumsum(sizes) - sizes
    for values, ordered in ((across, x_sorted), (up, y_sorted)):
        means = np.repeat(np.add.reduceat(ordered, starts) / sizes, sizes)
        values -= means
        ordered -= means
    rounding = (8 + len(x) ** 0.5) * EPSILON * np.linalg.norm(across) * np.linalg.norm(up)
    tolerance = rounding + 2 * (slack[0] * np.abs(up).sum() + slack[1] * np.abs(across).sum())
    return Pairing(x_sorted, y_sorted, sizes, float(across @ up), max(float(tolerance), TINIEST))


def _simplified(scaled: Integers, sizes: tuple[int, ...], slack: int) -> tuple[Floats, Floats]:
    """Measured from each block's least value in the largest common step: as given, and sorted."""
    order = np.argsort(scaled)
    if len(sizes) > 1:
        order = order[np.argsort(np.repeat(np.arange(len(sizes)), sizes)[order], kind="stable")]
    ordered = scaled[order]
    ordered -= np.repeat(ordered[np.cumsum(sizes) - sizes], sizes)
    if slack:  # values that differ only by rounding become one level
        distinct = np.abs(np.diff(ordered, prepend=-2 * slack)) > slack
        distinct |= ordered == 0
        ordered = ordered[distinct][np.cumsum(distinct) - 1]
    else:
        ordered //= int(np.gcd.reduce(ordered)) or 1
    given = np.empty(len(scaled))
    given[order] = ordered
    return given, ordered.astype(np.float64)


def _permutations_within(starts_a_run: Booleans) -> int:
    lengths = run_lengths(np.cumsum(starts_a_run, dtype=np.int64))
    return math.prod(map(math.factorial, lengths.tolist()))
