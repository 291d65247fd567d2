"""Whether to count or to simulate.

The choice rests on predicted work, never on a clock, so one call gives one answer everywhere.
Predictions are in seconds of a 2.5 GHz core.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from handful.core.errors import HandfulError

Plan = TypeVar("Plan")

GIGABYTE = 1e9


@dataclass(frozen=True)
class Cost:
    """The predicted price of a count."""

    seconds: float
    memory: float = 0.0  # bytes

    def within(self, limit: "Cost") -> bool:
        return self.seconds <= limit.seconds and self.memory <= limit.memory

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.memory + other.memory)

    def times(self, repeats: float) -> "Cost":
        return Cost(self.seconds * repeats, self.memory)

    def __str__(self) -> str:
        if not math.isfinite(self.seconds):
            return "more time and memory than any computer has"
        memory = f" and {_rough(self.memory / GIGABYTE)} GB" if self.memory > GIGABYTE / 10 else ""
        return f"about {_duration(self.seconds)}{memory}"


HOPELESS = Cost(math.inf, math.inf)
AFFORDABLE = Cost(1.0, 0.5 * GIGABYTE)
"""The most that is spent unasked (`exact=None`)."""
CEILING = Cost(120.0, 1.8 * GIGABYTE)
"""The most that is spent on request (`exact=True`)."""

_allowance: ContextVar[Cost] = ContextVar("allowance", default=CEILING)


@contextmanager
def allowance(limit: Cost) -> Iterator[None]:
    """Within the block no count may cost more than this, as when many share one budget."""
    token = _allowance.set(_least(limit, _allowance.get()))
    try:
        yield
    finally:
        _allowance.reset(token)


def budget(exact: bool | None) -> Cost:
    """The most that a count may cost, given the `exact` option."""
    return _least(CEILING if exact else AFFORDABLE, _allowance.get())


def shared_budget(exact: bool | None, counts: float) -> AbstractContextManager[None]:
    """Within the block, this many counts together get the time that one would."""
    return allowance(budget(exact).times(1 / max(counts, 1)))


def should_count(cost: Cost, exact: bool | None, what: str) -> bool:
    """Apply the `exact` option to a count of `what`, such as "all 1.2e+17 splits"."""
    limit = budget(exact)
    if exact is None:
        return cost.within(limit)
    if exact and not cost.within(limit):
        raise HandfulError(
            f"Counting {what} would cost {cost}; the limit is {_duration(limit.seconds)} and "
            f"{limit.memory / GIGABYTE:g} GB. Leave out `exact` to simulate instead."
        )
    return exact


def cheapest(plans: Iterable[Plan], cost: Callable[[Plan], Cost]) -> Plan:
    """The quickest, preferring those that fit in memory."""
    return min(plans, key=lambda plan: ((own := cost(plan)).memory > CEILING.memory, own.seconds))


def _least(first: Cost, second: Cost) -> Cost:
    return Cost(min(first.seconds, second.seconds), min(first.memory, second.memory))


def _duration(seconds: float) -> str:
    for unit, length in (("years", 3.156e7), ("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{_rough(seconds / length)} {unit}"
    return f"{_rough(seconds)} seconds"


def _rough(value: float) -> str:
    return f"{value:,.0f}" if 10 <= value < 1e6 else f"{value:.2g}"
