"""A `MixedModel`: the fit with each subject's line, and the groups side by side."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.data.labels import Labels
from handful.families.regression.mixed.result import MixedModel
from handful.models import figure
from handful.render.drawing import groups, marks, words
from handful.render.drawing.canvas import Panel

_MAX_GROUPS = 40


def panels(model: MixedModel) -> list[Panel]:
    found, subjects = figure.panels(model), model.subjects
    if subjects is None or len(subjects.levels) > _MAX_GROUPS:
        return found
    width = max(3.2, 1.2 + 0.22 * len(subjects.levels))
    place = 1 if model.frame.terms.each else 0
    found.insert(place, Panel("groups", partial(_groups, model, subjects), width))
    return found


def _groups(model: MixedModel, subjects: Labels, ax: Axes) -> None:
    assert model.fitted is not None
    response, at = model.frame.response, np.arange(len(subjects.levels))
    samples = [response.values[rows] for rows in subjects.members()]
    for across, sample in zip(groups.swarms(ax, at, samples), samples, strict=True):
        marks.dots(ax, across, sample, crowd=2 * model.n, gid="points")
    fitted = np.bincount(subjects.codes, model.fitted) / subjects.sizes
    ax.hlines(fitted, at - 0.36, at + 0.36, marks.INK, linewidth=1.6, gid="fit")
    ax.axhline(float(np.mean(model.fitted)), **marks.GUIDE)
    ax.set_xlim(-0.6, len(at) - 0.4)
    words.name_columns(ax, subjects.levels)
    words.label(ax, subjects.name, response.name)
    words.caption(
        f"Points are observations (n = {model.n:,})",
        f"Bars are the fitted means of each {subjects.name}, and the line is their overall mean",
    )
