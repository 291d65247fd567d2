"""Limits that hold at least a stated share of the population, with a stated confidence."""

import math
from bisect import bisect_left
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.method import Counterpart, Inference, Method, as_finding
from handful.core.options import Options
from handful.core.result import Finding
from handful.data.designs import Groups, Summaries
from handful.families.means.logs import check_positive, unlogged
from handful.families.means.options import MeansOptions
from handful.families.means.samples.samples import check_sizes, single_moments
from handful.numerics.inference import one_sided
from handful.numerics.roots import first_passing
from handful.numerics.tolerance import one_sided_factor, two_sided_factor

_MAX_N = 10**12


class Tolerance(NamedTuple):
    """The `record` of tolerance limits."""

    content: float
    rule: str
    """How the limits follow from the data: "3.38 SDs from the mean"."""


def content_of(options: Options) -> float:
    return MeansOptions.of(options).content or 0.95


def normal(design: Groups | Summaries, options: Options) -> Finding:
    check_sizes(design, 2, "A tolerance interval")
    (n, mean, variance), content = single_moments(design), content_of(options)
    if not variance:
        raise HandfulError(
            f'"{design.labels[0]}" does not vary, so the data say nothing of how far values may '
            "lie. Measure more finely."
        )
    factor_for = two_sided_factor if options.alternative == "two-sided" else one_sided_factor
    factor = factor_for(int(n), content, _level(options))
    half_width = factor * math.sqrt(variance)
    return as_finding(
        Inference(mean, *one_sided(mean - half_width, mean + half_width, options.alternative)),
        details={"content": content, "factor": factor},
        record=Tolerance(content, f"{factor:.4g} SDs from the mean"),
    )


def lognormal(design: Groups, options: Options) -> Finding:
    check_positive(design, "Leave out `method`.")
    found = unlogged(normal(design.logged(), options))
    assert isinstance(found.record, Tolerance)
    return replace(found, record=found.record._replace(rule=f"{found.record.rule}, on logs"))


def distribution_free(design: Groups, options: Options) -> Finding:
    """The narrowest pair of order statistics, equally far in from each end, that will do."""
    n, content, level = design.n, content_of(options), _level(options)
    sides = 2 if options.alternative == "two-sided" else 1

    def confidence(n: int, rank: int) -> float:
        return float(special.betainc(sides * rank, n - sides * rank + 1, 1 - content))

    def suffices(n: int, rank: int = 1) -> bool:
        return confidence(n, rank) >= level - 1e-13

    needed = first_passing(suffices, n, sides, _MAX_N) or _MAX_N
    if n < needed:
        held = special.betaincinv(n - sides + 1, sides, 1 - level) if n >= sides else 0.0
        raise HandfulError(
            f"To hold {100 * content:.10g}% of any population with {100 * level:.10g}% confidence "
            f"takes at least {needed:,} values; these {n:,} would do for "
            f"{math.floor(1000 * held) / 10:g}%. Lower `content`, or assume a shape with the "
            'method "normal" or "lognormal".'
        )
    rank = bisect_left(range(1, n // sides + 1), True, key=lambda rank: not suffices(n, rank))
    ordered = np.sort(design.x)
    limits = one_sided(ordered[rank - 1], ordered[n - rank], options.alternative)
    attained, end = confidence(n, rank), "each end" if sides == 2 else "the end"
    rule = f"value {rank:,} from {end}, for {100 * attained:.4g}% confidence; needs n = {needed:,}"
    return as_finding(
        Inference(np.median(ordered), *limits),
        details={
            "content": content,
            "rank": rank,
            "attained_confidence": attained,
            "n_needed": needed,
        },
        record=Tolerance(content, rule),
    )


def _level(options: Options) -> float:
    if options.confidence_level is None:
        raise HandfulError("Tolerance limits need a `confidence_level`, such as 0.95.")
    return options.confidence_level


_method = partial(
    Method,
    measure="tolerance",
    designs=("one sample",),
    accepts=frozenset({"alternative", "content"}),
    view="handful.families.means.tolerance",
)
TOLERANCE_LIMITS = (
    _method(
        name="normal",
        title="Exact normal tolerance limits",
        quantity="Mean",
        assumes="independent values from a population that is normal even in its tails",
        sources=("Krishnamoorthy & Mathew 2009",),
        run=normal,
        counterpart=Counterpart("distribution-free", "normal values"),
        aliases=("exact",),
        takes_summaries=True,
    ),
    _method(
        name="lognormal",
        title="Exact normal tolerance limits on logs",
        quantity="Geometric mean",
        assumes="independent values whose logs are normal even in their tails",
        sources=("Krishnamoorthy & Mathew 2009",),
        run=lognormal,
        ratio=True,
        counterpart=Counterpart("distribution-free", "normal logs"),
        aliases=("log", "logs"),
    ),
    _method(
        name="distribution-free",
        title="Distribution-free tolerance limits",
        quantity="Median",
        assumes="independent values",
        sources=("Wilks 1941",),
        run=distribution_free,
        counterpart=Counterpart("normal", "normal values"),
        aliases=("nonparametric", "wilks"),
    ),
)
