"""Do the rows fall into groups?"""

import os
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.form import MANY, Ask, Form, Shape
from handful.core.options import MAX_RESAMPLES, check_count, seed_from
from handful.core.types import Missing, Seed
from handful.core.verb import Verb
from handful.data.choosing.options import with_data_options
from handful.data.table import Data, as_table
from handful.families.learning.clusters.methods import METHODS, find_clusters
from handful.families.learning.clusters.result import Clusters
from handful.families.learning.features import CaseMatrix, points


@with_data_options(without=("order", "count"))
def cluster(
    columns: str | Any = ".",
    *,
    data: Data = None,
    k: int | None = None,
    method: str | None = None,
    n_resamples: int | None = None,
    rng: Seed = None,
    missing: Missing = "drop",
) -> Clusters:
    """Do the rows fall into groups?

    Any algorithm will divide noise, so the division is set against simulated populations that
    have no clusters. Of the numbers of clusters that stand out at the 5% level, the one with the
    widest silhouette is chosen; if none does, k is 1. Columns are scaled to the same SD.

    Example:
        >>> cluster("x", data={"x": [1.0, 1.2, 0.9, 1.4, 1.1, 7.8, 8.1, 8.3, 7.9]}).sizes
        (5, 4)

    Args:
        columns: The measurements, as in "a + b", or "." for every column of numbers. From
            Python also a frame, or an array with a row for each case.
        k: The number of clusters, if it is known. They are still tested against noise.
        method: "ward" (the default), "k-means", "average", "complete" or "single".
        n_resamples: How many data sets are drawn from each population without clusters: 199, or
            for a large table 99 or 39. 0 skips the test, and needs `k`.
    """
    if n_resamples is not None:
        n_resamples = check_count("n_resamples", n_resamples, 0, MAX_RESAMPLES)
    seed, rows = seed_from(rng), _read(columns, data, missing)
    return find_clusters(VERB.choose(rows, None, method), rows, k, n_resamples, seed)


def _read(columns: Any, data: Data, missing: Missing) -> CaseMatrix:
    if isinstance(columns, str):
        return points(columns, as_table(data), missing)
    if data is not None:
        raise HandfulError('With `data`, name the columns in one string, as in "a + b".')
    if isinstance(columns, dict | os.PathLike) or hasattr(columns, "columns"):
        return points(".", as_table(columns), missing)
    cells = np.array(columns, dtype=None if isinstance(columns, np.ndarray) else object)
    if cells.ndim not in (1, 2) or not cells.size:
        raise HandfulError("Give the measurements as a table, with a row for each case.")
    named = {f"x{i + 1}": column for i, column in enumerate(cells.reshape(len(cells), -1).T)}
    return points(None, as_table(named).with_totals(), missing)


VERB = Verb(
    "cluster",
    METHODS,
    examples=(
        "handful cluster stackloss.csv",
        'handful cluster ants.csv "log(weight) + headwidth" --k 2 --method k-means',
    ),
    form=Form(
        "Look for clusters",
        (
            Shape(
                "Each measurement has its own column",
                (Ask("What was measured?", "numbers", most=MANY),),
                {"k": Ask("How many clusters?", blank="Let the data say")},
            ),
        ),
    ),
)
