"""Standard errors and tests for one mean and for the difference of two, along the last axis."""

from typing import NamedTuple

import numpy as np

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Floats, Numbers
from handful.numerics.grid import EPSILON
from handful.numerics.inference import critical_value, one_sided, t_pvalue


class Moments(NamedTuple):
    """All that a t test needs to know about a sample."""

    n: Numbers
    mean: Numbers
    variance: Numbers


class Estimate(NamedTuple):
    """The first three arguments of `t_inference`."""

    value: Numbers
    standard_error: Numbers
    df: Numbers


def moments(values: Floats, magnitude: Numbers = None) -> Moments:
    """Size, mean and variance. A variance that is only rounding noise is exactly 0.

    For differences, `magnitude` is the size of the values that were subtracted.
    """
    n = values.shape[-1]
    first = values[..., 0]
    # Measured from the first value, a constant sample is exactly 0 and an offset costs no digits.
    offsets = values - values[..., :1]
    shift = np.add.reduce(offsets, axis=-1) / n
    offsets -= shift[..., None]
    variance = np.vecdot(offsets, offsets) / max(n - 1, 1)
    mean = first + shift
    noise = 2 * EPSILON * (abs(mean) if magnitude is None else magnitude)
    return Moments(n, mean, variance * (variance > noise * noise))


def one_mean(sample: Moments) -> Estimate:
    """Student (1908)."""
    return Estimate(sample.mean, (sample.variance / sample.n) ** 0.5, sample.n - 1)


def welch_difference(x: Moments, y: Moments) -> Estimate:
    """Welch (1947), with Satterthwaite's degrees of freedom."""
    x_part, y_part = x.variance / x.n, y.variance / y.n
    total = x_part + y_part
    df = 1 / ((x_part / total) ** 2 / (x.n - 1) + (y_part / total) ** 2 / (y.n - 1))
    return Estimate(x.mean - y.mean, total**0.5, df)


def hsu_scheffe_difference(x: Moments, y: Moments) -> Estimate:
    """Welch's t on the smaller group's df, which holds its level for any two normal variances."""
    return welch_difference(x, y)._replace(df=np.minimum(x.n, y.n) - 1)


def pooled_variance(x: Moments, y: Moments) -> Numbers:
    return ((x.n - 1) * x.variance + (y.n - 1) * y.variance) / (x.n + y.n - 2)


def pooled_difference(x: Moments, y: Moments) -> Estimate:
    """Student's two-sample t, which takes the two variances to be equal."""
    variance = pooled_variance(x, y) * (1 / x.n + 1 / y.n)
    return Estimate(x.mean - y.mean, variance**0.5, x.n + y.n - 2)


def skewness(values: Floats) -> Numbers:
    """The adjusted sample skewness, G1. Needs three values that are not all equal."""
    n, mean, variance = moments(values)
    scores = (values - mean[..., None]) / np.sqrt(variance)[..., None]
    return n / ((n - 1) * (n - 2)) * np.vecdot(scores * scores, scores)


def adjusted_t(values: Floats, options: Options) -> Inference:
    """On each side, the more cautious of Student's t and Willink's (2005) transformation of it."""
    mean, standard_error, df = one_mean(moments(values))
    n = df + 1
    skew = skewness(values) / (6 * n**0.5) if n > 2 else 0.0 * mean
    low = high = pvalue = statistic = None
    if options.null is not None:
        t = (mean - options.null) / standard_error
        transformed = _willink(np.clip(t, -1e100, 1e100), skew)  # so that its cube stays finite
        least, most = np.minimum(t, transformed), np.maximum(t, transformed)
        statistic = {"greater": least, "less": most}.get(
            options.alternative, np.clip(0.0, least, most)
        )
        pvalue = t_pvalue(statistic, df, options.alternative)
    if options.tail:
        quantile = critical_value(df, options.tail)
        low, high = one_sided(
            mean - standard_error * np.maximum(quantile, _willink_inverse(quantile, skew)),
            mean - standard_error * np.minimum(-quantile, _willink_inverse(-quantile, skew)),
            options.alternative,
        )
    return Inference(mean, low, high, pvalue, statistic, df)


# Willink's cubic has the slope (1 + 2 skew t)**2. Where that nears 0 a limit runs far from the
# data, so past this slope the curve continues along its tangent.
_LEAST_SLOPE = 2 / 3
_TANGENT_FROM = (_LEAST_SLOPE**0.5 - 1) / 2  # in skew * t


def _willink(t: Numbers, skew: Numbers) -> Numbers:
    curved = t * _TANGENT_FROM / np.minimum(skew * t, _TANGENT_FROM)
    cubic = curved + skew + 2 * skew * curved**2 + 4 / 3 * skew**2 * curved**3
    return cubic + _LEAST_SLOPE * (t - curved)


def _willink_inverse(value: Numbers, skew: Numbers) -> Numbers:
    """On the curve, (cbrt(1 + 6a(r - a)) - 1) / 2a, rearranged so that it holds at a = 0."""
    shifted, edge = value - skew, (_LEAST_SLOPE**1.5 - 1) / 6
    curved = shifted * edge / np.minimum(skew * shifted, edge)
    root = np.cbrt(1 + 6 * skew * curved)
    return 3 * curved / (root * root + root + 1) + (shifted - curved) / _LEAST_SLOPE
