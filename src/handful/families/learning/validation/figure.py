"""A `Validation`: each model's score beside the baseline, and the best one's predictions."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from handful.core.result import Result
from handful.families.learning.held_out import score_of
from handful.families.learning.validation.layout import baseline_guess
from handful.families.learning.validation.result import Validation
from handful.render.drawing import forest, marks, tiles, words
from handful.render.drawing.canvas import Panel


def panels(validation: Validation) -> list[Panel]:
    predictions = Panel("predictions", partial(_predictions, validation=validation), 3.8)
    return [_scores(validation), predictions]


def _scores(validation: Validation) -> Panel:
    first = validation.at(0)
    bars = forest.bars_text(first.confidence_level)
    return forest.forest_panel(
        "scores",
        [forest.Row(name, r.estimate, r.interval) for name, r in validation.items()],
        f"{first.quantity} on held-out rows",
        validation.baseline,
        f"Points are scores for {validation.title} ({words.size_text(first.n)}){bars}",
        f"The dashed line is the score of always predicting {baseline_guess(first)}",
    )


def _predictions(ax: Axes, validation: Validation) -> None:
    choose = max if validation.at(0).measure == "accuracy" else min
    best = choose(validation, key=lambda name: validation[name].estimate or 0.0)
    words.caption(f"Predictions of the model {best}, for held-out cases")
    draw_predictions(ax, validation[best], validation.predictions[best], validation.observed)


def draw_predictions(ax: Axes, score: Result, predicted: ArrayLike, observed: ArrayLike) -> None:
    """The confusion matrix, or numbers beside the line of perfect prediction."""
    response, size = score_of(score).response, words.size_text(score_of(score).rows)
    if score.measure == "accuracy":
        [(levels, *columns)] = (table.values() for table in score.tables.values())
        tiles.heat_map(ax, np.transpose(columns), levels)
        words.caption(f"Cells count cases ({size}) by actual and predicted class")
        words.label(ax, f"Predicted {response}", f"Actual {response}")
        return
    x, y = np.asarray(predicted), np.asarray(observed)
    ends = marks.limits([x.min(), x.max(), y.min(), y.max()])
    ax.plot(ends, ends, **marks.GUIDE)
    marks.scatter(ax, x, y)
    ax.set(xlim=ends, ylim=ends)
    ax.locator_params(nbins=5)
    words.caption(f"Points are cases ({size}); the dashed line is perfect prediction")
    words.label(ax, f"Predicted {response}", f"Observed {response}")
