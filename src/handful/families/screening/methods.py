"""The methods of `screen`. Each finding holds a column for each field, in its `parts`."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import COUNTS, TESTS, Counterpart, Method
from handful.core.result import Finding
from handful.families.screening import t_tests
from handful.families.screening.adjusting import ScreenOptions, adjusted, named
from handful.families.screening.design import Outcomes
from handful.families.screening.max_t import Formula
from handful.families.screening.memberships import Memberships
from handful.families.screening.moderated import fit_prior
from handful.families.screening.screen_counts import permutation_tests
from handful.numerics import oneway
from handful.numerics.means import Moments

_MANY_OUTCOMES = 100
_ONE_SCALE, _EQUAL_VARIANCES = "outcomes on a common scale", "equal variances"


def moderated_t(design: Outcomes, options: ScreenOptions) -> Finding:
    found, samples = t_test(t_tests.moderated, design, options), _moments(design)
    prior = fit_prior(*t_tests.within_groups(samples))
    df, sd = float(prior.df[0]), math.sqrt(prior.variance[0])
    varying = np.any([sample.variance > 0 for sample in samples], axis=0)
    flat = ~varying & (sum(sample.n for sample in samples) > len(samples))
    notes: tuple[str, ...] = ()
    if flat.any() and sd:
        where = "among the differences" if design.paired else "within the groups"
        notes = (
            f"{named(design, flat)} no variation {where}, which distorts the variance "
            "that all outcomes share. Remove those that were undetected or too coarsely measured.",
        )
    elif 0 < df < 1:
        notes = (
            "The variances differ so widely that outcomes gain little from each other. If they "
            "grow with the mean, take logs first; if the units differ, leave out `method`.",
        )
    details = {"prior_standard_deviation": sd, "prior_df": df}
    return replace(found, details=details, notes=(*notes, *found.notes))


def t_test(formula: Formula, design: Outcomes, options: ScreenOptions) -> Finding:
    common, samples = Finding(), _moments(design)
    if options.adjust == "max-t":
        memberships = Memberships(len(design.names), options, *design.sizes)
        common = _computation(memberships, memberships.permutations.exact)
    elif options.exact is not None or options.n_resamples is not None:
        raise HandfulError(
            '`exact` and `n_resamples` apply only with `method` "permutation" or `adjust` "max-t".'
        )
    columns = t_tests.t_columns(formula(*samples), options)
    columns["n"] = sum(sample.n for sample in samples)
    return adjusted(design, options, columns, replace(common, statistic_name="t"), formula)


def _moments(design: Outcomes) -> list[Moments]:
    if not design.paired:
        return [t_tests.column_moments(values) for values in design.compared]
    magnitude = np.fmax.reduce(np.abs(design.x) + np.abs(design.y))
    return [t_tests.column_moments(design.compared[0], magnitude)]


def permutation(design: Outcomes, options: ScreenOptions) -> Finding:
    memberships = Memberships(len(design.names), options, *design.sizes)
    tests = permutation_tests(design, options, memberships)
    columns = {
        "estimate": tests.estimate,
        "low": tests.low if options.tail else None,
        "high": tests.high if options.tail else None,
        "pvalue": tests.pvalue,
        "smallest_pvalue": tests.smallest_pvalue,
        "n": tests.n,
    }
    jointly = options.adjust == "max-t"
    counted_all = memberships.permutations.exact if jointly else tests.counted.all()
    common = _computation(memberships, bool(counted_all))
    if common.n_resamples:
        errors = np.sqrt(tests.pvalue * (1 - tests.pvalue) / common.n_resamples)
        columns["simulation_error"] = np.where(tests.counted, np.nan, errors)
        if not jointly:
            columns["computation"] = np.where(tests.counted, "exact", "simulated")
    elif (tests.n < design.n).any():
        common = replace(common, arrangements=None)  # they differ from outcome to outcome
    rule = "permutations whose difference is at least as far from the null"
    return adjusted(design, options, columns, replace(common, two_sided_rule=rule))


def _computation(memberships: Memberships, exact: bool) -> Finding:
    if exact:
        return Finding(computation="exact", arrangements=memberships.scheme.count)
    draws = memberships.options.n_resamples or memberships.default_resamples()
    return Finding(computation="simulated", n_resamples=draws, seed=memberships.options.seed)


def _suits_welch_df(design: Outcomes) -> bool:
    return not oneway.is_lopsided(*design.sizes, several=False)


def _if_few(other: Counterpart, design: Outcomes) -> Counterpart:
    """Very many outcomes are usually on one scale, and are checked against limma."""
    return other if len(design.names) < _MANY_OUTCOMES else Counterpart("moderated-t", _ONE_SCALE)


_entry = partial(
    Method,
    measure="mean",
    designs=("many outcomes",),
    quantity="Difference in means",
    accepts=TESTS | COUNTS | {"adjust"},
    assumes="independent units, and roughly normal values for each outcome",
    counterpart=partial(_if_few, Counterpart("t", _EQUAL_VARIANCES)),
)

_paired = partial(_entry, designs=("many outcomes in pairs",), quantity="Mean difference")

METHODS = (
    _entry(
        name="t",
        title="pooled t test",
        assumes="independent units, and roughly normal values with equal variances in each outcome",
        sources=("Student 1908",),
        run=partial(t_test, t_tests.pooled),
        default_for=Outcomes.suits_pooling,
        counterpart=partial(_if_few, Counterpart("welch", _EQUAL_VARIANCES)),
        aliases=("student", "t-test", "pooled"),
    ),
    _entry(
        name="welch",
        title="Welch's t test",
        sources=("Welch 1947",),
        run=partial(t_test, t_tests.welch),
        default_for=_suits_welch_df,
    ),
    _entry(
        name="hsu-scheffe",
        title="Welch's t test with Hsu and Scheffe's df",
        sources=("Welch 1947", "Hsu 1938", "Scheffe 1970"),
        run=partial(t_test, t_tests.hsu_scheffe),
    ),
    _entry(
        name="moderated-t",
        title="moderated t test",
        assumes="independent units, outcomes on a common scale, and for each outcome roughly "
        "normal values with equal variances",
        sources=("Smyth 2004",),
        run=moderated_t,
        counterpart=Counterpart("welch", _ONE_SCALE),
        aliases=("limma", "ebayes"),
    ),
    _entry(
        name="permutation",
        title="permutation test",
        assumes="units assigned at random, or groups that differ only by a shift",
        sources=("Pitman 1937",),
        run=permutation,
        counterpart=Counterpart("t", "normal data"),
    ),
    _paired(
        name="t",
        title="paired t test",
        assumes="independent pairs, and roughly normal differences for each outcome",
        sources=("Student 1908",),
        run=partial(t_test, t_tests.pooled),
        counterpart=partial(_if_few, Counterpart("permutation", "normal differences")),
        aliases=("student", "t-test", "paired-t"),
    ),
    _paired(
        name="moderated-t",
        title="moderated paired t test",
        assumes="independent pairs, outcomes on a common scale, and roughly normal differences",
        sources=("Smyth 2004",),
        run=moderated_t,
        counterpart=Counterpart("t", _ONE_SCALE),
        aliases=("limma", "ebayes"),
    ),
    _paired(
        name="permutation",
        title="sign-flip permutation test",
        assumes="independent pairs, with differences symmetric about their centre",
        sources=("Fisher 1935",),
        run=permutation,
        counterpart=Counterpart("t", "normal differences"),
    ),
)
