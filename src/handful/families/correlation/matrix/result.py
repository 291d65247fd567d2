"""A correlation for each pair of variables, with p-values adjusted for the number of pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np

from handful.core.deferred import pd
from handful.core.errors import HandfulError
from handful.core.notes import BORDERLINE, FLOOR, LEFT_OUT, NO_ANSWER, Note, code_of
from handful.core.options import Options, check_choice
from handful.core.question import Question
from handful.core.result import Result, SecondOpinion
from handful.core.results import Results
from handful.core.types import Floats
from handful.data.exclusions import counted
from handful.data.labels import grouped
from handful.numerics.adjustment import Adjustment, adjusted, family_floor_note
from handful.numerics.cost import shared_budget
from handful.numerics.progress import track

MAX_VARIABLES = 200
_MAX_FULLY_DRAWN = 15  # pairs
_DRAWS_PER_PAIR = 400  # so that an adjusted p-value can fall to 1 / 400


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Correlations(Results):
    """A `Result` for each pair. `found["a", "b"]` reads one, in either order."""

    view: ClassVar[str] = "handful.families.correlation.matrix"

    variables: Sequence[str]
    rule: Adjustment
    options: Options

    @classmethod
    def of_pairs(
        cls,
        variables: Sequence[str],
        pose: Callable[[int, int], Question],
        rule: Adjustment,
        options: Options,
        covariates: Sequence[str],
    ) -> Self:
        if len(variables) > MAX_VARIABLES:
            raise HandfulError(f"A matrix takes at most {MAX_VARIABLES} variables. Name fewer.")
        pairs = list(combinations(range(len(variables)), 2))
        questions = [pose(first, second) for first, second in pairs]
        if len(pairs) > _MAX_FULLY_DRAWN and options.exact is None and options.n_resamples is None:
            questions = [_economical(question, len(pairs)) for question in questions]
        rows = _answers(questions, rule, options)
        if all(row.estimate is None for row in rows):
            raise HandfulError(rows[0].notes[0])
        names = [f"{variables[first]} and {variables[second]}" for first, second in pairs]
        adjusted_for = f", adjusted for {', '.join(covariates)}" if covariates else ""
        return cls(
            names=names,
            rows=rows,
            title=f"Correlations among {counted(len(variables), 'variable')}{adjusted_for}",
            notes=(*family_floor_note(rows, rule, options), *_notes(names, rows)),
            variables=variables,
            rule=rule,
            options=options,
        )

    def __getitem__(self, name: str | tuple[str, str]) -> Result:
        if isinstance(name, tuple):
            name = " and ".join(name if " and ".join(name) in self else name[::-1])
        return super().__getitem__(name)

    @property
    def answered(self) -> list[Result]:
        return [row for row in self.rows if row.estimate is not None]

    @property
    def discoveries(self) -> list[str]:
        """The pairs whose adjusted p-value is at most 1 minus the confidence level."""
        return [n for n, row in self.items() if (row.adjusted_pvalue or 1) <= self.options.alpha]

    def square(self, field: str) -> Floats:
        """One field of every pair, with NaN on the diagonal."""
        cells = np.full((len(self.variables),) * 2, np.nan)
        upper = np.triu_indices(len(cells), 1)
        values = np.array([getattr(row, field) for row in self.rows], float)
        cells[upper] = cells[upper[::-1]] = values
        return cells

    def matrix(self, field: str = "estimate") -> "pd.DataFrame":
        """A square frame of each pair's "estimate", "pvalue", "adjusted_pvalue" or "n"."""
        check_choice("field", field, ("estimate", "pvalue", "adjusted_pvalue", "n"))
        cells = self.square(field)
        if field == "estimate" and self.answered[0].measure != "covariance":
            np.fill_diagonal(cells, 1.0)
        return pd.DataFrame(cells, list(self.variables), list(self.variables))

    @cached_property
    def second_opinion(self) -> dict[str, SecondOpinion]:
        """Every pair by the first pair's counterpart, and adjusted alike."""
        if (first := self.answered[0].second_opinion) is None or not first.result.question:
            return {}
        method, alpha = first.result.question.method, self.options.alpha
        questions: list[Any] = [row.question for row in self.rows]
        questions = [q.with_options(exact=None, n_resamples=None) for q in questions]
        others = _answers([q.with_method(method) for q in questions], self.rule, self.options)
        found = {}
        for name, own, other in zip(self.names, self.rows, others, strict=True):
            if own.adjusted_pvalue and other.adjusted_pvalue:
                able = max(own.smallest_pvalue or 0, other.smallest_pvalue or 0) <= alpha
                split = (own.adjusted_pvalue <= alpha) != (other.adjusted_pvalue <= alpha)
                found[name] = SecondOpinion(other, first.assumption, split and able)
        return found


def _economical(question: Question, pairs: int) -> Question:
    """Fewer draws for each of many pairs, yet enough to survive their adjustment."""
    if question.method.name != "permutation":
        return question
    draws = min(max(_DRAWS_PER_PAIR * pairs, 10_000), 100_000) - 1
    return question.with_options(n_resamples=draws, counts_first=True)


def _answers(questions: Sequence[Question], rule: Adjustment, options: Options) -> list[Result]:
    """The pairs share one budget for counting. One with no p-value is no part of the family."""
    with shared_budget(options.exact, len(questions)):
        rows = list(map(_answer, track(questions, "Pairs", len(questions))))
    tested = [row for row in rows if row.pvalue is not None]
    changed = iter(adjusted(rule, tested))
    return [row if row.pvalue is None else next(changed) for row in rows]


def _answer(question: Question) -> Result:
    try:
        return question.ask()
    except HandfulError as error:
        design, notes = question.design, (Note(str(error), NO_ANSWER),)
        return Result(title=design.title, n=design.n, notes=notes, question=question)


def _notes(names: Sequence[str], rows: Sequence[Result]) -> list[str]:
    """Each note once, with the pairs that it concerns. Gaps show in each pair's n."""
    each = ((note, name) for name, row in zip(names, rows, strict=True) for note in row.notes)
    pairs = grouped(pair for pair in each if code_of(pair[0]) not in (FLOOR, BORDERLINE, LEFT_OUT))
    notes = [
        note
        if len(own) == len(names)
        else f"For {own[0]}{f' (and {len(own) - 1} more)' if len(own) > 1 else ''}: {note}"
        for note, own in pairs.items()
    ]
    if any(row.dropped for row in rows):
        notes.append("Some values are missing. Each pair uses the rows that it has: see its n.")
    return notes
