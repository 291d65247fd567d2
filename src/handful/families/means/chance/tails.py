"""The chance that a next value lies beyond a limit, by a normal model and without one.

A `score` is the limit's distance above the sample mean, in sample standard deviations.
"""

import math

import numpy as np
from scipy import special

from handful.core.types import Floats
from handful.numerics.power import noncentrality_at
from handful.numerics.roots import find_root

_VALUES_PERMUTED = 200_000


def predictive_chance(score: float, n: int, periods: int = 1) -> float:
    """The chance that the mean of the next `periods` values lies above the limit."""
    return float(special.stdtr(n - 1, -score / math.sqrt(1 / periods + 1 / n)))


def normal_chance(score: float, periods: int = 1) -> float:
    """The same, taking the sample's mean and SD to be the population's."""
    return float(special.ndtr(-score * math.sqrt(periods)))


def normal_chance_limit(score: float, n: int, share: float, periods: int = 1) -> float:
    """A confidence limit that lies above a normal population's chance with probability `share`."""
    limit = noncentrality_at(score * math.sqrt(n), n - 1, 1 - share)
    return normal_chance(limit / math.sqrt(n), periods)


def chebyshev_bound(score: float, n: int) -> float:
    """The most that any population puts on a next value this many SDs from the mean, either way.

    Saw, Yang & Mo (1984), which allows for the mean and SD being estimated.
    """
    if score <= 1:
        return 1.0
    count = (n + 1) / n * ((n * n - 1) / (n * score * score) + 1)
    return min(1.0, math.floor(count * (1 + 1e-12)) / (n + 1))


def possible_shares(score: float, n: int, periods: int = 1) -> tuple[float, float]:
    """The least and greatest share of a sample's own values above the limit (Cantelli).

    With `periods`, the share is of all the means of that many of its values.
    """
    variance = (n - periods) / (n * periods)
    most = variance / (variance + score * score) if score else 1.0
    return (0.0, most) if score > 0 else (1 - most, 1.0)


def permuted_totals(values: Floats, periods: int, seed: int) -> Floats:
    """Totals of `periods` values each, from many permutations of the sample."""
    permutations = max(1, _VALUES_PERMUTED // len(values))
    copies = np.tile(np.sort(values), (permutations, 1))
    permuted = np.random.default_rng(seed).permuted(copies, axis=1)
    totals = len(values) // periods
    return np.asarray(permuted[:, : totals * periods].reshape(-1, periods).sum(axis=1))


def hoeffding_limit(share: float, n: int, tail: float) -> float:
    """An upper limit for a probability, from an average of shares of n independent trials each.

    Hoeffding's (1963) bound holds however the shares depend on each other.
    """
    if share == 1:
        return 1.0

    def slack(chance: float) -> float:
        distance = special.rel_entr(share, chance) + special.rel_entr(1 - share, 1 - chance)
        return -math.log(tail) - n * float(distance)

    return find_root(slack, share, 1 - 1e-15)
