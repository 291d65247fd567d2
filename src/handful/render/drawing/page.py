"""Where panels go: on the caller's axes, or side by side in a new figure above its caption."""

import sys
import threading
from collections.abc import Sequence
from io import BytesIO
from string import ascii_lowercase
from typing import Literal, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox, BboxTransform

from handful.core.errors import HandfulError
from handful.core.figure import FigureOptions
from handful.data.labels import listing
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import DRAWING, Panel, Progress, figure_of, is_laid_out

_PAGE_WIDTH = 10.0  # inches
_LINE = 0.15  # the height of a line of text, in inches
_MAX_STRETCH = 1.3
_PRINT_TYPE = 0.75  # of the usual size of type: 7.5 points, and small print above 5


class Drawn(NamedTuple):
    ax: Axes
    """That of the first panel."""
    caption: str


def draw(
    panels: Sequence[Panel],
    options: FigureOptions,
    ax: Axes | None = None,
    *,
    for_pyplot: bool = False,
) -> Drawn:
    panels = _chosen(panels, options.panel)
    if ax is not None:
        return _on_given_axes(ax, panels[0], options)
    rows, wanted = _rows_of(panels), options.inches()
    width = max(sum(panel.width for panel in row) for row in rows)
    height = sum(max(panel.height for panel in row) for row in rows)
    # A figure of a given size is for print. It is laid out larger, then shrunk with its type.
    scale = _PRINT_TYPE if wanted else 1.0
    height *= float(np.clip(wanted[0] / scale / width, 1, _MAX_STRETCH)) if wanted else 1
    size = [side / scale for side in wanted] + [width, height][len(wanted) :]
    figure = _new_figure((size[0], size[1]), for_pyplot)
    places = _new_axes(figure, rows, width)
    drawn = [
        _fill(place, panel, options if place is places[0] else _for_later(options))
        for panel, place in zip(panels, places, strict=True)
    ]
    _check_honoured(options, drawn, panels)
    caption = _caption(places, drawn)
    across, down = _room_for_labels(figure, rows)
    size[0] += 0 if wanted else across
    down += drawn[0].headroom / 72 + (
        _write_caption(figure, caption, size[0]) if options.caption else 0
    )
    size[1] += 0 if wanted[1:] else down
    for text in figure.findobj(Text) if scale < 1 else ():
        text.set_fontsize(scale * float(text.get_fontsize()))
    figure.set_size_inches(size[0] * scale, size[1] * scale)
    return Drawn(places[0], caption)


def _chosen(panels: Sequence[Panel], name: str | None) -> Sequence[Panel]:
    if name is None:
        return [panels[0], *(panel for panel in panels[1:] if panel.main)]
    names = [panel.name for panel in panels]
    if name in names:
        return [panels[names.index(name)]]
    if name != "all":
        raise HandfulError(f"This figure has no panel {name!r:.60}, only {listing(names)}.")
    return panels


def _for_later(options: FigureOptions) -> FigureOptions:
    """Titles, labels, scales and the order of groups are those of the first panel alone."""
    return FigureOptions(error_bars=options.error_bars, brackets=options.brackets)


def _on_given_axes(ax: Axes, panel: Panel, options: FigureOptions) -> Drawn:
    if not isinstance(ax, Axes):
        raise HandfulError(
            f"`ax` must be one matplotlib Axes; got {ax!r:.60}. "
            'To save a figure, use save_figure("name.png") or savefig.'
        )
    if options.size is not None or options.panel == "all":
        raise HandfulError('With `ax` the figure is yours, so leave out `size` and `panel="all"`.')
    others = set(ax.figure.axes) - {ax}
    drawn = [_fill(ax, panel, options)]
    _check_honoured(options, drawn, [panel])
    if not is_laid_out(ax):
        _keep_on_page([own for own in ax.figure.axes if own not in others])
    return Drawn(ax, _caption([ax], drawn))


def _fill(ax: Axes, panel: Panel, options: FigureOptions) -> Progress:
    progress, before = Progress(options), set(ax.figure.axes)
    token = DRAWING.set(progress)
    try:
        ax.spines[["top", "right"]].set_visible(False)
        panel.draw(ax)
        _restyle([ax, *(new for new in ax.figure.axes if new not in before)], progress)
    finally:
        DRAWING.reset(token)
    return progress


def _check_honoured(options: FigureOptions, drawn: list[Progress], panels: Sequence[Panel]) -> None:
    for name in ("error_bars", "brackets", "order"):
        if getattr(options, name) and not any(name in progress.honoured for progress in drawn):
            raise HandfulError(
                f'`{name}` does not apply to the panel "{panels[0].name}". '
                "Leave it out, or choose another `panel`."
            )


def _caption(places: list[Axes], drawn: list[Progress]) -> str:
    """Panels that differ are lettered, in the figure and in its caption."""
    texts = [" ".join(f"{text}." for text in dict.fromkeys(own.caption)) for own in drawn]
    if len(set(texts)) == 1:
        return texts[0]
    for letter, ax, own in zip(ascii_lowercase, places, drawn, strict=False):
        above = 10 + own.headroom + 11 * len(ax.get_title("left").splitlines())
        words.write(
            ax,
            letter,
            (0, 1),
            (-14, above),
            xycoords="axes fraction",
            weight="bold",
            fontsize="medium",
        )
    return " ".join(
        f"({letter}) {text}" for letter, text in zip(ascii_lowercase, texts, strict=False)
    )


def _write_caption(figure: Figure, caption: str, width: float) -> float:
    """Returns the height that it takes."""
    lines = words.fitted(caption, words.letters(width - 0.25, 0.88), 40)
    if lines:
        words.literal(figure.supxlabel(lines, x=0.02, ha="left", fontsize="small", gid="caption"))
    return 0.14 * len(lines.splitlines())


def _room_for_labels(figure: Figure, rows: list[list[Panel]]) -> tuple[float, float]:
    """Long labels enlarge the figure by so much, rather than squeeze its panels."""
    down = across = 0
    for ax in figure.axes:
        ticks = [text for text in ax.get_xticklabels() if not text.get_parse_math()]
        names = max((_depth(text) for text in ticks), default=0)
        others = "\n".join([ax.get_title("left") + ax.get_title(), ax.get_xlabel()])
        down = max(down, names + others.count("\n") - 3)
        across = max(across, ax.get_ylabel().count("\n"))
    return _LINE * across * (max(map(len, rows)) + 1), _LINE * down * len(rows)


class ShownAxes(Axes):
    """A notebook shows its figure, which pyplot does not know of."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        figure_of(self).savefig(image, format="png", dpi=110)
        return image.getvalue()


def _keep_on_page(axes: list[Axes]) -> None:
    """With no layout to do it, shrink these axes until their labels are inside the figure."""
    boxes = [box for ax in axes if (box := ax.get_tightbbox()) is not None]
    if not boxes:
        return
    space, page = Bbox.union([ax.bbox for ax in axes]), figure_of(axes[0]).bbox.padded(-4)
    reach = Bbox.union(boxes)
    inward = np.array([[1], [-1]])  # for the lower left corner, and for the upper right
    excess = inward * (page.get_points() - reach.get_points())
    moves = excess.clip(0, np.outer([0.45, 0.3], space.size))
    shrink = BboxTransform(space, Bbox(space.get_points() + inward * moves))
    for ax in axes if moves.any() else ():
        ax.set_position(
            ax.bbox.transformed(shrink).transformed(ax.figure.transSubfigure.inverted())
        )
        ax.set_in_layout(True)  # so that a later tight_layout still places it


def _rows_of(panels: Sequence[Panel]) -> list[list[Panel]]:
    def fits(row: list[Panel]) -> bool:
        return len(row) == 1 or sum(panel.width for panel in row) <= _PAGE_WIDTH

    rows: list[list[Panel]] = [[]]
    for panel in panels:
        if not fits([*rows[-1], panel]):
            rows.append([])
        rows[-1].append(panel)
    # The main panel may stand alone, but a lesser one should not.
    if [*map(len, rows)] == [2, 1]:
        (main, second), [third] = rows
        if fits([second, third]) and third.height < _MAX_STRETCH * second.height:
            return [[main], [second, third]]
    return rows


def _depth(text: Text) -> int:
    """How far a tick's label reaches below the axis, in lines."""
    lines = text.get_text().split("\n")
    return max(map(len, lines)) // 2 if text.get_rotation() else len(lines)


def _new_figure(size: tuple[float, float], for_pyplot: bool) -> Figure:
    """A script that uses pyplot expects `plt.show()` and `plt.savefig()` to find the figure."""
    layout = ConstrainedLayoutEngine(w_pad=0.09, h_pad=0.06)
    pyplot = sys.modules.get("matplotlib.pyplot")
    wanted = for_pyplot and threading.current_thread() is threading.main_thread()
    # A notebook would show it twice: once from pyplot, and once as the cell's value.
    if wanted and pyplot is not None and "inline" not in pyplot.get_backend():
        return cast(Figure, pyplot.figure(figsize=size, layout=layout))
    return FigureCanvasAgg(Figure(size, layout=layout)).figure


def _new_axes(figure: Figure, rows: list[list[Panel]], width: float) -> list[Axes]:
    heights = [max(panel.height for panel in row) for row in rows]
    page = figure.add_gridspec(len(rows), 1, height_ratios=heights)
    axes: list[Axes] = []
    for place, row in enumerate(rows):
        widths = [panel.width for panel in row]
        if (spare := width / _MAX_STRETCH - sum(widths)) > 0.5:
            widths.append(spare)
        cells = page[place].subgridspec(1, len(widths), width_ratios=widths)
        axes += [figure.add_subplot(cells[i], axes_class=ShownAxes) for i in range(len(row))]
    return axes


def _restyle(axes: Sequence[Axes], progress: Progress) -> None:
    """`axes` are those of one panel, the main one first."""
    options, main = progress.options, axes[0]
    facets = axes if progress.faceted else axes[:1]
    if "log_axis" not in progress.honoured:
        for along in ("x", "y"):
            if along in (options.log_axis or ""):
                _log_scale(facets, along)
    if options.xlabel is not None:
        for ax in [ax for ax in facets if ax.get_xlabel()] or [main]:
            ax.set_xlabel("")
            words.label(ax, x=options.xlabel)
    if options.ylabel is not None:
        for ax in [ax for ax in facets if ax.get_ylabel()] or [main]:
            ax.set_ylabel("")
            words.label(ax, y=options.ylabel)
    if options.title is not None or progress.headroom:
        words.heading(main, options.title, progress)


def _log_scale(axes: Sequence[Axes], along: Literal["x", "y"]) -> None:
    axis = axes[0].xaxis if along == "x" else axes[0].yaxis
    if axis.get_scale() == "log":
        return
    if isinstance(axis.get_major_locator(), FixedLocator) or not axes[0].axison:
        raise HandfulError(f"`log_axis` does not apply to the {along} axis of this figure.")
    column = "xy".index(along)
    dots = [c for ax in axes for c in ax.collections if c.get_gid() == "points"]
    drawn = [np.asarray(c.get_offsets()) for c in dots] or [ax.dataLim.get_points() for ax in axes]
    values = np.concatenate(drawn)[:, column]
    marks.check_positive(values, along)
    ends = marks.limits([values.min(), values.max()], log=True)
    for ax in axes:
        marks.log_scale(ax, along, ends)
    words.caption(f"The {along} axis is logarithmic")
