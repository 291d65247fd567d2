"""Notes that several methods share."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

from handful.core.options import Options

if TYPE_CHECKING:
    from handful.core.result import Finding


class Note(str):
    """A note whose kind code can ask for, without reading its prose."""

    code: str
    procedure: str
    """What a methods paragraph should say of it, if anything."""

    def __new__(cls, text: str, code: str = "", procedure: str = "") -> Self:
        note = super().__new__(cls, text)
        note.code, note.procedure = code, procedure
        return note


FLOOR = "floor"
BORDERLINE = "borderline"
OPEN_END = "open-end"
DIFFERENT_RULES = "different-rules"
WHERE = "where"
LEFT_OUT = "left-out"
NO_ANSWER = "no-answer"

_NEAR = 3
"""A p-value within this factor of the level is borderline."""


def code_of(note: str) -> str:
    return note.code if isinstance(note, Note) else ""


def floor_note(
    smallest_pvalue: float, options: Options, subject: str, remedy: str = ""
) -> tuple[str, ...]:
    """Say so when the design could never have reached the level.

    `subject` is the design in words ("5 pairs"); `remedy` is one that could ("6").
    """
    if smallest_pvalue <= options.alpha:
        return ()
    ending = f"{remedy} could reach {options.alpha:g}" if remedy else "more data are needed"
    return (
        Note(
            f"With {subject} this test cannot give p below {smallest_pvalue:.3g}, "
            f"however large the effect; {ending}.",
            FLOOR,
        ),
    )


def holding_null(finding: "Finding", options: Options) -> "Finding":
    """Extend an interval that is not the test's own, lest it exclude a null that the test keeps."""
    null, interval, pvalue = options.null, finding.interval, finding.pvalue
    if null is None or interval is None or pvalue is None or pvalue <= options.alpha:
        return finding
    if interval.low <= null <= interval.high:
        return finding
    extended = interval._replace(low=min(interval.low, null), high=max(interval.high, null))
    said = f"The interval was extended to {null:g}, which the test did not reject."
    return replace(finding, interval=extended, procedure=(*finding.procedure, said))


def disagreement_note(finding: "Finding", options: Options) -> tuple[str, ...]:
    """Say so when the interval and the p-value point different ways."""
    interval, null = finding.interval, options.null
    pvalue = finding.pvalue if finding.adjusted_pvalue is None else finding.adjusted_pvalue
    if interval is None or pvalue is None or null is None:
        return ()
    inside = interval.low <= null <= interval.high
    if inside != (pvalue <= options.alpha) or abs(pvalue - options.alpha) < 1e-9 * options.alpha:
        return ()
    if inside and null in interval:
        # The values that a discrete test keeps may form an open interval, which prints as closed.
        text = (
            f"The interval ends exactly at {null:g}, as happens with tied values. The test rejects "
            f"{null:g} itself, so read that end as left out."
        )
        return (Note(text, OPEN_END),)
    if inside:
        reason = f"The test rejects {null:g} although the interval holds it"
    else:
        reason = f"The test does not reject {null:g} although the interval leaves it out"
    if options.alpha / _NEAR <= pvalue <= options.alpha * _NEAR:
        return (Note(f"{reason}. Treat the result as borderline, and report both.", BORDERLINE),)
    advice = "They rest on different assumptions: report both, and name the method of each."
    return (Note(f"{reason}. {advice}", DIFFERENT_RULES),)
