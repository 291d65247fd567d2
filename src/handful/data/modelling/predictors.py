"""How a number or a factor becomes columns of a design matrix, for the data and for new rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats, Integers
from handful.data.choosing.ordering import StatedOrder
from handful.data.column import Column
from handful.data.expression import evaluate
from handful.data.formula import Node
from handful.data.labels import Labels, find_level, listing
from handful.data.modelling.terms import Component
from handful.data.table import Table

Names: TypeAlias = str | Sequence[str] | None
Ordered: TypeAlias = Names | Mapping[str, Sequence[object]]

_DEGREES = ("linear", "quadratic", "cubic")
_MAX_ORDERED_LEVELS = 50
_NUMBERED = re.compile(r"(\D*?)(\d+(?:\.\d+)?|^-\d+(?:\.\d+)?)(\D*)")


@dataclass(frozen=True)
class Polynomials:
    """Polynomials of degree 1 upward, orthonormal over the values that they were made for."""

    centre: float
    scale: float
    start: float
    recurrence: Floats  # column k gives x * p[k] in terms of p[0], ..., p[k + 1]

    def __call__(self, values: Floats) -> Floats:
        x = (values - self.centre) / self.scale
        columns = np.full((len(x), len(self.recurrence)), self.start)
        for k, shares in enumerate(self.recurrence.T):
            earlier = columns[:, : k + 1] @ shares[: k + 1]
            columns[:, k + 1] = (x * columns[:, k] - earlier) / shares[k + 1]
        return columns[:, 1:]


@lru_cache(maxsize=32)
def polynomial_contrasts(count: int) -> Floats:
    """Orthonormal columns for so many evenly spaced levels.

    They are the eigenvectors of their recurrence, which if run forward fails past degree 30.
    """
    k = np.arange(1.0, count)
    steps = k * np.sqrt((count**2 - k**2) / (4 * k**2 - 1))
    vectors = np.linalg.eigh(np.diag(steps, -1))[1]
    return np.asarray(vectors * np.sign(vectors[0])).T[:, 1:]


def polynomials(values: Floats, degree: int) -> Polynomials:
    """By Arnoldi's iteration, which stays accurate where a table of powers would not."""
    centre, scale, start = float(values.mean()), float(np.ptp(values)) or 1.0, len(values) ** -0.5
    x = (values - centre) / scale
    columns = np.full((len(x), degree + 1), start)
    recurrence = np.zeros((degree + 1, degree))
    for k in range(degree):
        rest = x * columns[:, k]
        for _ in range(2):
            shares = rest @ columns[:, : k + 1]
            rest -= columns[:, : k + 1] @ shares
            recurrence[: k + 1, k] += shares
        recurrence[k + 1, k] = np.linalg.norm(rest)
        columns[:, k + 1] = rest / recurrence[k + 1, k]
    return Polynomials(centre, scale, start, recurrence)


@dataclass(frozen=True)
class Numeric:
    """A numeric column or expression. Dates count as days since the earliest in the data."""

    component: Component
    centre: float = 0.0
    scale: float = 1.0
    curve: Polynomials | None = None
    dates: Column | None = None

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def node(self) -> Node:
        return self.component.node

    def read(self, table: Table) -> Floats:
        if self.dates is None:
            return evaluate(self.node, table)
        new = table.column(self.dates.name)
        if new.kind != "time":
            raise HandfulError(f'"{new.name}" holds dates in the data, so give it as dates.')
        known = len(self.dates.cells)
        rows = [*self.dates.row_numbers, *new.row_numbers]
        days = replace(self.dates, cells=[*self.dates.written, *new.written], row_numbers=rows).days
        return days[known:] - np.nanmin(days[:known])

    def column_names(self, full: bool) -> list[str]:
        if self.curve is None:
            return [self.name]
        return [f"{self.name}[{name}]" for name in _degree_names(self.component.degree)]

    def columns(self, values: Floats, full: bool, balanced: bool) -> Floats:
        if self.curve is not None:
            return self.curve(values)
        return ((values - self.centre) / self.scale)[:, None]


@dataclass(frozen=True)
class Factor:
    """Categories. Each is set against the first, or if ordered, they are fitted as polynomials."""

    name: str
    levels: tuple[str, ...]
    ordered: bool = False

    @property
    def node(self) -> Node:
        return self.name

    def read(self, table: Table) -> Integers:
        """Each row's position in `levels`, or -1 where the cell is missing."""
        column = table.column(self.name)
        labels = column.labels
        positions = [find_level(self.levels, level) for level in labels.levels]
        if None in positions:
            code = positions.index(None)
            raise HandfulError(
                f'{column.where(int((labels.codes == code).argmax()))} is "{labels.levels[code]}", '
                f"a level that the model was not fitted to. It knows {listing(self.levels)}."
            )
        return np.array([*positions, -1])[labels.codes]

    def column_names(self, full: bool) -> list[str]:
        polynomial = self.ordered and not full
        names = _degree_names(len(self.levels) - 1) if polynomial else self.levels[not full :]
        return [f"{self.name}[{name}]" for name in names]

    def columns(self, codes: Integers, full: bool, balanced: bool) -> Floats:
        """An indicator for every level if `full`; contrasts that sum to zero if `balanced`."""
        count = len(self.levels)
        if self.ordered and not full:
            return polynomial_contrasts(count)[codes]
        indicators: Floats = (codes[:, None] == np.arange(not full, count)).astype(np.float64)
        return indicators - 1 / count if balanced and not full else indicators


Predictor: TypeAlias = Numeric | Factor
Values: TypeAlias = Mapping[str, Any]
"""By predictor: an array of numbers, or of positions among a factor's levels."""


def numeric(component: Component, values: Floats, table: Table) -> Numeric:
    """Learn from the data whatever new rows will need to be treated alike."""
    dated = isinstance(component.node, str) and table.kind(component.node) == "time"
    plain = Numeric(component, dates=table.column(component.node) if dated else None)
    if component.role == "plain":
        return plain
    values = values[~np.isnan(values)]
    if (distinct := len(np.unique(values))) <= component.degree:
        raise HandfulError(
            f"{component.name} needs at least {component.degree + 1} different values, "
            f"and the data have {distinct}."
        )
    if component.role == "poly":
        return replace(plain, curve=polynomials(values, component.degree))
    scale = float(values.std(ddof=1)) if component.role == "scale" else 1.0
    return replace(plain, centre=float(values.mean()), scale=scale)


def with_plus_last(labels: Labels, column: Column) -> Labels:
    """Of the outcomes "+" and "-", the first is the success, though it sorts before the other."""
    if len(labels.levels) != 2 or isinstance(column.order, StatedOrder):
        return labels
    plus, minus = labels.levels
    signed = plus.replace("+", "-") == minus.replace("\u2212", "-")
    return labels.with_first(1) if signed else labels


def in_order(labels: Labels, column: Column, stated: Sequence[object] | None) -> Labels:
    """The levels of an ordered factor. The alphabet is no guide: it puts "high" before "low"."""
    count = len(labels.levels)
    if count > _MAX_ORDERED_LEVELS:
        raise HandfulError(
            f'"{labels.name}" has {count:,} levels, too many for an ordered factor. '
            f"Use it as a number, or as poly({labels.name}, 2)."
        )
    if stated is not None:
        known = [str(level) for level in stated]
        places = (find_level(known, level) for level in labels.levels)
        keys: list[float] = [place for place in places if place is not None]
        if len(keys) < count:
            raise HandfulError(
                f'`ordered` must list each level of "{labels.name}" once: {listing(labels.levels)}.'
            )
    elif column.order is not None or column.kind == "number" or count < 3:
        return labels
    else:
        found = [match for level in labels.levels if (match := _NUMBERED.fullmatch(level))]
        if len(found) < count or len({(match[1], match[3]) for match in found}) > 1:
            raise HandfulError(
                f'The labels of "{labels.name}" do not show their order. Give it in `ordered`, '
                f'lowest first, in the form "{labels.name}: {" < ".join(labels.levels[:12])}".'
            )
        keys = [float(match[2]) for match in found]
    return labels.with_levels(sorted(range(count), key=keys.__getitem__))


def named_columns(names: Ordered, table: Table, option: str) -> dict[str, Sequence[object] | None]:
    """The columns that an option names, each with the order of its levels if that was given."""
    if names is None:
        return {}
    if isinstance(names, Mapping):
        return {table.column(name).name: list(levels) for name, levels in names.items()}
    if not isinstance(names, str | list | tuple | set):
        raise HandfulError(f"`{option}` must be a column's name or a list of them, not {names!r}.")
    found: dict[str, Sequence[object] | None] = {}
    for entry in map(str, [names] if isinstance(names, str) else names):
        if table.find(entry) is not None:
            found[table.column(entry).name] = None
        elif "<" in entry and ":" in entry:
            name, levels = entry.split(":", 1)
            found[table.column(name).name] = [level.strip() for level in levels.split("<")]
        else:
            found.update({table.column(name).name: None for name in entry.split(",")})
    return found


def _degree_names(count: int) -> list[str]:
    return [*_DEGREES, *(f"degree {degree}" for degree in range(4, count + 1))][:count]
