"""A formula and a table, read into responses, terms and a design matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from handful.core.design import Columns, Exclusions
from handful.core.errors import HandfulError
from handful.core.types import Booleans, Floats, Integers, Missing
from handful.data.choosing.ordering import is_ordinal
from handful.data.exclusions import check_structure, complete_rows, sources_of
from handful.data.expression import Variable, check_same_length, computed, variable, with_limits
from handful.data.labels import Labels, crossed, find_control, listing
from handful.data.modelling.matrix import Term, Terms
from handful.data.modelling.predictors import (
    Factor,
    Names,
    Ordered,
    Predictor,
    Values,
    in_order,
    named_columns,
    numeric,
)
from handful.data.modelling.response import Response, read_outcome, response_of
from handful.data.modelling.terms import Component, Formula, RandomTerm, parse_formula
from handful.data.structure.identifiers import id_note
from handful.data.structure.rows import Study
from handful.data.table import Data, Table, as_table
from handful.data.typed import is_number


class RandomEffects(NamedTuple):
    """A term such as `(x | id)`."""

    groups: Labels
    names: tuple[str, ...]
    matrix: Floats
    """A column for each of the `names`, whose coefficients vary between the groups."""

    def take(self, rows: Integers) -> "RandomEffects":
        return RandomEffects(self.groups.take(rows), self.names, self.matrix[rows])


@dataclass(frozen=True)
class ModelFrame:
    """The complete rows of a table, as a model sees them."""

    formula: str
    responses: tuple[Response, ...]
    terms: Terms
    values: Values
    table: Table
    keep: Booleans
    exclusions: Exclusions
    extra: Mapping[str, Response] = field(default_factory=dict)
    """The columns that options such as `event` name, by option."""
    random: tuple[RandomEffects, ...] = ()
    sides: Integers | None = None
    """If some responses are limits: -1 where the value lies below its limit, and 1 above."""

    @property
    def n(self) -> int:
        return len(self.response.values)

    @property
    def response(self) -> Response:
        return self.responses[0]

    @cached_property
    def matrix(self) -> Floats:
        return self.terms.matrix(self.values, self.n)

    @cached_property
    def subjects(self) -> Labels | None:
        """The outermost groups of the random terms; among crossed ones, those with most levels."""
        groups = sorted((term.groups for term in self.random), key=lambda g: -len(g.levels))
        outer = (g for g in groups if not any(h.holds(g) and not g.holds(h) for h in groups))
        return next(outer, None)

    @property
    def rows(self) -> Integers:
        """The user's own number for each row in use."""
        return self.table.rows[self.keep]

    def index_for(self, new: Data) -> Any:
        """The pandas index of new rows, or with None of the rows in use. None if they have none."""
        if new is not None:
            return new.index if hasattr(new, "iloc") else None
        return None if self.table.index is None else self.table.index[self.keep]

    def records(self) -> Columns:
        """The data as analysed."""
        factors = {name: factor.levels for name, factor in self.terms.factors.items()}
        named = [Response(name, own, factors.get(name, ())) for name, own in self.values.items()]
        groups = (term.groups for term in self.random)
        columns: list[Response | Labels] = [*self.responses, *self.extra.values(), *named, *groups]
        found: Columns = {column.name: column.cells for column in columns}
        if self.sides is not None:
            cells = zip(self.response.values.tolist(), self.sides.tolist(), strict=True)
            found[self.response.name] = [
                f"{' ><'[side]}{v:.15g}" if side else v for v, side in cells
            ]
        return found

    def take(self, rows: Integers) -> "ModelFrame":
        """These rows. If some repeat or are out of order, `keep` no longer lines up with them."""
        keep = np.zeros_like(self.keep)
        keep[np.flatnonzero(self.keep)[rows]] = True
        return replace(
            self,
            responses=tuple(r.take(rows) for r in self.responses),
            values={name: cells[rows] for name, cells in self.values.items()},
            keep=keep,
            extra={name: r.take(rows) for name, r in self.extra.items()},
            random=tuple(term.take(rows) for term in self.random),
            sides=None if self.sides is None else self.sides[rows],
        )

    def matrix_for(self, new: Data) -> Floats:
        """The design matrix for new rows, coded as the data were."""
        table = as_table(new).with_totals()
        return self.terms.matrix(self.terms.read(table), len(table))

    def adjusted(self, term: Term, kind: int) -> tuple[Floats, Floats]:
        """For sums of squares of type 1, 2 or 3: the columns to allow for, and the term's own."""
        terms = self.terms
        if kind == 2:
            rest = [names for names in terms.products if not set(term.predictors) <= set(names)]
            terms = replace(terms, products=(*rest, term.predictors))
            term = terms.each[-1]
        matrix = terms.matrix(self.values, self.n, balanced=kind == 3)
        start, stop = term.columns.start, term.columns.stop
        others = np.delete(matrix, term.columns, axis=1) if kind == 3 else matrix[:, :start]
        return others, matrix[:, start:stop]


def model_frame(
    formula: str,
    data: Data,
    *,
    categorical: Names = None,
    ordered: Ordered = None,
    control: object = None,
    success: object = None,
    classes: bool | None = None,
    missing: Missing = "drop",
    ranked: bool = False,
    incomplete: bool = False,
    subjects_by: Literal["random", "unit"] = "random",
    unit: str | None = None,
    extra: Mapping[str, str] | None = None,
    censored: bool = False,
) -> ModelFrame:
    """`classes` says whether responses are categories; None takes labels and 0/1 to be so.

    `ranked` is for a response whose classes need an order.
    `incomplete` keeps rows that lack only predictors, for models that need no design matrix.
    `subjects_by` is how the verb is best told of repeated subjects: by a random term, or by
    `unit`, which is read as one.
    `extra` names further columns, by option; a row that lacks one is left out too.
    `censored` allows a response such as "<50", which then holds the limit: see `ModelFrame.sides`.
    """
    table = as_table(data)
    orders = named_columns(ordered, table, "ordered")
    factors = {**named_columns(categorical, table, "categorical"), **orders}
    parsed = parse_formula(formula, table, factors, unit, (extra or {}).values())
    components = _components([*parsed.terms, *(t for term in parsed.random for t in term.terms)])
    limited, sides = with_limits(parsed.responses[0], table) if censored else (None, None)
    if ranked and (graded := table.find(parsed.responses[0])):
        factors.setdefault(graded.name, None)
    outcomes = [limited or read_outcome(text, table, factors, classes) for text in parsed.responses]
    read = {name: read_predictor(part, table, factors) for name, part in components.items()}
    further = {option: _read_extra(name, table) for option, name in (extra or {}).items()}
    groups = {name: table.labels(name) for term in parsed.random for name in term.groups}
    variables = [*outcomes, *read.values(), *further.values(), *groups.values()]
    labels = {found.name: found for found in variables if isinstance(found, Labels)}
    if unused := [name for name in factors if name not in labels]:
        option = "ordered" if unused[0] in orders else "categorical"
        raise HandfulError(f'`{option}` names "{unused[0]}", which is not a term of the formula.')

    required = outcomes if incomplete and missing == "drop" else variables
    keep, exclusions = complete_rows(table, required, missing, study=None)
    classified = [found.name for found in outcomes if isinstance(found, Labels)]
    offered = [subjects_by] if subjects_by == "unit" or not (further or classified) else []
    study = Study(subjects=list(groups), options=(*offered, "count"), units_may_cross=True)
    check_structure(table, keep, sources_of(variables, table), study)
    exclusions = exclusions.noting(*id_note(parsed.ids))
    for found in variables[len(required) :]:
        check_same_length(table, found.name, len(found.absent))
        exclusions = exclusions.noting(*found.notes if isinstance(found, Labels) else ())

    orders = {name: None for name, part in components.items() if part.role == "ordered"} | orders
    labels = {name: found.take(keep) for name, found in labels.items()}
    for name, stated in orders.items():
        labels[name] = in_order(labels[name], table.column(name), stated)
    if ranked and (name := outcomes[0].name) not in orders:
        column = table.column(name)
        column = column if is_ordinal(column) else replace(column, order=None)
        labels[name], orders[name] = in_order(labels[name], column, None), None
    # `success` is how a response of two classes is turned round.
    free = [*(name for name in classified if len(labels[name].levels) > 2), *read]
    labels |= _baselines({n: labels[n] for n in free if n in labels and n not in orders}, control)

    def kept(found: Variable | Labels) -> Variable | Labels:
        return labels[found.name] if isinstance(found, Labels) else found.take(keep)

    predictors: dict[str, Predictor] = {}
    values: dict[str, Floats | Integers] = {}
    for name, found in zip(read, map(kept, read.values()), strict=True):
        if isinstance(found, Labels):
            predictors[name], values[name] = Factor(name, found.levels, name in orders), found.codes
        else:
            predictors[name] = numeric(components[name], found.values, table)
            values[name] = found.values
    terms, random = _terms(parsed, predictors), []
    for term in parsed.random:
        own = _terms(term, predictors)
        subjects = crossed(":".join(term.groups), [labels[name] for name in term.groups], ":")
        random.append(RandomEffects(subjects, own.names, own.matrix(values, int(keep.sum()))))
    return ModelFrame(
        formula.strip(),
        tuple(response_of(kept(found), success) for found in outcomes),
        terms,
        {name: values[name] for name in terms.predictors},
        table,
        keep,
        exclusions,
        {option: response_of(kept(found)) for option, found in further.items()},
        tuple(random),
        None if sides is None else sides[keep],
    )


def _terms(side: Formula | RandomTerm, predictors: Mapping[str, Predictor]) -> Terms:
    products = tuple(tuple(part.name for part in term) for term in side.terms)
    used = {name: predictors[name] for names in products for name in names}
    return Terms(used, products, side.intercept)


def _read_extra(text: str, table: Table) -> Variable | Labels:
    column = table.find(text)
    if column is None and is_number(text):
        return Variable(text, np.full(len(table), float(text)))
    return table.labels(text) if column and column.kind == "label" else variable(text, table)


def _components(terms: Sequence[Sequence[Component]]) -> dict[str, Component]:
    found: dict[str, Component] = {}
    for part in (part for term in terms for part in term):
        # A column that is a factor in one term is a factor in all.
        if part.role != "plain" or part.name not in found:
            found[part.name] = part
    return found


def read_predictor(
    part: Component, table: Table, factors: Mapping[str, object]
) -> Variable | Labels:
    if not isinstance(part.node, str):
        return computed(part.node, part.name, table)
    column = table.column(part.node)
    is_factor = column.name in factors or column.kind == "label"
    if part.role in ("factor", "ordered") or (part.role == "plain" and is_factor):
        return table.labels(column.name)
    values = column.days if column.kind == "time" else table.numbers(column.name)
    return Variable(part.name, values, sources=(column.name,))


def _baselines(factors: dict[str, Labels], control: object) -> dict[str, Labels]:
    """Put first the levels that `control` names: one, a list, or a dict by column."""
    if control is None:
        return {}
    moved = {}
    if isinstance(control, Mapping):
        for name, level in control.items():
            if name not in factors:
                raise HandfulError(f'`control` names "{name}", which is no unordered factor here.')
            moved[name] = factors[name].with_first(factors[name].position(level, "control"))
        return moved
    for level in control if isinstance(control, list | tuple) else [control]:
        places = {name: find_control(labels, level) for name, labels in factors.items()}
        holders = {name: at for name, at in places.items() if at is not None}
        if not holders:
            known = [level for labels in factors.values() for level in labels.levels]
            choice = f"The levels are {listing(known)}" if known else "The model has none"
            raise HandfulError(
                f'`control` is "{level}", no level of an unordered factor. {choice}.'
            )
        if len(holders) > 1:
            raise HandfulError(
                f'`control` is "{level}", a level of each of {listing(list(holders))}. '
                f'Say which, as in "{next(iter(holders))}={level}".'
            )
        moved |= {name: factors[name].with_first(at) for name, at in holders.items()}
    return moved
