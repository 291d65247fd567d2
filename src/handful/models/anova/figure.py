"""An `Anova`: each term's p-value."""

from handful.models.model import Anova
from handful.render.drawing import forest
from handful.render.drawing.canvas import Panel


def panels(anova: Anova) -> list[Panel]:
    return [forest.results_panel("terms", anova, anova.title, pvalues=True)]
