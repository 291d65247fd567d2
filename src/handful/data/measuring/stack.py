"""Measurements in long form, whichever way they were given: a formula, columns or arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers, Missing
from handful.data.choosing.ordering import is_ordinal, places_of
from handful.data.exclusions import check_structure, complete_entries, sources_of
from handful.data.expression import Variable, groups_of, named_labels, variable
from handful.data.labels import Labels, listing, read_labels, refuse_twice
from handful.data.structure.rows import Study
from handful.data.table import Table

_ONE_FACTOR = "For several factors, join them with * or +; for any other model, use `fit`."


@dataclass(frozen=True)
class Stack:
    """One entry per value, missing ones included."""

    outcome: str
    values: Floats
    groups: Labels
    positions: Integers
    """Where each value stands in `table`."""
    table: Table
    wide: bool
    sources: tuple[str, ...] = ()
    """The columns that the values and groups were read from."""
    scale: tuple[str, ...] = ()
    """For an outcome of ordered labels, those for which 1, 2, 3, ... stand."""

    @classmethod
    def long(cls, measured: Variable, groups: Labels, table: Table) -> Self:
        """An entry for each row of the table."""
        sources = (*sources_of([measured], table), groups.name)
        positions = np.arange(len(groups.codes))
        return cls(measured.name, measured.values, groups, positions, table, False, sources)

    @property
    def rows(self) -> Integers:
        return self.table.rows[self.positions]

    @property
    def later_first(self) -> bool:
        """Whether later groups are compared with earlier ones, rather than x with y."""
        return not self.wide or bool(self.table.sample_order)

    def labels(self, name: object, option: str) -> Labels | None:
        """For each value, its label in the column that an option names, if it names one."""
        used = () if self.wide else (self.outcome, self.groups.name)
        found = named_labels(option, name, self.table, used)
        return found and self.for_each_value(found)

    def for_each_value(self, found: Labels) -> Labels:
        codes = np.full(len(self.table), -1)
        codes[: len(found.codes)] = found.codes
        return replace(found, codes=codes[self.positions])

    def row_labels(self) -> Labels:
        """Labels that tie together the values of one row."""
        return Labels("row", self.positions, tuple(map(str, self.table.row_numbers)))

    @property
    def measured(self) -> Variable:
        """The values. Wide data go by the name of the first column that lacks one."""
        if not self.wide:
            return Variable(self.outcome, self.values)
        column = self.groups.codes[np.isnan(self.values).argmax()]
        return Variable(self.groups.levels[column], self.values)

    def complete(
        self, variables: Sequence[Variable | Labels], missing: Missing
    ) -> tuple[Booleans, Exclusions]:
        noun = "missing value" if self.wide else "row"
        return complete_entries(self.table, self.positions, variables, missing, noun)

    def check_structure(
        self, keep: Booleans, others: Sequence[Variable | Labels], study: Study
    ) -> None:
        """For the entries in use, and the `others` that were read besides values and groups."""
        rows = np.zeros(len(self.table), bool)
        rows[self.positions[keep]] = True
        used = list(dict.fromkeys([*self.sources, *sources_of(others, self.table)]))
        check_structure(self.table, rows, used, study)


def stack_formula(outcome: str, factor: str, table: Table) -> Stack:
    groups = groups_of(factor, table, _ONE_FACTOR)
    [measured], scale = _measured([outcome], table)
    if measured.undefined is not None:
        raise HandfulError(
            f"{measured.name} looks from one row to the next, which would mix the groups. "
            "Put each group in a column of its own and name the columns."
        )
    if len(measured.values) != len(groups.codes):
        raise HandfulError(
            f'"{measured.name}" has {len(measured.values)} values but "{groups.name}" has '
            f"{len(groups.codes)}."
        )
    refuse_twice([measured.name, groups.name], '"{}" is on both sides of the formula.')
    return replace(Stack.long(measured, groups, table), scale=scale)


def _measured(texts: Sequence[str], table: Table) -> tuple[list[Variable], tuple[str, ...]]:
    """Numbers; or if all are ordered labels, their places on one scale, and that scale."""
    columns = [column for column in map(table.find, texts) if column and is_ordinal(column)]
    if len(columns) < len(texts):
        return [_numbers(text, table) for text in texts], ()
    scales = {column.scale for column in columns}
    if len(scales) > 1:
        raise HandfulError(f"{listing(texts)} have different labels. Give one `order` for all.")
    [scale] = scales
    return [places_of(table.labels(column.name), scale) for column in columns], scale


def _numbers(text: str, table: Table) -> Variable:
    try:
        return variable(text, table)
    except HandfulError as error:
        if (column := table.find(text)) is None or column.kind != "label":
            raise
        advice = "If they have an order, list them in `order`, lowest first, to compare by rank."
        raise HandfulError(f"{error} {advice}", cell=error.cell) from None


def stack_columns(expressions: Sequence[str], table: Table, *, padded: bool) -> Stack:
    """Wide data. With `padded`, blanks below a column's last value are not missing values."""
    variables, scale = _measured(expressions, table)
    names = [measured.name for measured in variables]
    refuse_twice(names)
    positions = []
    for measured in variables:
        real = np.ones(len(measured.values), bool)
        if measured.undefined is not None:
            real &= ~measured.undefined
        if padded and not measured.absent.all():
            real[len(real) - int(measured.absent[::-1].argmin()) :] = False
        positions.append(np.flatnonzero(real))
    values = np.concatenate([v.values[p] for v, p in zip(variables, positions, strict=True)])
    codes = np.repeat(np.arange(len(names)), [len(places) for places in positions])
    groups = Labels("group", codes, tuple(names))
    sources = tuple(sources_of(variables, table))
    return Stack("value", values, groups, np.concatenate(positions), table, True, sources, scale)


def index_labels(samples: Sequence[Any]) -> Labels | None:
    """The labels that pair pandas Series, unless their positions do."""
    indexes: list[Any] = [getattr(sample, "index", None) for sample in samples]
    indexes = [index for index in indexes if hasattr(index, "equals")]
    if len(indexes) < len(samples) or all(index.equals(indexes[0]) for index in indexes):
        return None
    cells = [str(label) for index in indexes for label in index]
    numbered = all(index.dtype.kind in "iu" for index in indexes)
    if numbered and len(set(cells)) == len(cells):  # slices of one frame: its row numbers
        return None
    return read_labels("index", cells)
