"""t tests of many outcomes at once. Rows are units, columns are outcomes, and NaN is a gap.

An outcome that cannot be tested has NaN for its p-value and interval.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.polynomial import chebyshev

from handful.core.options import Options
from handful.core.types import Floats, Numbers
from handful.families.screening.moderated import moderate
from handful.numerics.grid import EPSILON
from handful.numerics.inference import critical_value, one_sided, t_inference
from handful.numerics.means import Estimate, Moments, hsu_scheffe_difference, welch_difference

_DEGREE = 24


def column_moments(values: Floats, magnitude: Floats | None = None) -> Moments:
    """`moments` for each column, without its gaps."""
    gaps = np.isnan(values)
    n = len(values) - gaps.sum(axis=0)
    origin = np.fmin.reduce(values, axis=0)
    offsets = values - origin
    offsets[gaps] = 0
    shift = offsets.sum(axis=0) / np.maximum(n, 1)
    offsets -= shift
    offsets[gaps] = 0
    variance = np.einsum("ij,ij->j", offsets, offsets) / np.maximum(n - 1, 1)
    mean = origin + shift
    noise = 2 * EPSILON * (mean if magnitude is None else magnitude)
    return Moments(n, mean, variance * (variance > noise * noise))


def _unpooled(formula: Callable[[Moments, Moments], Estimate], x: Moments, y: Moments) -> Estimate:
    """Needs two values in each group, and some variation in one."""
    with np.errstate(divide="ignore", invalid="ignore"):
        difference, error, df = formula(x, y)
    testable = (x.n > 1) & (y.n > 1) & (error > 0)
    return Estimate(difference, np.where(testable, error, np.nan), np.where(testable, df, np.nan))


welch = partial(_unpooled, welch_difference)
hsu_scheffe = partial(_unpooled, hsu_scheffe_difference)


def pooled(*samples: Moments) -> Estimate:
    """Student's t, for one sample or two. Needs a value in each, and one more."""
    return _means(samples, *within_groups(samples))


def moderated(*samples: Moments) -> Estimate:
    """Student's t with each variance shrunk towards the others'."""
    return _means(samples, *moderate(*within_groups(samples)))


def within_groups(samples: Sequence[Moments]) -> tuple[Floats, Floats]:
    """The pooled variance, and its degrees of freedom."""
    each = [np.maximum(sample.n - 1, 0) for sample in samples]
    squares = sum(df * sample.variance for df, sample in zip(each, samples, strict=True))
    df = sum(each[1:], each[0])
    return squares / np.maximum(df, 1), df


def _means(samples: Sequence[Moments], variance: Floats, df: Floats) -> Estimate:
    testable = (samples[0].n > 0) & (samples[-1].n > 0) & (df > 0)
    error = np.sqrt(variance * sum(1 / np.maximum(sample.n, 1) for sample in samples))
    value = samples[0].mean - sum(sample.mean for sample in samples[1:])
    return Estimate(value, np.where(testable, error, np.nan), np.where(testable, df, np.nan))


def t_columns(estimate: Estimate, options: Options) -> dict[str, Numbers]:
    """`t_inference` for thousands of outcomes, with NaN where there is no standard error."""
    difference, error, df = estimate
    error, df = np.where(error > 0, (error, df), np.nan)
    tests = t_inference(difference, error, df, options.null or 0.0, options.alternative, None)
    low = high = None
    if options.tail is not None:
        margin = error * _critical_values(df, options.tail)
        ends = one_sided(difference - margin, difference + margin, options.alternative)
        low, high = (np.where(np.isnan(error), np.nan, end) for end in ends)
    return {
        "estimate": difference,
        "low": low,
        "high": high,
        "pvalue": tests.pvalue,
        "standard_error": error,
        "statistic": tests.statistic,
        "df": df,
    }


def _critical_values(df: Floats, tail: float) -> Floats:
    """Inverting t costs more than all the rest, but the answer is very smooth in 1 / df."""
    if np.fmin.reduce(df) == (shared := np.fmax.reduce(df)):
        return np.full(len(df), critical_value(shared, tail))
    if not 1e-6 < tail < 0.4 or np.fmin.reduce(df) < 1:  # the series spans df from 1 up
        return np.asarray(critical_value(df, tail))
    series = chebyshev.chebinterpolate(lambda u: np.log(critical_value(2 / (u + 1), tail)), _DEGREE)
    return np.asarray(np.exp(chebyshev.chebval(2 / df - 1, series)))
