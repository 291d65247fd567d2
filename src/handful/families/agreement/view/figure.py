"""Agreement: the Bland-Altman plot, the line beside identity, or the ratings themselves."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.agreement.design import Ratings
from handful.families.agreement.limits import Limits
from handful.render import numbers
from handful.render.drawing import groups, marks, tiles, words
from handful.render.drawing.canvas import Panel
from handful.render.result.figure import data_panels

_MAX_JOINED = 2_000


def panels(result: Result) -> list[Panel]:
    design = design_of(result, Ratings)
    if isinstance(result.record, Limits):
        return data_panels(_differences, result, design, 4.6, 3.4)
    if design.levels:
        drawing = _cross_table if len(design.raters) == 2 else _categories
        return data_panels(drawing, result, design, 4.0, 3.6)
    if result.measure == "icc":
        return data_panels(_subjects, result, design, groups.width_of(design.raters), 3.4)
    return [Panel("data", partial(_line, result=result, design=design), 3.8, 3.6)]


def _differences(ax: Axes, result: Result, design: Ratings) -> None:
    ratio, x, y = result.ratio, design.x, design.y
    sizes, gaps = (np.sqrt(x) * np.sqrt(y), y / x) if ratio else ((x + y) / 2, y - x)
    assert result.parts is not None
    lines = [result, *result.parts.values()]
    heights = [end for line in lines for end in (line.estimate, *(line.interval or ()))]
    bottom, top = marks.limits([*heights, gaps.min(), gaps.max(), float(ratio)], ratio)
    if ratio:
        marks.log_scale(ax, "y", (bottom, top))
    ax.set_ylim(bottom, top)
    ax.axhline(float(ratio), color=marks.PALE, linewidth=0.8, zorder=1)
    for line in lines:
        if line.estimate is None or not bottom <= line.estimate <= top:
            continue
        dashes = "-" if line is result else "--"
        marks.level_line(ax, line.estimate, numbers.number(line.estimate, 3), dashes)
        if line.interval is not None:
            ends = np.clip(line.interval, bottom, top)
            ax.axhspan(*ends, color=marks.PALE, alpha=0.35, linewidth=0, gid="interval")
    shaded = f", and shading is each one's {words.interval_name(result.confidence_level)}"
    words.caption(
        f"Points are subjects ({words.size_text(design.n)})",
        f"The solid line is the {(result.quantity or '').lower()}, the dashed lines are the "
        f"{result.parts.title}{shaded if result.interval else ''}",
        words.answer(result),
    )
    marks.scatter(ax, sizes, gaps)
    centre = "Geometric mean" if ratio else "Mean"
    words.label(
        ax, f"{centre} of {design.who}", result.direction + (", log scale" if ratio else "")
    )


def _line(ax: Axes, result: Result, design: Ratings) -> None:
    assert result.parts is not None
    intercept, slope = (part.estimate or 0.0 for part in result.parts.values())
    across = np.linspace(design.x.min(), design.x.max(), 50)
    ax.plot(across, across, gid="identity", **marks.GUIDE)
    ax.plot(across, intercept + slope * across, color=marks.INK, linewidth=1.3, gid="line")
    words.caption(
        f"Points are subjects ({words.size_text(design.n)})",
        "The solid line is the fit, and the dashed line is exact agreement",
        words.answer(result),
    )
    marks.scatter(ax, design.x, design.y)
    words.label(ax, design.x_name, design.y_name)


def _subjects(ax: Axes, result: Result, design: Ratings) -> None:
    at, across = groups.strips(ax, design.raters, list(design.values.T))
    x, y = np.transpose(across)[:_MAX_JOINED], design.values[:_MAX_JOINED]
    subjects, raters = np.indices(y.shape).reshape(2, -1)
    groups.joins(ax, subjects, at[raters], x.ravel(), y.ravel())
    words.caption("Lines join each subject's ratings", words.answer(result))
    words.label(ax, y=design.outcome or "Rating")


def _cross_table(ax: Axes, result: Result, design: Ratings) -> None:
    tiles.heat_map(ax, design.cross_table(), design.levels)
    words.caption(
        f"Cells count subjects ({words.size_text(design.n)}); those on the diagonal are agreements",
        words.answer(result),
    )
    words.label(ax, design.raters[1], design.raters[0])


def _categories(ax: Axes, result: Result, design: Ratings) -> None:
    """The table of two raters, summed over every ordered pair of them."""
    size, codes = len(design.levels), design.codes
    counts = np.zeros((design.n, size), np.int64)
    np.add.at(counts, (np.arange(design.n)[:, None], codes), 1)
    tiles.heat_map(ax, counts.T @ counts - np.diag(counts.sum(axis=0)), design.levels)
    words.caption(
        f"Cells count ordered pairs of ratings of one subject ({words.size_text(design.n)}, "
        f"{len(design.raters)} raters); those on the diagonal are agreements",
        words.answer(result),
    )
    words.label(ax, "Another rater", "One rater")
