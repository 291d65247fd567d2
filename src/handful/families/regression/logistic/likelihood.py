"""Logistic regression for two or more classes, by maximum likelihood or Firth's (1993) penalty.

Coordinates are those of the design's `Basis`, and run class by class after the baseline.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.types import Booleans, Floats, Integers
from handful.models.basis import Basis
from handful.numerics.firth import firth_restarts
from handful.numerics.likelihood import Best, Evaluation, Likelihood, Maximum


@dataclass(frozen=True)
class LogisticLikelihood(Likelihood):
    basis: Basis
    y: Integers
    classes: int
    firth: bool

    @property
    def size(self) -> int:
        return (self.classes - 1) * self.basis.rank

    @property
    def scale(self) -> float:
        """The kernel's coefficients are the coordinates over this, which makes them near 1."""
        return math.sqrt(len(self.y))

    @property
    def steps(self) -> float:
        return float(len(self.y) * (self.size**2 + 30 * self.classes) + self.size**3)

    @cached_property
    def columns(self) -> Floats:
        return np.multiply(self.basis.q.T, self.scale, order="C")

    def start(self) -> Floats:
        return np.zeros(self.size)

    def evaluate(self, points: Floats) -> Evaluation:
        from handful.families.regression.logistic.likelihood_kernel import evaluate

        (count, size), n = points.shape, len(self.y)
        data = self.columns, self.y, np.ones(n), self.firth
        scores, information = np.empty((count, size)), np.empty((count, size, size))
        by_row, inverse = np.zeros((2, self.classes, n)), np.zeros((size, size))
        each = zip(np.divide(points, self.scale, order="C"), scores, information, strict=True)
        logliks = [evaluate(*data, beta, by_row, score, own, inverse) for beta, score, own in each]
        return Evaluation(np.array(logliks), scores / self.scale, information / n)

    def maximize(
        self,
        starts: Floats,
        directions: Floats | None = None,
        held: Booleans | None = None,
        counts: Floats | None = None,
    ) -> Best:
        """Compiled, since bootstraps and audits make thousands of fits. `counts` weight rows."""
        from handful.families.regression.logistic.likelihood_kernel import maximize

        size, n = self.size, len(self.y)
        betas, logliks = np.divide(starts, self.scale, order="C"), np.empty(len(starts))
        data = self.columns, self.y, np.ones((1, n)) if counts is None else counts, self.firth
        held = np.zeros(size, dtype=bool) if held is None else held
        lines = np.zeros((0, size)) if directions is None else np.ascontiguousarray(directions)
        room = np.zeros((2, self.classes, n)), np.zeros((4, size, size)), np.zeros((4, size))
        maximize(*data, held, lines, betas, logliks, *room)
        return Best(betas * self.scale, -2 * logliks)

    def restarts(self, maximum: Maximum) -> Floats:
        return firth_restarts(maximum, self.basis.q, len(self.y))

    def refit(self, counts: Floats, start: Floats) -> Floats:
        """NaN where there is no maximum, or the counts leave a coefficient undetermined."""
        fits, deviances = self.maximize(np.tile(start, (len(counts), 1)), counts=counts)
        return np.where(deviances[:, None] < math.inf, fits, np.nan)


def log_odds(directions: Floats, coordinates: Floats) -> Floats:
    """Of each class against the baseline, (..., rows, classes), for coordinates (..., size)."""
    by_class = coordinates.reshape(*coordinates.shape[:-1], -1, directions.shape[1])
    others = directions @ by_class.swapaxes(-1, -2)
    return np.concatenate([np.zeros((*others.shape[:-1], 1)), others], axis=-1)


def class_logits(directions: Floats, coordinates: Floats) -> Floats:
    """The log odds of each class against all the others."""
    scores = log_odds(directions, coordinates)
    rivals = [np.delete(scores, own, axis=-1) for own in range(scores.shape[-1])]
    pooled: Floats = np.stack([np.logaddexp.reduce(rest, axis=-1) for rest in rivals], axis=-1)
    return scores - pooled


def probabilities(directions: Floats, coordinates: Floats, without: int | None = None) -> Floats:
    """Of each class, (..., rows, classes); or given that the class is not `without`."""
    scores = log_odds(directions, coordinates)
    if without is not None:
        scores[..., without] = -np.inf
    by_class = scores.T.copy()  # reducing along a short last axis is slow
    weights: Floats = np.exp(by_class - by_class.max(axis=0))
    weights /= weights.sum(axis=0)
    return weights.T
