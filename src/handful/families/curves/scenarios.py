"""Populations for a parameter of a curve: the fitted curve is taken as the truth."""

import math
from dataclasses import dataclass

import numpy as np

from handful.core.errors import HandfulError
from handful.core.question import Question
from handful.families.curves.experiments import ExperimentsFit
from handful.families.curves.fit import PooledFit
from handful.models.design import Coefficient
from handful.models.scenarios import IndependentErrors, Responses
from handful.resampling import reruns
from handful.resampling.populations import Source
from handful.resampling.scenario import (
    HARD_SHAPES,
    MAX_N_ONE_BY_ONE,
    UNEQUAL,
    Effort,
    Simulated,
    is_default,
    shapes_like,
)

_REPLICATES = 200


@dataclass(frozen=True)
class Experiments(Responses):
    """Each experiment's parameters are drawn afresh. They already vary by their fitting error."""

    parameters: Source

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        model = self.coefficient.model
        fit, found = model.fit, np.empty((count, self.size))
        assert isinstance(fit, ExperimentsFit) and model.subjects is not None
        for unit in range(model.n_units):
            x, groups, *_ = fit.data.take(rows := model.subjects.codes == unit)
            points = self.parameters.draw(generator, (count, 1))
            found[:, rows] = fit.layout.evaluate(x, groups, points)[0]
        return (found,)


class _RefittedCurve(Simulated):
    def effort(self, question: Question) -> Effort:
        return Effort(_REPLICATES, MAX_N_ONE_BY_ONE, is_default(question))


def scenarios(question: Question[Coefficient]) -> dict[str, Simulated]:
    if not isinstance(coefficient := question.design, Coefficient):
        raise HandfulError("An audit of a curve is of its parameters. Give it the whole model.")
    fit, position = coefficient.model.fit, coefficient.position
    assert isinstance(fit, PooledFit | ExperimentsFit)
    found = question.with_options(confidence_level=None).find()
    if (truth := found.estimate) is None or found.standard_error is None:
        raise HandfulError(
            f'The data do not determine "{fit.names[position]}", or show no variance, '
            "so there is nothing to imitate. Audit another parameter, or hold it with `fixed`."
        )
    kind = IndependentErrors if isinstance(fit, PooledFit) else Experiments
    sources = _about_curve(fit) if isinstance(fit, PooledFit) else _across(fit, position)
    return {
        name: _RefittedCurve(kind(coefficient, source), truth, truth)
        for name, source in sources.items()
        if name != "tied"
    }


def _about_curve(fit: PooledFit) -> dict[str, Source]:
    """The same doses, with fresh errors."""
    fitted, scales = fit.summary().fitted, fit.data.weights**-0.5
    assert fitted is not None
    sds = math.sqrt(fit.maximum.dispersion) * scales
    shapes = shapes_like((fit.data.y - fitted) / scales)
    fanning = 1 + 2 * (fitted - fitted.min()) / (np.ptp(fitted) or 1.0)
    unequal = Source.of(shapes["normal"], sds * fanning / np.mean(fanning**2) ** 0.5, fitted)
    sources = {name: Source.of(shape, sds, fitted) for name, shape in shapes.items()}
    return sources | {UNEQUAL: unequal}


def _across(fit: ExperimentsFit, position: int) -> dict[str, Source]:
    """Experiments vary along the line that moves this coefficient, by as much as they did."""
    if fit.lost.any():
        raise HandfulError("An experiment does not determine its curve, so it cannot be imitated.")
    deviations = np.nan_to_num(fit.each - fit.parameters)
    own = deviations @ fit.coefficients.directions[position]
    scales = own @ deviations / np.linalg.norm(own) / math.sqrt(len(own) - 1)
    return {name: Source.of(shape, scales, fit.parameters) for name, shape in HARD_SHAPES.items()}
