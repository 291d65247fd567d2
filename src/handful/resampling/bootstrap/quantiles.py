"""The bootstrap distribution of a median or any quantile, worked out instead of sampled.

A quantile of a resample depends only on which two of the ordered values land either side of it,
and each such pair has a known probability (Maritz & Jarrett 1978).
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from handful.core.options import Options
from handful.core.types import Floats
from handful.numerics.cost import Cost, should_count
from handful.resampling.bootstrap.rows import stream
from handful.resampling.bootstrap.rules import RESAMPLES, Draws, Expansion

_NEGLIGIBLE = 1e-14
_WIDEST_GAP = 40  # the two values lie this many places apart with probability under exp(-39)
_SECONDS_PER_DIFFERENCE = 1e-7
_MAX_UNASKED = 100_000  # differences


def quantile_place(n: int, quantile: float) -> tuple[int, float]:
    """Where a quantile lies among n ordered values, counting from 0: a place and a fraction.

    This is the definition that NumPy, R and spreadsheets use by default (Hyndman & Fan's 7th).
    """
    position = round((n - 1) * quantile, 9)
    return int(position), position % 1


def ordered_quantile(ordered: Floats, quantile: float) -> Floats:
    """The quantile of values that are in rising order along the last axis."""
    place, fraction = quantile_place(ordered.shape[-1], quantile)
    below = ordered[..., place]
    return below + fraction * (ordered[..., place + 1] - below) if fraction else below


def quantile_draws(samples: Sequence[Floats], quantile: float, options: Options) -> Draws:
    """Of one sample's quantile, or of the first's less the second's, each resampled on its own."""
    ordered = [np.sort(sample) for sample in samples]
    each = [_merged(*_distribution(sample, quantile)) for sample in ordered]
    weights = None
    if not _is_listed([len(values) for values, _ in each], options.exact):
        generator = np.random.Generator(stream(options.seed))
        count = options.n_resamples or RESAMPLES
        picks = [generator.choice(values, count, p=chances) for values, chances in each]
        values = picks[0] - sum(picks[1:])
    elif len(each) == 1:
        values, weights = each[0]
    else:
        (x, x_chances), (y, y_chances) = each
        values, weights = _merged(np.subtract.outer(x, y), np.outer(x_chances, y_chances))

    def jackknife() -> list[Floats]:
        signed = zip((1, -1), ordered, strict=False)
        return [sign * _jackknife(sample, quantile) for sign, sample in signed]

    first, *others = (float(ordered_quantile(sample, quantile)) for sample in ordered)
    expansion = Expansion.of(min(map(len, samples)))
    return Draws(first - sum(others), values, expansion, jackknife, weights=weights)


def _is_listed(lengths: list[int], exact: bool | None) -> bool:
    """Whether to give the whole distribution, if each sample's quantile has so many values."""
    if len(lengths) == 1:
        return exact is not False
    size = math.prod(lengths)
    if exact is None:
        return size <= _MAX_UNASKED
    cost = Cost(size * _SECONDS_PER_DIFFERENCE, size * 64.0)
    return should_count(cost, exact, "every pair of resampled medians")


def _distribution(ordered: Floats, quantile: float) -> tuple[Floats, Floats]:
    n = len(ordered)
    place, fraction = quantile_place(n, quantile)
    k = place + 1
    reach = 5 * math.isqrt(n) + _WIDEST_GAP  # ten standard deviations
    lower = np.arange(max(0, place - reach), min(n, place + reach + 1))
    edges = np.append(lower, lower[-1] + 1) / n
    # The k-th value of a resample is among the lowest i when k or more of its picks are.
    chances = np.diff(special.betainc(k, n - k + 1, edges))
    if not fraction:
        return ordered[lower], chances
    upper = lower[:, None] + np.arange(1, min(n, _WIDEST_GAP))
    possible = upper < n
    upper = np.minimum(upper, n - 1)
    ways = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    exponent = ways + _log_end_at(lower + 1, k, n)[:, None] + _log_end_at(n - upper, n - k, n)
    apart = np.where(possible, np.exp(np.minimum(exponent, 0)), 0)
    below = ordered[lower, None]
    between = below + fraction * (ordered[upper] - below)
    return np.append(ordered[lower], between), np.append(chances - apart.sum(axis=1), apart)


def _log_end_at(place: np.ndarray, picks: int, n: int) -> Floats:
    """The log chance that these picks all fall in the first `place` of n, and reach the last."""
    with np.errstate(divide="ignore"):
        reaching = -np.expm1(picks * np.log1p(-1 / place))
    return np.asarray(picks * np.log(place / n) + np.log(reaching))


def _merged(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    kept = weights > _NEGLIGIBLE
    distinct, which = np.unique(values[kept], return_inverse=True)
    totals = np.bincount(which, weights[kept])
    return distinct, totals / totals.sum()


def _jackknife(ordered: Floats, quantile: float) -> Floats:
    n = len(ordered)
    place, fraction = quantile_place(n - 1, quantile)
    left_out = np.arange(n)
    below: Floats = ordered[place + (left_out <= place)]
    if not fraction:
        return below
    above: Floats = ordered[place + 1 + (left_out <= place + 1)]
    return below + fraction * (above - below)
