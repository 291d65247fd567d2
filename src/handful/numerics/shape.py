"""The shape of a sample: its outliers, its tails, and whether logs would suit it better."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from handful.core.types import Booleans, Floats
from handful.numerics.grid import EPSILON
from handful.numerics.inference import t_pvalue
from handful.numerics.means import moments

MAX_SHAPIRO_WILK = 5000


def beyond_fences(values: Floats, lower: float, upper: float) -> Booleans:
    """Tukey's rule: further from the nearer quartile than 1.5 times the distance between them."""
    margin = 1.5 * (upper - lower) + 16 * EPSILON * max(abs(lower), abs(upper))
    return np.asarray((values < lower - margin) | (values > upper + margin))


def scores(values: Floats) -> Floats:
    """Distances from the mean in sample SDs. The values must vary."""
    _, mean, variance = moments(values)
    return np.asarray((values - mean) / math.sqrt(variance))


def excess_kurtosis(standard: Floats) -> float:
    """From the plain moments of `scores`; 0 for a normal population."""
    squares = standard * standard
    return float(len(squares) * (squares @ squares) / squares.sum() ** 2 - 3)


def grubbs_pvalue(score: float, n: int) -> float:
    """At most the chance that some one of n normal values lies this many SDs from their mean."""
    share = min(n * score * score / (n - 1) ** 2, 1 - EPSILON)
    statistic = math.sqrt((n - 2) * share / (1 - share))
    return min(1.0, n * float(t_pvalue(statistic, n - 2, "two-sided")))


def log_advantage(samples: Sequence[Floats]) -> float:
    """How much better one SD for all groups fits logs than values, in log likelihood (Box & Cox).

    The values must be positive, and vary within some group.
    """
    logs = [np.log(sample) for sample in samples]
    n, total = sum(map(len, samples)), sum(float(sample.sum()) for sample in logs)
    plain, logged = (
        sum((len(sample) - 1) * moments(sample).variance for sample in scale)
        for scale in (samples, logs)
    )
    if not plain or not logged:
        return 0.0
    return (n - len(samples)) * (math.log(plain / logged) / 2 - total / n)


def shapiro_wilk(standard: Floats) -> tuple[float, float]:
    """W and its p-value for 3 to 5,000 sorted `scores`, by Royston's (1992) approximations.

    SciPy has this test, in a module that takes longer to import than `describe` does to run.
    """
    n = len(standard)
    weights = _shapiro_weights(n)
    w = min(float((weights @ standard) ** 2 / (n - 1)), 1.0)
    if n == 3:
        return w, max(6 / math.pi * (math.asin(math.sqrt(w)) - math.pi / 3), EPSILON)
    value = math.log(max(1 - w, 1e-300))
    if n <= 11:
        value = -math.log(max(0.459 * n - 2.273 - value, 1e-300))
        mean = polyval(n, [0.544, -0.39978, 0.025054, -0.0006714])
        log_sd = polyval(n, [1.3822, -0.77857, 0.062767, -0.0020322])
    else:
        mean = polyval(math.log(n), [-1.5861, -0.31082, -0.083751, 0.0038915])
        log_sd = polyval(math.log(n), [-0.4803, -0.082676, 0.0030302])
    return w, max(float(special.ndtr((mean - value) / math.exp(log_sd))), 1e-300)


_END_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def _shapiro_weights(n: int) -> Floats:
    weights = special.ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    weights /= np.linalg.norm(weights)
    if n > 3:
        ends = 2 if n > 5 else 1
        for place in range(ends):
            weights[place] -= polyval(n**-0.5, _END_CORRECTIONS[place])
            weights[-1 - place] = -weights[place]
        middle = weights[ends:-ends]
        middle *= math.sqrt((1 - 2 * weights[:ends] @ weights[:ends]) / (middle @ middle))
    return np.asarray(weights)


def normal_density(x: Floats, mean: float = 0.0, sd: float = 1.0) -> Floats:
    return np.asarray(np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi)))
