"""A chance: the sample, with the range asked about."""

from matplotlib.axes import Axes

from handful.core.question import design_of
from handful.core.result import Result
from handful.data.designs import Measurements
from handful.families.means.options import ChanceOptions
from handful.families.means.view import samples
from handful.render.drawing import forest, marks, words
from handful.render.drawing.canvas import Panel
from handful.render.result.figure import data_panels


def panels(result: Result) -> list[Panel]:
    return data_panels(_chance, result, design_of(result, Measurements), 3.8)


def _chance(ax: Axes, result: Result, design: Measurements) -> None:
    asked = result.question and result.question.options
    assert isinstance(asked, ChanceOptions)
    periods = asked.periods or 1
    below, above = (None if cut is None else cut / periods for cut in (asked.below, asked.above))
    at = samples.draw_groups(ax, result, design)
    reach = [*map(float, ax.dataLim.intervaly), below, above]
    bottom, top = ax.set_ylim(marks.limits(reach, ax.get_yscale() == "log"))
    below, above = bottom if below is None else below, top if above is None else above
    for low, high in [(above, below)] if above < below else [(bottom, below), (above, top)]:
        if low < high:
            ax.axhspan(low, high, color=marks.PALE, alpha=0.5, linewidth=0, zorder=0, gid="event")
    forest.effect_axis(ax, result, around=[0])
    samples.name_groups(ax, at, design)
    each = f", divided by {periods:,}" if periods > 1 else ""
    words.caption(f"Shading marks the range asked about{each}")
