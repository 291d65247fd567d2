"""Counts of events, and the exposures or totals that they are counted over."""

import numpy as np

from handful.core.errors import Cell, HandfulError
from handful.core.types import Booleans, Floats, Integers

MAX_EVENTS = 10**9


def check_events(name: str, values: Floats, rows: Integers) -> None:
    wrong = (values < 0) | (values != np.floor(values)) | (values > MAX_EVENTS)
    advice = f"Give the number of events, a whole number from 0 to {MAX_EVENTS:,}, not a rate"
    refuse_rows(wrong, name, values, rows, advice)


def check_exposures(name: str, values: Floats, rows: Integers) -> None:
    advice = "An exposure is above 0. Leave out rows that were never at risk, by `where`"
    refuse_rows(values < 1e-100, name, values, rows, advice)


def refuse_rows(wrong: Booleans, name: str, values: Floats, rows: Integers, advice: str) -> None:
    if wrong.any():
        row, value = int(rows[wrong.argmax()]), values[wrong][0]
        found = "missing" if np.isnan(value) else f"{value:.15g}"
        raise HandfulError(f'Row {row} of "{name}" is {found}. {advice}.', cell=Cell(row, name))
