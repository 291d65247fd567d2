"""Fisher's exact test of an r x c table, by a network searched from both ends.

Fill the table column by column. A node is what is left of the row totals, in sorted order; an
edge is one column, with its chance given the node and a length, the sum of the logs of its cells'
factorials. A table is a path, and is extreme if its path is at least as long as the observed one.
That much is Mehta and Patel's network. Here the distinct lengths of part-paths are listed from
the first column forwards and from the last backwards, always growing the cheaper side, until one
layer of edges lies between them. Parts sure to be extreme are pooled as soon as that is known,
so the p-value is a sum of positive terms however small it is.
"""

import math
import operator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.types import Floats, Integers
from handful.exact.counts.small_tables import log_scale, whole_log_factorials
from handful.numerics.cost import Cost
from handful.numerics.work import run_pieces

# Seconds for each unit of work.
_PER_COUNT, _PER_FILLING, _PER_EDGE, _PER_MERGE, _PER_LOOKUP = 6e-8, 1.2e-8, 8e-8, 3e-8, 8e-9
_FILLINGS_PER_PIECE = 1_000_000
_LOOKUPS_PER_PIECE = 2_000_000


def fisher_pvalue(table: Integers, limit: Cost) -> float | Cost:
    """The p-value of a table with no empty row or column, if it can be had within `limit`.

    Otherwise a cost that it would exceed. Each step is priced before it is taken.
    """
    try:
        return min(1.0, _Network(table, limit).pvalue())
    except _TooCostly as stop:
        return stop.cost


@dataclass
class _TooCostly(Exception):
    cost: Cost


class _Layer(NamedTuple):
    edges: Integers  # source, target, length
    chances: Floats
    leaks: Floats  # for each source, the chance of the edges that are sure to be extreme


class _Paths(NamedTuple):
    """Each node's part-paths by rising length; the last entry pools those sure to be extreme."""

    starts: Integers
    lengths: Integers
    masses: Floats
    tails: Floats


class _Network:
    def __init__(self, table: Integers, limit: Cost) -> None:
        table = table if table.shape[0] <= table.shape[1] else table.T
        self.limit, self.seconds, self.memory = limit, 0.0, 0.0
        rows = sorted(table.sum(axis=1).tolist())
        # The end columns need no list of paths, so the largest go there.
        columns = sorted(table.sum(axis=0).tolist(), reverse=True)
        self.rows, self.columns = np.array(rows), columns[1::2] + columns[::2][::-1]
        n = sum(rows)
        self._spend(_PER_COUNT * n * len(columns), 48.0 * n)
        self._check(_PER_FILLING * float(_fillings(self.rows[None], self.columns[0], n)[0]))
        places = list(accumulate((total + 1 for total in rows), operator.mul, initial=1))
        if places.pop() >= 2**62:
            raise _TooCostly(Cost(math.inf))
        self.radix, self.most_nodes = np.array(places), places[-1]

        from handful.exact.counts import network_kernel

        self.kernels = network_kernel
        self.scale = log_scale(n)
        self.logs = special.gammaln(np.arange(1.0, rows[-1] + 2))
        self.lengths = whole_log_factorials(2 ** min(rows[-1], columns[0]).bit_length(), self.scale)
        self.observed = int(self.lengths[table].sum())

    def pvalue(self) -> float:
        layers, before, last_lengths = self._build()
        if not len(last_lengths):
            return 1.0  # no table is likelier than the observed one
        after = [last_lengths]
        for layer in reversed(layers):
            after.insert(0, self._shortest(layer, 1, after[0], len(layer.leaks)))
        paths = [self._single(np.zeros(1, np.int64)), self._single(last_lengths)]
        at = [0, len(layers) - 1]
        taken: list[Integers | None] = [None, None]
        leaked = 0.0
        while True:
            rooms = (after[at[0] + 1], before[at[1]])
            counts = [
                self._open(layers[at[side]], side, paths[side], rooms[side])
                if known is None
                else known
                for side, known in enumerate(taken)
            ]
            side = int(counts[1].sum() < counts[0].sum())
            layer = layers[at[side]]
            if side == 0 or at[0] == at[1]:
                leaked += float(layer.leaks @ paths[0].tails[paths[0].starts[:-1]])
            if at[0] == at[1]:
                return leaked + self._join(layer, side, counts[side], paths[side], paths[1 - side])
            leaks = layer.leaks if side else np.zeros(len(rooms[0]))
            paths[side] = self._extend(layer, side, counts[side], paths[side], leaks)
            at[side] += -1 if side else 1
            taken = [None if which == side else counts[which] for which in (0, 1)]

    def _build(self) -> tuple[list[_Layer], list[Integers], Integers]:
        """The layers, the shortest way to each node, and the length of each last column."""
        nodes, layers, before = self.rows[None], [], [np.zeros(1, np.int64)]
        for stage in range(len(self.columns) - 1):
            layer = self._branch(nodes, stage, before[-1])
            size = len(layer.edges)
            keys = np.empty(size, np.int64)
            slots = np.zeros(2 << min(size, self.most_nodes).bit_length(), np.int64)
            found = self.kernels.number_targets(layer.edges, slots, keys)
            self._check(0.0, 40.0 * found * len(self.rows))  # the nodes and their temporaries
            nodes = keys[:found, None] // self.radix % (self.rows + 1)
            if not found:
                break
            layers.append(layer)
            before.append(self._shortest(layer, 0, before[-1], found))
        return layers, before, self.lengths[nodes].sum(axis=1)

    def _branch(self, nodes: Integers, stage: int, before: Integers) -> _Layer:
        column, n = self.columns[stage], sum(self.columns[stage:])
        fillings = _fillings(nodes, column, n)
        self._spend(_PER_FILLING * float(fillings.sum() + 20 * nodes.size), 8.0 * nodes.size)
        self._check(0.0, 100.0 * float(fillings.max()))
        least_after, constant = self._least_after(self.columns[stage + 1 :])
        allowance = self.observed - constant - before
        leaks = np.empty(len(nodes))
        rows, width = len(self.rows), min(column, n - column)
        known = (column, n, allowance, self.lengths, least_after, self.logs, self.radix)
        work = np.zeros((8, rows + 1), np.int64), np.empty((rows + 1, max(width, rows) + 1))
        found = []
        for piece in _pieces(fillings, _FILLINGS_PER_PIECE):
            size = int(fillings[piece].sum()) + 1
            edges, chances = np.empty((size, 3), np.int64), np.empty(size)
            count = self.kernels.branch(
                nodes, piece.start, piece.stop, *known, edges, chances, leaks, *work
            )
            self._spend(_PER_EDGE * count, 100.0 * count)
            found.append((edges[:count].copy(), chances[:count].copy()))  # free the rest
        if len(found) == 1:
            return _Layer(*found[0], leaks)
        all_edges, all_chances = (np.concatenate(part) for part in zip(*found, strict=True))
        return _Layer(all_edges, all_chances, leaks)

    def _least_after(self, columns: list[int]) -> tuple[Integers, int]:
        """A lower bound on these columns' length: a term for each row's total, and a constant.

        Freed from the column totals, each row takes its likeliest multinomial split, one count
        at a time.
        """
        most = int(self.rows[-1])
        steps = np.concatenate([np.arange(1, min(total, most) + 1) / total for total in columns])
        steps.sort()
        least = np.zeros(min(most, len(steps)) + 1)
        np.log(steps[:most]).cumsum(out=least[1:])
        constant = sum(column * math.log(column) for column in columns)
        slack = 1e-9 * (1 + constant)
        return (least * self.scale).astype(np.int64), int((constant - slack) * self.scale)

    def _shortest(self, layer: _Layer, side: int, known: Integers, size: int) -> Integers:
        shortest = np.full(size, self.kernels.BEYOND)
        np.minimum.at(
            shortest, layer.edges[:, 1 - side], known[layer.edges[:, side]] + layer.edges[:, 2]
        )
        return shortest

    def _single(self, lengths: Integers) -> _Paths:
        """One path at each node."""
        entries, masses = np.full(2 * len(lengths), self.kernels.BEYOND), np.zeros(2 * len(lengths))
        entries[::2], masses[::2] = lengths, 1.0
        return _Paths(np.arange(0, len(entries) + 1, 2), entries, masses, masses)

    def _open(self, layer: _Layer, side: int, paths: _Paths, rest: Integers) -> Integers:
        taken = np.empty(len(layer.edges), np.int64)
        room = self.observed - rest
        self.kernels.count_open(layer.edges, side, paths.starts, paths.lengths, room, taken)
        return taken

    def _extend(
        self, layer: _Layer, side: int, taken: Integers, paths: _Paths, leaks: Floats
    ) -> _Paths:
        arriving = np.bincount(layer.edges[:, 1 - side], taken)
        size, most = int(taken.sum()) + len(leaks), int(arriving.max())
        self._spend(_PER_MERGE * size)
        self._check(0.0, 24.0 * size + 32.0 * most)
        starts = np.zeros(len(leaks) + 1, np.int64)
        new = (starts, np.empty(size, np.int64), np.empty(size), np.empty(size))
        links = np.zeros((2, max(len(taken) + 1, len(leaks))), np.int64)
        chains, sums = np.zeros((3, most + 2), np.int64), np.empty(most + 2)
        edges = layer.edges, layer.chances, side, taken
        used = self.kernels.extend(*edges, paths[:], new, leaks, links, chains, sums)
        self.memory += 32.0 * used - 32.0 * len(paths.lengths)
        return _Paths(starts, new[1][:used], new[2][:used], new[3][:used])

    def _join(self, layer: _Layer, side: int, taken: Integers, near: _Paths, far: _Paths) -> float:
        self._spend(_PER_LOOKUP * float(taken.sum()))
        self._check(0.0, 32.0 * len(far.lengths))
        indexed = far.starts, far.lengths, far.tails, *_index(far)

        def join(piece: slice) -> float:
            edges = (layer.edges[piece], layer.chances[piece], side, taken[piece])
            mass: float = self.kernels.join(*edges, near[:], indexed, self.observed)
            return mass

        pieces = _pieces(taken + 1, _LOOKUPS_PER_PIECE)
        return math.fsum(run_pieces(join, pieces, "Counting tables"))

    def _check(self, seconds: float, memory: float = 0.0) -> None:
        cost = Cost(self.seconds + seconds, self.memory + memory)
        if not cost.within(self.limit):
            raise _TooCostly(cost)

    def _spend(self, seconds: float, memory: float = 0.0) -> None:
        self._check(seconds, memory)
        self.seconds += seconds
        self.memory += memory


def _index(paths: _Paths) -> tuple[Floats, Integers]:
    """Where each even slice of a node's lengths starts, so that a look-up takes about a step."""
    starts, lengths = paths.starts[:-1], paths.lengths
    sizes = paths.starts[1:] - starts
    shortest, longest = lengths[starts], lengths[starts + np.maximum(sizes - 2, 0)]
    densities = (sizes - 1) / (longest - shortest + 1)
    slots = (lengths - shortest.repeat(sizes)) * densities.repeat(sizes)
    slots[paths.starts[1:] - 1] = sizes - 1  # the pooled entry closes each node
    counts = np.bincount(slots.astype(np.int64) + starts.repeat(sizes), minlength=len(lengths))
    return densities, counts.cumsum() - counts


def _fillings(nodes: Integers, column: int, n: int) -> Floats:
    """An upper bound on the ways to fill a column from each node, with `n` cases left."""
    share = min(column, n - column)
    with np.errstate(over="ignore"):
        boxed = (np.minimum(nodes[:, :-1], share) + 1.0).prod(axis=1)
    bound: Floats = np.minimum(boxed, np.ceil(special.binom(share + nodes.shape[1] - 1, share)))
    return bound


def _pieces(work: Floats | Integers, size: int) -> list[slice]:
    """Consecutive slices that each hold about `size` of the work."""
    cuts = np.flatnonzero(np.diff(np.cumsum(work) // size)) + 1
    ends = [0, *cuts.tolist(), len(work)]
    return [slice(first, last) for first, last in pairwise(ends)]
