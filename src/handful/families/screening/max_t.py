"""Max-t for a screen: whole units are permuted, so outcomes keep their correlations."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from handful.core.options import Options
from handful.core.types import Booleans, Floats
from handful.families.screening.design import Outcomes
from handful.families.screening.memberships import Memberships
from handful.families.screening.permutation import step_down, tie_tolerance
from handful.families.screening.t_tests import pooled
from handful.numerics.means import Estimate, Moments

Formula: TypeAlias = Callable[..., Estimate]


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
        found = step_down(lambda rows: rows @ values, tolerance, members, options.alternative)
    else:
        scores = _t_scores(values, ~gaps, formula or pooled, design.paired)
        found = step_down(scores, tolerance, members, options.alternative)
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
