"""The methods of `proportion` for counts against the shares that a theory expects."""

import math
from dataclasses import replace
from functools import partial

from handful.core.method import COUNTS, Counterpart, Inference, Method, as_finding
from handful.core.notes import floor_note
from handful.core.options import Options
from handful.core.question import Question
from handful.core.result import Finding
from handful.core.results import Results
from handful.data.exclusions import counted
from handful.exact.counts import multinomial
from handful.families.counts.design.categories import Categories
from handful.families.counts.design.designs import Trials
from handful.families.counts.formulas.contingency import chi_squared_inference
from handful.families.counts.methods.counting import (
    LARGE_COUNTS,
    RULE_WORDS,
    exact_finding,
    small_count_note,
)
from handful.families.counts.methods.fourfold import ALIASES, LARGE_EXPECTED_COUNT
from handful.numerics import draws
from handful.numerics.adjustment import HOLM, adjusted
from handful.numerics.cost import AFFORDABLE, should_count

_RULE = RULE_WORDS["likelihood"]
_STEPS_PER_CATEGORY = 30


def _multinomial(design: Categories, options: Options) -> Finding:
    counts, shares, n = design.counts, design.shares, design.n
    least = multinomial.smallest_pvalue(n, shares)
    notes = floor_note(least, options, counted(n, "case"))
    exact = False if options.n_resamples else options.exact
    if should_count(multinomial.cost(n, len(counts)), exact, "all the outcomes"):
        test = Inference(None, pvalue=max(multinomial.pvalue(counts, shares), least))
        return exact_finding(test, smallest_pvalue=least, two_sided_rule=_RULE, notes=notes)
    steps = _STEPS_PER_CATEGORY * len(counts)
    total = options.n_resamples or draws.default_resamples(steps)
    draws.require_affordable(total, steps)
    extreme = multinomial.as_improbable(counts, shares, total, options.seed)
    pvalue, floor = draws.simulated_pvalue(extreme, total), 1 / (total + 1)
    return Finding(
        pvalue=pvalue,
        smallest_pvalue=min(max(least, floor), pvalue),
        computation="simulated",
        n_resamples=total,
        seed=options.seed,
        simulation_error=draws.simulation_error(pvalue, total),
        two_sided_rule=_RULE,
        notes=notes or floor_note(floor, options, counted(total, "draw"), "more `n_resamples`"),
    )


def _statistic(design: Categories) -> float:
    return float(((design.counts - design.expected) ** 2 / design.expected).sum())


def _chi_squared(design: Categories, options: Options) -> Finding:
    test = chi_squared_inference(_statistic(design), len(design.counts) - 1)
    return as_finding(test, "chi-squared", notes=small_count_note(design.expected.min()))


def with_each_share(question: Question[Categories], finding: Finding) -> Finding:
    """Add the size of the departure, and each category's share against its own expected one."""
    design = question.design
    options, levels = question.options, design.outcomes.levels
    finding = replace(finding, effect_sizes={"cohen_w": math.sqrt(_statistic(design) / design.n)})
    two = len(levels) == 2  # then one test is the other's mirror image, and the overall one too
    each = Options(confidence_level=HOLM.level(options, 1 if two else len(levels)))
    parts = []
    for count, share in zip(design.counts.tolist(), design.shares.tolist(), strict=True):
        asked = each if two or share == 1 else replace(each, null=share)
        found = question.verb.pose(Trials(successes=count, n=design.n), None, None, asked).ask()
        parts.append(replace(found, confidence_level=options.confidence_level, question=None))
    title = HOLM.caption("Comparisons of each share with its expected one", options)
    named = dict(zip(levels, parts if two else adjusted(HOLM, parts), strict=True))
    return replace(finding, parts=Results.of(named, title="Each share" if two else title))


def _needs_exact(design: Categories) -> bool:
    quick = multinomial.cost(design.n, len(design.counts)).within(AFFORDABLE)
    return quick or design.expected.min() < LARGE_EXPECTED_COUNT


_entry = partial(Method, measure="shares", designs=(Categories.kind,), quantity="Shares")
_ASSUMES = "independent cases, and shares that were not estimated from these counts"

METHODS = (
    _entry(
        name="multinomial",
        title="Exact multinomial test",
        assumes=_ASSUMES,
        sources=("Read & Cressie 1988",),
        run=_multinomial,
        accepts=COUNTS,
        default_for=_needs_exact,
        counterpart=Counterpart("chi-squared", LARGE_COUNTS),
        aliases=("exact", "exact-multinomial"),
    ),
    _entry(
        name="chi-squared",
        title="Pearson's chi-squared test of goodness of fit",
        assumes=f"{_ASSUMES}, with large expected counts",
        sources=("Pearson 1900",),
        run=_chi_squared,
        accepts=frozenset(),
        counterpart=Counterpart("multinomial", LARGE_COUNTS),
        aliases=ALIASES["chi-squared"],
    ),
)
NAMES = frozenset(name for method in METHODS for name in (method.name, *method.aliases)) - {"exact"}
