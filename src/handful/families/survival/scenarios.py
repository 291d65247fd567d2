"""Populations of lifetimes, and the ways in which their follow-up may end."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from handful.core.design import Design
from handful.core.question import Question
from handful.core.types import Booleans, Floats, Numbers
from handful.families.survival.design import Lifetimes
from handful.families.survival.options import SurvivalOptions
from handful.families.survival.regression.distributions import EXTREME_VALUE
from handful.resampling.reruns import Arrays
from handful.resampling.scenario import LIKE_YOURS, Simulated


@dataclass(frozen=True)
class Followed:
    """Log time is each row's centre plus an error. By default the times are exponential."""

    design: Callable[[Arrays], Design]
    """The design for some times and their sides: 0 for an event, 1 or -1 if censored."""
    centres: Floats
    scale: float = 1.0
    quantile: Callable[[Numbers], Numbers] = EXTREME_VALUE.quantile
    dropout: Numbers = 0.0
    """The rate at which subjects are lost, for all or for each."""
    end: float = math.inf
    limit: float = 0.0
    """Of detection."""

    @property
    def size(self) -> int:
        return len(self.centres)

    def draw(self, generator: np.random.Generator, count: int) -> Arrays:
        shape = count, self.size
        times = np.exp(self.centres + self.scale * self.quantile(generator.random(shape)))
        lost = generator.exponential(size=shape) / np.maximum(self.dropout, 1e-300)
        ends = np.minimum(lost, self.end)
        sides = np.where(times > ends, 1, np.where(times < self.limit, -1, 0))
        return np.where(sides < 0, self.limit, np.minimum(times, ends)), sides

    def like(self, times: Floats, censored: Booleans) -> Self:
        """With follow-up as these data had it."""
        closing = censored & (times == times.max())
        end = float(times.max()) if closing.any() else math.inf
        return replace(self, end=end, dropout=np.sum(censored & ~closing) / (times.sum() or 1.0))

    def variations(self, favoured: Booleans | None) -> dict[str, Self]:
        """`favoured` marks the rows that are never lost when follow-up is unequal."""
        rate = math.exp(-float(self.centres.mean()))
        found = {
            LIKE_YOURS: self,
            "no censoring": replace(self, dropout=0.0, end=math.inf, limit=0.0),
            "heavy censoring": replace(self, dropout=self.dropout + rate),
        }
        if favoured is not None:
            found["unequal follow-up"] = replace(self, dropout=np.where(favoured, 0.0, rate))
        return found


def scenarios(question: Question[Lifetimes]) -> dict[str, Simulated]:
    """Intervals are tried at each group's own rate of events, and tests at a common one."""
    design, groups = question.design, question.design.groups
    exposures = np.bincount(groups, design.times) + 1e-9 * (design.times.max() or 1.0)
    events = np.bincount(groups, design.happened) + 0.5
    rates = events / exposures
    common = np.full(design.n, -math.log(events.sum() / exposures.sum()))
    own = Followed(partial(_with_times, design), -np.log(rates)[groups])
    favoured = groups == np.bincount(groups).argmax() if design.factor else None
    populations = own.like(design.times, ~design.happened).variations(favoured)
    truth = _true_value(question, rates)
    if not design.factor:
        return {name: Simulated(data, truth, truth) for name, data in populations.items()}
    return {
        name: Simulated(data, truth, float(question.method.ratio), replace(data, centres=common))
        for name, data in populations.items()
    }


def _with_times(design: Lifetimes, arrays: Arrays) -> Lifetimes:
    times, sides = arrays
    return replace(design, times=times, happened=sides == 0)


def _true_value(question: Question[Lifetimes], rates: Floats) -> float | None:
    design, options = question.design, SurvivalOptions.of(question.options)
    if len(rates) > 2:
        return None
    at = options.at or 0.0
    values = {
        "hazard-ratio": np.log(rates),
        "median": math.log(2) / rates,
        "survival": np.exp(-rates * at),
        "restricted-mean": -np.expm1(-rates * at) / rates,
    }[question.method.measure]
    value = float(np.subtract(*values[list(design.contrasts[0])]) if design.factor else values[0])
    return math.exp(value) if question.method.ratio else value
