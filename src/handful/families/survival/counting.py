"""Count the permutations whose standardised log-rank statistic is as large as the data's.

What an event adds to the statistic's sum and variance depends only on how many of each group are
at risk. So given how many of each lie in one half of the times, both add across the halves: each
half is listed alone, and the two lists are joined. Rows that tie are listed once.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from operator import add, le, sub
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from handful.core.types import Alternative, Floats, Numbers
from handful.exact.two_groups.studentized import Subsets, count_above, join_cost
from handful.families.survival.risk_sets import RiskSets
from handful.numerics.cost import Cost, budget
from handful.numerics.ranks import multinomial
from handful.numerics.tails import SIDES, NullDistribution, tails_beyond
from handful.numerics.work import run_pieces
from handful.resampling.permutation.scheme import PermutationScheme

Counts: TypeAlias = tuple[int, ...]
"""A number of rows for each group."""

TIED = 1e-10
_MAX_MOVES = 30_000
_MOVE_SECONDS = 1.2e-5
_PAIRS_AT_ONCE = 50_000
_FEW_PAIRS = 200_000


def covariance_weight(at_risk: Numbers, events: Numbers) -> Numbers:
    return events * (at_risk - events) / np.maximum(at_risk - 1, 1)


def standardised(excess: Floats, covariance: Floats) -> Floats:
    """z for two groups, and chi-squared for more. A group that was never at risk adds nothing."""
    if len(excess) == 1:
        return np.asarray(
            excess[0] / np.sqrt(np.where(covariance[0, 0] > TIED, covariance[0, 0], np.inf))
        )
    total = np.zeros(excess.shape[1:])
    while len(excess):  # Gaussian elimination, for all the permutations at once
        pivot = np.where(covariance[0, 0] > TIED, covariance[0, 0], np.inf)
        total += excess[0] ** 2 / pivot
        ratios = covariance[1:, 0] / pivot
        excess = excess[1:] - ratios * excess[0]
        covariance = covariance[1:, 1:] - ratios[:, None] * covariance[0, 1:]
    return total


class _Run(NamedTuple):
    """Rows that cannot be told apart: events at one time, or those censored between two events."""

    rows: int
    are_events: bool
    sizes: Counts
    """Of the groups in their stratum."""


class _Move(NamedTuple):
    before: Counts
    taken: Counts
    after: Counts


@dataclass
class _Half:
    """Its state is how many rows of each group it has used in the stratum that it has reached."""

    from_latest: bool
    states: dict[Counts, float]
    """How many subsets end in each."""
    steps: list[tuple[_Run, list[_Move]]] = field(default_factory=list)
    n_moves: int = 0

    @property
    def size(self) -> float:
        return sum(self.states.values())

    def extend(self, run: _Run) -> None:
        moves, states = [], defaultdict[Counts, float](float)
        for before, count in self.states.items():
            for taken in _shares(run.rows, len(before)):
                after = tuple(map(add, before, taken))
                if all(map(le, after, run.sizes)):
                    after = (0,) * len(after) if after == run.sizes else after
                    moves.append(_Move(before, taken, after))
                    states[after] += count
        self.steps.append((run, moves))
        self.states, self.n_moves = states, self.n_moves + len(moves)

    def listed(self) -> dict[Counts, Floats]:
        """For each state, a column for each subset: its copies, its excess, then its covariance."""
        width = len(next(iter(self.states)))
        tables = {(0,) * width: np.eye(1 + width * (width - 1), 1)}
        for run, moves in self.steps:
            grown = defaultdict(list)
            for move, (copies, added) in zip(moves, self._terms(run, moves), strict=True):
                table = tables[move.before] + added
                table[0] *= copies
                grown[move.after].append(table)
            tables = {state: np.concatenate(parts, axis=1) for state, parts in grown.items()}
        return tables

    def _terms(self, run: _Run, moves: list[_Move]) -> Iterator[tuple[float, Floats]]:
        before, taken, _ = np.array(moves).transpose(1, 0, 2)
        at_risk = before + taken if self.from_latest else np.array(run.sizes) - before
        total = int(at_risk[0].sum())
        shares = at_risk[:, :-1] / total
        spread = shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None])
        excess = taken[:, :-1] - run.rows * shares
        covariance = covariance_weight(total, run.rows) * spread.reshape(len(moves), -1)
        added = np.column_stack([np.zeros(len(moves)), excess, covariance]) * run.are_events
        copies = (float(multinomial(move.taken)) for move in moves)
        return zip(copies, added[..., None], strict=True)


@dataclass(frozen=True)
class Halves:
    late: _Half
    early: _Half
    total: float

    @classmethod
    def planned(cls, risks: RiskSets, scheme: PermutationScheme) -> Self | None:
        """Grow the smaller half until the two meet. None as soon as that is plainly too dear."""
        if scheme.count is None:
            return None
        width, runs, limit = len(scheme.blocks[0]), _runs(risks, scheme), budget(True)
        max_moves = min(_MAX_MOVES, limit.seconds / _MOVE_SECONDS)
        late, early = (_Half(from_latest, {(0,) * width: 1.0}) for from_latest in (True, False))
        while runs:
            half = late if late.size <= early.size else early
            run = runs.pop(0 if half is late else -1)
            coming = len(half.states) * math.comb(run.rows + width - 1, width - 1)
            if late.n_moves + early.n_moves + coming > max_moves or 100 * half.size > limit.memory:
                return None
            half.extend(run)
        return cls(late, early, scheme.size)

    @property
    def partners(self) -> dict[Counts, Counts]:
        """For each state of the late half, the state of the early one that completes it."""
        sizes = self.late.steps[-1][0].sizes
        return {
            used: tuple(map(sub, sizes, used)) if any(used) else used for used in self.late.states
        }

    @property
    def width(self) -> int:
        return len(next(iter(self.late.states)))

    def _lengths(self) -> Floats:
        return np.array(
            [(self.late.states[a], self.early.states[b]) for a, b in self.partners.items()]
        ).T

    def cost(self) -> Cost:
        left, right = self._lengths()
        listing = join_cost(left, right, _MOVE_SECONDS * (self.late.n_moves + self.early.n_moves))
        if self.width == 2:
            return listing
        pairs = 1.3e-9 * self.width**3 * float(left @ right)
        return Cost(listing.seconds + pairs, listing.memory * self.width**2 / 4)

    def pvalues(self, observed: float, alternative: Alternative) -> tuple[float, float | None]:
        """The p-value; and where the outcomes are few, the least that any could give."""
        late, early = self.late.listed(), self.early.listed()
        joins = [(late[one], early[other]) for one, other in self.partners.items()]
        if np.vecdot(*self._lengths()) <= (_FEW_PAIRS if self.width > 2 else _FEW_PAIRS / 20):
            values, copies = np.hstack([self._every_pair(*join) for join in joins])
            null = NullDistribution(values, alternative, TIED, weights=copies)
            return null.pvalue(observed), null.smallest_pvalue()
        if self.width == 2:
            return sum(_beyond(*join, observed, alternative) for join in joins) / self.total, None
        tails = tails_beyond(observed, 0.0, TIED, alternative)

        def count(join: tuple[Floats, Floats]) -> float:
            values, copies = self._every_pair(*join)
            return float(copies @ tails.hold(values))

        pieces = [
            (left[:, first : first + step], right)
            for left, right in joins
            for step in [max(1, _PAIRS_AT_ONCE // right.shape[1])]
            for first in range(0, left.shape[1], step)
        ]
        return sum(run_pieces(count, pieces, "Counting")) / self.total, None

    def _every_pair(self, left: Floats, right: Floats) -> tuple[Floats, Floats]:
        """Each pair's statistic and copies."""
        free = self.width - 1
        sums = (left[1:, :, None] + right[1:, None]).reshape(len(left) - 1, -1)
        values = standardised(sums[:free], sums[free:].reshape(free, free, -1))
        return values, np.outer(left[0], right[0]).ravel()


def _beyond(left: Floats, right: Floats, observed: float, alternative: Alternative) -> float:
    """The join that the studentized test of means makes."""
    # The trace of variance gives a permutation that has none a z of 0.
    return sum(
        count_above(
            Subsets(side * left[1], left[2] + 1e-13 * (left[2] == 0), left[0]),
            Subsets(side * right[1], right[2], right[0]),
            abs(observed) if alternative == "two-sided" else side * observed,
            TIED,
        )
        for side in SIDES[alternative]
    )


def _runs(risks: RiskSets, scheme: PermutationScheme) -> list[_Run]:
    """In the order of the risk sets."""
    ends = scheme.block_sizes.cumsum()
    edges = np.unique(np.concatenate([[0], ends, risks.first_events, risks.stops]))
    strata = ends.searchsorted(edges[:-1], "right")
    are_events = np.isin(edges[:-1], risks.first_events)
    each = zip(np.diff(edges).tolist(), are_events.tolist(), strata.tolist(), strict=True)
    return [_Run(rows, events, tuple(scheme.blocks[at])) for rows, events, at in each]


@lru_cache(256)
def _shares(rows: int, width: int) -> list[Counts]:
    """Every way to share so many rows among the groups."""
    if width == 1:
        return [(rows,)]
    return [(own, *rest) for own in range(rows + 1) for rest in _shares(rows - own, width - 1)]
