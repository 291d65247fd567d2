"""How does y depend on these?"""

from collections.abc import Mapping, Sequence
from typing import Any

from handful.core import registry
from handful.core.form import MANY, Ask, Example, Form, Shape
from handful.core.options import either
from handful.core.parameters import with_keywords_of
from handful.core.types import Alternative, ColumnName, Level, Missing, Seed
from handful.core.verb import Verb
from handful.data.choosing.options import with_data_options
from handful.data.table import Data
from handful.models.asking import ask_model
from handful.models.assembly import fit_model
from handful.models.catalogue import Catalogue, scenarios
from handful.models.model import Model

_KINDS = Catalogue([registry.load("models", name) for name in registry.entries("models")])

VERB = Verb(
    "fit",
    _KINDS.methods,
    accepts=frozenset(_KINDS.options),
    cross_checked=True,
    scenarios=scenarios,
    queries=ask_model,
    known_as={
        **dict.fromkeys(("anova", "aov", "ancova"), "--anova"),
        **dict.fromkeys(("regression", "regress", "lm", "glm"), ""),
        **dict.fromkeys(("lmer", "lme", "mixed", "mixedlm"), ""),
        "logistic": "--model logistic",
        "poisson": "--model poisson",
        **dict.fromkeys(("cox", "coxph"), "--model cox"),
        "survreg": "--model weibull",
        **dict.fromkeys(("polr", "clm"), "--model ordinal"),
    },
    examples=(
        'handful fit stackloss.csv "stack_loss ~ air_flow + water_temp"',
        'handful fit tooth_growth.csv "len ~ supp * dose" --categorical dose --anova',
        'handful fit endometrial.csv "HG ~ NV + PI + EH" --effect EH',
        'handful fit sleep_deprivation.csv "Reaction ~ Days + (Days | Subject)"',
        'handful fit galton.csv "height ~ father + sex" --predict father=66,72 sex=F',
    ),
    form=Form(
        "Fit a line or a model",
        (
            Shape(
                "Each variable has its own column",
                (
                    Ask("What is the outcome?", "anything"),
                    Ask("What may explain it?", "anything", most=MANY),
                    Ask(
                        "Do several rows come from one subject, litter or batch?",
                        "subjects",
                        fewest=0,
                        most=3,
                        each="(1 | {})",
                        blank="No",
                        hint="If so, choose the column that names it. It gets a random intercept.",
                    ),
                ),
                {"model": Ask("Which kind of model?", blank="The one that suits the outcome")},
            ),
        ),
        about="How does the outcome depend on other columns? Regression of every kind.",
        choices={
            "model": tuple(registry.entries("models")),
            "anova": {"1": "Type I", "2": "Type II", "3": "Type III"},
        },
        examples=(
            Example(
                "Ammonia lost by a chemical plant", "stackloss.csv", ("stack_loss", "air_flow")
            ),
        ),
    ),
)


@with_data_options()
@with_keywords_of(
    [kind.options for kind in _KINDS.kinds], models=either(kind.name for kind in _KINDS.kinds)
)
def fit(
    formula: str,
    *,
    data: Data = None,
    model: str | None = None,
    method: str | None = None,
    categorical: ColumnName | Sequence[ColumnName] | None = None,
    ordered: str | Sequence[str] | Mapping[str, Sequence[Any]] | None = None,
    success: Level = None,
    control: str | Sequence[str] | Mapping[str, Any] | None = None,
    null: float | None = None,
    alternative: Alternative = "two-sided",
    confidence_level: float | None = 0.95,
    exact: bool | None = None,
    n_resamples: int | None = None,
    rng: Seed = None,
    missing: Missing = "drop",
    **own: Any,
) -> Model:
    """How does y depend on these?

    Terms are joined by +; a:b is an interaction and a*b is a + b + a:b. A term may be arithmetic,
    as in log(dose), x^2 or cos(2*pi*hour/24), or poly(x, 2), factor(x) or surface(a, b).
    Random terms such as (1 | id), (x | id) or (1 | site/plot) make it a mixed model.

    Examples:
        >>> model = fit("y ~ x", data=dict(x=[1, 2, 3, 4, 5], y=[3, 5, 6, 9, 12]))
        >>> round(model.coefficients["x"].estimate, 6)
        2.2

    Args:
        formula: "response ~ terms". Several responses are joined by +.
        model: {models}. Left out, numbers get a linear model, and labels or 0/1 a logistic one.
        categorical: Numeric columns to read as categories.
        ordered: Columns of ordered levels, fitted as polynomials. Where labels do not show their
            order, state it: "dose: low < medium < high".
        success: The class whose odds are modelled. By default the later of two in sorted order.
        control: The baseline level of a factor, such as "placebo" or "arm=placebo".
        null: The value against which each coefficient is tested; 0 by default.
    """
    kind, frame = _KINDS.read(
        model,
        formula,
        data,
        own,
        categorical=categorical,
        ordered=ordered,
        success=success,
        control=control,
        missing=missing,
    )
    options = kind.options.checked(
        null=null,
        alternative=alternative,
        confidence_level=confidence_level,
        exact=exact,
        n_resamples=n_resamples,
        rng=rng,
        **{name: value for name, value in own.items() if value is not None},
    )
    return fit_model(VERB, kind, frame, method, options)
