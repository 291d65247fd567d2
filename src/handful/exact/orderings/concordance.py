"""Kendall's S, concordant minus discordant pairs, and its distribution over all permutations.

`ties` always lists how often each distinct value of a variable occurs, from the lowest value up.
"""

import math
from typing import NamedTuple

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.orderings.pairing import TINIEST
from handful.numerics.cost import HOPELESS, Cost, cheapest
from handful.numerics.progress import track
from handful.numerics.ranks import choice_counts, run_lengths
from handful.numerics.tails import Tails

_FEW_ROWS = 120  # comparing all pairs is then quicker than loading a kernel is worth
_MAX_TIED_ROWS = 400
_ROUNDED_ROWS = 14
_PER_FLOAT, _PER_BIG_INTEGER = 4e-9, 1.2e-7
_PER_MOVE, _PER_LEVEL, _PER_CELL = 8e-8, 5e-9, 4e-10


class ConcordancePlan(NamedTuple):
    """The values with `assigned` ties go, one tied group at a time, to those with `held` ties."""

    held: Integers
    assigned: Integers
    cost: Cost


def concordance(x_ties: Integers, y: Integers) -> int:
    """S for whole-number ranks of y, which need not be consecutive, in rising order of x."""
    if len(y) <= _FEW_ROWS:
        x = np.arange(len(x_ties)).repeat(x_ties)
        return int(np.vdot(np.sign(x[:, None] - x), np.sign(y[:, None] - y))) // 2
    from handful.exact.orderings.concordance_kernel import score

    return score(x_ties, y, np.zeros((2, y.max() + 2), np.int32))


def untied_pairs(ties: Integers) -> int:
    return (int(np.add.reduce(ties)) ** 2 - int(ties.dot(ties))) // 2


def plan_concordance(x_ties: Integers, y_ties: Integers) -> ConcordancePlan:
    held, assigned = sorted((x_ties, y_ties), key=len)
    if assigned.max() == 1:
        tied, pairs = held[held > 1], untied_pairs(held)
        seconds = (len(held) - len(tied)) * pairs / 2 * _PER_FLOAT
        if len(tied):
            steps = int(tied.sum() - tied.max()) * untied_pairs(tied) / 2
            seconds += steps * (_PER_BIG_INTEGER * (1 + int(tied.sum()) / 300))
        return ConcordancePlan(held, assigned, Cost(seconds, 50.0 * pairs))
    plans = [
        ConcordancePlan(held, assigned, _assigning_cost(held, assigned))
        for held, assigned in ((x_ties, y_ties), (y_ties, x_ties))
    ]
    return cheapest(plans, lambda plan: plan.cost)


def share_of_concordance(plan: ConcordancePlan, tails: Tails) -> float:
    """The share of all permutations whose S lies in the tails."""
    if tails.everything:
        return 1.0
    n = int(plan.held.sum())
    if len(plan.assigned) == n:  # S = pairs - 2 * discordant, and is symmetric about 0
        pairs = untied_pairs(plan.held)
        limits = [math.floor((pairs - s) / 2) for s in (-tails.low, tails.high) if s < math.inf]
        share = len(limits) * at_most_discordant(plan.held, limits[0])
    else:
        shares = _tied_distribution(plan.held, plan.assigned)
        scores = np.arange(len(shares)) - len(shares) // 2
        share = float(shares[(scores <= tails.low) | (scores >= tails.high)].sum())
    if n <= _ROUNDED_ROWS:  # so that 6 of 120 is not a hair above 0.05
        share = round(share * math.factorial(n)) / math.factorial(n)
    return min(1.0, max(share, TINIEST))


def at_most_discordant(ties: Integers, count: int) -> float:
    """The chance of `count` or fewer discordant pairs when only one variable has ties."""
    pairs = untied_pairs(ties)
    if not 0 <= count < pairs:
        return float(count >= 0)
    if 2 * count > pairs:
        return 1 - at_most_discordant(ties, pairs - count - 1)
    return float(discordant_shares(ties, count + 1).sum())


def discordant_shares(ties: Integers, length: int) -> Floats:
    """The chances of 0, 1, ... discordant pairs: a q-multinomial coefficient (MacMahon 1913)."""
    tied = sorted(ties[ties > 1].tolist(), reverse=True)
    shares = np.zeros(length)
    head = _tied_shares(tied, min(length, untied_pairs(ties[ties > 1]) + 1)) if tied else [1.0]
    shares[: len(head)] = head
    padded = np.zeros((rows := int(ties.sum())) + length)
    sums = padded[rows:]
    for n in range(max(sum(tied), 1) + 1, rows + 1):
        np.add.accumulate(shares, out=sums)
        sums /= float(n)
        np.subtract(sums, padded[rows - n : -n], out=shares)
    return shares


def _tied_shares(ties: list[int], length: int) -> Floats:
    """In whole numbers, because each division by 1 - q**k would magnify rounding errors."""
    counts = np.zeros(length + max(ties, default=0), dtype=object)
    counts[0] = permutations = 1
    n = sum(ties[:1])
    for k in (k for size in ties[1:] for k in range(1, size + 1)):
        n += 1
        permutations = permutations * n // k
        counts[n:] = counts[n:] - counts[:-n]
        columns = counts[: len(counts) // k * k].reshape(-1, k)
        columns[:] = columns.cumsum(axis=0)
    return (counts[:length] / permutations).astype(np.float64)


def _tied_distribution(held: Integers, assigned: Integers) -> Floats:
    """The chance of each S from -m to m.

    Only the pattern of ties among the values still to be assigned matters, not which values they
    are. That makes a few tied pairs about as cheap as none.
    """
    from handful.exact.orderings.concordance_kernel import add_moves, list_moves

    radix = np.cumprod(np.concatenate(([1], assigned[:-1] + 1)))
    sizes = range(int(assigned.max()) + 1)
    choose = np.array([[math.comb(n, k) for k in sizes] for n in sizes], dtype=np.float64)
    states, shares, left = np.array([assigned @ radix]), np.ones((1, 1)), int(assigned.sum())
    for size in track(held[:-1].tolist(), "Counting permutations", len(held) - 1):
        moves, ways = np.empty((3, 0), np.int64), np.empty(0)
        while (count := list_moves(states, assigned, radix, choose, size, moves, ways)) > len(ways):
            moves, ways = np.empty((3, count), np.int64), np.empty(count)
        ways /= float(math.comb(left, size))
        left -= size
        states, targets = np.unique(moves[1], return_inverse=True)
        grown = np.zeros((len(states), shares.shape[1] + 2 * size * left))
        add_moves(shares, moves[0], targets, moves[2] + size * left, ways, grown)
        shares = grown
    return np.asarray(shares.sum(axis=0))


def _assigning_cost(held: Integers, assigned: Integers) -> Cost:
    left = int(assigned.sum())
    if left > _MAX_TIED_ROWS or np.log2(assigned + 1).sum() > 62:
        return HOPELESS
    patterns, levels = _pattern_counts(assigned), np.repeat(np.arange(len(assigned)), assigned)
    seconds, memory, width = 0.0, 0.0, 1
    for size in held[:-1].tolist():
        typical = run_lengths(levels[np.arange(left) * len(levels) // left])
        moves = patterns[left] * (len(typical) if size == 1 else choice_counts(typical)[size])
        seconds += moves * (_PER_MOVE + _PER_LEVEL * len(assigned) + _PER_CELL * width)
        cells = patterns[left] * width
        left -= size
        width += 2 * size * left
        memory = max(memory, 80 * moves + 8 * (cells + patterns[left] * width))
    return Cost(float(seconds), float(memory))


def _pattern_counts(ties: Integers) -> Floats:
    """For each number of values left, how many patterns of ties they can show."""
    counts = np.zeros((len(ties) + 1, int(ties.sum()) + 1))
    counts[0, 0] = 1
    sizes = ties.tolist()
    for start in range(len(sizes)):
        largest = 0  # each group is matched to the first level that is large enough
        for level in range(start, len(sizes)):
            for size in range(largest + 1, sizes[level] + 1):
                counts[level + 1, size:] += counts[start, :-size]
            largest = max(largest, sizes[level])
    return np.asarray(counts.sum(axis=0))
