"""Adjust a family of p-values for the number of questions asked, along the last axis."""

from collections.abc import Callable

import numpy as np

from handful.core.types import Floats, Integers


def bonferroni(pvalues: Floats) -> Floats:
    return np.asarray(np.minimum(pvalues.shape[-1] * pvalues, 1.0))


def sidak(pvalues: Floats) -> Floats:
    """Sidak (1967): exact for independent tests, and cautious for two-sided normal ones."""
    return any_of(pvalues, pvalues.shape[-1])


def holm_sidak(pvalues: Floats) -> Floats:
    """Holm's step-down rule, with Sidak's correction at each step."""
    return _step_down(pvalues, any_of)


def holm(pvalues: Floats) -> Floats:
    """Holm's (1979) step-down rule: bounds the chance of any false claim, under any dependence."""
    return _step_down(pvalues, np.multiply)


def benjamini_hochberg(pvalues: Floats) -> Floats:
    """Benjamini & Hochberg's (1995) step-up rule: bounds the expected share of false claims."""
    order, count = np.argsort(pvalues)[..., ::-1], pvalues.shape[-1]
    scaled = np.take_along_axis(pvalues, order, -1) * (count / np.arange(count, 0, -1))
    return _restore(np.minimum.accumulate(scaled, -1), order)


def any_of(chances: Floats, count: int | Integers) -> Floats:
    """1 - (1 - chance)**count, without losing small chances."""
    with np.errstate(divide="ignore"):
        return np.asarray(-np.expm1(count * np.log1p(-np.minimum(chances, 1.0))))


def _step_down(pvalues: Floats, correct: Callable[[Floats, Integers], Floats]) -> Floats:
    order, remaining = np.argsort(pvalues), np.arange(pvalues.shape[-1], 0, -1)
    corrected = correct(np.take_along_axis(pvalues, order, -1), remaining)
    return _restore(np.maximum.accumulate(corrected, -1), order)


def _restore(ordered: Floats, order: Integers) -> Floats:
    """Cap at 1 and return to the caller's order."""
    adjusted = np.empty(ordered.shape)
    np.put_along_axis(adjusted, order, np.minimum(ordered, 1.0), -1)
    return adjusted
