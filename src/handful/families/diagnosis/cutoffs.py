"""Sensitivity, specificity and what follows from them, at a cutoff that was given or is chosen."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from handful.core.design import Columns
from handful.core.method import Inference, as_finding
from handful.core.options import Options
from handful.core.question import Question
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import Integers
from handful.exact.counts.binomial import clopper_pearson_interval
from handful.exact.counts.fourfold import Fourfold
from handful.exact.counts.two_rates import score_interval
from handful.families.diagnosis.design import YES_NO, Cases, DiagnosisOptions, ScoreTally
from handful.numerics.intervals import rescaled
from handful.numerics.ranks import rounding_noise

_HELD_OUT = (
    "The cutoff maximised Youden's index. Sensitivity and specificity were estimated by "
    "leave-one-out cross-validation, choosing the cutoff afresh without each case. As that choice "
    "is unstable, each interval was widened to span the one from the apparent counts as well."
)
_INTERVALS = (
    "Sensitivity and specificity have Clopper-Pearson intervals, and likelihood ratios have "
    "Koopman's score intervals."
)


class Accuracy(NamedTuple):
    """The `record` of a diagnosis with a cutoff."""

    cutoff: float | None
    rule: str
    """When the test is positive: "glucose >= 7"."""
    counts: Fourfold
    """True positives among the diseased, and false ones among the healthy."""
    apparent: Fourfold | None = None
    """For a chosen cutoff, the flattering counts among the very cases that chose it."""


def with_accuracy(question: Question[Cases], finding: Finding) -> Finding:
    design, options = question.design, DiagnosisOptions.of(question.options)
    notes = (*_backward(design, finding), *finding.notes)
    finding = replace(finding, notes=notes, tables={"ROC curve": _curve(design)})
    if (found := _accuracy(design, options.cutoff)) is None:
        return finding
    (true, diseased, false, healthy), chosen = found.counts, found.apparent is not None
    title = f"Positive if {found.rule}" + (", scored on held-out cases" if chosen else "")
    steps = [_HELD_OUT if chosen else "", _INTERVALS if options.confidence_level else ""]
    if options.prevalence is not None:
        title += f", at a prevalence of {100 * options.prevalence:g}%"
        steps.append("Predictive values and their limits follow from those ratios by Bayes' rule.")
    details = {
        "cutoff": found.cutoff,
        "true_positives": true,
        "false_negatives": diseased - true,
        "false_positives": false,
        "true_negatives": healthy - false,
    }
    return replace(
        finding,
        parts=Results.of(_parts(found, options), title=title),
        details=details,
        record=found,
        procedure=(*finding.procedure, *filter(None, steps)),
        sources=(*(["Youden 1950"] if chosen else []), "Clopper & Pearson 1934", "Koopman 1984"),
    )


def _curve(design: Cases) -> Columns:
    (true, false), (diseased, healthy) = design.tally.positives(), design.sizes
    cutoffs = (design.sign * design.tally.scores).tolist()
    return {
        "cutoff": [design.levels[int(place)] for place in cutoffs] if design.levels else cutoffs,
        "sensitivity": (true[:-1] / diseased).tolist(),
        "specificity": (1 - false[:-1] / healthy).tolist(),
    }


def _backward(design: Cases, finding: Finding) -> tuple[str, ...]:
    if finding.estimate is None or finding.estimate >= 0.5:
        return ()
    other = "higher" if design.sign < 0 else "lower"
    advice = "name it as `positive`" if design.kind == YES_NO else f'give `positive="{other}"`'
    what = "the other result" if design.kind == YES_NO else f"{other} values"
    return (
        f"The area is below 0.5: here {what} went with {design.condition}. Check `diseased`; and "
        f"if that direction was expected beforehand, {advice}.",
    )


def _accuracy(design: Cases, cutoff: float | None) -> Accuracy | None:
    """None if a cutoff is to be chosen, and none does better than chance."""
    if design.kind == YES_NO:
        return Accuracy(None, design.positive, design.counts_at(1.0))
    if cutoff is not None:
        return Accuracy(cutoff, _rule(design, cutoff), design.counts_at(cutoff))
    tally, (diseased, healthy) = design.tally, design.sizes
    true, false = tally.positives()
    best = int((true * healthy - false * diseased).argmax())
    if not best or min(diseased, healthy) < 2:
        return None
    below, above = tally.scores[best - 1 : best + 1]
    cutoff = design.sign * float(above if design.levels else (below + above) / 2)
    held_out = Fourfold(_held_out(tally, 1, 0), diseased, _held_out(tally, 0, 1), healthy)
    return Accuracy(cutoff, _rule(design, cutoff), held_out, design.counts_at(cutoff))


def _rule(design: Cases, cutoff: float) -> str:
    shown = design.levels[int(cutoff)] if design.levels else f"{cutoff:.12g}"
    return f"{design.marker} {'>=' if design.sign > 0 else '<='} {shown}"


def _held_out(tally: ScoreTally, diseased: int, healthy: int) -> int:
    """How many of one class are positive by the cutoff that is chosen without them.

    One of `diseased` and `healthy` is 1, for the class. Leaving a case out changes Youden's index
    by one constant at every cutoff up to its score, so running maxima find each best cutoff.
    """
    true, false = tally.positives()
    n_diseased, n_healthy = true[0] - diseased, false[0] - healthy
    youden = true * n_healthy - false * n_diseased
    change = healthy * n_diseased - diseased * n_healthy
    best_up_to = np.maximum.accumulate(youden)[:-1] + change
    best_above = np.maximum.accumulate(youden[::-1])[::-1][1:]
    positive = best_up_to >= best_above  # of equally good cutoffs, the most sensitive is taken
    # Where a case had its score to itself, the cutoff may fall midway across the gap it leaves.
    scores, alone = tally.scores, tally.diseased + tally.healthy == 1
    in_gap = alone[1:-1] & (youden[1:-2] > np.maximum.accumulate(youden)[:-3])
    short = scores[1:-1] + rounding_noise(scores[1:-1]) < (scores[:-2] + scores[2:]) / 2
    positive[1:-1] &= ~(in_gap & short)
    counts: Integers = tally.diseased if diseased else tally.healthy
    return int(counts @ positive)


def _parts(accuracy: Accuracy, options: DiagnosisOptions) -> dict[str, Result]:
    (_, diseased, _, healthy), level = accuracy.counts, options.confidence_level
    found = _measures(accuracy.counts, options)
    # Held-out cases meet other cutoffs than the final one, so their intervals alone miss it.
    apparent = _measures(accuracy.apparent, options) if accuracy.apparent and level else {}
    for name in found.keys() & apparent.keys():
        own, other = found[name], apparent[name]
        found[name] = own._replace(low=min(own.low, other.low), high=max(own.high, other.high))
    return {
        name: Result.of(
            as_finding(inference),
            title=name,
            quantity=name.capitalize(),
            confidence_level=level,
            n={"sensitivity": diseased, "specificity": healthy}.get(name, diseased + healthy),
        )
        for name, inference in found.items()
    }


def _measures(counts: Fourfold, options: DiagnosisOptions) -> dict[str, Inference]:
    (true, diseased, false, healthy), level = counts, options.confidence_level
    rights = {"sensitivity": (true, diseased), "specificity": (healthy - false, healthy)}
    found = {
        name: Inference(right / n, *(clopper_pearson_interval(right, n, level) if level else ()))
        for name, (right, n) in rights.items()
    }
    negatives = Fourfold(diseased - true, diseased, healthy - false, healthy)
    ratio = partial(score_interval, measure="risk-ratio", options=Options(confidence_level=level))
    found["positive likelihood ratio"] = ratio(counts)
    found["negative likelihood ratio"] = ratio(negatives)
    if (share := options.prevalence) is not None:
        for side, table, prior in (
            ("positive", counts, share),
            ("negative", negatives.swapped(), 1 - share),
        ):
            found[f"{side} predictive value"] = rescaled(ratio(table), partial(_posterior, prior))
    # A result that no case had has no ratio.
    return {name: each for name, each in found.items() if each.estimate is not None}


def _posterior(prior: float, likelihood_ratio: float) -> float:
    odds = likelihood_ratio * prior / (1 - prior)
    return 1.0 if math.isinf(odds) else odds / (1 + odds)
