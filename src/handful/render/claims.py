"""Which way an effect runs, claimed no more firmly than the test and the interval allow."""

import math
from collections.abc import Sequence

from handful.core.result import Result
from handful.render import apa


def reported_pvalue(result: Result) -> float | None:
    return result.adjusted_pvalue or result.pvalue


def significant(result: Result) -> bool:
    pvalue = reported_pvalue(result)
    return pvalue is not None and pvalue <= 1 - (result.confidence_level or 0.95) + 1e-12


def leaning(result: Result) -> float | None:
    """How far the estimate is above no effect, with rounding error taken as 0."""
    if result.estimate is None:
        return None
    neutral = float(result.ratio)
    ends = [abs(end) for end in result.interval or () if math.isfinite(end) and not neutral]
    lean = result.estimate - neutral
    return lean if abs(lean) > 1e-12 * max([neutral, *ends]) else 0.0


def contrast(result: Result, lean: float | None, verb: str, names: Sequence[str]) -> str:
    if not lean:
        return f"in this sample, {verb} the same for {names[0]} as for {names[1]}"
    side = "higher" if lean > 0 else "lower"
    return hedged(result, f"{verb} {side} for {names[0]} than for {names[1]}")


def hedged(result: Result, claim: str) -> str:
    """Claim no more for the population than the test and the interval do."""
    neutral = float(result.ratio)
    tested = result.pvalue is not None and result.null == neutral
    weak = tested and not significant(result)
    covered = result.interval is not None and result.interval.low < neutral < result.interval.high
    if (tested or result.interval) and not (weak or covered):
        return claim
    doubt = (weak or covered) and result.alternative == "two-sided"
    return f"in this sample, {claim}" + (", but the direction is uncertain" if doubt else "")


def differed(result: Result, subject: str, among: str) -> str:
    claim = f"{subject} differed {among}"
    return claim if significant(result) else f"there was no clear evidence that {claim}"


def stated(result: Result, claim: str, figures: str, size: str) -> str:
    """A whole sentence on an effect: the claim, its numbers, the method and any margin."""
    ending = apa.aside(result, float(result.ratio), size) + against_margin(result)
    return f"{apa.capitalised(claim)}: {figures}{ending}."


def against_margin(result: Result) -> str:
    """The clause that ends a sentence about equivalence or non-inferiority."""
    if result.conclusion and result.equivalence is None and result.null is not None:
        shown = "shown" if result.conclusion == "non-inferior" else "not shown"
        return f"; non-inferiority at a margin of {apa.given(result.null)} was {shown}"
    tested = result.equivalence
    if tested is None or tested.pvalue is None:
        return ""
    low, high = map(apa.given, tested.margin)
    level = 2 * (result.confidence_level or 0.95) - 1
    interval = apa.estimate(None, tested.interval, level)
    shown = "shown" if result.conclusion == "equivalent" else "not shown"
    figures = apa.joined(interval, apa.pvalue(tested.pvalue))
    return f"; equivalence between {low} and {high} was {shown}, {figures} (two one-sided tests)"
