"""Whether clusters are more than an algorithm would carve out of a single population.

The data are set against simulated populations without clusters, as in the gap statistic
(Tibshirani, Walther & Hastie 2001). Two are uniform, since no other shape with one mode halves as
cleanly: one with independent columns and one with the data's correlations. The third has the data's
skewness, since long tails break off as clusters. The data must stand out from all three.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from handful.core.types import Floats, Integers
from handful.families.learning.clusters import partitions
from handful.families.learning.clusters.partitions import Algorithm
from handful.numerics.draws import chunks
from handful.numerics.progress import track
from handful.numerics.tails import NullDistribution
from handful.resampling.reruns import generator_for

Noise: TypeAlias = Callable[[int, np.random.Generator], Floats]
"""Draws this many data sets from a population without clusters."""

_SUBSETS = 100
_SUBSET_STREAM = 3  # after those of the three populations
_SUBSET_SHARE = 0.75
_MAX_STEPS = 30  # a column with a finer grid than this is as good as continuous


def noise_pvalues(
    points: Floats, counts: Sequence[int], algorithm: Algorithm, n_resamples: int, seed: int
) -> Floats:
    """A p-value for each number of clusters, allowing for having tried them all."""
    observed = _scores(points[None], counts, algorithm)
    pieces = chunks(n_resamples, points.size + len(points) ** 2)
    axes, pvalues = _principal_axes(points), []
    populations = _independent(points), _correlated(points, axes), _skewed(points, axes)
    for stream, noise in enumerate(populations):
        stacks = (noise(len(piece), generator_for(seed, stream, piece)) for piece in pieces)
        simulated = [
            _scores(partitions.standardise(stack), counts, algorithm)
            for stack in track(stacks, "Clustering noise", len(pieces))
        ]
        pvalues.append(_pvalues(np.concatenate([observed, *simulated])))
    return np.asarray(np.max(pvalues, axis=0))


def seconds_per_draw(n: int, width: int, counts: Sequence[int]) -> float:
    """Roughly how long it takes to draw and score one data set of each kind."""
    per_pair = 30 + min(width, n) + sum(counts) / 2
    return 4e-4 + 1e-9 * (n * n * per_pair + n * width * (25 + min(width, n) / 4))


def stability(points: Floats, labels: Integers, algorithm: Algorithm, seed: int) -> Floats:
    """Each cluster's mean Jaccard overlap with its best match in random subsets (Hennig 2007)."""
    n, k = len(points), int(labels.max()) + 1
    size = max(k, min(n - 1, math.ceil(_SUBSET_SHARE * n)))
    total, seen = np.zeros(k), np.zeros(k)
    for piece in chunks(_SUBSETS, points.size + n * k):
        generator = generator_for(seed, _SUBSET_STREAM, piece)
        rows = generator.permuted(np.tile(np.arange(n), (len(piece), 1)), axis=1)[:, :size]
        before = np.eye(k)[labels[rows]]
        after = np.eye(k)[partitions.divide(points[rows], [k], algorithm)[0]]
        both = before.mT @ after
        either = before.sum(axis=1)[:, :, None] + after.sum(axis=1)[:, None] - both
        total += (both / either).max(axis=2).sum(axis=0)
        seen += before.any(axis=1).sum(axis=0)
    return total / np.maximum(seen, 1)


def _scores(stack: Floats, counts: Sequence[int], algorithm: Algorithm) -> Floats:
    """Two measures of distinctness, on the axes (data set, number of clusters, measure)."""
    stack = partitions.compact(stack)
    apart = partitions.distances(stack)
    scores = [
        (partitions.gap(stack, labels, k), partitions.balanced_silhouette(apart, labels, k))
        for labels, k in zip(partitions.divide(stack, counts, algorithm), counts, strict=True)
    ]
    return np.array(scores).transpose(2, 0, 1)


def _pvalues(scores: Floats) -> list[float]:
    """Set the first data set against each other's best score, with all put on one scale."""
    middle, high = np.quantile(scores, [0.5, 0.9], axis=0)
    scale = np.maximum(high - middle, (high - middle).mean(axis=0) / 2 + 1e-9)
    scores = ((scores - middle) / scale).max(axis=2)
    best = NullDistribution(scores.max(axis=1), tolerance=1e-6)
    return [best.pvalue(score) for score in scores[0]]


def _independent(points: Floats) -> Noise:
    """Uniform columns. Scores and counts keep their steps, which would otherwise pass for gaps."""
    ordered = np.sort(points, axis=0)
    gaps = np.diff(ordered, axis=0)
    n_gaps = np.count_nonzero(gaps, axis=0)
    steps = np.round(np.ptp(ordered, axis=0) / gaps.min(axis=0, where=gaps > 0, initial=np.inf))
    coarse = (n_gaps < len(gaps)) & (steps <= _MAX_STEPS)
    # Where no step is skipped the column itself has no gap, so it is permuted as it is.
    permuted, stepped = coarse & (steps == n_gaps), coarse & (steps != n_gaps)

    def draw(n_sets: int, generator: np.random.Generator) -> Floats:
        stack = generator.random((n_sets, *points.shape))
        order = stack[:, :, permuted].argsort(axis=1)
        stack[:, :, permuted] = np.take_along_axis(points[None][:, :, permuted], order, axis=1)
        stack[:, :, stepped] = np.floor(stack[:, :, stepped] * (steps[stepped] + 1))
        return stack

    return draw


def _correlated(points: Floats, axes: Floats) -> Noise:
    """Uniform along the principal axes, with the data's spread on each."""
    return lambda n_sets, generator: generator.random((n_sets, len(points), len(axes))) @ axes


def _skewed(points: Floats, axes: Floats) -> Noise:
    """Correlated lognormal columns, each about as lopsided as the data's."""
    # L-skewness, which one far value cannot swamp, is about 0.46 of a lognormal's log SD.
    place = np.linspace(-1, 1, len(points))
    ordered = np.sort(points, axis=0)
    log_sd = (1.5 * place**2 @ ordered) / (place @ ordered) / 0.46
    log_sd = np.where(np.abs(log_sd) < 1e-6, 1e-6, log_sd)
    log_axes = axes * (log_sd / math.sqrt(len(points) - 1))

    def draw(n_sets: int, generator: np.random.Generator) -> Floats:
        normal = generator.standard_normal((n_sets, len(points), len(axes)))
        return np.asarray(np.expm1(normal @ log_axes) / log_sd)

    return draw


def _principal_axes(points: Floats) -> Floats:
    """As rows, each as long as the points' spread along it."""
    _, spreads, axes = np.linalg.svd(points, full_matrices=False)
    signs = np.sign(axes @ np.sqrt(np.arange(2.0, points.shape[1] + 2)))  # the same on any LAPACK
    scaled: Floats = axes * (spreads * signs)[:, None]
    return scaled
