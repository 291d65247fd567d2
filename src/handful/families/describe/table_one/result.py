"""The characteristics of each group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from handful.core.deferred import pd
from handful.core.design import Exclusions
from handful.core.display import Displayable
from handful.core.plain import plain
from handful.core.result import Result
from handful.families.describe.result import Profile

_SHOWN = ("n", "mean", "sd", "standard_error", "median", "lower_quartile", "upper_quartile")


@dataclass(frozen=True, kw_only=True)
class Characteristic:
    """One column. Each mapping is by group; `characteristic["placebo"]` reads one group."""

    missing: Mapping[str, int]
    groups: Mapping[str, Profile | None] = field(default_factory=dict)
    """For a measurement. A group with no values has None."""
    counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """For categories, the cases at each level."""
    standardised_difference: float | None
    """Without its sign. Among three or more groups, the mean over all pairs."""
    statistics: tuple[str, ...] = ()
    """Which of "mean" and "median" the table shows."""
    test: Result | None = None

    @property
    def pvalue(self) -> float | None:
        return self.test.pvalue if self.test else None

    def __getitem__(self, group: str) -> Any:
        return (self.counts or self.groups)[group]

    def to_dict(self) -> dict[str, Any]:
        groups = {group: _summary(profile) for group, profile in self.groups.items()}
        shown = ("missing", "counts", "standardised_difference")
        tested = {"pvalue": self.pvalue, "method": self.test.method} if self.test else {}
        return {"groups": groups} | {name: plain(getattr(self, name)) for name in shown} | tested

    def rows(self, group: str) -> Iterator[dict[str, Any]]:
        """One for a measurement, or one for each level."""
        gaps = {"missing": self.missing[group]}
        if self.counts:
            n = sum(self.counts[group].values())
            for level, count in self.counts[group].items():
                share = count / n if n else None
                yield {"level": level, "n": n, **gaps, "count": count, "share": share}
        else:
            summary = _summary(self.groups[group])
            yield {"level": "", "n": summary.pop("n") or 0, **gaps, **summary}


def _summary(profile: Profile | None) -> dict[str, float | None]:
    return {name: getattr(profile, name, None) for name in _SHOWN}


@dataclass(frozen=True, kw_only=True, repr=False)
class Characteristics(Displayable):
    """Table 1. `table["age"]["placebo"].mean` reads one number."""

    view: ClassVar[str] = "handful.families.describe.table_one"

    title: str
    factor: str
    sizes: Mapping[str, int]
    overall: str
    """The name under which all the groups are summarised together."""
    variables: Mapping[str, Characteristic]
    n: int
    dropped: int = 0
    exclusions: Exclusions = field(compare=False)
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Characteristic:
        return self.variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    @property
    def tests(self) -> dict[str, Result]:
        return {name: each.test for name, each in self.variables.items() if each.test}

    def differences(self) -> dict[str, float]:
        """The standardised difference of each variable that has one."""
        sizes = {name: each.standardised_difference for name, each in self.variables.items()}
        return {name: size for name, size in sizes.items() if size is not None}

    def columns(self) -> dict[str, Sequence[Any]]:
        """A row for each variable, level and group."""
        rows = [
            {"variable": name, "group": group, **row}
            | {"standardised_difference": each.standardised_difference}
            | ({"pvalue": each.pvalue} if each.test else {})
            for name, each in self.variables.items()
            for group in (*self.sizes, self.overall)
            for row in each.rows(group)
        ]
        last = ("standardised_difference", "pvalue")
        names = sorted({name: None for row in rows for name in row}, key=last.__contains__)
        return {name: [row.get(name) for row in rows] for name in names}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each variable, level and group."""
        return pd.DataFrame(self.columns())
