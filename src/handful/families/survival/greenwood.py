"""The large-sample intervals of R's `survfit`, from Greenwood's standard errors."""

import math
from dataclasses import replace

import numpy as np

from handful.core.method import as_finding
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.families.survival.beta_product import NOT_REACHED, compared
from handful.families.survival.design import Lifetimes
from handful.families.survival.options import SurvivalOptions
from handful.numerics.inference import critical_value, t_test

_NO_ERROR = Note(
    "Too few events leave no standard error, and so no interval. Survival at a time has an exact "
    'one: give `measure="survival"` with `at`, and no `method`.',
    "no-standard-error",
)


def by_error(estimate: float, error: float, df: float | None, options: Options) -> Finding:
    if not error or df == 0:
        return Finding(estimate=estimate, notes=(_NO_ERROR,))
    found = t_test(estimate, error, df, options)
    return as_finding(found, "z" if df is None else "t", standard_error=error)


def difference(estimates: list[tuple[float, float]]) -> tuple[float, float]:
    """Of one or two estimates, each with its standard error."""
    values, errors = zip(*estimates, strict=True)
    return values[0] - sum(values[1:]), math.hypot(*errors)


def within(found: Finding, least: float, most: float) -> Finding:
    if found.interval is None:
        return found
    return replace(
        found, interval=Interval(max(found.interval.low, least), min(found.interval.high, most))
    )


def survival_at(design: Lifetimes, options: SurvivalOptions) -> Finding:
    share, error = difference([curve.at(options.time) for curve in compared(design)])
    if len(design.labels) > 1 or not error:
        return within(by_error(share, error, None, options), -1.0, 1.0)
    null = None if options.null is None else math.log(max(options.null, 1e-300))
    on_logs = by_error(math.log(share), error / share, None, replace(options, null=null))
    ends = on_logs.interval and Interval(*np.exp(on_logs.interval).tolist())
    return within(replace(on_logs, estimate=share, interval=ends, standard_error=error), 0.0, 1.0)


def median(design: Lifetimes, options: SurvivalOptions) -> Finding:
    """Where each limit for survival first falls to one half (Brookmeyer & Crowley 1982)."""
    (curve,), interval = design.curves, None
    if options.confidence_level is not None:
        z = critical_value(None, options.alpha / 2)
        lower, upper = (curve.survival * np.exp(side * z * curve.log_errors) for side in (-1, 1))
        # At zero the curve has no standard error, and so bounds nothing from above.
        interval = Interval(
            float(curve.times[lower <= 0.5].min(initial=curve.times[-1])),
            float(curve.times[(upper <= 0.5) & (upper > 0)].min(initial=math.inf)),
        )
    notes = (NOT_REACHED,) if curve.median is None else ()
    return Finding(estimate=curve.median, interval=interval, notes=notes)
