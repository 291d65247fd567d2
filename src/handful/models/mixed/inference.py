"""The t and F tests of a mixed model, and an interval for its intraclass correlation."""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.core.types import Floats
from handful.data.modelling.matrix import Term
from handful.models.inference import Band, JointTest, StandardErrors, WaldInference, confounded
from handful.models.mixed.approximations import KenwardRoger, Satterthwaite
from handful.models.mixed.criterion import solve
from handful.models.mixed.fit import MixedFit
from handful.models.mixed.reml import RemlFit, within_residuals
from handful.models.mixed.sandwich import Sandwich
from handful.numerics.inference import critical_value
from handful.numerics.roots import find_root

_TOO_FEW = (
    "Too few subjects bear on some answers for cluster-robust errors, so those have no interval or "
    'p-value. Give `method` as "kenward-roger" if the random terms describe the correlations.'
)
Tests: TypeAlias = KenwardRoger | Satterthwaite | Sandwich


def infer_by(tests: type[Tests], fit: MixedFit, options: Options) -> "MixedInference":
    if tests is Sandwich:
        fit.independent_subjects()
    return MixedInference(fit, tests.of(fit.reml))


@dataclass(frozen=True, eq=False)
class MixedInference(WaldInference):
    fit: MixedFit
    tests: Tests

    @property
    def covariance(self) -> Floats:
        return np.asarray(self.tests.covariance[0])

    @property
    def metric(self) -> Floats:
        return np.asarray(self.fit.reml.root[0] @ self.fit.reml.root[0].T)

    def errors(self, directions: Floats) -> StandardErrors:
        (errors,), (df,) = self.tests.errors(directions)
        fixed = ~directions.any(axis=1)
        known = np.isfinite(errors) & ~fixed
        obstacles = [None if usable else _TOO_FEW for usable in (known | fixed).tolist()]
        return StandardErrors(np.where(known, errors, 0.0), np.where(known, df, 1.0), obstacles)

    def joint_test(self, span: Floats) -> JointTest | str:
        statistic, df, scale = (float(part[0]) for part in self.tests.joint_test(span.T))
        size = span.shape[1]
        return _TOO_FEW if math.isnan(statistic) else JointTest(statistic, (size, df), scale / size)

    def term(self, term: Term, order: int, options: Options) -> Finding:
        span = self.fit.hypothesis(term, order)
        if not span.size:
            return confounded(term)
        found = self.joint(span, options)
        return replace(found, details={"term_df": span.shape[1], **found.details})

    def prediction_band(self, rows: Floats, options: Options, simultaneous: bool) -> Band:
        """For one observation of a new subject."""
        assert not isinstance(self.tests, Sandwich)
        frame, contrasts = self.fit.design.frame, self.fit.contrasts(rows)
        columns = {"Intercept": np.ones(len(rows))} | dict(
            zip(frame.terms.names, rows.T, strict=True)
        )
        if any(name not in columns for term in frame.random for name in term.names):
            raise HandfulError(
                "A prediction interval needs each random slope to be a fixed term as well. Add it, "
                'or give `band` as "confidence".'
            )
        random = [np.column_stack([columns[name] for name in term.names]) for term in frame.random]
        (errors,), (df,) = self.tests.prediction_errors(contrasts.directions, random)
        share = options.alpha / 2 / (len(rows) if simultaneous else 1)
        values, margins = contrasts.at(self.fit.parameters), critical_value(df, share) * errors
        return Band((values - margins)[:, None], (values + margins)[:, None])


def icc_interval(fit: RemlFit, confidence_level: float) -> Interval:
    """For one random intercept, Wald's F test inverts exactly (Seely & El-Bassiouni 1983)."""
    residuals, within_df = within_residuals(fit.structure, fit.x, fit.ys[0] / fit.unit[0])
    within, df = float(residuals @ residuals), len(fit.x) - fit.x.shape[1]

    def statistic(icc: float) -> float:
        theta = solve(np.array([[icc, 1 - icc]]), fit.stacks, np.array([1.0 * df])).point.theta
        return float((theta[0, 1] * df - within) / (df - within_df) / (within / within_df))

    def limit(tail: float) -> float:
        critical = float(special.fdtri(df - within_df, within_df, tail))
        return find_root(lambda icc: statistic(icc) - critical, 0.0, 1 - 1e-12, 1e-10)

    return Interval(limit((1 + confidence_level) / 2), limit((1 - confidence_level) / 2))
