"""From the arguments of `compare` to a `Factorial` design."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from handful.core.errors import Cell, HandfulError
from handful.core.types import Integers
from handful.data.designs import MAX_GROUPS
from handful.data.expression import Variable, check_same_length, split_formula
from handful.data.labels import (
    Labels,
    combinations_of,
    crossed,
    find_control,
    listing,
    refuse_twice,
)
from handful.data.measuring import pairing
from handful.data.measuring.grouping import check_groups, lost_groups, means_by, refuse_shared_units
from handful.data.measuring.measurements import Declared, stack_of
from handful.data.measuring.naming import UNNAMED, shared_name
from handful.data.measuring.stack import Stack, stack_formula
from handful.data.modelling.frame import read_predictor
from handful.data.modelling.terms import parse_formula, parse_terms
from handful.data.structure.codes import refuse_measured_block
from handful.data.structure.identifiers import is_subject_name
from handful.data.structure.rows import Study
from handful.data.table import Data, Table, as_table
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.layout import Covariate, FactorialLayout, every_term
from handful.families.means.factorial.methods import REPEATED, UNREPLICATED

MAX_FACTORS, MAX_UNREPLICATED, MAX_CELLS = 3, 7, 1000

_Terms = tuple[tuple[int, ...], ...]
_FOR_MORE = "Use `fit` for any other model."


def factorial(texts: Sequence[Any], data: Data, declared: Declared) -> Factorial:
    if data is None or not all(isinstance(text, str) for text in texts):
        raise HandfulError(
            "Several factors, `between`, `covariates` and a mixed model need `data`, with a "
            "formula or the names of its columns."
        )
    table = as_table(data)
    stack, factors, terms = _factors(texts, table, declared)
    if stack.scale:
        raise HandfulError(
            "Ordered labels have no distances, so they have no means. Use `fit` with the model "
            '"ordinal", or compare by one factor at a time with `by`.'
        )
    covariates = [found for text in declared.covariates for found in _covariates(text, stack)]
    block, units = stack.labels(declared.block, "block"), stack.labels(declared.unit, "unit")
    subjects = stack.labels(declared.pair, "pair")
    if subjects is None and (declared.paired or declared.between):
        subjects = units or (stack.row_labels() if stack.wide else _implied(stack, factors))
    variables = [*factors, *covariates, *filter(None, [block])]
    links = [*filter(None, [units, subjects])]
    refuse_twice(
        [stack.outcome, *(v.name for v in variables), *{labels.name for labels in links}],
        '"{}" has two roles. Name it once: in the formula, or in one of the options.',
    )
    needed = [stack.measured, *variables, *links]
    keep, exclusions = stack.complete(needed, declared.missing)
    if not keep.any():
        raise HandfulError(f"No row has a value for all of {listing([v.name for v in needed])}.")
    named = [labels.name for labels in links if table.find(labels.name)]
    study = Study(subjects=named, options=("pair", "unit", "count"))
    stack.check_structure(keep, needed[1:], study)
    kept = tuple(factor.take(keep) for factor in factors)
    for factor, own in zip(factors, kept, strict=True):
        _check_factor(stack, factor, own)
        exclusions = exclusions.noting(*lost_groups(factor, set(own.levels)))
    stated = [f for name in declared.between for f in kept if f.name == table.column(name).name]
    if len(stated) < len(declared.between):
        raise HandfulError("With a formula, `between` must name one of its factors.")
    if subjects is not None:
        subjects = _nested(subjects.take(keep), stated)
    if block is not None and units is None:
        refuse_measured_block(table, block.take(keep))
    layout = FactorialLayout(
        kept,
        terms,
        tuple(_covariate(found.take(keep), subjects) for found in covariates),
        _covariate(block.take(keep), None) if block else None,
        subjects,
    )
    _check_size(layout)
    compared, control = _control(layout.factors, declared.control)
    design = Factorial(
        outcome=stack.outcome,
        values=stack.values[keep],
        layout=layout,
        cases=stack.rows[keep].tolist(),
        compared=compared,
        control=control,
        later_first=stack.later_first or bool(declared.between),
        exclusions=exclusions,
    )
    if units is not None:
        design = _averaged(design, units.take(keep), table.independent)
    _check_layout(design)
    return design


def _factors(
    texts: Sequence[Any], table: Table, declared: Declared
) -> tuple[Stack, list[Labels], _Terms]:
    if len(texts) == 1 and split_formula(texts[0], table)[1] is not None:
        return _from_formula(texts[0], table)
    others = [*declared.between, *declared.covariates, declared.pair, declared.block]
    taken = [found.name for name in others if name and (found := table.find(name))]
    stack = stack_of(texts, table if texts else table.without(taken), padded=False)
    stack = replace(stack, table=table)
    if not (shared := shared_name(stack.groups.levels)).startswith(UNNAMED):
        stack = stack if table.find(shared) else replace(stack, outcome=shared)
    between = [*filter(None, (stack.labels(name, "between") for name in declared.between))]
    name = "time" if declared.paired or declared.pair or between else "group"
    named = {factor.name for factor in between} | set(declared.covariates)
    factors = [*between, replace(stack.groups, name="measurement" if name in named else name)]
    return stack, factors, every_term(len(factors))


def _from_formula(formula: str, table: Table) -> tuple[Stack, list[Labels], _Terms]:
    left, parsed = split_formula(formula, table)[0], parse_formula(formula, table)
    if parsed.random:
        raise HandfulError(
            f'For repeated measures leave out "(... | ...)" and give `pair` as '
            f'"{parsed.random[0].groups[0]}". {_FOR_MORE}'
        )
    parts = [part for term in parsed.terms for part in term]
    if odd := [p.name for p in parts if not isinstance(p.node, str) or p.role not in _AS_FACTORS]:
        raise HandfulError(f'"{odd[0]}" is not a column of groups. {_FOR_MORE}')
    if not parts or not parsed.intercept:
        raise HandfulError(f'Name the factors, as in "{left} ~ a * b". {_FOR_MORE}')
    names = list(dict.fromkeys(part.name for part in parts))
    terms = [tuple(sorted({names.index(part.name) for part in term})) for term in parsed.terms]
    if any(part not in terms for t in terms if t[1:] for part in combinations(t, len(t) - 1)):
        raise HandfulError(
            f'An interaction needs the terms within it: write "{left} ~ {" * ".join(names)}". If '
            f"one column names the units within another, give it as `unit`. {_FOR_MORE}"
        )
    stack = stack_formula(left, names[0], table)
    factors = [table.labels(name) for name in names]
    for factor in factors:
        check_same_length(table, factor.name, len(factor.codes))
    return stack, factors, tuple(dict.fromkeys(terms))


_AS_FACTORS = ("plain", "factor", "ordered")


def _covariates(text: str, stack: Stack) -> list[Variable | Labels]:
    table, found = stack.table, list[Variable | Labels]()
    if table.find(text) is None and "," in text and "(" not in text:
        return [each for part in text.split(",") for each in _covariates(part.strip(), stack)]
    for part, *others in parse_terms(text, table):
        if others or part.role == "poly":
            raise HandfulError(f'`covariates` takes columns, not "{text[:60]}". {_FOR_MORE}')
        read = read_predictor(part, table, {})
        check_same_length(table, read.name, len(read.absent))
        found.append(read.take(stack.positions))
    return found


def _covariate(found: Variable | Labels, subjects: Labels | None) -> Covariate:
    if isinstance(found, Labels):
        return Covariate(found.name, found.codes.astype(float), found.levels)
    levels, codes = np.unique(found.values, return_inverse=True)
    if subjects is not None and 1 < len(levels) <= subjects.sizes.max():
        # Numbers that count each subject's visits are periods, whose effects need not be linear.
        visits = Labels(found.name, codes, tuple(f"{level:g}" for level in levels))
        if combinations_of([subjects, visits]) > len(subjects.levels) and not (levels % 1).any():
            return Covariate(found.name, codes.astype(float), visits.levels)
    return Covariate(found.name, found.values)


def _implied(stack: Stack, factors: Sequence[Labels]) -> Labels:
    used = {stack.outcome, *(factor.name for factor in factors)}
    named = [name for name in stack.table.names if is_subject_name(name) and name not in used]
    if len(named) != 1:
        raise HandfulError("Name the column that identifies each subject as `pair`.")
    return stack.for_each_value(stack.table.labels(named[0]))


def _check_factor(stack: Stack, factor: Labels, kept: Labels) -> None:
    column = stack.table.find(factor.name)
    many = len(kept.levels) > min(max(len(kept.codes) / 2, 3), MAX_GROUPS)
    if many and column is not None and column.kind == "number":
        raise HandfulError(
            f'"{factor.name}" has {len(kept.levels):,} different numbers, as a measurement has. '
            "To adjust for it, take it out of the formula and name it in `covariates`.",
            cell=Cell(column=factor.name),
        )
    wide = stack.wide and factor.codes is stack.groups.codes
    check_groups(replace(stack, groups=factor, wide=wide), kept.levels, len(kept.codes))


def _nested(subjects: Labels, groups: Sequence[Labels]) -> Labels:
    """Labels that start afresh in each of the groups name different subjects."""
    if combinations_of([subjects, *groups]) == len(subjects.levels):
        return subjects
    return crossed(subjects.name, [*groups, subjects], " ")


def _control(factors: Sequence[Labels], control: object) -> tuple[int, int | None]:
    """The factor to compare, which is the first that has this level, and the level."""
    if control is None:
        return 0, None
    if isinstance(control, Mapping) and len(control) == 1:
        control = "{}={}".format(*next(iter(control.items())))
    for at, factor in enumerate(factors):
        if (place := find_control(factor, control)) is not None:
            return at, place
    levels = [level for factor in factors for level in factor.levels]
    raise HandfulError(f'`control` is "{control}", which is not one of {listing(levels)}.')


def _averaged(design: Factorial, units: Labels, independent: bool) -> Factorial:
    """One value for each unit in each cell."""
    layout = design.layout
    keys: list[Integers] = [units.codes, layout.cells]
    keys += [each.values.astype(int) for each in layout.nuisance if each.levels]
    keys += [] if layout.subjects is None else [layout.subjects.codes]
    first, means = means_by(keys, design.values)
    units, smaller = units.take(first), layout.take(first)
    if layout.subjects is None and not independent:
        refuse_shared_units(units, np.array(design.cases)[first])
    covariates = tuple(
        taken if own.levels else own._replace(values=means_by(keys, own.values)[1])
        for own, taken in zip(layout.covariates, smaller.covariates, strict=True)
    )
    return replace(
        design,
        values=means,
        layout=replace(smaller, covariates=covariates),
        cases=units.cells,
        case_noun=units.name,
        replicates=layout.n,
    )


def _check_size(layout: FactorialLayout) -> None:
    count = len(layout.factors)
    if count > MAX_UNREPLICATED or (count > MAX_FACTORS and max(layout.shape) > 2):
        raise _too_many(count)
    if (cells := math.prod(layout.shape)) > MAX_CELLS:
        raise HandfulError(f"The factors make {cells:,} cells; the limit is {MAX_CELLS:,}.")
    for each in layout.nuisance:
        if len(each.levels) > MAX_CELLS:
            raise HandfulError(
                f'"{each.name}" has {len(each.levels):,} levels; the limit is {MAX_CELLS:,}. '
                "If it names subjects, give it as `pair`."
            )


def _too_many(count: int) -> HandfulError:
    return HandfulError(
        f"`compare` takes up to three factors, or {MAX_UNREPLICATED} in a saturated two-level "
        f"design, and this formula has {count}. {_FOR_MORE}"
    )


def _check_layout(design: Factorial) -> None:
    layout, subjects = design.layout, design.layout.subjects
    if len(layout.factors) > MAX_FACTORS and layout.kind != UNREPLICATED:
        raise _too_many(len(layout.factors))
    for covariate in layout.covariates:
        if not np.ptp(covariate.values):
            raise HandfulError(f'"{covariate.name}" does not vary. Take it out of `covariates`.')
    if subjects is None:
        return
    if layout.kind == REPEATED:
        cells = Labels("cell", layout.cells, tuple(layout.names_of()))
        pairing.refuse_repeats(subjects, cells, np.ones(layout.n, bool))
    if not layout.within:
        raise HandfulError(
            f'No factor varies within any "{subjects.name}", so nothing was measured repeatedly. '
            "Leave out `pair`, or give that column as `unit` to average its rows."
        )
    repeated = subjects.sizes > 1
    for factor in (layout.factors[at] for at in layout.within):
        changed = factor.codes != factor.codes[layout.firsts][subjects.codes]
        if 2 * len(np.unique(subjects.codes[changed])) < repeated.sum():
            row = int(changed.argmax())
            raise HandfulError(
                f'{subjects.name} "{subjects.levels[subjects.codes[row]]}" has more than one '
                f'"{factor.name}", though most have one. Correct {design.case_noun} '
                f"{design.cases[row]}, or if two subjects share that label, give `between` as "
                f'"{factor.name}".',
                cell=Cell(column=factor.name),
            )
