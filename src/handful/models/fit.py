"""A model fitted to one response, before any choice of how to judge its uncertainty.

`parameters` are in whatever coordinates suit the estimator. `rows` are predictors as the frame
codes them: rows of its design matrix.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers
from handful.data.modelling.matrix import Term
from handful.data.modelling.response import Response
from handful.models.basis import added_span
from handful.models.collinearity import collinearity_notes, term_of
from handful.models.design import ModelDesign


class Contrasts(NamedTuple):
    """Quantities that are linear in the parameters: `directions @ parameters + shifts`."""

    directions: Floats
    shifts: Floats

    def at(self, parameters: Floats) -> Floats:
        return parameters @ self.directions.T + self.shifts

    def take(self, rows: Booleans | list[int]) -> "Contrasts":
        return Contrasts(self.directions[rows], self.shifts[rows])

    def combined(self, weights: Floats) -> "Contrasts":
        return Contrasts(weights @ self.directions, weights @ self.shifts)


class Link(NamedTuple):
    """From the scale on which estimates are nearly normal to that of the response."""

    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """The derivative of `inverse`."""


def _logistic_density(logits: Floats) -> Floats:
    return np.asarray(special.expit(logits) * special.expit(-logits))


IDENTITY = Link(np.asarray, np.ones_like)
LOG = Link(np.exp, np.exp)
LOGIT = Link(special.expit, _logistic_density)


class Refits(NamedTuple):
    """Parameters for each resample, NaN where its rows leave one undetermined."""

    parameters: Floats
    covariances: Floats | None = None
    stand_ins: int = 0
    """Resamples with no maximum likelihood, for which a penalised fit was used."""


class FitSummary(NamedTuple):
    """The fields of a `Model` that describe the fit itself."""

    r_squared: float | None = None
    direction: str = ""
    details: Mapping[str, Any] = {}
    fitted: Floats | None = None
    residuals: Floats | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model with no linear predictor gives `names`, `link_values` and `link_gradient`."""

    design: ModelDesign
    parameters: Floats

    link: ClassVar[Link] = IDENTITY
    is_linear: ClassVar[bool] = False
    """Whether the response's mean is linear in the parameters."""
    target: ClassVar[str] = "fitted value"
    """What a prediction is."""
    ratio: ClassVar[str | None] = None
    """The effect size that is the antilog of a difference on the link scale: "odds_ratio"."""
    n_resamples: ClassVar[int] = 1_999
    """The bootstrap's default."""

    @property
    def names(self) -> tuple[str, ...]:
        """Of the coefficients."""
        raise NotImplementedError

    @property
    def intercepts(self) -> tuple[str, ...]:
        """Those of the `names` that belong to no term."""
        return ()

    @property
    def coefficients(self) -> Contrasts:
        """The coefficients, or for those that are `logged`, their logarithms."""
        return Contrasts(np.eye(len(self.names), len(self.parameters)), np.zeros(len(self.names)))

    @property
    def logged(self) -> Booleans:
        return np.zeros(len(self.names), dtype=bool)

    @property
    def known(self) -> Booleans:
        """The coefficients that the data determine."""
        return np.ones(len(self.names), dtype=bool)

    @property
    def outputs(self) -> tuple[str, ...]:
        """If a row has several predictions, such as a probability for each class, their names."""
        return ()

    @property
    def terms(self) -> Sequence[Term]:
        """Those that `anova` tests."""
        return ()

    @property
    def slopes(self) -> Booleans:
        """The parameters that are zero if no term matters."""
        return np.zeros(len(self.parameters), dtype=bool)

    @property
    def refit_steps(self) -> float:
        """Roughly the arithmetic in fitting one resample."""
        return 1e6 + 10.0 * self.design.frame.n * len(self.parameters) ** 2

    def link_values(self, rows: Floats, parameters: Floats) -> Floats:
        """Predictions on the link scale, (fits, rows, outputs), for parameters (fits, size)."""
        raise NotImplementedError

    def link_gradient(self, rows: Floats, parameters: Floats, output: int) -> Floats:
        """(rows, size), at one set of parameters."""
        raise NotImplementedError

    def contrasts(self, rows: Floats) -> Contrasts:
        """Linear predictors, set by set. Only a model that answers "means" needs them."""
        raise NotImplementedError

    @property
    def contrast_sets(self) -> tuple[str, ...]:
        """If `contrasts` gives several for each row, their names."""
        return ()

    def estimable(self, rows: Floats) -> Booleans:
        return np.ones(len(rows), dtype=bool)

    def defined(self, rows: Floats) -> Booleans:
        """The rows at which the model has a value, as a curve has none at a negative dose."""
        return np.ones(len(rows), dtype=bool)

    def coefficient_values(self, parameters: Floats) -> Floats:
        values = self.coefficients.at(parameters)
        return np.exp(values, out=values, where=self.logged)

    @property
    def observed(self) -> Response:
        """The response on the scale of predictions, such as events over their exposure."""
        return self.design.response

    def outcome(self, output: int) -> str:
        """What an effect changes, in words."""
        return self.design.response.name

    def summary(self) -> FitSummary:
        design = self.design
        values = self.link.inverse(self.link_values(design.frame.matrix, self.parameters[None])[0])
        if self.outputs:
            return FitSummary(fitted=values)
        return FitSummary(fitted=values[:, 0], residuals=design.response.values - values[:, 0])

    def notes(self) -> tuple[str, ...]:
        return ()

    def refit(self, units: Integers) -> Refits:
        """A fit for each line of the design's rows or subjects."""
        return self._refit_each(units) if self.design.subjects else self.refit_rows(units)

    def refit_rows(self, units: Integers) -> Refits:
        """Override it only to be quicker."""
        return self._refit_each(units)

    def _refit_each(self, units: Integers) -> Refits:
        found = np.full((len(units), len(self.parameters)), np.nan)
        # Another sample has other coordinates, so fits are matched by their coefficients.
        inverse = np.linalg.pinv(self.coefficients.directions, rtol=1e-15)
        for line, chosen in enumerate(units):
            with suppress(HandfulError):
                other = self.design.take(chosen).fit
                if other.names == self.names and len(own := other.parameters) == found.shape[1]:
                    gap = other.coefficients.at(own) - self.coefficients.at(own)
                    found[line] = own + inverse @ gap
        return Refits(found)

    @cached_property
    def resamples(self) -> dict[tuple[int, int], Refits]:
        """Kept by seed and number, so that later questions need not refit."""
        return {}


@dataclass(frozen=True, eq=False, repr=False)
class LinearPredictorFit(Fit):
    """The parameters are coordinates in the design's `basis`, followed by any others.

    There is a set of coordinates for each of `contrast_sets`, or a single one.
    """

    offset: float = field(default=0.0, kw_only=True)
    """Added to the intercept, which keeps digits."""

    absorbs_intercept: ClassVar[bool] = False
    """Whether thresholds or a baseline hazard stand in for it, so that it has no coordinate."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        names, sets = self.design.frame.terms.names[self._first :], self.contrast_sets
        return tuple(f"{label}: {name}" for label in sets for name in names) if sets else names

    @property
    def intercepts(self) -> tuple[str, ...]:
        terms = self.design.frame.terms
        firsts = self.names[:: len(terms.names)][: len(self.contrast_sets) or 1]
        return firsts if terms.intercept and not self.absorbs_intercept else ()

    @cached_property
    def coefficients(self) -> Contrasts:
        return self.contrasts(np.eye(len(self.design.frame.terms.names))[self._first :])

    @cached_property
    def known(self) -> Booleans:
        """Confounded interactions count as zero."""
        frame, basis = self.design.frame, self.design.basis
        known = np.ones(len(frame.terms.names), dtype=bool)
        for column, weights in basis.aliases.items():
            known[column] = False
            if len(term_of(frame, column).predictors) == 1 and basis.partners(column):
                known &= ~basis.involved(weights)
        known = np.tile(known[self._first :], len(self.contrast_sets) or 1)
        return np.append(known, np.ones(len(self.names) - len(known), dtype=bool))

    @property
    def terms(self) -> Sequence[Term]:
        return self.design.frame.terms.each

    @property
    def slopes(self) -> Booleans:
        return self.coordinates_from(int(self.design.basis.intercept))

    def coordinates_from(self, first: int) -> Booleans:
        """The parameters that belong to the basis's columns from `first` on."""
        chosen = np.arange(self.design.basis.rank) >= first
        return np.asarray(self._spread(chosen[None].astype(np.float64)).any(axis=0))

    def term_span(self, term: Term, order: int) -> Floats:
        """Orthonormal columns: the directions that a term adds, by sums of squares of this type."""
        frame, basis = self.design.frame, self.design.basis
        return self._spread(added_span(*frame.adjusted(term, order), basis.intercept).T @ basis.q).T

    def contrasts(self, rows: Floats) -> Contrasts:
        shifts = np.tile(rows[:, 0] * self.offset, len(self.contrast_sets) or 1)
        return Contrasts(self._spread(self.design.basis.directions(rows)), shifts)

    def link_values(self, rows: Floats, parameters: Floats) -> Floats:
        return self.contrasts(rows).at(parameters)[..., None]

    def link_gradient(self, rows: Floats, parameters: Floats, output: int) -> Floats:
        return self.contrasts(rows).directions

    def estimable(self, rows: Floats) -> Booleans:
        return self.design.basis.estimable(rows)

    def notes(self) -> tuple[str, ...]:
        return tuple(collinearity_notes(self.design.frame, self.design.basis))

    @property
    def _first(self) -> int:
        return int(self.absorbs_intercept and self.design.basis.intercept)

    def _spread(self, directions: Floats) -> Floats:
        """Weights on the basis, as weights on the parameters of each set in turn."""
        own, sets = directions[:, self._first :], len(self.contrast_sets) or 1
        count, width = own.shape
        spread = np.zeros((sets * count, len(self.parameters)))
        for at in range(sets):
            spread[at * count : (at + 1) * count, at * width : (at + 1) * width] = own
        return spread
