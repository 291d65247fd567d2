"""The searches for n and for the detectable effect, which need only a `Planner`."""

import math

from handful.numerics.roots import find_root, first_passing
from handful.resampling.planner import Planner

FIRST_GUESS = 30


def size_for_power(planner: Planner, effect: float, target: float) -> int | None:
    least, most = max(planner.least, planner.least_n() or 0), planner.most

    def passes(n: int) -> bool:
        return planner.power(n, effect).value >= target

    def textbook_size(power: float, start: int) -> int | None:
        return first_passing(
            lambda n: planner.textbook_power(n, effect) >= power, start, least, most
        )

    if (guess := textbook_size(target, least)) is None:
        return None
    lost = planner.textbook_power(guess, effect) - planner.power(guess, effect).value
    better = textbook_size(min(target + lost, (1 + target) / 2), guess) or guess
    n = first_passing(passes, better, least, most)
    # Where power is a sawtooth, an earlier tooth may already reach the target.
    while n is not None and (tooth := planner.tooth(n)):
        earlier = range(n - 1, max(n - 1 - tooth, least - 1), -_stride(tooth))
        if (found := next(filter(passes, earlier), None)) is None:
            break
        n = first_passing(passes, found, least, found)
    return n


def first_dip(planner: Planner, n: int, effect: float, target: float) -> int | None:
    """The first size just above n whose power falls short again."""
    tooth = planner.tooth(n)
    later = range(n + 1, n + 1 + tooth, _stride(tooth))
    return next((size for size in later if planner.power(size, effect).value < target), None)


def _stride(tooth: int) -> int:
    return max(1, tooth // 500)


def effect_for_power(planner: Planner, n: int, target: float, sign: int) -> float | None:
    """The least effect in the direction `sign` that has this power, if any has."""
    largest = planner.study.largest_effect(sign)

    def shortfall(effect: float) -> float:
        return target - planner.power(n, sign * effect).value

    low = high = planner.textbook_effect(n, target, sign)
    growth = 1.05
    while shortfall(high) > 0:
        if high >= largest:
            return None
        low, high, growth = high, min(high * growth, largest), growth**2
    while low > 1e-18 * largest and shortfall(low) <= 0:
        low, high, growth = low / growth, low, growth**2
    rough = planner.power(n, sign * high).computation == "simulated"
    scale = min(high, largest - low)  # a correlation near 1 needs more digits
    return sign * find_root(shortfall, low, high, scale * (1e-3 if rough else 1e-12))


def size_for_width(planner: Planner, effect: float | None, target: float) -> int | None:
    def width(n: int) -> float:
        found = planner.width(n, effect)
        return math.inf if found is None else found

    guess = FIRST_GUESS
    for _ in range(2):  # widths fall as the square root of n
        ratio = min(width(guess) / target, 1e6)
        guess = min(max(round(guess * ratio**2), 10), planner.most)
    return first_passing(lambda n: width(n) <= target, guess, planner.least, planner.most)
