"""A formula and a table, read as plain columns for models that find their own form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers, Missing
from handful.data.column import Column
from handful.data.exclusions import complete_rows
from handful.data.expression import Variable, named_in
from handful.data.labels import Labels, listing
from handful.data.modelling.frame import ModelFrame, read_predictor
from handful.data.modelling.matrix import Terms
from handful.data.modelling.predictors import Factor, Values
from handful.data.modelling.terms import Component, parse_terms
from handful.data.structure.identifiers import has_id_name, id_note, is_id
from handful.data.structure.rows import Study
from handful.data.table import Data, Table, as_table

FEWEST_ROWS = 3
MAX_CLASSES = 100
CLASSES, NUMBERS = "a response of classes", "a numeric response"
MEASUREMENTS = "rows of measurements"


@dataclass(frozen=True)
class Features:
    """Rows are put in an order of their own, so that a file's order changes no random draw.

    A subject's rows are together.
    """

    frame: ModelFrame
    names: tuple[str, ...]
    """The predictors that vary."""
    order: Integers
    """For each row here, its position in `frame`."""

    @property
    def kind(self) -> str:
        return CLASSES if self.levels else NUMBERS

    @property
    def n(self) -> int:
        return self.frame.n

    @property
    def levels(self) -> tuple[str, ...]:
        """The classes of the response; none if it is numeric."""
        return self.frame.response.levels

    @cached_property
    def y(self) -> Floats:
        return self.frame.response.values[self.order]

    @cached_property
    def units(self) -> Integers:
        """What is held out together: each row's subject, or else the row itself."""
        subjects = self.frame.subjects
        return np.arange(self.n) if subjects is None else subjects.codes[self.order]

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def x(self) -> Floats:
        """A column for each predictor: numbers or level numbers, with NaN for a missing value."""
        return _columns(self.frame.terms, self.frame.values, self.names)[self.order]

    @cached_property
    def categorical(self) -> Booleans:
        """Ordered factors are not: they are cut like numbers."""
        found = (self.frame.terms.predictors[name] for name in self.names)
        return np.array([isinstance(each, Factor) and not each.ordered for each in found])

    def levels_of(self, name: str) -> tuple[str, ...]:
        predictor = self.frame.terms.predictors[name]
        return predictor.levels if isinstance(predictor, Factor) else ()

    def x_for(self, new: Data) -> Floats:
        values = self.frame.terms.read(as_table(new).with_totals(), incomplete=True)
        return _columns(self.frame.terms, values, self.names)

    def indicators(self) -> Floats:
        """The design matrix without its intercept, and with no level singled out as a baseline."""
        terms, values = self.frame.terms, self.frame.values
        baselines = [
            values[name] == 0
            for name, unordered in zip(self.names, self.categorical, strict=True)
            if unordered and len(self.levels_of(name)) > 2 and (name,) in terms.products
        ]
        matrix = replace(terms, intercept=True).matrix(values, self.n)
        return np.column_stack([matrix[:, 1:], *baselines])[self.order]

    def as_given(self, values: Floats) -> Floats:
        """A value for each row, back in the user's order."""
        return values[np.argsort(self.order)]


def _check_subjects(frame: ModelFrame, subjects: Labels) -> None:
    name = subjects.name
    if crossed := [term.groups.name for term in frame.random if not subjects.holds(term.groups)]:
        raise HandfulError(
            f'"{name}" and "{crossed[0]}" are crossed, so no rows can be held out that share '
            "neither with the rest. Keep the one of which you want to predict new levels."
        )
    if name in frame.terms.sources:
        raise HandfulError(
            f'"{name}" names the subjects that are held out, so it says nothing about a new one. '
            "Leave it out of the predictors."
        )
    if (count := len(subjects.levels)) < FEWEST_ROWS:
        raise HandfulError(
            f'Holding out subjects needs at least {FEWEST_ROWS} of them; "{name}" has {count}.'
        )


def features_of(frame: ModelFrame) -> Features:
    if frame.subjects is not None:
        _check_subjects(frame, frame.subjects)
    _check_response(frame)
    frame = _without_identifiers(frame)
    every = tuple(frame.terms.predictors)
    x = _columns(frame.terms, frame.values, every)
    varies = (np.fmax.reduce(x) > np.fmin.reduce(x)) | (np.ptp(1 * np.isnan(x), axis=0) > 0)
    if not varies.any():
        raise HandfulError(
            f'There is nothing to predict "{frame.response.name}" from: '
            + (f"{listing(every)} never varies." if every else "name a predictor after the ~.")
        )
    names = tuple(name for name, kept in zip(every, varies, strict=True) if kept)
    subjects = [] if frame.subjects is None else [frame.subjects.codes]
    return Features(frame, names, np.lexsort([frame.response.values, *x.T[varies], *subjects]))


def _columns(terms: Terms, values: Values, names: Sequence[str]) -> Floats:
    columns = [
        np.where(values[name] < 0, np.nan, values[name])
        if isinstance(terms.predictors[name], Factor)
        else values[name]
        for name in names
    ]
    return np.array(columns, dtype=np.float64).T if columns else np.empty((1, 0))


def _check_response(frame: ModelFrame) -> None:
    name, values, levels = frame.response
    if len(frame.responses) > 1:
        raise HandfulError("Predict one response at a time: leave one name before the ~.")
    if frame.n < FEWEST_ROWS:
        raise HandfulError(f"Learning needs at least {FEWEST_ROWS} rows; there are {frame.n}.")
    if (values == values[0]).all():
        only = f'"{levels[int(values[0])]}"' if levels else f"{values[0]:g}"
        raise HandfulError(f'"{name}" is {only} in every row, so there is nothing to predict.')
    if len(levels) == frame.n or len(levels) > MAX_CLASSES:
        raise HandfulError(
            f'"{name}" has {len(levels):,} classes in {frame.n:,} rows. Predicting a class needs '
            f"several rows of it, and at most {MAX_CLASSES} classes. Merge some, or if they are "
            "measurements, use a model for numbers."
        )


def _without_identifiers(frame: ModelFrame) -> ModelFrame:
    """Files are often sorted by outcome, which a row's number would then seem to predict."""
    terms, named = frame.terms, named_in(frame.formula, frame.table)
    left_out = [
        name
        for name, values in frame.values.items()
        if (name not in named and _identifies(frame.table.find(name), len(frame.values)))
        or (isinstance(factor := terms.predictors[name], Factor) and _never_repeats(factor, values))
    ]
    if not left_out:
        return frame
    if len(left_out) == len(frame.values):
        raise HandfulError(
            f"{listing(left_out)} only names the rows, which says nothing about a new one. "
            "Predict from something that was measured."
        )
    kept = {name: each for name, each in terms.predictors.items() if name not in left_out}
    products = tuple(names for names in terms.products if set(names) <= set(kept))
    exclusions = frame.exclusions.noting(*id_note(left_out))
    return replace(frame, terms=Terms(kept, products, terms.intercept), exclusions=exclusions)


def _identifies(column: Column | None, n_columns: int) -> bool:
    if column is not None and column.kind == "label":
        return has_id_name(column.name) and len(column.labels.levels) > 2
    return column is not None and is_id(column, by_values=n_columns > 1)


def _never_repeats(factor: Factor, codes: Integers) -> bool:
    return not factor.ordered and FEWEST_ROWS <= len(factor.levels) == (codes >= 0).sum()


class CaseMatrix(NamedTuple):
    """Complete rows of measurements, with no response."""

    names: tuple[str, ...]
    values: Floats
    row_numbers: tuple[int, ...]
    exclusions: Exclusions
    pandas_index: Any

    @property
    def kind(self) -> str:
        return MEASUREMENTS


def points(columns: str | None, table: Table, missing: Missing) -> CaseMatrix:
    """The columns of "a + b", or all if None. A "." stands for those that are measurements."""
    parts = _parts(columns, table)
    named = table.names if columns is None else named_in(columns, table)
    measured: list[Variable] = []
    identifiers = []
    for part in parts:
        found = read_predictor(part, table, {})
        implied = part.name == part.node and part.name not in named
        if isinstance(found, Labels):
            if not implied:
                raise HandfulError(f'"{part.name}" holds labels, and distances need numbers.')
        elif implied and _identifies(table.find(part.name), len(parts)):
            identifiers.append(part.name)
        elif not (implied and found.absent.all()):
            measured.append(found)
    if not measured:
        raise HandfulError("There is no column of measurements to find clusters in.")
    keep, exclusions = complete_rows(table, measured, missing, None if columns is None else Study())
    varying = [found for found in measured if np.ptp(found.values[keep]) > 0]
    if not varying:
        raise HandfulError("The rows are all the same, so there is nothing to divide.")
    return CaseMatrix(
        tuple(found.name for found in varying),
        np.column_stack([found.values[keep] for found in varying]),
        tuple(table.cases(keep)),
        exclusions.noting(*id_note(identifiers)),
        None if table.index is None else table.index[keep],
    )


def _parts(columns: str | None, table: Table) -> list[Component]:
    if columns is None or columns.strip() == ".":  # no formula's limit on terms applies
        return [Component(name, name) for name in table.names]
    if "~" in columns and table.find(columns) is None:
        raise HandfulError('Clusters have no response. Name the columns alone, as in "a + b".')
    terms = parse_terms(columns, table)
    if any(len(term) > 1 for term in terms):
        raise HandfulError('Join the columns with + alone, as in "a + b".')
    return [part for (part,) in terms]
