"""A model's points, curves and bands, in a facet for each level of a factor."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from handful.core.types import Booleans, Floats
from handful.data.labels import Labels
from handful.models.model import Model
from handful.models.slices import SliceCurve, Slices, SliceVariable
from handful.render.drawing import groups, marks, words
from handful.render.drawing.canvas import asked, facet_shape, facets

_STRIP = 0.07  # the height of the strip that holds the points of one class


def fit(ax: Axes, model: Model, slices: Slices) -> None:
    slices = _in_order(slices)
    words.caption(_points_text(model, slices.across))
    subsets = _subsets(slices.facets, model.n)
    axes, (_, columns) = facets(ax, len(subsets), gap=0.12), facet_shape(len(subsets))
    banded = False
    for index, (place, (at, members)) in enumerate(zip(axes, subsets, strict=True)):
        if index:
            place.sharex(ax)
            place.sharey(ax)
        banded |= _facet(place, model, slices, at, members)
        _label(place, model, slices, first=index % columns == 0)
    if slices.across.logged:
        marks.log_scale(ax, "x", marks.limits(slices.across.values, log=True))
        words.caption("The x axis is logarithmic")
    if slices.facets is not None:
        words.titles(axes, slices.facets.levels, slices.facets.name)
    level = words.interval_name(model.confidence_level)
    fitted, band = ("Outlined points", "bars") if slices.across.levels else ("Lines", "bands")
    if model.subjects is not None and not slices.across.levels:
        fitted = "Thick lines"
    if not _shows_means(model, slices):
        limits = f", with {band} for their {level}" if banded else ""
        words.caption(f"{fitted} are fitted values{limits}", slices.held_text())
    response = model.frame.response
    if len(response.levels) == 2:
        words.caption(f"Cases above the curve are {response.levels[1]}")
    named = response if len(response.levels) > 2 else slices.series
    if named is not None:
        marks.legend(axes[columns - 1], named.levels, named.name, not slices.across.levels)


def _points_text(model: Model, across: SliceVariable) -> str:
    if across.levels and len(model.frame.response.levels) > 2:
        return f"Shaded columns are the observed shares (n = {model.n:,})"
    if (subjects := _traced(model)) is None:
        return f"Points are individual cases (n = {model.n:,})"
    count = len(subjects.levels)
    text = f"Points are {model.n:,} observations, of n = {count:,} levels of {subjects.name}"
    if not across.varies_within(subjects):
        return text
    role = "join the values" if across.levels else "are the fitted values"
    return f"{text}. Thin lines {role} of each {subjects.name}"


def _traced(model: Model) -> Labels | None:
    """The innermost groups, each of which has a line; or among crossed ones, the subjects."""
    if (subjects := model.subjects) is None:
        return None
    nested = (term.groups for term in model.frame.random if subjects.holds(term.groups))
    return max(nested, key=lambda groups: len(groups.levels), default=subjects)


def _in_order(slices: Slices) -> Slices:
    """The user's `order` is for the factor along the axis, or else for the series."""
    if slices.across.levels:
        return replace(slices, across=_reordered(slices.across))
    return replace(slices, series=slices.series and _reordered(slices.series))


def _reordered(factor: SliceVariable) -> SliceVariable:
    at = groups.places_of(factor.levels)
    levels = tuple(factor.levels[level] for level in np.argsort(at))
    return factor._replace(values=1.0 * at[factor.values.astype(int)], levels=levels)


def _shows_means(model: Model, slices: Slices) -> bool:
    """With `error_bars`, each cell's own mean stands in place of the fit."""
    grouped = slices.across.levels and not model.frame.response.levels
    return bool(grouped and asked("error_bars").error_bars)


def _means(
    ax: Axes, model: Model, across: SliceVariable, rows: Booleans, position: int, count: int
) -> None:
    levels, y = np.unique(across.values[rows]), model.frame.response.values
    samples = [y[rows & (across.values == level)] for level in levels]
    at = levels + _dodge(position, count) - 0.1 / count
    groups.mean_bars(ax, at, samples, model.confidence_level, width=1 / count)


def _subsets(factor: SliceVariable | None, n: int) -> list[tuple[dict[str, str], Booleans]]:
    if factor is None:
        return [({}, np.ones(n, bool))]
    return [({factor.name: level}, factor.values == i) for i, level in enumerate(factor.levels)]


def _facet(ax: Axes, model: Model, slices: Slices, at: dict[str, str], members: Booleans) -> bool:
    """Returns whether there is a band."""
    series, classes = _subsets(slices.series, model.n), len(model.frame.response.levels)
    count, banded = classes if classes > 2 else len(series), False
    for position, (own, rows) in enumerate(series):
        if not (rows := rows & members).any():
            continue
        _points(ax, model, slices.across, rows, position, count)
        if _shows_means(model, slices):
            _means(ax, model, slices.across, rows, position, count)
            continue
        curves = slices.curves(model, rows, at | own, "x" in (asked().log_axis or ""))
        for column, curve in enumerate(curves):
            _curve(ax, curve, position + column, count, bool(slices.across.levels))
            banded |= bool(curve.band)
    return banded


def _points(
    ax: Axes, model: Model, across: SliceVariable, rows: Booleans, position: int, count: int
) -> None:
    response = model.frame.response
    x, y, classes = across.values[rows], response.values[rows], len(response.levels)
    if classes > 2:
        for code in range(classes):
            look, own = marks.style(code), x[y == code]
            if across.levels:
                places = np.unique(x)
                shares = [np.mean(y[x == place] == code) for place in places]
                at = places + _dodge(code, count) + 0.28 / count
                ax.bar(at, shares, 0.8 / count, color=look.colour, alpha=0.3, gid="shares")
            else:
                height = 1.04 + _STRIP * (code + _stagger(len(own)))
                marks.dots(ax, own, height, look, 4 * model.n, gid="points")
        return
    look = marks.style(position)
    if classes:  # each class lies just beyond its end of the scale, in a strip for each series
        depth = 0.03 + _STRIP * (_stagger(len(y)) + position * (not across.levels))
        y = np.where(y == 1, 1 + depth, -depth)
    if across.levels:
        span, x = float(np.ptp(response.values)), x.copy()
        for level in np.unique(x):
            own = across.values[rows] == level
            x[own] += marks.swarm(y[own], span, 0.26 / count, 0.07) - 0.1 / count
        x += _dodge(position, count)
    if across.levels or classes:
        marks.dots(ax, x, y, look, 2 * model.n, gid="points")
    else:
        marks.scatter(ax, x, y, look, model.n)
    if (subjects := _traced(model)) is not None and model.fitted is not None:
        y = (response.values if across.levels else model.fitted)[rows]
        groups.joins(ax, subjects.codes[rows], across.values[rows], x, y, look.colour)


def _curve(ax: Axes, curve: SliceCurve, position: int, count: int, steps: bool) -> None:
    (x, estimate, band), look = curve, marks.style(position)
    if not steps and len(x) > 1:
        marks.curve(ax, x, estimate, look, band)
        return
    x = x + (_dodge(position, count) + 0.28 / count) * steps
    ax.plot(x, estimate, look.marker, color=look.colour, markeredgecolor=marks.INK, gid="fit")
    if band:
        low, high = np.where(np.isinf(band), np.nan, band)
        ax.vlines(x, low, high, marks.INK, linewidth=1.3, zorder=1.9, gid="band")


def _label(ax: Axes, model: Model, slices: Slices, first: bool) -> None:
    response, across = model.frame.response, slices.across
    name = response.name
    if response.levels:
        ax.set_yticks(np.linspace(0, 1, 5), ["0", "0.25", "0.5", "0.75", "1"])
        subject = f"{name} = {response.levels[1]}" if len(response.levels) == 2 else f"each {name}"
        name = f"Probability of {subject}"
    if across.levels:
        ax.set_xlim(-0.6, len(across.levels) - 0.4)
        words.name_columns(ax, across.levels)
    else:
        ax.locator_params(axis="x", nbins=3 if slices.facets else 5)
    along = f"{across.name}, in days from the first" if across.dates else across.name
    words.label(ax, along, name if first else "")
    ax.tick_params(labelleft=first)


def _dodge(position: int, count: int) -> float:
    return (position - (count - 1) / 2) * 0.84 / count


def _stagger(count: int) -> Floats:
    """Evenly spread over 0 to 0.8 with no pattern to the eye, and the same every time."""
    return 0.8 * (np.arange(count) * 0.618034 % 1)
