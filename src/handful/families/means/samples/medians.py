"""Methods for a median or other quantile, and for the difference between two medians."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from handful.core.method import COUNTS, TESTS, Counterpart, Inference, Method, as_finding
from handful.core.notes import Note, floor_note
from handful.core.options import Options
from handful.core.result import Finding
from handful.data.designs import Groups, Pairs
from handful.data.exclusions import counted
from handful.families.means.assumptions import NORMALITY
from handful.families.means.permutation.medians import MedianProblem
from handful.families.means.samples import bootstrap
from handful.families.means.samples.samples import check_sizes, quantile_name, quantile_of
from handful.numerics.tails import DOUBLED
from handful.resampling import quantiles
from handful.resampling.permutation.shift import mirrored_test
from handful.resampling.permutation.wild import despite_wild_values

_SEVERAL_MEDIANS_FROM = 7  # adjusted p-values lie in a tail that fewer values cannot resample


def _sign_batch(design: Groups, options: Options) -> Inference:
    paired = isinstance(design, Pairs)
    return quantiles.sign_quantile(
        design.compared[0],
        quantile_of(options),
        options,
        magnitude=np.maximum(abs(design.x), abs(design.y)) if paired else 0.0,
        drop_ties=paired,
    )


def _sign(design: Groups, options: Options) -> Finding:
    quantile, level = quantile_of(options), options.confidence_level
    finding = as_finding(
        _sign_batch(design, options),
        "number above the null",
        computation="exact",
        quantity=None if quantile == 0.5 else quantile_name(quantile),
    )
    if level is not None:
        finding = _with_coverage(finding, design, options, level)
    return finding if options.null is None else _with_ties(finding, design, options)


def _with_coverage(finding: Finding, design: Groups, options: Options, level: float) -> Finding:
    n, quantile, alternative = design.n, quantile_of(options), options.alternative
    ranks = quantiles.limit_ranks(n, quantile, alternative, level)
    details = {"attained_coverage": quantiles.attained_coverage(n, quantile, *ranks)}
    needed = quantiles.size_for_limits(quantile, alternative, level)
    if n >= needed:
        return replace(finding, details=details)
    values, noun = design.compared[0], design.noun
    note = (
        f"A {100 * level:g}% interval needs {needed:,} {noun}s to be bounded, and there are {n:,}."
    )
    if n > 1:
        coverage = quantiles.attained_coverage(n, quantile, 1, 1)
        note += (
            f" Their whole range, {values.min():g} to {values.max():g}, is a "
            f"{100 * coverage:.4g}% interval: report that, or collect more."
        )
    return replace(finding, details=details, notes=(Note(note, "unbounded"),))


def _with_ties(finding: Finding, design: Groups, options: Options) -> Finding:
    """Add how many values equal the null, and the least p-value that the rest allow."""
    quantile, n = quantile_of(options), design.n
    assert options.null is not None and finding.statistic is not None
    mirrored = design.with_samples([-sample for sample in design.samples])
    below = _sign_batch(mirrored, Options(null=-options.null, confidence_level=None)).statistic
    tied = n - int(finding.statistic) - int(below)
    paired = isinstance(design, Pairs)
    used = n - tied if paired else n
    extremes = np.array([0, used]), np.array([used, 0])
    smallest = float(quantiles.sign_pvalue(*extremes, used, quantile, options.alternative).min())
    details = {"tied_pairs_left_out_of_test" if paired else "ties_counted_for_null": tied or None}
    needed = quantiles.size_for_limits(quantile, options.alternative, 1 - options.alpha)
    subject = counted(used, f"untied {design.noun}" if used < n else design.noun)
    treatment = "were left out of the test" if paired else "counted in its favour"
    return replace(
        finding,
        procedure=(f"Values equal to the null value ({tied}) {treatment}.",) if tied else (),
        smallest_pvalue=max(smallest, math.ulp(0.0)),
        two_sided_rule=DOUBLED,
        details={**finding.details, **details},
        notes=floor_note(smallest, options, subject, str(needed)) + finding.notes,
    )


def _price_bonett_batch(design: Groups, options: Options) -> Inference:
    return quantiles.price_bonett(design.x, design.y, options)


def _price_bonett(design: Groups, options: Options) -> Finding:
    check_sizes(design, 3, "An interval for a difference in medians")  # 2 + 2 errs 10% at 5%
    inference = _price_bonett_batch(design, options)
    if any(part is not None and math.isnan(part) for part in inference):
        text = (
            "Values tie with a median, which leaves no usable standard error, so there is no "
            'interval or p-value. For tied values, use the measure "rank".'
        )
        return Finding(estimate=float(inference.estimate), notes=(Note(text, "ties"),))
    ordered = [np.sort(sample) for sample in design.samples]
    error = math.hypot(*map(quantiles.quantile_error, ordered))
    notes: tuple[str, ...] = ()
    # The standard error is read from about 2 sqrt(n) values around the median.
    if any(quantiles.ties_at_median(v) + 1 >= max(4, 1.25 * math.sqrt(len(v))) for v in ordered):
        text = (
            "Many values tie with a median, which can make this interval too narrow. "
            'Leave out `method`, or for ratings use the measure "rank".'
        )
        notes = (Note(text, "ties"),)
    return as_finding(inference, "z", standard_error=error, notes=notes)


def _too_few(design: Groups) -> bool:
    """Whether the groups are too small for the percentile bootstrap."""
    sizes = design.sizes
    return min(sizes) < (bootstrap.TWO_MEDIANS_FROM if len(sizes) == 2 else _SEVERAL_MEDIANS_FROM)


def _percentile(design: Groups, options: Options) -> Finding:
    """Groups that do not overlap get a bootstrap p of 0, however few their values."""
    finding, (m, n) = _PERCENTILE.run(design, options), design.sizes
    sides = 2 if options.alternative == "two-sided" else 1
    floor = sides / float(special.binom(m + n, m))
    if finding.pvalue is None or finding.pvalue >= floor or _too_few(design):
        return finding
    step = (
        "Unlike the published method, the p value was raised to the chance that two samples "
        "from one population do not overlap."
    )
    return replace(finding, pvalue=floor, procedure=(*finding.procedure, step))


@despite_wild_values
def _permutation(design: Groups, options: Options) -> Finding:
    return mirrored_test(MedianProblem, design, options)


_SIGN = Method(
    name="sign",
    measure="median",
    designs=("one sample",),
    title="sign test and order statistics",
    quantity="Median",
    assumes="independent values from one population, of any shape",
    sources=("Thompson 1936",),
    run=_sign,
    accepts=TESTS | {"quantile"},
    batch=_sign_batch,
    counterpart=Counterpart("t", NORMALITY, "mean"),
    aliases=("sign-test",),
)

ONE_SAMPLE = (_SIGN, *bootstrap.ONE_MEDIAN)

_WELCH = Counterpart("welch", NORMALITY, "mean")
_PERCENTILE = next(
    method
    for method in bootstrap.MEDIANS
    if method.name == "bootstrap-percentile" and "two groups" in method.designs
)

COMPARISONS = (
    Method(
        name="price-bonett",
        measure="median",
        designs=("two groups",),
        title="Price-Bonett test of medians",
        quantity="Difference in medians",
        assumes="independent values with few ties; shapes and variances may differ",
        sources=("Bonett & Price 2002",),
        run=_price_bonett,
        batch=_price_bonett_batch,
        default_for=_too_few,
        counterpart=_WELCH,
    ),
    replace(
        _PERCENTILE,
        title="percentile bootstrap of two medians",
        assumes="independent values; shapes and variances may differ, and values may tie",
        sources=("Wilcox 2006", *_PERCENTILE.sources),
        procedure=("A resampled difference equal to the null value counted in its favour.",),
        run=_percentile,
        cross_checked=True,
    ),
    Method(
        name="permutation",
        measure="median",
        designs=("two groups",),
        title="permutation test of medians",
        quantity="Difference in medians",
        assumes="independent values, and groups that differ only by a shift, not in spread",
        sources=("Pitman 1937",),
        counterpart=_WELCH,
        run=_permutation,
        accepts=TESTS | COUNTS,
    ),
    replace(
        _SIGN,
        designs=("pairs",),
        quantity="Median difference",
        assumes="independent pairs, whose differences may have any shape",
        accepts=TESTS,
    ),
    *(method for method in bootstrap.MEDIANS if method is not _PERCENTILE),
)
