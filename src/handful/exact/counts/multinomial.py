"""The exact multinomial test: the chance of all outcomes no more probable than the observed one.

Multinomial counts are independent Poisson counts given their sum, so an outcome's log chance is a
sum over the categories. Each half of the categories is listed alone, and the halves are joined.
"""

import math

import numpy as np
from scipy import special

from handful.core.types import Floats, Integers
from handful.numerics.cost import HOPELESS, Cost
from handful.numerics.grid import EPSILON

_MAX_BITS = 200


def cost(n: int, categories: int) -> Cost:
    halves = categories // 2, categories - categories // 2
    entries = sum(math.comb(n + half, half) for half in halves)
    if entries.bit_length() > _MAX_BITS:
        return HOPELESS
    return Cost(6e-8 * entries + 3e-5 * n, 16.0 * entries)


def pvalue(counts: Integers, shares: Floats) -> float:
    n = int(counts.sum())
    terms = _log_poisson(np.arange(n + 1), n * shares[:, None])
    limit, whole = _limit(counts, shares), float(_log_poisson(n, n))
    middle, total = len(counts) // 2, 0.0
    for first, second in zip(_listed(terms[:middle]), _listed(terms[middle:])[::-1], strict=True):
        first, second = np.sort(first), np.sort(second)
        below = np.append(0.0, np.exp(second - second[-1]).cumsum())
        tails = below[np.searchsorted(second, limit - first, "right")]
        total += float(np.exp(first + second[-1] - whole) @ tails)
    return min(total, 1.0)


def smallest_pvalue(n: int, shares: Floats) -> float:
    """The least probable outcomes have every case in one of the rarest categories."""
    return float(np.sum(shares[shares <= shares.min() * (1 + 1e-12)] ** n))


def as_improbable(counts: Integers, shares: Floats, random: np.random.Generator, draws: int) -> int:
    """How many random outcomes are no more probable than the observed one."""
    n, limit = int(counts.sum()), _limit(counts, shares)
    shares = np.sort(shares)  # so that the order of the categories changes nothing
    drawn = random.multinomial(n, shares, draws)
    return int(np.count_nonzero(_log_poisson(drawn, n * shares).sum(axis=1) <= limit))


def _log_poisson(count: Integers | int, mean: Floats | int) -> Floats:
    return np.asarray(count * np.log(mean) - mean - special.gammaln(count + 1))


def _limit(counts: Integers, shares: Floats) -> float:
    """The observed log chance, with room for the rounding of those that tie with it."""
    n = int(counts.sum())
    return float(_log_poisson(counts, n * shares).sum()) + 1e-10 + 8 * EPSILON * n * math.log(n + 1)


def _listed(terms: Floats) -> list[Floats]:
    """For each number of cases, the log chance of each way to share them among these categories."""
    ways = list(terms[0][:, None])
    for own in terms[1:]:
        sizes, joined = np.array([len(way) for way in ways]), np.concatenate(ways)
        ways = [
            joined[:end] + np.repeat(own[cases::-1], sizes[: cases + 1])
            for cases, end in enumerate(sizes.cumsum().tolist())
        ]
    return ways
