"""Fisher's test of a small r x c table, by listing every table with its totals.

That takes less time than setting up the network, and needs nothing compiled.
"""

import math
from functools import lru_cache

import numpy as np

from handful.core.types import Integers

_MAX_TABLES = 20_000
_MAX_CASES = 1000


def listed_pvalues(table: Integers) -> tuple[float, float] | None:
    """The p-value and the least that the totals allow, or None if the tables are too many."""
    rows, columns = sorted([sorted(table.sum(axis).tolist()) for axis in (0, 1)], key=len)
    n = sum(rows)
    if n > _MAX_CASES or min(_ways(rows, columns), _ways(columns, rows)) > _MAX_TABLES:
        return None
    scale = log_scale(n)
    logs = whole_log_factorials(2 ** n.bit_length(), scale)
    lengths = _lengths(rows, columns, logs)
    weights = np.exp((lengths.min() - lengths) / scale)
    pvalue, least = (weights[lengths >= end].sum() for end in (logs[table].sum(), lengths.max()))
    total = weights.sum()
    return float(pvalue / total), float(least / total)


def _ways(lines: list[int], across: list[int]) -> int:
    """A bound on the number of tables: every line but the largest, split freely."""
    return math.prod(math.comb(total + len(across) - 1, total) for total in lines[:-1])


def _lengths(rows: list[int], columns: list[int], logs: Integers) -> Integers:
    """Each table's sum of the logs of its cells' factorials."""
    # For each part-table: what is left of each row, what is left of the column, and its length.
    parts = np.array([*rows, 0, 0])[:, None]
    for column in columns[:-1]:
        parts[-2] = column
        for row in range(len(rows) - 1):
            least = np.maximum(parts[-2] - parts[row + 1 : -2].sum(axis=0), 0)
            choices = np.minimum(parts[row], parts[-2]) - least + 1
            parts = parts.repeat(choices, axis=1)
            cells = np.arange(parts.shape[1]) + (least + choices - choices.cumsum()).repeat(choices)
            parts[row] -= cells
            parts[-2] -= cells
            parts[-1] += logs[cells]
        parts[-3] -= parts[-2]
        parts[-1] += logs[parts[-2]]
    lengths: Integers = parts[-1] + logs[parts[:-2]].sum(axis=0)
    return lengths


def log_scale(n: int) -> float:
    """The whole units in a log of 1, such that the log of n factorial fits in 58 bits."""
    size = 1 << n.bit_length()
    return 2.0**58 / (size * math.log(size))


@lru_cache(maxsize=4)
def whole_log_factorials(size: int, scale: float) -> Integers:
    """Whole-number logs of factorials, summed from primes so that equal products tie exactly."""
    logs, rest = np.zeros(size, np.int64), np.arange(size).clip(1)
    for factor in range(2, math.isqrt(size) + 1):
        power = factor
        while power < size and rest[power] > 1:
            logs[power::power] += round(math.log(factor) * scale)
            rest[power::power] //= factor
            power *= factor
    logs += np.rint(np.log(rest) * scale).astype(np.int64)  # what is left is a large prime
    return logs.cumsum()
