"""One answer for each level of a column."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from handful.core.deferred import pd
from handful.core.design import Exclusions
from handful.core.errors import HandfulError
from handful.core.notes import NO_ANSWER, Note
from handful.core.result import Result
from handful.core.results import Results
from handful.core.types import Floats, Missing
from handful.data.exclusions import complete_rows
from handful.data.labels import crossed, listing
from handful.data.table import Table
from handful.numerics.adjustment import FOR_ANY_PVALUES, UNADJUSTED

MAX_LEVELS = 50_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ByLevel(Results):
    """The verb's usual answer for each level. A level with none holds a `Result` that says why."""

    view: ClassVar[str] = "handful.render.by_level"

    rows: Sequence[Any] = ()
    by: str
    adjust: str
    """The rule behind each `adjusted_pvalue`, or "none"."""
    unanswered: Mapping[str, str]
    """For each level that has no answer, the reason."""
    dropped_rows: tuple[int, ...] = ()
    """The rows that have no level."""

    @property
    def answers(self) -> dict[str, Any]:
        return {level: self[level] for level in self if level not in self.unanswered}

    @cached_property
    def exclusions(self) -> Exclusions:
        each = [answer.exclusions for answer in self.answers.values()]
        rows = sorted({*self.dropped_rows, *(row for own in each for row in own.dropped_rows)})
        return Exclusions(len(rows), (*self.notes, *each[0].notes), (*rows,), each[0].account)

    def each(self, change: Callable[[Any], Any]) -> Self:
        """The same levels, with every answer passed through `change`."""
        changed = {level: change(answer) for level, answer in self.answers.items()}
        return replace(self, rows=[changed.get(level, self[level]) for level in self])

    def to_dict(self) -> dict[str, Any]:
        """Each answer's dict, by level. Notes on the whole set are added to each."""
        found = {level: answer.to_dict() for level, answer in self.items()}
        for level, answer in found.items():
            for one in answer.values() if isinstance(self[level], Results) else [answer]:
                one["notes"] = list(dict.fromkeys([*one.get("notes", ()), *self.notes]))
        return found

    def to_frame(self) -> "pd.DataFrame":
        """A row for each level; or each answer's own frame, under its level."""
        if all(isinstance(row, Result) for row in self.rows):
            return super().to_frame().rename_axis(self.by)
        frames = {level: answer.to_frame() for level, answer in self.answers.items()}
        blank = pd.DataFrame(index=next(iter(frames.values())).index[:1])
        whole: pd.DataFrame = pd.concat({n: frames.get(n, blank) for n in self}, names=[self.by])
        return whole


def by_level(
    answer: Callable[[Table], Any], table: Table, by: Sequence[str], adjust: str, missing: Missing
) -> ByLevel:
    labels = [table.labels(name) for name in by]
    keep, exclusions = complete_rows(table, labels, missing, study=None)
    subject = " and ".join(by)
    levels = crossed(subject, [found.take(keep) for found in labels], ", ")
    if len(levels.levels) > MAX_LEVELS:
        raise HandfulError(f"`by` has {len(levels.levels):,} levels; the limit is {MAX_LEVELS:,}.")
    rest, kept = table.without(by), np.flatnonzero(keep)
    answers, reasons = {}, {}
    for level, rows in zip(levels.levels, levels.members(), strict=True):
        try:
            answers[level] = answer(rest.take(kept[rows]))
        except HandfulError as error:
            if error.remedies or error.cell:  # a fault in the data, which the user must settle
                raise
            reasons[level] = str(error)
            answers[level] = Result(title=level, notes=(Note(f"No answer. {error}", NO_ANSWER),))
    if len(reasons) == len(answers):
        level, reason = next(iter(reasons.items()))
        raise HandfulError(f'No level of "{subject}" has an answer. For "{level}": {reason}')
    first = next(found for level, found in answers.items() if level not in reasons)
    rule = FOR_ANY_PVALUES[adjust]
    changed = {} if rule is UNADJUSTED else _adjusted(answers, rule.apply)
    unanswered = [f"There is no answer for {subject} {listing(list(reasons))}."] if reasons else []
    title = getattr(first, "title", "")
    return ByLevel.of(
        answers | changed,
        title=f"{title}, for each {subject}" if title else f"For each {subject}",
        notes=(*exclusions.notes, *unanswered),
        by=subject,
        adjust=adjust if changed else "none",
        unanswered=reasons,
        dropped_rows=exclusions.dropped_rows,
    )


def tests_in(answer: object) -> Mapping[str, Result]:
    """An answer's results by name: itself, its terms, a model's coefficients, or a set's."""
    if isinstance(answer, Result):
        return (answer.estimate is None and not answer.from_pairs and answer.terms) or {"": answer}
    found = getattr(answer, "coefficients", answer)
    return found if isinstance(found, Results) else {}


def _adjusted(answers: Mapping[str, Any], apply: Callable[[Floats], Floats]) -> dict[str, Any]:
    """The answers that have p-values, each test adjusted for its repetition across the levels.

    A p-value that was adjusted within its level, as a screen's is, is adjusted again from there.
    """
    tests = {level: dict(tests_in(answer)) for level, answer in answers.items()}
    families: dict[str, dict[str, float]] = {}
    for level, own in tests.items():
        for name, test in own.items():
            if test.pvalue is not None:
                within = test.adjusted_pvalue
                families.setdefault(name, {})[level] = test.pvalue if within is None else within
    for name, family in families.items():
        for level, pvalue in zip(family, apply(np.array([*family.values()])).tolist(), strict=True):
            tests[level][name] = replace(tests[level][name], adjusted_pvalue=pvalue)
    tested = {level for family in families.values() for level in family}
    return {level: _holding(answers[level], tests[level]) for level in tested}


def _holding(answer: Any, tests: Mapping[str, Result]) -> Any:
    if isinstance(answer, Result) and "" not in tests:
        own = (test.adjusted_pvalue for test in tests.values() if test.pvalue == answer.pvalue)
        return replace(answer, terms=_holding(answer.terms, tests), adjusted_pvalue=next(own, None))
    if isinstance(answer, Result):
        return tests[""]
    if not isinstance(answer, Results):
        return replace(answer, coefficients=_holding(answer.coefficients, tests))
    if answer.template is None:
        return replace(answer, rows=tuple(tests.values()))
    adjusted = np.array([test.adjusted_pvalue for test in tests.values()], dtype=np.float64)
    return replace(answer, columns={**answer.columns, "adjusted_pvalue": adjusted})
