"""`ByLevel`: one table when the answers are results or models, and otherwise each in turn."""

from collections import Counter
from typing import Any

from handful.core.design import Columns
from handful.core.result import Result
from handful.core.results import Results
from handful.data.choosing.by_level import ByLevel, tests_in
from handful.data.labels import abridged, grouped
from handful.numerics.adjustment import FOR_ANY_PVALUES, UNADJUSTED
from handful.render import apa, numbers, opinions
from handful.render.blocks import Block, Facts, Heading, Layout, Notes, more_rows, row_limit
from handful.render.results.layout import MAX_ROWS, results_grid


def layout(results: ByLevel) -> Layout:
    answers = results.answers
    first = next(iter(answers.values()))
    tabular = bool(tests_in(first)) and not (isinstance(first, Results) or first.follow_ups)
    return [
        Heading(results.title),
        *(_tables(results) if tabular else _in_turn(results)),
        Facts(_facts(results, tabular)),
        Notes(_notes(results, tabular)),
    ]


def tests_by_name(results: ByLevel) -> dict[str, Results]:
    """For each test that the answers hold, its result in every level."""
    tests = {level: tests_in(answer) for level, answer in results.answers.items()}
    names = dict.fromkeys(name for own in tests.values() for name in own)
    return {
        name: Results.of({level: tests.get(level, {}).get(name, Result()) for level in results})
        for name in names
    }


def _tables(results: ByLevel) -> list[Block]:
    grids: list[Block] = []
    for name, found in tests_by_name(results).items():
        sizes = (numbers.number(answer.n or None) for answer in results.rows)
        grid = results_grid(found, name).with_columns({"n": sizes}, 1)
        grids.append(grid._replace(header=[results.by, *grid.header[1:]]))
        second = {row[0]: o for row in grid.rows if (o := found[row[0]].second_opinion)}
        grids += [opinions.line(second), Notes(opinions.notes(second))]
    for level, answer in list(results.answers.items())[: row_limit(MAX_ROWS)]:
        if parts := getattr(answer, "parts", None):  # a model may have them too, as lethal doses
            grids.append(results_grid(parts, f"{results.by} = {level}: {parts.title}"))
    return grids


def _in_turn(results: ByLevel) -> Layout:
    shown = list(results.answers.items())[: row_limit(MAX_ROWS)]
    blocks = [
        block
        for level, answer in shown
        for block in (Heading(f"{results.by} = {level}"), *answer.blocks())
    ]
    return [*blocks, more_rows(len(results.answers) - len(shown))]


def _facts(results: ByLevel, tabular: bool) -> list[tuple[str, str]]:
    facts = []
    if tabular:
        answers = results.answers
        estimates = {level: _estimate(answer) for level, answer in answers.items()}
        titles = {level: answer.method_title for level, answer in answers.items()}
        facts = [("Estimate", _by_value(estimates)), ("Method", _by_value(titles))]
    if (rule := FOR_ANY_PVALUES[results.adjust]) is not UNADJUSTED:
        facts.append(("Adjusted p", f"by {rule.title}, across the levels of {results.by}"))
    return facts


def _estimate(answer: Any) -> str:
    """`answer` is a result or a model."""
    if not isinstance(answer, Result):
        return str(answer.direction)
    return "" if answer.estimate is None else apa.joined(answer.quantity or "", answer.direction)


def _by_value(values: dict[str, str]) -> str:
    """The commonest value, then each exception with its level."""
    [(usual, _)] = Counter(values.values()).most_common(1)
    others = [
        f"for {level}, {value or 'none'}" for level, value in values.items() if value != usual
    ]
    return "; ".join(filter(None, [usual, *others[:MAX_ROWS]]))


def _notes(results: ByLevel, tabular: bool) -> list[str]:
    """Each note once, after the levels that have it."""
    shown = results if tabular else results.unanswered
    levels = grouped((note, level) for level in shown for note in results[level].notes)
    own = [
        note if len(names) == len(results) else f"{abridged(names, 8)}: {note}"
        for note, names in levels.items()
        if note not in results.notes
    ]
    return [*results.notes, *own[:MAX_ROWS]]


def data(results: ByLevel) -> Columns:
    """Each level's data in turn, if all have the same columns."""
    parts: dict[str, Columns] = {
        level: own(answer) if (own := answer.shown_by("layout", "data")) else {}
        for level, answer in results.answers.items()
    }
    names = list(next(iter(parts.values())))
    if any(list(part) != names or len({*map(len, part.values())}) != 1 for part in parts.values()):
        return {}
    levels = [level for level, part in parts.items() for _ in part[names[0]]]
    joined = {name: [cell for part in parts.values() for cell in part[name]] for name in names}
    return {results.by: levels, **joined}
