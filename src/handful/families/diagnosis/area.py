"""The area under the ROC curve: the chance that a diseased case outscores a healthy one."""

import math
from dataclasses import replace
from functools import partial

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.notes import holding_null
from handful.core.options import Options
from handful.core.result import Distribution, Finding
from handful.data.designs import Groups
from handful.exact.counts.fourfold import difference_score
from handful.exact.counts.two_rates import score_interval
from handful.exact.counts.unconditional import barnard_cost, barnard_interval, barnard_pvalue
from handful.families.diagnosis.design import Cases
from handful.numerics.cost import CEILING
from handful.numerics.inference import critical_value, one_sided, t_test
from handful.numerics.intervals import clipped, rescaled, with_z_test
from handful.numerics.roots import find_root
from handful.resampling.permutation.ranks import rank_test


def area_of(design: Cases) -> float:
    """Ties count as half."""
    diseased, healthy = design.sizes
    return (int(design.ranks[design.diseased].sum()) - diseased * (diseased + 1)) / (
        2 * diseased * healthy
    )


def newcombe(design: Cases, options: Options) -> Finding:
    """The areas that lie within z of their own standard errors from the estimate."""
    area, null, side = area_of(design), _checked_null(options), options.alternative
    diseased, healthy = design.sizes

    def error(at: float) -> float:
        shape = (1 - at) / (2 - at) + at / (1 + at)
        return math.sqrt(at * (1 - at) * (1 + (design.n / 2 - 1) * shape) / (diseased * healthy))

    def lower(area: float, z: float) -> float:
        ends = (0.0, min(area, 1 - 1e-12)) if z >= 0 else (max(area, 1e-12), 1.0)
        return find_root(lambda at: area - at - z * error(at), *ends)

    found = Inference(area)
    if options.tail:
        z = float(critical_value(None, options.tail))
        found = Inference(area, *one_sided(lower(area, z), 1 - lower(1 - area, z), side))
    return as_finding(with_z_test(clipped(found, 0.0, 1.0), (area - null) / error(null), side), "z")


def mee(design: Cases, options: Options) -> Finding:
    table = design.counts_at(1.0)
    z = difference_score(*table, 2 * _checked_null(options) - 1, 0.0)
    found = rescaled(score_interval(table, "difference", options), _as_area)
    return as_finding(with_z_test(found, z, options.alternative), "z")


def barnard(design: Cases, options: Options) -> Finding:
    table, side = design.counts_at(1.0), options.alternative
    if not barnard_cost(table, options.tail is not None).within(CEILING):
        raise HandfulError('There are too many cases for Barnard\'s test. Use the method "score".')
    pvalue = barnard_pvalue(table, "difference", 2 * _checked_null(options) - 1, side)
    found = rescaled(barnard_interval(table, "difference", options), _as_area)
    return as_finding(found._replace(pvalue=pvalue), computation="exact")


def _as_area(difference: float) -> float:
    """A yes/no test's area, from the difference between its two rates of positives."""
    return (1 + difference) / 2


def delong(design: Cases, options: Options) -> Finding:
    if min(design.sizes) < 2:
        raise HandfulError("DeLong's method needs at least 2 cases in each class.")
    area, (_, diseased, healthy) = area_of(design), design.tally
    variance = 0.0
    for own, others, mean in ((diseased, healthy, area), (healthy, diseased, 1 - area)):
        placements = (others.cumsum() - others / 2) / others.sum()
        variance += own @ (placements - mean) ** 2 / (own.sum() * (own.sum() - 1))
    if variance < 1e-24:
        raise HandfulError(
            f"With an area of {area:g} here, DeLong's standard error is 0, and its interval would "
            "have no width. Leave out `method`."
        )
    error = math.sqrt(variance)
    found = t_test(area, error, None, replace(options, null=_checked_null(options)))
    return as_finding(clipped(found, 0.0, 1.0), "z", standard_error=error)


def permutation(design: Cases, options: Options) -> Finding:
    if options.null != 0.5:
        raise HandfulError(
            'A permutation test has a `null` of 0.5. For another, use method "score".'
        )
    ranks = design.ranks.astype(float)
    classes = Groups(
        outcome=design.marker,
        labels=design.classes,
        samples=(ranks[~design.diseased], ranks[design.diseased]),
        cases=((), ()),
        contrasts=((1, 0),),
    )
    tested = rank_test(classes, replace(options, null=0.0, confidence_level=None))
    score, draws = newcombe(design, options), partial(_areas, tested, math.prod(design.sizes))
    found = replace(tested, estimate=score.estimate, interval=score.interval, draws=draws)
    return holding_null(found, options)


def _areas(rank_sum: Finding, pairs: int) -> Distribution:
    """U is the number of pairs in which the diseased case scores higher."""
    assert callable(rank_sum.draws)
    null, label = rank_sum.draws(), "Area under the ROC curve"
    return null._replace(values=null.values / pairs, observed=null.observed / pairs, label=label)


def _checked_null(options: Options) -> float:
    null = 0.5 if options.null is None else options.null
    if not 0 < null < 1:
        raise HandfulError(f"For an area, `null` must lie between 0 and 1; got {null:g}.")
    return null
