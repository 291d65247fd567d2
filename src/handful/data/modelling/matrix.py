"""From terms and the values of their predictors to a design matrix."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.data.expression import check_same_length, columns_in
from handful.data.labels import refuse_twice
from handful.data.modelling.predictors import Factor, Numeric, Predictor, Values
from handful.data.table import Table

MAX_COLUMNS = 2_000
MAX_CELLS = 40_000_000
_MAX_CROSSED_FACTORS = 10

Block: TypeAlias = tuple[tuple[str, bool], ...]
"""Predictors to multiply, each with whether it keeps an indicator for every level."""


class Term(NamedTuple):
    name: str
    predictors: tuple[str, ...]
    columns: range
    """Its place in the design matrix. A factor with a single level has no columns."""
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Terms:
    """The right side of a model: all that is needed to turn any rows into a design matrix."""

    predictors: Mapping[str, Predictor]
    products: tuple[tuple[str, ...], ...]
    intercept: bool

    @cached_property
    def factors(self) -> dict[str, Factor]:
        return {name: p for name, p in self.predictors.items() if isinstance(p, Factor)}

    @cached_property
    def numbers(self) -> dict[str, Numeric]:
        return {name: p for name, p in self.predictors.items() if isinstance(p, Numeric)}

    @cached_property
    def each(self) -> tuple[Term, ...]:
        """Each term, coded so that it repeats nothing that the terms before it describe."""
        covered: set[frozenset[str]] = {frozenset()} if self.intercept else set()
        terms, start = [], int(self.intercept)
        for names in self.products:
            blocks = self._blocks(names, covered)
            width = sum(math.prod(len(part) for part in self._labels(block)) for block in blocks)
            terms.append(Term(":".join(names), names, range(start, start + width), blocks))
            start += width
            if start > MAX_COLUMNS:
                raise HandfulError(
                    f'"{terms[-1].name}" takes the model past {MAX_COLUMNS:,} coefficients, which '
                    "is the limit. Leave out columns that only name the rows."
                )
        return tuple(terms)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of the columns: "Intercept", "x", "sex[M]", "dose[linear]", "sex[M]:x"."""
        names = ["Intercept"] * self.intercept
        for block in (block for term in self.each for block in term.blocks):
            names += [":".join(parts[::-1]) for parts in product(*self._labels(block)[::-1])]
        refuse_twice(names, 'Two coefficients would be called "{}". Rename that column.')
        return tuple(names)

    @property
    def sources(self) -> list[str]:
        """The columns of the table that the predictors read."""
        found = (name for each in self.predictors.values() for name in columns_in(each.node))
        return list(dict.fromkeys(found))

    def read(self, table: Table, incomplete: bool = False) -> Values:
        """The predictors in new rows, which may lack values only if `incomplete`."""
        values = {name: predictor.read(table) for name, predictor in self.predictors.items()}
        for name, cells in values.items():
            check_same_length(table, name, len(cells))
            absent = cells < 0 if name in self.factors else np.isnan(cells)
            if absent.any() and not incomplete:
                row = table.row_numbers[int(absent.argmax())]
                raise HandfulError(f'Row {row} of the new data has no value for "{name}".')
        return values

    def matrix(self, values: Values, n: int, *, balanced: bool = False) -> Floats:
        """The design matrix for `n` rows; with `balanced`, every contrast sums to zero."""
        width = len(self.names)
        if n * width > MAX_CELLS:
            raise HandfulError(
                f"{n:,} rows by {width:,} coefficients is past the limit of {MAX_CELLS:,} cells. "
                "Use fewer terms or levels."
            )
        matrix, start = np.ones((n, width), order="F"), int(self.intercept)
        for block in (block for term in self.each for block in term.blocks):
            columns, *others = (
                self.predictors[name].columns(values[name], full, balanced) for name, full in block
            )
            for other in others:
                with np.errstate(over="ignore", invalid="ignore"):
                    columns = (other[:, :, None] * columns[:, None, :]).reshape(n, -1)
                if not (np.abs(columns) < 1e150).all():
                    name = ":".join(name for name, _ in block)
                    raise HandfulError(f'"{name}" is too large to compute. Use other units.')
            matrix[:, start : start + columns.shape[1]] = columns
            start += columns.shape[1]
        return matrix

    def _labels(self, block: Block) -> list[list[str]]:
        return [self.predictors[name].column_names(full) for name, full in block]

    def _blocks(self, names: tuple[str, ...], covered: set[frozenset[str]]) -> tuple[Block, ...]:
        """A term spans one piece for each subset of its factors. Add those not yet covered."""
        factors = [name for name in names if name in self.factors]
        numbers = [name for name in names if name not in factors]
        if len(factors) > _MAX_CROSSED_FACTORS:
            raise HandfulError(f"A term may cross at most {_MAX_CROSSED_FACTORS} factors.")
        pieces: list[dict[str, bool]] = []
        for size in range(len(factors) + 1):
            for chosen in combinations(factors, size):
                if (key := frozenset((*chosen, *numbers))) not in covered:
                    covered.add(key)
                    pieces.append(dict.fromkeys(key, False))
        for factor in factors:  # a piece plus its contrasts in a factor is one for every level
            for piece in [piece for piece in pieces if factor in piece]:
                rest = {name: full for name, full in piece.items() if name != factor}
                if rest in pieces:
                    pieces.remove(rest)
                    piece[factor] = True
        return tuple(tuple((n, piece[n]) for n in names if n in piece) for piece in pieces)
