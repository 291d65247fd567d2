"""The large-sample intervals of R's `survfit`, from Greenwood's standard errors."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from handful.core.method import as_finding
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.families.survival.beta_product import NOT_REACHED
from handful.families.survival.design import Lifetimes
from handful.families.survival.options import SurvivalOptions
from handful.numerics.inference import critical_value, t_test
from handful.numerics.intervals import clipped, rescaled

_NO_ERROR = Note(
    "Too few events leave no standard error, and so no interval. Survival at a time has an exact "
    'one: give `measure="survival"` with `at`, and no `method`.',
    "no-standard-error",
)


def by_error(
    estimate: float, error: float, df: float | None, scale: tuple[float, float], options: Options
) -> Finding:
    if not error or df == 0:
        return Finding(estimate=estimate, notes=(_NO_ERROR,))
    found = clipped(t_test(estimate, error, df, options), *scale)
    return as_finding(found, "z" if df is None else "t", standard_error=error)


def difference(estimates: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """Of one or two estimates, each with its standard error."""
    values, errors = zip(*estimates, strict=True)
    return values[0] - sum(values[1:]), math.hypot(*errors)


def survival_at(design: Lifetimes, options: SurvivalOptions) -> Finding:
    share, error = difference(curve.at(options.time) for curve in design.compared)
    if len(design.labels) > 1 or not error:
        return by_error(share, error, None, (-1.0, 1.0), options)
    null = None if options.null is None else math.log(max(options.null, 1e-300))
    on_logs = t_test(math.log(share), error / share, None, replace(options, null=null))
    found = clipped(rescaled(on_logs, np.exp), 0.0, 1.0)._replace(estimate=share)
    return as_finding(found, "z", standard_error=error)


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
