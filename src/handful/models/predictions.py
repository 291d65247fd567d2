"""Predictions for new rows, with their bands."""

from typing import Any

import numpy as np

from handful.core.deferred import pd
from handful.core.errors import HandfulError
from handful.core.options import check_choice
from handful.core.types import Floats
from handful.data.labels import listing
from handful.data.modelling.frame import ModelFrame
from handful.data.table import Table, as_table
from handful.models.fit import Fit
from handful.models.queries import ModelQueries

_BANDS = {
    "confidence": "confidence interval for the {}",
    "bootstrap": "bootstrap interval for the {}",
    "prediction": "prediction interval for a new observation, given normal errors of one variance",
}


def predict(
    queries: ModelQueries, new: Any, band: str, simultaneous: bool, **given: Any
) -> "pd.DataFrame":
    """With three or more classes, each new row has a line for every class."""
    check_choice("band", band, tuple(_BANDS))
    if not isinstance(simultaneous, bool | np.bool_):
        raise HandfulError(f"`simultaneous` must be True or False, not {simultaneous!r:.60}.")
    query, frame = queries.settle("predict", band, given, ()), queries.frame
    if (level := query.options.confidence_level) is None and (simultaneous or band != "confidence"):
        raise HandfulError("A band needs a `confidence_level`.")
    rows, notes = (frame.matrix, []) if new is None else _matrix_for(query.designs[0].fit, new)
    index = frame.index_for(new)
    index = pd.RangeIndex(len(rows)) if index is None else index
    parts = []
    for design in query.designs:
        inference = query.inference(design)
        fit = inference.fit
        linked = {"estimate": fit.link_values(rows, fit.parameters[None])[0]}
        if level is not None:
            find = inference.prediction_band if band == "prediction" else inference.band
            linked["low"], linked["high"], own_notes = find(rows, query.options, simultaneous)
            notes += own_notes
        labels = {"response": design.response.name} if len(query.designs) > 1 else {}
        classes = {"class": list(fit.outputs) * len(rows)} if fit.outputs else {}
        with np.errstate(over="ignore"):  # a limit may be infinite
            columns = {name: fit.link.inverse(values).ravel() for name, values in linked.items()}
        parts.append(pd.DataFrame(labels | classes | columns, index.repeat(len(fit.outputs) or 1)))
    found = pd.concat(parts)
    described = _BANDS["bootstrap" if "bootstrap" in query.method.answers else band]
    found.attrs = {
        "band": f"{'simultaneous' if simultaneous else 'pointwise'} {described.format(fit.target)}",
        "method": query.method.name,
        "confidence_level": level,
        "notes": list(dict.fromkeys(notes)),
    }
    return found


def new_rows(frame: ModelFrame, new: Any) -> Table:
    """A table from a file, a frame, a dict whose single values are repeated, or plain values."""
    sources = frame.terms.sources
    if isinstance(new, dict):
        lengths = [len(cells) for cells in new.values() if _is_column(cells)]
        count = max(lengths, default=1)
        new = {name: cells if _is_column(cells) else [cells] * count for name, cells in new.items()}
    elif isinstance(new, int | float | np.number) or _is_plain_column(new):
        if len(sources) != 1:
            raise HandfulError(f"Give the new values by name: the model uses {listing(sources)}.")
        new = {sources[0]: new if _is_column(new) else [new]}
    table = as_table(new).with_totals()
    if not len(table):
        raise HandfulError("The new data have no rows.")
    if absent := [name for name in sources if table.find(name) is None]:
        raise HandfulError(f"The new data lack {listing(absent)}, which the model uses.")
    return table


def _is_column(cells: Any) -> bool:
    return hasattr(cells, "__len__") and not isinstance(cells, str)


def _is_plain_column(new: Any) -> bool:
    if not _is_column(new) or hasattr(new, "columns") or isinstance(new, Table):
        return False
    named = getattr(getattr(new, "dtype", None), "names", None)
    return not named and not isinstance(next(iter(new), None), dict)


def _matrix_for(fit: Fit, new: Any) -> tuple[Floats, list[str]]:
    """The design matrix of new rows, and a note if they lie outside the data."""
    frame = fit.design.frame
    rows = frame.matrix_for(table := new_rows(frame, new))
    if not (known := fit.estimable(rows)).all():
        raise HandfulError(
            f"The model cannot predict row {table.row_numbers[int(known.argmin())]} of the new "
            "data: it combines values that the data never tell apart. Drop the confounded term."
        )
    outside = []
    for name in frame.terms.sources:
        if frame.table.kind(name) == "number" == table.kind(name):
            seen, asked = frame.table.numbers(name)[frame.keep], table.numbers(name)
            if np.nanmin(asked) < seen.min() or np.nanmax(asked) > seen.max():
                outside.append(f'"{name}" ({seen.min():g} to {seen.max():g})')
    note = (
        f"Some new rows lie outside the range of the data in {', '.join(outside)}. Trust those "
        "predictions only as far as you know the formula to hold there."
    )
    return rows, [note] if outside else []
