"""Log time as a linear predictor plus a scaled error, with censoring on either side."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.types import Floats, Integers, Numbers
from handful.numerics.likelihood import Evaluation, Likelihood

_FAR_OUT = 5.0  # in units of the scale


class RowTerms(NamedTuple):
    """What each row adds to the log-likelihood, its slope in z, and minus its curvature."""

    value: Floats
    slope: Floats
    curvature: Floats


class LogTimeErrors(NamedTuple):
    """The distribution of standardised log time."""

    terms: Callable[[Floats, Integers], RowTerms]
    quantile: Callable[[Numbers], Numbers]
    survival: Callable[[Numbers], Numbers]
    spread_name: str
    spread_power: int
    """The coefficient of that name is the errors' scale to this power."""
    centre: str
    """The quantile at which the error is zero."""


def _normal_terms(z: Floats, sides: Integers) -> RowTerms:
    density, tail = -(z * z + math.log(2 * math.pi)) / 2, special.log_ndtr(-sides * z)
    slope = np.where(sides == 0, -z, -sides * np.exp(density - tail))
    return RowTerms(
        np.where(sides == 0, density, tail), slope, np.where(sides == 0, 1.0, slope * (slope + z))
    )


def _normal_survival(z: Numbers) -> Numbers:
    return special.ndtr(-z)


def _extreme_terms(z: Floats, sides: Integers) -> RowTerms:
    hazard, seen = np.exp(z), sides == 0
    later = RowTerms(seen * z - hazard, seen - hazard, hazard)
    if sides.min() >= 0:
        return later
    slope = hazard / np.expm1(hazard)
    earlier = np.log(-np.expm1(-hazard)), slope, slope * (slope + hazard - 1)
    return RowTerms(*np.where(sides < 0, earlier, later))


def _extreme_quantile(share: Numbers) -> Numbers:
    return np.log(-np.log1p(-share))


def _extreme_survival(z: Numbers) -> Numbers:
    return np.exp(-np.exp(np.minimum(z, 100)))


NORMAL = LogTimeErrors(_normal_terms, special.ndtri, _normal_survival, "sigma", 1, "median")
EXTREME_VALUE = LogTimeErrors(
    _extreme_terms, _extreme_quantile, _extreme_survival, "shape", -1, "characteristic life"
)


@dataclass(frozen=True)
class LifetimeLikelihood(Likelihood):
    """The parameters are coordinates on `columns`, then the log of the errors' scale."""

    errors: LogTimeErrors
    columns: Floats
    logs: Floats
    sides: Integers

    @property
    def learns_curvature(self) -> bool:
        """The information omits terms that vanish at the maximum, and so is never indefinite."""
        return True

    @property
    def steps(self) -> float:
        return float(len(self.logs) * (self.columns.shape[1] ** 2 + 60))

    def start(self) -> Floats:
        coordinates = self.logs @ self.columns
        spread = max(float(np.abs(self.logs - self.columns @ coordinates).max()), 1e-3)
        return np.append(coordinates, math.log(spread))

    def mended(self, starts: Floats, directions: Floats) -> Floats:
        """Where the scale is free, widen it until no row is far out in a tail."""
        farthest = np.abs(self.logs - starts[:, :-1] @ self.columns.T).max(axis=1)
        least = np.where(directions[:, -1], -np.inf, np.log(farthest / _FAR_OUT + 1e-300))
        return np.column_stack([starts[:, :-1], np.maximum(starts[:, -1], least)])

    def evaluate(self, points: Floats) -> Evaluation:
        scales, events = np.exp(points[:, -1:]), np.count_nonzero(self.sides == 0)
        z = (self.logs - points[:, :-1] @ self.columns.T) / scales
        with np.errstate(all="ignore"):
            value, slope, curvature = self.errors.terms(z, self.sides)
        falls = np.concatenate([self.columns / scales[..., None], z[..., None]], axis=-1)
        score = -(slope[:, None] @ falls)[:, 0]
        information = falls.mT @ (curvature[..., None] * falls)
        score[:, -1] -= events
        information[:, -1, -1] += events
        return Evaluation(value.sum(axis=1) - events * points[:, -1], score, information)
