"""Ways to count every permutation of two groups within blocks.

As in `plans`, a permutation exchanges k values and moves a sum w. Each block has its own
(k, w), and they add: the blocks are gathered into two halves, which are then joined.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from handful.core.types import Floats, Integers
from handful.data.labels import grouped
from handful.exact.two_groups import subset_sums
from handful.exact.two_groups.joins import Listed, Tallied
from handful.exact.two_groups.plans import (
    MAX_LISTED_BITS,
    NOTHING,
    CountPlan,
    Join,
    permutation_bits,
)
from handful.exact.two_groups.subset_sums import CALL, SEARCH, SORTED_SUM, TALLY_CELL
from handful.numerics.cost import Cost

Cells: TypeAlias = Sequence[tuple[Integers, Integers]]
"""The values of the first and of the second group, in each block that has both."""
ByMoved: TypeAlias = dict[int, Any]

_PRODUCT = 1.2e-10  # seconds for a multiply-add in a convolution
_OUTPUT = 6e-9  # and for each number that it gives


def block_plans(cells: Cells, shifts: bool) -> Iterator[CountPlan]:
    """Without `shifts` k is left at 0, which does for a shift of 0."""
    bits = [permutation_bits(len(x), len(y)) for x, y in cells]
    halves: tuple[list[int], list[int]] = ([], [])
    for block in sorted(range(len(cells)), key=lambda block: -bits[block]):
        min(halves, key=lambda half: sum(bits[b] for b in half)).append(block)
    left, right = ([cells[block] for block in half] for half in halves)
    yield _tally_plan(left, right, shifts)
    yield _tally_plan(cells, [], shifts)
    if sum(bits) <= MAX_LISTED_BITS:
        yield _list_plan(left, right, shifts)


def _tally_plan(left: Cells, right: Cells, shifts: bool) -> CountPlan:
    (a, a_rows, a_width), (b, b_rows, b_width) = (_tally_cost(h, shifts) for h in (left, right))
    search = a_rows * b_rows * (5 * CALL + 3 * TALLY_CELL * min(a_width, b_width))
    joins = partial(_joins, partial(_tallied, shifts=shifts), left, right)
    return CountPlan(a + b, search, joins)


def _tally_cost(cells: Cells, shifts: bool) -> tuple[Cost, int, float]:
    """The cost of one half, its number of tallies, and their typical width."""
    seconds, rows, width = 0.0, 1, 1.0
    gaps = [float(x.mean() - y.mean()) for x, y in cells]
    for (x, y), gap in zip(cells, gaps, strict=True):
        most = min(len(x), len(y))
        a, b = (subset_sums.tally_widths(group, most) for group in (x, y))
        seconds += subset_sums.tally_cost(len(x), a).seconds
        seconds += subset_sums.tally_cost(len(y), b).seconds + sum(map(_convolution, a, b))
        own = (sum(a) + sum(b)) / (most + 1)
        if not shifts:
            own = subset_sums.tally_widths(np.concatenate((x, y)), most)[-1]
        seconds += rows * (1 + most * shifts) * _convolution(width, own)
        # Exchanges in blocks with different gaps between the groups land far apart in one tally.
        rows, width = rows + most * shifts, width + own + shifts * most * abs(gap - gaps[0])
    return Cost(seconds, 40 * rows * width), rows, width


def _convolution(first: float, second: float) -> float:
    return 5 * CALL + _OUTPUT * (first + second) + _PRODUCT * first * second


def _list_plan(left: Cells, right: Cells, shifts: bool) -> CountPlan:
    sizes = [2 ** sum(permutation_bits(len(x), len(y)) for x, y in half) for half in (left, right)]
    rows = [1 + shifts * sum(min(len(x), len(y)) for x, y in half) for half in (left, right)]
    calls = 20 * CALL * sum(rows) * (len(left) + len(right))
    search = 5 * CALL * rows[0] * rows[1] + SEARCH * min(sizes[0] * rows[1], sizes[1] * rows[0])
    joins = partial(_joins, partial(_listed, shifts=shifts), left, right)
    return CountPlan(Cost(calls + 2 * SORTED_SUM * sum(sizes), 24.0 * sum(sizes)), search, joins)


def _joins(gather: Callable[[Cells], ByMoved], left: Cells, right: Cells) -> list[Join]:
    # A join subtracts, and reversing the groups negates every w.
    first, second = gather(left), gather([(y, x) for x, y in right])
    return [Join(i + j, a, b) for i, a in first.items() for j, b in second.items()]


def _tallied(cells: Cells, shifts: bool) -> ByMoved:
    def block(x: Integers, y: Integers) -> ByMoved:
        leaving, entering = (subset_sums.tallied_by_size(v, min(len(x), len(y))) for v in (x, y))
        each = [
            Tallied(a.least - b.greatest, np.convolve(a.counts, b.counts[::-1]))
            for a, b in zip(leaving, entering, strict=True)
        ]
        return dict(enumerate(each)) if shifts else {0: _stacked(each)}

    def add(a: Tallied, b: Tallied) -> Tallied:
        return Tallied(a.least + b.least, np.convolve(a.counts, b.counts))

    return reduce(partial(_combined, add, _stacked), (block(*cell) for cell in cells), {0: NOTHING})


def _stacked(tallies: list[Tallied]) -> Tallied:
    least = min(tally.least for tally in tallies)
    counts: Floats = np.zeros(max(tally.greatest for tally in tallies) - least + 1)
    for tally in tallies:
        counts[tally.least - least : tally.greatest - least + 1] += tally.counts
    return Tallied(least, counts)


def _listed(cells: Cells, shifts: bool) -> ByMoved:
    def block(x: Integers, y: Integers) -> ByMoved:
        leaving, entering = (subset_sums.listed_by_size(v, min(len(x), len(y))) for v in (x, y))
        each = [add(a.values, -b.values) for a, b in zip(leaving, entering, strict=True)]
        return dict(enumerate(each)) if shifts else {0: np.concatenate(each)}

    def add(a: Integers, b: Integers) -> Integers:
        return np.add.outer(a, b).ravel()

    nothing = {0: np.zeros(1, np.int64)}
    sums = reduce(partial(_combined, add, np.concatenate), (block(*c) for c in cells), nothing)
    return {moved: Listed(np.sort(values)) for moved, values in sums.items()}


def _combined(
    add: Callable[[Any, Any], Any], unite: Callable[[list[Any]], Any], a: ByMoved, b: ByMoved
) -> ByMoved:
    ways = grouped((i + j, (i, j)) for i in a for j in b)
    return {moved: unite([add(a[i], b[j]) for i, j in pairs]) for moved, pairs in ways.items()}
