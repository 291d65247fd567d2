"""Plans for one rate and for a ratio of two, with or without overdispersion."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import check_number, check_several
from handful.core.question import Question
from handful.families.rates.design import Rates
from handful.families.rates.rate import VERB
from handful.families.rates.scenarios import Counts
from handful.resampling import reruns
from handful.resampling.planner import (
    PlannedStudy,
    Planner,
    PlanRequest,
    Supposition,
    check_allocation,
    check_between,
)
from handful.resampling.simulated_power import SimulatedPlanner

_MAX_ROWS = 100
"""In a simulated group. Beyond that each row sums several subjects, which changes only the df."""
_FARTHEST = 1000.0


def one_rate(
    request: PlanRequest,
    *,
    null: float | None = None,
    exposure: float | None = None,
    rate_cv: float | None = None,
) -> Planner:
    """the true rate

    Args:
        exposure: For rates, the time for which each subject is followed; 1 unless you say.
        rate_cv: For rates, the SD of the subjects' own rates over their mean (overdispersion).
            It is 1 / sqrt(theta) of a negative binomial. Left out, counts are Poisson.
    """
    if null is None:
        raise HandfulError("Give the rate to test against as `null`, and the true one as `effect`.")
    null = check_number("null", null, above=0)
    limits = null / _FARTHEST, null * _FARTHEST
    study = PlannedStudy(
        subject="a rate",
        effect_name="true rate",
        assumes="",
        effect=request.effect_between(*limits),
        limits=limits,
        null=null,
        scale=null,
        counted="subjects",
    )
    return _Rates(request, study, None, exposure, rate_cv)


def two_rates(
    request: PlanRequest,
    *,
    baseline: float | None = None,
    null: float | None = None,
    allocation: float | Sequence[float] | None = None,
    exposure: float | None = None,
    rate_cv: float | None = None,
) -> Planner:
    """both rates, or their ratio to `baseline`"""
    effect, limits = request.effect, (1 / _FARTHEST, _FARTHEST)
    if effect is not None:
        effect, *others = check_several("effect", effect, lambda n, x: check_number(n, x, above=0))
        if len(others) + (baseline is not None) > 1:
            raise HandfulError("`effect` is either two rates, or a ratio to `baseline`.")
        baseline, effect = (others[0], effect / others[0]) if others else (baseline, effect)
    if baseline is None:
        raise HandfulError(
            "The power of a ratio depends on the rates. Give `baseline` too, or both rates as "
            "`effect`."
        )
    baseline = check_number("baseline", baseline, above=0)
    study = PlannedStudy(
        subject="two rates",
        effect_name="true rate ratio",
        assumes="",
        effect=None if effect is None else check_between("effect", effect, *limits),
        limits=limits,
        null=1.0 if null is None else check_between("null", null, *limits),
        allocation=check_allocation(allocation, 2),
        suppositions=(Supposition("baseline", baseline, "Baseline rate", "a baseline rate of {}"),),
    )
    return _Rates(request, study, baseline, exposure, rate_cv)


class _Rates(SimulatedPlanner):
    def __init__(
        self,
        request: PlanRequest,
        study: PlannedStudy,
        baseline: float | None,
        exposure: float | None,
        cv: float | None,
    ) -> None:
        self.baseline = baseline
        self.exposure = 1.0 if exposure is None else check_number("exposure", exposure, above=0)
        self.cv = 0.0 if cv is None else check_between("rate_cv", cv, 0, 10, ends=True)
        if not 1e-9 <= (each := (baseline or study.null or 0) * self.exposure) <= 1e6:
            raise HandfulError(f"That is {each:.3g} events for each subject. Check the units.")
        supposed = (
            Supposition("exposure", self.exposure, "Exposure", "an exposure of {} each", " each"),
            Supposition("rate_cv", self.cv, "CV of rates", "a CV of {} among subjects' rates"),
        )
        counts = "negative binomial counts" if self.cv else "Poisson counts (no overdispersion)"
        assumes, suppositions = f"independent subjects with {counts}", study.suppositions + supposed
        super().__init__(request, replace(study, assumes=assumes, suppositions=suppositions))

    def question(self, n: int) -> Question:
        measure = "rate" if self.baseline is None else "rate-ratio"
        return self.request.pose(VERB, self.data(n, 0.0).template, (measure,), self.null)

    def largest_simulated(self, question: Question) -> int:
        return self.most

    def data(self, n: int, effect: float) -> Counts:
        """A sum of negative binomial counts is one too, so a row can stand for several subjects."""
        sizes = self.study.sizes(n)
        rows = [min(size, _MAX_ROWS) for size in sizes]
        pooled = [size / count for size, count in zip(sizes, rows, strict=True)]
        template = Rates(
            events=tuple(map(np.zeros, rows)),
            exposures=tuple(map(np.full, rows, np.multiply(self.exposure, pooled))),
            labels=("treated", "baseline")[: len(sizes)],
            control=None if self.baseline is None else 1,
        )
        return Counts(template, self._rates(effect), [self.cv**2 / k for k in pooled])

    def textbook_power(self, n: int, effect: float) -> float:
        """Wald's test of the logarithm, with the variance midway between null and truth."""
        null = self.null
        truth = max(null + effect, 1e-9 * null)
        each = zip(self._rates(math.sqrt(truth * null) - null), self.study.sizes(n), strict=True)
        variance = sum((1 / (rate * self.exposure) + self.cv**2) / size for rate, size in each)
        return self.z_power(math.log(truth / null) / math.sqrt(variance))

    def width(self, n: int, effect: float | None) -> float | None:
        """The median."""
        question = self.question(n).with_options(null=None)
        count = 2000 if question.method.batch else 100
        low, high, _ = reruns.rerun(question, self.data(n, effect or 0.0), count)
        widths = np.nan_to_num(high - low, nan=np.inf, posinf=np.inf)
        return float(np.quantile(widths, 0.5, method="higher"))

    def _rates(self, effect: float) -> list[float]:
        truth = max(self.null + effect, 0.0)
        return [truth] if self.baseline is None else [truth * self.baseline, self.baseline]
