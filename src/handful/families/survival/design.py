"""Times to an event in one or more groups, perhaps within strata."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers, Missing
from handful.data.designs import Measurements, contrasts
from handful.data.exclusions import complete_rows, sources_of
from handful.data.expression import (
    Variable,
    groups_of,
    named_labels,
    split_formula,
    variable,
    with_limits,
)
from handful.data.labels import Labels, control_position, refuse_twice
from handful.data.measuring.grouping import compared_groups
from handful.data.structure.rows import Study
from handful.data.table import Table
from handful.families.survival.events import check_times, read_events, refuse_unnamed_event
from handful.families.survival.kaplan_meier import Curve

ONE, TWO, SEVERAL = "one group", "two groups", "several groups"
_ONE_FACTOR = "Name a second one as `block`, or use `fit` with `event` for several terms."


@dataclass(frozen=True, kw_only=True, eq=False)
class Lifetimes(Measurements):
    times: Floats
    happened: Booleans
    """False where the time is censored."""
    groups: Integers
    rows: Integers
    strata: Labels | None = None
    event: str = ""
    """What was taken as the event: "died = 1"."""

    @property
    def kind(self) -> str:
        kind = {1: ONE, 2: TWO}.get(len(self.labels), SEVERAL)
        return kind if self.strata is None else f"{kind} in blocks"

    @property
    def title(self) -> str:
        return super().title + (f", within each {self.strata.name}" if self.strata else "")

    @property
    def sizes(self) -> list[int]:
        return list(np.bincount(self.groups, minlength=len(self.labels)).tolist())

    @property
    def stratum_codes(self) -> Integers:
        return np.zeros(self.n, np.int64) if self.strata is None else self.strata.codes

    @cached_property
    def curves(self) -> list[Curve]:
        members = (self.groups == group for group in range(len(self.labels)))
        return [Curve.of(self.times[own], self.happened[own]) for own in members]

    @property
    def compared(self) -> list[Curve]:
        """The only curve; or of two, first the one from which the other is subtracted."""
        return [self.curves[group] for group in (self.contrasts or [(0,)])[0]]

    def take(self, kept: Booleans) -> Self:
        return replace(
            self,
            times=self.times[kept],
            happened=self.happened[kept],
            groups=self.groups[kept],
            rows=self.rows[kept],
            strata=self.strata and self.strata.take(kept),
        )

    def two_of(self, first: int, second: int) -> Self:
        """The design in which group `first`, now numbered 0, is compared with `second`."""
        both = self.take((self.groups == first) | (self.groups == second))
        return replace(
            both,
            groups=1 * (both.groups == second),
            labels=(self.labels[first], self.labels[second]),
            contrasts=((0, 1),),
            control=None,
        )

    def overview(self) -> Columns:
        return side_by_side(
            [self.factor or "", "n", "events", "censored", "median"],
            [
                self.labels,
                [curve.n for curve in self.curves],
                [curve.n_events for curve in self.curves],
                [curve.n - curve.n_events for curve in self.curves],
                [curve.median for curve in self.curves],
            ],
        )

    def records(self) -> Columns:
        named = [("row", self.rows.tolist())]
        if self.factor:
            named += [(self.factor, [self.labels[group] for group in self.groups])]
        if self.strata:
            named += [(self.strata.name, self.strata.cells)]
        named += [(self.outcome, self.times.tolist())]
        named += [("ended in", np.where(self.happened, "event", "censoring").tolist())]
        return side_by_side(*zip(*named, strict=True))

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        for place in np.flatnonzero(np.bincount(self.groups)[self.groups] > 1):
            yield f"row {self.rows[place]}", self.take(np.arange(self.n) != place)


def read_lifetimes(
    formula: str,
    table: Table,
    *,
    event: str | None,
    event_value: object,
    block: str | None,
    control: object,
    missing: Missing,
) -> Lifetimes:
    outcome, factor = split_formula(formula, table)
    if outcome.startswith("Surv(") and table.find(outcome) is None:
        raise HandfulError(
            'Write the time alone, as in "days ~ group", and give its status as `event`.'
        )
    limited, sides = with_limits(outcome, table)
    # A time such as ">30" is censored. One such as "<30" is refused, as by any other verb.
    timed = (
        limited if limited and sides is not None and sides.min() == 0 else variable(outcome, table)
    )
    groups = None if factor is None or factor == "1" else groups_of(factor, table, _ONE_FACTOR)
    status, strata = named_labels("event", event, table), named_labels("block", block, table)
    variables: list[Variable | Labels] = [timed, *filter(None, (groups, status, strata))]
    refuse_twice([v.name for v in variables], '"{}" is named twice. Give each its own column.')
    if groups is None and (block is not None or control is not None):
        option = "control" if block is None else "block"
        raise HandfulError(f'`{option}` needs groups to compare, as in "{timed.name} ~ group".')
    study = Study(block=strata.name if strata else None, options=("count",))
    keep, exclusions = complete_rows(table, variables, missing, study)
    times, rows = timed.values[keep], table.rows[keep]
    check_times(timed.name, times, rows)
    happened, meaning = np.ones(len(times), bool), ""
    if status is None:
        refuse_unnamed_event(table, sources_of(variables, table), event_value)
    else:
        happened, meaning = read_events(status.take(keep), event_value)
    groups = compared_groups(groups, keep, timed.name)
    baseline = control_position(groups.levels, control)
    return Lifetimes(
        outcome=timed.name,
        labels=groups.levels,
        factor=groups.name or None,
        contrasts=contrasts(len(groups.levels), baseline, later_first=True),
        control=baseline,
        exclusions=exclusions,
        times=times,
        happened=happened if sides is None else happened & (sides[keep] == 0),
        groups=groups.codes,
        rows=rows,
        strata=strata and strata.take(keep),
        event=meaning,
    )
