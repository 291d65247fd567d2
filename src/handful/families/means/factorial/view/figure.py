"""Every value by its cell: side by side, or as a time course with each subject's line."""

import re
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from handful.core.errors import HandfulError
from handful.core.question import design_of
from handful.core.result import Result
from handful.core.results import Results
from handful.core.types import Floats, Integers
from handful.data.labels import find_level
from handful.data.measuring.naming import shared_name
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.layout import combined
from handful.families.means.factorial.methods import UNREPLICATED
from handful.render.drawing import groups, marks, words
from handful.render.drawing.canvas import Panel, asked
from handful.render.result import figure as generic

_MAX_JOINED = 2_000


def panels(result: Result) -> list[Panel]:
    design = design_of(result, Factorial).displayed
    if result.terms is None:
        return generic.panels(result)
    across, coloured = _roles(design)
    shape = np.array(design.layout.shape)
    columns, colours = int(shape[across].prod()), int(shape[coloured].prod())
    each = 0.6 if design.layout.subjects else 0.35 + 0.25 * colours
    width = min(2.2 + each * columns + 0.8 * (colours > 1), 9.5)
    cells = Panel("data", partial(_cells, result=result, design=design), width, 3.3)
    if design.kind == UNREPLICATED:
        return [Panel("half-normal", partial(_half_normal, result.terms, design)), cells]
    return generic.with_diagnostics(result, cells)


def _roles(design: Factorial) -> tuple[list[int], list[int]]:
    """The factors that run along the x axis, and those that are told by colour."""
    layout = design.layout
    across = design.strata or [design.compared]
    if layout.subjects is not None:
        others = [at for at in layout.within if at != design.compared]
        across = (others or [design.compared])[-1:]
    return across, [at for at in range(len(layout.factors)) if at not in across]


def _ranks(design: Factorial) -> list[Integers]:
    """Each level's place in its factor. The user's `order` may name levels of any of them."""
    wanted, ranks = asked("order").order or (), []
    for at, factor in enumerate(design.layout.factors):
        found = [find_level(factor.levels, name) for name in wanted]
        wanted = [name for name, level in zip(wanted, found, strict=True) if level is None]
        control = design.control if at == design.compared else None
        ranks.append(groups.places_after([*found, control], len(factor.levels)))
    if wanted:
        raise HandfulError(f'`order` is "{wanted[0]}", which is no level of these factors.')
    return ranks


def _places(
    design: Factorial, factors: list[int], ranks: list[Integers]
) -> tuple[Integers, list[str]]:
    """For each cell, the place of its combination of these factors; and their names in order."""
    layout = design.layout
    codes = np.indices(layout.shape).reshape(len(layout.shape), -1)
    places, own = np.zeros((2, codes.shape[1]), np.int64)
    for at in factors:
        places = places * layout.shape[at] + ranks[at][codes[at]]
        own = own * layout.shape[at] + codes[at]
    names = layout.names_of(factors)
    return places, [names[code] for code in own[np.unique(places, return_index=True)[1]]]


def _spacing(names: list[str], timed: bool) -> Floats:
    """Times such as 7 or "day 7" keep their distances, scaled so that the usual step is 1."""
    parts = [re.split(r"((?:^-)?[0-9]{1,15}(?:\.[0-9]+)?)", name) for name in names]
    if timed and len({tuple(own[::2]) for own in parts}) == 1 and len(parts[0]) == 3:
        times = np.array([own[1] for own in parts], float)
        steps = np.diff(times)
        if steps.min() > max(steps.mean() / 6, 0):
            return np.asarray((times - times[0]) / steps.mean())
    return np.arange(float(len(names)))


def _cells(ax: Axes, result: Result, design: Factorial) -> None:
    layout, (across, coloured), ranks = design.layout, _roles(design), _ranks(design)
    (columns, names), (colours, keys) = (_places(design, f, ranks) for f in (across, coloured))
    ticks, joined = _spacing(names, layout.subjects is not None), layout.subjects is not None
    room = float(np.diff(ticks).min()) * (0.5 if joined else 0.8) / len(keys)
    at = ticks[columns] + (colours - (len(keys) - 1) / 2) * room
    samples = design.samples()
    log = groups.is_log(list(samples.values())) or result.ratio
    span = float(np.ptp(np.log(design.values) if log else design.values))
    for cell, sample in samples.items():
        spread = marks.swarm(np.log(sample) if log else sample, span, 0.36 * room, 0.2 * room)
        look, crowd = marks.style(colours[cell]), max(2 * len(sample), layout.n // 2)
        x = np.full(len(sample), at[cell]) if joined else at[cell] + spread
        # Stacked on one line, full-sized points would hide the mean and its bars.
        faint = {"s": marks.dot_area(crowd) / 2.5, "alpha": 0.5} if joined else {}
        marks.dots(ax, x, sample, look, crowd, gid="points", **faint)
    unit = f"the means of each {design.case_noun}" if design.replicates else "individual values"
    words.caption(f"Points are {unit} ({groups.sizes_text([len(s) for s in samples.values()])})")
    filled = np.array(list(samples))
    centres = _bars(ax, result, design, at[filled], min(1.6 * room, 1.0))
    if joined:
        _lines(ax, design, at, colours, dict(zip(filled.tolist(), centres, strict=True)))
    if log:
        groups.use_log_axis(ax)
    ax.set_xlim(-0.6, ticks[-1] + 0.6)
    words.name_columns(ax, names, ticks.tolist())
    wide = design.outcome == "value" and joined
    words.label(
        ax,
        x=", ".join(layout.factors[f].name for f in across),
        y=shared_name(names) if wide else design.outcome,
    )
    if len(keys) > 1:
        heading = ", ".join(layout.factors[f].name for f in coloured)
        drawn = np.unique(colours[filled]).tolist()
        words.legend(ax, [(marks.style(key).key(joined), keys[key]) for key in drawn], heading)
    _brackets(ax, result, design, at)


def _bars(ax: Axes, result: Result, design: Factorial, at: Floats, width: float) -> Floats:
    """Draws each cell's mean with its bars, and returns the means."""
    assert result.means is not None
    if design.layout.covariates and not asked().error_bars:
        means = result.means.values()
        heights = np.array([[m.estimate, *(m.interval or (None, None))] for m in means], float).T
        groups.bars(ax, at, heights, width)
        level = words.interval_name(result.confidence_level)
        words.caption(f"Bars show the {result.means.title.lower()}, each with its {level}")
        return np.asarray(heights[0])
    samples = design.samples().values()
    return groups.mean_bars(ax, at, samples, result.confidence_level, result.ratio, width)


def _lines(
    ax: Axes, design: Factorial, at: Floats, colours: Integers, means: dict[int, float]
) -> None:
    layout = design.layout
    assert layout.subjects is not None
    for colour in np.unique(colours).tolist():
        look = marks.style(colour)
        course = sorted((at[cell], mean) for cell, mean in means.items() if colours[cell] == colour)
        if course:
            ax.plot(*np.transpose(course), color=look.colour, ls=look.dashes, lw=2, gid="means")
        rows = np.flatnonzero(colours[layout.cells] == colour)
        if len(rows) and design.n <= _MAX_JOINED:
            x = at[layout.cells[rows]]
            groups.joins(ax, layout.subjects.codes[rows], x, x, design.values[rows], look.colour)
    thin = f"Thin lines follow each of the {design.n:,} subjects, and thick"
    words.caption(f"{thin if design.n <= _MAX_JOINED else 'Thick'} lines join the means")


def _brackets(ax: Axes, result: Result, design: Factorial, at: Floats) -> None:
    pairs = [result] if design.is_one_difference else list((result.parts or {}).values())
    spans = []
    for each, pair in zip(design.comparisons if pairs else (), pairs, strict=True):
        cells = combined(each.weights)
        spans.append((at[cells > 0].mean(), at[cells < 0].mean(), pair))
    groups.brackets(ax, spans)
    if result.parts and asked().brackets:
        words.caption(result.parts.title)


def _half_normal(terms: Results, design: Factorial, ax: Axes) -> None:
    """Daniel's (1959) plot: effects that are only noise lie near a line through the origin."""
    layout, y = design.layout, design.values
    sizes = np.abs((y - y[0]) @ np.sign(layout.matrix[:, 1:])) * 2 / layout.n
    order = np.argsort(sizes, kind="stable")
    scores = special.ndtri(0.5 + (np.arange(len(sizes)) + 0.5) / len(sizes) / 2)
    marks.dots(ax, scores, sizes[order], gid="effects")
    for place, (score, at) in enumerate(zip(scores, order, strict=True)):
        if place >= len(order) - 3 or (terms.at(at).pvalue or 1) <= 0.05:
            words.write(ax, terms.names[at], (score, sizes[at]), (-5, 0), ha="right", va="center")
    words.caption(f"Half-normal plot of the {len(sizes)} effects, with the largest named")
    if (first := terms.at(0)).standard_error is not None:
        ax.plot([0, scores[-1]], [0, first.standard_error * scores[-1]], **marks.GUIDE)
        words.caption("Noise lies near the line, whose slope is Lenth's pseudo standard error")
    ax.set_xlim(0, 1.1 * scores[-1])
    ax.set_ylim(0, 1.1 * sizes.max() or 1.0)
    words.label(ax, x="Half-normal quantile", y=f"Absolute effect on {design.outcome}")
