"""Root finding for smooth functions of one number, without the import time of scipy.optimize."""

from collections.abc import Callable


def find_root(
    function: Callable[[float], float], low: float, high: float, tolerance: float = 1e-14
) -> float:
    """Where a function that is positive at `low` and negative at `high` crosses zero.

    If it is not, the end beyond which the crossing lies is returned. `tolerance` is absolute.
    Chandrupatla's method: interpolate through three points where that is safe, else bisect.
    """
    a, b = low, high
    at_a, at_b = function(a), function(b)
    if at_a <= 0 or at_b >= 0:
        return a if at_a <= 0 else b
    share = 0.5
    while True:
        new = a + share * (b - a)
        at_new = function(new)
        if (at_new > 0) == (at_a > 0):
            c, at_c = a, at_a
        else:
            c, at_c, b, at_b = b, at_b, a, at_a
        a, at_a = new, at_new
        best = a if abs(at_a) < abs(at_b) else b
        resolution = tolerance + 4e-16 * abs(best)
        if at_a == 0 or abs(b - a) < 2 * resolution:
            return best
        place, rise = (a - b) / (c - b), (at_a - at_b) / (at_c - at_b)
        share = 0.5
        if rise * rise < place and (1 - rise) * (1 - rise) < 1 - place:
            share = at_a / (at_b - at_a) * at_c / (at_b - at_c)
            share += (c - a) / (b - a) * at_a / (at_c - at_a) * at_b / (at_c - at_b)
        margin = resolution / abs(b - a)
        share = min(max(share, margin), 1 - margin)


def first_passing(
    passes: Callable[[int], bool], guess: int, least: int, most: int, step: int = 1
) -> int | None:
    """The least whole number in a range that passes, found in few trials if the guess is good."""
    if least > most:
        return None
    guess = min(max(guess, least), most)
    if passes(guess):
        high = guess
        while (low := max(high - step, least - 1)) >= least and passes(low):
            high, step = low, 2 * step
    else:
        low = guess
        while low < most and not passes(high := min(low + step, most)):
            low, step = high, 2 * step
        if low == most:
            return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high
