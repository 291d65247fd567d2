"""Methods for the mean and the centre of one sample, and of the differences within pairs."""

from dataclasses import replace
from functools import partial

from handful.core.method import COUNTS, TESTS, Counterpart, Method
from handful.families.means.assumptions import NORMALITY
from handful.families.means.formulas.effect_sizes import (
    PSEUDOMEDIAN,
    PSEUDOMEDIAN_DIFFERENCE,
    SHIFT_SOURCE,
)
from handful.families.means.logs import on_logs
from handful.families.means.samples import t_tests
from handful.resampling.permutation.ranks import large_sample_rank_test, rank_test
from handful.resampling.permutation.shift import mean_test

_mean = partial(Method, measure="mean", designs=("one sample",), quantity="Mean")
_NO_SKEW = "a population that is not skewed"

ADJUSTED_T = _mean(
    name="adjusted-t",
    title="skewness-adjusted t",
    assumes="independent values, at most moderately skewed",
    sources=("Student 1908", "Willink 2005"),
    procedure=(
        "Unlike the published method, Willink's transformation was continued along its tangent "
        "where its slope fell below 2/3, and on each side the more cautious of it and Student's "
        "t was used.",
    ),
    counterpart=Counterpart("t", _NO_SKEW),
    run=t_tests.adjusted,
    batch=t_tests.adjusted_batch,
)
T = _mean(
    name="t",
    title="Student's t",
    assumes="independent values from a roughly normal population",
    sources=("Student 1908",),
    run=t_tests.student,
    batch=t_tests.student_batch,
    counterpart=Counterpart("adjusted-t", _NO_SKEW),
    aliases=("student", "ttest", "t-test"),
    takes_summaries=True,
)
Z = _mean(
    name="z",
    cross_checked=False,
    title="z test",
    assumes="independent, roughly normal values with a known SD",
    sources=(),
    run=t_tests.z,
    batch=t_tests.z_batch,
    counterpart=Counterpart("t", "a known SD"),
    accepts=TESTS | {"known_sd"},
    takes_summaries=True,
)
SIGN_FLIPS = _mean(
    name="permutation",
    title="sign-flip permutation test",
    assumes="independent values, symmetric about their centre",
    sources=("Fisher 1935",),
    counterpart=Counterpart("t", NORMALITY),
    run=mean_test,
    accepts=TESTS | COUNTS,
)
SIGNED_RANK = replace(
    SIGN_FLIPS,
    measure="rank",
    title="Wilcoxon's signed-rank test",
    quantity=PSEUDOMEDIAN,
    sources=("Wilcoxon 1945", SHIFT_SOURCE),
    counterpart=Counterpart("t", NORMALITY, "mean"),
    aliases=("wilcoxon", "signed-rank"),
    run=rank_test,
)


def large_sample(exact: Method, title: str) -> Method:
    """A rank test by the normal approximation."""
    return replace(
        exact,
        name="z",
        title=title,
        run=large_sample_rank_test,
        accepts=TESTS,
        aliases=(),
        cross_checked=False,
        default_for=None,
    )


SIGNED_RANKS = (SIGNED_RANK, large_sample(SIGNED_RANK, "large-sample signed-rank test"))


def on_differences(method: Method, quantity: str, title: str | None = None) -> Method:
    """A one-sample method as a method for pairs. It must read them from `compared`."""
    return replace(
        method,
        designs=("pairs",),
        quantity=quantity,
        title=title or f"{method.title} on the differences",
        assumes=method.assumes.replace("values", "differences"),
        takes_summaries=False,
    )


MEANS = (T, ADJUSTED_T, Z, SIGN_FLIPS)
PAIRED_MEANS = (
    replace(
        on_differences(T, "Mean difference", "paired t test"),
        aliases=(*T.aliases, "paired-t", "anova", "rm-anova"),
    ),
    *(on_differences(method, "Mean difference") for method in MEANS if method is not T),
)
ONE_SAMPLE = (*MEANS, *SIGNED_RANKS, *on_logs(MEANS))
PAIRS = (
    *PAIRED_MEANS,
    *(on_differences(method, PSEUDOMEDIAN_DIFFERENCE, method.title) for method in SIGNED_RANKS),
    *on_logs(PAIRED_MEANS),
)
