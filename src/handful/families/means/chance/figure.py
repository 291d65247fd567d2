"""A chance: the sample, with the range asked about."""

from matplotlib.axes import Axes

from handful.core.question import design_of
from handful.core.result import Result
from handful.data.designs import Measurements
from handful.families.means.chance.methods import Event
from handful.families.means.view import samples
from handful.render.drawing import forest, marks, words
from handful.render.drawing.canvas import Panel
from handful.render.result.figure import data_panels


def panels(result: Result) -> list[Panel]:
    return data_panels(_chance, result, design_of(result, Measurements), 3.8)


def _chance(ax: Axes, result: Result, design: Measurements) -> None:
    event = result.record
    assert isinstance(event, Event)
    first, last = event.low / event.periods, event.high / event.periods
    at = samples.draw_groups(ax, result, design)
    reach = [*map(float, ax.dataLim.intervaly), first, last]
    bottom, top = ax.set_ylim(marks.limits(reach, ax.get_yscale() == "log"))
    for low, high in [(first, last)] if event.between else [(bottom, first), (last, top)]:
        if low < high:
            ax.axhspan(low, high, color=marks.PALE, alpha=0.5, linewidth=0, zorder=0, gid="event")
    forest.effect_axis(ax, result, around=[0])
    samples.name_groups(ax, at, design)
    each = f", divided by {event.periods:,}" if event.periods > 1 else ""
    words.caption(f"Shading marks the range asked about{each}")
