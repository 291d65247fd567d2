"""A curve: the points, the fit and its band. On a log axis, a dose of 0 stands apart."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.core.options import Options
from handful.core.types import Floats
from handful.families.curves.fit import group_factor
from handful.families.curves.result import CurveModel
from handful.models import figure as general
from handful.render.drawing import groups, marks, words
from handful.render.drawing.canvas import Panel, asked
from handful.render.drawing.forest import results_panel

_STEPS = 150


def panels(model: CurveModel) -> list[Panel]:
    if model.fit.data.x.shape[1] > 1:
        first = results_panel("fit", model.coefficients, model.formula)
    else:
        first = Panel("fit", partial(_fit, model=model), 4.9 if group_factor(model.frame) else 3.9)
    return [first, *general.further_panels(model)]


def _fit(ax: Axes, model: CurveModel) -> None:
    fit, factor = model.fit, group_factor(model.frame)
    x, y, labels = fit.data.x[:, 0], fit.data.y, fit.layout.groups
    positive = x[x > 0]
    suits = x.min() >= 0 and len(positive) > 1 and positive.max() >= 8 * positive.min()
    on_logs = "x" in (asked("log_axis").log_axis or "") or (fit.layout.shape.on_logs and suits)
    if on_logs:
        marks.check_positive(x[x != 0], "x")
    zero = _log_axis(ax, x) if on_logs else 0.0
    places = groups.places_of(labels) if factor else [0]
    for code, place in enumerate(places):
        own, look = fit.data.groups == code, marks.style(int(place))
        _points(ax, model, np.where(x == 0, zero, x)[own], y[own], look)
        shown = x[own & (x > 0)] if on_logs else x[own]
        if len(shown):
            spaced = np.geomspace if on_logs else np.linspace
            _curve(ax, model, spaced(shown.min(), shown.max(), _STEPS), code, look)
        if zero and (x[own] == 0).any():
            plateau = zero * (positive.min() / zero) ** np.array([-0.2, 0.3])
            _curve(ax, model, np.zeros(2), code, look, plateau)
    if "y" in (asked().log_axis or ""):
        marks.check_positive(y, "y")
        marks.log_scale(ax, "y", marks.limits(y, log=True))
    else:  # between doses, a band may be all but unbounded
        ax.set_ylim(*np.clip(ax.get_ylim(), y.min() - 0.3 * np.ptp(y), y.max() + 0.3 * np.ptp(y)))
    words.label(ax, next(iter(model.frame.terms.predictors)), model.frame.response.name)
    if factor:
        marks.legend(ax, [labels[code] for code in np.argsort(places)], factor.name, line=True)
    _caption(model, bool(zero))


def _caption(model: CurveModel, zero: bool) -> None:
    unit, level = model.subjects, words.interval_name(model.confidence_level)
    size = f"n = {model.n:,}"
    size = f"{model.frame.n:,} readings from {size} experiments" if unit else size
    curve = model.fit.layout.shape.title + (" at the experiments' mean parameters" if unit else "")
    words.caption(
        f"Points are individual readings ({size})",
        f"The line is the fitted {curve}",
        f"The band is its pointwise {level}" if model.confidence_level else "",
        "A dose of 0 is drawn apart, left of the break in the log axis" if zero else "",
    )


def _points(ax: Axes, model: CurveModel, x: Floats, y: Floats, look: marks.Style) -> None:
    marks.scatter(ax, x, y, look, model.frame.n)
    if asked("error_bars").error_bars:
        doses = np.unique(x)
        samples = [y[x == dose] for dose in doses]
        groups.mean_bars(ax, doses, samples, model.confidence_level, width=0)


def _curve(
    ax: Axes, model: CurveModel, x: Floats, code: int, look: marks.Style, at: Floats | None = None
) -> None:
    assert model.queries is not None
    fit, queries, at = model.fit, model.queries, x if at is None else at
    values = dict(zip(model.frame.terms.predictors, (x, np.full(len(x), code)), strict=False))
    rows = model.frame.terms.matrix(values, len(x))
    fitted = fit.link_values(rows, fit.parameters[None])[0, :, 0]
    edges = []
    if model.confidence_level is not None:
        options = Options(confidence_level=model.confidence_level)
        band = queries.method.inference(fit.design, options).band(rows, options, False)
        edges = [edge[:, 0] for edge in band[:2]]
    marks.curve(ax, at, fitted, look, edges)


def _log_axis(ax: Axes, x: Floats) -> float:
    """Returns where a dose of 0 is drawn, or 0 if there is none."""
    least, most = x[x > 0].min(), x.max()
    zero = least / max(most / least, 2) ** 0.2 if x.min() == 0 else 0.0
    marks.log_scale(ax, "x", marks.limits([zero or least, most], log=True))
    if zero:
        gap = (zero * least) ** 0.5
        ticks = [tick for tick in ax.get_xticks() if 0.8 * least <= tick <= ax.get_xlim()[1]]
        ax.set_xticks([zero, *ticks], ["0", *(f"{tick:.6g}" for tick in ticks)])
        marked = gap * (least / zero) ** np.array([-0.05, 0.05])
        (slashes,) = ax.plot(marked, [0, 0], transform=ax.get_xaxis_transform(), clip_on=False)
        slashes.set(linestyle="", marker=[(-0.5, -1), (0.5, 1)], markersize=8, color=marks.INK)
    return float(zero)
