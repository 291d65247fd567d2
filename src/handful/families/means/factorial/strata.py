"""Least squares in one error stratum, between subjects or within them, along the last axis.

Subjects are absorbed by centring rather than given columns, so the work is linear in the rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from handful.core.method import Inference
from handful.core.types import Booleans, Floats, Integers, Numbers
from handful.models.basis import ROUNDING, TINY_SHARE, Basis, added_span, orthonormalise
from handful.models.clusters import ClusterLeverages, squared_gram
from handful.numerics.means import Estimate
from handful.numerics.oneway import f_inference

Members: TypeAlias = Sequence[tuple[Integers, Numbers]]
"""For each group, its subjects and the degrees of freedom of their covariance."""

_NEGLIGIBLE = 1e-11
# For a small group's size, that of the other from which adjusted Welch tests err over 7.5%.
_LOPSIDED_FROM = {2: 3, 3: 5, 4: 8}


def subject_means(values: Floats, subjects: Integers) -> Floats:
    """For each row, the mean of its subject."""
    counts = np.bincount(subjects)
    ordered = values[..., np.argsort(subjects, kind="stable")]
    sums = np.add.reduceat(ordered, np.cumsum(counts) - counts, axis=-1)
    return np.asarray(sums / counts)[..., subjects]


@dataclass(frozen=True, eq=False)
class Stratum:
    matrix: Floats
    """Its first column is the intercept."""
    columns: Mapping[str, range]
    containing: Mapping[str, Sequence[str]]
    """For each term, the interactions that contain it."""
    groups: Integers
    """Rows of one group share a variance, even for the tests that do not pool."""
    subjects: Integers | None = None
    _tested: dict[str, Floats] = field(default_factory=dict, init=False)

    @cached_property
    def centred(self) -> Floats:
        if self.subjects is None:
            return self.matrix
        centred = self.matrix - subject_means(self.matrix.T, self.subjects).T
        return np.where(np.abs(centred) > _NEGLIGIBLE * np.abs(self.matrix).max(axis=0), centred, 0)

    @cached_property
    def live(self) -> Booleans:
        """The columns that this stratum says something about."""
        return np.asarray(self.centred.any(axis=0))

    @cached_property
    def basis(self) -> Basis:
        return orthonormalise(self.centred[:, self.live], self.subjects is None)

    @cached_property
    def freedom(self) -> Floats:
        """Each row's share of the residual degrees of freedom."""
        absorbed = 0 if self.subjects is None else 1 / np.bincount(self.subjects)[self.subjects]
        left = 1 - absorbed - self.basis.leverage
        return np.where(left > TINY_SHARE, left, 0.0)

    @property
    def df(self) -> int:
        return round(float(self.freedom.sum()))

    @property
    def is_complete(self) -> bool:
        """Whether the data tell every column from the others."""
        return not self.basis.aliases

    def directions(self, rows: Floats) -> Floats:
        """Weights on the coefficients as weights on the coordinates; NaN if not estimable."""
        rows = np.where(np.abs(rows) > _NEGLIGIBLE, rows, 0.0)
        known = self.basis.estimable(rows[:, self.live]) & ~rows[:, ~self.live].any(axis=1)
        return np.where(known[:, None], self.basis.directions(rows[:, self.live]), np.nan)

    def tested(self, term: str) -> Floats:
        """Directions that state a term's null: of type III, or failing that of type II."""
        if term not in self._tested:
            self._tested[term] = self._find_tested(term)
        return self._tested[term]

    def _find_tested(self, term: str) -> Floats:
        own = np.array(self.columns[term], int)
        if self.is_complete:
            own = own[self.live[own]]
            return self.directions(1.0 * (own[:, None] == np.arange(len(self.live))))
        others = self.live.copy()
        for name in (term, *self.containing.get(term, ())):
            others[self.columns[name]] = False
        span = added_span(self.centred[:, others], self.centred[:, own], self.subjects is None)
        return span.T @ self.basis.q

    def span(self, term: str) -> Floats:
        """The same as orthonormal columns."""
        return np.asarray(np.linalg.qr(self.tested(term).T)[0])

    def offsets(self, y: Floats) -> Floats:
        """From the first value, which keeps digits, and then from each subject's mean."""
        y = y - y[..., :1]
        return y if self.subjects is None else y - subject_means(y, self.subjects)

    def fit(self, y: Floats, size: Numbers = None) -> "StratumFit":
        """`size` is that of the values from which y was calculated, for judging rounding."""
        q, offsets = self.basis.q, self.offsets(y)
        coordinates = offsets @ q
        residuals = offsets - coordinates @ q.T
        size = np.abs(y).max(axis=-1, keepdims=True) if size is None else size
        noise = ROUNDING * size + _NEGLIGIBLE * np.abs(offsets).max(axis=-1, keepdims=True)
        residuals *= (np.abs(residuals) > noise) & (self.freedom > 0)
        return StratumFit(self, coordinates, residuals, y[..., :1], noise)

    @cached_property
    def slots(self) -> Integers:
        """(subjects, most rows of one): the numbers of each subject's rows, padded with -1."""
        if self.subjects is None:
            return np.arange(len(self.groups))[:, None]
        counts = np.bincount(self.subjects)
        slots = np.full((len(counts), counts.max()), -1)
        slots[np.arange(counts.max()) < counts[:, None]] = np.argsort(self.subjects, kind="stable")
        return slots

    @cached_property
    def clusters(self) -> ClusterLeverages:
        return ClusterLeverages.of(self.basis.q[self.slots] * (self.slots >= 0)[..., None])

    @cached_property
    def members(self) -> Members:
        each = self.slots.shape[1] - (self.subjects is not None)
        of_subjects, dfs = self.groups[self.slots[:, 0]], np.bincount(self.groups, self.freedom)
        return [(np.flatnonzero(of_subjects == g), df / each) for g, df in enumerate(dfs) if df]

    def cautious_df(self, directions: Floats) -> Floats:
        """For a tiny group beside a much larger one, Bell and McCaffrey's; otherwise infinite."""
        if not self.members:
            return np.full(len(directions), np.inf)
        weights = (self.basis.q[self.slots[:, 0]] @ np.nan_to_num(directions).T) ** 2
        shares = np.array([weights[some].sum(axis=0) for some, _ in self.members])
        involved = shares > TINY_SHARE * weights.sum(axis=0)
        dfs = np.array([[df] for _, df in self.members])
        small, large = np.where(involved, dfs, np.inf).min(axis=0), (involved * dfs).max(axis=0)
        lopsided = [
            (small.round() + 1 == few) & (large.round() + 1 >= many)
            for few, many in _LOPSIDED_FROM.items()
        ]
        expected = shares.sum(axis=0) ** 2 / np.maximum(np.sum(shares**2 / dfs, axis=0), 1e-300)
        return np.where((involved.sum(axis=0) == 2) & np.any(lopsided, axis=0), expected, np.inf)


class StratumFit(NamedTuple):
    stratum: Stratum
    coordinates: Floats
    residuals: Floats
    offset: Floats
    """What was taken from every value first, to keep digits."""
    noise: Floats

    @property
    def residual_squares(self) -> Numbers:
        return np.vecdot(self.residuals, self.residuals)

    def along(self, directions: Floats) -> Floats:
        """The value in each direction, or exactly 0 if that is only rounding."""
        values = self.coordinates @ directions.T
        return np.where(np.abs(values) < self.noise * np.linalg.norm(directions, axis=1), 0, values)

    def squares(self, term: str) -> tuple[Numbers, int]:
        """A term's sum of squares and its degrees of freedom."""
        span = self.stratum.span(term)
        return np.sum(self.along(span.T) ** 2, axis=-1), span.shape[1]

    def pooled(self, directions: Floats) -> Estimate:
        df = self.stratum.df
        sd = np.sqrt(self.residual_squares / max(df, 1))
        errors = np.multiply.outer(sd, np.linalg.norm(directions, axis=1))
        return Estimate(self.along(directions), errors, np.full(errors.shape, float(df)))

    def unpooled(self, directions: Floats) -> Estimate:
        """With Satterthwaite's degrees of freedom. For two cells this is Welch's t."""
        stratum, scores = self.stratum, self.scores(directions)
        errors = np.linalg.norm(scores, axis=-2) * ~stratum.clusters.relies_on_one(directions)
        errors *= errors > self.noise * np.linalg.norm(directions, axis=1)
        df = np.minimum(satterthwaite_df(scores, stratum.members), stratum.cautious_df(directions))
        return Estimate(self.along(directions), errors, df)

    def anova_type(self, term: str, further: Numbers = 0.0) -> Inference:
        """`further` adds to each subject's part in the error."""
        directions = self.stratum.tested(term)
        scores = self.scores(directions) + further
        noise = self.noise[..., None] * np.linalg.norm(directions)
        scores *= np.linalg.norm(scores, axis=(-2, -1), keepdims=True) > noise
        scores *= not self.stratum.clusters.relies_on_one(directions).any()
        return f_inference(*box_f(self.along(directions), scores, self.stratum.members))

    def scores(self, directions: Floats) -> Floats:
        """(subjects, directions): each subject's part in the CR2 error of each."""
        slots = self.stratum.slots
        return self.stratum.clusters.scores(self.residuals[..., slots] * (slots >= 0), directions)


def satterthwaite_df(scores: Floats, members: Members) -> Numbers:
    """For each direction's variance, which is a sum over the groups."""
    squares = scores**2
    total = squares.sum(axis=-2)
    spread = sum((squares[..., some, :].sum(axis=-2) / total) ** 2 / df for some, df in members)
    return 1 / (spread + 0 * total)


def box_f(values: Floats, scores: Floats, members: Members) -> tuple[Numbers, Numbers, Numbers]:
    """F and its df by Box's approximation, as Brunner, Dette & Munk (1997) apply it."""
    total = np.sum(scores**2, axis=(-2, -1))
    scores = scores / np.sqrt(total)[..., None, None]
    spread = sum(squared_gram(scores[..., some, :]) / df for some, df in members)
    return np.sum(values**2, axis=-1) / total, 1 / squared_gram(scores), 1 / (spread + 0 * total)
