"""How often other permutations of the values separate the groups as far as the observed one.

Two statistics are tallied in one pass: a quadratic form in the groups' sums (F, Kruskal-Wallis,
Friedman), and the largest t statistic among chosen pairs of groups. The latter goes into a
histogram, squashed to t |t| / (t**2 + constant) so that even an infinite t has a place.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.groups.group_sums import GroupPermutations, Sums
from handful.exact.groups.layout import Layout
from handful.numerics.grid import EPSILON
from handful.numerics.tails import rejection_limit
from handful.numerics.work import run_pieces

_MIDDLE = math.e**2
"""The t squared at which the histogram is finest; irrational, so no tie lies on a bin's edge."""
_HALF_BINS = 8192
_PAIRS_A_PIECE = 2_000_000
_NUMBERS_A_BLOCK = 1 << 18


class GroupTally(NamedTuple):
    """Weights of permutations. Tallies of separate permutations add."""

    total: float
    extreme: float
    histogram: Floats

    @classmethod
    def of(cls, tallies: "list[GroupTally]") -> "GroupTally":
        totals, extremes, histograms = zip(*tallies, strict=True)
        return cls(sum(totals), sum(extremes), reduce(np.add, histograms))


@dataclass(frozen=True)
class Separation:
    """The statistics of the whole numbers `scaled`, each of which may be off by `slack`.

    Centred sums times `scores` are uncorrelated. Each row of `contrasts` is a unit vector in
    those scores, one for each pair of groups; there may be none.
    """

    scaled: Integers
    slack: int
    layout: Layout
    scores: Floats
    contrasts: Floats
    two_sided: bool = True

    @property
    def features(self) -> int:
        return len(self.scores.T) + len(self.contrasts)

    @cached_property
    def observed(self) -> Floats:
        return self.layout.totals(self._centred) @ self.scores

    def count(self, permutations: GroupPermutations) -> GroupTally:
        """Tally every permutation."""
        pieces = list(self._pieces(permutations))
        return GroupTally.of(run_pieces(self._tally, pieces, "Counting"))

    def tally(self, sums: Integers) -> GroupTally:
        """Tally permutations given as the groups' sums, one permutation a row."""
        nothing = Sums(np.zeros((1, sums.shape[1]), np.int64), np.ones(1))
        return self._tally([(nothing, Sums(sums, np.ones(len(sums))))])

    def squares(self, sums: Integers) -> Floats:
        """The quadratic form for each such permutation."""
        return np.asarray((((sums - self._expected) @ self.scores) ** 2).sum(axis=1))

    def adjusted_pvalues(self, tally: GroupTally) -> Floats:
        """For each contrast, the share of permutations whose largest t is at least its own."""
        return np.asarray(_tails(tally)[np.searchsorted(self._edges, self._marks, "right") - 1])

    def critical(self, tally: GroupTally, alpha: float) -> float:
        """The least t, to 4 digits, that the largest reaches with a chance of at most `alpha`."""
        rare = np.flatnonzero(_tails(tally) <= rejection_limit(alpha))
        edge = float(self._edges[rare[0]]) if len(rare) else 1.0
        if abs(edge) >= 1:
            return math.copysign(math.inf, edge)
        return math.copysign(math.sqrt(_MIDDLE * abs(edge) / (1 - abs(edge))), edge)

    @cached_property
    def _centred(self) -> Floats:
        return self.layout.centred(self.scaled.astype(float))

    @cached_property
    def total(self) -> float:
        return float(self._centred @ self._centred)

    @cached_property
    def _expected(self) -> Floats:
        return self.layout.totals(self.scaled - self._centred)

    @cached_property
    def _noise(self) -> float:
        """How far rounding may move the scores of two permutations that tie."""
        in_sums = 2 * self.slack * len(self.scaled) + 16 * EPSILON * float(self.scaled.sum())
        return in_sums * float(np.linalg.norm(self.scores))

    @cached_property
    def _stretch(self) -> float:
        return math.sqrt(max(self.layout.residual_df, 1) / _MIDDLE)

    @cached_property
    def _weights(self) -> Floats:
        return np.hstack([self.scores, self._stretch * self.scores @ self.contrasts.T])

    @cached_property
    def _marks(self) -> Floats:
        """The observed t statistics, squashed, and lowered enough to count their ties."""
        tops = self._stretch * (self.contrasts @ self.observed)
        tops = np.abs(tops) if self.two_sided else tops
        residual = max(self.total - float(self.observed @ self.observed), 0.0)
        doubt = 2 * self._noise * math.sqrt(self.total)
        tops = tops - self._stretch * self._noise
        residuals = np.maximum(residual + np.sign(tops) * doubt, 1e-300)
        return np.maximum(tops * np.abs(tops) / (tops * tops + residuals) - 1e-14, -1.0)

    @cached_property
    def _grid(self) -> Floats:
        return np.linspace(-1, 1, 2 * _HALF_BINS + 1 if len(self.contrasts) else 2)

    @cached_property
    def _edges(self) -> Floats:
        """Where each bin of the histogram starts: an even grid, split at each observed t."""
        return np.sort(np.concatenate([self._grid, self._marks]), kind="stable")

    @cached_property
    def _settings(self) -> tuple[int, float, float, float, Floats, Integers]:
        marks = np.sort(self._marks)
        threshold = max(float(np.linalg.norm(self.observed)) - self._noise, 0.0) ** 2
        sign = -1.0 if self.two_sided else 1.0
        below = np.searchsorted(marks, self._grid)
        return self.scores.shape[1], threshold, self.total, sign, np.append(marks, 2.0), below

    def _pieces(self, permutations: GroupPermutations) -> Iterator[list[tuple[Sums, Sums]]]:
        piece, pairs = [], 0
        for halves in permutations.halves():
            short, long = sorted(halves, key=lambda half: len(half.ways))
            for columns in _blocks(long, max(_NUMBERS_A_BLOCK // self.features, 1)):
                for rows in _blocks(short, max(_PAIRS_A_PIECE // len(columns.ways), 1)):
                    piece.append((rows, columns))
                    pairs += len(rows.ways) * len(columns.ways)
                    if pairs >= _PAIRS_A_PIECE / 2:
                        yield piece
                        piece, pairs = [], 0
        if piece:
            yield piece

    def _tally(self, piece: list[tuple[Sums, Sums]]) -> GroupTally:
        from handful.exact.groups.group_sums_kernel import tally

        total, extreme, histogram = 0.0, 0.0, np.zeros(len(self._edges))
        for rows, columns in piece:
            left = (rows.sums - self._expected) @ self._weights
            right = np.ascontiguousarray(self._weights.T @ columns.sums.T)
            extreme += tally(left, rows.ways, right, columns.ways, *self._settings, histogram)
            total += float(rows.ways.sum() * columns.ways.sum())
        return GroupTally(total, extreme, histogram)


def _tails(tally: GroupTally) -> Floats:
    return np.minimum(np.cumsum(tally.histogram[::-1])[::-1] / tally.total, 1.0)


def _blocks(states: Sums, size: int) -> Iterator[Sums]:
    for first in range(0, len(states.ways), size):
        yield Sums(states.sums[first : first + size], states.ways[first : first + size])
