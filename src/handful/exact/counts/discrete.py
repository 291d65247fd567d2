"""Exact tests and intervals for a count whose chances are weight(k) * exp(k * theta).

A binomial count has this form, with theta its log odds. So has one cell of a 2 x 2 table with
fixed margins, or that cell summed over strata, with theta the log odds ratio. The weights are
log-concave in each case, which the searches here rely on.

A two-sided test needs a rule for "at least as extreme":

- "central": twice the smaller tail.
- "mid-p": the same, with half the chance of the observed count.
- "likelihood": all counts no more probable than the observed one (Sterne; Fisher's usual rule).
- "blaker": the smaller tail, plus the largest opposite tail that does not exceed it.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from handful.core.types import Alternative
from handful.numerics.roots import find_root

Rule: TypeAlias = Literal["central", "mid-p", "likelihood", "blaker"]

FAR = 120.0
"""No finite limit for a log odds or a log ratio lies further from zero than this."""

UNBOUNDED = 2**52
"""The `high` of a count that has no limit. No mean that is tested comes near."""

_TIE = 1e-10  # chances this close, relatively, differ only by rounding


class ExponentialFamily(Protocol):
    """The distributions of a count that runs from `low` to `high`."""

    @property
    def low(self) -> int: ...

    @property
    def high(self) -> int: ...

    def log_weight(self, count: int) -> float: ...

    def at_most(self, count: int, theta: float) -> float: ...

    def at_least(self, count: int, theta: float) -> float: ...


_Side: TypeAlias = tuple[ExponentialFamily, int, float]


@dataclass(slots=True)
class _Mirror:
    """The family of minus the count, so that each search is written for one side only."""

    family: ExponentialFamily

    @property
    def low(self) -> int:
        return -self.family.high

    @property
    def high(self) -> int:
        return -self.family.low

    def log_weight(self, count: int) -> float:
        return self.family.log_weight(-count)

    def at_most(self, count: int, theta: float) -> float:
        return self.family.at_least(-count, -theta)

    def at_least(self, count: int, theta: float) -> float:
        return self.family.at_most(-count, -theta)


def pvalue(
    family: ExponentialFamily, count: int, theta: float, rule: Rule, alternative: Alternative
) -> float:
    """The p-value of the observed `count` when the parameter is `theta`."""
    below, above = (family, count, theta), (_Mirror(family), -count, -theta)
    if rule == "blaker" and alternative == "two-sided":
        smaller = above if family.at_least(count, theta) < family.at_most(count, theta) else below
        return _from_below(*smaller, rule, alternative)
    return _lesser(below, above, rule, alternative)


def interval(
    family: ExponentialFamily,
    count: int,
    confidence_level: float,
    rule: Rule,
    alternative: Alternative,
) -> tuple[float, float]:
    """The least and greatest theta that the test of the same rule does not reject."""
    alpha = 1 - confidence_level

    def upper(family: ExponentialFamily, count: int) -> float:
        if count == family.high:
            return math.inf
        if alternative != "two-sided":
            return _tail_limit(family, count, alpha, rule)
        # A limit at a jump, such as exactly 1/2, is itself not rejected: keep it despite rounding.
        if rule == "likelihood":
            return _likelihood_limit(family, count, alpha) + _TIE
        if rule == "blaker":
            return _blaker_limit(family, count, alpha) + _TIE
        return _tail_limit(family, count, alpha / 2, rule)

    return (
        -math.inf if alternative == "less" else -upper(_Mirror(family), -count),
        math.inf if alternative == "greater" else upper(family, count),
    )


def smallest_pvalue(
    family: ExponentialFamily, theta: float, rule: Rule, alternative: Alternative
) -> float:
    """The p-value of the most extreme count that could have been seen."""
    below, above = (family, family.low, theta), (_Mirror(family), -family.high, -theta)
    return _lesser(below, above, rule, alternative)


def _lesser(below: _Side, above: _Side, rule: Rule, alternative: Alternative) -> float:
    return min(
        1.0 if alternative == "greater" else _from_below(*below, rule, alternative),
        1.0 if alternative == "less" else _from_below(*above, rule, alternative),
    )


def _from_below(
    family: ExponentialFamily, count: int, theta: float, rule: Rule, alternative: Alternative
) -> float:
    """The p-value of a count that lies in the lower tail."""
    if rule == "likelihood" and alternative == "two-sided":
        return min(1.0, _likelihood_pvalue(family, count, theta))
    tail = _lower_tail(family, count, theta, rule)
    if alternative != "two-sided":
        return min(1.0, tail)
    if rule == "blaker":
        return min(1.0, tail + family.at_least(_blaker_partner(family, count, theta), theta))
    return min(1.0, 2 * tail)


def _lower_tail(family: ExponentialFamily, count: int, theta: float, rule: Rule) -> float:
    tail = family.at_most(count, theta)
    return (tail + family.at_most(count - 1, theta)) / 2 if rule == "mid-p" else tail


def _tail_limit(family: ExponentialFamily, count: int, tail: float, rule: Rule) -> float:
    return find_root(lambda theta: _lower_tail(family, count, theta, rule) - tail, -FAR, FAR)


def _above(family: ExponentialFamily, count: int) -> range:
    return range(count + 1, family.high + 1)


def _both_tails(family: ExponentialFamily, count: int, partner: int, theta: float) -> float:
    return family.at_most(count, theta) + family.at_least(partner, theta)


def _likelihood_pvalue(family: ExponentialFamily, count: int, theta: float) -> float:
    """The p-value if `count` lies below the mode, and otherwise 1."""
    observed = family.log_weight(count)

    def no_likelier(other: int) -> bool:
        return family.log_weight(other) - observed + (other - count) * theta <= _TIE

    if count == family.high or no_likelier(count + 1):
        return 1.0
    likelier = bisect_left(_above(family, count), True, key=no_likelier)
    return _both_tails(family, count, count + 1 + likelier, theta)


def _likelihood_limit(family: ExponentialFamily, count: int, alpha: float) -> float:
    """The p-value drops wherever a larger count becomes likelier than the observed one.

    Its values at those points fall steadily, and between two of them it has no peak, so the limit
    is the last such point with p above alpha, or the only crossing that follows it.
    """

    def tie_point(other: int) -> float:
        if other > family.high:
            return FAR
        return (family.log_weight(count) - family.log_weight(other)) / (other - count)

    last = count + bisect_left(
        _above(family, count),
        True,
        key=lambda other: _both_tails(family, count, other, tie_point(other)) <= alpha,
    )
    return find_root(
        lambda theta: _both_tails(family, count, last + 1, theta) - alpha,
        tie_point(last),
        tie_point(last + 1),
    )


def _blaker_partner(family: ExponentialFamily, count: int, theta: float) -> int:
    """Where the largest upper tail starts that does not exceed the observed lower tail."""
    tail = family.at_most(count, theta) * (1 + _TIE)
    larger = bisect_left(
        _above(family, count), True, key=lambda other: family.at_least(other, theta) <= tail
    )
    return count + 1 + larger


def _blaker_limit(family: ExponentialFamily, count: int, alpha: float) -> float:
    """Blaker's p-value equals the central one wherever it jumps, and is otherwise smaller.

    So the limit lies between the central limit and the last jump before it.
    """
    central = _tail_limit(family, count, alpha / 2, "central")
    partner = _blaker_partner(family, count, central)

    def excess(theta: float) -> float:
        before_jump = family.at_most(count, theta) - family.at_least(partner - 1, theta)
        return max(before_jump, _both_tails(family, count, partner, theta) - alpha)

    return find_root(excess, -FAR, central)
