"""Power by simulation, for any design that can be drawn.

Where a classical test has a formula, the method is run beside it on the same samples and only
their difference is simulated, which takes far fewer samples than its power would.
"""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy import special

from handful.core.question import Question
from handful.core.types import Floats
from handful.resampling import reruns
from handful.resampling.planner import Planner, Power

_STEPS = 5
_SAMPLES = {True: 20_000, False: 1000}
_MAX_VALUES = {True: 400, False: 100}
"""In one simulated data set. Both are by whether the method runs in batches."""


@dataclass(eq=False)
class SimulatedPlanner(Planner):
    classical: ClassVar[tuple[str, str] | None] = None
    """The measure and the method whose exact power is `textbook_power`, if there is one."""
    _powers: dict[tuple[str, int, float], Power] = field(default_factory=dict, init=False)

    @abstractmethod
    def data(self, n: int, effect: float) -> reruns.DataGenerator: ...

    def power(self, n: int, effect: float) -> Power:
        textbook, question = self.textbook_power(n, effect), self.question(n)
        if (question.method.measure, question.method.name) == self.classical:
            return Power(textbook)
        if n <= (largest := self.largest_simulated(question)):
            return self._simulated(question, n, effect)
        # A smaller study with about the same classical power stands in for a large one.
        score = round(_STEPS * float(special.ndtri(min(max(textbook, 1e-6), 1 - 1e-6)))) / _STEPS
        target, sign, matching = float(special.ndtr(score)), -1 if effect < 0 else 1, 0.0
        if target >= self.options.alpha:
            matching = sign * self.textbook_effect(largest, target, sign)
        found = self._simulated(question, largest, matching)
        lost = self.textbook_power(largest, matching) - found.value
        return found._replace(value=min(max(textbook - lost, 0.0), 1.0))

    def largest_simulated(self, question: Question) -> int:
        values = _MAX_VALUES[question.method.batch is not None]
        return max(int(values // sum(self.study.allocation)), 15)

    def _simulated(self, question: Question, n: int, effect: float) -> Power:
        if (key := (question.method.name, n, effect)) not in self._powers:
            count = self.options.n_resamples or _SAMPLES[question.method.batch is not None]
            self._powers[key] = Power.simulated(self._rejections(question, n, effect, count))
        return self._powers[key]

    def _rejections(self, question: Question, n: int, effect: float, count: int) -> Floats:
        """1 or 0 for each data set, with the classical test's verdict as a control variate."""
        asked = [reruns.economical(question)]
        if self.classical is not None:
            asked.append(question.verb.pose(question.design, *self.classical, question.options))
        tests = [each.with_options(confidence_level=None) for each in asked]
        own, *others = (
            answers.reject(self.options.alpha).astype(float)
            for answers in reruns.rerun_each(tests, self.data(n, effect), count)
        )
        if not others or not (other := others[0]).var():
            return own
        slope = float(np.cov(own, other, ddof=0)[0, 1] / other.var())
        return np.asarray(own - slope * (other - self.textbook_power(n, effect)))
