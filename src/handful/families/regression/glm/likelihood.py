"""Poisson and binomial likelihoods on their canonical links, with or without Firth's penalty."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.types import Booleans, Floats
from handful.families.regression.separation import recession_direction
from handful.models.basis import Basis
from handful.numerics.firth import firth_penalty, firth_restarts, graded_penalty
from handful.numerics.likelihood import Evaluation, Likelihood, Maximum


class RowMoments(NamedTuple):
    """Of each row's count."""

    loglik: Floats
    """Less that of a perfect fit, so minus half the deviance."""
    mean: Floats
    variance: Floats
    skew: Floats | float
    """The third cumulant over the second."""


@dataclass(frozen=True)
class CountLikelihood(Likelihood):
    q: Floats
    y: Floats
    sizes: Floats
    """Each row's exposure, or number of trials."""
    firth: bool
    inflation: float = 1.0
    """The dispersion by which tests and intervals are scaled, with `df` if it was estimated."""
    df: float | None = None

    def moments(self, predictors: Floats) -> RowMoments:
        raise NotImplementedError

    def log_variances(self, predictors: Floats) -> Floats:
        raise NotImplementedError

    @property
    def empirical(self) -> Floats:
        """Each row's own linear predictor, kept finite."""
        raise NotImplementedError

    @property
    def full(self) -> Booleans:
        """The rows whose count could be no higher."""
        return np.zeros(len(self.y), dtype=bool)

    @property
    def scale(self) -> float:
        return math.sqrt(len(self.y))

    @property
    def steps(self) -> float:
        return float(len(self.y) * (self.q.shape[1] ** 2 + 100) + self.q.shape[1] ** 3)

    def dispersion(self, deviances: Floats) -> Floats:
        return np.full_like(deviances, self.inflation)

    def evaluate(self, points: Floats) -> Evaluation:
        q, rows = self.q, self.moments(points @ self.q.T)
        loglik, residuals = rows.loglik.sum(axis=1), self.y - rows.mean
        information = (q.T * rows.variance[:, None]) @ q
        if self.firth:
            penalty, inverse = firth_penalty(information)
            leverages = rows.variance * np.vecdot(q @ inverse, q)
            # A large dispersion puts limits where an empty group's rate is lost in rounding.
            condition = np.linalg.trace(information) * np.linalg.trace(inverse)
            far = (penalty == -np.inf) | (condition > 1e7)
            if far.any():
                penalty[far], leverages[far] = graded_penalty(
                    q, self.log_variances(points[far] @ q.T)
                )
            loglik += penalty
            residuals += leverages * rows.skew / 2
        return Evaluation(loglik, residuals @ q, information)

    def start(self) -> Floats:
        """Weighted least squares on the empirical predictors."""
        weighted = self.q.T * self.moments(self.empirical).variance
        return np.asarray(np.linalg.solve(weighted @ self.q, weighted @ self.empirical))

    def separating_direction(self, basis: Basis) -> Floats | None:
        """One that lowers only empty rows and raises only full ones."""
        q, empty = basis.q * self.scale, self.y == 0
        if np.linalg.matrix_rank(q[~(empty | self.full)], 1e-7) == basis.rank:
            return None
        return recession_direction(np.vstack([q[~empty], -q[~self.full]]))


@dataclass(frozen=True)
class PoissonLikelihood(CountLikelihood):
    @cached_property
    def empirical(self) -> Floats:
        return np.asarray(np.log(self._positive / self.sizes))

    @cached_property
    def _positive(self) -> Floats:
        return np.maximum(self.y, 0.5)

    def moments(self, predictors: Floats) -> RowMoments:
        excess = predictors - self.empirical  # measured from the data, to keep digits
        mean = self._positive * np.exp(excess)
        return RowMoments(
            np.where(self.y, self.y * (excess - np.expm1(excess)), -mean), mean, mean, 1
        )

    def log_variances(self, predictors: Floats) -> Floats:
        return predictors + np.log(self.sizes)

    def restarts(self, maximum: Maximum) -> Floats:
        return firth_restarts(maximum, self.q, self.y.sum(), np.log(self.sizes))


@dataclass(frozen=True)
class BinomialLikelihood(CountLikelihood):
    @cached_property
    def empirical(self) -> Floats:
        return np.asarray(special.logit((self.y + 0.5) / (self.sizes + 1)))

    @property
    def full(self) -> Booleans:
        return np.asarray(self.y == self.sizes)

    def moments(self, predictors: Floats) -> RowMoments:
        logs, others = special.log_expit(predictors), special.log_expit(-predictors)
        chance, rest = np.exp(logs), np.exp(others)
        loglik = self.y * logs + (self.sizes - self.y) * others - self._saturated
        return RowMoments(loglik, self.sizes * chance, self.sizes * chance * rest, rest - chance)

    def log_variances(self, predictors: Floats) -> Floats:
        return np.asarray(2 * special.log_expit(predictors) - predictors + np.log(self.sizes))

    @cached_property
    def _saturated(self) -> Floats:
        counts = self.y, self.sizes - self.y
        return np.asarray(sum(special.xlogy(count, count / self.sizes) for count in counts))

    def restarts(self, maximum: Maximum) -> Floats:
        return firth_restarts(maximum, self.q, self.sizes.sum())
