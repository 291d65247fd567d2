"""Fits to classes and counts: by maximum likelihood, or with Firth's penalty if that fails."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.result import QuantityName
from handful.core.types import Floats, Integers
from handful.data.labels import listing
from handful.families.regression.separation import terms_behind
from handful.models.basis import Basis
from handful.models.design import ModelDesign
from handful.models.fit import LOGIT, FitSummary, LinearPredictorFit, Link
from handful.numerics.firth import several_maxima_note
from handful.numerics.likelihood import Likelihood, Maximum, find_maximum, too_flat


@dataclass(frozen=True, eq=False, repr=False)
class FirthFit(LinearPredictorFit):
    """Give `likelihood_of` and `separating_direction`, and get three estimators."""

    likelihood: Likelihood
    maximum: Maximum

    link: ClassVar[Link] = LOGIT
    target: ClassVar[str] = QuantityName("probability")
    ratio: ClassVar[str | None] = QuantityName("odds_ratio", symbol="OR")

    @classmethod
    def likelihood_of(cls, design: ModelDesign, firth: bool) -> Likelihood:
        """Refuses data that the model cannot take."""
        raise NotImplementedError

    @classmethod
    def separating_direction(cls, design: ModelDesign, basis: Basis) -> Floats | None:
        """Coordinates along which the likelihood rises for ever, if there are any."""
        raise NotImplementedError

    @classmethod
    def separating_terms(cls, design: ModelDesign) -> list[str]:
        return terms_behind(design.frame, design.basis, partial(cls.separating_direction, design))

    @classmethod
    def separation(cls, design: ModelDesign) -> str:
        """What keeps maximum likelihood from a finite estimate, in words; or ""."""
        terms = cls.separating_terms(design)
        return cls.describe_separation(design.response.name, terms) if terms else ""

    @staticmethod
    def describe_separation(response: str, terms: list[str]) -> str:
        return (
            f"{listing(terms)} {'separates' if len(terms) == 1 else 'separate'} the classes of "
            f'"{response}" (for some rows the outcome is predicted without fail)'
        )

    @property
    def may_be_separated(self) -> bool:
        """Whether a fitted value could be on its way to the end of its scale."""
        raise NotImplementedError

    @classmethod
    def by_firth(cls, design: ModelDesign) -> Self:
        if (fit := cls.maximized(design, firth=True)) is None:
            raise too_flat()
        return fit

    @classmethod
    def by_maximum_likelihood(cls, design: ModelDesign) -> Self:
        if fit := cls.unpenalized(design):
            return fit
        cause = cls.separation(design)
        raise HandfulError(
            f"{f'{cause}, so' if cause else 'For these data,'} maximum likelihood has no finite "
            'estimate. Leave out `method`: the default has one, by Firth\'s penalty ("firth").'
        )

    @classmethod
    def finite(cls, design: ModelDesign) -> Self:
        return cls.unpenalized(design) or cls.by_firth(design)

    @classmethod
    def unpenalized(cls, design: ModelDesign) -> Self | None:
        """None if there is no finite estimate."""
        if (key := (cls, design.response_index)) not in design.cache:
            fit = cls.maximized(design, firth=False)
            doubted = fit is not None and fit.may_be_separated
            separated = doubted and cls.separating_direction(design, design.basis) is not None
            design.cache[key] = None if separated else fit
        found: Self | None = design.cache[key]
        return found and replace(found, design=design)  # it may be another estimator's design

    @classmethod
    def maximized(cls, design: ModelDesign, firth: bool) -> Self | None:
        maximum = find_maximum(likelihood := cls.likelihood_of(design, firth))
        return cls(design, maximum.mle, likelihood, maximum) if maximum else None

    def notes(self) -> tuple[str, ...]:
        notes = list(super().notes())
        needs_penalty = self.likelihood.firth and not self.unpenalized(self.design)
        if needs_penalty and (why := self.separation(self.design)):
            notes.append(
                f"{why}. Only Firth's penalty keeps the estimate finite: rely on the end of its "
                "interval that is nearer to zero."
            )
        return (*notes, *several_maxima_note(self.maximum))


@dataclass(frozen=True, eq=False, repr=False)
class ClassesFit(FirthFit):
    """Of two classes with no `outputs`, the second's probability is predicted."""

    @property
    def direction(self) -> str:
        """Which odds the coefficients describe."""
        raise NotImplementedError

    @property
    def codes(self) -> Integers:
        """Each row's column of `probabilities`."""
        return self.design.response.codes

    def probabilities(self, parameters: Floats) -> Floats:
        """(rows, classes)."""
        raise NotImplementedError

    def outcome(self, output: int) -> str:
        name, _, levels = self.design.response
        return f"the probability that {name} is {(self.outputs or levels[1:])[output]}"

    def summary(self) -> FitSummary:
        fitted, counts = self.probabilities(self.parameters), np.bincount(codes := self.codes)
        own = fitted[np.arange(len(fitted)), codes]
        deviance = -2 * float(np.log(np.maximum(own, 1e-300)).sum())
        shares = counts / counts.sum() if self.design.basis.intercept else 1 / len(counts)
        null_deviance = -2 * float(special.xlogy(counts, shares).sum())
        return FitSummary(
            max(0.0, 1 - deviance / null_deviance),
            self.direction,
            {"deviance": deviance, "null_deviance": null_deviance},
            fitted if self.outputs else fitted[:, 1],
            None if self.outputs else codes - fitted[:, 1],
        )

    def draw(self, parameters: Floats, generator: np.random.Generator, count: int) -> Floats:
        """Class codes, (count, rows)."""
        below = self.probabilities(parameters).cumsum(axis=1)[:, :-1]
        passed = generator.random((count, len(below), 1)) > below
        return np.asarray(passed.sum(axis=2), dtype=np.float64)
