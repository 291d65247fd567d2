"""Frequency tables, and stems for a stem-and-leaf display."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np

from handful.core.design import Columns
from handful.core.errors import HandfulError
from handful.core.options import check_count, check_number
from handful.core.types import Floats, Integers
from handful.data.labels import Labels
from handful.numerics.grid import EPSILON, typed

MAX_BINS = 1_000
MAX_LISTED = 12
"""The most distinct values that get a row each."""
_MAX_STEMS = 20


class Frequencies(NamedTuple):
    """How many cases of each group are in each category, on each value or in each class."""

    name: str
    kind: Literal["categories", "values", "classes"]
    levels: Sequence[Any]
    """For classes, their edges."""
    groups: Sequence[str]
    counts: Integers
    """A row for each group."""

    def columns(self, share: Callable[[float], Any] = float) -> Columns:
        columns: Columns = dict(zip(self.groups, self.counts.tolist(), strict=True))
        if len(self.groups) == 1:
            counts, n = self.counts[0], self.counts.sum()
            columns = {"count": counts.tolist(), "share": [*map(share, counts / n)]}
            if self.kind != "categories":
                columns["cumulative"] = [*map(share, counts.cumsum() / n)]
        first = {self.name: self.levels}
        if self.kind == "classes":
            first = {"from": self.levels[:-1], "to": self.levels[1:]}
        return {f"{name} " if name in columns else name: c for name, c in first.items()} | columns


def of_categories(labels: Labels, groups: Labels) -> Frequencies:
    size = len(labels.levels)
    counts = np.bincount(groups.codes * size + labels.codes, minlength=len(groups.levels) * size)
    table = counts.reshape(-1, size)
    return Frequencies(labels.name, "categories", labels.levels, groups.levels, table)


def of_numbers(name: str, samples: list[Floats], groups: Sequence[str], bins: Any) -> Frequencies:
    """Of sorted samples."""
    n, distinct = sum(map(len, samples)), distinct_values(samples)
    if bins is None and len(distinct) <= max(1, min(MAX_LISTED, n // 2)):
        counts = np.array([class_counts(sample, np.append(distinct, np.inf)) for sample in samples])
        return Frequencies(name, "values", distinct.tolist(), groups, counts)
    low, high = min(float(s[0]) for s in samples), max(float(s[-1]) for s in samples)
    edges = round_edges(low, high, n) if bins is None else _asked_edges(bins, low, high)
    counts = np.array([class_counts(sample, edges) for sample in samples])
    return Frequencies(name, "classes", edges.tolist(), groups, counts)


def distinct_values(samples: Sequence[Floats]) -> Floats:
    """Of sorted samples. Values that differ only by rounding noise count as one."""
    ordered = samples[0] if len(samples) == 1 else np.sort(np.concatenate(samples))
    apart = ordered[1:] - ordered[:-1] > 4 * EPSILON * np.abs(ordered[1:])
    return np.concatenate([ordered[:1], ordered[1:][apart]])


def round_edges(low: float, high: float, n: int) -> Floats:
    """Edges at round numbers, for about as many classes as Sturges's rule gives."""
    rough = max((high - low) / math.ceil(math.log2(n) + 1), 1e3 * EPSILON * max(-low, high))
    power = Fraction(10) ** math.floor(math.log10(rough))
    width = min((power * k for k in (1, 2, 5, 10)), key=lambda w: abs(math.log(w / rough)))
    first, last = (math.floor(typed(end) / width) for end in (low, high))
    return np.array([float(step * width) for step in range(first, last + 2)])


def equal_edges(low: float, high: float, classes: int) -> Floats:
    start, span = typed(low), typed(high) - typed(low)
    return np.array([float(start + span * step / classes) for step in range(classes + 1)])


def _asked_edges(bins: Any, low: float, high: float) -> Floats:
    if isinstance(bins, str) or not np.iterable(bins):
        classes = check_count("bins", bins, 1, MAX_BINS)
        return equal_edges(low, high, classes if low < high else 1)
    edges = np.array([check_number("bins", edge) for edge in bins])
    if not 2 <= len(edges) <= MAX_BINS + 1 or (np.diff(edges) <= 0).any():
        raise HandfulError(f"`bins` must be a count, or 2 to {MAX_BINS + 1:,} rising edges.")
    if low < edges[0] or high > edges[-1]:
        raise HandfulError(f"The edges in `bins` must span the values, from {low:g} to {high:g}.")
    return edges


def class_counts(ordered: Floats, edges: Floats) -> Integers:
    """Each class holds its lower edge; the last holds its upper edge too."""
    noise = 4 * EPSILON * np.abs(edges[:-1])
    starts = np.searchsorted(ordered, edges[:-1] - noise)
    return np.diff(starts, append=len(ordered))


class Stems(NamedTuple):
    """A value is its stem's digits, then its leaf, times 10 to the power `exponent`."""

    exponent: int
    stems: tuple[str, ...]
    leaves: tuple[tuple[str, ...], ...]
    """For each sample, its leaves on each stem."""


def stems(samples: Sequence[Floats]) -> Stems:
    """Tukey's display of sorted samples on shared stems, each with 1, 2 or 5 lines."""
    ordered = np.concatenate(samples)
    low, high = float(ordered.min()), float(ordered.max())
    size = max(-low, high) or 1.0
    wanted = min(2 * math.sqrt(len(ordered)) + 1, _MAX_STEMS)
    rough = (high - low) / wanted if high - low > 1e3 * EPSILON * size else size / 5
    exponent = math.ceil(math.log10(rough)) - 1
    per_line = next((k for k in (2, 5) if k * 10.0**exponent >= rough), 10)
    digits = np.floor(np.abs(ordered) / 10.0**exponent * (1 + 4 * EPSILON) + 0.5).astype(np.int64)
    # Negative values count their lines down from -1, which gives -0 a stem of its own.
    places = np.where((ordered < 0) & (digits > 0), -1 - digits // per_line, digits // per_line)
    lines = range(places.min(), places.max() + 1)
    leaves = [[""] * len(lines) for _ in samples]
    owners = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    for owner, place, digit in zip(owners.tolist(), places.tolist(), digits.tolist(), strict=True):
        leaves[owner][place - lines[0]] += str(digit % 10)
    names = (f"{'-' if line < 0 else ''}{max(line, -1 - line) * per_line // 10}" for line in lines)
    return Stems(exponent, tuple(names), tuple(map(tuple, leaves)))
