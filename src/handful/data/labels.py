"""A column read as categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Integers
from handful.data.reading.cells import DecimalMark, as_text, shown_marks, to_number, unit_symbol
from handful.data.reading.marks import fills_a_group
from handful.data.reading.ordering import natural_order

OPPOSITES = (
    ("0", "1"),
    ("False", "True"),
    ("-", "+"),
    ("no", "yes"),
    ("n", "y"),
    ("absent", "present"),
    ("negative", "positive"),
    ("failure", "success"),
)
"""Ways to write no and yes."""
_GENOTYPE = re.compile(r"(([a-z])[/ ]?\2 ?)+")
Key = TypeVar("Key")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Labels:
    """Each row's position in `levels`, or -1 where the cell is missing."""

    name: str
    codes: Integers
    levels: tuple[str, ...]
    notes: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()
    """Spellings that were joined, but may name different groups."""

    @property
    def absent(self) -> Booleans:
        return self.codes < 0

    @classmethod
    def constant(cls, level: str, count: int) -> "Labels":
        """One group of `count` rows, where no column names any."""
        return cls("", np.zeros(count, np.int64), (level,))

    @property
    def sizes(self) -> Integers:
        """How many rows each level has."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    @property
    def cells(self) -> list[str]:
        """Each row's level, once no row lacks one."""
        return [self.levels[code] for code in self.codes.tolist()]

    def members(self) -> list[Integers]:
        """The rows of each level, once no row lacks one."""
        return np.split(np.argsort(self.codes, kind="stable"), self.sizes.cumsum()[:-1])

    def take(self, rows: Integers | Booleans) -> "Labels":
        """These rows alone, without the levels that no longer occur."""
        taken = Labels(self.name, self.codes[rows], self.levels, self.notes)
        used = np.flatnonzero(taken.sizes)
        return taken if len(used) == len(self.levels) else taken.with_levels(used.tolist())

    def with_levels(self, places: Sequence[int]) -> "Labels":
        """The same rows, with the levels at these places, in this order."""
        renumbered = np.full(len(self.levels) + 1, -1)
        renumbered[places] = np.arange(len(places))
        levels = tuple(self.levels[place] for place in places)
        return Labels(self.name, renumbered[self.codes], levels, self.notes)

    def with_first(self, first: int) -> "Labels":
        return self.with_levels(sorted(range(len(self.levels)), key=lambda at: at != first))

    def sides(self, chosen: int) -> tuple[str, str]:
        """A name for all the other levels together, and then the chosen one."""
        name = self.levels[chosen]
        return self.levels[1 - chosen] if len(self.levels) == 2 else f"not {name}", name

    def holds(self, inner: "Labels") -> bool:
        """Whether each level of `inner` lies within one of these."""
        outer = np.empty(len(inner.levels), dtype=np.int64)
        outer[inner.codes] = self.codes
        return bool((outer[inner.codes] == self.codes).all())

    def position(self, level: object, option: str) -> int:
        """Where the level that an option such as `control` names stands in `levels`."""
        return level_position(self.levels, level, option)


def find_level(levels: Sequence[str], level: object) -> int | None:
    """Where a level stands, in any spelling that is unambiguous."""
    text = as_text(level)
    if text in levels:
        return levels.index(text)
    mark: DecimalMark = "," if shown_marks(levels) == [","] else "."
    wanted = _key(text, "," if shown_marks([text]) == [","] else ".")
    matches = [i for i, known in enumerate(levels) if _key(known, mark) == wanted]
    return matches[0] if len(matches) == 1 else None


def level_position(levels: Sequence[str], level: object, option: str) -> int:
    if (place := find_level(levels, level)) is None:
        raise HandfulError(
            f'`{option}` is "{as_text(level)}", which is not one of {listing(levels)}.'
        )
    return place


def control_position(levels: Sequence[str], control: object) -> int | None:
    return None if control is None else level_position(levels, control, "control")


def find_control(factor: Labels, control: object) -> int | None:
    """Among several factors, a level may be written with its column, as "dose=0"."""
    place = find_level(factor.levels, control)
    bare = str(control).removeprefix(f"{factor.name}=")
    return find_level(factor.levels, bare) if place is None else place


def combination_codes(factors: Sequence[Labels]) -> Integers:
    """Numbers the combinations that occur, in the order of the first factor, then the second."""
    cells: Integers = np.zeros(len(factors[0].codes), np.int64)
    for found in factors:
        cells = np.unique(cells * (len(found.levels) + 1) + found.codes + 1, return_inverse=True)[1]
    return cells


def combinations_of(factors: Sequence[Labels]) -> int:
    """How many combinations occur."""
    return int(combination_codes(factors).max(initial=-1)) + 1


def crossed(name: str, factors: Sequence[Labels], joiner: str) -> Labels:
    """A level for each combination that occurs."""
    codes = combination_codes(factors)
    first = np.unique(codes, return_index=True)[1]
    parts = zip(*(factor.take(first).cells for factor in factors), strict=True)
    return Labels(name, codes, tuple(map(joiner.join, parts)))


def refuse_twice(names: Sequence[str], message: str = '"{}" is named twice.') -> None:
    """The name that repeats takes the place of the braces in the message."""
    if len(set(names)) < len(names):
        raise HandfulError(message.format(Counter(names).most_common(1)[0][0]))


def listing(names: Sequence[object], most: int = 12) -> str:
    """Names in quotes, for a message."""
    return abridged(names, most, lambda name: f'"{str(name)[:60]}"')


def read_labels(
    name: str,
    cells: Sequence[Any],
    order: Sequence[Any] | None = None,
    merge: bool | None = None,
    mark: DecimalMark | None = None,
) -> Labels:
    """Levels in their natural order (or that of `order`), with stray spellings brought together.

    `mark` is the decimal mark of a column of numbers, in which 2 and 2.0 are one level.
    """
    counts = Counter(cells)
    texts = {cell: unicodedata.normalize("NFC", as_text(cell)) for cell in counts}
    spellings: dict[object, Counter[str]] = {}
    for cell, text in texts.items():
        if text:
            key = text if merge is False else _key(text, mark)
            spellings.setdefault(key, Counter())[text] += counts[cell]
    level_of, notes, doubtful = _join_spellings(name, spellings, merge)
    levels = natural_order(set(level_of.values()), mark)
    if order is not None:
        places = {level_of.get(as_text(cell)): place for place, cell in enumerate(order)}
        levels.sort(key=lambda level: places.get(level, len(places)))
    position = {level: code for code, level in enumerate(levels)}
    code_of = {cell: position[level_of[text]] for cell, text in texts.items() if text}
    codes = np.fromiter((code_of.get(cell, -1) for cell in cells), np.int64, len(cells))
    if merge is not False:
        notes += _likely_slips(Labels(name, codes, tuple(levels)))
    return Labels(name, codes, tuple(levels), tuple(notes[:5]), doubtful)


def end_to_end(*columns: Labels) -> Labels:
    """Several columns, one after another, under one list of levels."""
    first = columns[0]
    if all(column.levels == first.levels for column in columns):
        return replace(first, codes=np.concatenate([column.codes for column in columns]))
    levels = read_labels(first.name, [level for column in columns for level in column.levels])
    lookups = np.split(levels.codes, np.cumsum([len(column.levels) for column in columns])[:-1])
    codes = [
        np.append(lookup, -1)[labels.codes] for lookup, labels in zip(lookups, columns, strict=True)
    ]
    return replace(levels, codes=np.concatenate(codes))


def _join_spellings(
    name: str, spellings: dict[object, Counter[str]], merge: bool | None
) -> tuple[dict[str, str], list[str], tuple[str, ...]]:
    """Each spelling's level, the notes on them, and the first spellings that are in doubt."""
    level_of = {text: text for found in spellings.values() for text in found}
    varied = {key: found for key, found in spellings.items() if len(found) > 1}
    sizes = [found.total() for key, found in spellings.items() if key not in varied][:1000]
    notes, doubtful = [], []
    for key, found in varied.items():
        ranked = sorted(found, key=lambda text: (-found[text], text))
        if merge is None and isinstance(key, str) and _case_matters(key, ranked):
            verdict = "kept apart. If they are one group, give `merge_labels=True`"
        else:
            verdict = f'all read as "{ranked[0]}"'
            level_of |= dict.fromkeys(ranked, ranked[0])
            totals = [other.total() for other in varied.values()] if len(varied) < 100 else []
            # Joined, the spellings of one group make a group of the usual size.
            usual = sizes or ([found[ranked[0]]] if len(totals) == 1 else totals)
            whole = isinstance(key, float) and key.is_integer()
            if merge is None and not whole and fills_a_group(found[ranked[1]], usual):
                doubtful.append(tuple(ranked))
        notes.append(f'In column "{name}", {listing(ranked)} were {verdict}.')
    return level_of, notes, doubtful[0] if doubtful else ()


def _case_matters(key: str, spellings: list[str]) -> bool:
    """AA, Aa and aa differ. So do Ab and aB, which no slip of the hand gives."""
    if len({text.replace(" ", "") for text in spellings}) == 1:
        return False
    return bool(_GENOTYPE.fullmatch(key)) or (
        len(key) <= 4 and key.isalpha() and any(re.match("[a-z]+[A-Z]", t) for t in spellings)
    )


def _likely_slips(labels: Labels) -> tuple[str, ...]:
    """Notes for a label seen once that is nearly a common one, as "placebo." or "plcaebo" is."""
    sizes = labels.sizes.tolist()
    if 1 not in sizes or len(sizes) > 100:
        return ()
    from difflib import get_close_matches

    common = [level for level, size in zip(labels.levels, sizes, strict=True) if size > 1]
    return tuple(
        f'In column "{labels.name}", "{level}" occurs once and was taken as a group of its own. '
        f'If it means "{close[0]}", correct it.'
        for level, size in zip(labels.levels, sizes, strict=True)
        if size == 1 and len(level) < 100 and not any(map(str.isdigit, level))  # ids are all alike
        if (close := get_close_matches(level, common, 1, 0.85))
    )


def _key(text: str, mark: DecimalMark | None) -> object:
    """What two spellings of one label have in common."""
    # 1E3 is a well on a plate, and a long code has more digits than a float keeps.
    if mark and len(text) < 16 and not set(text) & set("eE(") and not unit_symbol(text):
        number = to_number(text, mark)
        if number is not None:
            return number
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"(?<!\d) | (?!\d)", "", folded)  # "1 12" is not "11 2"


def abridged(names: Sequence[object], most: int, shown: Callable[[object], str] = str) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shown, names[:most])) + more


def grouped(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    """The items under each key, in the order in which they come."""
    found: dict[Key, list[Item]] = {}
    for key, item in pairs:
        found.setdefault(key, []).append(item)
    return found
