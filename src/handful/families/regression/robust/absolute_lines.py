"""Fits by least absolute deviations: the plain one, and Boscovich's through the centroid."""

from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from handful.core.method import Inference, as_finding
from handful.core.notes import holding_null
from handful.core.options import Options
from handful.core.result import Finding
from handful.families.regression.robust.fits import (
    AbsoluteFit,
    from_median,
    refit_boscovich,
    without_rounding,
)
from handful.families.regression.robust.lad import deviations
from handful.families.regression.robust.lines import (
    LineFit,
    line_values,
    t_finding,
    tail_of,
    without_intervals,
)
from handful.models.basis import orthonormalise
from handful.models.design import Estimand, ModelDesign
from handful.models.fit import FitSummary
from handful.models.permutation.hypothesis import without_offsets
from handful.numerics.inference import t_pvalue, tail_share


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AbsoluteLine(LineFit):
    solution: AbsoluteFit
    """For Boscovich's line, of the slope alone."""

    def summary(self) -> FitSummary:
        return super().summary()._replace(details={"total_absolute_residual": self.solution.total})

    def notes(self) -> tuple[str, ...]:
        if (ranges := self.solution.ranges) is None:
            return super().notes()
        columns = self.design.basis.kept[-len(ranges) :].tolist()
        spans = [
            f"{self.names[column]} from {low:.6g} to {high:.6g}"
            for column, (low, high) in zip(columns, ranges.tolist(), strict=True)
            if high - low > 1e-9 * max(abs(low), abs(high))
        ]
        note = (
            f"The best fit is not unique: many reach the least total, {self.solution.total:.6g}, "
            f"with {', '.join(spans[:6])}. The one shown lies among them; report the range with it."
        )
        return (note, *super().notes())


def fit_lad(design: ModelDesign) -> AbsoluteLine:
    matrix, weights = without_offsets(design.frame.matrix)
    basis = orthonormalise(matrix, design.basis.intercept)
    y, offsets = design.response.values, np.zeros(basis.rank)
    if basis.intercept:
        y, offsets[0] = from_median(y)
    problem, directions = deviations(basis.q, y), basis.directions(weights[basis.kept])
    fit = AbsoluteFit(problem, directions, offsets, len(y) - basis.rank, basis.intercept)
    return AbsoluteLine(design, fit.estimates, solution=fit, rule=fit.refit)


def fit_boscovich(design: ModelDesign) -> AbsoluteLine:
    """The best line through the centroid.

    With one coefficient the simplex method takes a single step, which is Laplace's weighted median.
    """
    x, y = line_values(design, "boscovich")
    across, up = (without_rounding(v - v.mean()) for v, _ in map(from_median, (x, y)))
    length, df = float(np.linalg.norm(across)), len(x) - 2
    problem = deviations(across[:, None] / length, up)
    fit = AbsoluteFit(problem, np.array([[1 / length]]), np.zeros(1), df)
    heights = y - fit.estimates[0] * x
    return AbsoluteLine(
        design,
        np.append(heights.mean(), fit.estimates),
        solution=fit,
        rule=partial(refit_boscovich, x, y),
        height_error=float(heights.std()) / max(df, 1) ** 0.5,
    )


def by_rank_scores(line: AbsoluteLine, options: Options) -> list[Finding]:
    fit = line.solution
    if not fit.total or fit.df < 1:
        return without_intervals(fit.estimates, fit.df < 2)
    notes = () if _is_bounded(fit, options) else (_UNBOUNDED,)
    return [replace(_rank_score(fit, at, options), notes=notes) for at in range(len(fit.offsets))]


def by_t(line: AbsoluteLine, options: Options) -> list[Finding]:
    fit, errors = line.solution, line.solution.errors
    if not fit.total or fit.df < 1 or not errors.all():
        return without_intervals(fit.estimates, fit.df < 2)
    each = zip(fit.estimates.tolist(), errors.tolist(), strict=True)
    return [t_finding(estimate, error, fit.df, options) for estimate, error in each]


def has_bounded_rank_scores(estimand: Estimand) -> bool:
    fit = cast(AbsoluteLine, estimand.model.fit).solution
    return fit.df > 0 and _is_bounded(fit, estimand.model.options)


_UNBOUNDED = (
    "With so few rows the rank-score test cannot rule out even a huge coefficient. "
    "Leave out `method`."
)


def _is_bounded(fit: AbsoluteFit, options: Options) -> bool:
    """This depends on the predictors alone, so choosing by it is no test of the data.

    The intercept has no say, as whether it is bounded changes with the origin of x.
    """
    limits = fit.rank_limits(tail_share(1 - options.alpha, "two-sided"))
    return bool(np.isfinite(limits[:, min(fit.intercept, limits.shape[1] - 1) :]).all())


def _rank_score(fit: AbsoluteFit, column: int, options: Options) -> Finding:
    null = options.null or 0.0
    above, below = fit.rank_scores(column, null)
    nearest = min(max(0.0, above), below)
    statistic = {"greater": above, "less": below, "two-sided": nearest}[options.alternative]
    pvalue = t_pvalue(statistic, fit.df, options.alternative)
    low = high = None
    if options.confidence_level is not None:
        low, high = fit.rank_limits(tail_of(options))[:, column]
    found = Inference(fit.estimates[column], low, high, pvalue, statistic, fit.df)
    return holding_null(as_finding(found, "rank score"), options)
