"""Count rows of cases, or rows that each stand for several, by their labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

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
    as_pairs,
    check_levels,
    oriented,
    plain_numbers,
    whole_counts,
)


@dataclass(frozen=True)
class Tally:
    """Rows of cases, and the options that say how they are read."""

    table: Table
    success: object
    control: object
    count: object
    missing: Missing

    def trials(self, outcome: str) -> Trials:
        """How many of a column's cases are successes."""
        [labels], weights, exclusions = self._cases([_outcomes(self.table, outcome)])
        labels, note = self._with_both_outcomes(labels)
        if self.success is None and len(labels.levels) > 2:
            raise HandfulError(
                f'"{labels.name}" has {len(labels.levels):,} different values. '
                f"Name one of {listing(labels.levels)} as `success`, or give each its "
                "expected share in `null`."
            )
        chosen = 1 if self.success is None else labels.position(self.success, "success")
        counts, sides = _counted([labels], weights), labels.sides(chosen)[::-1]
        trials = Trials.of(counts[chosen], counts.sum(), Axis(labels.name, sides))
        return replace(trials, exclusions=exclusions.noting(*note))

    def categories(self, outcome: str) -> tuple[Labels, Integers, Exclusions]:
        """A column's complete rows, and the number of cases at each of its levels."""
        labels = self.table.labels(column_name(outcome, self.table))
        [labels], weights, exclusions = self._cases([labels])
        return labels, _counted([labels], weights), exclusions

    def crosstab(self, outcome: str, factor: str, block: object) -> Crosstab:
        """Independent cases by group and outcome, and by block if one is named."""
        labels = _columns(self.table, outcome, factor, block, "block")
        if block is not None and self.count is None:
            refuse_measured_block(self.table, labels[0])
        labels, weights, exclusions = self._cases(labels, ("pair", "count"))
        labels[-1], notes = self._with_both_outcomes(labels[-1])
        if weights is None:
            notes += _measurement_note(labels[-2:])
        raw = _crossed(labels, weights, exclusions.noting(*notes))
        return oriented(raw, self.success, self.control, typed=False)

    def pairs(self, outcome: str, factor: str, pair: object) -> Crosstab:
        """From a row for each member, or for each pair if both columns hold outcomes."""
        table = self.table
        *named, groups, outcomes = _columns(table, outcome, factor, pair, "pair")
        stack = Stack.long(Variable(outcomes.name, outcomes.codes.astype(float)), groups, table)
        shared = end_to_end(outcomes, groups)
        alike = len(shared.levels) < max(3, len(outcomes.levels) + len(groups.levels))
        if not named and alike and not pairing.shares_subjects(stack):
            return self.rows_of_pairs(outcome, factor)
        if self.count is not None:
            raise HandfulError(
                "Rows with a `count` cannot be matched into pairs. Give a row for each kind of "
                'pair, with a column for each member\'s outcome: "after ~ before", with `paired`.'
            )
        ids, notes = (named[0], ()) if named else pairing.implied_ids(stack)
        if len(groups.levels) != 2:
            if table.find(ids.name) is None:
                raise HandfulError("Name the column that identifies each subject as `pair`.")
            design = self.crosstab(outcome, factor, ids.name)
            return replace(design, exclusions=design.exclusions.noting(*notes))
        keep, exclusions = complete_rows(table, [groups, ids], self.missing, study=None)
        refuse_missing_code(table, table.column(outcomes.name), keep)
        outcomes, note = self._with_both_outcomes(outcomes.take(keep))
        ids, groups = ids.take(keep), replace(groups, codes=groups.codes[keep])
        entries, lost = pairing.match(ids, groups, ~outcomes.absent, self.missing)
        baseline = control_position(groups.levels, self.control) or 0
        members = [
            Labels(groups.levels[side], outcomes.codes[entries[side]], outcomes.levels)
            for side in (1 - baseline, baseline)
        ]
        exclusions = (exclusions + lost).noting(*notes, *note, *outcomes.notes)
        return as_pairs(_crossed(members, None, exclusions), self.success, typed=False)

    def rows_of_pairs(self, outcome: str, baseline: str) -> Crosstab:
        """From two columns, which hold the outcomes of each pair's two members."""
        second, first = _columns(self.table, outcome, baseline, None, "pair")
        if control_position([first.name, second.name], self.control) == 0:
            first, second = second, first
        columns, weights, exclusions = self._cases([first, second])
        both, note = self._with_both_outcomes(end_to_end(*columns))
        members = [
            Labels(labels.name, codes, both.levels)
            for labels, codes in zip(columns, np.split(both.codes, 2), strict=True)
        ]
        raw = _crossed(members, weights, exclusions.noting(*note))
        return as_pairs(raw, self.success, typed=False)

    def _cases(
        self, labels: list[Labels], options: tuple[str, ...] = ("count",)
    ) -> tuple[list[Labels], Integers | None, Exclusions]:
        """The complete rows' labels, and how many cases each row stands for."""
        table, count, used = self.table, self.count, [found.name for found in labels]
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
        keep, exclusions = complete_rows(checked, labels, self.missing, study)
        weights = None
        if count is not None:
            column, rows = named_column("count", count, table), np.flatnonzero(keep)
            refuse_twice([*used, column.name])
            check_same_length(table, column.name, len(column.cells))
            weights = whole_counts(plain_numbers(column)[rows], lambda at: column.where(rows[at]))
        return [found.take(keep) for found in labels], weights, exclusions.noting(*notes)

    def _with_both_outcomes(self, labels: Labels) -> tuple[Labels, tuple[str, ...]]:
        """When every case is alike, add the outcome that never occurred, in its proper place."""
        if len(labels.levels) != 1:
            return labels, ()
        [seen] = labels.levels
        for levels in (self.table.column(labels.name).scale, *OPPOSITES):
            folded = [level.casefold() for level in levels]
            if len(levels) > 1 and seen.casefold() in folded:
                place = folded.index(seen.casefold())
                levels = (*levels[:place], seen, *levels[place + 1 :])
                return replace(labels, codes=np.where(labels.absent, -1, place), levels=levels), ()
        if self.success is None:
            raise HandfulError(
                f'"{labels.name}" is always "{seen}". Name the outcome to count as `success`.'
            )
        if find_level([seen], self.success) is None:
            note = f'"{as_text(self.success)}" never occurs in "{labels.name}": check its spelling.'
            return replace(labels, levels=(seen, as_text(self.success))), (note,)
        return replace(labels, levels=(seen, f"not {seen}")), ()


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


def _counted(labels: Sequence[Labels], weights: Integers | None) -> Integers:
    shape = [len(found.levels) for found in labels]
    check_size(math.prod(shape))
    cells = np.ravel_multi_index(tuple(found.codes for found in labels), shape)
    return np.bincount(cells, weights, math.prod(shape)).astype(np.int64).reshape(shape)


def _crossed(labels: list[Labels], weights: Integers | None, exclusions: Exclusions) -> Crosstab:
    """By block if there are three sets of labels, then by group and by outcome."""
    *blocks, groups, outcomes = (Axis(found.name, found.levels) for found in labels)
    check_levels(groups, "rows")
    check_levels(outcomes, "columns")
    counts = _counted(labels, weights).reshape(-1, len(groups.levels), len(outcomes.levels))
    raw = Crosstab(counts=counts, groups=groups, outcomes=outcomes, exclusions=exclusions)
    return replace(raw, blocks=blocks[0]) if blocks else raw


def _measurement_note(labels: list[Labels]) -> tuple[str, ...]:
    return tuple(
        f'"{found.name}" looks like a measurement, but each value was taken as a category of its '
        "own. To use their sizes, try `compare` or `fit`."
        for found in labels
        if len(found.levels) > 7 and all(map(looks_numeric, found.levels))
    )
