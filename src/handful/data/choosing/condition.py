"""The rows that meet a condition such as `dose > 0 and sex == 'F'`."""

from dataclasses import replace
from itertools import pairwise
from operator import eq, ge, gt, le, lt, ne
from typing import Any

import numpy as np

from handful.core.errors import Cell, HandfulError
from handful.core.notes import WHERE, Note
from handful.core.types import Booleans, Floats, Missing
from handful.data.column import Column
from handful.data.exclusions import counted, refuse_incomplete, row_list
from handful.data.expression import arithmetic, check_same_length, columns_in, evaluate, tree_of
from handful.data.formula import (
    BRACKETS,
    COMPARISONS,
    QUOTED,
    Node,
    Operation,
    is_operation,
    operands,
    spelling,
)
from handful.data.reading.cells import looks_numeric
from handful.data.table import Table

_TESTS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
# With "unknown" between false and true, `and` is the least and `or` the greatest (Kleene's logic).
_UNKNOWN = 0.5


def rows_where(table: Table, where: object, missing: Missing) -> Table:
    """The rows that meet the condition, with a note on the others."""
    if not isinstance(where, str):
        raise HandfulError(
            f'`where` is a condition in text, such as "dose > 0", not {where!r:.60}.'
        )
    truth = _truth(tree_of(where, table), table)
    unknown = table.rows[truth == _UNKNOWN].tolist()
    if unknown:
        refuse_incomplete(f"Row {unknown[0]} lacks a value for `where`.", missing, Cell(unknown[0]))
    if not (truth == 1).any():
        raise HandfulError(f'No row meets `where`, "{where[:200]}".')
    others = table.rows[truth < 1].tolist()
    if not others:
        return table
    lacking = f", {len(unknown):,} for lack of a value to test" if unknown else ""
    note = (
        f"Kept {len(table) - len(others):,} of {counted(len(table), 'row')}, where "
        f"{where.strip()}. Left out {len(others):,} ({row_list(others)}){lacking}."
    )
    said = f"Of {counted(len(table), 'row')}, we kept those where {where.strip()}."
    return replace(table.take(truth == 1), notes=(*table.notes, Note(note, WHERE, said)))


def _truth(node: Node, table: Table) -> Floats:
    """For each row 1, 0, or `_UNKNOWN` where a value is missing."""
    name, arguments = node[:2] if isinstance(node, Operation) else ("", ())
    if name == BRACKETS:
        return _truth(arguments[0], table)
    if name == "not":
        return 1 - _truth(arguments[0], table)
    if name in ("and", "or", "|", "||"):
        parts = [_truth(part, table) for _, part in operands(node, name)]
        return np.asarray(np.min(parts, axis=0) if name == "and" else np.max(parts, axis=0))
    if name in ("in", "not in"):
        items = _items(arguments[1])
        found: Floats = np.max([_compared("==", arguments[0], i, table) for i in items], axis=0)
        return found if name == "in" else 1 - found
    if name in COMPARISONS:  # perhaps a chain, as in 0 < dose <= 10
        links = pairwise(operands(node, *COMPARISONS))
        return np.asarray(np.min([_compared(s, a, b, table) for (_, a), (s, b) in links], axis=0))
    if name in ("missing", "is.na") and len(arguments) == 1:
        column = table.column(spelling(arguments[0]))
        check_same_length(table, column.name, len(column.cells))
        blank = np.isnan(column.numbers) if column.kind == "number" else column.labels.absent
        return blank.astype(np.float64)
    return _flag(node, table)


def _flag(node: Node, table: Table) -> Floats:
    """A column of true and false, or of 1 and 0, is a condition in itself."""
    if isinstance(node, str):
        labels = table.labels(node)
        check_same_length(table, labels.name, len(labels.codes))
        words = [level.casefold() for level in labels.levels]
        if {*words} <= {"0", "1", "false", "true"}:
            true = np.array([*(word in ("1", "true") for word in words), False])
            return _known(true[labels.codes], labels.absent)
    raise HandfulError(
        f'"{spelling(node)[:200]}" is no condition. In `where`, compare a column with a value, as '
        "in \"dose > 0 and sex == 'F'\"."
    )


def _items(node: Node) -> list[Node]:
    """The values of `(1, 2)`, `[1, 2]` or R's `c(1, 2)`."""
    listed = node.arguments if is_operation(node, BRACKETS, "c") else [node]
    return [item for part in listed for _, item in operands(part, ",")]


def _compared(symbol: str, left: Node, right: Node, table: Table) -> Floats:
    column, other = _column(left, table), _column(right, table)
    if column is None and other is not None:
        return _compared(_MIRRORED.get(symbol, symbol), right, left, table)
    if column is not None and column.kind == "time":
        return _with_date(symbol, column, other, right)
    if column is not None and (_holds_words(column) or is_operation(right, QUOTED)):
        return _with_label(symbol, column, other, right)
    nodes = [arithmetic(side, table) for side in (left, right)]
    first, second = (evaluate(node, table) for node in nodes)
    if any(isinstance(node, Operation) for node in nodes):  # 0.1 + 0.2 equals 0.3
        first = np.where(np.isclose(first, second, rtol=1e-13, atol=0), second, first)
    return _known(_TESTS[symbol](first, second), np.isnan(first - second))


def _holds_words(column: Column) -> bool:
    """Numbers stay numbers here, though `order` or a categorical type has made groups of them."""
    if column.order is None:
        return column.kind == "label"
    return not all(map(looks_numeric, column.order))


def _with_label(symbol: str, column: Column, other: Column | None, value: Node) -> Floats:
    labels = column.labels
    if symbol in _MIRRORED and (column.order is None or not _holds_words(column)):
        raise HandfulError(
            f'The labels of "{column.name}" have no order, so `where` cannot use {symbol}. '
            "List those to keep, as in \"site in ('a', 'b')\", or give their `order`."
        )
    if other is not None and spelling(value) not in labels.levels:
        places = {level: code for code, level in enumerate(labels.levels)}
        codes = np.array([*(places.get(level, -1) for level in other.labels.levels), -1])
        found = _TESTS[symbol](labels.codes, codes[other.labels.codes])
        return _known(found, labels.absent | other.labels.absent)
    code = labels.position(_literal(value), "where")
    return _known(_TESTS[symbol](labels.codes, code), labels.absent)


def _with_date(symbol: str, column: Column, other: Column | None, value: Node) -> Floats:
    count, rows = len(column.cells), column.row_numbers
    if other is None and not is_operation(value, QUOTED):
        raise HandfulError(f"\"{column.name}\" holds dates. In `where`, quote one: '2024-03-31'.")
    cells = [_literal(value)] if other is None else list(other.cells)
    days = Column(column.name, [*column.cells, *cells], [*rows, *rows[: len(cells)]]).days
    return _known(_TESTS[symbol](days[:count], days[count:]), np.isnan(days[:count] - days[count:]))


def _column(node: Node, table: Table) -> Column | None:
    if (column := table.find(node) if isinstance(node, str) else None) is not None:
        check_same_length(table, column.name, len(column.cells))
    return column


def _literal(node: Node) -> str:
    return "".join(columns_in(node)) if is_operation(node, QUOTED) else spelling(node)


def _known(truth: Any, absent: Booleans) -> Floats:
    return np.where(absent, _UNKNOWN, truth)
