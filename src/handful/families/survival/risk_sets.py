"""Who is at risk at each event, for the log-rank test and for Cox's likelihood."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from handful.core.types import Booleans, Floats, Integers


@dataclass(frozen=True)
class RiskSets:
    """In `order`, each stratum runs from its latest time back, with events last among ties.

    So at each distinct time of an event, the rows from `starts` to `stops` are at risk, and those
    from `first_events` to `stops` have the event.
    """

    order: Integers
    starts: Integers
    first_events: Integers
    stops: Integers

    @classmethod
    def of(cls, times: Floats, happened: Booleans, strata: Integers) -> Self:
        order = np.lexsort((happened, -times, strata))
        times, happened, strata = times[order], happened[order], strata[order]
        tied = happened[:-1] & (times[1:] == times[:-1]) & (strata[1:] == strata[:-1])
        first_events = np.flatnonzero(happened & ~np.append(False, tied))
        stops = np.flatnonzero(happened & ~np.append(tied, False)) + 1
        return cls(order, strata.searchsorted(strata[first_events]), first_events, stops)

    @property
    def at_risk(self) -> Integers:
        return self.stops - self.starts

    @property
    def events(self) -> Integers:
        return self.stops - self.first_events

    def counts(self, members: Booleans) -> tuple[Integers, Integers]:
        """How many of the rows marked along the last axis are at risk, and have the event."""
        running = np.zeros((*members.shape[:-1], len(self.order) + 1), np.int32)
        np.cumsum(members.take(self.order, axis=-1), axis=-1, out=running[..., 1:])
        edges = self.starts, self.first_events, self.stops
        before, without_event, upto = (running.take(at, axis=-1) for at in edges)
        return upto - before, upto - without_event
