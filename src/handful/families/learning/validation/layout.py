"""A `Validation`: each model's score beside the baseline, then the models against each other."""

import numpy as np

from handful.core.design import Columns
from handful.families.learning.held_out import HeldOutScore
from handful.families.learning.validation.result import Validation
from handful.render import numbers
from handful.render.blocks import Block, Facts, Grid, Heading, Notes, grid_of
from handful.render.results.layout import results_grid


def layout(validation: Validation) -> list[Block]:
    first = validation.rows[0]
    pairs = results_grid(validation.comparisons, validation.comparisons.title)
    schemes = " and ".join(dict.fromkeys(score.method for score in validation.rows))
    size = f"{first.n_rows:,} rows"
    if first.n_rows != first.n:
        size = f"{first.n:,} subjects ({size})"
    confusions = [
        grid_of(columns, f"{title}: {name}")
        for name, score in validation.items()
        for title, columns in score.tables.items()
    ]
    return [
        Heading(f"{validation.title}: {schemes} validation on {size}"),
        _scores(validation),
        Facts([baseline_fact(first), ("p-value", _test_text(first)), ("Assumes", first.assumes)]),
        pairs._replace(header=["", "difference", *pairs.header[2:]]),
        *confusions,
        Notes(validation.notes),
    ]


def baseline_guess(score: HeldOutScore) -> str:
    return "the commonest class" if score.classifies else "the mean"


def baseline_fact(score: HeldOutScore) -> tuple[str, str]:
    guess = baseline_guess(score)
    return "Baseline", f"{numbers.number(score.baseline)}  (always predicting {guess})"


def _scores(validation: Validation) -> Grid:
    grid, scores = results_grid(validation, name="Scores on held-out cases"), validation.rows
    if scores[0].classifies:
        correct = [f"{np.trace(score.confusion()):,}/{score.n_rows:,}" for score in scores]
        name, extra = "accuracy", {"correct": correct}
    else:
        shares = [numbers.fixed(score.effect_sizes["r_squared"], 3) for score in scores]
        name, extra = "RMSE", {"held-out R2": shares}
    return grid._replace(header=["model", name, *grid.header[2:]]).with_columns(extra, 1)


def _test_text(score: HeldOutScore) -> str:
    if score.pvalue is None:
        return ""
    if score.computation == "exact":
        return f"against chance, over all {score.arrangements:,} permutations of the response"
    return f"against chance, from {score.n_resamples:,} permutations (seed {score.seed})"


def data(validation: Validation) -> Columns:
    predicted = {f"predicted by {name}": cells for name, cells in validation.predictions.items()}
    return {"observed": validation.observed, **predicted}
