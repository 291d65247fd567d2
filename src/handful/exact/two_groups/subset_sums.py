"""The sums of all subsets of some whole numbers, by the subset's size, and what they cost."""

import math
from itertools import accumulate

import numpy as np

from handful.core.types import Integers
from handful.exact.two_groups.joins import Listed, Tallied
from handful.numerics.cost import Cost
from handful.numerics.work import run_pieces

WORTH_THREADS = 100_000
"""The number of sums above which sorting and searching repay starting threads."""

CALL = 1e-6
"""Seconds for one small NumPy call."""
SORTED_SUM = 8e-9
SEARCH = 1.5e-8
TALLY_CELL = 3e-10


def listed_by_size(values: Integers, largest: int) -> list[Listed]:
    """For each size up to `largest`, the sorted sums."""
    n, terms = len(values), values.tolist()
    sums = [np.zeros(1, np.int64)]
    for size in range(1, min(largest, n // 2) + 1):
        # Ordered by last member, the subsets of the first few values come first.
        smaller, these, start = sums[-1], np.empty(math.comb(n, size), np.int64), 0
        for last in range(size - 1, n if size > 1 else 0):
            count = math.comb(last, size - 1)
            np.add(smaller[:count], terms[last], out=these[start : start + count])
            start += count
        sums.append(these if size > 1 else values.copy())
    run_pieces(np.ndarray.sort, sums[::-1], "Sorting", threads=len(sums[-1]) > WORTH_THREADS)
    total = sum(terms)
    sums += [total - sums[n - size][::-1] for size in range(len(sums), min(largest, n) + 1)]
    return [Listed(these) for these in sums]


def listed_flat(values: Integers) -> Listed:
    """The sorted sums of subsets of any size. The values must not be negative."""
    sums, total = np.zeros(1 << len(values), np.int64), int(values.sum())
    if not len(values):
        return Listed(sums)
    for place, value in enumerate(values[:-1].tolist()):
        np.add(sums[: 1 << place], value, out=sums[1 << place : 2 << place])
    # A subset and its complement mirror each other, so only the smaller sum need be sorted.
    lower, upper = sums.reshape(2, -1)
    np.minimum(lower, np.subtract(total, lower, out=upper), out=lower)
    lower.sort()
    np.subtract(total, lower[::-1], out=upper)
    return Listed(sums)


def tallied_by_size(values: Integers, largest: int) -> list[Tallied]:
    """For each size up to `largest`, how many subsets have each sum."""
    terms = np.sort(values).tolist()
    n, running = len(terms), [0, *accumulate(terms)]
    most = min(largest, n // 2)
    rows = [np.zeros(running[n] - running[n - k] - running[k] + 1) for k in range(most + 1)]
    rows[0][0] = 1
    for seen, term in enumerate(terms):
        for size in range(min((seen + 1) // 2, most), 0, -1):
            width = running[seen] - running[seen - size + 1] - running[size - 1] + 1
            smaller, row = rows[size - 1][:width], rows[size]
            if 2 * size > seen:  # so far this size was only the mirror of the one below
                row[:width] = smaller[::-1]
            start = term - terms[size - 1]
            target = row[start : start + width]
            target += smaller
    rows += [rows[n - size][::-1] for size in range(most + 1, min(largest, n) + 1)]
    return [Tallied(running[size], row) for size, row in enumerate(rows)]


def tallied_flat(values: Integers) -> Tallied:
    """How many subsets of any size have each sum. The values must not be negative."""
    counts, width = np.zeros(int(values.sum()) + 1), 1
    counts[0] = 1
    for term in np.sort(values).tolist():
        counts[term : term + width] += counts[:width].copy()
        width += term
    return Tallied(0, counts)


def tally_widths(values: Integers, largest: int) -> list[float]:
    """The length of each tally of `tallied_by_size`."""
    ordered = np.sort(values).astype(float)
    spans = (ordered[::-1] - ordered)[:largest].cumsum()
    return [1.0, *(np.maximum(spans, 0) + 1).tolist()]


def tally_cost(n: int, widths: list[float]) -> Cost:
    built = widths[: n // 2 + 1]
    additions = sum(n - 2 * size + 1 for size in range(1, len(built)))
    cells = sum(width * (n - 2 * size + 3) / 2 for size, width in enumerate(built))
    slowdown = 1 + 2 * (sum(built) > 4e6)  # out of the cache
    seconds = CALL * additions + TALLY_CELL * (cells * slowdown + 12 * sum(widths))
    return Cost(seconds, 8 * (sum(built) + sum(widths)))


def list_cost(n: int, largest: int) -> Cost:
    sizes = [math.comb(n, size) for size in range(min(largest, n) + 1)]
    built = sizes[: n // 2 + 1]
    return Cost(CALL * n * max(len(built) - 2, 0) + SORTED_SUM * sum(built), 8.0 * sum(sizes))
