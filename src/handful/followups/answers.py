"""The answers within a result that can be asked again."""

from collections.abc import Iterator
from typing import NamedTuple

from handful.core.errors import HandfulError
from handful.core.question import Question
from handful.core.result import Result
from handful.core.results import Results
from handful.followups.cross_check.result import CrossChecks
from handful.models.model import Model

MAX_ANSWERS = 8


class Answer(NamedTuple):
    name: str
    """Its name within the result; empty for a result that is one answer."""
    result: Result
    question: Question

    @property
    def prefix(self) -> str:
        return f"{self.name}: " if self.name else ""


def answers_in(result: object, follow_up: str) -> list[Answer]:
    """One answer, each of several, a design's terms, or a model's slopes."""
    if isinstance(result, CrossChecks):
        raise HandfulError(f"This is a cross-check. Give `{follow_up}` one of its answers instead.")
    if found := list(_answers(result, "")):
        return found
    if isinstance(result, Model):
        raise HandfulError(
            f'`{follow_up}` does not apply to a model of the kind "{result.model}". '
            "To see how well it predicts, use `validate`."
        )
    if isinstance(result, Result | Results):
        raise HandfulError(
            f"`{follow_up}` asks a question again, and this result is part of a larger one, or "
            "drawn from one, with no data of its own. Give it the whole answer, or ask about one "
            "outcome or two groups alone."
        )
    raise HandfulError(
        f"`{follow_up}` takes the result of a verb such as `compare`, `estimate` or `fit`; "
        f"got {type(result).__name__}."
    )


def first_few(answers: list[Answer]) -> tuple[list[Answer], tuple[str, ...]]:
    """Those that are checked, with a note if any are left out."""
    if len(answers) <= MAX_ANSWERS:
        return answers, ()
    note = (
        f"Only the first {MAX_ANSWERS} of {len(answers)} answers were checked. "
        f'For another, such as "{answers[MAX_ANSWERS].name}", give that one alone.'
    )
    return answers[:MAX_ANSWERS], (note,)


def _answers(result: object, name: str) -> Iterator[Answer]:
    if isinstance(result, Result) and result.estimate is None and result.terms is not None:
        yield from _answers(result.terms, name)
    elif isinstance(result, Result) and result.question is not None:
        yield Answer(name, result, result.question)
    elif isinstance(result, Model):
        slopes = Results.of({key: result.coefficients[key] for key in result.slopes})
        yield from list(_answers(slopes, name)) or _answers(result.coefficients, name)
    elif isinstance(result, Results):
        for key, row in zip(result.names, result.rows, strict=False):  # columns hold no questions
            yield from _answers(row, f"{name}: {key}" if name else key)
