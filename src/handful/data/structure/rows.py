"""Whether each row is one independent case."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans
from handful.data.column import Column
from handful.data.labels import Labels, combinations_of
from handful.data.structure.identifiers import (
    has_id_name,
    is_id,
    is_subject_name,
    names_subjects,
    numbers_units,
    plain_name,
)
from handful.data.table import Table

_COUNT_NAMES = ("count", "counts", "freq", "frequency", "frequencies", "n", "tally", "n cases")
_MAYBE_COUNT = re.compile(  # these stop an analysis, but are never used unasked
    r"anzahl|häufigkeit|effectifs?|fr[eé]quen(ce|za)|frecuencia|aantal|num|n obs"
    r"|cases|people|patients|students|respondents|responses"
)
_MAX_COUNTED_COLUMNS = 12
_MANY_ROWS = 10_000


@dataclass(frozen=True, kw_only=True)
class Study:
    """What a verb has been told about its rows, and the options by which it could be told more."""

    subjects: Sequence[str | None] = ()
    """Columns declared as `pair`, `unit` or a random term. Any one of them settles the matter."""
    block: str | None = None
    options: Collection[str] = ()
    """Which of "pair", "unit", "count" and "random" the verb offers."""
    repeats_matter: bool = True
    may_be_counts: bool = True
    """False when the table has been stripped of its measurements, and so would look like counts."""
    units_may_cross: bool = False
    """Whether `unit` also serves for subjects that occur in several groups."""


def check_rows(table: Table, keep: Booleans, used: Sequence[str], study: Study) -> None:
    """Stop if the rows in use stand for several cases each, or several of them for one subject."""
    if table.independent or table.counted:
        return
    if study.may_be_counts and (counts := column_of_counts(table, used)) is not None:
        raise _counts_error(table, counts, study)
    if not study.repeats_matter or any(study.subjects):
        return
    named = [c for c in table.columns if len(c.cells) == len(table) and is_subject_name(c.name)]
    subjects = [column for column in named if _may_repeat(column) and names_subjects(column)]
    if any(column.name in used for column in subjects):
        return
    others = table.columns[:_MAX_COUNTED_COLUMNS] if len(table) < _MANY_ROWS else ()
    units = [
        c for c in others if c.name not in used and len(c.cells) == len(table) and numbers_units(c)
    ]
    if not (subjects or units):
        return
    factors = [c for c in map(table.column, used) if len(c.cells) == len(table)]
    for column in subjects or [c for c in units if _is_nested(c, keep, factors)]:
        _refuse_repeats(column, keep & ~column.provisional_labels.absent, factors, study)


def _groupings(factors: list[Column], keep: Booleans) -> list[Labels]:
    return [c.provisional_labels.take(keep) for c in factors if c.kind == "label" or _is_coded(c)]


def _is_nested(column: Column, keep: Booleans, factors: list[Column]) -> bool:
    """Whether each of its levels lies within one group, as mice and cages do, and is no cell."""
    ids, grouping = column.provisional_labels.take(keep), _groupings(factors, keep)
    nested = any(
        4 <= 2 * len(found.levels) <= combinations_of([ids]) == combinations_of([ids, found])
        for found in grouping
    )
    return nested and combinations_of([ids, *grouping]) > combinations_of(grouping)


def _may_repeat(column: Column) -> bool:
    """Among very many rows, reading ids as labels would take longer than the analysis."""
    count = len(column.cells)
    return count < _MANY_ROWS or len(set(map(str, column.written))) < count


def _refuse_repeats(column: Column, keep: Booleans, factors: list[Column], study: Study) -> None:
    ids = column.provisional_labels.take(keep)
    if len(ids.levels) == len(ids.codes):
        return
    grouping = _groupings(factors, keep)
    if any(
        len(found.levels) == len(ids.levels) == combinations_of([ids, found]) for found in grouping
    ):
        return  # another name for the groups themselves
    once_each = combinations_of([ids, *grouping]) == len(ids.codes)
    if study.block is not None and once_each:
        return
    sizes = ids.sizes
    rows = np.asarray(column.row_numbers)[keep][ids.codes == sizes.argmax()].tolist()
    name = column.name
    crossed = any(combinations_of([ids, found]) > len(ids.levels) for found in grouping)
    option = "pair" if crossed and once_each and "pair" in study.options else "unit"
    options = {option: name, **({"pair": name} if crossed and not study.units_may_cross else {})}
    offered = option in study.options and (len(options) == 1 or "pair" in study.options)
    if offered:
        advice = "give " + " and ".join(f"`{each}`" for each in options) + f' as "{name}"'
    else:
        model = f'add "+ (1 | {name})" to the formula'
        advice = (
            f'{model}, or use `compare` with `pair` or `unit` as "{name}"'
            if "random" in study.options
            else "keep one row or one summary for each (see `where` and `by`), or if the outcome "
            f"is a measurement, use `fit` and {model}"
        )
    raise HandfulError(
        f'"{name}" is "{ids.levels[sizes.argmax()]}" in rows {rows[0]} and {rows[1]}, and rows of '
        f"one subject are not independent. If they are the same subject, {advice}. If not, give "
        "`independent=True`.",
        cell=Cell(rows[1], name),
        remedies=(
            *([Remedy(f'Rows with the same "{name}" are one subject', options)] if offered else []),
            Remedy("Every row is a different subject", {"independent": True}),
        ),
    )


def _is_coded(column: Column) -> bool:
    """Numbers that may stand for groups: few, and each in several rows."""
    cells = len(column.cells)
    return column.kind == "number" and 2 * len(column.provisional_labels.levels) <= cells


def has_count_name(column: Column) -> bool:
    name = plain_name(column.name)
    return name in _COUNT_NAMES or name.startswith(("number of ", "no of ", "count of "))


def column_of_counts(table: Table, used: Sequence[str]) -> Column | None:
    """An unused column of whole numbers, beside classes that occur once in each combination."""
    if len(table.columns) > _MAX_COUNTED_COLUMNS:
        return None
    columns = [c for c in table.columns if not has_id_name(c.name) or c.name in used]
    unused = [c for c in table.columns if c.name not in used]
    found = [c for c in unused if has_count_name(c) or _MAYBE_COUNT.fullmatch(plain_name(c.name))]
    if named := bool(found):
        others = [c for c in columns if c is not found[0] and not _is_share(c, used)]
    else:  # under any name, when it is all that a complete table of labels has besides
        others = [c for c in columns if c.name in used or c.kind == "label"]
        if any(c.kind != "label" for c in others):
            return None
        found = [c for c in unused if c.kind == "number" and not is_id(c)]
        found = found if len(columns) - len(others) <= 1 else []
    if len(found) != 1 or not others or any(len(c.cells) != len(table) for c in table.columns):
        return None
    if not _holds_counts(found[0]) or not all(_holds_classes(c, len(others)) for c in others):
        return None
    labels = [column.provisional_labels for column in others]
    combinations = math.prod(len(each.levels) for each in labels)
    dense = combinations <= (4 if named else 1) * len(table)
    return found[0] if dense and combinations_of(labels) == len(table) > 1 else None


def _is_share(column: Column, used: Sequence[str]) -> bool:
    starts = ("percent", "%", "share", "proportion", "cum", "rel", "pct")
    return column.name not in used and plain_name(column.name).startswith(starts)


def _holds_counts(column: Column) -> bool:
    values = column.provisional_numbers if column.kind == "number" else np.zeros(1)
    values = values[~np.isnan(values)]
    return bool(((values >= 0) & (values % 1 == 0)).all() and (values > 1).any())


def _holds_classes(column: Column, factors: int) -> bool:
    """Labels; or numbers that are crossed with other classes, or listed in order."""
    if column.kind != "number":
        return column.kind == "label"
    levels, cells = len(column.provisional_labels.levels), len(column.cells)
    if factors > 1 and levels < cells:
        return 3 * levels <= 2 * cells or cells < 6
    steps = np.diff(column.provisional_labels.codes)
    return bool((steps > 0).all() or (steps < 0).all())


def _counts_error(table: Table, counts: Column, study: Study) -> HandfulError:
    name, offered = counts.name, "count" in study.options
    advice = f'give `count` as "{name}"' if offered else "give a row for each case"
    return HandfulError(
        f'"{name}" seems to say how many cases each row stands for. If so, {advice}. If each row '
        "is one case, give `independent=True`.",
        cell=Cell(table.row_numbers[0], name),
        remedies=(
            *([Remedy(f'Each row stands for "{name}" cases', {"count": name})] if offered else []),
            Remedy("Each row is one case", {"independent": True}),
        ),
    )
