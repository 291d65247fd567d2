"""Whether some weighting of the predictors sorts the classes without a single mistake.

If so, maximum likelihood has no finite answer (Albert & Anderson 1984). The verdict never rests
on whether a fit converged: either answer comes with a proof that is checked against the data.
"""

import numpy as np

from handful.core.types import Floats, Integers
from handful.families.regression.logistic.likelihood import LogisticLikelihood, log_odds
from handful.families.regression.separation import recession_direction
from handful.models.basis import Basis

_TIE = 1e-8


def separating_columns(matrix: Floats, y: Integers) -> list[int]:
    """The columns in which a threshold alone parts two classes, ties aside."""
    ones, zeros = matrix[y == 1], matrix[y == 0]
    if not (len(ones) and len(zeros)):
        return []
    above, below = ones.min(axis=0) >= zeros.max(axis=0), ones.max(axis=0) <= zeros.min(axis=0)
    return np.flatnonzero(above != below).tolist()  # both hold only for a constant


def separating_direction(basis: Basis, y: Integers, classes: int) -> Floats | None:
    """Coordinates along which no row's own class loses and some gain; None if there are none."""
    likelihood = LogisticLikelihood(basis, y, classes, firth=False)
    reached = likelihood.maximize(likelihood.start()[None]).points[0]
    _, (score,), (information,) = likelihood.evaluate(reached[None])
    if np.isfinite(information).all():
        curvatures, axes = np.linalg.eigh(information)
        step = axes @ (score @ axes / np.maximum(curvatures, 1e-300))
        # A short Newton step gives positive probabilities that solve the score equations
        # exactly, and by Stiemke's lemma those cannot exist beside a separating direction.
        if curvatures[0] > 1e-13 and np.abs(log_odds(basis.q, step)).max() < 0.1:
            return None
        for candidate in (step, reached):
            margins = _margins(basis, y, candidate)
            if margins.min() >= -_TIE * margins.max() and margins.max() > 0:
                return np.asarray(candidate, dtype=np.float64)
    return _by_linear_programme(basis, y, classes)


def _margins(basis: Basis, y: Integers, direction: Floats) -> Floats:
    scores = log_odds(basis.q, direction)
    return scores[np.arange(len(y)), y][:, None] - scores


def _by_linear_programme(basis: Basis, y: Integers, classes: int) -> Floats | None:
    rows, rivals = np.nonzero(y[:, None] != np.arange(classes))
    signs = (np.eye(classes)[y[rows]] - np.eye(classes)[rivals])[:, 1:]
    margins = (signs[:, :, None] * basis.q[rows, None, :]).reshape(len(rows), -1)
    return recession_direction(margins * np.sqrt(len(y)))
