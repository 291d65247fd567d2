"""Events and their exposures, in one group or several: from a table, or typed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.core.errors import Cell, HandfulError
from handful.core.options import check_number
from handful.core.types import Floats, Integers, Missing
from handful.data.designs import Measurements, contrasts
from handful.data.events import check_events, check_exposures
from handful.data.exclusions import complete_rows
from handful.data.expression import groups_of, named_labels, split_formula, variable
from handful.data.labels import Labels, level_position
from handful.data.measuring.grouping import compared_groups
from handful.data.structure.rows import Study
from handful.data.table import Table

MAX_GROUPS = 50

_UNITS = re.compile("(year|month|week|day|hour|minute|second|subject|cycle)s$", re.IGNORECASE)

TOTALS = ("one total", "two totals", "several totals")
SUBJECTS = ("one group of subjects", "two groups of subjects", "several groups of subjects")


@dataclass(frozen=True, kw_only=True, eq=False)
class Rates(Measurements):
    """An array of events and one of exposures for each group. Events may have leading axes."""

    events: tuple[Floats, ...]
    exposures: tuple[Floats, ...]
    """In multiples of `per`."""
    outcome: str = "events"
    exposure_name: str = ""
    """Empty if each row counts as one unit of exposure."""
    factor: str = ""
    per: float = 1.0
    cases: tuple[Sequence[str], ...] = ()

    def __post_init__(self) -> None:
        compared = contrasts(len(self.labels), self.control, later_first=True)
        object.__setattr__(self, "contrasts", compared)

    @property
    def sizes(self) -> list[int]:
        return [len(exposures) for exposures in self.exposures]

    @property
    def has_subjects(self) -> bool:
        return self.n > len(self.labels)

    @property
    def kind(self) -> str:
        return (SUBJECTS if self.has_subjects else TOTALS)[min(len(self.labels), 3) - 1]

    @property
    def units(self) -> str:
        """What the exposure counts: "years", "units of area"."""
        name = self.exposure_name or "subjects"
        return name if _UNITS.search(name) else f"units of {name}"

    @property
    def unit(self) -> str:
        """As in "per 1,000 years"."""
        if self.per != 1:
            return f"per {self.per:,.12g} {self.units}"
        return "per " + re.sub(r"(?<=^unit)s(?= of )|(?<=[a-z])s$", "", self.units, count=1)

    @property
    def title(self) -> str:
        return f"{self.outcome} {self.unit}" + (f", by {self.factor}" if self.factor else "")

    @cached_property
    def totals(self) -> list[tuple[int, float]]:
        """Each group's events and exposure."""
        groups = zip(self.events, self.exposures, strict=True)
        return [(int(events.sum()), float(exposures.sum())) for events, exposures in groups]

    @property
    def compared(self) -> tuple[int, ...]:
        """The only group; or of two, the one that is compared and then its baseline."""
        return self.contrasts[0] if self.contrasts else (0,)

    def only(self, groups: Sequence[int]) -> Self:
        """These groups, of which the first is the baseline."""
        each = ((self.events[at], self.exposures[at], self.labels[at]) for at in groups)
        events, times, labels = zip(*each, strict=True)
        return replace(self, events=events, exposures=times, labels=labels, control=None, cases=())

    def direction(self, ratio: bool) -> str:
        return self.contrast_name(*self.contrasts[0], True) if len(self.labels) == 2 else ""

    def overview(self) -> Columns:
        events, exposures = np.transpose(self.totals)
        exposed = (exposures * self.per).tolist()
        columns: list[tuple[str, Sequence[Any]]] = [
            *([(self.factor, self.labels)] if len(self.labels) > 1 else []),
            *([("n", self.sizes)] if self.has_subjects else []),
            (self.outcome, events.astype(int).tolist()),
            *([(self.exposure_name, exposed)] if self.exposure_name else []),
            ("rate", (events / exposures).tolist()),
        ]
        return side_by_side(*zip(*columns, strict=True))

    def records(self) -> Columns:
        exposures = np.concatenate(self.exposures) * self.per
        columns: list[tuple[str, Sequence[Any]]] = [
            (self.outcome, np.concatenate(self.events).astype(int).tolist()),
            (self.exposure_name or "exposure", exposures.tolist()),
        ]
        if len(self.labels) > 1:
            columns.insert(0, (self.factor or "group", np.repeat(self.labels, self.sizes).tolist()))
        return side_by_side(*zip(*columns, strict=True))

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        for group, names in enumerate(self.cases):
            for case, name in enumerate(names if len(names) > 1 else ()):
                events, exposures = list(self.events), list(self.exposures)
                events[group] = np.delete(events[group], case)
                exposures[group] = np.delete(exposures[group], case)
                yield name, replace(self, events=(*events,), exposures=(*exposures,), cases=())


def from_table(
    formula: str, table: Table, exposure: Any, unit: str | None, missing: Missing
) -> Rates:
    left, right = split_formula(formula, table)
    events, groups = variable(left, table), None
    if right not in (None, "1"):
        advice = 'For more, use `fit` with `model` as "poisson".'
        groups = groups_of(right or "", table, advice)
    times = variable(exposure, table) if isinstance(exposure, str) else None
    units = named_labels("unit", unit, table)
    study = Study(subjects=[units.name] if units else [], options=("unit", "count"))
    keep, exclusions = complete_rows(table, [events, groups, times, units], missing, study)
    rows = table.rows[keep]
    check_events(events.name, counts := events.values[keep], rows)
    if times is None:
        exposures = np.full(len(rows), _common(exposure))
    else:
        check_exposures(times.name, exposures := times.values[keep], rows)
    groups = compared_groups(groups, keep, events.name)
    _check_count(groups.name, len(groups.levels))
    codes, cases = groups.codes, np.char.add("row ", rows.astype(str))
    if units is not None:
        units = units.take(keep)
        codes, cases = _groups_of(units, groups, rows), np.char.add(f"{units.name} ", units.levels)
        counts, exposures = np.array([np.bincount(units.codes, v) for v in (counts, exposures)])
    members = [codes == code for code in range(len(groups.levels))]
    return Rates(
        events=tuple(counts[own] for own in members),
        exposures=tuple(exposures[own] for own in members),
        labels=groups.levels,
        outcome=events.name,
        exposure_name=times.name if times else "exposure" if exposure or unit else "",
        factor=groups.name,
        cases=tuple(cases[own].tolist() for own in members),
        exclusions=exclusions,
    )


def _common(exposure: object) -> float:
    """The exposure that every count has."""
    return 1.0 if exposure is None else check_number("exposure", exposure, above=0)


def _check_count(name: str, count: int) -> None:
    if count > MAX_GROUPS:
        raise HandfulError(
            f'"{name}" has {count:,} different values, and `rate` compares at most {MAX_GROUPS} '
            'groups. For a trend, use `fit` with `model` as "poisson".'
        )


def _groups_of(units: Labels, groups: Labels, rows: Integers) -> Integers:
    """The group of each unit."""
    codes = groups.codes[np.unique(units.codes, return_index=True)[1]]
    if (crossed := codes[units.codes] != groups.codes).any():
        raise HandfulError(
            f'"{units.name}" is "{units.levels[units.codes[crossed][0]]}" in several groups, and '
            "`rate` compares separate subjects. Give each its own label, or if they are the same, "
            f'use `fit` with `model` as "poisson" and add "+ factor({units.name})".',
            cell=Cell(int(rows[crossed][0]), units.name),
        )
    return codes


def from_numbers(events: Any, exposure: Any) -> Rates:
    """One total, a pair of totals, one group's subjects, or a list of subjects for each group."""
    counts = _lists("events", events)
    if exposure is None and [len(group) for group in counts] == [1]:
        raise HandfulError("Give the exposure too, as in `rate(7, 12.5)`.")
    if exposure is None or np.isscalar(exposure):
        exposures = [np.full(len(group), _common(exposure)) for group in counts]
    elif [*map(len, exposures := _lists("exposure", exposure))] != [*map(len, counts)]:
        raise HandfulError("`exposure` is one number, or a number for each count of events.")
    if [len(group) for group in counts] == [2]:
        counts, exposures = list(counts[0][:, None]), list(exposures[0][:, None])
    for group, times in zip(counts, exposures, strict=True):
        places = np.arange(len(group)) + 1
        check_events("events", group, places)
        check_exposures("exposure", times, places)
    _check_count("events", len(counts))
    labels = tuple(f"group {at + 1}" for at in range(len(counts)))
    return Rates(
        events=tuple(counts),
        exposures=tuple(exposures),
        labels=labels,
        exposure_name="" if exposure is None else "exposure",
        control=1 if len(counts) == 2 else None,
        cases=tuple(
            [f"{label}, count {at + 1}" for at in range(len(group))]
            for label, group in zip(labels, counts, strict=True)
        ),
    )


def _lists(name: str, given: Any) -> list[Floats]:
    def listed(value: Any) -> list[Any]:
        return list(value) if np.iterable(value) and not isinstance(value, str) else [value]

    items = listed(given)
    nested = any(np.iterable(item) for item in items)
    groups = [
        [check_number(name, x) for x in listed(group)] for group in (items if nested else [items])
    ]
    if not all(groups):
        raise HandfulError(f"`{name}` has an empty list.")
    return [np.array(group) for group in groups]


def restated(design: Rates, per: Any, control: object) -> Rates:
    """With rates for each `per` units of exposure, and comparisons with `control`."""
    if control is not None:
        if len(design.labels) == 1:
            raise HandfulError("`control` needs groups to compare. Leave it out.")
        design = replace(design, control=level_position(design.labels, control, "control"))
    if per is None:
        return design
    per = check_number("per", per, above=1e-100)
    return replace(design, per=per, exposures=tuple(times / per for times in design.exposures))
