"""Thousands of numeric columns as one matrix, without the cost of reading them one by one."""

import re
from collections.abc import Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.data.column import LARGEST_VALUE, Column
from handful.data.expression import check_same_length
from handful.data.labels import refuse_twice
from handful.data.structure.identifiers import has_id_name, is_id
from handful.data.table import Data, Table, as_table

_WIDE = 200  # columns
_PLAIN_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


class Matrix(NamedTuple):
    names: list[str]
    values: Floats
    """A column for each name."""


def numeric_columns(columns: Sequence[Column], table: Table) -> Matrix:
    """Those of the columns that hold numbers."""
    if len(columns) >= _WIDE:
        likely = [column for column in columns if _starts_as_number(column)]
        if (values := _read_together(likely, len(table))) is not None:
            return Matrix(_distinct([column.name for column in likely]), values)
    return side_by_side([column for column in columns if column.kind == "number"], table)


def side_by_side(columns: Sequence[Column], table: Table) -> Matrix:
    if not columns:
        raise HandfulError("The data have no numeric column to use as an outcome.")
    for column in columns:
        check_same_length(table, column.name, len(column.cells))
    values = np.array([column.numbers for column in columns]).T
    return Matrix(_distinct([column.name for column in columns]), values)


def split_frame(data: Data, formula: str = "") -> tuple[Table, Matrix | None]:
    """The data as a table, or a wide pandas frame as its labels and, apart, all its measurements.

    Ids, and the column on the right of the formula, count as labels.
    """
    if not hasattr(data, "iloc") or data.ndim != 2 or data.shape[1] < _WIDE or not len(data):
        return as_table(data), None
    names, dtypes = list(map(str, data.columns.tolist())), data.dtypes.tolist()
    plain = {dtype for dtype in set(dtypes) if isinstance(dtype, np.dtype) and holds_doubles(dtype)}
    bulk = np.array([dtype in plain for dtype in dtypes])
    bulk[[place for place, name in enumerate(names) if has_id_name(name)]] = False
    factor = formula.partition("~")[2].strip()
    if factor in names:
        bulk[names.index(factor)] = False
    values, others = data.iloc[:, bulk].to_numpy(np.float64), data.iloc[:, ~bulk]
    table = as_table(others) if others.shape[1] else Table((), range(1, len(data) + 1))
    left = [c for c in table.columns if c.kind == "number" and not is_id(c)]
    complete = all(c.name == factor for c in left) and (not factor or factor in names)
    if not (complete and bulk.any() and within_range(values)):
        return as_table(data), None
    return table, Matrix(_distinct(list(compress(names, bulk.tolist()))), values)


def holds_doubles(dtype: np.dtype[Any]) -> bool:
    """Shorter floats do not: they are read as the decimals that they print as."""
    return dtype == np.float64 or dtype.kind in "iu"


def within_range(values: Floats) -> bool:
    sizes = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
    return not ((sizes > LARGEST_VALUE) | ((sizes > 0) & (sizes < 1 / LARGEST_VALUE))).any()


def _starts_as_number(column: Column) -> bool:
    first = column.cells[0] if len(column.cells) and column.order is None else None
    plain = isinstance(first, str) and _PLAIN_NUMBER.fullmatch(first) is not None
    return plain or column.kind == "number"


def _read_together(columns: Sequence[Column], rows: int) -> Floats | None:
    """None if anything is amiss: reading each column alone will then say what."""
    cells: Any = [column.cells for column in columns]
    if set(map(len, cells)) != {rows}:
        return None
    if all(isinstance(part, np.ndarray) and holds_doubles(part.dtype) for part in cells):
        cells = np.concatenate(cells)
    elif any(isinstance(part, np.ndarray) for part in cells):
        return None
    else:
        cells = list(chain.from_iterable(cells))
    try:
        numbers = Column("", cells, range(len(cells)), locale=columns[0].locale).numbers
    except HandfulError:
        return None
    values = numbers.reshape(-1, rows).T
    return values if within_range(values) else None


def _distinct(names: list[str]) -> list[str]:
    refuse_twice(names, 'Two columns are called "{}". Rename one.')
    return names
