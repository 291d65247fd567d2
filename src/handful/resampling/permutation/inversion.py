"""The interval that inverts a permutation test: the null values that it does not reject.

`invert_test` finds a rejected and a kept value at each end, and a search closes the gap between
them. Any test can be bisected or interpolated. One that knows where its p-value jumps, as the tests
of means and of ranks do, brings its own search and ends exactly on a jump.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy import special

from handful.core.options import Options
from handful.numerics.tails import SIDES, rejection_count, rejection_limit

End = TypeVar("End", float, Fraction)

_FEW_PERMUTATIONS = 5000


class Probe(NamedTuple):
    at: float
    extreme: float
    """How many permutations are as extreme as the observed one."""


@dataclass(frozen=True)
class Side:
    """The test as seen from one end: null values are multiplied by `inward`, so that p rises."""

    inward: int
    test: Callable[[float], float]
    centre: float
    options: Options

    def pvalue(self, at: float) -> float:
        return self.test(self.inward * at)

    def keeps(self, at: float) -> bool:
        return self.pvalue(at) > rejection_limit(self.options.alpha)


Search: TypeAlias = Callable[[Side, float, float], End]
"""Finds the end between a rejected value and a kept one."""


def invert_test(
    pvalue: Callable[[float], float],
    search: Search[End],
    options: Options,
    distances: Sequence[float],
    estimate: float = 0,
    null: float | None = None,
) -> tuple[End | float, End | float]:
    """Each end lies within the first of these `distances` from the estimate that is rejected.

    With none, it is unbounded.
    """
    sides, known = SIDES[options.alternative], cache(pvalue)

    def end(inward: int) -> End | float:
        if inward not in sides:
            return -math.inf
        side = Side(inward, known, inward * estimate, options)
        kept = side.centre + distances[-1] * (len(sides) == 1)
        # Starting from a null that is not rejected holds it inside, even if the test has gaps.
        if null is not None and inward * null < side.centre and side.keeps(inward * null):
            kept = inward * null
        beyond = (side.centre - distance for distance in distances)
        rejected = next((at for at in beyond if at < kept and not side.keeps(at)), None)
        return -math.inf if rejected is None else search(side, rejected, kept)

    return end(1), 0 - end(-1)


def bisect(places: int, side: Side, rejected: float, kept: float) -> float:
    """To this many decimal places."""
    if kept > side.centre and side.keeps(side.centre):
        kept = side.centre
    while kept - rejected > max(0.2 * 10.0**-places, 4 * math.ulp(rejected)):
        middle = (rejected + kept) / 2
        rejected, kept = (rejected, middle) if side.keeps(middle) else (middle, kept)
    return round(kept, places) + 0.0


def interpolate(
    total: float, error: float, resolution: float, side: Side, rejected: float, kept: float
) -> float:
    """Needs fewer p-values than bisection. `resolution` is a share of the standard `error`."""

    def enough(low: Probe, high: Probe) -> bool:
        return high.at - low.at <= error * resolution

    return bracket(side, rejected, kept, total, error, enough, total * 2e-8)[0].at


def interpolate_past_gaps(
    total: float, error: float, resolution: float, side: Side, rejected: float, kept: float
) -> float:
    """With few permutations, p can rise above the level again a little further out."""
    end = interpolate(total, error, resolution, side, rejected, kept)
    if total > _FEW_PERMUTATIONS:
        return end
    hopeless = 0.8 * rejection_count(side.options.alpha, total) - 2
    for at in (end - error * np.geomspace(0.003, 3, 16)).tolist():
        if at > rejected and side.keeps(at):
            return interpolate_past_gaps(total, error, resolution, side, rejected, at)
        if round(total * side.pvalue(at)) < hopeless:
            break
    return end


def bracket(
    side: Side,
    rejected: float,
    kept: float,
    total: float,
    error: float,
    enough: Callable[[Probe, Probe], bool],
    overshoot: float,
) -> tuple[Probe, Probe]:
    """Move a rejected and a kept value together, until `enough` says stop.

    p, a share of `total` permutations, rises like a normal distribution function with this rough
    standard `error`, so the secant works on normal scores. Each step aims `overshoot` permutations
    past the level, to bring in whichever value is further off.
    """
    target = rejection_count(side.options.alpha, total)
    whole = total * len(SIDES[side.options.alternative])

    def probe(at: float) -> Probe:
        return Probe(at, round(total * side.pvalue(at)))

    def score(extreme: float) -> float:
        return float(special.ndtri(min(max(extreme, 0.5) / whole, 1 - 1e-15)))

    low, high = probe(rejected), probe(kept) if kept < side.centre else Probe(kept, total)
    last, last_score, slope = side.centre, 0.0, error
    gaps: list[float] = []
    while not enough(low, high):
        below, above = target - low.extreme, high.extreme - target
        aim = max(target - overshoot, target / 2) if below > above else target + 0.5 + overshoot
        at = last + slope * (score(aim) - last_score)
        gaps.append(high.extreme - low.extreme)
        stalled = len(gaps) > 5 and gaps[-1] > gaps[-3] / 2
        if stalled or not low.at < at < high.at:
            at = _middle(low.at, high.at, last, error)
        if not low.at < at < high.at:
            break
        found = probe(at)
        low, high = (found, high) if found.extreme <= target else (low, found)
        rise = score(found.extreme) - last_score
        if rise * (at - last) > 0:
            slope = (at - last) / rise
        last, last_score = at, score(found.extreme)
    return low, high


def _middle(low: float, high: float, near: float, error: float) -> float:
    """Halve a narrow bracket. In a wide one, stay close to the last probe, if that is near it."""
    radius = max(error, math.sqrt(error * (high - low)) / 4)
    closer = min(max((low + high) / 2, near - radius), near + radius)
    return closer if low < closer < high else (low + high) / 2
