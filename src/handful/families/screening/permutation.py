"""Permutation tests of many outcomes at once. Rows are units, columns are outcomes, NaN is a gap.

Each outcome is tested on its own values, with its own tolerance for ties, so nothing about one
can change the answer for another.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from handful.core.options import Options
from handful.core.types import Booleans, Floats, Integers
from handful.families.screening.design import Outcomes
from handful.families.screening.memberships import Memberships
from handful.numerics.grid import EPSILON
from handful.numerics.tails import directed, rejection_count
from handful.numerics.work import Outcome, run_pieces, split

VALUES_PER_PIECE = 480_000  # few enough to stay in cache, and enough to repay each call
_WORTH_THREADS = 10_000_000  # values
_FEW_PERMUTATIONS = 150


class Tests(NamedTuple):
    """An entry for each outcome; NaN where a group has no values."""

    estimate: Floats
    pvalue: Floats
    low: Floats
    high: Floats
    smallest_pvalue: Floats
    counted: Booleans
    n: Integers


def mean_difference_tests(design: Outcomes, memberships: Memberships) -> Tests:
    """The permutation test of each column's difference in means, and the interval it implies."""
    (x, y), options = design.compared, memberships.options  # for pairs, `y` has no rows
    tolerance = tie_tolerance(design, options)
    firsts, seconds = (len(values) - np.isnan(values).sum(axis=0) for values in (x, y))
    sizes = (firsts * (len(y) + 1) + seconds) * (firsts > 0) * (seconds >= min(len(y), 1))
    distinct = sizes[:1] if (sizes == sizes[0]).all() else np.unique(sizes)
    answers = np.full((5, len(sizes)), np.nan)
    counted = np.ones(len(sizes), dtype=bool)
    for size in distinct[distinct > 0].tolist():
        first, second = divmod(size, len(y) + 1)
        alike = slice(None) if len(distinct) == 1 else sizes == size
        sized = memberships.sized(first, second)
        counted[alike] = counts = sized.permutations.exact
        groups = x[:, alike], y[:, alike]
        if first + second < len(x) + len(y) or not counts:
            # Sorting moves gaps to the end, and frees a simulation from the order of the rows.
            groups = np.sort(groups[0], axis=0)[:first], np.sort(groups[1], axis=0)[:second]
        members = sized.matrix()
        answers[:4, alike] = _test_alike(*groups, tolerance[alike], members, options)
        answers[4, alike] = 1 / len(members)
    estimate, pvalue, low, high, least = answers
    return Tests(estimate, pvalue, low, high, least, counted, firsts + seconds)


def _test_alike(
    x: Floats, y: Floats, tolerance: Floats, members: Floats, options: Options
) -> Floats:
    """Rows of estimates, p-values and limits, for outcomes without gaps.

    If the true difference is the estimate plus e, a permutation's centred sum is its sum of
    residuals less e times its `overlap` with the first group. One product serves every e.
    """
    first, units, alternative = len(x), members.shape[1], options.alternative
    overlap = members[:, :first].sum(axis=1) - (first * first / units if len(y) else 0)
    answers = np.empty((4, x.shape[1]))

    def test(part: slice) -> None:
        estimate, residuals = _residuals(x[:, part], y[:, part])
        # NumPy is quickest when the longer axis is the one that lies together in memory.
        work = np.empty((3, len(estimate), len(members)))
        if len(members) < _FEW_PERMUTATIONS:
            work = work.reshape(3, len(members), -1).swapaxes(1, 2)
        sums = np.matmul(residuals.T, members.T, out=work[0])
        excess = (estimate - (options.null or 0.0))[:, None]
        at_null = np.multiply(excess, overlap, out=work[1])
        at_null += sums
        threshold = directed(excess * overlap[0], alternative) - tolerance[part, None]
        extreme = directed(at_null, alternative, out=at_null) >= threshold
        answers[:, part] = estimate
        answers[1, part] = _count_in_rows(extreme) / len(members)
        if options.confidence_level is not None:
            answers[2:, part] += _half_widths(work, overlap, options)

    in_pieces(test, range(len(tolerance)), 3 * len(members), "Permuting outcomes")
    return answers


def _residuals(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The differences in means, and each value less the mean of its group."""
    origin = y[0] if len(y) else 0.0
    x_offsets, y_offsets = x - x[0], y - origin
    x_shift, y_shift = x_offsets.mean(axis=0), y_offsets.sum(axis=0) / max(len(y), 1)
    residuals = np.concatenate([x_offsets - x_shift, y_offsets - y_shift])
    return (x[0] - origin) + (x_shift - y_shift), residuals


def _half_widths(work: Floats, overlap: Floats, options: Options) -> Floats:
    """How far each interval reaches from its estimate. `work` has the sums, then room for two.

    A permutation is as extreme as the observed one over a range of e whose ends are known, so the
    limits are order statistics of those ends.
    """
    (sums, lows, highs), alternative = work, options.alternative
    two_sided = alternative == "two-sided"
    always = (np.abs(overlap) if two_sided else overlap) > overlap[0] - 1e-7
    rank = int(rejection_count(options.alpha, len(overlap)) - always.sum())
    widths = np.full((2, len(sums)), [[-np.inf], [np.inf]])
    if rank < 0:
        return widths
    ends = highs if alternative == "less" else lows
    np.multiply(sums, -1 / np.where(always, 1, overlap[0] - overlap), out=ends)
    if two_sided:
        sums *= 1 / np.where(always, 1, overlap[0] + overlap)  # the other end of each range
        np.maximum(lows, sums, out=highs)
        np.minimum(lows, sums, out=lows)
    if alternative != "less":
        lows[:, always] = np.inf
        widths[0] = _in_sorted_rows(lows, rank)
    if alternative != "greater":
        highs[:, always] = -np.inf
        widths[1] = _in_sorted_rows(highs, -1 - rank)
    return widths


def _in_sorted_rows(values: Floats, place: int) -> Floats:
    if place in (0, -1):
        return np.asarray(values.max(axis=1) if place else values.min(axis=1))
    values = np.ascontiguousarray(values)
    values.partition(place % values.shape[1])
    return values[:, place]


def tie_tolerance(design: Outcomes, options: Options) -> Floats:
    """For each column, how far apart two sums of its values may be and still tie."""
    x, y, null = design.x, design.y, options.null or 0.0
    (x_low, x_high), (y_low, y_high) = ((np.fmin.reduce(v), np.fmax.reduce(v)) for v in (x, y))
    low, high = np.fmin(x_low, y_low), np.fmax(x_high, y_high)
    rounding = 2 * EPSILON * (np.maximum(-low, high) + abs(null))
    # This forgives a constant that was subtracted before the data reached us.
    inherited = 1e-9 * np.fmin(x_high - x_low, y_high - y_low)
    return np.asarray((len(x) + len(y)) * (rounding + 2.0**-48 * (high - low)) + inherited)


def _count_in_rows(flags: Booleans) -> Integers:
    if flags.shape[1] < 2000:
        return np.asarray(flags.sum(axis=1, dtype=np.uint16))
    return np.array([np.count_nonzero(row) for row in flags])  # much faster on long rows


def in_pieces(
    function: Callable[[slice], Outcome], numbers: range, width: int, label: str
) -> list[Outcome]:
    """Apply `function` to slices of `numbers`, each of which needs room for `width` values."""
    pieces = [slice(p.start, p.stop) for p in split(numbers, max(4, VALUES_PER_PIECE // width))]
    return run_pieces(function, pieces, label, threads=len(numbers) * width > _WORTH_THREADS)
