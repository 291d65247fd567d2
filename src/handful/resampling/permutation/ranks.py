"""The signed-rank and rank-sum tests, and van Elteren's in blocks: tests of means on midranks."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache, partial

import numpy as np
from scipy import special

from handful.core.method import LEAST_PVALUE
from handful.core.options import Options
from handful.core.result import Distribution, Finding, Interval
from handful.core.types import Integers
from handful.data.designs import Blocks, Groups, Pairs
from handful.data.exclusions import counted
from handful.exact.groups.block_ranks import rank_scores
from handful.exact.groups.layout import Layout
from handful.exact.two_groups.rank_shift import QUARTERS, Crossings
from handful.numerics.cost import Cost
from handful.numerics.inference import t_pvalue
from handful.numerics.ranks import dense_ranks, doubled_midranks, doubled_ranks, rounding_noise
from handful.numerics.roots import first_passing
from handful.numerics.tails import SIDES, rejection_limit
from handful.resampling.mirror import in_fixed_direction, mirrored
from handful.resampling.permutation.driver import permutation_test
from handful.resampling.permutation.inversion import Side, invert_test
from handful.resampling.permutation.scheme import Permutations
from handful.resampling.permutation.shift import ShiftProblem
from handful.resampling.permutation.sums import GroupSum, ScoreTest, SignedSum, SumStatistic
from handful.resampling.permutation.wild import despite_wild_values

_BEYOND = Fraction(2**60)
_ENOUGH_FOR_NORMAL = 30
_LOOK_BEYOND = 6
_TOO_FEW = "These samples are small for a normal approximation. Leave out `method`."
_TIED_PATTERNS = 25
"""About how many null distributions an interval needs when values are tied."""
_UNTIED_PATTERNS = 8


class RankProblem(ShiftProblem):
    def __init__(self, design: Groups, options: Options) -> None:
        super().__init__(design, options)
        self.sums = _with_ties_equal(self.sums)
        self.at_null = None if self.shift is None else self._scores_at_null(self.shift)
        self.scheme = (self.at_null or self.sums).scheme

    @cached_property
    def untied(self) -> bool:
        """Whether these are two groups with no tie within either, so that only U decides p."""
        if self.signed or len(self.scheme.blocks) > 1:
            return False
        values, n = self.sums.values, self.scheme.blocks[0][0]
        return all((group[1:] != group[:-1]).all() for group in (values[:n], values[n:]))

    def cost(self) -> Cost:
        if self.ends and self.untied and not isinstance(self.design, Blocks):
            return _untied_cost(*self.scheme.blocks[0]).times(_UNTIED_PATTERNS)
        values, tested = self.sums.values, self.at_null or self._scores_at(1)
        if not self.ends:
            return tested.sorted()[0].cost(1, False)
        if isinstance(self.design, Blocks):
            tied, untied_patterns = not _distinct(self.sums), 4
        else:
            tied = not self.signed or not _distinct(self.sums)
            untied_patterns = _UNTIED_PATTERNS
            ranks = np.arange(1, len(values) + 1)
            tested = replace(self.sums, values=2 * ranks + (1 - ranks % 2) if tied else ranks)
        return tested.sorted()[0].cost(1, False).times(_TIED_PATTERNS if tied else untied_patterns)

    def steps(self) -> float:
        return 4 * len(self.sums.values)  # an interval draws afresh for each pattern of ties

    def evaluate(self, permutations: Permutations) -> Finding:
        test = ScoreTest(permutations, self.options.alternative)
        known = None
        if self.untied:
            draws = None if permutations.exact else (permutations.n_resamples, permutations.seed)
            known = _untied_pvalues(*self.scheme.blocks[0], self.options.alternative, draws)
        found = self.inverted(test.pvalue, permutations.exact and not self.untied, known)
        return replace(found, smallest_pvalue=self.smallest_pvalue())

    def smallest_pvalue(self) -> float:
        symmetric = self.sums.symmetric
        if not symmetric and self.untied and self.at_null is not None:
            symmetric = _distinct(self.at_null)  # untied ranks are, whatever the groups' sizes
        return self._floor(self.scheme, symmetric)

    def null_scores(self) -> Integers | None:
        return None if self.at_null is None else self.at_null.values

    def inverted(
        self,
        pvalue_of: Callable[[SumStatistic], float],
        thorough: bool,
        known: dict[int, float] | None = None,
    ) -> Finding:
        """The p-value, the Hodges-Lehmann estimate, and the shifts that are not rejected.

        `known` keeps p by the number of crossings passed, where nothing else decides it.
        """
        sums, options = self.sums, self.options
        crossings = (
            Crossings.of_groups(sums.cells)
            if isinstance(sums, GroupSum)
            else Crossings.of_sample(sums.values)
        )

        def pvalue_at(shift: float) -> float:
            quarters = int(shift)
            if known is None:
                return pvalue_of(self._scores_at(quarters))
            if (passed := crossings.at_most(quarters)) not in known:
                known[passed] = pvalue_of(self._scores_at(quarters))
            return known[passed]

        pvalue = None if self.at_null is None else _pvalue(self.at_null, pvalue_of, known)
        found = Finding(estimate=self.value_of(crossings.median()), pvalue=pvalue)
        if not self.ends:
            return found
        if thorough and self._floor(sums.scheme, sums.symmetric) > 2 * options.alpha:
            return replace(found, interval=Interval(-np.inf, np.inf))  # no shift can be rejected
        search, beyond = partial(_find_crossing, crossings, thorough), int(sums.values.max()) + 1
        ends = invert_test(pvalue_at, search, options, [QUARTERS * beyond])
        low, high = self.interval_of(ends)
        if options.null is not None and (pvalue or 0) > rejection_limit(options.alpha):
            low, high = min(low, options.null), max(high, options.null)  # ties can lift p there
        return replace(found, interval=Interval(low, high))

    def _scores_at(self, quarters: int) -> SumStatistic:
        return self._ranked(QUARTERS * self.sums.values - quarters * self.sums.shifted)

    def _ranked(self, values: Integers) -> SumStatistic:
        """Midranks within blocks, or signed midranks with zeros dropped, in lowest terms."""
        if isinstance(self.sums, GroupSum):
            return GroupSum(*rank_scores(values, self.sums.layout), self.sums.layout)
        ranks = _signed_ranks(values[values != 0])
        return SignedSum(ranks // (int(np.gcd.reduce(ranks)) or 1), 0)

    def _scores_at_null(self, shift: Fraction) -> SumStatistic:
        if not self.grid.slack:
            quarters = max(-_BEYOND, min(QUARTERS * shift, _BEYOND))
            # Crossings are even, so an odd number stands for any shift between two of them.
            return self._scores_at(int(quarters if quarters % 2 == 0 else quarters // 2 * 2 + 1))
        # Not from the grid, which is too coarse for values of very different sizes.
        design, null = self.design, self.options.null or 0.0
        if not self.signed:
            values = self.values - null * self.sums.shifted
            noise = rounding_noise(np.abs(values) + abs(null))
            return self._ranked(doubled_midranks(values, noise) if null else doubled_ranks(values))
        values = design.compared[0] - null
        operands = np.abs(design.x) + (np.abs(design.y) if isinstance(design, Pairs) else 0)
        noise = rounding_noise(operands + abs(null))
        signs = np.sign(values).astype(np.int64) * (np.abs(values) > noise)
        return self._ranked(signs * doubled_midranks(np.abs(values), noise))


@despite_wild_values
def rank_test(design: Groups, options: Options) -> Finding:
    problem = RankProblem(*in_fixed_direction(design, options, False))
    found = permutation_test(problem, problem.options)
    found = found if problem.design is design else mirrored(found, False)
    return _with_statistic(found, problem, design, options)


@lru_cache(maxsize=256)
def _untied_cost(n: int, m: int) -> Cost:
    return GroupSum(np.arange(1, n + m + 1), 0, Layout.independent([n, m])).cost(1, False)


@lru_cache(maxsize=256)
def _untied_pvalues(*test: Hashable) -> dict[int, float]:
    """Filled as they are found, since the pairs among many groups ask for the same ones."""
    return {}


@despite_wild_values
def large_sample_rank_test(design: Groups, options: Options) -> Finding:
    problem = RankProblem(design, options)
    found = problem.inverted(partial(_normal_pvalue, options), thorough=False)
    blocks = problem.scheme.blocks
    if (len(blocks) if problem.signed else min(blocks[0])) < _ENOUGH_FOR_NORMAL:
        found = replace(found, notes=(_TOO_FEW,))
    return replace(_with_statistic(found, problem, design, options), draws=None)


def _find_crossing(
    crossings: Crossings, thorough: bool, side: Side, _rejected: float, _kept: float
) -> Fraction:
    """The outermost crossing that is kept. Positions count inward from the end that is sought.

    `thorough` looks for the small rises in p that ties cause, which a simulation could not see.
    """
    size, inward, sides = crossings.size, side.inward, len(SIDES[side.options.alternative])
    limit = rejection_limit(side.options.alpha)

    def crossing(position: int) -> int:
        return inward * crossings.at(position if inward > 0 else size - 1 - position)

    def best_at(position: int) -> float:
        """p on a crossing or just inside it, whichever is larger."""
        at = crossing(position)
        inside = side.pvalue(at + 1)
        return inside if inside > limit or not thorough else max(inside, side.pvalue(at))

    last = crossings.middle(inward) if sides == 2 else size - 1
    guess = round(size / 2 + float(special.ndtri(side.options.alpha / sides)) * crossings.spread)
    if not 0 <= guess < last:
        guess = (last - 1) // 2

    def is_kept(position: int) -> bool:
        return position == last or best_at(position) > limit

    position = first_passing(is_kept, guess, 0, last, int(crossings.spread / 50) or 1) or 0
    # With ties the null distribution changes at each crossing, so p can rise again further out.
    end, misses = crossing(position), 0
    while thorough and misses < _LOOK_BEYOND:
        beyond = crossings.at_most(inward * crossing(position) - (inward > 0))
        position = (beyond if inward > 0 else size - beyond) - 1
        if position < 0 or (best := best_at(position)) < limit / 4:
            break
        end, misses = (crossing(position), 0) if best > limit else (end, misses + 1)
    return Fraction(end, QUARTERS)


def _distinct(scores: SumStatistic) -> bool:
    return len(np.unique(scores.values)) == len(scores.values)


def _pvalue(
    ranks: SumStatistic, pvalue_of: Callable[[SumStatistic], float], known: dict[int, float] | None
) -> float:
    if known is None or not _distinct(ranks):
        return pvalue_of(ranks)
    m = ranks.scheme.blocks[0][1]
    if (passed := int(ranks.values[-m:].sum()) - m * (m - 1) // 2) not in known:
        known[passed] = pvalue_of(ranks)
    return known[passed]


def _normal_pvalue(options: Options, ranks: SumStatistic) -> float:
    """From the rank sum's own mean and variance, so ties are allowed for."""
    scores, share = ranks.values.astype(float), 1.0
    if isinstance(ranks, GroupSum):
        scores -= scores.mean()
        share = float(ranks.weight) / 2 / (len(scores) - 1)
    if not (variance := share * float(scores @ scores)):
        return 1.0
    z = float(scores @ ranks.shifted) / variance**0.5
    return max(float(t_pvalue(z, None, options.alternative)), LEAST_PVALUE)


def _signed_ranks(values: Integers) -> Integers:
    return np.sign(values) * doubled_midranks(np.abs(values)) if len(values) else values


def _with_ties_equal(sums: SumStatistic) -> SumStatistic:
    """Values that differ only by rounding noise become one."""
    if not sums.slack:
        return sums
    ranks = dense_ranks(sums.values, sums.slack)
    first = np.unique(ranks, return_index=True)[1]
    return replace(sums, values=sums.values[first][ranks], slack=0)


def _with_statistic(
    found: Finding, problem: RankProblem, design: Groups, options: Options
) -> Finding:
    """`problem` may be the mirror image of `design`."""
    is_mirrored = problem.design is not design
    if isinstance(problem.sums, GroupSum) and isinstance(design, Blocks):
        share = _superiority(problem.sums)
        return replace(found, effect_sizes={"superiority": 1 - share if is_mirrored else share})
    if (scores := problem.at_null) is None:
        return found
    ranks = _doubled(scores).values
    if isinstance(scores, GroupSum):
        n, m = scores.scheme.blocks[0]
        name, statistic, most = "U", float(ranks[:n].sum() - n * (n + 1)) / 2, n * m
    else:
        name, statistic = "V", float(np.maximum(ranks, 0).sum() / 2)
        most = len(ranks) * (len(ranks) + 1) // 2
    statistic = most - statistic if is_mirrored else statistic
    if zeros := len(problem.sums.values) - len(ranks):
        note = (
            f"Left {counted(zeros, design.noun)} out of the ranking for being exactly at the "
            "null value (Wilcoxon's rule). Say so when reporting."
        )
        found = replace(found, notes=(*found.notes, note))
    figure = partial(_distribution, design, options, name, statistic)
    return replace(
        found, statistic=statistic, statistic_name=name, draws=figure if len(ranks) else None
    )


def _superiority(sums: GroupSum) -> float:
    """Among pairs of values from one block, weighted as in the test."""
    n, m = sums.layout.counts.T
    ranks = sums.layout.doubled_ranks(sums.values) / 2
    wins = np.add.reduceat(ranks * sums.shifted, sums.layout.starts) - n * (n + 1) / 2
    return float(np.sum(wins / (n + m + 1)) / np.sum(n * m / (n + m + 1)))


def _doubled(scores: SumStatistic) -> SumStatistic:
    ranked = doubled_midranks if isinstance(scores, GroupSum) else _signed_ranks
    return replace(scores, values=ranked(scores.values))


def _distribution(design: Groups, options: Options, name: str, statistic: float) -> Distribution:
    scores = RankProblem(design, options).at_null
    assert scores is not None
    doubled = _doubled(scores)
    values, weights, exact = doubled.null_estimates(Fraction(0), options.seed)
    values = statistic + float(doubled.weight) / 4 * (values - float(doubled.estimate))
    return Distribution("null", values, statistic, f"Rank statistic {name}", weights, exact)
