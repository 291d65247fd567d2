"""Whether an effect lies within a margin: two one-sided tests (Schuirmann 1987)."""

from dataclasses import replace
from typing import Any

from handful.core.errors import HandfulError, Remedy
from handful.core.notes import Note
from handful.core.options import check_number, check_several
from handful.core.question import Question
from handful.core.result import Equivalence, Finding, Interval, Result
from handful.numerics.grid import typed


def judged_at_margin(
    question: Question, finding: Finding, given: object, centre: float = 0.0
) -> Finding:
    """Judge equivalence by the question's own method; or non-inferiority, if it is `at_margin`.

    An overall test, which has no estimate, has each of its parts judged instead. For a single
    sample, the margin is measured from a target, `centre`.
    """
    if question.options.alternative != "two-sided":
        return _with_non_inferiority(question, finding)
    options, margin = question.effective_options, margin_of(given, question.method.ratio)
    margin = Interval(*(_shifted(end, centre) for end in margin))
    if question.method.measure == "function" and options.null != 0:
        raise HandfulError(
            'With a function, `margin` needs a difference, and `method` as "bootstrap". '
            "For a ratio, return its log."
        )
    if options.null != centre + question.method.ratio:
        raise HandfulError("`margin` sets its own two tests, so leave out `null`.")
    if finding.parts is not None and finding.estimate is None:
        rows = tuple(_judge_part(part, margin) for part in finding.parts.values())
        parts = replace(finding.parts, rows=rows, template=None)
        shown = {**finding.details, "margin": margin}
        return replace(finding, parts=parts, details=shown, equivalence=Equivalence(margin))
    sides = [
        question.with_options(null=end, alternative=side).find()
        for end, side in zip(margin, ("greater", "less"), strict=True)
    ]
    pvalue = max(side.pvalue or 1.0 for side in sides)
    details: dict[str, Any] = {"margin": margin, "equivalence_pvalue": pvalue}
    interval = None
    if sides[0].interval and sides[1].interval:
        interval = Interval(sides[0].interval.low, sides[1].interval.high)
        details["equivalence_interval"] = interval
    different = (finding.pvalue or 1.0) <= options.alpha
    conclusion = _conclusion(pvalue <= options.alpha, different)
    notes = finding.notes + _note(conclusion, different, finding.interval, margin)
    return replace(
        finding,
        equivalence=Equivalence(margin, pvalue, interval),
        conclusion=conclusion,
        details={**finding.details, **details},
        notes=notes,
    )


def at_margin(question: Question, given: object, centre: float = 0.0) -> Question:
    """The test of non-inferiority. The alternative says which direction is the better."""
    ratio, greater = question.method.ratio, question.options.alternative == "greater"
    ends = check_several("margin", given, check_number)
    if len(ends) != 1:
        limit = margin_of(given, ratio)[not greater]
    elif ratio and ends[0] > 0 and (ends[0] < 1 if greater else ends[0] > 1):
        limit = ends[0]
    elif not ratio and (ends[0] > 0 or (greater and ends[0] < 0)):
        limit = -abs(ends[0]) if greater else ends[0]
    else:
        example = ("0.8" if greater else "1.25") if ratio else "0.1"
        raise HandfulError(f"Here `margin` is the worst acceptable effect, such as {example}.")
    return question.with_options(null=_shifted(limit, centre))


def _with_non_inferiority(question: Question, finding: Finding) -> Finding:
    if finding.estimate is None:
        raise HandfulError("Non-inferiority is of one group to another. Keep two with `where`.")
    shown = (finding.pvalue or 1.0) <= question.options.alpha
    said = f"Non-inferiority was tested at a margin of {question.options.null:.12g}."
    return replace(
        finding,
        conclusion="non-inferior" if shown else "inconclusive",
        procedure=(*finding.procedure, said),
    )


def _shifted(end: float, centre: float) -> float:
    return float(typed(end) + typed(centre))


def margin_of(given: object, ratio: bool = False) -> Interval:
    ends = check_several("margin", given, check_number)
    if not ratio:
        if len(ends) == 1:
            ends = [-ends[0], ends[0]]
        if len(ends) != 2 or not ends[0] < 0 < ends[1]:
            raise HandfulError(
                "`margin` must be a positive number such as 0.5, or two that enclose 0."
            )
    elif len(ends) != 2 or not 0 < ends[0] < 1 < ends[1]:
        # One number could be a limit, a share or a percentage.
        raise HandfulError(
            "For a ratio, `margin` needs both limits, one below 1 and one above, such as 0.8 "
            "and 1.25.",
            remedies=(Remedy("From 0.8 to 1.25", {"margin": (0.8, 1.25)}),),
        )
    return Interval(*ends)


def _conclusion(equivalent: bool, different: bool) -> str:
    return "equivalent" if equivalent else "different" if different else "inconclusive"


def _note(
    conclusion: str, different: bool, interval: Interval | None, margin: Interval
) -> tuple[str, ...]:
    overlaps = interval is not None and interval.low < margin.high and interval.high > margin.low
    if conclusion == "inconclusive":
        text = "The data fit both no difference and one beyond the margin. More data are needed."
    elif conclusion == "equivalent" and different:
        text = "The groups differ, but by less than the margin. Report both."
    elif conclusion == "different" and overlaps:
        text = "The groups differ, but possibly by less than the margin: see the interval."
    else:
        return ()
    return (Note(text, "equivalence"),)


def _judge_part(part: Result, margin: Interval) -> Result:
    """Among several groups, by the simultaneous intervals."""
    if part.interval is None:
        raise HandfulError(
            "With several groups `margin` needs an interval for each pair: give "
            "`confidence_level`, and an `adjust` that has intervals."
        )
    low, high = part.interval
    equivalent = margin.low < low and high < margin.high
    return replace(part, conclusion=_conclusion(equivalent, not low <= (part.null or 0) <= high))
