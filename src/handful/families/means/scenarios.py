"""Populations for one sample, groups, pairs and blocks."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.question import Question
from handful.core.types import Floats
from handful.data.designs import Blocks, Groups, Pairs, Summaries
from handful.families.means.factorial import scenarios as factorial
from handful.families.means.factorial.methods import KINDS
from handful.families.means.options import MeansOptions
from handful.families.means.samples.samples import moments_of, quantile_of
from handful.families.means.tolerance import scenarios as tolerance
from handful.numerics.means import moments
from handful.resampling.populations import Mixture, Population, Source, shaped_like
from handful.resampling.reruns import Arrays, IndependentSamples, blank_design
from handful.resampling.scenario import HARD_SHAPES, LIKE_YOURS, UNEQUAL, Simulated

_ON_LOGS = ("ratio", "geometric-mean")
_SPREAD_RATIO = 3.0


@dataclass(frozen=True)
class _CorrelatedPairs(IndependentSamples):
    correlation: float = 0.0

    def draw(self, generator: np.random.Generator, count: int) -> Arrays:
        x, y = super().draw(generator, count)
        shared = math.sqrt(self.correlation) * self.sources[0].draw(generator, x.shape)
        return tuple(shared + math.sqrt(1 - self.correlation) * own for own in (x, y))


def scenarios(question: Question[Any]) -> dict[str, Simulated]:
    """In each, the groups truly agree in the measure, so one run tries both test and interval."""
    design, measure = question.design, question.method.measure
    if design.kind in KINDS:
        return factorial.scenarios(question)
    if measure == "tolerance":
        return tolerance.scenarios(question)
    if measure == "function":
        raise HandfulError(
            "A function's true value in a population is not known, so its intervals cannot be "
            "scored. Use `simulate` to see how it varies, or audit a named `measure`."
        )
    template, samples, sds = _parts(question)
    sizes = template.sizes[: len(sds)]
    weights = np.array(sizes) - (max(sizes) > 1)
    pooled = math.sqrt(np.average(np.square(sds), weights=weights)) or 1.0
    null = float(question.method.ratio)
    if measure == "spread":
        null = pooled if design.kind == "one sample" else 1.0
    truth = None if len(design.labels) > 2 else null
    centre, found = cache(partial(_centre, question)), {}
    for name, each in _populations(measure, samples, sizes, sds, pooled).items():
        sources = [Source.of(shape, sd).about(centre(shape)) for shape, sd in each]
        found[name] = Simulated(_generator(template, sources, measure), truth, null)
    return found


def _populations(
    measure: str, samples: list[Floats], sizes: list[int], sds: list[float], pooled: float
) -> dict[str, list[tuple[Population, float]]]:
    """Each group's shape and SD."""
    found, count = {}, len(sds)
    if measure == "rank" and len(samples) > 1:
        found[LIKE_YOURS] = [(_common_shape(samples), pooled)] * count
    elif samples and all(np.ptp(sample) for sample in samples):
        own = [pooled] * count if measure == "spread" else sds
        found[LIKE_YOURS] = list(zip(map(shaped_like, samples), own, strict=True))
    found |= {name: [(shape, pooled)] * count for name, shape in HARD_SHAPES.items()}
    if count > 1 and measure != "spread":
        unequal = _unequal(sizes, pooled)
        found[UNEQUAL] = [(HARD_SHAPES["normal"], sd) for sd in unequal]
        if measure != "rank":
            found["skewed and unequal"] = [(HARD_SHAPES["skewed"], sd) for sd in unequal]
    return found


def _generator(template: Groups, sources: list[Source], measure: str) -> IndependentSamples:
    if isinstance(template, Pairs) and measure == "spread":
        correlation = min(abs(float(np.corrcoef(template.x, template.y)[0, 1])), 0.999)
        return _CorrelatedPairs(template, sources, correlation=correlation)
    if isinstance(template, Pairs):  # the one source gives the differences
        sources.insert(template.contrasts[0][1], Source.of(Mixture(np.zeros(1))))
    return IndependentSamples(template, sources, measure in _ON_LOGS)


def _parts(question: Question[Groups | Summaries]) -> tuple[Groups, list[Floats], list[float]]:
    """A design to fill, the samples whose shapes are imitated, and their SDs."""
    design = question.design
    samples: list[Floats] = []
    if isinstance(design, Summaries):
        template = blank_design(tuple(design.sizes))
        template = replace(template, contrasts=design.contrasts, control=design.control)
        variances = [sample.variance for sample in moments_of(design)]
    else:
        template, samples = design, _imitated(design, question.method.measure)
        variances = [moments(sample).variance for sample in samples]
    sds = np.sqrt(np.nan_to_num(variances))
    if (known := MeansOptions.of(question.options).known_sd) is not None:
        sds = np.broadcast_to(np.array(known, dtype=float), sds.shape)
    return template, samples, sds.tolist()


def _imitated(design: Groups, measure: str) -> list[Floats]:
    if measure in _ON_LOGS:
        design = design.logged()
    if isinstance(design, Pairs) and measure != "spread":
        size = max(abs(design.x).max(), abs(design.y).max()) or 1.0
        # Rounded, so that 3.3 - 3.1 and 4.5 - 4.3 count as a tie.
        return [np.round(design.x - design.y, 14 - math.ceil(math.log10(size)))]
    if not isinstance(design, Blocks):
        return list(design.samples)
    centred = design.with_samples([sample - sample.mean() for sample in design.samples])
    values, groups, blocks = centred.stacked()
    counts = np.bincount(blocks)
    residuals = values - (np.bincount(blocks, values) / np.maximum(counts, 1))[blocks]
    residuals *= math.sqrt(len(values) / max(len(values) - int(np.count_nonzero(counts)), 1))
    return [residuals[groups == group] for group in range(len(design.samples))]


def _common_shape(samples: list[Floats]) -> Population:
    """A rank test's null is one population for all. Tied values stay on their own scale."""
    pooled = np.concatenate(samples)
    if 2 * len(np.unique(pooled)) > len(pooled):
        pooled = np.concatenate([sample - np.median(sample) for sample in samples])
    return shaped_like(pooled)


def _unequal(sizes: list[int], pooled: float) -> list[float]:
    """The hard way round: the smallest group varies most."""
    sds = np.empty(len(sizes))
    sds[np.argsort(sizes, kind="stable")] = np.linspace(_SPREAD_RATIO, 1, len(sizes))
    return list(sds * pooled / math.sqrt(np.mean(sds**2)))


def _centre(question: Question, population: Population) -> float:
    if question.method.measure == "median":
        return population.quantile(quantile_of(question.options))
    if question.method.measure == "rank":
        # The median of pairwise averages has no formula; this is within about 0.002 SD.
        pairs = population.draw(np.random.default_rng(0), (2, 300_001))
        return float(np.median(pairs.mean(axis=0)))
    return population.mean
