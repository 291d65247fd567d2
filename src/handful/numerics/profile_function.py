"""Profile likelihood for a smooth function of the parameters, such as a change in probability."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats, Integers
from handful.numerics.likelihood import Best
from handful.numerics.newton import search
from handful.numerics.profile import Limit, ProfileLikelihood
from handful.numerics.roots import find_root

_MAX_TANGENTS = 40
_ROOTS = (1.0, 2.0, 3.0, 4.0, 6.0, 9.0, 15.0, 25.0, 40.0)


@dataclass(frozen=True)
class FunctionProfile:
    profile: ProfileLikelihood
    values: Callable[[Floats], Floats]
    """For each row of parameters."""
    gradient: Callable[[Floats], Floats]
    origin: Floats
    """Parameters at which no effect remains: a good start for that null."""

    @property
    def estimate(self) -> float:
        return float(self.values(self.profile.maximum.mle[None])[0])

    def infer(
        self, root: float | None, null: float | None
    ) -> tuple[list[float] | None, float | None]:
        """The limits at `root`, and chi-squared for `null`. Parts not asked for are None.

        Both searches can stop at a local best, so each is checked against what the other found.
        """
        ends = None if root is None else [self.limit(-root), self.limit(root)]
        if null is None:
            return ends, None
        maximum = self.profile.maximum
        found = [
            best for start in (self.origin, maximum.mle) if (best := self._best_at(null, start))
        ]
        if not found:
            return ends, self._root_reaching(null, _ROOTS) ** 2
        points, (deviance,) = min(found, key=lambda best: float(best.deviances[0]))
        square = float(maximum.statistic(deviance))
        if ends is not None and root is not None and root > 0:
            upper, inside = null > self.estimate, ends[0] < null < ends[1]
            if inside and square > root**2:
                square = self._root_reaching(null, (root,)) ** 2
            elif square < root**2 and not inside:
                ends[upper] = self.limit(root if upper else -root, *points)
        return ends, square

    @np.errstate(all="ignore")
    def limit(self, root: float, *starts: Floats) -> float:
        """The function's extreme where the root of chi-squared is at most `root` in size."""
        side, mle = math.copysign(1.0, root), self.profile.maximum.mle
        sets = self.profile.candidates(side * self.gradient(mle), abs(root))
        farthest = (points[np.argmax(side * self.values(points))] for points in sets)
        points = np.array([mle, *starts, *farthest])
        search(goal := _FunctionLimit(self, root, len(points)), points)
        return side * float(goal.reached.max())

    def _root_reaching(self, null: float, roots: tuple[float, ...]) -> float:
        gap = null - self.estimate

        def short_by(root: float) -> float:
            return (null - self.limit(math.copysign(root, gap))) / gap

        near = 0.0
        with suppress(HandfulError):  # too far out to search: p is below that of the last root
            for far in roots if gap else ():
                if short_by(far) <= 0:
                    return find_root(short_by, near, far, 1e-7)
                near = far
        return near

    def _best_at(self, null: float, point: Floats) -> Best | None:
        """Follows the profile of the function's tangent until the two agree; None if they don't."""
        first_miss = abs(null - self.estimate)
        for turn in range(_MAX_TANGENTS):
            slope, miss = self.gradient(point)[None], null - self.values(point[None])[0]
            if turn > 1 and abs(miss) > first_miss > 0:
                return None
            if not np.abs(slope).max() > 1e-12 * abs(miss):
                return None
            best = self.profile.best_near(point, slope, slope @ point + miss)
            if best.deviances[0] == math.inf:
                return None
            if np.abs(best.points - point).max() <= 1e-6 * (1 + np.abs(point).max()):
                return best
            (point,) = best.points
        return None


class _FunctionLimit(Limit):
    is_curved = True

    def __init__(self, function: FunctionProfile, root: float, count: int) -> None:
        self.function, self.side = function, math.copysign(1.0, root)
        maximum = function.profile.maximum
        super().__init__(maximum, root, np.ones((count, len(maximum.mle))))

    def values(self, at: Integers, points: Floats) -> Floats:
        return self.side * self.function.values(points)

    def gradients(self, at: Integers, points: Floats) -> Floats:
        return self.side * np.array([*map(self.function.gradient, points)])
