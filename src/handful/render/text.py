"""Blocks as plain text."""

import textwrap
import unicodedata
from collections.abc import Sequence

from handful.render.blocks import Block, Facts, Grid, Heading, Notes, Preformatted

WIDTH = 88


def as_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join("\n".join(_lines(block)) for block in blocks)


def printable(text: str) -> str:
    """Text that cannot steer a terminal: control characters are spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _lines(block: Block) -> list[str]:
    if isinstance(block, Heading):
        return [printable(block.text)]
    if isinstance(block, Facts):
        margin = max(_width(printable(label)) for label, _ in block.rows) + 2
        return [
            line
            for label, value in block.rows
            for line in _wrap(value, _pad(printable(label), margin), margin)
        ]
    if isinstance(block, Grid):
        return _wrap(block.caption) + _grid_lines(block)
    if isinstance(block, Preformatted):
        return _wrap(block.caption) + [printable(line) for line in block.lines]
    if isinstance(block, Notes):
        return [line for note in block.notes for line in _wrap(note, "Note: ", 6)]
    return _wrap(block.text) if block.wrapped else [printable(block.text)]


def _wrap(text: str, opening: str = "", margin: int = 0) -> list[str]:
    room = max(WIDTH - margin, 40)
    lines = textwrap.wrap(printable(text), room, break_long_words=False, break_on_hyphens=False)
    return [(" " * margin if place else opening) + line for place, line in enumerate(lines)]


def _grid_lines(grid: Grid) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    layout = list(zip(widths, grid.numeric_columns(), strict=True))
    return [
        "  ".join(_pad(cell, *how) for cell, how in zip(row, layout, strict=True)).rstrip()
        for row in rows
    ]


def _pad(text: str, width: int, right: bool = False) -> str:
    spaces = " " * (width - _width(text))
    return spaces + text if right else text + spaces


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c)
    )
