"""Do raters, or methods of measurement, agree?"""

from typing import Any, get_args

import numpy as np

from handful.core.errors import HandfulError
from handful.core.form import COUNTED, MANY, Ask, Example, Form, Shape
from handful.core.options import check_choice, check_number, check_share
from handful.core.registry import Lazy
from handful.core.result import Result
from handful.core.types import ColumnName, Missing
from handful.core.verb import Verb, spelled
from handful.data.choosing.options import with_data_options
from handful.data.table import Data
from handful.families.agreement.design import AgreementOptions, IccForm, Weights
from handful.families.agreement.methods import METHODS
from handful.families.agreement.reading import ratings

_MEASURES = tuple(method.measure for method in METHODS)


@with_data_options()
def agree(
    *raters: Any,
    data: Data = None,
    pair: ColumnName | None = None,
    measure: str | None = None,
    method: str | None = None,
    content: float | None = None,
    form: IccForm | None = None,
    average: bool = False,
    weights: Weights | None = None,
    error_ratio: float | None = None,
    missing: Missing = "drop",
    **shared: Any,
) -> Result:
    """Do raters, or methods of measurement, agree?

    Every rater must have rated the same subjects. Of two columns, the bias is the first minus the
    second, and a line has the first along x.

    Examples:
        >>> agree([[20, 5], [10, 15]]).estimate
        0.4

    Args:
        raters: A column's name or the values for each rater or method; a formula "score ~ rater";
            a matrix with a row for each subject; or a square table that counts subjects by two
            raters' categories.
        pair: With a formula, the column that names each subject.
        measure: "limits" (Bland-Altman; the default for two sets of numbers), "ratio" (the same
            as ratios), "icc" (the default for more), "kappa" (the default for labels), "deming"
            or "passing-bablok".
        content: The share of differences that the limits enclose: 0.95 unless given.
        form: Which ICC. "absolute" (the default) counts a rater's steady offset as disagreement;
            "consistency" forgives it; "one-way" is for subjects who each had different raters.
        average: The ICC of the mean of all the ratings, if that mean is what will be used.
        weights: For ordered categories, credit kappa for near misses: "linear" or "quadratic".
        error_ratio: For a Deming line, the error variance of x over that of y: 1 unless given.
        null: The value to test against: no bias, a slope of 1, or an ICC or kappa of 0.
    """
    for name, value, kind in (("form", form, IccForm), ("weights", weights, Weights)):
        if value is not None:
            check_choice(name, value, get_args(kind))
    if not isinstance(average, bool | np.bool_):
        raise HandfulError(f"`average` is True or False, not {average!r:.60}.")
    if error_ratio is not None:
        error_ratio = check_number("error_ratio", error_ratio, above=0)
    options = AgreementOptions.checked(
        content=None if content is None else check_share("content", content),
        form=form,
        average=average or None,
        weights=weights,
        error_ratio=error_ratio,
        **shared,
    )
    if measure is None and spelled(method) in _MEASURES:
        measure, method = method, None  # other programs call Deming's line a method
    measure = _implied_measure(options) if measure is None else spelled(measure) or measure
    if measure is not None:
        check_choice("measure", measure, _MEASURES)
    design = ratings(raters, data, pair, measure, missing)
    if method is None and design.levels and options.null:
        method = "score"  # permutations can test only that the raters are unrelated
    return VERB.pose(design, measure, method, options).ask()


def _implied_measure(options: AgreementOptions) -> str | None:
    if options.form or options.average:
        return "icc"
    return "kappa" if options.weights else "deming" if options.error_ratio else None


_MAIN = {
    "measure": Ask("How should agreement be measured?"),
    "weights": Ask("For ordered categories, do near misses earn credit?", blank="No"),
}

VERB = Verb(
    "agree",
    METHODS,
    cross_checked=True,
    scenarios=Lazy("handful.families.agreement.scenarios:scenarios"),
    examples=(
        "handful agree creatinine.csv plasma serum",
        "handful agree creatinine.csv serum plasma --measure passing-bablok",
        "handful agree diagnoses.csv",
        "handful agree vision.csv right left --count count --weights quadratic",
        'handful agree "20,5;10,15"',
    ),
    known_as={
        "bland-altman": "--measure limits",
        "icc": "--measure icc",
        "kappa": "--measure kappa",
        "deming": "--measure deming",
        "passing-bablok": "--measure passing-bablok",
    },
    form=Form(
        "Check agreement",
        (
            Shape(
                "Each rater or method has its own column",
                (Ask("Which columns should agree?", "anything", fewest=2, most=MANY),),
                {**_MAIN, "count": COUNTED},
                formula=False,
            ),
            Shape(
                "A column names the raters or methods",
                (Ask("What was rated or measured?", "anything"), Ask("By whom?", "groups")),
                {"pair": Ask("Which column names each subject?", "subjects", needed=True), **_MAIN},
            ),
        ),
        about="Do raters or methods agree? Bland-Altman limits, ICC, kappa and comparison lines.",
        examples=(
            Example("Creatinine in plasma and in serum", "creatinine.csv", (("plasma", "serum"),)),
        ),
    ),
    view="handful.families.agreement.view",
)
