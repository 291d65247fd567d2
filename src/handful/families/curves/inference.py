"""Intervals for a curve's parameters. One that the data do not bound is left open."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.core.types import Alternative, Floats
from handful.data.labels import grouped
from handful.families.curves.fit import CurveFit, PooledFit, split_rows
from handful.families.curves.parameters import Quantity
from handful.families.curves.profile import CurveProfile
from handful.models.fit import Contrasts
from handful.models.inference import Band, WaldInference, antilog
from handful.models.likelihood import LikelihoodInference
from handful.numerics.inference import critical_value

_FLAT = 50.0
"""A standard error of so many times a parameter's whole plausible range says nothing."""
_BAND_ROWS = 200  # to bound memory
_OPPOSITE: dict[Alternative, Alternative] = {"less": "greater", "greater": "less"}


@dataclass(frozen=True, eq=False)
class CurveInference(WaldInference):
    """Reports each quantity on its own scale, from contrasts on the scale of the fit."""

    fit: CurveFit

    def coefficients(self, positions: list[int], options: Options) -> list[Finding]:
        fit = self.fit
        alike = grouped((_hypothesis(fit.quantities[at], options), at) for at in positions)
        found: dict[int, Finding] = {}
        for (null, alternative), own in alike.items():
            asked = replace(options, null=null, alternative=alternative)
            found |= zip(own, self.contrasts(fit.coefficients.take(own), asked), strict=True)
        return [self.reported(fit.quantities[at], found[at], options) for at in positions]

    def reported(self, quantity: Quantity, found: Finding, options: Options) -> Finding:
        if not quantity.logged:
            return found
        found = replace(antilog(found), estimate=None) if found.estimate is None else antilog(found)
        if quantity.sign > 0:
            return found
        return replace(
            found,
            estimate=found.estimate and -found.estimate,
            interval=found.interval and Interval(-found.interval.high, 0.0 - found.interval.low),
            statistic=found.statistic and -found.statistic,
        )


def _hypothesis(quantity: Quantity, options: Options) -> tuple[float | None, Alternative]:
    """The null and the alternative, on the scale of the fit."""
    null = quantity.null if options.null is None else options.null
    if null is not None and quantity.logged:
        null = math.log(null * quantity.sign) if null * quantity.sign > 0 else None
    side = options.alternative
    return null, _OPPOSITE.get(side, side) if quantity.sign < 0 else side


@dataclass(frozen=True, eq=False)
class PooledInference(CurveInference, LikelihoodInference):
    fit: PooledFit

    @cached_property
    def profile(self) -> CurveProfile:
        return CurveProfile(self.maximum, self.fit.squares)

    @property
    def obstacle(self) -> str | None:
        exact = "The curve passes through every point, so no variance is left to give intervals."
        return exact if self.fit.squares.is_exact(self.maximum.deviance) else None

    @property
    def covariance(self) -> Floats:
        return self._bounded

    @cached_property
    def _bounded(self) -> Floats:
        """Along a flat valley the fitted values stay put, and huge variances would only cancel."""
        return self.maximum.bounded_covariance(1e-12)

    def contrasts(self, contrasts: Contrasts, options: Options) -> list[Finding]:
        findings = super().contrasts(contrasts, options)
        if self.obstacle:
            return findings
        directions, count = contrasts.directions, len(findings)
        outward = np.vstack([-directions, directions])
        far = self.profile.far(outward)
        passed = (outward @ self.fit.parameters >= far).reshape(2, count).T
        opened, maximum = passed, self.maximum
        if self.wald:
            root = abs(self._root(options) or critical_value(self.df, 0.025))
            opened = self.profile.open_ends(directions, root).T
        errors = maximum.errors(directions)
        flat = errors > _FLAT * far.reshape(2, count).sum(axis=0)
        if not maximum.is_regular:
            flat |= errors**2 > 1e3 * np.vecdot(directions @ self._bounded, directions)
        each = zip(findings, passed.tolist(), opened.tolist(), flat.tolist(), strict=True)
        return [self._settled(*parts) for parts in each]

    def _settled(self, found: Finding, passed: list[bool], ends: list[bool], flat: bool) -> Finding:
        """Without the numbers that only say where the search stopped."""
        lost = flat or any(passed)
        if self.wald:
            found = opened_up(found, lost or ends[0], lost or ends[1])
        if any(passed):
            estimate = None if all(passed) else math.inf if passed[1] else -math.inf
            found = replace(found, estimate=estimate)
        elif flat and (any(ends) if self.wald else is_open(found)):
            found = replace(found, estimate=None)
        return replace(found, standard_error=None) if lost else found

    def reported(self, quantity: Quantity, found: Finding, options: Options) -> Finding:
        signed = quantity.parameter == self.fit.layout.shape.signed
        vanishes = found.interval is not None and found.interval.low == -math.inf
        found = super().reported(quantity, found, options)
        if signed and vanishes and found.interval and self.fit.could_be_flat[quantity.group or 0]:
            # The curve could then run either way.
            low, high = found.interval
            return replace(found, interval=Interval(low or -math.inf, high or math.inf))
        return found

    def derived(self, function: Callable[[Floats], float], options: Options) -> Finding:
        """A region from the curvature at the fit cannot stand for one that has no end."""
        size, mle = len(self.fit.parameters), self.fit.parameters
        every = self.contrasts(Contrasts(np.eye(size), np.zeros(size)), Options())
        moves = np.eye(size) * 1e-3 * self.fit.squares.strides(mle[None])
        used = [at for at, move in enumerate(moves) if function(mle + move) != function(mle)]
        if any(is_open(every[at]) for at in used):
            note = "The data do not bound a parameter that this depends on."
            whole = Interval(-math.inf, math.inf)
            return Finding(estimate=function(mle), interval=whole, notes=(note,))
        return super().derived(function, options)

    def band(self, rows: Floats, options: Options, simultaneous: bool) -> Band:
        return self._widened(super().band(rows, options, simultaneous), rows, options, 0.0)

    def prediction_band(self, rows: Floats, options: Options, simultaneous: bool) -> Band:
        fit, count = self.fit, len(rows) if simultaneous else 1
        values = fit.link_values(rows, fit.parameters[None])[0]
        errors = self.errors(fit.link_gradient(rows, fit.parameters, 0)).error
        own = 1 / self._weights_at(rows)
        sds = np.sqrt(errors**2 + self.maximum.dispersion * own)[:, None]
        margins = critical_value(self.df, options.alpha / 2 / count) * sds
        band = Band(values - margins, values + margins, (self.obstacle,) if self.obstacle else ())
        return self._widened(band, rows, options, own)

    def _widened(self, band: Band, rows: Floats, options: Options, own: Floats | float) -> Band:
        """Where a parameter is unbounded, the slope at the fit misses curves that fit as well.

        `own` is a new reading's variance, as a share of the residual variance.
        """
        if (key := ("plausible", options.alpha)) not in (cache := self.fit.design.cache):
            cache[key] = self.profile.plausible(critical_value(self.df, options.alpha / 2))
        if self.obstacle or cache[key] is None:
            return band
        points, room, inverse = cache[key]
        low, high = np.empty((2, len(rows), 1))
        x, groups = split_rows(self.fit.design.frame, rows)
        for at in np.array_split(np.arange(len(rows)), len(rows) // _BAND_ROWS + 1):
            with np.errstate(all="ignore"):
                fitted, jacobian = self.fit.layout.evaluate(x[at], groups[at], points)
                columns = jacobian[..., self.fit.squares.linear]
                spreads = np.vecdot(columns @ inverse, columns) + (own + np.zeros(len(rows)))[at]
                margins = np.sqrt(np.abs(room[:, None] * spreads))
            low[at, 0] = np.fmin.reduce(fitted - margins)
            high[at, 0] = np.fmax.reduce(fitted + margins)
        usable = band.high - band.low < np.ptp(self.fit.data.y)  # not so at the face of a step
        return band._replace(
            low=np.where(usable, np.fmin(low, band.low), low),
            high=np.where(usable, np.fmax(high, band.high), high),
        )

    def _weights_at(self, rows: Floats) -> Floats:
        """Those of the data, interpolated on logs, which is exact for a power of the dose."""
        data, x = self.fit.data, split_rows(self.fit.design.frame, rows)[0][:, 0]
        doses, cells = np.unique(data.x[:, 0], return_inverse=True)
        logs = np.bincount(cells, np.log(data.weights)) / np.bincount(cells)
        if doses[0] > 0:
            doses, x = np.log(doses), np.log(np.maximum(x, doses[0]))
        return np.asarray(np.exp(np.interp(x, doses, logs)))


class SandwichInference(PooledInference):
    @cached_property
    def covariance(self) -> Floats:
        fit, (x, groups, y, weights) = self.fit, self.fit.data
        (fitted,), (jacobian,) = fit.layout.evaluate(x, groups, fit.parameters[None])
        influence = (jacobian * weights[:, None]) @ self._bounded
        influence /= self.maximum.dispersion or 1.0
        spare = 1 - np.vecdot(influence, jacobian)
        # A point that alone sets a parameter has no residual, and takes the pooled variance.
        pooled = np.sqrt(self.maximum.dispersion / weights)
        sizes = np.where(spare > 1e-3, np.abs(y - fitted) / np.maximum(spare, 1e-3), pooled)
        return np.asarray((influence.T * sizes**2) @ influence)


def is_open(found: Finding) -> bool:
    return found.interval is not None and math.isinf(found.interval.high - found.interval.low)


def opened_up(found: Finding, low: bool, high: bool) -> Finding:
    """A formula's interval, without the ends that the data do not set, or a test on that side."""
    if found.statistic is not None and (low if found.statistic > 0 else high):
        found = replace(found, pvalue=None, statistic=None, statistic_name=None)
    if found.interval is None or not (low or high):
        return found
    ends = -math.inf if low else found.interval.low, math.inf if high else found.interval.high
    return replace(found, interval=Interval(*ends))
