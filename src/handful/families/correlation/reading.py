"""From the arguments of `correlate` to a design for each pair of variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats, Missing
from handful.data.choosing.options import is_table
from handful.data.choosing.ordering import has_order, is_ordinal, places_of
from handful.data.column import Column
from handful.data.designs import Groups, Summary
from handful.data.exclusions import INDEPENDENT_ROWS, check_structure, complete_rows, sources_of
from handful.data.expression import (
    Variable,
    check_same_length,
    is_several_terms,
    labels_in,
    split_formula,
    variable,
)
from handful.data.labels import Labels, listing, refuse_twice
from handful.data.measuring.measurements import Declared, comparison, refuse_data
from handful.data.modelling.predictors import Ordered, in_order, named_columns
from handful.data.modelling.response import response_of
from handful.data.structure.identifiers import is_id
from handful.data.table import Data, Table, as_table, column_of
from handful.families.correlation.design import LabelOrders, Points
from handful.families.correlation.partial import AdjustedPoints

MAX_LEVELS = 200


@dataclass(frozen=True)
class PairedColumns:
    """Variables and covariates that were read and checked once, for any of their pairs."""

    table: Table
    each: Sequence[Variable]
    covariates: Sequence[Variable | Labels]
    ranked: Mapping[str, Labels]
    missing: Missing

    @classmethod
    def of(
        cls, words: Sequence[Any], data: Data, ordered: Ordered, covariates: Any, missing: Missing
    ) -> Self:
        """From names, or a formula "y ~ x". With none, every measurement but the covariates."""
        table = as_table(data)
        names = [] if covariates is None else _covariate_names(covariates, table)
        texts = _names(words, table, names)
        ranked = _ranked([*filter(None, map(table.find, texts))], ordered)
        each = [_numbers(text, table, ranked) for text in texts]
        refuse_twice([found.name for found in each])
        held = [labels_in(name, table) or _numbers(name, table, ranked) for name in names]
        for found in each:
            check_same_length(table, found.name, len(found.absent))
        if (usable := np.sum([~found.absent for found in each], axis=0) > 1).any():
            used = sources_of([*each[::-1], *held], table)
            check_structure(table, usable, used, INDEPENDENT_ROWS)
        return cls(table, each, held, ranked, missing)

    @property
    def names(self) -> list[str]:
        return [found.name for found in self.each]

    def design(self, across: int, up: int) -> Points:
        x, y = self.each[across], self.each[up]
        names = [found.name for found in self.covariates]
        for name in (x.name, y.name):
            if name in names:
                raise HandfulError(f'"{name}" cannot be one of its own `covariates`.')
        keep, exclusions = complete_rows(self.table, [y, x, *self.covariates], self.missing, None)
        plain = Points(
            x=x.values[keep],
            y=y.values[keep],
            x_name=x.name,
            y_name=y.name,
            cases=self.table.cases(keep),
            exclusions=exclusions,
            orders={n: self.ranked[n].levels for n in (x.name, y.name) if n in self.ranked},
        )
        if not names:
            return plain
        held = [found.take(keep) for found in self.covariates]
        return AdjustedPoints(
            **vars(plain),
            covariates=np.vstack([_as_rows(found) for found in held]),
            covariate_names=names,
            covariate_records={found.name: response_of(found).cells for found in held},
        )


def points(x: Any, y: Any, data: Data, missing: Missing, ordered: Ordered = None) -> Points:
    """Two samples of values."""
    if isinstance(x, Summary) or isinstance(y, Summary):
        raise HandfulError(
            "Summaries do not show how two variables move together. Give the values."
        )
    if x is None or y is None:
        raise HandfulError('Give two samples, or a formula such as "y ~ x" with `data`.')
    samples, orders = _placed_samples((x, y), ordered)
    pairs = comparison(samples, data, Declared(paired=True, missing=missing))
    assert isinstance(pairs, Groups)
    return Points(
        x=pairs.samples[0],
        y=pairs.samples[1],
        x_name=pairs.labels[0],
        y_name=pairs.labels[1],
        cases=pairs.cases[0],
        case_noun=pairs.case_noun,
        exclusions=pairs.exclusions,
        orders=orders,
    )


def _placed_samples(samples: Sequence[Any], ordered: Ordered) -> tuple[list[Any], LabelOrders]:
    """The samples, with places for ordered labels. A Series keeps the index that pairs it."""
    placed = list(samples)
    if ordered is None and not any(map(has_order, samples)):
        return placed, {}
    columns = list(map(column_of, samples, "xy"))
    ranked = _ranked(columns, ordered)
    for at, (sample, column) in enumerate(zip(samples, columns, strict=True)):
        if column.name in ranked:
            placed[at] = places_of(ranked[column.name]).values
            if hasattr(sample, "iloc"):
                placed[at] = type(sample)(placed[at], sample.index, name=sample.name)
    return placed, {name: labels.levels for name, labels in ranked.items()}


def _ranked(columns: list[Column], ordered: Ordered) -> dict[str, Labels]:
    """The columns named in `ordered`, and those of words that have their own order."""
    stated = named_columns(ordered, Table(tuple(columns), ()), "ordered")
    return {
        column.name: in_order(column.labels, column, stated.get(column.name))
        for column in columns
        if column.name in stated or is_ordinal(column)
    }


def as_columns(given: Sequence[Any], data: Data, covariates: Any) -> tuple[Any, Data, Any]:
    """The call's words, table and covariates. The words are None for just two samples of values."""
    words = [word for word in given if word is not None]
    if isinstance(covariates, list | tuple) and not covariates:
        covariates = None
    if data is None and len(words) == 1 and is_table(words[0]):
        return [], words[0], covariates
    if any(isinstance(word, str) for word in words) or (data is not None and not words):
        return words, data, covariates
    if len(words) < 2 or (len(words) == 2 and covariates is None):
        return None, data, None
    refuse_data(data)
    columns, held = _numbered(words), {} if covariates is None else _named(covariates)
    return list(columns), columns | held, list(held) or None


def _named(covariates: Any) -> dict[str, Any]:
    if not hasattr(covariates, "keys") or getattr(covariates, "ndim", 2) == 1:
        if isinstance(covariates, str) or not hasattr(covariates, "__len__") or not len(covariates):
            raise HandfulError("With values, give each of the `covariates` as values too.")
        several = covariates if np.ndim(next(iter(covariates))) else [covariates]
        covariates = {f"covariate {place}": each for place, each in enumerate(several, 1)}
    return {str(name): covariates[name] for name in covariates}


def _numbered(samples: Sequence[Any]) -> dict[str, Any]:
    names = [getattr(sample, "name", None) for sample in samples]
    if None in names or len(set(names)) < len(names):
        names = ["x", "y"] if len(samples) == 2 else [f"x{n + 1}" for n in range(len(samples))]
    return dict(zip(map(str, names), samples, strict=True))


def _covariate_names(covariates: object, table: Table) -> list[str]:
    texts = [covariates] if isinstance(covariates, str) else covariates
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise HandfulError('`covariates` is a list of columns\' names, such as ["age", "sex"].')
    if len(texts) == 1 and table.find(texts[0]) is None and "(" not in texts[0]:
        texts = [text.strip() for text in texts[0].split(",")]
    return list(dict.fromkeys(texts))


def _names(words: Sequence[Any], table: Table, besides: Sequence[str]) -> Sequence[str]:
    if not words and len(table.columns) == 2:
        return table.names
    named = all(isinstance(word, str) for word in words)
    if not words or (named and list(words) == ["."]):
        numeric = [c for c in table.columns if c.kind == "number" and c.name not in besides]
        words = [column.name for column in numeric if not is_id(column, by_values=True)]
    elif named and len(words) == 1:
        left, right = split_formula(words[0], table)
        if right is not None and is_several_terms(right, table):
            raise HandfulError(
                f'A correlation takes one variable on each side, not "{right[:200]}". Name those '
                "to allow for as `covariates`, or use `fit`. For a matrix, list the columns."
            )
        words = [left] if right is None else [right, left]
    if not named or len(words) < 2:
        raise HandfulError(
            'Name two columns, or give a formula such as "y ~ x". '
            f"The columns are {listing(table.names)}."
        )
    return words


def _numbers(text: str, table: Table, ranked: Mapping[str, Labels]) -> Variable:
    if (column := table.find(text)) is None:
        return variable(text, table)
    if column.name in ranked:
        return places_of(ranked[column.name])
    if column.kind == "time":
        return Variable(column.name, column.days)
    try:
        return variable(text, table)
    except HandfulError as error:
        if column.kind != "label":
            raise
        raise HandfulError(
            f"{error} If they have an order, use a rank `measure` and give it in `ordered`, lowest "
            f'first, in the form "{column.name}: {" < ".join(column.labels.levels[:12])}".'
        ) from None


def _as_rows(covariate: Variable | Labels) -> Floats:
    """Its numbers, or an indicator for each of its levels."""
    if isinstance(covariate, Variable):
        return covariate.values
    if (count := len(covariate.levels)) > MAX_LEVELS:
        raise HandfulError(
            f'"{covariate.name}" has over {MAX_LEVELS} levels: too many to allow for.'
        )
    return np.eye(count)[:, covariate.codes]
