"""How does a statistic behave over many samples?"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from handful.core import registry
from handful.core.errors import HandfulError
from handful.core.form import Ask, Form, Shape
from handful.core.options import Options, check_choice, check_count, check_several, either
from handful.core.question import Question
from handful.core.types import Floats, Missing, Seed
from handful.core.verb import Arguments, Verb, spelled
from handful.data.choosing.options import with_data_options
from handful.data.designs import Groups
from handful.data.measuring.measurements import one_sample
from handful.data.table import Data
from handful.data.typed import literal
from handful.families.teaching.result import Intervals, RunningMean, Sampling, Simulation
from handful.numerics.draws import check_work, simulation_error
from handful.numerics.means import moments
from handful.numerics.progress import track
from handful.resampling import reruns
from handful.resampling.populations import NAMED, Mixture, Population, from_scipy
from handful.resampling.statistic import Statistic, name_of, over_pieces
from handful.resampling.statistic_sources import Samples

MAX_N = 100_000
RUNNING_DRAWS = 1000

_QUICK_VALUES = 40_000_000  # about two seconds of drawing
_SHARES = (0.025, 0.25, 0.5, 0.75, 0.975)


@with_data_options(without=("order", "by"))
def simulate(
    population: Any = None,
    *,
    data: Data = None,
    n: int | Sequence[int] = 10,
    measure: str | Callable[..., Any] = "mean",
    method: str | None = None,
    confidence_level: float | None = 0.95,
    n_resamples: int | None = None,
    rng: Seed = None,
    executor: Executor | None = None,
    missing: Missing = "drop",
) -> Simulation:
    """How does a statistic behave over many samples?

    Draws many samples from a population whose truth is known. Shows the statistic's sampling
    distribution, how near to normal it is at each n, how often its intervals miss, and how the
    running mean settles within Chebyshev's bound.

    Examples:
        >>> round(simulate("uniform", n=12).standard_error, 2)
        0.08

    Args:
        population: "normal", "uniform", "exponential", "gamma", "lognormal", "laplace",
            "heavy-tailed", "cauchy", "outliers", "bimodal", "likert", "poisson", "coin" or "die";
            a SciPy distribution; or values, or a column, to draw from with replacement.
        n: The size of each sample, or several sizes.
        measure: "mean", "median", "spread" (the SD), "variance", "min", "max", "range", or a
            function of a sample. The first three have intervals.
        method: The method of `estimate` that gives the intervals.
        n_resamples: How many samples to draw: 10,000, or 1,000 if each is resampled in turn;
            fewer when they are very large.
        executor: A `concurrent.futures.Executor` to share the work. It changes no number.
    """
    options = Options.checked(confidence_level=confidence_level, n_resamples=n_resamples, rng=rng)
    sizes = sorted(set(check_several("n", n, partial(check_count, least=1, most=MAX_N), 20)))
    source, title, drawn_from, notes = _population(population, data, missing)
    name, function, truth = _measure(measure, source, sizes[0])
    question = _interval_question(measure, method, truth, options)
    count = options.n_resamples or _default_count(question, sum(sizes))
    check_count("n_resamples", count, 2, 10_000_000 // len(sizes))
    check_work(count, sum(sizes))
    samplings = []
    for size in track(sizes, "Simulating", len(sizes)):
        draw = partial(_draw, source, size, function, question, options.seed)
        found = over_pieces(draw, range(count), reruns.piece_size(question, size), executor)
        samplings.append(_sampling(size, found, truth))
    return Simulation(
        **vars(samplings[-1]),
        population=title,
        drawn_from=drawn_from,
        population_mean=_if_finite(source.mean),
        population_sd=_if_finite(source.sd),
        measure=name,
        truth=truth,
        sizes=tuple(samplings),
        running_mean=_running_mean(source, options),
        method=question.method.name if question else None,
        method_title=question.method.title if question else None,
        confidence_level=options.confidence_level,
        n_resamples=count,
        seed=options.seed,
        notes=(*notes, *_notes(source, samplings)),
    )


def _default_count(question: Question | None, values_each: int) -> int:
    """A method that cannot take many samples at once is about ten times as slow."""
    slowness = 10 if question and not question.method.batch else 1
    hundreds = min(100, _QUICK_VALUES // values_each // 100) // slowness
    return 100 * max(hundreds, 1)


def _population(
    given: Any, data: Data, missing: Missing
) -> tuple[Population, str, str, tuple[str, ...]]:
    """With its name, the words for it within a sentence, and any notes on its values."""
    if given is None:
        raise HandfulError(
            'Say what to draw from: a population such as "normal", values, or a column of `data`.'
        )
    if data is None and isinstance(given, str):
        if (name := spelled(given) or "") not in NAMED:
            raise HandfulError(
                f'There is no population "{given[:60]}". Name {either(NAMED)}, or give values.'
            )
        return NAMED[name], name, f'the population "{name}"', ()
    if data is None and (hasattr(given, "ppf") or hasattr(given, "icdf")):
        name = str(getattr(getattr(given, "dist", given), "name", given))
        return from_scipy(given), name, f'the population "{name}"', ()
    design = one_sample(given, data, missing)
    if not isinstance(design, Groups):
        raise HandfulError("A summary does not say what shape to draw from. Give the values.")
    name = f"the {design.n:,} values of {design.outcome}"
    return Mixture(np.sort(design.x)), name, name, design.exclusions.notes


def _variance(values: Floats, axis: int) -> Any:
    return moments(values).variance


def _sd(values: Floats, axis: int) -> Any:
    return np.sqrt(moments(values).variance)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "median": np.median,
    "spread": _sd,
    "variance": _variance,
    "min": np.min,
    "max": np.max,
    "range": np.ptp,
}


def _measure(
    measure: Any, source: Population, least: int
) -> tuple[str, Callable[..., Any], float | None]:
    """The statistic's name, its function, and its value in the population."""
    if callable(measure):
        return name_of(measure), measure, None
    check_choice("measure", measure, tuple(_FUNCTIONS))
    if least < 2 and measure in ("spread", "variance"):
        raise HandfulError(f"A {measure} needs an `n` of at least 2.")
    truths = {"mean": source.mean, "spread": source.sd, "variance": source.sd**2}
    truth = source.quantile(0.5) if measure == "median" else truths.get(measure, math.inf)
    return measure, _FUNCTIONS[measure], _if_finite(truth)


def _if_finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _interval_question(
    measure: Any, method: str | None, truth: float | None, options: Options
) -> Question | None:
    if truth is None or options.confidence_level is None or measure == "variance":
        if method is not None:
            raise HandfulError(
                "`method` gives intervals, which need a `confidence_level` and a mean, median or "
                "spread that the population has. Leave it out."
            )
        return None
    asked = replace(options, n_resamples=None, null=truth if truth or measure != "spread" else None)
    design = reruns.blank_design((2,))
    return reruns.economical(registry.verb("estimate").pose(design, measure, method, asked))


def _draw(
    source: Population,
    n: int,
    function: Callable[..., Any],
    question: Question | None,
    seed: int,
    numbers: range,
) -> Floats:
    """A row of statistics, then the rows of `Reruns` if there are intervals."""
    generator = reruns.generator_for(seed, n, numbers)
    samples = source.draw(generator, (len(numbers), n))
    rows = np.arange(samples.size).reshape(samples.shape)
    statistic = Statistic(function, Samples(rows[0], (n,), samples.ravel()))
    values = statistic.values(rows, "sample", numbers.start)
    if not np.isfinite(values).all():
        line = int(np.isfinite(values).argmin())
        raise statistic.refuse(values[line], "sample", numbers[line], rows[line])
    if question is None:
        return values[None]
    data = reruns.IndependentSamples(reruns.blank_design((n,)), [source])
    return np.vstack([values, reruns.answer_each(question, data, (samples,), generator)])


def _sampling(n: int, found: Floats, truth: float | None) -> Sampling:
    statistics, *answers = found
    _, mean, variance = moments(statistics)
    scores = np.sort(statistics - mean) / math.sqrt(variance) if variance else None
    sampling = Sampling(
        n=n,
        statistics=statistics,
        mean=float(mean),
        standard_error=math.sqrt(variance),
        quantiles={f"{100 * s:g}%": float(np.quantile(statistics, s)) for s in _SHARES},
        skewness=None if scores is None else float(np.mean(scores**3)),
        distance_from_normal=None if scores is None else _distance_from_normal(scores),
    )
    if truth is None or not answers or np.isnan(answers[0]).all():
        return sampling
    intervals = reruns.Reruns(*answers)
    missed = ~intervals.hold(truth)
    coverage = float(np.mean(~missed))
    return replace(
        sampling,
        intervals=Intervals(intervals.low, intervals.high, missed),
        coverage=coverage,
        coverage_error=simulation_error(coverage, len(missed)),
        too_low=float(np.mean(missed & (intervals.high < truth))),
        too_high=float(np.mean(missed & (intervals.low > truth))),
    )


def _distance_from_normal(sorted_scores: Floats) -> float:
    count = len(sorted_scores)
    gaps = special.ndtr(sorted_scores) - (np.arange(count) + 0.5) / count
    return float(abs(gaps).max() + 0.5 / count)


def _running_mean(source: Population, options: Options) -> RunningMean:
    counts = np.arange(1, RUNNING_DRAWS + 1)
    values = source.draw(reruns.generator_for(options.seed, 0, range(1)), (RUNNING_DRAWS,))
    return RunningMean(np.cumsum(values) / counts, source.sd / np.sqrt(counts * options.alpha))


def _notes(source: Population, samplings: list[Sampling]) -> list[str]:
    notes = []
    if math.isinf(source.sd):
        lacking = "mean or SD" if math.isinf(source.mean) else "SD"
        notes.append(
            f"This population has no {lacking}, so neither Chebyshev's bound nor the central limit "
            "theorem holds for its means. Read the quantiles, or simulate the median."
        )
    for sampling in samplings:
        if sampling.intervals and (share := np.isnan(sampling.intervals.low).mean()) >= 0.005:
            notes.append(
                f"At n = {sampling.n:,}, {share:.1%} of samples gave no interval, as when every "
                "value is the same. They count as misses."
            )
    return notes


def _from_words(words: list[str], options: dict[str, Any]) -> Arguments | None:
    """A file is followed by its column, and a population's name by nothing."""
    named = len(words) == 1 and "." not in words[0] and "/" not in words[0]
    return ([literal(words[0])], options) if named else None


_ASKED = {
    "n": Ask("How large is each sample?", example="2, 5, 30"),
    "measure": Ask("Which statistic?", choices=tuple(_FUNCTIONS)),
}

VERB = Verb(
    "simulate",
    from_words=_from_words,
    examples=(
        "handful simulate exponential --n 2,5,30",
        "handful simulate lognormal --n 10 --method t",
        "handful simulate uniform --n 5 --measure max",
        "handful simulate earthquake_waits.csv minutes --n 17 --measure median",
    ),
    form=Form(
        "Simulate sampling",
        (
            Shape(
                "Draw from a distribution",
                (Ask("Which population?", choices=tuple(NAMED)),),
                _ASKED,
            ),
            Shape("Draw from a column", (Ask("Which values?", "numbers"),), _ASKED),
        ),
    ),
)
