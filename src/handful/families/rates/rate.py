"""How often does it happen?"""

from typing import Any

from handful.core.errors import HandfulError
from handful.core.form import CONTROL, Ask, Example, Form, Shape
from handful.core.options import check_number
from handful.core.registry import Lazy
from handful.core.result import Result
from handful.core.types import ColumnName, Level, Missing
from handful.core.verb import Verb
from handful.data.choosing.options import with_data_options
from handful.data.table import Data, as_table
from handful.data.typed import literal
from handful.families.rates.design import from_numbers, from_table, restated
from handful.families.rates.methods import METHODS, RateOptions

_PER = Ask("Give rates per how many units?", blank="1", example="1000")

VERB = Verb(
    "rate",
    METHODS,
    cross_checked=True,
    scenarios=Lazy("handful.families.rates.scenarios:scenarios"),
    view="handful.families.rates",
    examples=(
        "handful rate 7 12.5",
        "handful rate 11,23 800,3011 --per 1000",
        'handful rate insect_sprays.csv "count ~ spray" --control C',
        "handful rate ships.csv incidents --exposure service --per 1000",
    ),
    known_as={"poisson": "--method exact", "incidence": "", "rate-ratio": "", "irr": ""},
    form=Form(
        "Estimate or compare rates of events",
        (
            Shape(
                "A row for each subject, or for each group",
                (
                    Ask("How many events were there?", "numbers", named="event|count|case"),
                    Ask("What differs between the groups?", "groups", fewest=0),
                ),
                {
                    "exposure": Ask(
                        "In how much time, or area, were they counted?",
                        "numbers",
                        blank="The same for every row",
                        named="year|month|day|time|exposure|area",
                    ),
                    "control": CONTROL,
                    "per": _PER,
                },
            ),
            Shape(
                "I will type the totals",
                (
                    Ask("How many events, in one group or two?", example="11, 23"),
                    Ask("In how much time?", example="800, 3011"),
                ),
                {"per": _PER},
                formula=False,
            ),
        ),
        examples=(Example("Insects left by six sprays", "insect_sprays.csv", ("count", "spray")),),
    ),
)


@with_data_options(without=("exact", "n_resamples", "rng"))
def rate(
    events: Any = None,
    time: Any = None,
    *,
    data: Data = None,
    exposure: ColumnName | float | None = None,
    per: float | None = None,
    unit: ColumnName | None = None,
    control: Level = None,
    method: str | None = None,
    adjust: str | None = None,
    null: float | None = None,
    missing: Missing = "drop",
    **shared: Any,
) -> Result:
    """How often does it happen? A rate of events, or the ratio of rates between groups.

    One row for each group gives totals, and exact Poisson answers. Several rows are subjects, and
    the answer is widened by as much as they differ (overdispersion).

    Examples:
        >>> [round(limit, 4) for limit in rate(10, 24.35).interval]
        [0.1969, 0.7553]

    Args:
        events: "events ~ group", or a column of counts. Or typed: one total; two groups' totals,
            of which the second is the baseline; three or more subjects' counts; or a list of
            those for each group.
        time: The `exposure`, given after typed counts.
        exposure: The time, area or size in which the events were counted: a column, or numbers.
            Left out, each row counts as 1.
        per: Give rates, and take `null`, per this many units of exposure, such as 1000.
        unit: A column that names each subject. Its rows are summed.
        control: The group with which the others are compared.
        method: "korn-graubard" (the default for subjects), "exact" (for totals; R's poisson.test),
            "central", "blaker", "mid-p" or "quasi-poisson".
        adjust: How several comparisons allow for their number: "holm" (the default),
            "bonferroni", "sidak", "holm-sidak", "fdr" or "none".
        null: The rate to test against; or the ratio, which is 1 by default.
    """
    null = None if null is None else check_number("null", null, above=0)
    options = RateOptions.checked(null=null, adjust=adjust, **shared)
    if time is not None and exposure is not None:
        raise HandfulError("The exposure is given twice. Leave out `exposure`.")
    given = exposure if time is None else time
    if isinstance(events, str):
        table = as_table(data)
        if isinstance(given, str) and table.find(given) is None:
            given = literal(given)
        design = from_table(events, table, given, unit, missing)
    elif events is None or data is not None or unit is not None:
        raise HandfulError(
            'Name a column of counts in `data`, as in "events ~ group", or type the events and '
            "their exposure, as in `rate(7, 12.5)`."
        )
    else:
        design = from_numbers(events, literal(given) if isinstance(given, str) else given)
    return VERB.pose(restated(design, per, control), None, method, options).ask()
