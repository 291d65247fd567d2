"""From long-form measurements and the options that describe a study, to its design."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans, Floats, Integers, Missing
from handful.data.designs import Blocks, Groups, Measurements, Pairs, Replicates, contrasts
from handful.data.expression import Variable
from handful.data.labels import Labels, combinations_of, control_position, listing
from handful.data.measuring import pairing
from handful.data.measuring.stack import Stack
from handful.data.structure.codes import refuse_measured_block


@dataclass(frozen=True)
class _Cases:
    """The things that count as observations: rows, or units once their rows are averaged."""

    values: Floats
    groups: Labels
    links: Labels | None
    """The pair or block of each case."""
    rows: Integers
    units: Labels | None = None


def arrange(
    stack: Stack,
    control: object,
    missing: Missing,
    pairs: Labels | None = None,
    blocks: Labels | None = None,
    units: Labels | None = None,
) -> Groups:
    links, paired = pairs or blocks, pairs is not None
    # A pair that lacks a value is left out later, as a whole.
    by_pair = paired and len(stack.groups.levels) == 2 and units is None
    needed: list[Variable | Labels] = [stack.groups, *filter(None, (links, units))]
    keep, exclusions = stack.complete(needed if by_pair else [stack.measured, *needed], missing)
    groups = stack.groups.take(keep)
    cases = _Cases(stack.values[keep], groups, links and links.take(keep), stack.rows[keep])
    check_groups(stack, groups.take(~np.isnan(cases.values)).levels, len(groups.codes))
    replicates = None
    if units is not None:
        units = units.take(keep)
        replicates = Replicates(cases.values, groups.codes, units.codes)
        cases, crossed = _average(cases, units, stack.table.independent)
        paired = paired or crossed
    elif cases.links is not None and not paired:
        refuse_measured_block(stack.table, cases.links)
    elif cases.links is not None and not stack.table.independent:
        pairing.refuse_repeats(cases.links, groups, ~np.isnan(cases.values))
    if stack.scale:
        coding = ", ".join(f"{label} = {place}" for place, label in enumerate(stack.scale, 1))
        exclusions = exclusions.noting(f"The labels are shown by their order: {coding}.")
    baseline = control_position(groups.levels, control)
    common = Measurements(
        outcome=stack.outcome,
        labels=groups.levels,
        factor=None if stack.wide else groups.name,
        contrasts=contrasts(len(groups.levels), baseline, stack.later_first),
        control=baseline,
        case_noun="row" if units is None else units.name,
        exclusions=exclusions,
        replicates=replicates,
        scale=stack.scale,
    )
    if cases.links is not None and paired and len(groups.levels) == 2:
        return _pairs(common, cases, cases.links, missing)
    return _groups(common, cases, paired)


def _groups(common: Measurements, cases: _Cases, repeated: bool) -> Groups:
    members = cases.groups.members()
    names = cases.rows if cases.units is None else np.array(cases.units.cells, object)
    design = Groups(
        **vars(common),
        samples=tuple(cases.values[member] for member in members),
        cases=tuple(names[member].tolist() for member in members),
    )
    if (links := cases.links) is None:
        return design
    return Blocks(
        **vars(design),
        blocks=tuple(links.codes[member] for member in members),
        block_labels=links.levels,
        block_name=links.name,
        repeated=repeated,
    )


def check_groups(stack: Stack, filled: Sequence[str], count: int) -> None:
    """`filled` are the groups that have values, among the `count` entries in use."""
    groups, seen = stack.groups, set(filled)
    emptied = [level for level in groups.levels if level not in seen]
    # Carrying on without a whole group would answer a question that was not asked.
    if emptied and (stack.wide or len(filled) < 2):
        raise HandfulError(f'"{emptied[0]}" has no values.')
    if len(filled) < 2 and not stack.wide:
        found = f"only {listing(filled)}" if filled else "no labels"
        raise HandfulError(
            f'"{groups.name}" has {found}, and a comparison needs two groups. '
            + " ".join(groups.notes or ["For one sample, use `estimate`."])
        )
    if not stack.wide and len(filled) == count < np.isfinite(stack.values).sum() / 1.5:
        raise HandfulError(
            f'"{groups.name}" names each group once and is blank in most other rows. '
            "Fill each label down, so that every row has its own."
        )
    if not stack.wide and len(filled) == count > 2:
        raise HandfulError(
            f'Every row has its own "{groups.name}", so that column forms no groups. '
            "To relate two measurements, use `correlate` or `fit`."
        )


def means_by(keys: list[Integers], values: Floats) -> tuple[Integers, Floats]:
    """For each combination of keys, its first row and the mean of its values."""
    _, first, cell = np.unique(keys, axis=1, return_index=True, return_inverse=True)
    cell = cell.ravel()
    offsets = values - values[first][cell]
    return first, values[first] + np.bincount(cell, offsets) / np.bincount(cell)


def _average(cases: _Cases, units: Labels, independent: bool) -> tuple[_Cases, bool]:
    """One case for each unit in each group, and whether units were seen in several groups."""
    links = cases.links
    keys = [units.codes, cases.groups.codes] + ([] if links is None else [links.codes])
    first, means = means_by(keys, cases.values)
    units, groups = units.take(first), cases.groups.take(first)
    links = links and links.take(first)
    if links is not None and combinations_of([units, links]) > len(units.levels):
        raise HandfulError(
            f'One "{units.name}" occurs under several values of "{links.name}". If those are '
            "different units, give each a label of its own; if not, leave out `pair` or `block`."
        )
    if links is None and not independent:
        refuse_shared_units(units, cases.rows[first])
    crossed = links is not None and len(first) > len(units.levels)
    return _Cases(means, groups, units if crossed else links, cases.rows[first], units), crossed


def refuse_shared_units(units: Labels, rows: Integers) -> None:
    """Stop if a unit is left with several cases once its replicates are averaged."""
    if len(units.codes) > len(units.levels):
        code = units.sizes.argmax()
        raise HandfulError(
            f'{units.name} "{units.levels[code]}" occurs in several groups. If it is the same '
            f"{units.name} in each, add `paired`; if the labels were reused, `independent=True`.",
            cell=Cell(int(rows[units.codes == code][1]), units.name),
            remedies=(
                Remedy(f"Each {units.name} was measured in several groups", {"paired": True}),
                Remedy("The labels start afresh in each group", {"independent": True}),
            ),
        )


def _pairs(common: Measurements, cases: _Cases, ids: Labels, missing: Missing) -> Pairs:
    entries, lost = pairing.match(ids, cases.groups, ~np.isnan(cases.values), missing)
    if lost.dropped:
        rows = np.setdiff1d(cases.rows, cases.rows[entries])
        lost = replace(lost, dropped_rows=tuple(rows.tolist()))
    names = [ids.levels[code] for code in ids.codes[entries[0]].tolist()]
    common = replace(common, case_noun=ids.name, exclusions=common.exclusions + lost)
    return Pairs(**vars(common), samples=tuple(cases.values[entries]), cases=(names, names))


def lost_groups(groups: Labels, kept: Collection[str]) -> list[str]:
    """A note for each group that is not among those `kept`."""
    lost = (level for level in groups.levels if level not in kept)
    return [f'"{level}" has no usable rows, so it is not compared.' for level in lost]


def compared_groups(groups: Labels | None, keep: Booleans, outcome: str) -> Labels:
    """For a verb that takes one group or several: those in the rows kept, or all rows as one."""
    if groups is None:
        return Labels.constant(outcome, int(keep.sum()))
    if len((groups := groups.take(keep)).levels) == 1:
        raise HandfulError(
            f'"{groups.name}" is "{groups.levels[0]}" in every row, so there is nothing to '
            f'compare. For one group, write "{outcome}" alone.'
        )
    return groups
