"""A `Model`: the points with the fit, then its residuals and any further answers."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.models import curves
from handful.models.model import Model
from handful.models.slices import Slices
from handful.render.drawing import forest, marks, shapes, words
from handful.render.drawing.canvas import Panel, facet_shape

_MAX_RESPONSES = 9


def panels(model: Model) -> list[Panel]:
    if model.responses:
        each = list(model.responses.items())[:_MAX_RESPONSES]
        found = [_fits(part)[0]._replace(name=name, main=True) for name, part in each]
    else:
        found = _fits(model)
    return [*found, *further_panels(model)]


def further_panels(model: Model) -> list[Panel]:
    residuals, response = model.residuals, model.frame.response
    # A saturated model's residuals are rounding error.
    if residuals is None or response.levels or np.ptp(residuals) <= 1e-10 * np.ptp(response.values):
        return follow_up_panels(model)
    quantiles = partial(shapes.normal_quantiles, samples=[residuals], name="Residual")
    return [
        Panel("residuals", partial(_residuals, model=model), 3.1),
        Panel("quantiles", quantiles, 2.8),
        *follow_up_panels(model),
    ]


def follow_up_panels(model: Model) -> list[Panel]:
    return [answer.panels()[0] for answer in model.further_answers()]


def _fits(model: Model) -> list[Panel]:
    if model.queries is not None:
        observed = model.queries.designs[0].fit.observed
        model = replace(model, frame=replace(model.frame, responses=(observed,)))
    views = Slices.of(model.frame)
    if not views:
        return [forest.results_panel("fit", model.coefficients, model.formula)]
    first, *others = (_along(model, slices) for slices in views)
    return [first._replace(name="fit"), *others]


def _along(model: Model, slices: Slices) -> Panel:
    rows, columns = facet_shape(len(slices.facets.levels) if slices.facets else 1)
    keyed = slices.series is not None or len(model.frame.response.levels) > 2
    each = np.clip(0.45 * len(slices.across.levels), 2.8 if columns == 1 else 2.3, 7.5 / columns)
    size = 0.5 + float(each) * columns + 1.2 * keyed + 0.5 * (columns > 1), 0.9 + 2.7 * rows
    return Panel(
        f"fit along {slices.across.name}", partial(curves.fit, model=model, slices=slices), *size
    )


def _residuals(ax: Axes, model: Model) -> None:
    assert model.fitted is not None and model.residuals is not None
    ax.axhline(0, **marks.GUIDE)
    words.caption(f"Points are residuals against fitted values (n = {model.n:,})")
    marks.scatter(ax, model.fitted, model.residuals)
    ax.locator_params(axis="x", nbins=4)
    words.label(ax, f"Fitted {model.frame.response.name}", "Residual")
