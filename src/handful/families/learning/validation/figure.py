"""A `Validation`: each model's score beside the baseline, and the best one's predictions."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.families.learning.validation.layout import baseline_guess
from handful.families.learning.validation.result import Validation
from handful.render.drawing import forest, shapes, tiles, words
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
    classes = validation.at(0).measure == "accuracy"
    best = (max if classes else min)(validation, key=lambda name: validation[name].estimate or 0.0)
    response = validation.title.partition("~")[0].strip()
    words.caption(f"Predictions of the model {best}, for held-out cases")
    if classes:
        tiles.confusion(ax, validation[best].tables["Confusion matrix"], response)
    else:
        predicted, observed = np.array(validation.predictions[best]), np.array(validation.observed)
        shapes.against_prediction(ax, predicted, observed, response)
