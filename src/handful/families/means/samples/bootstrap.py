"""The five bootstrap methods, for means, medians and spreads."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import COUNTS, SIMULATES, TESTS, Counterpart, Method
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats
from handful.data.designs import Blocks, Groups, Pairs
from handful.families.means.assumptions import NORMAL_TAILS, NORMALITY
from handful.families.means.formulas import spreads
from handful.families.means.logs import on_logs
from handful.families.means.samples.samples import (
    check_sizes,
    magnitude,
    quantile_name,
    quantile_of,
    require_ratio_null,
    require_spread,
    resampled_samples,
)
from handful.resampling.bootstrap.findings import (
    RELIABLE_FROM,
    SOURCES,
    TITLES,
    Subject,
    bootstrap_finding,
)
from handful.resampling.bootstrap.means import mean_draws, spread_draws
from handful.resampling.bootstrap.quantiles import ordered_quantile, quantile_draws
from handful.resampling.bootstrap.rules import Expansion
from handful.resampling.bootstrap.statistic import formula_draws
from handful.resampling.mirror import either_way
from handful.resampling.quantiles import quantile_error, size_for_limits
from handful.resampling.statistic_sources import Samples, WholePairs

TWO_MEDIANS_FROM = 5
"""The size from which the percentile interval for two medians holds its level, even with ties."""

_ONE_SPREAD_RELIABLE_FROM = 100  # an SD depends on tails that smaller samples seldom show
_STUDENTIZED = ("bootstrap", "bootstrap-t")
_MEANS = {"one sample": "Mean", "pairs": "Mean difference", "two groups": "Difference in means"}
_ASSUMES = {
    "one sample": "independent values, enough of them to show the population's shape",
    "pairs": "independent pairs, enough of them to show the population's shape",
    "two groups": "independent values, enough in each group to show its shape",
    "two groups in blocks": "independent values, and enough of them to show their shape",
    "rows": "independent rows, enough of them to show the population's shape",
}


def bootstrap_methods(
    measure: str,
    quantities: Mapping[str, str],
    run: Callable[[str, Any, Options], Finding],
    accepts: frozenset[str] = frozenset(),
    ratio: bool = False,
) -> tuple[Method, ...]:
    """An entry for each design in `quantities` and each kind. `run` takes the kind's name first."""
    mirrored = measure != "function"
    return tuple(
        Method(
            name=name,
            measure=measure,
            designs=(design,),
            title=title,
            quantity=quantity,
            assumes=_ASSUMES[design],
            sources=SOURCES[name],
            run=partial(either_way, partial(run, name), ratio) if mirrored else partial(run, name),
            accepts=TESTS | SIMULATES | accepts,
            ratio=ratio,
            counterpart=_classical(measure, design),
            cross_checked=name == "bootstrap",
        )
        for design, quantity in quantities.items()
        for name, title in TITLES.items()
    )


def _classical(measure: str, design: str) -> Counterpart | None:
    """A function of the user's has no formula, and is too costly to resample twice."""
    if measure == "spread":
        return Counterpart("chi-squared" if design == "one sample" else "f", NORMAL_TAILS)
    if measure == "median" and design == "one sample":
        return Counterpart("sign", "a sample large enough to show the population's shape")
    if measure == "function":
        return None
    test = "welch" if design == "two groups" else "t"
    return Counterpart(test, NORMALITY, "mean" if measure == "median" else None)


def subject_of(design: Groups, label: str, better: str | None) -> Subject:
    check_sizes(design, 2, "The bootstrap")
    grouped = design.kind == "two groups"
    return Subject(label, min(design.sizes), design.noun, better, grouped=grouped)


def _mean(method: str, design: Groups, options: Options) -> Finding:
    samples = design.compared
    subject = subject_of(design, _MEANS[design.kind], "welch" if len(samples) == 2 else "t")
    draws = mean_draws(samples, (1, -1)[: len(samples)], options, method in _STUDENTIZED)
    draws = replace(draws, magnitude=magnitude(design), symmetric=len(samples) == 2)
    return bootstrap_finding(draws, method, options, subject)


def _mean_in_blocks(method: str, design: Blocks, options: Options) -> Finding:
    """Resample within each group of each block; or whole blocks, if some hold a lone value."""
    cells = design.cells()
    sizes = np.array([(len(x), len(y)) for x, y in cells]).reshape(-1, 2)
    # These weights give the difference that `outcome ~ block + group` estimates.
    weights = sizes.prod(axis=1) / sizes.sum(axis=1)
    if len(cells) and sizes.min() > 1:
        signed = np.outer(weights / weights.sum(), (1, -1)).ravel().tolist()
        draws = mean_draws([*chain(*cells)], signed, options, method in _STUDENTIZED)
        draws = replace(draws, expansion=Expansion.of(int(sizes.sum()), sizes.size))
        subject = Subject("Difference", int(sizes.sum(axis=0).min()), grouped=True)
    elif len(cells) > 1:
        source = WholePairs.of(np.array([x.mean() - y.mean() for x, y in cells]), weights)
        draws = formula_draws(_weighted_mean, source, options)
        subject = Subject("Difference", len(cells), "block")
    else:
        raise HandfulError("The bootstrap needs two or more blocks that hold both groups.")
    draws = replace(draws, magnitude=magnitude(design))
    return bootstrap_finding(draws, method, options, subject._replace(better="permutation"))


def _weighted_mean(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    n, shares = values.shape[-1], weights / weights.sum(axis=-1, keepdims=True)
    offsets = values - values[..., :1]
    shift = np.vecdot(shares, offsets)
    parts = shares * (offsets - shift[..., None])
    return values[..., 0] + shift, np.sqrt(np.vecdot(parts, parts) * n / max(n - 1, 1))


def _median(method: str, design: Groups, options: Options) -> Finding:
    samples, quantile = design.compared, quantile_of(options)
    one = len(samples) == 1
    label = quantile_name(quantile) if one else "Difference in medians"
    needed = size_for_limits(quantile, options.alternative, 1 - options.alpha)
    subject = subject_of(design, label, "sign" if one else "price-bonett")
    subject = subject._replace(reliable_from=max(RELIABLE_FROM, needed))
    if not one and method == "bootstrap-percentile":
        better = "price-bonett" if subject.size < TWO_MEDIANS_FROM else None
        subject = subject._replace(reliable_from=TWO_MEDIANS_FROM, narrow_below=0, better=better)
    if method == "bootstrap-t":
        if options.exact:
            raise HandfulError('The method "bootstrap-t" is always simulated: leave out `exact`.')
        measure = partial(_studentized_quantile, quantile)
        draws = formula_draws(measure, Samples.of(samples), options)
    else:
        draws = quantile_draws(samples, quantile, options)
    if method == "bootstrap":
        # The jackknife is inconsistent for a quantile, so BCa's correction only adds noise.
        draws = replace(draws, jackknife=None)
    found = bootstrap_finding(replace(draws, magnitude=magnitude(design)), method, options, subject)
    return found if quantile == 0.5 else replace(found, quantity=label)


def _studentized_quantile(quantile: float, *samples: Floats) -> tuple[Floats, Floats]:
    ordered = [np.sort(sample, axis=-1) for sample in samples]
    first, *others = (ordered_quantile(part, quantile) for part in ordered)
    variance = sum(quantile_error(part, quantile) ** 2 for part in ordered)
    return first - sum(others), np.sqrt(variance)


def _spread(method: str, design: Groups, options: Options) -> Finding:
    one, paired = len(design.samples) == 1, isinstance(design, Pairs)
    require_ratio_null(options)
    check_sizes(design, 3, "The bootstrap of a spread")
    require_spread(design)
    subject = subject_of(design, "SD" if one else "Ratio of SDs", "bonett")
    if one:
        subject = subject._replace(reliable_from=_ONE_SPREAD_RELIABLE_FROM)
    source = resampled_samples(design)
    if method in _STUDENTIZED:
        draws = formula_draws(partial(spreads.log_spread, paired=paired), source, options)
    else:
        ordered = [part[0] for part in source.batch(np.arange(sum(source.sizes))[None])]
        draws = spread_draws(ordered, paired, options)
    draws = replace(draws, magnitude=source.conditioning(), symmetric=True)
    return bootstrap_finding(draws, method, options, subject, onto=math.log, back=np.exp)


ONE_MEAN = bootstrap_methods("mean", {"one sample": "Mean"}, _mean)
ONE_GEOMETRIC_MEAN = on_logs(ONE_MEAN)
ONE_MEDIAN = bootstrap_methods("median", {"one sample": "Median"}, _median, COUNTS | {"quantile"})
ONE_SPREAD = bootstrap_methods("spread", {"one sample": "Standard deviation"}, _spread)

MEANS = bootstrap_methods(
    "mean", {"two groups": "Difference in means", "pairs": "Mean difference"}, _mean
) + bootstrap_methods("mean", {"two groups in blocks": "Difference in means"}, _mean_in_blocks)
RATIOS = on_logs(MEANS)
MEDIANS = bootstrap_methods(
    "median", {"two groups": "Difference in medians", "pairs": "Median difference"}, _median, COUNTS
)
SPREADS = bootstrap_methods(
    "spread", {"two groups": "Ratio of SDs", "pairs": "Ratio of SDs"}, _spread, ratio=True
)
