"""Choose the columns of Table 1, and summarise each by group."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar, cast

import numpy as np

from handful.core import registry
from handful.core.errors import HandfulError
from handful.core.notes import Note
from handful.core.result import Result
from handful.core.types import Booleans, Floats, Integers, Missing
from handful.data.column import Column
from handful.data.exclusions import check_structure, complete_rows, refuse_gaps
from handful.data.expression import Variable, groups_of, left_out_of_dot, tree_of
from handful.data.formula import operands
from handful.data.labels import Labels, listing
from handful.data.modelling.predictors import named_columns
from handful.data.structure.codes import refuse_missing_code
from handful.data.structure.identifiers import has_id_name, is_id, names_subjects
from handful.data.structure.rows import Study
from handful.data.table import Table
from handful.families.describe.result import Profile, members_of, profile_of
from handful.families.describe.table_one.result import Characteristic, Characteristics

MAX_GROUPS = 20
MAX_LEVELS = 20
_MIN_ROWS_FOR_CODES = 8  # before two different whole numbers are taken for codes
_REMARKS = re.compile(r"(.* )?(notes?|comments?|remarks?|initials|(first|last|sur) ?name)", re.I)
Group = TypeVar("Group")


@dataclass(frozen=True)
class Wanted:
    """What the user asked of the table."""

    columns: Sequence[str] | None
    categorical: Sequence[str] | None
    medians: Sequence[str] | None
    pvalues: bool
    missing: Missing


def is_table_one(left: str, table: Table) -> bool:
    """A dot, or a list of columns that cannot be a sum because one holds labels."""
    if table.find(left) is not None:
        return False
    if re.fullmatch(r"\.\s*(-.*)?", left):
        return True
    return "+" in left and any(column.kind == "label" for column in _listed(left, table))


def _listed(left: str, table: Table) -> list[Column]:
    terms = [term for _, term in operands(tree_of(left, table), "+")]
    return [table.column(t) for t in terms] if all(isinstance(t, str) for t in terms) else []


def table_one(left: str, right: str, table: Table, wanted: Wanted) -> Characteristics:
    groups = groups_of(right, table, "Name a second one as `by`.")
    keep, exclusions = complete_rows(table, [groups], wanted.missing, study=None)
    study = Study(options=("count",), repeats_matter=wanted.pvalues)
    check_structure(table, keep, [groups.name], study)
    members = members_of(groups := groups.take(keep), MAX_GROUPS)
    factors = named_columns(wanted.categorical, table, "categorical")
    medians = named_columns(wanted.medians, table, "medians")
    columns, skipped = _chosen(left, table, groups.name, wanted, {*factors, *medians})
    overall = next(n for n in ("Overall", "All groups", "All rows") if n not in groups.levels)
    members[overall] = np.ones(len(groups.codes), bool)
    variables, notes = {}, list(exclusions.notes)
    for column in columns:
        found = _read(column, table, keep, column.name in factors, wanted.missing)
        gaps = {name: int(found.absent[own].sum()) for name, own in members.items()}
        if isinstance(found, Labels):
            if column.name in medians:
                raise HandfulError(f'`medians` names "{column.name}", which holds categories.')
            summary, notes = _categories(found, members, gaps), [*notes, *found.notes]
        else:
            summary = _measurement(found, members, gaps, table.rows[keep])
            if medians:
                shown = "median" if column.name in medians else "mean"
                summary = replace(summary, statistics=(shown,))
        try:
            test = _test(found, groups, summary) if wanted.pvalues else None
        except HandfulError as error:
            test, notes = None, [*notes, f'"{column.name}" has no p-value. {error}']
        variables[column.name] = replace(summary, test=test)
    if skipped:
        text = f"Not summarised, being ids, dates, free text or empty: {listing(skipped)}."
        notes.append(Note(f"{text} To include one, list it in `columns`.", "skipped"))
    return Characteristics(
        title=f"Characteristics by {groups.name}",
        factor=groups.name,
        sizes={name: int(members[name].sum()) for name in groups.levels},
        overall=overall,
        variables=variables,
        n=len(groups.codes),
        dropped=exclusions.dropped,
        exclusions=exclusions,
        notes=tuple(dict.fromkeys(notes)),
    )


def _chosen(
    left: str, table: Table, factor: str, wanted: Wanted, named: set[str]
) -> tuple[list[Column], list[str]]:
    """The columns to summarise, and the names of those that a dot passes over."""
    if not left.startswith("."):
        return _listed(left, table), []
    unwanted = left_out_of_dot(left, table, factor)
    if wanted.columns is not None:
        names = named_columns(wanted.columns, table, "columns")
        columns, skipped = [table.column(name) for name in names if name not in unwanted], []
    else:
        columns = [column for column in table.columns if column.name not in unwanted]
        skipped = [c.name for c in columns if c.name not in named and not _is_characteristic(c)]
        columns = [column for column in columns if column.name not in skipped]
    if not columns:
        raise HandfulError(
            f'There is nothing to summarise by "{factor}". Name what you want as `columns`, '
            f"among {listing(table.names)}."
        )
    return columns, skipped


def _is_characteristic(column: Column) -> bool:
    if column.kind == "number":
        return not (np.isnan(column.provisional_numbers).all() or is_id(column, by_values=True))
    labels = column.provisional_labels
    levels, filled = len(labels.levels), int((~labels.absent).sum())
    if not filled or column.kind == "time":
        return False
    if _REMARKS.fullmatch(column.name.replace("_", " ")) or names_subjects(column):
        return False
    mostly_unique = levels > 2 and (levels == filled or levels > max(0.6 * filled, 5))
    numbered = has_id_name(column.name) and levels > filled / 2
    return column.order is not None or not (levels > MAX_LEVELS or mostly_unique or numbered)


def _read(
    column: Column, table: Table, keep: Booleans, categorical: bool, missing: Missing
) -> Variable | Labels:
    if column.kind == "time" and not categorical:
        raise HandfulError(f'"{column.name}" holds dates, which have no place in this table.')
    if len(column.cells) < len(table):
        column = column.take(np.arange(len(table)), table.row_numbers)
    refuse_missing_code(table, column, keep)
    found: Variable | Labels
    if categorical or column.kind == "label" or _is_coded(column):
        found = column.labels.take(keep)
    else:
        found = Variable(column.name, column.numbers[keep])
    refuse_gaps(found.absent, table.rows[keep], [column.name], missing)
    return found


def _is_coded(column: Column) -> bool:
    """Whether numbers stand for two categories: 0 and 1, or 1 and 2."""
    values = column.numbers[~np.isnan(column.numbers)]
    if ((values == 0) | (values == 1)).all():
        return True
    return len(values) >= _MIN_ROWS_FOR_CODES and np.unique(values).tolist() == [1, 2]


def _measurement(
    found: Variable, members: dict[str, Booleans], gaps: dict[str, int], rows: Integers
) -> Characteristic:
    present = {name: own & ~found.absent for name, own in members.items()}
    profiles = {
        name: profile_of(found.values[own], rows[own], shaped=False) if own.any() else None
        for name, own in present.items()
    }
    each = [p if p and p.n > 1 else None for p in list(profiles.values())[:-1]]
    return Characteristic(
        missing=gaps,
        groups=profiles,
        standardised_difference=mean_over_pairs(between_means, each),
        statistics=("mean", "median"),
    )


def _categories(
    found: Labels, members: dict[str, Booleans], gaps: dict[str, int]
) -> Characteristic:
    tallies = [replace(found, codes=found.codes[own]).sizes for own in members.values()]
    shares = [tally / tally.sum() if tally.any() else None for tally in tallies[:-1]]
    counts = (dict(zip(found.levels, tally.tolist(), strict=True)) for tally in tallies)
    return Characteristic(
        missing=gaps,
        counts=dict(zip(members, counts, strict=True)),
        standardised_difference=mean_over_pairs(between_shares, shares),
    )


def _test(found: Variable | Labels, groups: Labels, summary: Characteristic) -> Result:
    """What `compare` or `crosstab` would give by default."""
    if isinstance(found, Labels):
        table = [list(summary.counts[group].values()) for group in groups.levels]
        return cast(Result, registry.verb("crosstab").function(table, confidence_level=None))
    measure = "rank" if summary.statistics == ("median",) else None
    data = {"y": found.values, "group": groups.cells}
    ask = registry.verb("compare").function
    checked = {"confidence_level": None, "missing_values": ""}  # far codes were looked for already
    return cast(Result, ask("y ~ group", data=data, measure=measure, **checked))


def mean_over_pairs(
    between: Callable[[Group, Group], float], groups: Sequence[Group | None]
) -> float | None:
    """None stands for a group that has too few values."""
    present = [group for group in groups if group is not None]
    if len(present) < max(len(groups), 2):
        return None
    return float(np.mean([between(*pair) for pair in combinations(present, 2)]))


def between_means(first: Profile, second: Profile) -> float:
    gap, spread = abs(first.mean - second.mean), math.hypot(first.sd or 0, second.sd or 0)
    return gap * math.sqrt(2) / spread if spread else math.inf if gap else 0.0


def between_shares(first: Floats, second: Floats) -> float:
    """Mahalanobis distance, under the mean of the two multinomial covariances.

    That matrix is diagonal but for two outer products, which leaves a closed form.
    """
    mean = (first + second) / 2
    overlap = float((first * second)[mean > 0] @ (1 / mean[mean > 0]))
    half_gap = float(((first - second) ** 2)[mean > 0] @ (1 / mean[mean > 0])) / 4
    return 2 * math.sqrt(half_gap / overlap) if overlap else math.inf
