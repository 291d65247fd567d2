"""The permutation test of a statistic that the user supplies."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from handful.core.result import Finding
from handful.core.types import Floats
from handful.families.means.options import MeansOptions
from handful.numerics.cost import Cost
from handful.numerics.draws import MIN_RESAMPLES, check_work, simulated_pvalue
from handful.numerics.grid import EPSILON
from handful.numerics.tails import NullDistribution, finite_mean, tails_beyond
from handful.resampling.permutation.driver import Problem
from handful.resampling.permutation.scheme import Permutations, PermutationScheme
from handful.resampling.statistic import Statistic, over_pieces

_SECONDS_PER_CALL = 5e-5
_SECONDS_PER_VALUE = 1e-7
_PILOT_DRAWS_PER_HIT = 10
_TRIALS = 30


@dataclass
class FunctionProblem(Problem):
    statistic: Statistic
    scheme: PermutationScheme
    label: str
    options: MeansOptions
    n_resamples = MIN_RESAMPLES

    def cost(self) -> Cost:
        call = 0 if self.statistic.batched else _SECONDS_PER_CALL
        size = self.scheme.size
        return Cost(size * (self.scheme.n * _SECONDS_PER_VALUE + call), size * 40)

    def evaluate(self, permutations: Permutations) -> Finding:
        check_work(permutations.n_resamples or 0, self.scheme.n)
        observed, precision = self.statistic.observed(), self.options.precision
        hits = math.inf if precision is None else math.ceil(round(precision**-2, 9))
        least = 1 / self.scheme.size
        if hits < (permutations.n_resamples or 0):
            pvalue, values = self._sequential(permutations, observed, int(hits))
        else:
            values = self._measured(permutations, range(permutations.total))
            values[0] = observed
            null = self._null(values, observed, permutations.exact)
            pvalue = null.pvalue(observed)
            least = null.smallest_pvalue() if permutations.exact else least
        return Finding(
            estimate=observed,
            quantity=self.label,
            pvalue=pvalue,
            smallest_pvalue=least,
            n_resamples=None if permutations.exact else len(values) - 1,
            draws=permutations.distribution(values, observed, self.label),
        )

    def _sequential(
        self, permutations: Permutations, observed: float, hits: int
    ) -> tuple[float, Floats]:
        """Besag and Clifford's (1991) rule: on reaching h draws as extreme as the data, p is h
        over the number of draws so far, which is as valid as if that number had been fixed."""
        total, alternative = permutations.total, self.options.alternative
        pilot = values = self._measured(permutations, range(hits + 1))
        if alternative == "two-sided":
            # The rule needs "extreme" settled beforehand, so other draws find the null's centre.
            spare = max(20, min(_PILOT_DRAWS_PER_HIT * hits, total // 5))
            pilot = self._measured(permutations, range(total, total + spare))
        null = self._null(pilot, observed, False)
        tails = tails_beyond(observed, null.centre, null.tolerance, alternative)
        while len(found := 1 + np.flatnonzero(tails.hold(values[1:]))) < hits:
            if len(values) == total:
                return simulated_pvalue(len(found), total - 1), values
            more = range(len(values), min(total, len(values) + max(hits, len(values) // 2)))
            values = np.append(values, self._measured(permutations, more))
        last = int(found[hits - 1])
        return hits / last, values[: last + 1]

    def _measured(self, permutations: Permutations, numbers: range) -> Floats:
        work = partial(_measure, self.statistic, permutations)
        return over_pieces(work, numbers, self.statistic.per_piece, self.options.executor)

    def _null(self, values: Floats, observed: float, exact: bool) -> NullDistribution:
        centre, finite = finite_mean(values), values[np.isfinite(values)]
        if not exact and len(finite):
            # A sampled centre is slightly off, and would break the tie with the mirror image.
            mirror = 2 * centre - observed
            nearest = finite[abs(finite - mirror).argmin()]
            close = abs(nearest - mirror) <= 8 * finite.std() / math.sqrt(len(finite))
            if close and abs(nearest - centre) < abs(observed - centre):
                centre = (observed + nearest) / 2
        noise = _noise(self.statistic, values, observed)
        return NullDistribution(values, self.options.alternative, noise, centre)


def ignores_order(statistic: Statistic, scheme: PermutationScheme) -> bool:
    """Whether, on some trial permutations, order within each group leaves the statistic alone."""
    sizes = [size for block in scheme.blocks for size in block]
    apart = np.repeat(np.arange(len(sizes)), sizes) * scheme.n
    rows = scheme.drawn(0, range(1, 1 + _TRIALS))
    mixed, tidy = (
        statistic.values(lines, "a trial permutation", None)
        for lines in (rows, np.sort(rows + apart) - apart)
    )
    noise = _noise(statistic, mixed, 0.0)
    return bool(np.allclose(mixed, tidy, rtol=100 * EPSILON, atol=noise, equal_nan=True))


def _measure(statistic: Statistic, permutations: Permutations, numbers: range) -> Floats:
    rows = permutations.rows(numbers)
    values = statistic.values(rows, "permutation", numbers.start)
    if len(undefined := np.flatnonzero(np.isnan(values))):
        line = int(undefined[0])
        raise statistic.refuse(math.nan, "permutation", numbers.start + line, rows[line])
    return values


def _noise(statistic: Statistic, draws: Floats, observed: float) -> float:
    """How far apart rounding may put two equal values.

    Data far from zero carry more of it than the size of the statistic shows.
    """
    some = draws[:: 1 + len(draws) // 1000]
    some = np.sort(np.append(some[np.isfinite(some)], observed))
    spread = (some[-1 - len(some) // 20] - some[len(some) // 20]) or some[-1] - some[0]
    share = min(1e-11 + 32 * EPSILON * statistic.source.conditioning(), 1e-5)
    return float(spread * share + 100 * EPSILON * abs(observed))
