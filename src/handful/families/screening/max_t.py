"""Max-t for a screen: whole units are permuted, so outcomes keep their correlations."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from handful.core.options import Options
from handful.core.types import Alternative, Booleans, Floats, Integers
from handful.families.screening.design import Outcomes
from handful.families.screening.memberships import Memberships
from handful.families.screening.permutation import VALUES_PER_PIECE, in_pieces, tie_tolerance
from handful.families.screening.t_tests import pooled
from handful.numerics.means import Estimate, Moments
from handful.numerics.tails import directed
from handful.numerics.work import split

Formula: TypeAlias = Callable[..., Estimate]

_LANES = 16


def max_t_pvalues(
    design: Outcomes, options: Options, formula: Formula | None, tested: Booleans
) -> tuple[Floats, float]:
    """Adjusted p-values (NaN if not `tested`), and the least possible one.

    With no `formula` the statistic is Student's t, which ranks one outcome's permutations as the
    difference in means does.
    """
    memberships = Memberships(len(design.names), options, *design.sizes)
    x, y = (part if tested.all() else part[:, tested] for part in design.compared)
    if not memberships.permutations.exact:
        x, y = _in_fixed_order(x), _in_fixed_order(y)
    values = np.concatenate([x - (options.null or 0.0), y])
    gaps = np.isnan(values)
    has_gaps = gaps.any()
    if not design.paired:
        values -= np.fmin.reduce(values)
        values -= np.nanmean(values, axis=0) if has_gaps else values.mean(axis=0)
    values[gaps] = 0
    lengths = np.sqrt(np.einsum("ij,ij->j", values, values))
    lengths[lengths == 0] = 1
    tolerance = 4 * tie_tolerance(design, options)[tested] / lengths
    members = memberships.matrix()
    if formula is None and not has_gaps:
        values /= lengths  # with no gaps, t rises with this sum, at one rate for all outcomes
        found = _step_down(lambda rows: rows @ values, tolerance, members, options.alternative)
    else:
        scores = _t_scores(values, ~gaps, formula or pooled, design.paired)
        found = _step_down(scores, tolerance, members, options.alternative)
    adjusted = np.full(len(tested), np.nan)
    adjusted[tested] = found
    return adjusted, 1 / len(members)


def _in_fixed_order(values: Floats) -> Floats:
    """So that a simulation does not depend on the order of the rows."""
    keys = np.nan_to_num(values, nan=np.inf)
    return values[np.lexsort(keys.T[:200][::-1])]


def _t_scores(
    values: Floats, present: Booleans, formula: Formula, paired: bool
) -> Callable[[Floats], Floats]:
    """t / sqrt(1 + t**2) for each permutation, which stays finite when one leaves no variation."""
    powers = [present.astype(np.float64), values, values * values]
    totals = [power.sum(axis=0) for power in powers]
    noise = 1e-14 * totals[2]

    def group(n: Floats, total: Floats, squares: Floats) -> Moments:
        mean = total / np.maximum(n, 1)
        squares = squares - total * mean
        return Moments(n.astype(np.int64), mean, squares * (squares > noise) / np.maximum(n - 1, 1))

    def samples(members: Floats) -> list[Moments]:
        if paired:
            sums = members @ values
            return [group(np.broadcast_to(totals[0], sums.shape), sums, totals[2])]
        first = [members @ power for power in powers]
        second = [total - part for total, part in zip(totals, first, strict=True)]
        return [group(*first), group(*second)]

    def scores(members: Floats) -> Floats:
        each = samples(members)
        difference, error, _ = formula(*each)
        error[(each[0].n > 1) & (each[-1].n > 1) & np.isnan(error)] = 0
        with np.errstate(invalid="ignore"):
            bounded: Floats = difference / np.sqrt(difference * difference + error * error)
        return np.nan_to_num(bounded, copy=False)

    return scores


def _step_down(
    scores: Callable[[Floats], Floats], tolerance: Floats, members: Floats, alternative: Alternative
) -> Floats:
    """Westfall & Young's (1993) step-down max-t p-values.

    `scores` takes rows of `members` to rows of finite statistics, comparable across outcomes.
    """
    observed = directed(scores(members[:1])[0], alternative)
    ascending = np.argsort(observed)
    padding = -len(ascending) % _LANES
    order = np.concatenate([np.full(padding, ascending[0]), ascending]).reshape(-1, _LANES).T.copy()
    threshold = (observed - tolerance)[order]

    def count(part: slice) -> Integers:
        found = scores(members[part])
        largest = directed(found, alternative, out=found).take(order, axis=1)
        _accumulate_maxima(largest)
        return np.asarray((largest >= threshold).sum(axis=0, dtype=np.uint16))

    totals, width = np.ones(order.shape, np.int64), 4 * order.size
    # Rounds bound the counts that are held at once.
    for numbers in split(range(1, len(members)), 200 * VALUES_PER_PIECE // width):
        for counts in in_pieces(count, numbers, width, "Adjusting by max-t"):
            totals += counts
    adjusted = np.empty(len(ascending))
    adjusted[ascending[::-1]] = np.maximum.accumulate(totals.T.ravel()[padding:][::-1])
    return adjusted / len(members)


def _accumulate_maxima(values: Floats) -> None:
    """Running maxima of each matrix, read down its columns, several times as fast as in one row."""
    for lane in range(1, _LANES):
        np.maximum(values[:, lane], values[:, lane - 1], out=values[:, lane])
    carried = np.full_like(values[:, -1], -np.inf)
    np.maximum.accumulate(values[:, -1, :-1], axis=1, out=carried[:, 1:])
    np.maximum(values, carried[:, None], out=values)
