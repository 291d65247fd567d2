"""Whole rows for a user's function, which gets them back in the form in which they were given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from handful.core.design import Columns
from handful.core.types import Integers
from handful.data.designs import BaseDesign
from handful.data.labels import Labels
from handful.data.row_forms import RowForm


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows(BaseDesign):
    """The design of `bootstrap` and `permute`. Columns are known by their positions."""

    form: RowForm
    names: tuple[str, ...]
    codes: Integers
    """A line for each column: each value's place among that column's distinct values."""
    cases: Sequence[int]
    permuted: tuple[int, ...] = ()
    block: Labels | None = None
    unit: Labels | None = None

    kind = "rows"

    @property
    def n(self) -> int:
        return len(self.cases)

    @property
    def title(self) -> str:
        what = f"{self.n:,} rows"
        if self.permuted:
            what += f", permuting {' and '.join(self.names[i] for i in self.permuted)}"
        if self.unit is not None:
            what += f" in {len(self.unit.levels):,} units of {self.unit.name}"
        return what if self.block is None else f"{what}, within each {self.block.name}"

    def records(self) -> Columns:
        columns = zip(self.names, self.form.arrays(), strict=True)
        return {"row": self.cases} | {name: values.tolist() for name, values in columns}

    def take(self, rows: Integers) -> Self:
        return replace(
            self,
            form=self.form.take(rows),
            codes=self.codes[:, rows],
            cases=[self.cases[row] for row in rows],
            block=self.block and self.block.take(rows),
            unit=self.unit and self.unit.take(rows),
        )

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        unit = self.unit or Labels("row", np.arange(self.n), tuple(map(str, self.cases)))
        for code, level in enumerate(unit.levels):
            yield f"{unit.name} {level}", self.take(np.flatnonzero(unit.codes != code))
