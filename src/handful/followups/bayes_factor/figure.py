"""A Bayes factor, under each of several priors."""

from functools import partial

from matplotlib.axes import Axes

from handful.core.result import Result
from handful.numerics.bayes import Evidence
from handful.render import numbers
from handful.render.drawing import forest, words
from handful.render.drawing.canvas import Panel


def panels(result: Result) -> list[Panel]:
    return [Panel("priors", partial(_priors, result=result), 4.8, 3.2)]


def _priors(ax: Axes, result: Result) -> None:
    assert isinstance(result.record, Evidence)
    (heading, priors), (_, factors) = result.record.sensitivity.items()
    rows = [
        forest.Row(numbers.anything(prior), factor, summary=factor == result.estimate)
        for prior, factor in zip(priors, factors, strict=True)
    ]
    forest.forest(ax, rows, "Bayes factor BF10 (above 1 is against the null)", 1.0, log=True)
    words.label(ax, y=heading)
    words.caption(
        f"Points are Bayes factors for {result.title} ({words.size_text(result.n)})",
        "The diamond marks the prior that was used",
    )
