"""Lenth's (1989) test, which judges the effects of a saturated design against the small ones."""

from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.families.means.factorial.analyses import Classical
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.findings import cell_means
from handful.models.basis import ROUNDING
from handful.numerics.adjustment import SIDAK, UNADJUSTED, adjusted, t_comparisons
from handful.numerics.means import Estimate


def run(design: Factorial, options: Options) -> Finding:
    """An effect is the mean at a term's high level minus that at its low one."""
    layout, y = design.layout, design.values
    effects = (y - y[0]) @ np.sign(layout.matrix[:, 1:]) * 2 / layout.n
    effects *= np.abs(effects) > ROUNDING * np.abs(y).max()
    sizes, count = np.abs(effects), len(effects)
    if not len(small := sizes[sizes < 2.5 * 1.5 * np.median(sizes)]) or not np.median(small):
        raise HandfulError(
            "Half or more of the smaller effects are exactly zero, so Lenth's standard error is "
            "zero too. Measure more finely, or add replicates."
        )
    error = 1.5 * float(np.median(small))
    estimates = Estimate(effects, np.full(count, error), np.full(count, count / 3))
    tests = adjusted(SIDAK, t_comparisons(estimates, UNADJUSTED, options))
    shares = (sizes**2 / (sizes @ sizes)).tolist()
    terms = {
        name: replace(test, quantity="Effect", effect_sizes={"eta_squared": share})
        for name, test, share in zip(layout.named_terms, tests, shares, strict=True)
    }
    if design.term is not None:
        return replace(terms[design.term], adjusted_pvalue=None, adjustment=None)
    rows = {name: Result.of(term, null=0.0) for name, term in terms.items()}
    return Finding(
        pvalue=min(term.adjusted_pvalue or 1.0 for term in terms.values()),
        terms=Results.of(rows, title="Effects"),
        means=cell_means(Classical(design), options),
        details={"pseudo_standard_error": error},
    )
