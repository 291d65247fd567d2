"""A `Validation`: each model's score beside the baseline, and the best one's predictions."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.families.learning.held_out import HeldOutScore
from handful.families.learning.validation.layout import baseline_guess
from handful.families.learning.validation.result import Validation
from handful.render.drawing import forest, marks, tiles, words
from handful.render.drawing.canvas import Panel


def panels(validation: Validation) -> list[Panel]:
    predictions = Panel("predictions", partial(_predictions, validation=validation), 3.8)
    return [_scores(validation), predictions]


def _scores(validation: Validation) -> Panel:
    first = validation.rows[0]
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
    name, best = max(zip(validation, validation.rows, strict=True), key=lambda row: row[1].gain)
    words.caption(f"Predictions of the model {name}, for held-out cases")
    draw_predictions(ax, best)


def draw_predictions(ax: Axes, score: HeldOutScore) -> None:
    """The confusion matrix, or numbers beside the line of perfect prediction."""
    (response, y, levels), x = score.observed, score.predicted.values
    size = words.size_text(score.n_rows)
    if score.classifies:
        tiles.heat_map(ax, np.transpose(score.confusion()), levels)
        words.caption(f"Cells count cases ({size}) by actual and predicted class")
        words.label(ax, f"Predicted {response}", f"Actual {response}")
        return
    ends = marks.limits([x.min(), x.max(), y.min(), y.max()])
    ax.plot(ends, ends, **marks.GUIDE)
    marks.scatter(ax, x, y)
    ax.set(xlim=ends, ylim=ends)
    ax.locator_params(nbins=5)
    words.caption(f"Points are cases ({size}); the dashed line is perfect prediction")
    words.label(ax, f"Predicted {response}", f"Observed {response}")
