"""A Poisson count, as a family for `discrete`."""

import math
from dataclasses import dataclass

from scipy import special

from handful.exact.counts.discrete import UNBOUNDED


@dataclass(frozen=True)
class Poisson:
    """The distributions of a count, by the logarithm of its mean."""

    low: int = 0
    high: int = UNBOUNDED

    def log_weight(self, count: int) -> float:
        return -math.lgamma(count + 1)

    def at_most(self, count: int, theta: float) -> float:
        return 0.0 if count < 0 else float(special.gammaincc(count + 1, math.exp(theta)))

    def at_least(self, count: int, theta: float) -> float:
        return 1.0 if count <= 0 else float(special.gammainc(count, math.exp(theta)))
