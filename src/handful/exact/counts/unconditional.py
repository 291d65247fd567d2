"""Exact unconditional tests of two binomial samples: Barnard's and Boschloo's.

The chance of a table as extreme as the observed one depends on an unknown rate, so the p-value
is its greatest value over that rate. Effects are on the working scale of `fourfold`.
"""

import math
from typing import NamedTuple

import numpy as np

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Alternative, Floats, Integers
from handful.exact.counts.fourfold import SCORES, Fourfold, Measure, with_limits, working_bound
from handful.numerics.cost import Cost

_TIE = 1e-11
_STRIDE = 0.06  # the widest stretch judged from its two ends, as a share of the score


def barnard_cost(table: Fourfold, with_interval: bool) -> Cost:
    n = table.n1 + table.n2
    return Cost(n * (2e-4 if with_interval else 3e-6), 200.0 * n)


def boschloo_cost(table: Fourfold) -> Cost:
    n = table.n1 + table.n2
    return Cost(n * (3e-6 + 1e-8 * min(table.n1, table.n2, 20 * math.sqrt(n))), 200.0 * n)


def barnard_pvalue(
    table: Fourfold,
    measure: Measure = "difference",
    effect: float = 0.0,
    alternative: Alternative = "two-sided",
) -> float:
    """Barnard's test, with tables ordered by their score statistic."""
    if alternative == "less":
        table, effect = table.swapped(), -effect
    # With no effect the three scores are the same statistic, and this path is the shortest.
    test = _ScoreTest(table, measure if effect else "difference", alternative == "two-sided")
    region = test.region(effect)
    return min(1.0, test.largest_chance(region.under, region.over, effect))


def barnard_interval(table: Fourfold, measure: Measure, options: Options) -> Inference:
    """The least and greatest effects that Barnard's test does not reject (Agresti and Min)."""

    def lower(table: Fourfold, tail: float) -> float:
        test = _ScoreTest(table, measure, options.alternative == "two-sided")
        limit = test.lower_limit(2 * tail if test.two_sided else tail)
        # Many tables tie at no effect, so p may jump there; the search stops a hair short.
        return (
            0.0 if -2e-9 < limit < 0 and abs(test.score(limit) - test.score(0.0)) < 1e-8 else limit
        )

    return with_limits(lower, table, measure, options)


def boschloo_pvalue(table: Fourfold, alternative: Alternative = "two-sided") -> float:
    """Boschloo's test of equal rates, with tables ordered by Fisher's p-value."""
    from handful.exact.counts.unconditional_kernel import fisher_sizes, largest_chance

    n = table.n1 + table.n2
    side = {"less": -1, "two-sided": 0, "greater": 1}[alternative]
    sizes = np.empty(n + 1)
    fisher_sizes(table.n1, table.n2, side, table.x1, table.x2, sizes)
    # Under a common rate the total is one binomial: a first group of n beside an empty second.
    every = np.ones(n + 1, np.int64)
    return min(1.0, largest_chance(0, every, every, sizes, 0, 0.0, 0.0, _workspace(n)))


def _workspace(n: int) -> Floats:
    return np.empty((5, n + 400))  # long enough for the counts, and for the grid of rates


class _RejectionRegion(NamedTuple):
    """The tables at least as extreme as the observed one, under one null effect."""

    effect: float
    under: Integers
    over: Integers


class _ScoreTest:
    """Barnard's test of one table against any null: two-sided, or against a greater effect."""

    def __init__(self, table: Fourfold, measure: Measure, two_sided: bool) -> None:
        from handful.exact.counts import unconditional_kernel

        self.kernels = unconditional_kernel
        self.table, self.measure, self.two_sided = table, measure, two_sided
        self.kind = list(SCORES).index(measure)
        self.weights = np.ones(table.n1 + 1)
        self.work = _workspace(table.n1 + table.n2)

    def score(self, effect: float) -> float:
        return SCORES[self.measure](*self.table, effect, 0.0)

    def region(self, effect: float) -> _RejectionRegion:
        _, n1, _, n2 = self.table
        score = self.score(effect)
        bound = abs(score) if self.two_sided else score
        bound = bound * (1 - math.copysign(_TIE, bound)) - _TIE
        under, over = np.empty(n1 + 1, np.int64), np.full(n1 + 1, n2 + 1)
        self.kernels.staircase(n1, n2, self.kind, effect, min(bound, 1e300), under)
        if self.two_sided:
            self.kernels.staircase(n1, n2, self.kind, effect, -bound, over)
        return _RejectionRegion(effect, under, over)

    def largest_chance(
        self, under: Integers, over: Integers, effect: float, alpha: float = 0.0
    ) -> float:
        return self.kernels.largest_chance(
            self.table.n2, under, over, self.weights, self.kind, effect, alpha, self.work
        )

    def lower_limit(self, alpha: float) -> float:
        """The least effect with p above `alpha`.

        The p-value jumps up and down as tables enter and leave the region, so bisection could
        stop at an inner crossing and undercover. Instead stretches are taken from the outside
        in, and one is passed over only if the regions of both its ends together stay within alpha.
        """
        # Past this score even the heaviest tail, that of a rare event, is well under alpha.
        hopeless = 1.5 / math.sqrt(alpha)
        effect, ends = -working_bound(self.measure), [working_bound(self.measure)]
        score, outer = self.score(effect), None
        regions: dict[float, _RejectionRegion] = {}
        if score < 1e-9:
            return effect  # the estimate itself lies at the end of the scale
        while ends:
            end = ends[-1]
            end_score = self.score(end)
            narrow = score - end_score <= _STRIDE * max(abs(end_score), 1.0)
            tiny = score - end_score <= 1e-9 or end - effect <= 1e-15
            if end_score > hopeless:
                effect, score, outer = ends.pop(), end_score, None
                continue
            if narrow or tiny:
                outer = outer or self.region(effect)
                if end not in regions:
                    regions[end] = self.region(end)
                if self._rejected_between(outer, regions[end], alpha):
                    effect, score, outer = ends.pop(), end_score, regions.pop(end)
                    continue
                if tiny:
                    break
            ends.append((effect + end) / 2)
        return effect

    def _rejected_between(
        self, outer: _RejectionRegion, inner: _RejectionRegion, alpha: float
    ) -> bool:
        under, over = np.maximum(outer.under, inner.under), np.minimum(outer.over, inner.over)
        return all(
            self.largest_chance(under, over, end.effect, alpha) <= alpha for end in (inner, outer)
        )
