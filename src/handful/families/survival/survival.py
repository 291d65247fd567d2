"""How long until the event, and does that differ between groups?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.core.errors import HandfulError
from handful.core.form import CONTROL, Ask, Example, Form, Shape
from handful.core.options import check_number
from handful.core.question import Question
from handful.core.registry import Lazy
from handful.core.result import Finding, Result
from handful.core.types import ColumnName, Level, Missing
from handful.core.verb import Verb, spelled
from handful.data.choosing.options import with_data_options
from handful.data.table import Data, as_table
from handful.families.survival.design import Lifetimes, read_lifetimes
from handful.families.survival.events import EVENT_NAMES, TIME_NAMES
from handful.families.survival.hazard_ratio import with_hazard_ratio
from handful.families.survival.methods import METHODS
from handful.families.survival.options import SurvivalOptions
from handful.numerics.adjustment import adjust_name

EACH_GROUP, CURVES = "Each group", "Kaplan-Meier estimates"


@with_data_options()
def survival(
    formula: str,
    *,
    data: Data = None,
    event: ColumnName | None = None,
    event_value: Level = None,
    measure: str | None = None,
    at: float | None = None,
    method: str | None = None,
    block: ColumnName | None = None,
    control: Level = None,
    adjust: str | None = None,
    missing: Missing = "drop",
    **shared: Any,
) -> Result:
    """How long until the event, and does that differ between groups?

    Kaplan-Meier curves, with the log-rank test and the hazard ratio. A subject who was last seen
    without the event is censored, and counts as at risk until then.

    Examples:
        >>> mice = dict(days=[3, 5, 6, 8, 9, 12, 14, 14], died=[1, 1, 1, 1, 1, 1, 0, 0])
        >>> mice["drug"] = ["no"] * 4 + ["yes"] * 4
        >>> round(survival("days ~ drug", data=mice, event="died").pvalue, 4)
        0.0286

    Args:
        formula: "time ~ group", or for one group, the column of times.
        event: The column that says whether each time ended in the event: 1 or 0, yes or no, dead
            or alive. Left out, every time is an event, unless it is written like ">30".
        event_value: The value of `event` that means the event, where the codes do not show it.
        measure: "hazard-ratio" (the default for groups), "median" (for one group), "survival" or
            "restricted-mean". Between groups, the last three are differences.
        at: The time for "survival", or the horizon for "restricted-mean", which by default is the
            latest time to which every curve is known.
        block: The column of sites, litters or batches (strata) within which groups are compared.
        control: The group with which the others are compared.
        adjust: How pairs among three or more groups allow for their number: "holm" (the default),
            "bonferroni", "sidak", "holm-sidak", "fdr" or "none".
        null: The value against which a median, survival or restricted mean is tested.
    """
    options = SurvivalOptions.checked(
        at=None if at is None else check_number("at", at, above=0),
        adjust=adjust_name(adjust),
        **shared,
    )
    if not isinstance(formula, str):
        raise HandfulError('Give a formula such as "days ~ group", with `data` and `event`.')
    design = read_lifetimes(
        formula,
        as_table(data),
        event=event,
        event_value=event_value,
        block=block,
        control=control,
        missing=missing,
    )
    measure = "survival" if measure is None and at is not None else measure
    if spelled(measure) in ("survival", "restricted-mean"):
        options = replace(options, at=_time(design, spelled(measure), options.at))
    return VERB.pose(design, measure, method, options).ask()


def _time(design: Lifetimes, measure: str | None, at: float | None) -> float:
    known, label = min(zip((c.known_until for c in design.curves), design.labels, strict=True))
    if at is None and measure == "survival":
        raise HandfulError("Give the time at which survival is wanted as `at`.")
    if at is None:
        return check_number("at", min(known, float(design.times.max())), above=0)
    if at > known:
        whose = f' of "{label}"' if design.factor else ""
        raise HandfulError(
            f"Follow-up{whose} ends at {known:g}, so the data cannot show survival at {at:g}. "
            f"Give `at` as {known:g} or less."
        )
    return at


def _finish(question: Question[Lifetimes], finding: Finding) -> Finding:
    design, options = question.design, SurvivalOptions.of(question.options)
    if question.method.ratio and options.confidence_level is None:
        finding = _with_ratios(finding, design, options)
    details: dict[str, Any] = {"event": design.event or None, "at": options.at}
    tables = {CURVES: _curves(design)}
    if design.factor and question.method.measure != "hazard-ratio":
        tables = {EACH_GROUP: _each_group(question), **tables}
    if options.at is not None:
        when = "at" if question.method.measure == "survival" else "up to"
        finding = replace(finding, quantity=f"{question.method.quantity} {when} {options.at:g}")
    return replace(finding, details=details, tables=tables)


def _with_ratios(finding: Finding, design: Lifetimes, options: SurvivalOptions) -> Finding:
    pairs = [design.two_of(*two) for two in design.contrasts]
    if finding.parts is None:
        return with_hazard_ratio(finding, pairs[0], options)
    rows = [
        with_hazard_ratio(*each, options) for each in zip(finding.parts.rows, pairs, strict=True)
    ]
    return replace(finding, parts=replace(finding.parts, rows=rows))


def _each_group(question: Question[Lifetimes]) -> Columns:
    """The measure in each group alone, by its default method."""
    design, found = question.design, []
    options = question.with_options(null=None, alternative="two-sided").options
    for group, label in enumerate(design.labels):
        own = design.take(design.groups == group)
        own = replace(own, groups=0 * own.groups, labels=(label,), contrasts=())
        found.append(VERB.choose(own, question.method.measure).run(own, options))
    low, high = zip(*(each.interval or (math.nan, math.nan) for each in found), strict=True)
    estimates = [each.estimate for each in found]
    names = [design.factor or "", "estimate", "low", "high"]
    return side_by_side(names, [design.labels, estimates, low, high])


def _curves(design: Lifetimes) -> Columns:
    names = ["time", "at risk", "events", "censored", "survival"]
    each = [(c.times, c.at_risk, c.events, c.censored, c.survival) for c in design.curves]
    columns = [np.concatenate(parts).tolist() for parts in zip(*each, strict=True)]
    if not design.factor:
        return side_by_side(names, columns)
    labels = np.repeat(design.labels, [len(curve.times) for curve in design.curves]).tolist()
    return side_by_side([design.factor, *names], [labels, *columns])


VERB = Verb(
    "survival",
    METHODS,
    finish=_finish,
    view="handful.families.survival.view",
    cross_checked=True,
    scenarios=Lazy("handful.families.survival.scenarios:scenarios"),
    known_as=dict.fromkeys(("kaplan-meier", "log-rank", "logrank", "survfit", "survdiff"), ""),
    examples=(
        'handful survival leukaemia.csv "weeks ~ therapy" --event relapsed',
        'handful survival leukaemia.csv "weeks ~ therapy" --event relapsed --at 30',
        "handful survival leukaemia.csv weeks --event relapsed --measure restricted-mean",
    ),
    form=Form(
        "Compare survival",
        (
            Shape(
                "A row for each subject",
                (
                    Ask("How long was each followed?", "numbers", named=TIME_NAMES),
                    Ask("Which column names the groups?", "groups", fewest=0),
                ),
                {
                    "event": Ask(
                        "Which column says that the event happened?",
                        "two values",
                        needed=True,
                        named=f"{EVENT_NAMES}|relaps|recur|progress",
                    ),
                    "measure": Ask("What do you want to estimate?"),
                    "at": Ask("At what time?", hint="For survival, or the restricted mean."),
                    "control": CONTROL,
                },
            ),
        ),
        about="Times to death, relapse or failure: Kaplan-Meier curves and the log-rank test.",
        examples=(
            Example(
                "Remission of leukaemia",
                "leukaemia.csv",
                ("weeks", "therapy"),
                {"event": "relapsed"},
            ),
        ),
    ),
)
