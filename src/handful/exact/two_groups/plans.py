"""Ways to count every permutation between two groups, or every pattern of signs.

A permutation exchanges k values of the first group for k of the second; w is the sum that leaves
the first less the sum that enters. A sign pattern flips k values whose sum is w. Either way a test
needs only the number of permutations with each (k, w), and that does not depend on the null.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.two_groups import subset_sums
from handful.exact.two_groups.joins import Listed, Merged, Tallied
from handful.exact.two_groups.shift import Limit
from handful.exact.two_groups.subset_sums import CALL, SEARCH, SORTED_SUM, TALLY_CELL, WORTH_THREADS
from handful.numerics.cost import Cost
from handful.numerics.ranks import log_multinomial
from handful.numerics.work import run_pieces

MAX_BITS = 1000  # tallies are floats
MAX_LISTED_BITS = 100
NOTHING = Tallied(0, np.ones(1))
"""The sum of no values."""

_FEW_PAIRS = 20_000
_FEW_SUMS = 2_000
_FEW_REPEATS = 6
_MAX_MERGED = 10_000_000  # merging needs memory beyond the plan's


class Join(NamedTuple):
    """The arrangements that move `moved` values, with w = left - right."""

    moved: int
    left: Any
    right: Any


@dataclass(frozen=True)
class Counted:
    """Every permutation. Limits on w are functions of k."""

    joins: Sequence[Join]
    total: int

    def count(self, sign: int, limit: Limit) -> float:
        """How many permutations have `sign * w <= limit(k)`."""

        def within(join: Join) -> float:
            first, second = (join.left, join.right)[::sign]
            return first.count_at_most(second, limit(join.moved))  # type: ignore[no-any-return]

        return sum(self._each(within))

    def between(self, sign: int, above: Limit, up_to: Limit) -> tuple[Integers, Integers, Floats]:
        """Each k, `sign * w` and number of permutations with `above(k) < sign * w <= up_to(k)`."""

        def within(join: Join) -> tuple[Integers, Integers, Floats]:
            first, second = (join.left, join.right)[::sign]
            low = max(above(join.moved) + 1, first.least - second.greatest)
            high = min(up_to(join.moved), first.greatest - second.least)
            if low > high:
                return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
            sums, counts = first.differences(second, low, high)
            return np.full(len(sums), join.moved), sums, counts

        moved, sums, counts = map(np.concatenate, zip(*self._each(within), strict=True))
        return moved, sums, counts

    def can_list(self, arrangements: float, width: float) -> bool:
        """Whether `between` is quick for this many permutations, at shifts this far apart."""
        if not isinstance(self.joins[0].left, Tallied):
            return arrangements / self.total * self._pairs <= max(_FEW_PAIRS, self._pairs**0.5 / 8)
        cells = sum(len(join.left) for join in self.joins)
        return cells * min(width * len(self.joins), 2 * cells / len(self.joins)) <= 1e6

    @cached_property
    def _pairs(self) -> int:
        """Fewer than the permutations, where ties are merged."""
        return sum(len(join.left) * len(join.right) for join in self.joins)

    def _each(self, function: Callable[[Join], Any]) -> list[Any]:
        if isinstance(self.joins[0].left, Tallied) or self._pairs < WORTH_THREADS**2:
            return [function(join) for join in self.joins]
        return run_pieces(function, self.joins, "Counting")


class CountPlan(NamedTuple):
    setup: Cost
    search: float
    """Seconds for one count."""
    joins: Callable[[], list[Join]]

    def cost(self, counts: int) -> Cost:
        return Cost(self.setup.seconds + counts * self.search, self.setup.memory)


def permutation_bits(n: int, m: int) -> float:
    """The base-2 log of the number of permutations."""
    return log_multinomial((n, m)) / math.log(2)


def two_group_plans(x: Integers, y: Integers) -> Iterator[CountPlan]:
    """For two groups, x being no larger than y."""
    n, m = len(x), len(y)
    widths = [subset_sums.tally_widths(group, n) for group in (x, y)]
    setup = subset_sums.tally_cost(n, widths[0]) + subset_sums.tally_cost(m, widths[1])
    search = 5 * CALL * (n + 1) + 3 * TALLY_CELL * sum(widths[1])
    yield CountPlan(setup, search, partial(_tallied_groups, x, y))
    if permutation_bits(n, m) <= MAX_LISTED_BITS:
        lent = {(m - n) * share // 8 for share in range(5 if math.comb(n + m, n) > 1e6 else 1)}
        yield from (_listed_two_group_plan(x, y, count) for count in sorted(lent))


def flip_plans(values: Integers) -> Iterator[CountPlan]:
    """For sign patterns."""
    n, half = len(values), len(values) // 2
    setup = subset_sums.tally_cost(n, subset_sums.tally_widths(values, n))
    yield CountPlan(setup, 5 * CALL * (n + 1), partial(_tallied_flips, values))
    if n <= MAX_LISTED_BITS:
        left, right = ([math.comb(h, k) for k in range(h + 1)] for h in (half, n - half))
        search = sum(5 * CALL + SEARCH * min(a, b) for a in left for b in right)
        setup = subset_sums.list_cost(half, half) + subset_sums.list_cost(n - half, n)
        yield CountPlan(setup, search, partial(_listed_flips, values))


def flat_flip_plans(sizes: Integers) -> Iterator[CountPlan]:
    """For sign patterns of values that are not negative, when k does not matter."""
    n, width = len(sizes), float(sizes.sum())
    tally = Cost(n * 2 * CALL + TALLY_CELL * width * (n + 15) * (1 + 2 * (width > 4e6)), 24 * width)
    yield CountPlan(tally, CALL, lambda: [Join(0, subset_sums.tallied_flat(sizes), NOTHING)])
    half = 2.0 ** (n // 2)
    sums = half + 2.0 ** (n - n // 2)
    lists = Cost(n * CALL + SORTED_SUM * sums * 0.7, 8 * sums)
    yield CountPlan(lists, SEARCH * half, partial(_flat_listed_flips, sizes))


def _tallied_groups(x: Integers, y: Integers) -> list[Join]:
    leaving, entering = (subset_sums.tallied_by_size(group, len(x)) for group in (x, y))
    return [Join(k, leaving[k], entering[k]) for k in range(len(x) + 1)]


def _listed_two_group_plan(x: Integers, y: Integers, lent: int) -> CountPlan:
    """With unequal groups, `lent` values of y are listed along with x, to balance the halves."""
    n, rest = len(x), len(y) - lent
    sizes = [
        (math.comb(n, k) * math.comb(lent, taken), math.comb(rest, k - taken))
        for k in range(n + 1)
        for taken in range(min(k, lent) + 1)
    ]
    products = sum(left for left, _ in sizes) * (lent > 0)
    setup = subset_sums.list_cost(n, n) + subset_sums.list_cost(rest, n)
    setup += Cost(4 * CALL * len(sizes) + SORTED_SUM * products, 8.0 * products)
    search = sum(5 * CALL + SEARCH * min(pair) for pair in sizes)
    return CountPlan(setup, search, partial(_listed_groups, x, y, lent))


def _listed_groups(x: Integers, y: Integers, lent: int) -> list[Join]:
    n = len(x)
    leaving, borrowed, entering = (
        subset_sums.listed_by_size(part, n) for part in (x, y[:lent], y[lent:])
    )

    def join(sizes: tuple[int, int]) -> Join:
        k, taken = sizes
        if not taken:
            return Join(k, leaving[k], entering[k])
        sums = np.subtract.outer(leaving[k].values, borrowed[taken].values).ravel()
        sums.sort()
        return Join(k, Listed(sums), entering[k - taken])

    sizes = [(k, taken) for k in range(n + 1) for taken in range(min(k, lent) + 1)]
    large = lent > 0 and len(entering[-1]) > WORTH_THREADS
    return _merging_ties(run_pieces(join, sizes, "Sorting", threads=large), x, y)


def _tallied_flips(values: Integers) -> list[Join]:
    tallies = subset_sums.tallied_by_size(values, len(values))
    return [Join(k, tally, NOTHING) for k, tally in enumerate(tallies)]


def _listed_flips(values: Integers) -> list[Join]:
    n = len(values)
    halves = [subset_sums.listed_by_size(half, n) for half in (values[: n // 2], -values[n // 2 :])]
    joins = [Join(i + j, a, b) for i, a in enumerate(halves[0]) for j, b in enumerate(halves[1])]
    return _merging_ties(joins, values)


def _merging_ties(joins: list[Join], *groups: Integers) -> list[Join]:
    """Repeated values repeat their sums many times over, as with the logs of ratings."""
    sums = sum(map(len, {side for join in joins for side in (join.left, join.right)}))
    if not _FEW_SUMS < sums < _MAX_MERGED:
        return joins
    if sum(len(group) - len(set(group.tolist())) for group in groups) < _FEW_REPEATS:
        return joins
    merged = cache(Merged)
    return [Join(moved, merged(left), merged(right)) for moved, left, right in joins]


def _flat_listed_flips(sizes: Integers) -> list[Join]:
    halves, large = (sizes[::2], sizes[1::2]), len(sizes) > 34
    left, right = run_pieces(subset_sums.listed_flat, halves, "Sorting", threads=large)
    # By symmetry, minus a subset's sum is its complement's sum less the total.
    negated = np.subtract(right.values, right.greatest, out=right.values)
    return [Join(0, left, Listed(run)) for run in negated.reshape(8 if large else 1, -1)]
