"""From long-form measurements and the options that describe a study, to its design."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans, Floats, Integers, Missing
from handful.data.designs import Blocks, Groups, Pairs, Replicates
from handful.data.exclusions import complete_entries
from handful.data.expression import Variable
from handful.data.labels import Labels, level_position, listing
from handful.data.measuring import pairing
from handful.data.measuring.stack import Stack
from handful.data.structure.codes import refuse_measured_block
from handful.data.structure.rows import combinations_of

MAX_GROUPS = 100


@dataclass(frozen=True)
class _Cases:
    """The things that count as observations: rows, or units once their rows are averaged."""

    values: Floats
    groups: Labels
    links: Labels | None
    """The pair or block of each case."""
    names: Any
    rows: Integers
    noun: str = "row"


def arrange(
    stack: Stack,
    *,
    pairs: Labels | None = None,
    blocks: Labels | None = None,
    units: Labels | None = None,
    control: object = None,
    missing: Missing = "drop",
) -> Groups:
    links = pairs or blocks
    labelled = [labels for labels in (stack.groups, links, units) if labels is not None]
    by_pair = pairs is not None and len(stack.groups.levels) == 2 and units is None
    keep, exclusions = _usable(stack, labelled, missing, values_too=not by_pair)
    rows = stack.rows[keep]
    cases = _Cases(
        stack.values[keep], stack.groups.take(keep), links and links.take(keep), rows, rows
    )
    check_groups(stack, cases.groups, np.isnan(cases.values))
    replicates, paired = None, pairs is not None
    _check_links(stack, cases, paired, averaged=units is not None)
    if units is not None:
        units = units.take(keep)
        replicates = Replicates(cases.values, cases.groups.codes, units.codes)
        cases, crossed = _average(cases, units, stack.table.independent)
        paired = paired or crossed
    labels = cases.groups.levels
    baseline = None if control is None else level_position(labels, control, "control")
    stated = bool(stack.table.sample_order)
    if stack.scale:
        coding = ", ".join(f"{label} = {place}" for place, label in enumerate(stack.scale, 1))
        exclusions += Exclusions(0, (f"The labels are shown by their order: {coding}.",))
    shared: dict[str, Any] = {
        "scale": stack.scale,
        "outcome": stack.outcome,
        "labels": labels,
        "factor": None if stack.wide else stack.groups.name,
        "contrasts": contrasts(len(labels), baseline, later_first=not stack.wide or stated),
        "control": baseline,
        "replicates": replicates,
    }
    if paired and len(labels) == 2:
        return _pairs(cases, exclusions, missing, shared)
    order = np.argsort(cases.groups.codes, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(cases.groups.codes))[:-1])
    shared |= {
        "samples": tuple(cases.values[member] for member in members),
        "cases": tuple(cases.names[member].tolist() for member in members),
        "case_noun": cases.noun,
        "exclusions": exclusions,
    }
    if (links := cases.links) is None:
        return Groups(**shared)
    codes = tuple(links.codes[member] for member in members)
    return Blocks(
        blocks=codes, block_labels=links.levels, block_name=links.name, repeated=paired, **shared
    )


def contrasts(count: int, control: int | None, later_first: bool) -> tuple[tuple[int, int], ...]:
    """A formula compares later levels with earlier ones, as a regression does; samples, x - y."""
    if count > MAX_GROUPS:
        raise HandfulError(f"There are {count:,} groups; the limit is {MAX_GROUPS}.")
    if control is not None:
        return tuple((group, control) for group in range(count) if group != control)
    return tuple((j, i) if later_first else (i, j) for i, j in combinations(range(count), 2))


def _usable(
    stack: Stack, labelled: list[Labels], missing: Missing, values_too: bool
) -> tuple[Booleans, Exclusions]:
    blank = np.isnan(stack.values)
    name = stack.groups.levels[stack.groups.codes[blank.argmax()]] if stack.wide else stack.outcome
    variables: list[Variable | Labels] = [
        *([Variable(name, stack.values)] if values_too else []),
        *labelled,
    ]
    noun = "missing value" if stack.wide else "row"
    return complete_entries(stack.table, stack.positions, variables, missing, noun)


def check_groups(stack: Stack, groups: Labels, blank: Booleans) -> None:
    filled = groups.take(~blank).levels
    emptied = [level for level in stack.groups.levels if level not in set(filled)]
    # Carrying on without a whole group would answer a question that was not asked.
    if emptied and (stack.wide or len(filled) < 2):
        raise HandfulError(f'"{emptied[0]}" has no values.')
    if len(filled) < 2 and not stack.wide:
        found = f"only {listing(filled)}" if filled else "no labels"
        raise HandfulError(
            f'"{groups.name}" has {found}, and a comparison needs two groups. '
            + " ".join(groups.notes or ["For one sample, use `estimate`."])
        )
    if not stack.wide and len(filled) == len(groups.codes) < np.isfinite(stack.values).sum() / 1.5:
        raise HandfulError(
            f'"{groups.name}" names each group once and is blank in most other rows. '
            "Fill each label down, so that every row has its own."
        )
    if not stack.wide and len(filled) == len(groups.codes) > 2:
        raise HandfulError(
            f'Every row has its own "{groups.name}", so that column forms no groups. '
            "To relate two measurements, use `correlate` or `fit`."
        )


def _check_links(stack: Stack, cases: _Cases, paired: bool, averaged: bool) -> None:
    links, groups = cases.links, cases.groups
    if links is None or averaged or stack.table.independent:
        return
    if paired:
        pairing.refuse_repeats(links, groups, ~np.isnan(cases.values))
    else:
        refuse_measured_block(stack.table, links)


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
    crossed = len(first) > len(units.levels)
    if links is None and not independent:
        refuse_shared_units(units, cases.rows[first])
    crossed = crossed and links is not None
    names = np.array(units.levels, object)[units.codes]
    links = units if crossed else links
    return _Cases(means, groups, links, names, cases.rows[first], units.name), crossed


def refuse_shared_units(units: Labels, rows: Integers) -> None:
    """Stop if a unit is left with several cases once its replicates are averaged."""
    if len(units.codes) > len(units.levels):
        code = np.bincount(units.codes).argmax()
        raise HandfulError(
            f'{units.name} "{units.levels[code]}" occurs in several groups. If it is the same '
            f"{units.name} in each, add `paired`; if the labels were reused, `independent=True`.",
            cell=Cell(int(rows[units.codes == code][1]), units.name),
            remedies=(
                Remedy(f"Each {units.name} was measured in several groups", {"paired": True}),
                Remedy("The labels start afresh in each group", {"independent": True}),
            ),
        )


def _pairs(
    cases: _Cases, exclusions: Exclusions, missing: Missing, shared: dict[str, Any]
) -> Pairs:
    ids = cases.links
    assert ids is not None
    complete, entries, lost = pairing.match(ids, cases.groups, ~np.isnan(cases.values), missing)
    left_out = np.setdiff1d(cases.rows, cases.rows[entries]) if lost.dropped else cases.rows[:0]
    names = [ids.levels[code] for code in complete.tolist()]
    return Pairs(
        samples=tuple(cases.values[entries]),
        cases=(names, names),
        case_noun=ids.name,
        exclusions=exclusions + replace(lost, dropped_rows=tuple(left_out.tolist())),
        **shared,
    )
