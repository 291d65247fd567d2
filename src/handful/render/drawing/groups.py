"""Groups side by side: their order, points, error bars, names and brackets."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN
from matplotlib.transforms import ScaledTranslation
from scipy import special

from handful.core.errors import HandfulError
from handful.core.result import Result
from handful.core.types import Floats, Integers, Numbers
from handful.data.designs import Summary, summary_of
from handful.data.labels import level_position
from handful.render import numbers
from handful.render.claims import reported_pvalue, significant
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import DRAWING, asked, figure_of, inches

_MAX_BRACKETS = 10
_BRACKET_STEP = 15  # points


def width_of(names: Sequence[str]) -> float:
    """Of a panel with a column for each name."""
    longest = max(map(len, names))
    return min(1.9 + len(names) * float(np.clip(0.5 + 0.022 * longest, 0.7, 1.5)), 9.5)


def places_of(names: Sequence[str], first: int | None = None) -> Integers:
    """Each group's column: as the user's `order` says, or else with the control, `first`, first."""
    wanted = asked("order").order or ()
    leading = [level_position(tuple(names), name, "order") for name in wanted]
    return places_after([*leading, first], len(names))


def places_after(leading: Sequence[int | None], count: int) -> Integers:
    """Each group's column, when these come first."""
    order = dict.fromkeys(group for group in (*leading, *range(count)) if group is not None)
    return np.argsort(list(order))


def is_log(values: Sequence[Floats]) -> bool:
    """Whether the user asks for these values on a log axis."""
    if "x" in (wanted := asked().log_axis or ""):
        raise HandfulError('The x axis of this figure names groups. Give `log_axis="y"`.')
    if wanted:
        marks.check_positive(np.concatenate(values), "y")
    return bool(wanted)


def use_log_axis(ax: Axes) -> None:
    """To hold everything that has been drawn. Left to the page, it would hold only the points."""
    ends = [*map(float, ax.dataLim.intervaly), float(ax.dataLim.minposy)]
    marks.log_scale(ax, "y", marks.limits(ends, log=True))
    words.caption("The y axis is logarithmic")


def swarms(ax: Axes, at: Integers, samples: Sequence[Floats], log: bool = False) -> list[Floats]:
    """Where each point goes along the x axis, around its sample's column."""
    spaced = [np.log(sample) if log else sample for sample in samples]
    span = max(s.max() for s in spaced) - min(s.min() for s in spaced)
    step = min(0.1 * (len(samples) + 0.2) / max(0.7 * inches(ax)[0], 0.5), 0.2)
    return [x + marks.swarm(s, float(span), 0.36, step) for x, s in zip(at, spaced, strict=True)]


def points(ax: Axes, across: Sequence[Floats], samples: Sequence[Floats]) -> None:
    crowd = 2 * max(map(len, samples))
    for x, sample in zip(across, samples, strict=True):
        marks.dots(ax, x, sample, crowd=crowd, gid="points")


def strips(
    ax: Axes, names: Sequence[str], samples: Sequence[Floats]
) -> tuple[Integers, list[Floats]]:
    """Every value, in its group's named column. Returns the columns, and each point's place."""
    at = places_of(names)
    across = swarms(ax, at, samples, is_log(samples))
    points(ax, across, samples)
    name_groups(ax, at, names, [len(sample) for sample in samples])
    return at, across


def joins(
    ax: Axes,
    subjects: Integers,
    places: Numbers,
    x: Floats,
    y: Floats,
    colour: str = marks.GREY,
    log: bool = False,
) -> None:
    """A thin line for each subject, through the mean of its points at each of its places."""
    keys, at, sizes = np.unique([subjects, places], axis=1, return_inverse=True, return_counts=True)
    x, y = (np.bincount(at.ravel(), values) / sizes for values in (x, np.log(y) if log else y))
    means = np.column_stack([x, np.exp(y) if log else y])
    each = np.split(means, np.flatnonzero(np.diff(keys[0])) + 1)
    if paths := [path for path in each if len(path) > 1]:
        strength = 2 if colour == marks.GREY else 1.1  # a thick line of that colour must stand out
        alpha = float(np.clip(strength / np.sqrt(len(paths)), 0.04, 0.5))
        lines = LineCollection(paths, colors=colour, linewidths=0.7, alpha=alpha, zorder=1)
        ax.add_collection(lines).set_gid("joins")


def mean_bars(
    ax: Axes,
    at: Numbers,
    samples: Iterable[Floats | Summary],
    level: float | None,
    geometric: bool = False,
    width: float = 1.0,
) -> Floats:
    """Each mean with the bars that were asked for. Returns the means."""
    summaries = [
        s if isinstance(s, Summary) else summary_of(np.log(s) if geometric else s) for s in samples
    ]
    kind, level = asked("error_bars").error_bars or "sd", level or 0.95
    means = np.array([summary.mean for summary in summaries], float)
    half = np.array([summary.sd if kind == "sd" else summary.sem for summary in summaries], float)
    if kind == "ci":
        half *= special.stdtrit([summary.n - 1.0 for summary in summaries], (1 + level) / 2)
    heights = np.array([means, means - half, means + half])
    heights = np.exp(heights) if geometric else heights
    bars(ax, at, heights, width)
    spread = f"with its {words.interval_name(level)}" if kind == "ci" else f"± {kind.upper()}"
    if geometric and kind != "ci":
        spread += " on the log scale"
    centre = "geometric mean" if geometric else "mean"
    words.caption(f"Bars show the {centre} {spread if np.isfinite(half).any() else ''}".strip())
    return np.asarray(heights[0])


def bars(ax: Axes, at: Numbers, heights: Floats, width: float = 1.0) -> None:
    """`heights` has three rows: centres, and the low and high ends of the bars."""
    centres, low, high = heights
    ink: dict[str, Any] = {"colors": marks.INK, "zorder": 3}
    ax.hlines(centres, at - 0.22 * width, at + 0.22 * width, linewidth=1.5, gid="centre", **ink)
    known = np.isfinite(low)
    at, low, high = at[known], low[known], high[known]
    ax.vlines(at, low, high, linewidth=0.9, gid="error bars", **ink)
    for ends in (low, high):
        ax.hlines(ends, at - 0.09 * width, at + 0.09 * width, linewidth=0.9, **ink)


def name_groups(ax: Axes, at: Integers, names: Sequence[str], sizes: Sequence[int]) -> None:
    order = np.argsort(at)
    counts = [words.size_text(sizes[group]) for group in order]
    ax.set_xlim(-0.6, len(at) - 0.4)
    if len(at) == 1:
        words.name_columns(ax, counts)
    else:
        words.name_columns(ax, [names[group] for group in order], below=counts)


def sizes_text(sizes: Sequence[int]) -> str:
    span = numbers.extent(sizes)
    return f"n = {span} per group" if len(sizes) > 1 else f"n = {span}"


def brackets(ax: Axes, pairs: Sequence[tuple[float, float, Result]]) -> None:
    """If asked for, a bracket over each pair of x positions, with the p-value of its result."""
    tested = [(min(a, b), max(a, b), pair) for a, b, pair in pairs if pair.pvalue is not None]
    if not tested or not asked("brackets").brackets:
        return
    shown, which = tested, ""
    if len(tested) > _MAX_BRACKETS:
        found = [each for each in tested if significant(each[2])]
        shown = sorted(found, key=lambda each: reported_pvalue(each[2]) or 1)[:_MAX_BRACKETS]
        which = f", for the {len(found):,} of {len(tested):,} pairs that are significant"
        which += f" (the first {len(shown)} are drawn)" if found[len(shown) :] else ""
    rows: list[list[tuple[float, float]]] = []
    for left, right, pair in sorted(shown, key=lambda each: (each[1] - each[0], each[0])):
        crossed = [i for i, row in enumerate(rows) if any(left < b and a < right for a, b in row)]
        row = max(crossed, default=-1) + 1
        rows += [[]] if row == len(rows) else []
        rows[row].append((left, right))
        _bracket(ax, left, right, row, reported_pvalue(pair))
    DRAWING.get().headroom = _BRACKET_STEP * len(rows) + 4
    kind = "adjusted" if tested[0][2].adjustment not in (None, "none") else "unadjusted"
    words.caption(f"Brackets give {kind} p values{which}" if tested[1:] else "The bracket gives p")


def _bracket(ax: Axes, left: float, right: float, row: int, pvalue: float | None) -> None:
    lift, inset = 4 + _BRACKET_STEP * row, 0.04 * min(right - left, 1)
    above = ScaledTranslation(0, lift / 72, figure_of(ax).dpi_scale_trans)
    look: dict[str, Any] = {
        "marker": TICKDOWN,
        "color": marks.INK,
        "linewidth": 0.8,
        "markeredgewidth": 0.8,
        "clip_on": False,
    }
    line = Line2D([left + inset, right - inset], [1, 1], markersize=3, gid="bracket", **look)
    line.set_transform(ax.get_xaxis_transform() + above)
    ax.add_artist(line)
    style = {"xycoords": ("data", "axes fraction"), "va": "bottom", "gid": "p"}
    words.write(ax, words.pvalue_text(pvalue), ((left + right) / 2, 1), (0, lift + 1), **style)
