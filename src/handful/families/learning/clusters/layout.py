"""`Clusters`: whether there are any, what each is like, and the other numbers that were tried."""

from collections.abc import Sequence

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.data.exclusions import row_list
from handful.families.learning.clusters.result import Clusters
from handful.render import numbers
from handful.render.blocks import Block, Facts, Heading, Notes, grid_of, row_limit

_MAX_COLUMNS = 12
_MAX_MEMBERS = 50


def layout(clusters: Clusters) -> list[Block]:
    names, tried = list(clusters.centres), clusters.candidates
    subject = " + ".join(names) if len(names) <= 6 else f"{len(names):,} columns"
    pvalues = [numbers.pvalue(pvalue) for pvalue in tried["pvalue"]]
    candidates = {"k": tried["k"], "silhouette": _hundredths(tried["silhouette"]), "p": pvalues}
    tested = numbers.pvalue(clusters.pvalue)
    answer = [
        ("Clusters", numbers.count(clusters.k)),
        ("p-value", tested and tested + "  (against one population)"),
        ("Silhouette", numbers.fixed(clusters.silhouette, 2)),
    ]
    drawn = f"from {clusters.n_resamples or 0:,} draws of each of three kinds of noise"
    computed = f"{drawn} (seed {clusters.seed})" if clusters.n_resamples else ""
    return [
        Heading(f"{subject}: {clusters.method_title} of {clusters.n:,} rows"),
        Facts(answer),
        *(_each(clusters) if clusters.k > 1 else []),
        *([grid_of(candidates, "Tried")] if len(tried["k"]) > 1 else []),
        Facts([("Computed", computed), ("Assumes", clusters.assumes)]),
        Notes(clusters.notes),
    ]


def _each(clusters: Clusters) -> list[Block]:
    labels, rows = np.array(clusters.labels), np.array(clusters.row_numbers)
    members = {f"cluster {c}": labels == c for c in range(1, clusters.k + 1)}
    widths = [float(np.array(clusters.silhouettes)[inside].mean()) for inside in members.values()]
    quality = {
        "": list(members),
        "rows": clusters.sizes,
        "silhouette": _hundredths(widths),
        "stability": _hundredths(clusters.stabilities),
    }
    shown = list(clusters.centres)[: row_limit(_MAX_COLUMNS)]
    cells = zip(*numbers.aligned([clusters.centres[name] for name in shown]), strict=True)
    cut = f" of the first {_MAX_COLUMNS} columns" if len(shown) < len(clusters.centres) else ""
    listed = [
        (name, row_list(rows[m].tolist(), row_limit(_MAX_MEMBERS))) for name, m in members.items()
    ]
    return [
        grid_of(quality, name="Clusters"),
        grid_of({"": shown, **dict(zip(members, cells, strict=True))}, f"Means{cut}"),
        Facts(listed),
    ]


def _hundredths(values: Sequence[float]) -> list[str]:
    return [numbers.fixed(value, 2) for value in values]


def data(clusters: Clusters) -> Columns:
    columns = [clusters.row_numbers, clusters.labels, *clusters.values.T.tolist()]
    return side_by_side(["row", "cluster", *clusters.centres], columns)
