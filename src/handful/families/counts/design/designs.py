"""Designs for counts: successes in trials, and tables of groups by outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.core.errors import HandfulError
from handful.core.types import Integers
from handful.data.designs import BaseDesign

MAX_CASES = 10**10
MAX_LEVELS = 100

ONE_PROPORTION = "one proportion"
FOURFOLD = "a 2 x 2 table"
LARGER = "a table larger than 2 x 2"
FOURFOLD_BLOCKS = "2 x 2 tables in blocks"
LARGER_BLOCKS = "larger tables in blocks"
PAIRED = "paired counts"


class Axis(NamedTuple):
    """One side of a table. A typed table's sides may have no name."""

    name: str
    levels: tuple[str, ...]

    def take(self, places: Sequence[int]) -> "Axis":
        return Axis(self.name, tuple(map(self.levels.__getitem__, places)))


SUCCESS_OR_FAILURE = Axis("", ("success", "failure"))


@dataclass(frozen=True, kw_only=True, eq=False)
class OneWay(BaseDesign):
    """One group of independent cases, counted by outcome."""

    heading: ClassVar[str] = "outcome"

    counts: Integers
    outcomes: Axis

    def __post_init__(self) -> None:
        if not self.n:
            raise HandfulError("Every count is 0, so there are no cases.")

    @cached_property
    def n(self) -> int:
        return int(self.counts.sum())

    def records(self) -> Columns:
        name, levels = self.outcomes
        return side_by_side([name or self.heading, "count"], [levels, self.counts.tolist()])

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        for place in np.flatnonzero(self.counts).tolist() if self.n > 1 else ():
            counts = self.counts - (np.arange(len(self.counts)) == place)
            yield f'one "{self.outcomes.levels[place]}"', replace(self, counts=counts)


class Trials(OneWay):
    """Two outcomes, of which the first is success."""

    kind = ONE_PROPORTION

    @classmethod
    def of(cls, successes: int, n: int, outcomes: Axis = SUCCESS_OR_FAILURE) -> Self:
        return cls(counts=np.array([successes, n - successes]), outcomes=outcomes)

    @property
    def successes(self) -> int:
        return int(self.counts[0])

    @property
    def title(self) -> str:
        name, (success, _) = self.outcomes
        share = f"{self.successes:,} of {self.n:,}"
        return f"{name} is {success} in {share}" if name else share


@dataclass(frozen=True, kw_only=True, eq=False)
class Crosstab(BaseDesign):
    """Counts by block, group and outcome.

    Of two groups the first is compared with the second, and of two outcomes the first is success.
    No group is empty, and only a 2 x 2 table may have an outcome that never occurred.
    """

    counts: Integers
    """Always three axes; without blocks the first has length 1."""
    groups: Axis
    outcomes: Axis
    blocks: Axis | None = None
    control: int | None = None
    """Of three or more groups, the one with which each other is compared."""

    @property
    def pooled(self) -> Integers:
        """The table of groups by outcomes, whatever the block."""
        pooled: Integers = self.counts.sum(axis=0)
        return pooled

    @property
    def kind(self) -> str:
        if self.counts.shape[1:] == (2, 2):
            return FOURFOLD if self.blocks is None else FOURFOLD_BLOCKS
        return LARGER if self.blocks is None else LARGER_BLOCKS

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def title(self) -> str:
        within = "" if self.blocks is None else f", within each {self.blocks.name}"
        if self.groups.name and self.outcomes.name:
            return f"{self.outcomes.name} by {self.groups.name}{within}"
        return f"{len(self.groups.levels)} x {len(self.outcomes.levels)} table{within}"

    @property
    def success(self) -> str:
        """The first outcome, in words that stand alone: "survived = yes"."""
        name, levels = self.outcomes
        return f"{name} = {levels[0]}" if name else levels[0]

    def with_groups(self, places: Sequence[int]) -> Self:
        return replace(self, counts=self.counts.take(places, 1), groups=self.groups.take(places))

    def with_outcomes(self, places: Sequence[int]) -> Self:
        outcomes = self.outcomes.take(places)
        return replace(self, counts=self.counts.take(places, 2), outcomes=outcomes)

    def transposed(self) -> Self:
        counts = self.counts.swapaxes(1, 2)
        return replace(self, counts=counts, groups=self.outcomes, outcomes=self.groups)

    def direction(self, ratio: bool) -> str:
        if self.counts.shape[1:] != (2, 2):
            return ""
        first, second = self.groups.levels
        return f"{first} {'/' if ratio else '-'} {second}, for {self.success}"

    def overview(self) -> Columns:
        """The counts with their margins."""
        table = self.pooled
        table = np.vstack([table, table.sum(axis=0)])
        return side_by_side(
            [self.groups.name, *self.outcomes.levels, "total"],
            [[*self.groups.levels, "total"], *table.T.tolist(), table.sum(axis=1).tolist()],
        )

    def records(self) -> Columns:
        places = np.indices(self.counts.shape).reshape(3, -1)
        axes = zip((self.blocks, self.groups, self.outcomes), places, strict=True)
        named = [(axis.name, [axis.levels[i] for i in own]) for axis, own in axes if axis]
        names, columns = zip(*named, ("count", self.counts.ravel().tolist()), strict=True)
        usual = ("block", "group", "outcome", "count")[-len(names) :]
        return side_by_side([own or name for own, name in zip(names, usual, strict=True)], columns)

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        """Cases in one cell are alike, so each cell gives one design."""
        table = self.pooled
        for block, group, outcome in np.argwhere(self.counts).tolist():
            last_of_outcome = table.shape != (2, 2) and table[:, outcome].sum() == 1
            if table[group].sum() > 1 and not last_of_outcome:
                counts = self.counts.copy()
                counts[block, group, outcome] -= 1
                cell = [self.groups.levels[group], self.outcomes.levels[outcome]]
                cell += [self.blocks.levels[block]] if self.blocks else []
                yield f"one case of {', '.join(cell)}", replace(self, counts=counts)


@dataclass(frozen=True, kw_only=True, eq=False)
class PairedTable(Crosstab):
    """Pairs, by the outcome of their first member (rows) and of their second (columns)."""

    @property
    def kind(self) -> str:
        return PAIRED

    @property
    def title(self) -> str:
        return f"{self.groups.name} and {self.outcomes.name}, in pairs"

    def direction(self, ratio: bool) -> str:
        return f"{self.groups.name} / {self.outcomes.name}, for {self.outcomes.levels[0]}"

    def overview(self) -> Columns:
        names = [f"{self.groups.name} \\ {self.outcomes.name}", *self.outcomes.levels, "total"]
        return side_by_side(names, list(super().overview().values()))
