"""Weibull and lognormal lifetimes (accelerated failure time): their fit and their methods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Counterpart
from handful.core.registry import Lazy
from handful.core.result import QuantityName
from handful.core.types import Booleans
from handful.families.survival.regression.distributions import (
    EXTREME_VALUE,
    NORMAL,
    LifetimeLikelihood,
    LogTimeErrors,
)
from handful.families.survival.regression.outcome import (
    EventOptions,
    Outcome,
    levels_without,
    outcome_of,
)
from handful.families.survival.regression.result import LifetimeModel, checked_shares
from handful.models.design import ModelDesign
from handful.models.fit import LOG, Contrasts, FitSummary, LinearPredictorFit, Link
from handful.models.kinds import ModelKind, ModelMethod
from handful.models.likelihood import LikelihoodInference
from handful.numerics.likelihood import Maximum, find_maximum


@dataclass(frozen=True, kw_only=True)
class LifetimeOptions(EventOptions):
    """
    Args:
        quantiles: For "weibull" and "lognormal", the shares by whose failure the time is wanted.
            0.1 is the B10 life. Left out, 0.1 and 0.5.
    """

    quantiles: Sequence[float] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class LifetimeFit(LinearPredictorFit):
    """The last coefficient is the spread: Weibull's shape, or the lognormal's sigma."""

    maximum: Maximum
    lifetimes: Outcome
    errors: LogTimeErrors

    link: ClassVar[Link] = LOG
    target: ClassVar[str] = "median"
    ratio: ClassVar[str | None] = QuantityName("geometric_mean_ratio", symbol="GMR")

    @cached_property
    def names(self) -> tuple[str, ...]:
        names, spread = self.design.frame.terms.names, self.errors.spread_name
        return (*names, f"{spread} of the distribution" if spread in names else spread)

    @cached_property
    def coefficients(self) -> Contrasts:
        directions, shifts = self.contrasts(np.eye(len(self.names) - 1))
        spread = self.errors.spread_power * np.eye(len(self.parameters))[-1]
        return Contrasts(np.vstack([directions, spread]), np.append(shifts, 0.0))

    @property
    def logged(self) -> Booleans:
        return np.asarray(np.arange(len(self.names)) == len(self.names) - 1)

    @property
    def error_scale(self) -> float:
        return math.exp(self.parameters[-1])

    def outcome(self, output: int) -> str:
        return f"the {self.errors.centre} of {self.design.response.name}"

    def summary(self) -> FitSummary:
        sides, meaning = self.lifetimes.sides, self.lifetimes.meaning
        details = {"event": meaning, "events": int(np.sum(sides == 0))} if meaning else {}
        if self.design.frame.sides is not None:
            details["below_a_limit"] = int(np.sum(sides < 0))
            details["above_a_limit"] = int(np.sum(sides > 0))
        return FitSummary(
            direction=f"log {self.errors.centre} of {self.design.response.name}",
            details={name: value for name, value in details.items() if value},
            fitted=super().summary().fitted,
        )


@dataclass(frozen=True, eq=False, repr=False)
class WeibullFit(LifetimeFit):
    target: ClassVar[str] = EXTREME_VALUE.centre
    ratio: ClassVar[str | None] = QuantityName("time_ratio", symbol="TR")


def fit_lifetimes(errors: LogTimeErrors, design: ModelDesign) -> LifetimeFit:
    checked_shares(design.options.quantiles)
    observed, basis = outcome_of(design, positive=True), design.basis
    logs = np.log(observed.times)
    offset = float(logs.mean()) if basis.intercept else 0.0
    likelihood = LifetimeLikelihood(errors, basis.q, logs - offset, observed.sides)
    maximum = find_maximum(likelihood)
    if maximum is None or not observed.happened.any() or maximum.mle[-1] < -25:
        raise _no_maximum(design, observed)
    shape = WeibullFit if errors == EXTREME_VALUE else LifetimeFit
    return shape(design, maximum.mle, maximum, observed, errors, offset=offset)


def _no_maximum(design: ModelDesign, observed: Outcome) -> HandfulError:
    cause = "Too few distinct values were seen exactly for so many coefficients"
    if not observed.happened.any():
        cause = "Every value is censored"
    elif spared := levels_without(design.frame, observed.happened):
        cause = f"Every value with {spared[0]} is censored"
    other = '`compare` with `measure="rank"`' if observed.sides.min() < 0 else "`survival`"
    return HandfulError(
        f"{cause}, so {design.kind.design} has no finite estimate. Use {other}, which needs none."
    )


class _OnResidualDf(LikelihoodInference):
    """The likelihood ratio is referred to t and F, since the scale is estimated."""

    @property
    def df(self) -> float:
        return float(max(self.fit.design.frame.n - self.fit.design.basis.rank, 1))


def _kind(name: str, called: str, errors: LogTimeErrors) -> ModelKind:
    assumes = f"independent {called} values, and censoring that is unrelated to them"
    title, sources = f"Maximum-likelihood {called} regression", ("Meeker & Escobar 1998",)
    classical = Counterpart("wald", "a large sample")
    robust = Counterpart("profile", "a large sample")
    return ModelKind(
        name=name,
        design=f"a {called} model",
        methods=(
            ModelMethod(
                "profile",
                _OnResidualDf,
                title=f"{title} with profile intervals",
                assumes=assumes,
                sources=sources,
                counterpart=classical,
                procedure=(
                    "The signed root of the likelihood ratio was referred to t on the residual "
                    "degrees of freedom, rather than to the normal distribution.",
                ),
            ),
            ModelMethod(
                "ml",
                LikelihoodInference,
                title=f"{title} with large-sample profile intervals",
                assumes=f"{assumes}, in a large sample",
                sources=sources,
                counterpart=robust,
            ),
            ModelMethod(
                "wald",
                partial(LikelihoodInference, wald=True),
                title=f"{title} with Wald errors",
                assumes=f"{assumes}, in a large sample",
                sources=(*sources, "Wald 1943"),
                counterpart=robust,
            ),
        ),
        estimator=partial(fit_lifetimes, errors),
        options=LifetimeOptions,
        censored=True,
        scenarios=Lazy("handful.families.survival.regression.scenarios:scenarios"),
        result=LifetimeModel,
    )


WEIBULL = _kind("weibull", "Weibull", EXTREME_VALUE)
LOGNORMAL = _kind("lognormal", "lognormal", NORMAL)
