"""Do the groups differ, and by how much?"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from handful.core.errors import HandfulError, Remedy
from handful.core.question import Question
from handful.core.registry import Lazy
from handful.core.result import Finding, Result
from handful.core.types import ColumnName, Level, Missing
from handful.core.verb import Verb, spelled
from handful.data.choosing.options import with_data_options
from handful.data.designs import Groups, Summaries
from handful.data.measuring.measurements import Declared, comparison, measure_for, with_factors
from handful.data.table import Data, as_table
from handful.families.means import forms
from handful.families.means.comparisons import COMPARISONS
from handful.families.means.formulas.effect_sizes import effect_fields
from handful.families.means.options import MeansOptions
from handful.models.equivalence import at_margin, judged_at_margin
from handful.numerics.adjustment import adjust_name


@with_data_options()
def compare(
    *samples: Any,
    data: Data = None,
    measure: str | Callable[..., Any] | None = None,
    method: str | None = None,
    paired: bool = False,
    pair: ColumnName | None = None,
    block: ColumnName | None = None,
    unit: ColumnName | None = None,
    between: ColumnName | Sequence[ColumnName] | None = None,
    covariates: Sequence[ColumnName] | None = None,
    control: Level = None,
    adjust: str | None = None,
    margin: float | Sequence[float] | None = None,
    known_sd: float | Sequence[float] | None = None,
    missing: Missing = "drop",
    **shared: Any,
) -> Result:
    """Do the groups differ, and by how much?

    Given samples or columns, the difference is the first minus the second. Given a formula, it is
    the later group minus the earlier, in sorted order, unless `control` names the baseline.
    With several factors or covariates, the result also has `terms` and `means`.

    Examples:
        >>> compare([7, 9, 30], [1, 2, 3, 4, 6, 8], method="permutation").pvalue
        0.0238095238095238...

    Args:
        samples: A formula "outcome ~ group" or "outcome ~ a * b" (up to three factors), two or
            more column names, or the samples themselves as values or summaries.
        measure: What to compare: "mean" (the default), "rank", "median", "ratio", "spread", or a
            function of the samples.
        paired: The samples are measurements of the same subjects, row by row.
        pair: The column that identifies each pair or subject.
        block: The column of batches, sites or litters within which groups are compared.
        unit: The column of animals or batches that were measured repeatedly. Each counts once.
        between: The column that puts subjects in groups, when other columns hold their repeated
            measurements.
        covariates: Columns to adjust for, such as a baseline value (ANCOVA) or a period.
        control: The group with which the others are compared.
        adjust: How pairs among three or more groups allow for their number (the post hoc test):
            "tukey", "dunnett", "games-howell", "t3", "dunn", "sidak", "holm-sidak", "holm",
            "bonferroni", "fdr" or "none".
        margin: The largest difference that would not matter, for a test of equivalence; or a low
            and a high limit, which a ratio needs. With `alternative` as the better direction, the
            worst acceptable difference or ratio, for a test of non-inferiority.
        known_sd: The population's SD, or one for each group, for a z test.
        null: The difference to test against: 0 by default, or 1 for a ratio.
    """
    options = MeansOptions.checked(
        adjust=adjust_name(adjust), margin=margin, known_sd=known_sd, **shared
    )
    declared = Declared(
        paired=paired,
        pair=pair,
        block=block,
        unit=unit,
        between=_names(between, "between"),
        covariates=_names(covariates, "covariates"),
        control=control,
        missing=missing,
    )
    given, data, several = with_factors(samples, data)
    mixed = (paired or pair is not None) and spelled(method) in _FOR_SUBJECTS
    if several or mixed or declared.between or declared.covariates:
        from handful.families.means.factorial.reading import factorial

        crossed = factorial(given, data, declared)
        if method is None and crossed.layout.subjects is None:
            method = "f" if options.adjust in ("tukey", "dunnett") else None
        return _at_margin(VERB.pose(crossed, measure, method, options)).ask()
    data = None if data is None else as_table(data)  # a stream can be read only once
    try:
        design = comparison(given, data, declared)
    except HandfulError as refusal:
        if refusal.cell is None:
            raise
        from handful.families.means.limits.methods import compare_limited

        return compare_limited(refusal, given, data, declared, measure, method, options)
    measure = measure_for(design, measure)
    if method is None:
        measure, method = _implied(design.kind, measure, options)
    elif spelled(method) in _FOR_PAIRS and design.kind in ("two groups", "several groups"):
        raise HandfulError(
            f'The method "{method}" is for measurements of the same subjects. Name their column '
            "as `pair`, or give `paired=True`.",
            remedies=(Remedy("The samples are paired", {"paired": True}),),
        )
    return _at_margin(VERB.pose(design, measure, method, options)).ask()


_FOR_SUBJECTS = ("kenward-roger", "kr", "mixed", "anova-type")
_FOR_PAIRS = (
    *_FOR_SUBJECTS[:3],
    "paired-t",
    "signed-rank",
    "friedman",
    "rm-anova",
    "greenhouse-geisser",
)
_OVERALL_TESTS = {"tukey": "f", "dunnett": "f", "games-howell": "welch", "t3": "brown-forsythe"}


def _names(given: object, option: str) -> list[str]:
    names = [] if given is None else given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str) for name in names):
        raise HandfulError(f"`{option}` must name columns of `data`; got {given!r:.60}.")
    return list(map(str, names))


def _implied(kind: str, measure: Any, options: MeansOptions) -> tuple[Any, str | None]:
    """The measure and the method that go with a `known_sd` or a post hoc test."""
    if options.known_sd is not None and kind in ("two groups", "pairs"):
        return measure, "z"
    if options.adjust == "dunn" and measure is None:
        return "rank", None
    if kind == "several groups" and spelled(measure) in (None, "mean", "ratio"):
        return measure, _OVERALL_TESTS.get(options.adjust or "")
    return measure, None


def _at_margin(question: Question) -> Question:
    options = MeansOptions.of(question.options)
    if options.margin is None or options.alternative == "two-sided":
        return question
    if options.null is not None or question.method.measure == "function":
        raise HandfulError(
            "With `alternative`, `margin` sets the null: give one of `margin` and `null`. "
            "A function takes only `null`."
        )
    return at_margin(question, options.margin)


def _finish(question: Question[Groups | Summaries], finding: Finding) -> Finding:
    design, options = question.design, question.options
    if design.kind in ("two groups", "pairs") and question.method.measure in _LOCATIONS:
        finding = replace(finding, **effect_fields(design, options))
    if finding.terms is not None:
        finding = Lazy("handful.families.means.factorial.findings:described")(question, finding)
    margin = MeansOptions.of(options).margin
    return finding if margin is None else judged_at_margin(question, finding, margin)


_LOCATIONS = ("mean", "rank", "median")

VERB = Verb(
    "compare",
    COMPARISONS,
    accepts=frozenset({"margin"}),
    finish=_finish,
    cross_checked=True,
    comparable_measures=("mean", "rank"),
    scenarios=Lazy("handful.families.means.scenarios:scenarios"),
    bayes_factor=Lazy("handful.families.means.bayes_factors:methods"),
    examples=(
        'handful compare jackal.csv "length ~ sex" --method permutation',
        'handful compare sleep.csv "extra ~ group" --pair id',
        'handful compare tooth_growth.csv "len ~ supp * dose"',
        'handful compare mice.csv "weight ~ diet * week" --pair mouse',
        'handful compare trial.csv "post ~ arm" --covariates pre',
        "handful compare trial.xlsx after before --paired",
        "handful compare 4.1,5.0,6.2 2.0,3.3,2.9",
        "handful compare n=30,mean=38.5,sd=2.27 n=30,mean=39.7,sd=3.5",
    ),
    view="handful.families.means.view",
    known_as={
        **dict.fromkeys(("ttest", "ttest-ind"), ""),
        **dict.fromkeys(("anova", "aov", "f-oneway"), "--method anova"),
        **dict.fromkeys(("two-way-anova", "ancova", "mixed-anova", "rm-anova", "aov-ez"), ""),
        **dict.fromkeys(("ttest-rel", "paired-ttest"), "--paired"),
        **dict.fromkeys(("wilcoxon", "wilcox", "mannwhitneyu", "mwu", "utest"), "--measure rank"),
        **dict.fromkeys(("tukey", "tukey-hsd"), "--adjust tukey"),
        **{name: f"--adjust {name}" for name in ("dunn", "games-howell", "sidak", "bonferroni")},
        "dunnett": "--adjust dunnett",
        **dict.fromkeys(("levene", "bartlett", "var-test"), "--measure spread"),
    },
    form=forms.COMPARE,
)
