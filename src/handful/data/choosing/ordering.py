"""The `order` of a column's levels, and labels whose order lets them be ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.data.column import Column
from handful.data.expression import Variable, named_in, split_formula
from handful.data.labels import Labels, find_level, level_position, listing, refuse_twice
from handful.data.reading.arrays import Unordered
from handful.data.reading.cells import as_text, looks_numeric
from handful.data.table import Table


def in_stated_order(table: Table, order: object, texts: Sequence[str]) -> Table:
    """`texts` are the formula or columns of the call, among which the levels are looked for."""
    if isinstance(order, Mapping):
        stated = [(table.column(name), _words(levels)) for name, levels in order.items()]
    elif len(words := _words(order)) and all(_names_its_column(w, table) for w in words):
        parts = (word.partition(":") for word in words)
        stated = [(table.column(name), [rest]) for name, _, rest in parts]
    else:
        columns = _holders(table, words, texts)
        if not columns and all(table.find(word) for word in _split(words, table.names)):
            names = tuple(table.column(word).name for word in _split(words, table.names))
            return replace(table, sample_order=names)
        stated = [(column, words) for column in columns or _likeliest(table, words, texts)]
    return table.with_columns(_ordered(column, words) for column, words in stated)


def _words(order: object) -> list[str]:
    order = [order] if isinstance(order, int | float) else order
    if isinstance(order, set) or not (isinstance(order, str) or np.iterable(order)):
        raise HandfulError(f'`order` is a list of levels, such as ["WT", "KO"], not {order!r:.60}.')
    words = [order] if isinstance(order, str) else list(map(as_text, order))
    if not words:
        raise HandfulError("`order` lists no levels.")
    return words


def _names_its_column(word: str, table: Table) -> bool:
    """As in "pain: none < mild < severe"."""
    name, _, levels = word.partition(":")
    return ("<" in levels or "," in levels) and table.find(name) is not None


def _split(words: list[str], known: Sequence[str]) -> list[str]:
    """One word may hold the whole list: "WT,KO" or "none < mild"."""
    if len(words) > 1 or words[0] in known:
        return words
    return [part.strip() for part in words[0].split("," if "," in words[0] else "<")]


def _places(column: Column, words: list[str]) -> list[int | None]:
    """Where each word stands among the column's levels."""
    levels = column.provisional_labels.levels
    return [find_level(levels, word) for word in _split(words, levels)]


def _fits(column: Column, words: list[str]) -> bool:
    """Every word is a level, or every level is listed, as a scale with an unused step would be."""
    places, count = set(_places(column, words)), len(column.provisional_labels.levels)
    return None not in places or 1 < count == len(places) - 1


def _candidates(table: Table, texts: Sequence[str]) -> list[Column]:
    """The columns that the call names, those after the ~ first; or with a ".", all of labels."""
    sides = [side for text in texts for side in split_formula(text, table)[::-1] if side]
    names = dict.fromkeys(name for side in sides for name in named_in(side, table))
    unnamed = [c for c in table.columns if c.kind == "label" and c.name not in names]
    return [*map(table.column, names), *(unnamed if "." in sides or not sides else ())]


def _holders(table: Table, words: list[str], texts: Sequence[str]) -> list[Column]:
    found = [column for column in _candidates(table, texts) if _fits(column, words)]
    # Measurements may hold 1 and 2 by chance, so of numeric columns only the likeliest is taken.
    numeric = min(found, key=lambda column: len(column.provisional_labels.levels), default=None)
    return [column for column in found if column.kind == "label"] or ([numeric] if numeric else [])


def _likeliest(table: Table, words: list[str], texts: Sequence[str]) -> list[Column]:
    """The column that was probably meant, so that the refusal can list its levels."""
    if not (columns := _candidates(table, texts)):
        raise HandfulError(f"`order` lists {listing(words)}, which are no groups of these data.")
    return [min(columns, key=lambda c: (c.kind != "label", _places(c, words).count(None)))]


def _ordered(column: Column, words: list[str]) -> Column:
    """The listed levels first, then any others as they were."""
    levels, places = column.provisional_labels.levels, _places(column, words)
    if not _fits(column, words):
        level_position(levels, _split(words, levels)[places.index(None)], "order")
    listed = zip(_split(words, levels), places, strict=True)
    first = [word if place is None else levels[place] for word, place in listed]
    refuse_twice(first, '`order` lists "{}" twice.')
    order = StatedOrder([*first, *(level for level in levels if level not in first)])
    order.complete = len(first) == len(order)
    return replace(column, order=order)


class StatedOrder(list[str]):
    """Levels as `order` gave them. Only when it listed them all do they form a scale."""

    complete = True


def has_order(values: Any) -> bool:
    """Of a Series. Categories that pandas calls unordered follow the alphabet: no guide."""
    dtype = getattr(values, "dtype", None)
    return getattr(dtype, "ordered", type(dtype).__name__ == "Enum") is True


def is_ordinal(column: Column) -> bool:
    """Whether a column holds words with an order of their own."""
    if column.order is None or all(map(looks_numeric, column.order)):
        return False
    if isinstance(column.order, StatedOrder):
        return column.order.complete
    return not isinstance(column.order, Unordered)


def places_of(labels: Labels, scale: Sequence[str] = ()) -> Variable:
    """Ordered labels as 1, 2, 3, ... along `scale`, which by default is their own levels."""
    places = [level_position(scale or labels.levels, level, "order") + 1 for level in labels.levels]
    return Variable(labels.name, np.array([*places, np.nan])[labels.codes])
