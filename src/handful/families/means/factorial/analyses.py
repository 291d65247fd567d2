"""Analyses with one error stratum: of independent rows, a crossover, or a random intercept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference
from handful.core.result import Finding
from handful.core.types import Floats, Numbers
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.layout import Weights
from handful.families.means.factorial.strata import Stratum, StratumFit
from handful.models import linear
from handful.models.mixed.approximations import KenwardRoger
from handful.models.mixed.reml import NoResidual, Unidentified, fit_reml
from handful.models.mixed.structure import Structure
from handful.numerics.means import Estimate
from handful.numerics.oneway import f_inference

UNDEFINED = f_inference(np.nan, np.nan, np.nan)


class Squares(NamedTuple):
    """A term's line in the classical analysis of variance."""

    value: Numbers
    df: int
    error: Numbers
    error_df: float
    epsilon: Numbers = None
    """For a term that varies within subjects, Greenhouse and Geisser's."""
    every_error: Numbers = None
    """With repeated measures, the error sum of squares of all the strata."""

    def f_test(self, epsilon: Numbers = 1.0) -> Inference:
        statistic = np.divide(self.value * self.error_df, self.error * self.df)
        return f_inference(statistic, self.df * epsilon, self.error_df * epsilon)


@dataclass(frozen=True, eq=False)
class Classical:
    """Least squares with one error variance. Other analyses change how it judges uncertainty."""

    design: Factorial
    _lines: dict[str, Squares] = field(default_factory=dict, init=False)

    has_squares: ClassVar[bool] = True

    @cached_property
    def stratum(self) -> Stratum:
        layout = self.design.layout
        if layout.subjects is None:
            return layout.independent
        if layout.between:
            raise HandfulError(
                f'"{layout.factors[layout.between[0]].name}" differs between subjects while a '
                'covariate varies within them, so `method` must be "kenward-roger".'
            )
        return layout.within_subjects

    @cached_property
    def fit(self) -> StratumFit:
        return self.stratum.fit(self.design.values)

    @property
    def pools(self) -> bool:
        """Whether every comparison has the same error variance."""
        return type(self) is Classical

    @property
    def pair_test(self) -> str:
        return "a t test with the residual variance"

    def with_gaps(self, finding: Finding) -> Finding:
        """Say how any missing occasions were handled."""
        return finding

    def squares(self, term: str) -> Squares:
        if term not in self._lines:
            self._lines[term] = self._squares(term)
        return self._lines[term]

    def _squares(self, term: str) -> Squares:
        return Squares(*self.fit.squares(term), self.fit.residual_squares, self.stratum.df)

    def is_testable(self, term: str) -> bool:
        return len(self.stratum.tested(term)) > 0

    def test(self, term: str) -> Inference:
        return self.squares(term).f_test()

    def estimates(self, directions: Floats) -> Estimate:
        return self.fit.pooled(directions)

    def differences(self) -> Estimate:
        return self.weighted([each.weights for each in self.design.comparisons])

    def weighted(self, weights: Sequence[Weights]) -> Estimate:
        return self.estimates(self.stratum.directions(self.design.layout.rows(weights)))

    def adjusted_means(self) -> Estimate:
        """Of every cell, at the covariates' means."""
        rows, subjects = self.design.layout.cell_rows, self.stratum.subjects
        if subjects is None:
            found = self.estimates(self.stratum.directions(rows))
            return found._replace(value=found.value + self.fit.offset)
        # Every subject counts equally, and is measured from its own mean.
        weights = 1 / np.bincount(subjects)[subjects]
        weights /= weights.sum()
        offsets = (rows - weights @ self.stratum.matrix) * self.stratum.live
        value, error, df = self.fit.pooled(self.stratum.directions(offsets))
        level = self.fit.residual_squares / df * (weights @ weights)
        return Estimate(value + self.design.values @ weights, np.sqrt(error**2 + level), df)


class AnovaType(Classical):
    @property
    def pair_test(self) -> str:
        independent = self.stratum.subjects is None
        return unpooled_test(self.design) if independent else "a t test with CR2 errors"

    def test(self, term: str) -> Inference:
        return self.fit.anova_type(term)

    def estimates(self, directions: Floats) -> Estimate:
        return self.fit.unpooled(directions)


def unpooled_test(design: Factorial) -> str:
    if design.layout.covariates:
        return "a t test of the adjusted means that pooled no variances"
    return (
        "Welch's t test, with at most Bell and McCaffrey's df for a tiny group beside a large one"
    )


class Hc2(Classical):
    """As `fit` does it, for one data set."""

    pair_test = "a t test with HC2 errors"

    @cached_property
    def solution(self) -> linear.LeastSquares:
        return linear.least_squares(self.stratum.basis, self.design.values)

    def test(self, term: str) -> Inference:
        found = linear.joint_test(self.solution, self.stratum.span(term), robust=True)
        return UNDEFINED if isinstance(found, str) else f_inference(found.statistic, *found.df)

    def estimates(self, directions: Floats) -> Estimate:
        errors, df, obstacles = linear.standard_errors(
            self.solution, np.nan_to_num(directions), robust=True
        )
        return Estimate(self.fit.along(directions), errors * [not o for o in obstacles], df)


class RandomIntercept(Classical):
    """For one data set."""

    has_squares = False
    pair_test = "a t test with Kenward and Roger's standard error and df"

    @cached_property
    def stratum(self) -> Stratum:
        return self.design.layout.independent

    @cached_property
    def approximation(self) -> KenwardRoger:
        subjects, y = self.design.layout.subjects, self.design.values
        assert subjects is not None
        structure = Structure.random_intercept(subjects.codes)
        try:
            return KenwardRoger.of(fit_reml(structure, self.stratum.basis.q, y - y[0]))
        except (NoResidual, Unidentified) as error:
            raise HandfulError(f"{error} Measure more subjects, or more finely.") from None

    def test(self, term: str) -> Inference:
        directions = self.stratum.span(term).T
        statistic, df, _ = self.approximation.joint_test(directions)
        return f_inference(statistic[0], len(directions), df[0])

    def estimates(self, directions: Floats) -> Estimate:
        errors, df = self.approximation.errors(np.nan_to_num(directions))
        return Estimate(directions @ self.approximation.fit.coefficients[0], errors[0], df[0])
