"""Multinomial logistic regression with an L2 penalty, for many folds and labellings at once.

The fit minimises the negative log-likelihood plus |slopes|**2 / 2, as scikit-learn's does at C = 1.
The penalty gives an answer however many predictors there are, and when the classes separate.

Arrays have the axes (fold, class, labelling, row or coefficient).
"""

import numpy as np

from handful.core.types import Booleans, Floats, Integers

_TOLERANCE = 1e-9  # twice the fall in the objective that one more step would bring
_MAX_STEPS = 500


def fold_bases(x: Floats, training: Booleans) -> Floats:
    """Every row, centred, scaled and turned to the principal axes of each fold's training rows.

    The result is (fold, row, coefficient), with the intercept first. The penalty is the same along
    any axes. These make the coefficients nearly independent, and need no more of them than rows.
    """
    inside = training[:, :, None]
    size = inside.sum(axis=1, keepdims=True)
    # Measured from a training row, a column that is constant in the fold is exactly zero there.
    z = x - x[training.argmax(axis=1)][:, None, :]
    z -= (z * inside).sum(axis=1, keepdims=True) / size
    spread = np.sqrt((z * z * inside).sum(axis=1, keepdims=True) / size)
    z /= np.where(spread > 0, spread, 1.0)
    seen = z * inside
    if x.shape[1] < len(x):
        scores = z @ np.linalg.eigh(seen.mT @ seen)[1]
    else:
        products = z @ seen.mT
        variances, vectors = np.linalg.eigh(products * inside)
        real = variances > 1e-12 * variances[:, -1:]
        scores = products @ (vectors / np.sqrt(np.where(real, variances, np.inf))[:, None, :])
    return np.concatenate([np.ones((*training.shape, 1)), scores], axis=2)


def logits(basis: Floats, training: Booleans, labels: Integers, n_classes: int) -> Floats:
    """Fit each fold to each row of `labels`, by preconditioned conjugate gradients."""
    inside = training[:, None, None, :].astype(np.float64)
    targets = (labels == np.arange(n_classes)[:, None, None]) * inside
    counts = targets.sum(axis=3, keepdims=True)
    # With two classes each carries half of the one slope that the penalty is stated for.
    penalty = np.full(basis.shape[2], 2.0 if n_classes == 2 else 1.0)
    penalty[0] = 0.0
    curvature = (basis**2 * training[:, :, None]).sum(axis=1)[:, None, None, :]
    curvature = curvature * (0.6 / n_classes) + penalty

    # A class that the fold never saw has probability 0, where its gradient vanishes.
    fitted: Floats = np.zeros_like(targets)
    fitted += np.where(counts > 0, np.log(np.maximum(counts, 1)), -np.inf)
    slopes = np.zeros((*targets.shape[:3], basis.shape[2]))
    direction, previous, progress = slopes, slopes, np.ones(())
    for _ in range(_MAX_STEPS):
        chances = np.exp(fitted - fitted.max(axis=1, keepdims=True))
        chances *= inside / chances.sum(axis=1, keepdims=True)
        downhill = _times(targets - chances, basis) - penalty * slopes
        scaled = downhill / curvature
        if (remaining := _dot(downhill, scaled)).max() < _TOLERANCE:
            break
        memory = np.maximum(remaining - _dot(previous, scaled), 0) / progress  # Polak-Ribiere
        direction = scaled + memory * direction
        previous, progress = downhill, np.maximum(remaining, 1e-300)
        change = _times(direction, basis.mT)
        step = _step(downhill, direction, change, chances, inside, penalty)
        slopes = slopes + step * direction
        fitted += step * change
    return fitted


def _step(
    downhill: Floats,
    direction: Floats,
    change: Floats,
    chances: Floats,
    inside: Floats,
    penalty: Floats,
) -> Floats:
    """Newton's step along `direction`, shortened just enough that the objective must fall.

    Over a step t the curvature grows by at most exp(t * reach), where reach is the widest range
    of change among one row's logits. The step minimises the bound that this gives.
    """
    weighted = chances * change
    mean = weighted.sum(axis=1, keepdims=True)
    bend = _dot(weighted, change) - _dot(mean, mean) + _dot(direction * penalty, direction)
    newton = _dot(downhill, direction) / np.maximum(bend, 1e-300)
    reach = (np.ptp(change, axis=1, keepdims=True) * inside).max(axis=3, keepdims=True) + 1e-100
    step: Floats = np.sign(newton) * np.log1p(np.abs(newton) * reach) / reach
    return step


def _times(values: Floats, matrices: Floats) -> Floats:
    """Multiply the last axis by each fold's matrix."""
    flat = values.reshape(len(values), -1, values.shape[3]) @ matrices
    return flat.reshape(*values.shape[:3], -1)


def _dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("fkbr,fkbr->fb", a, b)
    return products[:, None, :, None]
