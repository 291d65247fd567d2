"""Count the permutations of two unequal groups whose Welch statistic is as large as the data's.

With the values centred, Welch's t rises with s / sqrt(h), where s is the sum of the smaller group
and h is linear in its sum of squares. Both add over two halves of the values, so the task is to
count pairs of half-subsets with s >= r * sqrt(h). Over a narrow range of h that curve is nearly a
line: sorting along the line settles almost every pair, and only the rest are checked one by one.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.two_groups.joins import ranges
from handful.exact.two_groups.plans import MAX_BITS, permutation_bits
from handful.numerics.cost import HOPELESS, Cost
from handful.numerics.ranks import choice_counts
from handful.numerics.work import run_pieces

_TIED = 1e-11
_CHECKS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Scores:
    """What each value adds to s and to h, with h's constant shared out among the `size` chosen."""

    sums: Floats
    spreads: Floats
    size: int
    weight: float
    """h is 1 plus this times the sum of squares."""
    tolerance: float

    def bound(self, side: int, sides: tuple[int, ...]) -> float:
        """r for the tail on this side, from the first `size` values."""
        observed = float(self.sums[: self.size].sum() / math.sqrt(self.spreads[: self.size].sum()))
        return abs(observed) if len(sides) > 1 else side * observed


def scores_of(small: Integers, large: Integers, shift: float, noise: int) -> Scores:
    """With `shift` taken from the smaller group. `noise` is how far each value may be off."""
    n, m = len(small), len(large)
    values = np.concatenate((small - shift, large), dtype=np.float64)
    values -= values.mean()
    scale = math.sqrt(values @ values) or 1.0
    values /= scale
    weight = m * (m - 1) / (n * (n - 1)) - 1
    return Scores(
        values, 1 / n + weight * values * values, n, weight, _TIED + (n + m) * noise / scale
    )


class Subsets(NamedTuple):
    """What each subset of one half adds to s and to h, and how many subsets are like it."""

    sums: Floats
    spreads: Floats
    copies: Floats

    def take(self, which: Integers) -> "Subsets":
        return Subsets(self.sums[which], self.spreads[which], self.copies[which])


def studentized_cost(pooled: Integers, size: int) -> Cost:
    """For one count. Equal values are listed once, which makes tied data cheap."""
    _, copies = np.unique(pooled, return_counts=True)
    if permutation_bits(size, len(pooled) - size) > MAX_BITS or size * len(copies) > 20_000:
        return HOPELESS
    left, right = (choice_counts(copies[side::2], size) for side in (0, 1))
    return join_cost(left, right[::-1], 2e-5 * len(copies) + 1e-4 * size)


def join_cost(left: Floats, right: Floats, overhead: float) -> Cost:
    """Of listing so many subsets, and of `count_above` for each left list and its right one."""
    states = float(left.sum() + right.sum())
    seconds = overhead + 1.5e-7 * states + 2e-7 * ((left * right) ** 0.62).sum()
    return Cost(float(seconds), 120 * states)


def count_extreme(scores: Scores, sides: tuple[int, ...]) -> float:
    """The permutations with `side * s >= r * sqrt(h)`, summed over the sides."""
    _, first, copies = np.unique(scores.sums, return_index=True, return_counts=True)
    left, right = (
        _subsets_by_size(scores, first[side::2], copies[side::2].tolist()) for side in (0, 1)
    )

    def count(piece: tuple[int, int]) -> float:
        side, size = piece
        one, other = (half._replace(sums=side * half.sums) for half in (left[size], right[~size]))
        return count_above(one, other, scores.bound(side, sides), scores.tolerance)

    sizes = [k for k in range(scores.size + 1) if len(left[k].sums) and len(right[~k].sums)]
    large = sum(len(half.sums) for half in left) > 30_000
    pieces = [(side, size) for side in sides for size in sizes]
    return sum(run_pieces(count, pieces, "Counting", threads=large))


def _subsets_by_size(scores: Scores, distinct: Integers, copies: list[int]) -> list[Subsets]:
    sizes, table = np.zeros(1, np.int32), np.array([[0.0], [0.0], [1.0]])
    for place, number in zip(distinct.tolist(), copies, strict=True):
        grown_sizes, grown = [sizes], [table]
        for taken in range(1, min(number, scores.size) + 1):
            room = np.flatnonzero(sizes <= scores.size - taken)
            added = table.take(room, axis=1)
            added[0] += taken * scores.sums[place]
            added[1] += taken * scores.spreads[place]
            added[2] *= float(math.comb(number, taken))
            grown_sizes.append(sizes[room] + taken)
            grown.append(added)
        sizes, table = np.concatenate(grown_sizes), np.concatenate(grown, axis=1)
    return [Subsets(*table.compress(sizes == size, axis=1)) for size in range(scores.size + 1)]


def count_above(left: Subsets, right: Subsets, bound: float, tolerance: float) -> float:
    """The pairs of a left and a right subset with `s >= bound * sqrt(h)`."""

    def passing(sums: Floats, spreads: Floats) -> Floats:
        return np.asarray(sums >= bound * np.sqrt(spreads) - tolerance, float)

    if len(left.sums) * len(right.sums) <= 10_000:
        sums, spreads = (np.add.outer(left[part], right[part]) for part in (0, 1))
        return float(left.copies @ passing(sums, spreads) @ right.copies)
    lows, highs = ([float(f(half.spreads)) for half in (left, right)] for f in (np.min, np.max))
    # The curve lies between its chord and the tangent of the same slope.
    root_low, root_high = math.sqrt(sum(lows)), math.sqrt(sum(highs))
    slope = bound / (root_low + root_high)
    chord, tangent = slope * root_low * root_high, bound * (root_low + root_high) / 4
    left_keys, right_keys = (half.sums - slope * half.spreads for half in (left, right))
    left_order, right_order = np.argsort(-left_keys), np.argsort(right_keys)
    needs, offers = -left_keys[left_order], right_keys[right_order]
    starts = offers.searchsorted(needs + min(chord, tangent) - 2 * tolerance)
    stops = offers.searchsorted(needs + max(chord, tangent))
    doubtful = int((stops - starts).sum())
    affordable = min(6 * (len(needs) + len(offers)) + 5000, _CHECKS_AT_ONCE)
    if doubtful > affordable and (abs(tangent - chord) > tolerance or doubtful > _CHECKS_AT_ONCE):
        if highs[0] - lows[0] > highs[1] - lows[1] or len(right.sums) == 1:
            left, right = right, left
        halves = np.array_split(np.argpartition(right.spreads, len(right.sums) // 2), 2)
        return sum(count_above(left, right.take(half), bound, tolerance) for half in halves)
    beyond = np.append(right.copies[right_order][::-1].cumsum()[::-1], 0.0)
    which, places = ranges(starts, stops)
    first, second = left.take(left_order[which]), right.take(right_order[places])
    checked = passing(first.sums + second.sums, first.spreads + second.spreads)
    return float(left.copies[left_order] @ beyond[stops] + checked @ (first.copies * second.copies))
