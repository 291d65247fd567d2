"""The logistic model: its fit and its table of methods."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Counterpart
from handful.core.result import QuantityName
from handful.core.types import Floats, Integers
from handful.data.modelling.response import Response
from handful.families.regression.logistic.likelihood import (
    LogisticLikelihood,
    class_logits,
    probabilities,
)
from handful.families.regression.logistic.separation import separating_terms
from handful.families.regression.scenarios import draw_classes, scenarios
from handful.families.regression.separation import no_finite_estimate, penalty_note, separation_text
from handful.models.bootstrap import bootstrap_methods
from handful.models.design import ModelDesign
from handful.models.fit import LOGIT, FitSummary, LinearPredictorFit, Link, Refits
from handful.models.kinds import ModelKind, ModelMethod
from handful.models.likelihood import by_profile, by_wald
from handful.numerics.likelihood import Maximum, find_maximum, too_flat
from handful.resampling.bootstrap.rows import tallies

MAX_CLASSES = 30
MAX_LOGISTIC_COEFFICIENTS = 400

_SEVERAL_MAXIMA = (
    "Firth's likelihood has more than one peak here, as a row with an extreme predictor can cause. "
    "This is the highest; other programs may stop at another. Rely on the intervals."
)


@dataclass(frozen=True, eq=False, repr=False)
class LogisticFit(LinearPredictorFit):
    """Of two classes, the second's probability is predicted."""

    likelihood: LogisticLikelihood
    maximum: Maximum

    link: ClassVar[Link] = LOGIT
    target: ClassVar[str] = QuantityName("probability")
    ratio: ClassVar[str | None] = QuantityName("odds_ratio", symbol="OR")
    n_resamples: ClassVar[int] = 9_999

    @property
    def refit_steps(self) -> float:
        return 3.0 * self.design.frame.n * (len(self.parameters) ** 2 + 30)

    def outcome(self, output: int) -> str:
        name, _, levels = self.design.response
        return f"the probability that {name} is {(self.outputs or levels[1:])[output]}"

    def summary(self) -> FitSummary:
        response, basis = self.design.response, self.design.basis
        fitted, counts = probabilities(basis.q, self.parameters), np.bincount(response.codes)
        own = fitted[np.arange(len(fitted)), response.codes]
        deviance = -2 * float(np.log(np.maximum(own, 1e-300)).sum())
        shares = counts / counts.sum() if basis.intercept else 1 / len(counts)
        null_deviance = -2 * float(np.sum(counts * np.log(shares), where=counts > 0))
        subject = "the one named" if self.outputs else response.levels[1]
        return FitSummary(
            max(0.0, 1 - deviance / null_deviance),
            f"log odds that {response.name} is {subject} rather than {response.levels[0]}",
            {"deviance": deviance, "null_deviance": null_deviance},
            fitted if self.outputs else fitted[:, 1],
            None if self.outputs else response.values - fitted[:, 1],
        )

    def notes(self) -> tuple[str, ...]:
        design, notes = self.design, list(super().notes())
        if self.likelihood.firth and (
            terms := separating_terms(design.frame, design.response, design.basis)
        ):
            notes.append(penalty_note(separation_text(design.response, terms)))
        return (*notes, _SEVERAL_MAXIMA) if self.maximum.from_restart else tuple(notes)

    def draw(self, parameters: Floats, generator: np.random.Generator, count: int) -> Floats:
        return draw_classes(probabilities(self.design.basis.q, parameters), generator, count)

    def refit_rows(self, units: Integers) -> Refits:
        likelihood = self.likelihood
        counts = tallies(units, len(likelihood.y)).astype(np.float64)
        fits = likelihood.refit(counts, self.parameters)
        failed = np.isnan(fits[:, 0])
        if not likelihood.firth and failed.any():
            penalized = replace(likelihood, firth=True)
            fits[failed] = penalized.refit(counts[failed], 0 * self.parameters)
        return Refits(fits, None, int(np.sum(failed & ~np.isnan(fits[:, 0]))))


@dataclass(frozen=True, eq=False, repr=False)
class MultinomialFit(LogisticFit):
    """Coefficients set each class against the first, and predictions against all the others."""

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.design.response.levels

    @property
    def contrast_sets(self) -> tuple[str, ...]:
        return self.outputs[1:]

    def link_values(self, rows: Floats, parameters: Floats) -> Floats:
        return class_logits(self.design.basis.directions(rows), parameters)

    def link_gradient(self, rows: Floats, parameters: Floats, output: int) -> Floats:
        directions = self.design.basis.directions(rows)
        shares = -probabilities(directions, parameters, without=output)
        shares[:, output] = 1.0
        return np.asarray(shares[:, 1:, None] * directions[:, None]).reshape(len(rows), -1)


def fit_firth(design: ModelDesign) -> LogisticFit:
    if (fit := _fit(design, firth=True)) is None:
        raise too_flat()
    return fit


def fit_maximum_likelihood(design: ModelDesign) -> LogisticFit:
    fit, response = _fit(design, firth=False), design.response
    whole = design.columns is None  # part of a model cannot separate classes that it does not
    terms = separating_terms(design.frame, response, design.basis) if whole else []
    if terms or fit is None:
        raise no_finite_estimate(separation_text(response, terms) if terms else "")
    return fit


def _fit(design: ModelDesign, firth: bool) -> LogisticFit | None:
    response = design.response
    likelihood = LogisticLikelihood(design.basis, response.codes, len(response.levels), firth)
    _check_classes(response, likelihood.size)
    maximum = find_maximum(likelihood, np.zeros(likelihood.size))
    shape = MultinomialFit if likelihood.classes > 2 else LogisticFit
    return shape(design, maximum.mle, likelihood, maximum) if maximum else None


def _check_classes(response: Response, size: int) -> None:
    name, levels = response.name, response.levels
    if len(levels) == 1:
        raise HandfulError(
            f'"{name}" is "{levels[0]}" in every row, so there is nothing to explain.'
        )
    if len(levels) > MAX_CLASSES:
        raise HandfulError(
            f'"{name}" has {len(levels):,} different values, and a logistic model takes at most '
            f"{MAX_CLASSES} classes. Merge some, or fit a linear model to numbers."
        )
    if size > MAX_LOGISTIC_COEFFICIENTS:
        raise HandfulError(
            f"The model has {size:,} coefficients, and a logistic one takes at most "
            f"{MAX_LOGISTIC_COEFFICIENTS}. Use fewer terms or classes."
        )


_LOG_ODDS = "independent rows, and log odds that follow the formula"
_FIRTH = Counterpart("firth", "a large sample")

LOGISTIC = ModelKind(
    name="logistic",
    design="a logistic model",
    methods=(
        ModelMethod(
            "firth",
            by_profile,
            estimator=fit_firth,
            title="Firth's logistic regression with profile likelihood",
            assumes=_LOG_ODDS,
            sources=("Firth 1993", "Heinze & Schemper 2002"),
            counterpart=Counterpart("wald", "a large sample"),
        ),
        ModelMethod(
            "ml",
            by_profile,
            estimator=fit_maximum_likelihood,
            title="Maximum-likelihood logistic regression with profile likelihood",
            assumes=f"{_LOG_ODDS}, with many cases of each class for every coefficient",
            sources=("Cox 1958",),
            counterpart=_FIRTH,
        ),
        ModelMethod(
            "wald",
            by_wald,
            estimator=fit_maximum_likelihood,
            title="Maximum-likelihood logistic regression with Wald errors",
            assumes=f"{_LOG_ODDS}, in a large sample",
            sources=("Cox 1958", "Wald 1943"),
            counterpart=_FIRTH,
        ),
        *bootstrap_methods(_FIRTH),
    ),
    estimator=fit_firth,
    default_for="classes",
    classes=True,
    several_responses=True,
    scenarios=scenarios,
)
