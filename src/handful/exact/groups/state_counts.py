"""Predict how many distinct states arise as values are assigned to groups, one value at a time."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.types import Floats, Integers
from handful.numerics.ranks import choice_counts

MAX_ROWS = 1000
"""No count is tried on more rows than this."""


class StateCounts(NamedTuple):
    """After assigning 0, 1, ... n values, as logarithms."""

    permutations: Floats
    states: Floats  # distinct (sizes, sums), which is fewer where sums coincide


def growth(scaled: Integers, counts: Integers) -> StateCounts:
    """`scaled` run block after block, in the order of assigning; `counts` has a row a block."""
    sizes = counts.sum(axis=1)
    starts, ends = np.cumsum(sizes) - sizes, np.cumsum(sizes) - 1
    blocks = np.repeat(np.arange(len(sizes)), sizes)
    permutations, shapes = np.hstack([_partial_ways(tuple(row)) for row in counts.tolist()])
    permutations += (np.cumsum(permutations[ends]) - permutations[ends])[blocks]

    # Evenly spread values give a group's sum a range of sqrt(12) SD x n x share x (1 - share).
    offsets = (scaled - scaled[starts][blocks]).astype(float)
    assigned = np.arange(1, len(scaled) + 1) - starts[blocks]
    sums, squares = (
        np.cumsum(v) - (np.cumsum(v) - v)[starts][blocks] for v in (offsets, offsets**2)
    )
    spreads = np.sqrt(12 * np.maximum(assigned * squares - sums**2, 0.0))
    shares = counts / sizes[:, None]
    ranges = spreads[:, None] * (shares * (1 - shares))[blocks]
    ranges += (np.cumsum(ranges[ends], axis=0) - ranges[ends])[blocks]
    k = counts.shape[1]
    corners_cut = (k - 2) * np.log(k) - (k - 1) * np.log(k - 1)  # a permutohedron in its box
    room = np.sort(np.log1p(ranges), axis=1)[:, :-1].sum(axis=1) + corners_cut
    room = np.maximum(room, 0.0) + shapes
    return StateCounts(np.append(0.0, permutations), np.append(0.0, np.minimum(permutations, room)))


@lru_cache(maxsize=256)
def _partial_ways(sizes: tuple[int, ...]) -> Floats:
    """Logs of the ways to assign 1, 2, ... values to these groups, and of the distinct sizes."""
    n = sum(sizes)
    scale = max(n / len(sizes) * math.exp(-1), 1.0)  # keeps scale**c / c! within range
    assigned, series = np.arange(n + 1), np.ones(1)
    log_factorials, log_powers = special.gammaln(assigned + 1), assigned * np.log(scale)
    for size in sizes:
        series = np.convolve(series, np.exp((log_powers - log_factorials)[: size + 1]))
    log_ways = np.log(series + 1e-300) + log_factorials - log_powers
    return np.array([log_ways, np.log(choice_counts(np.array(sizes)))])[:, 1:]
