"""The methods of `proportion`."""

import math
from dataclasses import replace
from functools import partial

from scipy import special

from handful.core.errors import HandfulError
from handful.core.method import TESTS, Counterpart, Method, as_finding
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.question import Question
from handful.core.result import Finding, Interval
from handful.data.exclusions import counted
from handful.exact.counts import binomial
from handful.exact.counts.binomial import Binomial
from handful.exact.counts.discrete import Rule, smallest_pvalue
from handful.exact.counts.findings import count_test
from handful.families.counts.design.designs import ONE_PROPORTION, Trials
from handful.families.counts.methods.counting import (
    ALWAYS_EXACT,
    CHOICE_OF_RULE,
    LARGE_COUNTS,
    SMALL_COUNTS,
    refuse_simulation,
)
from handful.numerics.intervals import with_z_test


def _exact(rule: Rule, trials: Trials, options: Options) -> Finding:
    refuse_simulation(options)
    successes, n, null = trials.successes, trials.n, _null(options)
    theta = None if null is None else float(special.logit(null))
    words = counted(n, "trial"), "" if theta is None else _enough_trials(n, theta, rule, options)
    finding = count_test(Binomial(n), successes, theta, rule, special.expit, options, *words)
    if null is not None:
        finding = replace(finding, statistic=float(successes), statistic_name="successes")
    return replace(finding, estimate=successes / n)


def _enough_trials(n: int, theta: float, rule: Rule, options: Options) -> str:
    for more in range(n, n + 1000):
        if smallest_pvalue(Binomial(more), theta, rule, options.alternative) <= options.alpha:
            return f"{more:,}"
    return ""


def _normal(wald: bool, trials: Trials, options: Options) -> Finding:
    successes, n, null = trials.successes, trials.n, _null(options)
    notes: tuple[str, ...] = ()
    procedure: tuple[str, ...] = ()
    if wald and successes in (0, n) and options.confidence_level is not None:
        wald = False
        procedure = ("Every case was alike, so Wilson's interval replaced Wald's.",)
        notes += ("Every case is alike, so the z interval has no width; this is Wilson's.",)
    if (wald and min(successes, n - successes) < 10) or (null and n * min(null, 1 - null) < 5):
        small = "The counts are too small for a normal approximation. Leave out `method`."
        notes += (Note(small, SMALL_COUNTS),)
    found = (binomial.wald_interval if wald else binomial.wilson_interval)(successes, n, options)
    if null is not None:
        z = binomial.score_statistic(successes, n, null)
        found = with_z_test(found, z, options.alternative)
    return as_finding(found, "z", notes=notes, procedure=procedure)


def _null(options: Options) -> float | None:
    if options.null is not None and not 0 < options.null < 1:
        raise HandfulError(
            f"`null` is a proportion, above 0 and below 1, such as 0.5; got {options.null:g}."
        )
    return options.null


def with_allowed_outcomes(question: Question[Trials], finding: Finding) -> Finding:
    """Add the range of outcomes that the test would not have rejected."""
    n, options = question.design.n, question.options
    if (null := options.null) is None:
        return finding
    if rule := _RULES.get(question.method.name):
        fewest, most = binomial.acceptance_counts(n, null, rule, options)
        low, high = fewest / n, most / n
    else:
        low, high = binomial.acceptance_shares(n, null, options)
        fewest, most = math.ceil(low * n), math.floor(high * n)
    allowed = {
        "successes_that_the_null_allows": Interval(fewest, most) if fewest <= most else None,
        "proportions_that_the_null_allows": Interval(low, high),
    }
    return replace(finding, details=allowed)


_RULES: dict[str, Rule] = {"blaker": "blaker", "clopper-pearson": "likelihood", "mid-p": "mid-p"}


def _method(name: str, title: str, source: str, *aliases: str) -> Method:
    rule = _RULES.get(name)
    other = Counterpart("clopper-pearson", CHOICE_OF_RULE if rule else LARGE_COUNTS)
    return Method(
        name=name,
        measure="proportion",
        designs=(ONE_PROPORTION,),
        title=title,
        quantity="Proportion",
        assumes="independent trials with the same chance of success"
        + ("" if rule else ", and many successes and failures"),
        sources=(source,),
        run=partial(_exact, rule) if rule else partial(_normal, name == "z"),
        accepts=ALWAYS_EXACT if rule else TESTS,
        cross_checked=name != "z",
        counterpart=Counterpart("wilson", LARGE_COUNTS) if name == other.method else other,
        aliases=aliases,
    )


METHODS = (
    _method("blaker", "Blaker's exact method", "Blaker 2000"),
    _method(
        "clopper-pearson",
        "Exact binomial test and Clopper-Pearson interval",
        "Clopper & Pearson 1934",
        "binomial",
        "exact",
    ),
    _method("mid-p", "Mid-p binomial method", "Lancaster 1961", "midp"),
    _method("wilson", "Wilson's score method", "Wilson 1927", "score"),
    _method("z", "z test and Wald interval", "Agresti & Coull 1998", "wald"),
)
