"""Which verb answers a formula, going by the types of its columns."""

from typing import NamedTuple

import numpy as np

from handful.core.options import in_series
from handful.data.expression import split_formula
from handful.data.modelling.terms import Formula, parse_formula
from handful.data.table import Table


class Choice(NamedTuple):
    shape: str
    """A key of the families' `answers`."""
    reason: str


def shape_of(formula: str | None, table: Table) -> Choice:
    if formula is None:
        return Choice("everything", "no formula was given")
    left, right = split_formula(formula, table)
    if right is None:
        return _for_one(left, table)
    parsed = parse_formula(formula, table)
    outcome, *others = parsed.responses
    if table.find(right) is None:
        if factors := _crossed_groups(parsed, table):
            names = in_series(f'"{name}"' for name in factors)
            return Choice("numbers ~ groups", f'"{outcome}" holds numbers and {names} hold groups')
        return Choice("outcomes ~ terms", f'"{right}" is a set of terms rather than one column')
    groups = _count_levels(right, table)
    if others:
        if groups == 2:
            return Choice(
                "outcomes ~ groups", f'there are several outcomes, and "{right}" has two groups'
            )
        return Choice("outcomes ~ terms", "there are several outcomes")
    classes = _count_levels(outcome, table, zero_one_only=True)
    outcomes = f'"{outcome}" holds {"categories" if classes else "numbers"}'
    if groups:
        shape = "categories ~ groups" if classes else "numbers ~ groups"
        return Choice(shape, f'{outcomes} and "{right}" has {groups:,} groups')
    return Choice("outcomes ~ terms", f'{outcomes} and "{right}" holds numbers')


def _crossed_groups(formula: Formula, table: Table) -> list[str]:
    """The two or three columns of groups that are fully crossed for one measurement, if so."""
    outcome, *others = formula.responses
    parts = {part for term in formula.terms for part in term}
    names = [term[0].name for term in formula.terms if len(term) == 1]
    crossed = len(parts) == len(names) in (2, 3) and len(formula.terms) == 2 ** len(names) - 1
    plain = formula.intercept and not formula.random and not others
    if not (crossed and plain) or _count_levels(outcome, table, zero_one_only=True):
        return []
    return names if all(_count_levels(name, table) for name in names) else []


def _for_one(name: str, table: Table) -> Choice:
    levels = _count_levels(name, table, zero_one_only=True)
    if levels == 2:
        return Choice("two categories", f'"{name}" holds two categories')
    if levels:
        return Choice("categories", f'"{name}" holds categories')
    return Choice("numbers", f'"{name}" holds numbers')


def _count_levels(name: str, table: Table, zero_one_only: bool = False) -> int:
    """0 for a measurement. A predictor with just two values is a pair of groups."""
    column = table.find(name)
    if column is None or column.kind == "time":
        return 0  # arithmetic, dates, or a slip that the verb will point out
    if column.kind == "label":
        return len(column.labels.levels)
    values = np.unique(column.numbers[~np.isnan(column.numbers)])
    return 2 * (values.tolist() == [0, 1] if zero_one_only else len(values) == 2)
