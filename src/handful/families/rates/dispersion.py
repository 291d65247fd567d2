"""Exact Poisson inference, widened for the variation between subjects.

Counts are divided by their design effect, and the tails are referred to t, after Korn & Graubard
(1998). All of it works on batches of data sets.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Floats, Numbers
from handful.families.rates.design import Rates
from handful.numerics.inference import critical_value, doubled_tail


class Dispersion(NamedTuple):
    """The variance as a multiple of the Poisson one. Infinite `df` mean that it is assumed."""

    factor: Numbers = 1.0
    df: Numbers = math.inf


class Residuals(NamedTuple):
    """Sums over one group. One with no events or one subject shows no variation, and has no df."""

    total: Numbers
    df: Numbers
    pearson: Numbers
    sandwich: Numbers
    """The HC2 variance of the total."""
    mean: Numbers
    variance: Numbers
    """The mean and half the variance of the squared residuals' sum, were counts near normal."""

    @classmethod
    def of(cls, events: Floats, exposures: Floats) -> "Residuals":
        shares, total = exposures / exposures.sum(), events.sum(axis=-1)
        squares = (events - total[..., None] * shares) ** 2
        second, third = np.sum(shares**2), np.sum(shares**3)
        return cls(
            total,
            (len(shares) - 1) * (total > 0),
            squares @ (1 / shares) / np.maximum(total, 1),
            squares @ (1 / np.maximum(1 - shares, 1e-12)),
            total * (1 - second),
            total**2 * (second - 2 * third + second**2),
        )


def dispersion_of(design: Rates) -> Dispersion:
    """The largest of 1, Pearson's and the sandwich's, with Satterthwaite's degrees of freedom.

    Pearson's alone is too small when exposures differ; the sandwich's alone is too noisy.
    """
    groups = [*map(Residuals.of, design.events, design.exposures)]
    sums = Residuals(*map(sum, zip(*groups, strict=True)))
    pooled = np.maximum(sums.pearson / np.maximum(sums.df, 1), 1.0)
    weights = [1 / np.maximum(group.total, 0.5) for group in groups]  # each log rate's variance
    sandwich = sum(
        weight * np.where(group.df > 0, group.sandwich * weight, pooled)
        for group, weight in zip(groups, weights, strict=True)
    )
    df = np.clip(sums.mean**2 / np.maximum(sums.variance, 1e-300), 1, np.maximum(sums.df, 1))
    factor = np.maximum(pooled, sandwich / sum(weights))
    return Dispersion(factor, np.where(sums.df > 0, df, math.inf))


def widened(design: Rates, options: Options) -> Inference:
    return central(design, options, dispersion_of(design))


def central(design: Rates, options: Options, dispersion: Dispersion | None = None) -> Inference:
    """Garwood's interval, or for a ratio Clopper and Pearson's, on the effective counts."""
    factor, df = dispersion or Dispersion()
    group, *baseline = design.compared
    count, scale = design.events[group].sum(axis=-1) / factor, design.exposures[group].sum()
    curve: _Count | _Share
    if baseline:
        other = design.events[baseline[0]].sum(axis=-1) / factor
        curve = _Share(count, other, scale / design.exposures[baseline[0]].sum())
    else:
        curve = _Count(count, scale / factor)
    low = high = pvalue = None
    with np.errstate(all="ignore"):
        if options.null is not None:
            tails = np.maximum(curve.tails(options.null), 1e-300)  # t's tails are far heavier
            below, above = special.stdtr(df, special.ndtri(tails))
            pvalue = doubled_tail(above, below, options.alternative)
        if options.tail:
            low, high = curve.limits(special.ndtr(-critical_value(df, options.tail)))
            low = np.where((count > 0) & (options.alternative != "less"), low, 0.0)
            high = np.where(options.alternative == "greater", np.inf, high)
    return Inference(None, low, high, pvalue)


class _Count(NamedTuple):
    events: Numbers
    exposure: Numbers

    def tails(self, rate: float) -> tuple[Numbers, Numbers]:
        mean = rate * self.exposure
        above = np.where(self.events > 0, special.gammainc(self.events, mean), 1.0)
        return special.gammaincc(self.events + 1, mean), above

    def limits(self, tail: Numbers) -> tuple[Numbers, Numbers]:
        low = special.gammaincinv(self.events, tail)
        high = special.gammainccinv(self.events + 1, tail)
        return low / self.exposure, high / self.exposure


class _Share(NamedTuple):
    """A count beside another, given their sum."""

    own: Numbers
    other: Numbers
    exposure_ratio: float

    def tails(self, ratio: float) -> tuple[Numbers, Numbers]:
        odds = ratio * self.exposure_ratio
        return _at_least(self.other, self.own, 1 / odds), _at_least(self.own, self.other, odds)

    def limits(self, tail: Numbers) -> tuple[Numbers, Numbers]:
        low = _least_odds(self.own, self.other, tail)
        high = 1 / _least_odds(self.other, self.own, tail)
        return low / self.exposure_ratio, high / self.exposure_ratio


def _at_least(count: Numbers, rest: Numbers, odds: float) -> Numbers:
    return np.where(count > 0, special.betainc(count, rest + 1, odds / (1 + odds)), 1.0)


def _least_odds(count: Numbers, rest: Numbers, tail: Numbers) -> Numbers:
    share = np.where(count > 0, special.betaincinv(count, rest + 1, tail), 0.0)
    return share / (1 - share)
