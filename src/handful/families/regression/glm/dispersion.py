"""Inference for counts that may vary more than their model says (overdispersion)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Booleans, Floats
from handful.families.regression.glm.fit import CountFit
from handful.models.basis import TINY_SHARE
from handful.models.fit import Contrasts
from handful.models.inference import Smooth, StandardErrors
from handful.models.likelihood import LikelihoodInference

_POOR_FIT = 0.05
_SATURATED = (
    "The model has as many coefficients as rows, so overdispersion cannot be measured, and the "
    "intervals assume none. If each row sums several subjects, give a row for each instead."
)


def by_quasi_likelihood(fit: CountFit, options: Options) -> LikelihoodInference:
    if fit.pearson < 1e-12 or not fit.residual_df:
        raise HandfulError(
            "The model fits every row exactly, so the dispersion cannot be estimated. Leave out "
            "`method`."
        )
    return LikelihoodInference(fit.scaled(fit.pearson / fit.residual_df, fit.residual_df), True)


@dataclass(frozen=True, eq=False)
class UnscaledInference(LikelihoodInference):
    """Takes the variance to be the model's, and says so when the residuals deny it."""

    remedy: str = "Leave out `method`"

    def notes(self, findings: Sequence[Finding], order: int | None = None) -> tuple[str, ...]:
        fit, notes = self.fit, super().notes(findings, order)
        # Pearson's statistic is no guide when single trials or tiny expectations make it up.
        if order or not fit.residual_df or np.median(fit.moments.variance) < 0.5:
            return notes
        if special.chdtrc(fit.residual_df, fit.pearson) > _POOR_FIT:
            return notes
        return (
            *notes,
            f"The counts vary {fit.overdispersion:.3g} times as much as the model "
            "allows (overdispersion, or a curve of the wrong shape), so these intervals are too "
            f"narrow. {self.remedy}.",
        )


@dataclass(frozen=True, eq=False)
class RobustInference(LikelihoodInference):
    """The deviance is divided by the largest of 1, Pearson's dispersion, and the sandwich's.

    Pearson's alone is too small when exposures or means differ and the variance grows with their
    square; the sandwich's alone is too noisy in a small sample.
    """

    fit: CountFit

    @cached_property
    def hat_root(self) -> Floats:
        """Orthonormal columns, whose product with their transpose is the hat matrix."""
        weighted = self.fit.design.basis.q * np.sqrt(self.fit.moments.variance)[:, None]
        return np.asarray(np.linalg.qr(weighted).Q)

    @cached_property
    def sandwich(self) -> Floats:
        """HC2. A row with leverage 1 shows no variation, and gets the pooled variance."""
        fit, rest = self.fit, 1 - np.vecdot(self.hat_root, self.hat_root)
        squares = (fit.likelihood.y - fit.moments.mean) ** 2 / np.maximum(rest, TINY_SHARE)
        variances = np.where(rest > 1e-6, squares, fit.overdispersion * fit.moments.variance)
        influence = fit.design.basis.q @ self.maximum.covariance
        return np.asarray((influence.T * variances) @ influence)

    @cached_property
    def df(self) -> float | None:
        """Satterthwaite's, for the residual sum of squares: fewer if a few rows dominate it."""
        if not self.fit.residual_df:
            return None
        root, variances = self.hat_root, self.fit.moments.variance
        leverage = np.vecdot(root, root)
        # The short formula cancels for rows that all but fit themselves, so those are written out.
        heavy = leverage > 0.5
        light, rows = variances * ~heavy, root[heavy] @ root.T
        rows[:, heavy] -= np.eye(len(rows))
        spread = light**2 @ (1 - 2 * leverage) + np.sum((root.T * light @ root) ** 2)
        spread += variances[heavy] @ rows**2 @ (variances + light)
        df = (variances @ (1 - leverage)) ** 2 / max(float(spread), 1e-300)
        return float(np.clip(df, 1, self.fit.residual_df))

    @cached_property
    def covariance(self) -> Floats:
        """At least as wide as either estimate, in every direction."""
        root = np.linalg.cholesky(self.maximum.covariance)
        ratios, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, self.sandwich).T))
        axes = root @ axes
        return np.asarray(axes * np.maximum(ratios, self.fit.overdispersion) @ axes.T)

    def dispersions(self, directions: Floats) -> Floats:
        plain = np.maximum(self.maximum.errors(directions) ** 2, 1e-300)
        robust: Floats = np.vecdot(directions @ self.sandwich, directions)
        return np.asarray(np.maximum(robust / plain, self.fit.overdispersion))

    def errors(self, directions: Floats) -> StandardErrors:
        errors = self.maximum.errors(directions) * np.sqrt(self.dispersions(directions))
        return super().errors(directions)._replace(error=errors)

    def contrasts(self, contrasts: Contrasts, options: Options) -> list[Finding]:
        dispersions, found = self.dispersions(contrasts.directions), dict[int, Finding]()
        for dispersion in set(dispersions.tolist()):
            alike = np.flatnonzero(dispersions == dispersion).tolist()
            own = self._scaled(dispersion).contrasts(contrasts.take(alike), options)
            found |= zip(alike, own, strict=True)
        return [self._described(found[at]) for at in range(len(dispersions))]

    def smooth(self, function: Smooth, options: Options) -> Finding:
        (dispersion,) = self.dispersions(function.gradient(self.fit.parameters)[None])
        return self._described(self._scaled(dispersion).smooth(function, options))

    def notes(self, findings: Sequence[Finding], order: int | None = None) -> tuple[str, ...]:
        return (*super().notes(findings, order), *([] if self.fit.residual_df else [_SATURATED]))

    def _test(self, held: Booleans, options: Options) -> Finding:
        """Rao and Scott's first-order correction: the mean of the directions' dispersions."""
        block = np.ix_(held, held)
        ratios = np.linalg.solve(self.maximum.covariance[block], self.sandwich[block]).diagonal()
        return self._scaled(max(ratios.mean(), self.fit.overdispersion))._test(held, options)

    def _scaled(self, dispersion: float) -> LikelihoodInference:
        return LikelihoodInference(self.fit.scaled(dispersion, self.df), self.wald)

    def _described(self, finding: Finding) -> Finding:
        if not self.fit.likelihood.firth:
            return finding
        said = "As maximum likelihood had no finite estimate, Firth's penalty was added."
        return replace(finding, procedure=(said,), sources=("Firth 1993",))
