"""Permutation tests of three or more groups, independent or in blocks: of means, and of ranks."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.method import Method
from handful.core.options import Options
from handful.core.result import Distribution, Finding, Interval
from handful.core.types import Floats, Integers
from handful.data.designs import Blocks, Groups
from handful.exact.groups.block_ranks import rank_scores
from handful.exact.groups.group_sums import GroupPermutations, scaled_bits
from handful.exact.groups.group_tally import GroupTally, Separation
from handful.exact.groups.layout import Layout, whitening
from handful.exact.groups.state_counts import MAX_ROWS
from handful.families.means.groups import analyses, group_means
from handful.families.means.groups.analyses import VarianceAnalysis
from handful.families.means.groups.blocked import laid_out
from handful.families.means.groups.lifted import each_pair, pair_by_pair
from handful.families.means.groups.pairwise import (
    chosen_rule,
    sides,
    under_null,
    with_noted_pairs,
)
from handful.models.pairwise import PairTest, require_baseline
from handful.numerics.adjustment import Adjustment
from handful.numerics.cost import Cost
from handful.numerics.draws import simulation_error
from handful.numerics.grid import on_grid
from handful.resampling.permutation.driver import FIGURE_RESAMPLES, Problem, permutation_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme, Summary

_MAX_T = Adjustment(
    "max-t",
    "the largest t under permutation",
    ("Westfall & Young 1993",),
    procedure=(
        "Unlike the published method, each pair took the largest p value and the widest limits "
        "among permutation max-t, its normal-theory form (Tukey's or Dunnett's) and, where every "
        "block held every group, the pair's own permutation test.",
    ),
)
_ACCOUNTING = ("computation", "arrangements", "n_resamples", "seed", "simulation_error")


class GroupsProblem(Problem):
    """Once it has been tested, `tally` also holds the distribution of the largest t."""

    two_sided_rule = None
    subject = "so few data"

    def __init__(self, separation: Separation, control: int | None) -> None:
        self.separation, self.layout, scaled = separation, separation.layout, separation.scaled
        self.scheme = PermutationScheme(self.layout.counts.tolist())
        self.states = GroupPermutations(
            scaled, self.layout, self.layout.twins(control), separation.features
        )

    def cost(self) -> Cost:
        trivial = self.separation.total == 0 and self.scheme.n <= MAX_ROWS
        return Cost(0.0) if trivial else self.states.cost

    def evaluate(self, permutations: Permutations) -> Finding:
        separation = self.separation
        if separation.total == 0:
            self.tally = separation.tally(self.layout.whole_totals(separation.scaled)[None])
        elif permutations.exact:
            self.tally = separation.count(self.states)
        else:
            self.tally = GroupTally.of(self._drawn(permutations, separation.tally))
        # Exchanging whole groups of the same sizes changes no statistic.
        ties = math.prod(map(math.factorial, np.bincount(self.layout.twins()).tolist()))
        least = ties / self.scheme.count if self.scheme.count else 0.0
        return Finding(pvalue=self.tally.extreme / self.tally.total, smallest_pvalue=least)

    def distribution(self, name: str, observed: float, seed: int) -> Distribution:
        permutations = Permutations(self.scheme, FIGURE_RESAMPLES, seed)
        total = self.separation.total
        values = np.concatenate(self._drawn(permutations, self.separation.squares))
        if name == "F":
            residual = np.maximum(total - values, 1e-12 * total)
            values = values / (self.layout.n_groups - 1) / (residual / self.layout.residual_df)
        return permutations.distribution(values, observed, name)

    def _drawn(
        self, permutations: Permutations, summarise: Callable[[Integers], Summary]
    ) -> list[Summary]:
        scaled = self.separation.scaled
        rows = np.lexsort((scaled, self.layout.blocks))  # so that their order changes no draw
        return permutations.group_sums(
            scaled[None, rows], lambda sums: summarise(sums[0]), self.layout.groups[rows]
        )


def means(pair_method: Method, design: Groups, options: Options) -> Finding:
    """Permute F, and for the pairs the largest t."""
    require_baseline(design.control, options)
    rule, at_null = chosen_rule(options, _MAX_T), under_null(design, options)
    values, layout = laid_out(at_null)
    two_sided = options.alternative == "two-sided"
    if not two_sided and rule is not _MAX_T:
        return pair_by_pair(None, pair_method, rule, design, options)
    grid = on_grid(values, bits=scaled_bits(len(values)))
    scores = whitening(layout.information())
    contrasts = _contrasts(scores, design, options) if rule is _MAX_T else scores[:0]
    separation = Separation(grid.scaled, grid.slack, layout, scores, contrasts, two_sided)
    problem = GroupsProblem(separation, design.control if rule is _MAX_T else None)
    overall = permutation_test(problem, options)
    analyse: analyses.Analyse = (
        analyses.additive if isinstance(design, Blocks) else analyses.classical
    )
    analysis = analyse(design)
    test = analyse(at_null).overall
    statistic = float(test.statistic) if test else math.nan
    overall = replace(overall, effect_sizes=analysis.effects()[0])
    overall = _with_statistic(overall, problem, "F", statistic, options)
    if rule is not _MAX_T:
        return pair_by_pair(overall, pair_method, rule, design, options)
    pairs = _max_t(separation, problem.tally, overall, analysis, options)
    if layout.counts.all():
        own = each_pair(pair_method, design, options)
        pairs = [_no_bolder(*both) for both in zip(pairs, own, strict=True)]
    return with_noted_pairs(overall, pairs, rule, PairTest.of(pair_method), design, options)


def ranks(pair_method: Method, design: Groups, options: Options) -> Finding:
    """Kruskal and Wallis's test; in blocks Friedman's, as Prentice (1979) extended it."""
    require_baseline(design.control, options)
    rule = chosen_rule(options)
    values, layout = laid_out(under_null(design, options))
    if options.alternative != "two-sided":
        return pair_by_pair(None, pair_method, rule, design, options)
    scaled, slack = rank_scores(values, layout)
    squares = np.add.reduceat(layout.centred(scaled.astype(float)) ** 2, layout.starts)
    scores = whitening(layout.information(squares / np.maximum(layout.block_sizes - 1, 1)))
    separation = Separation(scaled, slack, layout, scores, scores[:0])
    problem = GroupsProblem(separation, None)
    overall = permutation_test(problem, options)
    statistic = float(separation.observed @ separation.observed)
    overall = replace(overall, effect_sizes=_rank_effects(statistic, layout))
    name = "chi-squared" if isinstance(design, Blocks) else "H"
    overall = _with_statistic(overall, problem, name, statistic, options)
    return pair_by_pair(overall, pair_method, rule, design, options)


def _contrasts(scores: Floats, design: Groups, options: Options) -> Floats:
    first, second = sides(design)
    rows = (scores[first] - scores[second]) * (-1 if options.alternative == "less" else 1)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _with_statistic(
    overall: Finding, problem: GroupsProblem, name: str, statistic: float, options: Options
) -> Finding:
    if not math.isfinite(statistic):
        return overall
    figure = partial(problem.distribution, name, statistic, options.seed)
    return replace(overall, statistic=statistic, statistic_name=name, draws=figure)


def _rank_effects(statistic: float, layout: Layout) -> dict[str, float]:
    if len(layout.counts) == 1:
        return {"epsilon_squared": statistic / (len(layout.groups) - 1)}
    if (layout.counts == 1).all():
        return {"kendall_w": statistic / (len(layout.counts) * (layout.n_groups - 1))}
    return {}


def _max_t(
    separation: Separation,
    tally: GroupTally,
    overall: Finding,
    analysis: VarianceAnalysis,
    options: Options,
) -> list[Finding]:
    """Each pair, by the more cautious of the permutation and the normal distribution of max-t.

    Permuting all the groups is exact when none differs. When one lies far from the rest it can
    understate max-t badly (13% false claims at 3 + 3 + 3), and the normal distribution cannot.
    """
    critical = separation.critical(tally, options.alpha)
    pairs = group_means.t_pairs(analysis, analysis.effects()[1], _MAX_T, options, critical)
    found = []
    for pair, pvalue in zip(pairs, separation.adjusted_pvalues(tally).tolist(), strict=True):
        pvalue, draws = max(pvalue, pair.adjusted_pvalue or 0.0), overall.n_resamples
        found.append(
            replace(
                pair,
                adjusted_pvalue=pvalue,
                smallest_pvalue=min(overall.smallest_pvalue or 1.0, pvalue),
                computation=overall.computation,
                n_resamples=draws,
                seed=overall.seed,
                simulation_error=draws and simulation_error(pvalue, draws),
            )
        )
    return found


def _no_bolder(joint: Finding, own: Finding) -> Finding:
    """A pair must also pass its own permutation test, which no other group can disturb."""
    interval = own.interval
    if interval and joint.interval:
        lows, highs = zip(interval, joint.interval, strict=True)
        interval = Interval(min(lows), max(highs))
    drawn = joint if joint.computation == "simulated" else own
    return replace(
        own,
        estimate=joint.estimate,
        interval=interval,
        adjusted_pvalue=max(joint.adjusted_pvalue or 0.0, own.pvalue or 0.0),
        smallest_pvalue=max(joint.smallest_pvalue or 0.0, own.smallest_pvalue or 0.0),
        effect_sizes=own.effect_sizes or joint.effect_sizes,
        **{name: getattr(drawn, name) for name in _ACCOUNTING},
    )
