"""The Kaplan-Meier curve of one group, and what is read from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from handful.core.types import Booleans, Floats, Integers, Numbers
from handful.numerics.beta import Beta

_HALF = 0.5 + 1e-9


@dataclass(frozen=True)
class Curve:
    """An entry for each distinct time. One who is censored then is still at risk at that time."""

    times: Floats
    at_risk: Integers
    events: Integers

    @classmethod
    def of(cls, times: Floats, happened: Booleans) -> Self:
        distinct, places, counts = np.unique(times, return_inverse=True, return_counts=True)
        events = np.bincount(places[happened], minlength=len(distinct))
        return cls(distinct, counts[::-1].cumsum()[::-1], events)

    @property
    def n(self) -> int:
        return int(self.at_risk[0])

    @property
    def n_events(self) -> int:
        return int(self.events.sum())

    @property
    def censored(self) -> Integers:
        return np.asarray(self.at_risk - np.append(self.at_risk[1:], 0) - self.events)

    @cached_property
    def survival(self) -> Floats:
        return np.cumprod(1 - self.events / self.at_risk, dtype=np.float64)

    @property
    def known_until(self) -> float:
        """Past the last time, the curve is known only if it has reached zero."""
        return float(self.times[-1]) if self.survival[-1] else math.inf

    @property
    def median(self) -> float | None:
        """Where the curve rests at one half, the middle of that stretch."""
        if not (reached := self.times[self.survival <= _HALF]).size:
            return None
        below = self.times[self.survival < 1 - _HALF]
        return float(reached[0] + (below[0] if below.size else reached[0])) / 2

    def n_at_risk(self, time: Numbers) -> Numbers:
        return np.append(self.at_risk, 0)[self.times.searchsorted(time)]

    def at(self, time: float) -> tuple[float, float]:
        """Survival beyond this time, and Greenwood's standard error."""
        if not (passed := int(self.times.searchsorted(time, "right"))):
            return 1.0, 0.0
        share = float(self.survival[passed - 1])
        return share, share * float(self.log_errors[passed - 1])

    @cached_property
    def log_errors(self) -> Floats:
        return np.asarray(np.sqrt(_greenwood_terms(self.at_risk, self.events).cumsum()))

    def beta_steps(self) -> tuple[list[Beta], list[Beta]]:
        """`beta_products` from the start and just after each time, when the censored have left."""
        return self.beta_products(np.nextafter(np.append(0.0, self.times), np.inf))

    def beta_products(self, times: Floats) -> tuple[list[Beta], list[Beta]]:
        """At each time, the distributions whose quantiles are the lower and the upper limit.

        Each is a product of betas, one for each event so far, matched to a beta by two moments
        (Fay, Brittain & Proschan 2013). The lower has one more, as if an event came next.
        """
        n, d = self.at_risk, self.events
        passed = self.times.searchsorted(times, "right")
        first = np.append(0, np.log1p(-d / (n + 1)).cumsum())[passed]
        # The log of E(x^2) / E(x)^2, which keeps its digits when the variance is small.
        excess = np.append(0, np.log1p(d / ((n - d + 1) * (n + 2))).cumsum())[passed]
        left = self.n_at_risk(times) - np.append(0, d)[passed] * np.isin(times, self.times)
        some = np.maximum(left, 1)
        lower = _matched(first - np.log1p(1 / some), excess + np.log1p(1 / (some * (some + 2))))
        lower = [beta if count else Beta(0, 1) for beta, count in zip(lower, left, strict=True)]
        return lower, _matched(first, excess)


def _matched(log_means: Floats, excess: Floats) -> list[Beta]:
    mean, rest = np.exp(log_means), -np.expm1(log_means)
    total = rest / (mean * np.expm1(np.where(excess > 0, excess, 1.0))) - 1
    return [
        Beta(a, b) if b > 0 else Beta(1, 0)
        for a, b in zip((mean * total).tolist(), (rest * total).tolist(), strict=True)
    ]


def restricted_means(
    times: Floats, at_risk: Numbers, events: Numbers, horizon: float
) -> tuple[Numbers, Numbers]:
    """Areas and their variances, for counts whose last axis runs over `times`."""
    edges = np.minimum(np.append(times, horizon), horizon)
    survival = np.cumprod(1 - events / np.maximum(at_risk, 1), axis=-1)
    steps = survival * np.diff(edges)
    remaining = steps[..., ::-1].cumsum(axis=-1)[..., ::-1]
    return edges[0] + steps.sum(axis=-1), np.vecdot(remaining**2, _greenwood_terms(at_risk, events))


def _greenwood_terms(at_risk: Numbers, events: Numbers) -> Numbers:
    """Where all who are at risk have the event, the curve falls to 0 and the term is idle."""
    return events / np.maximum(at_risk * (at_risk - events), 1.0)
