"""The one iteration behind every likelihood's fit, test and profile limit.

It is Newton's method, damped as by Levenberg and Marquardt, with any linear parameters solved at
every step (Golub & Pereyra 1973). For a limit each step aims straight at the edge of the confidence
region (Venzon & Moolgavkar 1988), so there is no search within a search. Searches run in batches,
and `at` numbers those that are still under way.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from handful.core.types import Booleans, Floats, Integers

if TYPE_CHECKING:
    from handful.numerics.likelihood import Likelihood

_MAX_STEPS = 600
_MAX_ENDLESS_STEPS = 120  # along a profile that may level off
_MAX_DAMPING = 1e13
_MAX_STRIDE = 2.0
_SHORT = 1e-4  # a squared step, in strides, over which the deviance is as good as quadratic
_DIAGONAL = np.eye(2, dtype=bool)
_RIDGE = 1e-14


class Iterate(NamedTuple):
    """For each search. The deviance is infinite outside the model's domain."""

    points: Floats
    deviances: Floats
    scores: Floats
    information: Floats


class Step(NamedTuple):
    """For each search, with the deviance and the gain that the quadratic foresees."""

    move: Floats
    deviances: Floats
    gain: Floats
    multipliers: Floats
    gradients: Floats


class Found(NamedTuple):
    points: Floats
    deviances: Floats
    settled: Booleans
    """False if it ran out of steps."""
    converged: Booleans
    """Nothing is left to gain, by a short step. If that is long, there is no finite maximum."""


class Goal:
    """The least deviance, with each point's product with its direction kept at its place."""

    is_curved = False
    """Whether `gradients` change from point to point."""

    def __init__(self, likelihood: "Likelihood", directions: Floats, origins: Floats) -> None:
        self.likelihood, self.directions = likelihood, directions
        self.tolerance = likelihood.tolerance
        self.places = self.values(np.arange(len(directions)), origins)

    def values(self, at: Integers, points: Floats) -> Floats:
        return np.asarray(np.vecdot(self.gradients(at, points), points))

    def gradients(self, at: Integers, points: Floats) -> Floats:
        return self.directions.take(at, axis=0)

    def multipliers(self, at: Integers, points: Floats, lowest: Floats, spreads: Floats) -> Floats:
        """Lagrange's, which take a quadratic's lowest points to the goal."""
        return np.where(spreads > 0, (self.places[at] - self.values(at, points)) / spreads, 0.0)

    def gain(self, before: Floats, after: Floats, progress: Floats) -> Floats:
        """From two deviances, and the rise in the `values` times its multiplier."""
        return before - after

    def undecided(self, at: Integers, state: Iterate, step: Step, pending: Floats) -> Booleans:
        """Which should go on, given the gain that is still `pending`, in dispersions."""
        return pending > self.tolerance


class BestOfRivals(Goal):
    """Of several starts only the best needs its last digits, and a laggard would never catch up."""

    def undecided(self, at: Integers, state: Iterate, step: Step, pending: Floats) -> Booleans:
        deviances = state.deviances[at]
        behind = (deviances - state.deviances.min()) / self.likelihood.dispersion(deviances)
        return pending > np.where(behind > 1e-11, np.maximum(1e-4, 3e-3 * behind), self.tolerance)


@np.errstate(all="ignore")
def search(goal: Goal, starts: Floats, held: Booleans | None = None) -> Found:
    likelihood, (count, size) = goal.likelihood, starts.shape
    state = _evaluated(goal, np.arange(count), starts.copy())
    at, identity = np.flatnonzero(state.deviances < np.inf), np.eye(size)
    damping, pending, lengths = np.ones(count), np.full(count, np.inf), np.zeros(count)
    learned, learns = np.zeros((count, size, size)), likelihood.learns_curvature or goal.is_curved
    curved, pinned = np.ones(size), 0.0 if held is None else 1e100 * held
    curved[likelihood.linear] = 0.0
    endless = goal.directions.any() and not likelihood.requires_finite_mle
    for _ in range(_MAX_ENDLESS_STEPS if endless else _MAX_STEPS):
        if not len(at):
            break
        now = Iterate(*(part.take(at, axis=0) for part in state))
        dispersions, damped = likelihood.dispersion(now.deviances), damping[at]
        metric = curved / likelihood.strides(now.points) ** 2
        curvature = now.information + learned[at] if learns else now.information
        ridges = (damped * dispersions)[:, None] * metric + pinned
        step = _step(goal, at, now, curvature + identity * ridges[:, None])
        pending[at] = left = step.gain / dispersions * (1 + damped)
        lengths[at] = length = np.vecdot(step.move**2, metric)
        if len(last := at[done := (left <= goal.tolerance) & (length < _SHORT / 100)]):
            state.points[last] += step.move[done]  # the last step is taken unseen
            state.deviances[last] = step.deviances[done]
        going = goal.undecided(at, state, step, left) & (step.gain > likelihood.resolution)
        going &= damped < _MAX_DAMPING
        if not going.any():
            at = at[going]
            break
        share = np.minimum(1.0, _MAX_STRIDE / np.sqrt(length))
        points = now.points + share[:, None] * step.move
        trial = _evaluated(goal, at, points, length.max() < _SHORT)
        noise = likelihood.rounding(now.deviances)
        rise = goal.values(at, trial.points) - goal.values(at, now.points)
        gained = goal.gain(now.deviances, trial.deviances, step.multipliers * rise) + noise
        (better,) = (going & (gained > 0)).nonzero()
        taken = at[better]
        if learns:
            change, move = now.scores - trial.scores, trial.points - now.points
            if goal.is_curved:
                turn = step.gradients - goal.gradients(at, trial.points)
                change += step.multipliers[:, None] * turn
            learned[taken] = _learned(trial.information, learned[at], move, change)[better]
        for kept, new in zip(state, trial, strict=True):
            kept[taken] = new.take(better, axis=0)
        # After a poor step, damp by as much as would about halve it.
        quality = gained / (share * step.gain)
        halving = np.fmax(4 * damped, np.minimum(step.gain / dispersions / length / 2, 1e6))
        eased = damped * np.where((quality > 0.6) & (step.gain > noise), 0.2, 1.0)
        damping[at] = np.where(quality > 0.2, eased, halving)
        at = at[going]
    settled = state.deviances < np.inf
    settled[at] = pending[at] < 1e-4
    return Found(state.points, state.deviances, settled, (pending < 1e-4) & (lengths < _SHORT / 25))


def _step(goal: Goal, at: Integers, now: Iterate, curvature: Floats) -> Step:
    """To the quadratic's lowest point, and from there by the cheapest path to the goal."""
    inverse, gradients = scaled_inverse(curvature), goal.gradients(at, now.points)
    move, path = times(inverse, now.scores), times(inverse, gradients)
    lowest, spreads = now.deviances - np.vecdot(move, now.scores), np.vecdot(path, gradients)
    multipliers = goal.multipliers(at, now.points + move, lowest, spreads)
    move += multipliers[:, None] * path
    deviances, rise = lowest + multipliers**2 * spreads, np.vecdot(move, gradients)
    gain = goal.gain(now.deviances, deviances, multipliers * rise)
    return Step(move, deviances, np.abs(gain), multipliers, gradients)


def _evaluated(goal: Goal, at: Integers, points: Floats, short: bool = False) -> Iterate:
    """Unless the step was `short`, the linear parameters are first set for the goal."""
    likelihood = goal.likelihood
    if len(linear := likelihood.linear) and not short:
        points, deviances, inverse = likelihood.solved(points)
        if (weights := goal.gradients(at, points)[:, linear]).any():
            path = times(inverse, weights)
            multipliers = goal.multipliers(at, points, deviances, np.vecdot(path, weights))
            points[:, linear] += multipliers[:, None] * path
    loglik, score, information = likelihood.evaluate(points)
    usable = np.isfinite(loglik + information.sum(axis=(1, 2)))
    return Iterate(points, np.where(usable, -2 * loglik, np.inf), score, information)


def _learned(information: Floats, learned: Floats, step: Floats, change: Floats) -> Floats:
    """The curvature that the information lacks, updated from the score's `change` (BFGS)."""
    expected = times(information + learned, step)
    foreseen, seen = np.vecdot([expected, change], step)[..., None, None]
    update = change[:, None] * change[..., None] / seen
    update -= expected[:, None] * expected[..., None] / foreseen
    total = information + (learned := learned + update)
    usable = (foreseen > 0) & (seen > 0.01 * foreseen)
    usable &= np.isfinite(total).all(axis=(1, 2), keepdims=True)
    return np.where(np.linalg.eigvalsh(np.where(usable, total, 0.0))[:, :1, None] > 0, learned, 0.0)


def times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.vecdot(matrices, vectors[:, None]))


def scaled_inverse(matrices: Floats) -> Floats:
    """Found in units of each parameter's own curvature. A flat direction gets a huge variance."""
    scales = np.maximum(matrices.diagonal(axis1=1, axis2=2), 1e-200) ** -0.5
    outer = scales[:, None] * scales[:, :, None]
    if scales.shape[1] == 2:  # two plateaus on a grid, for which LAPACK is several times slower
        overlap = (matrices * outer)[:, :1, 1:]
        return np.asarray(outer * np.where(_DIAGONAL, 1.0, -overlap) / (1 + _RIDGE - overlap**2))
    return np.linalg.inv(matrices * outer + _RIDGE * np.eye(scales.shape[1])) * outer
