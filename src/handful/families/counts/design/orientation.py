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


def _against_the_rest(raw: Crosstab, success: int) -> Crosstab:
    """Two outcomes: the one at `success`, then all others together."""
    name, levels = raw.outcomes
    if len(levels) == 2:
        return raw.with_outcomes([success, 1 - success])
    chosen = raw.counts[..., success]
    two = np.stack([chosen, raw.counts.sum(axis=-1) - chosen], axis=-1)
    outcomes = Axis(name, (levels[success], f"not {levels[success]}"))
    return replace(raw, counts=two, outcomes=outcomes)


def oriented(raw: Crosstab, success: object, control: object, *, typed: bool) -> Crosstab:
    """Drop what is empty, and put success and the compared group first.

    A `typed` table already has them first. From a formula they are second, as in a regression.
    """
    if success is not None:
        raw = _against_the_rest(raw, level_position(raw.outcomes.levels, success, "success"))
    rows, columns = _filled(raw.counts, (0, 2)), _filled(raw.counts, (0, 1))
    if len(rows) == len(raw.outcomes.levels) == 2:
        columns = [0, 1]  # no events in either of two groups is still a finding
    empty = _left_out(raw.groups, rows, "row") + _left_out(raw.outcomes, columns, "column")
    notes = [f"Left out {listing(empty)}, with no cases."] if empty else []
    if len(columns) == 2 and not typed and success is None:
        columns.reverse()
    baseline = control_position(raw.groups.take(rows).levels, control)
    if len(rows) == 2:
        if baseline == 0 or (baseline is None and not typed):
            rows.reverse()
        baseline = None
    elif baseline is not None and (len(columns) > 2 or raw.blocks):
        raise HandfulError(
            "With three or more groups, `control` needs two outcomes and no `block`. "
            "Name one outcome as `success`, or leave out `control`."
        )
    if raw.blocks is not None:
        blocks = _filled(raw.counts, (1, 2))
        raw = replace(raw, counts=raw.counts[blocks], blocks=raw.blocks.take(blocks))
    design = raw.with_groups(rows).with_outcomes(columns)
    check_levels(design.groups, "rows")
    check_levels(design.outcomes, "columns")
    return replace(design, control=baseline, exclusions=raw.exclusions.noting(*notes))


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
        raw = raw.with_groups([folded[0].index(level) for level in folded[1]])
    if success is None and len(table) > 2:
        raise HandfulError(
            f"Paired counts need two outcomes. Name one of {listing(columns.levels)} as `success`."
        )
    chosen = int(not typed)
    if success is not None:
        chosen = level_position(columns.levels, success, "success")
    two = _against_the_rest(_against_the_rest(raw.transposed(), chosen).transposed(), chosen)
    return PairedTable(
        counts=two.counts,
        groups=Axis(rows.name or "first", two.groups.levels),
        outcomes=Axis(columns.name or "second", two.outcomes.levels),
        exclusions=raw.exclusions,
    )


def _filled(counts: Integers, across: tuple[int, int]) -> list[int]:
    """The places along the remaining axis that have any cases."""
    return list(counts.sum(axis=across).nonzero()[0].tolist())


def _left_out(axis: Axis, kept: list[int], side: str) -> list[str]:
    """The levels that are not `kept`, if enough are."""
    if not kept:
        raise HandfulError("The table has no cases.")
    if len(kept) == 1:
        found = f'only "{axis.levels[kept[0]]}"'
        subject = f'"{axis.name}" has {found}' if axis.name else f"Cases occur in {found}"
        raise HandfulError(
            f"{subject}, and a cross-tabulation needs at least two {side}s. "
            "For a single rate, use `proportion`."
        )
    present = set(kept)
    return [level for place, level in enumerate(axis.levels) if place not in present]
