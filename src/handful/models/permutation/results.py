"""From a permutation test of part of a linear model to a result that says what was tested."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handful.core.options import Options
from handful.core.result import Finding, Interval, Resampling, Result
from handful.core.types import Floats
from handful.models.permutation.counts import Listing
from handful.models.permutation.hypothesis import Hypothesis, Scheme
from handful.models.permutation.problem import ModelProblem, simulation
from handful.resampling.permutation.driver import permutation_test


class Wording(NamedTuple):
    permuted: str
    validity: str
    sources: tuple[str, ...]


WORDINGS: dict[Scheme, Wording] = {
    "all": Wording("all rows", "exact if there is no relationship of any kind", ("Pitman 1937",)),
    "within": Wording(
        "rows within the groups that the other terms form",
        "exact if there is no relationship within any group, however the groups differ",
        ("Pitman 1938",),
    ),
    "residuals": Wording(
        "residuals from the other terms (Freedman-Lane)",
        "near its level, though not exact, if the rows have equal variances",
        ("Freedman & Lane 1983",),
    ),
    "signs": Wording(
        "signs of the residuals",
        "near its level, though not exact, if the errors are symmetric",
        ("Winkler et al. 2014",),
    ),
    "saturated": Wording("all rows", "exact only if no term has any effect", ("Manly 2007",)),
}


class TestedCoefficient(NamedTuple):
    """What turns a test of one direction into a statement about a coefficient."""

    estimates: Mapping[str, float]  # by response
    column: Floats  # what a unit of the coefficient adds to the response
    length: float  # how much the coefficient changes for a unit along the tested direction


def permuted_results(
    hypothesis: Hypothesis,
    responses: Mapping[str, Floats],
    options: Options,
    n_resamples: int,
    coefficient: TestedCoefficient | None = None,
) -> dict[str, Result]:
    """A result for each response. With several, each also has its p-value by max-t."""
    if options.exact and hypothesis.scheme == "signs":
        # The intercept is seldom of interest, so it alone never makes a request for counting fail.
        options = replace(options, exact=None)
    asked = options
    if coefficient is None:
        asked = replace(options, alternative="two-sided", confidence_level=None)
    elif options.null:
        responses = {name: y - options.null * coefficient.column for name, y in responses.items()}
    results, signed = {}, coefficient is not None
    for name, y in responses.items():
        problem = ModelProblem(hypothesis, y, asked, n_resamples)
        found = _with_statistic(permutation_test(problem, options), problem, signed)
        result = _described(found, hypothesis, asked)
        if coefficient is not None:
            result = _located(result, coefficient.estimates[name], coefficient.length, options)
        results[name] = result
    if len(results) == 1:
        return results
    together = Listing(hypothesis, np.array([*responses.values()]), asked, n_resamples)
    adjusted, exact = together.max_t()
    how = "max-t" if exact else f"max-t, from {simulation(n_resamples, options.seed)}"
    return {
        name: _adjusted(result, pvalue, how)
        for (name, result), pvalue in zip(results.items(), adjusted, strict=True)
    }


def as_whole_model(slope: Result) -> Result:
    """The two-sided test of a model's only slope, as the test of the model."""
    whole = replace(slope, estimate=None, interval=None, null=None, confidence_level=None)
    if slope.statistic is None or slope.n is None:
        return whole
    return replace(whole, statistic=slope.statistic**2, statistic_name="F", df=(1.0, slope.n - 2.0))


def _described(found: Finding, hypothesis: Hypothesis, options: Options) -> Result:
    permuted, validity, sources = WORDINGS[hypothesis.scheme]
    interval_from = found.resampling.interval_from if found.resampling else ""
    details = {"rearranged": permuted, "validity": validity}
    return Result.of(
        found,
        method="permutation",
        method_title="Permutation test",
        assumes="independent rows",
        sources=sources,
        alternative=options.alternative,
        n=hypothesis.n,
        details=details | ({"interval_from": interval_from} if interval_from else {}),
        resampling=Resampling(
            "permutation", permuted, validity, not hypothesis.refits, interval_from
        ),
    )


def _located(result: Result, estimate: float, length: float, options: Options) -> Result:
    null = options.null or 0.0
    result = replace(result, estimate=estimate, null=null)
    if result.interval is None:
        return result
    low, high = (estimate + end * length for end in result.interval)
    if (result.pvalue or 0.0) > options.alpha:  # the accepted values can have gaps
        low, high = min(low, null), max(high, null)
    return replace(result, interval=Interval(low, high), confidence_level=options.confidence_level)


def _with_statistic(found: Finding, problem: ModelProblem, signed: bool) -> Finding:
    (values, length, tolerance), hypothesis = problem.remainder, problem.hypothesis
    along = values @ hypothesis.tested
    explained = float(along @ along)
    unexplained = float(np.sum((values - hypothesis.tested @ along) ** 2))
    if hypothesis.scheme == "saturated" or unexplained <= tolerance**2:
        total = explained * length * length
        return found if signed else replace(found, statistic=total, statistic_name="sum of squares")
    df = hypothesis.n - hypothesis.nuisance.shape[1] - len(along)
    if signed:
        t = float(along[0]) * math.sqrt(df / unexplained)
        return replace(found, statistic=t, statistic_name="t")
    ratio = explained / len(along) * df / unexplained
    return replace(found, statistic=ratio, statistic_name="F", df=(float(len(along)), float(df)))


def _adjusted(result: Result, pvalue: float, how: str) -> Result:
    return replace(
        result,
        adjusted_pvalue=max(pvalue, result.pvalue or 0.0),
        sources=(*result.sources, "Westfall & Young 1993"),
        adjustment=how,
        details={**result.details, "adjustment": how},
    )
