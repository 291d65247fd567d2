"""Which values of a statistic count as at least as extreme as the observed one.

Ties count. Two-sided, a value is as extreme if it lies as far from the null distribution's centre.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handful.core.types import Alternative, Booleans, Floats, Numbers

# Two-sided rules. Any other names the outcomes whose probabilities are summed.
BY_DISTANCE = "distance from the mean under permutation"
DOUBLED = "twice the smaller tail"
DOUBLED_MID_P = f"{DOUBLED}, counting half of the observed outcome"
SIDES: dict[Alternative, tuple[int, ...]] = {"greater": (1,), "less": (-1,), "two-sided": (1, -1)}


def directed(values: Numbers, alternative: Alternative, out: Floats | None = None) -> Numbers:
    """Centred values, turned so that larger means more extreme."""
    if alternative == "greater":
        return values
    return (np.abs if alternative == "two-sided" else np.negative)(values, out=out)


class Tails(NamedTuple):
    """Values up to `low`, and from `high` on, are at least as extreme as the observed one."""

    low: float
    high: float

    @property
    def everything(self) -> bool:
        return self.low >= self.high

    def hold(self, values: Floats) -> Booleans:
        """Whether each value lies in a tail. An undefined one does, which keeps the test valid."""
        lower = values <= self.low if self.low > -math.inf else False
        upper = values >= self.high if self.high < math.inf else False
        return np.isnan(values) | lower | upper


def tails_beyond(
    observed: float, centre: float, tolerance: float, alternative: Alternative
) -> Tails:
    """Values within `tolerance` of each other tie."""
    if alternative == "greater":
        return Tails(-math.inf, observed - tolerance)
    if alternative == "less":
        return Tails(observed + tolerance, math.inf)
    distance = abs(observed - centre) - tolerance
    return Tails(centre - distance, centre + distance)


@dataclass(frozen=True)
class NullDistribution:
    """A statistic under each permutation tried, the observed one included."""

    values: Floats
    alternative: Alternative = "greater"
    tolerance: float = 0.0
    centre: float = 0.0
    weights: Floats | None = None
    """How many permutations each value stands for, if not one."""

    def pvalue(self, observed: float) -> float:
        tails = tails_beyond(observed, self.centre, self.tolerance, self.alternative)
        extreme = tails.hold(self.values)
        if self.weights is None:
            return max(1, int(np.count_nonzero(extreme))) / len(extreme)
        return min(1.0, float(self.weights @ extreme / self.weights.sum()))

    def smallest_pvalue(self) -> float:
        """The p-value of the most extreme permutation."""
        scores = np.fmax(directed(self.values - self.centre, self.alternative), -np.inf)
        place = scores.argmax()
        if math.isinf(scores[place]):
            return float(np.mean(np.isnan(self.values) | (scores == scores[place])))
        return self.pvalue(float(self.values[place]))


def finite_mean(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else 0.0


def rejection_limit(alpha: float) -> float:
    """The largest p that rejects. The margin keeps 1/20 at the 5% level despite rounding."""
    return alpha * (1 + 1e-12)


def rejection_count(alpha: float, total: float) -> float:
    """The most permutations of this `total` that may be as extreme as the data, yet reject."""
    limit = rejection_limit(alpha * total)
    return math.floor(limit) if limit < 2**53 else limit
