"""Do other methods agree? Does one row decide it?"""

from dataclasses import replace
from itertools import islice

from handful.core.calls import recorded
from handful.core.errors import HandfulError
from handful.core.method import Method
from handful.core.question import Question
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.verb import Verb
from handful.data.labels import abridged, grouped
from handful.followups.answers import answers_in, first_few
from handful.followups.cross_check.result import CrossChecks
from handful.models.model import Model
from handful.numerics.cost import Cost, allowance
from handful.numerics.progress import track
from handful.render import numbers

MAX_CASES = 500

_PLAN = "Report the method that was planned, and say that the conclusion depends on it."


@recorded
def cross_check(result: Result | Results | Model) -> CrossChecks:
    """Do other methods agree? Does one row decide it?

    Asks the same question by the other suitable methods, then again without each case in turn.
    This shows how fragile an answer is; it is not a menu from which to pick a p-value.

    Args:
        result: A verb's answer, several of them, or a model, whose slopes are each checked.
    """
    answers, notes = first_few(answers_in(result, "cross_check"))
    checks = [(answer, _check(answer.result, answer.question)) for answer in answers]
    if answers[0].result is result:
        return checks[0][1]
    # A note that holds for several answers is given once.
    said = grouped((note, a.name) for a, found in checks for note in found.notes)
    return CrossChecks.of(
        {a.prefix + name: row for a, found in checks for name, row in found.items()},
        title=f"Cross-check of {result.title or answers[0].result.title}",
        notes=(*(f"{', '.join(names)}: {note}" for note, names in said.items()), *notes),
        deciding=tuple(dict.fromkeys(case for _, found in checks for case in found.deciding)),
        each={answer.name: found for answer, found in checks},
    )


def _check(result: Result, question: Question) -> CrossChecks:
    if not question.verb.cross_checked:
        raise HandfulError(
            f"`cross_check` does not apply to the answers of `{question.verb.name}`."
        )
    answers, notes = {result.method: result}, []
    others = _other_methods(question)
    for name, method in track(others.items(), "Other methods", len(others)):
        try:
            answers[name] = question.with_options(exact=None).with_method(method).ask()
        except HandfulError as error:
            notes.append(f'"{name}" gave no answer. {error}')
    alpha = question.options.alpha
    agreement = _same_conclusion(answers) if result.conclusion else _agreement(answers, alpha)
    influence, deciding, most_moving = _leave_one_out(question, result)
    return CrossChecks.of(
        answers | most_moving,
        title=f"Cross-check of {result.title}",
        notes=(*agreement, *influence, *notes),
        deciding=deciding,
        without=next(iter(most_moving), None),
    )


def _other_methods(question: Question) -> dict[str, Method]:
    own = question.method
    others: dict[str, Method] = {}
    for method in question.verb.suitable(question.design):
        if method.pair_by_pair != own.pair_by_pair:  # their p-values answer different questions
            continue
        if not method.cross_checked or method == own:
            continue
        if method.measure == own.measure:
            name = method.name
        elif {own.measure, method.measure} <= set(question.verb.comparable_measures):
            name = method.measure
        else:
            continue
        if name != own.name and not question.with_method(method).unused_options():
            others.setdefault(name, method)
    return others


def _agreement(answers: dict[str, Result], alpha: float) -> tuple[str, ...]:
    """A method that could never have reached the level is no evidence against one that did."""
    tested = {name: answer for name, answer in answers.items() if answer.pvalue is not None}
    below = [name for name, answer in tested.items() if (answer.pvalue or 0) <= alpha]
    unable = [name for name, answer in tested.items() if (answer.smallest_pvalue or 0) > alpha]
    if len(tested) < 2:
        return ()
    if len(below) in (0, len(tested)):
        return (f"Every method gives p {'at most' if below else 'above'} {alpha:g}.",)
    excuse = f" With so few data, {', '.join(unable)} could not reach it." if unable else ""
    if len(below) + len(unable) == len(tested):
        return (
            f"Every method that can reach p = {alpha:g} does.{excuse} "
            "The conclusion rests on the assumptions of the others: check them.",
        )
    return (
        f"The methods disagree: only {', '.join(below)} reached p = {alpha:g}.{excuse} {_PLAN}",
    )


def _same_conclusion(answers: dict[str, Result]) -> tuple[str, ...]:
    """With a margin, the conclusion is what matters, not the p-value for no difference."""
    reaching = grouped((answer.conclusion, name) for name, answer in answers.items())
    if len(reaching) == 1:
        return (f'Every method concludes "{next(iter(reaching))}".',) if len(answers) > 1 else ()
    verdicts = "; ".join(
        f'"{verdict}" by {", ".join(names)}' for verdict, names in reaching.items()
    )
    return (f"The methods disagree: {verdicts}. {_PLAN}",)


def _deciding_pvalue(finding: Finding, equivalent: bool) -> float | None:
    return finding.equivalence.pvalue if equivalent and finding.equivalence else finding.pvalue


def _leave_one_out(
    question: Question, result: Result
) -> tuple[tuple[str, ...], tuple[str, ...], dict[str, Result]]:
    """A note, the cases whose absence changes the conclusion, and the most telling such answer."""
    count = sum(1 for _ in islice(question.design.leave_one_out(), MAX_CASES + 1))
    if count > MAX_CASES:
        return (f"Leaving out each case in turn is skipped above {MAX_CASES} cases.",), (), {}
    tested, equivalent = result.pvalue is not None, result.conclusion == "equivalent"
    quick = question.with_options(exact=None if question.options.exact else question.options.exact)
    values: dict[str, float] = {}
    with allowance(Cost(5 / max(count, 5), 5e8)):
        for name, design in track(question.design.leave_one_out(), "Leaving out each", count):
            try:
                smaller = quick.with_design(design).with_options(confidence_level=None)
                found = smaller.ask() if equivalent else smaller.find()
            except HandfulError:
                continue
            value = _deciding_pvalue(found, equivalent) if tested else found.estimate
            if value is not None:
                values[name] = value
    if not values:
        return (), (), {}
    alpha = question.options.alpha
    observed = (_deciding_pvalue(result, equivalent) if tested else result.estimate) or 0.0
    deciding = tuple(n for n, p in values.items() if tested and (p <= alpha) != (observed <= alpha))
    chosen = max(deciding or values, key=lambda name: abs(values[name] - observed))
    design = next(design for name, design in question.design.leave_one_out() if name == chosen)
    try:
        without = {f"without {chosen}": replace(quick, design=design).ask()}
    except HandfulError:
        without = {}
    note = _influence_note(values, deciding, tested, alpha, count)
    note += " These p-values are for equivalence." if equivalent else ""
    return (note,), deciding, without


def _influence_note(
    values: dict[str, float], deciding: tuple[str, ...], tested: bool, alpha: float, count: int
) -> str:
    low, high = min(values.values()), max(values.values())
    unanswered = (
        f" Without {count - len(values)} of them there is no answer." if count > len(values) else ""
    )
    if not tested:
        return f"Without any one case the estimate is {numbers.span(low, high)}.{unanswered}"
    spread = f"p runs from {numbers.pvalue(low)} to {numbers.pvalue(high)}"
    if not deciding:
        return f"No single case decides it: leaving out each in turn, {spread}.{unanswered}"
    return (
        f"Leaving out one case ({abridged(deciding, 6)}) moves p across {alpha:g}; {spread}. "
        f"Check those data, and report the answer as fragile.{unanswered}"
    )


VERB = Verb("cross_check", command=False)
