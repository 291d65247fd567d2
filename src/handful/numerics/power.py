"""The power of t and F tests on normal data, from their noncentral distributions."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.types import Alternative, Floats, Numbers
from handful.numerics.inference import critical_value, one_sided, tail_share
from handful.numerics.roots import find_root

_KNOTS = 100
_FAR = 35


class HalfWidths(NamedTuple):
    """How many standard errors a method's interval extends below and above the estimate.

    For Student's t each is one number. For other methods they vary with the shape of the
    sample, so there is an entry for each shape, with its probability in `weights`. On normal
    data the shape is independent of the mean and the pooled SD (Basu's theorem), which lets
    those two be integrated exactly, whatever the method.
    """

    below: Floats
    above: Floats
    weights: Floats
    df: float
    precision: Numbers = 1.0
    """For each shape, the planned standard error over the real one."""
    simulated: bool = False

    def excludes(self, noncentrality: Numbers) -> Floats:
        """For each shape, the chance that the interval leaves out the null."""
        shift = noncentrality * self.precision
        return self._beyond(self.below, shift) + self._beyond(self.above, -shift)

    def lies_within(self, low: float, high: float) -> Floats:
        """The chance that it lies between two limits, given in standard errors from the truth.

        This is the power of two one-sided tests, as an integral over the sample's SD (Owen 1965).
        """
        below, above = self.below[:, None], self.above[:, None]
        precision = np.reshape(self.precision, (-1, 1))
        sds, weights = np.ones((1, 1)), np.ones((1, 1))
        if self.df < math.inf:
            widest = (high - low) * precision / (below + above)
            fitting = special.chdtr(self.df, self.df * widest**2)
            fitting = fitting if len(fitting) <= _KNOTS else fitting.max(keepdims=True)
            shares, weights = (fitting * part for part in quadrature())
            sds = np.sqrt(2 * special.gammaincinv(self.df / 2, shares) / self.df) + 1e-300
        inside = special.ndtr(high * precision - above * sds) - special.ndtr(
            low * precision + below * sds
        )
        return np.asarray((np.maximum(inside, 0) * weights).sum(axis=1))

    def _beyond(self, limits: Floats, noncentrality: Numbers) -> Floats:
        if len(limits) <= _KNOTS or not np.isfinite(limits).all():
            return t_exceeds(limits, self.df, noncentrality)
        knots = np.sort(limits)[np.linspace(0, len(limits) - 1, _KNOTS).astype(int)]
        return np.interp(limits, knots, t_exceeds(knots, self.df, noncentrality))


@cache
def quadrature() -> tuple[Floats, Floats]:
    """Probabilities and weights that average a function of a quantile, even with long tails.

    This is the tanh-sinh rule of Takahasi and Mori (1974) on (0, 1).
    """
    steps = np.linspace(-3, 3, 61)
    shares = special.expit(math.pi * np.sinh(steps))
    weights = np.cosh(steps) * shares * (1 - shares)
    return shares, weights / weights.sum()


def t_exceeds(limit: Numbers, df: float, noncentrality: Numbers) -> Floats:
    """The chance that a noncentral t lies above `limit`."""
    if df == math.inf:
        return np.asarray(special.ndtr(noncentrality - limit))
    limit, noncentrality = np.broadcast_arrays(limit, noncentrality)
    # Far out, SciPy's series slows down or fails, and the numerator is then as good as normal
    # noise on a constant: integrate over that noise instead.
    far = np.abs(noncentrality) > _FAR
    chance = np.array(special.nctdtr(df, np.where(far, 0, -noncentrality), -limit))
    redo = far | np.isnan(chance)
    if redo.any():
        chance[redo] = _t_exceeds_by_quadrature(limit[redo], df, noncentrality[redo])
    return chance


def _t_exceeds_by_quadrature(limit: Floats, df: float, noncentrality: Floats) -> Floats:
    shares, weights = quadrature()
    limit, noncentrality = limit[:, None], noncentrality[:, None]
    with np.errstate(all="ignore"):
        spread = (noncentrality + special.ndtri(shares)) / limit
        smaller = special.chdtr(df, df * np.maximum(spread, 0) ** 2)
    return np.asarray(np.where(limit >= 0, smaller, 1 - smaller) @ weights)


def noncentrality_at(t: float, df: float, share: float) -> float:
    """The noncentrality at which a noncentral t exceeds `t` with probability `share`."""
    if t < 0:
        return -noncentrality_at(-t, df, 1 - share)

    target = special.ndtri(share)

    def shortfall(shift: float) -> float:
        """In normal scores, which are nearly linear in the noncentrality."""
        chance = float(special.nctdtr(df, -shift, -t)) if abs(shift) < _FAR else math.nan
        chance = float(t_exceeds(t, df, shift)) if math.isnan(chance) else chance
        return float(target - special.ndtri(min(max(chance, 1e-300), 1 - 1e-16)))

    margin = max(min(share, 1 - share) / 2, 1e-16)
    z = -float(special.ndtri(margin))
    low, high = (t * math.sqrt(special.chdtri(df, tail) / df) for tail in (1 - margin, margin))
    return find_root(shortfall, low - z, high + z, 1e-10)


def student_half_widths(df: float, confidence_level: float, alternative: Alternative) -> HalfWidths:
    """With infinite `df`, the z test's."""
    tail = tail_share(confidence_level, alternative)
    quantile = np.array([critical_value(None if df == math.inf else df, tail)])
    low, high = np.broadcast_arrays(*one_sided(-quantile, quantile, alternative))
    return HalfWidths(-low, high, np.ones(1), df)


def covariate_efficiency(total: int) -> tuple[Floats, Floats]:
    """Shares of the information left after a normal covariate's imbalance, and their weights.

    A share is 1 less a squared correlation among `total` cases, and so follows a beta distribution.
    """
    shares, weights = quadrature()
    return special.betaincinv((total - 2) / 2, 0.5, shares), weights


def f_power(between: int, within: int, noncentrality: Floats, confidence_level: float) -> Floats:
    limit = special.fdtri(between, within, confidence_level)
    kept = special.ncfdtr(between, within, np.minimum(noncentrality, 1e9), limit)
    return np.asarray(1 - np.nan_to_num(kept))  # NaN is SciPy's answer when `kept` underflows


def correlation_power(
    n: int, correlation: float, confidence_level: float, alternative: Alternative
) -> float:
    """The t test of Pearson's r. Given x it is a noncentral t, so average over the spread of x."""
    ratios, weights = sd_ratios(n - 1)
    noncentrality = correlation * math.sqrt((n - 1) / (1 - correlation**2)) * ratios
    student = student_half_widths(n - 2, confidence_level, alternative)
    return float(student.excludes(noncentrality) @ weights)


def sd_ratios(df: float) -> tuple[Floats, Floats]:
    """Values of (a sample's SD / the true SD) and their weights, for averaging power over them."""
    shares, weights = quadrature()
    return np.sqrt(special.chdtri(df, shares) / df), weights
