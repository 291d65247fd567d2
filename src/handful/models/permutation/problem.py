"""Permutation p-values and intervals for a part of a linear model."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from handful.core.result import Distribution, Finding, Interval, Resampling
from handful.core.types import Floats
from handful.models.permutation.counts import Count, Listing, Permute, counting
from handful.models.permutation.hypothesis import Remainder, correlations
from handful.numerics.cost import Cost, budget
from handful.numerics.tails import NullDistribution, directed
from handful.resampling.permutation.driver import FIGURE_RESAMPLES, Problem
from handful.resampling.permutation.inversion import interpolate, invert_test
from handful.resampling.permutation.scheme import Permutations

_FEW_KINDS = 20_000  # listing these is quicker than loading a kernel
_COUNTS_PER_INTERVAL = 25
_MAX_TOTAL = 2**50  # counts past this are no longer whole floats
_DISTANCES = (2.6, 5.2, 10.4, 27.0, 183.0, 1e4)  # in standard errors


class _Shifts(NamedTuple):
    """Under any null value, the remainder is `residuals + shift * tested`, times `scale`."""

    residuals: Floats
    observed: float
    scale: float


class ModelProblem(Listing, Problem):
    """Its interval is for the tested coordinate less its estimate, where there are residuals."""

    two_sided_rule = None

    @cached_property
    def remainder(self) -> Remainder:
        return self.hypothesis.remainder(self.y)

    def cost(self) -> Cost:
        return super().cost() if self._count is None else self._count.cost

    def count(self) -> Finding:
        if self._count is None:
            return super().count()
        pvalue, least = self._count.run()
        found = Finding(pvalue=pvalue, smallest_pvalue=least, draws=self._distribution)
        if (shifts := self._shifts) is None:
            return found
        # Each step of the search is a whole count, so it may be simulated when the test is not.
        cost = self._count_at(shifts, math.pi).cost.times(_COUNTS_PER_INTERVAL)
        if cost.within(budget(self.options.exact)):
            interval = self._interval(
                shifts, lambda shift: self._count_at(shifts, shift).run()[0], self.scheme.size, 4e-7
            )
            return replace(found, interval=interval)
        drawn = self.evaluate(Permutations(self.scheme, self.n_resamples, self.options.seed))
        source = simulation(self.n_resamples, self.options.seed)
        return replace(
            found,
            interval=drawn.interval,
            resampling=Resampling("permutation", "", interval_from=source),
        )

    def evaluate(self, permutations: Permutations) -> Finding:
        alternative, interval = self.options.alternative, None
        if (shifts := self._shifts) is None:
            values = self.statistics(permutations, [self.remainder.values], alternative)
            observed = float(self.hypothesis.statistics(self.remainder.values, alternative))
        else:
            at = self._by_shift(shifts, permutations)
            values, observed = at(shifts.observed)
            interval = self._interval(
                shifts, lambda shift: self._pvalue(*at(shift)), len(values), 4e-10
            )
        return Finding(
            pvalue=self._pvalue(values, observed),
            smallest_pvalue=self._pvalue(values, values.max()) if permutations.exact else None,
            interval=interval,
            draws=self._distribution,
        )

    def _pvalue(self, values: Floats, observed: float) -> float:
        return NullDistribution(values, tolerance=self.remainder.tolerance).pvalue(observed)

    @cached_property
    def _count(self) -> Count | None:
        if self.hypothesis.kinds <= _FEW_KINDS:
            return None
        return counting(self.hypothesis, self.y, self.options.alternative)

    def _count_at(self, shifts: _Shifts, shift: float) -> Count:
        y = np.empty(self.hypothesis.n)
        y[self.hypothesis.rows] = shifts.residuals + shift * self.hypothesis.tested[:, 0]
        found = counting(self.hypothesis, y, self.options.alternative)
        assert found is not None
        return found

    @cached_property
    def _shifts(self) -> _Shifts | None:
        (values, length, tolerance), tested = self.remainder, self.hypothesis.tested
        wanted = self.options.confidence_level is not None and tested.shape[1] == 1
        if not wanted or self.hypothesis.scheme == "saturated":
            return None
        along = float(values @ tested[:, 0])
        residuals = values - along * tested[:, 0]
        if (size := float(np.linalg.norm(residuals))) <= tolerance:
            return None
        return _Shifts(residuals / size, along / size, size * length)

    def _by_shift(
        self, shifts: _Shifts, permutations: Permutations
    ) -> Callable[[float], tuple[Floats, float]]:
        """Five numbers for each permutation give its statistic at every shift."""
        hypothesis, alternative = self.hypothesis, self.options.alternative
        tested = hypothesis.tested[:, 0]

        def summarise(permute: Permute) -> Floats:
            ours, theirs = permute(shifts.residuals), permute(tested)
            sums = [ours @ tested, theirs @ tested]
            if hypothesis.refits:
                a, b = ours @ hypothesis.nuisance, theirs @ hypothesis.nuisance
                sums += [np.einsum("ij,ij->i", *pair) for pair in ((a, a), (a, b), (b, b))]
            return np.array(sums)

        base, rate, *absorbed = self.measure(permutations, summarise)

        def at(shift: float) -> tuple[Floats, float]:
            length = math.hypot(1, shift)
            cos, sin = 1 / length, shift / length
            along, observed = cos * base + sin * rate, directed(sin, alternative)
            if not absorbed:
                return directed(along, alternative), observed
            lost = cos * cos * absorbed[0] + 2 * cos * sin * absorbed[1] + sin * sin * absorbed[2]
            return correlations(along, 1 - lost, alternative), observed

        return at

    def _interval(
        self, shifts: _Shifts, pvalue: Callable[[float], float], total: float, resolution: float
    ) -> Interval:
        """The search runs in standard errors. A larger shift stands for a lower null value."""
        error = (self.hypothesis.n - self.hypothesis.nuisance.shape[1] - 1) ** -0.5
        search = partial(interpolate, min(total, _MAX_TOTAL), 1.0, resolution)
        ends = invert_test(lambda errors: pvalue(-errors * error), search, self.options, _DISTANCES)
        return Interval(*(end * error * shifts.scale for end in ends))

    def _distribution(self) -> Distribution:
        permutations = Permutations(self.scheme, FIGURE_RESAMPLES, self.options.seed)
        values = self.statistics(permutations, [self.remainder.values], "greater")
        return permutations.distribution(values, float(values[0]), "Partial correlation")


def simulation(n_resamples: int, seed: int) -> str:
    return f"{n_resamples:,} random draws (seed {seed})"
