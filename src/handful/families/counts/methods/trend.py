"""The methods of `crosstab` for a trend in a rate across ordered groups.

The effect is the slope of a logistic regression on the scores, whose score test is Cochran and
Armitage's. Slopes are searched per least step between scores, so that their units change nothing.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.method import Counterpart, Inference, Method
from handful.core.notes import holding_null
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats, Integers
from handful.exact.counts import trend
from handful.exact.counts.discrete import FAR
from handful.exact.counts.findings import RULE_WORDS, exact_finding
from handful.families.counts.design.ordered import ORDERED, OrderedTable
from handful.families.counts.formulas.contingency import least_expected
from handful.families.counts.methods import counting
from handful.families.counts.methods.counting import ALWAYS_EXACT, LARGE_COUNTS
from handful.families.counts.methods.fourfold import ALIASES
from handful.numerics.cost import AFFORDABLE, Cost
from handful.numerics.grid import on_grid
from handful.numerics.inference import critical_value, tail_share
from handful.numerics.roots import find_root
from handful.numerics.tails import BY_DISTANCE, NullDistribution


class _Margins:
    """The totals, and the scores as whole numbers."""

    def __init__(self, design: OrderedTable) -> None:
        table, self.grid = design.pooled, on_grid(design.scores, bits=36)
        self.sizes, self.events, self.total = table.sum(axis=1), table[:, 0], int(table[:, 0].sum())
        self.scores: Integers = self.grid.scaled
        self.step = int(np.diff(np.unique(self.scores)).min())

    def cost(self) -> Cost:
        return trend.cost(self.sizes, self.total, self.scores)

    def null(self, options: Options) -> float:
        return counting.working_null("odds-ratio", options) * float(self.step * self.grid.step)

    def located(
        self, rising: Callable[[float], float], limit: Callable[[int], float], options: Options
    ) -> Inference:
        """The slope at which `rising` is 0 and each side's `limit`, as odds ratios per unit."""
        if not 0 < self.total < self.sizes.sum():
            raise HandfulError("Every case has the same outcome, so there is no trend.")
        failed, succeeded = self.scores[self.events < self.sizes], self.scores[self.events > 0]
        unbounded = {1: failed.max() <= succeeded.min(), -1: succeeded.max() <= failed.min()}
        ends = [side * math.inf for side in (-1, 1) if unbounded[side]]
        slopes = ends or [find_root(lambda slope: -rising(slope), -FAR / 3, FAR / 3)]
        for side, open_for in ((-1, "less"), (1, "greater")) if options.confidence_level else ():
            is_open = unbounded[side] or options.alternative == open_for
            slopes.append(side * math.inf if is_open else limit(side))
        with np.errstate(over="ignore"):
            return Inference(*np.exp(np.array(slopes) / float(self.step * self.grid.step)))


def _exact(design: OrderedTable, options: Options) -> Finding:
    margins, side = _Margins(design), options.alternative
    counting.check_affordable(margins.cost(), options, "chi-squared")
    sums, logs = trend.score_sums(margins.sizes, margins.total, margins.scores)
    excess = (sums - margins.events @ margins.scores) / margins.step
    tolerance = margins.grid.slack * design.n / margins.step + 1e-12 * np.ptp(excess)
    excess[abs(excess) <= tolerance] = 0

    def chances(slope: float) -> Floats:
        return np.asarray(special.softmax(logs + slope * excess))

    def limit(side: int) -> float:
        tail, beyond = tail_share(1 - options.alpha, options.alternative), side * excess <= 0
        return side * find_root(lambda t: float(chances(side * t) @ beyond) - tail, -FAR, FAR)

    located = margins.located(lambda slope: float(chances(slope) @ excess), limit, options)
    weights = chances(null := margins.null(options))
    tested = NullDistribution(excess, side, tolerance, float(weights @ excess), weights)
    pvalue, least, rule = tested.pvalue(0), tested.smallest_pvalue(), BY_DISTANCE
    if null and side == "two-sided":  # the interval's own test
        tails = [replace(tested, alternative=one) for one in ("less", "greater")]
        pvalue, rule = min(1, *(2 * tail.pvalue(0) for tail in tails)), RULE_WORDS["central"]
        least = min(1, *(2 * tail.smallest_pvalue() for tail in tails))
    found = located._replace(pvalue=pvalue, statistic=_z(margins, null))
    finding = exact_finding(found, min(least, pvalue), rule, options, "these totals")
    return finding if null else holding_null(finding, options)


def _z(margins: _Margins, slope: float) -> float:
    """The score statistic of this slope, with the intercept fitted."""
    sizes, scores = margins.sizes, margins.scores / margins.step
    logits = slope * scores
    level = find_root(
        lambda level: margins.total - float(sizes @ special.expit(level + logits)),
        -logits.max() - 50,
        -logits.min() + 50,
    )
    rates, others = special.expit(level + logits), special.expit(-level - logits)
    weights = np.maximum(sizes * rates * others, 1e-300)
    scores = scores - scores[weights.argmax()]
    scores -= weights @ scores / weights.sum()
    residuals = margins.events * others - (sizes - margins.events) * rates
    return float(residuals @ scores / math.sqrt(weights @ scores**2))


def _chi_squared(design: OrderedTable, options: Options) -> Finding:
    margins = _Margins(design)
    critical = critical_value(None, tail_share(1 - options.alpha, options.alternative))

    def limit(side: int) -> float:
        return find_root(lambda slope: _z(margins, slope) + side * critical, -FAR / 3, FAR / 3)

    located = margins.located(lambda slope: -_z(margins, slope), limit, options)
    notes = counting.small_count_note(least_expected(design.pooled)) if _is_quick(design) else ()
    return counting.z_finding(located, _z(margins, margins.null(options)), options, notes=notes)


def _is_quick(design: OrderedTable) -> bool:
    return _Margins(design).cost().within(AFFORDABLE)


def _beside_chi_squared(design: OrderedTable) -> Counterpart | None:
    return Counterpart("cochran-armitage", LARGE_COUNTS) if _is_quick(design) else None


_entry = partial(
    Method,
    measure="trend",
    designs=(ORDERED,),
    quantity="Odds ratio per unit of score",
    ratio=True,
)
_ASSUMES = "independent cases, and for the estimate, log odds that are linear in the scores"

METHODS = (
    _entry(
        name="cochran-armitage",
        title="Exact Cochran-Armitage test for trend",
        assumes=_ASSUMES,
        sources=("Cochran 1954", "Armitage 1955", "Hirji, Mehta & Patel 1987"),
        run=_exact,
        accepts=ALWAYS_EXACT,
        default_for=_is_quick,
        counterpart=Counterpart("chi-squared", LARGE_COUNTS),
        aliases=("trend", "exact"),
        procedure=("The odds ratio and its interval came from exact logistic regression.",),
    ),
    _entry(
        name="chi-squared",
        title="Chi-squared test for trend",
        assumes=f"{_ASSUMES}, with large expected counts",
        sources=("Cochran 1954", "Armitage 1955"),
        run=_chi_squared,
        counterpart=_beside_chi_squared,
        aliases=ALIASES["chi-squared"],
        procedure=("The odds ratio came from logistic regression, with a score interval.",),
    ),
)
