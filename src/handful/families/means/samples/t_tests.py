"""The t and z tests, for one sample, pairs and two groups."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from typing import TypeAlias

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.notes import Note
from handful.core.options import Options, check_number, check_several
from handful.core.result import Finding
from handful.data.designs import Groups, Pairs, Summaries
from handful.families.means.options import MeansOptions
from handful.families.means.samples.samples import (
    check_sizes,
    moments_of,
    single_moments,
    two_moments,
)
from handful.families.means.sizes import lopsided_pairs
from handful.numerics import means
from handful.numerics.inference import t_test
from handful.numerics.means import Estimate, Moments

Design: TypeAlias = Groups | Summaries
Difference: TypeAlias = Callable[[Moments, Moments], Estimate]


def student_batch(design: Design, options: Options) -> Inference:
    return t_test(*means.one_mean(single_moments(design)), options)


def adjusted_batch(design: Groups, options: Options) -> Inference:
    return means.adjusted_t(design.compared[0], options)


def difference_batch(formula: Difference, design: Design, options: Options) -> Inference:
    return t_test(*formula(*two_moments(design)), options)


def z_batch(design: Design, options: Options) -> Inference:
    return t_test(*_z_estimate(design, options), options)


def student(design: Design, options: Options) -> Finding:
    return t_finding(_varying_mean(design), options)


def adjusted(design: Groups, options: Options) -> Finding:
    error = float(_varying_mean(design).standard_error)
    return as_finding(adjusted_batch(design, options), "t", standard_error=error)


def welch(design: Design, options: Options) -> Finding:
    check_sizes(design, 2, "Welch's test")
    return _difference(means.welch_difference, design, options)


def hsu_scheffe(design: Design, options: Options) -> Finding:
    check_sizes(design, 2, "Welch's test")
    finding = _difference(means.hsu_scheffe_difference, design, options)
    return replace(finding, notes=lopsided_note(design))


def lopsided_note(design: Design) -> tuple[str, ...]:
    sizes, pairs = design.sizes, compress(design.contrasts, lopsided_pairs(design))
    small = min(chain(*pairs), key=sizes.__getitem__, default=None)
    if small is None:
        return ()
    pooled = "t" if len(sizes) == 2 else "f"
    text = (
        f'"{design.labels[small]}" has {sizes[small]} values, too few to judge its variance, so '
        "against a much larger group its intervals are wide. Collect more, or if the variances "
        f'are known to be alike give `method` as "{pooled}".'
    )
    return (Note(text, "tiny-group"),)


def pooled(design: Design, options: Options) -> Finding:
    check_sizes(design, 1, "The t test")
    if design.n < 3:
        raise HandfulError("The t test needs at least 3 values in all.")
    return _difference(means.pooled_difference, design, options)


def z(design: Design, options: Options) -> Finding:
    notes: tuple[str, ...] = ()
    if MeansOptions.of(options).known_sd is None:
        (welch if design.kind == "two groups" else student)(design, options)  # for their checks
        text = (
            "No `known_sd` was given, so the sample's SD was taken as known, which makes the "
            "interval too narrow. Unless the samples are large, use a t method."
        )
        notes = (Note(text, "sd-taken-as-known"),)
    return t_finding(_z_estimate(design, options), options, notes)


def t_finding(estimate: Estimate, options: Options, notes: tuple[str, ...] = ()) -> Finding:
    name, error = "z" if estimate.df is None else "t", float(estimate.standard_error)
    return as_finding(t_test(*estimate, options), name, standard_error=error, notes=notes)


def _varying_mean(design: Design) -> Estimate:
    check_sizes(design, 2, "The t test")
    sample = single_moments(design)
    if sample.variance == 0:
        paired = isinstance(design, Pairs)
        raise _undefined("Every pair differs equally" if paired else "Every value is the same")
    return means.one_mean(sample)


def _difference(formula: Difference, design: Design, options: Options) -> Finding:
    x, y = (m if m.n > 1 else m._replace(variance=0.0) for m in two_moments(design))
    if x.variance == 0 and y.variance == 0:
        raise _undefined("Neither group varies")
    return t_finding(formula(x, y), options)


def _undefined(reason: str) -> HandfulError:
    return HandfulError(
        f"{reason}, so the standard error is zero and t and Cohen's d are undefined. "
        'Measure more finely, or give `method` as "permutation", which needs no standard error.'
    )


def _z_estimate(design: Design, options: Options) -> Estimate:
    two = design.kind == "two groups"
    samples = moments_of(design) if two else [single_moments(design)]
    if (known := MeansOptions.of(options).known_sd) is not None:
        sds = check_several("known_sd", known, partial(check_number, above=1e-150))
        if len(sds) not in (1, len(samples)):
            each = ", or one for each group" if two else ""
            raise HandfulError(f"`known_sd` must be one number{each}; got {len(sds)}.")
        samples = [
            sample._replace(variance=sd * sd)
            for sample, sd in zip(samples, sds * len(samples), strict=False)
        ]
    error = sum(sample.variance / sample.n for sample in samples) ** 0.5
    if not two:
        return Estimate(samples[0].mean, error, None)
    first, second = design.contrasts[0]
    return Estimate(samples[first].mean - samples[second].mean, error, None)
