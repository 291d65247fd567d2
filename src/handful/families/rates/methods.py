"""The methods for one rate, a ratio of two, and the pairs among several."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from handful.core.errors import HandfulError
from handful.core.method import TESTS, Counterpart, Method, as_finding
from handful.core.options import Options
from handful.core.result import Finding
from handful.exact.counts.binomial import Binomial
from handful.exact.counts.discrete import ExponentialFamily, Rule
from handful.exact.counts.findings import RULE_WORDS, count_test
from handful.exact.counts.fourfold import ratio
from handful.exact.counts.poisson import Poisson
from handful.families.rates import overall
from handful.families.rates.design import SUBJECTS, TOTALS, Rates
from handful.families.rates.dispersion import Residuals, central, dispersion_of, widened
from handful.models.pairwise import PairTest, require_baseline, with_pairs
from handful.numerics.adjustment import adjusted, choose_adjustment
from handful.numerics.inference import exp_or_infinity, t_test
from handful.numerics.intervals import rescaled

_UNMEASURED = (
    "These data cannot show how much subjects vary, so the interval assumes that they share one "
    "rate. If some are prone to events it is too narrow."
)
_NO_EVENTS = "Neither group has any events, so these data say nothing of the ratio."


@dataclass(frozen=True)
class RateOptions(Options):
    adjust: str | None = None


def _estimate(design: Rates) -> float | None:
    (events, exposure), *baseline = (design.totals[group] for group in design.compared)
    if not baseline:
        return events / exposure
    others, other_exposure = baseline[0]
    return ratio(events / exposure * other_exposure, others)


def _with_estimate(design: Rates, finding: Finding) -> Finding:
    if (estimate := _estimate(design)) is None:
        return replace(finding, notes=(_NO_EVENTS,))
    return replace(finding, estimate=estimate)


def _exact(rule: Rule, design: Rates, options: Options) -> Finding:
    """Given the events in both groups, those in one are binomial."""
    family: ExponentialFamily = Poisson()
    (count, scale), *baseline = (design.totals[group] for group in design.compared)
    if baseline:
        others, exposure = baseline[0]
        family, scale = Binomial(count + others), scale / exposure
    elif (options.null or 0) * scale > 1e14:
        raise HandfulError("`null` implies over 1e14 events. Check its units.")
    null = None if options.null is None else math.log(options.null) + math.log(scale)
    subject = f"{family.high:,} events in all"
    found = count_test(family, count, null, rule, lambda t: math.exp(t) / scale, options, subject)
    return _with_estimate(design, found)


def _korn_graubard(design: Rates, options: Options) -> Finding:
    dispersion = dispersion_of(design)
    factor, df = map(float, dispersion)
    found = as_finding(
        central(design, options, dispersion),
        two_sided_rule=None if options.null is None else RULE_WORDS["central"],
        details={} if math.isinf(df) else {"dispersion": factor, "dispersion_df": df},
        notes=(_UNMEASURED,) if math.isinf(df) else (),
    )
    return _with_estimate(design, found)


def _quasi_poisson(design: Rates, options: Options) -> Finding:
    groups = [*map(Residuals.of, design.events, design.exposures)]
    df, pearson = design.n - len(groups), sum(float(group.pearson) for group in groups)
    if not all(group.total for group in groups) or pearson < 1e-12:
        raise HandfulError(
            "The quasi-Poisson test needs events in each group, and rates that vary between "
            "subjects. Leave out `method`."
        )
    error = math.sqrt(pearson / df * sum(1 / group.total for group in groups))
    on_logs = replace(options, null=options.null and math.log(options.null))
    found = rescaled(t_test(math.log(_estimate(design) or 1), error, df, on_logs), exp_or_infinity)
    return _with_estimate(design, as_finding(found, "t", details={"dispersion": pearson / df}))


def _each_pair(method: Method, design: Rates, options: RateOptions) -> Finding:
    """Each pair on its own data, since dispersion grows with the rate."""
    require_baseline(design.control, options, neutral=1.0)
    rule = choose_adjustment(options.adjust)
    asked = rule.for_each(options, len(design.contrasts))
    pairs = adjusted(rule, [method.run(design.only(two[::-1]), asked) for two in design.contrasts])
    notes = [_UNMEASURED] if any(_UNMEASURED in pair.notes for pair in pairs) else []
    found = with_pairs(None, pairs, rule, PairTest.of(method), design, options, notes)
    test = _joint_test(method, design, options) or _least_of(pairs)
    return replace(test, parts=found.parts, notes=found.notes, with_control=found.with_control)


def _joint_test(method: Method, design: Rates, options: Options) -> Finding | None:
    """It has no direction, and no null but equal rates."""
    if options.alternative != "two-sided" or options.null != 1:
        return None
    return (overall.of_subjects if method.run is _korn_graubard else overall.of_totals)(design)


def _least_of(pairs: list[Finding]) -> Finding:
    """Holm's least p, whichever rule the pairs follow: unadjusted, it would be no overall test."""
    return Finding(
        pvalue=min(1.0, min(pair.pvalue or 1.0 for pair in pairs) * len(pairs)),
        computation=pairs[0].computation,
        from_pairs=True,
        procedure=("The overall p value is the least among the pairs, times their number.",),
    )


def _entries(
    name: str,
    run: Callable[[Rates, Options], Finding],
    title: str,
    *sources: str,
    kinds: tuple[tuple[str, ...], ...],
    **described: Any,
) -> Iterator[Method]:
    """For one group, two, and if `kinds` go so far, several."""
    one, two, *several = zip(*kinds, strict=True)
    exact = name != "quasi-poisson"
    single = Method(
        name=name,
        measure="rate",
        designs=one,
        title=title,
        quantity="Rate",
        sources=(*(["Garwood 1936"] if exact else []), *sources),
        run=run,
        default_null=_untested,
        **described,
    )
    pair = replace(
        single,
        measure="rate-ratio",
        designs=two,
        quantity="Rate ratio",
        sources=(*(["Przyborowski & Wilenski 1940"] if exact else []), *sources),
        ratio=True,
        default_null=None,
    )
    yield from (single, pair)
    for designs in several:
        each = partial(_each_pair, pair)
        yield replace(pair, designs=designs, run=each, accepts=TESTS | {"adjust"}, batch=None)


def _untested(design: Rates, options: Options) -> None:
    return None


def _allowing_overdispersion(design: Rates) -> Counterpart | None:
    return Counterpart("korn-graubard", "no overdispersion") if design.has_subjects else None


_poisson = partial(
    _entries,
    kinds=(TOTALS, SUBJECTS),
    assumes="independent events, at one rate throughout each group (no overdispersion)",
    counterpart=_allowing_overdispersion,
)

METHODS = (
    *_entries(
        "korn-graubard",
        _korn_graubard,
        "Overdispersion-adjusted Poisson test",
        "Korn & Graubard 1998",
        kinds=(SUBJECTS,),
        assumes="independent subjects; their rates may differ (overdispersion)",
        procedure=(
            "Counts were divided by the largest of 1, Pearson's dispersion and the ratio of the "
            "HC2 sandwich variance to the Poisson one, and the exact tails were referred to t with "
            "Satterthwaite's degrees of freedom.",
        ),
        counterpart=Counterpart("exact", "no overdispersion"),
        batch=widened,
    ),
    *_poisson("exact", partial(_exact, "likelihood"), "Exact Poisson test", aliases=("poisson",)),
    *_poisson("central", partial(_exact, "central"), "Central exact Poisson test", batch=central),
    *_poisson("blaker", partial(_exact, "blaker"), "Blaker's exact Poisson test", "Blaker 2000"),
    *_poisson("mid-p", partial(_exact, "mid-p"), "Mid-p Poisson test", "Lancaster 1961"),
    *_entries(
        "quasi-poisson",
        _quasi_poisson,
        "Quasi-Poisson t test",
        "Wedderburn 1974",
        kinds=(SUBJECTS[:2],),
        assumes="independent subjects, and a variance in proportion to the mean",
        counterpart=Counterpart("korn-graubard", "a variance in proportion to the mean"),
        aliases=("quasi", "quasipoisson"),
    ),
)
