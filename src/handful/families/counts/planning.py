"""Plans for one proportion and for two. Power is summed exactly over the outcomes."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.options import check_number, check_several
from handful.core.question import Question
from handful.families.counts import crosstab, proportion
from handful.families.counts.design.designs import SUCCESS_OR_FAILURE, Axis, Crosstab, Trials
from handful.numerics.roots import first_passing
from handful.resampling.planner import (
    PlannedStudy,
    Planner,
    PlanRequest,
    Power,
    Supposition,
    check_allocation,
    check_between,
)

_NEGLIGIBLE = 1e-10
_ORDERED_BY = {"barnard": "score", "boschloo": "fisher"}
"""Slow tests, and the quick ones whose p-values put tables in the same order."""


def one_proportion(request: PlanRequest, *, null: float | None = None) -> Planner:
    """the true proportion"""
    study = PlannedStudy(
        subject="a proportion",
        effect_name="true proportion",
        assumes="independent trials",
        effect=request.effect_between(0, 1, ends=True),
        limits=(0.0, 1.0),
        null=0.5 if null is None else check_between("null", null, 1e-6, 1 - 1e-6, ends=True),
        scale=0.5,
        counted="trials",
    )
    return _OneProportion(request, study, 0.0)


def two_proportions(
    request: PlanRequest,
    *,
    baseline: float | None = None,
    null: float | None = None,
    allocation: float | Sequence[float] | None = None,
) -> Planner:
    """both rates, or the difference from `baseline`

    Args:
        baseline: For "two-proportions" and "two-rates", the rate in the comparison group.
    """
    effect = request.effect
    if effect is not None and len(rates := check_several("effect", effect, check_number)) > 1:
        if len(rates) > 2 or baseline is not None:
            raise HandfulError("`effect` is either two rates, or a difference from `baseline`.")
        first, baseline = (check_between("effect", rate, 0, 1, ends=True) for rate in rates)
        effect = round(first - baseline, 15)
    elif effect is not None:
        effect = rates[0]
    if baseline is None and effect is not None:
        raise HandfulError(
            "The power of a difference depends on the rates. Give `baseline` too, or both rates "
            "as `effect`."
        )
    # With no rates given, a half is the one that needs the most cases.
    baseline = 0.5 if baseline is None else check_between("baseline", baseline, 0, 1, ends=True)
    for name, difference in (("effect", effect), ("null", null)):
        if difference is not None:
            check_between(name, difference, -baseline - 1e-12, 1 - baseline + 1e-12)
    study = PlannedStudy(
        subject="two proportions",
        effect_name="true difference in rates",
        assumes="independent cases",
        effect=effect,
        limits=(-baseline, 1 - baseline),
        null=float(null or 0.0),
        scale=0.5,
        allocation=check_allocation(allocation, 2),
        suppositions=(Supposition("baseline", baseline, "Baseline rate", "a baseline rate of {}"),),
    )
    return _TwoProportions(request, study, baseline)


def _fourfold(first: int, second: int, sizes: tuple[int, ...]) -> Crosstab:
    """The successes in two groups of these sizes."""
    counts = np.array([[[first, sizes[0] - first], [second, sizes[1] - second]]])
    groups = Axis("", ("treated", "baseline"))
    return Crosstab(counts=counts, groups=groups, outcomes=SUCCESS_OR_FAILURE)


def _at_least(count: int, n: int, rate: float) -> float:
    return float(special.betainc(count, n - count + 1, rate)) if 0 < count <= n else count <= 0


def _edge(rejects: Callable[[int], bool], n: int, middle: float, side: int, guess: float) -> int:
    """The rejected count nearest to `middle` on one side; out of range if there is none."""
    if side < 0:
        return n - _edge(lambda count: rejects(n - count), n, n - middle, 1, n - guess)
    found = first_passing(rejects, round(guess), max(math.floor(middle + 1e-9) + 1, 0), n)
    return n + 1 if found is None else found


@dataclass(eq=False)
class _Counts(Planner):
    baseline: float
    _known: dict[tuple[int, int], list[tuple[float, int]]] = field(default_factory=dict, init=False)

    least = 1

    @abstractmethod
    def _design(self, n: int, rate: float, baseline: float) -> Trials | Crosstab:
        """The counts that are nearest to these rates."""

    @abstractmethod
    def _edges(self, n: int, side: int) -> list[tuple[float, int]]:
        """The first group's rejected counts begin at each of these edges, with its chance."""

    @property
    def centre(self) -> float:
        """The first group's rate under the null."""
        return self.baseline + self.null

    def power(self, n: int, effect: float) -> Power:
        rate, size, chance = self._rate(effect), self.study.sizes(n)[0], 0.0
        for side in self.sides:
            if (n, side) not in self._known:
                self._known[n, side] = self._edges(n, side)
            for weight, edge in self._known[n, side]:
                beyond = (edge, size, rate) if side > 0 else (size - edge, size, 1 - rate)
                chance += weight * _at_least(*beyond)
        return Power(min(chance, 1.0), "exact")

    def textbook_power(self, n: int, effect: float) -> float:
        cohen_h = 2 * (math.asin(self._rate(effect) ** 0.5) - math.asin(self.centre**0.5))
        return self.z_power(cohen_h / math.sqrt(sum(1 / size for size in self.study.sizes(n))))

    def most_extreme(self, n: int) -> list[Question]:
        question = self.question(n)
        return [question.with_design(self._design(n, side > 0, side < 0)) for side in self.sides]

    def _width_at(self, n: int, rate: float) -> float | None:
        question = self.question(n).with_design(self._design(n, rate, self.baseline))
        interval = question.with_options(null=None).find().interval
        return interval and interval.high - interval.low

    def _rate(self, effect: float) -> float:
        return min(max(self.centre + effect, 0.0), 1.0)


class _OneProportion(_Counts):
    most = 1_000_000

    def _design(self, n: int, rate: float, baseline: float) -> Trials:
        return Trials.of(round(n * rate), n)

    def question(self, n: int) -> Question:
        return self.request.pose(proportion.VERB, Trials.of(0, n), ("proportion",), self.null)

    def width(self, n: int, effect: float | None) -> float | None:
        return self._width_at(n, 0.5 if effect is None else self._rate(effect))

    def tooth(self, n: int) -> int:
        return math.ceil(3 / min(self.centre, 1 - self.centre) + 2 * math.sqrt(n))

    def _edges(self, n: int, side: int) -> list[tuple[float, int]]:
        question, middle = self.question(n), n * self.centre

        def rejects(count: int) -> bool:
            return self.rejects(question.with_design(Trials.of(count, n)))

        guess = middle + 2 * side * math.sqrt(middle * (1 - self.centre))
        return [(1.0, _edge(rejects, n, middle, side, guess))]


@dataclass(eq=False)
class _TwoProportions(_Counts):
    _cutoffs: dict[int, list[float]] = field(default_factory=dict, init=False)

    most = 20_000

    def _design(self, n: int, rate: float, baseline: float) -> Crosstab:
        first, second = sizes = self.study.sizes(n)
        return _fourfold(round(first * rate), round(second * baseline), sizes)

    def question(self, n: int) -> Question:
        table = self._design(n, self.centre, self.baseline)
        return self.request.pose(crosstab.VERB, table, ("difference",), self.null)

    def width(self, n: int, effect: float | None) -> float | None:
        return self._width_at(n, self.baseline if effect is None else self._rate(effect))

    def tooth(self, n: int) -> int:
        return 3 + math.isqrt(n) if n <= 200 else 0  # beyond that, a fraction of a point of power

    def _edges(self, n: int, side: int) -> list[tuple[float, int]]:
        """One edge for each likely count in the baseline group."""
        size, other = sizes = self.study.sizes(n)
        question = self.question(n).with_options(confidence_level=None)
        chances = -np.diff([_at_least(count, other, self.baseline) for count in range(other + 2)])
        edges, gap = [], 0.0
        for second in np.flatnonzero(chances > _NEGLIGIBLE).tolist():

            def rejects(first: int, second: int = second) -> bool:
                return self._rejects_table(question.with_design(_fourfold(first, second, sizes)), n)

            matching = second * size / other
            edge = _edge(rejects, size, matching + size * self.null, side, matching + gap)
            edges.append((float(chances[second]), edge))
            gap = edge - matching
        return edges

    def _rejects_table(self, question: Question, n: int) -> bool:
        """A slow test is run only on tables between those that it has kept and rejected."""
        if (quick := _ORDERED_BY.get(question.method.name)) is None:
            return self.rejects(question)
        posed = crosstab.VERB.pose(question.design, "difference", quick, question.options)
        place = posed.find().pvalue or 0.0
        cutoffs = self._cutoffs.setdefault(n, [-1.0, 2.0])
        if cutoffs[0] < place < cutoffs[1]:
            cutoffs[not self.rejects(question)] = place
        return place <= cutoffs[0]
