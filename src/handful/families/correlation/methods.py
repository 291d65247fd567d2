"""The table of methods for `correlate`. For each measure the default comes first."""

from functools import partial
from typing import Any

import numpy as np

from handful.core.method import COUNTS, SIMULATES, TESTS, Counterpart, Method
from handful.core.types import Floats
from handful.families.correlation import formulas, permutation
from handful.families.correlation.bootstrap import bootstrap
from handful.families.correlation.design import Points
from handful.families.correlation.partial import AdjustedPoints, partial_correlation
from handful.numerics import correlation
from handful.resampling.bootstrap.findings import SOURCES, TITLES

QUANTITIES = {
    "pearson": "Pearson's r",
    "spearman": "Spearman's rho",
    "kendall": "Kendall's tau-b",
    "covariance": "Covariance",
}
MAX_PERMUTED_ROWS = 500
"""Past this many rows, a rank correlation is tested by formula unless its ties are extreme."""

_MAX_TIED_KENDALL_ROWS = 5_000
_MAX_ROWS_PERMUTED_ASIDE = 30
_ENOUGH_OVERLAP = 100
RANK_FORMULAS = {"spearman": "t", "kendall": "z"}

_NORMAL = "normal data"
_PEARSON = Counterpart("t", "a straight line and normal data", "pearson")
_JACKKNIFED = (
    "The standard error of Fisher's z was the jackknife standard error of r divided by 1 - r^2, "
    "or the normal-theory one if that was larger."
)
_COVARIANCE = (
    "The interval for the covariance is not a published one: it adds the variance of Fisher's z "
    "to a jackknife variance for the log of the variables' joint spread."
)


def _permutes_ranks(measure: str, design: Points) -> bool:
    if design.n <= MAX_PERMUTED_ROWS:
        return True
    if measure == "kendall" and design.n > _MAX_TIED_KENDALL_ROWS:
        return False
    # When nearly all values are equal, a few rows decide the statistic, and it is far from normal.
    return _uncommon(design.x) * _uncommon(design.y) < _ENOUGH_OVERLAP * design.n


def _uncommon(values: Floats) -> int:
    """How many values differ from the median, which is the commonest if any has a majority."""
    middle = len(values) // 2
    return int(np.count_nonzero(values != np.partition(values, middle)[middle]))


def _beside_rank_permutation(measure: str, design: Points) -> Counterpart:
    """With ties other programs use the formula; with none they give our p-value already."""
    tied = any(len(np.unique(values)) < design.n for values in (design.x, design.y))
    if tied or design.orders:
        return Counterpart(RANK_FORMULAS[measure], "a large sample")
    return _PEARSON


def _beside_rank_formula(design: Points) -> Counterpart:
    if design.n <= _MAX_ROWS_PERMUTED_ASIDE or (design.orders and design.n <= MAX_PERMUTED_ROWS):
        return Counterpart("permutation", "a large sample")
    return _PEARSON


def _method(measure: str, name: str, **fields: Any) -> Method:
    quantity = QUANTITIES[measure]
    return Method(name=name, measure=measure, designs=(Points.kind,), quantity=quantity, **fields)


def _permutation(measure: str, interval: str, *sources: str, **fields: Any) -> Method:
    ranked = {"spearman": permutation.spearman, "kendall": permutation.kendall}
    return _method(
        measure,
        "permutation",
        title=f"Permutation test, with {interval} interval",
        assumes="independent rows; the test is of no relationship of any kind",
        sources=("Pitman 1937b", *sources),
        run=ranked.get(measure) or partial(permutation.linear, measure),
        accepts=TESTS | COUNTS,
        aliases=("exact", "randomization"),
        **fields,
    )


def _linear(measure: str, textbook: formulas.Formula, jackknife: formulas.Formula) -> list[Method]:
    """The methods for Pearson's r, or for the covariance."""
    run, steps = formulas.pearson, tuple[str, ...]()
    interval = "Fisher's z interval"
    if measure == "covariance":
        run, steps, interval = formulas.covariance, (_COVARIANCE,), "an interval from Fisher's z"
    jackknifed = {"procedure": (_JACKKNIFED, *steps), "counterpart": Counterpart("t", _NORMAL)}
    return [
        _method(
            measure,
            "t",
            title=f"t test, with {interval}",
            assumes="independent rows from a roughly bivariate normal population",
            sources=("Fisher 1921",),
            run=partial(run, textbook),
            batch=partial(formulas.off_the_line, textbook),
            procedure=steps,
            counterpart=Counterpart("jackknife", _NORMAL),
            aliases=("t-test", "fisher-z"),
        ),
        _method(
            measure,
            "jackknife",
            title="Fisher's z with a jackknife error",
            assumes="independent rows, from a population without very long tails",
            sources=("Fisher 1921", "Davison & Hinkley 1997"),
            run=partial(run, jackknife),
            batch=partial(formulas.off_the_line, jackknife),
            **jackknifed,
        ),
        _permutation(measure, "a jackknife", "Davison & Hinkley 1997", **jackknifed),
        *_bootstraps(measure),
    ]


def _ranks(measure: str, interval: str, *sources: str) -> list[Method]:
    """The methods for Spearman's rho, or for Kendall's tau."""
    return [
        _permutation(
            measure,
            interval,
            *sources,
            default_for=partial(_permutes_ranks, measure),
            counterpart=partial(_beside_rank_permutation, measure),
        ),
        _method(
            measure,
            RANK_FORMULAS[measure],
            title=f"Large-sample test, with {interval} interval",
            assumes="independent rows, and a few dozen of them or more",
            sources=sources,
            run=formulas.spearman if measure == "spearman" else formulas.kendall,
            counterpart=_beside_rank_formula,
            aliases=("asymptotic",),
        ),
        *_bootstraps(measure),
    ]


def _bootstraps(measure: str) -> list[Method]:
    return [
        _method(
            measure,
            name,
            title=title,
            assumes="independent rows, enough of them to show the population's shape",
            sources=SOURCES[name],
            run=partial(bootstrap, measure, name),
            accepts=TESTS | SIMULATES,
            cross_checked=name == "bootstrap",
            counterpart=Counterpart(RANK_FORMULAS[measure], "a large sample")
            if measure in RANK_FORMULAS
            else Counterpart("t", _NORMAL),
        )
        for name, title in TITLES.items()
    ]


def _partial(measure: str, *sources: str) -> list[Method]:
    entry = partial(
        Method,
        measure=measure,
        designs=(AdjustedPoints.kind,),
        quantity=QUANTITIES[measure].replace(" ", " partial "),
        sources=(*sources, "Fisher 1924"),
    )
    ranks = measure == "spearman"
    linear = f"independent rows, with {'ranks' if ranks else 'values'} linear in the covariates"
    steps = ("Every variable was ranked, the covariates included.",) if ranks else ()
    shape = "ranks of equal variance" if ranks else _NORMAL
    return [
        entry(
            name="t",
            title="t test, with Fisher's z interval",
            assumes=linear + ("" if ranks else ", and roughly normal residuals"),
            run=partial(partial_correlation, measure, False),
            procedure=steps,
            counterpart=Counterpart("jackknife", shape),
            aliases=("t-test", "fisher-z"),
        ),
        entry(
            name="jackknife",
            title="Fisher's z with a jackknife error",
            assumes=linear,
            run=partial(partial_correlation, measure, True),
            procedure=(*steps, _JACKKNIFED),
            counterpart=Counterpart("t", shape),
        ),
    ]


CORRELATIONS = (
    *_linear("pearson", correlation.t_pearson, correlation.jackknife_pearson),
    *_ranks("spearman", "Bonett and Wright's", "Spearman 1904", "Bonett & Wright 2000"),
    *_ranks("kendall", "Fieller's", "Kendall 1945", "Fieller, Hartley & Pearson 1957"),
    *_linear("covariance", correlation.t_covariance, correlation.jackknife_covariance),
    *_partial("pearson"),
    *_partial("spearman", "Spearman 1904", "Bonett & Wright 2000"),
)
