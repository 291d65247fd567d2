"""The Poisson model and the model for events out of a total, with their tables of methods."""

from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from handful.core.method import Counterpart
from handful.core.options import Options, check_share
from handful.core.question import Question
from handful.core.types import ColumnName
from handful.families.regression.glm.dispersion import (
    RobustInference,
    UnscaledInference,
    by_quasi_likelihood,
)
from handful.families.regression.glm.fit import BinomialFit, CountFit, PoissonFit
from handful.families.regression.glm.lethal_dose import BinomialModel
from handful.families.regression.scenarios import NO_EFFECT, population
from handful.models.design import Coefficient
from handful.models.kinds import ModelKind, ModelMethod
from handful.models.likelihood import likelihood_methods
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
    spread = cast(CountFit, coefficient.model.fit).spread
    return {
        LIKE_YOURS: population(coefficient, no_effect=False, spread=spread),
        NO_EFFECT: population(coefficient, no_effect=True),
        "overdispersed": population(coefficient, no_effect=True, spread=harder),
    }


_ADJUSTED = (
    "The profile deviance was divided by the largest of 1, Pearson's dispersion and the ratio of "
    "the HC2 sandwich variance to the {} one, and referred to F with Satterthwaite's degrees of "
    "freedom."
)
_LOG_RATES = "independent rows, and log rates that follow the formula"
_FIRTH, _ML, _WALD = likelihood_methods(
    "Poisson regression",
    PoissonFit.by_firth,
    PoissonFit.by_maximum_likelihood,
    assumes=f"{_LOG_RATES}, with no overdispersion",
    sources=("Nelder & Wedderburn 1972",),
    firth_sources=("Firth 1993",),
    infer=UnscaledInference,
)
_ROBUST = Counterpart("robust", "no overdispersion")
_POISSON_ROBUST = ModelMethod(
    "robust",
    RobustInference,
    estimator=PoissonFit.finite,
    title="Overdispersion-adjusted Poisson regression",
    assumes=f"{_LOG_RATES}; counts may be overdispersed",
    sources=("Wedderburn 1974", "Rao & Scott 1984", "MacKinnon & White 1985"),
    procedure=(_ADJUSTED.format("Poisson"),),
    counterpart=Counterpart("ml", "no overdispersion"),
)

POISSON = ModelKind(
    name="poisson",
    design="a Poisson model",
    methods=(
        _POISSON_ROBUST,
        ModelMethod(
            "quasi-poisson",
            by_quasi_likelihood,
            estimator=PoissonFit.by_maximum_likelihood,
            title="Quasi-Poisson regression with Wald errors",
            assumes=f"{_LOG_RATES}, with a variance in proportion to the mean",
            sources=("Wedderburn 1974",),
            counterpart=Counterpart("robust", "a variance in proportion to the mean"),
            aliases=("quasi", "quasipoisson"),
        ),
        *(replace(method, counterpart=_ROBUST) for method in (_ML, _WALD, _FIRTH)),
    ),
    estimator=PoissonFit.finite,
    options=PoissonOptions,
    default_for="exposure",
    scenarios=partial(_scenarios, harder=1.0),
)

BINOMIAL = ModelKind(
    name="binomial",
    aliases=("logistic",),
    design="a model for events out of a total",
    methods=(
        *likelihood_methods(
            "logistic regression",
            BinomialFit.by_firth,
            BinomialFit.by_maximum_likelihood,
            assumes="independent trials, and log odds that follow the formula",
            ml_needs="many of each outcome",
            sources=("Cox 1958",),
            firth_sources=("Firth 1993", "Heinze & Schemper 2002"),
            infer=partial(
                UnscaledInference, remedy='Check the formula, or give `method` as "robust"'
            ),
        ),
        replace(
            _POISSON_ROBUST,
            estimator=BinomialFit.finite,
            title="Overdispersion-adjusted logistic regression",
            assumes="independent rows, and log odds that follow the formula",
            procedure=(_ADJUSTED.format("binomial"),),
            counterpart=Counterpart("firth", "independent trials within a row"),
        ),
        ModelMethod(
            "quasi-binomial",
            by_quasi_likelihood,
            estimator=BinomialFit.by_maximum_likelihood,
            title="Quasi-binomial logistic regression with Wald errors",
            assumes="independent rows, log odds that follow the formula, and one dispersion",
            sources=("Wedderburn 1974",),
            counterpart=Counterpart("firth", "independent trials within a row"),
            aliases=("quasi", "quasibinomial"),
        ),
    ),
    estimator=BinomialFit.by_firth,
    options=BinomialOptions,
    default_for="trials",
    scenarios=partial(_scenarios, harder=0.1),
    result=BinomialModel,
)
