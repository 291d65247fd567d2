"""The SD on which a plan rests: given, or from a pilot."""

import math
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import check_number
from handful.core.question import question_of
from handful.core.result import Result
from handful.core.types import Floats
from handful.data.designs import Blocks, Groups, Pairs, Summaries, Summary
from handful.data.measuring.measurements import one_sample
from handful.families.means.samples.samples import moments_of, single_moments
from handful.numerics.power import sd_ratios
from handful.resampling.planner import Supposition, check_between


class Spread(NamedTuple):
    sd: float = 1.0
    df: float | None = None
    """A pilot's degrees of freedom; None when the SD is taken as known."""
    correlation: float | None = None
    """Of the outcome with a covariate for which the analysis adjusts."""
    unit: str = ""
    suppositions: tuple[Supposition, ...] = ()

    @property
    def residual_sd(self) -> float:
        return self.sd * math.sqrt(1 - (self.correlation or 0.0) ** 2)

    def ratios(self) -> tuple[Floats, Floats]:
        """What the planned SD over the true one may be, with the chance of each."""
        return (np.ones(1), np.ones(1)) if self.df is None else sd_ratios(self.df)


def spread_of(design: str, sd: Any, pilot: Any, correlation: Any = None) -> Spread:
    if pilot is not None and sd is not None:
        raise HandfulError("Give `sd` or a `pilot` from which to estimate it, not both.")
    df, supposed = None, []
    if pilot is not None:
        sd, df = _pooled(pilot, design)
    if sd is not None:
        sd, paired = check_number("sd", sd, above=1e-150), design == "pairs"
        phrase = "an SD of {} in the differences" if paired else "an SD of {}"
        remark = "  (of the differences)" if paired else ""
        remark += f", from a pilot with {df} degrees of freedom" if df else ""
        supposed.append(Supposition("sd", sd, "SD", phrase, remark))
    if correlation is not None:
        correlation = check_between("covariate_correlation", correlation, -1, 1)
        words = "Covariate", "a covariate that correlates {} with the outcome"
        remark = "  (its correlation with the outcome)"
        supposed.append(Supposition("covariate_correlation", correlation, *words, remark))
    return Spread(sd or 1.0, df, correlation, " SD" if sd is None else "", tuple(supposed))


def _pooled(pilot: Any, design: str) -> tuple[float, int]:
    """The pooled SD. The pilot's own effect is far too uncertain to plan on, and is not read."""
    found = []
    for data in _pilot_designs(pilot):
        if not isinstance(data, Groups | Summaries) or isinstance(data, Blocks):
            raise HandfulError("A `pilot` must hold measurements of one sample, groups or pairs.")
        if len(data.labels) > 1 and isinstance(data, Pairs) != (design == "pairs"):
            raise HandfulError(
                f'A `pilot` of {data.kind} does not give the SD that "{design}" needs. Give '
                + ("the differences within pairs." if design == "pairs" else "a sample or groups.")
            )
        found += [single_moments(data)] if isinstance(data, Pairs) else moments_of(data)
    if design == "pairs" and len(found) > 1:
        raise HandfulError("For pairs, give the differences within them as the `pilot`.")
    df = sum(sample.n - 1 for sample in found)
    squares = sum((sample.n - 1) * sample.variance for sample in found if sample.n > 1)
    if not squares > 0:
        raise HandfulError("A `pilot` needs at least two values that differ, or a summary's sd.")
    return math.sqrt(squares / df), int(df)


def _pilot_designs(pilot: Any) -> list[Any]:
    if isinstance(pilot, Result):
        question = question_of(pilot, "plan")
        if question.method.ratio:
            raise HandfulError("For a ratio, give the logs of the values as the `pilot`.")
        return [question.design]
    if isinstance(pilot, str) or np.isscalar(pilot):
        raise HandfulError(
            "`pilot` takes values, a summary, several of those, or a result. One SD goes in `sd`."
        )
    nested = isinstance(pilot, list | tuple) and len(pilot) > 0
    nested = nested and all(isinstance(p, Summary) or hasattr(p, "__len__") for p in pilot)
    return [one_sample(sample, None, "drop") for sample in (pilot if nested else [pilot])]
