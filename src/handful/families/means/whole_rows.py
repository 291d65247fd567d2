"""What `bootstrap` and `permute` share: reading rows for a function."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Missing
from handful.data.frames import frame_of
from handful.data.measuring.stack import index_labels
from handful.data.reading.cells import as_text
from handful.data.row_forms import RowForm, form_of
from handful.data.rows import Rows, rows_of
from handful.data.table import Data, Table, as_table
from handful.resampling.statistic import Function, takes_axis


def rows_for(function: Any, data: Data, missing: Missing, **roles: Any) -> Rows:
    """`roles` names the columns to `shuffle`, and those of the `block` and the `unit`."""
    if not callable(function):
        order = " The function comes first, then the data." if callable(data) else ""
        raise HandfulError(f"Give a function of the data, not {function!r:.60}.{order}")
    is_file = isinstance(data, str | os.PathLike | Table) or hasattr(data, "read")
    is_records = isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)
    is_unaligned = isinstance(data, Mapping) and index_labels(list(data.values())) is not None
    table = as_table(data) if is_file or is_records or is_unaligned else None
    if table is not None:
        data = _as_given(table)
    needs, as_arrays = partial(_needs, function), takes_axis(function)
    return rows_of(data, table, needs=needs, as_arrays=as_arrays, missing=missing, **roles)


def _as_given(table: Table) -> Data:
    """The chosen rows in the form that they came in; a file's as a pandas frame."""
    source = table.source
    if (
        source is None
        or isinstance(source, list | tuple)
        or (isinstance(source, Mapping) and table.index is not None)
    ):
        return frame_of(table)
    form = form_of(source).take(table.rows - 1)
    for place, name in reversed(list(enumerate(form.names()))):
        form = form if as_text(name) in table.names else form.without(place) or form
    return form.data


def _needs(function: Function, form: RowForm, column: int) -> bool:
    """Whether the function reads a column, so that a gap elsewhere costs no rows."""
    if (rest := form.without(column)) is None:
        return True
    try:
        with np.errstate(all="ignore"):
            whole, reduced = (_value(function, part) for part in (form, rest))
        return not np.array_equal(whole, reduced, equal_nan=True)
    except Exception:
        return True


def _value(function: Function, form: RowForm) -> Any:
    pick = [np.arange(form.length)[None]] * len(form.names())
    [data] = form.separate(pick)
    return function(data, axis=0) if takes_axis(function) else function(data)
