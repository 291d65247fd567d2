"""The permutation test of Welch's t (Janssen 1997), which keeps its level when spreads differ."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np

from handful.core.options import Options
from handful.core.result import Distribution, Finding
from handful.core.types import Floats
from handful.data.designs import Groups
from handful.exact.two_groups.studentized import count_extreme, scores_of, studentized_cost
from handful.families.means.samples.samples import check_sizes, two_moments
from handful.numerics.cost import Cost
from handful.numerics.means import Moments, welch_difference
from handful.numerics.tails import SIDES
from handful.resampling.permutation.driver import FIGURE_RESAMPLES
from handful.resampling.permutation.inversion import interpolate_past_gaps, invert_test
from handful.resampling.permutation.scheme import Permutations
from handful.resampling.permutation.shift import ShiftProblem, mean_test, mirrored_test
from handful.resampling.permutation.wild import despite_wild_values

_COUNTS_PER_END = 20
_LISTED_PER_COUNT = 1000


def studentized(design: Groups, options: Options) -> Finding:
    check_sizes(design, 2, "The studentized test")
    x, y = two_moments(design)
    # With equal sizes, Welch's t ranks the permutations as the difference does.
    finding = (mean_test if x.n == y.n else _unequal)(design, options)
    if options.null is None or not x.variance + y.variance:
        return replace(finding, draws=finding.draws if x.n == y.n else None)
    difference, error, _ = welch_difference(x, y)
    return replace(
        finding, statistic=float((difference - options.null) / error), statistic_name="t"
    )


@despite_wild_values
def _unequal(design: Groups, options: Options) -> Finding:
    return mirrored_test(StudentizedProblem, design, options)


class StudentizedProblem(ShiftProblem):
    """x is the smaller group."""

    def __init__(self, design: Groups, options: Options) -> None:
        super().__init__(design, options)
        self.x, self.y = np.split(self.sums.values, [len(design.x)])
        self.null, self.sides = float(self.shift or 0), SIDES[options.alternative]

    def cost(self) -> Cost:
        # Away from a shift of 0, values no longer tie across the groups.
        apart = np.concatenate((2 * self.x + bool(self.ends or self.null), 2 * self.y))
        return studentized_cost(apart, len(self.x)).times(1 + self.ends * _COUNTS_PER_END)

    def steps(self) -> float:
        return 2 * self.scheme.n

    def evaluate(self, permutations: Permutations) -> Finding:
        total, estimate = permutations.total, self.sums.estimate
        # One list serves for every shift, where the counter starts afresh for each.
        counts = permutations.exact and total > _LISTED_PER_COUNT * (1 + 10 * self.ends)
        count = self._counted if counts else partial(self._among, self._sums(permutations))
        pvalue, interval = cache(lambda shift: min(1.0, count(shift) / total)), None
        if self.ends:
            error = self.sums.standard_error()
            search = partial(interpolate_past_gaps, total, error, 1e-9 if total <= 1e6 else 1e-6)
            far = max(1e4 * error, 10.0 * np.ptp(self.sums.values))
            ends = invert_test(pvalue, search, self.options, [far], float(estimate), self.null)
            interval = self.interval_of(ends)
        return Finding(
            estimate=self.value_of(estimate),
            interval=interval,
            pvalue=pvalue(self.null),
            smallest_pvalue=self.smallest_pvalue(),
            draws=self._distribution,
        )

    def _counted(self, shift: float) -> float:
        return count_extreme(scores_of(self.x, self.y, shift, self.grid.slack), self.sides)

    def _among(self, sums: Floats, shift: float) -> float:
        scores, sides = scores_of(self.x, self.y, shift, self.grid.slack), self.sides
        totals, squares = self._moments(sums, shift)
        roots = np.sqrt(1 + scores.weight * squares)
        extreme = 0
        for side in sides:
            bounds = scores.bound(side, sides) * roots - scores.tolerance
            extreme += int(np.count_nonzero(side * totals >= bounds))
        return extreme

    def _sums(self, permutations: Permutations) -> Floats:
        """From these four sums over the smaller group a permutation's t follows, at any shift."""
        from_x = self.sums.shifted
        residuals = np.concatenate((self.x - self.x.mean(), self.y - self.y.mean()))
        terms = np.array([from_x, residuals * from_x, residuals, residuals**2])
        return np.hstack(permutations.group_sums(terms, lambda sums: sums[:, :, 0]))

    def _moments(self, sums: Floats, shift: float) -> tuple[Floats, Floats]:
        """Each sum and sum of squares, as shares of the root of the total sum of squares."""
        (kept, kept_sum, total, squares), x, y = sums, self.x, self.y
        n, m, gap = len(x), len(y), x.mean() - y.mean() - shift
        of_x, of_y = gap * m / (n + m), -gap * n / (n + m)
        cross = 2 * (of_x * kept_sum + of_y * (total - kept_sum))
        scale = (n * x.var() + m * y.var() + n * of_x**2 + m * of_y**2) or 1.0
        return (
            (total + kept * of_x + (n - kept) * of_y) / math.sqrt(scale),
            (squares + cross + kept * of_x**2 + (n - kept) * of_y**2) / scale,
        )

    def _distribution(self) -> Distribution:
        permutations = Permutations(self.scheme, FIGURE_RESAMPLES, self.options.seed)
        totals, squares = self._moments(self._sums(permutations), self.null)
        parts = (len(self.x), totals, squares), (len(self.y), -totals, 1 - squares)
        groups = [
            Moments(n, total / n, np.maximum(square - total**2 / n, 1e-15) / (n - 1))
            for n, total, square in parts
        ]
        difference, error, _ = welch_difference(*groups)
        values = difference / error
        return permutations.distribution(values, float(values[0]), "Welch's t")
