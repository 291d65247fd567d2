"""Standardised sizes of a difference, whichever test was run."""

import math
from bisect import bisect_right
from functools import partial
from typing import Any

import numpy as np

from handful.core.options import Options
from handful.core.result import Interval, QuantityName
from handful.core.types import Floats
from handful.data.designs import Groups, Pairs, Summaries
from handful.families.means.samples.samples import single_moments, two_moments
from handful.numerics.means import pooled_variance
from handful.numerics.power import noncentrality_at

SHIFT_SOURCE = "Hodges & Lehmann 1963"
_by_ranks = partial(QuantityName, estimator="Hodges-Lehmann", effect_size="superiority")
MEDIAN_SHIFT = _by_ranks("Median shift")
PSEUDOMEDIAN = _by_ranks("Pseudomedian")
PSEUDOMEDIAN_DIFFERENCE = _by_ranks("Pseudomedian difference")

_THRESHOLDS = (0.01, 0.2, 0.5, 0.8, 1.2, 2.0)
_WORDS = ("negligible", "very small", "small", "medium", "large", "very large", "huge")


def size_label(cohen_d: float) -> str:
    """Sawilowsky (2009)."""
    return _WORDS[bisect_right(_THRESHOLDS, abs(cohen_d) * (1 + 1e-12))]


def hedges_factor(df: float) -> float:
    """Multiplies Cohen's d to remove its bias (Hedges 1981). Needs more than 1 df."""
    if df > 1e4:  # the logs of the gammas would cancel most of their digits
        return 1 - 3 / (4 * df - 1)
    return math.exp(math.lgamma(df / 2) - math.lgamma((df - 1) / 2)) / math.sqrt(df / 2)


def superiority(x: Floats, y: Floats) -> float:
    """The chance that a value of x exceeds a value of y, with ties counted as half."""
    x, y = np.sort(x), np.sort(y)
    below = y.searchsorted(x, "left") + y.searchsorted(x, "right")
    return int(below.sum()) / (2 * len(x) * len(y))


def effect_fields(design: Groups | Summaries, options: Options) -> dict[str, Any]:
    """Fields for a `Finding`. Cohen's d is left out where there is no spread to divide by."""
    sizes: dict[str, float] = {}
    fields: dict[str, Any] = {"effect_sizes": sizes}
    if design.kind == "two groups":
        x, y = two_moments(design)
        df, weight = x.n + y.n - 2, x.n * y.n / (x.n + y.n)
        difference, variance = x.mean - y.mean, pooled_variance(x, y) if df else 0.0
    else:
        weight, difference, variance = single_moments(design)
        df = weight - 1
        if not isinstance(design, Pairs):
            if options.null is None:
                return {}
            difference -= options.null
    if df and variance > 0:
        d = sizes["cohen_d"] = float(difference) / math.sqrt(variance)
        fields["effect_label"] = size_label(d)
        if isinstance(design, Pairs):
            x, y = two_moments(design)
            sizes["cohen_dz"] = d
            if average := (x.variance + y.variance) / 2:
                sizes["cohen_dav"] = float(difference) / math.sqrt(average)
        if df > 1:
            sizes["hedges_g"] = d * hedges_factor(df)
        if options.confidence_level is not None and abs(d) < 1e100:
            # The noncentralities that the t statistic does not reject (Steiger & Fouladi 1997).
            root, tail = math.sqrt(weight), options.alpha / 2
            ends = (noncentrality_at(d * root, df, share) / root for share in (tail, 1 - tail))
            fields["effect_intervals"] = {"cohen_d": Interval(*ends)}
    if isinstance(design, Pairs):
        sizes["superiority"] = (float(np.sign(design.x - design.y).sum()) / len(design.x) + 1) / 2
    elif isinstance(design, Groups) and design.kind == "two groups":
        sizes["superiority"] = superiority(design.x, design.y)
    return fields
