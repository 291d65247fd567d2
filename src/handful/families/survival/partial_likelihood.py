"""Cox's partial likelihood, with Efron's rule for ties and, if wanted, Firth's penalty."""

import math

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.families.survival.risk_sets import RiskSets
from handful.numerics.firth import FEW_RESTARTS, firth_penalty, firth_restarts
from handful.numerics.likelihood import Evaluation, Likelihood, Maximum, find_maximum

MAX_VALUES = 5e7
"""Rows times the square of the number of coefficients."""


class PartialLikelihood(Likelihood):
    """`columns` are centred and of length 1, as a `Basis` has them."""

    def __init__(self, columns: Floats, risks: RiskSets, firth: bool) -> None:
        (n, self.size), self.firth = columns.shape, firth
        if n * self.size**2 > MAX_VALUES:
            raise HandfulError(
                f"Cox's model with {self.size:,} coefficients on {n:,} rows is past the limit. "
                "Use fewer terms."
            )
        # A row of no weight comes first, so that running totals start from 0.
        self.x = x = np.vstack([np.zeros(self.size), columns[risks.order]])
        products = (x[:, :, None] * x[:, None]).reshape(n + 1, -1)
        self.moments = np.column_stack([np.arange(n + 1) > 0, x, products])
        # Each of d tied events has its own risk set, in which all d count for less (Efron 1977).
        own = np.repeat(np.arange(len(risks.events)), risks.events)
        earlier = np.arange(len(own)) - (risks.events.cumsum() - risks.events)[own]
        self.shares = (earlier / risks.events[own])[:, None] if earlier.any() else None
        self.starts = risks.starts[own] if risks.starts.any() else None
        self.first_events, self.stops = risks.first_events[own], risks.stops[own]
        self.total = x[1 + self.first_events + earlier].sum(axis=0)

    @property
    def scale(self) -> float:
        return math.sqrt(len(self.x))

    @property
    def steps(self) -> float:
        return 10.0 * self.moments.size

    def start(self) -> Floats:
        return np.zeros(self.size)

    def evaluate(self, points: Floats) -> Evaluation:
        size, logs = self.size, points @ self.x.T
        top = logs.max(axis=1, keepdims=True)
        weights = np.exp(logs - top)[..., None]
        sums = self._over_risk_sets(weights * self.moments)
        totals = sums[..., :1]
        means, squares = sums[..., 1 : size + 1] / totals, sums[..., size + 1 :] / totals
        covariances = squares.reshape(*means.shape, size) - means[..., None] * means[:, :, None]
        loglik = points @ self.total - (np.log(totals[..., 0]) + top).sum(axis=1)
        score, information = self.total - means.sum(axis=1), covariances.sum(axis=1)
        if self.firth:
            penalty, inverse = firth_penalty(information)
            # The penalty's slope is half the third central moments, summed against the inverse.
            flat = inverse.reshape(len(points), -1, 1)
            third = self._over_risk_sets(weights * (self.moments[:, size + 1 :] @ flat) * self.x)
            third = third / totals - means * (squares @ flat)
            third -= 2 * np.vecdot(covariances, (means @ inverse)[:, :, None])
            loglik = loglik + penalty
            score += third.sum(axis=1) / 2
        return Evaluation(np.where(loglik < np.inf, loglik, -np.inf), score, information)

    def restarts(self, maximum: Maximum) -> Floats:
        return firth_restarts(maximum, self.x[1:], len(self.stops))[:FEW_RESTARTS]

    def _over_risk_sets(self, values: Floats) -> Floats:
        running = values.cumsum(axis=1)
        sums = running.take(self.stops, axis=1)
        if self.shares is not None:
            sums -= self.shares * (sums - running.take(self.first_events, axis=1))
        return sums if self.starts is None else sums - running.take(self.starts, axis=1)

    def maximum(self) -> Maximum | None:
        """None if the risk sets leave a coefficient undetermined, or its estimate is infinite."""
        if not len(self.stops) or self._is_flat(self.information(self.start())):
            return None
        found = find_maximum(self)
        if found is None or self.firth:
            return found
        # A search for an infinite estimate can stall where weights underflow, with far to go.
        with np.errstate(all="ignore"):
            _, (score,), (information,) = self.evaluate(found.mle[None])
        if self._is_flat(information):
            return None
        return None if np.ptp(self.x @ np.linalg.solve(information, score)) > 0.01 else found

    def _is_flat(self, information: Floats) -> bool:
        return bool(np.linalg.eigvalsh(np.nan_to_num(information))[0] * len(self.x) < 1e-9)
