"""How measurements were collected: one sample, groups, pairs or blocks.

A design holds checked arrays with no missing values, and the words that describe them. Samples
run along the last axis, so that an audit can put thousands of them in one design.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from numbers import Real
from typing import NamedTuple, Self, TypeVar

import numpy as np

from handful.core.calls import WrittenOut
from handful.core.design import Columns, Exclusions, Summarised
from handful.core.errors import HandfulError
from handful.core.options import in_series
from handful.core.types import Floats, Integers
from handful.data.column import LARGEST_VALUE

MAX_GROUPS = 100
Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Summary(WrittenOut):
    """A sample known only by its size, mean and standard deviation (divisor n - 1).

    `sd` may be left out when the verb is given `known_sd`.
    """

    n: int
    mean: float
    sd: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            usable = isinstance(value, Real) and abs(float(value)) < LARGEST_VALUE
            if not usable and not (name == "sd" and value is None):
                raise HandfulError(f"A Summary's {name} must be a finite number, not {value!r}.")
        if self.n < 1 or self.n != int(self.n):
            raise HandfulError(f"A Summary's n must be a whole number above 0, not {self.n!r}.")
        if self.sd is not None and self.sd < 0:
            raise HandfulError(f"A Summary's sd cannot be negative; got {self.sd!r}.")

    @property
    def sem(self) -> float | None:
        """The standard error of the mean."""
        return None if self.sd is None else self.sd / math.sqrt(self.n)


class Replicates(NamedTuple):
    """The rows that were averaged into units, kept for figures."""

    values: Floats
    groups: Integers
    units: Integers


@dataclass(frozen=True, kw_only=True, eq=False)
class BaseDesign:
    """The answers of a `Design` that has no direction, overview or cases of its own."""

    exclusions: Exclusions = field(default_factory=Exclusions)

    def direction(self, ratio: bool) -> str:
        return ""

    def overview(self) -> Columns:
        return {}

    def records(self) -> Columns:
        return {}

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        return iter(())


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurements(BaseDesign):
    """What the designs for a measured outcome share."""

    outcome: str
    labels: tuple[str, ...]
    """The name of each sample, in the order in which they are shown."""
    factor: str | None = None
    """The grouping column, when the data were long."""
    contrasts: tuple[tuple[int, int], ...] = ()
    """The comparisons to report: (i, j) is sample i minus sample j."""
    control: int | None = None
    case_noun: str = "row"
    replicates: Replicates | None = None
    scale: tuple[str, ...] = ()
    """For an outcome of ordered labels, those for which 1, 2, 3, ... stand."""

    @property
    def title(self) -> str:
        if self.factor is not None:
            return f"{self.outcome} by {self.factor}"
        return in_series(self.labels)

    @property
    def sizes(self) -> list[int]:
        """Of each sample."""
        raise NotImplementedError

    @property
    def n(self) -> int:
        return sum(self.sizes)

    @property
    def kind(self) -> str:
        return {1: "one sample", 2: "two groups"}.get(len(self.labels), "several groups")

    def direction(self, ratio: bool) -> str:
        if len(self.labels) != 2:
            return ""
        return difference_name(self.factor, self.labels, self.contrasts[0], ratio)

    def contrast_name(self, first: int, second: int, ratio: bool = False) -> str:
        return f"{self.labels[first]} {'/' if ratio else '-'} {self.labels[second]}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Groups(Measurements):
    """Independent samples: one, two or several."""

    samples: tuple[Floats, ...]
    cases: tuple[Sequence[object], ...]
    """For each sample, the row number or unit behind each value."""

    noun = "value"

    @property
    def sizes(self) -> list[int]:
        return [sample.shape[-1] for sample in self.samples]

    @property
    def x(self) -> Floats:
        """The only sample, or of two the one from which the other is subtracted."""
        return self.samples[self.contrasts[0][0] if self.contrasts else 0]

    @property
    def y(self) -> Floats:
        return self.samples[self.contrasts[0][1]]

    @property
    def in_order(self) -> tuple[Floats, ...]:
        """The samples; of two, the baseline comes second."""
        return (self.x, self.y) if len(self.samples) == 2 else self.samples

    @property
    def compared(self) -> tuple[Floats, ...]:
        """The same, except that pairs become one sample of differences."""
        return self.in_order

    def with_samples(self, samples: Sequence[Floats]) -> Self:
        """The same design with other values, such as logs or simulated ones."""
        return replace(self, samples=tuple(samples))

    def labelled(self) -> Iterator[tuple[str, Floats, Sequence[object]]]:
        return zip(self.labels, self.samples, self.cases, strict=True)

    def logged(self) -> Self:
        return self.with_samples([np.log(sample) for sample in self.samples])

    def ratio_names(self) -> dict[str, str]:
        return {self.contrast_name(*c): self.contrast_name(*c, True) for c in self.contrasts}

    def two_of(self, first: int, second: int) -> Self:
        """The design that compares sample `first` with sample `second`."""
        return replace(
            self,
            labels=(self.labels[first], self.labels[second]),
            samples=(self.samples[first], self.samples[second]),
            cases=(self.cases[first], self.cases[second]),
            contrasts=((0, 1),),
            control=None,
            replicates=None,
        )

    def overview(self) -> Columns:
        return {self.factor or "": self.labels} | sample_columns(self.samples)

    def records(self) -> Columns:
        columns: Columns = {self.case_noun: [case for cases in self.cases for case in cases]}
        if len(self.labels) > 1:
            columns[self.factor or "group"] = np.repeat(self.labels, self.sizes).tolist()
        return columns | {self.outcome: np.concatenate(self.samples).tolist()}

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        for group, cases in enumerate(self.cases):
            where = f" of {self.labels[group]}" if self.factor is None and self.labels[1:] else ""
            for place in range(len(cases) if len(cases) > 1 else 0):
                yield f"{self.case_noun} {cases[place]}{where}", self._without(group, place)

    def _without(self, group: int, place: int) -> Self:
        samples, cases = list(self.samples), list(self.cases)
        samples[group] = np.delete(samples[group], place)
        cases[group] = all_but(cases[group], place)
        return replace(self, samples=tuple(samples), cases=tuple(cases))


@dataclass(frozen=True, kw_only=True, eq=False)
class Pairs(Groups):
    """Two samples whose values line up, case by case."""

    noun = "pair"

    @property
    def compared(self) -> tuple[Floats, ...]:
        return (self.x - self.y,)

    @property
    def kind(self) -> str:
        return "pairs"

    @property
    def n(self) -> int:
        return int(self.x.shape[-1])

    @property
    def title(self) -> str:
        return f"{super().title}, in pairs"

    def records(self) -> Columns:
        values = zip(self.labels, self.samples, strict=True)
        return {self.case_noun: self.cases[0]} | {label: v.tolist() for label, v in values}

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        for place, case in enumerate(self.cases[0] if self.n > 1 else ()):
            yield f"{self.case_noun} {case}", self._without(0, place)._without(1, place)


@dataclass(frozen=True, kw_only=True, eq=False)
class Blocks(Groups):
    """Groups whose values also belong to blocks, in any numbers: a block may lack a group."""

    blocks: tuple[Integers, ...]
    """For each sample, each value's position in `block_labels`."""
    block_labels: tuple[str, ...]
    block_name: str
    repeated: bool = False
    """Whether each block is a subject that was measured repeatedly, rather than a batch."""
    censored: bool = False
    """Whether some values are known only by rank, so that a difference has a sign but no size."""

    @property
    def kind(self) -> str:
        return "two groups in blocks" if len(self.labels) == 2 else "several groups in blocks"

    @property
    def title(self) -> str:
        return f"{super().title}, within each {self.block_name}"

    def stacked(self) -> tuple[Floats, Integers, Integers]:
        """Every value, with its group and its block."""
        groups = np.repeat(np.arange(len(self.blocks)), [len(codes) for codes in self.blocks])
        return np.concatenate(self.samples, axis=-1), groups, np.concatenate(self.blocks)

    def cells(self) -> list[tuple[Floats, Floats]]:
        """The values of x and of y in each block that holds both."""
        x, y = (self._by_block(side) for side in self.contrasts[0])
        return [cell for cell in zip(x, y, strict=True) if all(map(len, cell))]

    def _by_block(self, group: int) -> list[Floats]:
        ends = np.cumsum(np.bincount(self.blocks[group], minlength=len(self.block_labels)))
        return np.split(self.samples[group][np.argsort(self.blocks[group])], ends[:-1])

    def two_of(self, first: int, second: int) -> Self:
        blocks = (self.blocks[first], self.blocks[second])
        return replace(super().two_of(first, second), blocks=blocks)

    def records(self) -> Columns:
        blocks = [self.block_labels[code] for code in np.concatenate(self.blocks)]
        return super().records() | {self.block_name: blocks}

    def _without(self, group: int, place: int) -> Self:
        blocks = list(self.blocks)
        blocks[group] = np.delete(blocks[group], place)
        return replace(super()._without(group, place), blocks=tuple(blocks))


@dataclass(frozen=True, kw_only=True, eq=False)
class Summaries(Measurements, Summarised):
    """Independent samples known only by their summaries."""

    summaries: tuple[Summary, ...]

    @property
    def sizes(self) -> list[int]:
        return [int(summary.n) for summary in self.summaries]

    def overview(self) -> Columns:
        return {"": self.labels} | summary_columns(self.summaries)


def contrasts(count: int, control: int | None, later_first: bool) -> tuple[tuple[int, int], ...]:
    """A formula compares later levels with earlier ones, as a regression does; samples, x - y."""
    if count > MAX_GROUPS:
        raise HandfulError(f"There are {count:,} groups; the limit is {MAX_GROUPS}.")
    if control is not None:
        return tuple((group, control) for group in range(count) if group != control)
    return tuple((j, i) if later_first else (i, j) for i, j in combinations(range(count), 2))


def difference_name(
    factor: str | None, labels: Sequence[str], pair: Sequence[int], ratio: bool
) -> str:
    return (" / " if ratio else " - ").join(level_names(factor, labels, pair))


def level_names(factor: str | None, labels: Sequence[str], pair: Sequence[int]) -> list[str]:
    """Numbered levels take their factor's name: a bare "2 - 1" reads as a sum."""
    numbered = factor is not None and all(label[:1].isdigit() for label in labels)
    return [f"{factor} {labels[at]}" if numbered else labels[at] for at in pair]


def all_but(cases: Sequence[Item], place: int) -> list[Item]:
    return [*cases[:place], *cases[place + 1 :]]


def summary_of(sample: Floats) -> Summary:
    offsets = sample - sample[0]  # so that a constant sample has an SD of exactly 0
    sd = math.sqrt(offsets.var(ddof=1)) if len(sample) > 1 else None
    return Summary(n=len(sample), mean=float(sample[0] + offsets.mean()), sd=sd)


def summary_columns(summaries: Sequence[Summary]) -> Columns:
    return {
        "n": [int(summary.n) for summary in summaries],
        "mean": [float(summary.mean) for summary in summaries],
        "SD": [None if summary.sd is None else float(summary.sd) for summary in summaries],
        "SEM": [summary.sem for summary in summaries],
    }


def sample_columns(samples: Sequence[Floats]) -> Columns:
    medians = [float(np.median(sample)) for sample in samples]
    return summary_columns([summary_of(sample) for sample in samples]) | {"median": medians}
