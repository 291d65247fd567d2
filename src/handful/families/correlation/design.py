"""Two variables measured on the same cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self, TypeAlias

import numpy as np

from handful.core.design import Columns
from handful.core.types import Floats
from handful.data.designs import BaseDesign, all_but, summary_columns, summary_of

LabelOrders: TypeAlias = Mapping[str, Sequence[str]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Points(BaseDesign):
    """Cases run along the last axis of `x` and `y`."""

    kind: ClassVar[str] = "two variables"

    x: Floats
    y: Floats
    x_name: str
    y_name: str
    cases: Sequence[object]
    case_noun: str = "row"
    orders: LabelOrders = field(default_factory=dict)
    """For a variable of ordered labels, those for which 1, 2, 3, ... stand."""

    @property
    def title(self) -> str:
        return f"{self.y_name} and {self.x_name}"

    @property
    def n(self) -> int:
        return int(self.x.shape[-1])

    def direction(self, ratio: bool) -> str:
        return "; ".join(f"{name}: {' < '.join(order)}" for name, order in self.orders.items())

    def overview(self) -> Columns:
        summaries = summary_of(self.y), summary_of(self.x)
        return {"": (self.y_name, self.x_name)} | summary_columns(summaries)

    def records(self) -> Columns:
        values = {self.x_name: self.x.tolist(), self.y_name: self.y.tolist()}
        return {self.case_noun: self.cases, **values}

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        for place, case in enumerate(self.cases):
            x, y = np.delete(self.x, place), np.delete(self.y, place)
            kept = all_but(self.cases, place)
            yield f"{self.case_noun} {case}", replace(self, x=x, y=y, cases=kept)
