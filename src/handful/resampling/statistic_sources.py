"""From lines of row numbers to the arguments that a statistic is called with."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from handful.core.types import Floats, Integers

_VALUES_SHOWN = 10


@dataclass(frozen=True)
class Resamplable(ABC):
    """Data that can be resampled. Every argument is a copy, which a function may alter."""

    given: Integers
    """The line of row numbers that gives the data as they are."""
    sizes: tuple[int, ...]
    """Of each sample or block, in the things that are drawn: values, pairs, rows or units."""

    @property
    def axis(self) -> int:
        """Along which the rows of a batch run."""
        return -1

    @property
    def stacks(self) -> bool:
        """Whether resamples can be stacked into a batch."""
        return True

    @abstractmethod
    def batch(self, rows: Integers) -> Sequence[Any]:
        """The arguments, with a leading axis for the resamples."""

    def each(self, rows: Integers) -> Sequence[Iterable[Any]]:
        """For each argument, its value in one resample after another."""
        return self.batch(rows)

    def columns(self, line: Integers) -> dict[str, Any]:
        """One resample, by name."""
        return {name: part[0] for name, part in zip("xy", self.batch(line[None]), strict=False)}

    def collapsed(self, line: Integers) -> bool:
        """Whether a resample lacks the variety that statistics such as a correlation need."""
        whole = self.columns(self.given)
        return any(_lost_variety(part, whole[name]) for name, part in self.columns(line).items())

    def show(self, line: Integers) -> str:
        columns = list(self.columns(line).items())[:4]
        return "; ".join(f"{name} = {_listed(values)}" for name, values in columns)

    def conditioning(self) -> float:
        """The largest ratio of size to range in a column: how much rounding can matter."""
        columns = self.columns(self.given).values()
        numbers = [column * 1.0 for column in columns if column.dtype.kind in "fiu"]
        ratios = [abs(part).max() / np.ptp(part) for part in numbers if np.ptp(part) > 0]
        return float(max(ratios, default=1.0))


@dataclass(frozen=True)
class Samples(Resamplable):
    """Independent samples, each in rising order and numbered on from the one before."""

    values: Floats

    @classmethod
    def of(cls, samples: Sequence[Floats]) -> "Samples":
        sizes = tuple(map(len, samples))
        pooled = np.concatenate(samples)
        order = np.lexsort((pooled, np.repeat(np.arange(len(sizes)), sizes)))
        return cls(np.argsort(order), sizes, pooled[order])

    def batch(self, rows: Integers) -> list[Floats]:
        ends = np.cumsum(self.sizes)
        if rows.shape[1] < len(self.values):  # a jackknife has left one out
            ends = (rows[0] < ends[:, None]).sum(axis=1)
        starts = (0, *ends[:-1])
        return [self.values.take(rows[:, a:b]) for a, b in zip(starts, ends, strict=True)]


@dataclass(frozen=True)
class WholePairs(Resamplable):
    """Pairs that are resampled together."""

    pairs: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "WholePairs":
        order = np.lexsort((y, x))
        return cls(np.argsort(order), (len(x),), np.stack([x, y])[:, order])

    def batch(self, rows: Integers) -> list[Floats]:
        return [side.take(rows) for side in self.pairs]


@dataclass(frozen=True)
class ExchangedPairs(Resamplable):
    """Pairs whose members may change places. Pair i is rows 2i and 2i + 1."""

    whole: WholePairs

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "ExchangedPairs":
        return cls(np.arange(2 * len(x)), (2,) * len(x), WholePairs.of(x, y))

    def batch(self, rows: Integers) -> list[Floats]:
        values = self.whole.pairs.T.ravel()
        return [values.take(rows[:, 2 * self.whole.given + side]) for side in (0, 1)]


def _lost_variety(part: Any, whole: Any) -> bool:
    """A column of numbers has become constant, or one of labels or codes has lost a level."""
    left, levels = len(set(part.tolist())), len(set(whole.tolist()))
    codes = whole.dtype.kind != "f" and 2 * levels <= len(whole)
    return left < levels and (left == 1 or codes)


def _listed(values: Any) -> str:
    cells = values[:_VALUES_SHOWN].tolist()
    text = ", ".join(
        f"{cell:.10g}" if isinstance(cell, float) else f"{cell!s:.20}" for cell in cells
    )
    return text + (", ..." if len(values) > _VALUES_SHOWN else "")
