"""One population to try a method on, and the score that it gets there."""

from abc import ABC, abstractmethod
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from handful.core.question import Question
from handful.core.types import Booleans, Floats
from handful.numerics.draws import simulation_error
from handful.resampling.populations import NAMED, Population, shaped_like
from handful.resampling.reruns import DataGenerator, Reruns, rerun_each

Data = TypeVar("Data")

MAX_N, MAX_N_ONE_BY_ONE = 10_000, 2000

LIKE_YOURS = "like yours"
UNEQUAL = "unequal spread"
HARD_SHAPES: dict[str, Population] = {
    "normal": NAMED["normal"],
    "skewed": NAMED["lognormal"],
    "heavy-tailed": NAMED["heavy-tailed"],
    "tied": NAMED["likert"],
}


class Score(NamedTuple):
    """An error is None when the rate was summed exactly."""

    coverage: float | None = None
    coverage_error: float | None = None
    false_positive_rate: float | None = None
    false_positive_error: float | None = None
    width: float | None = None
    """The median; for a ratio, of the upper limit over the lower."""
    unanswered: float = 0.0
    """The share of data sets with no answer. They count as misses, but not as false positives."""
    replicates: int | None = None


class Effort(NamedTuple):
    """What it takes to try one method."""

    replicates: int
    """How many data sets to draw, unless the user says."""
    max_n: int
    offered: bool
    """Whether to try it beside the user's own method without being asked."""


class Replication(NamedTuple):
    """How many data sets to draw, from which random stream, and who shares the work."""

    number: int
    stream: int
    executor: Executor | None


def shapes_like(values: Floats) -> dict[str, Population]:
    """The shape of these values, if they vary, and then the standard hard ones."""
    return ({LIKE_YOURS: shaped_like(values)} if np.ptp(values) else {}) | HARD_SHAPES


def is_default(question: Question) -> bool:
    method = question.method
    return method.name == question.verb.choose(question.design, method.measure).name


def few_replicates(n: int) -> int:
    """For a method that counts or resamples on each data set."""
    return 500 if n <= 100 else 250 if n <= 400 else 100


class Trial(NamedTuple):
    """Answers on many data sets. With `weights`, these are all the possible ones."""

    answers: Reruns
    weights: Floats | None = None

    def rate(self, happened: Booleans) -> tuple[float, float | None]:
        share = float(np.average(happened, weights=self.weights))
        return share, simulation_error(share, len(happened)) if self.weights is None else None

    def median_width(self, ratio: bool) -> float | None:
        low, high, _ = self.answers
        with np.errstate(all="ignore"):
            widths = high / low if ratio else high - low
        if not (known := ~np.isnan(widths)).any():
            return None
        weights = None if self.weights is None else self.weights[known]
        return float(np.quantile(widths[known], 0.5, weights=weights, method="inverted_cdf"))


@dataclass(frozen=True)
class Scenario(ABC, Generic[Data]):
    """Data are drawn from `data`, whose `truth` is None if there is no estimate.

    The test is of `null`, on the same data unless there is a `null_data`.
    """

    data: Data
    truth: float | None
    null: float | None
    null_data: Data | None = None

    @abstractmethod
    def effort(self, question: Question) -> Effort: ...

    @abstractmethod
    def trial(self, question: Question, data: Data, replication: Replication) -> Trial: ...

    def score(self, question: Question, replication: Replication) -> Score:
        options, method = question.options, question.method
        asked = question.with_options(null=self.null if "null" in method.accepts else None)
        score, estimated = Score(), None
        if self.truth is not None and options.confidence_level is not None:
            estimated = self.trial(asked, self.data, replication)
            two_sided = options.alternative == "two-sided"
            score = Score(
                *estimated.rate(estimated.answers.hold(self.truth)),
                width=estimated.median_width(method.ratio) if two_sided else None,
            )
        tested = estimated
        if tested is None or self.null_data is not None:
            testing = asked.with_options(confidence_level=None)
            data = self.data if self.null_data is None else self.null_data
            tested = self.trial(testing, data, replication)
        if not np.isnan(tested.answers.pvalue).all():
            rate, error = tested.rate(tested.answers.reject(options.alpha))
            score = score._replace(false_positive_rate=rate, false_positive_error=error)
        main = estimated or tested
        lacking = np.isnan(main.answers.low if estimated else main.answers.pvalue)
        sampled = main.weights is None or tested.weights is None
        return score._replace(
            unanswered=main.rate(lacking)[0], replicates=replication.number if sampled else None
        )


class Simulated(Scenario[DataGenerator]):
    """Serves any design that can be drawn."""

    def effort(self, question: Question) -> Effort:
        n, method = question.design.n, question.method
        if method.batch is None:
            return Effort(few_replicates(n), MAX_N_ONE_BY_ONE, is_default(question))
        return Effort(10_000 if n <= 500 else 2000, MAX_N, method.cross_checked)

    def trial(self, question: Question, data: DataGenerator, replication: Replication) -> Trial:
        return Trial(rerun_each([question], data, *replication)[0])
