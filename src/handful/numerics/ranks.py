"""Ties and ranks. Midranks are doubled, so that they stay whole numbers."""

import math
from collections.abc import Sequence

import numpy as np

from handful.core.types import Floats, Integers
from handful.numerics.grid import EPSILON, on_grid


def doubled_ranks(values: Floats) -> Integers:
    """Twice each value's rank, from 2 to 2n. Values that differ only by rounding noise tie."""
    grid = on_grid(values)
    if grid.slack == 0:
        return doubled_midranks(grid.scaled)
    # Not the scaled values: those would tie 1e-30 with 1e-20 whenever another value is 1.
    return doubled_midranks(values, rounding_noise(values))


def rounding_noise(values: Floats) -> Floats:
    """How far arithmetic may have moved each value."""
    return 2 * EPSILON * np.abs(values)


def doubled_midranks(values: Floats | Integers, noise: Floats | None = None) -> Integers:
    """Twice each value's rank. Neighbours tie when equal, or within their `noise` of each other."""
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    allowed = 0 if noise is None else noise[order][1:] + noise[order][:-1]
    edges = np.flatnonzero(np.concatenate(([True], ordered[1:] - ordered[:-1] > allowed, [True])))
    ranks = np.empty(len(values), np.int64)
    ranks[order] = np.repeat(edges[:-1] + edges[1:] + 1, edges[1:] - edges[:-1])
    return ranks


def dense_ranks(values: Floats | Integers, tolerance: float) -> Integers:
    """Number the distinct values from 0. Neighbours within `tolerance` share a number."""
    order = np.argsort(values, axis=None)
    ordered = values.ravel()[order]
    ranks = np.empty(values.size, np.int64)
    ranks[order] = np.cumsum(np.diff(ordered, prepend=ordered[0]) > tolerance)
    return ranks.reshape(values.shape)


def run_lengths(ordered: Floats | Integers) -> Integers:
    """How many times each distinct value of a sorted array occurs."""
    edges = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1], [True])))
    return edges[1:] - edges[:-1]


def multinomial(ties: Sequence[int]) -> int:
    """The number of distinct orders of values with these ties."""
    fewer = sorted(ties)[:-1]  # the largest factorial cancels
    return math.perm(sum(ties), sum(fewer)) // math.prod(map(math.factorial, fewer))


def log_multinomial(ties: Sequence[int]) -> float:
    return math.lgamma(sum(ties) + 1) - sum(math.lgamma(count + 1) for count in ties if count > 1)


def choice_counts(ties: Integers, largest: int | None = None) -> Floats:
    """How many distinct choices of 0, 1, ... `largest` there are among values with these ties."""
    length = 1 + (int(ties.sum()) if largest is None else largest)
    counts: Floats = np.eye(1, length)[0]
    for count in ties.tolist():
        counts = np.convolve(counts, np.ones(min(count + 1, length)))[:length]
    return counts
