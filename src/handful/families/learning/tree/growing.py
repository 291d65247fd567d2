"""Classification and regression trees (Breiman et al. 1984) and random forests (Breiman 2001).

Predictors are the columns of a float matrix: NaN is missing, and a categorical predictor holds
level numbers. The response holds class numbers, or any numbers when `n_classes` is 0.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from handful.core.types import Booleans, Floats, Integers
from handful.families.learning.tree.arrays import CELL, RANKED, Growth, Sorted, workspace
from handful.numerics.draws import chunks
from handful.numerics.progress import track
from handful.numerics.work import run_pieces
from handful.resampling.bootstrap.rows import tallies

Nodes: TypeAlias = NDArray[Any]

_ROUGH_VOTES = 15
_UNLIMITED = 2**31
_WEIGHTS_PER_CALL = 100_000
_WEIGHTS_AT_ONCE = 20_000_000
_ROWS_PER_PIECE = 30_000
_MAX_PIECES = 32


def sort_predictors(x: Floats, categorical: Booleans) -> Sorted:
    order = np.argsort(x.T, axis=1, kind="stable")
    cells, ranked = _cells(x), np.empty(order.shape, RANKED)
    np.put_along_axis(cells["place"], order, np.arange(len(x)), axis=1)
    ranked["row"], ranked["value"] = order, np.take_along_axis(x.T, order, axis=1)
    return Sorted(cells, ranked, np.array(categorical, dtype=bool))


def tree_growth(
    shape: tuple[int, ...], n_classes: int, min_leaf: int | None, max_depth: int | None
) -> Growth:
    """The defaults of R's rpart from 140 rows up. Below that, leaves shrink with the sample."""
    n, n_columns = shape
    leaf = min_leaf or min(7, max(1 if n_classes else 2, n // 20))
    split = 2 * leaf if min_leaf else 3 * leaf - 1
    return Growth(n_classes, n_columns, leaf, split, max_depth or _UNLIMITED, 0.01)


def forest_growth(
    shape: tuple[int, ...], n_classes: int, min_leaf: int | None, max_depth: int | None
) -> Growth:
    """Unpruned trees that try sqrt(p) predictors for classes and p / 3 for numbers."""
    tries = math.isqrt(shape[1]) if n_classes else max(1, shape[1] // 3)
    leaf = min_leaf or 1
    split = 2 * leaf if min_leaf or n_classes else 5
    return Growth(n_classes, tries, leaf, split, max_depth or _UNLIMITED, 0.0)


def leaves(nodes: Nodes, x: Floats) -> Integers:
    """The node at which each row of `x` ends."""
    return _leaves(nodes, _cells(x))


class Neighbours(NamedTuple):
    """For each new row, a weighted average over the rows that share its leaves."""

    means: Floats  # the share of each class, or one column of means
    sizes: Floats  # how many rows of equal weight would be as precise


class OutOfBag(NamedTuple):
    predictions: Floats | None  # None if some row was drawn by every tree
    importance: Floats
    """How much a tree's error on unseen rows rises when a predictor is redrawn at random.
    Unlike the fall in impurity, this does not favour predictors with many values."""


@dataclass(frozen=True)
class Tree:
    """A recipe for any response. Nothing grown is kept: growing is quick, and a forest is large."""

    table: Sorted
    growth: Growth

    def nodes(self, y: Floats) -> Nodes:
        return self._grow(y, np.ones((1, len(y)), np.int64))[0]

    def held_out(self, responses: Floats, folds: Integers) -> Floats:
        each = partial(self._held_out, folds=folds)
        return np.array(run_pieces(each, list(responses), "Holding out rows"))

    def seconds(self, n_folds: int) -> float:
        return n_folds * self.seconds_each(self.table.cells.shape[1])

    def seconds_each(self, n: int) -> float:
        """The predicted time to grow one tree on n distinct rows of noise, the slowest case."""
        depth = min(self.growth.max_depth, 1.5 * math.log2(max(n / self.growth.min_leaf, 2)))
        return 1e-8 * n * depth * (self.growth.tries + 1)

    def predict(self, y: Floats, x: Floats) -> Neighbours:
        """Trees average their training rows with weights (Meinshausen 2006); find those."""
        from scipy import sparse

        cells, blocks, reached, start = _cells(x), [], [], 0
        for nodes, weights in self._trees(y):
            rows = np.flatnonzero(weights)
            homes = _leaves(nodes, self.table.cells)[rows]
            shares = weights[rows] / np.bincount(homes, weights[rows])[homes]
            blocks.append(sparse.csr_array((shares, (homes, rows)), (len(nodes), len(y))))
            reached.append(start + _leaves(nodes, cells))
            start += len(nodes)
        by_node = sparse.vstack(blocks, format="csr") / len(blocks)
        paths, path_of = np.unique(np.transpose(reached), axis=0, return_inverse=True)
        ends = np.arange(0, paths.size + 1, len(blocks))
        visits = sparse.csr_array((np.ones(paths.size), paths.ravel(), ends), (len(paths), start))
        n_classes = self.growth.n_classes
        outcomes = np.eye(n_classes)[y.astype(np.int64)] if n_classes else y[:, None]
        means, squares = [], []
        for some in chunks(len(paths), len(y), _WEIGHTS_AT_ONCE):
            by_row: Any = visits[some.start : some.stop] @ by_node
            means.append(by_row @ outcomes)
            squares.append(by_row.power(2).sum(axis=1))
        path_of = path_of.ravel()
        return Neighbours(np.concatenate(means)[path_of], 1 / np.concatenate(squares)[path_of])

    def _held_out(self, y: Floats, folds: Integers) -> Floats:
        """Each row's prediction by the tree grown without its fold."""
        predictions = np.empty(len(y))
        for some in chunks(int(folds.max()) + 1, len(y), _WEIGHTS_PER_CALL):
            unseen = folds == np.array(some)[:, None]
            predictions[unseen.nonzero()[1]] = self._grow(y, (~unseen).astype(np.int64))[1][unseen]
        return predictions

    def _trees(self, y: Floats) -> Iterator[tuple[Nodes, Integers]]:
        """Each tree, with how often it drew each row."""
        yield self.nodes(y), np.ones(len(y), np.int64)

    def _grow(self, y: Floats, weights: Integers, seed: int = 0) -> tuple[Nodes, Floats]:
        """The last of the trees, and every tree's predictions for the rows it did not see."""
        from handful.families.learning.tree.tree_kernel import grow

        work, predictions = workspace(self.table, self.growth), np.empty(weights.shape)
        y = np.array(y, np.float64)  # if read-only or strided, Numba would compile a second time
        count = grow(self.table, y, self.growth, weights, seed, work, predictions)
        return work.nodes[:count], predictions


@dataclass(frozen=True)
class Forest(Tree):
    """Units are always left out singly. Asked for fewer folds, it saves time on trees instead."""

    n_trees: int
    seed: int
    units: Integers
    """Each row's subject, or else its own number: what validation draws and leaves out."""

    def seconds(self, n_folds: int) -> float:
        return (3 * self._voters(n_folds) + 30) * self.seconds_each(2 * len(self.units) // 3)

    def out_of_bag(self, y: Floats) -> OutOfBag:
        """Each tree is judged on the rows that it did not draw."""
        count = min(self.n_trees, _MAX_PIECES, 1 + self.n_trees * len(y) // _ROWS_PER_PIECE)
        pieces = [range(first, self.n_trees, count) for first in range(count)]
        found = run_pieces(partial(self._judge, y), pieces, "Growing trees")
        votes, voters, rise = (np.sum(parts, axis=0) for parts in zip(*found, strict=True))
        predictions = self._verdict(votes, voters) if voters.all() else None
        return OutOfBag(predictions, rise / max(voters.sum(), 1))

    def _voters(self, n_folds: int) -> int:
        return self.n_trees if n_folds == self.units.max() + 1 else min(self.n_trees, _ROUGH_VOTES)

    def _held_out(self, y: Floats, folds: Integers) -> Floats:
        """Each row's prediction by a forest grown on the other units.

        Each tree draws n - 1 units with replacement. Given that it missed one, that draw is exactly
        a bootstrap sample of the others, so one tree serves the leave-one-out forest of every unit
        it missed: about 3 * n_trees trees do the work of n * n_trees.
        """
        generator, n, count = np.random.default_rng(self.seed), len(y), int(self.units.max()) + 1
        voters = self._voters(int(folds.max()) + 1)
        votes, wanted = np.zeros(n * max(self.growth.n_classes, 1)), np.full(n, voters)
        while most := int(wanted.max()):
            batch = min(4 * most, _WEIGHTS_PER_CALL // n + 1)
            weights = tallies(generator.integers(count, size=(batch, count - 1)), count)
            weights = weights.take(self.units, axis=1)
            voting = (weights == 0) & ((weights == 0).cumsum(axis=0) <= wanted)
            useful = voting.any(axis=1)
            by_tree = self._grow(y, weights[useful], int(generator.integers(2**62)))[1]
            votes += self._votes(voting.nonzero()[1], by_tree[voting[useful]])
            wanted -= voting.sum(axis=0)
        return self._verdict(votes, voters)

    def _judge(self, y: Floats, numbers: range) -> tuple[Floats, Floats, Floats]:
        n, n_columns = len(y), len(self.table.cells)
        votes = np.zeros(n * max(self.growth.n_classes, 1))
        voters, rise = np.zeros(n), np.zeros(n_columns)
        for generator in (np.random.default_rng([self.seed, number]) for number in numbers):
            nodes, weights, predictions = self._random_tree(y, generator)
            rows = np.flatnonzero(weights == 0)
            votes += self._votes(rows, predictions[rows])
            voters[rows] += 1
            cells, own = self.table.cells.take(rows, axis=1), y[rows]
            intact, used = self._loss(predictions[rows] - own), np.zeros(n_columns + 1, bool)
            used[nodes["column"]] = True  # leaves mark the spare entry at the end
            for column in np.flatnonzero(used[:-1]).tolist():
                values, every = cells["value"][column], self.table.cells["value"][column]
                values[:] = every[generator.integers(n, size=len(rows))]
                rise[column] += (
                    self._loss(nodes["prediction"][_leaves(nodes, cells)] - own) - intact
                )
                values[:] = every[rows]
        return votes, voters, rise

    def _loss(self, errors: Floats) -> float:
        return float(np.count_nonzero(errors) if self.growth.n_classes else errors @ errors)

    def _trees(self, y: Floats) -> Iterator[tuple[Nodes, Integers]]:
        for number in track(range(self.n_trees), "Growing trees", self.n_trees):
            yield self._random_tree(y, np.random.default_rng([self.seed, number]))[:2]

    def _random_tree(
        self, y: Floats, random: np.random.Generator
    ) -> tuple[Nodes, Integers, Floats]:
        weights = tallies(random.integers(len(y), size=(1, len(y))), len(y))
        nodes, predictions = self._grow(y, weights, int(random.integers(2**62)))
        return nodes, weights[0], predictions[0]

    def _votes(self, rows: Integers, predictions: Floats) -> NDArray[Any]:
        """For every row, the sum of its predictions, or the count of them for each class."""
        n, width = len(self.units), self.growth.n_classes
        if not width:
            return np.bincount(rows, predictions, minlength=n)
        return np.bincount(rows * width + predictions.astype(np.int64), minlength=n * width)

    def _verdict(self, votes: Floats, voters: Floats | int) -> Floats:
        if not (width := self.growth.n_classes):
            return votes / voters
        return np.asarray(votes.reshape(-1, width).argmax(axis=1), dtype=np.float64)


def _leaves(nodes: Nodes, cells: NDArray[Any]) -> Integers:
    from handful.families.learning.tree.tree_kernel import find_leaves

    found = np.empty(cells.shape[1], np.int64)
    find_leaves(nodes, cells, found)
    return found


def _cells(x: Floats) -> NDArray[Any]:
    cells = np.zeros(x.T.shape, CELL)
    cells["value"] = x.T
    return cells
