"""What `bootstrap` and `permute` share: reading rows for a function."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Integers, Missing
from handful.data.column import Column
from handful.data.exclusions import complete_rows
from handful.data.frames import frame_of
from handful.data.labels import Labels, listing
from handful.data.measuring.stack import index_labels
from handful.data.reading.cells import as_text
from handful.data.row_forms import ArrayForm, RowForm, SeriesForm, form_of
from handful.data.rows import Rows
from handful.data.structure.codes import refuse_missing_code
from handful.data.structure.rows import Study, check_rows
from handful.data.table import Data, Table, as_table, is_file
from handful.resampling.statistic import Function, takes_axis

_GAPS = ("nan", "NaT", "<NA>")


def rows_for(
    function: Any,
    data: Data,
    missing: Missing,
    *,
    shuffle: object = None,
    block: object = None,
    unit: object = None,
) -> Rows:
    if not callable(function):
        order = " The function comes first, then the data." if callable(data) else ""
        raise HandfulError(f"Give a function of the data, not {function!r:.60}.{order}")
    form, table = _read(data)
    form = form.as_arrays() if takes_axis(function) else form
    names = [] if shuffle is None else shuffle if isinstance(shuffle, list | tuple) else [shuffle]
    permuted = tuple(_position(table, name) for name in names)
    blocks, units = (
        None if name is None else table.columns[_position(table, name)].labels
        for name in (block, unit)
    )
    codes = np.array([_codes(values) for values in form.arrays()])
    gappy = np.flatnonzero((codes < 0).any(axis=1)).tolist()
    used = [i for i in gappy if i in permuted or _needs(function, form, i)]
    variables = [Labels(table.names[i], codes[i], ()) for i in used]
    keep, exclusions = complete_rows(table, [*variables, blocks, units], missing, study=None)
    if not isinstance(form, ArrayForm | SeriesForm):
        links = [labels.name for labels in (blocks, units) if labels]
        options = ("count",) if shuffle is not None else ("unit", "count")
        check_rows(table, keep, links, Study(subjects=links, options=options))
        for place, column in enumerate(table.columns):
            try:
                refuse_missing_code(table, column, keep)
            except HandfulError:
                if _needs(function, form, place):
                    raise
    rows = Rows(
        form=form,
        names=tuple(table.names),
        codes=codes,
        cases=table.row_numbers,
        permuted=permuted,
        block=blocks,
        unit=units,
        exclusions=exclusions,
    )
    return rows if keep.all() else rows.take(np.flatnonzero(keep))


def _read(data: Data) -> tuple[RowForm, Table]:
    """The data for the function, and as a table for their names and row numbers."""
    if isinstance(data, tuple) and data and np.ndim(data[0]):
        raise HandfulError(
            "A tuple of arrays could be columns or separate samples. Give columns as a dict, "
            "or give samples to `compare` with the function as `measure`."
        )
    is_records = isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)
    is_unaligned = isinstance(data, Mapping) and index_labels(list(data.values())) is not None
    if is_file(data) or is_records or is_unaligned:
        table = as_table(data)
        form = form_of(_as_given(table))
    else:
        form = form_of(data)
        rows = range(1, form.length + 1)
        named = tuple(Column(str(name), cells, rows) for name, cells in form.columns().items())
        table = Table(named, rows, totals_allowed=isinstance(form, ArrayForm))
    if not form.length:
        raise HandfulError("The data have no rows.")
    table.refuse_totals()
    return form, table


def _as_given(table: Table) -> Data:
    """The chosen rows in the form that they came in; a file's as a pandas frame."""
    source = table.source
    was_aligned = isinstance(source, Mapping) and table.index is not None
    if source is None or isinstance(source, list | tuple) or was_aligned:
        return frame_of(table)
    form = form_of(source).take(table.rows - 1)
    for place, name in reversed(list(enumerate(form.columns()))):
        form = form if as_text(name) in table.names else form.without(place) or form
    return form.data


def _needs(function: Function, form: RowForm, column: int) -> bool:
    """Whether the function reads a column, so that a gap elsewhere costs no rows."""
    if (rest := form.without(column)) is None:
        return True
    call = partial(function, axis=0) if takes_axis(function) else function
    rows = np.arange(form.length)
    try:
        with np.errstate(all="ignore"):
            whole, reduced = (call(part.take(rows).data) for part in (form, rest))
        return not np.array_equal(whole, reduced, equal_nan=True)
    except Exception:
        return True


def _position(table: Table, name: object) -> int:
    if not isinstance(name, str | int | np.integer):
        raise HandfulError(f"Name a column, one of {listing(table.names)}; got {name!r:.60}.")
    column = table.column(name)
    return next(place for place, known in enumerate(table.columns) if known is column)


def _codes(values: Any) -> Integers:
    """Each value's place among the distinct values, or -1 where it is missing."""
    if values.dtype.kind == "O":
        absent = np.array([cell is None or str(cell) in _GAPS for cell in values], np.bool_)
        values = np.array([str(cell) for cell in values])
    else:
        absent = values != values
    return np.where(absent, -1, np.unique(values, return_inverse=True)[1])
