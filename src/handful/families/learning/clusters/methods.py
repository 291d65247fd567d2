"""The methods of `cluster`: divide the rows, choose k, and set the division against noise."""

from typing import NamedTuple, cast

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import SIMULATES, Method
from handful.core.options import check_count
from handful.core.types import Floats, Integers
from handful.data.exclusions import row_list
from handful.families.learning.clusters import evidence, partitions
from handful.families.learning.clusters.partitions import FEWEST_MEMBERS, Algorithm
from handful.families.learning.clusters.result import Clusters
from handful.families.learning.features import MEASUREMENTS, CaseMatrix
from handful.families.learning.held_out import check_cost
from handful.models.kinds import no_inference
from handful.numerics.draws import simulation_error
from handful.numerics.grid import on_grid
from handful.resampling.reruns import generator_for

MAX_ROWS = 3_000
MAX_CLUSTERS = 50
MAX_TRIED = 8

_DEFAULT_DRAWS = (199, 99, 39)
_QUICK_SECONDS = 2.0
_MAX_COLUMNS_ON_GRID = 1_000
_LEVEL = 0.05
_STARTS_STREAM = 4  # after those of the evidence
_STABLE = 0.75


class Division(NamedTuple):
    k: int
    labels: Integers
    widths: Floats
    pvalue: float | None


def find_clusters(
    method: Method, rows: CaseMatrix, k: int | None, n_resamples: int | None, seed: int
) -> Clusters:
    algorithm, counts = cast(Algorithm, method.name), _counts(rows.values, k, n_resamples)
    draws = _draws(rows.values, counts, n_resamples)
    scaled, order = _in_fixed_order(rows.values)
    points, back = partitions.compact(scaled), np.argsort(order)
    pvalues: list[float | None] = [None] * len(counts)
    if draws and len(scaled) >= 2 * FEWEST_MEMBERS:
        pvalues = evidence.noise_pvalues(scaled, counts, algorithm, draws, seed).tolist()
    tried = _divisions(points, counts, pvalues, algorithm, seed)
    k, labels, widths, pvalue = _choice(tried, len(points), k)
    labels = _by_size(labels)
    overlaps = evidence.stability(points, labels, algorithm, seed) if k > 1 else np.empty(0)
    labels, widths = labels[back], widths[back] if k > 1 else widths
    centres = np.array([rows.values[labels == c].mean(axis=0) for c in range(k)])
    return Clusters(
        k=k,
        labels=tuple((labels + 1).tolist()),
        row_numbers=rows.row_numbers,
        index=rows.pandas_index,
        sizes=tuple(np.bincount(labels).tolist()),
        centres=dict(zip(rows.names, map(tuple, centres.T.tolist()), strict=True)),
        pvalue=pvalue,
        silhouette=float(widths.mean()) if k > 1 else None,
        silhouettes=tuple(widths.tolist()),
        stability=float(overlaps.min()) if k > 1 else None,
        stabilities=tuple(overlaps.tolist()),
        candidates={
            "k": counts,
            "silhouette": [float(division.widths.mean()) for division in tried],
            "pvalue": pvalues,
        },
        method=method.name,
        method_title=method.title,
        assumes=method.assumes,
        sources=method.sources,
        n_resamples=None if pvalue is None else draws,
        seed=seed,
        simulation_error=None if pvalue is None else simulation_error(pvalue, draws),
        n=len(labels),
        dropped=rows.exclusions.dropped,
        dropped_rows=rows.exclusions.dropped_rows,
        exclusions=rows.exclusions,
        notes=(*_notes(labels, pvalue, overlaps, rows, draws), *rows.exclusions.notes),
        values=rows.values,
        linkage=None if algorithm == "k-means" else _linkage(points, algorithm, order),
    )


def _in_fixed_order(values: Floats) -> tuple[Floats, Integers]:
    """The standardised rows, sorted so that the file's order decides no tie and no random draw.

    On a grid, neither do units nor an offset. Among very many columns such ties do not arise.
    """
    if values.shape[1] <= _MAX_COLUMNS_ON_GRID:
        values = np.column_stack([on_grid(column).scaled for column in values.T]).astype(np.float64)
    order = np.lexsort(values.T)
    return partitions.standardise(values[order]), order


def _draws(values: Floats, counts: list[int], draws: int | None) -> int:
    """Unless told how many, as many as can be drawn in a few seconds."""
    seconds = evidence.seconds_per_draw(len(values), values.shape[1], counts)
    if draws is None:
        quick = (count for count in _DEFAULT_DRAWS if count * seconds <= _QUICK_SECONDS)
        draws = next(quick, _DEFAULT_DRAWS[-1])
    check_cost(draws * seconds, "Use fewer rows or columns, or give `k` and set `n_resamples` to 0")
    return draws


def _counts(values: Floats, k: int | None, draws: int | None) -> list[int]:
    """The numbers of clusters to try."""
    n = len(values)
    if not FEWEST_MEMBERS <= n <= MAX_ROWS:
        advice = " Cluster a random sample of them." if n > MAX_ROWS else ""
        raise HandfulError(
            f"`cluster` takes from {FEWEST_MEMBERS} to {MAX_ROWS:,} rows; there are {n:,}.{advice}"
        )
    distinct = len({row.tobytes() for row in values + 0.0})  # adding 0 turns -0.0 into 0.0
    if k is not None:
        k = check_count("k", k, 1, min(distinct, n - 1, MAX_CLUSTERS))
    elif draws is not None and (draws + 1) * _LEVEL < 1:
        raise HandfulError("Choosing k needs `n_resamples` of at least 19. Raise it, or give `k`.")
    if k is not None and k > 1:
        return [k]
    return list(range(2, max(2, min(distinct, n // FEWEST_MEMBERS, MAX_TRIED)) + 1))


def _divisions(
    points: Floats, counts: list[int], pvalues: list[float | None], algorithm: Algorithm, seed: int
) -> list[Division]:
    apart, found = partitions.distances(points[None]), []
    divisions = partitions.divide(points[None], counts, algorithm)
    for k, (labels,), pvalue in zip(counts, divisions, pvalues, strict=True):
        if algorithm == "k-means":
            generator = generator_for(seed, _STARTS_STREAM, range(k, k + 1))
            labels = partitions.best_of_starts(points, labels, generator)
        widths = partitions.silhouettes(apart, labels[None], k)[0]
        found.append(Division(k, labels, widths, pvalue))
    return found


def _choice(tried: list[Division], n: int, k: int | None) -> Division:
    if k is not None and k > 1:
        return tried[0]
    tested = [(division.pvalue, division) for division in tried if division.pvalue is not None]
    real = [division for pvalue, division in tested if pvalue <= _LEVEL]
    if real and k is None:
        return max(real, key=lambda division: round(float(division.widths.mean()), 9))
    least = min((pvalue for pvalue, _ in tested), default=None)
    return Division(1, np.zeros(n, np.int64), np.empty(0), least)


def _by_size(labels: Integers) -> Integers:
    _, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    renumbered: Integers = np.argsort(np.lexsort([first, -sizes]))[labels]
    return renumbered


def _linkage(points: Floats, algorithm: Algorithm, order: Integers) -> Floats:
    """With its leaves numbered in the user's order."""
    merges = partitions.merges(points, algorithm)
    nodes = np.concatenate([order, np.arange(len(order), 2 * len(order))])
    merges[:, :2] = nodes[merges[:, :2].astype(np.int64)]
    return merges


def _notes(
    labels: Integers, pvalue: float | None, overlaps: Floats, rows: CaseMatrix, draws: int
) -> list[str]:
    """One cluster has no `overlaps`."""
    if pvalue is None and draws:
        return [
            f"{len(labels)} rows are too few to tell clusters from noise, which takes at least "
            f"{2 * FEWEST_MEMBERS}. Do not report any division of them as a finding."
        ]
    if pvalue is not None and pvalue > _LEVEL:
        if len(overlaps):
            return [
                "A single population often divides this well. Treat these clusters as a "
                "convenience, not as a finding."
            ]
        return [
            "No clusters stand out from noise, so treat the rows as one group. Groups that "
            "overlap, or differ in few of the columns, can be missed."
        ]
    notes, small = [], np.bincount(labels) < FEWEST_MEMBERS
    if small.any():
        apart = [row for row, c in zip(rows.row_numbers, labels, strict=True) if small[c]]
        notes.append(f"Too few to be a cluster: check {row_list(apart)} as outliers.")
    if len(overlaps) and len(shaky := np.flatnonzero((overlaps < _STABLE) & ~small) + 1):
        noun = "clusters" if len(shaky) > 1 else "cluster"
        notes.append(
            f"The members of {noun} {', '.join(map(str, shaky))} change "
            f"when rows are left out (stability under {_STABLE}). Do not rely on them."
        )
    return notes


def _method(name: Algorithm, title: str, *aliases: str) -> Method:
    return Method(
        name=name,
        measure="silhouette",
        designs=(MEASUREMENTS,),
        title=title,
        quantity="Mean silhouette width",
        assumes="independent rows, and columns that matter equally once scaled to the same SD",
        sources=("Rousseeuw 1987", "Tibshirani, Walther & Hastie 2001", "Hennig 2007"),
        run=no_inference,  # `find_clusters` makes the whole result
        accepts=SIMULATES | {"k"},
        aliases=aliases,
    )


METHODS = (
    _method("ward", "Ward's hierarchical clustering", "hierarchical"),
    _method("k-means", "k-means clustering", "kmeans"),
    _method("average", "hierarchical clustering by average linkage", "upgma"),
    _method("complete", "hierarchical clustering by complete linkage"),
    _method("single", "hierarchical clustering by single linkage"),
)
