"""Which rows each resample takes. Rows of one group are numbered consecutively."""

from collections.abc import Sequence

import numpy as np

from handful.core.types import Integers


def stream(seed: int, skipped: int = 0) -> np.random.PCG64:
    """The bootstrap's random words. Those of the kernels would cost it the loading of Numba."""
    return np.random.PCG64(seed).advance(skipped)


def picks_below(bound: int | Integers, words: np.random.PCG64, lines: int, width: int) -> Integers:
    """Random whole numbers, two from each word, with a bias under bound / 2**32."""
    halves = words.random_raw((lines, (width + 1) // 2)).view(np.uint32)
    picks = halves[:, :width].astype(np.int64)
    picks *= bound
    picks >>= 32
    return picks


def resampled_rows(sizes: Sequence[int], seed: int, draws: range) -> Integers:
    """A line of row numbers for each draw, taken with replacement within each group.

    A draw is the same however the draws are shared out.
    """
    n = sum(sizes)
    words = stream(seed, draws.start * ((n + 1) // 2))
    rows = picks_below(n if len(sizes) == 1 else np.repeat(sizes, sizes), words, len(draws), n)
    if len(sizes) > 1:
        rows += np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rows


def rows_without(n: int, left_out: range) -> Integers:
    """A line of n - 1 row numbers for each row that is left out."""
    kept = np.arange(n - 1)
    return kept + (kept >= np.arange(left_out.start, left_out.stop)[:, None])


def tallies(levels: Integers, size: int) -> Integers:
    """How often each line holds each number below `size`."""
    places = levels + size * np.arange(len(levels))[:, None]
    return np.bincount(places.ravel(), minlength=size * len(levels)).reshape(-1, size)
