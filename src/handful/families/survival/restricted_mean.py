"""The restricted mean: the area under the curve, or the average time survived, up to a horizon."""

import math
from dataclasses import replace

import numpy as np

from handful.core.result import Finding, Interval
from handful.core.types import Floats, Integers
from handful.families.survival.design import Lifetimes
from handful.families.survival.greenwood import by_error, difference
from handful.families.survival.kaplan_meier import restricted_means
from handful.families.survival.log_rank import AS_FAR_FROM_ZERO
from handful.families.survival.options import SurvivalOptions
from handful.families.survival.risk_sets import RiskSets
from handful.numerics.cost import Cost
from handful.numerics.inference import one_sided
from handful.numerics.tails import NullDistribution, directed, rejection_count
from handful.resampling.permutation.driver import Problem, permutation_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme

_TIED = 1e-9
_VALUES_AT_ONCE = 12_000  # larger temporary arrays take as long to allocate as to fill


def by_z(design: Lifetimes, options: SurvivalOptions) -> Finding:
    scale = -options.time if design.contrasts else 0.0, options.time
    return by_error(*_estimate(design, options.time), None, scale, options)


def by_t(design: Lifetimes, options: SurvivalOptions) -> Finding:
    """With no censoring and every event before the horizon, this is Student's t."""
    area, error = _estimate(design, options.time)
    events = int(np.sum(design.happened & (design.times <= options.time)))
    df = max(events - 1, 0)
    return by_error(area, error * math.sqrt(events / (df or 1)), df, (0.0, options.time), options)


def by_permutation(design: Lifetimes, options: SurvivalOptions) -> Finding:
    return permutation_test(_Studentized(design.two_of(*design.contrasts[0]), options), options)


def _estimate(design: Lifetimes, horizon: float) -> tuple[float, float]:
    each = (restricted_means(c.times, c.at_risk, c.events, horizon) for c in design.compared)
    return difference((float(area), math.sqrt(variance)) for area, variance in each)


class _Studentized(Problem):
    """The permuted z statistic stands in for the normal (Ditzhaus, Yu & Xu 2023)."""

    two_sided_rule = AS_FAR_FROM_ZERO

    def __init__(self, design: Lifetimes, options: SurvivalOptions) -> None:
        self.options, (self.estimate, self.error) = options, _estimate(design, options.time)
        self.scheme = PermutationScheme.of_groups(*np.bincount(design.groups).tolist())
        rows = np.lexsort((design.happened, design.times, design.groups))
        times = design.times[rows]
        counted = design.happened[rows] & (times < options.time)
        self.risks = RiskSets.of(times, counted, np.zeros(design.n, np.int64))
        self.times = np.unique(times[counted])

    def steps(self) -> float:
        return 12.0 * self.scheme.n

    def cost(self) -> Cost:
        return Cost(1.5e-7 * self.scheme.n * self.scheme.size, 40 * self.scheme.size)

    def evaluate(self, permutations: Permutations) -> Finding:
        options = self.options
        values = permutations.apply(lambda numbers: self._statistics(permutations.groups(numbers)))
        null = NullDistribution(values, options.alternative, _TIED)
        observed = float(self._z(self.estimate - (options.null or 0.0), self.error))
        found = Finding(
            estimate=self.estimate,
            standard_error=self.error,
            pvalue=null.pvalue(observed),
            smallest_pvalue=null.smallest_pvalue(),
            statistic=observed if self.error else None,
            statistic_name="z" if self.error else None,
        )
        if options.confidence_level is None or not self.error:
            return found
        allowed = int(rejection_count(options.alpha, len(values)))
        critical = np.sort(directed(values, options.alternative))[~allowed] if allowed else math.inf
        margin = self.error * (float(critical) + _TIED)
        ends = one_sided(self.estimate - margin, self.estimate + margin, options.alternative)
        low, high = np.clip(ends, -options.time, options.time).tolist()
        return replace(found, interval=Interval(low, high))

    def _statistics(self, groups: Integers) -> Floats:
        at_risk, events = self.risks.counts(groups == 0)
        pieces = np.array_split(np.arange(len(groups)), events.size // _VALUES_AT_ONCE + 1)
        return np.concatenate([self._of_counts(at_risk[at], events[at]) for at in pieces])

    def _of_counts(self, at_risk: Integers, events: Integers) -> Floats:
        """Given group 0's, from the latest time back."""
        own = at_risk[:, ::-1].astype(float), events[:, ::-1].astype(float)
        rest = self.risks.at_risk[::-1] - own[0], self.risks.events[::-1] - own[1]
        area, variance = restricted_means(self.times, *own, self.options.time)
        other, other_variance = restricted_means(self.times, *rest, self.options.time)
        return self._z(area - other, np.sqrt(variance + other_variance))

    def _z(self, gap: Floats | float, error: Floats | float) -> Floats:
        """With no standard error, a difference is extreme, and none is not."""
        noise = 1e-12 * self.options.time
        return np.asarray(np.where(np.abs(gap) > noise, gap, 0.0) / np.maximum(error, noise))
