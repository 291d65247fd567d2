"""The chance that the next value, or the total of the next few, falls past a limit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Counterpart, Method
from handful.core.notes import Note
from handful.core.result import Finding, Interval
from handful.core.types import Floats
from handful.data.designs import Groups, Summaries
from handful.data.exclusions import counted
from handful.exact.counts.binomial import clopper_pearson_interval
from handful.families.means.assumptions import NORMAL_TAILS
from handful.families.means.chance import tails
from handful.families.means.options import ChanceOptions
from handful.families.means.samples.samples import single_moments
from handful.numerics import shape
from handful.numerics.grid import EPSILON
from handful.numerics.inference import t_inference
from handful.numerics.means import Moments, moments, one_mean

_CLEAR = 0.01  # the level at which a note says that the model does not fit
_LEAST_CHANCE = 1e-300  # a model's tail that underflows is still not zero


@dataclass(frozen=True)
class Event:
    """Falling outside two limits, or between them. A limit that was not given is infinite."""

    low: float
    high: float
    between: bool
    periods: int

    @classmethod
    def of(cls, options: ChanceOptions) -> "Event":
        below = -math.inf if options.below is None else options.below
        above = math.inf if options.above is None else options.above
        return cls(min(below, above), max(below, above), above < below, options.periods or 1)

    def __str__(self) -> str:
        what = "next value" if self.periods == 1 else f"total of {self.periods:,}"
        low, high = f"{self.low:.12g}", f"{self.high:.12g}"
        if self.between:
            return f"Chance of a {what} between {low} and {high}"
        limits = {f"below {low}": self.low, f"above {high}": self.high}
        sides = [words for words, limit in limits.items() if math.isfinite(limit)]
        return f"Chance of a {what} {' or '.join(sides)}"

    def scores(self, sample: Moments) -> list[float]:
        """How many SDs of one value each given limit lies outward from the mean."""
        distances = sample.mean - self.low / self.periods, self.high / self.periods - sample.mean
        return [float(d / math.sqrt(sample.variance)) for d in distances if d < math.inf]

    def count(self, totals: Floats, size: float) -> int:
        """A total that equals a limit, but for rounding in values of this size, is not past it."""
        noise = 4 * EPSILON * size * self.periods
        if self.between:
            return int(((totals > self.low + noise) & (totals < self.high - noise)).sum())
        return int(((totals < self.low - noise) | (totals > self.high + noise)).sum())

    def from_outside(self, low: float, high: float) -> Interval:
        """The range of this event's chance, given that of falling outside the limits."""
        low, high = min(low, 1.0), min(high, 1.0)
        return Interval(1 - high, 1 - low) if self.between else Interval(low, high)


class _Observed(NamedTuple):
    """What the data show with no model."""

    shares: Interval
    """The observed share, or from a summary the least and most that it can be."""
    trials: int
    details: dict[str, Any]

    def interval(self, level: float, event: Event) -> Interval:
        (least, most), n = self.shares, self.trials
        if not n:
            return Interval(0.0, 1.0)
        if event.periods > 1:
            tail = (1 - level) / 2
            low = 1 - tails.hoeffding_limit(1 - least, n, tail)
            return Interval(low, tails.hoeffding_limit(most, n, tail))
        counts = math.ceil(least * n - 1e-7), math.floor(most * n + 1e-7)
        lower, upper = (clopper_pearson_interval(count, n, level) for count in counts)
        return Interval(lower[0], upper[1])


def _observed(design: Groups | Summaries, event: Event, seed: int) -> _Observed:
    n, trials = design.n, design.n // event.periods
    if not trials:
        return _Observed(Interval(0.0, 1.0), 0, {})
    if isinstance(design, Summaries):
        scores = event.scores(_moments(design))
        ranges = [tails.possible_shares(score, n, event.periods) for score in scores]
        return _Observed(event.from_outside(*map(sum, zip(*ranges, strict=True))), trials, {})
    totals = design.x
    if event.periods > 1:
        totals = tails.permuted_totals(totals, event.periods, seed)
    count = event.count(totals, float(np.abs(design.x).max()))
    share = count / len(totals)
    details = {"observed_count": count, "observed_share": share} if event.periods == 1 else {}
    return _Observed(Interval(share, share), trials, details)


def _moments(design: Groups | Summaries) -> Moments:
    if math.isnan((sample := single_moments(design)).variance):
        raise HandfulError("`chance` needs the Summary's sd.")
    if sample.n < 2 or not sample.variance > 0:
        problem = "has only one value" if sample.n < 2 else "does not vary"
        raise HandfulError(
            f'"{design.title}" {problem}, so no model of its spread can be fitted. '
            'Given the values, the method "empirical" still bounds the chance.'
        )
    return sample


def _model_chance(tail: Callable[[float], float], scores: list[float], between: bool) -> float:
    if not between:
        return min(1.0, max(sum(map(tail, scores)), _LEAST_CHANCE))
    # Subtracting the two small tails keeps the digits of a band that lies far out.
    return max(tail(-min(scores)) - tail(max(scores)), _LEAST_CHANCE)


def _model_interval(event: Event, sample: Moments, level: float) -> Interval:
    """Exact for one limit. Two limits share the risk of a miss between them."""
    scores = event.scores(sample)
    miss = (1 - level) / (2 * len(scores))
    low, high = (
        sum(tails.normal_chance_limit(score, sample.n, share, event.periods) for score in scores)
        for share in (miss, 1 - miss)
    )
    return event.from_outside(low, high)


def _distribution_free(design: Groups | Summaries, event: Event) -> str:
    """How the interval that needs no model was found."""
    kind = "Clopper and Pearson's exact one" if event.periods == 1 else "Hoeffding's bound"
    share = "the observed share" if event.periods == 1 else "the share among permuted totals"
    if isinstance(design, Summaries):
        share = "every share that the mean and SD allow, by Cantelli's inequality"
    return f"The estimate came from the model, and the interval was {kind} for {share}."


def by_model(design: Groups | Summaries, options: ChanceOptions, *, model: str) -> Finding:
    event, level = Event.of(options), options.confidence_level
    fitted, modelled = _logged(design, event) if model == "lognormal" else (design, event)
    sample = _moments(fitted)
    if model == "normal":
        tail = partial(tails.normal_chance, periods=event.periods)
    else:
        tail = partial(tails.predictive_chance, n=sample.n, periods=event.periods)
    estimate = _model_chance(tail, modelled.scores(sample), event.between)
    seen = _observed(design, event, options.seed)
    interval, details = None, dict(seen.details)
    procedure: tuple[str, ...] = ()
    if level is not None:
        interval, free = _model_interval(modelled, sample, level), seen.interval(level, event)
        if isinstance(design, Groups) and event.periods == 1:
            details["observed_interval"] = free
        if model == "predictive-t":
            details["interval_if_normal"] = interval
            interval = free
            procedure += (_distribution_free(design, event),)
        elif len(modelled.scores(sample)) > 1:
            procedure += ("The intervals for the two tails were combined by Bonferroni's rule.",)
        if not interval.low <= estimate <= interval.high:
            interval = Interval(min(interval.low, estimate), max(interval.high, estimate))
            procedure += ("The interval was extended to hold the estimate.",)
    plain = _moments(design)
    return Finding(
        estimate=estimate,
        interval=interval,
        quantity=str(event),
        record=event,
        procedure=procedure,
        sources=("Hoeffding 1963",) if model == "predictive-t" and event.periods > 1 else (),
        details=details | _bound(event, plain) | _scaled(event, plain, level),
        notes=_misfit_note(design, event, seen, estimate, model) + _compounding_note(design, event),
    )


def by_counting(design: Groups, options: ChanceOptions) -> Finding:
    event, level = Event.of(options), options.confidence_level
    if event.periods > 1:
        raise HandfulError(
            'The method "empirical" counts single values: leave out `periods` or `method`.'
        )
    seen, sample = _observed(design, event, options.seed), moments(design.x)
    return Finding(
        estimate=seen.shares.low,
        interval=None if level is None else seen.interval(level, event),
        computation="exact",
        quantity=str(event),
        record=event,
        details=seen.details | (_bound(event, sample) if sample.variance else {}),
    )


def _logged(design: Groups | Summaries, event: Event) -> tuple[Groups, Event]:
    assert isinstance(design, Groups)
    if event.periods > 1:
        raise HandfulError(
            'A total of lognormal values is not lognormal. Leave out "lognormal", or for a '
            "product over `periods`, give the logs of the values and of the limit."
        )
    if design.x.min() <= 0:
        place = int(design.x.argmin())
        raise HandfulError(
            f'The method "lognormal" needs values above zero, but row {design.cases[0][place]} '
            f'of "{design.title}" is {design.x[place]:g}.'
        )
    if -math.inf < event.low <= 0 or event.high <= 0:
        raise HandfulError('The method "lognormal" needs limits above zero.')
    low = math.log(event.low) if event.low > 0 else event.low
    return design.logged(), replace(event, low=low, high=math.log(event.high))


def _bound(event: Event, sample: Moments) -> dict[str, Any]:
    if event.periods > 1:
        return {}
    nearest = min(event.scores(sample))
    distance = -nearest if event.between else nearest
    return {"chebyshev_bound": tails.chebyshev_bound(distance, sample.n)}


def _scaled(event: Event, sample: Moments, level: float | None) -> dict[str, Any]:
    """The mean grows with the number of periods, and the volatility with its square root."""
    periods = event.periods
    if periods == 1:
        return {}
    scaled: dict[str, Any] = {"mean_of_total": float(periods * sample.mean)}
    if level is not None:
        _, low, high, *_ = t_inference(*one_mean(sample), None, "two-sided", level)
        scaled["interval_for_mean"] = Interval(*(float(periods * end) for end in (low, high)))
    return scaled | {"volatility_of_total": math.sqrt(periods * sample.variance)}


def _misfit_note(
    design: Groups | Summaries, event: Event, seen: _Observed, estimate: float, model: str
) -> tuple[str, ...]:
    if isinstance(design, Summaries):
        return ()
    low, high = seen.interval(1 - _CLEAR, event)
    values, single = design.x, event.periods == 1
    logs, free = model == "lognormal", model == "predictive-t"
    if single and not low <= estimate <= high:
        count = round(seen.shares.low * design.n)
        problem = (
            f"This happened to {count:,} of the {counted(design.n, 'value')}, which the model "
            "does not explain"
        )
    elif not low <= estimate <= high or (single and _misshapen(np.log(values) if logs else values)):
        problem = f"The values are clearly not {'lognormal' if logs else 'normal'}"
    else:
        return ()
    better = single and not logs and values.min() > 0 and shape.log_advantage([values]) > 2
    remedy = ', or try the method "lognormal", which fits better' if better else ""
    interval = "interval" if free else 'interval of the method "predictive-t"'
    text = f"{problem}, so the estimate may be far off. Go by the {interval}{remedy}."
    return (Note(text, "misfit"),)


def _misshapen(values: Floats) -> bool:
    testable = 3 <= len(values) <= shape.MAX_SHAPIRO_WILK
    return testable and shape.shapiro_wilk(np.sort(shape.scores(values)))[1] < _CLEAR


def _compounding_note(design: Groups | Summaries, event: Event) -> tuple[str, ...]:
    if event.periods == 1 or "simple_return(" not in design.title.lower():
        return ()
    text = "Simple returns compound rather than add up. For several periods use log_return."
    return (Note(text, "compounding"),)


_ALIKE = "independent values from the population that the next will come from"
_entry = partial(
    Method,
    measure="chance",
    designs=("one sample",),
    quantity="Chance",
    accepts=frozenset({"below", "above", "periods"}),
)

METHODS = (
    _entry(
        name="predictive-t",
        title="predictive t, with an interval for any shape",
        assumes=f"{_ALIKE}; the estimate, but not its interval, takes them to be normal",
        sources=("Geisser 1993", "Clopper & Pearson 1934", "Saw, Yang & Mo 1984"),
        run=partial(by_model, model="predictive-t"),
        counterpart=Counterpart("normal", NORMAL_TAILS),
        takes_summaries=True,
    ),
    _entry(
        name="normal",
        title="normal model with the sample's mean and SD",
        assumes=f"{_ALIKE}, normal even in the tails",
        sources=("Johnson & Welch 1940", "Saw, Yang & Mo 1984"),
        run=partial(by_model, model="normal"),
        counterpart=Counterpart("predictive-t", NORMAL_TAILS),
        takes_summaries=True,
    ),
    _entry(
        name="lognormal",
        title="predictive t on logs",
        assumes=f"{_ALIKE}, with logs that are normal even in the tails",
        sources=("Geisser 1993", "Johnson & Welch 1940", "Saw, Yang & Mo 1984"),
        run=partial(by_model, model="lognormal"),
        counterpart=Counterpart("empirical", "lognormal tails"),
    ),
    _entry(
        name="empirical",
        title="observed share with its exact interval",
        assumes=_ALIKE,
        sources=("Clopper & Pearson 1934", "Saw, Yang & Mo 1984"),
        run=by_counting,
        counterpart=Counterpart("normal", NORMAL_TAILS),
    ),
)
