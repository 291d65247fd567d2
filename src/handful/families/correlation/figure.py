"""A correlation: the points, beside the estimate."""

from matplotlib.axes import Axes

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.correlation.design import Points
from handful.families.correlation.partial import AdjustedPoints, residuals
from handful.render import apa
from handful.render.drawing import forest, marks, words
from handful.render.drawing.canvas import Panel
from handful.render.result.figure import data_panels


def panels(result: Result) -> list[Panel]:
    return data_panels(_correlation, result, design_of(result, Points), 4.6)


def _correlation(ax: Axes, result: Result, design: Points) -> None:
    x, y, names, points = design.x, design.y, [design.x_name, design.y_name], "individual cases"
    if isinstance(design, AdjustedPoints):
        ranks = result.measure == "spearman"
        x, y, _ = residuals(design, ranks)
        names = [f"Residual {'rank of ' if ranks else ''}{name}" for name in names]
        points = f"residuals after regression on {apa.series(design.covariate_names)}"
    words.caption(f"Points are {points} (n = {design.n:,})")
    forest.effect_axis(ax, result, around=() if result.measure == "covariance" else (-1, 1))
    marks.scatter(ax, x, y)
    words.label(ax, *names)
