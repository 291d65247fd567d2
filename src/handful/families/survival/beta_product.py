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
from handful.numerics.inference import doubled_tail
from handful.numerics.roots import find_root
from handful.numerics.tails import DOUBLED

_NEGLIGIBLE = 1e-14


def compared(design: Lifetimes) -> list[Curve]:
    """The only curve; or of two, first the one from which the other is subtracted."""
    return [design.curves[group] for group in (design.contrasts or [(0,)])[0]]


def survival_at(design: Lifetimes, options: SurvivalOptions) -> Finding:
    curves = compared(design)
    shares = [curve.at(options.time)[0] for curve in curves]
    (first,), (first_upper,) = curves[0].beta_products(np.array([options.time]))
    second = second_upper = Beta(0, 1)
    if two := len(curves) > 1:
        (second,), (second_upper,) = curves[1].beta_products(np.array([options.time]))

    def below(value: float) -> float:
        return _at_most(first, second_upper, value)

    def above(value: float) -> float:
        return _at_most(second, first_upper, -value)

    least, tail = -1.0 if two else 0.0, options.tail
    ends = tail and (
        least if options.alternative == "less" else find_root(lambda v: tail - below(v), least, 1),
        1.0 if options.alternative == "greater" else find_root(lambda v: above(v) - tail, least, 1),
    )
    tails = None if options.null is None else (below(options.null), above(options.null))
    return _finding(shares[0] - sum(shares[1:]), ends or None, tails, options)


def _at_most(first: Beta, second: Beta, value: float) -> float:
    """The chance that first - second is at most this."""
    if not first.sd and not second.sd:
        return float((first.a > 0) - (second.a > 0) <= value)
    return chance_below(first, second, 1.0, value)


class _Discrete(NamedTuple):
    values: Floats
    chances: Floats

    def minus(self, other: "_Discrete") -> "_Discrete":
        values = np.subtract.outer(self.values, other.values).ravel()
        return _Discrete(values, np.outer(self.chances, other.chances).ravel())

    def quantile(self, tail: float) -> float:
        order = np.argsort(self.values)
        return float(self.values[order][(self.chances[order].cumsum() > tail).argmax()])

    def at_most(self, value: float) -> float:
        return float(self.chances @ (self.values <= value + 1e-12 * abs(value)))


def median(design: Lifetimes, options: SurvivalOptions) -> Finding:
    curves = compared(design)
    lower, upper = _median_distributions(curves[0])
    other_lower = other_upper = _Discrete(np.zeros(1), np.ones(1))
    if len(curves) > 1:
        other_lower, other_upper = _median_distributions(curves[1])
    # The upper limit is minus the lower limit of the reversed difference.
    forward, backward, tail = lower.minus(other_upper), other_lower.minus(upper), options.tail
    least = -math.inf if len(curves) > 1 else 0.0
    ends = tail and (
        least if options.alternative == "less" else forward.quantile(tail),
        math.inf if options.alternative == "greater" else 0.0 - backward.quantile(tail),
    )
    null, medians = options.null, [curve.median for curve in curves]
    tails = None if null is None else (forward.at_most(null), backward.at_most(-null))
    if None in medians:
        return _finding(None, ends or None, tails, options, notes=(NOT_REACHED,))
    first, *others = (value or 0.0 for value in medians)
    return _finding(first - sum(others), ends or None, tails, options)


NOT_REACHED = Note(
    "The median is not reached: a curve stays above one half. For survival at a time, give that "
    'time as `at`; or give `measure="restricted-mean"`.',
    NO_ANSWER,
)


def _median_distributions(curve: Curve) -> list[_Discrete]:
    """A limit for the median is where that limit for survival first falls to one half."""
    # Just after each time, those who were censored then have left.
    times = np.append(0.0, curve.times)
    found = []
    for betas in curve.beta_products(np.nextafter(times, np.inf)):
        a, b = np.array([(beta.a, beta.b) for beta in betas]).T
        reached = np.where(a * b > 0, special.betainc(a, b, 0.5), a == 0)
        chances = np.diff(np.maximum.accumulate(reached), prepend=0.0, append=1.0)
        kept = chances > _NEGLIGIBLE
        found.append(_Discrete(np.append(times, np.inf)[kept], chances[kept]))
    return found


def _finding(
    estimate: float | None,
    ends: tuple[float, float] | None,
    tails: tuple[float, float] | None,
    options: Options,
    notes: tuple[str, ...] = (),
) -> Finding:
    """`tails` are the p-values for "greater" and for "less"."""
    pvalue, (low, high) = None, ends or (None, None)
    if tails is not None:
        pvalue = float(doubled_tail(*tails, options.alternative))
    rule = None if pvalue is None else DOUBLED
    return as_finding(Inference(estimate, low, high, pvalue), two_sided_rule=rule, notes=notes)
