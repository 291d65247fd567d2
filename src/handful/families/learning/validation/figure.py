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
    name, best = max(zip(validation, validation.rows, strict=True), key=lambda row: row[1].gain)
    scores = forest.forest_panel(
        "scores",
        [forest.Row(model, row.estimate, row.interval) for model, row in validation.items()],
        f"{best.quantity} on held-out rows",
        validation.baseline,
        f"Points are scores for {validation.title} ({words.size_text(best.n)})"
        + forest.bars_text(best.confidence_level),
        f"The dashed line is the score of always predicting {baseline_guess(best)}",
    )
    return [scores, predictions_panel(best, f"Predictions of the model {name}, for held-out cases")]


def predictions_panel(score: HeldOutScore, *caption: str) -> Panel:
    return words.captioned(Panel("predictions", partial(_predictions, score=score), 3.8), *caption)


def _predictions(ax: Axes, score: HeldOutScore) -> None:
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
