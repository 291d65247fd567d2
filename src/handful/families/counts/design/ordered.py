"""Two outcomes in groups that have an order, such as doses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.core.errors import HandfulError
from handful.core.options import check_number, check_several
from handful.core.types import Floats
from handful.data.choosing.ordering import is_ordinal
from handful.data.column import Column
from handful.data.labels import listing
from handful.data.reading.cells import any_number
from handful.data.reading.ordering import shows_order
from handful.families.counts.design.designs import MAX_LEVELS, Crosstab

ORDERED = "two outcomes in ordered groups"

Scale: TypeAlias = dict[str, float]
"""Each group's score, from the lowest group up."""


@dataclass(frozen=True, kw_only=True, eq=False)
class OrderedTable(Crosstab):
    scores: Floats

    @property
    def kind(self) -> str:
        return ORDERED

    def direction(self, ratio: bool) -> str:
        return f"for {self.success}"

    def overview(self) -> Columns:
        (name, groups), *counts = super().overview().items()
        table = np.vstack([self.pooled, self.pooled.sum(axis=0)])
        rates = (table[:, 0] / table.sum(axis=1)).tolist()
        columns = [(name, groups), ("score", [*self.scores.tolist(), None]), *counts]
        return side_by_side(*zip(*columns, ("rate", rates), strict=True))


def scale_of(column: Column) -> Scale:
    """The alphabet is no guide to the order: it puts "high" first."""
    levels = column.labels.levels
    if column.kind == "number":
        values = dict(zip(column.labels.codes.tolist(), column.numbers.tolist(), strict=True))
        return {level: values[code] for code, level in enumerate(levels)}
    if is_ordinal(column):
        return scale_of_labels(column.scale)
    if not shows_order(levels):
        raise HandfulError(
            f'The labels of "{column.name}" do not show their order. List {listing(levels)} in '
            "`order`, lowest first."
        )
    return scale_of_labels(levels)


def scale_of_labels(levels: Sequence[str]) -> Scale:
    """Groups that are numbers are their own scores. Others get 1, 2, 3, ..."""
    own = {level: number for level in levels if (number := any_number(level)) is not None}
    return own if len(own) == len(levels) else {n: at for at, n in enumerate(levels, 1)}


def with_scores(design: Crosstab, scale: Scale, scores: object) -> OrderedTable:
    if design.blocks is not None or design.control is not None or len(design.groups.levels) < 3:
        raise HandfulError(
            "A trend needs three or more independent groups, with no `control`, `block` or pairs. "
            "To allow for other columns, use `fit`."
        )
    if len(design.outcomes.levels) > 2:
        raise HandfulError(
            f"A trend needs two outcomes. Name one of {listing(design.outcomes.levels)} as "
            "`success`, or use `correlate` if they have an order too."
        )
    if scores is not None:
        stated = check_several("scores", scores, check_number, MAX_LEVELS)
        if len(stated) != len(scale):
            raise HandfulError(f"`scores` needs a number for each of {listing(list(scale))}.")
        scale = dict(zip(scale, stated, strict=True))
    own = np.array([scale[level] for level in design.groups.levels], float)
    if not np.ptp(own):
        raise HandfulError("The groups all have one score, so there is no trend. Give `scores`.")
    return OrderedTable(**vars(design), scores=own)
