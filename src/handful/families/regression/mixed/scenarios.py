"""Populations for a coefficient of a mixed model."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference
from handful.core.options import Options
from handful.core.question import Question
from handful.core.types import Floats, Integers
from handful.families.regression.linear.scenarios import fanning_scales
from handful.models.design import Coefficient
from handful.models.mixed.fit import MixedFit
from handful.models.mixed.inference import Tests
from handful.models.mixed.reml import fit_many
from handful.models.scenarios import ResponseBatch, Responses
from handful.numerics.inference import t_test
from handful.resampling import reruns
from handful.resampling.populations import Source, shaped_like
from handful.resampling.scenario import (
    HARD_SHAPES,
    LIKE_YOURS,
    UNEQUAL,
    Effort,
    Replication,
    Score,
    Simulated,
)

_REPLICATES = 1_000
_MAX_SUBJECTS = 200
_MAX_STEPS = 5e6


@dataclass(frozen=True)
class Clustered(Responses):
    """Random effects and errors with the fitted variances, around a mean of zero."""

    fit: MixedFit
    effects: Source
    errors: Source
    scales: Floats | float = 1.0
    walk: Integers | None = None
    """If given, errors accumulate from row to row within each of these subjects."""

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        reml = self.fit.reml
        values = self.errors.draw(generator, (count, self.size))
        if self.walk is not None:
            values = _accumulated(values, self.walk)
        values = values * math.sqrt(reml.residual_variance[0])
        each = zip(reml.structure.groupings, reml.covariances, strict=True)
        for (codes, columns), (covariance,) in each:
            variances, axes = np.linalg.eigh(covariance)
            effects = self.effects.draw(generator, (count, (codes.max() + 1) * len(axes)))
            loadings = columns @ axes * np.sqrt(variances.clip(0))
            values += np.vecdot(effects.reshape(count, -1, len(axes))[:, codes], loadings)
        return (values * self.scales,)


def _accumulated(steps: Floats, subjects: Integers) -> Floats:
    """With a variance of 1 on average."""
    walks, sizes = np.empty_like(steps), np.bincount(subjects)
    for subject in range(len(sizes)):
        walks[:, subjects == subject] = steps[:, subjects == subject].cumsum(axis=1)
    return walks / math.sqrt(sizes @ (sizes + 1) / 2 / len(subjects))


def in_batch(tests: type[Tests], batch: ResponseBatch, options: Options) -> Inference:
    fit = batch.coefficient.model.fit
    assert isinstance(fit, MixedFit)
    direction = fit.coefficients.directions[[batch.coefficient.position]]
    found = [
        np.hstack([reml.coefficients @ direction.T, *tests.of(reml).errors(direction)])
        for reml in fit_many(fit.reml.structure, fit.reml.x, batch.values)
    ]
    estimate, error, df = np.vstack(found).T
    return t_test(estimate, error, df, options)


class _Refitted(Simulated):
    def effort(self, question: Question[Any]) -> Effort:
        return Effort(_REPLICATES, _MAX_SUBJECTS, question.method.name in ("kenward-roger", "cr2"))

    def score(self, question: Question[Any], replication: Replication) -> Score:
        if question.method.batch is None:
            raise HandfulError(
                "An audit of a mixed model's bootstrap would take hours. Audit a fit whose "
                '`method` is "kenward-roger", "satterthwaite" or "cr2".'
            )
        return super().score(question, replication)


def scenarios(question: Question[Any]) -> dict[str, Simulated]:
    """The design stays as it is, and the random effects and errors are drawn afresh."""
    coefficient = question.design
    if not isinstance(coefficient, Coefficient):
        raise HandfulError("An audit of a model is of its coefficients. Give it the model itself.")
    fit, subjects = coefficient.model.fit, coefficient.model.subjects
    assert isinstance(fit, MixedFit) and subjects is not None
    if fit.refit_steps > _MAX_STEPS:
        raise HandfulError("This model is too large to refit thousands of times, as an audit must.")
    sources = {name: Source.of(shape) for name, shape in HARD_SHAPES.items()}
    normal = Clustered(coefficient, fit, sources["normal"], sources["normal"])
    residuals = fit.summary().residuals
    assert residuals is not None
    found = {LIKE_YOURS: replace(normal, errors=Source.of(shaped_like(residuals)))}
    found |= {name: replace(normal, effects=each, errors=each) for name, each in sources.items()}
    if np.ptp(column := fit.design.frame.matrix[:, coefficient.position]):
        found[UNEQUAL] = replace(normal, scales=fanning_scales(column))
    found["drifting within subjects"] = replace(normal, walk=subjects.codes)
    return {name: _Refitted(data, 0.0, 0.0) for name, data in found.items()}
