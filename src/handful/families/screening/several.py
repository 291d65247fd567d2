"""The methods of `screen` for three or more groups: an overall test of each outcome."""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from handful.core.method import Counterpart, Inference, Method
from handful.core.result import Finding
from handful.families.screening import t_tests
from handful.families.screening.adjusting import ScreenOptions, adjusted
from handful.families.screening.design import SEVERAL, Outcomes
from handful.families.screening.moderated import moderate
from handful.numerics import oneway, simultaneous
from handful.numerics.means import Moments


def _overall(
    test: Callable[[Moments], Inference], least: int, design: Outcomes, options: ScreenOptions
) -> Finding:
    """An outcome needs `least` values in every group."""
    each = [t_tests.column_moments(sample) for sample in design.samples]
    groups = Moments(*(np.array(field).T for field in zip(*each, strict=True)))
    usable = groups.n.min(axis=-1) >= least
    found = np.full((4, len(usable)), np.nan)
    if usable.any():
        with np.errstate(divide="ignore", invalid="ignore"):
            tests = test(Moments(*(field.T.compress(usable, axis=1).T for field in groups)))
        parts = (tests.pvalue, tests.statistic, *(tests.df or (None, None)))
        for row, part in zip(found, parts, strict=True):
            row[usable] = np.nan if part is None else part
    found[:, np.isnan(found[0]) | np.isinf(found[1])] = np.nan
    columns = {
        "estimate": np.fmax.reduce(groups.mean, axis=-1) - np.fmin.reduce(groups.mean, axis=-1),
        "pvalue": found[0],
        "n": groups.n.sum(axis=-1),
    }
    if np.isnan(found[1]).all():
        return adjusted(design, options, columns, Finding())
    columns |= {"statistic": found[1], "df": found[2], "df2": found[3]}
    return adjusted(design, options, columns, Finding(statistic_name="F"))


def _moderated_f(groups: Moments) -> Inference:
    df1, df = groups.n.shape[-1] - 1, (groups.n - 1).sum(axis=-1)
    variance, df2 = moderate(oneway.within_squares(groups) / np.maximum(df, 1), df)
    return oneway.f_inference(oneway.between_squares(groups) / df1 / variance, df1, df2)


def _strongest_pair(groups: Moments) -> Inference:
    """No overall F holds its level beside a tiny group, so the pairs stand alone."""
    sizes, pvalues = groups.n.max(axis=0).tolist(), []
    pairs = list(combinations(range(len(sizes)), 2))
    largest = simultaneous.maximum_modulus(len(pairs), True)
    for pair in pairs:
        lopsided = oneway.is_lopsided(*(sizes[group] for group in pair))
        formula = t_tests.hsu_scheffe if lopsided else t_tests.welch
        difference, error, df = formula(*(Moments(*(f[:, at] for f in groups)) for at in pair))
        found = largest.pvalue(np.nan_to_num(difference / error), np.nan_to_num(df, nan=1.0))
        pvalues.append(np.where(np.isnan(error), np.nan, found))
    return Inference(None, pvalue=np.fmin.reduce(pvalues))


def _suits_welch(design: Outcomes) -> bool:
    return oneway.suits_welch_anova(design.group_sizes) and _suits_f(design)


def _suits_f(design: Outcomes) -> bool:
    return not oneway.is_lopsided(min(design.group_sizes), max(design.group_sizes))


_entry = partial(
    Method,
    measure="mean",
    designs=(SEVERAL,),
    quantity="Range of the means",
    accepts=frozenset({"adjust"}),
    assumes="independent units, and roughly normal values for each outcome",
    counterpart=Counterpart("f", "equal variances"),
)

METHODS = (
    _entry(
        name="f",
        title="one-way analysis of variance",
        assumes="independent units, and roughly normal values with equal variances in each outcome",
        sources=("Fisher 1925",),
        run=partial(_overall, oneway.classical_f, 1),
        default_for=Outcomes.suits_pooling,
        counterpart=Counterpart("brown-forsythe", "equal variances"),
        aliases=("anova",),
    ),
    _entry(
        name="welch",
        title="Welch's analysis of variance",
        sources=("Welch 1951",),
        run=partial(_overall, oneway.welch_anova, 2),
        default_for=_suits_welch,
    ),
    _entry(
        name="brown-forsythe",
        title="Brown-Forsythe test of means",
        sources=("Brown & Forsythe 1974", "Mehrotra 1997"),
        run=partial(_overall, oneway.brown_forsythe, 2),
        default_for=_suits_f,
    ),
    _entry(
        name="hsu-scheffe",
        title="Welch's t test of each pair, with Hsu and Scheffe's df",
        sources=("Welch 1947", "Hsu 1938", "Scheffe 1970", "Dunnett 1980"),
        run=partial(_overall, _strongest_pair, 2),
        procedure=("Each outcome's p value was the least of its pairs', by Dunnett's T3.",),
    ),
    _entry(
        name="moderated-f",
        title="moderated F test",
        assumes="independent units, outcomes on a common scale, and for each outcome roughly "
        "normal values with equal variances",
        sources=("Smyth 2004",),
        run=partial(_overall, _moderated_f, 1),
        counterpart=Counterpart("f", "outcomes on a common scale"),
        aliases=("limma", "ebayes", "moderated-t"),
    ),
)
