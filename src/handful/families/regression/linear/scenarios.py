"""Populations for a coefficient of a linear model."""

import math

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference
from handful.core.options import Options
from handful.core.question import Question
from handful.core.types import Floats
from handful.models.design import Coefficient
from handful.models.linear import coefficient_estimates, least_squares
from handful.models.scenarios import IndependentErrors, ResponseBatch
from handful.numerics.inference import t_test
from handful.resampling.populations import Source
from handful.resampling.scenario import HARD_SHAPES, UNEQUAL, Simulated, shapes_like


def in_batch(robust: bool, batch: ResponseBatch, options: Options) -> Inference:
    """Least squares for many responses at once."""
    basis, column = batch.coefficient.model.basis, batch.coefficient.position
    return t_test(*coefficient_estimates(basis, batch.values, column, robust), options)


def scenarios(question: Question[Coefficient]) -> dict[str, Simulated]:
    """Responses are all error, since no method here depends on the true coefficients."""
    coefficient = question.design
    model = coefficient.model
    solution = least_squares(model.basis, model.response.values)
    if solution.obstacle:
        raise HandfulError(
            "The model fits every row exactly, so there is no residual variance to imitate."
        )
    sd, residuals = solution.residual_sd, solution.residuals
    errors = {name: Source.of(shape, sd) for name, shape in shapes_like(residuals).items()}
    if np.ptp(column := model.frame.matrix[:, coefficient.position]):
        for name, shape in ((UNEQUAL, "normal"), ("skewed and unequal", "skewed")):
            errors[name] = Source.of(HARD_SHAPES[shape], sd * fanning_scales(column))
    return {
        name: Simulated(IndependentErrors(coefficient, source), 0.0, 0.0)
        for name, source in errors.items()
    }


def fanning_scales(column: Floats) -> Floats:
    """Most variance where it does most harm: far from the mean, or in the smaller of two groups."""
    levels, counts = np.unique(column, return_counts=True)
    if len(levels) == 2:
        scales = np.where(column == levels[counts.argmin()], 3.0, 1.0)
    else:
        scales = 0.5 + abs(column - column.mean()) / column.std()
    return np.asarray(scales / math.sqrt(np.mean(scales**2)))
