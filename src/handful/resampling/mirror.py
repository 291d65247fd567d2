"""Run a simulation in a fixed direction, so that exchanging two groups only mirrors its answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from handful.core.options import Options
from handful.core.result import Distribution, Finding, Interval
from handful.core.types import Alternative
from handful.data.designs import Groups, Pairs

_REVERSED: dict[Alternative, Alternative] = {"less": "greater", "greater": "less"}


def either_way(
    run: Callable[[Any, Options], Finding], ratio: bool, design: Groups, options: Options
) -> Finding:
    """`run` must estimate a difference, or a ratio."""
    fixed, options = in_fixed_direction(design, options, ratio)
    return run(fixed, options) if fixed is design else mirrored(run(fixed, options), ratio)


def in_fixed_direction(design: Groups, options: Options, ratio: bool) -> tuple[Groups, Options]:
    """The question with the smaller group first. If it already is, the same objects."""
    if len(design.samples) != 2 or _in_order(design) or (ratio and not (options.null or 1) > 0):
        return design, options
    null = options.null and float(_flipped(ratio, options.null))
    return (
        replace(design, contrasts=(design.contrasts[0][::-1],)),
        replace(options, null=null, alternative=_REVERSED.get(options.alternative, "two-sided")),
    )


def mirrored(found: Finding, ratio: bool) -> Finding:
    estimate, draws = float(_flipped(ratio, found.estimate)), found.draws
    if draws is not None:
        later = partial(_flipped_draws, ratio, draws)
        draws = later if callable(draws) else later()
    interval = found.interval and Interval(*_flipped(ratio, found.interval[::-1]).tolist())
    return replace(found, estimate=estimate, interval=interval, draws=draws)


def _flipped(ratio: bool, value: Any) -> Any:
    with np.errstate(divide="ignore", over="ignore"):
        return np.divide(1.0, value) if ratio else np.subtract(0.0, value)


def _flipped_draws(ratio: bool, draws: Distribution | Callable[[], Distribution]) -> Distribution:
    found = draws() if callable(draws) else draws
    observed = float(_flipped(ratio, found.observed))
    return found._replace(values=_flipped(ratio, found.values), observed=observed)


def _in_order(design: Groups) -> bool:
    x, y = design.x, design.y
    if len(x) != len(y):
        return len(x) < len(y)
    gaps = np.sort(x) - np.sort(y)
    if isinstance(design, Pairs) and not gaps.any():
        gaps = np.sort(x - y) - np.sort(y - x)
    return bool(gaps[(gaps != 0).argmax()] >= 0)
