"""What the robust lines share."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import as_finding
from handful.core.notes import disagreement_note
from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.core.types import Floats, Integers
from handful.models.design import ModelDesign
from handful.models.fit import Contrasts, FitSummary, LinearPredictorFit, Refits
from handful.models.inference import ModelInference
from handful.numerics.inference import critical_value, one_sided, t_test, tail_share


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LineFit(LinearPredictorFit):
    """Its parameters are the coefficients themselves, of the columns that the basis keeps."""

    rule: Callable[[Integers], Floats]
    """The same for each line of row numbers, NaN if it has none."""
    height_error: float | None = None
    """Where the intercept follows from the slope: the error of the height at the mean of x."""
    details: Mapping[str, Any] = field(default_factory=dict)
    cautions: tuple[str, ...] = ()

    is_linear: ClassVar[bool] = True
    n_resamples: ClassVar[int] = 9_999

    @property
    def refit_steps(self) -> float:
        return 3.0 * self.design.frame.n * (len(self.parameters) ** 2 + 30)

    def contrasts(self, rows: Floats) -> Contrasts:
        return Contrasts(rows[:, self.design.basis.kept], np.zeros(len(rows)))

    def summary(self) -> FitSummary:
        return super().summary()._replace(details=self.details)

    def notes(self) -> tuple[str, ...]:
        return (*self.cautions, *super().notes())

    def refit_rows(self, units: Integers) -> Refits:
        return Refits(self.rule(units))


@dataclass(frozen=True, eq=False)
class LineInference(ModelInference):
    """A line's own intervals cover its coefficients. Other queries are bootstrapped."""

    fit: LineFit
    find: Callable[[Any, Options], list[Finding]]
    """Judges each parameter, bar an intercept that follows from the slope. That needs both ends of
    the slope's interval, so both are given even for a one-sided question."""

    def coefficients(self, positions: list[int], options: Options) -> list[Finding]:
        fit, found = self.fit, self.find(self.fit, options)
        if fit.height_error is not None:
            df = max(fit.design.frame.n - 2, 1)
            margin = fit.height_error * critical_value(df, tail_of(options))
            found = [_intercept(fit, margin, *found), *found]
        by_column = dict(zip(fit.design.basis.kept.tolist(), found, strict=True))
        chosen = (_sided(by_column[at], options) for at in positions)
        return [replace(f, notes=(*f.notes, *disagreement_note(f, options))) for f in chosen]


def line_values(
    design: ModelDesign, model: str, most_rows: float = math.inf
) -> tuple[Floats, Floats]:
    """x and y, for a model that can only be a straight line."""
    frame = design.frame
    if not frame.terms.intercept or len(frame.terms.names) != 2:
        raise HandfulError(
            f'The model "{model}" is a line with an intercept and one predictor, as in "y ~ x". '
            'For other formulas, give `model` as "lad".'
        )
    if frame.n > most_rows:
        raise HandfulError(
            f'The model "{model}" looks at every pair of rows, and takes at most {most_rows:,} '
            'rows. Give `model` as "lad".'
        )
    x = frame.matrix[:, 1]
    if not np.ptp(x) or design.basis.aliases:
        raise HandfulError(
            f'"{frame.terms.names[1]}" is the same in every row, so it has no slope.'
        )
    return x, frame.response.values


def _intercept(fit: LineFit, margin: float, slope: Finding) -> Finding:
    """`margin` is that of the line's height at the mean of x, which does not depend on the slope.

    The two margins are added in squares on each side (Zou & Donner 2008).
    """
    value, centre = float(fit.parameters[0]), float(fit.design.frame.matrix[:, 1].mean())
    if slope.interval is None or slope.estimate is None:
        return Finding(estimate=value)
    below, above = ((slope.estimate - end) * centre if centre else 0.0 for end in slope.interval)
    below, above = (above, below) if centre > 0 else (below, above)
    low, high = value - math.hypot(margin, below), value + math.hypot(margin, above)
    return Finding(
        estimate=value,
        interval=Interval(low, high),
        sources=("Zou & Donner 2008",),
        procedure=(
            "The intercept's interval joins that of the slope to a t interval for the line's "
            "height at the mean of x, by the method of variance estimates recovery.",
        ),
    )


def tail_of(options: Options) -> float:
    return tail_share(1 - options.alpha, options.alternative)


def _sided(finding: Finding, options: Options) -> Finding:
    """Open the end that a one-sided question does not bound."""
    if finding.interval is None:
        return finding
    return replace(finding, interval=Interval(*one_sided(*finding.interval, options.alternative)))


def t_finding(estimate: float, error: float, df: int, options: Options) -> Finding:
    if not error:
        return Finding(estimate=estimate)
    found = t_test(estimate, error, df, options)
    if options.confidence_level is not None:
        margin = error * critical_value(df, tail_of(options))
        found = found._replace(low=estimate - margin, high=estimate + margin)
    return as_finding(found, "t", standard_error=error)


def without_intervals(estimates: Floats, too_few_rows: bool) -> list[Finding]:
    note = (
        "There are too few rows to judge the variance, so there are no intervals. Add rows."
        if too_few_rows
        else "The residuals show no spread, so there are no intervals. Check whether the response "
        "was computed from the predictors, or rounded coarsely."
    )
    return [Finding(estimate=value, notes=(note,)) for value in estimates.tolist()]
