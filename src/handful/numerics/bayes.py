"""Bayes factors with default priors, and their `Finding`. Logs keep them from overflowing."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from handful.core.design import Columns
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Alternative, Floats, Numbers
from handful.numerics.inference import exp_or_infinity

_STEP = 0.35  # the trapezoid rule's error on these integrands is about exp(-pi**2 / step)
_UNDERFLOW = 1e-250
QUANTITY = "Bayes factor BF10"

_GRADES = ((100, "extreme"), (30, "very strong"), (10, "strong"), (3, "moderate"))  # after Jeffreys


def log_jzs_factors(
    statistic: float, df: float, effective_n: float, scales: Floats, alternative: Alternative
) -> Floats:
    """Log BF10 of a t statistic under a Cauchy prior on the effect size, for each prior scale.

    A Cauchy prior is a mixture of normal ones (Rouder et al. 2009), and each of those has a
    closed form, one-sided too. `effective_n` is n for one sample, n1 n2 / (n1 + n2) for two.
    """
    centres = np.log(effective_n * scales**2)
    widest = max(centres.max(), 2 * math.log1p(abs(statistic)))
    # The grid is over the log of the prior's variance, in units of the squared standard error.
    grid = np.arange(centres.min() - 5, widest + 28, _STEP)
    inflation = np.logaddexp(0, grid)
    square = statistic * statistic
    unexplained = df + square * np.exp(-inflation)
    gain = square * special.expit(grid) / unexplained
    factors = (df + 1) / 2 * np.log1p(gain) - inflation / 2
    if alternative != "two-sided":
        # Twice the posterior probability of the predicted sign, which is an area under a t curve.
        log_tail = _log_t_tail(np.sqrt((df + 1) * gain), df + 1)
        as_predicted = (statistic > 0) == (alternative == "greater")
        factors += math.log(2) + (np.log1p(-np.exp(log_tail)) if as_predicted else log_tail)
    above = grid - centres[:, None]
    terms = factors - (above + np.exp(-above)) / 2
    peak = terms.max(axis=1)
    total = np.exp(terms - peak[:, None]).sum(axis=1)
    return np.asarray(peak + np.log(total * _STEP / math.sqrt(2 * math.pi)))


def log_binomial_factors(
    successes: int, n: int, null: float, shapes: Floats, alternative: Alternative
) -> Floats:
    """Log BF10 of a count under a Beta(shape, shape) prior on the proportion, for each shape.

    A one-sided alternative keeps the part of the prior on its side of `null`.
    """
    a, b = shapes + successes, shapes + (n - successes)
    factors = special.betaln(a, b) - special.betaln(shapes, shapes)
    factors -= successes * math.log(null) + (n - successes) * math.log1p(-null)
    if alternative == "greater":
        a, b, null = b, a, 1 - null
    if alternative != "two-sided":
        factors += _log_beta_tail(a, b, null) - _log_beta_tail(shapes, shapes, null)
    return np.asarray(factors)


def _log_t_tail(statistics: Floats, df: float) -> Floats:
    tails = special.stdtr(df, -statistics)
    logs = np.log(np.maximum(tails, _UNDERFLOW))
    if (far := tails < _UNDERFLOW).any():
        logs[far] = _log_far_beta_tail(df / 2, 0.5, df / (df + statistics[far] ** 2)) - math.log(2)
    return np.asarray(logs)


def _log_beta_tail(a: Floats, b: Floats, limit: float) -> Floats:
    tails = special.betainc(a, b, limit)
    logs = np.log(np.maximum(tails, _UNDERFLOW))
    if (far := tails < _UNDERFLOW).any():
        logs[far] = _log_far_beta_tail(a[far], b[far], limit)
    return np.asarray(logs)


def _log_far_beta_tail(a: Numbers, b: Numbers, limit: Numbers) -> Numbers:
    """The log of a beta tail that underflows. So far out the density is nearly exponential."""
    odds = limit / (1 - limit)
    rate = a - (b - 1) * odds
    nodes, weights = np.polynomial.laguerre.laggauss(12)
    depths = nodes[:, None] / rate
    bend = (b - 1) * (np.log1p(-odds * np.expm1(-depths)) - odds * depths)
    height = a * np.log(limit) + (b - 1) * np.log1p(-limit) - special.betaln(a, b)
    return height + np.log(weights @ np.exp(bend) / rate)


class Evidence(NamedTuple):
    """The `record` of a Bayes factor."""

    strength: str
    """In words: "strong, for a value other than 0 over exactly 0"."""
    prior: str
    """In words: "uniform prior"."""
    sensitivity: Columns
    """A column of priors, and one of the factor under each."""


def bayes_finding(
    logs: Sequence[float],
    chosen: int,
    options: Options,
    *,
    priors: Columns,
    prior: str,
    details: Mapping[str, Any],
    notes: tuple[str, ...] = (),
) -> Finding:
    """`logs` holds the factor's log under each row of `priors`; the `chosen` one is the answer."""
    log_factor = logs[chosen]
    strength = _strength(log_factor, options)
    sensitivity = priors | {"BF10": [*map(exp_or_infinity, logs)]}
    if min(logs) < -math.log(3) and max(logs) > math.log(3):
        notes += ("The prior decides which side the evidence favours. Report the whole table.",)
    return Finding(
        estimate=exp_or_infinity(log_factor),
        details={
            "evidence": strength,
            "factor_for_null": exp_or_infinity(-log_factor),
            "log10_factor": log_factor / math.log(10),
            **details,
        },
        record=Evidence(strength, prior, sensitivity),
        tables={"How the factor moves with the prior": sensitivity},
        notes=notes,
    )


def _strength(log_factor: float, options: Options) -> str:
    null = f"{options.null:.12g}"
    other = "other" if options.alternative == "two-sided" else options.alternative
    sides = [f"a value {other} than {null}", f"exactly {null}"]
    favoured, rival = sides if log_factor >= 0 else sides[::-1]
    for least, grade in _GRADES:
        if abs(log_factor) >= math.log(least):
            return f"{grade}, for {favoured} over {rival}"
    return f"too weak to choose between {sides[0]} and {sides[1]}"
