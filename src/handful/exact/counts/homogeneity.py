"""Zelen's exact test that a stack of 2 x 2 tables shares one odds ratio.

Fix every margin and the sum of the first cells, and the common ratio drops out. The p-value is
the chance of all stacks no more probable than the observed one.
"""

import math

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.counts.conditional import Strata

_TIE = 1e-8
_MAX_STEPS = 400_000
_BATCH = 8192


def _terms(tables: Integers) -> tuple[list[Floats], int, float]:
    """Each table's log chances, the sum of the positions observed in them, and their log chance."""
    lows, logs = Strata(tables).likely_cells()
    cells = tables[:, 0, 0] - lows
    observed = sum(
        own[cell] if 0 <= cell < len(own) else -math.inf
        for cell, own in zip(cells, logs, strict=True)
    )
    return logs, int(cells.sum()), float(observed)


def zelen_pvalue(tables: Integers) -> float | None:
    """The p-value, or None if there are too many stacks to count."""
    logs, total, observed = _terms(tables)
    # Each half's stacks are listed apart; the halves then meet on the sum of their cells.
    order = sorted(logs, key=len)
    if not (half := _stacks(order[::2], total)) or not (other := _stacks(order[1::2], total)):
        return None
    (sums, log_chances, masses), (other_sums, other_log_chances, other_masses) = half, other
    extreme = everything = 0.0
    for part in np.intersect1d(sums, total - other_sums):
        near = slice(*np.searchsorted(sums, [part, part + 1]))
        far = slice(*np.searchsorted(other_sums, [total - part, total - part + 1]))
        running = np.concatenate([[0.0], np.cumsum(other_masses[far])])
        reached = np.searchsorted(other_log_chances[far], observed + _TIE - log_chances[near])
        extreme += float(masses[near] @ running[reached])
        everything += float(masses[near].sum() * running[-1])
    return min(1.0, extreme / everything)


def as_improbable(tables: Integers, random: np.random.Generator, draws: int) -> int:
    """How many random stacks are no more probable than the observed one.

    All strata are drawn but the widest, which takes up the slack. Accepting a draw in proportion
    to the chance of that last cell gives the conditional law.
    """
    logs, total, observed = _terms(tables)
    *others, widest = sorted(logs, key=lambda own: np.exp(own).sum())
    ladders = [np.cumsum(np.exp(own)) for own in others]
    extreme: list[bool] = []
    while len(extreme) < draws:
        last, log_chances = np.full(_BATCH, total), np.zeros(_BATCH)
        for own, ladder in zip(others, ladders, strict=True):
            cells = np.searchsorted(ladder, random.random(_BATCH) * ladder[-1])
            last -= cells
            log_chances += own[cells]
        possible = (last >= 0) & (last < len(widest))
        closing = widest[last[possible]]
        accepted = random.random(len(closing)) < np.exp(closing)
        extreme += (log_chances[possible] + closing <= observed + _TIE)[accepted].tolist()
    return sum(extreme[:draws])


def _stacks(logs: list[Floats], total: int) -> tuple[Integers, Floats, Floats] | None:
    """The distinct pairs of sum and log chance, in that order, each with its total chance."""
    sums, log_chances, masses = np.zeros(1, np.int64), np.zeros(1), np.ones(1)
    steps = 0
    for own in logs:
        steps += len(sums) * len(own) + 1000
        if steps > _MAX_STEPS:
            return None
        chances = np.exp(own)
        sums = np.add.outer(np.arange(len(own)), sums).ravel()
        log_chances = np.add.outer(own, log_chances).ravel()
        masses = np.outer(chances / chances.sum(), masses).ravel()
        order = np.lexsort((log_chances, sums))[: np.count_nonzero(sums <= total)]
        sums, log_chances = sums[order], log_chances[order]
        new = (np.diff(sums, prepend=-1) > 0) | (np.diff(log_chances, prepend=0.0) > _TIE / 1000)
        starts = np.flatnonzero(new)
        sums, log_chances = sums[starts], log_chances[starts]
        masses = np.add.reduceat(masses[order], starts)
    return sums, log_chances, masses
