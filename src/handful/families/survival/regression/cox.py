"""Cox's model of proportional hazards: its fit and its table of methods."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from handful.core.errors import HandfulError, Remedy
from handful.core.method import Counterpart
from handful.core.registry import Lazy
from handful.core.result import QuantityName
from handful.families.survival.hazard_ratio import penalty_note
from handful.families.survival.partial_likelihood import PartialLikelihood
from handful.families.survival.regression.outcome import (
    EventOptions,
    Outcome,
    levels_without,
    outcome_of,
)
from handful.families.survival.regression.result import EventModel
from handful.families.survival.risk_sets import RiskSets
from handful.models.design import ModelDesign
from handful.models.fit import LOG, FitSummary, LinearPredictorFit, Link
from handful.models.kinds import QUERIES, ModelKind
from handful.models.likelihood import likelihood_methods
from handful.numerics.firth import several_maxima_note
from handful.numerics.likelihood import Maximum


@dataclass(frozen=True, eq=False, repr=False)
class CoxFit(LinearPredictorFit):
    maximum: Maximum
    lifetimes: Outcome

    link: ClassVar[Link] = LOG
    target: ClassVar[str] = "hazard, relative to that at the means of the predictors"
    ratio: ClassVar[str | None] = QuantityName("hazard_ratio", symbol="HR")
    absorbs_intercept: ClassVar[bool] = True

    def summary(self) -> FitSummary:
        meaning = self.lifetimes.meaning
        return FitSummary(
            direction=f"log hazard of {meaning or 'the event'}",
            details={"event": meaning or None, "events": int(self.lifetimes.happened.sum())},
            fitted=np.exp(self.design.basis.q[:, 1:] @ self.parameters),
        )

    def notes(self) -> tuple[str, ...]:
        spared = levels_without(self.design.frame, self.lifetimes.happened)[:3]
        return (*super().notes(), *map(penalty_note, spared), *several_maxima_note(self.maximum))


def fit_firth(design: ModelDesign) -> CoxFit:
    if (fit := _fit(design, firth=True)) is None:
        raise HandfulError(
            "The events do not determine every coefficient: some term never varies among those at "
            "risk when one happens. Use fewer terms."
        )
    return fit


def fit_maximum_likelihood(design: ModelDesign) -> CoxFit:
    if (fit := _fit(design, firth=False)) is None:
        fit_firth(design)
        raise HandfulError(
            "Maximum likelihood has no finite estimate for these data, as when a group has no "
            'events. Give `method` as "firth", which has one.',
            remedies=(Remedy("Use Firth's penalty", {"method": "firth"}),),
        )
    return fit


def _fit(design: ModelDesign, firth: bool) -> CoxFit | None:
    frame, observed = design.frame, outcome_of(design, positive=False)
    if observed.sides.min() < 0:
        frame.table.numbers(design.response.name)  # refuses the first cell that is past a limit
    if not frame.terms.intercept or design.basis.rank < 2:
        raise HandfulError(
            'Cox\'s model needs a term that varies, and takes no "- 1". For one group, use '
            '`survival` or `model="weibull"`.'
        )
    if not observed.happened.any():
        raise HandfulError("No event happened in any row, so there is no hazard to explain.")
    risks = RiskSets.of(observed.times, observed.happened, np.zeros(frame.n, np.int64))
    maximum = PartialLikelihood(design.basis.q[:, 1:], risks, firth).maximum()
    return CoxFit(design, maximum.mle, maximum, observed) if maximum else None


_PROPORTIONAL = (
    "independent subjects, proportional hazards, and censoring that is unrelated to their prospects"
)
_SOURCES = ("Cox 1972", "Efron 1977")
_FIRTH, _ML, _WALD = (
    replace(
        method,
        answers=QUERIES - {"effect"},
        procedure=("Tied events were handled by Efron's rule.",),
        counterpart=Counterpart("wald" if method.name == "firth" else "firth", "many events"),
    )
    for method in likelihood_methods(
        "Cox regression",
        fit_firth,
        fit_maximum_likelihood,
        assumes=_PROPORTIONAL,
        ml_needs="many events",
        sources=_SOURCES,
        firth_sources=(*_SOURCES, "Heinze & Schemper 2001"),
    )
)

COX = ModelKind(
    name="cox",
    design="Cox's model",
    methods=(
        _FIRTH,
        replace(_ML, title="Cox's regression with profile likelihood"),
        replace(
            _WALD,
            title="Cox's regression with Wald errors",
            assumes=f"{_PROPORTIONAL}, with many events",
        ),
    ),
    estimator=fit_firth,
    options=EventOptions,
    default_for="event",
    censored=True,
    scenarios=Lazy("handful.families.survival.regression.scenarios:scenarios"),
    result=EventModel,
)
