"""Populations of diseased and healthy cases."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.question import Question
from handful.families.diagnosis.area import area_of
from handful.families.diagnosis.design import YES_NO, Cases
from handful.resampling import reruns
from handful.resampling.populations import Source
from handful.resampling.scenario import HARD_SHAPES, LIKE_YOURS, UNEQUAL, Simulated

_REFERENCE_SIZE = 200_000
_MAX_AREA = 0.98


@dataclass(frozen=True)
class Shifted:
    """The diseased lie `shift` above the healthy. With `threshold`, only passing it is recorded."""

    sizes: tuple[int, int]
    diseased: Source
    healthy: Source
    shift: float = 0.0
    threshold: float | None = None

    @property
    def size(self) -> int:
        return sum(self.sizes)

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        diseased = self.shift + self.diseased.draw(generator, (count, self.sizes[0]))
        values = np.hstack([diseased, self.healthy.draw(generator, (count, self.sizes[1]))])
        return (values if self.threshold is None else 1.0 * (values > self.threshold),)

    def design(self, arrays: reruns.Arrays) -> Cases:
        levels = () if self.threshold is None else ("negative", "positive")
        return Cases(values=arrays[0], diseased=np.arange(self.size) < self.sizes[0], levels=levels)

    def _large_sample(self) -> Cases:
        large = replace(self, sizes=(_REFERENCE_SIZE, _REFERENCE_SIZE))
        return large.design((large.draw(np.random.default_rng(0), 1)[0][0],))

    def with_area(self, area: float) -> "Shifted":
        """The shift at which about this share of the diseased lie above a healthy case."""
        diseased, healthy = replace(self, shift=0.0)._large_sample().values.reshape(2, -1)
        return replace(self, shift=float(np.quantile(healthy - diseased, area)))

    def scenario(self) -> Simulated:
        """The true area comes from a very large sample, which gives it to about 0.001."""
        return Simulated(self, area_of(self._large_sample()), 0.5, replace(self, shift=0.0))


def scenarios(question: Question[Cases]) -> dict[str, Simulated]:
    """Intervals are tried near the area that was found, and tests on classes that are alike."""
    design = question.design
    sizes, normal = design.sizes, HARD_SHAPES["normal"]
    sources = {name: Source.of(shape) for name, shape in HARD_SHAPES.items()}
    if design.kind == YES_NO:
        rates = [(design.values[own].sum() + 0.5) / (own.sum() + 1) for own in design.members]
        false, true = map(normal.quantile, rates)
        own = Shifted(sizes, sources["normal"], sources["normal"], true - false, -false)
        return {LIKE_YOURS: own.scenario()}
    area = float(np.clip(area_of(design), 1 - _MAX_AREA, _MAX_AREA))
    unshifted = {name: Shifted(sizes, source, source) for name, source in sources.items()}
    unshifted[UNEQUAL] = Shifted(sizes, Source.of(normal, 2.0), sources["normal"])
    return {name: alike.with_area(area).scenario() for name, alike in unshifted.items()}
