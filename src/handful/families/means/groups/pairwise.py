"""The pairs among three or more groups, and the rules that allow for their number."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import TESTS
from handful.core.notes import BORDERLINE, Note, code_of
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import Integers
from handful.data.designs import Groups, Measurements, Summaries
from handful.data.labels import abridged, grouped
from handful.families.means.groups.blocked import block_notes
from handful.families.means.options import MeansOptions
from handful.families.means.sizes import sizes_of
from handful.numerics.adjustment import (
    HOLM,
    UNADJUSTED,
    Adjustment,
    adjusted,
    choose_adjustment,
    family_floor_note,
)

Design = TypeVar("Design", bound=Measurements)

ADJUSTS = TESTS | {"adjust"}
_MAX_NAMED = 3
_UNBOUNDED = Note(
    "Some pairs have too few permutations to bound a simultaneous interval. "
    "Collect more data, or use the default method for intervals.",
    "unbounded",
)
_FROM_PAIRS = "The smallest adjusted p value among the pairs served as the overall test."


def chosen_rule(options: Options, *own: Adjustment) -> Adjustment:
    return choose_adjustment(MeansOptions.of(options).adjust, *own)


def check_direction(design: Measurements, options: Options, neutral: float = 0.0) -> None:
    """Among all pairs no group comes first, so a side or a shifted null would be arbitrary."""
    if design.control is not None:
        return
    if options.alternative != "two-sided" or options.null not in (None, neutral):
        option = "`null`" if options.alternative == "two-sided" else "A one-sided `alternative`"
        raise HandfulError(
            f"{option} needs a baseline when there are three or more groups. "
            "Name one as `control`, and each of the others is compared with it."
        )


def sides(design: Measurements) -> tuple[Integers, Integers]:
    """The first and the second group of each pair."""
    first, second = np.array(design.contrasts).T
    return first, second


def under_null(design: Design, options: Options) -> Design:
    """The design with its baseline moved by `null`, so that the null is that groups are alike."""
    if not options.null:
        return design
    baseline = design.contrasts[0][1]
    if isinstance(design, Summaries):
        summaries = list(design.summaries)
        summaries[baseline] = replace(s := summaries[baseline], mean=s.mean + options.null)
        return replace(design, summaries=tuple(summaries))
    assert isinstance(design, Groups)
    samples = list(design.samples)
    samples[baseline] = samples[baseline] + options.null
    return design.with_samples(samples)


def with_pairs(
    overall: Finding | None,
    pairs: Sequence[Finding],
    rule: Adjustment,
    design: Groups | Summaries,
    options: Options,
    described: Mapping[str, Any],
    ratio: bool = False,
) -> Finding:
    """Add the pairs to an overall test, or without one, let the strongest pair speak for all.

    `described` holds the fields that describe the pairs' method.
    """
    shared = {
        **described,
        "title": design.title,
        "null": options.null,
        "alternative": options.alternative,
        "confidence_level": options.confidence_level,
        "sources": (*described.get("sources", ()), *rule.sources),
    }
    rows, counts = {}, sizes_of(design)
    for (first, second), found in zip(design.contrasts, pairs, strict=True):
        name = design.contrast_name(first, second, ratio)
        own = dict(shared)
        own["direction"], own["n"] = name, counts[first] + counts[second]
        own["quantity"] = found.quantity or shared["quantity"]
        own["details"], own["adjustment"] = {**found.details, "adjust": rule.name}, rule.name
        if options.alternative != "two-sided":
            own["two_sided_rule"] = None
        rows[name] = Result.of(found, **own)
    if len(rows) < len(pairs):
        raise HandfulError("Two pairs of groups would have the same name. Rename a group.")
    if overall is None or overall.pvalue is None or options.alternative != "two-sided":
        overall = strongest(pairs, rule, overall or Finding())
    steps = (*(step for pair in pairs for step in pair.procedure), *rule.procedure)
    notes = (
        *(family_floor_note(pairs, rule, options) or _unbounded_notes(pairs, options)),
        *block_notes(design),
        *_pair_notes(pairs, design),
        *_agreement_notes(overall, pairs, rule, design, options),
    )
    against = "of all pairs" if design.control is None else f"with {design.labels[design.control]}"
    return replace(
        overall,
        parts=Results.of(rows, title=rule.caption(f"Comparisons {against}", options)),
        notes=(*overall.notes, *notes),
        procedure=tuple(dict.fromkeys((*overall.procedure, *steps))),
    )


def strongest(pairs: Sequence[Finding], rule: Adjustment, overall: Finding) -> Finding:
    """The least adjusted p-value is itself a test that all the groups are alike."""
    if rule is UNADJUSTED:
        pairs = adjusted(HOLM, pairs)
    best = min(pairs, key=lambda found: found.adjusted_pvalue or 2.0)
    error = best.simulation_error
    if error and best.pvalue and best.adjusted_pvalue and rule.adjust:
        error *= best.adjusted_pvalue / best.pvalue
    return Finding(
        pvalue=best.adjusted_pvalue,
        smallest_pvalue=min((f.smallest_pvalue for f in pairs if f.smallest_pvalue), default=None),
        computation=best.computation,
        n_resamples=best.n_resamples,
        seed=best.seed,
        simulation_error=error,
        effect_sizes=overall.effect_sizes,
        notes=overall.notes if overall.pvalue is None else (),
        procedure=(*overall.procedure, _FROM_PAIRS),
        from_pairs=True,
        details={"overall_test": "the least adjusted p-value among the pairs"},
    )


def _unbounded_notes(pairs: Sequence[Finding], options: Options) -> tuple[str, ...]:
    open_ends = max(sum(map(math.isinf, found.interval or ())) for found in pairs)
    return (_UNBOUNDED,) if open_ends > (options.alternative != "two-sided") else ()


def _pair_notes(pairs: Sequence[Finding], design: Measurements) -> list[str]:
    """Each distinct note once, with the pairs that it is about."""
    each = zip(design.contrasts, pairs, strict=True)
    places = grouped((note, contrast) for contrast, found in each for note in found.notes)
    return [
        note
        if len(some) == len(pairs)
        else Note(f"For {_named(design, some)}: {note}", code_of(note))
        for note, some in places.items()
    ]


def _agreement_notes(
    overall: Finding,
    pairs: Sequence[Finding],
    rule: Adjustment,
    design: Measurements,
    options: Options,
) -> list[str]:
    found = [
        (contrast, pair)
        for contrast, pair in zip(design.contrasts, pairs, strict=True)
        if (pair.adjusted_pvalue or 1.0) <= options.alpha
    ]
    notes: list[str] = []
    if found and (overall.pvalue or 0.0) > options.alpha and rule is not UNADJUSTED:
        names = _named(design, [contrast for contrast, _ in found])
        text = (
            f"The overall test misses {options.alpha:g}, but the comparison of {names} reaches "
            "it. The pairs already allow for their number, so report them as they stand."
        )
        notes.append(Note(text, "pair-without-overall"))
    null = options.null
    held = [
        contrast
        for contrast, pair in found
        if pair.interval and null is not None and pair.interval.low <= null <= pair.interval.high
    ]
    if held:
        text = (
            f"For {_named(design, held)} the adjusted p-value rejects a null that the interval "
            "holds, as intervals need a stricter rule. Treat that as borderline, and report both."
        )
        notes.append(Note(text, BORDERLINE))
    return notes


def _named(design: Measurements, contrasts: Sequence[tuple[int, int]]) -> str:
    names = [f"{design.labels[i]} against {design.labels[j]}" for i, j in contrasts]
    return abridged(names, _MAX_NAMED)
