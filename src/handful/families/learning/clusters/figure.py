"""`Clusters`: the rows by cluster, and the dendrogram of a hierarchical method."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from handful.core.types import Floats
from handful.families.learning.clusters.result import Clusters
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel

_MAX_LEAVES = 30


def panels(clusters: Clusters) -> list[Panel]:
    found = [Panel("rows", partial(_rows, clusters=clusters), 4.0 + 0.7 * (clusters.k > 1), 3.6)]
    if clusters.linkage is not None:
        found.append(Panel("dendrogram", partial(_dendrogram, clusters=clusters), 5.0, 3.6))
    return found


def _rows(ax: Axes, clusters: Clusters) -> None:
    (x, y), names = _plane(clusters)
    verdict = f"{clusters.k} clusters" if clusters.k > 1 else "No clusters stand out"
    evidence = "" if clusters.pvalue is None else f", {words.pvalue_text(clusters.pvalue)}"
    words.caption(f"Points are individual cases (n = {clusters.n:,})", verdict + evidence)
    labels = np.array(clusters.labels)
    for place in range(clusters.k):
        own = labels == place + 1
        marks.scatter(ax, x[own], y[own], marks.style(place), clusters.n)
    ax.locator_params(axis="x", nbins=5)
    words.label(ax, *names)
    if clusters.k > 1:
        keys = (f"{label} (n = {size:,})" for label, size in enumerate(clusters.sizes, 1))
        marks.legend(ax, keys, "Cluster")


def _plane(clusters: Clusters) -> tuple[Floats, list[str]]:
    """Two coordinates for each row: the columns themselves, or their principal components."""
    values, names = clusters.values, list(clusters.centres)
    if len(names) == 1:
        return np.array([clusters.row_numbers, values[:, 0]]), ["Row", *names]
    if len(names) == 2:
        return values.T, names
    scaled = (values - values.mean(axis=0)) / values.std(axis=0)
    _, sizes, directions = np.linalg.svd(scaled, full_matrices=False)
    shares = sizes[:2] ** 2 / np.sum(sizes**2)
    names = [f"Component {i + 1} ({share:.0%} of variance)" for i, share in enumerate(shares)]
    return (scaled @ directions[:2].T).T, names


def _dendrogram(ax: Axes, clusters: Clusters) -> None:
    merges, n = clusters.linkage, clusters.n
    assert merges is not None
    first = max(n, 2 * n - _MAX_LEAVES)  # the nodes before this one are drawn as leaves
    cluster = list(clusters.labels)  # of each node, or 0 if it mixes several
    for left, right in merges[:, :2].astype(int).tolist():
        cluster.append(cluster[left] * (cluster[left] == cluster[right]))
    names: list[str] = []
    links, colours = [], []

    def place(node: int) -> tuple[float, float]:
        if node < first:
            names.append(
                str(clusters.row_numbers[node]) if node < n else f"({merges[node - n, 3]:.0f})"
            )
            return len(names) - 1, 0.0
        left, right, height, _ = merges[node - n]
        (a, below_a), (b, below_b) = place(int(left)), place(int(right))
        links.append([(a, below_a), (a, height), (b, height), (b, below_b)])
        colours.append(marks.style(cluster[node] - 1).colour if cluster[node] else marks.INK)
        return (a + b) / 2, height

    top = place(2 * n - 2)[1]
    ax.add_collection(LineCollection(links, colors=colours, linewidths=1.1, gid="links"))
    ax.set(xlim=(-1, len(names)), ylim=(0, 1.05 * top or 1))
    words.name_columns(ax, names)
    words.label(
        ax, "Row, or (number of rows)" if first > n else "Row", "Distance, on scaled columns"
    )
    words.caption(f"Dendrogram from {clusters.method_title} (n = {n:,}), coloured by cluster")
