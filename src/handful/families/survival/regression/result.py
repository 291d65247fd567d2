"""A fitted model of times to an event, and the quantiles of a parametric one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any, ClassVar

import numpy as np

from handful.core.calls import recorded
from handful.core.errors import HandfulError
from handful.core.options import Options, check_number, check_several
from handful.core.plain import plain
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import Floats
from handful.models.effects import observed_values
from handful.models.inference import ModelInference, Smooth, antilog
from handful.models.marginal import reference_grid
from handful.models.model import Model, ModelResults, Settings
from handful.models.queries import one_or_all

MAX_CELLS = 12


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EventModel(Model):
    view: ClassVar[str] = "handful.families.survival.regression"

    @property
    def fit(self) -> Any:
        return self._queries("fit").designs[0].fit

    @property
    def factors(self) -> list[str]:
        return [name for name in self.frame.terms.sources if name in self.frame.terms.factors]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LifetimeModel(EventModel):
    @cached_property
    def quantiles(self) -> ModelResults:
        """Those of the option `quantiles`, worked out when first read."""
        return self._quantiles(self.fit.design.options.quantiles, None, {})

    @recorded
    def quantile(
        self, share: float | Sequence[float], *, at: Settings = None, **options: Any
    ) -> Result | Results:
        """The time by which this share have had the event: 0.1 for the B10 life.

        There is one for each level of the factors, with numbers at their means; several come as
        `Results`. `alternative="greater"` gives a lower bound alone.

        Args:
            share: Between 0 and 1, or a list of them.
            at: Values or levels to use for any variable: {"volts": 30}.
        """
        found = self._quantiles(share, at, options)
        return one_or_all(found, found.title) if len(found) == 1 else found

    def settings(self, at: Settings = None) -> tuple[dict[str, Floats], str]:
        """A row of the design matrix for each setting, by name, and what was averaged over."""
        if not (sources := self.frame.terms.sources):
            if at:
                raise HandfulError("The model has no variables to set. Leave out `at`.")
            return {"": np.ones(1)}, ""
        cells = math.prod(len(factor.levels) for factor in self.frame.terms.factors.values())
        shown = [*(self.factors if cells <= MAX_CELLS else ()), *(at or ())]
        if not shown and not self.factors:
            shown, at = [sources[0]], {sources[0]: observed_values(self.frame, sources[0]).mean()}
        grid = reference_grid(self.frame, list(dict.fromkeys(shown or self.factors[:1])), None, at)
        held = [axis for axis in grid.others if len(axis.values) == 1]
        names = replace(grid, by=[*grid.compared, *held]).settings
        averaged = replace(grid, others=[axis for axis in grid.others if axis not in held])
        return dict(zip(names, grid.rows[0], strict=True)), averaged.description("Log quantiles")

    def _quantiles(self, shares: Any, at: Settings, given: dict[str, Any]) -> ModelResults:
        queries, design, found = self._queries("quantile"), self.fit.design, {}
        query = queries.settle("quantile", "derive", given, ("alternative", "null"))
        rows, remark = self.settings(at)
        for (setting, row), share in product(rows.items(), checked_shares(shares)):
            own = "median" if share == 0.5 else f"B{100 * share:.6g}"
            name = f"{own} | {setting}" if setting else own
            subject = f"the {own} at {setting}" if setting else f"the {own}"
            judge = partial(_quantile, row, share)
            found[name] = query.result(design, name, judge, quantity="Quantile", subject=subject)
        return ModelResults.of(found, title=f"Quantiles of {design.response.name}", remark=remark)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"quantiles": plain(self.quantiles)}


def checked_shares(given: Any) -> list[float]:
    shares = check_several("quantiles", (0.1, 0.5) if given is None else given, check_number)
    if not all(0 < share < 1 for share in shares):
        raise HandfulError("`quantiles` are shares between 0 and 1, as 0.1 is for the B10 life.")
    return shares


def _quantile(row: Floats, share: float, inference: ModelInference, options: Options) -> Finding:
    fit = inference.fit
    if not fit.estimable(row[None])[0]:
        return Finding(notes=("The data do not determine every setting.",))
    centre, z = fit.contrasts(row[None]), float(fit.errors.quantile(share))
    last = np.eye(len(fit.parameters))[-1]
    logarithm = Smooth(
        lambda points: centre.at(points)[:, 0] + z * np.exp(points[:, -1]),
        lambda point: centre.directions[0] + z * np.exp(point[-1]) * last,
    )
    null = None if options.null is None else math.log(check_number("null", options.null, above=0))
    return antilog(inference.smooth(logarithm, replace(options, null=null)))
