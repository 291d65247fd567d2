"""Large-sample intervals for two rates."""

import math

from handful.core.method import Inference
from handful.core.options import Options
from handful.exact.counts.fourfold import (
    SCORES,
    Fourfold,
    Measure,
    to_working,
    with_limits,
    working_bound,
)
from handful.numerics.inference import critical_value
from handful.numerics.roots import find_root


def score_interval(
    table: Fourfold, measure: Measure, options: Options, correction: float = 0.0
) -> Inference:
    """The effects that the score test does not reject: Mee's, Koopman's or Cornfield's interval.

    At no effect that test is Pearson's, or Yates's with a `correction` of 0.5.
    """

    def lower(table: Fourfold, tail: float) -> float:
        z, far = critical_value(None, tail), working_bound(measure)

        # The arc tangent tames the infinite scores at the ends of the scale.
        def excess(effect: float) -> float:
            return math.atan(SCORES[measure](*table, effect, correction) - z)

        return find_root(excess, -far, far, 1e-16)

    return with_limits(lower, table, measure, options)


def wald_interval(table: Fourfold, measure: Measure, options: Options) -> Inference:
    """The estimate plus or minus z unpooled standard errors. No cell may be empty."""

    def lower(table: Fourfold, tail: float) -> float:
        x1, n1, x2, n2 = table
        variance = {
            "difference": x1 * (n1 - x1) / n1**3 + x2 * (n2 - x2) / n2**3,
            "risk-ratio": 1 / x1 - 1 / n1 + 1 / x2 - 1 / n2,
            "odds-ratio": 1 / x1 + 1 / (n1 - x1) + 1 / x2 + 1 / (n2 - x2),
        }[measure]
        margin = float(critical_value(None, tail)) * math.sqrt(variance)
        return max(
            to_working(table.effect(measure) or 0.0, measure) - margin, -working_bound(measure)
        )

    return with_limits(lower, table, measure, options)
