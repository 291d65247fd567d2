"""A table of counts as people type one: with or without labels, with or without totals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.data.choosing.ordering import StatedOrder
from handful.data.column import Column
from handful.data.labels import refuse_twice
from handful.data.reading.cells import as_text, looks_numeric, may_be_missing
from handful.data.reading.records import columns_of
from handful.data.structure.codes import in_doubt
from handful.data.structure.identifiers import plain_name
from handful.data.table import Table, as_table, column_of, is_file
from handful.families.counts.design.designs import Axis, Crosstab
from handful.families.counts.design.orientation import check_levels, plain_numbers, whole_counts

_TOTAL = re.compile(r"((grand|row|column) )?(totals?|sums?|summe|gesamt|totale|totaal)[.:]?")
_MAYBE_TOTAL = ("all", "n", "trials", "overall", "")  # these can also name a category
_TRIALS = re.compile(
    r"((total|n|no|number) (of )?)?(patients|subjects|participants|people|persons|children"
    r"|women|men|students|animals|mice|rats|fish|insects|larvae|eggs|seeds|plants|cells"
    r"|samples|items|units|tested|examined|inspected|screened|enrolled"
    r"|randomi[sz]ed|sown|attempts|at risk|out of"
    r"|(sample |group )?size|denominator|number)|total .*|.* total"
)
_CONTRAST = re.compile(r"control|healthy|\b(non|not|men|women|adults|children|mice|rats)")
_SHARE = re.compile(r"(?:(?!\d).)*(%|\bpercent(age)?\b|\bpct\b)\D*", re.I)  # but not "over 5%"
_LEAST_UNNAMED_TOTAL = 6  # smaller counts add up by accident
_NO_HEADING = re.compile(r"|column 1|Unnamed: 0")
_USE_A_FORMULA = 'For rows of cases, give a formula such as "outcome ~ group".'


def typed_table(source: Any, block: object = None) -> Crosstab:
    """Rows are groups and columns are outcomes. With three axes, the first is the block."""
    if (cells := _as_array(source)) is not None:
        if block is not None:
            raise HandfulError(
                "`block` names a column, and this table has none. For tables in blocks, give a "
                "list of tables."
            )
        return _from_numbers(cells)
    table, labels, outcome = _as_columns(source)
    blocks = None if block is None else table.column(block)
    columns = [column for column in table.columns if column is not blocks]
    if labels is None and sum(column.kind != "number" for column in columns) == 1:
        columns.sort(key=lambda column: column.kind == "number")  # the labels may stand anywhere
    if labels is None and columns and _holds_labels(columns, from_file=is_file(source)):
        labels, *columns = columns
    raw = replace(_from_columns(labels, columns, outcome), exclusions=table.exclusions)
    if not table.independent:
        _refuse_trials_as_outcome(raw)
    return _in_order(_without_totals(raw) if blocks is None else _in_blocks(raw, blocks), labels)


def _in_order(raw: Crosstab, labels: Column | None) -> Crosstab:
    """Follow `order`. Of two rows the second is the baseline, so that is where its first goes."""
    if labels is None or not isinstance(labels.order, StatedOrder):
        return raw
    levels = raw.groups.levels
    rows = [levels.index(level) for level in labels.order if level in levels]
    rows += [row for row in range(len(levels)) if row not in rows]
    return raw.with_groups(rows[::-1] if len(rows) == 2 else rows)


def _refuse_trials_as_outcome(raw: Crosstab) -> None:
    """Beside "events", a column of "patients" holds their total. Beside "controls" it does not."""
    names, table = raw.outcomes.levels, raw.pooled
    for name in filter(_SHARE.fullmatch, names):
        raise in_doubt(
            name,
            f'"{name}" seems to hold percentages, and the test needs counts. Leave it out with '
            "`cells`. If it does hold counts, give `independent=True`.",
            "It holds counts",
        )
    for place, name in enumerate(names if len(names) == 2 else ()):
        other = names[1 - place]
        is_total = _TRIALS.fullmatch(plain_name(name)) and not _CONTRAST.search(other.casefold())
        if is_total and not _may_be_total(name) and (table[:, place] >= table[:, 1 - place]).all():
            raise in_doubt(
                name,
                f'"{name}" seems to be the total of which "{other}" is a part. If so, head it '
                '"total". If they are two separate outcomes, give `independent=True`.',
                "They are two separate outcomes",
            )


def _as_array(source: Any) -> Floats | None:
    if not isinstance(source, list | tuple | np.ndarray):
        return None
    try:
        cells = np.asarray(source)
    except ValueError:
        return None
    if cells.dtype.kind not in "iuf":
        return None
    # A masked cell is a missing count.
    return np.where(source.mask, np.nan, cells) if hasattr(source, "mask") else cells.astype(float)


def _from_numbers(cells: Floats) -> Crosstab:
    if cells.ndim not in (2, 3):
        raise HandfulError(
            "A table is a list of at least two rows of counts, such as [[3, 1], [1, 9]]. "
            "For a single rate, use `proportion`."
        )
    stack = cells if cells.ndim == 3 else cells[None]

    def where(place: int) -> str:
        block, row, column = (int(i) + 1 for i in np.unravel_index(place, stack.shape))
        return f"Row {row}, column {column}" + (f" of table {block}" if cells.ndim == 3 else "")

    blocks, rows, columns = map(_numbered, ("table", "row", "column"), stack.shape)
    raw = Crosstab(counts=whole_counts(stack, where), groups=rows, outcomes=columns)
    if cells.ndim == 3:
        return replace(raw, blocks=blocks._replace(name="table"))
    return _without_unnamed_totals(raw) or raw


def _numbered(noun: str, count: int) -> Axis:
    return Axis("", tuple(f"{noun} {number}" for number in range(1, count + 1)))


def _as_columns(source: Any) -> tuple[Table, Column | None, str]:
    """The columns, the row labels if they are held apart, and the name of the outcome."""
    if isinstance(source, Table):
        if source.index is None or source.index.name or source.index.dtype.kind in "iu":
            return source, None, ""
        return source, column_of(list(map(str, source.index)), ""), ""
    if hasattr(source, "columns") and hasattr(source, "index"):  # pandas
        index = source.index
        numbered = index.name is None and index.dtype.kind in "iu"
        labels = None if numbered else column_of(list(map(str, index)), as_text(index.name))
        return as_table(source.reset_index(drop=True)), labels, as_text(source.columns.name)
    if isinstance(source, Mapping) and source and _all(source.values(), Mapping):
        columns = columns_of(list(source.values()))
        return as_table(columns), column_of(list(source), ""), ""
    if isinstance(source, np.ndarray) and not source.dtype.names:
        source = source.tolist()
    if isinstance(source, list | tuple) and not (source and _all(source, Mapping)):
        return _from_rows(source), None, ""
    return as_table(source).with_totals(), None, ""


def _all(items: Any, kind: Any) -> bool:
    return all(isinstance(item, kind) for item in items)


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and not may_be_missing(cell) and not any(map(str.isdigit, cell))


def _from_rows(rows: Sequence[Any]) -> Table:
    if len(rows) < 2 or not _all(rows, list | tuple | np.ndarray) or not all(map(len, rows)):
        raise HandfulError(
            "A table is a list of at least two rows of counts, such as [[3, 1], [1, 9]]. "
            "For labels case by case, give two lists: the groups and the outcomes."
        )
    first, width = list(rows[0]), len(rows[-1])
    headed = first[0] == "" or all(isinstance(c, str) and not looks_numeric(c) for c in first[1:])
    body = rows[headed:]
    for number, row in enumerate(rows, 1):
        if len(row) != width and not (number == 1 and headed and len(row) == width - 1):
            raise HandfulError(f"Row {number} has {len(row)} cells but the last row has {width}.")
    labelled = any(isinstance(row[0], str) and not looks_numeric(row[0]) for row in body)
    names = list(map(as_text, first)) if headed else _numbered("column", width - labelled).levels
    numbers = range(1 + headed, len(rows) + 1)
    named = zip([*[""] * (width - len(names)), *names], zip(*body, strict=True), strict=True)
    return Table(tuple(Column(name, list(cells), numbers) for name, cells in named), numbers)


def _holds_labels(columns: list[Column], from_file: bool) -> bool:
    """Whether the first column names the rows. Doses and years look just like counts."""
    first = columns[0]
    if first.kind != "number" or any(map(_is_word, first.cells)) or not first.name:
        return True
    if _NO_HEADING.fullmatch(first.name) and all(c.name != "column 2" for c in columns):
        return True
    if len(first.cells) > 4 and all(c.kind == "number" and c.numbers.max() <= 1 for c in columns):
        raise HandfulError(
            f"Every value is 0 or 1, so this is no table of counts. {_USE_A_FORMULA}"
        )
    if from_file and len(columns) > 2 and all(column.kind == "number" for column in columns):
        raise HandfulError(
            f'"{first.name}" could hold counts or the labels of the rows. If labels, empty its '
            f"heading; if counts, put a column of labels before it. {_USE_A_FORMULA}"
        )
    return False


def _from_columns(labels: Column | None, columns: list[Column], outcome: str) -> Crosstab:
    for column in columns:
        if column.kind != "number":
            raise HandfulError(f'"{column.name}" holds labels, not counts. {_USE_A_FORMULA}')
    if len(columns) < 2:
        raise HandfulError(f"A table needs two or more columns of counts. {_USE_A_FORMULA}")
    if len({len(column.cells) for column in (*columns, labels or columns[0])}) > 1:
        raise HandfulError("The table's columns differ in length.")
    groups = _numbered("row", len(columns[0].cells))
    if labels is not None:
        name = "" if _NO_HEADING.fullmatch(labels.name) else labels.name
        groups = Axis(name, tuple(map(as_text, labels.cells)))
    outcomes = Axis(outcome, tuple(column.name for column in columns))
    check_levels(outcomes, "columns")
    cells = np.column_stack([plain_numbers(column) for column in columns])
    corner = _is_total(groups.levels[-1]) and _is_total(outcomes.levels[-1])
    if corner and may_be_missing(columns[-1].cells[-1]):
        cells[-1, -1] = np.nansum(cells[:-1, -1])  # the grand total is often left blank
    counts = whole_counts(cells, lambda i: columns[i % len(columns)].where(i // len(columns)))
    return Crosstab(counts=counts[None], groups=groups, outcomes=outcomes)


def _without_totals(raw: Crosstab) -> Crosstab:
    if (found := _without_unnamed_totals(raw)) is None:
        turned = _without_total_column(raw).transposed()
        found = _without_total_column(turned, may_be_trials=False).transposed()
    _refuse_repeats(found.groups.levels, "rows")
    _refuse_repeats(found.outcomes.levels, "columns")
    return found


def _without_unnamed_totals(raw: Crosstab) -> Crosstab | None:
    """None unless the last row and column are the sums of the others."""
    table = raw.pooled
    if min(table.shape) < 3 or any(_may_be_total(a.levels[-1]) for a in (raw.groups, raw.outcomes)):
        return None
    sums = all((side[:-1].sum(axis=0) == side[-1]).all() for side in (table, table.T))
    # Rows in proportion, such as 10 20 30, 20 40 60 and 30 60 90, add up by accident.
    if not sums or np.linalg.matrix_rank(table) < 2:
        return None
    if table[-1, -1] < _LEAST_UNNAMED_TOTAL:
        note = (
            "The last row and column are the sums of the others, but were read as counts. "
            "If they are totals, leave them out."
        )
    else:
        note = (
            "The last row and column are the sums of the others, and were read as totals. "
            "If they are counts, put the rows in another order."
        )
        raw = raw.with_groups(range(len(table) - 1)).with_outcomes(range(table.shape[1] - 1))
    return replace(raw, exclusions=raw.exclusions.noting(note))


def _is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(label.casefold()))


def _may_be_total(label: str) -> bool:
    return _is_total(label) or label.casefold() in _MAYBE_TOTAL


def _without_total_column(raw: Crosstab, may_be_trials: bool = True) -> Crosstab:
    table, rows, (name, columns) = raw.pooled, raw.groups.levels, raw.outcomes
    for place, label in enumerate(columns):
        if not _may_be_total(label):
            continue
        others = [other for other in range(len(columns)) if other != place]
        sums = table[:, others].sum(axis=1)
        gaps = table[:, place] - sums
        if len(others) == 1 and may_be_trials and label.casefold() in ("total", "n", "trials"):
            success = columns[others[0]]
            if success.casefold() == "y":  # then "n" means no
                continue
            if gaps.min() < 0:
                group = rows[int(gaps.argmin())]
                raise HandfulError(f'In "{group}", "{success}" is greater than "{label}".')
            outcomes = Axis(name, (success, f"not {success}"))
            return replace(raw, counts=np.column_stack([sums, gaps])[None], outcomes=outcomes)
        if not gaps.any() and (len(others) > 1 or _is_total(label)):
            return raw.with_outcomes(others)
        if _is_total(label):
            row = int(gaps.nonzero()[0][0])
            raise HandfulError(
                f'The "{label}" of "{rows[row]}" is {table[row, place]:,}, but its counts '
                f"add up to {sums[row]:,}. Correct the count or the total."
            )
    return raw


def _refuse_repeats(labels: Sequence[str], side: str) -> None:
    refuse_twice(labels, f'Several {side} are called "{{}}". {_USE_A_FORMULA}')


def _in_blocks(raw: Crosstab, blocks: Column) -> Crosstab:
    """A table with a row for each group in each block."""
    raw = _without_total_column(raw)
    cells = list(zip(map(as_text, blocks.cells), raw.groups.levels, strict=True))
    rows = [row for row, cell in enumerate(cells) if not any(map(_is_total, cell))]
    for row in rows:
        if not all(cells[row]):
            raise HandfulError(f"Row {blocks.row_numbers[row]} lacks a label. Fill in every one.")
    _refuse_repeats([", ".join(cells[row]) for row in rows], "rows")
    seen = (dict.fromkeys(cells[row][side] for row in rows) for side in (0, 1))
    strata, groups = ({name: place for place, name in enumerate(names)} for names in seen)
    axis = Axis(raw.groups.name, tuple(groups))
    check_levels(axis, "rows")
    counts = np.zeros((len(strata), len(groups), len(raw.outcomes.levels)), np.int64)
    for row in rows:
        counts[strata[cells[row][0]], groups[cells[row][1]]] = raw.counts[0, row]
    return replace(raw, counts=counts, groups=axis, blocks=Axis(blocks.name, tuple(strata)))
