"""The Poisson model and the model for events out of a total, with their tables of methods."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from handful.core.method import Counterpart
from handful.core.options import Options, check_share
from handful.core.question import Question
from handful.core.types import ColumnName
from handful.families.regression.glm.dispersion import (
    by_quasi_likelihood,
    by_robust_profile,
    unscaled,
)
from handful.families.regression.glm.fit import (
    BinomialFit,
    PoissonFit,
    by_firth,
    by_maximum_likelihood,
    finite,
)
from handful.families.regression.glm.lethal_dose import BinomialModel
from handful.families.regression.scenarios import NO_EFFECT, population
from handful.models.design import Coefficient
from handful.models.kinds import ModelKind, ModelMethod
from handful.resampling.scenario import LIKE_YOURS, Simulated


@dataclass(frozen=True, kw_only=True)
class PoissonOptions(Options):
    """
    Args:
        exposure: For counts of events, the column of times, areas or sizes in which they were
            counted. It makes the model "poisson".
    """

    exposure: ColumnName | float | None = None


@dataclass(frozen=True, kw_only=True)
class BinomialOptions(Options):
    """
    Args:
        trials: For events out of a total, the column of totals, or one number. It makes the
            model "binomial".
        lethal: With `trials`, give the dose that affects this share, such as 0.9, beside the LD50.
    """

    trials: ColumnName | float | None = None
    lethal: float | None = None

    def __post_init__(self) -> None:
        if self.lethal is not None:
            check_share("lethal", self.lethal)


def _scenarios(question: Question[Coefficient], harder: float) -> dict[str, Simulated]:
    """`harder` is the `spread` of the overdispersed population."""
    coefficient = question.design
    fit: Any = coefficient.model.fit
    excess = max(fit.pearson / fit.residual_df - 1, 0.0) if fit.residual_df else 0.0
    if isinstance(fit, PoissonFit):
        spread = excess / float(fit.moments.mean.mean())
    else:
        others = float(np.mean(fit.likelihood.sizes - 1))
        spread = min(excess / others, 0.9) if others else 0.0
    return {
        LIKE_YOURS: population(coefficient, no_effect=False, spread=spread),
        NO_EFFECT: population(coefficient, no_effect=True),
        "overdispersed": population(coefficient, no_effect=True, spread=harder),
    }


_LOG_RATES = "independent rows, and log rates that follow the formula"
_POISSON = f"{_LOG_RATES}, with no overdispersion"
_POISSON_ML, _POISSON_FINITE = (partial(by, PoissonFit) for by in (by_maximum_likelihood, finite))
_ROBUST = Counterpart("robust", "no overdispersion")
_GLM = "Nelder & Wedderburn 1972"
_as_poisson = partial(unscaled, remedy="Leave out `method`")

POISSON = ModelKind(
    name="poisson",
    design="a Poisson model",
    methods=(
        ModelMethod(
            "robust",
            by_robust_profile,
            estimator=_POISSON_FINITE,
            title="Overdispersion-adjusted Poisson regression",
            assumes=f"{_LOG_RATES}; counts may be overdispersed",
            sources=("Wedderburn 1974", "Rao & Scott 1984", "MacKinnon & White 1985"),
            procedure=(
                "The profile deviance was divided by the largest of 1, Pearson's dispersion and "
                "the ratio of the HC2 sandwich variance to the Poisson one, and referred to F with "
                "Satterthwaite's degrees of freedom.",
            ),
            counterpart=Counterpart("ml", "no overdispersion"),
        ),
        ModelMethod(
            "quasi-poisson",
            by_quasi_likelihood,
            estimator=_POISSON_ML,
            title="Quasi-Poisson regression with Wald errors",
            assumes=f"{_LOG_RATES}, with a variance in proportion to the mean",
            sources=("Wedderburn 1974",),
            counterpart=Counterpart("robust", "a variance in proportion to the mean"),
            aliases=("quasi", "quasipoisson"),
        ),
        ModelMethod(
            "ml",
            partial(_as_poisson, wald=False),
            estimator=_POISSON_ML,
            title="Maximum-likelihood Poisson regression with profile likelihood",
            assumes=_POISSON,
            sources=(_GLM,),
            counterpart=_ROBUST,
            aliases=("profile",),
        ),
        ModelMethod(
            "wald",
            partial(_as_poisson, wald=True),
            estimator=_POISSON_ML,
            title="Maximum-likelihood Poisson regression with Wald errors",
            assumes=f"{_POISSON}, in a large sample",
            sources=(_GLM, "Wald 1943"),
            counterpart=_ROBUST,
        ),
        ModelMethod(
            "firth",
            partial(_as_poisson, wald=False),
            estimator=partial(by_firth, PoissonFit),
            title="Firth's Poisson regression with profile likelihood",
            assumes=_POISSON,
            sources=("Firth 1993",),
            counterpart=_ROBUST,
        ),
    ),
    estimator=_POISSON_FINITE,
    options=PoissonOptions,
    default_for="exposure",
    scenarios=partial(_scenarios, harder=1.0),
)

_LOG_ODDS = "independent trials, and log odds that follow the formula"
_BINOMIAL_ML, _BINOMIAL_FIRTH = (
    partial(by, BinomialFit) for by in (by_maximum_likelihood, by_firth)
)
_FIRTH = Counterpart("firth", "a large sample")
_as_binomial = partial(unscaled, remedy='Check the formula, or give `method` as "robust"')

BINOMIAL = ModelKind(
    name="binomial",
    aliases=("logistic",),
    design="a model for events out of a total",
    methods=(
        ModelMethod(
            "firth",
            partial(_as_binomial, wald=False),
            estimator=_BINOMIAL_FIRTH,
            title="Firth's logistic regression with profile likelihood",
            assumes=_LOG_ODDS,
            sources=("Firth 1993", "Heinze & Schemper 2002"),
            counterpart=Counterpart("wald", "a large sample"),
        ),
        ModelMethod(
            "ml",
            partial(_as_binomial, wald=False),
            estimator=_BINOMIAL_ML,
            title="Maximum-likelihood logistic regression with profile likelihood",
            assumes=f"{_LOG_ODDS}, with many of each outcome for every coefficient",
            sources=("Cox 1958",),
            counterpart=_FIRTH,
            aliases=("profile",),
        ),
        ModelMethod(
            "wald",
            partial(_as_binomial, wald=True),
            estimator=_BINOMIAL_ML,
            title="Maximum-likelihood logistic regression with Wald errors",
            assumes=f"{_LOG_ODDS}, in a large sample",
            sources=("Cox 1958", "Wald 1943"),
            counterpart=_FIRTH,
        ),
        ModelMethod(
            "robust",
            by_robust_profile,
            estimator=partial(finite, BinomialFit),
            title="Overdispersion-adjusted logistic regression",
            assumes="independent rows, and log odds that follow the formula",
            sources=POISSON.methods[0].sources,
            procedure=(POISSON.methods[0].procedure[0].replace("Poisson", "binomial"),),
            counterpart=Counterpart("firth", "independent trials within a row"),
        ),
        ModelMethod(
            "quasi-binomial",
            by_quasi_likelihood,
            estimator=_BINOMIAL_ML,
            title="Quasi-binomial logistic regression with Wald errors",
            assumes="independent rows, log odds that follow the formula, and one dispersion",
            sources=("Wedderburn 1974",),
            counterpart=Counterpart("firth", "independent trials within a row"),
            aliases=("quasi", "quasibinomial"),
        ),
    ),
    estimator=_BINOMIAL_FIRTH,
    options=BinomialOptions,
    default_for="trials",
    scenarios=partial(_scenarios, harder=0.1),
    result=BinomialModel,
)
