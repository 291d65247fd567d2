"""Match the values of each pair, by an id wherever there is one."""

from collections.abc import Sequence

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans, Integers, Missing
from handful.data.exclusions import counted, refuse_incomplete
from handful.data.labels import Labels, abridged, listing
from handful.data.measuring.stack import Stack
from handful.data.structure.identifiers import is_subject_name

_COLUMNS_SEARCHED = 50


def implied_ids(stack: Stack) -> tuple[Labels, tuple[str, ...]]:
    """What pairs the values when `paired` names no id, and for long data a note that says so."""
    if stack.wide:
        lengths = [len(c.cells) for name in stack.groups.levels if (c := stack.table.find(name))]
        if len(lengths) == len(stack.groups.levels):
            check_equal_sizes(stack.groups.levels, lengths)
        return stack.row_labels(), ()
    others = _other_columns(stack)
    named = [name for name in others if is_subject_name(name)]
    found = [ids for name in others if _links_groups(ids := _as_ids(name, stack), stack)]
    found = [ids for ids in found if ids.name in named] or found
    if len({_pairing(ids) for ids in found}) > 1:
        raise HandfulError(
            f"The rows could be paired by any of {listing([ids.name for ids in found])}. "
            "Name the right column as `pair`."
        )
    if found:
        return found[0], (f'Paired by "{found[0].name}". To pair by another column, give `pair`.',)
    if named:
        raise HandfulError(
            f'"{named[0]}" looks like an id, but its values do not occur once in each group. '
            "Name the column that pairs the rows as `pair`, or leave out `paired`."
        )
    return _row_order(stack), (
        "No column identifies the pairs, so they follow the order of the rows within each group. "
        "Check that order, or add an id column and give `pair`.",
    )


def shares_subjects(stack: Stack) -> bool:
    """Whether an id column shows that the groups were measured on the same subjects."""
    named = (name for name in _other_columns(stack) if is_subject_name(name))
    return any(_links_groups(_as_ids(name, stack), stack) for name in named)


def match(
    ids: Labels, groups: Labels, present: Booleans, missing: Missing
) -> tuple[Integers, Exclusions]:
    """The entries of the complete pairs, with a line for each group, and what was left out."""
    refuse_repeats(ids, groups, present)
    entries, lost = by_subject(ids, groups, present, missing, "pair")
    if not entries.size:
        raise HandfulError(f"No {ids.name} has a value for both {listing(groups.levels)}.")
    return entries, lost


def by_subject(
    ids: Labels, groups: Labels, present: Booleans, missing: Missing, noun: str
) -> tuple[Integers, Exclusions]:
    """From long to wide: a line of entries for each group, a column for each id seen in all."""
    entries = np.full((len(groups.levels), len(ids.levels)), -1)
    entries[groups.codes[present], ids.codes[present]] = np.flatnonzero(present)
    complete = (entries >= 0).all(axis=0)
    if not (lost := [ids.levels[code] for code in np.flatnonzero(~complete)]):
        return entries, Exclusions()
    if complete.any():  # if none is, the ids are at fault, which the caller will say
        lacking = groups.levels[entries[:, complete.argmin()].argmin()]
        refuse_incomplete(f'{ids.name} "{lost[0]}" is missing a value for "{lacking}".', missing)
    what = f"{counted(len(lost), noun)} with a missing value ({ids.name} {abridged(lost, 8)})"
    return entries[:, complete], Exclusions(len(lost), (f"Left out {what}.",))


def first_repeat(ids: Labels, groups: Labels, present: Booleans) -> str:
    """Says which id has several values in one group. Empty if none has."""
    cells, counts = np.unique(_cells(ids, groups)[present], return_counts=True)
    for at in np.flatnonzero(counts > 1):
        group, code = divmod(cells[at], len(ids.levels))
        subject = f'{ids.name} "{ids.levels[code]}"'
        return f'{subject} has {counts[at]} values for "{groups.levels[group]}"'
    return ""


def refuse_repeats(ids: Labels, groups: Labels, present: Booleans) -> None:
    """Stop if a pair or subject has several values in one group."""
    if repeat := first_repeat(ids, groups, present):
        name = ids.name
        as_blocks = {"block": name, "pair": None, "paired": False}
        raise HandfulError(
            f"{repeat}, where a pair has one. If these are repeated measurements, "
            f'give `unit` as "{name}" to average them; if different subjects, give `block`.',
            cell=Cell(column=name),
            remedies=(
                Remedy(f"Average the repeats of each {name}", {"unit": name, "pair": name}),
                Remedy("They are different subjects", as_blocks),
            ),
        )


def _as_ids(name: str, stack: Stack) -> Labels:
    return stack.for_each_value(stack.table.column(name).provisional_labels)


def _other_columns(stack: Stack) -> list[str]:
    names = stack.table.names
    used = (stack.outcome, stack.groups.name)
    return [n for n in names[:_COLUMNS_SEARCHED] if n not in used and names.count(n) == 1]


def _links_groups(ids: Labels, stack: Stack) -> bool:
    """Whether no id repeats within a group, and most occur in several."""
    cells = _cells(ids, stack.groups)[~(ids.absent | stack.groups.absent)]
    shared = int(np.count_nonzero(np.bincount(cells % max(len(ids.levels), 1)) > 1))
    return len(np.unique(cells)) == len(cells) and 2 * shared > len(ids.levels) > 1


def _cells(ids: Labels, groups: Labels) -> Integers:
    """One number for each combination of group and id."""
    return groups.codes * len(ids.levels) + ids.codes


def _pairing(ids: Labels) -> bytes:
    """The same for any two columns that pair the rows alike."""
    _, first, inverse = np.unique(ids.codes, return_index=True, return_inverse=True)
    return first[inverse].tobytes()


def _row_order(stack: Stack) -> Labels:
    groups, sizes = stack.groups, stack.groups.sizes.tolist()
    for row in stack.rows[groups.absent]:
        raise HandfulError(f'Row {row} has no "{groups.name}", so order cannot pair the rows.')
    check_equal_sizes(groups.levels, sizes)
    codes = np.empty(len(groups.codes), np.int64)
    codes[groups.members()] = np.arange(sizes[0])
    return Labels("pair", codes, tuple(str(count + 1) for count in range(sizes[0])))


def check_equal_sizes(names: Sequence[str], sizes: list[int]) -> None:
    for name, size in zip(names, sizes, strict=True):
        if size != sizes[0]:
            raise HandfulError(
                f'Pairs need samples of equal length, but "{names[0]}" has {sizes[0]} values and '
                f'"{name}" has {size}. Mark a missing value as such, or pair by an id.'
            )
