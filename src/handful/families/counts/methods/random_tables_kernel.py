"""Random tables with given margins, one hypergeometric cell at a time."""

import math

import numpy as np

from handful.core.types import Floats, Integers
from handful.numerics.compiled import kernel, part
from handful.numerics.stream_kernel import start, uniform

_WIDE = 400.0  # past this variance, walking out from the mode is slower than rejection


@part
def _log_factorial(count: int, logs: Floats) -> float:
    return logs[count] if count < len(logs) else math.lgamma(count + 1.0)


@part
def _log_ways(cell: int, row: int, column: int, n: int, logs: Floats) -> float:
    first = _log_factorial(cell, logs) + _log_factorial(row - cell, logs)
    second = _log_factorial(column - cell, logs) + _log_factorial(n - row - column + cell, logs)
    return -(first + second)


@part
def _cell(state: np.uint64, row: int, column: int, n: int, logs: Floats) -> tuple[np.uint64, int]:
    """How many of `row` cases, drawn from `n`, fall among the `column` marked ones."""
    least, most = max(0, row + column - n), min(row, column)
    if least == most:
        return state, least
    mode = min(max(int((row + 1.0) * (column + 1.0) / (n + 2.0)), least), most)
    peak = _log_ways(mode, row, column, n, logs)
    if most - least > 4 * _WIDE:
        mean = row * (column / n)
        variance = mean * (1 - column / n) * (n - row) / (n - 1)
        while variance > _WIDE:  # Stadlober's (1990) ratio of uniforms
            state, u = uniform(state)
            state, v = uniform(state)
            place = mean + 0.5 + (1.7156 * math.sqrt(variance + 0.5) + 0.899) * (v - 0.5) / u
            if least <= place < most + 1 and (
                2 * math.log(u) <= _log_ways(int(place), row, column, n, logs) - peak
            ):
                return state, int(place)
    margins = _log_factorial(row, logs) + _log_factorial(n - row, logs) - _log_factorial(n, logs)
    margins += _log_factorial(column, logs) + _log_factorial(n - column, logs)
    above = below = math.exp(peak + margins)
    state, left = uniform(state)
    left -= above
    high = low = mode
    rest = float(n - row - column)
    while left > 0 and above + below > 1e-18:
        above *= float(row - high) * (column - high) / ((high + 1.0) * (rest + high + 1))
        high += 1
        left -= above
        if left <= 0:
            return state, high
        below *= low * (rest + low) / ((row - low + 1.0) * (column - low + 1))
        low -= 1
        left -= below
        if left <= 0:
            return state, low
    return state, mode


@kernel
def draw_tables(
    rows: Integers,
    columns: Integers,
    logs: Floats,
    seed: int,
    first: int,
    sums: Integers,
    left: Integers,
) -> None:
    """From draw `first` on, draw a table for each block's `rows` and `columns` of totals.

    Each draw adds its tables, flattened, to a row of `sums`. `left` is room for one row.
    """
    width = columns.shape[1]
    for draw in range(len(sums)):
        state = start(seed, first + draw)
        for block in range(len(rows)):
            # Not a sum from 0: that literal would have `_cell` compiled a second time.
            remaining = left[0] = columns[block, 0]
            for j in range(1, width):
                left[j] = columns[block, j]
                remaining += left[j]
            for i in range(rows.shape[1]):
                row, n = rows[block, i], remaining
                remaining -= row
                for j in range(width):
                    if row == 0:
                        break
                    state, cell = _cell(state, row, left[j], n, logs)
                    row, n = row - cell, n - left[j]
                    left[j] -= cell
                    sums[draw, i * width + j] += cell
