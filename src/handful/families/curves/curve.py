"""Which curve do these points follow?"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import cast

from handful.core.errors import HandfulError
from handful.core.form import MEASURED, Ask, Example, Form, Shape
from handful.core.method import Counterpart
from handful.core.options import Options
from handful.core.registry import Lazy
from handful.core.types import Alternative, ColumnName, Level, Missing
from handful.core.verb import Verb
from handful.data.choosing.by_level import ByLevel
from handful.data.choosing.options import with_data_options
from handful.data.table import Data, as_table
from handful.families.curves.experiments import (
    ExperimentsInference,
    experiments_of,
    fit_experiments,
)
from handful.families.curves.fit import CurveFit, CurveOptions, fit_pooled
from handful.families.curves.inference import PooledInference, SandwichInference
from handful.families.curves.reading import curve_frame, specification_of
from handful.families.curves.result import CurveModel, completed
from handful.models.asking import ask_model
from handful.models.assembly import fit_model
from handful.models.design import Coefficient, Estimand
from handful.models.kinds import ModelKind, ModelMethod
from handful.models.model import Model


def _default_null(estimand: Estimand, options: Options) -> float | None:
    """Only comparisons are tested unasked: no one doubts that an EC50 is above 0."""
    if estimand.title and isinstance(estimand, Coefficient):
        return cast(CurveFit, estimand.model.fit).quantities[estimand.position].null
    return 0.0 if estimand.judge else None


_ANSWERS = frozenset({"fit", "effect", "derive", "delta", "confidence"})
_ERRORS = "the right equation, and independent, roughly normal errors"
_method = partial(ModelMethod, answers=_ANSWERS | {"prediction"}, default_null=_default_null)

POOLED = ModelKind(
    name="curve",
    design="a curve",
    estimator=fit_pooled,
    result=CurveModel,
    methods=(
        _method(
            "profile",
            PooledInference,
            title="Nonlinear least squares, with profile intervals",
            assumes=f"{_ERRORS} of equal variance",
            sources=("Bates & Watts 1988",),
            counterpart=Counterpart("hc3", "equal variances"),
        ),
        _method(
            "wald",
            partial(PooledInference, wald=True),
            title="Nonlinear least squares, with Wald intervals",
            assumes=f"{_ERRORS} of equal variance, and data that cover the whole curve",
            sources=("Bates & Watts 1988",),
            counterpart=Counterpart("profile", "a curve that is nearly linear in its parameters"),
        ),
        _method(
            "hc3",
            partial(SandwichInference, wald=True),
            title="Nonlinear least squares, with HC3 intervals",
            assumes=f"{_ERRORS}, and data that cover the whole curve; variances may differ",
            sources=("MacKinnon & White 1985",),
            counterpart=Counterpart("profile", "equal variances"),
            answers=_ANSWERS,
        ),
    ),
)
EXPERIMENTS = ModelKind(
    name="curve",
    design="curves from independent experiments",
    estimator=fit_experiments,
    subjects=experiments_of,
    result=CurveModel,
    methods=(
        _method(
            "t",
            ExperimentsInference,
            title="Nonlinear least squares in each experiment, with t intervals across them",
            assumes="independent experiments, whose parameters are roughly normal",
            sources=("Davidian & Giltinan 1995",),
            answers=_ANSWERS,
        ),
    ),
)


def _ask(
    fit: "partial[Model | ByLevel]",
    *,
    invert: Sequence[str] = (),
    derive: Sequence[str] = (),
    predict: Sequence[str] = (),
    band: str | None = None,
) -> Model | ByLevel:
    """The fitted curve, with the further answers as its `follow_ups`.

    Args:
        invert: Readings of unknowns, to read off the curve. Join one's replicates: 0.41,0.44.
        derive: A function of the parameters, such as "ec50 * 9^(1 / slope)" for the EC90.
        predict: A file of new rows, or values: dose=1,2,4.
        band: For `predict`: "confidence" (the default) or "prediction".
    """
    return ask_model(fit, invert=invert, derive=derive, predict=predict, band=band)


_MODELS = {
    "dose-response": "Dose and response (EC50, IC50)",
    "michaelis-menten": "Enzyme kinetics or binding (Michaelis-Menten)",
    "decay": "Exponential decay, with its half-life",
    "association": "Exponential rise to a plateau",
    "growth": "Logistic growth",
    "line": "A straight line",
}

VERB = Verb(
    "curve",
    [*POOLED.table, *EXPERIMENTS.table],
    accepts=frozenset({"specification"}),
    cross_checked=True,
    scenarios=Lazy("handful.families.curves.scenarios:scenarios"),
    queries=_ask,
    known_as={"ec50": "", "ic50": "", "dose-response": "", "drm": "", "nls": "", "curve-fit": ""},
    examples=(
        'handful curve dnase.csv "density ~ conc" --where "run == 1" --invert 0.5 1.2',
        'handful curve puromycin.csv "rate ~ conc" --model michaelis-menten --group state',
        'handful curve dnase.csv "density ~ conc" --unit run --fixed bottom=0',
        'handful curve puromycin.csv "rate ~ a * (1 - exp(-b * conc))" --start a=200 b=10',
    ),
    form=Form(
        "Fit a curve",
        (
            Shape(
                "A row for each reading",
                (
                    MEASURED,
                    Ask("At which dose or time?", "numbers", named="dose|conc|time|day|hour|min"),
                ),
                {
                    "model": Ask("Which kind of curve?", blank=_MODELS["dose-response"]),
                    "group": Ask("Are there curves to compare?", "groups", blank="No"),
                    "unit": Ask("Was the experiment repeated?", "replicates", blank="No"),
                },
            ),
        ),
        about="An EC50, a Km, a half-life, or unknowns read off a standard curve.",
        choices={"model": _MODELS},
        examples=(
            Example(
                "An enzyme with and without puromycin",
                "puromycin.csv",
                ("rate", "conc"),
                {"model": "michaelis-menten", "group": "state"},
            ),
        ),
    ),
)


@with_data_options()
def curve(
    formula: str,
    *,
    data: Data = None,
    model: str | None = None,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    group: ColumnName | None = None,
    shared: str | Sequence[str] | None = None,
    control: Level = None,
    unit: ColumnName | None = None,
    weights: str | None = None,
    method: str | None = None,
    null: float | None = None,
    alternative: Alternative = "two-sided",
    confidence_level: float | None = 0.95,
    missing: Missing = "drop",
) -> CurveModel:
    """Which curve do these points follow? An EC50, a Km, a half-life, or your own equation.

    A parameter that the data do not bound gets an interval with no end, and a note that says
    which doses would settle it.

    Examples:
        >>> data = dict(conc=[1, 2, 4, 8, 16, 32], rate=[21, 33, 51, 66, 81, 88])
        >>> found = curve("rate ~ conc", data=data, model="michaelis-menten")
        >>> round(found.coefficients["km"].estimate, 1)
        3.9

    Args:
        formula: "response ~ dose", or with `start` an equation: "y ~ a * exp(-b * x)".
        model: "dose-response" (the default: bottom, top, ec50, slope), "michaelis-menten" (vmax,
            km), "decay" or "association" (initial, plateau, rate, half_life), "growth" (capacity,
            midpoint, rate, doubling_time) or "line" (intercept, slope).
        start: For an equation of your own, a first guess at each parameter: a=100 b=0.1.
        fixed: Parameters to hold at known values: bottom=0.
        group: A column of groups. Each gets a curve, and is compared with the first.
        shared: With `group`, the parameters that all the curves have in common.
        control: The group with which the others are compared.
        unit: A column that names independent experiments. Each is fitted, and counts once.
        weights: A column of inverse variances, or arithmetic such as "1 / y^2".
        null: A value against which to test each parameter.
    """
    table = as_table(data)
    for name, given in (("shared", shared), ("control", control)):
        if given is not None and group is None:
            raise HandfulError(f"`{name}` goes with `group`.")
    specification = specification_of(formula, table, model, start, fixed, shared)
    frame = curve_frame(
        formula,
        table,
        specification.shape,
        group=group,
        control=control,
        unit=unit,
        weights=weights,
        missing=missing,
    )
    options = CurveOptions.checked(
        null=null,
        alternative=alternative,
        confidence_level=confidence_level,
        specification=specification,
    )
    found = fit_model(VERB, POOLED if unit is None else EXPERIMENTS, frame, method, options)
    return completed(cast(CurveModel, found), options)
