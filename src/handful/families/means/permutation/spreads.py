"""The permutation test of a ratio of SDs, and the ratios that it does not reject.

Each group is first centred on its own mean, so that a difference in level is not mistaken for
spread (Boos & Brownie 1989). To try a ratio, the first group is divided by it.
"""

import math
from functools import partial

import numpy as np

from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.core.types import Floats
from handful.data.designs import Groups, Pairs
from handful.numerics.cost import Cost
from handful.numerics.draws import MIN_RESAMPLES
from handful.numerics.grid import EPSILON
from handful.numerics.tails import NullDistribution, finite_mean
from handful.resampling.permutation.driver import Problem
from handful.resampling.permutation.inversion import bisect, invert_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme

_PLACES = 7  # of the log ratio
_LOG_RATIOS = [0.05 * 2**doubling for doubling in range(10)]  # up to a ratio of about 1e11


class SpreadProblem(Problem):
    n_resamples = MIN_RESAMPLES

    def __init__(self, design: Groups, options: Options) -> None:
        self.options, self.sizes = options, (len(design.x), len(design.y))
        x, y = (v - v[0] - (v - v[0]).mean() for v in (design.x, design.y))
        sds = [math.sqrt(part @ part / (len(part) - 1)) for part in (x, y)]
        self.ratio, x, y = sds[0] / sds[1], x / sds[0], y / sds[1]
        offset = max(abs(design.x[0]) / sds[0], abs(design.y[0]) / sds[1])
        self.noise = 1e-10 + 16 * EPSILON * offset
        if isinstance(design, Pairs):
            self.scheme = PermutationScheme.of_pairs(design.n)
            self.values = np.column_stack([x, y])[np.lexsort((y, x))].ravel()
        else:
            self.scheme = PermutationScheme.of_groups(*self.sizes)
            self.values = np.concatenate([np.sort(x), np.sort(y)])

    def cost(self) -> Cost:
        return Cost(self.scheme.size * (3e-6 + 5e-8 * self.scheme.n), self.scheme.size * 200)

    def evaluate(self, permutations: Permutations) -> Finding:
        options, parts, (m, n) = self.options, self._parts(permutations), self.sizes
        estimate, null = math.log(self.ratio), math.log(options.null or 1.0)

        def at(log_ratio: float) -> NullDistribution:
            values = self._log_ratios(parts, math.exp(min(max(estimate - log_ratio, -100), 100)))
            centre = 0.0 if m == n else finite_mean(values)
            return NullDistribution(values, options.alternative, self.noise, centre)

        def pvalue(log_ratio: float) -> float:
            return at(log_ratio).pvalue(estimate - log_ratio)

        interval, tested = None, at(null)
        if options.confidence_level is not None:
            search = partial(bisect, _PLACES)
            ends = invert_test(pvalue, search, options, _LOG_RATIOS, estimate, null)
            interval = Interval(*map(math.exp, ends))
        ratios = np.exp(tested.values + null)
        return Finding(
            estimate=self.ratio,
            interval=interval,
            pvalue=tested.pvalue(estimate - null),
            smallest_pvalue=tested.smallest_pvalue(),
            draws=permutations.distribution(ratios, self.ratio, "Ratio of SDs"),
        )

    def _parts(self, permutations: Permutations) -> Floats:
        """For each new group, the parts of its sum of squares from x, from both, and from y."""
        x, y = (self.values * (self.scheme.groups == group) for group in (0, 1))
        terms = np.array([x, x * x, y, y * y])

        def sums(numbers: range) -> Floats:
            # Taking one group from the total would leave noise, which a large ratio magnifies.
            second = permutations.groups(numbers).T.astype(float)
            return np.stack([terms @ (1 - second), terms @ second], axis=1)

        (a, a_squares, b, b_squares), sizes = permutations.apply(sums), np.array([self.sizes]).T
        parts = a_squares - a * a / sizes, -2 * a * b / sizes, b_squares - b * b / sizes
        return np.stack(parts, axis=1)

    def _log_ratios(self, parts: Floats, stretch: float) -> Floats:
        """The log ratio of SDs in each permutation, when x has `stretch` times the SD of y."""
        squares = np.array([stretch**2, stretch, 1.0]) @ parts
        squares *= squares > 1e-13 * min(stretch, 1.0) ** 2  # a constant group, but for rounding
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = abs(squares[0] / squares[1]) * ((self.sizes[1] - 1) / (self.sizes[0] - 1))
            return np.asarray(np.log(ratios) / 2)
