"""The proportional-odds model: its fit and its table of methods."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import ClassVar

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.method import Counterpart
from handful.core.result import QuantityName
from handful.core.types import Floats, Integers
from handful.families.regression.ordinal.likelihood import (
    OrdinalLikelihood,
    class_probabilities,
    cumulative_logits,
)
from handful.families.regression.scenarios import draw_classes, scenarios
from handful.families.regression.separation import (
    no_finite_estimate,
    penalty_note,
    separation_text,
    terms_behind,
)
from handful.models.basis import Basis
from handful.models.design import Estimand, ModelDesign
from handful.models.fit import LOGIT, Contrasts, FitSummary, LinearPredictorFit, Link
from handful.models.kinds import ModelKind, ModelMethod
from handful.models.likelihood import by_profile, by_wald
from handful.numerics.likelihood import Maximum, find_maximum, too_flat

MAX_PARAMETERS = 100
MAX_CELLS = 2_000_000
ROWS_PER_SLOPE = 10
"""With fewer rows than this for each slope and the intercept, the default is Firth's penalty."""

_NEGLIGIBLE = 1e-6
"""A fitted probability below this may be on its way to zero, so separation is looked for."""


@dataclass(frozen=True, eq=False, repr=False)
class OrdinalFit(LinearPredictorFit):
    """A positive slope favours higher classes. Thresholds follow the slopes, named "low|high"."""

    likelihood: OrdinalLikelihood
    maximum: Maximum

    link: ClassVar[Link] = LOGIT
    target: ClassVar[str] = QuantityName("probability")
    ratio: ClassVar[str | None] = QuantityName("odds_ratio", symbol="OR")
    absorbs_intercept: ClassVar[bool] = True

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        """A sample drawn from the data may lack some classes."""
        response = self.design.response
        return tuple(response.levels[code] for code in np.unique(response.codes))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.design.frame.terms.names[1:], *map("|".join, pairwise(self.outputs)))

    @cached_property
    def coefficients(self) -> Contrasts:
        rows = LinearPredictorFit.contrasts(self, np.eye(len(self.design.frame.terms.names)))
        thresholds = np.eye(len(self.parameters))[~self.slopes] - rows.directions[0]
        return Contrasts(np.vstack([rows.directions[1:], thresholds]), np.zeros(len(self.names)))

    def contrasts(self, rows: Floats) -> Contrasts:
        """On the latent scale, measured from the mean threshold, as R's emmeans has it."""
        directions, shifts = super().contrasts(rows)
        return Contrasts(directions - rows[:, :1] * ~self.slopes / np.sum(~self.slopes), shifts)

    def link_values(self, rows: Floats, parameters: Floats) -> Floats:
        chances = class_probabilities(self.design.basis.directions(rows)[:, 1:], parameters)
        others = chances @ (1 - np.eye(chances.shape[-1]))
        return np.asarray(np.log(chances.clip(1e-300)) - np.log(others.clip(1e-300)))

    def link_gradient(self, rows: Floats, parameters: Floats, output: int) -> Floats:
        x = self.design.basis.directions(rows)[:, 1:]
        density = LOGIT.slope(cumulative_logits(x, parameters))
        moves = density * -np.diff(np.eye(len(self.outputs))[output])
        change = np.hstack([-moves.sum(axis=1, keepdims=True) * x, moves])
        slopes = LOGIT.slope(self.link_values(rows, parameters)[:, [output]])
        return np.asarray(change / slopes.clip(1e-300))

    def outcome(self, output: int) -> str:
        return f"the probability that {self.design.response.name} is {self.outputs[output]}"

    def summary(self) -> FitSummary:
        counts, name = self.likelihood.counts, self.design.response.name
        chances = class_probabilities(self.likelihood.x, self.parameters)
        deviance, totals = -2 * float(special.xlogy(counts, chances).sum()), counts.sum(axis=0)
        null_deviance = -2 * float(totals @ np.log(totals / totals.sum()))
        return FitSummary(
            max(0.0, 1 - deviance / null_deviance),
            f"log odds of a higher {name} ({' < '.join(self.outputs)})",
            {"deviance": deviance, "null_deviance": null_deviance},
            class_probabilities(self.design.basis.q[:, 1:], self.parameters),
        )

    def notes(self) -> tuple[str, ...]:
        cause = self.likelihood.firth and _plain_fit(self.design)[1]
        return (*super().notes(), *([penalty_note(cause)] if cause else []))

    def draw(self, parameters: Floats, generator: np.random.Generator, count: int) -> Floats:
        chances = class_probabilities(self.design.basis.q[:, 1:], parameters)
        return draw_classes(chances, generator, count)


def fit_firth(design: ModelDesign) -> OrdinalFit:
    if (fit := _fit(design, firth=True)) is None:
        raise too_flat()
    return fit


def fit_maximum_likelihood(design: ModelDesign) -> OrdinalFit:
    fit, cause = _plain_fit(design)
    if fit is None or cause:
        raise no_finite_estimate(cause)
    return replace(fit, design=design)  # the cached fit may be that of another estimator's design


def _plain_fit(design: ModelDesign) -> tuple[OrdinalFit | None, str]:
    """By maximum likelihood, with the words for any separation."""
    if _plain_fit not in design.cache:
        fit, terms = _fit(design, firth=False), []
        if not fit or class_probabilities(fit.likelihood.x, fit.parameters).min() < _NEGLIGIBLE:
            terms = terms_behind(design.frame, design.basis, partial(_separating, _codes(design)))
        design.cache[_plain_fit] = fit, separation_text(design.response, terms) if terms else ""
    found: tuple[OrdinalFit | None, str] = design.cache[_plain_fit]
    return found


def _separating(codes: Integers, basis: Basis) -> Floats | None:
    slopes = OrdinalLikelihood.of(basis.q[:, 1:], codes, False).separating_direction()
    return None if slopes is None else np.append(0.0, slopes)


def _codes(design: ModelDesign) -> Integers:
    return np.unique(design.response.codes, return_inverse=True)[1]


def _fit(design: ModelDesign, firth: bool) -> OrdinalFit | None:
    (name, values, levels), codes = design.response, _codes(design)
    if not design.frame.terms.intercept:
        raise HandfulError("An ordinal model's thresholds are its intercepts. Keep the intercept.")
    if not codes.any():
        only = levels[int(values[0])]
        raise HandfulError(f'"{name}" is "{only}" in every row, so there is nothing to explain.')
    likelihood = OrdinalLikelihood.of(design.basis.q[:, 1:], codes, firth)
    size = design.basis.rank - 1 + int(codes.max())
    if size > MAX_PARAMETERS or size * likelihood.counts.size > MAX_CELLS:
        raise HandfulError(
            f"An ordinal model takes at most {MAX_PARAMETERS} coefficients, and {MAX_CELLS:,} for "
            "their product with the classes and distinct rows. Use fewer terms or classes."
        )
    maximum = find_maximum(likelihood, likelihood.start())
    return OrdinalFit(design, maximum.mle, likelihood, maximum) if maximum else None


def _needs_penalty(estimand: Estimand) -> bool:
    design = estimand.model
    if design.frame.n < ROWS_PER_SLOPE * design.basis.rank:
        return True
    fit, cause = _plain_fit(design)
    return fit is None or bool(cause)


_ODDS = "independent rows, and odds ratios that are the same at every threshold"
_FIRTH = Counterpart("firth", "a large sample")

ORDINAL = ModelKind(
    name="ordinal",
    aliases=("proportional-odds", "polr"),
    design="an ordinal model",
    methods=(
        ModelMethod(
            "firth",
            by_profile,
            estimator=fit_firth,
            title="Proportional-odds model with Firth's penalty and profile likelihood",
            assumes=_ODDS,
            sources=("McCullagh 1980", "Firth 1993"),
            procedure=("The penalty was half the log determinant of the expected information.",),
            default_for=_needs_penalty,
            counterpart=Counterpart("ml", "a large sample"),
        ),
        ModelMethod(
            "ml",
            by_profile,
            estimator=fit_maximum_likelihood,
            title="Maximum-likelihood proportional-odds regression with profile likelihood",
            assumes=_ODDS,
            sources=("McCullagh 1980",),
            counterpart=_FIRTH,
            aliases=("profile",),
        ),
        ModelMethod(
            "wald",
            by_wald,
            estimator=fit_maximum_likelihood,
            title="Maximum-likelihood proportional-odds regression with Wald errors",
            assumes=f"{_ODDS}, in a large sample",
            sources=("McCullagh 1980", "Wald 1943"),
            counterpart=_FIRTH,
        ),
    ),
    estimator=fit_firth,
    classes=True,
    ranked=True,
    scenarios=scenarios,
)
