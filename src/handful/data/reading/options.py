"""The options that settle how data are read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal, TypeAlias, TypedDict

from handful.core.errors import HandfulError
from handful.data.reading.cells import DecimalMark, as_text

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]


class ReadOptions(TypedDict, total=False):
    """None stands for an option that was not given."""

    sheet: str | int | None
    encoding: str | None
    separator: str | None
    decimal: DecimalMark | None
    header: int | Sequence[int] | None
    cells: str | None
    transpose: bool | None
    grouped: bool | None
    row_names: bool | None
    skip_rows: Sequence[int] | None
    keep_rows: Sequence[int] | None
    missing_values: Sequence[str | float] | None
    not_missing: Sequence[str] | None
    merge_labels: bool | None
    value_labels: bool | None
    date_order: DateOrder | None
    first_year: int | None


READ_HELP = {
    "sheet": "A workbook's sheet, by name or counted from 1. By default the first with a table.",
    "encoding": "The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252.",
    "separator": 'The character between the cells of a text file, or "tab".',
    "decimal": 'The decimal mark, "." or ",", for a file that does not show which it uses.',
    "header": "The row or rows that name the columns, as a spreadsheet numbers them; 0 for none.",
    "cells": 'Where the table is, with its header, such as "B44:H60".',
    "transpose": "Each row of the file is a variable or a group, and the cases run across.",
    "grouped": "Whether the names across the top are groups, to be stacked into one column.",
    "row_names": "Whether a header that is one cell short lacks its first name, as R writes it.",
    "skip_rows": "Rows to leave out, as a spreadsheet numbers them.",
    "keep_rows": "Rows that are observations, though they look like summaries or notes, or are "
    "starred.",
    "missing_values": 'Further marks for a missing value, such as -999 or "n.d.".',
    "not_missing": 'Labels that look like marks for a missing value, such as "NA" or "null".',
    "merge_labels": "Whether labels that differ only in letter case or spaces are one group.",
    "value_labels": "Whether to read an SPSS, Stata or SAS file's codes as their labels.",
    "date_order": 'The order of day, month and year in dates: "dmy", "mdy" or "ymd".',
    "first_year": "The earliest year that a two-digit year may stand for, such as 1930.",
}


@dataclass(frozen=True)
class CellRules:
    """The options that say what a cell means, wherever the table came from."""

    missing_values: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    merge_labels: bool | None = None
    date_order: DateOrder | None = None
    first_year: int | None = None


CELL_RULES = tuple(field.name for field in fields(CellRules))
FOR_ANY_DATA = (*CELL_RULES, "decimal", "skip_rows", "keep_rows")

_CHOICES = {"decimal": (".", ","), "date_order": ("dmy", "mdy", "ymd")}
_SWITCHES = ("transpose", "grouped", "row_names", "merge_labels", "value_labels")


def checked(options: ReadOptions) -> ReadOptions:
    """The options that were given, with a single value made a tuple where several may stand."""
    given: Any = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in ReadOptions.__annotations__:
            raise HandfulError(f"`{name}` is not an option for reading data.")
        if name in _CHOICES and value not in _CHOICES[name]:
            choices = " or ".join(f'"{choice}"' for choice in _CHOICES[name])
            raise HandfulError(f"`{name}` must be {choices}, not {value!r}.")
        if name in _SWITCHES and value not in (True, False):
            raise HandfulError(f"`{name}` must be True or False, not {value!r}.")
        if name in ("missing_values", "not_missing"):
            given[name] = tuple(filter(None, map(as_text, several(value))))
        elif name in ("header", "skip_rows", "keep_rows"):
            given[name] = tuple(sorted({_whole(item, name) for item in several(value)}))
        elif name == "first_year":
            given[name] = _whole(value, name)
    return given  # type: ignore[no-any-return]


def refuse_unused(options: ReadOptions, usable: Iterable[str], source: str) -> None:
    for name in sorted(options.keys() - set(usable)):
        raise HandfulError(f"`{name}` does not apply to {source}.")


def several(value: Any) -> Iterable[Any]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _whole(value: object, name: str) -> int:
    if isinstance(value, Integral | str | float) and as_text(value).isdecimal():
        return int(as_text(value))
    raise HandfulError(f"`{name}` takes whole numbers, not {value!r}.")
