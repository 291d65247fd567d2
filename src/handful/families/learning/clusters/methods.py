"""The methods of `cluster`: divide the rows, choose k, and set the division against noise."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import SIMULATES, Method
from handful.core.options import Options, check_count
from handful.core.result import Finding
from handful.core.types import Floats, Integers
from handful.data.exclusions import row_list
from handful.families.learning.clusters import evidence, partitions
from handful.families.learning.clusters.partitions import FEWEST_MEMBERS, Algorithm
from handful.families.learning.features import MEASUREMENTS, CaseMatrix
from handful.families.learning.held_out import check_cost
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


@dataclass(frozen=True)
class ClusterOptions(Options):
    """Here `n_resamples` may be 0, which skips the test."""

    k: int | None = None


class Division(NamedTuple):
    k: int
    labels: Integers
    widths: Floats
    pvalue: float | None


class Clustering(NamedTuple):
    """The `record` of a method's finding. `chosen` has the rows in the user's order."""

    chosen: Division
    tried: list[Division]
    stabilities: Floats
    linkage: Floats | None


def _cluster(algorithm: Algorithm, rows: CaseMatrix, options: ClusterOptions) -> Finding:
    counts = _counts(rows.values, options)
    draws = _draws(rows.values, counts, options)
    scaled, order = _in_fixed_order(rows.values)
    points, seed = partitions.compact(scaled), options.seed
    pvalues: list[float | None] = [None] * len(counts)
    if draws and len(scaled) >= 2 * FEWEST_MEMBERS:
        pvalues = evidence.noise_pvalues(scaled, counts, algorithm, draws, seed).tolist()
    tried = _divisions(points, counts, pvalues, algorithm, seed)
    k, labels, widths, pvalue = _choice(tried, len(points), options.k)
    labels, back = _by_size(labels), np.argsort(order)
    overlaps = evidence.stability(points, labels, algorithm, seed) if k > 1 else np.empty(0)
    chosen = Division(k, labels[back], widths[back] if k > 1 else widths, pvalue)
    linkage = None if algorithm == "k-means" else _linkage(points, algorithm, order)
    return Finding(
        pvalue=pvalue,
        n_resamples=None if pvalue is None else draws,
        simulation_error=None if pvalue is None else simulation_error(pvalue, draws),
        notes=tuple(_notes(chosen, overlaps, rows, draws)),
        record=Clustering(chosen, tried, overlaps, linkage),
    )


def _in_fixed_order(values: Floats) -> tuple[Floats, Integers]:
    """The standardised rows, sorted so that the file's order decides no tie and no random draw.

    On a grid, neither do units nor an offset. Among very many columns such ties do not arise.
    """
    if values.shape[1] <= _MAX_COLUMNS_ON_GRID:
        values = np.column_stack([on_grid(column).scaled for column in values.T]).astype(np.float64)
    order = np.lexsort(values.T)
    return partitions.standardise(values[order]), order


def _draws(values: Floats, counts: list[int], options: ClusterOptions) -> int:
    """Unless told how many, as many as can be drawn in a few seconds."""
    (n, width), draws = values.shape, options.n_resamples
    seconds = evidence.seconds_per_draw(n, width, counts)
    if draws is None:
        quick = (count for count in _DEFAULT_DRAWS if count * seconds <= _QUICK_SECONDS)
        draws = next(quick, _DEFAULT_DRAWS[-1])
    check_cost(draws * seconds, "Use fewer rows or columns, or give `k` and set `n_resamples` to 0")
    return draws


def _counts(values: Floats, options: ClusterOptions) -> list[int]:
    """The numbers of clusters to try."""
    n, k, draws = len(values), options.k, options.n_resamples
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


def _notes(chosen: Division, overlaps: Floats, rows: CaseMatrix, draws: int) -> list[str]:
    labels = chosen.labels
    if chosen.pvalue is None and draws:
        return [
            f"{len(labels)} rows are too few to tell clusters from noise, which takes at least "
            f"{2 * FEWEST_MEMBERS}. Do not report any division of them as a finding."
        ]
    if chosen.pvalue is not None and chosen.pvalue > _LEVEL:
        if chosen.k > 1:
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
    if chosen.k > 1 and len(shaky := np.flatnonzero((overlaps < _STABLE) & ~small) + 1):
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
        run=partial(_cluster, name),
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
