"""Power and width for one sample, pairs and groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from handful.core.question import Question
from handful.core.types import Floats
from handful.data.designs import Groups, Summaries, Summary
from handful.families.means import compare, estimate
from handful.families.means.planning.spread import Spread
from handful.numerics import power
from handful.numerics.power import HalfWidths
from handful.numerics.roots import find_root
from handful.resampling import reruns
from handful.resampling.planner import PlannedStudy, Planner, PlanRequest, Power
from handful.resampling.populations import NAMED
from handful.resampling.simulated_power import SimulatedPlanner

_MAX_POSED = 10_000  # no default changes beyond this n

_MAX_SIMULATED = {True: 500, False: 60}
_SHAPES = {True: 10_000, False: 400}
"""Both by whether the method runs in batches."""


@dataclass(frozen=True)
class _Shapes:
    """Normal samples with means of 0 and a pooled SD of 1, each followed by its mirror image."""

    sizes: tuple[int, ...]
    paired: bool

    @property
    def size(self) -> int:
        return sum(self.sizes)

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        drawn = [generator.standard_normal((count // 2, size)) for size in self.sizes]
        centred = [values - values.mean(axis=1, keepdims=True) for values in drawn]
        squares = sum((values**2).sum(axis=1, keepdims=True) for values in centred)
        sd = np.sqrt(squares / (self.size - len(self.sizes)))
        return tuple(np.stack([v / sd, -v / sd], axis=1).reshape(count, -1) for v in centred)

    def design(self, arrays: reruns.Arrays) -> Groups:
        return _design(arrays, self.paired)


def _design(samples: Sequence[Floats], paired: bool) -> Groups:
    """For pairs, the one sample holds the differences."""
    samples = [*samples, np.zeros_like(samples[0])] if paired else samples
    sizes = tuple(sample.shape[-1] for sample in samples)
    return reruns.blank_design(sizes, paired=paired).with_samples(samples)


def _far_apart(planner: Planner, n: int, paired: bool = False) -> Groups:
    """Samples that lie far from 0 and from each other, the first furthest."""
    sizes = planner.study.sizes(min(n, _MAX_POSED))
    gap = 10.0 * max(sizes)
    samples = [np.arange(size) + gap * (len(sizes) - at) for at, size in enumerate(sizes)]
    return _design([planner.sides[0] * sample for sample in samples], paired)


class Means(Planner):
    def __init__(self, request: PlanRequest, study: PlannedStudy, spread: Spread) -> None:
        super().__init__(request, study)
        self.spread, self.paired = spread, request.design == "pairs"
        # Two one-sided tests reject together when this interval lies within the margin.
        self.coverage = self.level if study.margin is None else 2 * self.level - 1
        self.method_name = self.question(self.least).method.name
        self._known: dict[int, HalfWidths] = {}

    def question(self, n: int) -> Question:
        design = _far_apart(self, n, self.paired)
        verb = estimate.VERB if design.kind == "one sample" else compare.VERB
        return self.request.pose(verb, design, ("mean", "rank", "median"), 0.0)

    def power(self, n: int, effect: float) -> Power:
        half_widths = self._half_widths(n)
        chances = self._chances(half_widths, n, effect)
        if not half_widths.simulated:
            return Power(min(float(chances @ half_widths.weights), 1.0))
        return Power.simulated(chances.reshape(-1, 2).mean(axis=1))._replace(samples=len(chances))

    def textbook_power(self, n: int, effect: float) -> float:
        student = self._student(n)
        return min(float(self._chances(student, n, effect) @ student.weights), 1.0)

    def is_exact(self) -> bool:
        return self.study.margin is None and (super().is_exact() or self.method_name == "sign")

    def tooth(self, n: int) -> int:
        return 8 if self.method_name == "sign" and n < _MAX_SIMULATED[True] else 0

    def width(self, n: int, effect: float | None) -> float | None:
        if self.study.margin is not None:
            return None
        found, assurance, pilot_df = self._half_widths(n), self.study.assurance, self.spread.df
        widths = (found.below + found.above) / found.precision * self._error(n)
        usual = float(widths @ found.weights)
        if assurance is None or math.isinf(usual) or math.isinf(found.df):
            return usual

        def lacking(log_width: float) -> float:
            # The new variance over the planned one is chi-squared, or F if that came from a pilot.
            ratios = (math.exp(log_width) / widths) ** 2
            if pilot_df is None:
                return assurance - float(special.chdtr(found.df, found.df * ratios) @ found.weights)
            return assurance - float(special.fdtr(found.df, pilot_df, ratios) @ found.weights)

        return math.exp(find_root(lacking, math.log(usual) - 20, math.log(usual) + 20, 1e-10))

    def _error(self, n: int) -> float:
        """The estimate's true standard error."""
        return self.spread.residual_sd * _root_of_reciprocals(self.study.sizes(n))

    def _chances(self, half_widths: HalfWidths, n: int, effect: float) -> Floats:
        """For each shape of sample, the chance of success."""
        (ratios, weights), margin = self.spread.ratios(), self.study.margin
        chances = [
            half_widths.excludes(effect * scale)
            if margin is None
            else half_widths.lies_within(*((end - effect) * scale for end in margin))
            for scale in ratios / self._error(n)
        ]
        return np.asarray(weights @ np.array(chances))

    def _student(self, n: int) -> HalfWidths:
        sizes, adjusted = self.study.sizes(n), self.spread.correlation is not None
        df = math.inf if self.method_name == "z" else sum(sizes) - len(sizes) - adjusted
        student = power.student_half_widths(df, self.coverage, self.options.alternative)
        if not adjusted:
            return student
        kept, weights = power.covariate_efficiency(sum(sizes))
        return student._replace(weights=weights, precision=np.sqrt(kept))

    def _half_widths(self, n: int) -> HalfWidths:
        if n not in self._known:
            self._known[n] = self._find_half_widths(n)
        return self._known[n]

    def _find_half_widths(self, n: int) -> HalfWidths:
        question = self.question(n).with_options(confidence_level=self.coverage)
        sizes, method = self.study.sizes(n), question.method
        if method.measure == "mean" and method.name in ("t", "z"):
            return self._student(n)
        if method.takes_summaries and len(sizes) == 2:
            return _from_summaries(question, sizes)
        batched = method.batch is not None
        if n > (largest := max(int(_MAX_SIMULATED[batched] / max(self.study.allocation)), 15)):
            return self._carried(largest, n)
        count = self.options.n_resamples or _SHAPES[batched]
        count += count % 2
        ends = reruns.rerun(reruns.economical(question), _Shapes(sizes, self.paired), count)
        error = _root_of_reciprocals(sizes)
        below, above = (np.where(np.isnan(e), np.inf, e / error) for e in (-ends.low, ends.high))
        df = sum(sizes) - len(sizes)
        return HalfWidths(below, above, np.full(count, 1 / count), df, simulated=True)

    def _carried(self, simulated: int, n: int) -> HalfWidths:
        """By now a method's interval is a settled multiple of Student's, or is still shrinking."""
        found, before, after = self._half_widths(simulated), *map(self._student, (simulated, n))
        scale = min(after.below[0], after.above[0]) / min(before.below[0], before.above[0])
        return found._replace(below=found.below * scale, above=found.above * scale, df=after.df)


def _root_of_reciprocals(sizes: tuple[int, ...]) -> float:
    return math.sqrt(sum(1 / size for size in sizes))


def _from_summaries(question: Question[Any], sizes: tuple[int, ...]) -> HalfWidths:
    """For a method such as Welch's, a sample's shape is each group's share of the squares."""
    (first, second), df = sizes, sum(sizes) - 2
    chances, weights = power.quadrature()
    blank, ends = question.design, []
    for share in special.betaincinv((first - 1) / 2, (second - 1) / 2, chances).tolist():
        summaries = tuple(
            Summary(n=size, mean=0, sd=math.sqrt(part * df / (size - 1)))
            for size, part in zip(sizes, (share, 1 - share), strict=True)
        )
        design = Summaries(
            outcome="", labels=blank.labels, contrasts=blank.contrasts, summaries=summaries
        )
        ends.append(question.with_design(design).find().interval)
    low, high = np.array(ends).T / _root_of_reciprocals(sizes)
    return HalfWidths(-low, high, weights, df)


@dataclass(frozen=True, kw_only=True)
class _NormalGroups(reruns.IndependentSamples):
    means: Floats
    """In planned SDs. After a pilot, the true SD differs from one study to the next."""
    pilot_df: float | None

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        df = self.pilot_df
        ratios = np.ones(count) if df is None else np.sqrt(generator.chisquare(df, count) / df)
        each = zip(super().draw(generator, count), self.means, strict=True)
        return tuple(errors + mean * ratios[:, None] for errors, mean in each)


@dataclass(eq=False)
class SeveralGroups(SimulatedPlanner):
    """An effect is the SD of the true means, which are that multiple of `pattern`."""

    classical = ("mean", "f")
    spread: Spread
    pattern: Floats

    def question(self, n: int) -> Question:
        return self.request.pose(compare.VERB, _far_apart(self, n), ("mean", "rank"), None)

    def textbook_power(self, n: int, effect: float) -> float:
        sizes, means = np.array(self.study.sizes(n)), self.pattern * effect
        total, adjusted = int(sizes.sum()), self.spread.correlation is not None
        squares = sizes @ (means - np.average(means, weights=sizes)) ** 2
        ratios, weights = self.spread.ratios()
        kept, chances = power.covariate_efficiency(total) if adjusted else (np.ones(1), np.ones(1))
        noncentrality = squares / self.spread.residual_sd**2 * np.outer(ratios**2, kept)
        df = len(sizes) - 1, total - len(sizes) - adjusted
        return min(float(weights @ power.f_power(*df, noncentrality, self.level) @ chances), 1.0)

    def data(self, n: int, effect: float) -> _NormalGroups:
        design = reruns.blank_design(self.study.sizes(n))
        errors = [NAMED["normal"]] * len(self.pattern)
        means = self.pattern * effect / self.spread.sd
        return _NormalGroups(design, errors, means=means, pilot_df=self.spread.df)
