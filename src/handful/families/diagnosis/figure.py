"""A diagnosis: the ROC curve, and the marker in each class."""

from functools import partial

from matplotlib.axes import Axes

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.diagnosis.cutoffs import Accuracy
from handful.families.diagnosis.design import Cases
from handful.render import numbers
from handful.render.drawing import groups, marks, words
from handful.render.drawing.canvas import Panel
from handful.render.drawing.resamples import distribution_panels


def panels(result: Result) -> list[Panel]:
    design = design_of(result, Cases)
    width = groups.width_of(design.classes)
    data = Panel("data", partial(_classes, result=result, design=design), width)
    curve = Panel("roc", partial(_curve, result=result, design=design), 3.6, 3.4)
    return [curve, *([] if design.levels else [data]), *distribution_panels(result)]


def _curve(ax: Axes, result: Result, design: Cases) -> None:
    (true, false), (diseased, healthy) = design.tally.positives(), design.sizes
    ax.plot([0, 1], [0, 1], gid="null", **marks.GUIDE)
    ax.plot(false / healthy, true / diseased, color=marks.BLUE, linewidth=1.6, gid="curve")
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    words.caption(
        f"ROC curve of {design.positive} for {design.condition} ({diseased:,} with and "
        f"{healthy:,} without); the dashed line is chance",
        words.answer(result),
    )
    if isinstance(record := result.record, Accuracy) and result.parts is not None:
        sensitivity, specificity = result.parts["sensitivity"], result.parts["specificity"]
        x, y = 1 - (specificity.estimate or 0.0), sensitivity.estimate or 0.0
        ends = specificity.interval
        across = ends and (1 - ends.high, 1 - ends.low)
        marks.interval(ax, x, y, sensitivity.interval, "y")
        marks.interval(ax, y, x, across, "x")
        scored = ", scored on held-out cases" if record.apparent else ""
        bars = f", with each rate's {words.interval_name(result.confidence_level)}"
        words.caption(f"The point is {record.rule}{scored}{bars if across else ''}")
    marks.percent_ticks(ax, "x")
    marks.percent_ticks(ax, "y")
    words.label(ax, "1 - specificity", "Sensitivity")


def _classes(ax: Axes, result: Result, design: Cases) -> None:
    groups.strips(ax, design.classes, [design.values[own] for own in design.members])
    words.caption("Points are individual cases")
    if isinstance(record := result.record, Accuracy) and record.cutoff is not None:
        marks.level_line(ax, record.cutoff, numbers.number(record.cutoff), "--")
        words.caption("The dashed line is the cutoff")
    words.label(ax, design.outcome, design.marker)
