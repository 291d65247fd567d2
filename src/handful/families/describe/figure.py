"""A `Description`: a histogram, a box plot with every point, and a normal quantile plot."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from handful.core.types import Floats
from handful.families.describe import frequencies
from handful.families.describe.frequencies import Frequencies
from handful.families.describe.result import Description, Profile
from handful.numerics.shape import normal_density
from handful.render.drawing import groups, marks, shapes, tiles, words
from handful.render.drawing.canvas import Panel, asked, split

_MAX_COLUMNS = 12
_MAX_STACKED = 6
_MAX_CATEGORIES = 40


def panels(description: Description) -> list[Panel]:
    profiles, tables = description.groups, description.tallies
    if all(table.kind == "categories" for table in tables):
        return _each_column(description)
    name, edges = tables[0].name, _edges(tables[0])
    box = partial(_boxes, profiles=profiles, name=name, factor=description.factor)
    histogram = partial(_histograms, profiles=profiles, name=name, edges=edges)
    quantiles = partial(_quantiles, profiles=profiles, name=name, factor=description.factor)
    if len(profiles) == 1:
        others = [Panel("box", box, 2.2), Panel("quantiles", quantiles, 3.2)]
        return [Panel("histogram", histogram), *others]
    boxes = Panel("box", box, groups.width_of(list(profiles)) - 0.4)
    if len(profiles) > _MAX_STACKED:
        return [boxes]
    stack = Panel("histogram", histogram, 3.0, max(3.4, 0.6 + len(profiles)))
    return [boxes, stack, Panel("quantiles", quantiles, 3.8)]


def _each_column(description: Description) -> list[Panel]:
    """Of a whole file, or the one column of categories."""
    found = []
    for name, profile in description.groups.items():
        edges = _edges(frequencies.of_numbers(name, [profile.values], [name], None))
        draw = partial(_histograms, profiles={name: profile}, name=name, edges=edges)
        found.append(Panel(name, draw, 3.2, 2.6))
    found += [_categories(table, description.factor or "") for table in description.tallies]
    if len(found) > _MAX_COLUMNS:
        cut = f"The first {_MAX_COLUMNS} of {len(found):,} columns are shown"
        found[0] = words.captioned(found[0], cut)
    return [panel._replace(main=True) for panel in found[:_MAX_COLUMNS]]


def _edges(table: Frequencies) -> Floats:
    """Those of the printed table. If it lists single values, a bar is centred on each."""
    values = np.array(table.levels)
    if table.kind == "classes":
        return values
    step = float(np.diff(values).min()) if len(values) > 1 else abs(values[0]) / 10 or 1.0
    steps = (values - values[0]) / step
    if steps[-1] <= 100 and np.allclose(steps, steps.round(), atol=0.01):
        return np.linspace(values[0] - step / 2, values[-1] + step / 2, round(steps[-1]) + 2)
    return frequencies.round_edges(values[0], values[-1], table.counts.sum())


def _histograms(ax: Axes, profiles: Mapping[str, Profile], name: str, edges: Floats) -> None:
    axes = split(ax, [1], rows=len(profiles))
    for place, profile in zip(axes, profiles.values(), strict=True):
        _histogram(place, profile, edges)
        if place is not ax:
            place.sharex(ax)
        place.tick_params(labelbottom=place is axes[-1])
    words.label(axes[-1], x=name)
    if len(axes) > 1:
        words.titles(axes, list(profiles))
    sizes = groups.sizes_text([profile.n for profile in profiles.values()])
    curve = "; the curve is normal, with the same mean and SD"
    words.caption(
        f"Bars count values ({sizes}){curve if any(p.sd for p in profiles.values()) else ''}"
    )


def _histogram(ax: Axes, profile: Profile, edges: Floats) -> None:
    widths = np.diff(edges)
    equal = bool(np.allclose(widths, widths[0], atol=0))
    unit = widths[0] if equal else 1.0
    heights = frequencies.class_counts(profile.values, edges) * (1 if equal else 1 / widths)
    rim = 0.6 if len(widths) < 60 else 0
    look: dict[str, Any] = {"color": marks.PALE, "edgecolor": "white", "linewidth": rim}
    ax.bar(edges[:-1], heights, widths, align="edge", gid="bar", **look)
    if profile.sd:
        x = np.linspace(edges[0] - widths[0] / 2, edges[-1] + widths[-1] / 2, 200)
        curve = profile.n * unit * normal_density(x, profile.mean, profile.sd)
        ax.plot(x, curve, color=marks.BLUE, gid="normal")
    if equal:
        marks.whole_ticks(ax, "y")
    ax.locator_params(axis="x", nbins=5)
    words.label(ax, y="Count" if equal else "Count per unit")


def _boxes(ax: Axes, profiles: Mapping[str, Profile], name: str, factor: str | None) -> None:
    samples, sizes = [p.values for p in profiles.values()], [p.n for p in profiles.values()]
    at, _ = groups.strips(ax, list(profiles), samples)
    words.caption(f"Points are individual values ({groups.sizes_text(sizes)})")
    if asked().error_bars:
        groups.mean_bars(ax, at, samples, None)
    else:
        line = {"color": marks.INK, "linewidth": 0.9, "zorder": 3}
        ax.bxp(
            [*map(_box, profiles.values())],
            at,
            widths=0.76,
            showfliers=False,
            showcaps=False,
            manage_ticks=False,
            boxprops=line,
            whiskerprops=line,
            medianprops=line | {"linewidth": 2},
        )
        words.caption(
            "Boxes show the median and quartiles, and whiskers the furthest values within 1.5 IQR"
        )
    if groups.is_log(samples):
        groups.use_log_axis(ax)
    words.label(ax, factor or "", name)


def _box(profile: Profile) -> dict[str, float]:
    """Whiskers end at the furthest values within Tukey's fences."""
    inside = profile.values[~np.isin(profile.values, [far.value for far in profile.outliers])]
    return {
        "q1": profile.lower_quartile,
        "med": profile.median,
        "q3": profile.upper_quartile,
        "whislo": min(inside[0], profile.lower_quartile),
        "whishi": max(inside[-1], profile.upper_quartile),
    }


def _quantiles(ax: Axes, profiles: Mapping[str, Profile], name: str, factor: str | None) -> None:
    shapes.normal_quantiles(ax, [profile.values for profile in profiles.values()], name)
    if len(profiles) > 1:
        marks.legend(ax, profiles, factor or "", line=True)


def _categories(table: Frequencies, factor: str) -> Panel:
    name, _, levels, names, counts = table
    if len(names) > 1:
        draw = partial(tiles.mosaic, table=counts, groups=(factor, names), outcomes=(name, levels))
        return Panel(name, draw, 1.2 + groups.width_of(names))
    sizes = counts[0]
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_CATEGORIES])

    def bars(ax: Axes) -> None:
        rows = shown[np.argsort(groups.places_of([levels[place] for place in shown]))]
        ax.barh(range(len(rows)), sizes[rows], 0.7, color=marks.BLUE, gid="bar")
        words.name_rows(ax, [levels[place] for place in rows])
        ax.locator_params(axis="x", nbins=4, integer=True)
        words.label(ax, "Count", name)
        words.caption(f"Bars count cases (n = {sizes.sum():,})")
        if len(shown) < len(levels):
            words.caption(f"The commonest {len(shown)} of {len(levels):,} categories are shown")

    longest = min(words.ROW_LETTERS, max(len(levels[place]) for place in shown))
    lines = 2 if longest == words.ROW_LETTERS else 1
    return Panel(name, bars, max(3.2, 2.6 + 0.07 * longest), max(2.6, 1 + 0.2 * lines * len(shown)))
