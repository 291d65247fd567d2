"""One standard deviation, and the ratio of two, along the last axis.

A sample without spread gives NaN. A ratio is always tested, against 1 unless there is a `null`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Alternative, Floats, Numbers
from handful.numerics.inference import critical_value, doubled_tail, t_pvalue
from handful.numerics.means import Moments, moments

_SEARCH_POINTS = 32
_SEARCH_ROUNDS = 10
BONETT_Z_CAP = 0.6  # times the smaller size
_MAX_LOG_RATIO = 40.0
_BISECTIONS = 50
_LARGEST_Z = 37.0  # further out, a normal tail is too small for a float


class SpreadMoments(NamedTuple):
    """What Bonett's methods need to know about a sample."""

    n: int
    sd: Numbers
    squares: Floats
    """Squared distances from a trimmed mean, as shares of the sum of squares about the mean."""

    @property
    def kurtosis(self) -> Numbers:
        return self.n * np.vecdot(self.squares, self.squares)

    def log_variance(self, kurtosis: Numbers) -> Numbers:
        """The sampling variance of the log of the sample variance."""
        return (kurtosis - (self.n - 3) / self.n) / (self.n - 1)


def spread(values: Floats, *, trim: bool = True) -> SpreadMoments:
    """Measuring from a trimmed mean offsets how little kurtosis a small sample shows."""
    n = values.shape[-1]
    sd = _sd(moments(values))
    # Bonett trims a share of 1 / (2 sqrt(n - 4)), which reaches the median at n = 5.
    cut = min(int(n / (2 * math.sqrt(max(n - 4, 1)))), (n - 1) // 2)
    offsets = values - values[..., :1]
    kept = np.sort(offsets, axis=-1)[..., cut : n - cut] if trim else offsets
    centre = kept.mean(axis=-1, keepdims=True)
    return SpreadMoments(n, sd, ((offsets - centre) / sd[..., None]) ** 2 / (n - 1))


def chi_squared_sd(sample: Moments, options: Options) -> Inference:
    """Exact for normal data, and wrong at any size for other shapes."""
    df, sd = sample.n - 1, _sd(sample)
    low = high = pvalue = statistic = None
    if options.null is not None:
        statistic = df * (sd / options.null) ** 2
        tails = special.chdtrc(df, statistic), special.chdtr(df, statistic)
        pvalue = doubled_tail(*tails, options.alternative)
    if tail := options.tail:
        low, high = (sd * np.sqrt(df / special.chdtri(df, share)) for share in (tail, 1 - tail))
    return Inference(sd, *_sided(low, high, options), pvalue, statistic, df)


def bonett_sd(values: Floats, options: Options) -> Inference:
    """Bonett (2006), Computational Statistics & Data Analysis 50:775-782."""
    sample = spread(values)
    n, error = sample.n, np.sqrt(sample.log_variance(sample.kurtosis))

    def distance(z: Numbers, gap: Numbers) -> Numbers:
        correction = n / (n - np.minimum(abs(z), n * (1 - 1e-9)))
        return z * correction * error - np.log(correction)

    low = high = pvalue = None
    if options.null is not None:
        pvalue = _pvalue_by_inversion(distance, sample.sd / options.null, options.alternative)
    if options.tail:
        z = critical_value(None, options.tail)
        with np.errstate(over="ignore"):
            low, high = (sample.sd * np.exp(-distance(end, None) / 2) for end in (z, -z))
    return Inference(sample.sd, *_sided(low, high, options), pvalue)


def f_ratio(x: Moments, y: Moments, options: Options) -> Inference:
    """The variance-ratio test, with its interval for the ratio of SDs. For normal data only."""
    ratio, top, bottom = _sd(x) / _sd(y), x.n - 1, y.n - 1
    statistic = (ratio / (options.null or 1.0)) ** 2
    tails = special.fdtrc(top, bottom, statistic), special.fdtr(top, bottom, statistic)
    pvalue = doubled_tail(*tails, options.alternative)
    low = high = None
    if tail := options.tail:
        low = ratio * np.sqrt(special.fdtri(bottom, top, tail))
        high = ratio / np.sqrt(special.fdtri(top, bottom, tail))
    return Inference(ratio, *_sided(low, high, options), pvalue, statistic, (top, bottom))


def bonett_ratio(x: Floats, y: Floats, options: Options) -> Inference:
    """Bonett (2006), Applied Psychological Measurement 30:432-439.

    As Banga and Fox (2013) corrected it: kurtosis is pooled after scaling by the ratio on trial.
    """
    first, second = spread(x), spread(y)
    m, n = first.n, second.n
    ratio, x_fourths, y_fourths = first.sd / second.sd, first.kurtosis / m, second.kurtosis / n

    def distance(z: Numbers, gap: Numbers) -> Numbers:
        share = special.expit(gap + math.log((m - 1) / (n - 1)))
        pooled = (m + n) * (share**2 * x_fourths + (1 - share) ** 2 * y_fourths)
        error = np.sqrt(first.log_variance(pooled) + second.log_variance(pooled))
        # Near its pole this term would turn the limit back as the confidence level rises.
        capped = np.minimum(abs(z), BONETT_Z_CAP * min(m, n))
        return z * error - np.log(m / (m - capped) * (n - capped) / n)

    pvalue = _pvalue_by_inversion(distance, ratio / (options.null or 1.0), options.alternative)
    low = high = None
    if options.tail:
        z = critical_value(None, options.tail)
        extremes = [distance(end, gap) for end in (z, -z) for gap in (np.inf, -np.inf)]
        widest = 1 + np.abs(extremes).max(axis=0)
        low = ratio * np.exp(-_greatest(lambda gap: gap <= distance(z, gap), widest) / 2)
        high = ratio * np.exp(_greatest(lambda gap: -gap >= distance(-z, -gap), widest) / 2)
    return Inference(ratio, *_sided(low, high, options), pvalue)


def bonett_paired_ratio(x: Floats, y: Floats, options: Options) -> Inference:
    """The wider of Pitman and Morgan's interval and a t interval that allows for kurtosis.

    The second takes Bonett's variance for each log SD, less what the pairs have in common.
    """
    normal = pitman_morgan(x, y, options)
    error = np.nan_to_num(_log_ratio_error(spread(x), spread(y), paired=True), nan=1e-300)
    robust = np.log(normal.estimate / (options.null or 1.0)) / error
    milder = np.where(abs(robust) < abs(normal.statistic), robust, normal.statistic)[()]
    low = high = None
    if options.tail:
        margin = error * critical_value(normal.df, options.tail)
        with np.errstate(over="ignore"):
            low = np.minimum(normal.low, normal.estimate * np.exp(-margin))
            high = np.maximum(normal.high, normal.estimate * np.exp(margin))
    return Inference(normal.estimate, low, high, t_pvalue(milder, normal.df, options.alternative))


def hc4_paired_ratio(x: Floats, y: Floats, options: Options) -> Inference:
    """Pitman and Morgan's test with an HC4 standard error (Wilcox 2015), and its inversion.

    Two SDs are equal when the sum and the difference of the pair are uncorrelated.
    """
    ratio, df = _sd(moments(x)) / _sd(moments(y)), x.shape[-1] - 2
    first, second = _scores(x), _scores(y)
    defined = np.where(1 - _correlation(x, y) ** 2 > 1e-14, 1.0, np.nan)[()]

    def t_at(gap: Numbers) -> Numbers:
        """`gap` is the log of the observed ratio over the one on trial."""
        scaled = first * np.exp(gap)[..., None]
        return defined * _hc4_slope_t(scaled - second, scaled + second)

    tried = np.clip(np.log(ratio / (options.null or 1.0)), -_MAX_LOG_RATIO, _MAX_LOG_RATIO)
    statistic = t_at(tried)

    def limit(t: Numbers) -> Numbers:
        # One influential pair can make t dip, so the bracket keeps the null on its test's side.
        least, most = (0.0, _MAX_LOG_RATIO) if t > 0 else (-_MAX_LOG_RATIO, 0.0)
        below = np.where(statistic <= t, np.maximum(least, tried), least)
        above = np.where(statistic > t, np.minimum(most, tried), most)
        for _ in range(_BISECTIONS):
            holds = t_at(middle := (below + above) / 2) <= t
            below, above = np.where(holds, middle, below), np.where(holds, above, middle)
        return defined * ratio * np.exp(-middle)

    low = high = None
    if options.tail:
        critical = critical_value(df, options.tail)
        low, high = limit(critical), limit(-critical)
    pvalue = t_pvalue(statistic, df, options.alternative)
    return Inference(ratio, *_sided(low, high, options), pvalue, statistic, df)


def _hc4_slope_t(x: Floats, y: Floats) -> Numbers:
    """The t of a slope through centred values, with Cribari-Neto's (2004) standard error."""
    n, products = x.shape[-1], np.vecdot(x, y)
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = np.vecdot(x, x)[..., None]
        residuals, leverage = y - x * products[..., None] / squares, 1 / n + x * x / squares
        discount = np.maximum(1 - leverage, 1e-12) ** np.minimum(4, n * leverage / 2)
        t = products / np.sqrt(((x * residuals) ** 2 / discount).sum(axis=-1))
    return np.clip(np.nan_to_num(t), -1e150, 1e150)  # with no slope, t is 0 whatever its error


def pitman_morgan(x: Floats, y: Floats, options: Options) -> Inference:
    """The variance-ratio test for normal pairs (Pitman 1939, Morgan 1939)."""
    df = x.shape[-1] - 2
    ratio = _sd(moments(x)) / _sd(moments(y))
    unexplained = 1 - _correlation(x, y) ** 2
    scale = np.sqrt(_positive(unexplained * (unexplained > 1e-14)) / df)
    statistic = np.sinh(np.log(ratio / (options.null or 1.0))) / scale
    pvalue = t_pvalue(statistic, df, options.alternative)
    low = high = None
    if options.tail:
        margin = np.arcsinh(scale * critical_value(df, options.tail))
        low, high = ratio * np.exp(-margin), ratio * np.exp(margin)
    return Inference(ratio, *_sided(low, high, options), pvalue, statistic, df)


def log_spread(x: Floats, y: Floats | None = None, *, paired: bool) -> tuple[Numbers, Numbers]:
    """The log of an SD or of a ratio of two, and its standard error, to be bootstrapped."""
    # Trimming suits a formula, but makes the error of a resample with repeats erratic.
    first = spread(x, trim=False)
    if y is None:
        return np.log(first.sd), _log_sd_error(first)
    second = spread(y, trim=False)
    return np.log(first.sd / second.sd), np.nan_to_num(_log_ratio_error(first, second, paired))


def _log_sd_error(sample: SpreadMoments) -> Numbers:
    """The standard error of the log of an SD."""
    return np.sqrt(sample.log_variance(sample.kurtosis)) / 2


def _log_ratio_error(x: SpreadMoments, y: SpreadMoments, paired: bool) -> Numbers:
    """The standard error of the log of a ratio of SDs."""
    first, second = _log_sd_error(x), _log_sd_error(y)
    shared = np.nan_to_num(_correlation(x.squares, y.squares)) if paired else 0.0
    variance = first**2 + second**2 - 2 * shared * first * second
    return np.sqrt(_positive(variance * (variance > 1e-14 * first**2)))


def _pvalue_by_inversion(
    distance: Callable[[Numbers, Numbers], Numbers], ratio: Numbers, alternative: Alternative
) -> Numbers:
    """The level at which a limit meets the null, of which the estimate is `ratio` times.

    `distance(z, gap)` is how far below the estimate, in log variance, the limit for a normal
    score z lies when the null lies `gap` below it.
    """
    gap = 2 * np.log(ratio)
    z = _greatest(lambda z: distance(z, gap) <= gap, _LARGEST_Z + 0 * gap)
    return t_pvalue(z, None, alternative)


def _greatest(holds: Callable[[Numbers], Numbers], bound: Numbers) -> Numbers:
    """The greatest number within `bound` of 0 for which a condition holds, for a whole batch."""
    steps = np.arange(_SEARCH_POINTS).reshape(-1, *[1] * np.ndim(bound))
    low, width = -bound, 2 * bound
    for _ in range(_SEARCH_ROUNDS):
        width = width / _SEARCH_POINTS
        low = low + width * (steps * holds(low + width * steps)).max(axis=0)
    return low


def _scores(values: Floats) -> Numbers:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / _sd(moments(values))[..., None]


def _correlation(x: Floats, y: Floats) -> Numbers:
    return np.vecdot(_scores(x), _scores(y)) / (x.shape[-1] - 1)


def _sided(low: Numbers, high: Numbers, options: Options) -> tuple[Numbers, Numbers]:
    if low is None:
        return None, None
    side = options.alternative
    return 0.0 if side == "less" else low, np.inf if side == "greater" else high


def _sd(sample: Moments) -> Numbers:
    return np.sqrt(_positive(sample.variance))


def _positive(values: Numbers) -> Numbers:
    return np.where(values > 0, values, np.nan)[()]
