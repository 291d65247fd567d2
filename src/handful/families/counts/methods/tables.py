"""The methods of `crosstab` for larger tables, for tables in blocks, and for pairs."""

import math
from dataclasses import replace
from functools import partial

from scipy import special

from handful.core.errors import HandfulError
from handful.core.method import COUNTS, Counterpart, Method, as_finding
from handful.core.options import Options
from handful.core.result import Finding
from handful.data.exclusions import counted
from handful.exact.counts import binomial
from handful.exact.counts.findings import count_test
from handful.exact.counts.fourfold import ratio
from handful.families.counts.design.designs import (
    FOURFOLD_BLOCKS,
    LARGER,
    LARGER_BLOCKS,
    PAIRED,
    Crosstab,
)
from handful.families.counts.formulas import contingency
from handful.families.counts.methods import fourfold
from handful.families.counts.methods.counting import (
    ALWAYS_EXACT,
    LARGE_COUNTS,
    from_log_odds,
    refuse_simulation,
    small_count_note,
    working_null,
    z_finding,
)
from handful.families.counts.methods.random_tables import FisherProblem, TablesProblem, drawing_cost
from handful.numerics.cost import AFFORDABLE
from handful.numerics.inference import t_test
from handful.numerics.intervals import rescaled
from handful.numerics.tails import SIDES
from handful.resampling.permutation.driver import Problem, permutation_test


def _can_draw_in_blocks(design: Crosstab) -> bool:
    return drawing_cost(fourfold.informative_tables(design), 9_999).within(AFFORDABLE)


def _permutation_if_quick(design: Crosstab) -> Counterpart | None:
    return Counterpart("permutation", LARGE_COUNTS) if _can_draw_in_blocks(design) else None


def _fisher(design: Crosstab, options: Options) -> Finding:
    return _table_test(FisherProblem(design.pooled, options), options, "chi-squared")


def _table_test(problem: Problem, options: Options, formula: str) -> Finding:
    found = permutation_test(problem, options)
    if found.n_resamples is None or found.notes or found.pvalue != 1 / (found.n_resamples + 1):
        return found
    note = (
        f"None of {found.n_resamples:,} random tables was as extreme, so the true p may be far "
        f'smaller. With large counts, `method` "{formula}" estimates how small.'
    )
    return replace(found, notes=(note,))


def _chi_squared(design: Crosstab, options: Options) -> Finding:
    expected = contingency.expected_counts(design.pooled)
    test = contingency.pearson_test(design.pooled, expected)
    return as_finding(test, "chi-squared", notes=small_count_note(expected.min()))


def _mantel_haenszel(design: Crosstab, options: Options) -> Finding:
    common = contingency.MantelHaenszel(fourfold.informative_tables(design))
    null = working_null("odds-ratio", options)
    notes, said = small_count_note(common.room_around_expected()), tuple[str, ...]()
    if common.has_log:
        found = t_test(math.log(common.ratio), common.error(), None, replace(options, null=null))
    elif null:
        raise HandfulError(
            f"The Mantel-Haenszel odds ratio is {common.ratio:g} and has no standard error, so it "
            "can be tested only against 1. Leave out `method`."
        )
    else:
        found = common.strata.estimate_and_interval("central", options)
        said = ("The odds ratio had no standard error, so its interval is the exact one.",)
    found = from_log_odds(found)._replace(estimate=common.ratio)
    if null:
        return as_finding(found, "z", notes=notes)
    return z_finding(found, common.score(), options, notes=notes + said, procedure=said)


def _general_association(draw: bool, design: Crosstab, options: Options) -> Finding:
    tables = fourfold.informative_tables(design)
    association = contingency.GeneralAssociation(tables)
    test = association.test()
    if not draw:
        expected = contingency.expected_counts(tables).sum(axis=0)
        notes = small_count_note(float(expected[expected > 0].min()))
        return as_finding(test, "chi-squared", notes=notes)
    if options.exact:
        raise HandfulError("Larger tables in blocks are simulated, not counted. Leave out `exact`.")
    problem = TablesProblem(tables, association.statistic, test.statistic * (1 - 1e-9) - 1e-12)
    found = _table_test(problem, options, "mantel-haenszel")
    return replace(found, statistic=test.statistic, statistic_name="chi-squared")


def _mcnemar(design: Crosstab, options: Options) -> Finding:
    """Only pairs whose members differ carry information; their split is binomial."""
    refuse_simulation(options)
    (_, first), (second, _) = design.pooled.tolist()
    n, null = first + second, working_null("odds-ratio", options)
    enough = math.ceil(math.log2(len(SIDES[options.alternative]) / options.alpha))
    words = counted(n, "discordant pair"), "" if null else str(enough)
    finding = count_test(binomial.Binomial(n), first, null, "central", math.exp, options, *words)
    return replace(finding, estimate=ratio(first, second))


def _mcnemar_chi_squared(correction: float, design: Crosstab, options: Options) -> Finding:
    """The score test of the discordant pairs' split, and the odds that it does not reject."""
    (_, first), (second, _) = design.pooled.tolist()
    if not (n := first + second):
        raise HandfulError("No pair is discordant, so there is no chi-squared. Leave out `method`.")
    share = float(special.expit(working_null("odds-ratio", options)))
    z = binomial.score_statistic(first, n, share, correction)
    shares = binomial.wilson_interval(first, n, options, correction)
    odds = rescaled(shares, lambda end: ratio(end, 1 - end))._replace(estimate=ratio(first, second))
    return z_finding(odds, z, options, notes=small_count_note(n * min(share, 1 - share)))


_COMMON = "independent cases, and one odds ratio shared by the blocks"
_larger = partial(Method, measure="association", quantity="Association")
_odds_ratio = partial(Method, measure="odds-ratio", ratio=True)
_in_blocks = partial(_odds_ratio, designs=(FOURFOLD_BLOCKS,), quantity="Adjusted odds ratio")
_paired = partial(_odds_ratio, designs=(PAIRED,), quantity="Odds ratio within pairs")
_MANTEL_HAENSZEL = Counterpart("mantel-haenszel", LARGE_COUNTS)
_CMH = ("cmh", "cochran-mantel-haenszel")

METHODS = (
    _larger(
        name="fisher",
        designs=(LARGER,),
        title="Fisher's exact test",
        assumes="independent cases",
        sources=("Freeman & Halton 1951", "Mehta & Patel 1983"),
        run=_fisher,
        counterpart=Counterpart("chi-squared", LARGE_COUNTS),
        aliases=(*fourfold.ALIASES["fisher"], "freeman-halton"),
        accepts=COUNTS,
    ),
    _larger(
        name="chi-squared",
        designs=(LARGER,),
        title="Pearson's chi-squared test",
        assumes="independent cases, and large expected counts",
        sources=("Pearson 1900",),
        run=_chi_squared,
        counterpart=Counterpart("fisher", LARGE_COUNTS),
        aliases=fourfold.ALIASES["chi-squared"],
        accepts=frozenset(),
    ),
    _in_blocks(
        name="fisher",
        title="Exact conditional test",
        assumes=_COMMON,
        sources=("Birch 1964", "Mehta, Patel & Gray 1985", "Baptista & Pike 1977"),
        run=partial(fourfold.conditional, "likelihood", "odds-ratio"),
        accepts=ALWAYS_EXACT,
        default_for=fourfold.can_condition,
        counterpart=_MANTEL_HAENSZEL,
        procedure=(
            "The interval holds the odds ratios that this two-sided test does not reject, as "
            "Baptista and Pike's does for one table, rather than leaving equal tails.",
        ),
    ),
    _in_blocks(
        name="mantel-haenszel",
        title="Mantel-Haenszel test",
        assumes=f"{_COMMON}, with many cases in all",
        sources=("Mantel & Haenszel 1959", "Robins, Breslow & Greenland 1986"),
        run=_mantel_haenszel,
        counterpart=fourfold.fisher_if_quick,
        aliases=_CMH,
        procedure=("No continuity correction was made.",),
    ),
    _in_blocks(
        name="central",
        title="Exact conditional test, with a doubled tail",
        assumes=_COMMON,
        sources=("Birch 1964", "Mehta, Patel & Gray 1985"),
        run=partial(fourfold.conditional, "central", "odds-ratio"),
        accepts=ALWAYS_EXACT,
        counterpart=_MANTEL_HAENSZEL,
    ),
    _larger(
        name="permutation",
        designs=(LARGER_BLOCKS,),
        title="Permutation test within blocks",
        assumes="independent blocks, within which cases could have changed groups",
        sources=("Landis, Heyman & Koch 1978",),
        run=partial(_general_association, True),
        default_for=_can_draw_in_blocks,
        counterpart=_MANTEL_HAENSZEL,
        accepts=COUNTS,
    ),
    _larger(
        name="mantel-haenszel",
        designs=(LARGER_BLOCKS,),
        title="Generalised Mantel-Haenszel test",
        assumes="independent blocks, with many cases in all",
        sources=("Landis, Heyman & Koch 1978",),
        run=partial(_general_association, False),
        counterpart=_permutation_if_quick,
        aliases=(*_CMH, "cochran-q"),
        accepts=frozenset(),
    ),
    _paired(
        name="mcnemar",
        title="McNemar's exact test",
        assumes="independent pairs",
        sources=("McNemar 1947",),
        run=_mcnemar,
        accepts=ALWAYS_EXACT,
        counterpart=Counterpart("yates", LARGE_COUNTS),
    ),
    *(
        _paired(
            name=name,
            title=f"McNemar's chi-squared test{ending}",
            assumes="independent pairs, many of them discordant",
            sources=("McNemar 1947", "Wilson 1927"),
            run=partial(_mcnemar_chi_squared, correction),
            counterpart=Counterpart("mcnemar", LARGE_COUNTS),
            aliases=fourfold.ALIASES.get(name, ()),
        )
        for name, correction, ending in (
            ("chi-squared", 0.0, ""),
            ("yates", 0.5, " with continuity correction"),
        )
    ),
)
