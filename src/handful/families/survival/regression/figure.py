"""A model of times to an event: fitted curves over the observed ones, or else its ratios."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.families.survival.kaplan_meier import Curve
from handful.families.survival.regression.result import MAX_CELLS, EventModel, LifetimeModel
from handful.families.survival.view.figure import curves_panel, draw_curves
from handful.models.figure import follow_up_panels
from handful.render.drawing import forest, marks, words
from handful.render.drawing.canvas import Panel


def panels(model: EventModel) -> list[Panel]:
    ratios = [
        forest.Row(
            name,
            row.effect_sizes[model.ratio],
            row.effect_intervals.get(model.ratio),
            remark=words.pvalue_text(row.pvalue),
        )
        for name, row in model.coefficients.items()
        if model.ratio and model.ratio in row.effect_sizes
    ]
    found = [_ratios(model, ratios)] if ratios else []
    if cells := _cells(model):
        curves = curves_panel("curves", partial(_curves, model=model, cells=cells), len(cells))
        found.insert(0 if isinstance(model, LifetimeModel) else 1, curves)
    if isinstance(model, LifetimeModel):
        found.append(forest.results_panel("quantiles", model.quantiles, model.quantiles.title))
    return [*found, *follow_up_panels(model)]


def _ratios(model: EventModel, rows: list[forest.Row]) -> Panel:
    timed = isinstance(model, LifetimeModel)
    name = f"Ratio of {model.frame.response.name}" if timed else "Hazard ratio"
    points = f"Points are estimates (n = {model.n:,}){forest.bars_text(model.confidence_level)}"
    null = "The dashed line is no effect"
    return forest.forest_panel("ratios", rows, name, 1.0, points, null, log=True)


def _cells(model: EventModel) -> dict[str, np.ndarray]:
    """The rows of each combination of levels, if the model has only factors and few of those."""
    frame = model.frame
    if len(model.factors) < len(frame.terms.sources) or model.fit.lifetimes.sides.min() < 0:
        return {}
    _, firsts, cells = np.unique(frame.matrix, axis=0, return_index=True, return_inverse=True)
    records = frame.records()
    order = sorted(
        range(len(firsts)), key=lambda at: [frame.values[n][firsts[at]] for n in model.factors]
    )
    return {
        ", ".join(records[name][firsts[at]] for name in model.factors): np.flatnonzero(cells == at)
        for at in (order if len(order) <= MAX_CELLS else ())
    }


def _curves(ax: Axes, model: EventModel, cells: dict[str, np.ndarray]) -> None:
    fit, observed = model.fit, model.fit.lifetimes
    curves = [Curve.of(observed.times[rows], observed.happened[rows]) for rows in cells.values()]
    draw_curves(ax, curves, list(cells), model.frame.response.name, ", ".join(model.factors))
    if not isinstance(model, LifetimeModel) or model.fitted is None:
        return
    times = np.linspace(0, ax.get_xlim()[1], 300)[1:]
    for at, rows in enumerate(cells.values()):
        z = np.log(times / model.fitted[rows[0]]) / fit.error_scale
        ax.plot(
            times, fit.errors.survival(z), color=marks.style(at).colour, linewidth=0.8, gid="fit"
        )
    words.caption(f"Thin curves are the fit of {fit.design.kind.design}")
