"""The power of one term of a factorial or a repeated-measures design, with cells of equal size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import check_choice, check_count, check_number, check_several
from handful.core.question import Question
from handful.core.types import Floats
from handful.data.labels import Labels
from handful.families.means.compare import VERB
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.layout import FactorialLayout, every_term
from handful.families.means.factorial.scenarios import SubjectErrors, equal_correlations
from handful.numerics import power
from handful.resampling.planner import (
    PlannedStudy,
    Planner,
    PlanRequest,
    Supposition,
    check_between,
)
from handful.resampling.scenario import HARD_SHAPES
from handful.resampling.simulated_power import SimulatedPlanner

MAX_CELLS = 100
_MAX_POSED = 20  # the default method is the same for any equal cells


def factorial(
    request: PlanRequest,
    *,
    sd: float | None = None,
    levels: Sequence[int] | None = None,
    term: str | None = None,
) -> Planner:
    """the true mean of each cell, last factor fastest, or the SD of the term's effects (Cohen's f)

    Args:
        levels: For "factorial", how many levels each factor has: 2 and 2 unless you say.
        term: The term to detect: "a", "b" or "a:b" in a "factorial", and "group", "time" or
            "group:time" in "repeated". Left out, the interaction.
    """
    shape = check_several("levels", (2, 2) if levels is None else levels, _count, 3)
    if len(shape) < 2:
        raise HandfulError('`levels` needs two or three factors. For one, plan "groups".')
    return _planner(request, dict(zip("abc", shape, strict=False)), term, sd, None)


def repeated(
    request: PlanRequest,
    *,
    sd: float | None = None,
    groups: int | None = None,
    times: int | None = None,
    correlation: float | None = None,
    term: str | None = None,
) -> Planner:
    """each group's true mean at each time, or the SD of the term's effects (Cohen's f)

    Args:
        times: For "repeated", how often each subject is measured: 3 unless you say. It has 2
            `groups` unless you say.
        correlation: Between two measurements of one subject.
    """
    count = 2 if groups is None else check_count("groups", groups, 1, MAX_CELLS)
    given = np.size(request.effect)
    if times is None:
        times = given // count if given >= 2 * count else 3
    shape = {"group": count} if count > 1 else {}
    shape["time"] = _count("times", times)
    linked = 0.5 if correlation is None else check_number("correlation", correlation)
    if not 0 <= linked < 1:
        raise HandfulError(f"Here `correlation` must be from 0 to below 1; got {linked:g}.")
    return _planner(request, shape, term, sd, linked)


def _count(name: str, value: object) -> int:
    return check_count(name, value, 2, MAX_CELLS)


def _planner(
    request: PlanRequest,
    shape: dict[str, int],
    term: str | None,
    sd: Any,
    correlation: float | None,
) -> Planner:
    if math.prod(shape.values()) > MAX_CELLS:
        raise HandfulError(f"A plan takes at most {MAX_CELLS} cells.")
    if request.options.alternative != "two-sided" or request.options.null:
        raise HandfulError("The test of a term has no `null` and no one-sided `alternative`.")
    factors, repeats = tuple(shape.items()), correlation is not None
    layout = _layout(factors, 1, repeats)
    term = list(layout.named_terms)[-1] if term is None else term
    check_choice("term", term, tuple(layout.named_terms))
    pattern, effect = _effects(request.effect, layout, term)
    spread = 1.0 if sd is None else check_number("sd", sd, above=0)
    supposed = [] if sd is None else [Supposition("sd", spread, "SD", "an SD of {}")]
    if correlation is not None:
        phrase = "a correlation of {} within subjects"
        supposed.append(Supposition("correlation", correlation, "Correlation", phrase))
    design = " by ".join(map(str, layout.shape)) + ("" if len(shape) > 1 else "-level")
    study = PlannedStudy(
        subject=f"{term} in a {design} {'repeated-measures' if repeats else 'factorial'} design",
        effect_name="SD of the term's true effects",
        article="an",
        assumes="independent, normal subjects with equal variances"
        + (" and equal correlations between times" if repeats else ""),
        effect=effect,
        limits=(0.0, 1e3 * spread),
        scale=spread,
        unit=" SD" if sd is None else "",
        counted="subjects" if len(shape) == 1 else "",
        allocation=(1.0,) * math.prod(layout.shape[: -1 if repeats else None]),
        suppositions=tuple(supposed),
    )
    return PlannedTerm(request, study, factors, term, pattern / spread, correlation)


def _effects(given: Any, layout: FactorialLayout, term: str) -> tuple[Floats, float | None]:
    """The term's effect on each cell, scaled to an SD of 1, and their true SD."""
    columns = layout.cell_rows[:, layout.columns[term]]
    trend = columns[:, 0] / columns[:, 0].std()
    if given is None:
        return trend, None
    values = np.ravel(given).tolist() if np.ndim(given) > 1 else given
    means = np.array(check_several("effect", values, check_number, MAX_CELLS))
    if len(means) == 1:
        return trend, check_between("effect", means[0], 0, math.inf, ends=True)
    if len(means) != len(columns):
        raise HandfulError(
            f"`effect` is one number, or a mean for each of the {len(columns)} cells; got "
            f"{len(means)}."
        )
    own = columns @ np.linalg.lstsq(columns, means - means[0])[0]
    size = float(own.std())
    return (own / size, size) if size > 1e-12 * np.ptp(means) else (trend, 0.0)


@lru_cache(maxsize=16)
def _layout(factors: tuple[tuple[str, int], ...], n: int, repeats: bool) -> FactorialLayout:
    """With `repeats`, the last factor varies within subjects."""
    shape = [count for _, count in factors]
    _, *codes = np.indices((n, *shape)).reshape(len(shape) + 1, -1)
    labels = (
        Labels(name, own, tuple(map(str, range(count))))
        for (name, count), own in zip(factors, codes, strict=True)
    )
    ids = np.arange(len(codes[0])) // shape[-1]
    subjects = Labels("subject", ids, tuple(map(str, range(ids[-1] + 1)))) if repeats else None
    return FactorialLayout(tuple(labels), every_term(len(shape)), subjects=subjects)


@dataclass(eq=False)
class PlannedTerm(SimulatedPlanner):
    """An effect is the SD of the term's effects on the cells, which are a multiple of `pattern`."""

    classical = ("mean", "f")
    factors: tuple[tuple[str, int], ...]
    term: str
    pattern: Floats
    correlation: float | None

    def design(self, n: int) -> Factorial:
        layout = _layout(self.factors, n, self.correlation is not None)
        values, cases = np.zeros(layout.n), range(1, layout.n + 1)
        return Factorial(outcome="value", values=values, layout=layout, cases=cases, term=self.term)

    def question(self, n: int) -> Question[Any]:
        return self.request.pose(VERB, self.design(min(n, _MAX_POSED)), ("mean",), None)

    def textbook_power(self, n: int, effect: float) -> float:
        layout = _layout(self.factors, 1, self.correlation is not None)
        df, times = len(layout.columns[self.term]), layout.shape[-1]
        error_df, variance = len(self.study.allocation) * (n - 1), 1.0
        if self.correlation is not None and layout.is_within(self.term):
            error_df, variance = error_df * (times - 1), 1 - self.correlation
        elif self.correlation is not None:
            variance = 1 + (times - 1) * self.correlation
        noncentrality = n * float(self.pattern @ self.pattern) * effect**2 / variance
        return float(power.f_power(df, error_df, np.array(noncentrality), self.level))

    def largest_simulated(self, question: Question[Any]) -> int:
        times = 1 if self.correlation is None else self.factors[-1][1]
        return max(super().largest_simulated(question) // times, 15)

    def data(self, n: int, effect: float) -> SubjectErrors:
        design, root = self.design(n), np.ones((1, 1))
        if self.correlation is not None:
            root = equal_correlations(self.factors[-1][1], self.correlation)
        means = effect * self.pattern[design.layout.cells]
        return SubjectErrors(design, HARD_SHAPES["normal"], root, means=means)

    def least_n(self) -> None:
        return None
