"""Finish an inference: take it to the scale that is reported, and keep it to possible values."""

from collections.abc import Callable

import numpy as np

from handful.core.method import Inference
from handful.core.types import Alternative, Numbers
from handful.numerics.inference import t_pvalue


def rescaled(found: Inference, back: Callable[[Numbers], Numbers]) -> Inference:
    """The estimate and its limits through a rising function. The test is the same."""
    with np.errstate(over="ignore"):
        estimate, low, high = (None if value is None else back(value) for value in found[:3])
    return found._replace(estimate=estimate, low=low, high=high)


def clipped(found: Inference, least: float, most: float) -> Inference:
    """With any limit that is open, or impossible, at the end of the scale."""
    if found.low is None:
        return found
    low, high = (min(max(end, least), most) for end in (found.low, found.high))
    return found._replace(low=low, high=high)


def with_z_test(found: Inference, z: Numbers, alternative: Alternative) -> Inference:
    return found._replace(statistic=z, pvalue=t_pvalue(z, None, alternative))
