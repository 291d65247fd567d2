"""What the data look like."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np

from handful.core.deferred import pd
from handful.core.design import Columns, Exclusions
from handful.core.display import Displayable
from handful.core.errors import HandfulError
from handful.core.plain import plain
from handful.core.types import Booleans, Floats, Integers
from handful.data.labels import Labels, listing
from handful.families.describe.frequencies import Frequencies, Stems
from handful.numerics import shape
from handful.numerics.means import moments, skewness
from handful.resampling.bootstrap.quantiles import ordered_quantile


class Outlier(NamedTuple):
    row: int
    value: float


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One sample in numbers. Those that need more values, or some variation, are None."""

    n: int
    mean: float
    sd: float | None
    standard_error: float | None
    minimum: float
    lower_quartile: float
    median: float
    upper_quartile: float
    maximum: float
    skewness: float | None = None
    """Adjusted for the sample's size, as in spreadsheets."""
    excess_kurtosis: float | None = None
    """From plain moments."""
    shapiro_wilk: float | None = None
    shapiro_wilk_pvalue: float | None = None
    outliers: tuple[Outlier, ...]
    """The values beyond Tukey's fences, the furthest from the median first."""
    values: Floats = field(repr=False, compare=False)
    """In ascending order."""

    def to_dict(self) -> dict[str, Any]:
        return {f.name: plain(getattr(self, f.name)) for f in fields(self) if f.compare}


_PROFILE_FIELDS = frozenset(f.name for f in fields(Profile))


@dataclass(frozen=True, kw_only=True, repr=False)
class Description(Displayable):
    """Summaries, frequencies and advice.

    `description["male"].mean` reads one group; with a single sample, `description.mean` will do.
    """

    view: ClassVar[str] = "handful.families.describe"

    title: str
    factor: str | None = None
    """The grouping column, if there is one."""
    groups: Mapping[str, Profile] = field(default_factory=dict)
    """A profile of each group, or of each numeric column. Empty for categories."""
    frequencies: Mapping[str, Columns] = field(default_factory=dict)
    """Frequency tables, by the name of the column that they count."""
    tallies: Sequence[Frequencies] = field(compare=False)
    """The same for the views, since a heading may be any of the user's words."""
    stem_and_leaf: Stems | None = None
    advice: tuple[str, ...] = ()
    n: int
    dropped: int = 0
    exclusions: Exclusions = field(compare=False)
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Profile:
        return self.groups[name]

    def __getattr__(self, name: str) -> Any:
        if name not in _PROFILE_FIELDS:
            raise AttributeError(f"A Description has no attribute {name!r}.")
        if len(self.groups) != 1:
            held = f"one of {listing(list(self.groups))} first" if self.groups else "numbers"
            raise AttributeError(f"For `{name}`, choose {held}.")
        return getattr(next(iter(self.groups.values())), name)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each group or numeric column; for categories, the frequency table."""
        if not self.groups:
            tables = {name: pd.DataFrame(dict(table)) for name, table in self.frequencies.items()}
            return pd.concat(tables) if len(tables) > 1 else next(iter(tables.values()))
        rows = [p.to_dict() | {"outliers": len(p.outliers)} for p in self.groups.values()]
        return pd.DataFrame(rows, index=pd.Index(list(self.groups), name=self.factor or "name"))


def members_of(groups: Labels, most: int) -> dict[str, Booleans]:
    if (count := len(groups.levels)) > most:
        raise HandfulError(f'"{groups.name}" has {count:,} groups; the limit is {most}.')
    return {name: groups.codes == code for code, name in enumerate(groups.levels)}


def profile_of(values: Floats, rows: Integers, shaped: bool = True) -> Profile:
    ordered = np.sort(values)
    n, mean, variance = moments(ordered)
    lower, median, upper = (float(ordered_quantile(ordered, share)) for share in (0.25, 0.5, 0.75))
    far = np.flatnonzero(shape.beyond_fences(values, lower, upper))
    far = far[np.argsort(-np.abs(values[far] - median), kind="stable")]
    return Profile(
        n=n,
        mean=float(mean),
        sd=math.sqrt(variance) if n > 1 else None,
        standard_error=math.sqrt(variance / n) if n > 1 else None,
        minimum=float(ordered[0]),
        lower_quartile=lower,
        median=median,
        upper_quartile=upper,
        maximum=float(ordered[-1]),
        outliers=tuple(map(Outlier, rows[far].tolist(), values[far].tolist())),
        values=ordered,
        **(_shape_of(ordered) if shaped and n > 2 and variance else {}),
    )


def _shape_of(ordered: Floats) -> dict[str, float]:
    scores = shape.scores(ordered)
    found = {"skewness": float(skewness(scores)), "excess_kurtosis": shape.excess_kurtosis(scores)}
    if len(ordered) <= shape.MAX_SHAPIRO_WILK:
        found["shapiro_wilk"], found["shapiro_wilk_pvalue"] = shape.shapiro_wilk(scores)
    return found
