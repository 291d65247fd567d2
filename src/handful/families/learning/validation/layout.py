"""A `Validation`: each model's score beside the baseline, then the models against each other."""

from handful.core.design import Columns
from handful.core.result import Result
from handful.core.results import Results
from handful.families.learning.held_out import score_of
from handful.families.learning.validation.result import Validation
from handful.render import numbers
from handful.render.blocks import Block, Facts, Grid, Heading, Notes, grid_of
from handful.render.results.layout import results_grid


def layout(validation: Validation) -> list[Block]:
    first = validation.at(0)
    schemes = " and ".join(dict.fromkeys(result.method for result in validation.values()))
    size = f"{first.n:,} rows"
    if (rows := score_of(first).rows) != first.n:
        size = f"{first.n:,} subjects ({rows:,} rows)"
    facts = [
        baseline_fact(first),
        ("p-value", _test_text(first)),
        ("Assumes", first.assumes),
    ]
    return [
        Heading(f"{validation.title}: {schemes} validation on {size}"),
        _scores(validation),
        Facts(facts),
        _comparisons(validation.comparisons),
        *_confusion(validation),
        Notes(validation.notes),
    ]


def baseline_guess(result: Result) -> str:
    return "the commonest class" if result.measure == "accuracy" else "the mean"


def baseline_fact(result: Result) -> tuple[str, str]:
    guess = baseline_guess(result)
    return "Baseline", f"{numbers.number(score_of(result).baseline)}  (always predicting {guess})"


def _scores(validation: Validation) -> Grid:
    grid = results_grid(validation, name="Scores on held-out cases")
    if validation.at(0).measure == "accuracy":
        score, scores = "accuracy", map(score_of, validation.values())
        extra = {"correct": [f"{each.correct:,}/{each.rows:,}" for each in scores]}
    else:
        score, shares = "RMSE", (each.effect_sizes["r_squared"] for each in validation.values())
        extra = {"held-out R2": [numbers.fixed(share, 3) for share in shares]}
    return grid._replace(header=["model", score, *grid.header[2:]]).with_columns(extra, 1)


def _test_text(result: Result) -> str:
    if result.pvalue is None:
        return ""
    if result.computation == "exact":
        return f"against chance, over all {result.arrangements:,} permutations of the response"
    return f"against chance, from {result.n_resamples:,} permutations (seed {result.seed})"


def _comparisons(pairs: Results) -> Grid:
    grid = results_grid(pairs, pairs.title)
    return grid._replace(header=["", "difference", *grid.header[2:]])


def _confusion(validation: Validation) -> list[Block]:
    return [
        grid_of(columns, f"{title}: {name}")
        for name, result in validation.items()
        for title, columns in result.tables.items()
    ]


def data(validation: Validation) -> Columns:
    predicted = {f"predicted by {name}": cells for name, cells in validation.predictions.items()}
    return {"observed": validation.observed, **predicted}
