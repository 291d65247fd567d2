"""The figure of any `Result`, and the panels that follow a family's own."""

from collections.abc import Callable

from matplotlib.axes import Axes

from handful.core.question import Designed
from handful.core.result import Result
from handful.core.results import Results
from handful.render.drawing.canvas import Panel
from handful.render.drawing.forest import results_panel
from handful.render.drawing.resamples import distribution_panels


def panels(result: Result) -> list[Panel]:
    alone = Results.of({result.title or result.quantity or "estimate": result})
    return [*distribution_panels(result), results_panel("estimate", alone), *_parts(result)]


def data_panels(
    draw: Callable[[Axes, Result, Designed], None],
    result: Result,
    design: Designed,
    width: float,
    height: float = 3.3,
) -> list[Panel]:
    """A drawing of the data, then the diagnostics."""
    return with_diagnostics(
        result, Panel("data", lambda ax: draw(ax, result, design), width, height)
    )


def with_diagnostics(result: Result, main: Panel) -> list[Panel]:
    """`main`, then the resampling distribution and the parts, if the result has them."""
    return [main, *distribution_panels(result), *_parts(result)]


def _parts(result: Result) -> list[Panel]:
    return [results_panel("parts", result.parts, result.parts.title)] if result.parts else []
