"""Samples in which all values below the highest limit tie, as do all above the lowest.

This needs no substitution, and stays valid when the limits differ between groups (Helsel 2012).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from handful.core.design import Columns, Exclusions, side_by_side
from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.data.column import Column
from handful.data.designs import Blocks, Groups, Pairs, level_names
from handful.data.exclusions import counted
from handful.data.expression import split_formula
from handful.data.table import Data, as_table, column_of
from handful.numerics.ranks import doubled_ranks


class DetectionLimits(NamedTuple):
    low: float
    high: float
    absorbed: int
    """How many measured values lie past a limit that applied to other rows."""

    def tied(self, values: Floats) -> Floats:
        """Those past a limit share the very next number, which only marks their rank."""
        return np.clip(values, np.nextafter(self.low, -np.inf), np.nextafter(self.high, np.inf))

    def shown(self, value: float) -> float | str:
        if self.low <= value <= self.high:
            return value
        return f"<{self.low:g}" if value < self.low else f">{self.high:g}"


def with_limits_tied(
    samples: Sequence[Any], data: Data
) -> tuple[list[Any], Data, DetectionLimits] | None:
    """The arguments of `compare` with numbers for cells such as "<50"; None if it has none."""
    if data is None:
        columns = [column_of(s, "x") for s in samples if np.iterable(s) and not isinstance(s, str)]
        if len(columns) < len(samples) or (limits := _limits(columns)) is None:
            return None
        return [_numbers(column, limits) for column in columns], None, limits
    table = as_table(data)
    names = [split_formula(text, table)[0] for text in samples if isinstance(text, str)]
    columns = [column for column in map(table.find, names or table.names) if column]
    if len(columns) < len(names) or not any(column.has_limits for column in columns):
        return None
    columns = [c for c in columns if names or c.has_limits or c.kind == "number"]
    limits = _limits(columns)
    assert limits is not None
    tied = table.with_columns(replace(c, cells=_numbers(c, limits)) for c in columns)
    return list(samples), tied, limits


def _limits(columns: list[Column]) -> DetectionLimits | None:
    if not any(column.has_limits for column in columns):
        return None
    values, below, above = map(np.concatenate, zip(*(c.censored for c in columns), strict=True))
    low, high = values[below].max(initial=-math.inf), values[above].min(initial=math.inf)
    if low > high:
        raise HandfulError(
            f'"<{low:g}" and ">{high:g}" overlap, so the values cannot be ranked. `fit` with '
            '`model="lognormal"` can use them.'
        )
    absorbed = ~below & ~above & ((values < low) | (values > high))
    return DetectionLimits(float(low), float(high), int(absorbed.sum()))


def _numbers(column: Column, limits: DetectionLimits) -> Floats:
    values, below, above = column.censored
    return limits.tied(np.where(below, -np.inf, np.where(above, np.inf, values)))


@dataclass(frozen=True, eq=False)
class Limited:
    groups: Groups
    limits: DetectionLimits

    @classmethod
    def of(cls, groups: Groups, limits: DetectionLimits) -> Self:
        if groups.replicates is not None:
            raise HandfulError(
                "Values past a detection limit cannot be averaged within each `unit`. Give one row "
                "for each, such as its median."
            )
        if isinstance(groups, Pairs):
            shared = vars(groups)
            pairs, names = np.arange(groups.n), tuple(map(str, groups.cases[0]))
            groups = Blocks(**shared, blocks=(pairs, pairs), block_labels=names, block_name="pair")
        return cls(replace(groups, censored=True) if isinstance(groups, Blocks) else groups, limits)

    @property
    def kind(self) -> str:
        return self.groups.kind

    @property
    def title(self) -> str:
        return self.groups.title

    @property
    def n(self) -> int:
        return self.groups.n

    @property
    def exclusions(self) -> Exclusions:
        if not self.limits.absorbed:
            return self.groups.exclusions
        note = (
            f"The limits differ, so {counted(self.limits.absorbed, 'measured value')} tied with "
            'those past the strictest. `fit` with `model="lognormal"` keeps each row\'s own limit.'
        )
        return self.groups.exclusions.noting(note)

    def ranked(self) -> Groups:
        ranks = doubled_ranks(np.concatenate(self.groups.samples)) / 2
        return self.groups.with_samples(np.split(ranks, np.cumsum(self.groups.sizes)[:-1]))

    def direction(self, ratio: bool) -> str:
        factor, labels, pair = self.groups.factor, self.groups.labels, self.groups.contrasts[0]
        return " above ".join(level_names(factor, labels, pair)) if len(labels) == 2 else ""

    def overview(self) -> Columns:
        (low, high, _), samples = self.limits, self.groups.samples
        named: list[tuple[str, Sequence[Any]]] = [
            (self.groups.factor or "", self.groups.labels),
            ("n", self.groups.sizes),
        ]
        if low > -math.inf:
            named += [(f"below {low:g}", [int(np.sum(sample < low)) for sample in samples])]
        if high < math.inf:
            named += [(f"above {high:g}", [int(np.sum(sample > high)) for sample in samples])]
        return side_by_side(*zip(*named, ("median", [*map(self._median, samples)]), strict=True))

    def _median(self, sample: Floats) -> str:
        middle = np.sort(sample)[[(len(sample) - 1) // 2, len(sample) // 2]].tolist()
        ends = [self.limits.shown(value) for value in middle]
        if all(isinstance(end, float) for end in ends):
            return f"{sum(middle) / 2:g}"
        return " to ".join(dict.fromkeys(e if isinstance(e, str) else f"{e:g}" for e in ends))

    def records(self) -> Columns:
        records, outcome = self.groups.records(), self.groups.outcome
        return records | {outcome: [self.limits.shown(value) for value in records[outcome]]}

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        return ((name, replace(self, groups=rest)) for name, rest in self.groups.leave_one_out())
