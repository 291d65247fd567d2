"""Permutations that a design cannot tell apart, so that only one of each kind need be visited.

A symmetry is a reordering of the rows, within blocks, that leaves some matrices unchanged:
exchanging two replicates, or two whole levels of a factor. Following a chain of stabilisers (Sims
1970) turns the symmetries into rules of the form "row j takes a later value than row i", which
exactly one permutation of each kind obeys.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from handful.core.types import Booleans, Floats, Integers
from handful.numerics.ranks import dense_ranks

MAX_ROWS = 62  # sets of rows are bits of one word
_SAME = 1e-11
_MAX_SEARCHED = 1e14


class DistinctPermutations(NamedTuple):
    """One permutation of each kind. Step k gives a value of its own block to row `rows[k]`."""

    rows: Integers
    after: Integers  # the earlier step whose value this one must follow, or -1
    followers: Integers  # how many later steps must follow this one
    allowed: Integers  # the values in this step's block, as bits
    kinds: int


def distinct_permutations(
    spans: Sequence[Floats], marks: Floats, sizes: tuple[int, ...]
) -> DistinctPermutations | None:
    """Permutations that differ in their projections on `spans` or in their sum weighted by `marks`.

    None if there are far too many. Each span has orthonormal columns.
    """
    n = sum(sizes)
    if n > MAX_ROWS:
        return None
    blocks = np.repeat(np.arange(len(sizes)), sizes)
    colours = np.diag(1 + dense_ranks(marks, _SAME) * len(sizes) + blocks)
    for span in spans:
        colours = dense_ranks(colours * n * n + dense_ranks(span @ span.T, _SAME), 0)
    total = math.prod(math.factorial(size) for size in sizes)
    twins = _twins(colours)
    if total > _MAX_SEARCHED * math.prod(np.tril(twins).sum(axis=1).tolist()):
        return None
    parents = _parents(colours, twins)
    rows = np.array(_preorder(parents, -1))
    followers = np.zeros(n, np.int64)
    for row in rows[::-1]:
        if parents[row] >= 0:
            followers[parents[row]] += followers[row] + 1
    after = np.where(parents[rows] < 0, -1, np.argsort(rows)[parents[rows]])
    allowed = ((1 << np.array(sizes)) - 1) << (np.cumsum(sizes) - sizes)
    kinds = total // math.prod((followers + 1).tolist())
    return DistinctPermutations(rows, after, followers[rows], allowed[blocks[rows]], kinds)


def first_steps(permutations: DistinctPermutations, enough: float) -> Integers:
    """The values chosen in the first steps, a line for each choice: `enough` lines, or all."""
    chosen, free = np.zeros((1, 0), np.int64), np.array([-1])
    values = np.arange(len(permutations.rows))
    for after, followers, allowed in zip(*permutations[1:4], strict=True):
        if len(chosen) >= enough:
            break
        open_ = ((free & allowed)[:, None] >> values & 1).astype(bool)
        if followers:
            open_ &= open_[:, ::-1].cumsum(axis=1)[:, ::-1] > followers
        if after >= 0:
            open_ &= values > chosen[:, after, None]
        lines, picks = np.nonzero(open_)
        chosen, free = np.column_stack([chosen[lines], picks]), free[lines] ^ (1 << picks)
    return chosen


def list_permutations(permutations: DistinctPermutations) -> Integers:
    """A line of row numbers for each kind of order."""
    return first_steps(permutations, math.inf)[:, np.argsort(permutations.rows)]


def _twins(colours: Integers) -> Booleans:
    """Whether exchanging just these two rows is a symmetry."""
    alike = colours[:, None, :] == colours[None, :, :]
    itself = np.eye(len(colours), dtype=bool)
    alike |= itself[:, None, :] | itself[None, :, :]
    return np.asarray(alike.all(axis=2) & (colours.diagonal()[:, None] == colours.diagonal()))


def _parents(colours: Integers, twins: Booleans) -> Integers:
    """For each row, the last earlier one that maps to it while those before stay put."""
    parents = np.full(len(colours), -1)
    profiles = np.sort(colours, axis=1)
    images = (profiles[:, None] == profiles).all(axis=2)
    images &= colours.diagonal()[:, None] == colours.diagonal()
    for row in range(len(colours)):
        reached = twins[row].copy()
        for image in np.flatnonzero(images[row]).tolist():
            if not reached[image] and _completes(colours, twins, images, row, image):
                reached |= twins[image]
        reached[: row + 1] = False
        parents[reached] = row
        images = _narrowed(colours, images, row, row)
    return parents


def _narrowed(colours: Integers, images: Booleans, row: int, image: int) -> Booleans:
    """Where each row may still go once `row` goes to `image`."""
    return np.asarray(images & (colours[row][:, None] == colours[image]))


def _completes(colours: Integers, twins: Booleans, images: Booleans, row: int, image: int) -> bool:
    """Whether some symmetry sends `row` to `image`, given where the earlier rows went."""
    images = _narrowed(colours, images, row, image)
    if not images.any(axis=1).all():
        return False
    if row + 1 == len(colours):
        return True
    untried = images[row + 1].copy()
    while untried.any():
        choice = int(untried.argmax())
        if _completes(colours, twins, images, row + 1, choice):
            return True
        untried &= ~twins[choice]
    return False


def _preorder(parents: Integers, root: int) -> list[int]:
    """Each row just before its followers, so that no choice leads to a dead end."""
    children = sorted(np.flatnonzero(parents == root).tolist(), key=lambda row: row not in parents)
    return [row for child in children for row in (child, *_preorder(parents, child))]
