"""The permutation test of a difference of medians, and the shifts that it does not reject."""

import math
from functools import partial

import numpy as np
from scipy import special

from handful.core.options import Options
from handful.core.result import Finding, Interval
from handful.core.types import Floats, Integers
from handful.data.designs import Groups
from handful.exact.two_groups.medians import Middles, all_middles, middle_ranks, middles_cost
from handful.numerics.cost import Cost
from handful.numerics.draws import MIN_RESAMPLES
from handful.numerics.grid import EPSILON, on_grid
from handful.numerics.tails import NullDistribution
from handful.resampling.permutation.driver import Problem
from handful.resampling.permutation.inversion import bisect, invert_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme

_DIGITS = 9
_EVALUATIONS = 80


class MedianProblem(Problem):
    n_resamples = MIN_RESAMPLES

    def __init__(self, design: Groups, options: Options) -> None:
        self.options, self.sizes = options, (len(design.x), len(design.y))
        self.scheme = PermutationScheme.of_groups(*self.sizes)
        grid = on_grid(np.concatenate([design.x, design.y]))
        pooled = grid.scaled * float(grid.step)
        self.x, self.y = map(np.sort, np.split(pooled, self.sizes[:1]))
        self.estimate = float(np.median(self.x) - np.median(self.y))
        self.range, self.noise = float(pooled.max()) or 1.0, 4 * grid.slack * float(grid.step)

    def cost(self) -> Cost:
        return middles_cost(*self.sizes, _EVALUATIONS)

    def evaluate(self, permutations: Permutations) -> Finding:
        cases = all_middles(*self.sizes) if permutations.exact else self._middles(permutations)
        weights, options, null = cases.weights, self.options, self.options.null or 0.0
        (m, n), exact = self.sizes, permutations.exact
        # A sampled centre would be slightly off, and break ties with the opposite tail.
        mean_weights = _median_weights(m, m + n) - _median_weights(n, m + n)

        def at(shift: float) -> NullDistribution:
            ordered = np.sort(np.concatenate([self.x - shift, self.y]))
            values = cases.differences(ordered)
            centre = weights @ values / weights.sum() if exact else mean_weights @ ordered
            noise = (16 * EPSILON if exact else 1e-12) * (self.range + abs(shift)) + self.noise
            if not exact:
                values[0] = self.estimate - shift  # its places change with the shift
            return NullDistribution(values, options.alternative, noise, centre * (m != n), weights)

        def pvalue(shift: float) -> float:
            return at(shift).pvalue(self.estimate - shift)

        interval, tested = None, at(null)
        if options.confidence_level is not None:
            search = partial(bisect, _DIGITS - math.floor(math.log10(self.range)))
            distances = [self.range * 2**doubling for doubling in range(10)]
            ends = invert_test(pvalue, search, options, distances, self.estimate, null)
            interval = Interval(*ends)
        label = "Difference in medians"
        return Finding(
            estimate=self.estimate,
            interval=interval,
            pvalue=tested.pvalue(self.estimate - null),
            smallest_pvalue=tested.smallest_pvalue(),
            draws=permutations.distribution(tested.values + null, self.estimate, label, weights),
        )

    def _middles(self, permutations: Permutations) -> Middles:
        ranks = [np.array(middle_ranks(size)) - 1 for size in self.sizes]

        def places(numbers: range) -> Integers:
            groups = np.split(permutations.rows(numbers), self.sizes[:1], axis=1)
            middles = (np.sort(rows)[:, at] for rows, at in zip(groups, ranks, strict=True))
            return np.hstack(list(middles)).T

        x, y = np.split(permutations.apply(places), [len(ranks[0])])
        return Middles(x, y, np.ones(permutations.total))


def _median_weights(size: int, total: int) -> Floats:
    """How much each of the ordered values adds to the median of a random `size` of them."""
    weights = np.zeros(total)
    for rank in (ranks := middle_ranks(size)):
        before = np.arange(rank - 1, total - size + rank)  # how many values lie below it
        onward = total - before
        logs = -special.betaln(rank, before - rank + 2) - np.log(before + 1)
        logs -= special.betaln(size - rank + 1, onward - size + rank) + np.log(onward)
        weights[before] += special.softmax(logs) / len(ranks)
    return weights
