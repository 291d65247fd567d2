"""A 2 x 2 table as two binomial samples, and the score statistic for each measure of effect.

A score statistic divides the distance from a null effect by its standard error under the rates
that fit best given that null. The three functions are plain Python that Numba can also compile.
They take the effect on its working scale (a difference, or the log of a ratio), and `correction`
is 0, or 0.5 for Yates's correction.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from handful.core.method import Inference
from handful.core.options import Options

Measure: TypeAlias = Literal["difference", "risk-ratio", "odds-ratio"]


class Fourfold(NamedTuple):
    """`x1` successes in `n1` trials against `x2` in `n2`."""

    x1: int
    n1: int
    x2: int
    n2: int

    def swapped(self) -> "Fourfold":
        """The groups exchanged, which negates every effect on its working scale."""
        return Fourfold(self.x2, self.n2, self.x1, self.n1)

    def effect(self, measure: Measure) -> float | None:
        """The sample's own effect, or None where it is 0/0."""
        x1, n1, x2, n2 = self
        if measure == "difference":
            return (x1 * n2 - x2 * n1) / (n1 * n2)
        if measure == "risk-ratio":
            return ratio(x1 * n2, x2 * n1)
        return ratio(x1 * (n2 - x2), x2 * (n1 - x1))


def ratio(above: float, below: float) -> float | None:
    """A quotient of counts: infinite over zero, and None for 0/0."""
    if below:
        return above / below
    return math.inf if above else None


def difference_score(x1: int, n1: int, x2: int, n2: int, effect: float, correction: float) -> float:
    gap = x1 / n1 - x2 / n2 - effect
    excess = abs(gap) - correction * (1 / n1 + 1 / n2)
    if excess <= 0:
        return 0.0
    if effect < 0:
        x1, n1, x2, n2 = x2, n2, x1, n1
    shift = abs(effect)
    room = 1 - shift
    # Solve for whichever of p2 and 1 - p1 is smaller, to keep its digits when events are rare.
    if x1 + x2 - n1 * shift > (n1 + n2) * room / 2:
        x1, n1, x2, n2 = n2 - x2, n2, n1 - x1, n1
    y1, y2 = n1 - x1, n2 - x2
    if shift == 0:
        rate = (x1 + x2) / (n1 + n2)
    elif room <= 0 or (x2 == 0 and x1 / shift <= y1 / room + y2):
        rate = 0.0
    elif y1 == 0 and x1 + x2 / room >= y2 / shift:
        rate = room
    else:
        # Newton's method on the concave log likelihood; its closed form, a cubic, loses half the
        # digits near a double root, which is enough to break ties between tables.
        low, high = 0.0, room
        rate = max((x1 + x2 - n1 * shift) / (n1 + n2), room * (x2 + 0.5) / (2 * (n1 + n2)))
        for _ in range(200):
            a, b, c, d = 1 / (rate + shift), 1 / (room - rate), 1 / rate, 1 / (1 - rate)
            slope = x1 * a - y1 * b + x2 * c - y2 * d
            step = slope / (x1 * a * a + y1 * b * b + x2 * c * c + y2 * d * d)
            if abs(step) <= 1e-14 * rate or high - low <= 1e-14 * high:
                break
            low, high = (rate, high) if slope > 0 else (low, rate)
            rate = rate + step if low < rate + step < high else (low + high) / 2
    variance = (rate + shift) * (room - rate) / n1 + rate * (1 - rate) / n2
    return math.copysign(excess / math.sqrt(variance) if variance > 0 else math.inf, gap)


def risk_ratio_score(x1: int, n1: int, x2: int, n2: int, effect: float, correction: float) -> float:
    sign = 1.0
    if effect > 0:
        x1, n1, x2, n2, sign = x2, n2, x1, n1, -1.0
    factor = math.exp(-abs(effect))
    gap = x1 / n1 - factor * x2 / n2
    excess = abs(gap) - correction * (1 / n1 + factor / n2)
    if excess <= 0:
        return 0.0
    first, second = factor * (n1 + x2), float(x1 + n2)
    root = math.sqrt((first - second) ** 2 + 4 * factor * (n1 - x1) * (n2 - x2))
    rate = min(1.0, 2 * (x1 + x2) / (first + second + root))
    variance = factor * rate * ((1 - factor * rate) / n1 + factor * (1 - rate) / n2)
    return sign * math.copysign(excess / math.sqrt(variance) if variance > 0 else math.inf, gap)


def odds_ratio_score(x1: int, n1: int, x2: int, n2: int, effect: float, correction: float) -> float:
    if x1 + x2 == 0 or x1 + x2 == n1 + n2:
        return 0.0
    sign = 1.0
    if effect > 0:
        x1, n1, x2, n2, sign = x2, n2, x1, n1, -1.0
    if x1 + x2 > n2:
        x1, n1, x2, n2 = n2 - x2, n2, n1 - x1, n1
    # The first cell now tends to zero with the odds ratio, so no fitted cell cancels to nothing.
    factor, total = math.exp(-abs(effect)), float(x1 + x2)
    linear = n2 - total + factor * (n1 + total)
    product = factor * n1 * total
    fitted = 2 * product / (linear + math.sqrt(linear * linear + 4 * (1 - factor) * product))
    precision = 1 / fitted + 1 / (n1 - fitted) + 1 / (total - fitted) + 1 / (n2 - total + fitted)
    excess = max(abs(x1 - fitted) - correction, 0.0)
    return sign * math.copysign(excess * math.sqrt(precision), x1 - fitted)


SCORES = {
    "difference": difference_score,
    "risk-ratio": risk_ratio_score,
    "odds-ratio": odds_ratio_score,
}


def working_bound(measure: Measure) -> float:
    """How far from zero a search for a limit must look, on the working scale."""
    return 1.0 if measure == "difference" else 90.0


def with_limits(
    lower: Callable[[Fourfold, float], float], table: Fourfold, measure: Measure, options: Options
) -> Inference:
    """The sample's effect, with an interval if one is wanted.

    `lower(table, tail)` is the lower limit on the working scale. Swapped groups give the upper.
    """
    if (tail := options.tail) is None:
        return Inference(table.effect(measure))
    far, side = working_bound(measure), options.alternative
    low = -far if side == "less" else lower(table, tail)
    high = far if side == "greater" else -lower(table.swapped(), tail)
    return Inference(table.effect(measure), from_working(low, measure), from_working(high, measure))


def to_working(effect: float, measure: Measure) -> float:
    return effect if measure == "difference" else math.log(effect)


def from_working(effect: float, measure: Measure) -> float:
    if measure == "difference":
        return effect + 0.0
    if abs(effect) >= working_bound(measure):
        return math.inf if effect > 0 else 0.0
    return math.exp(effect)
