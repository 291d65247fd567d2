"""The exact ways to go through a hypothesis's permutations: list them, or count them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from handful.core.options import Options
from handful.core.types import Alternative, Floats, Integers
from handful.exact.orderings.pairing import Pairing, pair_scaled
from handful.exact.orderings.product_cost import ProductPlan, plan_products
from handful.exact.orderings.products import share_of_products
from handful.exact.orderings.squares import share_of_squares, squares_cost
from handful.exact.orderings.symmetry import DistinctPermutations, list_permutations
from handful.models.permutation.hypothesis import Hypothesis
from handful.numerics.cost import Cost
from handful.numerics.grid import on_grid
from handful.numerics.tails import NullDistribution
from handful.resampling.permutation.driver import Permutable, choose_permutations
from handful.resampling.permutation.scheme import Permutations

Permute: TypeAlias = Callable[[Floats], Floats]
"""Turns a vector into a line for each permutation."""

_PER_LISTED_VALUE = 3e-8
_WEIGHT_SLACK = 16  # weights carry the rounding of a matrix factorisation


@dataclass(frozen=True, kw_only=True)
class Representatives(Permutations):
    """One permutation of each kind that the statistic can tell apart."""

    lines: Integers

    @property
    def total(self) -> int:
        return len(self.lines)

    def rows(self, numbers: range) -> Integers:
        return self.lines[numbers.start : numbers.stop]


@dataclass
class Listing(Permutable):
    """A hypothesis whose permutations are gone through one by one."""

    hypothesis: Hypothesis
    y: Floats
    """A response, or a line for each of several."""
    options: Options
    n_resamples: int

    def __post_init__(self) -> None:
        self.scheme = self.hypothesis.permutations

    def cost(self) -> Cost:
        kinds, n = self.hypothesis.kinds, self.hypothesis.n
        seconds = kinds * n * _PER_LISTED_VALUE * (1 + self.y.size / n / 8)
        memory = kinds * (100 + 32 * n * (self.hypothesis.scheme != "signs"))
        return Cost(seconds, memory if kinds < np.inf else 0)

    def measure(self, permutations: Permutations, function: Callable[[Permute], Floats]) -> Floats:
        if permutations.exact and (distinct := self.hypothesis.distinct) is not None:
            permutations = Representatives(self.scheme, lines=list_permutations(distinct))

        def run(numbers: range) -> Floats:
            if self.hypothesis.scheme == "signs":
                signs = permutations.signs(numbers)
                return function(lambda values: signs * values)
            rows = permutations.rows(numbers)
            return function(lambda values: values.take(rows))

        return permutations.apply(run)

    def statistics(
        self, permutations: Permutations, remainders: Sequence[Floats], alternative: Alternative
    ) -> Floats:
        """For each permutation, the statistic of the most extreme response."""

        def largest(permute: Permute) -> Floats:
            each = [self.hypothesis.statistics(permute(r), alternative) for r in remainders]
            return np.asarray(np.max(each, axis=0))

        return self.measure(permutations, largest)

    def max_t(self) -> tuple[list[float], bool]:
        """How often the most extreme response reaches each one's statistic, and whether exactly.

        Whole rows are permuted, which keeps responses' correlations (Westfall & Young 1993).
        """
        hypothesis, alternative = self.hypothesis, self.options.alternative
        permutations = choose_permutations(self, self.options)
        remainders = [hypothesis.remainder(y) for y in self.y]
        maxima = self.statistics(permutations, [r.values for r in remainders], alternative)
        return [
            NullDistribution(maxima, tolerance=tolerance).pvalue(
                float(hypothesis.statistics(values, alternative))
            )
            for values, _, tolerance in remainders
        ], permutations.exact


class Count(NamedTuple):
    """`run` gives the p-value, and the least that any permutation has."""

    cost: Cost
    run: Callable[[], tuple[float, float]]


def counting(hypothesis: Hypothesis, y: Floats, alternative: Alternative) -> Count | None:
    """A count that never holds the permutations, where there is one."""
    if hypothesis.scheme == "signs":
        return None
    if hypothesis.tested.shape[1] == 1 and not hypothesis.refits:
        return _count_sums(hypothesis, y, alternative)
    if alternative != "two-sided" or hypothesis.distinct is None or hypothesis.n < 3:
        return None
    return _count_squares(hypothesis, hypothesis.distinct, y)


def _count_sums(hypothesis: Hypothesis, y: Floats, alternative: Alternative) -> Count:
    weights, sizes = hypothesis.tested[:, 0], hypothesis.sizes
    least = np.minimum.reduceat(weights, np.cumsum(sizes) - sizes)
    across, up = on_grid(weights - np.repeat(least, sizes)), on_grid(y[hypothesis.rows])
    pairing = pair_scaled(across.scaled, up.scaled, sizes, (across.slack * _WEIGHT_SLACK, up.slack))
    plan = plan_products(pairing)
    return Count(plan.cost, partial(_shares_of_sums, plan, pairing, alternative))


def _shares_of_sums(
    plan: ProductPlan, pairing: Pairing, alternative: Alternative
) -> tuple[float, float]:
    return share_of_products(plan, pairing.tails(alternative)), pairing.smallest_share(alternative)


def _count_squares(hypothesis: Hypothesis, distinct: DistinctPermutations, y: Floats) -> Count:
    values, _, tolerance = hypothesis.remainder(y)
    # explained / (1 - absorbed) >= observed, with the division multiplied out
    observed = float(np.sum((values @ hypothesis.tested) ** 2))
    form = hypothesis.tested @ hypothesis.tested.T
    if hypothesis.refits:
        form += observed * hypothesis.nuisance @ hypothesis.nuisance.T
    return Count(
        squares_cost(distinct),
        partial(share_of_squares, distinct, form, values, observed - tolerance, tolerance),
    )
