"""Tests that several means are equal, from `Moments` that have the groups on their last axis."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from handful.core.method import Inference
from handful.core.types import Floats, Numbers
from handful.numerics.means import Moments

# For a group of each size, the size of another beside which Welch's df are too large: when the
# small group happens to look quiet, they jump to those of the large one.
_LOPSIDED_FROM = {2: 4, 3: 10}
# Adjusted comparisons lie further out in the tail, where it begins sooner.
_LOPSIDED_AMONG_SEVERAL = {2: 4, 3: 7, 4: 16}
_SEPARATE_VARIANCES_FROM = 8  # with fewer values they cost a pair over 10 points of power


def is_lopsided(first: int, second: int, several: bool = True) -> bool:
    """Whether these sizes set a tiny group beside a much larger one."""
    limits = _LOPSIDED_AMONG_SEVERAL if several else _LOPSIDED_FROM
    return max(first, second) >= limits.get(min(first, second), math.inf)


def suits_pooling(sizes: Sequence[int]) -> bool:
    """Groups of one small size, for which F is robust and separate variances are costly."""
    return min(sizes) == max(sizes) < _SEPARATE_VARIANCES_FROM


def suits_welch_anova(sizes: Sequence[int]) -> bool:
    """Welch's F and the Games-Howell method reject too often among many small groups."""
    return min(sizes) >= min(len(sizes), _SEPARATE_VARIANCES_FROM)


def side_by_side(groups: Sequence[Moments]) -> Moments:
    sizes, means, variances = (np.array(field, dtype=float) for field in zip(*groups, strict=True))
    last = (*range(1, means.ndim), 0)
    return Moments(sizes, means.transpose(last), variances.transpose(last))


def between_squares(groups: Moments) -> Numbers:
    return _weighted_squares(groups.mean, groups.n)


def within_squares(groups: Moments) -> Numbers:
    return np.vecdot(groups.variance, groups.n - 1)


def f_inference(statistic: Numbers, df1: Numbers, df2: Numbers) -> Inference:
    pvalue = special.fdtrc(df1, df2, statistic)
    return Inference(None, pvalue=pvalue, statistic=statistic, df=(df1, df2))


def classical_f(groups: Moments) -> Inference:
    """Fisher's one-way analysis of variance, which takes the variances to be equal."""
    df1, df2 = groups.n.shape[-1] - 1, (groups.n - 1).sum(axis=-1)
    return f_inference(between_squares(groups) / df1 / (within_squares(groups) / df2), df1, df2)


def welch_anova(groups: Moments) -> Inference:
    """Welch (1951). Every group must vary."""
    n, means, variances = groups
    k = n.shape[-1]
    weights = n / variances
    apart = (1 - weights / weights.sum(axis=-1, keepdims=True)) ** 2
    correction = np.vecdot(apart, 1 / (n - 1)) / (k * k - 1)
    statistic = _weighted_squares(means, weights) / (k - 1) / (1 + 2 * (k - 2) * correction)
    return f_inference(statistic, k - 1, 1 / (3 * correction))


def brown_forsythe(groups: Moments) -> Inference:
    """Brown & Forsythe's (1974) test of means, with Mehrotra's (1997) numerator df."""
    n, _, variances = groups
    shares = n / n.sum(axis=-1, keepdims=True)
    expected = np.vecdot(variances, 1 - shares)
    relative = variances / expected[..., None]  # so that no unit is squared twice
    df1 = 1 / (np.vecdot(relative**2, 1 - 2 * shares) + np.vecdot(relative, shares) ** 2)
    df2 = 1 / np.vecdot(relative**2, (1 - shares) ** 2 / (n - 1))
    return f_inference(between_squares(groups) / expected, df1, df2)


def _weighted_squares(means: Floats, weights: Floats) -> Numbers:
    centre = np.vecdot(means, weights) / weights.sum(axis=-1)
    return np.vecdot((means - centre[..., None]) ** 2, weights)
