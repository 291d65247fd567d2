"""Estimated marginal means (Searle, Speed & Milliken 1980): predictions averaged over a grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats
from handful.data.modelling.frame import ModelFrame
from handful.models.effects import (
    by_variable,
    matrix_with,
    observed_values,
    setting_of,
    variable_named,
)
from handful.models.fit import Contrasts, Fit
from handful.models.inference import ModelInference

MAX_GRID = 200_000
_MAX_DISTINCT = 12  # values of a number that can stand as levels

_UNDETERMINED = Finding(
    notes=(
        "Some answers need a combination of levels that was never observed, or that is confounded "
        "with another term, and have no estimate. Drop that term, or choose levels with `at`.",
    )
)


class GridAxis(NamedTuple):
    """One variable's values in the grid. A factor's are positions among its levels."""

    name: str
    values: Sequence[float]
    labels: Sequence[str]


@dataclass(frozen=True)
class ReferenceGrid:
    """Every combination of the axes."""

    by: Sequence[GridAxis]
    compared: Sequence[GridAxis]
    others: Sequence[GridAxis]
    rows: Floats
    """Of the design matrix, averaged over the `others`: (strata, levels, columns)."""

    @property
    def levels(self) -> list[str]:
        return [", ".join(each) for each in product(*(axis.labels for axis in self.compared))]

    @property
    def settings(self) -> list[str]:
        """Each combination of `by`; one empty text without it."""
        named = ([f"{axis.name} = {label}" for label in axis.labels] for axis in self.by)
        return [", ".join(each) for each in product(*named)]

    @property
    def strata(self) -> list[str]:
        """The `settings`, as they end the name of a row."""
        return [setting and f" | {setting}" for setting in self.settings]

    @property
    def subject(self) -> str:
        """As in: dose within each supp."""
        within = f" within each {' and '.join(axis.name for axis in self.by)}" if self.by else ""
        return " and ".join(axis.name for axis in self.compared) + within

    def description(self, what: str = "Marginal means") -> str:
        averaged = [axis.name for axis in self.others if len(axis.values) > 1]
        held = [f"{a.name} = {a.labels[0]}" for a in self.others if len(a.values) == 1]
        parts = [f"averaged equally over the levels of {', '.join(averaged)}"] if averaged else []
        parts += [f"taken at {', '.join(held)}"] if held else []
        return f"{what} were {' and '.join(parts)}." if parts else ""


def reference_grid(frame: ModelFrame, variable: Any, by: Any, at: Any) -> ReferenceGrid:
    """Other factors count equally, as do the two values of a switch; numbers are at their means."""
    compared, within = _names(frame, variable), _names(frame, by)
    if not compared or len({*compared, *within}) < len(compared) + len(within):
        raise HandfulError("Name a factor of the model, and as `by` a different one.")
    chosen = {_names(frame, name)[0]: values for name, values in by_variable(frame, at).items()}
    rest = [name for name in frame.terms.sources if name not in (*compared, *within)]
    groups = [
        [_axis(frame, name, chosen.get(name), names is not rest) for name in names]
        for names in (within, compared, rest)
    ]
    axes = [axis for group in groups for axis in group]
    if (size := math.prod(len(axis.values) for axis in axes)) > MAX_GRID:
        raise HandfulError(
            f"The means would average {size:,} combinations of levels, and the limit is "
            f"{MAX_GRID:,}. Hold some variables fixed with `at`."
        )
    mesh = np.meshgrid(*(np.array(axis.values) for axis in axes), indexing="ij")
    settings = {axis.name: values.ravel() for axis, values in zip(axes, mesh, strict=True)}
    shape = [math.prod(len(axis.values) for axis in group) for group in groups]
    rows = matrix_with(frame, settings, size).reshape(*shape, -1).mean(axis=2)
    return ReferenceGrid(groups[0], groups[1], groups[2], rows)


def _names(frame: ModelFrame, given: Any) -> list[str]:
    listed = [] if given is None else given if isinstance(given, list | tuple) else [given]
    names = [variable_named(frame, name) for name in listed]
    if expressions := [name for name in names if name not in frame.terms.sources]:
        raise HandfulError(f'Means are by columns, and "{expressions[0]}" is an expression.')
    return names


def _axis(frame: ModelFrame, name: str, chosen: Any, is_shown: bool) -> GridAxis:
    factor = frame.terms.factors.get(name)
    if chosen is not None:
        listed = chosen if np.ndim(chosen) else [chosen]
        if not (values := list(dict.fromkeys(setting_of(frame, name, v, "at") for v in listed))):
            raise HandfulError(f'`at` gives no value for "{name}".')
    elif factor:
        values = list(range(len(factor.levels)))
    else:
        observed = observed_values(frame, name)
        values = np.unique(observed).tolist()
        if not is_shown and len(values) > 2:
            values = [float(observed.mean())]
        elif len(values) > _MAX_DISTINCT:
            raise HandfulError(
                f'"{name}" is a number with {len(values):,} values. Give those that you want in '
                "`at`, or ask for its `effect`."
            )
    if factor:
        return GridAxis(name, values, [factor.levels[int(code)] for code in values])
    digits = 6 if len({f"{value:.6g}" for value in values}) == len(values) else 17
    return GridAxis(name, values, [f"{value:.{digits}g}" for value in values])


@dataclass(frozen=True)
class WeightedMeans:
    """Weighted sums of the means within one stratum, for one of the fit's `contrast_sets`."""

    grid: ReferenceGrid
    weights: Floats
    stratum: int
    copy: int

    def contrasts(self, fit: Fit) -> Contrasts:
        rows = self.grid.rows[self.stratum]
        own = [self.copy * len(rows) + level for level in range(len(rows))]
        return fit.contrasts(rows).take(own).combined(self.weights)

    def findings(
        self, inference: ModelInference, options: Options, only: Sequence[int] | None = None
    ) -> list[Finding]:
        fit, wanted = inference.fit, range(len(self.weights)) if only is None else only
        estimable = fit.estimable(self.weights @ self.grid.rows[self.stratum])
        known = [at for at in wanted if estimable[at]]
        found = inference.contrasts(self.contrasts(fit).take(known), options) if known else []
        by_place = dict(zip(known, found, strict=True))
        return [by_place.get(at, _UNDETERMINED) for at in wanted]
