"""From an analysis of variance to a finding: its checks, its overall test and its pairs."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.result import Finding
from handful.data.designs import Blocks, Groups, Summaries
from handful.families.means.groups.analyses import Analyse, VarianceAnalysis, additive, classical
from handful.families.means.groups.blocked import block_notes
from handful.families.means.groups.pairwise import chosen_rule, under_null, with_noted_pairs
from handful.families.means.samples.samples import check_sizes, moments_of
from handful.families.means.samples.t_tests import lopsided_note, t_finding
from handful.models.pairwise import PairTest, require_baseline
from handful.numerics.adjustment import (
    GAMES_HOWELL,
    HOLM,
    T3,
    UNADJUSTED,
    Adjustment,
    check_rule,
    t_comparisons,
)
from handful.numerics.inference import t_inference, t_test
from handful.numerics.means import Estimate

QUANTITY = "Difference in means"


def batch(analyse: Analyse, design: Groups, options: Options) -> Inference:
    """The overall test alone."""
    analysis = analyse(under_null(design, options))
    sides, rule = options.alternative, chosen_rule(options, *analysis.rules)
    if sides == "two-sided" and analysis.overall is not None:
        return analysis.overall
    with np.errstate(divide="ignore", invalid="ignore"):
        tests = t_inference(*analysis.differences(rule), 0.0, sides, None)
        if rule.adjust is None:
            t = -tests.statistic if sides == "less" else tests.statistic
            pvalues = analysis.max_t(rule, sides == "two-sided").pvalue(t, tests.df)
        else:
            pvalues = (HOLM if rule is UNADJUSTED else rule).apply(tests.pvalue)
    return Inference(None, pvalue=pvalues.min(axis=-1))


def run(analyse: Analyse, name: str, design: Groups | Summaries, options: Options) -> Finding:
    require_baseline(design.control, options)
    analysis = checked(analyse, design)
    rule = chosen_rule(options, *analysis.rules)
    check_rule(rule, design.labels, design.control, options)
    if rule in (T3, GAMES_HOWELL):
        check_sizes(design, 2, f"For {rule.title}, each group")
    sizes, pair_sizes = analysis.effects()
    test = (analyse(under_null(design, options)) if options.null else analysis).overall
    if test is None or not _defined(test):
        notes = lopsided_note(design) if test is None else (_constant_group_note(design),)
        overall = Finding(notes=notes)
    else:
        epsilon = analysis.epsilon
        details = {} if epsilon is None else {"sphericity_epsilon": float(epsilon)}
        overall = as_finding(test, "F", details=details)
    overall = replace(overall, effect_sizes=sizes, procedure=analysis.procedure)
    joint_test = rule.adjust is None and analysis.epsilon is None
    title = rule.title if joint_test else analysis.pair_test
    named = PairTest(name, "mean", title, QUANTITY)
    pairs = t_pairs(analysis, pair_sizes, rule, options)
    return with_noted_pairs(overall, pairs, rule, named, design, options)


def _constant_group_note(design: Groups | Summaries) -> str:
    groups = zip(design.labels, moments_of(design), strict=True)
    constant = next(label for label, group in groups if not group.variance > 0)
    return Note(
        f'"{constant}" does not vary, so Welch\'s F is undefined and the overall p is that of the '
        "clearest pair. If the values were scaled to that group, compare the unscaled ones, with "
        "the experiment as `block`.",
        "constant-group",
    )


def checked(analyse: Analyse, design: Groups | Summaries) -> VarianceAnalysis:
    """The analysis of one data set, or the reason why there is none."""
    if analyse is classical:
        check_sizes(design, 1, "The F test")
    elif not isinstance(design, Blocks):
        check_sizes(design, 2, 'Unless `method` is "f" or "permutation", each group')
    analysis = analyse(design)
    if isinstance(design, Blocks):
        varies = analysis.overall is not None and _defined(analysis.overall)
    else:
        varies = any(group.n > 1 and group.variance > 0 for group in moments_of(design))
    if not varies:
        raise HandfulError(
            f'{_no_variance(design)}, or give `method` as "permutation", which needs no standard '
            "error."
        )
    return analysis


def _defined(test: Inference) -> bool:
    return math.isfinite(test.df[1]) and math.isfinite(test.statistic)


def _no_variance(design: Groups | Summaries) -> str:
    blocks = len(design.block_labels) if isinstance(design, Blocks) else 1
    if design.n <= len(design.labels) + blocks - 1 or (isinstance(design, Blocks) and blocks == 1):
        return "There are too few values to estimate the residual variance. Collect more"
    if isinstance(design, Blocks):
        return (
            f'The groups differ by exactly the same amounts in every "{design.block_name}", so '
            "the standard error is zero and t and F are undefined. Measure more finely"
        )
    return "No group varies, so the standard error is zero and F is undefined. Measure more finely"


def t_pairs(
    analysis: VarianceAnalysis,
    effect_sizes: list[dict[str, float]],
    rule: Adjustment,
    options: Options,
    least_critical: float = -math.inf,
) -> list[Finding]:
    """Each pair's t test and interval under the rule, with its effect sizes."""
    max_t = partial(analysis.max_t, rule)
    pairs = t_comparisons(analysis.differences(rule), rule, options, max_t, least_critical)
    return [replace(p, effect_sizes=sizes) for p, sizes in zip(pairs, effect_sizes, strict=True)]


def two_in_blocks_batch(design: Blocks, options: Options) -> Inference:
    value, error, df = additive(design).differences(UNADJUSTED)
    return t_test(value[..., 0], error[..., 0], df, options)


def two_in_blocks(design: Blocks, options: Options) -> Finding:
    analysis = checked(additive, design)
    ((value,), (error,), df), (sizes, (own,)) = analysis.differences(UNADJUSTED), analysis.effects()
    finding = t_finding(Estimate(value, error, df), options, block_notes(design))
    return replace(finding, effect_sizes=own | sizes)
