"""Populations of subjects and raters, with about the agreement that was found."""

import math
from dataclasses import dataclass, replace

import numpy as np

from handful.core.question import Question
from handful.core.types import Floats
from handful.families.agreement.design import LINES, AgreementOptions, Ratings
from handful.families.agreement.icc import Icc
from handful.resampling import reruns
from handful.resampling.populations import Source, antilogs
from handful.resampling.scenario import LIKE_YOURS, Simulated, shapes_like

_MIN_AGREEMENT, _MAX_AGREEMENT = 0.05, 0.99


def ratings_of(values: Floats) -> Ratings:
    raters = tuple(f"rater {place + 1}" for place in range(values.shape[1]))
    return Ratings(values=values, raters=raters, cases=range(1, len(values) + 1), baseline=0)


@dataclass(frozen=True)
class Measured:
    """Each value is the sum of its subject's true value, its rater's offset, and an error."""

    n: int
    shape: Source
    """Of the true values and the errors, with an SD of 1."""
    subject_sd: float
    error_sds: tuple[float, ...]
    """One for each rater."""
    rater_sd: float = 0.0
    on_logs: bool = False

    @property
    def size(self) -> int:
        return self.n * len(self.error_sds)

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        k = len(self.error_sds)
        values = np.multiply(self.error_sds, self.shape.draw(generator, (count, self.n, k)))
        values += self.subject_sd * self.shape.draw(generator, (count, self.n, 1))
        values += self.rater_sd * generator.standard_normal((count, 1, k))
        return (antilogs(values) if self.on_logs else values,)

    def design(self, arrays: reruns.Arrays) -> Ratings:
        return ratings_of(arrays[0])


@dataclass(frozen=True)
class Classified:
    """Raters give a subject's true category, or else guess. `kappa` is right under any weights."""

    n: int
    k: int
    shares: tuple[float, ...]
    kappa: float
    scores: tuple[float, ...] = ()

    @property
    def size(self) -> int:
        return self.n * self.k

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        drawn = generator.choice(len(self.shares), (count, self.n, self.k + 1), p=self.shares)
        knows = generator.random((count, self.n, self.k)) < math.sqrt(self.kappa)
        return (np.where(knows, drawn[..., :1], drawn[..., 1:]).astype(np.float64),)

    def design(self, arrays: reruns.Arrays) -> Ratings:
        levels = tuple(map(str, range(len(self.shares))))
        return replace(ratings_of(arrays[0]), levels=levels, scores=self.scores)


def scenarios(question: Question[Ratings]) -> dict[str, Simulated]:
    measure = question.method.measure
    if measure == "kappa":
        return _for_kappa(question)
    if measure == "icc":
        return _for_icc(question)
    return _for_lines(question) if measure in LINES else _for_bias(question)


def _estimate(question: Question[Ratings], **changes: object) -> float:
    asked = question.with_options(confidence_level=None, null=None, **changes)
    return float(np.clip(asked.find().estimate or 0.0, _MIN_AGREEMENT, _MAX_AGREEMENT))


def _for_bias(question: Question[Ratings]) -> dict[str, Simulated]:
    """The first rater has no error, so that the differences have the shape itself."""
    design, ratio, null = question.design, question.method.ratio, float(question.method.ratio)
    gaps = np.log(design.y / design.x) if ratio else design.y - design.x
    sds, median = (0.0, float(gaps.std(ddof=1)) or 1.0), question.method.name == "percentile"
    return {
        name: Simulated(Measured(design.n, source, 0.0, sds, on_logs=ratio), null, null)
        for name, shape in shapes_like(gaps).items()
        for source in [Source.of(shape).about(shape.quantile(0.5) if median else shape.mean)]
    }


def _for_lines(question: Question[Ratings]) -> dict[str, Simulated]:
    design, options = question.design, AgreementOptions.of(question.options)
    r = float(np.clip(abs(np.corrcoef(design.x, design.y)[0, 1]), _MIN_AGREEMENT, 0.9999))
    sds = tuple(math.sqrt(share * (1 - r) / r) for share in (options.error_ratio or 1.0, 1.0))
    return {
        name: Simulated(Measured(design.n, Source.of(shape), 1.0, sds), 1.0, 1.0)
        for name, shape in shapes_like(design.x).items()
    }


def _for_icc(question: Question[Ratings]) -> dict[str, Simulated]:
    design, options = question.design, AgreementOptions.of(question.options)
    icc, k = _estimate(question, average=None), len(design.raters)
    offsets = 0.0
    if options.form in (None, "absolute"):
        offsets = max(1 - icc / _estimate(question, average=None, form="consistency"), 0.0)
    sds = math.sqrt(icc), (math.sqrt(1 - icc - offsets),) * k, math.sqrt(offsets)
    truth = Icc.of(design, options).from_single(icc)
    return {
        name: Simulated(data, truth, 0.0, replace(data, subject_sd=0.0))
        for name, shape in shapes_like(design.values.mean(axis=1)).items()
        for data in [Measured(design.n, Source.of(shape), *sds)]
    }


def _for_kappa(question: Question[Ratings]) -> dict[str, Simulated]:
    design = question.design
    size, kappa = len(design.levels), _estimate(question)
    shares = {
        LIKE_YOURS: design.category_counts().sum(axis=0) / design.values.size,
        "equally common categories": np.full(size, 1 / size),
        "one common category": np.append(0.85, np.full(size - 1, 0.15 / (size - 1))),
    }
    return {
        name: Simulated(data, kappa, 0.0, replace(data, kappa=0.0))
        for name, own in shares.items()
        for data in [Classified(design.n, len(design.raters), tuple(own), kappa, design.scores)]
    }
