"""A robust line, and on request the lines that other criteria would choose."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.core.types import Floats
from handful.families.regression.robust.absolute_lines import fit_boscovich, fit_lad
from handful.families.regression.robust.slope_lines import fit_theil_sen
from handful.models import figure
from handful.models.design import ModelDesign
from handful.models.linear import least_squares
from handful.models.model import Model
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel

_MAX_COMPARED = 2_000
_ESTIMATORS = {"lad": fit_lad, "boscovich": fit_boscovich, "theil-sen": fit_theil_sen}
_LINES = {
    "linear": "least squares",
    "lad": "least absolute deviations",
    "boscovich": "Boscovich",
    "theil-sen": "Theil-Sen",
    "mean-slope": "mean slope",
}


def panels(model: Model) -> list[Panel]:
    first, *others = figure.panels(model)
    terms = model.frame.terms
    straight = terms.intercept and len(terms.names) == 2 and terms.names[1] in terms.predictors
    if straight and model.coefficients.at(1).estimate is not None:
        others.insert(0, Panel("lines", partial(_lines, model=model), 5.6, 3.6))
    return [first, *others]


def _lines(ax: Axes, model: Model) -> None:
    assert model.fitted is not None and model.queries is not None
    x, y, design = model.frame.matrix[:, 1], model.frame.response.values, model.queries.designs[0]
    ends = np.array([x.argmin(), x.argmax()])
    words.caption(f"Points are individual cases (n = {model.n:,}), with the line of each criterion")
    marks.scatter(ax, x, y, marks.Style(marks.GREY, "o", "-"))
    [own] = ax.plot(x[ends], model.fitted[ends], color=marks.BLUE, linewidth=2.4, gid="fit")
    keys = [(own, f"{_LINES[model.model]} (this fit)")]
    rivals = [name for name in ("linear", *_ESTIMATORS) if name != model.model]
    for position, name in enumerate(rivals if len(x) <= _MAX_COMPARED else rivals[:1], 1):
        look, heights = marks.style(position), _fitted(design, name)[ends]
        dashed = {"color": look.colour, "linestyle": look.dashes, "linewidth": 1.2, "gid": name}
        keys.append((ax.plot(x[ends], heights, **dashed)[0], _LINES[name]))
    words.label(ax, model.frame.terms.names[1], model.frame.response.name)
    words.legend(ax, keys)


def _fitted(design: ModelDesign, name: str) -> Floats:
    y = design.response.values
    if name == "linear":
        return y - least_squares(design.basis, y).residuals
    return design.frame.matrix @ _ESTIMATORS[name](design).parameters
