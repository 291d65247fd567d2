"""Measurements: every point, beside the estimate or above the overall test."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.data.designs import Measurements
from handful.families.means.view import samples
from handful.render.drawing.canvas import Panel
from handful.render.drawing.groups import width_of
from handful.render.result import figure as generic


def panels(result: Result) -> list[Panel]:
    design = design_of(result, object)
    if not isinstance(design, Measurements):
        return generic.panels(result)
    count, width = len(design.labels), width_of(design.labels)
    drawing = samples.with_effect if count <= 2 else samples.several
    return generic.data_panels(drawing, result, design, {1: 3.6, 2: 0.9 + width}.get(count, width))
