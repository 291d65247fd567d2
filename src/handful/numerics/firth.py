"""Firth's (1993) penalty, which keeps estimates finite."""

import numpy as np

from handful.core.types import Floats, Numbers
from handful.numerics.likelihood import Maximum

FEW_RESTARTS = 6
"""Where a search is dear. More cost as much again, and seldom find a further branch."""
_ROWS_PER_COEFFICIENT = 12
# A row can raise a local maximum if its predictor could be near 0, and its variance nears 2.
_LOOSE, _LOOSE_AMONG_FEW = 3.5, 1.5
_NEAR_ZERO = 2.5  # standard errors
_STARTS_PER_COEFFICIENT = 12
_MAX_STARTS = 64


def firth_penalty(information: Floats) -> tuple[Floats, Floats]:
    """Half the log determinant of each matrix, -inf unless positive definite; and its inverse."""
    finite = np.isfinite(information).all(axis=(1, 2), keepdims=True)
    curvatures, axes = np.linalg.eigh(np.where(finite, information, 0.0))
    usable = curvatures[:, 0] > 1e-15 * curvatures[:, -1]
    curvatures[~usable] = 1.0
    inverse = axes / curvatures[:, None] @ axes.mT
    return np.where(usable, np.log(curvatures).sum(axis=1) / 2, -np.inf), inverse


def graded_penalty(q: Floats, log_weights: Floats) -> tuple[Floats, Floats]:
    """The penalty and the rows' leverages, for each line of weights too unequal to be added.

    Gram and Schmidt's process, heaviest row first, finds axes that each have a scale of their own.
    """
    each, rest = np.arange(len(log_weights)), np.tile(q, (len(log_weights), 1, 1))
    scaled, levels, rounding = np.empty(rest.shape), 0.0, 1e-20 * np.vecdot(q, q)
    for column in range(q.shape[1]):
        lengths = np.vecdot(rest, rest)
        weights = np.where(lengths > rounding, log_weights, -np.inf)
        pivot = each, (weights + np.log(lengths)).argmax(axis=1)
        axis, level = rest[pivot] / np.sqrt(lengths[pivot])[:, None], weights[pivot]
        along = np.vecdot(rest, axis[:, None])
        scaled[..., column] = along * np.exp((weights - level[:, None]) / 2)
        rest -= along[..., None] * axis[:, None]
        levels += level
    penalty, inverse = firth_penalty(scaled.mT @ scaled)
    return penalty + levels / 2, np.vecdot(scaled @ inverse, scaled)


def firth_restarts(
    maximum: Maximum, q: Floats, cases: float = np.inf, offsets: Numbers = 0.0
) -> Floats:
    """Firth's penalty is not concave. Where the data are weak it can raise further maxima.

    `q` and `offsets` give each row's log odds, or its log mean. If the `cases` are few,
    slighter signs of weakness are heeded.
    """
    size = len(maximum.mle)
    few = cases < _ROWS_PER_COEFFICIENT * size
    if not maximum.likelihood.firth or not _is_weak(maximum, q, offsets, few):
        return np.empty((0, size))
    count = min(_STARTS_PER_COEFFICIENT * size, _MAX_STARTS)
    draws, (variances, axes) = np.random.default_rng(0), np.linalg.eigh(maximum.covariance)
    scatter = draws.normal(size=(count, size)) * np.sqrt(variances.clip(min=0)) @ axes.T
    multiples, spreads = draws.uniform([0, 1], [8, 5], (count, 2)).T[..., None]
    return np.asarray(multiples * maximum.mle + spreads * scatter)


def several_maxima_note(maximum: Maximum) -> tuple[str, ...]:
    note = (
        "Firth's likelihood has more than one peak here, as a row with an extreme predictor can "
        "cause. This is the highest; other programs may stop at another. Rely on the intervals."
    )
    return (note,) if maximum.from_restart else ()


def _is_weak(maximum: Maximum, q: Floats, offsets: Numbers, few: bool) -> bool:
    for first in range(0, len(maximum.mle), q.shape[1]):
        own = slice(first, first + q.shape[1])
        variances = np.vecdot(q @ maximum.covariance[own, own], q)
        if (loose := variances > (_LOOSE_AMONG_FEW if few else _LOOSE)).any():
            predictors = (q @ maximum.mle[own] + offsets)[loose]
            if (predictors**2 < _NEAR_ZERO**2 * variances[loose]).any():
                return True
    return False
