"""From bootstrap draws to an interval, and to the p-value that inverts it.

Every kind lays out a set of candidate values and cuts a share off each end. The limit is the
k-th candidate from the end, k = floor(share * (B + 1)), and the p-value counts the candidates at
or beyond the null, so the two agree exactly (Davison & Hinkley 1997, chapters 4 and 5).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.result import Interval
from handful.core.types import Alternative, Booleans, Floats
from handful.numerics.grid import EPSILON
from handful.numerics.tails import SIDES

Kind: TypeAlias = Literal["studentized", "symmetric studentized", "BCa", "percentile", "basic"]

RESAMPLES = 9_999

_LEAST_EXACT_SHARE = 1e-5  # a null beyond every possible resample would otherwise get p = 0


class Expansion(NamedTuple):
    """Resamples vary less than samples do, and their spread is itself uncertain.

    Hesterberg's (2015) remedy reads the draws at `factor` times a t quantile.
    """

    df: float
    factor: float

    @classmethod
    def of(cls, n: int, parameters: int = 1) -> "Expansion":
        df = max(n - parameters, 1)
        return cls(df, math.sqrt(n / df))


@dataclass(frozen=True)
class Draws:
    """A statistic on the data, and on each resample. NaN marks a resample that has none."""

    estimate: float
    values: Floats
    expansion: Expansion | None = None
    """Widens the plain "bootstrap" when it cannot be studentized."""
    jackknife: Callable[[], Sequence[Floats]] | None = None
    """Leave-one-out values, an array for each group that was resampled on its own. For BCa."""
    standard_error: float | None = None
    errors: Floats | None = None
    """Each resample's own standard error, 0 included. For the studentized kind."""
    weights: Floats | None = None
    """Probabilities, when `values` is the whole distribution in rising order."""
    magnitude: float = 0.0
    """The size of any larger numbers whose rounding the statistic inherits."""
    symmetric: bool = False
    """Whether "bootstrap" should ignore the sign of the studentized draws (Hall 1988).

    That covers better where the skew of the resamples is mostly noise, as in a comparison.
    """

    @property
    def undefined(self) -> Booleans:
        missing = np.isnan(self.values)
        return missing if self.errors is None else missing | np.isnan(self.errors)


class Bootstrapped(NamedTuple):
    """An answer, and what a reader should be told about it. Parts not asked for are None."""

    interval: Interval | None
    pvalue: float | None
    kind: Kind
    """The kind that was used: BCa falls back to the percentile kind where it is undefined."""
    expanded: bool
    undefined: int
    """Resamples left out because the statistic was NaN."""
    at_extreme: bool
    """A limit is the most extreme candidate, and would lie further out if there were any."""


def infer(
    draws: Draws,
    method: str,
    null: float | None,
    alternative: Alternative,
    confidence_level: float | None,
) -> Bootstrapped:
    """Only the method "bootstrap-t" can leave an end unbounded."""
    draws, undefined = _defined(draws)
    sides = len(SIDES[alternative])
    tail = round((1 - (confidence_level or 0.95)) / sides, 15)
    if confidence_level is not None and draws.weights is None:
        _require_enough(len(draws.values), undefined, tail, confidence_level)
    for rule in _rules(draws, method, null):
        low, low_extreme = (-math.inf, False) if alternative == "less" else rule.limit(tail, 1)
        high, high_extreme = (math.inf, False) if alternative == "greater" else rule.limit(tail, -1)
        if math.isfinite(low) + math.isfinite(high) == sides:
            break
    pvalue = None
    if null is not None:
        share = min(rule.share(null, sign) for sign in SIDES[alternative])
        # The cap bites only where a limit stopped short at the most extreme candidate.
        capped = confidence_level is not None and not low <= null <= high
        pvalue = min(1.0, sides * (min(share, tail) if capped else share))
    interval = None if confidence_level is None else Interval(low, high)
    extreme = interval is not None and (low_extreme or high_extreme)
    return Bootstrapped(interval, pvalue, rule.kind, rule.expansion is not None, undefined, extreme)


@dataclass(frozen=True)
class _Rule:
    """Candidates in rising order. `sign` is 1 for their lower end and -1 for the upper."""

    kind: Kind
    candidates: Floats
    weights: Floats | None
    expansion: Expansion | None = None
    bias: float = 0.0
    acceleration: float = 0.0

    def limit(self, tail: float, sign: int) -> tuple[float, bool]:
        cut = self._cut(tail, sign)
        if self.weights is None:
            place = math.floor(cut * (len(self.candidates) + 1) + 1e-9) - 1
        else:
            place = int(np.searchsorted(np.cumsum(self.weights[::sign]), cut + 1e-15, "right"))
        inward = self.candidates[::sign]
        return float(inward[min(max(place, 0), len(inward) - 1)]), place < 0

    def share(self, null: float, sign: int) -> float:
        """The one-sided p-value: the tail at which `limit` reaches the null."""
        size = len(self.candidates)
        split = int(np.searchsorted(self.candidates, null, "right" if sign > 0 else "left"))
        beyond = split if sign > 0 else size - split
        if self.weights is None:
            return max(self._tail((beyond + 1) / (size + 1), sign), 1 / (size + 1))
        mass = min(float(self.weights[::sign][:beyond].sum()), 1.0)
        return max(self._tail(max(mass, _LEAST_EXACT_SHARE), sign), _LEAST_EXACT_SHARE)

    def _cut(self, tail: float, sign: int) -> float:
        """The share of candidates to cut off, for an error rate of `tail` (Efron 1987)."""
        if self.kind != "BCa" and self.expansion is None:
            return tail
        z = float(special.ndtri(tail))
        if self.expansion is not None:
            z = self.expansion.factor * float(special.stdtrit(self.expansion.df, tail))
        bias = sign * self.bias
        return float(special.ndtr(bias + _bend(bias + z, sign * self.acceleration)))

    def _tail(self, cut: float, sign: int) -> float:
        """The inverse of `_cut`."""
        if (self.kind != "BCa" and self.expansion is None) or cut >= 1:
            return cut
        bias = sign * self.bias
        z = _bend(special.ndtri(cut) - bias, -sign * self.acceleration) - bias
        if self.expansion is None:
            return float(special.ndtr(z))
        return float(special.stdtr(self.expansion.df, z / self.expansion.factor))


def _bend(z: float, acceleration: float) -> float:
    """z / (1 - az), held at infinity past its pole so that it never turns back."""
    return z / (1 - acceleration * z) if acceleration * z < 1 else math.copysign(math.inf, z)


def _rules(draws: Draws, method: str, null: float | None) -> Iterator[_Rule]:
    """The rules to try, best calibrated first. The plain "bootstrap" may need a second."""
    plain = method == "bootstrap"
    if method == "bootstrap-t" or (plain and draws.errors is not None and draws.standard_error):
        candidates = _studentized(draws)
        if symmetric := plain and draws.symmetric:
            candidates = np.append(candidates, draws.estimate - (candidates - draws.estimate))
        kind: Kind = "symmetric studentized" if symmetric else "studentized"
        yield _Rule(kind, _ordered(candidates, draws, null), None)
    if method == "bootstrap-basic":
        weights = None if draws.weights is None else draws.weights[::-1]
        mirrored = draws.estimate - (draws.values - draws.estimate)
        yield _Rule("basic", _ordered(mirrored, draws, null), weights)
    if method in ("bootstrap-t", "bootstrap-basic"):
        return
    candidates = _ordered(draws.values, draws, null)
    rule = _Rule("percentile", candidates, draws.weights, draws.expansion if plain else None)
    if method != "bootstrap-percentile" and draws.jackknife is not None:
        bias, acceleration = _bias(rule, draws.estimate), _acceleration(draws.jackknife())
        if math.isfinite(bias) and acceleration is not None:
            rule = replace(rule, kind="BCa", bias=bias, acceleration=acceleration)
    yield rule


def _studentized(draws: Draws) -> Floats:
    if draws.errors is None or not draws.standard_error:
        raise HandfulError(
            'The method "bootstrap-t" needs a standard error above zero, and this statistic has '
            'none. Use method="bootstrap".'
        )
    gaps = draws.values - draws.estimate
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = gaps / draws.errors
    # A constant resample is infinitely far off, unless it sits on the estimate itself.
    flat = np.flatnonzero(~np.isfinite(scores))
    noise = 8 * EPSILON * max(abs(draws.estimate), draws.magnitude) + 1e-12 * draws.standard_error
    scores[flat] = np.where(abs(gaps[flat]) <= noise, 0.0, np.copysign(np.inf, gaps[flat]))
    scores *= -draws.standard_error
    return np.add(scores, draws.estimate, out=scores)


def _ordered(values: Floats, draws: Draws, null: float | None) -> Floats:
    """Sort, and let values that only rounding keeps from the null or the estimate tie with it."""
    ordered = np.sort(values)
    edge = len(ordered) // 20
    spread = float(ordered[-1 - edge]) - float(ordered[edge])
    for anchor in (draws.estimate,) if null is None else (draws.estimate, null):
        noise = 4 * EPSILON * max(abs(anchor), abs(draws.estimate), draws.magnitude)
        noise += 1e-12 * spread if math.isfinite(spread) else 0.0
        first, last = np.searchsorted(ordered, (anchor - noise, anchor + noise))
        ordered[first:last] = anchor
    return ordered


def _bias(rule: _Rule, estimate: float) -> float:
    """The normal score of the estimate among the draws, with ties counted as half."""
    below = int(np.searchsorted(rule.candidates, estimate, "left"))
    upto = int(np.searchsorted(rule.candidates, estimate, "right"))
    if rule.weights is None:
        return float(special.ndtri((below + upto) / (2 * len(rule.candidates))))
    return float(special.ndtri((rule.weights[:below].sum() + rule.weights[:upto].sum()) / 2))


def _acceleration(jackknife: Sequence[Floats]) -> float | None:
    """A sixth of the skewness of the influence values; None if they are undefined or all 0."""
    groups = [group for group in jackknife if len(group) > 1]
    if not groups or not all(np.isfinite(group).all() for group in groups):
        return None
    influence = np.concatenate([(1 - 1 / len(group)) * (group.mean() - group) for group in groups])
    largest = abs(influence).max()
    if largest <= 4 * EPSILON * max(abs(group).max() for group in groups):
        return None
    influence /= largest
    return float((influence**3).sum() / (6 * (influence**2).sum() ** 1.5))


def _defined(draws: Draws) -> tuple[Draws, int]:
    missing = draws.undefined
    if not (undefined := int(np.count_nonzero(missing))):
        return draws, 0
    if 2 * undefined > len(missing):
        raise HandfulError(
            f"The statistic is undefined on {undefined:,} of {len(missing):,} resamples, so the "
            "bootstrap cannot describe it. Use a method that does not resample, or more data."
        )
    errors = None if draws.errors is None else draws.errors[~missing]
    return replace(draws, values=draws.values[~missing], errors=errors), undefined


def _require_enough(count: int, undefined: int, tail: float, confidence_level: float) -> None:
    needed = math.ceil(1 / tail - 1e-9) - 1
    if count < needed:
        raise HandfulError(
            f"A {100 * confidence_level:.10g}% bootstrap interval needs at least {needed:,} "
            f"resamples, and there are {count:,}{' usable ones' if undefined else ''}. "
            "Raise `n_resamples`."
        )
