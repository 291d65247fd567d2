"""The logistic model: its fit and its table of methods."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Counterpart
from handful.core.types import Floats, Integers
from handful.data.modelling.response import Response
from handful.families.regression.firth import ClassesFit
from handful.families.regression.logistic import separation
from handful.families.regression.logistic.likelihood import (
    LogisticLikelihood,
    class_logits,
    probabilities,
)
from handful.families.regression.scenarios import scenarios
from handful.models.basis import Basis
from handful.models.bootstrap import bootstrap_methods
from handful.models.design import ModelDesign
from handful.models.fit import Refits
from handful.models.kinds import ModelKind
from handful.models.likelihood import likelihood_methods
from handful.resampling.bootstrap.rows import tallies

MAX_CLASSES = 30
MAX_LOGISTIC_COEFFICIENTS = 400


@dataclass(frozen=True, eq=False, repr=False)
class LogisticFit(ClassesFit):
    """With over two classes, coefficients set each against the first, and predictions against all
    the others."""

    likelihood: LogisticLikelihood

    n_resamples: ClassVar[int] = 9_999

    @classmethod
    def likelihood_of(cls, design: ModelDesign, firth: bool) -> LogisticLikelihood:
        response = design.response
        likelihood = LogisticLikelihood(design.basis, response.codes, len(response.levels), firth)
        _check_classes(response, likelihood.size)
        return likelihood

    @classmethod
    def separating_direction(cls, design: ModelDesign, basis: Basis) -> Floats | None:
        return separation.separating_direction(
            basis, design.response.codes, len(design.response.levels)
        )

    @classmethod
    def separating_terms(cls, design: ModelDesign) -> list[str]:
        frame, response = design.frame, design.response
        simple = len(response.levels) == 2 and design.basis.intercept
        if simple and (alone := separation.separating_columns(frame.matrix, response.codes)):
            return [term.name for term in frame.terms.each if set(alone) & set(term.columns)]
        return super().separating_terms(design)

    @property
    def may_be_separated(self) -> bool:
        """Part of a model cannot separate classes that the whole does not."""
        return self.design.columns is None

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.design.response.levels if self.likelihood.classes > 2 else ()

    @property
    def contrast_sets(self) -> tuple[str, ...]:
        return self.outputs[1:]

    @property
    def direction(self) -> str:
        name, _, levels = self.design.response
        subject = "the one named" if self.outputs else levels[1]
        return f"log odds that {name} is {subject} rather than {levels[0]}"

    @property
    def refit_steps(self) -> float:
        return 3.0 * self.design.frame.n * (len(self.parameters) ** 2 + 30)

    def probabilities(self, parameters: Floats) -> Floats:
        return probabilities(self.design.basis.q, parameters)

    def refit_rows(self, units: Integers) -> Refits:
        likelihood = self.likelihood
        counts = tallies(units, len(likelihood.y)).astype(np.float64)
        fits = likelihood.refit(counts, self.parameters)
        failed = np.isnan(fits[:, 0])
        if not likelihood.firth and failed.any():
            penalized = replace(likelihood, firth=True)
            fits[failed] = penalized.refit(counts[failed], 0 * self.parameters)
        return Refits(fits, None, int(np.sum(failed & ~np.isnan(fits[:, 0]))))

    def link_values(self, rows: Floats, parameters: Floats) -> Floats:
        if not self.outputs:
            return super().link_values(rows, parameters)
        return class_logits(self.design.basis.directions(rows), parameters)

    def link_gradient(self, rows: Floats, parameters: Floats, output: int) -> Floats:
        if not self.outputs:
            return super().link_gradient(rows, parameters, output)
        directions = self.design.basis.directions(rows)
        shares = -probabilities(directions, parameters, without=output)
        shares[:, output] = 1.0
        return np.asarray(shares[:, 1:, None] * directions[:, None]).reshape(len(rows), -1)


def _check_classes(response: Response, size: int) -> None:
    name, levels = response.name, response.levels
    if len(levels) == 1:
        raise HandfulError(
            f'"{name}" is "{levels[0]}" in every row, so there is nothing to explain.'
        )
    if len(levels) > MAX_CLASSES:
        raise HandfulError(
            f'"{name}" has {len(levels):,} different values, and a logistic model takes at most '
            f"{MAX_CLASSES} classes. Merge some, or fit a linear model to numbers."
        )
    if size > MAX_LOGISTIC_COEFFICIENTS:
        raise HandfulError(
            f"The model has {size:,} coefficients, and a logistic one takes at most "
            f"{MAX_LOGISTIC_COEFFICIENTS}. Use fewer terms or classes."
        )


_METHODS = likelihood_methods(
    "logistic regression",
    LogisticFit.by_firth,
    LogisticFit.by_maximum_likelihood,
    assumes="independent rows, and log odds that follow the formula",
    ml_needs="many cases of each class",
    sources=("Cox 1958",),
    firth_sources=("Firth 1993", "Heinze & Schemper 2002"),
)

LOGISTIC = ModelKind(
    name="logistic",
    design="a logistic model",
    methods=(*_METHODS, *bootstrap_methods(Counterpart("firth", "a large sample"))),
    estimator=LogisticFit.by_firth,
    default_for="classes",
    classes=True,
    several_responses=True,
    scenarios=scenarios,
)
