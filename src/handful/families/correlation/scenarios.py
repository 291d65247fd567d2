"""Populations for a correlation."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from handful.core.options import Options
from handful.core.question import Question
from handful.core.types import Floats
from handful.families.correlation.design import Points
from handful.families.correlation.methods import RANK_FORMULAS
from handful.families.correlation.partial import AdjustedPoints, residuals
from handful.numerics.means import moments
from handful.resampling import reruns
from handful.resampling.populations import Source, shaped_like
from handful.resampling.scenario import HARD_SHAPES, LIKE_YOURS, UNEQUAL, Simulated

_STRONGEST = 0.99


def points_of(x: Floats, y: Floats) -> Points:
    return Points(x=x, y=y, x_name="x", y_name="y", cases=range(1, x.shape[-1] + 1))


@dataclass(frozen=True)
class Related:
    """Cases whose Pearson correlation is exactly `correlation`. The sources have an SD of 1."""

    size: int
    x: Source
    noise: Source
    correlation: float
    kind: Literal["linear", "fanning", "copying"] = "linear"
    """Fanning noise is in proportion to x, and copying keeps ties."""
    sds: tuple[float, float] = (1.0, 1.0)
    adjusted: AdjustedPoints | None = None
    """A design whose covariates stay as they are. The cases then stand for its residuals."""

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        shape, r = (count, self.size), self.correlation
        x, noise = self.x.draw(generator, shape), self.noise.draw(generator, shape)
        if self.kind == "copying":
            y = math.copysign(1, r) * np.where(generator.random(shape) < abs(r), x, noise)
        else:
            y = r * x + math.sqrt(1 - r * r) * (noise * x if self.kind == "fanning" else noise)
        return x * self.sds[0], y * self.sds[1]

    def design(self, arrays: reruns.Arrays) -> Points:
        x, y = arrays
        return points_of(x, y) if self.adjusted is None else replace(self.adjusted, x=x, y=y)


def scenarios(question: Question[Points]) -> dict[str, Simulated]:
    """Intervals are tried at the correlation that was found, and tests at none."""
    points: Points = question.design
    adjusted = points if isinstance(points, AdjustedPoints) else None
    if adjusted is not None:
        points = points_of(*residuals(adjusted, question.method.measure == "spearman")[:2])
    sds = math.sqrt(moments(points.x).variance), math.sqrt(moments(points.y).variance)
    x, y = (points.x - points.x.mean()) / sds[0], (points.y - points.y.mean()) / sds[1]
    r = min(max(float(x @ y) / (points.n - 1), -_STRONGEST), _STRONGEST)
    own_x, noise, own_y = (Source.of(shaped_like(v)) for v in (x, y - r * x, y))
    shapes = {name: Source.of(shape) for name, shape in HARD_SHAPES.items()}
    related = partial(Related, points.n, correlation=r, sds=sds, adjusted=adjusted)
    generators = {
        LIKE_YOURS: related(own_x, noise),
        **{name: related(source, source) for name, source in shapes.items()},
        "tied": related(shapes["tied"], shapes["tied"], kind="copying"),
        UNEQUAL: related(shapes["normal"], shapes["normal"], kind="fanning"),
    }
    unrelated = {name: replace(data, correlation=0.0) for name, data in generators.items()}
    unrelated[LIKE_YOURS] = replace(unrelated[LIKE_YOURS], noise=own_y)
    return {
        name: Simulated(data, _true_value(question, data), 0.0, unrelated[name])
        for name, data in generators.items()
    }


def _true_value(question: Question, data: Related) -> float:
    measure = question.method.measure
    if measure not in RANK_FORMULAS:
        return data.correlation * (math.prod(data.sds) if measure == "covariance" else 1)
    # A rank correlation has no formula here; a very large sample gives it to about 0.003.
    x, y = replace(data, size=100_000).draw(np.random.default_rng(0), 1)
    large = question.verb.pose(points_of(x[0], y[0]), measure, RANK_FORMULAS[measure], Options())
    return large.find().estimate or 0.0
