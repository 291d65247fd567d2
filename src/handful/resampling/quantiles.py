"""Medians and other quantiles from ordered values, along the last axis."""

import math
from bisect import bisect_right

import numpy as np
from scipy import special

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Alternative, Floats, Numbers
from handful.numerics.grid import EPSILON
from handful.numerics.inference import doubled_tail, t_test, tail_share
from handful.numerics.tails import rejection_limit
from handful.resampling.bootstrap.quantiles import ordered_quantile

_TIES_MATTER_BELOW = 7  # on ratings, Price and Bonett's test errs 10 to 20% at the 5% level


def sign_quantile(
    values: Floats,
    quantile: float,
    options: Options,
    *,
    magnitude: Numbers = 0.0,
    drop_ties: bool = False,
) -> Inference:
    """The sign test and the order statistics that invert it (Thompson 1936).

    Values equal to the null count for it, on whichever side is tested. `drop_ties` tests instead
    whether values above are as common as values below, which suits pairs but can be false of the
    true median of tied data. For differences, `magnitude` is the size of the values subtracted.
    """
    n = values.shape[-1]
    low = high = pvalue = above = None
    if options.null is not None:
        noise = 4 * EPSILON * np.maximum(abs(options.null), magnitude)
        # Snapped, so that a limit which ties with the null also contains it.
        values = np.where(abs(values - options.null) <= noise, options.null, values)
        above, below = (values > options.null).sum(axis=-1), (values < options.null).sum(axis=-1)
        trials = above + below if drop_ties else n
        pvalue = sign_pvalue(above, below, trials, quantile, options.alternative)
    ordered = np.sort(values, axis=-1)
    if (level := options.confidence_level) is not None:
        lower, upper = limit_ranks(n, quantile, options.alternative, level)
        low = ordered[..., lower - 1] if lower else -np.inf
        high = ordered[..., n - upper] if upper else np.inf
    return Inference(ordered_quantile(ordered, quantile), low, high, pvalue, above)


def sign_pvalue(
    above: Numbers, below: Numbers, n: Numbers, quantile: float, alternative: Alternative
) -> Numbers:
    """The p-value when this many of n values lie above and below the null. Tails are doubled."""
    greater, less = _at_most(n - above, n, quantile), _at_most(n - below, n, 1 - quantile)
    return doubled_tail(greater, less, alternative)


def limit_ranks(
    n: int, quantile: float, alternative: Alternative, confidence_level: float
) -> tuple[int, int]:
    """How many places in from each end the limits lie; 0 leaves that end unbounded."""
    tail = rejection_limit(tail_share(confidence_level, alternative))

    def rank(share: float) -> int:
        return bisect_right(range(n), tail, key=lambda count: _at_most(count, n, share))

    return (
        0 if alternative == "less" else rank(quantile),
        0 if alternative == "greater" else rank(1 - quantile),
    )


def attained_coverage(n: int, quantile: float, lower: int, upper: int) -> float:
    """How often limits at these ranks enclose the quantile; ties can only raise it."""
    low_miss = _at_most(lower - 1, n, quantile) if lower else 0.0
    high_miss = _at_most(upper - 1, n, 1 - quantile) if upper else 0.0
    return float(1 - low_miss - high_miss)


def size_for_limits(quantile: float, alternative: Alternative, confidence_level: float) -> int:
    """The fewest values whose extremes bound every end of the interval that is asked for."""
    shares = {"greater": 1 - quantile, "less": quantile, "two-sided": max(quantile, 1 - quantile)}
    tail = tail_share(confidence_level, alternative)
    return math.ceil(math.log(tail) / math.log(shares[alternative]) - 1e-9)


def quantile_error(ordered: Floats, quantile: float = 0.5) -> Numbers:
    """A standard error from the width of an order-statistic interval (Price & Bonett 2001)."""
    n = ordered.shape[-1]
    half_width = 2 * math.sqrt(n * quantile * (1 - quantile))
    lower, upper = (max(1, round(n * share - half_width)) for share in (quantile, 1 - quantile))
    z = special.ndtri((1 + attained_coverage(n, quantile, lower, upper)) / 2)
    return (ordered[..., n - upper] - ordered[..., lower - 1]) / (2 * z)


def price_bonett(x: Floats, y: Floats, options: Options) -> Inference:
    """The difference of two medians, whatever the shapes and spreads (Bonett & Price 2002).

    There is no answer where ties leave no usable standard error, which in small groups is soon.
    """
    x, y = np.sort(x, axis=-1), np.sort(y, axis=-1)
    difference = ordered_quantile(x, 0.5) - ordered_quantile(y, 0.5)
    error = np.hypot(quantile_error(x), quantile_error(y))
    small = min(x.shape[-1], y.shape[-1]) < _TIES_MATTER_BELOW
    usable = (error > 0) & ~(small & (ties_at_median(x) + ties_at_median(y) > 1))
    error = np.where(usable, error, np.nan)[()]
    return t_test(difference, error, None, options)


def ties_at_median(ordered: Floats) -> Numbers:
    """How many other values equal a middle one."""
    n = ordered.shape[-1]
    counts = [(ordered == ordered[..., [i]]).sum(axis=-1) for i in ((n - 1) // 2, n // 2)]
    return np.maximum(*counts) - 1


def _at_most(count: Numbers, n: Numbers, share: float) -> Numbers:
    """The binomial probability of `count` or fewer in n."""
    chance = special.betaincc(count + 1, np.maximum(n - count, 1), share)
    return np.where(count < n, chance, 1.0)[()]
