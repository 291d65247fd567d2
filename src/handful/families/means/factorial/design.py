"""Measurements under crossed factors, and the comparisons that they ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.core.errors import HandfulError
from handful.core.options import in_series
from handful.core.types import Floats
from handful.data.designs import (
    BaseDesign,
    Summary,
    contrasts,
    difference_name,
    summary_columns,
    summary_of,
)
from handful.data.labels import Labels
from handful.families.means.factorial.layout import FactorialLayout, Weights
from handful.families.means.factorial.methods import UNREPLICATED

MAX_COMPARISONS = 5_000


class Comparison(NamedTuple):
    """Level `first` minus level `second` of the compared factor, at some levels of the others."""

    name: str
    ratio_name: str
    first: int
    second: int
    at: dict[int, int]
    weights: Weights


@dataclass(frozen=True, kw_only=True, eq=False)
class Factorial(BaseDesign):
    """`values` runs along its last axis, so that an audit can hold many data sets in one design."""

    outcome: str
    values: Floats
    layout: FactorialLayout
    cases: Sequence[object]
    """The row number or the unit behind each value."""
    case_noun: str = "row"
    compared: int = 0
    """The factor whose levels the follow-ups compare."""
    control: int | None = None
    later_first: bool = True
    """False for columns side by side, of which the first minus the second is given."""
    term: str | None = None
    """The only term to test, where a question is about one."""
    replicates: int | None = None
    """How many rows were averaged into the units."""

    @property
    def kind(self) -> str:
        return self.layout.kind

    @property
    def n(self) -> int:
        """Subjects, if they were measured repeatedly."""
        subjects = self.layout.subjects
        return self.layout.n if subjects is None else len(subjects.levels)

    @property
    def title(self) -> str:
        if self.term is not None:
            return f"{self.term} in {self.outcome}"
        factors = in_series(factor.name for factor in self.layout.factors)
        adjusted = ", ".join(each.name for each in self.layout.nuisance)
        return f"{self.outcome} by {factors}" + (f", adjusted for {adjusted}" if adjusted else "")

    @property
    def is_one_difference(self) -> bool:
        return self.layout.shape == (2,) and self.term is None

    @property
    def leading_term(self) -> str:
        """The widest term of the compared factor, whose test is the answer's own p-value."""
        named = self.layout.named_terms
        own = (name for name, term in named.items() if self.compared in term)
        return self.term or max(own, key=lambda name: len(named[name]))

    @property
    def tested_terms(self) -> list[str]:
        every = [*self.layout.named_terms, *(each.name for each in self.layout.covariates)]
        return every if self.term is None else [self.term]

    @property
    def contrasts(self) -> tuple[tuple[int, int], ...]:
        return contrasts(self.layout.shape[self.compared], self.control, self.later_first)

    @property
    def strata(self) -> list[int]:
        """The factors that interact with the compared one. Comparisons average over the rest."""
        together = {at for term in self.layout.terms if self.compared in term for at in term}
        return sorted(together - {self.compared})

    @cached_property
    def comparisons(self) -> list[Comparison]:
        layout, by, pairs = self.layout, self.strata, self.contrasts
        levels, names = layout.factors[self.compared].levels, layout.names_of(by, True)
        if len(pairs) * len(names) > MAX_COMPARISONS:
            raise HandfulError(
                f"There would be {len(pairs) * len(names):,} comparisons; the limit is "
                f"{MAX_COMPARISONS:,}. Name a `control`, or put first the factor with fewer levels."
            )
        found, units = [], [np.eye(count) for count in layout.shape]
        for name, codes in zip(names, np.ndindex(*(layout.shape[f] for f in by)), strict=True):
            at, own = dict(zip(by, codes, strict=True)), units[self.compared]
            weights = [unit[at[f]] if f in at else unit.mean(0) for f, unit in enumerate(units)]
            for first, second in pairs:
                weights[self.compared] = own[first] - own[second]
                ending = f"{levels[second]} | {name}" if by else levels[second]
                difference, ratio = (f"{levels[first]} {sign} {ending}" for sign in "-/")
                found.append(Comparison(difference, ratio, first, second, at, tuple(weights)))
        if len({comparison.name for comparison in found}) < len(found):
            raise HandfulError("Two comparisons would have the same name. Rename a level.")
        return found

    @property
    def displayed(self) -> Self:
        """A Latin square's cells hold one value each, so it is shown by its treatments alone."""
        layout = self.layout
        additive = len(layout.terms) == len(layout.factors) > 1 and layout.kind != UNREPLICATED
        if not additive or layout.subjects is not None or layout.counts.max() > 1:
            return self
        alone = FactorialLayout((layout.factors[self.compared],), ((0,),))
        return replace(self, layout=alone, compared=0)

    def direction(self, ratio: bool) -> str:
        if not self.is_one_difference:
            return ""
        factor = self.layout.factors[0]
        return difference_name(factor.name, factor.levels, self.contrasts[0], ratio)

    def labelled(self) -> list[tuple[str, Floats, Sequence[object]]]:
        return [(self.outcome, self.values, self.cases)]

    def logged(self) -> Self:
        return replace(self, values=np.log(self.values))

    def ratio_names(self) -> dict[str, str]:
        return {each.name: each.ratio_name for each in self.comparisons}

    def samples(self) -> dict[int, Floats]:
        """The values of each cell that has any."""
        counts = self.layout.counts
        ordered = self.values[np.argsort(self.layout.cells, kind="stable")]
        parts = np.split(ordered, np.cumsum(counts)[:-1])
        return {cell: part for cell, part in enumerate(parts) if len(part)}

    @cached_property
    def summaries(self) -> dict[int, Summary]:
        return {cell: summary_of(sample) for cell, sample in self.samples().items()}

    def overview(self) -> Columns:
        if (shown := self.displayed) is not self:
            return shown.overview()
        factors, figures = self.layout.factors, summary_columns([*self.summaries.values()])
        codes = np.unravel_index(list(self.summaries), self.layout.shape)
        levels = [[f.levels[at] for at in own] for f, own in zip(factors, codes, strict=True)]
        names = [*(factor.name for factor in factors), *figures]
        columns = side_by_side(names, [*levels, *figures.values()])
        return {name: cells for name, cells in columns.items() if set(cells) != {None}}

    def records(self) -> Columns:
        layout = self.layout
        labelled = [*filter(None, [layout.subjects]), *layout.factors]
        columns = [*((f.name, f.codes, f.levels) for f in labelled), *layout.nuisance]
        cells = [
            [levels[int(code)] for code in values] if levels else values.tolist()
            for _, values, levels in columns
        ]
        names = [self.case_noun, *(name for name, _, _ in columns), self.outcome]
        return side_by_side(names, [self.cases, *cells, self.values.tolist()])

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        units = self.layout.subjects or Labels(
            self.case_noun, np.arange(self.layout.n), tuple(map(str, self.cases))
        )
        for code, label in enumerate(units.levels):
            rows = np.flatnonzero(units.codes != code)
            cases = [self.cases[row] for row in rows.tolist()]
            smaller = replace(
                self, values=self.values[rows], layout=self.layout.take(rows), cases=cases
            )
            if smaller.kind == self.kind and smaller.layout.within == self.layout.within:
                yield f"{units.name} {label}", smaller
