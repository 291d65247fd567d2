"""From the arguments of `diagnose` to its design. Names, never results, say which way it runs."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.errors import Cell, HandfulError
from handful.core.types import Missing
from handful.data.choosing.ordering import StatedOrder, is_ordinal
from handful.data.column import Column
from handful.data.exclusions import INDEPENDENT_ROWS, complete_rows
from handful.data.expression import column_name, is_several_terms, split_formula, variable
from handful.data.labels import Labels, listing
from handful.data.measuring.measurements import as_columns
from handful.data.modelling.response import response_of
from handful.data.reading.cells import looks_numeric
from handful.data.structure.rows import Study
from handful.data.table import Data, Table, as_table
from handful.families.diagnosis.design import Cases

_NEGATIVE = re.compile(
    r"[-\u2212]|0|n|no|false|neg|negative|absent|controls?|healthy|normal|benign|well|good|alive|"
    r"survived|(no|non|not|without)\b.*|non\w+|.*[ -](free|negative)|.*\w[-\u2212]"
)
_POSITIVE = re.compile(
    r"\+|y|yes|true|pos|positive|present|cases?|diseased?|sick|ill|abnormal|malignant|cancer|poor|"
    r"dead|died|patients?|infected|affected|reactive|detected|.*[ -]positive|.*\w\+"
)


def cases(
    x: Any, y: Any, data: Data, diseased: object, positive: object, missing: Missing
) -> Cases:
    """`positive` is "higher" or "lower" for a marker, or the label of a positive test."""
    study: Study | None = INDEPENDENT_ROWS
    if data is None and not any(given is None or isinstance(given, str) for given in (x, y)):
        data, study = as_columns((x, y), ("disease", "marker")), None
        table, (x, y) = as_table(data).with_totals(), data
    elif data is None and not isinstance(x, str):
        raise HandfulError(
            'Give the true classes and the markers, or a formula such as "disease ~ marker" with '
            "`data`. For a table of counts, give a row for each cell and name its `count`."
        )
    else:
        table = as_table(data)
    outcome, text = _names(x, y, table)
    truth, column = table.labels(outcome), table.find(text)
    if column is not None and column.name == outcome:
        raise HandfulError(f'"{outcome}" is named twice.')
    marker = table.labels(column.name) if column and _is_labelled(column) else variable(text, table)
    keep, exclusions = complete_rows(table, [truth, marker], missing, study)
    is_diseased, classes, notes = _classes(truth.take(keep), table.column(outcome), diseased)
    design = Cases(
        values=response_of(marker).values[keep],
        diseased=is_diseased,
        marker=marker.name,
        outcome=outcome,
        classes=classes,
        rows=table.cases(keep),
        exclusions=exclusions.noting(*notes),
    )
    if not isinstance(marker, Labels):
        return replace(design, sign=_sign(positive, marker.name))
    assert column is not None
    if len(marker.levels) > 2 and is_ordinal(column):
        return replace(design, sign=_sign(positive, marker.name), levels=marker.levels)
    if len(marker.levels) > 2 and positive in (None, "higher", "lower"):
        raise HandfulError(
            f'"{marker.name}" holds labels: {listing(marker.levels)}. List them in `order`, '
            "lowest first, or name the one that is `positive`."
        )
    if positive in ("higher", "lower") and all(map(looks_numeric, marker.levels)):
        positive = marker.levels[-1 if positive == "higher" else 0]
    place, levels, notes = _two_sides(marker, column, positive, "positive")
    values, exclusions = 1.0 * (design.values == place), design.exclusions.noting(*notes)
    return replace(design, values=values, levels=levels, exclusions=exclusions)


def _names(x: Any, y: Any, table: Table) -> tuple[str, str]:
    if isinstance(x, str) and y is None:
        x, y = split_formula(x, table)
    if not (isinstance(x, str) and isinstance(y, str)):
        raise HandfulError(
            'Give a formula such as "disease ~ marker", with the true class on the left. '
            f"The columns are {listing(table.names)}."
        )
    if is_several_terms(y, table):
        raise HandfulError(
            f'`diagnose` takes one marker, not "{y[:200]}". To combine several, use `validate`.'
        )
    return column_name(x, table), y


def _is_labelled(column: Column) -> bool:
    """Words, or the 0 and 1 of a yes/no test."""
    if column.kind != "number":
        return column.kind == "label"
    values = column.numbers
    return bool(np.isin(values[~np.isnan(values)], (0, 1)).all())


def _sign(positive: object, marker: str) -> int:
    if positive not in (None, "higher", "lower"):
        raise HandfulError(
            f'For "{marker}", `positive` is "higher" or "lower", not {positive!r:.60}.'
        )
    return -1 if positive == "lower" else 1


def _classes(
    truth: Labels, column: Column, diseased: object
) -> tuple[np.ndarray, tuple[str, str], tuple[str, ...]]:
    if len(truth.levels) == 1:
        raise HandfulError(
            f'"{truth.name}" is always "{truth.levels[0]}", and a test needs both diseased and '
            "healthy cases. For sensitivity or specificity alone, use `proportion`.",
            cell=Cell(column=truth.name),
        )
    if len(truth.levels) > 2 and diseased is None:
        raise HandfulError(
            f'"{truth.name}" has {len(truth.levels):,} different values. The true class goes on '
            f"the left of the formula; if it is there, name one of {listing(truth.levels, 6)} as "
            "`diseased`.",
            cell=Cell(column=truth.name),
        )
    place, classes, notes = _two_sides(truth, column, diseased, "diseased")
    return truth.codes == place, classes, notes


def _two_sides(
    labels: Labels, column: Column, named: object, option: str
) -> tuple[int, tuple[str, str], tuple[str, ...]]:
    """The level that means "yes", the names of both sides with it last, and a note if unsure."""
    levels, notes = labels.levels, tuple[str, ...]()
    leaning = [_leaning(level) for level in levels]
    if named is not None:
        place = labels.position(named, option)
    elif len(levels) == 1:
        if not leaning[0] and levels[0] != "1":
            raise HandfulError(f'"{labels.name}" is always "{levels[0]}", so it tells nothing.')
        if leaning[0] < 0:
            return -1, (levels[0], f"not {levels[0]}"), ()
        place = 0
    elif isinstance(column.order, StatedOrder):
        place = 1
    elif leaning[0] != leaning[1]:
        place = int(leaning[1] > leaning[0])
    else:
        place = 1
        notes = (
            f'In "{labels.name}", "{levels[1]}" was taken as {option} only because it sorts last. '
            f"If that is wrong, give `{option}`.",
        )
    return place, labels.sides(place), notes


def _leaning(label: str) -> int:
    word = label.casefold()
    return -1 if _NEGATIVE.fullmatch(word) else int(bool(_POSITIVE.fullmatch(word)))
