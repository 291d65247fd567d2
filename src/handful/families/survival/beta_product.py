"""Survival at a time, and the median, by the beta product procedure.

Each group has two confidence distributions, one for the lower limit and one for the upper. A lower
limit for a difference melds the first group's lower with the second's upper (Fay, Proschan &
Brittain 2015). With no censoring, survival has the interval of Clopper and Pearson.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.method import Inference, as_finding
from handful.core.notes import NO_ANSWER, Note
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats
from handful.families.survival.design import Lifetimes
from handful.families.survival.kaplan_meier import Curve
from handful.families.survival.options import SurvivalOptions
from handful.numerics.beta import Beta, chance_below
from handful.numerics.inference import doubled_tail, one_sided
from handful.numerics.intervals import clipped
from handful.numerics.roots import find_root
from handful.numerics.tails import DOUBLED

NOT_REACHED = Note(
    "The median is not reached: a curve stays above one half. For survival at a time, give that "
    'time as `at`; or give `measure="restricted-mean"`.',
    NO_ANSWER,
)
_NEGLIGIBLE = 1e-14


class _BetaDifference(NamedTuple):
    first: Beta
    second: Beta
    least: float
    most: float

    def at_most(self, value: float) -> float:
        if not self.first.sd and not self.second.sd:
            return float((self.first.a > 0) - (self.second.a > 0) <= value)
        return chance_below(self.first, self.second, 1.0, value)

    def quantile(self, tail: float) -> float:
        return find_root(lambda value: tail - self.at_most(value), self.least, self.most)


class _Discrete(NamedTuple):
    values: Floats
    chances: Floats

    def minus(self, other: "_Discrete") -> "_Discrete":
        values = np.subtract.outer(self.values, other.values).ravel()
        return _Discrete(values, np.outer(self.chances, other.chances).ravel())

    def at_most(self, value: float) -> float:
        return float(self.chances @ (self.values <= value + 1e-12 * abs(value)))

    def quantile(self, tail: float) -> float:
        order = np.argsort(self.values)
        return float(self.values[order][(self.chances[order].cumsum() > tail).argmax()])


def survival_at(design: Lifetimes, options: SurvivalOptions) -> Finding:
    (first, *others), at = design.compared, np.array([options.time])
    (lower,), (upper,) = first.beta_products(at)
    estimate, least = first.at(options.time)[0], 0.0
    other_lower = other_upper = Beta(0, 1)
    if others:
        (other_lower,), (other_upper,) = others[0].beta_products(at)
        estimate, least = estimate - others[0].at(options.time)[0], -1.0
    forward = _BetaDifference(lower, other_upper, least, 1.0)
    backward = _BetaDifference(other_lower, upper, -1.0, -least)
    return _melded(estimate, forward, backward, (least, 1.0), options)


def median(design: Lifetimes, options: SurvivalOptions) -> Finding:
    first, *others = design.compared
    (lower, upper), estimate, least = _median_distributions(first), first.median, 0.0
    other_lower = other_upper = _Discrete(np.zeros(1), np.ones(1))
    if others:
        (other_lower, other_upper), least = _median_distributions(others[0]), -math.inf
        other = others[0].median
        estimate = None if estimate is None or other is None else estimate - other
    forward, backward = lower.minus(other_upper), other_lower.minus(upper)
    return _melded(estimate, forward, backward, (least, math.inf), options)


def _median_distributions(curve: Curve) -> list[_Discrete]:
    """A limit for the median is where that limit for survival first falls to one half."""
    times, found = np.concatenate([[0.0], curve.times, [np.inf]]), []
    for betas in curve.beta_steps():
        a, b = np.array([(beta.a, beta.b) for beta in betas]).T
        reached = np.where(a * b > 0, special.betainc(a, b, 0.5), a == 0)
        chances = np.diff(np.maximum.accumulate(reached), prepend=0.0, append=1.0)
        kept = chances > _NEGLIGIBLE
        found.append(_Discrete(times[kept], chances[kept]))
    return found


def _melded(
    estimate: float | None,
    forward: _BetaDifference | _Discrete,
    backward: _BetaDifference | _Discrete,
    scale: tuple[float, float],
    options: Options,
) -> Finding:
    """The upper limit is minus the lower limit of the difference taken `backward`."""
    low = high = pvalue = None
    if (tail := options.tail) is not None:
        ends = forward.quantile(tail), 0.0 - backward.quantile(tail)
        low, high = one_sided(*ends, options.alternative)
    if (null := options.null) is not None:
        pvalue = doubled_tail(forward.at_most(null), backward.at_most(-null), options.alternative)
    return as_finding(
        clipped(Inference(estimate, low, high, pvalue), *scale),
        two_sided_rule=None if pvalue is None else DOUBLED,
        notes=(NOT_REACHED,) if estimate is None else (),
    )
