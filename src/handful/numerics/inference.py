"""From an estimate and its standard error to a p-value and an interval.

Everything works on numbers and, element by element, on arrays, so that an audit can run the
same code on thousands of samples at once.
"""

import math
from collections.abc import Iterable

import numpy as np
from scipy import special

from handful.core.method import Inference, as_finding
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Alternative, Floats, Numbers


def tail_share(confidence_level: float, alternative: Alternative) -> float:
    """The probability left outside each finite end of an interval."""
    return (1 - confidence_level) / (2 if alternative == "two-sided" else 1)


def critical_value(df: Numbers, tail: Numbers) -> Numbers:
    """The t value with this much probability above it; the normal one when `df` is None."""
    return -(special.ndtri(tail) if df is None else special.stdtrit(df, tail))


def t_pvalue(statistic: Numbers, df: Numbers, alternative: Alternative) -> Numbers:
    """The p-value of a t statistic, or of a z statistic when `df` is None."""
    if alternative == "two-sided":
        return 2 * t_pvalue(abs(statistic), df, "greater")
    below = -statistic if alternative == "greater" else statistic
    return special.ndtr(below) if df is None else special.stdtr(df, below)


def one_sided(low: Numbers, high: Numbers, alternative: Alternative) -> tuple[Numbers, Numbers]:
    """Open the end of an interval that a one-sided question does not bound."""
    return (
        -np.inf if alternative == "less" else low,
        np.inf if alternative == "greater" else high,
    )


def t_inference(
    estimate: Numbers,
    standard_error: Numbers,
    df: Numbers,
    null: float | None,
    alternative: Alternative,
    confidence_level: float | None,
) -> Inference:
    """The t test and its interval, or the z test when `df` is None."""
    low = high = pvalue = statistic = None
    if null is not None:
        statistic = (estimate - null) / standard_error
        pvalue = t_pvalue(statistic, df, alternative)
    if confidence_level is not None:
        margin = standard_error * critical_value(df, tail_share(confidence_level, alternative))
        low, high = one_sided(estimate - margin, estimate + margin, alternative)
    return Inference(estimate, low, high, pvalue, statistic, df)


def t_test(estimate: Numbers, standard_error: Numbers, df: Numbers, options: Options) -> Inference:
    """The same, as a question's options ask for it."""
    asked = options.null, options.alternative, options.confidence_level
    return t_inference(estimate, standard_error, df, *asked)


def t_findings(tests: Inference, errors: Floats, obstacles: Iterable[str | None]) -> list[Finding]:
    """One for each of several t or z tests. With an obstacle it has its estimate and that note."""
    name, count = "z" if tests.df is None else "t", len(errors)
    columns = [part.tolist() if np.ndim(part) else [part] * count for part in tests]
    return [
        Finding(estimate=row[0], notes=(obstacle,))
        if obstacle
        else as_finding(Inference(*row), name, standard_error=error)
        for *row, error, obstacle in zip(*columns, errors.tolist(), obstacles, strict=True)
    ]


def doubled_tail(greater: Numbers, less: Numbers, alternative: Alternative) -> Numbers:
    """The p-value from the two one-sided ones."""
    if alternative == "two-sided":
        return np.minimum(1.0, 2 * np.minimum(greater, less))
    return greater if alternative == "greater" else less


def exp_or_infinity(value: float) -> float:
    return math.exp(value) if value < 709.7 else math.inf
