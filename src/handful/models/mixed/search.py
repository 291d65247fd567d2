"""The least REML deviance over covariance matrices that may be singular.

Small, unbalanced data often have one minimum at a zero variance and another inside. So the deviance
is sampled widely, and Newton's method starts from every sample that is lower than its neighbours.
It steps in the Cholesky factors, where a zero variance is an ordinary stationary point.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from handful.core.types import Booleans, Floats, Integers
from handful.models.mixed.criterion import Point, deviances, solve
from handful.models.mixed.structure import BlockStack, Covariances, Structure, parameters_of

_MAX_ITERATIONS = 300
_MAX_SAMPLES = 128
_MAX_STARTS, _MIN_STARTS = 20, 8
_SAMPLING_STEPS = 3e6
_CONVERGED = 1e-10  # the fall in deviance that the next step promises
_MERGED = 0.5  # twice the squared distance, in standard errors
_FLAT = 1e-9
_ZERO = 1e-8  # of the residual variance
_LEAST_RESIDUAL = 1e-14  # of the largest variance, so that the covariance stays invertible


class Chart(NamedTuple):
    """Coordinates near a point: the Cholesky factor, in the basis of its own eigenvectors."""

    axes: Floats
    roots: Floats
    jacobian: Floats
    """Of the variances and covariances."""
    hessian: Floats
    scales: Floats
    """Those of the Hessian's rows and columns."""


def minimise(structure: Structure, stacks: Sequence[BlockStack], df: Floats) -> Floats:
    """The variances and covariances for each data set."""
    theta, sets = _starts(structure, stacks, df)
    theta, deviance = _descend(structure, theta, sets, stacks, df)
    order = np.lexsort([deviance, sets])
    best = theta[order[np.searchsorted(sets[order], np.arange(len(df)))]]
    axes, roots = _eigenvectors(structure, best)
    factor = axes * (roots * (roots**2 > _ZERO * best[:, -1:]))[:, None]
    return structure.parameters.vector(factor @ factor.mT)


def _eigenvectors(structure: Structure, theta: Floats) -> tuple[Floats, Floats]:
    """Of each covariance matrix, with the roots of its eigenvalues, the largest first."""
    matrix = structure.parameters.matrix(theta)
    values, axes = matrix.diagonal(0, 1, 2).copy(), np.zeros_like(matrix) + np.eye(matrix.shape[1])
    for part in structure.parameters.parts:
        if part.stop > part.start + 1:
            own, vectors = np.linalg.eigh(matrix[:, part, part])
            values[:, part], axes[:, part, part] = own[:, ::-1], vectors[..., ::-1]
    return axes, np.sqrt(np.maximum(values, 0.0))


def chart_at(structure: Structure, point: Point) -> Chart:
    parameters = structure.parameters
    rows, columns = parameters.rows, parameters.columns
    axes, roots = _eigenvectors(structure, point.theta)
    first, second = axes[:, rows], axes[:, columns]
    jacobian = first[..., rows] * second[..., columns] + second[..., rows] * first[..., columns]
    jacobian *= roots[:, None, columns]
    slope = axes.mT @ parameters.matrix(point.gradient * (1 + parameters.identity)) @ axes
    curvature = slope[:, rows[:, None], rows] * (columns[:, None] == columns)
    sizes = np.sum(jacobian * (point.information @ jacobian), axis=1)
    scales = np.sqrt(np.abs(sizes) + np.abs(curvature.diagonal(0, 1, 2)) + 1e-30)
    hessian = jacobian.mT @ point.hessian @ jacobian + curvature
    return Chart(axes, roots, jacobian, hessian, scales)


def _descend(
    structure: Structure, theta: Floats, sets: Integers, stacks: Sequence[BlockStack], df: Floats
) -> tuple[Floats, Floats]:
    def at(theta: Floats, sets: Integers) -> Point:
        return solve(theta, [stack.take(sets) for stack in stacks], df[sets]).point

    point, active = at(theta, sets), np.arange(len(theta))
    theta, deviance, lengths = point.theta.copy(), point.deviance.copy(), np.ones(len(theta))
    for _ in range(_MAX_ITERATIONS):
        trial, converged = _newton_step(structure, point, lengths)
        theta[active] = np.where(converged[:, None], trial, point.theta)
        deviance[active] = point.deviance
        going = ~converged & (lengths > 1e-9)
        if len(df) == 1:  # a start that has nearly reached a better one would only follow it
            gaps = point.theta - theta[leader := deviance.argmin()]
            distances = np.vecdot(gaps, (point.information @ gaps[..., None])[..., 0])
            going &= (distances > _MERGED) | (active == leader)
        if not going.all():
            if not going.any():
                break
            point = Point(*(part[going] for part in point))
            active, trial, lengths = active[going], trial[going], lengths[going]
        tried = at(trial, sets[active])
        better = tried.deviance < point.deviance
        for kept, new in zip(point, tried, strict=True):
            kept[better] = new[better]
        lengths = np.where(better, np.minimum(4 * lengths, 1.0), lengths / 3)
    return theta, deviance


def _newton_step(structure: Structure, point: Point, lengths: Floats) -> tuple[Floats, Booleans]:
    """Where the deviance curves downward the step goes downhill, so that no saddle holds it."""
    axes, roots, jacobian, hessian, scales = chart_at(structure, point)
    curvatures, directions = np.linalg.eigh(hessian / scales[:, None] / scales[..., None])
    slopes = ((point.gradient[:, None] @ jacobian / scales[:, None]) @ directions)[:, 0]
    steps = -slopes / np.maximum(np.abs(curvatures), _FLAT)
    saddle = curvatures < -1e-6
    converged = (-np.vecdot(slopes, steps) < _CONVERGED) & ~saddle.any(axis=1)
    steps = np.where(saddle, np.copysign(np.maximum(np.abs(steps), 0.1), steps), steps)
    reach = 2 + np.sqrt(np.vecdot(roots, roots))[:, None] * scales.max(axis=1, keepdims=True)
    steps = np.clip(steps, -reach, reach) * lengths[:, None]
    parameters, factor = structure.parameters, roots[:, None] * np.eye(roots.shape[1])
    factor[:, parameters.rows, parameters.columns] += np.vecdot(directions, steps[:, None]) / scales
    factor = axes @ factor
    theta = parameters.vector(factor @ factor.mT)
    theta[:, -1] += _LEAST_RESIDUAL * theta.max(axis=1)
    return theta, converged


def _starts(
    structure: Structure, stacks: Sequence[BlockStack], df: Floats
) -> tuple[Floats, Integers]:
    """Starting points, and the data set of each."""
    single_ratio = len(structure.parameters.rows) <= 2
    if len(df) > 1:  # thousands of resamples can spare little each, and one miss matters little
        count = 12 if single_ratio else 1
    else:
        steps = sum(stack.values.size * (8 + sum(stack.values.shape[2:])) for stack in stacks)
        affordable = 2 ** int(np.log2(max(_SAMPLING_STEPS / steps, 1)))
        count = min(32 if single_ratio else _MAX_SAMPLES, affordable)
    if count < 8:
        return _scored(structure, stacks, df), np.arange(len(df))
    samples, neighbours = _samples(structure.parameters.sizes, count)
    sets = np.repeat(np.arange(len(df)), len(samples))
    found = deviances(np.tile(samples, (len(df), 1)), [s.take(sets) for s in stacks], df[sets])
    found = found.reshape(len(df), -1)
    lowest = found <= found[:, neighbours].min(axis=2)
    # Several minima are a trait of few groups.
    groups = min(int(grouping.codes.max()) + 1 for grouping in structure.groupings)
    starts = min(max(160 // groups, _MIN_STARTS), _MAX_STARTS)
    order = np.argsort(np.where(lowest, found, np.inf), axis=1)[:, :starts]
    sets, ranks = np.nonzero(np.take_along_axis(lowest, order, axis=1))
    return samples[order[sets, ranks]], sets


def _scored(structure: Structure, stacks: Sequence[BlockStack], df: Floats) -> Floats:
    """One step of Fisher scoring, which for balanced data is the answer, kept inside the bounds."""
    parameters = structure.parameters
    point = solve(np.tile(parameters.identity, (len(df), 1)), stacks, df).point
    step = np.linalg.pinv(point.information, hermitian=True) @ point.gradient[..., None]
    axes, roots = _eigenvectors(structure, point.theta - step[..., 0])
    least = 1e-3 * np.where(roots > 0, roots**2, point.theta[:, -1:]).min(axis=1, keepdims=True)
    return _from_eigen(parameters, axes, np.maximum(roots**2, least))


@cache
def _samples(sizes: tuple[int, ...], count: int) -> tuple[Floats, Integers]:
    """Covariances from nearly nothing to far above the residual's, with each one's neighbours."""
    parameters, generator = parameters_of(sizes), np.random.default_rng(0)
    levels = np.linspace(-5.5, 7.0, count)
    logs = np.zeros((count, sum(sizes)))
    axes = np.zeros((count, sum(sizes), sum(sizes))) + np.eye(sum(sizes))
    for part, size in zip(parameters.parts[:-1], sizes, strict=False):
        logs[:, part] = generator.permuted(np.tile(levels, (size, 1)), axis=1).T
        axes[:, part, part] = np.linalg.qr(generator.normal(size=(count, size, size)))[0]
    places = _from_eigen(parameters, axes, logs)
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    return _from_eigen(parameters, axes, np.exp(logs)), np.argsort(distances, axis=1)[:, :3]


def _from_eigen(parameters: Covariances, axes: Floats, values: Floats) -> Floats:
    return parameters.vector(axes * values[:, None] @ axes.mT)
