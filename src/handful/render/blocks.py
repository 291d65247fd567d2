"""The pieces of a display. They hold plain text, which each medium escapes in its own way."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import compress, islice
from typing import Any, NamedTuple, TypeAlias

from handful.render import numbers


class Heading(NamedTuple):
    text: str


class Facts(NamedTuple):
    """Lines of the form "label  value". Those with no value are not shown."""

    rows: Sequence[tuple[str, str]]


class Grid(NamedTuple):
    """A table. Columns of numbers are aligned to the right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    name: str = ""
    """What a paper or a spreadsheet calls it, if it needs no caption on the screen."""
    hidden: int = 0
    """How many further rows were cut."""

    def filled(self) -> "Grid":
        """Without the columns that are blank in every row."""
        kept = [any(row[place] for row in self.rows) for place in range(len(self.header))]
        header, *rows = ([*compress(row, kept)] for row in (self.header, *self.rows))
        return self._replace(header=header, rows=rows)

    def with_columns(self, columns: Mapping[str, Iterable[str]], at: int | None = None) -> "Grid":
        """Add those that are not blank, last or before the column `at`. Spare cells are ignored."""
        place = len(self.header) if at is None else at
        added = [columns, *islice(zip(*columns.values(), strict=False), len(self.rows))]
        header, *rows = (
            [*row[:place], *cells, *row[place:]]
            for row, cells in zip((self.header, *self.rows), added, strict=True)
        )
        return self._replace(header=header, rows=rows).filled()

    def numeric_columns(self) -> list[bool]:
        return [
            place > 0 and all(_starts_as_number(row[place]) for row in self.rows)
            for place in range(len(self.header))
        ]


class Paragraph(NamedTuple):
    text: str
    wrapped: bool = True
    prose: str = ""
    """The same as a paper would write it, where that differs."""


class Preformatted(NamedTuple):
    """Lines whose spacing matters, such as a stem-and-leaf display."""

    lines: Sequence[str]
    caption: str = ""


class Notes(NamedTuple):
    notes: Sequence[str]


Block: TypeAlias = Heading | Facts | Grid | Paragraph | Preformatted | Notes


class Workings(NamedTuple):
    """Blocks that are shown only on request."""

    blocks: Sequence[Block]


Layout: TypeAlias = Sequence[Block | Workings]


def unfolded(layout: Layout, details: bool) -> list[Block]:
    """The blocks that have something to show, with or without the workings."""
    found: list[Block] = []
    for block in layout:
        if isinstance(block, Workings):
            found += unfolded(block.blocks, details) if details else []
        elif isinstance(block, Facts):
            found.append(Facts([row for row in block.rows if row[1]]))
        elif isinstance(block, Grid):
            found += [block, more_rows(block.hidden)]
        else:
            found.append(block)
    return [block for block in found if not is_empty(block)]


_UNCUT = ContextVar("uncut", default=False)


def row_limit(usual: int) -> int:
    """How many rows a long table shows: all of them within `uncut`."""
    return sys.maxsize if _UNCUT.get() else usual


@contextmanager
def uncut() -> Iterator[None]:
    token = _UNCUT.set(True)
    try:
        yield
    finally:
        _UNCUT.reset(token)


def more_rows(hidden: int) -> Paragraph:
    text = f"... and {hidden:,} more: see to_frame(), or write them with --table."
    return Paragraph(text if hidden > 0 else "")


def grid_of(columns: Mapping[str, Sequence[Any]], caption: str = "", name: str = "") -> Grid:
    """A table of text and raw values, each column rounded alike."""
    cells = map(numbers.column, columns.values())
    return Grid(list(columns), list(zip(*cells, strict=True)), caption, name)


def grid_of_rows(rows: Sequence[Mapping[str, Any]], caption: str = "", name: str = "") -> Grid:
    """As `grid_of`, from rows of named cells, and without the columns that none fills."""
    headings = dict.fromkeys(heading for row in rows for heading in row)
    columns = {heading: [row.get(heading) for row in rows] for heading in headings}
    return grid_of(columns, caption, name).filled()


def respelled_block(block: Block, spoken: Callable[[str], str]) -> Block:
    """With the options that its prose names spelled as an interface has them."""
    if isinstance(block, Notes):
        return Notes([spoken(note) for note in block.notes])
    if isinstance(block, Facts):
        return Facts([(label, spoken(value)) for label, value in block.rows])
    return block._replace(text=spoken(block.text)) if isinstance(block, Paragraph) else block


def is_empty(block: Block) -> bool:
    return not (block.rows if isinstance(block, Grid) else block[0])


def _starts_as_number(cell: str) -> bool:
    return not cell[:1].isalpha() or cell.startswith(("inf", "at ", "any"))
