"""Which of many outcomes differ?"""

from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.form import MANY, SAME_SUBJECTS, Ask, Form, Shape
from handful.core.notes import Note
from handful.core.options import check_choice
from handful.core.types import ColumnName, Level, Missing
from handful.core.verb import Verb, spelled
from handful.data.choosing.options import with_data_options
from handful.data.measuring.measurements import Declared
from handful.data.table import Data
from handful.families.screening import events, methods, several, yes_no
from handful.families.screening.adjusting import RULES, ScreenOptions, named
from handful.families.screening.design import Outcomes, many_outcomes
from handful.families.screening.result import Screening
from handful.numerics.adjustment import adjust_name

_MAX_LOOKED_AT = 200

VERB = Verb(
    "screen",
    (*methods.METHODS, *several.METHODS, *events.METHODS),
    examples=(
        'handful screen expression.csv ". ~ treatment" --method moderated-t',
        'handful screen expression.csv ". - age ~ treatment" --adjust max-t',
        'handful screen ants_headwidth.csv "weight + headwidth ~ species"',
    ),
    form=Form(
        "Screen many outcomes",
        (
            Shape(
                "Each outcome has its own column",
                (
                    Ask("Which outcomes were measured?", "anything", fewest=2, most=MANY),
                    Ask("Which column names the groups?", "groups"),
                ),
                {"pair": SAME_SUBJECTS, "control": Ask("Which group is the control?")},
            ),
        ),
        choices={"adjust": tuple(RULES)},
    ),
)


@with_data_options(without=("count",))
def screen(
    x: Any,
    y: Any = None,
    *,
    data: Data = None,
    method: str | None = None,
    adjust: str = "fdr",
    paired: bool = False,
    pair: ColumnName | None = None,
    control: Level = None,
    success: Level = None,
    missing: Missing = "drop",
    **shared: Any,
) -> Screening:
    """Which of many outcomes differ between groups, or within pairs?

    Each outcome gets a difference in means, its own interval and p-value, and a p-value adjusted
    for the number of outcomes. By default each is tested on its own, so their units may differ.
    On one scale, such as log expression, the moderated t (Smyth 2004) finds more. Three or more
    groups get an overall F test for each outcome, and yes/no outcomes an exact test.

    >>> treated = [[8.1, 3.0, 5.2], [8.4, 2.6, 5.9], [7.9, 3.3, 5.0]]
    >>> untreated = [[5.0, 2.9, 5.5], [5.6, 3.2, 4.9], [5.2, 2.5, 5.6]]
    >>> screen(treated, untreated).discoveries
    ['outcome 1']

    Args:
        x: "a + b ~ group", or ". ~ group" for every numeric column of `data` (". - age ~ group"
            leaves one out). Or the first group's values: a row for each unit, a column for each
            outcome.
        y: The second group's values, which are subtracted.
        method: "t", "welch", "hsu-scheffe", "moderated-t" or "permutation". Left out, a t test that
            suits the sizes, or with "max-t" the permutation test. Three or more groups: "f",
            "welch", "brown-forsythe", "hsu-scheffe" or "moderated-f". Yes/no outcomes: "barnard",
            "fisher", "mcnemar" or "chi-squared".
        adjust: "fdr" limits the share of discoveries that are false. "holm" and "max-t" limit the
            chance of any; "max-t" permutes, and gains power when outcomes are correlated. Also
            "bonferroni", "sidak", "holm-sidak" or "none".
        paired: The two groups are measurements of the same subjects, row by row.
        pair: The column that identifies each pair or subject.
        control: The baseline group. Left out, the first in sorted order.
        success: For outcomes that are labels, the event. Left out, yes, true, present or positive.
        null: The difference to test each outcome against. Left out, 0.
        missing: "drop" tests each outcome on the values that it has; "raise" refuses gaps.
    """
    adjust = adjust_name(adjust) or "fdr"
    check_choice("adjust", adjust, tuple(RULES))
    options = ScreenOptions.checked(adjust=adjust, **shared)
    if method is None and adjust == "max-t":
        method = "permutation"
    declared = Declared(paired=paired, pair=pair, control=control, missing=missing)
    design = many_outcomes(x, y, data, declared, success)
    if adjust == "max-t" and design.others:
        raise HandfulError('With three or more groups, give `adjust` as "holm" or "fdr".')
    design = _as_events(design, method, adjust)
    return Screening.of_whole(VERB.pose(design, None, method, options).ask())


def _as_events(design: Outcomes, method: str | None, adjust: str) -> Outcomes:
    """Outcomes that are all 0 or 1 are yes/no, unless a test of means is asked for."""
    for_events = {None, *(entry.name for entry in events.METHODS)}
    if spelled(method) not in for_events or adjust == "max-t":
        return design
    if all(map(yes_no.all_binary, design.samples)):
        return replace(design, events=True)
    if len(design.names) > _MAX_LOOKED_AT:
        return design
    values = np.concatenate(design.samples)
    binary = yes_no.are_binary(values) & (values == 0).any(0) & (values == 1).any(0)
    if not binary.any():
        return design
    text = (
        f"{named(design, binary)} only 0 and 1, and so would be better screened apart from the "
        "measurements, by exact tests."
    )
    return replace(design, exclusions=design.exclusions.noting(Note(text, "yes-no")))
