"""Arithmetic on columns, as in `log(weight / 1000)`. Nothing reaches `eval`."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers
from handful.data import series
from handful.data.column import Column
from handful.data.formula import (
    BRACKETS,
    DOT,
    FACTOR_CALLS,
    QUOTED,
    Node,
    Operation,
    is_operation,
    operands,
    parse_tree,
    spelling,
    tokenize,
    walk,
)
from handful.data.labels import Labels
from handful.data.table import Table

MAX_OPERATIONS = 200

FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "ln": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "arctan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "logit": lambda share: np.log(share / (1 - share)),
    "i": np.positive,
}
_OPERATORS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
    "^": np.power,
}


class FreeParameter(str):
    """A name in an equation that is no column's, and so is to be estimated."""


@dataclass(frozen=True)
class Variable:
    """A number for each row, NaN where it is missing."""

    name: str
    values: Floats
    undefined: Booleans | None = None
    """Rows that have no value by construction, such as the first of a series of returns."""
    sources: tuple[str, ...] = ()
    """The columns that it was computed from, unless its name is a column's."""

    @property
    def absent(self) -> Booleans:
        return np.isnan(self.values)

    def take(self, rows: Integers | Booleans) -> "Variable":
        return Variable(self.name, self.values[rows], sources=self.sources)


def split_formula(formula: str, table: Table) -> tuple[str, str | None]:
    """The text on each side of the `~`; None on the right when there is none."""
    if "~" not in formula or table.find(formula) is not None:
        return formula.strip(), None
    marks = [found.start() for found in re.finditer("~", formula)]
    if len(marks) > 1:  # some belong to column names
        marks = [t.start for t in tokenize(formula, table.names) if t[:2] == ("symbol", "~")]
    if len(marks) != 1 or not formula[: marks[0]].strip() or not formula[marks[0] + 1 :].strip():
        raise HandfulError(f'A formula reads "outcome ~ group", with one ~; got "{formula[:200]}".')
    return formula[: marks[0]].strip(), formula[marks[0] + 1 :].strip()


def marks_factor(text: str, table: Table) -> bool:
    """Whether `text` asks for a column as categories, as `factor(dose)` does."""
    return table.find(text) is None and text.partition("(")[0] in FACTOR_CALLS and "(" in text


def column_name(text: str, table: Table) -> str:
    """The column that `text` names, with or without quotes or a `factor(...)` around it."""
    if table.find(text) is None:
        if marks_factor(text := text.strip(), table) and text.endswith(")"):
            text = text.partition("(")[2][:-1].strip()
        if re.fullmatch(r"""([`"']).*\1""", text):
            text = text[1:-1]
    return table.column(text).name


def labels_in(text: str, table: Table) -> Labels | None:
    """A column of labels, or any column within `factor(...)`. None for numbers."""
    column = table.find(text)
    labelled = column.kind == "label" if column else marks_factor(text, table)
    return table.labels(column_name(text, table)) if labelled else None


def named_column(option: str, name: object, table: Table, used: Collection[str] = ()) -> Column:
    """The column that an option names, which cannot be one that the formula has `used`."""
    if not isinstance(name, str):
        raise HandfulError(f"`{option}` must be the name of a column of `data`, not {name!r:.60}.")
    column = table.column(column_name(name, table))
    if column.name in used:
        raise HandfulError(f'`{option}` is "{column.name}", which the formula already uses.')
    return column


def named_labels(
    option: str, name: object, table: Table, used: Collection[str] = ()
) -> Labels | None:
    """The same as categories. None if the option was left out."""
    return None if name is None else table.labels(named_column(option, name, table, used).name)


def groups_of(text: str, table: Table, advice: str) -> Labels:
    """The one column on the right of a formula. `advice` says what to do with several."""
    if table.find(text) is None and any(symbol in text for symbol in "+*:|"):
        raise HandfulError(
            f'The right side of the formula must be one grouping column, not "{text[:200]}". '
            + advice
        )
    return table.labels(column_name(text, table))


def tree_of(text: str, table: Table) -> Node:
    """The tree of one side of a formula. A column's whole name is never taken apart."""
    column = table.find(text)
    return parse_tree(text, table.names) if column is None else column.name


def named_in(text: str, table: Table) -> list[str]:
    """The columns that a formula spells out, as against those that its "." stands for."""
    sides = [side for side in split_formula(text, table) if side is not None]
    names = (name for side in sides for name in columns_in(tree_of(side, table)))
    return list(dict.fromkeys(column.name for name in names if (column := table.find(name))))


def parse(text: str, table: Table, *, free: bool = False) -> Node:
    """Arithmetic on the table's columns. With `free`, any other name is a `FreeParameter`."""
    return arithmetic(tree_of(text, table), table, free=free)


def arithmetic(node: Node, table: Table, *, free: bool = False) -> Node:
    """A tree checked as arithmetic: without brackets, and with names as the table spells them."""
    if sum(isinstance(part, Operation) for part in walk(node)) > MAX_OPERATIONS:
        raise HandfulError(f"An expression may hold at most {MAX_OPERATIONS} operations.")
    return _resolved(node, table, free)


def _resolved(node: Node, table: Table, free: bool) -> Node:
    if isinstance(node, str) and table.find(node) is None:
        if node == "pi":
            return math.pi
        if free and node.isidentifier():
            return FreeParameter(node)
    if not isinstance(node, Operation):
        return table.column(node).name if isinstance(node, str) else node
    name, arguments, text = node
    if name in (BRACKETS, QUOTED):
        return _resolved(arguments[0], table, free and name == BRACKETS)
    if name == "gaps" and len(arguments) == 2:
        unit = series.per_day(" ".join(columns_in(arguments[1])))
        return node._replace(arguments=(_resolved(arguments[0], table, free), unit))
    if name in FUNCTIONS or name in series.NAMES:
        if len(arguments) > 1:
            raise HandfulError(f'The formula "{text[:200]}" has a stray ",".')
    elif name == "~":
        raise HandfulError(
            f'"{text[:200]}" stands where a column is expected. Give one formula, with one "~" and '
            "no columns beside it. An option that names a column takes only one."
        )
    elif name not in _OPERATORS:
        if not text.lower().startswith(name) or not name.isidentifier():
            raise HandfulError(f'The formula "{text[:200]}" has a stray "{name}".')
        if text[len(name)].isspace():
            table.column(text)  # a misspelt name such as "Wieght (mg)"
        if name == "offset":
            raise HandfulError("In place of offset(log(time)), name the times as `exposure`.")
        known = [each for each in (*FUNCTIONS, *series.NAMES) if each not in ("i", "arctan")]
        raise HandfulError(f'A formula cannot call "{name}". It can use {", ".join(known)}.')
    return node._replace(arguments=tuple(_resolved(part, table, free) for part in arguments))


def columns_in(node: Node) -> list[str]:
    """The columns that an expression reads, each once."""
    names = (part for part in walk(node) if isinstance(part, str))
    return list(dict.fromkeys(name for name in names if not isinstance(name, FreeParameter)))


def parameters_in(node: Node) -> list[str]:
    """The free parameters of an equation, each once, in the order written."""
    return list(dict.fromkeys(str(part) for part in walk(node) if isinstance(part, FreeParameter)))


def left_out_of_dot(left: str, table: Table, factor: str) -> set[str]:
    """The columns that "." or ". - age - batch" does not stand for."""
    (_, first), *rest = operands(tree_of(left, table), "-")
    if not is_operation(first, DOT):
        raise HandfulError(f'After ".", name only columns to leave out: ". - id ~ {factor}".')
    return {factor, *(table.column(name).name for _, part in rest for name in columns_in(part))}


def is_several_terms(text: str, table: Table) -> bool:
    """In a formula `a + b` and `a * b` mean two terms, so they are never read as arithmetic."""
    terms = [f for _, t in operands(tree_of(text, table), "+") for _, f in operands(t, "*")]
    return sum(isinstance(term, str) and table.find(term) is not None for term in terms) > 1


def variable(text: str, table: Table) -> Variable:
    """Evaluate a column's name or an expression, which may be named: `gain = after - before`."""
    node, name = tree_of(text, table), ""
    if is_operation(node, "==") and "==" not in text:
        name, node = spelling(node.arguments[0]).strip("\"'"), node.arguments[1]
    node = arithmetic(node, table)
    if isinstance(node, str):
        return Variable(name or node, table.numbers(node), sources=(node,))
    found = computed(node, text.strip(), table)
    return replace(found, name=name) if name else found


def computed(node: Node, text: str, table: Table) -> Variable:
    """The values of checked arithmetic, which was written as `text`."""
    if not (sources := tuple(columns_in(node))):
        raise HandfulError(f'"{text}" names no column.')
    values = evaluate(node, table)
    if not is_series(node):
        return Variable(text, values, sources=sources)
    if is_operation(node, "gaps") and len(node.arguments) == 1 and table.kind(sources[0]) == "time":
        text += " in days"
    blank = [table.column(source).labels.absent for source in sources]
    return Variable(text, values, np.isnan(values) & ~np.any(blank, axis=0), sources)


def is_series(node: Node) -> bool:
    """Whether a row's value depends on other rows, as a return does."""
    return any(is_operation(part, *series.NAMES) for part in walk(node))


def with_limits(text: str, table: Table) -> tuple[Variable, Integers] | tuple[None, None]:
    """A column with cells such as "<50": its numbers, and -1 or 1 where the value lies past one."""
    column = table.find(text)
    if column is None or not column.has_limits:
        return None, None
    values, below, above = column.censored
    return Variable(column.name, values, sources=(column.name,)), 1 * above - 1 * below


def evaluate(node: Node, table: Table) -> Floats:
    """A value for each row. One that cannot be computed is an error, never a dropped row."""
    if isinstance(node, str):
        values = table.numbers(node)
        check_same_length(table, node, len(values))
        return values
    if isinstance(node, float):
        return np.full(len(table), node)
    if node.name == "gaps":
        return _gaps(node, table)
    arguments = [evaluate(part, table) for part in node.arguments]
    if node.name in series.NAMES:
        return series.returns(arguments[0], table, node.text, log=node.name == "log_return")
    with np.errstate(all="ignore"):
        values = applied(node.name, arguments)
    missing = np.isnan(arguments).any(axis=0)
    if (broken := ~(np.abs(values) < 1e150) & ~missing).any():
        row = int(broken.argmax())
        found = " and ".join(f'"{n}" is {table.numbers(n)[row]:g}' for n in columns_in(node))
        place = f"row {table.row_numbers[row]}" + (f", where {found}" if found else "")
        raise HandfulError(f"{node.text} has no finite value in {place}.")
    return np.where(missing, np.nan, values)


def compute(node: Node, value_of: Callable[[str], Any]) -> Any:
    """An expression of numbers or arrays, each found by name. NaN where it is undefined."""
    if not isinstance(node, Operation):
        return value_of(node) if isinstance(node, str) else node
    if node.name in series.NAMES:
        raise HandfulError(f"{node.text} needs a column of values.")
    return applied(node.name, [np.asarray(compute(part, value_of)) for part in node.arguments])


def applied(name: str, arguments: list[Floats]) -> Floats:
    if len(arguments) == 2:
        return _OPERATORS[name](*arguments)
    return FUNCTIONS.get(name, np.negative)(*arguments)


def check_same_length(table: Table, name: str, length: int) -> None:
    """Columns of a dict may differ in length, which is fine until rows must line up."""
    if length != len(table):
        longest = max(table.columns, key=lambda column: len(column.cells))
        raise HandfulError(f'"{name}" has {length} values but "{longest.name}" has {len(table)}.')


def _gaps(node: Operation, table: Table) -> Floats:
    times, *unit = node.arguments
    if isinstance(times, str) and table.kind(times) == "time":
        return series.date_gaps(table.column(times).days, unit[0] if unit else 1.0)  # type: ignore[arg-type]
    if unit:
        raise HandfulError(f"{node.text}: a unit applies only to a column of dates or times.")
    return series.gaps(evaluate(times, table))
