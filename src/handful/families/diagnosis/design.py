"""Cases whose true class is known, each with a marker or the result of a yes/no test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.core.options import Options
from handful.core.types import Booleans, Floats, Integers
from handful.data.designs import BaseDesign, all_but, sample_columns
from handful.exact.counts.fourfold import Fourfold
from handful.numerics.ranks import doubled_ranks, rounding_noise

MARKER = "a marker"
YES_NO = "a yes/no test"


@dataclass(frozen=True)
class DiagnosisOptions(Options):
    cutoff: float | None = None
    """On the scale of the marker. None chooses one from the data."""
    prevalence: float | None = None


class ScoreTally(NamedTuple):
    """The distinct scores in rising order, and how many diseased and healthy cases have each."""

    scores: Floats
    diseased: Integers
    healthy: Integers

    def positives(self) -> tuple[Integers, Integers]:
        """True and false positives with each score as the cutoff, and then with one above all."""
        true, false = (np.append(counts[::-1].cumsum()[::-1], 0) for counts in self[1:])
        return true, false


@dataclass(frozen=True, kw_only=True, eq=False)
class Cases(BaseDesign):
    values: Floats
    """The marker; for labels, each one's place in `levels`."""
    diseased: Booleans
    marker: str = "marker"
    outcome: str = "disease"
    classes: tuple[str, str] = ("no", "yes")
    """The healthy class, then the diseased."""
    sign: int = 1
    """-1 if lower values point to disease."""
    levels: tuple[str, ...] = ()
    """The labels of a yes/no test, negative first, or of an ordered marker."""
    rows: Sequence[int] = ()

    @property
    def kind(self) -> str:
        return YES_NO if len(self.levels) == 2 else MARKER

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def sizes(self) -> tuple[int, int]:
        """How many are diseased, and how many healthy."""
        diseased = int(np.count_nonzero(self.diseased))
        return diseased, self.n - diseased

    @property
    def title(self) -> str:
        return f"{self.marker} as a test for {self.condition}"

    @property
    def condition(self) -> str:
        return f"{self.outcome} = {self.classes[1]}"

    @property
    def positive(self) -> str:
        """What was taken to point to disease."""
        if self.kind == YES_NO:
            return f"{self.marker} = {self.levels[1]}"
        return f"{'higher' if self.sign > 0 else 'lower'} values of {self.marker}"

    @cached_property
    def ranks(self) -> Integers:
        """Doubled midranks, rising toward disease."""
        return doubled_ranks(self.sign * self.values)

    @cached_property
    def tally(self) -> ScoreTally:
        _, first, places = np.unique(self.ranks, return_index=True, return_inverse=True)
        counts = (np.bincount(places[own], minlength=len(first)) for own in self.members[::-1])
        return ScoreTally(self.sign * self.values[first], *counts)

    @property
    def members(self) -> tuple[Booleans, Booleans]:
        """The healthy cases, then the diseased."""
        return ~self.diseased, self.diseased

    def counts_at(self, cutoff: float) -> Fourfold:
        """True positives among the diseased, and false ones among the healthy."""
        positive = self.sign * (self.values - cutoff) >= -rounding_noise(self.values)
        false, true = (int(np.count_nonzero(positive[own])) for own in self.members)
        return Fourfold(true, self.sizes[0], false, self.sizes[1])

    def overview(self) -> Columns:
        samples = [self.values[own] for own in self.members]
        if self.levels:
            counts = [np.bincount(s.astype(int), minlength=len(self.levels)) for s in samples]
            names = [f"{self.outcome} \\ {self.marker}", *self.levels]
            return side_by_side(names, [self.classes, *np.transpose(counts).tolist()])
        columns = sample_columns(samples)
        return side_by_side([self.outcome, *columns], [self.classes, *columns.values()])

    def records(self) -> Columns:
        shown = np.array(self.levels)[self.values.astype(int)] if self.levels else self.values
        classes = np.array(self.classes)[self.diseased.astype(int)]
        names = ["row", self.outcome, self.marker]
        return side_by_side(names, [self.rows, classes.tolist(), shown.tolist()])

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        diseased, healthy = self.sizes
        for place, row in enumerate(self.rows):
            if (diseased if self.diseased[place] else healthy) > 1:
                values, classes = np.delete(self.values, place), np.delete(self.diseased, place)
                rows = all_but(self.rows, place)
                yield f"row {row}", replace(self, values=values, diseased=classes, rows=rows)
