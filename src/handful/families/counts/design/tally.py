"""Count rows of cases, or rows that each stand for several, by their labels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import HandfulError
from handful.core.types import Integers, Missing
from handful.data.exclusions import complete_rows
from handful.data.expression import (
    Variable,
    check_same_length,
    column_name,
    groups_of,
    named_column,
    named_labels,
)
from handful.data.labels import (
    OPPOSITES,
    Labels,
    control_position,
    end_to_end,
    find_level,
    listing,
    refuse_twice,
)
from handful.data.measuring import pairing
from handful.data.measuring.stack import Stack
from handful.data.modelling.predictors import with_plus_last
from handful.data.reading.cells import as_text, looks_numeric
from handful.data.reading.grid import check_size
from handful.data.structure.codes import refuse_measured_block, refuse_missing_code
from handful.data.structure.rows import Study, column_of_counts, has_count_name
from handful.data.table import Table
from handful.families.counts.design.designs import Axis, Crosstab, Trials
from handful.families.counts.design.orientation import (
    against_the_rest,
    as_pairs,
    check_levels,
    oriented,
    plain_numbers,
    whole_counts,
)


class Reading(NamedTuple):
    """The options that say how rows of cases are read."""

    success: object
    control: object
    count_column: object
    missing: Missing


def tally_trials(
    table: Table, outcome: str, *, success: object, count: object, missing: Missing
) -> Trials:
    """How many of a column's cases are successes."""
    [labels], weights, exclusions = _cases(table, [_outcomes(table, outcome)], count, missing)
    labels, note = _with_both_outcomes(labels, table, success)
    if success is None and len(labels.levels) > 2:
        raise HandfulError(
            f'"{labels.name}" has {len(labels.levels):,} different values. '
            f"Name one of {listing(labels.levels)} as `success`, or give each its "
            "expected share in `null`."
        )
    chosen = 1 if success is None else labels.position(success, "success")
    counts, outcomes = against_the_rest(_counted([labels], weights), _axis(labels), chosen)
    if not counts.any():
        raise HandfulError("Every count is 0, so there are no cases.")
    exclusions = exclusions.noting(*note)
    return Trials(
        successes=int(counts[0]), n=int(counts.sum()), outcomes=outcomes, exclusions=exclusions
    )


def tally_categories(
    table: Table, outcome: str, count: object, missing: Missing
) -> tuple[Labels, Integers, Exclusions]:
    """A column's complete rows, and the number of cases at each of its levels."""
    labels = table.labels(column_name(outcome, table))
    [labels], weights, exclusions = _cases(table, [labels], count, missing)
    return labels, _counted([labels], weights), exclusions


def tally_table(
    table: Table, outcome: str, factor: str, block: object, reading: Reading
) -> Crosstab:
    """Independent cases by group and outcome, and by block if one is named."""
    success, control, count, missing = reading
    labels = _columns(table, outcome, factor, block, "block")
    if block is not None and count is None:
        refuse_measured_block(table, labels[0])
    labels, weights, exclusions = _cases(table, labels, count, missing, ("pair", "count"))
    labels[-1], notes = _with_both_outcomes(labels[-1], table, success)
    *blocks, groups, outcomes = map(_axis, labels)
    check_levels(groups, "rows")
    check_levels(outcomes, "columns")
    if weights is None:
        notes += _measurement_note(labels[-2:])
    raw = Crosstab(
        counts=_counted(labels, weights).reshape(-1, len(groups.levels), len(outcomes.levels)),
        groups=groups,
        outcomes=outcomes,
        blocks=blocks[0] if blocks else None,
        exclusions=exclusions.noting(*notes),
    )
    return oriented(raw, success, control, typed=False)


def tally_pairs(
    table: Table, outcome: str, factor: str, pair: object, reading: Reading
) -> Crosstab:
    """Pairs, from a row for each member, or for each pair if both columns hold outcomes."""
    success, control, count, missing = reading
    *named, groups, outcomes = _columns(table, outcome, factor, pair, "pair")
    stack = Stack.long(Variable(outcomes.name, outcomes.codes.astype(float)), groups, table)
    shared = end_to_end(outcomes, groups)
    alike = len(shared.levels) < max(3, len(outcomes.levels) + len(groups.levels))
    if not named and alike and not pairing.shares_subjects(stack):
        return tally_rows_of_pairs(table, outcome, factor, reading)
    if count is not None:
        raise HandfulError(
            "Rows with a `count` cannot be matched into pairs. Give a row for each kind of pair, "
            'with a column for each member\'s outcome: "after ~ before", with `paired`.'
        )
    ids, notes = (named[0], ()) if named else pairing.implied_ids(stack)
    if len(groups.levels) != 2:
        if table.find(ids.name) is None:
            raise HandfulError("Name the column that identifies each subject as `pair`.")
        design = tally_table(table, outcome, factor, ids.name, reading)
        return replace(design, exclusions=design.exclusions.noting(*notes))
    keep, exclusions = complete_rows(table, [groups, ids], missing, study=None)
    refuse_missing_code(table, table.column(outcomes.name), keep)
    outcomes, note = _with_both_outcomes(outcomes.take(keep), table, success)
    ids, groups = ids.take(keep), replace(groups, codes=groups.codes[keep])
    entries, lost = pairing.match(ids, groups, ~outcomes.absent, missing)
    baseline = control_position(groups.levels, control) or 0
    members = [
        Labels(groups.levels[side], outcomes.codes[entries[side]], outcomes.levels)
        for side in (1 - baseline, baseline)
    ]
    exclusions = (exclusions + lost).noting(*notes, *note, *outcomes.notes)
    return _paired(members, None, success, exclusions)


def tally_rows_of_pairs(table: Table, outcome: str, baseline: str, reading: Reading) -> Crosstab:
    """Pairs from two columns, which hold the outcomes of their two members."""
    success, control, count, missing = reading
    second, first = _columns(table, outcome, baseline, None, "pair")
    if control_position([first.name, second.name], control) == 0:
        first, second = second, first
    (first, second), weights, exclusions = _cases(table, [first, second], count, missing)
    both, note = _with_both_outcomes(end_to_end(first, second), table, success)
    members = [
        Labels(labels.name, codes, both.levels)
        for labels, codes in zip((first, second), np.split(both.codes, 2), strict=True)
    ]
    return _paired(members, weights, success, exclusions.noting(*note))


def _paired(
    members: list[Labels], weights: Integers | None, success: object, exclusions: Exclusions
) -> Crosstab:
    first, second = map(_axis, members)
    check_levels(first, "rows")
    counts = _counted(members, weights)[None]
    raw = Crosstab(counts=counts, groups=first, outcomes=second, exclusions=exclusions)
    return as_pairs(raw, success, typed=False)


def _outcomes(table: Table, text: str) -> Labels:
    column = table.column(column_name(text, table))
    labels = table.labels(column.name)
    numbered = {level for level in labels.levels if any(map(str.isdigit, level))}
    if column.kind == "number" and numbered in ({"0", "1"}, {"1", "2"}):
        table.numbers(column.name)  # refuses "n.d.", which would count as a failure
    return with_plus_last(labels, column)


def _columns(table: Table, outcome: str, factor: str, link: object, option: str) -> list[Labels]:
    """The labels of the block or pair if there is one, the group and the outcome."""
    advice = "Name a second one as `block`, or use `fit` for a model with several terms."
    named = filter(None, [named_labels(option, link, table), groups_of(factor, table, advice)])
    labels = [with_plus_last(found, table.column(found.name)) for found in named]
    labels.append(_outcomes(table, outcome))
    refuse_twice([found.name for found in labels])
    for found in labels:
        check_same_length(table, found.name, len(found.codes))
    return labels


def _cases(
    table: Table,
    labels: list[Labels],
    count: object,
    missing: Missing,
    options: tuple[str, ...] = ("count",),
) -> tuple[list[Labels], Integers | None, Exclusions]:
    """The complete rows' labels, and how many cases each row stands for."""
    used = [found.name for found in labels]
    notes: tuple[str, ...] = ()
    found = None if count is not None or table.independent else column_of_counts(table, used)
    if found is not None and has_count_name(found):
        count = found.name
        notes = (
            f'Each row stands for as many cases as its "{count}" says. '
            "If each row is one case, give `independent=True`.",
        )
    study = Study(block=used[0] if len(used) > 2 else None, options=options)
    checked = table if count is None else replace(table, counted=True)
    keep, exclusions = complete_rows(checked, labels, missing, study)
    weights = None
    if count is not None:
        column = named_column("count", count, table)
        refuse_twice([*used, column.name])
        check_same_length(table, column.name, len(column.cells))
        rows = np.flatnonzero(keep)
        weights = whole_counts(plain_numbers(column)[rows], lambda place: column.where(rows[place]))
    return [found.take(keep) for found in labels], weights, exclusions.noting(*notes)


def _counted(labels: Sequence[Labels], weights: Integers | None) -> Integers:
    shape = [len(found.levels) for found in labels]
    check_size(math.prod(shape))
    cells = np.ravel_multi_index(tuple(found.codes for found in labels), shape)
    return np.bincount(cells, weights, math.prod(shape)).astype(np.int64).reshape(shape)


def _axis(labels: Labels) -> Axis:
    return Axis(labels.name, labels.levels)


def _with_both_outcomes(
    labels: Labels, table: Table, success: object
) -> tuple[Labels, tuple[str, ...]]:
    """When every case is alike, add the outcome that never occurred, in its proper place."""
    if len(labels.levels) != 1:
        return labels, ()
    [seen] = labels.levels
    order = table.column(labels.name).scale
    for levels in (order, *OPPOSITES):
        folded = [level.casefold() for level in levels]
        if len(levels) > 1 and seen.casefold() in folded:
            place = folded.index(seen.casefold())
            levels = (*levels[:place], seen, *levels[place + 1 :])
            return replace(labels, codes=np.where(labels.absent, -1, place), levels=levels), ()
    if success is None:
        raise HandfulError(
            f'"{labels.name}" is always "{seen}". Name the outcome to count as `success`.'
        )
    if find_level([seen], success) is None:
        note = f'"{as_text(success)}" never occurs in "{labels.name}": check its spelling.'
        return replace(labels, levels=(seen, as_text(success))), (note,)
    return replace(labels, levels=(seen, f"not {seen}")), ()


def _measurement_note(labels: list[Labels]) -> tuple[str, ...]:
    return tuple(
        f'"{found.name}" looks like a measurement, but each value was taken as a category of its '
        "own. To use their sizes, try `compare` or `fit`."
        for found in labels
        if len(found.levels) > 7 and all(map(looks_numeric, found.levels))
    )
