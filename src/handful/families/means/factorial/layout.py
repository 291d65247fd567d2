"""How a study was laid out: its factors, covariates, blocks and subjects, and their model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers
from handful.data.labels import Labels
from handful.data.modelling.matrix import Terms
from handful.data.modelling.predictors import Factor, polynomial_contrasts
from handful.families.means.factorial.methods import (
    COVARIATES,
    CROSSOVER,
    FACTORIAL,
    REPEATED,
    UNREPLICATED,
)
from handful.families.means.factorial.strata import Stratum

Weights: TypeAlias = Sequence[Floats]
"""On the levels of each factor. A cell's weight is their product."""

_MAX_TABLE = 40_000_000  # subjects times occasions times columns


class Covariate(NamedTuple):
    """Numbers, or each row's position among `levels`."""

    name: str
    values: Floats
    levels: tuple[str, ...] = ()

    def take(self, rows: Integers) -> "Covariate":
        if not self.levels:
            return self._replace(values=self.values[rows])
        used, codes = np.unique(self.values[rows].astype(int), return_inverse=True)
        return Covariate(self.name, codes.astype(float), tuple(self.levels[at] for at in used))

    def columns(self) -> Floats:
        """They are zero at the mean of a number, and on average over the levels of a factor."""
        if not self.levels:
            offsets = self.values - self.values[0]
            return np.asarray(offsets - offsets.mean())[:, None]
        return Factor(self.name, self.levels).columns(self.values.astype(int), False, True)


@dataclass(frozen=True, eq=False)
class FactorialLayout:
    """All of a design but its outcomes. What is worked out from it serves any number of them."""

    factors: tuple[Labels, ...]
    terms: tuple[tuple[int, ...], ...]
    """The positions of each term's factors. Every term comes after those that it contains."""
    covariates: tuple[Covariate, ...] = ()
    block: Covariate | None = None
    subjects: Labels | None = None

    @property
    def n(self) -> int:
        return len(self.factors[0].codes)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(factor.levels) for factor in self.factors)

    @cached_property
    def named_terms(self) -> dict[str, tuple[int, ...]]:
        return {":".join(self.factors[at].name for at in term): term for term in self.terms}

    @property
    def nuisance(self) -> tuple[Covariate, ...]:
        return (*self.covariates, *([self.block] if self.block else []))

    def combinations(self, factors: Sequence[int]) -> Integers:
        """Each row's combination of these factors, the last of which varies fastest."""
        codes = np.zeros(self.n, np.int64)
        for at in factors:
            codes = codes * self.shape[at] + self.factors[at].codes
        return codes

    def names_of(self, factors: Sequence[int] | None = None, in_full: bool = False) -> list[str]:
        """Of those combinations, or of the cells: "KO, 2", or in full "genotype = KO, day = 2"."""
        named = self.factors if factors is None else [self.factors[at] for at in factors]
        levels = ([f"{f.name} = {name}" if in_full else name for name in f.levels] for f in named)
        return [", ".join(each) for each in product(*levels)]

    @cached_property
    def cells(self) -> Integers:
        return self.combinations(range(len(self.factors)))

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.cells, minlength=math.prod(self.shape))

    def varies_within(self, values: Floats | Integers) -> bool:
        """Whether some subject has more than one value."""
        subjects = self.subjects
        return subjects is not None and bool((values != values[self.firsts][subjects.codes]).any())

    @cached_property
    def firsts(self) -> Integers:
        """The first row of each subject."""
        assert self.subjects is not None
        return np.unique(self.subjects.codes, return_index=True)[1]

    @cached_property
    def within(self) -> tuple[int, ...]:
        return tuple(at for at, f in enumerate(self.factors) if self.varies_within(f.codes))

    @property
    def between(self) -> tuple[int, ...]:
        return tuple(at for at in range(len(self.factors)) if at not in self.within)

    def is_within(self, term: str) -> bool:
        return any(at in self.within for at in self.named_terms.get(term, ()))

    @cached_property
    def kind(self) -> str:
        if self.subjects is not None:
            varying = any(self.varies_within(each.values) for each in self.nuisance)
            return CROSSOVER if varying else REPEATED
        if len(self.factors) == 1:
            return COVARIATES
        if max(self.shape) == 2 and not self.nuisance and self.n == len(self.terms) + 1:
            signs = np.sign(self.matrix)
            if (signs.T @ signs == self.n * np.eye(self.n)).all():
                return UNREPLICATED
        return FACTORIAL

    @cached_property
    def coding(self) -> Terms:
        """Orthonormal contrasts, so that a term's coefficients weigh every cell alike."""
        factors = {str(at): Factor(str(at), f.levels, True) for at, f in enumerate(self.factors)}
        return Terms(factors, tuple(tuple(map(str, term)) for term in self.terms), True)

    @cached_property
    def cell_rows(self) -> Floats:
        """The row of the design matrix that gives each cell's adjusted mean."""
        codes = np.indices(self.shape).reshape(len(self.shape), -1)
        rows = self.coding.matrix({str(at): c for at, c in enumerate(codes)}, codes.shape[1])
        for name in self.confounded:
            rows[:, self.columns[name]] = 0.0
        return np.pad(rows, [(0, 0), (0, sum(each.shape[1] for each in self._further))])

    def rows(self, weights: Iterable[Weights]) -> Floats:
        """The same for each weighted sum of the cells."""
        return np.array([combined(each) for each in weights]) @ self.cell_rows

    @cached_property
    def confounded(self) -> list[str]:
        """Interactions that were given up to the blocks, and so are taken to be zero."""
        if self.block is None or self.subjects is not None or not self.counts.all():
            return []
        crossed = (name for name, term in self.named_terms.items() if term[1:])
        return [name for name in crossed if not len(self.independent.tested(name))]

    @cached_property
    def _further(self) -> list[Floats]:
        return [each.columns() for each in self.nuisance]

    @cached_property
    def matrix(self) -> Floats:
        codes = {str(at): factor.codes for at, factor in enumerate(self.factors)}
        return np.hstack([self.coding.matrix(codes, self.n), *self._further])

    @cached_property
    def columns(self) -> dict[str, range]:
        """The place in the design matrix of each term, covariate and block."""
        places = dict(zip(self.named_terms, (t.columns for t in self.coding.each), strict=True))
        start = len(self.coding.names)
        for covariate, columns in zip(self.nuisance, self._further, strict=True):
            places[covariate.name] = range(start, start := start + columns.shape[1])
        return places

    @cached_property
    def independent(self) -> Stratum:
        """The model that takes no account of subjects."""
        return self.stratum(self.matrix, self.cells)

    @cached_property
    def within_subjects(self) -> Stratum:
        """With a level for each subject. Those with the same cells and periods form a group."""
        assert self.subjects is not None
        periods = [c.values for c in self.nuisance if c.levels and self.varies_within(c.values)]
        visits = np.unique([self.cells, *periods], axis=1, return_inverse=True)[1].ravel()
        had = np.zeros((len(self.subjects.levels), visits.max() + 1), bool)
        had[self.subjects.codes, visits] = True
        sequences = np.unique(had, axis=0, return_inverse=True)[1].ravel()
        return self.stratum(self.matrix, sequences[self.subjects.codes], self.subjects.codes)

    @cached_property
    def occasions(self) -> "Occasions":
        assert self.subjects is not None
        return Occasions(self, self.subjects.codes, self.combinations(self.within))

    def stratum(
        self, matrix: Floats, groups: Integers, subjects: Integers | None = None
    ) -> Stratum:
        containing = {
            name: [other for other, wider in self.named_terms.items() if {*term} < {*wider}]
            for name, term in self.named_terms.items()
        }
        return Stratum(matrix, self.columns, containing, groups, subjects)

    def take(self, rows: Integers) -> "FactorialLayout":
        """These rows. The factors keep every level."""
        return FactorialLayout(
            tuple(replace(factor, codes=factor.codes[rows]) for factor in self.factors),
            self.terms,
            tuple(covariate.take(rows) for covariate in self.covariates),
            self.block and self.block.take(rows),
            self.subjects and self.subjects.take(rows),
        )


@dataclass(frozen=True, eq=False)
class Occasions:
    """A layout as a table: a row for each subject, a column for each combination within them."""

    layout: FactorialLayout
    subjects: Integers
    occasions: Integers
    _among: dict[bytes, Stratum] = field(default_factory=dict, init=False)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.layout.firsts), math.prod(self.layout.shape[f] for f in self.layout.within)

    def table(self, values: Floats) -> Floats:
        """With 0 in each gap."""
        table = np.zeros((*values.shape[:-1], *self.shape))
        table[..., self.subjects, self.occasions] = values
        return table

    @cached_property
    def present(self) -> Booleans:
        return self.table(np.ones(self.layout.n)) > 0

    @cached_property
    def people(self) -> FactorialLayout:
        """A row for each subject, with the terms that differ between them."""
        layout, between = self.layout.take(self.layout.firsts), self.layout.between
        terms = (term for term in layout.terms if set(term) <= set(between))
        return replace(
            layout,
            factors=tuple(layout.factors[at] for at in between) or (Labels.constant("", layout.n),),
            terms=tuple(tuple(map(between.index, term)) for term in terms),
            subjects=None,
        )

    def among(self, seen: Booleans) -> Stratum:
        """The model between subjects, for those that were seen."""
        if (key := seen.tobytes()) not in self._among:
            people = self.people
            self._among[key] = people.stratum(people.matrix[seen], people.cells[seen])
        return self._among[key]

    def contrasts(self, term: Sequence[int]) -> Floats:
        """Orthonormal columns over the occasions, for the part of a term that varies within."""
        each = (
            polynomial_contrasts(count) if at in term else np.full((count, 1), count**-0.5)
            for at, count in enumerate(self.layout.shape)
            if at in self.layout.within
        )
        return np.asarray(reduce(np.kron, each))

    @cached_property
    def matrix(self) -> Floats:
        """(subjects, occasions, columns), gaps included. A covariate's slope varies by occasion."""
        layout, people, (count, times) = self.layout, self.people, self.shape
        if count * times * layout.cell_rows.shape[1] > _MAX_TABLE:
            raise HandfulError(
                f"{count:,} subjects on {times:,} occasions are too many for this method. Use "
                "`fit`, with time as a number."
            )
        order = (*layout.between, *layout.within)
        cells = np.arange(len(layout.counts)).reshape(layout.shape).transpose(order)
        parts = [layout.cell_rows[cells.reshape(-1, times)[people.cells]]]
        for covariate in people.covariates:
            slopes = np.einsum("sc,tk->stck", covariate.columns(), np.eye(times)[:, 1:] - 1 / times)
            parts.append(slopes.reshape(count, times, -1))
        return np.concatenate(parts, axis=2)

    @cached_property
    def within(self) -> Stratum:
        matrix = self.matrix[self.subjects, self.occasions]
        stratum = self.layout.stratum(matrix, self.people.cells[self.subjects], self.subjects)
        varying = np.ptp(self.matrix, axis=1).max(axis=0) > 1e-9 * np.abs(matrix).max(axis=0)
        if not stratum.is_complete or (varying & ~stratum.live).any():
            raise self._undetermined()
        return stratum

    def _undetermined(self) -> HandfulError:
        layout, cause = self.layout, "Too few subjects were measured more than once"
        if not layout.counts.all():
            cause = f"The cell {layout.names_of(in_full=True)[layout.counts.argmin()]} is empty"
        return HandfulError(
            f"{cause}, so some changes within subjects are unknown. Leave out a level with "
            '`where`, or give `method` as "kenward-roger".'
        )

    def error_df(self, contrasts: Floats) -> float:
        """The expected sum of squares of the residuals in these contrasts, at unit variance."""
        seen = self.present.astype(float)
        own = seen @ np.sum(contrasts**2, axis=1) - np.sum((seen @ contrasts) ** 2, 1) / seen.sum(1)
        fitted = np.sum((self.table(self.within.basis.q.T) @ contrasts) ** 2)
        return round(float(own.sum() - fitted), 9)


def combined(weights: Iterable[Floats]) -> Floats:
    """From weights on the levels of some factors, the weight of each of their combinations."""
    return np.asarray(reduce(np.multiply.outer, weights, np.ones(1))).ravel()


def every_term(count: int) -> tuple[tuple[int, ...], ...]:
    """The main effects of so many factors, and all their interactions."""
    return tuple(term for size in range(count) for term in combinations(range(count), size + 1))
