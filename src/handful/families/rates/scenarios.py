"""Populations of counts, at the user's exposures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from handful.core.question import Question
from handful.families.rates.design import Rates
from handful.families.rates.dispersion import Residuals
from handful.resampling.populations import overdispersed_counts
from handful.resampling.reruns import Arrays
from handful.resampling.scenario import LIKE_YOURS, Simulated

_SPREADS = {"Poisson": 0.0, "overdispersed": 0.25, "strongly overdispersed": 1.0}
"""The squared coefficient of variation of the subjects' own rates."""


@dataclass(frozen=True)
class Counts:
    template: Rates
    rates: Sequence[float]
    spreads: Sequence[float]

    @property
    def size(self) -> int:
        return self.template.n

    def draw(self, generator: np.random.Generator, count: int) -> Arrays:
        each = zip(self.rates, self.template.exposures, self.spreads, strict=True)
        return tuple(overdispersed_counts(r * t, spread, generator, count) for r, t, spread in each)

    def design(self, arrays: Arrays) -> Rates:
        return replace(self.template, events=arrays)


def scenarios(question: Question[Rates]) -> dict[str, Simulated]:
    """A group with no events is given half of one. Totals cannot show overdispersion."""
    design = question.design
    events, exposures = np.transpose(design.totals)
    rates = np.maximum(events, 0.5) / exposures
    pooled = np.full(len(rates), max(events.sum(), 0.5) / exposures.sum())
    spreads = {LIKE_YOURS: _spread_of(design), **(_SPREADS if design.has_subjects else {})}

    def population(spread: float) -> Simulated:
        own, alike = (Counts(design, r.tolist(), [spread] * len(r)) for r in (rates, pooled))
        if len(rates) == 1:
            return Simulated(own, float(rates[0]), float(rates[0]))
        if len(rates) > 2:
            return Simulated(alike, None, 1.0)
        group, baseline = design.contrasts[0]
        return Simulated(own, float(rates[group] / rates[baseline]), 1.0, alike)

    return {name: population(spread) for name, spread in spreads.items()}


def _spread_of(design: Rates) -> float:
    """By the method of moments."""
    groups = [*map(Residuals.of, design.events, design.exposures)]
    excess = sum(float(group.pearson - group.df) for group in groups)
    return max(excess, 0.0) / max(sum(float(group.mean) for group in groups), 1e-300)
