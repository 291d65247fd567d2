"""A `Simulation`: the sampling distribution at each n, a run of intervals, the running mean."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.families.teaching.result import Sampling, Simulation
from handful.numerics.shape import normal_density
from handful.render import numbers
from handful.render.drawing import marks, resamples, words
from handful.render.drawing.canvas import DRAWING, Panel, facet_shape, facets


def panels(simulation: Simulation) -> list[Panel]:
    rows, columns = facet_shape(len(simulation.sizes))
    width = 1.2 + 2.6 * columns + 0.6 * (columns == 1)
    found = [Panel("sampling", partial(_samplings, simulation=simulation), width, 0.4 + 2.7 * rows)]
    if simulation.intervals is not None:
        found.append(Panel("intervals", partial(_intervals, simulation=simulation), 4.6, 3.1))
    if simulation.measure == "mean":
        found.append(Panel("running-mean", partial(_running_mean, simulation=simulation), 4.4, 3.1))
    return found


def _samplings(ax: Axes, simulation: Simulation) -> None:
    axes = facets(ax, len(simulation.sizes), gap=0.4)
    DRAWING.get().faceted = True
    for place, size in zip(axes, simulation.sizes, strict=True):
        _sampling(place, size, simulation)
    ends = [end for place in axes for end in place.get_xlim()]
    for place in axes:
        place.set_xlim(min(ends), max(ends))  # one scale shows how the spread shrinks


def _sampling(ax: Axes, size: Sampling, simulation: Simulation) -> None:
    values = size.statistics[np.isfinite(size.statistics)]
    weights = np.full(len(values), 1 / len(size.statistics))
    shown = resamples.central(values, weights)
    width = resamples.bars(ax, values[shown], weights[shown])
    words.caption(f"Bars show {simulation.n_resamples:,} samples from {simulation.drawn_from}")
    if width and size.standard_error:
        x = np.linspace(*ax.get_xlim(), 200)
        curve = width * normal_density(x, size.mean, size.standard_error)
        ax.plot(x, curve, color=marks.BLUE, gid="normal")
        ax.set_ylim(0, max(ax.get_ylim()[1], 1.05 * curve.max()))
        words.caption("The curve is normal")
    if simulation.truth is not None:
        ax.axvline(simulation.truth, gid="truth", color=marks.INK, linewidth=0.8, linestyle="--")
        words.caption("The dashed line is the true value")
    hidden = resamples.off_scale(1 - float(weights[shown].sum()))
    words.title(ax, f"n = {size.n:,}\n{hidden}")
    words.label(ax, f"Sample {simulation.measure}", "Share of samples")


def _intervals(ax: Axes, simulation: Simulation) -> None:
    assert simulation.intervals is not None
    low, high, missed = simulation.intervals.first()
    bottom, top = marks.limits([*low, *high, simulation.truth])
    run = np.arange(1, len(low) + 1)
    low, high = np.clip(low, bottom, top), np.clip(high, bottom, top)
    ax.vlines(run[~missed], low[~missed], high[~missed], marks.GREY, linewidth=0.8, gid="hits")
    ax.vlines(run[missed], low[missed], high[missed], marks.RED, linewidth=1.8, gid="misses")
    ax.plot(run[missed], np.full(missed.sum(), top), "x", color=marks.RED)
    if simulation.truth is not None:
        ax.axhline(simulation.truth, color=marks.INK, linewidth=1, gid="truth")
    ax.set_ylim(bottom, top + 0.04 * (top - bottom))
    name = words.interval_name(simulation.confidence_level)
    words.label(
        ax, f"Sample (n = {simulation.n:,} in each)", f"{name} for the {simulation.measure}"
    )
    words.caption(
        f"Bars are the first {len(run)} intervals",
        f"Crosses mark the {missed.sum()} that miss the truth",
        f"Of all the intervals, {simulation.coverage:.1%} hold it" if simulation.coverage else "",
    )


def _running_mean(ax: Axes, simulation: Simulation) -> None:
    values, margins = simulation.running_mean
    drawn, mean = np.arange(1, len(values) + 1), simulation.population_mean
    ax.plot(drawn, values, color=marks.BLUE, gid="mean")
    words.caption(f"The line is the mean of the first n of {len(values):,} values")
    reach = [values.min(), values.max(), mean]
    if mean is not None:
        ax.axhline(mean, gid="truth", **marks.GUIDE)
        if np.isfinite(margins).all():
            band = drawn, mean - margins, mean + margins
            ax.fill_between(*band, color=marks.PALE, alpha=0.5, linewidth=0, rasterized=True)
            reach += [mean - margins[:20][-1], mean + margins[:20][-1]]
            level = numbers.percent(simulation.confidence_level or 0.95)
            words.caption(f"Shading is Chebyshev's {level} bound")
    ax.set_ylim(marks.limits(reach))
    marks.log_scale(ax, "x", (1, max(len(values), 2)))
    words.label(ax, "Values drawn, log scale", "Mean so far")
