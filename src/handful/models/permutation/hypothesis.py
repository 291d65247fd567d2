"""What may be permuted to test part of a linear model, given the rest of it.

The rest of the model, its *nuisance*, is removed from the response, and what is left is permuted.
The statistic is the share of that remainder which the tested part explains after refitting. It
rises with F, and stays defined when there are no residuals.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from handful.core.types import Alternative, Floats, Integers
from handful.exact.orderings.symmetry import DistinctPermutations, distinct_permutations
from handful.numerics.grid import EPSILON, on_grid
from handful.numerics.ranks import dense_ranks
from handful.numerics.tails import directed
from handful.resampling.permutation.scheme import PermutationScheme

Scheme: TypeAlias = Literal["all", "within", "residuals", "signs", "saturated"]
"""Permute all rows; permute within the groups that the nuisance consists of; permute its residuals
(Freedman & Lane 1983); flip their signs, since permuting cannot move a mean; or, with no residuals
to spare, permute all rows and allow for nothing."""

_SAME = 1e-9
_TIED = 1e-11


class Remainder(NamedTuple):
    """A response without the nuisance, scaled to length 1; all zeros if nothing is left."""

    values: Floats
    length: float
    tolerance: float
    """Statistics that differ by no more than this tie."""


@dataclass(frozen=True)
class Hypothesis:
    """That the response has no part along `tested`. Both spans have orthonormal columns."""

    scheme: Scheme
    tested: Floats
    nuisance: Floats
    rows: Integers
    """The order in which the spans hold the rows, which makes each block a run."""
    sizes: tuple[int, ...]

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def refits(self) -> bool:
        """Whether a permuted remainder can have a part in the nuisance."""
        return self.scheme in ("residuals", "signs")

    @cached_property
    def permutations(self) -> PermutationScheme:
        if self.scheme == "signs":
            return PermutationScheme.of_pairs(self.n)
        return PermutationScheme.of_rows(*self.sizes)

    @cached_property
    def distinct(self) -> DistinctPermutations | None:
        """One permutation of each kind that the statistic can tell apart."""
        if self.scheme == "signs":
            return None
        marks = self.tested[:, 0] if self.tested.shape[1] == 1 else np.zeros(self.n)
        spans = [self.tested, self.nuisance] if self.refits else [self.tested]
        return distinct_permutations(spans, marks, self.sizes)

    @property
    def kinds(self) -> float:
        """How many permutations a full list has."""
        if self.scheme == "signs":
            return 2.0**self.n if self.n < 60 else math.inf
        return math.inf if self.distinct is None else float(self.distinct.kinds)

    def remainder(self, y: Floats) -> Remainder:
        values, noise = y[self.rows], EPSILON * float(np.abs(y).max())
        if self.scheme != "signs":  # on a grid, an offset leaves no rounding behind
            grid = on_grid(values)
            step = float(grid.step)
            values, noise = step * grid.scaled.astype(np.float64), step * grid.slack
        size = float(np.abs(values).max()) or 1.0
        values = values / size
        noise = (noise / size + 16 * EPSILON) * math.sqrt(self.n)
        values -= self.nuisance @ (values @ self.nuisance)
        length = float(np.linalg.norm(values))
        if length <= noise:
            return Remainder(np.zeros(self.n), 0.0, _TIED)
        return Remainder(values / length, length * size, _TIED + noise / length)

    def statistics(self, values: Floats, alternative: Alternative) -> Floats:
        """For remainders along the last axis: a partial correlation, large when extreme."""
        along = values @ self.tested
        size = np.sqrt(np.vecdot(along, along)) if along.shape[-1] > 1 else along[..., 0]
        if not self.refits:
            return np.asarray(directed(size, alternative))
        absorbed = values @ self.nuisance
        return correlations(size, 1 - np.vecdot(absorbed, absorbed), alternative)


def hypothesis(model: Floats, tested: Floats) -> Hypothesis | None:
    """The best scheme for a span inside the model's; None if there is none."""
    n = len(model)
    rows, constant = np.arange(n), np.full((n, 1), n**-0.5)
    if model.shape[1] == n:
        level = np.abs(constant.T @ tested).max() > _SAME
        return None if level else Hypothesis("saturated", tested, constant, rows, (n,))
    complete = np.linalg.qr(model.T @ tested, mode="complete")[0]
    nuisance = model @ complete[:, tested.shape[1] :]
    if np.linalg.norm(constant - nuisance @ (nuisance.T @ constant)) > _SAME:
        return Hypothesis("signs", tested, nuisance, rows, (n,))
    groups = _groups(nuisance)
    if groups is None:
        return Hypothesis("residuals", tested, nuisance, rows, (n,))
    rows, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    scheme: Scheme = "all" if len(sizes) == 1 else "within"
    return Hypothesis(scheme, tested[rows], nuisance[rows], rows, tuple(sizes.tolist()))


def correlations(along: Floats, squares: Floats, alternative: Alternative) -> Floats:
    """A permutation that the nuisance absorbs whole shows nothing, so it counts as extreme."""
    found = directed(along, alternative) / np.sqrt(np.maximum(squares, _TIED))
    return np.where(squares > _TIED, found, 1.0)


def without_offsets(matrix: Floats) -> tuple[Floats, Floats]:
    """Columns without their offsets, and the weights that give each original coefficient.

    Typed decimals then keep their exact spacing, on which ties between permutations depend. An
    offset goes into an earlier column of 0s and 1s: the intercept, or for a slope, its group's.
    """
    matrix, weights = matrix.copy(), np.eye(matrix.shape[1])
    indicators: dict[bytes, int] = {}
    for column, values in enumerate(matrix.T):
        used = values != 0
        if (values == used).all():
            indicators.setdefault(used.tobytes(), column)
        elif (owner := indicators.get(used.tobytes())) is not None:
            own = values[used]
            if abs(own[0]) > 10 * np.ptp(own):
                grid = on_grid(own)
                values[used], weights[owner, column] = grid.scaled * float(grid.step), -grid.origin
    return matrix, weights


def _groups(nuisance: Floats) -> Integers | None:
    """Each row's group, numbered as they first appear, if the nuisance is just their means."""
    key = nuisance @ np.random.default_rng(0).normal(size=nuisance.shape[1])  # tells rows apart
    codes = dense_ranks(key, _SAME)
    if codes.max() + 1 != nuisance.shape[1]:
        return None
    firsts = np.unique(codes, return_index=True)[1]
    if np.abs(nuisance - nuisance[firsts[codes]]).max() > _SAME:
        return None
    return np.argsort(np.argsort(firsts))[codes]
