"""Estimates with their intervals: in named rows, or one beside the data."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from handful.core.result import Interval, Result
from handful.core.results import Results
from handful.render import apa, numbers
from handful.render.claims import reported_pvalue
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel, is_laid_out, split
from handful.render.drawing.groups import places_of

MAX_ROWS = 30
_CHOSEN = 20


class Row(NamedTuple):
    name: str
    estimate: float | None
    interval: Interval | None = None
    summary: bool = False
    """Whether it sums up the others, and so is drawn as a diamond."""
    remark: str = ""


def quantity_of(result: Result) -> str:
    return (result.quantity or "Estimate") + apa.bracket(result.direction)


def size_of(names: Sequence[str]) -> tuple[float, float]:
    """The width and height of a panel with these rows."""
    longest = max(map(len, names), default=0)
    lines = min(1 + longest // (words.ROW_LETTERS - 4), 5 if len(names) <= 15 else 2)
    row = max(0.3, 0.06 + 0.15 * lines)
    return 4.5 + 0.07 * min(words.ROW_LETTERS, longest), 1.0 + row * len(names)


def forest(
    ax: Axes, rows: Sequence[Row], axis_label: str, null: float | None = None, log: bool = False
) -> None:
    rows = [rows[at] for at in np.argsort(places_of([row.name for row in rows]))]
    ends = [end for row in rows for end in (row.estimate, *(row.interval or ()))]
    _set_scale(ax, "x", [*ends, null], log)
    if null is not None:
        ax.axvline(null, gid="null", **marks.GUIDE)
    figures = numbers.estimates_with_spans([(row.estimate, row.interval) for row in rows])
    for place, row in enumerate(rows):
        look = marks.Style(marks.INK, "D", "-") if row.summary else marks.STYLES[0]
        marks.interval(ax, place, row.estimate, row.interval, look=look)
        if is_laid_out(ax):
            beside = {"xycoords": ("axes fraction", "data"), "ha": "left", "fontsize": "x-small"}
            words.write(ax, _in_numbers(*figures[place], row.remark), (1, place), (8, 0), **beside)
    words.name_rows(ax, [row.name for row in rows])
    if not all(marks.can_show(end, log) for end in ends if end is not None):
        words.caption("An arrow marks an unbounded interval")
    ax.spines["left"].set_visible(False)
    words.label(ax, x=f"{axis_label}, log scale" if log else axis_label)


def forest_panel(
    name: str,
    rows: Sequence[Row],
    axis_label: str,
    null: float | None,
    *caption: str,
    log: bool = False,
) -> Panel:
    draw = partial(forest, rows=rows, axis_label=axis_label, null=null, log=log)
    return words.captioned(Panel(name, draw, *size_of([row.name for row in rows])), *caption)


def empty_panel(name: str, reason: str) -> Panel:
    def draw(ax: Axes) -> None:
        words.write(ax, reason, (0.5, 0.5), xycoords="axes fraction")
        ax.set_axis_off()

    return Panel(name, draw, *size_of([]))


def bars_text(level: float | None) -> str:
    return f", with bars for each {words.interval_name(level)}" if level else ""


def results_panel(name: str, results: Results, caption: str = "", pvalues: bool = False) -> Panel:
    """A row for each result: its estimate, or if none has one or if asked, its p-value."""
    shown, which = _selection(results)
    if not shown:
        return words.captioned(empty_panel(name, "There are no estimates to draw."), caption)
    located = [result for result in shown.values() if result.estimate is not None]
    if pvalues or (not located and any(result.pvalue is not None for result in shown.values())):
        return words.captioned(_pvalues(name, shown), caption, which)
    return words.captioned(_estimates(name, shown, located or [*shown.values()]), caption, which)


def _selection(results: Results) -> tuple[dict[str, Result], str]:
    """All, or of too many those with the least p. Also a sentence for the caption."""
    places: Sequence[int] = range(len(results))
    rows, which = results.rows, ""
    if len(results) > MAX_ROWS:
        which = f"The first {_CHOSEN} of {len(results):,} are shown"
        if any(row.pvalue is not None for row in rows):
            places = sorted(places, key=lambda place: rows[place].pvalue or 2.0)
            which = f"The {_CHOSEN} of {len(rows):,} with the smallest p are shown"
        places = places[:_CHOSEN]
    return {results.names[place]: results.at(place) for place in places}, which


def _pvalues(name: str, shown: dict[str, Result]) -> Panel:
    rows = [
        Row(label, reported_pvalue(result), remark="adjusted" if result.adjusted_pvalue else "")
        for label, result in shown.items()
    ]
    alpha = 1 - (next(iter(shown.values())).confidence_level or 0.95)
    caption = f"Points are p values{_sizes(shown)}, and the dashed line is p = {alpha:.6g}"
    return forest_panel(name, rows, "p value", alpha, caption, log=True)


def _estimates(name: str, shown: dict[str, Result], located: list[Result]) -> Panel:
    first = located[0]
    shared = len({r.quantity for r in located}) == 1 or first.question is not None
    quantity = (first.quantity if shared else None) or "Estimate"
    if len({r.direction for r in located}) == 1 and first.direction not in ("", *shown):
        quantity += f" ({first.direction})"
    bars = bars_text(next((r.confidence_level for r in located if r.interval), None))
    return forest_panel(
        name,
        [Row(label, r.estimate, r.interval, remark=_tested(r)) for label, r in shown.items()],
        quantity,
        first.null,
        f"Points are estimates{_sizes(shown)}{bars}",
        "" if first.null is None else "The dashed line is the null value",
        log=first.ratio,
    )


def effect_axis(
    ax: Axes,
    result: Result,
    origin: float | None = None,
    around: Sequence[float] = (),
    label: str = "",
) -> Axes:
    """The estimate and its interval, on an axis to the right that also has room for `around`.

    Given the `origin`, the height in `ax` at which the effect is nil, the two scales line up.
    """
    bar = f" with its {words.interval_name(result.confidence_level)}" if result.interval else ""
    words.caption(f"The right axis shows the estimate{bar}", words.answer(result))
    _, side = split(ax, (3, 1))
    log, margin = result.ratio, result.equivalence.margin if result.equivalence else ()
    reach = [result.estimate, *(result.interval or ()), result.null, *margin, *around]
    if origin is None:
        _set_scale(side, "y", reach, log)
    else:
        _align(ax, side, origin, reach, log)
    if result.null is not None:
        side.axhline(result.null, gid="null", **marks.GUIDE)
    if margin:
        side.axhspan(*margin, color=marks.PALE, alpha=0.4, linewidth=0, gid="margin")
        words.caption("Shading marks the equivalence margin")
    marks.interval(side, 0, result.estimate, result.interval, "y")
    side.set(xlim=(-1, 1), xticks=[])
    side.spines[["left", "bottom"]].set_visible(False)
    side.spines["right"].set_visible(True)
    side.yaxis.tick_right()
    side.yaxis.set_label_position("right")
    side.yaxis.set_offset_position("right")
    words.label(side, y=(label or quantity_of(result)).replace(" (", "\n(", 1))
    return side


def _align(ax: Axes, side: Axes, origin: float, reach: list[float | None], log: bool) -> None:
    def follow(main: Axes) -> None:
        low, high = (end / origin if log else end - origin for end in main.get_ylim())
        side.set_ylim(low, high)

    heights = [origin * v if log else origin + v for v in reach if v is not None]
    _set_scale(ax, "y", [*map(float, ax.dataLim.intervaly), *heights], log)
    if log:
        low, high = ax.get_ylim()
        marks.log_scale(side, "y", (low / origin, high / origin))
    follow(ax)
    ax.callbacks.connect("ylim_changed", follow)


def _set_scale(
    ax: Axes, along: Literal["x", "y"], values: Sequence[float | None], log: bool
) -> None:
    ends = marks.limits(values, log)
    if any(value is not None and not marks.can_show(value, log) for value in values):
        narrow = log and ends[1] < 1.001 * ends[0]
        ends = (ends[0] / 5, ends[1] * 5) if narrow else marks.limits(ends, log)  # for an arrow
    if log:
        marks.log_scale(ax, along, ends)
    else:
        ax.set(**{f"{along}lim": ends})


def _sizes(shown: dict[str, Result]) -> str:
    sizes = [result.n for result in shown.values() if result.n]
    return f" (n = {numbers.extent(sizes)})" if sizes else ""


def _tested(result: Result) -> str:
    adjusted = result.adjusted_pvalue is not None and result.adjustment != "none"
    return ("adjusted " if adjusted else "") + words.pvalue_text(reported_pvalue(result))


def _in_numbers(estimate: str, interval: str, remark: str) -> str:
    text = f"{estimate} ({interval})" if interval else estimate
    return f"{text}\n{remark}".strip().replace("inf", "∞") or "no answer"
