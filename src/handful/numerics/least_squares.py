"""Least squares as a likelihood, whose deviance is the sum of squares."""

import numpy as np

from handful.core.types import Floats
from handful.numerics.likelihood import Evaluation, Likelihood
from handful.numerics.newton import scaled_inverse, times

_MAX_VALUES = 4e6  # in one batch's Jacobians


class SumOfSquares(Likelihood):
    """For normal errors of unknown variance. Give `residuals`, and set the rest."""

    requires_finite_mle = False
    tolerance, limit_tolerance = 1e-8, 1e-5
    df: float
    total: float
    """The sum of the squared responses, which sets the size of rounding errors."""
    pure_error = 0.0
    """The squares about the means of replicates, if `residuals` are those of the means."""

    def residuals(self, points: Floats) -> tuple[Floats, Floats]:
        """Observed less fitted, (points, rows), and the fitted values' Jacobian."""
        raise NotImplementedError

    def evaluate(self, points: Floats) -> Evaluation:
        residuals, jacobian = self.residuals(points)
        squares = np.vecdot(residuals, residuals) + self.pure_error
        return Evaluation(-squares / 2, times(jacobian.mT, residuals), jacobian.mT @ jacobian)

    def curvatures(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """From the Jacobian itself, which keeps twice the digits that its square does."""
        jacobian = self.residuals(point[None])[1][0]
        scales = np.maximum(np.linalg.norm(jacobian, axis=0), 1e-100)
        _, values, axes = np.linalg.svd(jacobian / scales, full_matrices=False)
        return scales, values**2, axes.T

    @property
    def resolution(self) -> float:
        return 1e-31 * self.total

    def rounding(self, deviances: Floats) -> Floats:
        return 1e-14 * np.sqrt(deviances * self.total)

    def dispersion(self, deviances: Floats) -> Floats:
        return deviances / max(self.df, 1)

    def is_exact(self, squares: float) -> bool:
        return squares <= 1e-27 * self.total

    def batches(self, points: Floats) -> list[slice]:
        size = max(1, int(_MAX_VALUES * points.shape[1] / self.steps))
        return [slice(first, first + size) for first in range(0, len(points), size)]

    @np.errstate(all="ignore")
    def solved(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        if len(batches := self.batches(points)) > 1:
            parts = [self.solved(points[batch]) for batch in batches]
            return tuple(map(np.concatenate, zip(*parts, strict=True)))  # type: ignore[return-value]
        points = points.copy()
        points[:, self.linear] = 0.0  # from anywhere else, huge plateaus would cancel
        residuals, jacobian = self.residuals(points)
        columns = jacobian[..., self.linear]
        inverse = scaled_inverse(columns.mT @ columns)
        points[:, self.linear] = best = times(inverse, times(columns.mT, residuals))
        residuals = residuals - times(columns, best)
        return points, np.vecdot(residuals, residuals) + self.pure_error, inverse
