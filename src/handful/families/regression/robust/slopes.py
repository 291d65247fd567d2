"""Lines from the slopes between pairs of points: their median, and their mean."""

import math
from typing import NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers
from handful.exact.orderings.concordance import discordant_shares, plan_concordance, untied_pairs
from handful.families.regression.robust.fits import from_median
from handful.numerics.correlation import concordance_sd
from handful.numerics.cost import Cost
from handful.numerics.inference import critical_value
from handful.resampling.bootstrap.rows import tallies

_COUNTED_LIMITS = Cost(0.3, 1e8)
_CELLS = 1_000_000
_MAX_RESAMPLED = 500


class PointPairs(NamedTuple):
    """Every pair of rows with different x, in the order (1, 2), (1, 3), ..., and their slope."""

    first: Integers
    second: Integers
    runs: Floats
    slopes: Floats


def pairs_of(x: Floats, y: Floats) -> PointPairs:
    (across, _), (up, _) = from_median(x), from_median(y)
    first, second = np.nonzero(np.triu(across[:, None] != across))
    runs = across[second] - across[first]
    return PointPairs(first, second, runs, (up[second] - up[first]) / runs)


def mean_slope_weights(pairs: PointPairs, used: Booleans, n: int) -> Floats:
    """The mean of the chosen slopes is this weighted sum of y."""
    shares = 1 / (pairs.runs[used] * np.count_nonzero(used))
    ends, starts = (np.bincount(rows[used], shares, n) for rows in (pairs.second, pairs.first))
    return np.asarray(ends - starts, dtype=np.float64)


def sen_rank(x_ties: Integers, tail: float) -> int:
    """How many slopes in from each end Sen's (1968) limits lie; 0 leaves them unbounded."""
    pairs, untied = untied_pairs(x_ties), np.ones(x_ties.sum(), np.int64)
    if plan_concordance(x_ties, untied).cost.within(_COUNTED_LIMITS):
        shares = discordant_shares(x_ties, pairs // 2 + 1 if tail < 0.5 else pairs)
        return int(np.searchsorted(shares.cumsum(), tail * (1 + 1e-9), side="right"))
    half_width = critical_value(None, tail) * concordance_sd(x_ties, untied)
    return max(0, math.floor((pairs - half_width + 1) / 2))


def refit_theil_sen(x: Floats, y: Floats, rows: Integers) -> Floats:
    """The intercept and slope for each line of row numbers; NaN where x is constant."""
    pairs = _pairs_to_resample(x, y)
    order = np.argsort(pairs.slopes)
    first, second, slopes = pairs.first[order], pairs.second[order], pairs.slopes[order]
    found = []
    for counts in np.array_split(tallies(rows, len(x)), len(rows) * len(slopes) // _CELLS + 1):
        totals = (counts[:, first] * counts[:, second]).cumsum(axis=1)
        total = totals[:, -1:]
        below, above = ((totals > place).argmax(axis=1) for place in ((total - 1) // 2, total // 2))
        found.append(np.where(total[:, 0] > 0, (slopes[below] + slopes[above]) / 2, np.nan))
    slope = np.concatenate(found)
    return np.column_stack([np.median(y[rows] - slope[:, None] * x[rows], axis=1), slope])


def refit_mean_slope(
    x: Floats, y: Floats, used: Booleans, through: tuple[float, float] | None, rows: Integers
) -> Floats:
    """As `refit_theil_sen`, for the pairs in use. Without a point, through each centroid."""
    pairs, counts = _pairs_to_resample(x, y), tallies(rows, len(x)).astype(np.float64)
    tables = np.zeros((2, len(x), len(x)))
    tables[:, pairs.first, pairs.second] = pairs.slopes * used, used
    total, number = np.vecdot(counts @ tables, counts)
    slope = total / np.where(number > 0, number, np.nan)
    across, up = through or (x[rows].mean(axis=1), y[rows].mean(axis=1))
    return np.column_stack([up - slope * across, slope])


def _pairs_to_resample(x: Floats, y: Floats) -> PointPairs:
    if len(x) > _MAX_RESAMPLED:
        raise HandfulError(
            f"Resampling every pair of more than {_MAX_RESAMPLED} rows would take too long. "
            'Read the coefficients\' intervals, or give `model` as "lad".'
        )
    return pairs_of(x, y)
