"""A likelihood and its maximum.

A model gives `evaluate`, and gets maximisation here and profiles in `profile`. Searches run in
batches: `points` always has a row of parameters for each. A deviance is -2 log-likelihood.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers
from handful.numerics.newton import BestOfRivals, Goal, search

LOWER = 2e-6
"""The fall in deviance that makes a maximum count as another one."""
_RESTART_STEPS = 1e7


class Evaluation(NamedTuple):
    """For each point. A log-likelihood of -inf or NaN marks one outside the model's domain."""

    loglik: Floats
    score: Floats
    information: Floats


class Best(NamedTuple):
    """For each search. The deviance is infinite if it found nothing."""

    points: Floats
    deviances: Floats


class Likelihood:
    df: float | None = None
    """The error degrees of freedom if there is a dispersion to estimate: F replaces chi-squared."""
    firth = False
    """Whether it has Firth's penalty."""
    requires_finite_mle = True
    """False if it may level off, in which case estimates stand and limits can be infinite."""
    linear: Integers = np.empty(0, dtype=np.int64)
    """The parameters that `solved` sets, such as a curve's plateaus."""
    tolerance, limit_tolerance = 1e-12, 1e-6
    """The fall in deviance still to come, in dispersions, at which a fit or a limit is done."""

    @property
    def resolution(self) -> float:
        """All that rounding leaves of an exact fit's deviance."""
        return 0.0

    @property
    def learns_curvature(self) -> bool:
        """Whether `information` lacks part of the curvature, which searches then learn."""
        return self.firth

    @property
    def scale(self) -> float:
        """The size of an ordinary parameter."""
        return 1.0

    @property
    def steps(self) -> float:
        """Roughly the arithmetic in one evaluation."""
        return 1e4

    def evaluate(self, points: Floats) -> Evaluation:
        raise NotImplementedError

    def start(self) -> Floats:
        raise NotImplementedError

    def solved(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """With the `linear` parameters at their best: the points, deviances and those parameters'
        inverse information."""
        raise NotImplementedError

    def strides(self, points: Floats) -> Floats:
        """For each parameter, a change that is large but not absurd."""
        return 4 * self.scale + np.abs(points)

    def rounding(self, deviances: Floats) -> Floats:
        return 1e-13 * np.abs(deviances)

    def dispersion(self, deviances: Floats) -> Floats:
        return np.ones_like(deviances)

    def information(self, point: Floats) -> Floats:
        return np.asarray(self.evaluate(point[None]).information[0])

    def curvatures(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """Each parameter's scale, and the information's eigenvalues and vectors in those units."""
        information = self.information(point)
        scales = np.sqrt(np.maximum(information.diagonal(), 1e-200))
        return scales, *np.linalg.eigh(information / scales / scales[:, None])

    def restarts(self, maximum: "Maximum") -> Floats:
        """Scattered starts, if there may be several local maxima."""
        return np.empty((0, len(maximum.mle)))

    def mended(self, starts: Floats, directions: Floats) -> Floats:
        """Moved into the model's domain, keeping their products with their directions."""
        return starts

    def maximize(
        self, starts: Floats, directions: Floats | None = None, held: Booleans | None = None
    ) -> Best:
        """Keeping each start's product with its direction; or else as rivals, of which only the
        best counts, keeping any `held` parameters."""
        lines = np.zeros_like(starts) if directions is None else directions
        starts = self.mended(starts, lines)
        goal = (BestOfRivals if directions is None else Goal)(self, lines, starts)
        found = search(goal, starts, held)
        endless = ~found.converged & (directions is None and self.requires_finite_mle)
        return Best(found.points, np.where(endless, np.inf, found.deviances))


@dataclass(frozen=True)
class Maximum:
    likelihood: Likelihood
    mle: Floats
    deviance: float
    from_restart: bool = False
    """Whether the first search ended on a lower local maximum."""

    @cached_property
    def dispersion(self) -> float:
        return float(self.likelihood.dispersion(np.array(self.deviance)))

    @cached_property
    def covariance(self) -> Floats:
        return self.bounded_covariance(1e-16)

    def bounded_covariance(self, least: float) -> Floats:
        """A direction in which the likelihood is flat is given the `least` relative curvature."""
        scales, curvatures, axes = self._curvatures
        root = axes / np.sqrt(np.maximum(curvatures, least)) / scales[:, None]
        return np.asarray(self.dispersion * root @ root.T)

    @property
    def is_regular(self) -> bool:
        """Whether the likelihood curves in every direction."""
        scales, curvatures, _ = self._curvatures
        return bool(curvatures.min() > 1e-14 and scales.min() > 1e-50)

    def errors(self, directions: Floats) -> Floats:
        return np.asarray(np.sqrt(np.vecdot(directions @ self.covariance, directions)))

    def statistic(self, deviances: Floats | float) -> Floats:
        """The likelihood-ratio statistic; with a dispersion, F times its numerator's df."""
        return np.maximum((deviances - self.deviance) / self.dispersion, 0.0)

    def ceiling(self, root: float) -> float:
        """The deviance at which the statistic reaches the square of `root`."""
        return self.deviance + root**2 * self.dispersion

    def restarts(self, searches: int) -> Floats:
        """As many of the likelihood's restarts as each of so many searches can afford."""
        return self._restarts[: int(_RESTART_STEPS / (searches * self.likelihood.steps))]

    def likelihood_ratio(self, held: Booleans) -> float:
        """The statistic for the `held` parameters being zero."""
        starts = np.vstack([0 * self.mle, self.mle, self.restarts(1)]) * ~held
        if (least := self.likelihood.maximize(starts, held=held).deviances.min()) == np.inf:
            raise too_flat()
        return float(self.statistic(least))

    @cached_property
    def _curvatures(self) -> tuple[Floats, Floats, Floats]:
        return self.likelihood.curvatures(self.mle)

    @cached_property
    def _restarts(self) -> Floats:
        return self.likelihood.restarts(self)


def find_maximum(likelihood: Likelihood) -> Maximum | None:
    """None if the likelihood only levels off, as it does when classes are separated."""
    (mle,), (deviance,) = likelihood.maximize(likelihood.start()[None])
    if deviance == np.inf:
        return None
    first = Maximum(likelihood, mle, float(deviance))
    if len(restarts := first.restarts(1)):
        points, deviances = likelihood.maximize(restarts)
        if deviances[best := deviances.argmin()] < deviance - LOWER * first.dispersion:
            return Maximum(likelihood, points[best], float(deviances[best]), from_restart=True)
    return first


def too_flat() -> HandfulError:
    return HandfulError(
        "The likelihood is too flat to search: these data say too little about so many "
        "coefficients. Use fewer terms, or merge rare classes."
    )
