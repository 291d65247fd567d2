"""Repeated measures with gaps, by generalised least squares, along the last axis.

The fitted covariance only weights the values. Errors are CR2, and so do not rest on its form.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference
from handful.core.types import Floats, Integers
from handful.families.means.factorial.layout import Occasions, Weights
from handful.families.means.factorial.methods import fits_gls
from handful.families.means.factorial.repeated import SplitPlot
from handful.families.means.factorial.strata import Stratum, StratumFit, box_f, satterthwaite_df
from handful.models.clusters import ClusterLeverages
from handful.numerics.means import Estimate
from handful.numerics.oneway import f_inference

# A handful of subjects fix these only roughly, and a grid serves many data sets at once.
_LEVEL_VARIANCES = (0, 0.4, 1, 2.5, 6, 20, 100, 10_000)
_WALK_SHARES = (0, 0.3, 0.6, 0.85, 0.999)


def _covariances(occasions: Occasions) -> Iterator[Floats]:
    """A level for each subject, a random walk along each factor within them, and noise."""
    layout = occasions.layout
    steps = np.indices([layout.shape[at] for at in layout.within]).reshape(len(layout.within), -1)
    walk = np.minimum(steps[:, :, None], steps[:, None]).sum(axis=0)
    for level, share in product(_LEVEL_VARIANCES, _WALK_SHARES):
        yield level + share * walk + (1 - share) * np.eye(len(walk))


@dataclass(frozen=True, eq=False)
class Whitened:
    """The model after each subject's values are made uncorrelated, under one covariance."""

    whitening: Floats
    """(subjects, occasions, occasions), with zeros for the gaps."""
    q: Floats
    """(subjects, occasions, rank), orthonormal."""
    r: Floats
    log_determinant: float

    @classmethod
    def of(cls, occasions: Occasions, basis: Floats, covariance: Floats) -> "Whitened":
        seen = occasions.present[:, None]
        roots = np.linalg.cholesky(np.where(seen & seen.mT, covariance, np.eye(len(covariance))))
        whitening = np.linalg.inv(roots) * seen
        q, r = np.linalg.qr((whitening @ basis).reshape(-1, basis.shape[-1]))
        diagonals = np.append(np.diagonal(roots, axis1=1, axis2=2), np.diagonal(r))
        return cls(whitening, q.reshape(basis.shape), r, 2 * np.log(np.abs(diagonals)).sum())

    def fit(self, tables: Floats) -> tuple[Floats, Floats]:
        """Coordinates and residuals, for each table of (subjects, occasions)."""
        values = (tables.swapaxes(0, 1) @ self.whitening.mT).swapaxes(0, 1)
        coordinates = np.tensordot(values, self.q, 2)
        return coordinates, values - np.tensordot(coordinates, self.q, (1, 2))


class Generalised(SplitPlot):
    """Sums of squares, and so effect sizes, remain those of least squares."""

    gap_procedure = ()
    gap_advice = (
        "the observed means describe only those who were seen then. Report the comparisons, "
        "which allow for the other values of those who were not."
    )
    pair_test = "a t test of the model's means, with CR2 errors and Satterthwaite's df"

    @cached_property
    def ordinary(self) -> StratumFit:
        """The fit of every term, covariate and block, with the subjects ignored."""
        occasions, layout = self.occasions, self.design.layout
        if not fits_gls(layout):
            raise HandfulError('There are too many values for "gls". Leave out `method`.')
        matrix = occasions.matrix[occasions.subjects, occasions.occasions]
        for each in occasions.people.nuisance:
            matrix[:, layout.columns[each.name]] = each.columns()[occasions.subjects]
        groups = occasions.people.cells[occasions.subjects]
        return layout.stratum(matrix, groups).fit(self.design.values)

    @property
    def model(self) -> Stratum:
        return self.ordinary.stratum

    @cached_property
    def _residuals(self) -> Floats:
        return self.occasions.table(self.ordinary.residuals).reshape(-1, *self.occasions.shape)

    @cached_property
    def _chosen(self) -> list[tuple[Whitened, Integers]]:
        """Each covariance that has the greatest restricted likelihood, and for which data sets."""
        basis = np.moveaxis(self.occasions.table(self.model.basis.q.T), 0, -1)
        covariances, deviances = list(_covariances(self.occasions)), []
        for covariance in covariances:
            whitened = Whitened.of(self.occasions, basis, covariance)
            squares = np.sum(whitened.fit(self._residuals)[1] ** 2, axis=(1, 2))
            logs = np.log(np.where(squares > 0, squares, 1))
            deviances.append(whitened.log_determinant + self.model.df * logs)
        deviance = np.array(deviances)
        best = np.argmax(deviance < deviance.min(axis=0) + 1e-7, axis=0)  # the first of any ties
        return [
            (Whitened.of(self.occasions, basis, covariances[at]), np.flatnonzero(best == at))
            for at in np.unique(best)
        ]

    @cached_property
    def _members(self) -> list[tuple[Integers, float]]:
        cells, dfs = self.occasions.people.cells, np.bincount(self.model.groups, self.model.freedom)
        times = self.occasions.shape[1]
        return [(np.flatnonzero(cells == g), df / times) for g, df in enumerate(dfs) if df]

    def _each(self, directions: Floats, summarise: Callable[..., Sequence[Floats]]) -> Floats:
        """Three figures for each data set, from its estimates and the subjects' scores."""
        ordinary = self.ordinary.along(directions).reshape(-1, len(directions))
        floors = self.ordinary.noise.reshape(-1, 1, 1) * np.linalg.norm(directions, axis=1)
        parts = []
        for whitened, some in self._chosen:
            turned = np.linalg.solve(whitened.r.T, np.nan_to_num(directions).T).T.astype(float)
            coordinates, residuals = whitened.fit(self._residuals[some])
            clusters = ClusterLeverages.of(whitened.q)
            scores = clusters.scores(residuals, turned) * ~clusters.relies_on_one(turned)
            scores *= np.linalg.norm(scores, axis=1, keepdims=True) > floors[some]
            values = ordinary[some] + coordinates @ turned.T
            parts.append(np.array(summarise(values, scores, clusters, turned)))
        order = np.argsort(np.concatenate([some for _, some in self._chosen]))
        found = np.concatenate(parts, axis=1)[:, order]
        return found.reshape(3, *self.design.values.shape[:-1], *found.shape[2:])

    def test(self, term: str) -> Inference:
        return f_inference(*self._each(self.model.tested(term), self._box))

    def _box(
        self, values: Floats, scores: Floats, clusters: ClusterLeverages, directions: Floats
    ) -> Sequence[Floats]:
        return box_f(values, scores * (not clusters.relies_on_one(directions).any()), self._members)

    def _welch(
        self, values: Floats, scores: Floats, clusters: ClusterLeverages, directions: Floats
    ) -> Sequence[Floats]:
        # So many at a time need no more room than the model's own columns.
        batches = np.array_split(
            directions[..., None], len(directions) // self.occasions.shape[1] + 1
        )

        def expected(among: Integers | slice) -> Floats:
            return np.concatenate([clusters.df(some, among) for some in batches]).clip(1)

        df = satterthwaite_df(scores, [(some, expected(some)) for some, _ in self._members])
        return values, np.linalg.norm(scores, axis=1), np.minimum(df, expected(slice(None)))

    def weighted(self, weights: Sequence[Weights]) -> Estimate:
        rows = self.design.layout.rows(weights)
        rows = np.pad(rows, [(0, 0), (0, self.model.matrix.shape[1] - rows.shape[1])])
        value, error, df = self._each(self.model.directions(rows), self._welch)
        return Estimate(value + rows[:, 0].round(9) * self.ordinary.offset, error, df)
