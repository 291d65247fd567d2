"""The pairs among three or more groups, and the rules that allow for their number."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from handful.core.method import TESTS
from handful.core.notes import BORDERLINE, Note, code_of
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Integers
from handful.data.designs import Groups, Measurements, Summaries
from handful.data.labels import abridged, grouped
from handful.families.means.groups.blocked import block_notes
from handful.families.means.options import MeansOptions
from handful.models.pairwise import PairTest, with_pairs
from handful.numerics.adjustment import UNADJUSTED, Adjustment, choose_adjustment, family_floor_note

Design = TypeVar("Design", bound=Measurements)

ADJUSTS = TESTS | {"adjust"}
_MAX_NAMED = 3
_UNBOUNDED = Note(
    "Some pairs have too few permutations to bound a simultaneous interval. "
    "Collect more data, or use the default method for intervals.",
    "unbounded",
)


def chosen_rule(options: Options, *own: Adjustment) -> Adjustment:
    return choose_adjustment(MeansOptions.of(options).adjust, *own)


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


def with_noted_pairs(
    overall: Finding | None,
    pairs: Sequence[Finding],
    rule: Adjustment,
    test: PairTest,
    design: Groups | Summaries,
    options: Options,
) -> Finding:
    """`with_pairs`, and what the pairs say of the blocks, their intervals and the overall test."""
    unbounded = () if family_floor_note(pairs, rule, options) else _unbounded_notes(pairs, options)
    notes = (*unbounded, *block_notes(design), *_pair_notes(pairs, design))
    whole = with_pairs(overall, pairs, rule, test, design, options, notes)
    agreement = _agreement_notes(whole, pairs, rule, design, options)
    return replace(whole, notes=(*whole.notes, *agreement))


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
