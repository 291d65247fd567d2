"""Several answers, by name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from handful.core.deferred import pd
from handful.core.design import Columns, Exclusions
from handful.core.display import Displayable
from handful.core.plain import plain
from handful.core.result import Interval, Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Results(Displayable, Mapping[str, Result]):
    """An ordered mapping from name to `Result`.

    A few are held whole, in `rows`. Many are held as `columns` of the fields in which they differ
    from `template`, with the interval as "low" and "high" and NaN where a field does not apply.
    """

    view: ClassVar[str] = "handful.render.results"

    names: Sequence[str]
    rows: Sequence[Result] = ()
    template: Result | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    tables: Mapping[str, Columns] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, results: Mapping[str, Result], **others: Any) -> Self:
        return cls(names=tuple(results), rows=tuple(results.values()), **others)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __getitem__(self, name: str) -> Result:
        return self.at(self._positions[name])

    def at(self, position: int) -> Result:
        """The result at this position."""
        if self.template is None:
            return self.rows[position]
        own = {name: _python(column[position]) for name, column in self.columns.items()}
        low, high = own.pop("low", None), own.pop("high", None)
        if low is not None and high is not None:
            own["interval"] = Interval(low, high)
        if (second := own.pop("df2", None)) is not None:
            own["df"] = own["df"], second
        return replace(self.template, **{"title": self.names[position], **own})

    @cached_property
    def exclusions(self) -> Exclusions:
        return Exclusions(notes=self.notes) + (self.at(0).exclusions if self else Exclusions())

    def to_dict(self) -> dict[str, Any]:
        """Each result's dict, by name. Notes on the whole set are added to each."""
        answers = {name: self.at(place).to_dict() for place, name in enumerate(self.names)}
        for answer in answers.values():
            answer["notes"] = list(dict.fromkeys([*answer["notes"], *self.notes]))
        return answers

    def to_frame(self) -> "pd.DataFrame":
        """A row for each result, indexed by name."""
        index = pd.Index(self.names, name="name")
        if self.template is None:
            return pd.DataFrame([result.flat() for result in self.rows], index=index)
        varying = {name: column for name, column in self.columns.items() if name != "notes"}
        return pd.DataFrame(self.template.flat() | varying, index=index)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}


def _python(value: Any) -> Any:
    return plain(value) if isinstance(value, np.generic | float) else value
