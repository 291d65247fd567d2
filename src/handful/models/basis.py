"""An orthonormal basis for the columns of a design matrix.

Every model is fitted in these coordinates, where the design is perfectly conditioned. A
coefficient, a contrast and a prediction are then all the same thing: a direction in that space.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.types import Booleans, Floats, Integers

ROUNDING = 1e-14
"""A value may be wrong by this share of its size once typed, exported and multiplied."""
TINY_SHARE = 1e-10
"""A leverage or a weight this close to 0 or 1 is taken to be there."""
_COLLINEAR = 1e-11
_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class Basis:
    """`q` spans the `kept` columns. With an intercept, its first column is constant."""

    q: Floats
    inverse: Floats  # (columns, rank): centred design @ inverse = q
    centre: Floats
    spreads: Floats  # the length of each centred column
    sizes: Floats  # the length of each column as given
    intercept: bool
    kept: Integers
    aliases: dict[int, Floats]  # for each column left out, weights that sum the columns to zero

    @property
    def rank(self) -> int:
        return int(self.q.shape[1])

    @cached_property
    def leverage(self) -> Floats:
        leverage: Floats = np.einsum("ij,ij->i", self.q, self.q)
        return leverage

    @cached_property
    def leverage_one(self) -> Booleans:
        """Rows with leverage 1: the fit passes through them, so they show no variance."""
        return self.leverage > 1 - TINY_SHARE

    def directions(self, rows: Floats) -> Floats:
        """Weights on the coefficients, one set a row, as weights on the coordinates."""
        return self._centred(rows) @ self.inverse

    def estimable(self, rows: Floats) -> Booleans:
        """Whether the data determine each weighted sum of the coefficients."""
        known = np.ones(len(rows), dtype=bool)
        for weights in self.aliases.values():
            parts = self._centred(rows) * weights
            known &= np.abs(parts.sum(axis=1)) <= _NEGLIGIBLE * np.abs(parts).sum(axis=1)
        return known

    def partners(self, column: int) -> list[int]:
        """The earlier columns, apart from the intercept, that determine one left out."""
        involved = np.flatnonzero(self.aliases[column])
        return [int(other) for other in involved if self.intercept <= other < column]

    def involved(self, weights: Floats) -> Booleans:
        """The columns, the intercept included, that take part in one of the `aliases`."""
        involved: Booleans = weights != 0
        if self.intercept:
            parts = weights * self.centre
            involved[0] = abs(weights[0] - parts.sum()) > _NEGLIGIBLE * np.abs(parts).sum()
        return involved

    def _centred(self, rows: Floats) -> Floats:
        return rows - rows[:, :1] * self.centre


def orthonormalise(matrix: Floats, intercept: bool) -> Basis:
    """Span the columns in order, leaving out any that the earlier ones determine.

    Columns are centred first, so that a large offset is not mistaken for collinearity.
    """
    n, width = matrix.shape
    centre = matrix.sum(axis=0) / n if intercept else np.zeros(width)
    centre[:1] = 0.0
    centred = matrix - centre
    q, r = np.linalg.qr(centred)
    squares = (r * r).sum(axis=0)
    spreads, sizes = np.sqrt(squares), np.sqrt(squares + n * centre**2)
    noise = ROUNDING * sizes + _COLLINEAR * spreads
    kept = np.arange(width)
    inverse = _sound_inverse(r, noise)
    if inverse is not None:
        return Basis(q, inverse, centre, spreads, sizes, intercept, kept, {})
    kept, aliases = _independent_columns(r, noise, spreads)
    q, r = np.linalg.qr(centred[:, kept])
    inverse = np.zeros((width, len(kept)))
    inverse[kept] = np.linalg.inv(r)
    return Basis(q, inverse, centre, spreads, sizes, intercept, kept, aliases)


def added_span(others: Floats, tested: Floats, intercept: bool) -> Floats:
    """Orthonormal columns for what `tested` adds to `others`."""
    basis = orthonormalise(np.hstack([others, tested]), intercept)
    return basis.q[:, basis.kept >= others.shape[1]]


def row_span(rows: Floats) -> Floats:
    """Orthonormal columns that span the rows."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    _, strengths, axes = np.linalg.svd(
        rows / np.where(lengths > 0, lengths, 1), full_matrices=False
    )
    return axes[: max(1, int(np.sum(strengths > _NEGLIGIBLE)))].T


def _sound_inverse(r: Floats, noise: Floats) -> Floats | None:
    """The inverse of `r`, unless rounding in the data could account for some column."""
    if r.shape[0] != r.shape[1] or (np.abs(r.diagonal()) <= noise).any():
        return None
    inverse = np.asarray(np.linalg.inv(r), dtype=np.float64)
    return inverse if (noise @ np.abs(inverse)).max(initial=0.0) < 1 else None


def _independent_columns(
    r: Floats, noise: Floats, spreads: Floats
) -> tuple[Integers, dict[int, Floats]]:
    height, width = r.shape
    span, recipes = np.zeros((height, 0)), np.zeros((width, 0))
    kept: list[int] = []
    aliases = {}
    for column in range(width):
        rest, weights = r[:, column], np.eye(1, width, column)[0]
        for _ in range(2):  # the second pass of Gram-Schmidt removes the first one's rounding
            shares = rest @ span
            rest, weights = rest - span @ shares, weights - recipes @ shares
        length = float(np.linalg.norm(rest))
        if length > noise @ np.abs(weights) and len(kept) < height:
            span = np.column_stack([span, rest / length])
            recipes = np.column_stack([recipes, weights / length])
            kept.append(column)
        else:
            floor = max(_NEGLIGIBLE * spreads[column], noise[column])
            weights[np.abs(weights) * spreads <= floor] = 0.0
            weights[column] = 1.0
            aliases[column] = weights
    return np.array(kept, dtype=np.int64), aliases
