"""A panel, and what its parts share while it is drawn: the options, and the caption so far."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from handful.core.figure import FigureOptions

_MAX_COLUMNS = 3


class Panel(NamedTuple):
    name: str
    """What the user passes as `panel`."""
    draw: Callable[[Axes], object]
    width: float = 3.6
    height: float = 3.4
    """Both in inches, with the labels."""
    main: bool = False
    """Whether it is drawn unasked, beside the first."""


@dataclass
class Progress:
    """The state of one panel while it is drawn."""

    options: FigureOptions
    honoured: set[str] = field(default_factory=set)
    caption: list[str] = field(default_factory=list)
    headroom: float = 0.0
    """The space that brackets take above the axes, in points."""
    faceted: bool = False


DRAWING: ContextVar[Progress] = ContextVar("drawing")


def asked(*names: str) -> FigureOptions:
    """The user's options, for a part that honours those named. What no part honours is refused."""
    DRAWING.get().honoured.update(names)
    return DRAWING.get().options


def split(ax: Axes, widths: Sequence[float], rows: int = 1, gap: float = 0.06) -> list[Axes]:
    """Divide the space of `ax` into a grid, row by row. `ax` keeps the first cell."""
    figure, spec = ax.figure, ax.get_subplotspec()
    if len(widths) * rows == 1:
        return [ax]
    current = figure.gca()
    spacing: dict[str, Any] = {} if is_laid_out(ax) else {"wspace": gap, "hspace": 0.5}
    if spec is None:
        first, *others = _cells(ax.get_position(), widths, rows)
        ax.set_position(first)
        added = [figure.add_axes(cell.bounds) for cell in others]
    else:
        grid = spec.subgridspec(rows, len(widths), width_ratios=widths, **spacing)
        ax.set_subplotspec(grid[0])
        added = [figure.add_subplot(grid[place]) for place in range(1, rows * len(widths))]
    for other in added:
        other.spines[["top", "right"]].set_visible(False)
    figure.sca(current)
    return [ax, *added]


def facet_shape(count: int) -> tuple[int, int]:
    """The rows and columns for so many like panels."""
    rows = -(-count // _MAX_COLUMNS)
    return rows, -(-count // rows)


def facets(ax: Axes, count: int, gap: float) -> list[Axes]:
    rows, columns = facet_shape(count)
    axes = split(ax, [1] * columns, rows, gap)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the plotting area; roughly, until the figure is laid out."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def is_laid_out(ax: Axes) -> bool:
    """Whether the figure makes room for whatever is written beside the axes."""
    return figure_of(ax).get_layout_engine() is not None


def figure_of(ax: Axes) -> Figure:
    figure: Any = ax.figure
    while not isinstance(figure, Figure):
        figure = figure.figure
    return figure


def _cells(whole: Bbox, widths: Sequence[float], rows: int) -> list[Bbox]:
    unit, height = whole.width / sum(widths), whole.height / rows
    return [
        Bbox.from_bounds(
            whole.x0 + unit * sum(widths[:column]),
            whole.y1 - height * (row + 1),
            0.95 * unit * width,
            height * (0.75 if rows > 1 else 1),
        )
        for row in range(rows)
        for column, width in enumerate(widths)
    ]
