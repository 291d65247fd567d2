"""What methods read from a design, whether it holds values, pairs or summaries."""

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.data.designs import Groups, Pairs, Summaries
from handful.families.means.options import MeansOptions
from handful.numerics.means import Moments, moments
from handful.resampling.statistic_sources import Resamplable, Samples, WholePairs


def single_moments(design: Groups | Summaries) -> Moments:
    """The moments of one sample, or of the differences within pairs."""
    if not isinstance(design, Pairs):
        return moments_of(design)[0]
    x, y = design.x, design.y
    return moments(x - y, (np.abs(x) + np.abs(y)).max(axis=-1))


def moments_of(design: Groups | Summaries) -> list[Moments]:
    """Each sample's moments, in the order of the labels. A Summary with no SD has NaN variance."""
    if isinstance(design, Summaries):
        return [
            Moments(int(s.n), float(s.mean), np.nan if s.sd is None else float(s.sd) ** 2)
            for s in design.summaries
        ]
    return [moments(sample) for sample in design.samples]


def two_moments(design: Groups | Summaries) -> tuple[Moments, Moments]:
    """The moments of x and of y, where the difference is x - y."""
    each, (first, second) = moments_of(design), design.contrasts[0]
    return each[first], each[second]


def check_sizes(design: Groups | Summaries, least: int, purpose: str) -> None:
    """Refuse samples with fewer than `least` values, and summaries with no SD."""
    if isinstance(design, Summaries) and any(s.sd is None and s.n > 1 for s in design.summaries):
        raise HandfulError(f"{purpose} needs the sd of each Summary.")
    for label, size in zip(design.labels, design.sizes, strict=True):
        if size < least and isinstance(design, Pairs):
            raise HandfulError(f"{purpose} needs at least {least} pairs; there is only {size}.")
        if size < least:
            raise HandfulError(
                f'{purpose} needs at least {least} values, but "{label}" has {size}.'
            )


def resampled_samples(design: Groups) -> Resamplable:
    if isinstance(design, Pairs):
        return WholePairs.of(design.x, design.y)
    return Samples.of(design.in_order)


def magnitude(design: Groups) -> float:
    """The size of a typical value, which sets how much rounding a difference inherits."""
    return max(float(np.sort(abs(sample))[len(sample) // 2]) for sample in design.samples)


def quantile_of(options: Options) -> float:
    return MeansOptions.of(options).quantile or 0.5


def quantile_name(quantile: float) -> str:
    return "Median" if quantile == 0.5 else f"{quantile:g} quantile"


def require_spread(design: Groups) -> None:
    for label, sample in zip(design.labels, design.samples, strict=True):
        if not moments(sample).variance > 0:
            raise HandfulError(
                f'Every value of "{label}" is {sample[0]:g}, so its SD is 0 and the population\'s '
                "cannot be bounded. Measure more finely, or collect more data."
            )


def require_ratio_null(options: Options) -> None:
    if options.null is not None and options.null <= 0:
        raise HandfulError(f"For a spread, `null` must be above 0; got {options.null:g}.")
