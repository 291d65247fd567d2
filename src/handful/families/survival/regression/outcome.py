"""A model's response as times to an event."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.types import Booleans, ColumnName, Floats, Integers, Level
from handful.data.labels import Labels, read_labels
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.predictors import Factor
from handful.families.survival.events import (
    TIME_NAMES,
    check_times,
    read_events,
    refuse_unnamed_event,
)
from handful.models.design import ModelDesign


@dataclass(frozen=True, kw_only=True)
class EventOptions(Options):
    """
    Args:
        event: For times to an event, the column that says whether each ended in it: 1 or 0, yes or
            no, dead or alive. The others are censored. With it, the default `model` is "cox".
        event_value: The value of `event` that means the event, where the codes do not show it.
    """

    event: ColumnName | None = None
    event_value: Level = None


class Outcome(NamedTuple):
    times: Floats
    sides: Integers
    """0 for an event; 1 if it came later than the time, and -1 if earlier."""
    meaning: str

    @property
    def happened(self) -> Booleans:
        return np.asarray(self.sides == 0)


def outcome_of(design: ModelDesign, positive: bool) -> Outcome:
    frame, options, times = design.frame, design.options, design.response.values
    check_times(design.response.name, times, frame.rows, positive)
    sides = np.zeros(frame.n, np.int64) if frame.sides is None else frame.sides
    if (column := frame.extra.get("event")) is None:
        # A parametric model also serves for measurements, to which a column of deaths is no guide.
        timed = not positive or re.search(TIME_NAMES, design.response.name.casefold())
        if (timed and frame.sides is None) or options.event_value is not None:
            used = [design.response.name, *frame.terms.sources]
            refuse_unnamed_event(frame.table, used, options.event_value)
        return Outcome(times, sides, "")
    if column.name in (design.response.name, *frame.terms.sources):
        raise HandfulError(f'`event` is "{column.name}", which the formula already uses.')
    if column.levels:
        labels = Labels(column.name, column.codes, column.levels)
    else:
        labels = read_labels(column.name, column.values.tolist(), mark=".")
    happened, meaning = read_events(labels, options.event_value)
    return Outcome(times, np.where(happened | (sides != 0), sides, 1), meaning)


def levels_without(frame: ModelFrame, rows: Booleans) -> list[str]:
    """The levels of factors and of switches in which none of these rows lie: "arm = drug"."""
    found = []
    for name, predictor in frame.terms.predictors.items():
        values = frame.values[name]
        if isinstance(predictor, Factor):
            levels = dict(enumerate(predictor.levels))
        else:
            distinct = np.unique(values).tolist()
            levels = {value: f"{value:g}" for value in distinct} if len(distinct) == 2 else {}
        seen = set(values[rows].tolist()) if levels else set()
        found += [f"{name} = {label}" for value, label in levels.items() if value not in seen]
    return found
