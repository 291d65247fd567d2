"""Separation: a direction along which the likelihood rises for ever, and the terms behind it."""

from collections.abc import Callable

import numpy as np

from handful.core.types import Floats
from handful.data.modelling.frame import ModelFrame
from handful.models.basis import Basis, orthonormalise

_MAX_TERMS_TO_PRUNE = 12


def recession_direction(margins: Floats) -> Floats | None:
    """Konis (2007): make the margins, a row each, as large as possible with none below zero."""
    from scipy.optimize import linprog

    best = linprog(-margins.sum(axis=0), A_ub=-margins, b_ub=np.zeros(len(margins)), bounds=(-1, 1))
    return best.x if best.x is not None and (margins @ best.x).max() > 1e-6 else None


def terms_behind(
    frame: ModelFrame, basis: Basis, direction_in: Callable[[Basis], Floats | None]
) -> list[str]:
    """The fewest terms in whose span there is such a direction; empty if there is none."""
    if (direction := direction_in(basis)) is None:
        return []
    sizes = np.abs(direction.reshape(-1, basis.rank) @ basis.inverse.T).max(axis=0) * basis.spreads
    moving = (sizes > 1e-6 * sizes.max()).tolist()
    terms = [term for term in frame.terms.each if any(moving[at] for at in term.columns)]
    for term in terms[::-1] if len(terms) <= _MAX_TERMS_TO_PRUNE else ():
        if others := [other for other in terms if other is not term]:
            columns = [0] * basis.intercept + [at for other in others for at in other.columns]
            if direction_in(orthonormalise(frame.matrix[:, columns], basis.intercept)) is not None:
                terms = others
    return [term.name for term in terms]
