"""The likelihood of proportional odds: logit P(class <= k) is threshold k less the predictor.

Parameters are the slopes' coordinates, then the thresholds. With `firth` the penalty is half the
log determinant of the expected information, which for two classes is Firth's logistic regression.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from handful.core.types import Floats, Integers
from handful.families.regression.separation import recession_direction
from handful.numerics.firth import FEW_RESTARTS, firth_penalty, firth_restarts
from handful.numerics.likelihood import Evaluation, Likelihood, Maximum

_FAR = 300.0


def class_probabilities(x: Floats, parameters: Floats) -> Floats:
    """(..., rows, classes). As products, which keep their digits in both tails."""
    thresholds = parameters[..., x.shape[1] :]
    return _shares(cumulative_logits(x, parameters), thresholds)[0]


def cumulative_logits(x: Floats, parameters: Floats) -> Floats:
    slopes, thresholds = np.split(parameters, [x.shape[1]], axis=-1)
    return np.asarray((thresholds[..., None, :] - (slopes @ x.T)[..., None]).clip(-_FAR, _FAR))


def _shares(logits: Floats, thresholds: Floats) -> tuple[Floats, Floats, Floats]:
    """Each class's probability; and for each threshold, the chances below and above it."""
    below, above = special.expit(logits), special.expit(-logits)
    gaps = -np.expm1(thresholds[..., None, :-1] - thresholds[..., None, 1:])
    middle = below[..., 1:] * above[..., :-1] * gaps
    return np.concatenate([below[..., :1], middle, above[..., -1:]], axis=-1), below, above


@dataclass(frozen=True)
class OrdinalLikelihood(Likelihood):
    x: Floats
    """The distinct rows of predictors, without the intercept."""
    counts: Floats
    """(distinct rows, classes)."""
    firth: bool

    @classmethod
    def of(cls, x: Floats, y: Integers, firth: bool) -> Self:
        """`y` numbers the classes from 0, with none unused."""
        _, first, rows = np.unique(x.round(13), axis=0, return_index=True, return_inverse=True)
        counts = np.zeros((len(first), y.max() + 1))
        np.add.at(counts, (rows.ravel(), y), 1)
        return cls(x[first], counts, firth)

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.counts.sum()))

    @property
    def steps(self) -> float:
        return float(self.counts.size * (self.rows.shape[2] ** 2 + 100))

    @cached_property
    def rows(self) -> Floats:
        """The gradient of each cumulative logit, (distinct rows, thresholds, parameters)."""
        count, thresholds = len(self.x), self.counts.shape[1] - 1
        slopes = np.repeat(-self.x[:, None], thresholds, axis=1)
        return np.concatenate([slopes, np.tile(np.eye(thresholds), (count, 1, 1))], axis=2)

    def start(self) -> Floats:
        shares = self.counts.sum(axis=0).cumsum()[:-1] / self.counts.sum()
        return np.append(np.zeros(self.x.shape[1]), special.logit(shares))

    def evaluate(self, points: Floats) -> Evaluation:
        counts, count, size = self.counts, *points.shape
        logits = cumulative_logits(self.x, points)
        chances, below, above = _shares(logits, points[:, self.x.shape[1] :])
        density, flat = below * above, self.rows.reshape(-1, size)
        bend, moves = density * (above - below), density[..., None] * self.rows
        scores = np.zeros((*chances.shape, size))  # the gradient of each log probability
        scores[:, :, :-1] = moves
        scores[:, :, 1:] -= moves
        scores /= chances[..., None]
        cells = scores.reshape(count, -1, size)
        loglik, score = np.log(chances).reshape(count, -1) @ counts.ravel(), counts.ravel() @ cells
        if not self.firth:
            curving = (bend * np.diff(counts / chances)).reshape(count, 1, -1)
            information = (cells.mT * counts.ravel()) @ cells + (flat.T * curving) @ flat
            return Evaluation(loglik, score, information)
        totals = counts.sum(axis=1, keepdims=True)
        information = (cells.mT * (totals * chances).reshape(count, 1, -1)) @ cells
        penalty, inverse = firth_penalty(information)
        solved = (cells @ inverse).reshape(scores.shape)
        pulls = density * np.diff(np.vecdot(solved, scores)) / 2
        pulls -= bend * np.vecdot(np.diff(solved, axis=2), self.rows)
        score += (totals * pulls).reshape(count, -1) @ flat
        return Evaluation(loglik + penalty, score, information)

    def restarts(self, maximum: Maximum) -> Floats:
        rows = self.rows.reshape(-1, len(maximum.mle))
        return firth_restarts(maximum, rows)[:FEW_RESTARTS]

    def mended(self, starts: Floats, directions: Floats) -> Floats:
        """Thresholds that are out of order take the spacing of `start`, and move together."""
        width = self.x.shape[1]
        if not (crossed := (np.diff(starts[:, width:]) <= 0).any(axis=1)).any():
            return starts
        mended, free = starts.copy(), directions.copy()
        mended[:, width:] = self.start()[width:]
        free[:, width:] = free[:, width:].mean(axis=1, keepdims=True)
        lengths = np.maximum(np.vecdot(free, directions), 1e-300)
        mended += free * (np.vecdot(starts - mended, directions) / lengths)[:, None]
        crossed &= lengths > 1e-12 * np.vecdot(directions, directions)
        return np.where(crossed[:, None], mended, starts)

    def separating_direction(self) -> Floats | None:
        """The slopes' part of a direction along which no row's own class loses."""
        rows, seen, width = self.rows.copy(), self.counts > 0, self.x.shape[1]
        rows[..., :width] *= self.scale
        found = recession_direction(np.vstack([rows[seen[:, :-1]], -rows[seen[:, 1:]]]))
        return None if found is None else found[:width]
