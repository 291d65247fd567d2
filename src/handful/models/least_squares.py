"""A linear model's fit, and its t and F tests with classical or HC2 errors."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats, Integers
from handful.data.exclusions import row_list
from handful.data.modelling.matrix import Term
from handful.models.basis import ROUNDING
from handful.models.design import ModelDesign
from handful.models.fit import Contrasts, FitSummary, LinearPredictorFit, Refits
from handful.models.inference import Band, JointTest, StandardErrors, WaldInference, confounded
from handful.models.linear import LeastSquares, Obstacle, joint_test, least_squares, standard_errors
from handful.models.model import TermSquares
from handful.numerics.inference import critical_value
from handful.resampling.bootstrap.rows import tallies

_SINGULAR = 1e-9
_CLASSICAL = 'Give `method` as "t" if the variances can be taken as equal'
_OBSTACLES: dict[Obstacle, str] = {
    "saturated": "The model has as many coefficients as rows, which leaves none to estimate the "
    'variance: there are no standard errors. Drop a term, or give `method` as "permutation".',
    "perfect": "The model fits every row exactly, so the standard errors are zero and t and F are "
    "undefined. Check that the response was not calculated from the predictors.",
    "leverage": "The fit is forced through {rows} (leverage 1), so the variance there is unknown "
    f"and whatever depends on it has no interval or p-value. {_CLASSICAL}.",
    "flat": "Some answers rest on rows that show no variation at all, and so have no interval or "
    f"p-value. {_CLASSICAL}.",
    "few": "There are too few rows to judge several coefficients at once while allowing for "
    f'unequal variances. {_CLASSICAL}, or as "permutation".',
}
_WEAK_DF = 4
_WEAK = (
    f"Allowing for unequal variances leaves an F test here with under {_WEAK_DF} error degrees of "
    f"freedom, so it would miss even large effects. {_CLASSICAL}."
)


@dataclass(frozen=True, eq=False, repr=False)
class LeastSquaresFit(LinearPredictorFit):
    solution: LeastSquares

    is_linear: ClassVar[bool] = True
    n_resamples: ClassVar[int] = 9_999

    @property
    def refit_steps(self) -> float:
        return self.design.frame.n * (len(self.parameters) ** 2 + 30)

    def summary(self) -> FitSummary:
        solution, y = self.solution, self.design.response.values
        details: dict[str, float] = {}
        if solution.df:
            total_df = len(y) - solution.basis.intercept
            details["adjusted_r_squared"] = 1 - (1 - solution.r_squared) * total_df / solution.df
            details["residual_sd"] = solution.residual_sd
        details["residual_df"] = solution.df
        residuals = solution.residuals
        return FitSummary(solution.r_squared, "", details, y - residuals, residuals)

    def refit_rows(self, units: Integers) -> Refits:
        """With HC2 covariances. Only the residuals are refitted, which keeps digits."""
        fit, q = self.solution, self.solution.basis.q
        counts = tallies(units, len(q)).astype(np.float64)
        weighted = q.T * counts[:, None, :]
        grams = weighted @ q
        # A missing level shows as a Gram matrix whose inverse is huge.
        inverses = np.linalg.inv(grams + _SINGULAR**1.5 * np.eye(q.shape[1]))
        singular = ~(np.abs(np.trace(inverses, axis1=1, axis2=2)) < 1 / _SINGULAR)
        influence = inverses @ q.T
        shifts = np.vecdot(influence, (counts * fit.residuals)[:, None, :])
        residuals = fit.residuals - shifts @ q.T
        complement = 1 - np.einsum("bjn,nj->bn", influence, q)
        variances = counts * residuals**2 * (complement > 1e-7) / np.maximum(complement, 1e-7)
        covariances = (influence * variances[:, None, :]) @ influence.swapaxes(1, 2)
        shifts[singular] = np.nan
        return Refits(fit.coordinates + shifts, covariances)


def fit_least_squares(design: ModelDesign) -> LeastSquaresFit:
    basis, (name, y, _) = design.basis, design.response
    if np.ptp(y) <= ROUNDING / 10 * abs(y[0]):
        raise HandfulError(f'"{name}" is {y[0]:.10g} in every row, so there is nothing to explain.')
    solution = least_squares(basis, y)
    return LeastSquaresFit(design, solution.coordinates, solution, offset=solution.offset)


@dataclass(frozen=True, eq=False)
class LeastSquaresInference(WaldInference):
    fit: LeastSquaresFit
    robust: bool = False
    """Whether errors are HC2."""

    @property
    def covariance(self) -> Floats:
        return self.fit.solution.covariance(self.robust)

    @property
    def metric(self) -> Floats:
        return self.fit.solution.covariance(robust=False)

    @property
    def obstacle(self) -> str | None:
        return self.fit.solution.obstacle and self._explain(self.fit.solution.obstacle)

    def errors(self, directions: Floats) -> StandardErrors:
        errors, df, obstacles = standard_errors(self.fit.solution, directions, self.robust)
        return StandardErrors(errors, df, [found and self._explain(found) for found in obstacles])

    def joint_test(self, span: Floats) -> JointTest | str:
        test = joint_test(self.fit.solution, span, self.robust)
        return self._explain(test) if isinstance(test, str) else test

    def contrasts(self, contrasts: Contrasts, options: Options) -> list[Finding]:
        found = super().contrasts(contrasts, options)
        if not any(finding.notes for finding in found):
            return found
        # With no interval to round by, 1e-16 would be shown in full.
        rounding = self.fit.solution.noise * np.linalg.norm(contrasts.directions, axis=1)
        return [
            replace(finding, estimate=0.0) if abs(finding.estimate or 0.0) <= noise else finding
            for finding, noise in zip(found, rounding, strict=True)
        ]

    def overall(self, options: Options) -> Finding | None:
        test = super().overall(options)
        return test and replace(test, estimate=self.fit.solution.r_squared, quantity="R-squared")

    def term(self, term: Term, order: int, options: Options) -> Finding:
        span = self.fit.term_span(term, order)
        return self.with_squares(self.joint(span, options), span) if span.size else confounded(term)

    def with_squares(self, test: Finding, span: Floats) -> Finding:
        """Add a term's line of the analysis of variance to its test."""
        solution, df = self.fit.solution, span.shape[1]
        explained, sizes = solution.sum_of_squares(span), dict(test.effect_sizes)
        if not solution.obstacle:
            sizes["partial_eta_squared"] = explained / (explained + solution.residual_sum)
        details = {"sum_of_squares": explained, "term_df": df, "mean_square": explained / df}
        return replace(
            test,
            estimate=explained,
            quantity="Sum of squares",
            details=details | dict(test.details),
            effect_sizes=sizes,
            record=TermSquares(explained, df),
        )

    def joint(self, span: Floats, options: Options) -> Finding:
        test = super().joint(span, options)
        size, df = test.df if isinstance(test.df, tuple) else (0, 0)
        weak = self.robust and size > 1 and df < min(_WEAK_DF, self.fit.solution.df / 2)
        missed = weak and (test.pvalue or 0) > options.alpha
        return replace(test, notes=(_WEAK,)) if missed else test

    def residual_squares(self) -> tuple[float, int] | None:
        return None if self.robust else (self.fit.solution.residual_sum, self.fit.solution.df)

    def prediction_band(self, rows: Floats, options: Options, simultaneous: bool) -> Band:
        """A new observation's variance can only be taken to be like that of the rest."""
        contrasts, solution = self.fit.contrasts(rows), self.fit.solution
        values = contrasts.at(solution.coordinates)[:, None]
        if self.obstacle:
            return Band(values - np.inf, values + np.inf, (self.obstacle,))
        leverage = np.sum(contrasts.directions**2, axis=1, keepdims=True)
        share = options.alpha / 2 / (len(rows) if simultaneous else 1)
        margins = critical_value(solution.df, share) * solution.residual_sd * np.sqrt(1 + leverage)
        return Band(values - margins, values + margins)

    def _explain(self, obstacle: Obstacle) -> str:
        if obstacle != "leverage":
            return _OBSTACLES[obstacle]
        rows = self.fit.design.frame.rows[self.fit.design.basis.leverage_one].tolist()
        return _OBSTACLES[obstacle].format(rows=row_list(rows))
