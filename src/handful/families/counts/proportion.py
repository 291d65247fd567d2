"""How common is it?"""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, cast

from handful.core.errors import HandfulError
from handful.core.form import COUNTED, Ask, Form, Shape
from handful.core.options import check_count
from handful.core.question import Question
from handful.core.registry import Lazy
from handful.core.result import Finding, Result
from handful.core.types import ColumnName, Level, Missing
from handful.core.verb import Verb, spelled
from handful.data.choosing.options import with_data_options
from handful.data.table import Data, Table, as_table, column_of
from handful.families.counts.design.categories import (
    Categories,
    counted_categories,
    is_shares,
    is_typed,
    typed_categories,
)
from handful.families.counts.design.designs import MAX_CASES, Trials
from handful.families.counts.design.tally import Tally
from handful.families.counts.methods import goodness_of_fit
from handful.families.counts.methods.margins import CountOptions, posed_at_margin, with_margin
from handful.families.counts.methods.proportions import METHODS, with_allowed_outcomes


def _finish(question: Question[Any], finding: Finding) -> Finding:
    if isinstance(question.design, Categories):
        return goodness_of_fit.with_each_share(question, finding)
    return with_margin(question, with_allowed_outcomes(question, finding))


_NULL = Ask(
    "Is there a proportion to test against?",
    blank="No",
    hint="Or give a share for each category, such as 9, 3, 3, 1.",
)

VERB = Verb(
    "proportion",
    (*METHODS, *goodness_of_fit.METHODS),
    accepts=frozenset({"margin"}),
    tests_by_default=False,
    finish=_finish,
    cross_checked=True,
    scenarios=Lazy("handful.families.counts.scenarios:proportion_scenarios"),
    bayes_factor=Lazy("handful.families.counts.bayes_factors:methods"),
    examples=(
        "handful proportion 7 10 --null 0.5",
        "handful proportion 315,108,101,32 --null 9:3:3:1",
        "handful proportion titanic.csv survived",
        "handful proportion berkeley_admissions.csv admit --count count --success Admitted",
    ),
    known_as={"binom": "--method clopper-pearson", "goodness-of-fit": ""},
    view="handful.families.counts.view",
    form=Form(
        "Estimate a proportion",
        (
            Shape(
                "A column holds each outcome",
                (Ask("What was recorded?", "groups"),),
                {
                    "success": Ask("Which outcome do you want to count?"),
                    "count": COUNTED,
                    "null": _NULL,
                },
            ),
            Shape(
                "I will type the counts",
                (
                    Ask("How many had the outcome?", example="7"),
                    Ask("Out of how many?", example="10"),
                ),
                {"null": _NULL},
                formula=False,
            ),
            Shape(
                "I will type a count for each category",
                (Ask("The counts", example="315, 108, 101, 32"),),
                {"null": Ask("Which shares are expected?", needed=True, example="9, 3, 3, 1")},
            ),
        ),
    ),
)


@with_data_options()
def proportion(
    successes: Any = None,
    n: int | None = None,
    *,
    data: Data = None,
    success: Level = None,
    count: ColumnName | None = None,
    method: str | None = None,
    null: float | Sequence[float] | Mapping[Any, float] | None = None,
    margin: float | Sequence[float] | None = None,
    missing: Missing = "drop",
    **shared: Any,
) -> Result:
    """How common is it? A proportion with its interval, and a test if `null` is given.

    Trials must be independent, each with the same chance of success. The default (Blaker 2000)
    never covers less often than it claims, at any n.

    >>> round(proportion(7, 10, null=0.5).pvalue, 5)
    0.34375

    Args:
        successes: The number of successes; or each case's outcome, as a list or a column's name.
            With shares as `null`, it may be a count for each category.
        n: The number of trials, when `successes` is a number.
        success: The outcome to count. Left out, the second of two in sorted order (1, True, yes).
        count: A column that says how many cases each row stands for.
        method: "blaker", "clopper-pearson", "mid-p", "wilson" or "z". For shares:
            "multinomial" (exact) or "chi-squared"; with no `null`, the shares are equal.
        null: The proportion to test against, such as 0.5. Or, to test goodness of fit, the
            expected share of each category in sorted order or by name: [9, 3, 3, 1].
        margin: Test that the proportion is within this distance of `null` (equivalence), or with
            an `alternative`, that it is not worse by this much (non-inferiority).
    """
    options = CountOptions.checked(
        null=None if is_shares(null) else cast(float | None, null), margin=margin, **shared
    )
    design: Trials | Categories
    if is_shares(null) or (null is None and spelled(method) in goodness_of_fit.NAMES):
        if n is not None or success is not None or isinstance(successes, Real):
            raise HandfulError(
                "To test goodness of fit, give a column or a list of counts, such as "
                "315,108,101,32, and no `success`."
            )
        if data is None and count is None and is_typed(successes, null):
            design = typed_categories(successes, null)
        else:
            table, outcome = _cases(successes, data)
            design = counted_categories(Tally(table, None, None, count, missing), outcome, null)
    elif isinstance(successes, Real) or n is not None:
        design = _from_counts(successes, n, data=data, success=success, count=count)
    else:
        table, outcome = _cases(successes, data)
        design = Tally(table, success, None, count, missing).trials(outcome)
    return posed_at_margin(VERB.pose(design, None, method, options)).ask()


def _from_counts(successes: Any, n: object, **for_cases: object) -> Trials:
    if not isinstance(successes, Real):
        raise HandfulError(
            "With `n`, give the number of successes. For outcomes case by case, leave out `n`."
        )
    if n is None:
        raise HandfulError("Give the number of trials too, as in `proportion(7, 10)`.")
    for option, value in for_cases.items():
        if value is not None:
            raise HandfulError(f"`{option}` is for rows of cases, not for counts. Leave it out.")
    trials = check_count("n", n, 1, MAX_CASES)
    found = check_count("successes", successes, 0, MAX_CASES)
    if found > trials:
        raise HandfulError(
            f"There cannot be {found:,} successes in {trials:,} trials. Give the successes first."
        )
    return Trials.of(found, trials)


def _cases(outcomes: Any, data: Data) -> tuple[Table, str]:
    if outcomes is None:
        raise HandfulError(
            "Give the numbers of successes and trials, or name a column of outcomes."
        )
    if isinstance(outcomes, str):
        table = as_table(data)
        if "~" in outcomes and table.find(outcomes) is None:
            raise HandfulError("`proportion` takes one column. To compare groups, use `crosstab`.")
        return table, outcomes
    if data is not None:
        raise HandfulError("With `data`, name the column that holds the outcomes.")
    column = column_of(outcomes, "outcome")
    if len(column.cells) == 2 and column.kind == "number" and (column.numbers > 1).any():
        first, second = column.cells
        raise HandfulError(
            f"A list holds each case's outcome. For {first} successes in {second} trials, give "
            f"the two numbers apart: `proportion({first}, {second})`."
        )
    return Table.of(column), column.name
