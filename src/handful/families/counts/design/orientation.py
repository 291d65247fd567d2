"""From counts as they were read to a design: which outcome is success, and who is compared."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats, Integers
from handful.data.column import Column
from handful.data.labels import control_position, level_position, listing
from handful.data.reading.cells import unit_symbol
from handful.data.reading.decimals import Locale
from handful.families.counts.design.designs import (
    MAX_CASES,
    MAX_LEVELS,
    Axis,
    Crosstab,
    PairedTable,
)

_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.])\d{3}")
_ENTER_CASES = "Enter numbers of cases, not shares, percentages or weights"


def whole_counts(values: Floats, where: Callable[[int], str]) -> Integers:
    """The values as counts. `where` names the cell at a position in the flattened array."""
    faults = (
        (np.isnan(values), "Enter its count, or 0 if there were no cases"),
        (values < 0, "A count cannot be negative"),
        (values != np.floor(values), _ENTER_CASES),
        (values > MAX_CASES, f"The limit is {MAX_CASES:,} cases"),
    )
    for wrong, advice in faults:
        if wrong.any():
            place = int(wrong.argmax())
            found = "missing" if np.isnan(values.flat[place]) else f"{values.flat[place]:.15g}"
            raise HandfulError(f"{where(place)} is {found}. {advice}.")
    if (total := values.sum()) > MAX_CASES:
        raise HandfulError(f"The counts add up to {total:,.0f}; the limit is {MAX_CASES:,}.")
    return values.astype(np.int64)


def plain_numbers(column: Column) -> Floats:
    """A column of counts as numbers. One with a sign, such as "75%", may be whole but is none."""
    if isinstance(column.cells, np.ndarray) and column.cells.dtype.kind not in "OU":
        return column.numbers
    texts = [cell.strip() if isinstance(cell, str) else "0" for cell in column.cells]
    distinct = dict.fromkeys(texts)
    for text in filter(unit_symbol, distinct):
        raise HandfulError(f"{column.where(texts.index(text))} is {text[:60]}. {_ENTER_CASES}.")
    marked = [text for text in distinct if "," in text or "." in text]
    if column.locale.stated or not marked or not all(map(_THOUSANDS.fullmatch, marked)):
        return column.numbers
    # A count is whole, so 1,800 is not 1.8. A point may as well belong to a share or a weight.
    if not column.locale.semicolons and all("," in text for text in marked):
        return replace(column, locale=Locale(stated=".")).numbers
    if any(text.isdecimal() for text in distinct) or any(text[-3:] != "000" for text in marked):
        raise HandfulError(
            f"{column.where(texts.index(marked[0]))} is {marked[0]}. If that mark stands for "
            f"thousands, leave it out or give `decimal`. {_ENTER_CASES}."
        )
    return column.numbers


def check_levels(axis: Axis, side: str) -> None:
    if len(axis.levels) > MAX_LEVELS:
        subject = f'"{axis.name}" has {len(axis.levels):,} different values'
        raise HandfulError(
            f"{subject if axis.name else f'The table has {len(axis.levels):,} {side}'}; the limit "
            f"is {MAX_LEVELS}. For measurements, use `compare`, `correlate` or `fit`."
        )


def against_the_rest(counts: Integers, outcomes: Axis, success: int) -> tuple[Integers, Axis]:
    """Two outcomes along the last axis: the one at `success`, then all others together."""
    name, levels = outcomes
    if len(levels) == 2:
        order = [success, 1 - success]
        return counts.take(order, axis=-1), outcomes.take(order)
    chosen = counts[..., success]
    two = np.stack([chosen, counts.sum(axis=-1) - chosen], axis=-1)
    return two, Axis(name, (levels[success], f"not {levels[success]}"))


def oriented(raw: Crosstab, success: object, control: object, *, typed: bool) -> Crosstab:
    """Drop what is empty, and put success and the compared group first.

    A `typed` table already has them first. From a formula they are second, as in a regression.
    """
    counts, groups, outcomes, blocks = raw.counts, raw.groups, raw.outcomes, raw.blocks
    if success is not None:
        chosen = level_position(outcomes.levels, success, "success")
        counts, outcomes = against_the_rest(counts, outcomes, chosen)
    kept_rows, kept_columns = _filled(counts, (0, 2)), _filled(counts, (0, 1))
    if len(kept_rows) < 2:
        raise HandfulError(_too_few(groups.take(kept_rows), "row"))
    if len(kept_rows) == len(outcomes.levels) == 2:
        kept_columns = [0, 1]  # no events in either of two groups is still a finding
    if len(kept_columns) < 2:
        raise HandfulError(_too_few(outcomes.take(kept_columns), "column"))
    exclusions = raw.exclusions
    if empty := _others(groups, kept_rows) + _others(outcomes, kept_columns):
        exclusions = exclusions.noting(f"Left out {listing(empty)}, with no cases.")
    if len(kept_columns) == 2 and not typed and success is None:
        kept_columns.reverse()
    baseline = control_position(groups.take(kept_rows).levels, control)
    if len(kept_rows) == 2:
        if baseline == 0 or (baseline is None and not typed):
            kept_rows.reverse()
        baseline = None
    elif baseline is not None and (len(kept_columns) > 2 or blocks):
        raise HandfulError(
            "With three or more groups, `control` needs two outcomes and no `block`. "
            "Name one outcome as `success`, or leave out `control`."
        )
    if blocks is not None:
        kept_blocks = _filled(counts, (1, 2))
        counts, blocks = counts[kept_blocks], blocks.take(kept_blocks)
    design = Crosstab(
        counts=counts.take(kept_rows, axis=1).take(kept_columns, axis=2),
        groups=groups.take(kept_rows),
        outcomes=outcomes.take(kept_columns),
        blocks=blocks,
        control=baseline,
        exclusions=exclusions,
    )
    check_levels(design.groups, "rows")
    check_levels(design.outcomes, "columns")
    return design


def as_pairs(raw: Crosstab, success: object, *, typed: bool) -> PairedTable:
    """A square table whose rows and columns list the same outcomes, as pairs."""
    table, rows, columns = raw.pooled, raw.groups, raw.outcomes
    if table.shape[0] != table.shape[1] or len(table) < 2 or not np.count_nonzero(table):
        raise HandfulError(
            "A paired table counts pairs by the outcome of one member (rows) and of the other "
            f"(columns), so it is square and not empty; this is {len(table)} x {table.shape[1]}."
        )
    folded = [[level.casefold() for level in axis.levels] for axis in (rows, columns)]
    if sorted(folded[0]) == sorted(folded[1]):
        order = [folded[0].index(level) for level in folded[1]]
        table, rows = table[order], rows.take(order)
    if success is None and len(table) > 2:
        raise HandfulError(
            f"Paired counts need two outcomes. Name one of {listing(columns.levels)} as `success`."
        )
    chosen = int(not typed)
    if success is not None:
        chosen = level_position(columns.levels, success, "success")
    table, columns = against_the_rest(table, columns, chosen)
    table, rows = against_the_rest(table.T, rows, chosen)
    return PairedTable(
        counts=table.T[None],
        groups=Axis(rows.name or "first", rows.levels),
        outcomes=Axis(columns.name or "second", columns.levels),
        exclusions=raw.exclusions,
    )


def _filled(counts: Integers, across: tuple[int, int]) -> list[int]:
    """The places along the remaining axis that have any cases."""
    return list(counts.sum(axis=across).nonzero()[0].tolist())


def _others(axis: Axis, kept: list[int]) -> list[str]:
    present = set(kept)
    return [level for place, level in enumerate(axis.levels) if place not in present]


def _too_few(axis: Axis, side: str) -> str:
    if not axis.levels:
        return "The table has no cases."
    found = f'only "{axis.levels[0]}"'
    subject = f'"{axis.name}" has {found}' if axis.name else f"Cases occur in {found}"
    return (
        f"{subject}, and a cross-tabulation needs at least two {side}s. "
        "For a single rate, use `proportion`."
    )
