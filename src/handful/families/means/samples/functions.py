"""Methods for a statistic that the user supplies, of samples or of whole rows."""

import math
from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import COUNTS, Method
from handful.core.options import Options
from handful.core.result import Distribution, Finding
from handful.data.designs import Groups, Pairs
from handful.data.rows import Rows
from handful.families.means.options import MeansOptions, function_of
from handful.families.means.permutation.functions import FunctionProblem, ignores_order
from handful.families.means.samples.bootstrap import bootstrap_methods, subject_of
from handful.families.means.samples.samples import resampled_samples
from handful.resampling.bootstrap.findings import Subject, bootstrap_finding
from handful.resampling.bootstrap.rules import Expansion
from handful.resampling.bootstrap.statistic import statistic_draws
from handful.resampling.permutation.driver import permutation_test
from handful.resampling.permutation.scheme import PermutationScheme
from handful.resampling.statistic import (
    Function,
    Statistic,
    name_of,
    of_two_samples,
    takes_one_sample,
    takes_samples,
)
from handful.resampling.statistic_rows import PermutedRows, ResampledRows
from handful.resampling.statistic_sources import ExchangedPairs, Samples, WholePairs


def _of_samples(design: Groups, options: Options) -> tuple[Function, str]:
    """The function to call with the samples, and what to call its value."""
    function = function_of(options)
    if len(design.samples) == 1:
        return function, _label(function)
    two = len(design.samples) == 2
    labels = [design.labels[i] for i in design.contrasts[0]] if two else design.labels
    if not takes_one_sample(function):
        return function, f"{name_of(function)}({', '.join(labels)})"
    return of_two_samples(function), " - ".join(f"{name_of(function)}({name})" for name in labels)


def _label(function: Function) -> str:
    name = name_of(function)
    return name[0].upper() + name[1:]


def _bootstrap_samples(method: str, design: Groups, options: Options) -> Finding:
    function, label = _of_samples(design, options)
    subject = subject_of(design, label, None)
    statistic = Statistic(function, resampled_samples(design))
    return _bootstrap(method, statistic, Expansion.of(subject.size), subject, options)


def _no_effect(design: Groups, options: Options) -> float | None:
    """0 for a difference and 1 for a ratio, told apart by their value for identical samples."""
    function = of_two_samples(function_of(options))
    if len(design.samples) > 2 and takes_samples(function, len(design.samples)):
        return None  # a measure of how far several groups differ has no natural null
    try:
        same = Statistic(function, WholePairs.of(design.x, design.x)).observed()
    except HandfulError:
        return None
    if math.isclose(same, 1) and not isinstance(design, Pairs):  # of pairs, it may be a correlation
        return 1.0
    return 0.0 if same == 0 else None


def _bootstrap_rows(method: str, design: Rows, options: Options) -> Finding:
    source = ResampledRows.of(design)
    sizes, noun = source.sizes, "row" if design.unit is None else "unit"
    if max(sizes) < 2:
        within = "" if design.block is None else f' in some block of "{design.block.name}"'
        raise HandfulError(f"The bootstrap needs two or more {noun}s{within}, and there is one.")
    function, smallest = function_of(options), min(size for size in sizes if size > 1)
    subject = Subject(_label(function), smallest, noun, grouped=len(sizes) > 1)
    # One small block may hold most of the error, unless there are many to share it.
    expansion = Expansion.of(smallest)._replace(df=(smallest - 1) * max(1, len(sizes) // 2))
    return _bootstrap(method, Statistic(function, source), expansion, subject, options)


def _bootstrap(
    method: str, statistic: Statistic, expansion: Expansion, subject: Subject, options: Options
) -> Finding:
    executor = MeansOptions.of(options).executor
    draws = statistic_draws(statistic, expansion, options, method == "bootstrap-t", executor)
    return replace(bootstrap_finding(draws, method, options, subject), quantity=subject.label)


def _permute_samples(design: Groups, options: Options) -> Finding:
    function, label = _of_samples(design, options)
    if isinstance(design, Pairs):
        statistic = Statistic(function, ExchangedPairs.of(design.x, design.y))
        return _permute(statistic, PermutationScheme.of_pairs(design.n), label, options)
    source = Samples.of(design.in_order)
    scheme = PermutationScheme.of_groups(*source.sizes)
    return _permute(Statistic(function, source), scheme, label, options)


def _permute_rows(design: Rows, options: Options) -> Finding:
    function = function_of(options)
    source = PermutedRows.of(design)
    if source.scheme.size == 1:
        within = "" if design.block is None else f' within any block of "{design.block.name}"'
        raise HandfulError(f"What is permuted does not vary{within}, so permuting changes nothing.")
    statistic = Statistic(function, source)
    statistic.observed()
    # Permuting an outcome among a few groups has far fewer distinct results than n!.
    other = PermutedRows.of(design, by_fixed_columns=True)
    if 1 < other.scheme.size < source.scheme.size:
        shorter = Statistic(function, other)
        if ignores_order(shorter, other.scheme):
            source, statistic = other, shorter
    return _permute(statistic, source.scheme, _label(function), options)


def _permute(
    statistic: Statistic, scheme: PermutationScheme, label: str, options: Options
) -> Finding:
    problem = FunctionProblem(statistic, scheme, label, MeansOptions.of(options))
    finding = permutation_test(problem, options)
    details = {}
    if options.alternative != "two-sided":
        details["one-sided"] = f"is it {options.alternative} than permuting would make it?"
    if options.confidence_level is not None:
        details["interval"] = 'none; the method "bootstrap" gives one'
    null = finding.draws
    assert isinstance(null, Distribution) and finding.pvalue is not None
    if finding.pvalue == 1 and np.allclose(null.values, null.observed, rtol=1e-12, atol=0):
        note = (
            "No permutation changed the statistic, so there is nothing to test. Check that the "
            "function compares what is permuted with what is not."
        )
        return replace(finding, details=details, notes=(note,))
    notes = finding.notes + _short_tail_note(null, finding.pvalue, options)
    return replace(finding, details=details, notes=notes)


def _short_tail_note(null: Distribution, pvalue: float, options: Options) -> tuple[str, ...]:
    """Distance from the mean hides a ratio far below 1 behind ordinary ones above it."""
    if options.alternative != "two-sided" or pvalue <= options.alpha:
        return ()
    near = 1e-9 * abs(null.observed)
    tails = null.values <= null.observed + near, null.values >= null.observed - near
    doubled = 2 * max(min(int(tail.sum()) for tail in tails), 1) / len(null.values)
    if doubled > min(options.alpha, pvalue / 2):
        return ()
    return (
        "The statistic is skewed under permutation and the data lie in its short tail, which "
        f"makes this p large: twice that tail is {doubled:.2g}. For a ratio, return its log.",
    )


_TWO_SAMPLES = dict.fromkeys(("two groups", "pairs"), "Statistic")
_PERMUTATION = Method(
    name="permutation",
    measure="function",
    designs=("two groups",),
    title="permutation test",
    quantity="Statistic",
    assumes="independent values; it tests whether the groups come from one population",
    sources=("Pitman 1937",),
    run=_permute_samples,
    accepts=COUNTS | {"alternative"},
)

ONE_SAMPLE = bootstrap_methods("function", {"one sample": "Statistic"}, _bootstrap_samples)

COMPARISONS = (
    _PERMUTATION,
    replace(
        _PERMUTATION,
        designs=("pairs",),
        assumes="independent pairs; it tests whether each pair could as well be reversed",
    ),
    *(
        replace(method, default_null=_no_effect)
        for method in bootstrap_methods("function", _TWO_SAMPLES, _bootstrap_samples)
    ),
)

BOOTSTRAP_ROWS = bootstrap_methods(
    "function", {"rows": "Statistic"}, _bootstrap_rows, frozenset({"executor"})
)

PERMUTE_ROWS = (
    replace(
        _PERMUTATION,
        designs=("rows",),
        assumes="independent rows; it tests whether what is permuted is unrelated to the rest",
        sources=("Pitman 1937", "Besag & Clifford 1991"),
        run=_permute_rows,
        accepts=_PERMUTATION.accepts | {"executor", "precision"},
    ),
)
