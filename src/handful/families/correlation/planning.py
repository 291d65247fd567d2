"""Plans for a correlation, on bivariate normal data."""

import math

import numpy as np

from handful.core.question import Question
from handful.families.correlation.correlate import VERB
from handful.families.correlation.scenarios import Related, points_of
from handful.numerics import power
from handful.resampling import reruns
from handful.resampling.planner import PlannedStudy, Planner, PlanRequest
from handful.resampling.populations import NAMED, Source
from handful.resampling.simulated_power import SimulatedPlanner

_MAX_POSED = 10_000  # no default changes beyond this many rows
_NORMAL = Source.of(NAMED["normal"])


def correlation(request: PlanRequest) -> Planner:
    """the true Pearson correlation, whatever the measure"""
    study = PlannedStudy(
        subject="a correlation",
        effect_name="true Pearson correlation",
        assumes="independent, bivariate normal cases",
        effect=request.effect_between(-1, 1),
        limits=(-1 + 1e-9, 1 - 1e-9),
        counted="cases",
    )
    return _Correlation(request, study)


class _ExactlyRelated(Related):
    """Normal samples, each of which has that very correlation."""

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        columns = generator.standard_normal((count, self.size, 2))
        columns -= columns.mean(axis=1, keepdims=True)
        x, noise = np.moveaxis(np.linalg.qr(columns).Q, -1, 0)
        return x, self.correlation * x + math.sqrt(1 - self.correlation**2) * noise


class _Correlation(SimulatedPlanner):
    classical = ("pearson", "t")
    least = 4

    def question(self, n: int) -> Question:
        x = np.arange(float(min(n, _MAX_POSED)))
        design = points_of(x, self.sides[0] * x)
        return self.request.pose(VERB, design, ("pearson", "spearman", "kendall"), 0.0)

    def textbook_power(self, n: int, effect: float) -> float:
        return power.correlation_power(n, effect, self.level, self.options.alternative)

    def data(self, n: int, effect: float) -> Related:
        return Related(n, _NORMAL, _NORMAL, effect)

    def width(self, n: int, effect: float | None) -> float | None:
        """The median width among samples whose r turns out as planned."""
        question = reruns.economical(self.question(n))
        if question.method.name == "permutation":  # its interval needs no permutations
            question = question.with_options(exact=False, n_resamples=1)
        smaller = min(n, self.largest_simulated(question))
        data = _ExactlyRelated(smaller, _NORMAL, _NORMAL, effect or 0.0)
        low, high, _ = reruns.rerun(question, data, 2000 if question.method.batch else 100)
        if np.isnan(low).all():
            return None
        with np.errstate(divide="ignore"):
            ends = np.arctanh(np.nanmedian([low, high], axis=1))
        if n > smaller:  # on Fisher's scale the interval shrinks with the root of n - 3
            ends = ends.mean() + (ends - ends.mean()) * math.sqrt((smaller - 3) / (n - 3))
        return float(np.ptp(np.tanh(ends)))
