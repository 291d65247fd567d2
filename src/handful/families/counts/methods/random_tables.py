"""Conditional tests of counts: permutations of the cases, drawn a whole table at a time."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import special

from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats, Integers
from handful.exact.counts.homogeneity import as_improbable, zelen_pvalue
from handful.exact.counts.network import fisher_pvalue
from handful.exact.counts.rarest import rarest_chance
from handful.exact.counts.small_tables import listed_pvalues
from handful.numerics.cost import AFFORDABLE, HOPELESS, Cost, budget
from handful.numerics.draws import chunks, simulated_pvalue
from handful.numerics.work import run_pieces
from handful.resampling.permutation.driver import Problem
from handful.resampling.permutation.scheme import Permutations, PermutationScheme
from handful.resampling.reruns import generator_for

_TABULATED = 200_000
_STEPS_PER_SECOND = 3e8


def steps_per_table(counts: Integers) -> float:
    """The work of one draw, in the units of `draws.chunks`."""
    return counts.size * (12 + 2 * min(math.sqrt(counts.sum() / counts.size), 40))


def drawing_cost(counts: Integers, n_resamples: int) -> Cost:
    return Cost(n_resamples * steps_per_table(counts) / _STEPS_PER_SECOND)


class CountsProblem(Problem):
    """Its random permutations are never listed: only the counts that they give are drawn."""

    subject = "these totals"
    smallest_pvalue: float | None = None

    @abstractmethod
    def as_extreme(self, seed: int, draws: range) -> int:
        """How many of these draws are at least as extreme as the data."""

    def arrangements(self) -> None:
        return None  # what is counted is tables

    def evaluate(self, permutations: Permutations) -> Finding:
        pieces = chunks(draws := permutations.total - 1, self.steps() / 4)
        counts = run_pieces(partial(self.as_extreme, permutations.seed), pieces, "Drawing tables")
        pvalue = simulated_pvalue(sum(counts), draws)
        return Finding(pvalue=pvalue, smallest_pvalue=self.smallest_pvalue)


class TablesProblem(CountsProblem):
    """A table for each block. The `statistic` of their flattened sum is extreme from `bound`."""

    two_sided_rule: str | None = None

    def __init__(
        self, tables: Integers, statistic: Callable[[Integers], Floats], bound: float
    ) -> None:
        self.tables, self.statistic, self.bound = _in_order(tables), statistic, bound
        self.scheme = PermutationScheme(tables.sum(axis=2).tolist())

    def cost(self) -> Cost:
        return HOPELESS

    def steps(self) -> float:
        return steps_per_table(self.tables)

    def default_resamples(self) -> int:
        usual = super().default_resamples()
        return usual if drawing_cost(self.tables, usual).within(AFFORDABLE) else 999

    @cached_property
    def logs(self) -> Floats:
        """Of factorials."""
        return special.gammaln(np.arange(1.0, min(int(self.tables.sum()), _TABULATED) + 2))

    def margins(self) -> tuple[Integers, Integers]:
        return self.tables.sum(axis=2), self.tables.sum(axis=1)

    def as_extreme(self, seed: int, draws: range) -> int:
        from handful.families.counts.methods.random_tables_kernel import draw_tables

        rows, columns = map(np.ascontiguousarray, self.margins())
        sums = np.zeros((len(draws), self.tables[0].size), np.int64)
        draw_tables(rows, columns, self.logs, seed, draws.start, sums, columns[0].copy())
        return int(np.count_nonzero(self.statistic(sums) >= self.bound))


class FisherProblem(TablesProblem):
    two_sided_rule = "all tables no more probable than the observed one"

    def __init__(self, table: Integers, options: Options) -> None:
        observed = math.fsum(special.gammaln(table + 1.0).ravel())
        bound = observed - 1e-9 - 1e-15 * math.sqrt(table.size) * observed
        super().__init__(table[None], self._lengths, bound)
        self.table, self.exact, self.listed = table, options.exact, listed_pvalues(table)
        self.smallest_pvalue = self.listed[1] if self.listed else None

    @cached_property
    def _counted(self) -> float | Cost:
        """The network learns its cost only as it runs, and gives up past the limit."""
        return self.listed[0] if self.listed else fisher_pvalue(self.table, budget(self.exact))

    def cost(self) -> Cost:
        if not isinstance(found := self._counted, Cost):
            return Cost(0.0)
        return found if self.exact and not found.within(budget(True)) else HOPELESS

    def count(self) -> Finding:
        assert not isinstance(self._counted, Cost)
        least = self.listed[1] if self.listed else rarest_chance(self.table)
        return Finding(pvalue=float(self._counted), smallest_pvalue=least)

    def margins(self) -> tuple[Integers, Integers]:
        """Sorted, so that the draws do not depend on how the table was laid out."""
        totals = (sorted(self.table.sum(axis=axis).tolist()) for axis in (0, 1))
        rows, columns = sorted(totals, key=lambda margin: (-len(margin), margin))
        return np.array([rows]), np.array([columns])

    def _lengths(self, cells: Integers) -> Floats:
        tabulated = self.table.sum() <= _TABULATED
        return np.asarray((self.logs[cells] if tabulated else special.gammaln(cells + 1)).sum(-1))


class ZelenProblem(CountsProblem):
    n_resamples = 9_999

    def __init__(self, tables: Integers) -> None:
        self.tables, self.counted = _in_order(tables), zelen_pvalue(tables)
        self.scheme = PermutationScheme(tables.sum(axis=2).tolist())

    def cost(self) -> Cost:
        return HOPELESS if self.counted is None else Cost(0.0)

    def steps(self) -> float:
        return len(self.tables)

    def count(self) -> Finding:
        return Finding(pvalue=self.counted)

    def as_extreme(self, seed: int, draws: range) -> int:
        return as_improbable(self.tables, generator_for(seed, 0, draws), len(draws))


def _in_order(tables: Integers) -> Integers:
    """So that the draws do not depend on what the blocks are called."""
    return tables[np.lexsort(tables.reshape(len(tables), -1).T)]
