"""Plans for the log-rank test of two groups, under proportional hazards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from handful.core.question import Question
from handful.core.types import Floats, Integers
from handful.families.survival.design import Lifetimes
from handful.families.survival.survival import VERB
from handful.numerics.inference import critical_value, t_pvalue
from handful.numerics.tails import directed, rejection_limit
from handful.resampling.permutation.scheme import Permutations, PermutationScheme
from handful.resampling.planner import (
    PlannedStudy,
    Planner,
    PlanRequest,
    Power,
    Supposition,
    check_allocation,
    check_between,
)

MAX_SIMULATED = 400
"""Subjects in all. Beyond, Schoenfeld's (1981) formula serves."""
_SAMPLES = 4000
_PERMUTATIONS = 19_999


def survival(
    request: PlanRequest,
    *,
    risk: float | None = None,
    allocation: float | Sequence[float] | None = None,
) -> Planner:
    """the true hazard ratio

    Args:
        risk: For "survival", the share of the control group expected to have the event by the end
            of follow-up, such as 0.6. Left out, all are followed until they have it.
    """
    risk = 1.0 if risk is None else check_between("risk", risk, 0.001, 1, ends=True)
    study = PlannedStudy(
        subject="survival in two groups",
        effect_name="true hazard ratio",
        assumes="proportional hazards, and the same length of follow-up for all",
        effect=request.effect_between(1e-3, 1e3),
        limits=(1e-3, 1e3),
        null=1.0,
        allocation=check_allocation(allocation, 2),
        suppositions=(
            Supposition("risk", risk, "Risk in controls", "a risk of {} among the controls"),
        ),
    )
    return _LogRankPlanner(request, study, -math.log1p(-risk) if risk < 1 else math.inf)


@dataclass(eq=False)
class _LogRankPlanner(Planner):
    """Only the order of the events matters, and how many come before follow-up ends."""

    end: float
    """Of follow-up, in mean lifetimes of the controls."""
    _powers: dict[tuple[int, float], Power] = field(default_factory=dict, init=False)

    def question(self, n: int) -> Question:
        groups = np.repeat([0, 1], self.study.sizes(min(n, MAX_SIMULATED)))
        rows = np.arange(len(groups)) + 1
        design = Lifetimes(
            outcome="time",
            labels=("treated", "control"),
            contrasts=((0, 1),),
            times=np.asarray(rows[:: self.sides[0]], float),
            happened=rows > 0,
            groups=groups,
            rows=rows,
        )
        return self.request.pose(VERB, design, ("hazard-ratio",), 1.0)

    def textbook_power(self, n: int, effect: float) -> float:
        first, second = self.study.sizes(n)
        events = -first * math.expm1(-(1 + effect) * self.end) - second * math.expm1(-self.end)
        shift = math.log1p(effect) * math.sqrt(events * first * second / (first + second) ** 2)
        limit = critical_value(None, self.options.tail)
        return float(special.ndtr(directed(shift, self.options.alternative) - limit))

    def power(self, n: int, effect: float) -> Power:
        if sum(self.study.sizes(n)) > MAX_SIMULATED:
            return Power(self.textbook_power(n, effect))
        if (n, effect) not in self._powers:
            pvalues = self._pvalues(n, 1 + effect, self.options.n_resamples or _SAMPLES)
            rejected = pvalues <= rejection_limit(self.options.alpha)
            self._powers[n, effect] = Power.simulated(rejected.astype(float))
        return self._powers[n, effect]

    def _pvalues(self, n: int, ratio: float, count: int) -> Floats:
        sizes, sides = self.study.sizes(n), self.options.alternative
        # Each group has a stream of its own, filled subject by subject, so that n + 1 extends n.
        streams = (np.random.default_rng([self.options.seed, group]) for group in range(2))
        first, second = (
            s.exponential(size=(size, count)).T for s, size in zip(streams, sizes, strict=True)
        )
        times = np.hstack([first / ratio, second])
        events = np.sum(times <= self.end, axis=1)
        observed = _running_z(1 * (times.argsort(axis=1) >= sizes[0]))[np.arange(count), events]
        if not self.is_exact():
            return np.asarray(t_pvalue(observed, None, sides))
        scheme = PermutationScheme.of_groups(*sizes)
        draws = None if scheme.size <= _PERMUTATIONS else _PERMUTATIONS
        permutations = Permutations(scheme, draws, self.options.seed)
        null = directed(_running_z(permutations.groups(range(permutations.total))), sides)
        beyond = np.empty(count)
        for seen in np.unique(events):
            own = events == seen
            lesser = np.sort(null[:, seen]).searchsorted(directed(observed[own], sides) - 1e-9)
            beyond[own] = len(null) - lesser
        return beyond / len(null)


def _running_z(groups: Integers) -> Floats:
    """The log-rank z after 0, 1, 2, ... events, for each line of groups in order of time."""
    members = groups == 0
    shares = members[:, ::-1].cumsum(axis=1)[:, ::-1] / np.arange(groups.shape[1], 0, -1)
    excess, variance = (members - shares).cumsum(axis=1), (shares * (1 - shares)).cumsum(axis=1)
    return np.pad(excess / np.sqrt(variance), ((0, 0), (1, 0)))
