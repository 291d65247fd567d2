"""What every question needs from its data, whatever their shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeAlias

from handful.core.account import Account

Columns: TypeAlias = dict[str, Sequence[Any]]


@dataclass(frozen=True)
class Exclusions:
    """The rows that were left out, and whatever else happened to the data on their way in."""

    dropped: int = 0
    notes: tuple[str, ...] = ()
    dropped_rows: tuple[int, ...] = ()
    account: Account = field(default_factory=Account)
    """The cells of the file that never reached the table."""

    def __add__(self, other: "Exclusions") -> "Exclusions":
        return Exclusions(
            self.dropped + other.dropped,
            tuple(dict.fromkeys(self.notes + other.notes)),
            self.dropped_rows + other.dropped_rows,
            self.account if self.account.lines() else other.account,
        )

    def noting(self, *notes: str) -> "Exclusions":
        return self + Exclusions(notes=notes)


class HasKind(Protocol):
    """All that is needed to choose a method."""

    @property
    def kind(self) -> str:
        """The key under which methods are listed, in words: "two groups", "pairs"."""


class Design(HasKind, Protocol):
    """Checked arrays with no missing values, and the words that describe them."""

    @property
    def title(self) -> str:
        """What was measured: "length by sex"."""

    @property
    def n(self) -> int: ...

    @property
    def exclusions(self) -> Exclusions: ...

    def direction(self, ratio: bool) -> str:
        """Which way an effect runs, as in "male - female", or "" if it has no direction."""

    def overview(self) -> Columns:
        """A small table that summarises the data. May be empty."""

    def records(self) -> Columns:
        """The data as analysed. Empty when only summaries were given."""

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        """Each independent case's name, with the design that lacks it."""


class Summarised:
    """Marks a design that holds summaries only, and so suits only methods that take them."""


def side_by_side(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> Columns:
    """Columns by name. A user's label may repeat a heading, and then gains a space."""
    found: Columns = {}
    for name, column in zip(names, columns, strict=True):
        while name in found:
            name += " "
        found[name] = column
    return found
