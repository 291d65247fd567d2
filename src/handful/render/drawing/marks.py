"""Points, intervals and scales. Series differ in shape or dashes as well as in colour."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.render import numbers
from handful.render.drawing import words

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
BLUE, RED, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY = "#E69F00", "#56B4E9"
INK, GREY, PALE = "#1A1A1A", "#777777", "#C8C8C8"
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": "--", "zorder": 1}

_MAX_VECTOR_POINTS = 5_000
_SWARM_ROWS = 36
_LOG_REACH = 1e100  # a log axis overflows beyond this


class Style(NamedTuple):
    colour: str
    marker: str
    dashes: Any

    def key(self, line: bool = False) -> Line2D:
        dashes: Any = self.dashes if line else "none"
        return Line2D([], [], color=self.colour, marker=self.marker, markersize=5, linestyle=dashes)


STYLES = (
    Style(BLUE, "o", "-"),
    Style(RED, "^", "--"),
    Style(GREEN, "s", ":"),
    Style(PURPLE, "D", "-."),
    Style(ORANGE, "v", (0, (6, 1.5, 1, 1.5, 1, 1.5))),
    Style(SKY, "P", (0, (8, 3))),
    Style(GREY, "X", (0, (2, 3))),
)


def style(position: int) -> Style:
    """After the first seven, colours and shapes are paired in new ways."""
    turn, place = divmod(position, len(STYLES))
    return STYLES[place]._replace(colour=STYLES[(place + turn) % len(STYLES)].colour)


def dots(
    ax: Axes, x: Any, y: Any, look: Style = STYLES[0], crowd: int = 0, **others: Any
) -> PathCollection:
    """Every point, the smaller and fainter the larger the `crowd` in the panel."""
    crowd = crowd or len(x)
    usual: dict[str, Any] = {
        "s": dot_area(crowd),
        "alpha": 0.85 if crowd <= 100 else 0.55 if crowd <= 1000 else 0.4,
        "color": look.colour,
        "marker": look.marker,
        "linewidths": 0,
        "zorder": 2,
        "rasterized": crowd > _MAX_VECTOR_POINTS,
    }
    return ax.scatter(x, y, **(usual | others))


def dot_area(crowd: int) -> float:
    return float(np.clip(220 / math.sqrt(max(crowd, 1)), 4, 28))


def scatter(ax: Axes, x: Floats, y: Floats, look: Style = STYLES[0], crowd: int = 0) -> None:
    """As `dots`, but a dot grows with the number of points that coincide there."""
    if len(x) > _MAX_VECTOR_POINTS or not len(x):
        dots(ax, x, y, look, crowd, gid="points")
        return
    across, up = (np.round((v - v[0]) / (np.ptp(v) or 1), 9) for v in (x, y))
    _, first, counts = np.unique(across + 1j * up, return_index=True, return_counts=True)
    area = dot_area(crowd or len(x))
    growth = min(1.0, math.log(400 / area) / math.log(max(counts.max(), 2)))
    areas = np.zeros(len(x))  # one dot stands for a tie, or overlaps would darken it
    areas[first] = area * counts**growth
    dots(ax, x, y, look, crowd, s=areas, gid="points")
    if counts.max() > 1:
        words.caption("Larger points are ties")


def swarm(values: Floats, span: float, width: float = 0.3, step: float = 0.09) -> Floats:
    """Sideways offsets within `width` that part close values, on an axis `span` long."""
    if not len(values):
        return values
    order = np.argsort(values, kind="stable")
    ordered, row_height = values[order], (span or 1.0) / _SWARM_ROWS
    starts = [0]
    while starts[-1] < len(ordered):
        starts.append(int(np.searchsorted(ordered, ordered[starts[-1]] + row_height, "right")))
    counts = np.diff(starts)
    rank = np.arange(len(ordered)) - np.repeat(starts[:-1], counts)
    size = np.repeat(counts, counts)
    # From the middle outward on alternate sides; in a crowd, evenly in no visible order.
    outward = np.where(rank % 2, -1, 1) * ((rank + size % 2) // 2 + (1 - size % 2) / 2)
    places = np.where(size > 15, (rank * 0.6180339887 % 1 - 0.5) * (size - 1), outward)
    offsets = np.empty(len(values))
    offsets[order] = places * min(step, 2 * width / max(counts.max() - 1, 1))
    return offsets


def limits(values: Iterable[float | None], log: bool = False) -> tuple[float, float]:
    """A padded range that holds every value that the axis can show."""
    shown = [v for v in values if v is not None and can_show(v, log)] or [float(log)]
    low, high = (math.log(end) if log else end for end in (min(shown), max(shown)))
    flat = high - low <= 1e-13 * abs(high)
    pad = max(abs(high) * 0.1, high == 0) if flat else 0.08 * (high - low)
    return (math.exp(low - pad), math.exp(high + pad)) if log else (low - pad, high + pad)


def can_show(value: float, log: bool) -> bool:
    return 1 / _LOG_REACH <= value <= _LOG_REACH if log else abs(value) < 1e300


def interval(
    ax: Axes,
    place: float,
    estimate: float | None,
    ends: tuple[float, float] | None,
    along: Literal["x", "y"] = "x",
    look: Style | None = None,
    **marker: Any,
) -> None:
    """An estimate on its interval. Set the limits first: what passes them ends in an arrow."""
    look = look or Style(INK, "o", "-")
    low, high = ax.get_xlim() if along == "x" else ax.get_ylim()

    def put(values: list[float], **settings: Any) -> None:
        across = [place] * len(values)
        points = (values, across) if along == "x" else (across, values)
        ax.plot(*points, color=look.colour, zorder=4, clip_on=False, **settings)

    if ends is not None:
        shown = [min(max(end, low), high) for end in ends]
        put(shown, linewidth=1.6, solid_capstyle="butt", gid="interval")
    reached = [*(ends or ()), *([] if estimate is None else [estimate])]
    downward, upward = "<>" if along == "x" else "v^"
    if any(value < low for value in reached):
        put([low], marker=downward, markersize=6, gid="unbounded")
    if any(value > high for value in reached):
        put([high], marker=upward, markersize=6, gid="unbounded")
    if estimate is not None and low <= estimate <= high:
        put([estimate], gid="estimate", **{"marker": look.marker, "markersize": 6, **marker})


def curve(ax: Axes, x: Floats, y: Floats, look: Style, band: Sequence[Floats] = ()) -> None:
    """A fitted line, within its band if it has one. The band breaks where it is unbounded."""
    ax.plot(x, y, color=look.colour, linestyle=look.dashes, zorder=3, gid="fit")
    if len(band):
        low, high = np.where(np.isinf(band), np.nan, band)
        ax.fill_between(x, low, high, color=look.colour, alpha=0.16, linewidth=0, gid="band")


def legend(ax: Axes, names: Iterable[str], heading: str, line: bool = False) -> None:
    """For series that were drawn in the styles 0, 1, 2, ..."""
    words.legend(ax, [(style(at).key(line), name) for at, name in enumerate(names)], heading)


def level_line(ax: Axes, height: float, text: str, dashes: str = "-") -> None:
    """A line across the panel, with its value beside it."""
    ax.axhline(height, color=INK, linewidth=1, linestyle=dashes, gid="level")
    words.write(ax, text, (1, height), (4, 0), xycoords=("axes fraction", "data"), ha="left")


def log_scale(ax: Axes, along: Literal["x", "y"], ends: tuple[float, float]) -> None:
    """A log axis with these limits, labelled in plain numbers."""
    axis = ax.xaxis if along == "x" else ax.yaxis
    ax.set(**{f"{along}scale": "log"})
    ax.set(**{f"{along}lim": ends})
    decades = math.log10(ends[1]) - math.log10(ends[0])
    locator: ticker.Locator = ticker.LogLocator(numticks=6)
    if decades < 0.5:
        locator = ticker.MaxNLocator(5, steps=[1, 2, 5, 10])
    elif decades < 1:  # even steps would pass over 1, which is a ratio's null
        locator = ticker.LogLocator(subs=(1, 2, 3, 5))
    elif decades < 2.6:
        locator = ticker.LogLocator(subs=(1, 2, 5) if decades < 1.8 else (1, 3))
    axis.set_major_locator(locator)
    axis.set_major_formatter(lambda value, _: f"{value:.{6 if decades > 1 else 12}g}")
    axis.set_minor_locator(ticker.NullLocator())


def whole_ticks(ax: Axes, along: Literal["x", "y"]) -> None:
    axis = ax.xaxis if along == "x" else ax.yaxis
    axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def percent_ticks(ax: Axes, along: Literal["x", "y"]) -> None:
    axis = ax.xaxis if along == "x" else ax.yaxis
    axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: numbers.percent(round(value, 12) + 0.0))


def check_positive(values: Floats, along: str) -> None:
    if (least := values.min()) <= 0:
        raise HandfulError(
            f"A log axis cannot show {numbers.number(float(least))}, which is on the {along} axis "
            "of this figure. Leave out `log_axis`."
        )
