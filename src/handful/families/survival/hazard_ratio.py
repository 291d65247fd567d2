"""The hazard ratio of two groups, beside their log-rank test."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.notes import NO_ANSWER, Note
from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.families.survival.design import Lifetimes
from handful.families.survival.partial_likelihood import PartialLikelihood
from handful.families.survival.risk_sets import RiskSets
from handful.numerics.adjustment import Found
from handful.numerics.inference import critical_value, exp_or_infinity, one_sided
from handful.numerics.profile import ProfileLikelihood

_FROM_COX = (
    "Hazard ratios came from Cox's model with Firth's penalty and Efron's rule for ties, with "
    "profile-likelihood intervals; they assume proportional hazards."
)
_NEVER_TOGETHER = Note(
    "No event happened while both groups were at risk, so there is no hazard ratio.", NO_ANSWER
)


def beside_test(
    test: Callable[[Lifetimes, Options], Finding], design: Lifetimes, options: Options
) -> Finding:
    if options.null != 1:
        raise HandfulError(
            "The log-rank test is of a hazard ratio of 1. Leave out `null`, or use `fit`, whose "
            "`null` is the log of the ratio."
        )
    design = design.two_of(*design.contrasts[0])
    found = test(design, options)
    # Reruns that want only a p-value are spared the fit, which the verb then adds to its answer.
    return found if options.confidence_level is None else with_hazard_ratio(found, design, options)


def with_hazard_ratio(found: Found, design: Lifetimes, options: Options) -> Found:
    """Of group 0 against group 1."""
    members = design.groups == 0
    length = math.sqrt(design.n * members.var())
    risks = RiskSets.of(design.times, design.happened, design.stratum_codes)
    column = (members - members.mean())[:, None] / length
    if (maximum := PartialLikelihood(column, risks, firth=True).maximum()) is None:
        return replace(found, notes=(*found.notes, _NEVER_TOGETHER))
    interval, direction = None, np.array([[1 / length]])
    if options.tail is not None:
        root = float(critical_value(None, options.tail))
        low, high = ProfileLikelihood(maximum).limits(direction, root)[0]
        interval = Interval(*map(exp_or_infinity, one_sided(low, high, options.alternative)))
    spared = [label for at, label in enumerate(design.labels) if not design.curves[at].n_events]
    return replace(
        found,
        estimate=math.exp(maximum.mle[0] / length),
        interval=interval,
        procedure=(*found.procedure, _FROM_COX),
        sources=(*found.sources, "Cox 1972", "Efron 1977", "Heinze & Schemper 2001"),
        notes=(*found.notes, *(penalty_note(f'"{label}"') for label in spared)),
    )


def penalty_note(group: str) -> Note:
    return Note(
        f"No event happened in {group}. Only Firth's penalty keeps the hazard ratio finite: rely "
        "on the end of its interval that is nearer to 1.",
        "no-events",
    )
