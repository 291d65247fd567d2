"""A division of rows into clusters, with the evidence that they are real."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from handful.core.deferred import pd
from handful.core.design import Columns, Exclusions
from handful.core.display import Displayable
from handful.core.types import Computation, Floats


@dataclass(frozen=True, kw_only=True, repr=False)
class Clusters(Displayable):
    """Clusters are numbered from 1, largest first. `k` is 1 when none stand out from noise."""

    view: ClassVar[str] = "handful.families.learning.clusters"

    k: int
    labels: tuple[int, ...]
    """Each row's cluster, for the rows in `row_numbers`."""
    row_numbers: tuple[int, ...]
    sizes: tuple[int, ...]
    centres: Mapping[str, tuple[float, ...]]
    """By column, each cluster's mean, in the data's units."""
    pvalue: float | None
    """How often a single population gives clusters this distinct; for k = 1, the best tried."""
    silhouette: float | None
    """The mean silhouette width, from -1 to 1."""
    silhouettes: tuple[float, ...]
    """Each row's own width."""
    stability: float | None
    """The least of `stabilities`."""
    stabilities: tuple[float, ...]
    """For each cluster, its mean overlap with its best match when rows are left out."""
    candidates: Columns
    """For each k that was tried: its silhouette and its p-value."""
    method: str
    method_title: str
    assumes: str
    sources: tuple[str, ...]
    computation: Computation = "simulated"
    n_resamples: int | None
    seed: int
    simulation_error: float | None
    n: int
    dropped: int
    dropped_rows: tuple[int, ...]
    exclusions: Exclusions = field(compare=False)
    notes: tuple[str, ...]
    values: Floats = field(compare=False)
    """The rows that were clustered, with the columns of `centres`."""
    index: Any = field(default=None, compare=False)
    """Those rows' pandas index, if the data had one."""
    linkage: Floats | None = field(compare=False)
    """For a hierarchical method, SciPy's linkage matrix, from which a dendrogram is drawn."""

    def to_frame(self) -> "pd.DataFrame":
        """Each row's cluster and silhouette width, under the data's index or its row number."""
        widths = {"silhouette": self.silhouettes} if self.silhouettes else {}
        index = pd.Index(self.row_numbers, name="row") if self.index is None else self.index
        return pd.DataFrame({"cluster": self.labels, **widths}, index=index)
