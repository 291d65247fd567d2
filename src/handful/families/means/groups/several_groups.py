"""Methods for three or more independent groups."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from handful.core.method import COUNTS, Counterpart, Method
from handful.families.means import sizes
from handful.families.means.assumptions import EQUAL_VARIANCES, NORMALITY
from handful.families.means.groups import analyses, dunn, group_means
from handful.families.means.groups.lifted import for_several
from handful.families.means.groups.pairwise import ADJUSTS
from handful.families.means.logs import on_logs
from handful.families.means.permutation import several
from handful.families.means.samples.one_sample import large_sample
from handful.families.means.samples.two_groups import MEANS as TWO_MEANS
from handful.families.means.samples.two_groups import RANK_SUM

_KIND = "several groups"
_LARGE_SAMPLE = Counterpart("chi-squared", "groups large enough for the chi-squared approximation")


def analysis_method(kind: str, name: str, analyse: analyses.Analyse, **described: Any) -> Method:
    return Method(
        name=name,
        measure="mean",
        designs=(kind,),
        quantity=group_means.QUANTITY,
        run=partial(group_means.run, analyse, name),
        batch=partial(group_means.batch, analyse),
        accepts=ADJUSTS,
        takes_summaries=kind == _KIND,
        **described,
    )


def permutation_method(pair_method: Method, kind: str, **described: Any) -> Method:
    """An overall permutation test, whose pairs are compared by `pair_method`."""
    test = several.ranks if pair_method.measure == "rank" else several.means
    return replace(
        pair_method,
        designs=(kind,),
        run=partial(test, pair_method),
        accepts=ADJUSTS | COUNTS,
        counterpart=_LARGE_SAMPLE if pair_method.measure == "rank" else Counterpart("f", NORMALITY),
        **described,
    )


def large_sample_ranks(exact: Method) -> Method:
    return replace(
        large_sample(exact, f"{exact.title}, by the chi-squared approximation"),
        name="chi-squared",
        run=dunn.chi_squared,
        accepts=ADJUSTS,
        counterpart=Counterpart("f", NORMALITY, "mean"),
    )


def with_ratios(*means: Method) -> tuple[Method, ...]:
    return (*means, *on_logs(means))


_unpooled = partial(
    analysis_method,
    _KIND,
    assumes="independent values, not strongly skewed; variances may differ",
    counterpart=Counterpart("f", EQUAL_VARIANCES),
)
_KRUSKAL_WALLIS = permutation_method(
    RANK_SUM, _KIND, title="Kruskal-Wallis test", sources=("Kruskal & Wallis 1952",)
)

OVERALL = (
    *with_ratios(
        analysis_method(
            _KIND,
            "f",
            analyses.classical,
            title="one-way analysis of variance",
            assumes="independent, roughly normal values with equal variances",
            sources=("Fisher 1925",),
            default_for=sizes.suits_pooling,
            counterpart=Counterpart("welch", EQUAL_VARIANCES),
            aliases=("anova", "one-way-anova", "oneway"),
        ),
        _unpooled(
            "welch",
            analyses.welch,
            title="Welch's analysis of variance",
            sources=("Welch 1951",),
            default_for=sizes.suits_welch_anova,
            aliases=("welch-anova",),
        ),
        _unpooled(
            "brown-forsythe",
            analyses.brown_forsythe,
            title="Brown-Forsythe test of means",
            sources=("Brown & Forsythe 1974", "Mehrotra 1997"),
            procedure=("The numerator degrees of freedom were Mehrotra's.",),
            default_for=sizes.suits_welch_df,
        ),
        _unpooled(
            "hsu-scheffe",
            analyses.hsu_scheffe,
            title="Welch's t tests with Hsu and Scheffe's df",
            sources=("Welch 1947", "Hsu 1938", "Scheffe 1970"),
            procedure=(
                "Pairs of 2 values against 4 or more, 3 against 7 or more, or 4 against 16 or "
                "more took the degrees of freedom of the smaller group; other pairs took Welch's.",
            ),
            pair_by_pair=True,
        ),
        permutation_method(
            next(method for method in TWO_MEANS if method.name == "permutation"),
            _KIND,
            title="permutation test of F",
            sources=("Pitman 1938",),
        ),
    ),
    _KRUSKAL_WALLIS,
    large_sample_ranks(_KRUSKAL_WALLIS),
)


def several_groups(two_groups: Sequence[Method]) -> tuple[Method, ...]:
    """The overall tests, then the other methods for two groups, pair by pair."""
    return (*OVERALL, *for_several(two_groups, "two groups", besides=OVERALL))
