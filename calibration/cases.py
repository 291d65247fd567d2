"""A case: one question at one size, and how to draw data for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from handful.resampling import reruns
from handful.resampling.populations import NAMED, Population, Source
from handful.resampling.reruns import Arrays


class Departure(NamedTuple):
    population: Population = NAMED["normal"]
    sd_ratio: float = 1.0
    """The SD where it does most harm, such as in the smallest group, over that elsewhere."""
    drifting: bool = False
    """Whether a subject's errors add up over time, as a random walk."""

    def draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        """Values with a mean of 0 and an SD of 1."""
        return Source.of(self.population).draw(generator, shape)


SHAPES = {
    "normal": Departure(),
    "gamma(4)": Departure(NAMED["gamma"]),
    "t(3)": Departure(NAMED["heavy-tailed"]),
}
UNEQUAL = SHAPES | {"SDs 2:1": Departure(sd_ratio=2.0)}
REPEATED = SHAPES | {"random walk": Departure(drifting=True)}


def by_scenario(result: Any, arrays: Arrays) -> np.ndarray:
    """As `audit` reruns a question whose method has a `batch`."""
    question = result.question
    data = next(iter(question.verb.scenarios(question).values())).data
    return reruns.answer_each(question, data, arrays, np.random.default_rng(0))[2]


@dataclass(frozen=True)
class Case:
    title: str
    size: str
    ask: Callable[..., Any]
    """Calls the verb on one data set's arrays, with any further keywords, and gives the result."""
    draw: Callable[[np.random.Generator, int, Any, float], Arrays]
    """Takes the count of data sets, a condition and an effect. At an effect of 0 the null holds."""
    classical: Mapping[str, Any] = field(default_factory=dict)
    """The keywords that choose the classical method."""
    conditions: Mapping[str, Any] = field(default_factory=lambda: SHAPES)
    """Under the first, which is the classical method's own, power is measured too."""
    replicates: int = 1000
    """For a method that must be asked one data set at a time."""
    fast: Callable[[Any, Arrays], np.ndarray] | None = by_scenario
    """From one result, many data sets' p-values. With none, or no `batch`, `ask` gets each."""
    pvalues: Callable[[Any], Sequence[float | None]] = lambda result: [result.pvalue]
    """Of several, any rejection is a false positive, and the first has the effect."""
    name: Callable[[Any], str] = lambda result: result.method
    comparable: bool = True
    """False when the classical method answers another question, so its power sets no bar."""
    covers: tuple[str, ...] | None = None
    """The verb, design, measure and method, as far as the result does not tell them."""
    limit: str = ""
    """Why the default is known to miss the rule here. Any other miss fails the run."""
    headline: bool = False
    """Whether the README shows it."""
    fast_replicates: int = 20_000


def plus(sizes: Sequence[int]) -> str:
    if len(sizes) > 2 and len(set(sizes)) == 1:
        return f"{len(sizes)} x {sizes[0]}"
    return " + ".join(map(str, sizes))


def draw_groups(
    sizes: Sequence[int], generator: np.random.Generator, count: int, how: Departure, effect: float
) -> Arrays:
    """The second group has the effect, and the first of the smallest has the larger SD."""
    samples = [how.draw(generator, (count, size)) for size in sizes]
    samples[int(np.argmin(sizes))] *= how.sd_ratio
    if how.drifting:
        samples = list(np.cumsum(samples, axis=0))
    samples[min(1, len(sizes) - 1)] += effect
    return tuple(samples)


def draw_quantile(
    n: int, share: float, generator: np.random.Generator, count: int, how: Departure, effect: float
) -> Arrays:
    """One sample, from a population whose quantile at `share` lies `effect` below 0."""
    source = Source.of(how.population).about(how.population.quantile(share))
    return (source.draw(generator, (count, n)) - effect,)


def excludes_zero(result: Any) -> list[float]:
    """Stands for a p-value, where there is only an interval."""
    return [float(result.interval.low <= 0 <= result.interval.high)]
