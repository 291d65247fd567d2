"""The methods of `crosstab` for a 2 x 2 table: two rates, compared by one of three measures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from handful.core.errors import HandfulError
from handful.core.method import TESTS, Counterpart, Method, as_finding
from handful.core.notes import holding_null
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Integers
from handful.exact.counts import two_rates, unconditional
from handful.exact.counts.conditional import Strata, informative
from handful.exact.counts.discrete import Rule
from handful.exact.counts.findings import RULE_WORDS, exact_finding
from handful.exact.counts.fourfold import SCORES, Fourfold, Measure
from handful.families.counts.design.designs import FOURFOLD, Crosstab
from handful.families.counts.formulas.contingency import least_expected
from handful.families.counts.formulas.melded import melded_interval, melded_pvalue
from handful.families.counts.methods.counting import (
    ALWAYS_EXACT,
    CHOICE_OF_RULE,
    LARGE_COUNTS,
    check_affordable,
    from_log_odds,
    small_count_note,
    working_null,
    z_finding,
)
from handful.numerics.cost import AFFORDABLE
from handful.numerics.intervals import with_z_test

LARGE_EXPECTED_COUNT = 100
"""From here the score test holds a nominal 5% level to about 5.03%, by enumeration."""

QUANTITIES: dict[Measure, str] = {
    "difference": "Risk difference",
    "risk-ratio": "Risk ratio",
    "odds-ratio": "Odds ratio",
}


def fourfold_of(design: Crosstab) -> Fourfold:
    (a, b), (c, d) = design.pooled.tolist()
    return Fourfold(a, a + b, c, c + d)


def default_measure(method: str) -> Measure:
    """Fisher's tests invert to an interval for the odds ratio."""
    return "odds-ratio" if method in _RULES else "difference"


def informative_tables(design: Crosstab) -> Integers:
    tables = informative(design.counts)
    if design.blocks and not len(tables):
        raise HandfulError(
            f"No {design.blocks.name} has cases of two groups and two outcomes, so there is "
            "nothing to compare within one. Use fewer, larger blocks."
        )
    return tables


def can_condition(design: Crosstab) -> bool:
    """Whether the exact conditional test is quick, in one table or in blocks."""
    return Strata(informative(design.counts)).cost().within(AFFORDABLE)


def _is_default(name: str, measure: Measure, design: Crosstab) -> bool:
    """An exact method if it is quick, or if any expected count is too small for the score test."""
    cost = unconditional.barnard_cost(fourfold_of(design), with_interval=True)
    quick = can_condition(design) if measure == "odds-ratio" else cost.within(AFFORDABLE)
    score = not quick and least_expected(design.pooled) >= LARGE_EXPECTED_COUNT
    if name == "fisher":
        return not (score if measure == "odds-ratio" else quick)
    return score if name == "score" else quick


def fisher_if_quick(design: Crosstab) -> Counterpart | None:
    return Counterpart("fisher", LARGE_COUNTS) if can_condition(design) else None


def _barnard(measure: Measure, design: Crosstab, options: Options) -> Finding:
    table, null = fourfold_of(design), working_null(measure, options)
    check_affordable(unconditional.barnard_cost(table, options.tail is not None), options, "score")
    test = partial(
        unconditional.barnard_pvalue, measure=measure, effect=null, alternative=options.alternative
    )
    rule = "all tables whose z is at least as far from 0"
    finding = _unconditional(test, rule, table, measure, options)
    return replace(finding, statistic=SCORES[measure](*table, null, 0.0), statistic_name="z")


def _boschloo(measure: Measure, design: Crosstab, options: Options) -> Finding:
    table = fourfold_of(design)
    if working_null(measure, options):
        raise HandfulError(
            "Boschloo's test is of equal rates only. "
            'Leave out `null`, or give `method` as "barnard".'
        )
    check_affordable(unconditional.boschloo_cost(table), options, "fisher")
    check_affordable(unconditional.barnard_cost(table, options.tail is not None), options, "fisher")
    test = partial(unconditional.boschloo_pvalue, alternative=options.alternative)
    rule = "all tables whose two-sided Fisher p is at most the observed one"
    return holding_null(_unconditional(test, rule, table, measure, options), options)


def _unconditional(
    test: Callable[[Fourfold], float],
    rule: str,
    table: Fourfold,
    measure: Measure,
    options: Options,
) -> Finding:
    _, n1, _, n2 = table
    found = unconditional.barnard_interval(table, measure, options)._replace(pvalue=test(table))
    least = min(test(Fourfold(n1, n1, 0, n2)), test(Fourfold(0, n1, n2, n2)))
    return exact_finding(found, least, rule, options, f"groups of {n1:,} and {n2:,}")


def conditional(rule: Rule, measure: Measure, design: Crosstab, options: Options) -> Finding:
    """Fisher's test, with the odds ratios that it does not reject; it serves blocks too.

    Fixed margins say nothing of a difference or a risk ratio, so their interval is melded.
    """
    strata, null = Strata(informative_tables(design)), working_null(measure, options)
    check_affordable(strata.cost(), options, "mantel-haenszel" if design.blocks else "score")
    side, mid, melded = options.alternative, rule == "mid-p", measure != "odds-ratio"
    if melded:
        found = melded_interval(fourfold_of(design), measure, options, mid)
    else:
        found = from_log_odds(strata.estimate_and_interval(rule, options))
    if melded and null:
        pvalue, least = melded_pvalue(fourfold_of(design), measure, null, side, mid), None
        rule = "mid-p" if mid else "central"
    else:
        pvalue, least = strata.pvalues(null, rule, side)
    found = found._replace(pvalue=pvalue)
    finding = exact_finding(found, least, RULE_WORDS[rule], options, "these totals")
    return holding_null(finding, options) if melded and not null else finding


def _large_sample(name: str, measure: Measure, design: Crosstab, options: Options) -> Finding:
    table, correction = fourfold_of(design), 0.5 if name == "yates" else 0.0
    z = SCORES[measure](*table, working_null(measure, options), correction)
    notes, procedure = small_count_note(least_expected(design.pooled)), tuple[str, ...]()
    if name == "z" and design.pooled.all():
        found = two_rates.wald_interval(table, measure, options)
    else:
        found = two_rates.score_interval(table, measure, options, correction)
        if name == "z" and found.low is not None:
            procedure = ("A cell was 0, so the score interval replaced Wald's.",)
            notes += ("The z interval fails when a cell is 0, so this is the score interval.",)
    if name in ("score", "z"):
        found = with_z_test(found, z, options.alternative)
        return as_finding(found, "z", notes=notes, procedure=procedure)
    return z_finding(found, z, options, notes=notes)


_INDEPENDENT = "independent cases, with one chance of success in each group"
_LARGE = f"{_INDEPENDENT}, and large expected counts"
_RULES: dict[str, Rule] = {"fisher": "likelihood", "central": "central", "mid-p": "mid-p"}
_TITLES = {
    "barnard": ("Barnard's exact test", "Barnard 1945", "Agresti & Min 2001"),
    "boschloo": ("Boschloo's exact test", "Boschloo 1970", "Agresti & Min 2001"),
    "fisher": ("Fisher's exact test", "Fisher 1935b", "Baptista & Pike 1977"),
    "central": ("Fisher's exact test, with a doubled tail", "Fisher 1935b", "Cornfield 1956"),
    "mid-p": ("Fisher's test with mid-p", "Fisher 1935b", "Lancaster 1961"),
    "score": ("Score test", "Farrington & Manning 1990"),
    "chi-squared": ("Pearson's chi-squared test", "Pearson 1900"),
    "yates": ("Chi-squared test with Yates's correction", "Yates 1934"),
    "z": ("Two-proportion z test and Wald interval", "Newcombe 1998"),
}
ALIASES = {
    "fisher": ("fisher-exact",),
    "chi-squared": ("chi-square", "chisq", "chi2", "pearson"),
    "mid-p": ("midp",),
    "z": ("wald",),
}
_DEFAULTS: dict[Measure, tuple[str, ...]] = {
    "difference": ("barnard", "score", "fisher"),
    "risk-ratio": ("barnard", "score", "fisher"),
    "odds-ratio": ("fisher", "score"),
}


def _counterpart(name: str) -> Counterpart | Callable[[Crosstab], Counterpart | None]:
    if name == "fisher":
        return Counterpart("chi-squared", LARGE_COUNTS)
    if name in _RULES:
        return Counterpart("fisher", CHOICE_OF_RULE)
    if name in ("barnard", "boschloo"):
        return Counterpart("fisher", "fixed totals of each outcome")
    return fisher_if_quick


def _method(name: str, measure: Measure) -> Method:
    title, *sources = _TITLES[name]
    quantity = QUANTITIES[measure]
    run: Callable[[Crosstab, Options], Finding]
    exact = True
    if name in _RULES:
        run = partial(conditional, _RULES[name], measure)
        if measure == "odds-ratio":
            quantity = "Odds ratio (conditional)"
        else:
            sources[1] = "Fay, Proschan & Brittain 2015"
    elif name in ("barnard", "boschloo"):
        run = partial(_barnard if name == "barnard" else _boschloo, measure)
    else:
        run, exact = partial(_large_sample, name, measure), False
    return Method(
        name=name,
        measure=measure,
        designs=(FOURFOLD,),
        title=title,
        quantity=quantity,
        assumes=_INDEPENDENT if exact else _LARGE,
        sources=tuple(sources),
        run=run,
        accepts=ALWAYS_EXACT if exact else TESTS,
        cross_checked=name != "z",
        ratio=measure != "difference",
        default_for=partial(_is_default, name, measure) if name in _DEFAULTS[measure] else None,
        counterpart=_counterpart(name),
        aliases=ALIASES.get(name, ()),
    )


METHODS = tuple(
    _method(name, measure)
    for measure, defaults in _DEFAULTS.items()
    for name in dict.fromkeys((*defaults, *_TITLES))
)
