"""Match the values of each pair, by an id wherever there is one."""

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans, Integers, Missing
from handful.data.exclusions import counted, refuse_incomplete
from handful.data.labels import Labels, listing
from handful.data.measuring.stack import Stack
from handful.data.structure.identifiers import is_subject_name

_COLUMNS_SEARCHED = 50


def implied_ids(stack: Stack) -> tuple[Labels, tuple[str, ...]]:
    """What pairs long data when `paired` names no id, and a note that says so."""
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
) -> tuple[Integers, Integers, Exclusions]:
    """The ids of the complete pairs, their entries (a row for each group), and what was dropped."""
    cells = groups.codes * len(ids.levels) + ids.codes
    counts = np.bincount(cells[present], minlength=2 * len(ids.levels)).reshape(2, -1)
    refuse_repeats(ids, groups, present)
    entries = np.zeros(counts.size, np.int64)
    entries[cells[present]] = np.flatnonzero(present)
    complete = counts.all(axis=0)
    lost = [ids.levels[code] for code in np.flatnonzero(~complete)]
    if not complete.any():
        raise HandfulError(f"No {ids.name} has a value for both {listing(groups.levels)}.")
    if lost:
        refuse_incomplete(f'The pair with {ids.name} "{lost[0]}" is missing a value.', missing)
    names = ", ".join(lost[:8]) + (", ..." if len(lost) > 8 else "")
    note = f"Left out {counted(len(lost), 'pair')} with a missing value ({ids.name} {names})."
    exclusions = Exclusions(len(lost), (note,)) if lost else Exclusions()
    return np.flatnonzero(complete), entries.reshape(2, -1)[:, complete], exclusions


def refuse_repeats(ids: Labels, groups: Labels, present: Booleans) -> None:
    """Stop if a pair or subject has several values in one group."""
    cells, counts = np.unique(
        (groups.codes * len(ids.levels) + ids.codes)[present], return_counts=True
    )
    if counts.max(initial=0) > 1:
        first = (counts > 1).argmax()
        group, code = divmod(cells[first], len(ids.levels))
        averaged = {"unit": ids.name, "pair": ids.name}
        raise HandfulError(
            f'{ids.name} "{ids.levels[code]}" has {counts[first]} values for '
            f'"{groups.levels[group]}", where a pair has one. If these are repeated measurements, '
            f'give `unit` as "{ids.name}" to average them; if different subjects, give `block`.',
            cell=Cell(column=ids.name),
            remedies=(
                Remedy(f"Average the repeats of each {ids.name}", averaged),
                Remedy(
                    "They are different subjects",
                    {"block": ids.name, "pair": None, "paired": False},
                ),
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
    cells = _cells(ids, stack)
    shared = int(np.count_nonzero(np.bincount(cells % max(len(ids.levels), 1)) > 1))
    return len(np.unique(cells)) == len(cells) and 2 * shared > len(ids.levels) > 1


def _cells(ids: Labels, stack: Stack) -> Integers:
    """One number for each combination of group and id."""
    known = ~(ids.absent | stack.groups.absent)
    return stack.groups.codes[known] * len(ids.levels) + ids.codes[known]


def _pairing(ids: Labels) -> bytes:
    """The same for any two columns that pair the rows alike."""
    _, first, inverse = np.unique(ids.codes, return_index=True, return_inverse=True)
    return first[inverse].tobytes()


def _row_order(stack: Stack) -> Labels:
    groups = stack.groups
    sizes = np.bincount(groups.codes + 1, minlength=len(groups.levels) + 1)
    if sizes[0]:
        row = stack.rows[groups.absent][0]
        raise HandfulError(f'Row {row} has no "{groups.name}", so order cannot pair the rows.')
    check_equal_sizes(groups.levels, sizes[1:].tolist())
    codes = np.empty(len(groups.codes), np.int64)
    codes[np.argsort(groups.codes, kind="stable")] = np.arange(len(codes)) % sizes[1]
    return Labels("pair", codes, tuple(str(count + 1) for count in range(sizes[1])))


def check_paired_option(paired: object) -> None:
    if not isinstance(paired, bool | np.bool_):
        raise HandfulError(f"`paired` is True or False, not {paired!r:.60}. An id goes in `pair`.")


def check_equal_sizes(names: tuple[str, ...], sizes: list[int]) -> None:
    for name, size in zip(names, sizes, strict=True):
        if size != sizes[0]:
            raise HandfulError(
                f'Pairs need samples of equal length, but "{names[0]}" has {sizes[0]} values and '
                f'"{name}" has {size}. Mark a missing value as such, or pair by an id.'
            )
