"""Named columns, from a file, a dict or a frame. Free of pandas, which is slow to import."""

import os
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias, Unpack

import numpy as np

from handful.core.account import BY_REQUEST, Account, FilledCell, Skipped, row_ranges
from handful.core.design import Exclusions
from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans, Floats, Integers
from handful.data.column import Column, Kind
from handful.data.labels import Labels, grouped, listing
from handful.data.reading import files, layout
from handful.data.reading.arrays import aligned, as_cells
from handful.data.reading.cells import as_text, is_word, tidy
from handful.data.reading.decimals import Locale
from handful.data.reading.grid import CellGrid, Ledger
from handful.data.reading.grouped import Body
from handful.data.reading.labelled import Labelled
from handful.data.reading.options import (
    CELL_RULES,
    FOR_ANY_DATA,
    ReadOptions,
    checked,
    refuse_unused,
    several,
)
from handful.data.reading.records import columns_of
from handful.data.reading.totals import find_summaries, summary_error

Data: TypeAlias = Any
"""A path, a dict of columns, a list of records, or a pandas or polars frame."""


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    row_numbers: Sequence[int]
    """As the user sees them: a file's own row numbers, or positions counted from 1."""
    notes: tuple[str, ...] = ()
    _: KW_ONLY
    totals_allowed: bool = False
    index: Any = None
    """The pandas index of the rows, if the data had one."""
    account: Account = field(default_factory=Account)
    kept_rows: Collection[int] = ()
    """The rows that the user has declared to be observations."""
    with_summaries: "Table | None" = field(default=None, repr=False)
    """The table as it was before its rows of totals or means were skipped, if any were."""
    independent: bool = False
    """The user has said that the rows are independent cases, whatever the columns suggest."""
    counted: bool = False
    """Each row has been repeated as often as its `count` said."""
    marks: Sequence[object] | None = None
    """The `missing_values` given. An empty list says that no number marks a missing value."""
    sample_order: tuple[str, ...] = ()
    """The `order` of wide data, whose groups are columns."""
    source: Any = None
    """The frame or dict whose rows these are, by their numbers, if no cell was changed."""

    @classmethod
    def of(cls, *columns: Column) -> Self:
        """Values that were given one list at a time, and so have no row of totals."""
        rows = range(1, max(len(column.cells) for column in columns) + 1)
        return cls(columns, rows, totals_allowed=True)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def rows(self) -> Integers:
        """The `row_numbers` as an array."""
        rows = self.row_numbers
        return np.arange(rows.start, rows.stop) if isinstance(rows, range) else np.asarray(rows)

    def cases(self, keep: Booleans) -> Sequence[int]:
        """The `row_numbers` of these rows."""
        return self.row_numbers if keep.all() else self.rows[keep].tolist()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, name: object) -> Column | None:
        """The column of this name, in any letter case and spacing if that is unambiguous."""
        text = as_text(name)
        matches = self._by_loose_name.get(_loose(text), [])
        matches = [column for column in matches if column.name == text] or matches
        if len(matches) > 1:
            names = [column.name for column in matches]
            advice = "Rename one" if len(set(names)) == 1 else "Spell it exactly"
            raise HandfulError(f'"{text}" could be any of the columns {listing(names)}. {advice}.')
        return matches[0] if matches else None

    def column(self, name: object) -> Column:
        if (found := self.find(name)) is None:
            raise self._no_column(as_text(name)[:200])
        return found

    def kind(self, name: object) -> Kind:
        return self.column(name).kind

    def numbers(self, name: object) -> Floats:
        """A column's values, with NaN where one is missing. Do not write to the array."""
        column = self.column(name)
        self.refuse_totals()
        return column.numbers

    def labels(self, name: object) -> Labels:
        column = self.column(name)
        self.refuse_totals()
        return column.labels

    @property
    def exclusions(self) -> Exclusions:
        """What happened to the data before any verb saw them."""
        return Exclusions(notes=self.notes, account=self.account)

    def take(self, rows: Integers | Booleans) -> Self:
        """These rows alone, by position or mask. They keep their row numbers and index."""
        self.refuse_totals()
        settled = tuple(column.settled for column in self.columns)
        return replace(self, columns=settled, totals_allowed=True)._select(rows)

    def without(self, names: Collection[str | None]) -> Self:
        return replace(self, columns=tuple(c for c in self.columns if c.name not in names))

    def with_columns(self, changed: Iterable[Column]) -> Self:
        """The table with these in place of the columns of the same names."""
        by_name = {column.name: column for column in changed}
        return replace(self, columns=tuple(by_name.get(c.name, c) for c in self.columns))

    def with_totals(self) -> "Table":
        """This table with its rows of totals, for a caller that expects margins."""
        whole = self.with_summaries
        if whole is None:
            return replace(self, totals_allowed=True)
        return replace(self, **{name: getattr(whole, name) for name in _OF_THE_WHOLE})

    def refuse_totals(self) -> None:
        if not self.totals_allowed and self._summary_error:
            raise self._summary_error

    def _select(self, rows: Integers | Booleans) -> Self:
        given = np.asarray(rows)
        positions = np.flatnonzero(given) if given.dtype == bool else given.astype(np.int64)
        numbers = [self.row_numbers[row] for row in positions.tolist()]
        return replace(
            self,
            columns=tuple(column.take(positions, numbers) for column in self.columns),
            row_numbers=numbers,
            index=None if self.index is None else self.index[positions],
            with_summaries=None,
        )

    @cached_property
    def _summary_error(self) -> HandfulError | None:
        found = find_summaries(self.columns, self.kept_rows)
        if found.rows and found.column:
            return summary_error(found.column, found.rows, "and summarises the rows above it.")
        return found.doubt

    def _no_column(self, text: str) -> HandfulError:
        from difflib import get_close_matches

        message = f'There is no column "{text}".'
        if close := get_close_matches(_loose(text), list(self._by_loose_name), n=1):
            message += f' Did you mean "{self._by_loose_name[close[0]][0].name}"?'
        message += f" The columns are {listing(self.names)}."
        if not self.account.header or (place := self._place_of(text)) is None:
            return HandfulError(message)
        row, leads = place
        message += f" That name is in row {row}: if that row is the header, give `header={row}`."
        remedies = [Remedy(f"Row {row} names the columns", {"header": row})]
        if leads:
            message += " If each row is a group, give `transpose=True`."
            remedies.append(Remedy("Each row is a group", {"transpose": True}))
        return HandfulError(message, cell=Cell(row), remedies=tuple(remedies))

    def _place_of(self, text: str) -> tuple[int, bool] | None:
        """The one row that has this word, and whether the word starts it."""
        found = [
            (number, column is self.columns[0])
            for column in self.columns[:200]
            for number, cell in zip(self.row_numbers[:200], column.cells, strict=False)
            if is_word(cell) and _loose(cell) == _loose(text)
        ]
        skipped = (cell for entry in self.account.skipped for cell in entry.cells)
        found += [(cell.row, False) for cell in skipped if _loose(cell.text) == _loose(text)]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_loose_name(self) -> dict[str, list[Column]]:
        return grouped((_loose(column.name), column) for column in self.columns)


_OF_THE_WHOLE = ("columns", "row_numbers", "notes", "account", "totals_allowed", "with_summaries")


def _loose(name: str) -> str:
    return tidy(unicodedata.normalize("NFKC", name).replace("_", " ")).casefold()


def is_file(data: Data) -> bool:
    """Whether the data are a path or a stream, or were read already."""
    return isinstance(data, str | os.PathLike | Table) or hasattr(data, "read")


def as_table(data: Data, **options: Unpack[ReadOptions]) -> Table:
    """Whatever was given as `data=`, as a table."""
    if isinstance(data, str | os.PathLike) or callable(getattr(data, "read", None)):
        table = read_table(data, **options)
    elif isinstance(data, CellGrid):
        table = _from_grid(data, checked(options))
    else:
        given = checked(options)
        refuse_unused(given, FOR_ANY_DATA, "data that are already a table")
        table = _read_by(_in_memory(data), given)
    if (marks := options.get("missing_values")) is None:
        return table
    return replace(table, marks=[mark for mark in several(marks) if mark != ""])


def read_table(source: files.Source, **options: Unpack[ReadOptions]) -> Table:
    given = checked(options)
    content = files.load(source, given)
    if isinstance(content, CellGrid):
        return _from_grid(content, given)
    refuse_unused(
        given, (*FOR_ANY_DATA, "encoding", "value_labels"), "a file that names its columns"
    )
    if not isinstance(content, Labelled):
        return _read_by(_from_columns(list(content.items())), given)
    table = _from_columns(list(content.columns.items()))
    coded = (c for c in table.columns if content.orders.get(c.name))
    table = table.with_columns(replace(c, order=content.orders[c.name], coded=True) for c in coded)
    return _read_by(replace(table, account=content.account), given)


def _from_grid(grid: CellGrid, options: ReadOptions) -> Table:
    ledger = Ledger(list(grid.notes), [*grid.notes, *grid.remarks])
    head, lines, blocks = layout.find_lines(grid, options, ledger)
    body = layout.as_columns(grid, head, lines, blocks, options, ledger)
    whole = table = _from_body(body, grid, options, ledger)
    found = find_summaries(table.columns, table.kept_rows)
    if found.rows:
        summaries = {table.row_numbers[row] for row in found.rows}
        ledger.skip((line for line in lines if line[0] in summaries), "a summary of other rows")
        ledger.notes.append(
            f"Left out {row_ranges(sorted(summaries))}, with totals or means of the other rows. "
            "To keep a row, list it in `keep_rows`."
        )
        table = table._select(~np.isin(table.row_numbers, list(summaries)))
        lines = [line for line in lines if line[0] not in summaries]
    if not blocks and (stacked := layout.as_grouped(grid, head, lines, options, ledger)):
        if found.doubt:
            raise found.doubt
        return replace(_from_body(stacked, grid, options, ledger), totals_allowed=True)
    ledger.remarks += body.remarks
    return replace(
        table,
        notes=tuple(ledger.notes),
        account=ledger.account(),
        totals_allowed=found.doubt is None,
        with_summaries=whole.with_totals() if found.rows else None,
    )


def _from_body(body: Body, grid: CellGrid, options: ReadOptions, ledger: Ledger) -> Table:
    locale = Locale(options.get("decimal"), grid.separator, body.columns)
    columns = (
        Column(name, cells, body.row_numbers, body.orders.get(name), locale)
        for name, cells in zip(body.names, body.columns, strict=True)
    )
    table = Table(tuple(columns), body.row_numbers, tuple(ledger.notes), account=ledger.account())
    return _read_by(table, options | {"skip_rows": None})


def _read_by(table: Table, options: ReadOptions) -> Table:
    """The table under the options that apply to any data."""
    stated: Any = {name: value for name, value in options.items() if name in CELL_RULES}
    if (decimal := options.get("decimal")) and table.columns[0].locale.stated != decimal:
        columns = (replace(c, locale=replace(c.locale, stated=decimal)) for c in table.columns)
        table = replace(table, columns=tuple(columns))
    if stated:
        columns = (column.read_by(replace(column.rules, **stated)) for column in table.columns)
        table = replace(table, columns=tuple(columns))
    if kept := options.get("keep_rows"):
        table = replace(table, kept_rows=frozenset(kept))
    if unwanted := options.get("skip_rows"):
        table = _without_rows(table, np.isin(table.row_numbers, unwanted))
    return table


def _without_rows(table: Table, unwanted: Booleans) -> Table:
    cells = tuple(
        FilledCell(table.row_numbers[row], position, as_text(column.cells[row]))
        for row in np.flatnonzero(unwanted).tolist()
        for position, column in enumerate(table.columns, 1)
        if row < len(column.cells)
    )
    skipped = (*table.account.skipped, Skipped(BY_REQUEST, cells))
    account = replace(table.account, skipped=skipped) if cells else table.account
    return replace(table._select(~unwanted), account=account)


def _in_memory(data: Data) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        named, index = aligned(list(data.items()))
        table = _from_columns(named)
        indexed = index is not None and len(index) == len(table)
        return replace(table, index=index) if indexed else table
    if type(data).__name__ == "LazyFrame":
        data = data.collect()
    if hasattr(data, "get_columns"):  # polars
        return _from_columns([(series.name, series) for series in data.get_columns()])
    if hasattr(data, "columns") and hasattr(data, "index"):  # pandas
        return _from_frame(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _from_columns([(name, data[name]) for name in data.dtype.names])
    if isinstance(data, list | tuple) and data and all(isinstance(r, Mapping) for r in data):
        return _from_columns(list(columns_of(data).items()))
    if data is None:
        raise HandfulError("Column names and formulas need `data`: a file, a dict or a frame.")
    raise HandfulError(
        "`data` must be a file's path, a dict of columns, or a pandas or polars frame, "
        f"not {type(data).__name__}."
    )


def _from_frame(frame: Any) -> Table:
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    named_index = [(name, frame.index.get_level_values(name)) for name in levels]
    table = replace(_from_columns([*frame.items(), *named_index]), index=frame.index)
    if (reading := getattr(frame, "attrs", {}).get("reading")) is None:
        return table
    # A frame from `read` brings along what was settled, and said, about its file.
    return replace(
        _read_by(table, checked(reading["options"])),
        notes=tuple(reading["notes"]),
        account=Account.from_dict(frame.attrs["account"]),
        totals_allowed=reading["checked_rows"] == len(table),
    )


def _from_columns(named: list[tuple[Any, Any]]) -> Table:
    if not named:
        raise HandfulError("The data have no columns.")
    read = [(as_text(name), *as_cells(values, name)) for name, values in named]
    rows = range(1, max(len(cells) for _, cells, _ in read) + 1)
    columns = (Column(name, cells, rows[: len(cells)], order) for name, cells, order in read)
    return Table(tuple(columns), rows)


def column_of(values: Any, name: str) -> Column:
    """A list, array or Series as a column, called `name` unless it has a name of its own."""
    own_name = getattr(values, "name", None)
    if isinstance(own_name, str) and own_name:
        name = own_name
    cells, order = as_cells(values, name)
    return Column(name, cells, range(1, len(cells) + 1), order)
