"""Methods for two or more groups compared within blocks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.method import COUNTS, TESTS, Counterpart, Method
from handful.core.options import Options
from handful.core.result import Finding
from handful.data.designs import Blocks
from handful.families.means.assumptions import NORMALITY, SPHERICITY
from handful.families.means.formulas.effect_sizes import MEDIAN_SHIFT, SHIFT_SOURCE
from handful.families.means.groups import analyses, group_means
from handful.families.means.groups.blocked import as_pairs, block_notes
from handful.families.means.groups.lifted import for_blocks, for_several
from handful.families.means.groups.several_groups import (
    analysis_method,
    large_sample_ranks,
    permutation_method,
    with_ratios,
)
from handful.resampling.permutation.ranks import rank_test
from handful.resampling.permutation.shift import mean_test

_TWO, _SEVERAL = "two groups in blocks", "several groups in blocks"
_ADDITIVE = (
    "the same effects in every block, and independent, roughly normal errors of one variance"
)


def _means(design: Blocks, options: Options) -> Finding:
    return mean_test(as_pairs(design) or design, options)


def _ranks(design: Blocks, options: Options) -> Finding:
    if (pairs := as_pairs(design)) is None:
        return rank_test(design, options)
    how = "signed: each block is a pair"
    if design.censored:
        signs = np.sign(pairs.samples[0] - pairs.samples[1])
        pairs, how = pairs.with_samples([signs, 0 * signs]), "within each pair: the sign test"
    return replace(rank_test(pairs, options), details={"ranks": how})


def _noted(test: Callable[[Blocks, Options], Finding], design: Blocks, options: Options) -> Finding:
    """For two groups that are not a pair among several, whose notes would repeat the family's."""
    notes, finding = block_notes(design), test(design, options)
    return replace(finding, notes=(*finding.notes, *notes))


def _sized_means(design: Blocks, options: Options) -> Finding:
    finding = _noted(_means, design, options)
    overall, (own,) = analyses.additive(design).effects()
    return replace(finding, effect_sizes=own | overall)


_two = partial(Method, measure="mean", designs=(_TWO,), quantity=group_means.QUANTITY)
_permuted = partial(
    _two,
    name="permutation",
    assumes="groups that differ at most by a shift, the same in every block",
    accepts=TESTS | COUNTS,
    counterpart=Counterpart("t", NORMALITY),
)

_MEANS = _permuted(title="permutation test within blocks", sources=("Pitman 1938",), run=_means)
_RANKS = _permuted(
    measure="rank",
    title="rank test within blocks",
    quantity=MEDIAN_SHIFT,
    sources=("van Elteren 1960", SHIFT_SOURCE),
    run=_ranks,
    counterpart=Counterpart("t", NORMALITY, "mean"),
    aliases=("van-elteren", "wilcoxon", "mann-whitney"),
)

TWO_IN_BLOCKS = (
    *with_ratios(
        _two(
            name="t",
            title="t test, allowing for blocks",
            assumes=_ADDITIVE,
            sources=("Fisher 1935",),
            run=group_means.two_in_blocks,
            batch=group_means.two_in_blocks_batch,
            counterpart=Counterpart("permutation", NORMALITY),
            aliases=("anova", "student", "ttest", "t-test"),
        ),
        replace(_MEANS, run=_sized_means),
    ),
    replace(_RANKS, run=partial(_noted, _ranks)),
)


def _in_batches(design: Blocks) -> bool:
    """Randomising within batches makes the groups equally correlated; time does not."""
    return not design.repeated


_FRIEDMAN = permutation_method(
    _RANKS,
    _SEVERAL,
    title="Friedman's test",
    sources=("Friedman 1937", "Prentice 1979"),
    aliases=("friedman",),
)

OVERALL = (
    *with_ratios(
        analysis_method(
            _SEVERAL,
            "f",
            analyses.additive,
            title="analysis of variance, allowing for blocks",
            assumes=_ADDITIVE,
            sources=("Fisher 1935",),
            default_for=_in_batches,
            counterpart=Counterpart("greenhouse-geisser", SPHERICITY),
            aliases=("anova",),
        ),
        analysis_method(
            _SEVERAL,
            "greenhouse-geisser",
            analyses.greenhouse_geisser,
            title="repeated-measures analysis of variance (Greenhouse-Geisser)",
            assumes="independent subjects with roughly normal differences; variances may differ",
            sources=("Greenhouse & Geisser 1959",),
            counterpart=Counterpart("f", SPHERICITY),
            aliases=("rm-anova", "repeated-measures", "repeated-measures-anova"),
        ),
        permutation_method(
            _MEANS, _SEVERAL, title="permutation test of F within blocks", sources=("Pitman 1938",)
        ),
    ),
    _FRIEDMAN,
    large_sample_ranks(_FRIEDMAN),
)


def in_blocks(others: Sequence[Method]) -> tuple[Method, ...]:
    """Every method for blocks. Of `others`, those for pairs serve blocks that amount to pairs."""
    listed = (*TWO_IN_BLOCKS, *(method for method in others if _TWO in method.designs))
    measures = {method.measure for method in listed}
    paired = [for_blocks(m) for m in others if "pairs" in m.designs and m.measure not in measures]
    several = for_several((*listed, *paired), _TWO, besides=OVERALL)
    return (*listed, *paired, *OVERALL, *several)
