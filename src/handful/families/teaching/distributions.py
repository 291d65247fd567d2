"""Tail areas and critical values of the four distributions found at the back of a textbook.

Each tail is computed directly, never as 1 minus the other. Degrees of freedom may be infinite
where that has a limit.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from scipy import special

from handful.numerics.inference import critical_value, t_pvalue


class Tabulated(NamedTuple):
    """Both functions take the degrees of freedom last: `df`, or `df1` and `df2`."""

    symmetric: bool
    tails: Callable[..., tuple[float, float]]
    """The areas below and above a value."""
    critical: Callable[..., float]
    """The value with a given area above it."""


def _t_tails(value: float, df: float = math.inf) -> tuple[float, float]:
    finite = None if df == math.inf else df
    return t_pvalue(value, finite, "less"), t_pvalue(value, finite, "greater")


def _t_critical(tail: float, df: float = math.inf) -> float:
    return float(critical_value(None if df == math.inf else df, tail)) + 0.0  # never -0.0


def _chi_squared_tails(value: float, df: float) -> tuple[float, float]:
    return float(special.chdtr(df, value)), float(special.chdtrc(df, value))


def _chi_squared_critical(tail: float, df: float) -> float:
    return float(special.chdtri(df, tail))


def _f_tails(value: float, df1: float, df2: float) -> tuple[float, float]:
    if df2 == math.inf:
        return _chi_squared_tails(value * df1, df1)
    return float(special.fdtr(df1, df2, value)), float(special.fdtrc(df1, df2, value))


def _f_critical(tail: float, df1: float, df2: float) -> float:
    if df2 == math.inf:
        return _chi_squared_critical(tail, df1) / df1
    # Each share comes from its own inverse, since 1 minus the other would lose a far tail.
    explained = float(special.betainccinv(df1 / 2, df2 / 2, tail))
    unexplained = float(special.betaincinv(df2 / 2, df1 / 2, tail))
    return df2 * explained / (df1 * unexplained) if unexplained else math.inf


DISTRIBUTIONS = {
    "t": Tabulated(True, _t_tails, _t_critical),
    "f": Tabulated(False, _f_tails, _f_critical),
    "chi-squared": Tabulated(False, _chi_squared_tails, _chi_squared_critical),
    "normal": Tabulated(True, _t_tails, _t_critical),
}
