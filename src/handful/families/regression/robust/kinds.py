"""The robust lines, and the methods that give their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

from handful.core.method import COUNTS, TESTS, Counterpart
from handful.core.options import Options
from handful.core.registry import Lazy
from handful.families.regression.linear.kind import CLASSICAL
from handful.families.regression.robust.lines import LineInference
from handful.models.bootstrap import bootstrap_methods
from handful.models.kinds import ModelKind, ModelMethod
from handful.models.model import Model

_ABSOLUTE = "handful.families.regression.robust.absolute_lines"
_SLOPES = "handful.families.regression.robust.slope_lines"
_ALIKE = "independent rows whose errors have one distribution"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LineModel(Model):
    view: ClassVar[str] = "handful.families.regression.robust"


@dataclass(frozen=True, kw_only=True)
class MeanSlopeOptions(Options):
    """Which slopes are averaged, and where the line is anchored.

    Args:
        through: For "mean-slope", the row, its label, or a point x,y for the line to pass.
        exclude: For "mean-slope", pairs of rows to leave out, such as "2-3", or "negative".
    """

    through: str | float | Sequence[float] | None = None
    exclude: str | Sequence[str] | None = None


def _method(name: str, find: Any, title: str, source: str, **others: Any) -> ModelMethod:
    described: dict[str, Any] = {"assumes": _ALIKE, "answers": frozenset({"fit", "slope"})} | others
    infer = partial(LineInference, find=find)
    return ModelMethod(name, infer, title=title, sources=(source,), **described)


def _kind(
    name: str, title: str, source: str, estimator: str, *methods: ModelMethod, **others: Any
) -> ModelKind:
    own = [
        replace(
            method,
            title=f"{title}, with {method.title}",
            sources=(source, *method.sources),
            counterpart=Counterpart(_LEAST_SQUARES.name, "normal errors, with no outliers"),
        )
        for method in methods
    ]
    return ModelKind(
        name=name,
        design=f'the robust line "{name}"',
        methods=(*own, *bootstrap_methods(), _LEAST_SQUARES),
        estimator=Lazy(estimator),
        result=LineModel,
        **others,
    )


# It answers no query of a line: it is there for second opinions and cross-checks.
_LEAST_SQUARES = replace(
    CLASSICAL,
    name="least-squares",
    answers=frozenset(),
    default_for=None,
    counterpart=None,
    batch=None,
)
_RANK_SCORE = _method(
    "rank-score",
    Lazy(f"{_ABSOLUTE}:by_rank_scores"),
    "rank-score intervals",
    "Koenker 1994",
    default_for=Lazy(f"{_ABSOLUTE}:has_bounded_rank_scores"),
)
_MEDIAN_T = _method(
    "t",
    Lazy(f"{_ABSOLUTE}:by_t"),
    "McKean and Schrader's intervals",
    "McKean & Schrader 1987",
    procedure=(
        "The scale was taken from the non-zero residuals, and the span of their order statistics "
        "was extended to zero if it did not reach it.",
    ),
)
_INTERCEPT = ("The intercept is the median of y less the slope times x.",)

LAD = _kind(
    "lad",
    "Least absolute deviations",
    "Barrodale & Roberts 1973",
    f"{_ABSOLUTE}:fit_lad",
    _RANK_SCORE,
    _MEDIAN_T,
)
BOSCOVICH = _kind(
    "boscovich",
    "Boscovich's line",
    "Koenker 2005",
    f"{_ABSOLUTE}:fit_boscovich",
    _RANK_SCORE,
    _MEDIAN_T,
)
THEIL_SEN = _kind(
    "theil-sen",
    "Theil-Sen line",
    "Theil 1950",
    f"{_SLOPES}:fit_theil_sen",
    _method(
        "permutation",
        partial(Lazy(f"{_SLOPES}:by_sen"), True),
        "Sen's interval",
        "Sen 1968",
        accepts=TESTS | COUNTS,
        default_for=Lazy(f"{_SLOPES}:is_countable"),
        procedure=_INTERCEPT,
    ),
    _method(
        "z",
        partial(Lazy(f"{_SLOPES}:by_sen"), False),
        "Sen's large-sample interval",
        "Sen 1968",
        procedure=_INTERCEPT,
    ),
)
MEAN_SLOPE = _kind(
    "mean-slope",
    "Mean of pairwise slopes",
    "Maire & Boscovich 1755",
    f"{_SLOPES}:fit_mean_slope",
    _method(
        "t",
        Lazy(f"{_SLOPES}:by_weights"),
        "t intervals",
        "Student 1908",
        assumes="independent rows, and normal errors with equal variances",
    ),
    options=MeanSlopeOptions,
)
