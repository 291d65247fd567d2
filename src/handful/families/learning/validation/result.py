"""How well several models predict rows that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from handful.core.deferred import pd
from handful.core.design import Exclusions
from handful.core.results import Results
from handful.families.learning.held_out import HeldOutScore


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Validation(Results):
    """A `Result` for each model, whose `estimate` is its accuracy or its RMSE."""

    view: ClassVar[str] = "handful.families.learning.validation"

    rows: Sequence[HeldOutScore] = ()
    baseline: float
    """The score of always predicting the commonest class, or the mean of the other rows."""
    comparisons: Results
    """Each pair of models, with the `conclusion` "different" or "cannot be told apart"."""
    observed: Sequence[Any]
    """The response, in the rows used."""
    predictions: Mapping[str, Sequence[Any]]
    """By model, its prediction for each of those rows when that row was held out."""
    exclusions: Exclusions = field(compare=False)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each model."""
        return super().to_frame().assign(baseline=self.baseline)
