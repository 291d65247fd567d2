"""Least absolute deviations, solved exactly by a simplex method.

A best fit passes through as many rows as it has coefficients. Each step frees one of those rows
and slides the fit as far as helps, which is a weighted median (Barrodale & Roberts 1973).
Variants of one problem, such as resamples, are solved side by side along a leading axis.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers
from handful.numerics.draws import chunks

_FLAT = 1e-10  # slopes of the objective smaller than this are rounding
_TIED = 1e-11  # residuals smaller than this share of the fitted rows' values are zero
_NEAREST = 512
_MAX_STEPS = 200  # for each coefficient; about five are usual
_CELLS = 2_000_000


class Fits(NamedTuple):
    """Fits that pass through `rows`."""

    coordinates: Floats
    rows: Integers
    scores: Floats
    """The residuals' signs, and for the fitted rows the values in [-1, 1] that balance them:
    the regression rank scores of Gutenbrunner & Jureckova (1992)."""
    bounded: Booleans


@dataclass(frozen=True)
class Deviations:
    """The problem of fitting `y` by the orthonormal columns of `q`."""

    q: Floats
    y: Floats
    nudge: Floats
    """Decides the side of a row that lies on the fit, as if y had moved this way by a hair.
    If no such row is ever left undecided, the steps cannot go round in circles."""

    def solve(
        self,
        start: Integers | None = None,
        tilts: Floats | None = None,
        weights: Floats | None = None,
    ) -> Fits:
        """Minimise the weighted sum of absolute residuals, minus `tilt @ coordinates`."""
        n, size = self.q.shape
        count = len(tilts) if tilts is not None else 1 if weights is None else len(weights)
        tilts = np.zeros((count, size)) if tilts is None else tilts
        rows = np.tile(self._first_rows() if start is None else start, (count, 1))
        fits = Fits(np.empty((count, size)), rows, np.empty((count, n)), np.ones(count, bool))
        for some in chunks(count, n, _CELLS):
            moving = np.arange(some.start, some.stop)
            for _ in range(_MAX_STEPS * (size + 1)):
                if not len(moving := self._step(fits, moving, tilts, weights)):
                    break
            else:
                raise HandfulError(
                    "Rounding keeps this fit from settling. Round the data a little."
                )
        return fits

    def residuals(self, coordinates: Floats, rows: Integers) -> Floats:
        residuals = self.y - coordinates @ self.q.T
        noise = _TIED * np.abs(self.y[rows]).max(axis=-1, initial=0.0, keepdims=True)
        residuals[np.abs(residuals) <= noise] = 0.0
        return residuals

    def _step(
        self, fits: Fits, moving: Integers, tilts: Floats, weights: Floats | None
    ) -> Integers:
        """Record where each fit stands, move those that can improve, and return those."""
        q, rows, lines = self.q, fits.rows[moving], np.arange(len(moving))[:, None]
        inverse = np.linalg.inv(q[rows])
        coordinates = fits.coordinates[moving] = np.vecdot(inverse, self.y[rows][:, None])
        residuals = self.residuals(coordinates, rows)
        nudged = self.nudge - np.vecdot(inverse, self.nudge[rows][:, None]) @ q.T
        scores, caps = np.sign(np.where(residuals == 0, nudged, residuals)), np.ones(rows.shape)
        if weights is not None:
            scores, caps = scores * weights[moving], weights[moving[:, None], rows]
        scores[lines, rows] = 0.0
        balance = -((scores @ q + tilts[moving])[:, None] @ inverse)[:, 0]
        fits.scores[moving] = scores
        fits.scores[moving[:, None], rows] = balance
        excess = np.abs(balance) - caps
        gains = excess.max(axis=1, initial=0.0)
        if not len(on := np.flatnonzero(gains > _FLAT * len(q) ** 0.5)):
            return on
        freed = excess[on].argmax(axis=1)
        rates = inverse[on, :, freed] * -np.sign(balance[on, freed, None]) @ q.T
        met = _rows_met(residuals[on], nudged[on], rates, rates * scores[on], gains[on])
        fits.bounded[moving[on]] = stops = met >= 0
        fits.rows[moving[on[stops]], freed[stops]] = met[stops]
        return np.asarray(moving[on[stops]])

    def _first_rows(self) -> Integers:
        """Independent rows that lie close to the least-squares fit."""
        distance = np.abs(self.y - self.q @ (self.y @ self.q))
        favour = 1 / (distance / (distance.max() or 1.0) + 1e-3)
        rest, rows = self.q * favour[:, None], []
        for _ in range(self.q.shape[1]):
            lengths = np.einsum("ij,ij->i", rest, rest)
            rows.append(row := int(lengths.argmax()))
            rest = rest - np.outer(rest @ rest[row], rest[row] / lengths[row])
        return np.array(rows, dtype=np.int64)


def deviations(q: Floats, y: Floats) -> Deviations:
    return Deviations(q, y, np.random.default_rng(0).random(len(y)))


def furthest_fits(problem: Deviations, best: Fits, directions: Floats) -> Fits:
    """Of the fits as good as `best`, those that lie furthest each way along each direction."""
    if np.abs(best.scores[0, best.rows[0]]).max() < 1 - 1e-4:
        return best
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    # Among fits that are equally far, a mixture of all the directions chooses one.
    mixture = np.random.default_rng(0).uniform(1, 2, len(units)) @ units / (100 * len(units))
    found = problem.solve(best.rows[0], 1e-5 * np.vstack([units + mixture, -units - mixture]))
    ours, theirs = (np.abs(problem.residuals(*fits[:2])) for fits in (best, found))
    moved = np.abs((found.coordinates - best.coordinates) @ problem.q.T).sum(axis=1)
    as_good = (theirs - ours).sum(axis=1) <= 1e-9 * moved + 1e-14 * ours.sum()
    return Fits(*(part[as_good] for part in found)) if as_good.any() else best


def _rows_met(
    residuals: Floats, nudged: Floats, rates: Floats, pulls: Floats, gains: Floats
) -> Integers:
    """The row at which sliding stops paying, or -1. Each row crossed takes from the gain."""
    ahead, lines = pulls > _FLAT, np.arange(len(gains))[:, None]
    rates = np.where(ahead, rates, 1.0)
    distances, n, nearest = np.where(ahead, residuals / rates, np.inf), rates.shape[1], _NEAREST
    while True:  # most slides are short, so of many rows only the nearest are sorted at first
        if nearest < n:
            near = np.argpartition(distances, nearest, axis=1)[:, : nearest + 1]
            ties = nudged[lines, near] / rates[lines, near]
            near = near[lines, np.lexsort((ties, distances[lines, near]))]
        else:
            near = np.lexsort((nudged / rates, distances))
        spent = np.maximum(pulls[lines, near], 0).cumsum(axis=1) >= gains[:, None] / 2 - _FLAT / 4
        met = near[lines[:, 0], spent.argmax(axis=1)]
        last = distances[lines[:, 0], near[:, -1]]
        sure = (last == np.inf) | (spent[:, -1] & (distances[lines[:, 0], met] < last))
        if nearest >= n or sure.all():
            return np.where(spent[:, -1] & ahead[lines[:, 0], met], met, -1)
        nearest *= 16
