"""The proportional-odds model: its fit and its table of methods."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Counterpart
from handful.core.types import Floats, Integers
from handful.families.regression.firth import ClassesFit
from handful.families.regression.ordinal.likelihood import (
    OrdinalLikelihood,
    class_probabilities,
    cumulative_logits,
)
from handful.families.regression.scenarios import scenarios
from handful.models.basis import Basis
from handful.models.design import Estimand, ModelDesign
from handful.models.fit import LOGIT, Contrasts, LinearPredictorFit
from handful.models.kinds import ModelKind
from handful.models.likelihood import likelihood_methods

MAX_PARAMETERS = 100
MAX_CELLS = 2_000_000
ROWS_PER_SLOPE = 10
"""With fewer rows than this for each slope and the intercept, the default is Firth's penalty."""


@dataclass(frozen=True, eq=False, repr=False)
class OrdinalFit(ClassesFit):
    """A positive slope favours higher classes. Thresholds follow the slopes, named "low|high"."""

    likelihood: OrdinalLikelihood

    absorbs_intercept: ClassVar[bool] = True

    @classmethod
    def likelihood_of(cls, design: ModelDesign, firth: bool) -> OrdinalLikelihood:
        (name, values, levels), codes = design.response, _codes(design)
        if not design.frame.terms.intercept:
            raise HandfulError(
                "An ordinal model's thresholds are its intercepts. Keep the intercept."
            )
        if not codes.any():
            only = levels[int(values[0])]
            raise HandfulError(
                f'"{name}" is "{only}" in every row, so there is nothing to explain.'
            )
        likelihood = OrdinalLikelihood.of(design.basis.q[:, 1:], codes, firth)
        size = design.basis.rank - 1 + int(codes.max())
        if size > MAX_PARAMETERS or size * likelihood.counts.size > MAX_CELLS:
            raise HandfulError(
                f"An ordinal model takes at most {MAX_PARAMETERS} coefficients, and {MAX_CELLS:,} "
                "for their product with the classes and distinct rows. Use fewer terms or classes."
            )
        return likelihood

    @classmethod
    def separating_direction(cls, design: ModelDesign, basis: Basis) -> Floats | None:
        slopes = OrdinalLikelihood.of(basis.q[:, 1:], _codes(design), False).separating_direction()
        return None if slopes is None else np.append(0.0, slopes)

    @property
    def may_be_separated(self) -> bool:
        return bool(class_probabilities(self.likelihood.x, self.parameters).min() < 1e-6)

    @property
    def codes(self) -> Integers:
        return _codes(self.design)

    @property
    def direction(self) -> str:
        return f"log odds of a higher {self.design.response.name} ({' < '.join(self.outputs)})"

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        """A sample drawn from the data may lack some classes."""
        response = self.design.response
        return tuple(response.levels[code] for code in np.unique(response.codes))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.design.frame.terms.names[1:], *map("|".join, pairwise(self.outputs)))

    @cached_property
    def coefficients(self) -> Contrasts:
        rows = LinearPredictorFit.contrasts(self, np.eye(len(self.design.frame.terms.names)))
        thresholds = np.eye(len(self.parameters))[~self.slopes] - rows.directions[0]
        return Contrasts(np.vstack([rows.directions[1:], thresholds]), np.zeros(len(self.names)))

    def contrasts(self, rows: Floats) -> Contrasts:
        """On the latent scale, measured from the mean threshold, as R's emmeans has it."""
        directions, shifts = super().contrasts(rows)
        return Contrasts(directions - rows[:, :1] * ~self.slopes / np.sum(~self.slopes), shifts)

    def link_values(self, rows: Floats, parameters: Floats) -> Floats:
        chances = class_probabilities(self.design.basis.directions(rows)[:, 1:], parameters)
        others = chances @ (1 - np.eye(chances.shape[-1]))
        return np.asarray(np.log(chances.clip(1e-300)) - np.log(others.clip(1e-300)))

    def link_gradient(self, rows: Floats, parameters: Floats, output: int) -> Floats:
        x = self.design.basis.directions(rows)[:, 1:]
        density = LOGIT.slope(cumulative_logits(x, parameters))
        moves = density * -np.diff(np.eye(len(self.outputs))[output])
        change = np.hstack([-moves.sum(axis=1, keepdims=True) * x, moves])
        slopes = LOGIT.slope(self.link_values(rows, parameters)[:, [output]])
        return np.asarray(change / slopes.clip(1e-300))

    def probabilities(self, parameters: Floats) -> Floats:
        return class_probabilities(self.design.basis.q[:, 1:], parameters)


def _codes(design: ModelDesign) -> Integers:
    return np.unique(design.response.codes, return_inverse=True)[1]


def _needs_penalty(estimand: Estimand) -> bool:
    design = estimand.model
    return design.frame.n < ROWS_PER_SLOPE * design.basis.rank or not OrdinalFit.unpenalized(design)


_FIRTH, _ML, _WALD = likelihood_methods(
    "proportional-odds regression",
    OrdinalFit.by_firth,
    OrdinalFit.by_maximum_likelihood,
    assumes="independent rows, and odds ratios that are the same at every threshold",
    sources=("McCullagh 1980",),
    firth_sources=("McCullagh 1980", "Firth 1993"),
)

ORDINAL = ModelKind(
    name="ordinal",
    aliases=("proportional-odds", "polr"),
    design="an ordinal model",
    methods=(
        replace(
            _FIRTH,
            title="Proportional-odds model with Firth's penalty and profile likelihood",
            procedure=("The penalty was half the log determinant of the expected information.",),
            default_for=_needs_penalty,
            counterpart=Counterpart("ml", "a large sample"),
        ),
        _ML,
        _WALD,
    ),
    estimator=OrdinalFit.by_firth,
    classes=True,
    ranked=True,
    scenarios=scenarios,
)
