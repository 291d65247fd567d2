"""Large-sample rank tests of several groups: chi-squared overall, and Dunn's (1964) z for pairs."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from handful.core.method import Inference, as_finding
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats
from handful.data.designs import Groups
from handful.exact.groups.block_ranks import rank_scores
from handful.exact.groups.layout import whitening
from handful.families.means.formulas.effect_sizes import MEDIAN_SHIFT
from handful.families.means.groups.blocked import laid_out
from handful.families.means.groups.pairwise import chosen_rule, sides, under_null, with_noted_pairs
from handful.models.pairwise import PairTest, require_baseline
from handful.numerics.adjustment import UNADJUSTED, Adjustment, adjusted
from handful.numerics.inference import t_pvalue
from handful.numerics.multiplicity import bonferroni

DUNN = Adjustment(
    "dunn",
    "Dunn's test",
    ("Dunn 1964",),
    bonferroni,
    intervals=None,
    procedure=("Dunn's test allowed for ties, and was adjusted by Bonferroni's rule.",),
)


def chi_squared(design: Groups, options: Options) -> Finding:
    """Kruskal and Wallis's test, or in blocks Friedman's, as most software gives it."""
    require_baseline(design.control, options)
    rule, (scores, _) = chosen_rule(options, DUNN), _standard_scores(design, options)
    if rule is not UNADJUSTED:
        rule = rule._replace(intervals=None)
    statistic, df = scores @ scores, len(design.labels) - 1
    test = Inference(None, pvalue=special.chdtrc(df, statistic), statistic=statistic, df=df)
    pairs = adjusted(rule, dunn_tests(design, [Finding()] * len(design.contrasts), options))
    named = PairTest("chi-squared", "rank", DUNN.title, MEDIAN_SHIFT)
    return with_noted_pairs(as_finding(test, "chi-squared"), pairs, rule, named, design, options)


def _standard_scores(design: Groups, options: Options) -> tuple[Floats, Floats]:
    """The groups' rank sums as independent standard scores, and each group's loadings on them."""
    values, layout = laid_out(under_null(design, options))
    ranks = layout.centred(rank_scores(values, layout)[0].astype(float))
    variances = np.add.reduceat(ranks**2, layout.starts) / np.maximum(layout.block_sizes - 1, 1)
    loadings = whitening(layout.information(variances))
    return layout.totals(ranks) @ loadings, loadings


def dunn_tests(design: Groups, pairs: Sequence[Finding], options: Options) -> list[Finding]:
    """The z test of each difference in mean ranks, beside the pair's own estimate."""
    (scores, loadings), (first, second) = _standard_scores(design, options), sides(design)
    contrasts = loadings[first] - loadings[second]
    errors = np.linalg.norm(contrasts, axis=1)
    statistics = contrasts @ scores / np.where(errors > 0, errors, np.inf)
    pvalues = t_pvalue(statistics, None, options.alternative)
    return [
        as_finding(
            Inference(pair.estimate, pvalue=p, statistic=z), "z", effect_sizes=pair.effect_sizes
        )
        for pair, p, z in zip(pairs, pvalues, statistics, strict=True)
    ]
