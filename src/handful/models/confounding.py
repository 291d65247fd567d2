"""Simpson's paradox: whether allowing for a block overturns a difference, and if so why.

The check is made on differences of means or rates. Unlike an odds ratio, such a difference
changes on adjustment only if the groups are spread unevenly over the blocks.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from handful.core.options import in_series
from handful.core.types import Booleans, Floats, Integers
from handful.render import numbers

_CLEAR = 2.0  # standard errors at which a reader would believe a difference
_MAX_NAMED = 4


class Cells(NamedTuple):
    """Two groups within blocks: a row for each block and a column for each group."""

    sizes: Floats
    sums: Floats
    squares: float
    """The sum of the squares of all observations."""
    origin: float = 0.0
    """Subtracted from each observation before summing, so that an offset costs no digits."""
    are_rates: bool = False
    effect: float | None = None
    """The adjusted difference, where further groups help to estimate it."""

    def crude(self) -> float:
        first, second = self.sums.sum(axis=0) / self.sizes.sum(axis=0)
        return float(first - second)

    def within(self) -> tuple[Floats, Floats]:
        """The difference in each block that has both groups, and its weight."""
        both = self.sizes.all(axis=1)
        sizes = self.sizes[both]
        means = self.sums[both] / sizes
        return means[:, 0] - means[:, 1], sizes.prod(axis=1) / sizes.sum(axis=1)

    def adjusted(self) -> float:
        """The coefficient of `y ~ block + group`; for rates, Mantel and Haenszel's difference."""
        if self.effect is not None:
            return self.effect
        differences, weights = self.within()
        return float(differences @ weights / weights.sum())

    def crude_error(self) -> float:
        """The crude difference's standard error, were the groups alike."""
        n = self.sizes.sum()
        variance = max(self.squares - self.sums.sum() ** 2 / n, 0.0) / (n - 1)
        return math.sqrt(variance * (1 / self.sizes.sum(axis=0)).sum())

    def adjusted_error(self) -> float:
        sizes = self.sizes.sum(axis=1)
        between = (self.sums.sum(axis=1) ** 2 / sizes.clip(1)).sum()
        variance = max(self.squares - between, 0.0) / (sizes.sum() - np.count_nonzero(sizes))
        return math.sqrt(variance / self.within()[1].sum())

    def is_clear(self) -> bool:
        """Whether a reader would believe the crude or the adjusted difference."""
        sizes = (self.crude(), self.crude_error()), (self.adjusted(), self.adjusted_error())
        return any(abs(size) > _CLEAR * error for size, error in sizes)


def cells_of_values(values: Floats, in_first: Booleans, blocks: Integers) -> Cells:
    """From measurements, whether each is of the first group, and each one's block from 0 up."""
    offsets, places = values - values[0], 2 * blocks + ~in_first
    length = 2 * (int(blocks.max()) + 1)
    sizes = np.bincount(places, minlength=length).reshape(-1, 2).astype(float)
    sums = np.bincount(places, offsets, length).reshape(-1, 2).astype(float)
    return Cells(sizes, sums, float(offsets @ offsets), float(values[0]))


def cells_of_counts(tables: Integers) -> Cells:
    """From a stack of 2 x 2 tables, with groups as rows and success as the first column."""
    sizes, successes = tables.sum(axis=2, dtype=float), tables[:, :, 0].astype(float)
    return Cells(sizes, successes, float(successes.sum()), are_rates=True)


def confounding_note(
    cells: Cells, *, outcome: str, groups: Sequence[str], block: str, levels: Sequence[str]
) -> str | None:
    """Plain words if adjusting reverses the difference or removes most of it; else None."""
    if (verdict := _verdict(cells)) is None:
        return None
    first, second = groups
    overall = cells.sums.sum(axis=0) / cells.sizes.sum(axis=0)
    means = _shown(overall.tolist(), cells)
    return (
        f"Allowing for {block} {verdict}. Overall, the {_noun(cells)} of {outcome} is {means[0]} "
        f"for {first} and {means[1]} for {second}. Within each {block}, {_gap(cells, first)}. "
        f"{_who_went_where(cells, groups, block, levels)} Report the adjusted result, unless the "
        f"group is a cause of {block} and you want its total effect."
    )


def _verdict(cells: Cells) -> str | None:
    differences, _ = cells.within()
    crude, error = cells.crude(), cells.crude_error()
    noise = 1e-9 * error
    if not len(differences) or abs(crude) <= noise:
        return None
    sign = math.copysign(1.0, crude)  # so that the crude difference is positive
    crude, adjusted = sign * crude, sign * cells.adjusted()
    # A small difference changes sign easily: ask that every block agree, or for a real shift.
    unanimous = len(differences) > 1 and (sign * differences).max() < -noise
    if adjusted < -noise and (unanimous or crude - adjusted > error):
        return "reverses the association (Simpson's paradox)"
    if crude > _CLEAR * error and adjusted < crude / 2:
        return f"removes {'' if adjusted < crude / 10 else 'most of '}the association"
    return None


def _gap(cells: Cells, first: str) -> str:
    adjusted = cells.adjusted()
    if abs(adjusted) <= 1e-9 * abs(cells.crude()):
        return "the two are on average the same"
    size = numbers.number(abs(adjusted), 3)
    if cells.are_rates:
        size = f"{numbers.number(100 * abs(adjusted), 2)} points"
    unsure = ", which could be chance" if abs(adjusted) < _CLEAR * cells.adjusted_error() else ""
    return f"it is on average {size} {'higher' if adjusted > 0 else 'lower'} for {first}{unsure}"


def _who_went_where(cells: Cells, groups: Sequence[str], block: str, levels: Sequence[str]) -> str:
    """Split the blocks, from high to low, where the two groups' shares are furthest apart."""
    sizes = cells.sizes.sum(axis=1)
    # Each block's level with the groups' own difference taken out.
    heights = (cells.sums.sum(axis=1) - cells.adjusted() * cells.sizes[:, 0]) / np.maximum(sizes, 1)
    order = np.array([place for place in np.argsort(-heights, kind="stable") if sizes[place]])
    shares = cells.sizes / cells.sizes.sum(axis=0)
    bias = cells.crude() - cells.adjusted()
    lead = np.cumsum(shares[order, 0] - shares[order, 1]) * np.sign(bias)
    cut = int(np.argmax(lead[:-1])) + 1
    high, low = np.sort(order[:cut]), order[cut:]
    means = _shown([cells.sums[part].sum() / sizes[part].sum() for part in (high, low)], cells)
    first, second = (f"{share:.0%}" for share in shares[high].sum(axis=0))
    named = f"{block} {in_series((levels[place] for place in high), 'or')}"
    if len(high) > _MAX_NAMED:
        named = f"{len(high):,} of the {len(order):,} levels of {block}"
    return (
        f"The reason is who went where: {first} of {groups[0]} but {second} of {groups[1]} are in "
        f"{named}, where the {_noun(cells)} is {means[0]}, against {means[1]} elsewhere."
    )


def _noun(cells: Cells) -> str:
    return "rate" if cells.are_rates else "mean"


def _shown(means: list[float], cells: Cells) -> list[str]:
    if cells.are_rates:
        return [numbers.percent(rate, 3) for rate in means]
    return numbers.alike([float(mean + cells.origin) for mean in means], 3)
