"""What a statistic does over many samples."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from handful.core.deferred import pd
from handful.core.display import Displayable
from handful.core.plain import plain
from handful.core.types import Booleans, Floats

_RUN = 100


class Intervals(NamedTuple):
    """Each sample's interval. Both ends are NaN where it had none, which counts as a miss."""

    low: Floats
    high: Floats
    missed: Booleans

    def first(self) -> "Intervals":
        """As many as are shown."""
        return Intervals._make(column[:_RUN] for column in self)


class RunningMean(NamedTuple):
    """The mean of the first 1, 2, 3, ... values drawn."""

    values: Floats
    margins: Floats
    """Chebyshev's bound: how far from the true mean each may stray, at the confidence level.
    Infinite if the population has no SD."""

    def checkpoints(self) -> dict[str, Any]:
        counts = [count for count in (1, 10, 100, 1000, 10_000) if count <= len(self.values)]
        places = np.array(counts) - 1
        return {"n": counts, "mean": self.values[places], "margin": self.margins[places]}


@dataclass(frozen=True, kw_only=True, eq=False)
class Sampling:
    """The sampling distribution at one sample size."""

    n: int
    mean: float
    standard_error: float
    """The SD of the statistic from sample to sample."""
    quantiles: dict[str, float]
    skewness: float | None
    distance_from_normal: float | None
    """The largest gap between its distribution function and a normal one (Kolmogorov's D)."""
    coverage: float | None = None
    coverage_error: float | None = None
    too_low: float | None = None
    """The share of intervals that lay wholly below the truth."""
    too_high: float | None = None
    statistics: Floats = field(repr=False, compare=False)
    intervals: Intervals | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        arrays = ("statistics", "intervals")
        return {name: plain(value) for name, value in vars(self).items() if name not in arrays}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Simulation(Sampling, Displayable):
    """The sampling distribution at the largest n, with every n in `sizes`."""

    view: ClassVar[str] = "handful.families.teaching"
    __repr__ = Displayable.__repr__

    population: str
    drawn_from: str = field(compare=False)
    """The population as a sentence names it."""
    population_mean: float | None
    population_sd: float | None
    measure: str
    truth: float | None
    """The population's own value of the measure, if it has one that is known."""
    sizes: tuple[Sampling, ...]
    running_mean: RunningMean
    method: str | None
    method_title: str | None
    confidence_level: float | None
    n_resamples: int
    seed: int
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The summaries and the first hundred intervals. `to_frame` has every sample."""
        listed = self.intervals and self.intervals.first()
        shortened = {"running_mean": self.running_mean.checkpoints(), "intervals": listed}
        return dict(plain(self._public_fields() | shortened))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each simulated sample."""
        frames = [
            pd.DataFrame(
                {"n": size.n, "statistic": size.statistics}
                | ({} if size.intervals is None else size.intervals._asdict())
            )
            for size in self.sizes
        ]
        return pd.concat(frames, ignore_index=True)
