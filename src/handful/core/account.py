"""What became of a file's cells: each filled one is in the table, or is listed here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

MAX_LISTED = 6
BY_REQUEST = "listed in `skip_rows`"


class FilledCell(NamedTuple):
    """A cell and its place, counted from 1 as a spreadsheet shows it."""

    row: int
    column: int
    text: str

    @property
    def address(self) -> str:
        return f"{column_letters(self.column)}{self.row}"


class Skipped(NamedTuple):
    reason: str
    cells: tuple[FilledCell, ...]
    whole_rows: bool = True

    @property
    def rows(self) -> list[int]:
        return sorted({cell.row for cell in self.cells})

    def __str__(self) -> str:
        if self.whole_rows:
            return f'Skipped {row_ranges(self.rows)} ("{self.cells[0].text[:40]}"): {self.reason}.'
        listed = [f"{cell.address} ({cell.text[:20]})" for cell in self.cells[:MAX_LISTED]]
        more = len(self.cells) - MAX_LISTED
        rest = f" and {more:,} more cells" if more > 0 else ""
        return f"Skipped {', '.join(listed)}{rest}: {self.reason}."


@dataclass(frozen=True)
class Account:
    skipped: tuple[Skipped, ...] = ()
    remarks: tuple[str, ...] = ()
    """How cells were read, where that is not plain from the file."""
    header: tuple[FilledCell, ...] = ()
    """The cells that became names."""

    def lines(self) -> list[str]:
        return [*map(str, self.skipped), *self.remarks]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, which pandas can save with a frame."""
        return {
            "header": [cell._asdict() for cell in self.header],
            "skipped": [
                entry._asdict() | {"rows": entry.rows, "cells": [c._asdict() for c in entry.cells]}
                for entry in self.skipped
            ],
            "remarks": list(self.remarks),
        }

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> "Account":
        def cells(listed: Sequence[Mapping[str, Any]]) -> tuple[FilledCell, ...]:
            return tuple(FilledCell(**cell) for cell in listed)

        skipped = (
            Skipped(s["reason"], cells(s["cells"]), s["whole_rows"]) for s in plain["skipped"]
        )
        return cls(tuple(skipped), tuple(plain["remarks"]), cells(plain["header"]))


def column_letters(number: int) -> str:
    """1 is A and 27 is AA."""
    higher, last = divmod(number - 1, 26)
    return (column_letters(higher) if higher else "") + chr(ord("A") + last)


def row_ranges(rows: Sequence[int]) -> str:
    """Ascending rows in words: "rows 1-40, 43"."""
    runs: list[list[int]] = []
    for row in rows:
        if runs and row <= runs[-1][1] + 1:
            runs[-1][1] = row
        else:
            runs.append([row, row])
    listed = [str(low) if low == high else f"{low}-{high}" for low, high in runs[:MAX_LISTED]]
    more = ", ..." if len(runs) > MAX_LISTED else ""
    return f"{'row' if len(set(rows)) == 1 else 'rows'} {', '.join(listed)}{more}"
