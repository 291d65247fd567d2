"""Methods for the means and the ranks of two independent groups."""

from dataclasses import replace
from functools import partial

from handful.core.method import COUNTS, TESTS, Counterpart, Method
from handful.families.means import sizes
from handful.families.means.assumptions import EQUAL_VARIANCES, NORMALITY
from handful.families.means.formulas.effect_sizes import MEDIAN_SHIFT, SHIFT_SOURCE
from handful.families.means.logs import on_logs
from handful.families.means.permutation.studentized import studentized
from handful.families.means.samples import t_tests
from handful.families.means.samples.one_sample import Z, large_sample
from handful.numerics import means
from handful.resampling.permutation.ranks import rank_test
from handful.resampling.permutation.shift import mean_test

_mean = partial(Method, measure="mean", designs=("two groups",), quantity="Difference in means")

MEANS = (
    _mean(
        name="welch",
        title="Welch's t test",
        assumes="independent values, not strongly skewed; variances may differ",
        sources=("Welch 1947",),
        run=t_tests.welch,
        batch=partial(t_tests.difference_batch, means.welch_difference),
        takes_summaries=True,
        default_for=sizes.suits_welch_df,
        counterpart=Counterpart("t", EQUAL_VARIANCES),
        aliases=("welch-t", "welch-anova"),
    ),
    _mean(
        name="hsu-scheffe",
        title="Welch's t test with Hsu and Scheffe's df",
        assumes="independent values, not strongly skewed; variances may differ",
        sources=("Welch 1947", "Hsu 1938", "Scheffe 1970"),
        procedure=("The degrees of freedom were those of the smaller group.",),
        run=t_tests.hsu_scheffe,
        batch=partial(t_tests.difference_batch, means.hsu_scheffe_difference),
        takes_summaries=True,
        cross_checked=False,
        counterpart=Counterpart("welch", "a well-estimated variance in the smaller group"),
    ),
    _mean(
        name="t",
        title="pooled t test",
        assumes="independent, roughly normal values with equal variances",
        sources=("Student 1908",),
        run=t_tests.pooled,
        batch=partial(t_tests.difference_batch, means.pooled_difference),
        counterpart=Counterpart("welch", EQUAL_VARIANCES),
        aliases=("student", "ttest", "t-test", "unpaired-t", "pooled", "anova"),
        takes_summaries=True,
    ),
    replace(
        Z,
        **_mean.keywords,
        assumes="independent, roughly normal values with known SDs",
        counterpart=Counterpart("welch", "known SDs"),
    ),
    _mean(
        name="permutation",
        title="permutation test",
        assumes="independent values, and groups that differ at most by a shift",
        sources=("Pitman 1937",),
        counterpart=Counterpart("t", NORMALITY),
        run=mean_test,
        accepts=TESTS | COUNTS,
    ),
    _mean(
        name="studentized",
        title="permutation test of Welch's t",
        assumes="independent values; variances may differ, but only for a shift is it exact",
        sources=("Janssen 1997",),
        counterpart=Counterpart("welch", NORMALITY),
        run=studentized,
        accepts=TESTS | COUNTS,
    ),
)
RANK_SUM = Method(
    name="permutation",
    measure="rank",
    designs=("two groups",),
    title="rank-sum test (Wilcoxon, Mann-Whitney)",
    quantity=MEDIAN_SHIFT,
    assumes="independent values, and groups that differ at most by a shift",
    sources=("Wilcoxon 1945", "Mann & Whitney 1947", SHIFT_SOURCE),
    counterpart=Counterpart("welch", NORMALITY, "mean"),
    aliases=("mann-whitney", "wilcoxon", "rank-sum", "kruskal-wallis", "kruskal"),
    run=rank_test,
    default_for=sizes.suits_permuted_ranks,
    accepts=TESTS | COUNTS,
)
TWO_GROUPS = (
    *MEANS,
    RANK_SUM,
    large_sample(RANK_SUM, "large-sample rank-sum test"),
    *on_logs(MEANS),
)
