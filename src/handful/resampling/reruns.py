"""Ask one question of many simulated data sets, by the very method that users get."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from handful.core.design import Design
from handful.core.errors import HandfulError
from handful.core.question import Question
from handful.core.types import Booleans, Floats, Integers
from handful.data.designs import Groups, Pairs
from handful.numerics.cost import HOPELESS, Cost, allowance
from handful.numerics.draws import check_work
from handful.numerics.progress import reporting_to
from handful.numerics.tails import rejection_limit
from handful.resampling.populations import Population, Source, antilogs
from handful.resampling.statistic import over_pieces

Arrays: TypeAlias = tuple[Any, ...]
"""What varies between data sets. Each array's first axis runs over them."""

INNER_RESAMPLES = 999
"""The draws within each rerun of a resampling method, unless the user chose fewer."""

_QUICK_COUNT = Cost(0.003, 1e8)
_VALUES_PER_PIECE = 100_000
_RERUNS_PER_PIECE = 50


class DataGenerator(Protocol):
    """A source of simulated data sets."""

    @property
    def size(self) -> int:
        """How many values one data set holds."""

    def draw(self, generator: np.random.Generator, count: int) -> Arrays: ...

    def design(self, arrays: Arrays, /) -> Any:
        """The design for one data set, or for a batch of them."""


@dataclass(frozen=True)
class IndependentSamples:
    """Each of the template's samples is drawn from a source of its own."""

    template: Groups
    sources: Sequence[Source | Population]
    on_logs: bool = False

    @property
    def size(self) -> int:
        return self.template.n

    def draw(self, generator: np.random.Generator, count: int) -> Arrays:
        each = zip(self.sources, self.template.samples, strict=True)
        drawn = (source.draw(generator, (count, len(sample))) for source, sample in each)
        return tuple(map(antilogs, drawn) if self.on_logs else drawn)

    def design(self, arrays: Arrays) -> Groups:
        return self.template.with_samples(arrays)


class Reruns(NamedTuple):
    """One entry for each data set; NaN where the method gave no such answer."""

    low: Floats
    high: Floats
    pvalue: Floats

    def hold(self, truth: float) -> Booleans:
        """Whether each interval holds the truth. With tied data an end may be the truth itself."""
        slack = 1e-9 * abs(truth) + 1e-12 * np.nan_to_num(self.high - self.low, posinf=0)
        return (self.low <= truth + slack) & (self.high >= truth - slack)

    def reject(self, alpha: float) -> Booleans:
        return self.pvalue <= rejection_limit(alpha)


def blank_design(sizes: tuple[int, ...], *, paired: bool = False) -> Groups:
    """A design to be filled with `with_samples`. Of two samples, the second is the baseline."""
    return (Pairs if paired else Groups)(
        outcome="value",
        labels=tuple(f"group {place + 1}" for place in range(len(sizes))),
        samples=tuple(np.zeros(size) for size in sizes),
        cases=tuple(range(1, size + 1) for size in sizes),
        contrasts=((0, 1),) * (len(sizes) > 1),
    )


def economical(question: Question) -> Question:
    """The question with no more draws than a rerun needs, and no insistence on counting."""
    if "n_resamples" not in question.method.accepts:
        return question
    options = question.options
    draws = max(INNER_RESAMPLES, min(round(20 / options.alpha) - 1, 99_999))
    draws = min(draws, options.n_resamples or draws)
    exact = False if options.exact is False else None
    counts_first = options.counts_first or not options.n_resamples
    return question.with_options(n_resamples=draws, exact=exact, counts_first=counts_first)


def piece_size(question: Question | None, values_each: int) -> int:
    """How many data sets share a random stream. It must not depend on who does the work."""
    fitting = max(2, _VALUES_PER_PIECE // values_each // 2 * 2)
    if question is None or question.method.batch is not None:
        return fitting
    return min(fitting, _RERUNS_PER_PIECE)


def generator_for(seed: int, stream: int, numbers: range) -> np.random.Generator:
    return np.random.default_rng([seed, stream, numbers.start])


def rerun(question: Question, data: DataGenerator, count: int) -> Reruns:
    return rerun_each([question], data, count)[0]


def rerun_each(
    questions: Sequence[Question],
    data: DataGenerator,
    count: int,
    stream: int = 0,
    executor: Executor | None = None,
) -> list[Reruns]:
    """The questions' answers on the same `count` data sets. Each `stream` gives other data."""
    check_work(count, data.size)
    size = min(piece_size(question, data.size) for question in questions)
    found = over_pieces(partial(_piece, questions, data, stream), range(count), size, executor)
    return [Reruns(*rows) for rows in found]


def _piece(
    questions: Sequence[Question], data: DataGenerator, stream: int, numbers: range
) -> Floats:
    generator = generator_for(questions[0].options.seed, stream, numbers)
    arrays = data.draw(generator, len(numbers))
    return np.array([answer_each(question, data, arrays, generator) for question in questions])


def answer_each(
    question: Question, data: DataGenerator, arrays: Arrays, generator: np.random.Generator
) -> Floats:
    """The rows of `Reruns` for these data sets."""
    count = len(arrays[0])
    if question.method.batch is None:
        found, singly = np.empty((3, count)), np.arange(count)
        seeds = generator.integers(2**53, size=count).tolist()
    else:
        found, singly = _answer_together(question, data.design(arrays), count)
        seeds = [question.options.seed] * len(singly)
    data_sets = (tuple(array[place] for array in arrays) for place in singly)
    found[:, singly] = answer_in_turn(question, data.design, data_sets, seeds)
    return found


def answer_in_turn(
    question: Question, design: Callable[[Any], Design], data_sets: Iterable[Any], seeds: list[int]
) -> Floats:
    """The rows of `Reruns`. A test that can be simulated is counted only where that is as quick."""
    budget = _QUICK_COUNT if "n_resamples" in question.method.accepts else HOPELESS
    found = np.full((3, len(seeds)), np.nan)
    with allowance(budget), reporting_to(None):
        for column, data_set, seed in zip(found.T, data_sets, seeds, strict=True):
            with suppress(HandfulError):  # a refusal is an outcome like any other
                finding = question.with_design(design(data_set)).with_options(seed=seed).find()
                column[:] = *(finding.interval or (None, None)), finding.pvalue
    return found


def _answer_together(question: Question, design: Any, count: int) -> tuple[Floats, Integers]:
    """The batch's answers, and the places where its formula fails and the method must decide."""
    assert question.method.batch is not None
    with np.errstate(all="ignore"):
        inference = question.method.batch(design, question.effective_options)
    found = np.full((3, count), np.nan)
    for row, values in zip(found, (inference.low, inference.high, inference.pvalue), strict=True):
        if values is not None:
            row[:] = values
    statistic = 0.0 if inference.statistic is None else inference.statistic
    return found, np.flatnonzero(~np.isfinite(np.broadcast_to(statistic, count)))
