"""One column of cells. Each cell has one meaning, whichever verb asks for it."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans, Floats, Integers
from handful.data.labels import Labels, listing, read_labels
from handful.data.reading import dates, decimals
from handful.data.reading.arrays import as_doubles, packed
from handful.data.reading.cells import (
    DecimalMark,
    as_text,
    is_absent,
    is_value,
    looks_numeric,
    may_be_missing,
    to_number,
    unit_symbol,
)
from handful.data.reading.decimals import Locale
from handful.data.reading.marks import Marks, find_marks
from handful.data.reading.options import CellRules

Kind = Literal["number", "label", "time"]

LARGEST_VALUE = 1e150
"""Squares of anything larger overflow; squares of anything below its inverse vanish."""

_WITH_UNIT = re.compile(r"-?\d[\d.,]* ?[^\W\d_][\w/]{0,7}")
_PAST_A_LIMIT = re.compile("\\s*([<\u2264]|[>\u2265])=?(.*)")
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")  # 007 would not survive as a number


class Censored(NamedTuple):
    """Numbers of which some are known only to lie past a limit, as "<50" does."""

    values: Floats
    """The limit where a value is past one, and NaN where it is missing."""
    below: Booleans
    above: Booleans


@dataclass(frozen=True)
class Column:
    name: str
    cells: Any
    """A sequence of anything, or a NumPy array."""
    row_numbers: Sequence[int]
    order: Sequence[Any] | None = None
    """The levels of a categorical column, in their own order."""
    locale: Locale = field(default_factory=Locale)
    rules: CellRules = field(default_factory=CellRules)
    notes: tuple[str, ...] = ()
    """What was said about the labels of the column from which these rows were taken."""
    coded: bool = False
    """Whether its labels stand for the codes of an SPSS, Stata or SAS file."""

    def where(self, row: int) -> str:
        return f'Row {self.row_numbers[row]} of "{self.name}"'

    def error(self, row: int, problem: str, *remedies: Remedy) -> HandfulError:
        """An error that quotes the cell at this position, and goes on with `problem`."""
        return HandfulError(
            f'{self.where(row)} is "{as_text(self.written[row])[:60]}", {problem}',
            cell=Cell(self.row_numbers[row], self.name),
            remedies=remedies,
        )

    @cached_property
    def kind(self) -> Kind:
        """What most cells hold. One stray word leaves a column numeric, so that it is reported."""
        if self.order is not None:
            return "label"
        if self._dtype_kind in "iufbM":
            return {"b": "label", "M": "time"}.get(self._dtype_kind, "number")  # type: ignore[return-value]
        sample = self.written[:: max(1, len(self.cells) // 500)]
        filled = [cell for cell in sample if not may_be_missing(cell)]
        if len(filled) < len(sample) and self._marks.labels:
            return "label"
        numeric = sum(not isinstance(cell, bool) and looks_numeric(cell) for cell in filled)
        if 0 < numeric < len(filled):  # "<50" is a value beside numbers, but a label beside ">=50"
            numeric = sum(not isinstance(cell, bool) and is_value(cell) for cell in filled)
        if 2 * numeric <= len(filled) < 2 * sum(map(dates.is_time, filled)):
            return "time"
        return "number" if 2 * numeric >= len(filled) else "label"

    @property
    def scale(self) -> tuple[str, ...]:
        """The `order` as text."""
        return tuple(map(as_text, self.order or ()))

    @property
    def labels(self) -> Labels:
        """The categories. A cell that could be read in two ways is an error."""
        self._refuse_doubtful_mark()
        labels = self.provisional_labels
        if labels.doubtful:
            first, second = labels.doubtful[:2]
            raise self.error(
                list(map(as_text, self.written)).index(second),
                f"and {listing([first, second])} each fill a group's share of the rows. Give "
                "`merge_labels=True` if they are one group, or `merge_labels=False` if two.",
                Remedy("They are one group", {"merge_labels": True}),
                Remedy("They are different groups", {"merge_labels": False}),
            )
        return labels

    @cached_property
    def provisional_labels(self) -> Labels:
        """The likeliest categories, for looking over a column that the user has not named."""
        cells, mark = self._present, None
        if self.kind == "time" and self._dtype_kind != "M":
            with suppress(HandfulError):
                cells = self.times.tolist()
        elif self.kind == "number":
            mark = self._decimal_mark
        labels = read_labels(self.name, cells, self.order, self.rules.merge_labels, mark)
        return replace(labels, notes=self.notes + labels.notes)

    @cached_property
    def numbers(self) -> Floats:
        """The values, with NaN for a missing one. Any other non-number is an error."""
        values = self._parse_numbers() if self._plain_numbers is None else self._plain_numbers
        size = max(np.fmax.reduce(values, initial=0.0), -np.fmin.reduce(values, initial=0.0))
        if size > LARGEST_VALUE or 0 < size < 1 / LARGEST_VALUE:
            row = int(np.nanargmax(np.abs(values)))
            advice = "Correct or remove it" if np.isinf(size) else "Use other units"
            raise HandfulError(
                f"{self.where(row)} is {values[row]:g}, which cannot be analysed. {advice}.",
                cell=Cell(self.row_numbers[row], self.name),
            )
        return values

    @cached_property
    def provisional_numbers(self) -> Floats:
        """The likeliest values, with NaN for every cell that is not a number."""
        if self._plain_numbers is not None:
            return self._plain_numbers
        mark = self._decimal_mark or "."
        return np.array([to_number(cell, mark) for cell in self.written], dtype=np.float64)

    @property
    def has_limits(self) -> bool:
        """Whether any cell is like "<50" or ">200"."""
        if self._plain_numbers is not None or self.order is not None:
            return False
        return any(isinstance(cell, str) and _PAST_A_LIMIT.match(cell) for cell in self._counts)

    @cached_property
    def censored(self) -> Censored:
        """The values, where "<50" and ">200" are allowed."""
        found = [_PAST_A_LIMIT.fullmatch(c) if isinstance(c, str) else None for c in self.written]
        found = [past if past and looks_numeric(past[2]) else None for past in found]
        limits = [past[2] if past else cell for past, cell in zip(found, self.written, strict=True)]
        signs = np.array([past[1] if past else "" for past in found], dtype=str)
        below = np.isin(signs, ("<", "\u2264"))
        return Censored(replace(self, cells=limits).numbers, below, (signs != "") & ~below)

    @cached_property
    def times(self) -> Any:
        """Dates and times as an array of datetime64, with NaT for a missing one."""
        if self._dtype_kind == "M":
            return self.cells
        return dates.read_times(self._present, self.rules, self._fault)

    @cached_property
    def days(self) -> Floats:
        """Dates and times as days since the earliest, with NaN for a missing one."""
        return np.asarray((self.times - np.fmin.reduce(self.times)) / np.timedelta64(1, "D"))

    @cached_property
    def settled(self) -> "Column":
        """The column with each cell replaced by its meaning, so that any part reads as the whole.

        Cells that cannot be read stay as they are, for the verb that needs them to report.
        """
        if self._dtype_kind in "iufbmM":
            return self
        with suppress(HandfulError):
            if self.kind == "time":
                return replace(self, cells=self.times)
            if self.kind == "label":
                labels = self.labels
                rules = replace(self.rules, not_missing=labels.levels, merge_labels=False)
                levels: list[Any] = [*labels.levels, None]
                meant = zip(self.written, labels.codes.tolist(), strict=True)
                cells = [levels[code] if isinstance(c, str) or code < 0 else c for c, code in meant]
                return replace(self, cells=cells, rules=rules, notes=labels.notes)
            if not any(isinstance(c, str) and _IDENTIFIER.fullmatch(c) for c in self.cells[:1000]):
                return replace(self, cells=self.numbers)
        with suppress(HandfulError):
            self._refuse_doubtful_mark()
            return replace(self, cells=self._present, locale=Locale(self._decimal_mark))
        return self

    def take(self, rows: Integers, row_numbers: Sequence[int]) -> "Column":
        """These rows, read as if there were no others. A short column ends in missing values."""
        if isinstance(self.cells, np.ndarray) and rows.max(initial=0) < len(self.cells):
            return replace(self, cells=self.cells[rows], row_numbers=row_numbers)
        cells = [self.written[row] if row < len(self.cells) else None for row in rows.tolist()]
        return replace(self, cells=cells, row_numbers=row_numbers)

    def read_by(self, rules: CellRules) -> "Column":
        """The column under these rules, with the cells that `missing_values` lists emptied."""
        column = self if rules == self.rules else replace(self, rules=rules)
        if not rules.missing_values:
            return column
        texts = {mark.casefold() for mark in rules.missing_values}
        codes = {to_number(mark, ".") for mark in rules.missing_values} - {None}
        mark = (self._decimal_mark if codes else None) or "."
        listed = {
            cell
            for cell in self._counts
            if as_text(cell).casefold() in texts
            or (codes and not isinstance(cell, bool) and to_number(cell, mark) in codes)
        }
        if not listed:
            return column
        empty = np.nan if self._dtype_kind in "iuf" else None
        return replace(column, cells=packed([empty if c in listed else c for c in self.written]))

    @property
    def _dtype_kind(self) -> str:
        return self.cells.dtype.kind if isinstance(self.cells, np.ndarray) else "O"

    @cached_property
    def written(self) -> Sequence[Any]:
        """The cells as Python's own values."""
        if self._dtype_kind == "M":
            return self.cells.astype("datetime64[us]").tolist()  # type: ignore[no-any-return]
        if self._dtype_kind == "f":
            return as_doubles(self.cells).tolist()  # type: ignore[no-any-return]
        return self.cells.tolist() if isinstance(self.cells, np.ndarray) else self.cells  # type: ignore[no-any-return]

    @cached_property
    def _counts(self) -> Counter[Any]:
        try:
            return Counter(self.written)
        except TypeError:
            raise HandfulError(f'"{self.name}" holds lists or tables, not values.') from None

    @cached_property
    def _marks(self) -> Marks:
        if self._dtype_kind in "iufbM":
            return Marks()
        return find_marks(self._counts, self.rules.not_missing)

    @cached_property
    def _present(self) -> Sequence[Any]:
        """The cells, with None for each mark of a missing value."""
        missing = self._marks.missing
        return [None if c in missing else c for c in self.written] if missing else self.written

    @cached_property
    def _decimal_mark(self) -> DecimalMark | None:
        if self._plain_numbers is not None:
            return self.locale.stated or "."
        return decimals.decimal_mark(list(self._counts), self.locale)

    @cached_property
    def _plain_numbers(self) -> Floats | None:
        """The usual case, in one NumPy call."""
        if self._dtype_kind in "iufb":
            return as_doubles(self.cells)
        with suppress(TypeError, ValueError):
            "".join(self.written)  # a workbook's cells may be dates or percentages
            if decimals.is_plain(self.written, self.locale):
                cells = ["nan" if cell in ("", "NA") else cell for cell in self.written]
                return None if self.rules.not_missing else np.array(cells, dtype=np.float64)
        return None

    def _parse_numbers(self) -> Floats:
        self._refuse_doubtful_mark()
        distinct = [c for c in self._counts if c not in self._marks.missing and not is_absent(c)]
        mark = self._decimal_mark
        parsed = {cell: to_number(cell, mark or ".") for cell in distinct}
        for cell in distinct:
            if parsed[cell] is None:
                raise self._not_a_number(cell)
            if mark is None and (other := to_number(cell, ",")) != parsed[cell]:
                raise self._fault(
                    cell,
                    f'which could mean {parsed[cell]:g} or {other:g}. Give `decimal` as "." or "," '
                    "to say which.",
                    Remedy(f"It is {parsed[cell]:g}", {"decimal": "."}),
                    Remedy(f"It is {other:g}", {"decimal": ","}),
                )
        symbols = {unit_symbol(cell): cell for cell in distinct if parsed[cell]}
        if len(symbols) > 1:
            first, second = list(symbols.values())[:2]
            row = self.row_numbers[self.written.index(first)]
            raise self._fault(second, f'but row {row} is "{first}". Use one unit throughout.')
        return np.array([parsed.get(cell, np.nan) for cell in self.written], dtype=np.float64)

    def _fault(self, cell: object, problem: str, *remedies: Remedy) -> HandfulError:
        return self.error(self.written.index(cell), problem, *remedies)

    def _as_missing(self, cell: object) -> Remedy:
        marks = [*self.rules.missing_values, as_text(cell)]
        return Remedy(f'"{marks[-1]}" marks a missing value', {"missing_values": marks})

    def _refuse_doubtful_mark(self) -> None:
        if (cell := self._marks.doubtful) is not None:
            labels = [*self.rules.not_missing, as_text(cell)]
            raise self._fault(
                cell,
                "which may mark a missing value or name a group. "
                "List it in `missing_values` or in `not_missing`.",
                self._as_missing(cell),
                Remedy(f'"{labels[-1]}" names a group', {"not_missing": labels}),
            )

    def _not_a_number(self, cell: object) -> HandfulError:
        text, row = as_text(cell), self.written.index(cell)
        remedies = []
        if self.coded:
            advice = "It is a value label: `value_labels=False` reads the codes."
            remedies = [Remedy("Read the codes, not their labels", {"value_labels": False})]
        elif _WITH_UNIT.fullmatch(text):
            advice = "If it ends in a unit, keep only the number, and put the unit in the header."
        elif isinstance(cell, datetime.timedelta | datetime.time):
            advice = "Give durations as numbers in one unit, such as seconds."
        elif self.kind != "number" and cell not in self._marks.labels:
            advice = f"The column holds {'labels' if self.kind == 'label' else 'dates'}."
        elif looks_numeric(cell):
            advice = "Its decimal mark differs from the other cells': use one throughout."
        elif _PAST_A_LIMIT.match(text):
            advice = (
                "Leaving out or replacing a value past a detection limit would bias the answer. "
                'Two analyses use it as it is: `compare` with `measure="rank"`, and '
                '`fit` with `model="lognormal"`.'
            )
        else:
            advice = "Correct it or, if the value is missing, list it in `missing_values`."
            remedies = [self._as_missing(cell)]
            if row == 0 and self.row_numbers[0] > 1:
                advice += " If that row holds units or names, list it in `skip_rows`."
                remedies += [Remedy("That row is not data", {"skip_rows": [self.row_numbers[0]]})]
        return self.error(row, f"not a number. {advice}", *remedies)
