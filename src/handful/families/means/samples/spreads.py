"""Methods for one standard deviation, and for the ratio of two."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from handful.core.errors import HandfulError
from handful.core.method import COUNTS, TESTS, Counterpart, Inference, Method, as_finding
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.result import Finding
from handful.data.designs import Groups, Summaries
from handful.families.means.assumptions import NORMAL_TAILS
from handful.families.means.formulas import spreads
from handful.families.means.permutation.spreads import SpreadProblem
from handful.families.means.samples import bootstrap
from handful.families.means.samples.samples import (
    check_sizes,
    moments_of,
    require_ratio_null,
    require_spread,
    single_moments,
    two_moments,
)
from handful.numerics.inference import critical_value
from handful.numerics.tails import DOUBLED
from handful.resampling.permutation.shift import mirrored_test

_BONETT_FROM = 5  # the least size for which Bonett defined and checked his methods


def _on_samples(formula: Callable[..., Inference], design: Groups, options: Options) -> Inference:
    return formula(*design.in_order, options)


def _normal_theory(design: Groups | Summaries, options: Options) -> Inference:
    if len(design.labels) == 1:
        return spreads.chi_squared_sd(single_moments(design), options)
    return spreads.f_ratio(*two_moments(design), options)


def _by_formula(
    formula: Callable[..., Inference],
    statistic_name: str | None,
    least: int,
    design: Groups | Summaries,
    options: Options,
) -> Finding:
    _check(design, options, least)
    inference = formula(design, options)
    if any(part is not None and math.isnan(part) for part in inference[:4]):
        raise HandfulError(
            "One sample is an exact straight-line function of the other, so the ratio of SDs "
            f"({inference.estimate:g}) has no sampling error to estimate. Check the columns."
        )
    rule = None if options.null is None else DOUBLED
    return as_finding(inference, statistic_name, two_sided_rule=rule)


def _bonett(formula: Callable[..., Inference], design: Groups, options: Options) -> Finding:
    """Adds what goes beyond the published method, which these sizes may call for."""
    finding, sizes = _by_formula(formula, None, 3, design, options), design.sizes
    notes, procedure, least = [], [], min(sizes)
    if least < _BONETT_FROM:
        text = (
            f"{least} values say almost nothing about the tails, on which a spread depends. "
            f"Collect at least {_BONETT_FROM}, or if the population is known to be normal use "
            f'the method "{"chi-squared" if len(sizes) == 1 else "f"}".'
        )
        notes.append(Note(text, "few-values"))
        procedure.append(
            f"Bonett's trimmed mean is undefined below {_BONETT_FROM} values, so there kurtosis "
            "was measured about the median."
        )
    cap, sides = spreads.BONETT_Z_CAP * least, 2 if options.alternative == "two-sided" else 1
    tail = min(options.alpha, finding.pvalue or 1.0) / sides
    if least < max(sizes) and critical_value(None, tail) > cap:
        procedure.append(
            f"Unlike the published method, z was capped at {cap:g} in the correction for unequal "
            "sizes, so that the interval widens with its level."
        )
    return replace(finding, notes=tuple(notes), procedure=tuple(procedure))


def _check(design: Groups | Summaries, options: Options, least: int) -> None:
    require_ratio_null(options)
    if isinstance(design, Groups):
        check_sizes(design, least, "This method for a spread")
        require_spread(design)
    elif not all(sample.n > 1 and sample.variance > 0 for sample in moments_of(design)):
        raise HandfulError("For a spread, a Summary needs an `sd` above 0 and an `n` of 2 or more.")


def _permutation(design: Groups, options: Options) -> Finding:
    _check(design, options, 2)
    return mirrored_test(SpreadProblem, design, options, ratio=True)


def _formula_method(
    name: str,
    design: str,
    formula: Callable[..., Inference],
    statistic_name: str | None = None,
    *,
    other: str,
    **described: Any,
) -> Method:
    """Only Bonett's methods have no statistic. `other` is the counterpart."""
    by_moments = formula is _normal_theory
    batch = formula if by_moments else partial(_on_samples, formula)
    tested = partial(_by_formula, batch, statistic_name, 2 if by_moments else 3)
    return Method(
        name=name,
        measure="spread",
        designs=(design,),
        quantity="Standard deviation" if design == "one sample" else "Ratio of SDs",
        run=tested if statistic_name else partial(_bonett, batch),
        ratio=design != "one sample",
        takes_summaries=by_moments,
        batch=batch,
        counterpart=Counterpart(other, NORMAL_TAILS),
        **described,
    )


ONE_SAMPLE = (
    _formula_method(
        "bonett",
        "one sample",
        spreads.bonett_sd,
        other="chi-squared",
        title="Bonett's interval for an SD",
        assumes="independent values, from a population whose tails are not heavy",
        sources=("Bonett 2006",),
    ),
    _formula_method(
        "chi-squared",
        "one sample",
        _normal_theory,
        "chi-squared",
        other="bonett",
        title="chi-squared interval for an SD",
        assumes="independent values from a normal population, however many there are",
        sources=("Fisher 1925",),
    ),
    *bootstrap.ONE_SPREAD,
)

COMPARISONS = (
    _formula_method(
        "bonett",
        "two groups",
        spreads.bonett_ratio,
        other="f",
        title="Bonett's test of two SDs",
        assumes="independent values, from populations of about the same shape",
        sources=("Bonett 2006b", "Banga & Fox 2013"),
    ),
    _formula_method(
        "f",
        "two groups",
        _normal_theory,
        "F",
        other="bonett",
        title="F test of two variances",
        assumes="independent values from normal populations, however many there are",
        sources=("Fisher 1925",),
        aliases=("f-test",),
    ),
    _formula_method(
        "hc4",
        "pairs",
        spreads.hc4_paired_ratio,
        "t",
        other="f",
        title="Pitman-Morgan test with an HC4 standard error",
        assumes="independent pairs; the tails may be heavy",
        sources=("Wilcox 2015", "Cribari-Neto 2004"),
        procedure=(
            "The sum of each pair was regressed on its difference, and the interval holds the "
            "ratios that this test does not reject.",
        ),
    ),
    _formula_method(
        "bonett",
        "pairs",
        spreads.bonett_paired_ratio,
        other="f",
        title="Pitman-Morgan test, widened for kurtosis",
        assumes="independent pairs, from a population whose tails are not heavy",
        sources=("Pitman 1939", "Morgan 1939", "Bonett 2006"),
        procedure=(
            "This is not a published method: it takes the wider of Pitman and Morgan's interval "
            "and a t interval built from Bonett's variance for each log SD, less their covariance.",
        ),
    ),
    _formula_method(
        "f",
        "pairs",
        spreads.pitman_morgan,
        "t",
        other="hc4",
        title="Pitman-Morgan test of two variances",
        assumes="independent pairs from a normal population, however many there are",
        sources=("Pitman 1939", "Morgan 1939"),
        aliases=("pitman-morgan",),
    ),
    Method(
        name="permutation",
        measure="spread",
        designs=("two groups", "pairs"),
        title="permutation test of two SDs",
        quantity="Ratio of SDs",
        assumes="populations of one shape that is not skewed; skew makes p too small",
        sources=("Boos & Brownie 1989",),
        counterpart=Counterpart("f", NORMAL_TAILS),
        run=_permutation,
        accepts=TESTS | COUNTS,
        ratio=True,
    ),
    *bootstrap.SPREADS,
)
