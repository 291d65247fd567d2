"""A `Simulation`: the sampling distribution, the run of intervals and the running mean."""

import numpy as np

from handful.core.design import Columns
from handful.families.teaching.result import Simulation
from handful.render import numbers
from handful.render.blocks import Block, Facts, Grid, Heading, Notes, Preformatted, grid_of

_BINS = 12
_BAR = 40


def layout(simulation: Simulation) -> list[Block]:
    title = f"The {simulation.measure} of samples from {simulation.drawn_from}"
    truth = simulation.truth if simulation.measure not in ("mean", "spread") else None
    facts = [
        ("Population mean", numbers.number(simulation.population_mean)),
        ("Population SD", numbers.number(simulation.population_sd)),
        (f"Population {simulation.measure}", numbers.number(truth)),
        ("Simulated", f"{simulation.n_resamples:,} samples of each size (seed {simulation.seed})"),
    ]
    return [
        Heading(title),
        Facts(facts),
        _sampling_grid(simulation),
        _histogram(simulation),
        *_intervals(simulation),
        *([_running_mean(simulation)] if simulation.measure == "mean" else []),
        Notes(simulation.notes),
    ]


def _sampling_grid(simulation: Simulation) -> Grid:
    sizes = simulation.sizes
    located = numbers.estimates_with_spans(
        [(s.mean, (s.quantiles["2.5%"], s.quantiles["97.5%"])) for s in sizes]
    )
    columns: Columns = {
        "n": [size.n for size in sizes],
        "average": [mean for mean, _ in located],
        "standard error": [size.standard_error for size in sizes],
        "middle 95%": [middle for _, middle in located],
        "skewness": [numbers.fixed(size.skewness, 2) for size in sizes],
        "gap from normal": [numbers.fixed(size.distance_from_normal, 3) for size in sizes],
    }
    return grid_of(columns, "Sampling distribution")


def _histogram(simulation: Simulation) -> Preformatted:
    low, high = np.quantile(simulation.statistics, [0.005, 0.995], method="nearest")
    shown = simulation.statistics[(simulation.statistics >= low) & (simulation.statistics <= high)]
    # Rounding error must not split one value of a discrete statistic in two.
    steps, counts = np.unique(np.round((shown - low) / (high - low or 1), 9), return_counts=True)
    gaps = np.diff(steps)
    if len(steps) > 2 * _BINS or not np.allclose(gaps, gaps[:1]):
        counts, edges = np.histogram(steps, _BINS, (0, 1), weights=counts)
        steps = (edges[1:] + edges[:-1]) / 2
    labels = numbers.alike((low + steps * (high - low)).tolist(), 3)
    width = max(map(len, labels), default=0)
    lines = [
        f"{label:>{width}}  {'#' * round(_BAR * count / counts.max())}".rstrip()
        for label, count in zip(labels, counts, strict=True)
    ]
    return Preformatted(lines, f"The middle 99% at n = {simulation.n:,}")


def _intervals(simulation: Simulation) -> list[Block]:
    if simulation.intervals is None or simulation.confidence_level is None:
        return []
    rows = [
        (numbers.count(size.n), *map(numbers.share, shares))
        for size in simulation.sizes
        if None not in (shares := (size.coverage, size.coverage_error, size.too_low, size.too_high))
    ]
    header = ("n", "held the truth", "simulation error", "too low", "too high")
    caption = f"{numbers.percent(simulation.confidence_level)} intervals: {simulation.method_title}"
    marks = "".join(".x"[missed] for missed in simulation.intervals.first().missed.tolist())
    run = f"The first {len(marks)} at n = {simulation.n:,} (x is a miss)"
    return [Grid(header, rows, caption), Preformatted([marks[:50], marks[50:]], run)]


def _running_mean(simulation: Simulation) -> Grid:
    points = simulation.running_mean.checkpoints()
    columns = {"values drawn": points["n"], "mean so far": points["mean"].tolist()}
    if simulation.population_sd is not None:
        level = numbers.percent(simulation.confidence_level or 0.95)
        columns[f"Chebyshev: {level} stay within"] = points["margin"].tolist()
    return grid_of(columns, "Running mean")
