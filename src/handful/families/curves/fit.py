"""A curve fitted by least squares."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.types import Booleans, Floats, Integers
from handful.data.exclusions import counted
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.predictors import Factor
from handful.families.curves.equation import Equation
from handful.families.curves.parameters import Parameters, Quantity, Specification
from handful.families.curves.squares import (
    BuiltInSquares,
    CurveSquares,
    EquationSquares,
    Observations,
)
from handful.models.design import ModelDesign
from handful.models.fit import Contrasts, Fit, FitSummary
from handful.numerics.inference import critical_value
from handful.numerics.likelihood import Maximum

MAX_PARAMETERS = 100
_CLEAR_TREND = 3.0  # standard errors


@dataclass(frozen=True, kw_only=True)
class CurveOptions(Options):
    specification: Specification | None = None


@dataclass(frozen=True, eq=False, repr=False)
class CurveFit(Fit):
    layout: Parameters

    @property
    def quantities(self) -> list[Quantity]:
        return self.layout.quantities

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(quantity.name for quantity in self.quantities)

    @cached_property
    def coefficients(self) -> Contrasts:
        each = self.quantities
        return Contrasts(np.array([q.direction for q in each]), np.array([q.shift for q in each]))

    @cached_property
    def logged(self) -> Booleans:
        return np.array([quantity.logged for quantity in self.quantities])

    @cached_property
    def data(self) -> Observations:
        return observations(self.design.frame)

    def coefficient_values(self, parameters: Floats) -> Floats:
        return super().coefficient_values(parameters) * [q.sign for q in self.quantities]

    def link_values(self, rows: Floats, parameters: Floats) -> Floats:
        return self._at(rows, parameters)[0][..., None]

    def link_gradient(self, rows: Floats, parameters: Floats, output: int) -> Floats:
        return np.asarray(self._at(rows, parameters[None])[1][0])

    def defined(self, rows: Floats) -> Booleans:
        return rows[:, 0] >= self.layout.shape.lowest

    def summary(self) -> FitSummary:
        found, (_, _, y, weights) = super().summary(), self.data
        assert found.residuals is not None
        total = weights @ (y - weights @ y / weights.sum()) ** 2
        return found._replace(r_squared=float(1 - weights @ found.residuals**2 / total))

    def _at(self, rows: Floats, points: Floats) -> tuple[Floats, Floats]:
        x, groups = split_rows(self.design.frame, rows)
        if (x < self.layout.shape.lowest).any():
            raise HandfulError(f"The curve has no value at {x.min():g}: a dose cannot be negative.")
        with np.errstate(all="ignore"):
            return self.layout.evaluate(x, groups, points)


@dataclass(frozen=True, eq=False, repr=False)
class PooledFit(CurveFit):
    """Every row is an independent observation."""

    squares: CurveSquares
    maximum: Maximum

    @cached_property
    def could_be_flat(self) -> Booleans:
        """For each group, whether no response at all is within the confidence region."""
        _, groups, y, weights = self.squares.means
        level = np.bincount(groups, weights * y) / np.bincount(groups, weights)
        residuals = self.squares.residuals(self.parameters[None])[0][0]
        rise = np.bincount(groups, weights * (y - level[groups]) ** 2 - residuals**2)
        root = critical_value(self.squares.df, self.design.options.alpha / 2)
        return np.asarray(rise <= root**2 * self.maximum.dispersion)

    def summary(self) -> FitSummary:
        details = {
            "residual_sd": self.maximum.dispersion**0.5,
            "residual_df": int(self.squares.df),
            "residual_sum_of_squares": self.maximum.deviance,
        }
        return super().summary()._replace(details=details)


def fit_pooled(design: ModelDesign) -> PooledFit:
    data = observations(design.frame)
    layout = parameters_for(design, data)
    if len(data.y) <= len(layout.owners):
        raise HandfulError(
            f"{counted(len(data.y), 'row')} cannot show the variance about a curve with "
            f"{counted(len(layout.owners), 'parameter')}. Add data, or hold some with `fixed`."
        )
    squares = squares_of(layout, data)
    maximum = squares.best()
    if (inverted := _inverted(layout, maximum.mle)).any():
        squares = squares_of(replace(layout, signs=layout.signs * (1 - 2 * inverted)), data)
        maximum = squares.best()
    return PooledFit(design, maximum.mle, squares.parameters, squares, maximum)


def _inverted(layout: Parameters, point: Floats) -> Booleans:
    """The groups whose top is below their bottom, where the slope's other sign would mend that."""
    slots, needed = layout.slots, {"bottom", "top", "slope"}
    if not layout.shape.signed or not needed <= set(slots) - set(layout.specification.shared):
        return np.zeros(len(layout.groups), dtype=bool)
    return np.asarray(point[slots["top"]] < point[slots["bottom"]])


def squares_of(layout: Parameters, data: Observations) -> CurveSquares:
    """Refuses data with too few distinct doses for the parameters."""
    kind = EquationSquares if isinstance(layout.shape, Equation) else BuiltInSquares
    squares, specification = kind(layout, data), layout.specification
    sizes = np.bincount(squares.means.groups, minlength=len(layout.groups))
    own = len(set(specification.free) - set(specification.shared))
    if sizes.min() < max(own, 1) or sizes.sum() < len(layout.owners):
        name = layout.groups[sizes.argmin()]
        holder = f'the group "{name}" has' if name else "the data have"
        raise HandfulError(
            f"A curve with {counted(len(specification.free), 'free parameter')} needs as many "
            f"different doses or times, and {holder} {sizes.min()}. Add some, or hold a parameter "
            "with `fixed`."
        )
    return squares


def group_factor(frame: ModelFrame) -> Factor | None:
    last = list(frame.terms.predictors.values())[-1]
    return last if isinstance(last, Factor) else None


def split_rows(frame: ModelFrame, rows: Floats) -> tuple[Floats, Integers]:
    """The frame's matrix has the predictors, and then an indicator for each group."""
    if (factor := group_factor(frame)) is None:
        return rows, np.zeros(len(rows), dtype=np.int64)
    count = len(factor.levels)
    return rows[:, :-count], rows[:, -count:].argmax(axis=1)


def observations(frame: ModelFrame) -> Observations:
    weights = frame.extra["weights"].values if "weights" in frame.extra else np.ones(frame.n)
    return Observations(*split_rows(frame, frame.matrix), frame.response.values, weights)


def parameters_for(design: ModelDesign, data: Observations) -> Parameters:
    specification, factor = design.options.specification, group_factor(design.frame)
    if not np.ptp(data.y):
        raise HandfulError(f'"{design.response.name}" never varies, so there is no curve to fit.')
    groups = factor.levels if factor else ("",)
    layout = Parameters(specification, groups, np.ones(len(groups)))
    if len(layout.owners) > MAX_PARAMETERS:
        raise HandfulError(
            f"These curves have {len(layout.owners):,} parameters, and the limit is "
            f"{MAX_PARAMETERS}. To fit each group on its own, use `by` in place of `group`."
        )
    if (signed := specification.shape.signed) is None:
        return layout
    if signed in specification.fixed:
        return replace(layout, signs=layout.signs * np.sign(specification.fixed[signed]))
    return replace(layout, signs=trend_signs(specification, data, len(groups)))


def trend_signs(specification: Specification, data: Observations, count: int) -> Floats:
    """Whether each group's curve rises or falls. One with no clear trend goes with the rest."""
    fixed, signed, mean = specification.fixed, specification.shape.signed, data.y.mean()
    trends, scores = np.zeros((2, count))
    for group in np.unique(data.groups):
        x, y = data.x[data.groups == group, 0], data.y[data.groups == group]
        ranks, y = np.searchsorted(np.unique(x), x), y - y.mean()
        ranks = ranks - ranks.mean()
        trends[group] = trend = ranks @ y / max(float(ranks @ ranks), 1e-300) ** 0.5
        scores[group] = trend * np.sqrt(len(y) / max(y @ y - trend**2, 1e-300))
    clear = (np.abs(scores) > _CLEAR_TREND) & (signed not in specification.shared)
    rising = np.where(clear, scores, trends.sum()) >= 0
    # A curve that hangs from its fixed plateau, or from 0, is the mirror image of the usual one.
    if "bottom" in fixed and "top" in fixed:
        mirrored = fixed["bottom"] > fixed["top"]
    elif "bottom" in specification.shape.names:
        mirrored = not fixed.get("bottom", -np.inf) <= mean <= fixed.get("top", np.inf)
    else:
        mirrored = mean < 0
    return np.where(rising != mirrored, 1.0, -1.0)
