"""Measurements in groups: every point, with pairs joined and replicates beside their unit."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from handful.core.result import Result
from handful.core.types import Floats, Integers
from handful.data.designs import Blocks, Groups, Measurements, Pairs, Summaries
from handful.data.measuring.naming import shared_name
from handful.families.means.samples.samples import quantile_name, quantile_of
from handful.render.drawing import groups, marks, words
from handful.render.drawing.canvas import asked
from handful.render.drawing.forest import effect_axis

_MAX_JOINED = 5_000
_CENTRES = {
    "mean": "mean",
    "median": "median",
    "rank": "median",
    "ratio": "geometric mean",
    "geometric-mean": "geometric mean",
}


def with_effect(ax: Axes, result: Result, design: Measurements) -> None:
    """One or two samples beside the estimate, on an aligned axis where their units allow."""
    at = draw_groups(ax, result, design)
    log, origin = result.ratio, None
    if result.measure in _CENTRES and log == (ax.get_yscale() == "log"):
        origin = _centre(result, design, design.contrasts[0][1]) if len(at) == 2 else float(log)
    within = np.empty(0)
    if isinstance(design, Pairs) and result.measure in _CENTRES:
        within = design.x / design.y if log else design.x - design.y
    if len(at) == 2 and origin is not None:
        ax.axhline(origin, **marks.GUIDE)
    extremes = [within.min(), within.max()] if len(within) else []
    side = effect_axis(ax, result, origin, extremes, _short_quantity(result, design))
    if len(within):
        spaced, ends = (np.log(v) if log else np.array(v) for v in (within, side.get_ylim()))
        offsets = marks.swarm(spaced, float(np.ptp(ends)), 0.4, 0.22)
        marks.dots(side, offsets - 0.55, within, marks.STYLES[1], crowd=4 * len(within))
        side.set_xlim(-1.1, 0.6)
        words.caption(f"Triangles are each pair's {'ratio' if log else 'difference'}")
    name_groups(ax, at, design)
    if len(at) == 2:
        groups.brackets(ax, [(0, 1, result)])


def several(ax: Axes, result: Result, design: Measurements) -> None:
    at = draw_groups(ax, result, design)
    name_groups(ax, at, design)
    words.caption(words.answer(result))
    pairs = zip(design.contrasts, (result.parts or {}).values(), strict=False)
    groups.brackets(ax, [(at[first], at[second], pair) for (first, second), pair in pairs])
    if result.parts and asked().brackets:
        words.caption(result.parts.title)


def draw_groups(ax: Axes, result: Result, design: Measurements) -> Integers:
    """Draws each group with its bars, and returns their columns."""
    at = groups.places_of(design.labels, design.control)
    geometric = _CENTRES.get(result.measure or "") == "geometric mean"
    if isinstance(design, Summaries):
        log = groups.is_log([np.array([summary.mean for summary in design.summaries], float)])
        words.caption(f"Summaries of {groups.sizes_text(design.sizes)}")
        groups.mean_bars(ax, at, design.summaries, result.confidence_level)
    else:
        assert isinstance(design, Groups)
        log = groups.is_log(design.samples) or geometric
        _points(ax, at, design, log)
        _bars(ax, at, result, design, geometric)
    if log:
        groups.use_log_axis(ax)
    wide = design.factor is None and len(at) > 1
    words.label(ax, y=shared_name(design.labels) if wide else design.outcome)
    return at


def name_groups(ax: Axes, at: Integers, design: Measurements) -> None:
    groups.name_groups(ax, at, design.labels, design.sizes)
    words.label(ax, x=design.factor or "")


def _bars(ax: Axes, at: Integers, result: Result, design: Groups, geometric: bool) -> None:
    if _CENTRES.get(result.measure or "") == "median" and not asked().error_bars:
        quantile = quantile_of(result.question.options) if result.question else 0.5
        heights = [np.quantile(sample, [quantile, 0.25, 0.75]) for sample in design.samples]
        groups.bars(ax, at, np.transpose(heights))
        words.caption(f"Bars show the {quantile_name(quantile).lower()} and interquartile range")
    else:
        groups.mean_bars(ax, at, design.samples, result.confidence_level, geometric)


def _points(ax: Axes, at: Integers, design: Groups, log: bool) -> None:
    sizes = groups.sizes_text(design.sizes)
    if design.replicates is None:
        places = groups.swarms(ax, at, design.samples, log)
        words.caption(f"Points are individual values ({sizes})")
    else:
        places = _replicates(ax, at, design, log)
        words.caption(
            f"Large points are the mean of each {design.case_noun} ({sizes}), "
            "and small points its replicates"
        )
    groups.points(ax, places, design.samples)
    if isinstance(design, Pairs):
        subjects, joined = np.tile(np.arange(len(design.x)), 2), "pairs"
    elif isinstance(design, Blocks):
        subjects, joined = np.concatenate(design.blocks), f"the means of each {design.block_name}"
    else:
        return
    if subjects.max() < _MAX_JOINED:
        x, y = np.concatenate(places), np.concatenate(design.samples)
        groups.joins(ax, subjects, np.repeat(at, design.sizes), x, y, log=log)
        words.caption(f"Lines join {joined}")


def _replicates(ax: Axes, at: Integers, design: Groups, log: bool) -> list[Floats]:
    """Each unit gets a column of its own, for its rows and their mean."""
    assert design.replicates is not None
    values, members, units = design.replicates
    places = []
    for group, sample in enumerate(design.samples):
        rows = values[members == group]
        _, unit = np.unique(units[members == group], return_inverse=True)
        means = np.bincount(unit, rows) / np.bincount(unit)
        count = len(means)
        columns = at[group] + (np.arange(count) - (count - 1) / 2) * min(0.2, 0.7 / count)
        shown = rows > 0 if log else np.ones(len(rows), bool)
        small: dict[str, Any] = {
            "s": marks.dot_area(len(values)) / 3,
            "color": marks.GREY,
            "gid": "replicates",
        }
        marks.dots(ax, columns[unit][shown], rows[shown], crowd=len(values), **small)
        # A unit is known by its mean, since the design lists units in another order.
        ranks = np.argsort(np.argsort(sample)) * count // len(sample)
        places.append(columns[np.argsort(means)][ranks])
    return places


def _centre(result: Result, design: Measurements, group: int) -> float:
    if isinstance(design, Summaries):
        return float(design.summaries[group].mean)
    assert isinstance(design, Groups)
    sample, centre = design.samples[group], _CENTRES.get(result.measure or "")
    if centre == "geometric mean":
        return float(np.exp(np.log(sample).mean()))
    return float(np.median(sample) if centre == "median" else sample.mean())


def _short_quantity(result: Result, design: Measurements) -> str:
    """Beside two named groups, long names need not be repeated."""
    if len(result.direction) <= 40:
        return ""
    sides = [("left", "right")[group] for group in design.contrasts[0]]
    return f"{result.quantity} ({(' / ' if result.ratio else ' - ').join(sides)})"
