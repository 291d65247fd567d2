"""The values that a statistic takes under resampling, with the observed one among them."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.core.result import Distribution, Result
from handful.core.types import Booleans, Floats
from handful.render import apa, numbers
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel

_MAX_SPIKES = 70
_BINS = 40


def distribution_panels(result: Result) -> list[Panel]:
    if result.draws is None:
        return []
    return [Panel("distribution", partial(_distribution, result=result), 3.8)]


def bars(ax: Axes, values: Floats, weights: Floats, marked: Booleans | None = None) -> float | None:
    """A bar for each value if they are few, and otherwise a histogram. `marked` ones are dark.

    Returns the width of a histogram's bins.
    """
    low, span = values.min(), float(np.ptp(values)) or max(abs(values[0]), 1.0)
    # Rounding error must not split one value in two.
    steps, place = np.unique(np.round((values - low) / span, 9), return_inverse=True)
    gap = float(np.diff(steps).min()) if len(steps) > 1 else 1.0
    binned = len(steps) > _MAX_SPIKES
    if not binned:
        width = float(np.clip(0.8 * gap, 0.008, 0.08))
    else:
        # On a lattice, each bin takes the same number of values, or the outline would be ragged.
        width = gap * np.ceil(1 / (_BINS * gap)) if gap > 1e-4 else 1 / _BINS
        place = ((steps + min(gap, width) / 2) // width).astype(np.int64)[place]
        steps = (np.arange(place.max() + 1) + 0.5) * width - min(gap, width) / 2
    marked = np.zeros(len(values), bool) if marked is None else marked
    dark, light = (np.bincount(place, weights * part, len(steps)) for part in (marked, ~marked))
    for heights, bottoms, colour, name in (
        (dark, 0 * dark, marks.BLUE, "tail"),
        (light, dark, marks.PALE, "body"),
    ):
        some = heights > 0
        at = low + span * steps[some]
        ax.bar(at, heights[some], span * width, bottoms[some], color=colour, linewidth=0, gid=name)
    ax.set_ylim(0, 1.05 * (dark + light).max())
    ax.locator_params(axis="x", nbins=5)
    marks.percent_ticks(ax, "y")
    return span * width if binned else None


def central(values: Floats, weights: Floats) -> Booleans:
    """The values to draw: all, unless a few stray so far that the rest would fill one bar."""
    order = np.argsort(values)
    places = np.searchsorted(np.cumsum(weights[order]) / weights.sum(), [0.02, 0.98])
    low, high = values[order[places]]
    reach = 1.5 * (high - low) or np.inf
    near: Booleans = (values >= low - reach) & (values <= high + reach)
    return near


def off_scale(share: float) -> str:
    return f"{numbers.percent(share, 2)} lie off the scale" if share > 1e-9 else ""


def _distribution(ax: Axes, result: Result) -> None:
    draws = result.distribution
    assert draws is not None
    values, null = np.asarray(draws.values, float), draws.kind == "null"
    weights = np.ones(len(values)) if draws.weights is None else np.asarray(draws.weights, float)
    defined = ~np.isnan(values) & (weights > 0)
    values, weights = values[defined], weights[defined] / weights[defined].sum()
    marked = _tail(values, weights, draws, result) if null else _beyond(values, result)
    shown = np.isfinite(values)
    if shown.any():
        shown[shown] = central(values[shown], weights[shown])
        bars(ax, values[shown], weights[shown], marked[shown] if marked is not None else None)
    if np.isfinite(draws.observed):
        ax.axvline(draws.observed, color=marks.INK, linewidth=1.4, gid="observed")
    noun = "permutations" if null else "resamples"
    count = "all" if draws.exact else f"{result.n_resamples or len(draws.values):,} random"
    dark = (
        "at least as extreme"
        if null
        else f"outside the {words.interval_name(result.confidence_level)}"
    )
    words.caption(
        f"{'Null' if null else 'Bootstrap'} distribution over {count} {noun}"
        f"{apa.bracket(words.size_text(result.n))}",
        f"The line is the observed value, {numbers.number(draws.observed)}",
        "" if marked is None else f"Dark bars are {dark}",
        off_scale(float(weights[~shown].sum())),
    )
    words.label(ax, draws.label, f"Share of {noun}")


def _beyond(values: Floats, result: Result) -> Booleans | None:
    if result.interval is None:
        return None
    return (values < result.interval.low) | (values > result.interval.high)


def _tail(values: Floats, weights: Floats, draws: Distribution, result: Result) -> Booleans | None:
    """The values that count towards p, or None if that cannot be told from this statistic."""
    if result.pvalue is None:
        return None
    finite, observed = np.isfinite(values), draws.observed
    noise = 1e-9 * float(np.ptp(values[finite])) if finite.any() else 0.0
    above, below = values >= observed - noise, values <= observed + noise
    tails = {"greater": [above], "less": [below]}.get(result.alternative or "", [above, below])
    if result.alternative == "two-sided" and result.two_sided_rule and finite.any():
        mean = float(np.average(values[finite], weights=weights[finite]))
        centres = [mean] if draws.exact or result.null is None else [result.null, mean]
        tails = [np.abs(values - c) >= abs(observed - c) - noise for c in centres]
    misses = [abs(float(weights[tail].sum()) - result.pvalue) for tail in tails]
    slack = 4 * np.sqrt(result.pvalue / len(values)) + 2 / len(values)
    return tails[int(np.argmin(misses))] if min(misses) <= max(slack, 0.01) else None
