"""Populations for tolerance limits, which succeed when they hold the share that they promise."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.question import Question
from handful.data.designs import Groups, Summaries, summary_of
from handful.families.means.tolerance.methods import content_of
from handful.resampling.populations import Source
from handful.resampling.reruns import IndependentSamples, blank_design
from handful.resampling.scenario import (
    HARD_SHAPES,
    MAX_N,
    Effort,
    Replication,
    Score,
    Simulated,
    shapes_like,
)

_REFERENCE_SIZE = 1_000_000


@dataclass(frozen=True)
class _Enclosed(Simulated):
    data: IndependentSamples

    def effort(self, question: Question) -> Effort:
        # Data made for one scale would not be a fair trial of a method for the other.
        alike = question.method.ratio == self.data.on_logs
        return Effort(2000, MAX_N, alike or question.method.name == "distribution-free")

    def score(self, question: Question, replication: Replication) -> Score:
        """The share that each pair of limits holds is read from a very large sample."""
        trial = self.trial(question, self.data, replication)
        low, high, _ = trial.answers
        large = replace(self.data, template=blank_design((_REFERENCE_SIZE,)))
        reference = np.sort(large.draw(np.random.default_rng(0), 1)[0], axis=None)
        inside = np.searchsorted(reference, high, "right") - np.searchsorted(reference, low)
        coverage = trial.rate(inside >= content_of(question.options) * _REFERENCE_SIZE)
        return Score(*coverage, unanswered=trial.rate(np.isnan(low))[0], replicates=len(low))


def scenarios(question: Question[Groups | Summaries]) -> dict[str, Simulated]:
    design, on_logs = question.design, question.method.ratio
    if isinstance(design, Groups):
        values = np.log(design.x) if on_logs else design.x
        summary, shapes = summary_of(values), shapes_like(values)
    else:
        summary, shapes = design.summaries[0], HARD_SHAPES
    template, sd = blank_design((design.n,)), summary.sd or 1.0
    return {
        name: _Enclosed(IndependentSamples(template, [source], on_logs), None, None)
        for name, shape in shapes.items()
        for source in [Source.of(shape, sd, summary.mean)]
    }
