"""Every split into two groups, tallied by where the groups' middle values fall.

Walk up the pooled values in order, giving each to x or to y. The two medians depend only on the
steps at which each group reaches its middle, so the paths between those steps need only counting.
The tally depends on the sizes alone, and serves for every shift that an interval tries.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.two_groups.joins import ranges
from handful.numerics.cost import HOPELESS, Cost

_LARGEST_TOTAL = 1000  # beyond this the number of permutations overflows a float
_SECONDS_PER_CASE = 1e-7
_BYTES_PER_CASE = 200


class Middles(NamedTuple):
    """Places among the ordered pooled values: a line for each middle value, a column a case."""

    x: Integers
    y: Integers
    weights: Floats
    """How many permutations each case stands for."""

    def differences(self, ordered: Floats) -> Floats:
        """The median of x minus the median of y, in each case."""
        x, y = (ordered.take(places).sum(axis=0) / len(places) for places in (self.x, self.y))
        return np.asarray(x - y)


class _Walks(NamedTuple):
    """Partial assignments: how many values each group has, and the places of its middles so far."""

    taken: tuple[Integers, Integers]
    places: tuple[tuple[Integers, ...], tuple[Integers, ...]]
    weights: Floats


def middle_ranks(n: int) -> tuple[int, ...]:
    """The one or two ranks, from 1, whose values make the median."""
    return (n // 2 + 1,) if n % 2 else (n // 2, n // 2 + 1)


def middles_cost(m: int, n: int, evaluations: int) -> Cost:
    """The price of tallying, and of finding the differences this many times."""
    if m + n > _LARGEST_TOTAL:
        return HOPELESS
    x_ways, y_ways = (
        other / 2 + 1 if size % 2 else (other / 2 + 2) ** 2 / 2 for size, other in ((m, n), (n, m))
    )
    cases = 2 * x_ways * y_ways
    return Cost(cases * _SECONDS_PER_CASE * (1 + evaluations / 6), cases * _BYTES_PER_CASE)


def all_middles(m: int, n: int) -> Middles:
    """The tally over all permutations between groups of m and n."""
    paths = np.ones((m + 1, n + 1))
    for row in range(1, m + 1):
        paths[row] = paths[row - 1].cumsum()
    zero = np.zeros(1, np.int64)
    done = list(_finished(_Walks((zero, zero), ((), ()), np.ones(1)), (m, n), paths))
    x, y = (np.concatenate([walks.places[side] for walks in done], axis=1) for side in (0, 1))
    weights = [walks.weights * paths[m - walks.taken[0], n - walks.taken[1]] for walks in done]
    return Middles(x, y, np.concatenate(weights))


def _finished(walks: _Walks, sizes: tuple[int, int], paths: Floats) -> Iterator[_Walks]:
    pending = [middle_ranks(sizes[side])[len(walks.places[side]) :] for side in (0, 1)]
    if not any(pending):
        yield walks
    for side, other in ((0, 1), (1, 0)):
        if pending[side]:
            most = pending[other][0] - 1 if pending[other] else sizes[other]
            yield from _finished(_advance(walks, side, pending[side][0], most, paths), sizes, paths)


def _advance(walks: _Walks, side: int, rank: int, most: int, paths: Floats) -> _Walks:
    """Go on until one side takes its value of this rank, while the other has at most `most`."""
    parent, other = ranges(walks.taken[1 - side], np.full(len(walks.weights), most + 1))
    gained = other - walks.taken[1 - side][parent]
    before = rank - 1 - walks.taken[side][parent]
    places = [tuple(line[parent] for line in lines) for lines in walks.places]
    places[side] += (rank - 1 + other,)
    reached = np.full(len(parent), rank)
    taken = (other, reached) if side else (reached, other)
    ways = paths[gained, before] if side else paths[before, gained]
    return _Walks(taken, (places[0], places[1]), walks.weights[parent] * ways)
