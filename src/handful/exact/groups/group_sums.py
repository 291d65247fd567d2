"""Every way to assign values to three or more groups, as two lists whose sums are to be paired.

Values are assigned one at a time, and a state holds each group's size and sum so far. Equal states
merge, which makes ranks and short decimals cheap, and so do states that differ only by exchanging
groups of the same size. Where little merges, values are assigned from both ends and meet in the
middle.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.types import Floats, Integers
from handful.exact.groups.layout import Layout
from handful.exact.groups.state_counts import MAX_ROWS, growth
from handful.numerics.cost import HOPELESS, Cost, cheapest
from handful.numerics.progress import track
from handful.numerics.ranks import log_multinomial

_LARGEST_LOG = 690  # counts are held as floats
_SECONDS_A_MOVE = 2.5e-8
_SECONDS_A_PAIR = 3e-9
_SECONDS_A_FEATURE = 3e-10


class Sums(NamedTuple):
    """The groups' sums, one state a row, and the number of permutations that give each."""

    sums: Integers
    ways: Floats


def scaled_bits(rows: int) -> int:
    """The most bits that a value may have, if a size and a sum are to share one int64."""
    return min(52, 61 - rows.bit_length() * (1 + (rows <= MAX_ROWS)))


@dataclass(frozen=True)
class GroupPermutations:
    """All permutations of whole `scaled`, from 0 up, for a statistic that treats `twins` alike."""

    scaled: Integers
    layout: Layout
    twins: Integers
    features: int  # numbers that the statistic needs from each permutation

    @property
    def cost(self) -> Cost:
        return self._plan[0]

    def halves(self) -> Iterator[tuple[Sums, Sums]]:
        """Pairs of lists. Each row of one with each row of the other makes a permutation."""
        cut, order = self._plan[1], np.argsort(self.twins, kind="stable")
        counts, radix = self.layout.counts[:, order], int(self.scaled.sum()) + 1
        left = _assign(self._ordered[:cut], counts, radix, self.twins[order])
        right = _assign(self._ordered[cut:][::-1], counts[::-1], radix, np.arange(len(order)))
        restore = np.argsort(order)
        rests = dict(_by_sizes(right, radix, restore))
        everyone = counts.sum(axis=0)
        for sizes, half in _by_sizes(left, radix, restore):
            yield half, rests[tuple((everyone - sizes).tolist())]

    @cached_property
    def _ordered(self) -> Integers:
        # In rising order the sums stay within narrow ranges for longest.
        return self.layout.sorted(self.scaled)

    @cached_property
    def _plan(self) -> tuple[Cost, int]:
        """The cost, and the number of values to assign from the front."""
        layout, k = self.layout, self.layout.n_groups
        log_total = sum(map(log_multinomial, layout.counts.tolist()))
        if len(self.scaled) > MAX_ROWS or log_total > _LARGEST_LOG:
            return HOPELESS, 0
        front = growth(self._ordered, layout.counts)
        back = growth(self._ordered[::-1], layout.counts[::-1])
        # Mirror images coincide less often than this while many groups' states are equal.
        mirrors = special.gammaln(np.bincount(self.twins) + 1).sum()
        left = np.exp(np.logaddexp(front.states - mirrors, (front.states - mirrors) / 2))
        right = np.exp(back.states)
        matching = np.exp(log_total - front.permutations - back.permutations[::-1])
        with np.errstate(over="ignore"):
            pairs = left * matching * right[::-1]
            seconds = (np.cumsum(left) + np.cumsum(right)[::-1]) * k * _SECONDS_A_MOVE
            seconds += pairs * (_SECONDS_A_PAIR + self.features * _SECONDS_A_FEATURE)
        held = np.maximum.accumulate(left) + np.maximum.accumulate(right)[::-1]
        costs = list(map(Cost, seconds.tolist(), (held * (32.0 * k + 64)).tolist()))
        cut = cheapest(range(len(costs)), lambda cut: costs[cut])
        return costs[cut], cut


def _assign(scaled: Integers, counts: Integers, radix: int, twins: Integers) -> Sums:
    """The states after these first values. Each entry is size * radix + sum."""
    from handful.exact.groups.group_sums_kernel import assign

    k = counts.shape[1]
    limits = np.repeat((np.cumsum(counts, axis=0) + 1) * radix, counts.sum(axis=1), axis=0)
    states, ways = np.zeros((1, k), np.int64), np.ones(1)
    for row, value in enumerate(track(scaled.tolist(), "Counting", len(scaled))):
        room, found = min(k * len(ways), 2 * len(ways) + 10_000) + 1, -1
        while found < 0:
            new_states, new_ways = np.empty((room, k), np.int64), np.empty(room)
            slots = np.zeros(1 << (room + room // 4).bit_length(), np.int32)
            found = assign(
                states, ways, radix + value, limits[row], twins, slots, new_states, new_ways
            )
            room *= 2
        states, ways = new_states[:found], new_ways[:found]
    return Sums(states, ways)


def _by_sizes(
    states: Sums, radix: int, columns: Integers
) -> Iterator[tuple[tuple[int, ...], Sums]]:
    """Split states by the groups' sizes, and take their sums in the order of `columns`."""
    sizes = (states.sums // radix).astype(np.int16)
    order = np.lexsort(sizes.T)
    sizes, sums, ways = sizes[order], (states.sums % radix)[order][:, columns], states.ways[order]
    edges = [0, *(np.flatnonzero((sizes[1:] != sizes[:-1]).any(axis=1)) + 1).tolist(), len(order)]
    for first, last in pairwise(edges):
        yield tuple(sizes[first].tolist()), Sums(sums[first:last], ways[first:last])
