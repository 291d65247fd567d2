"""From bootstrap draws to a finding, with what the reader must know about them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from handful.core.options import Options
from handful.core.result import Distribution, Finding, Interval, Resampling
from handful.core.types import Floats
from handful.data.exclusions import counted
from handful.numerics.draws import simulation_error
from handful.numerics.grid import EPSILON
from handful.numerics.tails import DOUBLED
from handful.resampling.bootstrap.rules import Bootstrapped, Draws, infer

TITLES = {
    "bootstrap": "bootstrap",
    "bootstrap-t": "studentized bootstrap",
    "bootstrap-bca": "BCa bootstrap",
    "bootstrap-percentile": "percentile bootstrap",
    "bootstrap-basic": "basic bootstrap",
}
SOURCES = {
    "bootstrap": ("Davison & Hinkley 1997", "Hesterberg 2015"),
    "bootstrap-t": ("Davison & Hinkley 1997",),
    "bootstrap-bca": ("Efron 1987",),
    "bootstrap-percentile": ("Efron 1979",),
    "bootstrap-basic": ("Davison & Hinkley 1997",),
}

RELIABLE_FROM = 10
_UNCORRECTED_RELIABLE_FROM = 30  # at 20, a 95% percentile interval covers a normal mean 93%


class Subject(NamedTuple):
    """What was resampled, for the wording of notes."""

    label: str
    """The statistic: "Mean"."""
    size: int
    """How many things were resampled; of several groups, the smallest."""
    noun: str = "value"
    better: str | None = None
    """The method to prefer where the bootstrap is unreliable."""
    reliable_from: int = RELIABLE_FROM
    grouped: bool = False
    narrow_below: int = _UNCORRECTED_RELIABLE_FROM
    """The size below which an interval that is not widened for it is too narrow."""


def bootstrap_finding(
    draws: Draws,
    method: str,
    options: Options,
    subject: Subject,
    *,
    onto: Callable[[float], float] = float,
    back: Callable[[Floats], Floats] | None = None,
) -> Finding:
    """If the draws are on another scale, such as logs, `onto` and `back` convert to and from it."""

    def shown(value: float) -> float:
        return value if back is None else float(back(np.asarray(value)))

    spread = _spread(draws)
    if spread <= 4 * EPSILON * max(abs(draws.estimate), draws.magnitude):
        note = (
            "Every resample gave the same value, so the bootstrap cannot say how uncertain it "
            "is. Measure more finely, or collect more data."
        )
        return Finding(estimate=shown(draws.estimate), notes=(note,))
    null = None if options.null is None else onto(options.null)
    found = infer(draws, method, null, options.alternative, options.confidence_level)
    exact = draws.weights is not None
    kind = f"{found.kind}, widened for sample size" if found.expanded else found.kind
    with np.errstate(over="ignore"):
        interval = found.interval and Interval(*map(shown, found.interval))
        values = draws.values if back is None else back(draws.values)
    if found.undefined:
        values = values[~np.isnan(values)]
    estimate = shown(draws.estimate)
    error = None
    if found.pvalue is not None and not exact:
        sides = 2 if options.alternative == "two-sided" else 1
        error = sides * simulation_error(found.pvalue / sides, len(values))
    return Finding(
        estimate=estimate,
        interval=interval,
        standard_error=spread if back is None and math.isfinite(spread) else None,
        pvalue=found.pvalue,
        computation="exact" if exact else "simulated",
        two_sided_rule=None if found.pvalue is None else DOUBLED,
        n_resamples=None if exact else len(draws.values),
        seed=None if exact else options.seed,
        simulation_error=error,
        resampling=Resampling("bootstrap", kind),
        details={"bootstrap": kind, "undefined_resamples": found.undefined or None},
        notes=_notes(found, draws, method, options, subject),
        draws=Distribution("bootstrap", values, estimate, subject.label, draws.weights, exact),
    )


def _notes(
    found: Bootstrapped, draws: Draws, method: str, options: Options, subject: Subject
) -> tuple[str, ...]:
    better = subject.better and f'Prefer the method "{subject.better}".'
    advice = better or "Treat it as a rough guide, and collect more data if you can."
    corrected = method in ("bootstrap", "bootstrap-t")
    size = counted(subject.size, subject.noun) + (" in a group" if subject.grouped else "")
    notes = []
    if method == "bootstrap-bca" and found.kind != "BCa":
        notes.append(
            "BCa's correction is undefined here, as often happens with tied values, so this is "
            "the percentile interval. Report it as such."
        )
    open_ends = sum(map(math.isinf, found.interval or ()))
    if found.kind == "studentized" and open_ends > (options.alternative != "two-sided"):
        notes.append(
            "Too many resamples have no spread, which leaves the studentized interval unbounded. "
            + (better or 'Use the method "bootstrap", which stays finite.')
        )
    elif subject.size < subject.reliable_from:
        notes.append(
            f"With only {size}, resamples show too little of the population, and the bootstrap "
            f"is unreliable. {advice}"
        )
    elif _piled_up(found, draws):
        notes.append(
            "The resamples pile up on the estimate, as they do for a maximum or for heavily "
            f"tied values, so the interval may be much too narrow. {advice}"
        )
    elif not corrected and subject.size < subject.narrow_below:
        notes.append(
            f"With {size}, this kind of interval tends to be too narrow and its p-value too "
            f'small. Prefer the method "{subject.better or "bootstrap"}".'
        )
    elif found.at_extreme:
        notes.append(
            "A limit is the most extreme resample, so the interval may be too narrow. "
            "Raise `n_resamples`."
        )
    if found.undefined:
        first = int(draws.undefined.argmax()) + 1
        notes.append(
            f"The statistic is undefined on {found.undefined:,} of {len(draws.values):,} "
            f"resamples (first on resample {first:,}), which repeat too few "
            "distinct values. They were left out, so the interval may be slightly too narrow."
        )
    return tuple(notes)


def _piled_up(found: Bootstrapped, draws: Draws) -> bool:
    if found.interval and found.interval.low == found.interval.high:
        return True
    return not ((draws.values < draws.estimate).any() and (draws.values > draws.estimate).any())


def _spread(draws: Draws) -> float:
    """The SD of the draws: the bootstrap's standard error."""
    gaps = draws.values - draws.estimate
    if draws.weights is not None:
        return math.sqrt(draws.weights @ (gaps - draws.weights @ gaps) ** 2)
    gaps = gaps[~np.isnan(gaps)]
    finite = len(gaps) > 1 and math.isfinite(np.einsum("i,i", gaps, gaps))
    return float(gaps.std(ddof=1)) if finite else math.inf
