"""The log-rank test: the chi-squared of R's `survdiff`, judged by permutation or by formula.

Permuting the standardised statistic, and not fixed scores, keeps the level when follow-up differs
between the groups (Neuhaus 1993).
"""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.method import LEAST_PVALUE
from handful.core.options import Options
from handful.core.result import Distribution, Finding
from handful.core.types import Floats, Integers
from handful.families.survival.counting import TIED, Halves, covariance_weight, standardised
from handful.families.survival.design import Lifetimes
from handful.families.survival.risk_sets import RiskSets
from handful.numerics.cost import HOPELESS, Cost
from handful.numerics.inference import t_pvalue
from handful.numerics.tails import NullDistribution
from handful.resampling.permutation.driver import FIGURE_RESAMPLES, Problem, permutation_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme

AS_FAR_FROM_ZERO = "standardised statistics at least as far from zero"


class LogRank(Problem):
    """Of two groups the statistic is z, positive if group 0 has more events than expected."""

    def __init__(self, design: Lifetimes, options: Options) -> None:
        if not design.happened.any():
            raise HandfulError(
                "No event happened in any group, so there are no hazards to compare. To bound "
                "survival at a time, give that time as `at`."
            )
        self.width = len(design.labels)
        self.sides = options.alternative if self.width == 2 else "greater"
        self.two_sided_rule = AS_FAR_FROM_ZERO if self.width == 2 else None
        # The scheme's order. Times settle the rest, so that the order of rows changes no draw.
        order = np.lexsort((design.happened, design.times, design.groups, design.stratum_codes))
        strata = design.stratum_codes[order]
        self.risks = RiskSets.of(design.times[order], design.happened[order], strata)
        sizes = np.zeros((strata[-1] + 1, self.width), np.int64)
        np.add.at(sizes, (strata, design.groups[order]), 1)
        self.scheme = PermutationScheme(sizes.tolist())

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        return self.moments_of(self.scheme.groups[None])

    @property
    def observed(self) -> float:
        return float(standardised(*self.moments)[0])

    def moments_of(self, groups: Integers) -> tuple[Floats, Floats]:
        """Observed less expected events and their covariance, for all groups but the last.

        `groups` has a line for each permutation, and they run along the last axis of the answers.
        """
        risks = self.risks
        at_risk, events = risks.counts(groups == np.arange(self.width - 1)[:, None, None])
        shares = at_risk / risks.at_risk
        excess = events.sum(axis=-1) - shares @ risks.events
        weights = covariance_weight(risks.at_risk, risks.events)
        covariance = -np.einsum("gpt,hpt->ghp", shares * weights, shares)
        own = np.arange(self.width - 1)
        covariance[own, own] = (shares * (1 - shares)) @ weights
        return excess, covariance

    def steps(self) -> float:
        return 2.0 * self.scheme.n * self.width * (1 + self.width / 8)

    def cost(self) -> Cost:
        return HOPELESS if self._halves is None else self._halves.cost()

    @cached_property
    def _halves(self) -> Halves | None:
        return Halves.planned(self.risks, self.scheme)

    def count(self) -> Finding:
        assert self._halves is not None
        pvalue, smallest = self._halves.pvalues(self.observed, self.sides)
        return Finding(pvalue=pvalue, smallest_pvalue=smallest)

    def evaluate(self, permutations: Permutations) -> Finding:
        null = NullDistribution(self.statistics(permutations), self.sides, TIED)
        return Finding(pvalue=null.pvalue(self.observed))

    def statistics(self, permutations: Permutations) -> Floats:
        return permutations.apply(
            lambda at: standardised(*self.moments_of(permutations.groups(at)))
        )

    def with_statistic(self, found: Finding) -> Finding:
        if self.width == 2 and self.sides != "two-sided":
            return replace(found, statistic=self.observed, statistic_name="z")
        rank = np.linalg.matrix_rank(self.moments[1][..., 0], tol=TIED)
        statistic = self.observed**2 if self.width == 2 else self.observed
        return replace(
            found, statistic=statistic, statistic_name="chi-squared", df=float(max(rank, 1))
        )


def by_permutation(design: Lifetimes, options: Options) -> Finding:
    problem = LogRank(design, options)
    found = problem.with_statistic(permutation_test(problem, options))
    return replace(found, draws=partial(_distribution, design, options))


def _distribution(design: Lifetimes, options: Options) -> Distribution:
    problem = LogRank(design, options)
    permutations = Permutations(problem.scheme, FIGURE_RESAMPLES, options.seed)
    label = f"Log-rank {'z' if problem.width == 2 else 'chi-squared'}"
    return permutations.distribution(problem.statistics(permutations), problem.observed, label)


def by_formula(design: Lifetimes, options: Options) -> Finding:
    problem = LogRank(design, options)
    found = problem.with_statistic(Finding())
    if found.df is not None:
        pvalue = special.chdtrc(found.df, found.statistic or 0.0)
    else:
        pvalue = t_pvalue(found.statistic, None, options.alternative)
    return replace(found, pvalue=max(float(pvalue), LEAST_PVALUE))
