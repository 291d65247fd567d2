"""Count all permutations of a sum of products by meeting in the middle.

The values of y are assigned to the positions of x one at a time. A *state* says how many of each
value have been assigned, and the states after k positions form a *layer*. Assigning from both ends
gives, for each state of the middle layer, the sums of the two halves; joining them counts every
order without visiting any. For 14 distinct values, 35 million half sums stand for 87 billion
permutations. Small whole numbers, such as ranks, do better still by keeping a count for each sum.
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from handful.core.types import Floats, Integers
from handful.exact.orderings.pairing import TINIEST
from handful.exact.orderings.product_cost import ProductPlan
from handful.numerics.ranks import run_lengths
from handful.numerics.tails import Tails
from handful.numerics.work import run_pieces

_SUMS_PER_PIECE = 200_000
_TALLIES_PER_PIECE = 2_000_000
_STORED_SUMS = 250_000
_LABEL = "Counting permutations"


class Layer(NamedTuple):
    """For each state: where it comes from, and the permutations and sums that reach it."""

    sources: NDArray[np.int32]  # (states, values): the state before that value was assigned, or -1
    gains: Floats  # what assigning each value adds to the sum
    permutations: Floats
    least: Floats
    most: Floats


def share_of_products(plan: ProductPlan, tails: Tails) -> float:
    """The share of all permutations whose sum lies in the tails."""
    if tails.everything:
        return 1.0
    pairing = plan.pairing
    blocks = list(zip(pairing.split(pairing.x), pairing.split(pairing.y), strict=True))
    first = list(islice(_layers(blocks), plan.middle + 1))
    backward = _layers([(x[::-1], y) for x, y in blocks[::-1]])
    second = list(islice(backward, len(pairing.x) - plan.middle + 1))
    # States are in order of their codes, so a state's complement is as far from the other end.
    permutations = first[-1].permutations * second[-1].permutations[::-1]
    least, most = first[-1].least + second[-1].least[::-1], first[-1].most + second[-1].most[::-1]
    inside = (most <= tails.low) | (least >= tails.high)
    doubtful = np.flatnonzero(~inside & ((least <= tails.low) | (most >= tails.high)))
    count = float(permutations[inside].sum())
    if len(doubtful):
        count += (_tally if plan.tallied else _list)(first, second, doubtful, tails)
    return min(1.0, max(count / float(permutations.sum()), TINIEST))


def _layers(blocks: list[tuple[Floats, Floats]]) -> Iterator[Layer]:
    from handful.exact.orderings.products_kernel import link

    layer = Layer(np.empty((1, 0), np.int32), np.empty(0), np.ones(1), np.zeros(1), np.zeros(1))
    yield layer
    for x, y in blocks:
        ties = run_lengths(y)
        values = y[np.cumsum(ties) - 1]
        codes, places, starts = _states(ties)
        for assigned, weight in enumerate(x.tolist(), start=1):
            gains = weight * values
            here = codes[starts[assigned] : starts[assigned + 1]]
            sources = np.empty((len(here), len(ties)), np.int32)
            reach = np.empty((3, len(here)))
            before = layer.permutations, layer.least, layer.most
            link(here, ties, places, gains, *before, sources, reach)
            layer = Layer(sources, gains, *reach)
            yield layer


def _states(ties: Integers) -> tuple[Integers, Integers, Integers]:
    """Mixed-radix codes layer by layer, each code's place in its layer, and where layers start."""
    assigned = np.zeros(1, np.int16)
    for count in ties.tolist():
        assigned = (np.arange(count + 1, dtype=np.int16)[:, None] + assigned).ravel()
    codes = np.argsort(assigned, kind="stable")
    sizes = np.bincount(assigned)
    starts = np.concatenate(([0], np.cumsum(sizes)))
    places = np.empty_like(codes)
    places[codes] = np.arange(len(codes)) - np.repeat(starts[:-1], sizes)
    return codes, places, starts


def _list(first: list[Layer], second: list[Layer], states: Integers, tails: Tails) -> float:
    from handful.exact.orderings.products_kernel import join_lists

    others = len(first[-1].permutations) - 1 - states
    left, right = _Sums(first), _Sums(second)

    def count(piece: Integers) -> int:
        ours, theirs = left.rows(states[piece]), right.rows(others[piece])
        if ours.shape[1] > theirs.shape[1]:
            ours, theirs = theirs, ours
        found = join_lists(ours, theirs, *tails, False)
        return found if found >= 0 else join_lists(np.sort(ours), theirs, *tails, True)

    lengths = first[-1].permutations[states], second[-1].permutations[others]
    pieces, work = _pieces_of_like_length(*lengths), float(np.sum(lengths))
    return float(sum(run_pieces(count, pieces, _LABEL, threads=work > 4 * _SUMS_PER_PIECE)))


def _pieces_of_like_length(left: Floats, right: Floats) -> list[Integers]:
    order = np.lexsort((left, right))
    changes = np.flatnonzero((np.diff(left[order]) != 0) | (np.diff(right[order]) != 0))
    pieces = []
    for alike in np.split(order, changes + 1):
        step = max(1, int(_SUMS_PER_PIECE / (left[alike[0]] + right[alike[0]])))
        pieces += [alike[start : start + step] for start in range(0, len(alike), step)]
    return pieces


class _Sums:
    """The sums of one half. Those of an early layer are stored, and the rest made on demand."""

    def __init__(self, layers: list[Layer]) -> None:
        self.layers, self.depth = layers, 0
        self.stored, self.starts = np.zeros(1), np.array([0, 1])
        for before, counts in pairwise(layer.permutations for layer in layers):
            if counts.sum() > _STORED_SUMS and before.mean() > 16:
                break
            self.stored = self._reaching(np.arange(len(counts)), self.depth + 1)
            self.starts = np.concatenate(([0], np.cumsum(counts))).astype(np.int64)
            self.depth += 1

    def rows(self, states: Integers) -> Floats:
        """A row for each state of the last layer. All must have equally many permutations."""
        return self._reaching(states, len(self.layers) - 1).reshape(len(states), -1)

    def _reaching(self, states: Integers, depth: int) -> Floats:
        from handful.exact.orderings.products_kernel import spread

        sums = np.empty(int(self.layers[depth].permutations[states].sum()))
        gained = np.zeros(len(states))
        for layer in self.layers[depth : self.depth : -1]:
            sources = layer.sources[states]
            real = sources >= 0
            states, gained = sources[real].astype(np.int64), (gained[:, None] + layer.gains)[real]
        spread(states, gained, self.starts, self.stored, sums)
        return sums


class _Tallies(NamedTuple):
    """For each state, a count for every whole sum from its least to its most."""

    counts: NDArray[Any]
    starts: Integers
    least: Floats


def _tally(first: list[Layer], second: list[Layer], states: Integers, tails: Tails) -> float:
    from handful.exact.orderings.products_kernel import join_tallies

    # Narrow counts halve the time and the memory.
    compact = max(first[-1].permutations.max(), second[-1].permutations.max()) < 2**32
    left, right = (_tally_through(half[:-1], compact) for half in (first, second))
    last = len(first[-1].permutations) - 1

    def count(piece: Integers) -> float:
        ours, theirs = _grow(left, first[-1], piece), _grow(right, second[-1], last - piece)
        return join_tallies(*ours, *theirs, *tails)

    cells = (first[-1].most - first[-1].least + 1)[states].sum()
    pieces = np.array_split(states, min(len(states), int(4 * cells / _TALLIES_PER_PIECE) + 1))
    return sum(run_pieces(count, pieces, _LABEL))


def _tally_through(layers: list[Layer], compact: bool) -> _Tallies:
    one = np.ones(1, np.uint32 if compact else np.float64)
    tallies = _Tallies(one, np.array([0, 1]), np.zeros(1))
    for layer in layers[1:]:
        tallies = _grow(tallies, layer, np.arange(len(layer.permutations)))
    return tallies


def _grow(before: _Tallies, layer: Layer, states: Integers) -> _Tallies:
    from handful.exact.orderings.products_kernel import add_tallies

    least = layer.least[states]
    starts = np.zeros(len(states) + 1, np.int64)
    starts[1:] = np.cumsum(layer.most[states] - least + 1)
    after = _Tallies(np.zeros(starts[-1], before.counts.dtype), starts, least)
    add_tallies(states, layer.sources, layer.gains, *before, *after)
    return after
