"""Tolerance limits: every value, between lines at the limits."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.core.question import design_of
from handful.core.result import Result
from handful.data.designs import Groups, Measurements
from handful.render import numbers
from handful.render.drawing import groups, marks, words
from handful.render.drawing.canvas import Panel


def panels(result: Result) -> list[Panel]:
    return [Panel("data", partial(_values, result=result), 3.0, 3.3)]


def _values(ax: Axes, result: Result) -> None:
    design, at = design_of(result, Measurements), np.zeros(1, np.int64)
    samples = design.samples if isinstance(design, Groups) else ()
    log = result.ratio
    limits = [end for end in result.interval or () if marks.can_show(end, log)]
    extremes = [end for sample in samples for end in (sample.min(), sample.max())]
    ends = marks.limits([*limits, *extremes, result.estimate], log)
    if log:
        marks.log_scale(ax, "y", ends)
    ax.set_ylim(ends)
    if samples:
        groups.points(ax, groups.swarms(ax, at, samples, log), samples)
        words.caption(f"Points are individual values ({words.size_text(result.n)})")
    for limit in limits:
        marks.level_line(ax, limit, numbers.number(limit), "--")
    groups.name_groups(ax, at, design.labels, design.sizes)
    words.caption("Dashed lines are tolerance limits", result.sentence().removesuffix("."))
    words.label(ax, y=design.labels[0] + (", log scale" if log else ""))
