"""Rows that each stand for several cases."""

from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.data.column import Column
from handful.data.events import refuse_rows
from handful.data.expression import check_same_length
from handful.data.table import Table

MAX_COUNTED_CASES = 1_000_000


def one_row_per_case(table: Table, column: Column) -> Table:
    """Each row repeated as often as the column of counts says, and that column gone."""
    check_same_length(table, column.name, len(column.cells))
    counts = table.numbers(column.name)
    wrong = (counts < 0) | (counts != np.floor(counts))
    advice = "A `count` is a whole number of cases, 0 or more"
    refuse_rows(wrong, column.name, counts, table.rows, advice)
    if not 0 < counts.sum() <= MAX_COUNTED_CASES:
        raise HandfulError(
            f"The counts add up to {counts.sum():,.0f}; this verb takes from 1 to "
            f"{MAX_COUNTED_CASES:,} cases."
        )
    rest = replace(table.without([column.name]), counted=True)
    return rest.take(np.repeat(np.arange(len(table)), counts.astype(np.int64)))
