"""Curves from independent experiments: one fit for each, and t statistics on their parameters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handful.core.errors import HandfulError
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.core.types import Booleans, Floats, Integers
from handful.data.labels import Labels, listing
from handful.data.modelling.frame import ModelFrame
from handful.families.curves.fit import CurveFit, observations, parameters_for, squares_of
from handful.families.curves.inference import CurveInference, opened_up
from handful.families.curves.notes import UNBOUNDED
from handful.families.curves.parameters import Parameters
from handful.families.curves.profile import CurveProfile
from handful.families.curves.squares import CurveSquares, Observations
from handful.models.derived import by_region
from handful.models.design import ModelDesign
from handful.models.fit import Contrasts
from handful.models.inference import JointTest, StandardErrors, notes_of
from handful.numerics.inference import critical_value

_FEW_DF = 3
_SAME = "The experiments agree exactly, so there is no residual variance to give an interval."


def experiments_of(frame: ModelFrame) -> Labels:
    unit = frame.extra["unit"]
    return Labels(unit.name, unit.codes, unit.levels)


@dataclass(frozen=True, eq=False, repr=False)
class ExperimentsFit(CurveFit):
    """The parameters are the means over the experiments."""

    each: Floats
    """(experiments, parameters), with NaN where an experiment lacks a group."""
    lost: Booleans
    """Where an experiment's own estimate has run off without end."""
    open_ends: Booleans
    """(2, parameters): the limits that no experiment sets."""


def fit_experiments(design: ModelDesign) -> ExperimentsFit:
    data, units = observations(design.frame), design.subjects
    assert units is not None
    layout = parameters_for(design, data)
    each = np.full((len(units.levels), len(layout.owners)), np.nan)
    lost, unbounded = np.zeros(each.shape, dtype=bool), np.ones((2, each.shape[1]), dtype=bool)
    sparse = False
    for unit, label in enumerate(units.levels):
        try:
            slots, squares = _within(layout, data.take(units.codes == unit))
            each[unit, slots], lost[unit, slots], ends = _estimates(squares)
        except HandfulError as error:
            raise HandfulError(
                f'Each `unit` gets its own curve. For {units.name} "{label}": {error}'
            ) from None
        unbounded[:, slots] &= ends | (squares.df < 1)
        sparse |= squares.df < _FEW_DF
    if np.isfinite(each).sum(axis=0).min() < 2:
        raise HandfulError(
            f'Each curve needs at least two experiments in "{units.name}". Without `unit`, the '
            "intervals describe one experiment alone."
        )
    if unbounded.any() and sparse:  # alone, such experiments would bound next to nothing
        unbounded &= _estimates(squares_of(layout, data))[2]
    # What has run off is given no estimate. Its middle value only serves to draw the curve.
    means = np.where(lost.any(axis=0), np.nanmedian(each, axis=0), np.nanmean(each, axis=0))
    return ExperimentsFit(design, means, layout, each, lost, unbounded)


def _within(whole: Parameters, data: Observations) -> tuple[Integers, CurveSquares]:
    """One experiment's slots in the whole vector, and its sum of squares."""
    present, codes = np.unique(data.groups, return_inverse=True)
    groups = tuple(whole.groups[at] for at in present)
    layout = replace(whole, groups=groups, signs=whole.signs[present])
    slots = np.unique([slots[present] for slots in whole.slots.values()])
    return slots, squares_of(layout, data._replace(groups=codes))


def _estimates(squares: CurveSquares) -> tuple[Floats, Booleans, Booleans]:
    """The estimates, which of them ran off, and which of their limits are open."""
    maximum = squares.best()
    profile, mle = CurveProfile(maximum, squares), maximum.mle
    low, high = profile.bounds
    ends = np.array([mle <= low, mle >= high])
    lost = ends.any(axis=0)
    if squares.df and not squares.is_exact(maximum.deviance):
        ends = profile.open_ends(np.eye(len(mle)), critical_value(squares.df, 0.025))
        lost |= ends.any(axis=0) & (np.sqrt(maximum.covariance.diagonal()) > high - low)
    return mle, np.asarray(lost), ends


@dataclass(frozen=True, eq=False)
class ExperimentsInference(CurveInference):
    """Paired t where experiments hold both groups, and Welch's where each holds one."""

    fit: ExperimentsFit

    @cached_property
    def _influence(self) -> Floats:
        sizes = np.isfinite(self.fit.each).sum(axis=0)
        deviations = np.nan_to_num(self.fit.each - self.fit.parameters)
        return np.asarray(deviations / np.sqrt(sizes * (sizes - 1)))

    @property
    def covariance(self) -> Floats:
        return self._influence.T @ self._influence

    @property
    def metric(self) -> Floats:
        return self.covariance + np.diag(1e-6 * self.covariance.diagonal() + 1e-300)

    def errors(self, directions: Floats) -> StandardErrors:
        present, squares = np.isfinite(self.fit.each), (directions @ self._influence.T) ** 2
        df = np.empty(len(directions))
        for at, (direction, own) in enumerate(zip(directions, squares, strict=True)):
            held = present & (direction != 0)
            used = held.any(axis=1)
            _, kinds, sizes = np.unique(held[used], axis=0, return_inverse=True, return_counts=True)
            shares = np.bincount(kinds.ravel(), own[used]) / (own.sum() or 1.0)
            welch = 1 / max(float(np.sum(shares**2 / np.maximum(sizes - 1, 1))), 1e-300)
            df[at] = min(welch, max(used.sum() - 1, 1))
        errors = np.sqrt(squares.sum(axis=1))
        sizes = np.abs(directions) @ np.abs(self.fit.parameters)
        return StandardErrors(errors, df, [None if ok else _SAME for ok in errors > 1e-9 * sizes])

    def derived(self, function: Callable[[Floats], float], options: Options) -> Finding:
        found = by_region(self, function, options, delta=True)
        return replace(found, procedure=("The interval is by the delta method.",))

    def joint_test(self, span: Floats) -> JointTest | str:
        return "With `unit`, there are too few experiments for a joint region."

    def contrasts(self, contrasts: Contrasts, options: Options) -> list[Finding]:
        lost = (contrasts.directions != 0) @ self.fit.lost.any(axis=0)
        whole = None if options.confidence_level is None else Interval(-math.inf, math.inf)
        unknown = Finding(interval=whole)
        signs, (below, above) = np.sign(contrasts.directions), self.fit.open_ends
        lows = ((signs > 0) @ below) | ((signs < 0) @ above)
        highs = ((signs > 0) @ above) | ((signs < 0) @ below)
        found = map(opened_up, super().contrasts(contrasts, options), lows, highs)
        return [unknown if gone else own for own, gone in zip(found, lost, strict=True)]

    def notes(self, findings: Sequence[Finding], order: int | None = None) -> tuple[str, ...]:
        fit, units = self.fit, self.fit.design.subjects
        if units is None or not fit.lost.any():
            return notes_of(findings)
        names = dict.fromkeys(np.array(fit.layout.owners)[fit.lost.any(axis=0)].tolist())
        levels = [units.levels[at] for at in np.flatnonzero(fit.lost.any(axis=1))]
        note = (
            f"On its own, {units.name} {listing(levels)} gives no finite {', '.join(names)}, so "
            f'there is no mean. To see each curve, give `by` as "{units.name}" in place of `unit`.'
        )
        return (*notes_of(findings), Note(note, UNBOUNDED))
