"""Rows that each stand for several cases."""

from dataclasses import replace

import numpy as np

from handful.core.errors import Cell, HandfulError
from handful.data.expression import check_same_length, column_name
from handful.data.table import Table

MAX_COUNTED_CASES = 1_000_000


def one_row_per_case(table: Table, count: object) -> Table:
    """Each row repeated as often as the column `count` says, and that column gone."""
    if not isinstance(count, str):
        raise HandfulError("`count` must be the name of a column of `data`.")
    column = table.column(column_name(count, table))
    check_same_length(table, column.name, len(column.cells))
    counts = table.numbers(column.name)
    if (wrong := ~((counts >= 0) & (counts == np.floor(counts)))).any():
        row = int(wrong.argmax())
        found = "missing" if np.isnan(counts[row]) else f"{counts[row]:.15g}"
        raise HandfulError(
            f"{column.where(row)} is {found}. A `count` is a whole number of cases, 0 or more.",
            cell=Cell(table.row_numbers[row], column.name),
        )
    if not 0 < counts.sum() <= MAX_COUNTED_CASES:
        raise HandfulError(
            f"The counts add up to {counts.sum():,.0f}; this verb takes from 1 to "
            f"{MAX_COUNTED_CASES:,} cases."
        )
    rest = replace(table, columns=tuple(c for c in table.columns if c is not column), counted=True)
    return rest.take(np.repeat(np.arange(len(table)), counts.astype(np.int64)))
