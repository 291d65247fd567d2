"""Counts in categories, each beside the share that a theory gives it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from handful.core.design import Columns, Exclusions, side_by_side
from handful.core.errors import HandfulError
from handful.core.notes import Note
from handful.core.options import check_number, check_several
from handful.core.types import Floats, Integers
from handful.data.labels import level_position, listing
from handful.data.reading.cells import as_text
from handful.data.table import column_of
from handful.families.counts.design.designs import MAX_LEVELS, Axis, OneWay
from handful.families.counts.design.orientation import plain_numbers, whole_counts
from handful.families.counts.design.tally import Tally

_ROUNDING = 0.005  # how far a share written with two decimals may be off


@dataclass(frozen=True, kw_only=True, eq=False)
class Categories(OneWay):
    kind = "shares of categories"
    heading = "category"

    shares: Floats

    @property
    def expected(self) -> Floats:
        return self.n * self.shares

    @property
    def title(self) -> str:
        subject = self.outcomes.name or f"{len(self.counts)} categories"
        return f"{subject} against the expected shares"

    def overview(self) -> Columns:
        name, levels = self.outcomes
        columns = self.counts, self.expected, self.counts / self.n, self.shares
        return side_by_side(
            [name or self.heading, "count", "expected count", "share", "expected share"],
            [levels, *(column.tolist() for column in columns)],
        )


def is_shares(null: object) -> bool:
    return isinstance(null, Mapping | list | tuple) or getattr(null, "ndim", 0) > 0


def is_typed(counts: Any, null: Any) -> bool:
    """Whether these are counts, one for each share, rather than each case's outcome."""
    if isinstance(counts, Mapping):
        return True
    if not is_shares(counts):
        return False
    named = (_by_name(counts) or {"": 0}).keys() <= (_by_name(null) or {}).keys()
    fits = null is None or named or len(counts) == len(null)
    return fits and column_of(counts, "counts").kind == "number"


def typed_categories(counts: Any, null: Any) -> Categories:
    """From a list of counts, or from a dict or Series that names them."""
    named = _by_name(counts)
    column = column_of(counts if named is None else list(named.values()), "counts")
    numbered = (f"category {place}" for place in range(1, len(column.cells) + 1))
    null = [1] * len(column.cells) if null is None else null
    levels = tuple(named or _by_name(null) or numbered)
    found = whole_counts(plain_numbers(column), lambda place: f'The count of "{levels[place]}"')
    return _with_shares(found, Axis("", levels), null, Exclusions())


def counted_categories(cases: Tally, outcome: str, null: Any) -> Categories:
    labels, counts, exclusions = cases.categories(outcome)
    column, levels = cases.table.column(labels.name), labels.levels
    if null is None:
        null = [1] * max(len(levels), len(column.order or ()))
    if column.kind == "number" and len(cases.table) == len(null) and counts.max() == 1:
        raise HandfulError(
            f'"{labels.name}" seems to hold counts. Name the column of categories instead, and '
            f'give `count` as "{labels.name}".'
        )
    if _by_name(null) is None:
        scale, met = column.scale, list(dict.fromkeys(labels.codes.tolist()))
        if len(scale) == len(null) and set(levels) < set(scale):
            counts, levels = _spread(counts, [scale.index(name) for name in levels], scale), scale
        elif column.order is None and _order_matters(met, null):
            # With a row for each category, the file is itself a list, as `null` is.
            if is_list := len(labels.codes) == len(levels) < counts.sum():
                counts, levels = counts[met], tuple(levels[code] for code in met)
            if is_list or column.kind == "label":
                exclusions = exclusions.noting(_order_note(levels, null, is_list))
    return _with_shares(counts, Axis(labels.name, levels), null, exclusions)


def _order_matters(met: list[int], null: Any) -> bool:
    """Whether the categories would get other shares in the order in which the rows meet them."""
    return len(met) == len(null) and [list(null)[code] for code in met] != list(null)


def _order_note(levels: tuple[str, ...], null: Any, by_row: bool) -> Note:
    pairs = ", ".join(f"{name} {share}" for name, share in zip(levels, null, strict=True))
    how = "the order of their rows" if by_row else "sorted order"
    advice = "If they belong otherwise, list the categories in `order`."
    return Note(f"The shares went to the categories in {how}: {pairs}. {advice}", "order")


def _by_name(values: Any) -> dict[str, Any] | None:
    numbered = type(getattr(values, "index", None)).__name__ == "RangeIndex"
    if numbered or not hasattr(values, "items"):
        return None
    return {as_text(name): value for name, value in values.items()}


def _spread(counts: Integers, places: list[int], levels: tuple[str, ...]) -> Integers:
    return np.bincount(places, counts, len(levels)).astype(np.int64)


def _with_shares(counts: Integers, outcomes: Axis, null: Any, exclusions: Exclusions) -> Categories:
    name, levels = outcomes
    if (named := _by_name(null)) is not None:
        null, listed = list(named.values()), tuple(named)
        try:
            places = [level_position(listed, level, "null") for level in levels]
        except HandfulError:
            raise HandfulError(
                f"`null` gives shares for {listing(listed)}, but the categories are "
                f"{listing(levels)}. Give each a share, or leave out its rows with `where`."
            ) from None
        counts, levels = _spread(counts, places, listed), listed
    shares = np.array(check_several("null", list(null), partial(check_number, above=0), MAX_LEVELS))
    if len(shares) != len(levels) or len(shares) < 2:
        raise HandfulError(
            f"`null` needs a share for each of two or more categories. It has {len(shares)}, and "
            f"the categories are {listing(levels)}. List any that never occurred in `order`."
        )
    if shares.max() < 1 and abs(shares.sum() - 1) > _ROUNDING * len(shares):
        raise HandfulError(
            f"The shares in `null` add up to {shares.sum():.6g}. Give shares that add up to 1, or "
            "a ratio such as 9, 3, 3, 1."
        )
    shares, outcomes = shares / shares.sum(), Axis(name, levels)
    return Categories(counts=counts, shares=shares, outcomes=outcomes, exclusions=exclusions)
