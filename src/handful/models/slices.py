"""Which of a model's variables a figure shows, and the model's predictions along them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats
from handful.data.expression import columns_in
from handful.data.formula import is_operation
from handful.data.labels import Labels
from handful.data.modelling.frame import ModelFrame
from handful.models.effects import LOG_BASES
from handful.models.model import Model
from handful.render import numbers

_MAX_LEVELS = 6
_MAX_VIEWS = 3
_STEPS = 41


class SliceVariable(NamedTuple):
    """A column that the model reads. A factor's `values` are positions in its `levels`."""

    name: str
    values: Floats
    levels: tuple[str, ...] = ()
    dates: list[Any] | None = None
    """For a column of dates, its cells. `values` then counts days from the first."""

    logged: bool = False
    """Whether the model takes only its logarithm, so that its axis should too."""

    def steps(self, rows: Booleans, log: bool) -> tuple[Floats, list[Any]]:
        """Places along the range of these rows, and the cells that stand for them."""
        values = self.values[rows]
        if self.levels:
            seen = np.unique(values)
            return seen, [self.levels[int(code)] for code in seen]
        if self.dates is None:
            spaced = np.geomspace if (log or self.logged) and values.min() > 0 else np.linspace
            even = np.unique(spaced(values.min(), values.max(), _STEPS))
            return even, even.tolist()
        seen, first = np.unique(values, return_index=True)
        some = np.unique(np.linspace(0, len(seen) - 1, _STEPS).round().astype(int))
        return seen[some], [self.dates[row] for row in np.flatnonzero(rows)[first[some]]]

    def varies_within(self, groups: Labels) -> bool:
        first = np.unique(groups.codes, return_index=True)[1]
        return bool((self.values != self.values[first][groups.codes]).any())

    def typical(self) -> Any:
        if self.levels:
            return self.levels[int(Counter(self.values.tolist()).most_common(1)[0][0])]
        if self.dates is not None:
            return self.dates[int(np.argsort(self.values)[len(self.values) // 2])]
        return float(np.median(self.values))


class SliceCurve(NamedTuple):
    x: Floats
    estimate: Floats
    band: list[Floats]
    """Its low and high edges, if it has one."""


@dataclass(frozen=True)
class Slices:
    across: SliceVariable
    series: SliceVariable | None
    facets: SliceVariable | None
    held: dict[str, Any]

    @classmethod
    def of(cls, frame: ModelFrame) -> "list[Slices]":
        """A view along each of the first few numbers, or with none, along one factor."""
        variables = [_variable(frame, name) for name in frame.terms.sources]
        if not variables or any(not np.isfinite(v.values).all() for v in variables):
            return []
        # Subjects' lines need a variable that changes within them.
        within = [v for v in variables if all(v.varies_within(t.groups) for t in frame.random)]
        choice = within or variables
        along = [variable for variable in choice if not variable.levels][:_MAX_VIEWS]
        along = along or [max(choice, key=lambda v: (len(v.levels) <= 12) * len(v.levels))]
        return [cls._along(across, variables, frame) for across in along]

    @classmethod
    def _along(
        cls, across: SliceVariable, variables: list[SliceVariable], frame: ModelFrame
    ) -> "Slices":
        """The factors with the fewest levels make the series and the facets."""
        others = [variable for variable in variables if variable is not across]
        factors: list[SliceVariable | None] = [None] * (len(frame.response.levels) > 2)
        few = (variable for variable in others if 1 < len(variable.levels) <= _MAX_LEVELS)
        factors += sorted(few, key=lambda variable: len(variable.levels))
        series, facets = [*factors, None, None][:2]  # three or more classes are the series
        held = {v.name: v.typical() for v in others if v is not series and v is not facets}
        return cls(across, series, facets, held)

    def held_text(self) -> str:
        each = [f"{name} = {numbers.anything(value)}" for name, value in self.held.items()]
        if len(each) > 3:
            return f"Fit at typical values of {len(each)} other variables"
        return f"Fit at {', '.join(each)}" if each else ""

    def curves(
        self, model: Model, rows: Booleans, at: dict[str, str], log: bool
    ) -> list[SliceCurve]:
        """One, or one for each of three or more classes. None if the model cannot predict there."""
        x, cells = self.across.steps(rows, log)
        new = {**self.held, **at, self.across.name: cells}
        bare: dict[str, Any] = {"confidence_level": None}
        # A bootstrap for each curve would keep the reader waiting.
        banded = model.queries is not None and model.queries.has_formula_band
        for options in ({}, bare) if banded else (bare,):
            try:
                found = model.predict(new, **options)
            except HandfulError:
                continue
            names = [name for name in ("estimate", "low", "high") if name in found]
            values = found[names].to_numpy(float).reshape(len(x), -1, len(names))
            return [SliceCurve(x, estimate, band) for estimate, *band in values.transpose(1, 2, 0)]
        return []


def _variable(frame: ModelFrame, name: str) -> SliceVariable:
    if factor := frame.terms.factors.get(name):
        return SliceVariable(name, frame.values[name].astype(float), factor.levels)
    column = frame.table.column(name)
    if column.kind != "time":
        values = column.numbers[frame.keep]
        if np.array_equal(np.unique(values), (0, 1)):
            return SliceVariable(name, values, ("0", "1"))  # a switch, with nothing in between
        nodes = [p.node for p in frame.terms.numbers.values() if name in columns_in(p.node)]
        logged = all(is_operation(n, *LOG_BASES) and n.arguments == (name,) for n in nodes)
        return SliceVariable(name, values, logged=logged)
    days = column.days[frame.keep]
    cells = [column.cells[row] for row in np.flatnonzero(frame.keep)]
    return SliceVariable(name, days - days.min(), dates=cells)
