"""Values past a detection limit: every point, with those past a limit drawn open upon it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.means.limits.design import Limited
from handful.render.drawing import groups, marks, words
from handful.render.drawing.canvas import Panel
from handful.render.result.figure import data_panels


def panels(result: Result) -> list[Panel]:
    design = design_of(result, Limited)
    return data_panels(_points, result, design, groups.width_of(design.groups.labels), 3.4)


def _points(ax: Axes, result: Result, design: Limited) -> None:
    (low, high, _), labels, samples = design.limits, design.groups.labels, design.groups.samples
    at, log = groups.places_of(labels, design.groups.control), groups.is_log(samples)
    for across, sample in zip(groups.swarms(ax, at, samples, log), samples, strict=True):
        past = (sample < low) | (sample > high)
        marks.dots(ax, across[~past], sample[~past], crowd=design.n, gid="points")
        opened: dict[str, Any] = {"facecolors": "none", "linewidths": 0.8, "gid": "past a limit"}
        marks.dots(ax, across[past], sample[past], crowd=design.n, **opened)
    for limit in filter(np.isfinite, (low, high)):
        ax.axhline(limit, **marks.GUIDE)
    if log:
        groups.use_log_axis(ax)
    groups.name_groups(ax, at, labels, design.groups.sizes)
    words.label(ax, design.groups.factor or "", design.groups.outcome)
    words.caption(
        f"Points are individual values (n = {design.n:,})",
        "Open ones lie past the detection limit, which is the dashed line",
        words.answer(result),
    )
