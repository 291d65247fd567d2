"""Populations for a coefficient of a model of counts or classes: the fitted model itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from handful.core.question import Question
from handful.core.types import Floats
from handful.models.design import Coefficient
from handful.models.scenarios import Responses
from handful.numerics.profile import ProfileLikelihood
from handful.resampling.reruns import Arrays
from handful.resampling.scenario import LIKE_YOURS, Simulated

NO_EFFECT = "no effect"


@dataclass(frozen=True)
class FromFit(Responses):
    source: Callable[[np.random.Generator, int], Floats]

    def draw(self, generator: np.random.Generator, count: int) -> Arrays:
        return (self.source(generator, count),)


def scenarios(question: Question[Coefficient]) -> dict[str, Simulated]:
    """For a fit that has a `maximum` and can `draw`."""
    return {
        LIKE_YOURS: population(question.design, no_effect=False),
        NO_EFFECT: population(question.design, no_effect=True),
    }


def population(coefficient: Coefficient, no_effect: bool, **how: float) -> Simulated:
    """The fit, or the best one without this coefficient. The test is of the true value."""
    fit: Any = coefficient.model.fit
    contrast, point = fit.coefficients.take([coefficient.position]), fit.parameters
    if no_effect:
        (point,), _ = ProfileLikelihood(fit.maximum).best_near(
            point, contrast.directions, -contrast.shifts
        )
    truth = 0.0 if no_effect else float(contrast.at(point)[0])
    return Simulated(FromFit(coefficient, partial(fit.draw, point, **how)), truth, truth)
