"""The ways of judging a fit's uncertainty: what each must give, and Wald's way."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from handful.core.method import Inference, as_finding
from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.core.types import Floats
from handful.data.modelling.matrix import Term
from handful.models.basis import row_span
from handful.models.fit import Contrasts
from handful.numerics.inference import critical_value, t_findings, t_test


class Smooth(NamedTuple):
    """A function of the parameters."""

    values: Callable[[Floats], Floats]
    """For each row of parameters."""
    gradient: Callable[[Floats], Floats]


class Band(NamedTuple):
    """On the link scale, (rows, outputs)."""

    low: Floats
    high: Floats
    notes: tuple[str, ...] = ()


class StandardErrors(NamedTuple):
    """For each direction. Where there is an obstacle to one, its error is a placeholder."""

    error: Floats
    df: Floats | None
    """None for the normal distribution."""
    obstacles: Sequence[str | None]


class JointTest(NamedTuple):
    """An F statistic, and the factor by which it shrinks the Wald statistic."""

    statistic: float
    df: tuple[float, float]
    """An infinite second one makes it a chi-squared test."""
    shrinkage: float

    @classmethod
    def of(cls, statistic: float, size: int, df: float | None) -> "JointTest":
        """From a Wald or likelihood-ratio statistic on `size` directions."""
        return cls(statistic / size, (size, math.inf if df is None else df), 1 / size)

    def critical_value(self, alpha: float) -> float:
        if math.isinf(self.df[1]):
            return float(special.chdtri(self.df[0], alpha)) / self.df[0]
        # By way of the reciprocal, whose lower tail keeps its digits when alpha is tiny.
        return 1 / float(special.fdtri(self.df[1], self.df[0], alpha))

    def finding(self, alpha: float) -> Finding:
        critical, size = self.critical_value(alpha), self.df[0]
        if math.isinf(self.df[1]):
            statistic, details = self.statistic * size, {"critical_value": critical * size}
            found = Inference(None, None, None, special.chdtrc(size, statistic), statistic, size)
            return as_finding(found, "chi-squared", details=details)
        pvalue = special.fdtrc(*self.df, self.statistic)
        found = Inference(None, None, None, pvalue, self.statistic, self.df)
        return as_finding(found, "F", details={"critical_value": critical})


def confounded(term: Term) -> Finding:
    note = (
        f'"{term.name}" adds nothing to the terms that it is adjusted for: it is confounded with '
        "them, or does not vary, and is not tested."
    )
    return Finding(notes=(note,))


def notes_of(findings: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(note for finding in findings for note in finding.notes))


@dataclass(frozen=True, eq=False)
class ModelInference:
    """A subclass gives what the queries in its method's `answers` need."""

    fit: Any
    """A `Fit`, of the class that the method's estimator returns."""
    options: Options = field(default=Options(), kw_only=True)
    """The query's, for what is resampled once and then serves all its answers."""

    @property
    def covariance(self) -> Floats:
        """Of the parameters."""
        raise NotImplementedError

    def coefficients(self, positions: list[int], options: Options) -> list[Finding]:
        contrasts, logged = self.fit.coefficients, self.fit.logged
        found: dict[int, Finding] = {}
        if plain := [at for at in positions if not logged[at]]:
            found |= zip(plain, self.contrasts(contrasts.take(plain), options), strict=True)
        if logs := [at for at in positions if logged[at]]:
            null = math.log(options.null) if options.null and options.null > 0 else None
            findings = self.contrasts(contrasts.take(logs), replace(options, null=null))
            found |= zip(logs, map(antilog, findings), strict=True)
        return [found[at] for at in positions]

    def contrasts(self, contrasts: Contrasts, options: Options) -> list[Finding]:
        raise NotImplementedError

    def smooth(self, function: Smooth, options: Options) -> Finding:
        raise NotImplementedError

    def derived(self, function: Callable[[Floats], float], options: Options) -> Finding:
        """For a user's function of the parameters, which may have poles, bounds and NaNs."""
        raise NotImplementedError

    def band(self, rows: Floats, options: Options, simultaneous: bool) -> Band:
        raise NotImplementedError

    def prediction_band(self, rows: Floats, options: Options, simultaneous: bool) -> Band:
        """For new observations."""
        raise NotImplementedError

    def term(self, term: Term, order: int, options: Options) -> Finding:
        raise NotImplementedError

    def overall(self, options: Options) -> Finding | None:
        """The test that no term matters."""
        return None

    def over_responses(self) -> Finding | None:
        """The test that no term matters for any of several responses."""
        return None

    def residual_squares(self) -> tuple[float, int] | None:
        """The residual sum of squares and its df, if each F is a ratio of mean squares."""
        return None

    def notes(self, findings: Sequence[Finding], order: int | None = None) -> tuple[str, ...]:
        """For a table of coefficients, or given `order`, of terms."""
        return notes_of(findings)


@dataclass(frozen=True, eq=False)
class WaldInference(ModelInference):
    """Give `covariance`, and `df` for t and F. Where df vary, give `errors` and `joint_test`."""

    @property
    def df(self) -> float | None:
        return None

    @property
    def obstacle(self) -> str | None:
        """Why nothing has a standard error, if so."""
        return None

    @property
    def metric(self) -> Floats:
        """A covariance that is positive definite, to set the scale of searches."""
        return self.covariance

    def errors(self, directions: Floats) -> StandardErrors:
        errors = np.sqrt(np.maximum(np.vecdot(directions @ self.covariance, directions), 0.0))
        df = None if self.df is None else np.full(len(errors), float(self.df))
        return StandardErrors(errors, df, [self.obstacle] * len(errors))

    def joint_test(self, span: Floats) -> JointTest | str:
        """That the parameters are zero along each orthonormal column; or why there is no test."""
        if self.obstacle:
            return self.obstacle
        values = self.fit.parameters @ span
        wald = float(values @ np.linalg.solve(span.T @ self.covariance @ span, values))
        return JointTest.of(wald, len(values), self.df)

    def contrasts(self, contrasts: Contrasts, options: Options) -> list[Finding]:
        values = contrasts.at(self.fit.parameters)
        errors, df, obstacles = self.errors(contrasts.directions)
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = t_test(values, errors, df, options)
        fixed = (None if error > 0 else "The model fixes this value." for error in errors.tolist())
        return t_findings(parts, errors, (a or b for a, b in zip(obstacles, fixed, strict=True)))

    def tangent(self, value: float, slope: Floats) -> Contrasts:
        return Contrasts(slope[None], np.array([value - slope @ self.fit.parameters]))

    def smooth(self, function: Smooth, options: Options) -> Finding:
        """By the delta method."""
        value = float(function.values(self.fit.parameters[None])[0])
        tangent = self.tangent(value, function.gradient(self.fit.parameters))
        return replace(self.contrasts(tangent, options)[0], estimate=value)

    def symmetric(self) -> "WaldInference":
        """The inference behind the delta method."""
        return self

    def derived(self, function: Callable[[Floats], float], options: Options) -> Finding:
        from handful.models.derived import by_region

        return by_region(self, function, options)

    def overall(self, options: Options) -> Finding | None:
        span = np.eye(len(self.fit.parameters))[:, self.fit.slopes]
        return self.joint(span, options) if span.size else None

    def term(self, term: Term, order: int, options: Options) -> Finding:
        span = self.fit.term_span(term, order)
        return self.joint(span, options) if span.size else confounded(term)

    def joint(self, span: Floats, options: Options) -> Finding:
        test = self.joint_test(span)
        return Finding(notes=(test,)) if isinstance(test, str) else test.finding(options.alpha)

    def scheffe(self, directions: Floats, alpha: float) -> float | str:
        """The multiplier for every mixture of the directions, or why there is none."""
        test = self.joint_test(row_span(directions))
        if isinstance(test, str):
            return test
        return math.sqrt(test.critical_value(alpha) / test.shrinkage)

    def band(self, rows: Floats, options: Options, simultaneous: bool) -> Band:
        fit = self.fit
        values = fit.link_values(rows, fit.parameters[None])[0]
        each = [fit.link_gradient(rows, fit.parameters, at) for at in range(values.shape[1])]
        directions = np.stack(each, axis=1).reshape(values.size, -1)
        errors, df, obstacles = self.errors(directions)
        multiplier = self.scheffe(directions, options.alpha) if simultaneous else None
        if not isinstance(multiplier, float):  # Bonferroni's rule stands in if Scheffe's has no df
            multiplier = critical_value(df, options.alpha / 2 / (len(rows) if simultaneous else 1))
        margins = np.where([found is None for found in obstacles], multiplier * errors, np.inf)
        margins = margins.reshape(values.shape)
        notes = tuple(filter(None, dict.fromkeys(obstacles)))
        return Band(values - margins, values + margins, notes)


def antilog(finding: Finding, base: float = math.e) -> Finding:
    """A finding about a logarithm, as one about the number."""
    logs = (finding.estimate or 0.0, *(finding.interval or ()))
    value, *ends = (base**log if log * math.log(base) < 709 else math.inf for log in logs)
    error = finding.standard_error and finding.standard_error * value * math.log(base)
    interval = Interval(*ends) if ends else None
    return replace(finding, estimate=value, interval=interval, standard_error=error)


def with_effect_size(finding: Finding, name: str, size: Finding) -> Finding:
    """The finding, with the same on another scale beside it."""
    intervals = {name: size.interval} if size.interval else {}
    return replace(finding, effect_sizes={name: size.estimate or 0.0}, effect_intervals=intervals)
