"""Tests and intervals for one proportion: `successes` out of `n` independent trials.

A one-sided interval runs to 0 or to 1.
"""

import math
from dataclasses import dataclass

from scipy import special

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Alternative
from handful.exact.counts import discrete
from handful.exact.counts.discrete import Rule
from handful.numerics.inference import critical_value, one_sided, t_inference, tail_share
from handful.numerics.intervals import clipped
from handful.numerics.roots import first_passing
from handful.numerics.tails import rejection_limit


@dataclass(frozen=True)
class Binomial:
    """The distributions of the number of successes in `high` trials, by their log odds."""

    high: int
    low: int = 0

    def log_weight(self, count: int) -> float:
        return -(math.lgamma(count + 1) + math.lgamma(self.high - count + 1))

    def at_most(self, count: int, theta: float) -> float:
        return self.at_least(self.high - count, -theta)

    def at_least(self, count: int, theta: float) -> float:
        if count <= 0 or count > self.high:
            return float(count <= 0)
        # Pass whichever of p and 1 - p is smaller: the other has lost digits.
        if theta <= 0:
            return float(special.betainc(count, self.high - count + 1, special.expit(theta)))
        return float(special.betaincc(self.high - count + 1, count, special.expit(-theta)))


def exact_pvalue(
    successes: int, n: int, null: float, rule: Rule, alternative: Alternative = "two-sided"
) -> float:
    """The binomial test of a proportion strictly between 0 and 1, under a two-sided `rule`."""
    return discrete.pvalue(Binomial(n), successes, float(special.logit(null)), rule, alternative)


def exact_interval(
    successes: int, n: int, confidence_level: float, rule: Rule
) -> tuple[float, float]:
    """The least and greatest proportions that `exact_pvalue` does not reject."""
    low, high = discrete.interval(Binomial(n), successes, confidence_level, rule, "two-sided")
    return float(special.expit(low)), float(special.expit(high))


def clopper_pearson_interval(
    successes: int, n: int, confidence_level: float = 0.95
) -> tuple[float, float]:
    """Misses on each side at most half as often as the confidence level allows."""
    return exact_interval(successes, n, confidence_level, "central")


def wilson_interval(successes: int, n: int, options: Options, correction: float = 0.0) -> Inference:
    """The proportions that the score test does not reject; Yates's `correction` is 0.5."""
    if options.tail is None:
        return Inference(successes / n)
    z = float(critical_value(None, options.tail))

    def lower(observed: int) -> float:
        count = max(observed - correction, 0)
        margin = z * math.sqrt(count * (n - count) / n + z * z / 4)
        return (count + z * z / 2 - margin) / (n + z * z) if count or z < 0 else 0.0

    ends = one_sided(lower(successes), 1 - lower(n - successes), options.alternative)
    return clipped(Inference(successes / n, *ends), 0.0, 1.0)


def wald_interval(successes: int, n: int, options: Options) -> Inference:
    """The estimate plus or minus z standard errors. It has no width at 0 or n successes."""
    share, side, level = successes / n, options.alternative, options.confidence_level
    error = math.sqrt(share * (1 - share) / n)
    return clipped(t_inference(share, error, None, None, side, level), 0.0, 1.0)


def score_statistic(successes: int, n: int, null: float, correction: float = 0.0) -> float:
    """The z statistic, with the variance that the null implies."""
    gap = successes - n * null
    return math.copysign(max(abs(gap) - correction, 0), gap) / math.sqrt(n * null * (1 - null))


def acceptance_counts(n: int, null: float, rule: Rule, options: Options) -> tuple[int, int]:
    """The fewest and the most successes that `exact_pvalue` would not reject."""

    def pvalue(count: int) -> float:
        return exact_pvalue(count, n, null, rule, options.alternative)

    def kept(count: int) -> bool:
        return pvalue(count) > rejection_limit(options.alpha)

    ends = {"less": [n], "greater": [0], "two-sided": [math.floor(n * null), math.ceil(n * null)]}
    centre = max(ends[options.alternative], key=pvalue)
    low, high = acceptance_shares(n, null, options)
    fewest = first_passing(lambda count: count == centre or kept(count), round(n * low), 0, centre)
    beyond = first_passing(lambda count: not kept(count), round(n * high) + 1, centre + 1, n)
    return fewest or 0, n if beyond is None else beyond - 1


def acceptance_shares(n: int, null: float, options: Options) -> tuple[float, float]:
    """The least and greatest observed proportions that the score test would not reject."""
    side = options.alternative
    z = float(critical_value(None, tail_share(1 - options.alpha, side)))
    margin = z * math.sqrt(null * (1 - null) / n)
    low, high = max(null - margin, 0.0), min(null + margin, 1.0)
    return 0.0 if side == "greater" else low, 1.0 if side == "less" else high
