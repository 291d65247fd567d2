"""The design of a screen: many outcomes, measured on the units of groups or on pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from handful.core.design import Columns
from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Missing
from handful.data.column import Column
from handful.data.designs import BaseDesign, Groups, Pairs, contrasts
from handful.data.exclusions import complete_rows, counted, refuse_gaps
from handful.data.expression import (
    groups_of,
    left_out_of_dot,
    named_labels,
    split_formula,
    variable,
)
from handful.data.labels import Labels, control_position, listing
from handful.data.measuring import pairing
from handful.data.measuring.measurements import Declared
from handful.data.measuring.stack import Stack, index_labels
from handful.data.modelling.terms import parse_formula
from handful.data.structure.codes import NEGATIVE_CODES, refuse_missing_code
from handful.data.structure.identifiers import id_note, is_id, is_subject_name, plain_name
from handful.data.structure.rows import Study, check_rows
from handful.data.table import Data, Table, as_table, column_of
from handful.families.screening import wide, yes_no
from handful.numerics import oneway

_FEW = 50  # outcomes
MAX_GROUPS = 50

SEVERAL = "many outcomes in several groups"
EVENTS = "many yes/no outcomes"
PAIRED_EVENTS = f"{EVENTS} in pairs"
SEVERAL_EVENTS = f"{EVENTS} in several groups"


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcomes(BaseDesign):
    """Rows are units and columns are outcomes, with NaN for a gap. Differences are x - y."""

    x: Floats
    y: Floats
    names: Sequence[str]
    labels: tuple[str, ...]
    others: tuple[Floats, ...] = ()
    """Any groups after the second."""
    events: bool = False
    """Whether 1 and 0 are analysed as yes and no."""
    factor: str | None = None
    paired: bool = False
    """Whether the rows of x and y line up."""

    @property
    def kind(self) -> str:
        where = " in several groups" if self.others else " in pairs" if self.paired else ""
        return (EVENTS if self.events else "many outcomes") + where

    @property
    def samples(self) -> tuple[Floats, ...]:
        return self.x, self.y, *self.others

    @property
    def group_sizes(self) -> list[int]:
        return [len(sample) for sample in self.samples]

    def suits_pooling(self) -> bool:
        complete = not any(np.isnan(sample).any() for sample in self.samples)
        return oneway.suits_pooling(self.group_sizes) and complete

    @cached_property
    def summaries(self) -> dict[str, Any]:
        """For each outcome, each group's events and units, or else its mean."""
        gaps = np.isnan(self.x - self.y) if self.paired else False
        found: dict[str, Any] = {}
        for label, sample in zip(self.labels, self.samples, strict=True):
            present = ~(np.isnan(sample) | gaps)
            total, n = np.where(present, sample, 0).sum(axis=0), present.sum(axis=0)
            if self.events:
                found |= {f"events, {label}": total.astype(np.int64), f"n, {label}": n}
            else:
                found[f"mean, {label}"] = total / np.where(n, n, np.nan)
        return found

    @property
    def title(self) -> str:
        count = len(self.names)
        by = f" by {self.factor}" if self.factor else ""
        return counted(count, "outcome") + by + (", in pairs" if self.paired else "")

    @cached_property
    def compared(self) -> tuple[Floats, Floats]:
        """The two groups; or the differences within pairs, and no rows."""
        return (self.x - self.y, self.y[:0]) if self.paired else (self.x, self.y)

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.compared[0]), len(self.compared[1])

    @property
    def n(self) -> int:
        return sum(self.sizes) + sum(map(len, self.others))

    def direction(self, ratio: bool) -> str:
        return "largest - smallest" if self.others else " - ".join(self.labels)

    def alone(self, place: int) -> Groups:
        """One outcome, without its gaps."""
        x, y = self.x[:, place], self.y[:, place]
        samples = tuple(v[~np.isnan(x - y if self.paired else v)] for v in (x, y))
        return (Pairs if self.paired else Groups)(
            outcome=self.names[place],
            labels=self.labels,
            samples=samples,
            cases=tuple(range(1, len(sample) + 1) for sample in samples),
            contrasts=((0, 1),),
        )

    def overview(self) -> Columns:
        return {self.factor or "": self.labels, "n": self.group_sizes}


@dataclass(frozen=True)
class _Numbered(Sequence[str]):
    """Names for the columns of an array, made when asked for: there may be very many."""

    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, place: Any) -> Any:
        numbers = range(1, self.length + 1)[place]
        return f"outcome {numbers}" if isinstance(numbers, int) else [self[n - 1] for n in numbers]


def many_outcomes(x: Any, y: Any, data: Data, declared: Declared, success: object) -> Outcomes:
    """A formula with `data`, or two tables with a column for each outcome."""
    pair, missing = declared.pair, declared.missing
    if isinstance(x, str) and y is None:
        every = x.split("~")[0].strip() == "."
        table, bulk = wide.split_frame(data, x) if every else (as_table(data), None)
        if bulk is not None and pair is not None and table.find(pair) is None:
            table, bulk = as_table(data), None
        return _from_formula(x, table, bulk, declared, success)
    if pair is not None or success is not None:
        raise HandfulError(f"`{'pair' if pair else 'success'}` needs a formula and `data`.")
    if x is None or y is None or data is not None:
        raise HandfulError(
            'Give a formula such as ". ~ group" with `data`, or two tables of values, each with '
            "a row for each unit and a column for each outcome."
        )
    (x_names, x_values), (y_names, y_values) = _matrix(x, "x"), _matrix(y, "y")
    if x_values.shape[1] != y_values.shape[1]:
        hint = " Transpose them if outcomes are in rows." if len(x_values) == len(y_values) else ""
        raise HandfulError(
            f"x has {x_values.shape[1]:,} columns but y has {y_values.shape[1]:,}. Each needs a "
            f"row for each unit and a column for each outcome.{hint}"
        )
    if x_names and y_names and x_names != y_names:
        y_values = y_values[:, _matching(x_names, y_names)]
    names = x_names or y_names or _Numbered(x_values.shape[1])
    for label, values in (("x", x_values), ("y", y_values)):
        refuse_gaps(np.isnan(values), np.arange(len(values)) + 1, names, missing, f" in {label}")
    design = Outcomes(x=x_values, y=y_values, names=names, labels=("x", "y"))
    if declared.paired:
        design = _paired_tables(design, x, y, missing)
    if control_position(design.labels, declared.control) == 0:
        return replace(design, x=design.y, y=design.x, labels=("y", "x"))
    return design


def _paired_tables(design: Outcomes, x: Any, y: Any, missing: Missing) -> Outcomes:
    """Frames pair by their index, as Series do; anything else, row by row."""
    sizes = [len(design.x), len(design.y)]
    if (ids := index_labels([x, y])) is not None:
        groups = Labels("group", np.repeat([0, 1], sizes), design.labels)
        return _matched(design, np.concatenate([design.x, design.y]), ids, groups, missing)
    pairing.check_equal_sizes(design.labels, sizes)
    first, second = (getattr(t, "columns", t if isinstance(t, Mapping) else ()) for t in (x, y))
    for name in first:
        if is_subject_name(str(name)) and name in second and list(x[name]) != list(y[name]):
            raise HandfulError(
                f'x and y differ in "{name}", so their rows are not pairs. Sort both.'
            )
    return replace(design, paired=True)


def _matched(
    design: Outcomes, values: Floats, ids: Labels, groups: Labels, missing: Missing
) -> Outcomes:
    entries, lost = pairing.match(ids, groups, ~ids.absent, missing)
    x, y = (values[entries[groups.levels.index(label)]] for label in design.labels)
    return replace(design, x=x, y=y, paired=True, exclusions=design.exclusions + lost)


def _from_formula(
    formula: str, table: Table, bulk: wide.Matrix | None, declared: Declared, success: object
) -> Outcomes:
    """`bulk` holds the outcomes, when they have been taken out of `table`."""
    paired, control, missing = declared.paired, declared.control, declared.missing
    left, right = split_formula(formula, table)
    if right is None:
        raise HandfulError(f'Write ". ~ group" or "a + b ~ group"; "{formula[:200]}" has no ~.')
    groups = groups_of(right, table, "For several terms, give the same formula to `fit`.")
    pairs = named_labels("pair", declared.pair, table, [groups.name])
    keep, exclusions = complete_rows(table, [groups, pairs], missing, study=None)
    groups, pairs = groups.take(keep), pairs and pairs.take(keep)
    if not 2 <= len(groups.levels) <= MAX_GROUPS:
        raise HandfulError(
            f'`screen` compares 2 to {MAX_GROUPS} groups, but "{groups.name}" has '
            f"{listing(groups.levels)}."
        )
    two = len(groups.levels) == 2
    if not two and (paired or pairs or control is not None):
        option = "control" if control is not None else "paired" if paired else "pair"
        raise HandfulError(
            f'With `{option}`, `screen` compares two groups, but "{groups.name}" has '
            f"{listing(groups.levels)}. Keep two at a time with `where`."
        )
    numbering: list[str] = []
    if left.startswith(".") and table.find(left) is None:
        unwanted = left_out_of_dot(left, table, groups.name) | ({pairs.name} if pairs else set())
        (names, values), numbering, said = _all_but(unwanted, table, bulk, success)
        exclusions = exclusions.noting(*said)
    else:
        texts = parse_formula(formula, table).responses
        names, values = wide.side_by_side([_evaluated(t, table, success) for t in texts], table)
    values = values if keep.all() else values[keep]
    refuse_gaps(np.isnan(values), table.rows[keep], names, missing)
    baseline = control_position(groups.levels, control)
    order = contrasts(2, baseline, later_first=True)[0] if two else range(len(groups.levels))
    x, y, *others = (values[groups.codes == code] for code in order)
    rest, notes = table.without(set(names)), id_note(numbering)
    if paired and pairs is None:
        stack = Stack("", np.zeros(0), groups, np.flatnonzero(keep), rest, wide=False)
        pairs, notes = pairing.implied_ids(stack)
    _refuse_missing_codes(table, names, values, table.cases(keep))
    if pairs is None:
        notes = _check_units(rest, groups, keep) or notes
    design = Outcomes(
        x=x,
        y=y,
        others=tuple(others),
        names=names,
        labels=tuple(groups.levels[code] for code in order),
        factor=groups.name,
        exclusions=exclusions.noting(*notes),
    )
    return design if pairs is None else _matched(design, values, pairs, groups, missing)


def _check_units(table: Table, groups: Labels, keep: Booleans) -> tuple[str, ...]:
    """A plain "id" that counts from 1 in each group is how samples are often numbered."""
    ids = next((c for c in table.columns if plain_name(c.name) == "id" and is_id(c)), None)
    counts_up = ids is not None and all(
        np.array_equal(own := ids.numbers[keep][groups.codes == code], 1 + np.arange(len(own)))
        for code in range(len(groups.levels))
    )
    rest = table.without([ids.name]) if ids and counts_up else table
    check_rows(rest, keep, [groups.name], Study(options=("pair",), may_be_counts=False))
    if ids is None or not counts_up or table.independent:
        return ()
    return (
        f'"{ids.name}" starts afresh in each group, so the groups were treated as independent. '
        f'If they are the same subjects, give `pair` as "{ids.name}".',
    )


def _refuse_missing_codes(
    table: Table, names: Sequence[str], values: Floats, rows: Sequence[int]
) -> None:
    """Among thousands of outcomes some real value is sure to be 99 or -1."""
    suspect = np.isin(np.fmin.reduce(values, axis=0), NEGATIVE_CODES) | (len(names) <= _FEW)
    for place in np.flatnonzero(suspect).tolist():
        refuse_missing_code(table, Column(names[place], values[:, place], rows))


def _all_but(
    unwanted: set[str], table: Table, bulk: wide.Matrix | None, success: object = None
) -> tuple[wide.Matrix, list[str], tuple[str, ...]]:
    ids = [c.name for c in table.columns if is_id(c) and c.name not in unwanted]
    others = table.without({*unwanted, *ids}).columns
    found, notes = (bulk, ()) if bulk else yes_no.outcomes_among(others, table, success)
    return found, ids, notes


def _evaluated(text: str, table: Table, success: object) -> Column:
    if (column := table.find(text)) is not None and (column.kind == "label" or success is not None):
        return yes_no.as_events(column, success)
    measured = variable(text, table)
    if measured.undefined is not None:
        raise HandfulError(f"{measured.name} looks from row to row, which would mix the groups.")
    return Column(text, measured.values, table.row_numbers)


def _matrix(values: Any, label: str) -> tuple[list[str], Floats]:
    """The names of the columns, if they have any, and the numbers."""
    if isinstance(values, list | tuple) and not (values and isinstance(values[0], dict)):
        if len({len(row) if hasattr(row, "__len__") else None for row in values}) > 1:
            raise HandfulError(f"The rows of {label} differ in length. Put None where a gap is.")
        values = np.array(values)
    if not isinstance(values, np.ndarray) or values.dtype.names:
        is_series = getattr(values, "ndim", 2) == 1 and hasattr(values, "name")
        if is_series or isinstance(values, Real):
            return _matrix(np.asarray(values), label)
        table, bulk = wide.split_frame(values)
        table.refuse_totals()
        return _all_but(set(), table, bulk)[0]
    if values.ndim != 2 or not values.size:
        raise HandfulError(
            f"{label} must have a row for each unit and a column for each outcome, but its shape "
            f"is {values.shape}. For one outcome, use `compare`."
        )
    plain = type(values) is np.ndarray and wide.holds_doubles(values.dtype)
    order: Any = "F" if values.shape[1] < 16 else "K"  # NumPy is slow to step through short rows
    if plain and wide.within_range(numbers := values.astype(np.float64, order, copy=False)):
        return [], numbers
    # Anything unusual goes through the rules for cells, which name what is wrong.
    names = (f"{name} of {label}" for name in _Numbered(values.shape[1]))
    return [], np.array([column_of(c, n).numbers for c, n in zip(values.T, names, strict=True)]).T


def _matching(x_names: list[str], y_names: list[str]) -> list[int]:
    places = {name: place for place, name in enumerate(y_names)}
    if absent := [name for name in x_names if name not in places]:
        raise HandfulError(f"x has {listing(absent)}, but y does not. Give both the same columns.")
    return [places[name] for name in x_names]
