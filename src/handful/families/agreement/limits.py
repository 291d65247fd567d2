"""The bias between two methods, and the limits within which most of their differences lie."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import Alternative, Floats
from handful.families.agreement.design import AgreementOptions, Ratings
from handful.numerics.correlation import centred_pair, with_t_test
from handful.numerics.inference import t_inference, t_test
from handful.numerics.intervals import rescaled
from handful.numerics.means import Moments, moments, one_mean
from handful.numerics.ranks import doubled_ranks
from handful.numerics.tolerance import one_sided_factor
from handful.resampling.quantiles import sign_quantile, size_for_limits

LIMITS = ("lower limit", "upper limit")

_CLEAR_TREND = 0.002
_CONSTANT = (
    "Every subject has the same {}, so there is no interval and no p-value. If the readings were "
    "rounded, measure more finely."
)


class Differences(NamedTuple):
    values: Floats
    moments: Moments
    magnitude: float
    """The size of the values that were subtracted."""


class Limits(NamedTuple):
    """The `record` of limits of agreement."""

    content: float
    sd: float | None


Rule: TypeAlias = Callable[[Differences, float, AgreementOptions], list[Inference]]
"""Gives the bias and both limits, from the share of differences that lie below the upper."""


def exact(found: Differences, share: float, options: AgreementOptions) -> list[Inference]:
    """Each limit is a normal quantile, whose interval comes from the noncentral t."""
    (n, mean, variance), level = found.moments, options.confidence_level
    factors = [float(special.ndtri(share))]
    if level is not None:
        factors += [one_sided_factor(n, share, (1 + sign * level) / 2) for sign in (-1, 1)]
    reach, *ends = (factor * math.sqrt(variance) for factor in factors)
    lower = Inference(mean - reach, *(mean - end for end in reversed(ends)))
    return [_bias(found, options), lower, Inference(mean + reach, *(mean + end for end in ends))]


def approximate(found: Differences, share: float, options: AgreementOptions) -> list[Inference]:
    (n, mean, variance), z = found.moments, float(special.ndtri(share))
    error = math.sqrt(variance * (1 / n + z * z / (2 * (n - 1))))
    limits = (mean + sign * z * math.sqrt(variance) for sign in (-1, 1))
    level = options.confidence_level
    return [
        _bias(found, options),
        *(t_inference(limit, error, n - 1, None, "two-sided", level) for limit in limits),
    ]


def percentile(found: Differences, share: float, options: AgreementOptions) -> list[Inference]:
    values, untested = found.values, Options(confidence_level=options.confidence_level)
    median = sign_quantile(values, 0.5, options, magnitude=found.magnitude)
    ends = (sign_quantile(values, q, untested) for q in (1 - share, share))
    return [median._replace(statistic=None), *ends]


def _bias(found: Differences, options: AgreementOptions) -> Inference:
    return t_test(*one_mean(found.moments), options)


def limits(rule: Rule, ratio: bool, design: Ratings, options: AgreementOptions) -> Finding:
    """With `ratio`, the differences are those of the logs."""
    design.require(2, "A Bland-Altman analysis")
    content = options.content or 0.95
    x, y = design.x, design.y
    if ratio:
        options = _for_logs(design, options)
        x, y = np.log(x), np.log(y)
    magnitude = float((np.abs(x) + np.abs(y)).max()) + ratio
    found = Differences(y - x, moments(y - x, magnitude), magnitude)
    share, notes = (1 + content) / 2, tuple[str, ...]()
    if found.moments.variance:
        inferences = rule(found, share, options)
    else:
        inferences = [Inference(found.moments.mean)] * 3
        notes += (_CONSTANT.format("ratio" if ratio else "difference"),)
    if rule is percentile and not notes:
        notes += _too_few(design.n, share, options)
    elif not ratio and not notes:
        notes += _grows_with_size(design, found)
    bias, *ends = (rescaled(each, np.exp) for each in inferences) if ratio else inferences
    direction = design.joined("/" if ratio else "-")
    shared = {"confidence_level": options.confidence_level, "n": design.n, "direction": direction}
    parts = {
        name: Result.of(as_finding(end._replace(df=None)), title=name, quantity="Limit", **shared)
        for name, end in zip(LIMITS, ends, strict=True)
    }
    sd = None if ratio or rule is percentile else math.sqrt(found.moments.variance)
    return as_finding(
        bias,
        "t",
        parts=Results.of(parts, title=f"{100 * content:g}% limits of agreement"),
        details={"content": content, "sd_of_differences": sd},
        record=Limits(content, sd),
        notes=notes,
    )


def _for_logs(design: Ratings, options: AgreementOptions) -> AgreementOptions:
    if (design.values <= 0).any():
        subject, rater = np.argwhere(design.values <= 0)[0]
        raise HandfulError(
            f'Ratios need values above zero, but "{design.raters[rater]}" has '
            f"{design.values[subject, rater]:g} at {design.case_noun} {design.cases[subject]}."
        )
    if options.null is not None and options.null <= 0:
        raise HandfulError(f"On a ratio scale `null` must be above 0; got {options.null:g}.")
    return replace(options, null=None if options.null is None else math.log(options.null))


def _too_few(n: int, share: float, options: AgreementOptions) -> tuple[str, ...]:
    if options.confidence_level is None:
        return ()
    needed = size_for_limits(share, "two-sided", options.confidence_level)
    note = (
        f"With fewer than {needed:,} subjects the outer end of each limit's interval is unbounded, "
        "and the limits may be much too narrow. If the differences look normal, leave out `method`."
    )
    return (note,) if n < needed else ()


def _grows_with_size(design: Ratings, found: Differences) -> tuple[str, ...]:
    """One pair of limits misleads if the differences drift or spread out as the values grow."""
    sizes = doubled_ranks(design.x + design.y)
    if design.n < 10 or not np.ptp(sizes):
        return ()
    trends: list[tuple[str, Floats, Alternative]] = [
        ("drift", found.values, "two-sided"),
        ("spread out", abs(found.values - found.moments.mean), "greater"),
    ]
    for what, values, side in trends:
        r = centred_pair(sizes / 2, doubled_ranks(values) / 2).r
        if with_t_test(Inference(r), r, design.n, side).pvalue < _CLEAR_TREND:
            better = "ratio" if (design.values > 0).all() else "passing-bablok"
            return (
                f"The differences {what} as the values grow, so one pair of limits does not suit "
                f'them all. Try `measure="{better}"`.',
            )
    return ()
