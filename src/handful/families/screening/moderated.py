"""Empirical Bayes variances (Smyth 2004): each outcome borrows precision from all the others.

Outcomes lie along the last axis. Leading axes, such as permutations, are fitted separately.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.types import Floats, Numbers

_FLOOR = 1e-5  # as a share of the median variance: limma's stand-in for a variance of zero


class Prior(NamedTuple):
    """The scaled inverse chi-squared distribution that the true variances are drawn from."""

    variance: Floats
    df: Floats
    """Infinite when the variances differ no more than chance would make them."""


def moderate(variances: Floats, df: Numbers) -> tuple[Floats, Floats]:
    """Each variance averaged with the prior's, and its degrees of freedom, as limma's `eBayes`."""
    prior = fit_prior(variances, df)
    own = df / np.maximum(df + prior.df, 1e-300)
    total_df = np.minimum(df + prior.df, df.sum(axis=-1, keepdims=True))
    return own * variances + (1 - own) * prior.variance, total_df


def fit_prior(variances: Floats, df: Numbers) -> Prior:
    """Match the mean and variance of the log variances, ignoring those with no `df`."""
    used = np.broadcast_to(df > 0, variances.shape)
    typical = _median(variances, used)
    if not typical.all():
        # With most variances zero, any stand-in would decide the answer, and tie it to the units.
        used = used & ((variances > 0) | (typical > 0))
        typical = _median(variances, used)
    count = used.sum(axis=-1, keepdims=True)

    def average(values: Numbers) -> Floats:
        return np.asarray((values * used).sum(axis=-1, keepdims=True) / np.maximum(count, 1))

    floored = np.maximum(variances, np.maximum(_FLOOR * typical, 1e-308))
    # Degrees of freedom are small whole numbers, so each special function is needed few times.
    halves = np.maximum(np.arange(np.min(df), np.max(df) + 1), 1) / 2
    which = df - np.min(df)
    logs = np.log(floored) - (special.digamma(halves) - np.log(halves))[which]
    centre = average(logs)
    spread = average((logs - centre) ** 2) * count / np.maximum(count - 1, 1)
    excess = spread - average(_trigamma(halves)[which])
    half = _inverse_trigamma(np.maximum(excess, 1e-12))
    variance = np.exp(centre + special.digamma(half) - np.log(half))
    return Prior(
        np.where(excess > 0, variance, average(floored)) * (count > 0),
        np.where(count > 1, np.where(excess > 0, 2 * half, np.inf), 0.0),
    )


def _median(values: Floats, used: Numbers) -> Floats:
    ordered = np.sort(np.where(used, values, np.inf), axis=-1)
    count = used.sum(axis=-1, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([count - 1, count], axis=-1) // 2, -1)
    return np.where(count > 0, middle.mean(axis=-1, keepdims=True), 0.0)


def _trigamma(values: Floats) -> Floats:
    return np.asarray(special.zeta(2, values))


def _inverse_trigamma(values: Floats) -> Floats:
    """Newton's method on 1 / trigamma, which is nearly straight (Smyth 2004, appendix)."""
    roots = 0.5 + 1 / values
    for _ in range(60):
        reached = _trigamma(roots)
        steps = reached * (1 - reached / values) / (2 * special.zeta(3, roots))
        roots -= steps
        if (np.abs(steps) < 1e-9 * roots).all():
            break
    return roots
