"""Count the pairs (a, b) from two collections of whole numbers by their difference a - b.

Every exact test of sums ends in such a join, which costs about the size of the collections where
listing the pairs would cost their product. A collection is a sorted list, one with its ties merged,
or a tally of each value. Each has `count_at_most`, the number of pairs whose difference is within a
limit, and `differences`, those from `low` to `high` with the number of pairs for each.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from handful.core.types import Floats, Integers

_KEYS_AT_ONCE = 8192
_PAIRS_AT_ONCE = 1 << 20


class Listed:
    """Sorted values."""

    def __init__(self, values: Integers) -> None:
        self.values = values
        self.least, self.greatest = int(values[0]), int(values[-1])

    def __len__(self) -> int:
        return len(self.values)

    def count_at_most(self, other: Self, limit: int) -> float:
        pairs = len(self.values) * len(other.values)
        if limit >= self.greatest - other.least:
            return pairs
        if limit < self.least - other.greatest:
            return 0
        if len(other.values) <= len(self.values):
            return _total_rank(self.values, other.values, limit)
        return pairs - _total_rank(other.values, self.values, -limit - 1)

    def differences(self, other: Self, low: int, high: int) -> tuple[Integers, Floats]:
        if len(other.values) > len(self.values):
            negated, counts = other.differences(self, -high, -low)
            return -negated, counts
        values, keys = self.values, other.values
        starts, stops = _ranks(values, keys, low - 1), _ranks(values, keys, high)
        if int((stops - starts).sum()) <= _PAIRS_AT_ONCE:
            which, places = ranges(starts, stops)
            return values[places] - keys[which], np.ones(len(which))
        return Merged(self).differences(Merged(other), low, high)  # so many pairs must be ties


class Merged:
    """Sorted distinct values, and how often each occurs."""

    def __init__(self, listed: Listed) -> None:
        values = listed.values
        self._below = np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1], [True])))
        self.values, self.copies = values[self._below[:-1]], np.diff(self._below).astype(float)
        self.least, self.greatest = listed.least, listed.greatest

    def __len__(self) -> int:
        return len(self.values)

    def count_at_most(self, other: Self, limit: int) -> float:
        if limit < self.least - other.greatest:
            return 0.0
        limit = min(limit, self.greatest - other.least)
        ranks = self.values.searchsorted(other.values + limit, "right")
        return float(other.copies @ self._below[ranks])

    def differences(self, other: Self, low: int, high: int) -> tuple[Integers, Floats]:
        values, keys = self.values, other.values
        which, places = ranges(_ranks(values, keys, low - 1), _ranks(values, keys, high))
        return values[places] - keys[which], self.copies[places] * other.copies[which]


class Tallied:
    """How often each value occurs, from `least` upwards."""

    def __init__(self, least: int, counts: Floats) -> None:
        self.counts = counts
        self.least, self.greatest = least, least + len(counts) - 1

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def _at_most(self) -> Floats:
        return self.counts.cumsum()

    def count_at_most(self, other: Self, limit: int) -> float:
        # Only sums of positive terms, so that a tiny tail keeps all its digits.
        offset = other.least + limit - self.least  # other's place j reaches our place j + offset
        first, last = max(0, -offset), max(0, min(len(other), len(self) - offset))
        if first >= len(other):
            return 0.0
        count = 0.0
        if first < last:
            count = float(other.counts[first:last] @ self._at_most[first + offset : last + offset])
        if last < len(other):
            count += float(np.add.reduce(other.counts[last:]) * self._at_most[-1])
        return count

    def differences(self, other: Self, low: int, high: int) -> tuple[Integers, Floats]:
        start = other.least + low - self.least
        window = np.zeros(len(other) + high - low)
        held = self.counts[max(start, 0) : start + len(window)]
        window[max(-start, 0) :][: len(held)] = held
        counts = np.correlate(window, other.counts)
        occurring = np.flatnonzero(counts)
        return low + occurring, counts[occurring]


def ranges(starts: Integers, stops: Integers) -> tuple[Integers, Integers]:
    """Every (i, place) with `starts[i] <= place < stops[i]`, as two arrays."""
    which = np.flatnonzero(stops > starts)
    lengths = stops[which] - starts[which]
    places = np.repeat(stops[which] - lengths.cumsum(), lengths)
    return np.repeat(which, lengths), places + np.arange(len(places))


def _total_rank(values: Integers, keys: Integers, shift: int) -> int:
    return sum(
        passed * len(ranks) + int(np.add.reduce(ranks))
        for passed, ranks in _local_ranks(values, keys, shift)
    )


def _ranks(values: Integers, keys: Integers, shift: int) -> Integers:
    return np.concatenate([ranks + passed for passed, ranks in _local_ranks(values, keys, shift)])


def _local_ranks(values: Integers, keys: Integers, shift: int) -> Iterator[tuple[int, Integers]]:
    """How many values are at most each `key + shift`: a base and the ranks above it, in runs."""
    if len(keys) <= _KEYS_AT_ONCE:
        yield 0, values.searchsorted(keys + shift, "right")
        return
    # Each run of keys searches only its own stretch of values, which stays in the cache.
    edges = [*values.searchsorted(keys[::_KEYS_AT_ONCE] + shift, "right").tolist(), len(values)]
    for run, first in enumerate(range(0, len(keys), _KEYS_AT_ONCE)):
        stretch = values[edges[run] : edges[run + 1]]
        yield edges[run], stretch.searchsorted(keys[first : first + _KEYS_AT_ONCE] + shift, "right")
