"""The melded interval for a difference or ratio of two rates (Fay, Proschan & Brittain 2015).

Each rate's Clopper-Pearson limits are quantiles of two beta distributions. A lower limit for the
effect sets the first rate's lower distribution against the second's upper one. At no effect its
tails are those of Fisher's test, and its cost does not grow with the counts.
"""

import math

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Alternative
from handful.exact.counts.fourfold import Fourfold, Measure, with_limits, working_bound
from handful.numerics.beta import Beta, chance_below
from handful.numerics.inference import doubled_tail
from handful.numerics.roots import find_root


def melded_pvalue(
    table: Fourfold, measure: Measure, effect: float, alternative: Alternative, mid: bool = False
) -> float:
    """The p-value of an `effect` on the working scale; two-sided, twice the smaller tail."""
    greater = _Meld(table, measure, mid).at_most(effect)
    less = _Meld(table.swapped(), measure, mid).at_most(-effect)
    return min(1.0, float(doubled_tail(greater, less, alternative)))


def melded_interval(
    table: Fourfold, measure: Measure, options: Options, mid: bool = False
) -> Inference:
    """The effects that `melded_pvalue` does not reject."""

    def lower(table: Fourfold, tail: float) -> float:
        meld, far = _Meld(table, measure, mid), working_bound(measure)
        return find_root(lambda effect: tail - meld.at_most(effect), -far, far, 1e-16)

    return with_limits(lower, table, measure, options)


class _Meld:
    def __init__(self, table: Fourfold, measure: Measure, mid: bool) -> None:
        x1, n1, x2, n2 = table
        self.is_ratio = measure != "difference"
        # A mid-p limit mixes each rate's lower and upper distributions equally.
        firsts = [Beta(x1, n1 - x1 + 1), Beta(x1 + 1, n1 - x1)][: 1 + mid]
        seconds = [Beta(x2 + 1, n2 - x2), Beta(x2, n2 - x2 + 1)][: 1 + mid]
        self.pairs = [(first, second) for first in firsts for second in seconds]

    def at_most(self, effect: float) -> float:
        scale, shift = (math.exp(effect), 0.0) if self.is_ratio else (1.0, effect)
        return sum(chance_below(*pair, scale, shift) for pair in self.pairs) / len(self.pairs)
