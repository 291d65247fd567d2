"""Do they move together?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from handful.core.errors import HandfulError
from handful.core.form import MANY, MEASURED, Ask, Form, Shape
from handful.core.method import COUNTS
from handful.core.options import Options
from handful.core.question import Question
from handful.core.registry import Lazy
from handful.core.result import Finding
from handful.core.types import ColumnName, Missing
from handful.core.verb import Verb, spelled
from handful.data.choosing.options import with_data_options
from handful.data.table import Data
from handful.families.correlation.design import Points
from handful.families.correlation.matrix.result import Correlations
from handful.families.correlation.methods import CORRELATIONS, QUANTITIES, RANK_FORMULAS
from handful.families.correlation.reading import PairedColumns, as_columns, points
from handful.numerics.adjustment import choose_adjustment
from handful.resampling.bootstrap.findings import TITLES

_MAX_PERMUTED_VARIABLES = 20
_MIN_FORMULA_ROWS = 30
_PERFECT = (
    "The ranks agreed perfectly, where Fisher's z is infinite, so formulas used a correlation half "
    "a swap of neighbours short of that."
)


@with_data_options()
def correlate(
    x: Any = None,
    y: Any = None,
    *others: Any,
    data: Data = None,
    measure: str | None = None,
    method: str | None = None,
    covariates: ColumnName | Sequence[ColumnName] | None = None,
    adjust: str | None = None,
    ordered: str | Sequence[str] | Mapping[str, Sequence[Any]] | None = None,
    missing: Missing = "drop",
    **shared: Any,
) -> Any:
    """Do they move together?

    Two variables give a `Result`. Three or more give every pair, as `Correlations`.

    Examples:
        >>> round(correlate([1, 2, 3, 4], [2, 5, 7, 20], measure="spearman").pvalue, 4)
        0.0833

    Args:
        x: A formula "y ~ x", a column's name, or the values of the first variable. Left out,
            every numeric column of `data`.
        y: The second column's name, or its values.
        others: Further columns, for a matrix.
        measure: "pearson" (the default), "spearman", "kendall" or "covariance".
        method: For "pearson" and "covariance": "t" (the default), "jackknife", "permutation" or
            "bootstrap". For ranks: "permutation" (the default up to 500 rows), "bootstrap", or
            the large-sample "t" (Spearman) or "z" (Kendall).
        covariates: Columns to allow for, which gives the partial correlation: "pearson" or
            "spearman", by "t" (the default) or "jackknife".
        adjust: For a matrix or `by`, how p-values allow for their number: "holm" (the default),
            "bonferroni", "sidak", "holm-sidak", "fdr" or "none".
        ordered: Columns of labels to rank, each with its order: "pain: none < mild < severe".
            An ordered categorical has its own.
        null: The value to test against: 0 by default.
    """
    options = Options.checked(**shared)
    if measure is None and spelled(method) in QUANTITIES:  # as R's cor.test has it
        measure, method = method, None
    words, data, covariates = as_columns((x, y, *others), data, covariates)
    pairs = None if words is None else PairedColumns.of(words, data, ordered, covariates, missing)
    if pairs is None or len(pairs.names) == 2:
        if adjust is not None:
            raise HandfulError(
                "`adjust` is for three or more variables, or for `by`. Leave it out."
            )
        design = points(x, y, data, missing, ordered) if pairs is None else pairs.design(0, 1)
        return _pose(design, measure, method, options).ask()
    crowded = len(pairs.names) > _MAX_PERMUTED_VARIABLES and len(pairs.table) >= _MIN_FORMULA_ROWS
    if crowded and not pairs.covariates and method is None and not COUNTS & {*options.given()}:
        # No affordable number of draws gives p-values fine enough for so many pairs.
        method = RANK_FORMULAS.get(spelled(measure) or "")
    return Correlations.of_pairs(
        pairs.names,
        lambda up, across: _pose(pairs.design(across, up), measure, method, options),
        choose_adjustment(adjust),
        options,
        [covariate.name for covariate in pairs.covariates],
    )


def _pose(design: Points, measure: str | None, method: str | None, options: Options) -> Question:
    question = VERB.pose(design, measure, method, options)
    if method is None and options.null and question.method.name == "permutation":
        # Permutations can test only that the variables are unrelated.
        question = VERB.pose(design, measure, RANK_FORMULAS[question.method.measure], options)
    return question


def _finish(question: Question, finding: Finding) -> Finding:
    method = question.method
    by_formula = method.measure in RANK_FORMULAS and method.name not in TITLES  # of bootstraps
    if by_formula and abs(finding.estimate or 0) >= 1:
        return replace(finding, procedure=(*finding.procedure, _PERFECT))
    if method.measure != "covariance" or finding.estimate is None:
        return finding
    n = question.design.n
    details = {"with_divisor_n": finding.estimate * (n - 1) / n, **finding.details}
    return replace(finding, details=details)


_QUESTIONS = {
    "measure": Ask("Which kind of correlation?"),
    "covariates": Ask("Is there anything to allow for?", "anything", most=MANY, blank="No"),
}

VERB = Verb(
    "correlate",
    CORRELATIONS,
    finish=_finish,
    cross_checked=True,
    scenarios=Lazy("handful.families.correlation.scenarios:scenarios"),
    examples=(
        'handful correlate stackloss.csv "stack_loss ~ water_temp"',
        "handful correlate stackloss.csv acid_conc stack_loss --measure kendall",
        'handful correlate stackloss.csv "stack_loss ~ water_temp" --covariates air_flow',
        "handful correlate stackloss.csv air_flow water_temp acid_conc",
        "handful correlate 1,2,3,4,5 2,1,4,3,7 --method permutation",
    ),
    view="handful.families.correlation",
    known_as={
        **dict.fromkeys(("cor", "corr", "correlation", "corrcoef", "pearson", "pearsonr"), ""),
        "spearmanr": "--measure spearman",
        "kendalltau": "--measure kendall",
    },
    form=Form(
        "Correlate measurements",
        (
            Shape(
                "Each has its own column",
                (MEASURED, Ask("What may move with it?", "numbers")),
                _QUESTIONS,
            ),
            Shape(
                "Every pair among several columns",
                (Ask("Which columns?", "numbers", fewest=3, most=MANY),),
                _QUESTIONS,
                formula=False,
            ),
        ),
    ),
)
