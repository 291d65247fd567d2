"""Populations for a coefficient of a model of times to an event."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.question import Question
from handful.families.survival.regression.cox import CoxFit
from handful.families.survival.regression.parametric import LifetimeFit
from handful.families.survival.scenarios import Followed
from handful.models.design import Coefficient
from handful.resampling.reruns import Arrays
from handful.resampling.scenario import Simulated


def scenarios(question: Question[Coefficient]) -> dict[str, Simulated]:
    """The predictors stay as they are, and times are drawn from the fitted model."""
    coefficient = question.design
    fit, frame = coefficient.model.fit, coefficient.model.frame
    assert isinstance(fit, CoxFit | LifetimeFit)
    times, sides, _ = fit.lifetimes
    logs = fit.link_values(frame.matrix, fit.parameters[None])[0, :, 0]
    rebuild = partial(_with_times, coefficient)
    if isinstance(fit, CoxFit):
        baseline = np.sum(sides == 0) / (times @ np.exp(logs) or 1.0)
        own = Followed(rebuild, -logs - math.log(baseline))
    else:
        limit = float(np.median(times[sides < 0])) if sides.min() < 0 else 0.0
        own = Followed(rebuild, logs, fit.error_scale, fit.errors.quantile, limit=limit)
    truth = float(fit.coefficient_values(fit.parameters)[coefficient.position])
    name, favoured = fit.names[coefficient.position], None
    if name in frame.terms.names:
        column = frame.matrix[:, frame.terms.names.index(name)]
        favoured = column < column.mean() if np.ptp(column) else None
    populations = own.like(times, sides > 0).variations(favoured)
    return {name: Simulated(data, truth, truth) for name, data in populations.items()}


def _with_times(coefficient: Coefficient, arrays: Arrays) -> Coefficient:
    times, sides = arrays
    model = coefficient.with_response(times).model
    frame = replace(model.frame, extra={}, sides=sides)
    options = replace(model.options, event_value=None)
    return replace(coefficient, model=replace(model, frame=frame, options=options))
