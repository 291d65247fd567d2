"""From the arguments of `agree` to its design: columns, a formula, values or a table of counts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import Cell, HandfulError
from handful.core.options import check_count
from handful.core.types import Booleans, Integers, Missing
from handful.data.choosing.ordering import is_ordinal, places_of
from handful.data.column import Column
from handful.data.exclusions import INDEPENDENT_ROWS, complete_rows
from handful.data.expression import Variable, check_same_length, groups_of, split_formula, variable
from handful.data.labels import Labels, end_to_end, listing, refuse_twice
from handful.data.measuring import pairing
from handful.data.measuring.measurements import as_columns, refuse_data, table_among
from handful.data.measuring.stack import Stack
from handful.data.reading.cells import looks_numeric
from handful.data.structure.identifiers import has_id_name
from handful.data.structure.rows import Study
from handful.data.table import Data, Table, as_table
from handful.families.agreement.design import LINES, Ratings

MAX_CATEGORIES = 100
MAX_RATERS = 100

_MAX_COUNT = 1_000_000


def ratings(
    samples: Sequence[Any], data: Data, pair: str | None, measure: str | None, missing: Missing
) -> Ratings:
    samples, data = table_among(samples, data)
    if data is None and len(samples) == 1 and (matrix := np.array(samples[0], object)).ndim == 2:
        if len(matrix) <= matrix.shape[1]:
            return _from_counts(matrix)
        samples = matrix.T.tolist()
    if data is None and not any(isinstance(sample, str) for sample in samples):
        if len(samples) < 2 or pair is not None:
            raise HandfulError(
                "Give the ratings of two or more raters, or name their columns in `data`. "
                '`pair` goes with a formula, such as "score ~ rater".'
            )
        names = "xy" if len(samples) == 2 else [f"rater {i + 1}" for i in range(len(samples))]
        table = as_table(as_columns(samples, names)).with_totals()
        design = _wide(table.names, table, measure, missing, None)
    else:
        design = _from_table(samples, as_table(data), pair, measure, missing)
    if len(design.raters) > MAX_RATERS:
        raise HandfulError(f"There are {len(design.raters):,} raters; the limit is {MAX_RATERS}.")
    return _checked_categories(design) if design.levels else design


def _from_table(
    texts: Sequence[Any], table: Table, pair: str | None, measure: str | None, missing: Missing
) -> Ratings:
    if not all(isinstance(text, str) for text in texts):
        refuse_data(table)
    left, right = split_formula(texts[0], table) if len(texts) == 1 else ("", None)
    if right is not None and (pair is not None or not _is_measured(right, table, measure)):
        return _long(left, right, table, pair, measure, missing)
    if right is None and not texts:
        texts = [name for name in table.names if not has_id_name(name)]
    if right is None and len(texts) < 2:
        raise HandfulError(
            'Name a column for each rater, or give a formula such as "score ~ rater" with the '
            f"subjects' column as `pair`. The columns are {listing(table.names)}."
        )
    if pair is not None:
        raise HandfulError(
            'With a column for each rater, a row is a subject. `pair` goes with "score ~ rater".'
        )
    if right is None:
        return _wide(texts, table, measure, missing)
    return replace(_wide([right, left], table, measure, missing), baseline=0)


def _is_measured(text: str, table: Table, measure: str | None) -> bool:
    """Whether the right of a formula holds a second set of values, and so cannot name raters."""
    if (column := table.find(text)) is None:
        return True
    distinct = len(column.provisional_labels.levels)
    return column.kind == "number" and distinct > (2 if measure in LINES else len(table) / 2)


class _Categories(NamedTuple):
    """As `Ratings` has them, with what was said about their labels. Measurements have none."""

    levels: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()


def _read(
    texts: Sequence[str], table: Table, measure: str | None
) -> tuple[list[Variable], _Categories]:
    """Each column as numbers; or as places among categories."""
    columns = [column for column in map(table.find, texts) if column is not None]
    worded = measure is None and all(column.kind == "label" for column in columns)
    if len(columns) < len(texts) or not (measure == "kappa" or worded):
        found = [variable(text, table) for text in texts]
        binary = all(np.isin(each.values[~each.absent], (0, 1)).all() for each in found)
        if measure is not None or not binary or len(columns) < len(texts):
            return found, _Categories()
    return _as_categories(columns, table)


def _as_categories(columns: Sequence[Column], table: Table) -> tuple[list[Variable], _Categories]:
    own = [table.labels(column.name) for column in columns]
    if (most := max(len(labels.levels) for labels in own)) > MAX_CATEGORIES:
        raise HandfulError(
            f"The ratings take {most:,} different values; the limit for categories is "
            f'{MAX_CATEGORIES}. For measurements, use the measure "limits" or "icc".'
        )
    joined = end_to_end(*own)
    parts = np.split(joined.codes, np.cumsum([len(labels.codes) for labels in own])[:-1])
    levels, scores = joined.levels, tuple[float, ...]()
    if all(column.kind == "number" for column in columns) and all(map(looks_numeric, levels)):
        values = np.concatenate([column.numbers for column in columns])[~joined.absent]
        scores = tuple(values[np.unique(joined.codes[~joined.absent], return_index=True)[1]])
    elif len(scales := {c.scale for c in columns if is_ordinal(c)}) == 1:
        levels = scales.pop()
        scores = tuple(map(float, range(len(levels))))
    placed = [
        places_of(Labels(labels.name, codes, joined.levels), levels)
        for labels, codes in zip(own, parts, strict=True)
    ]
    notes = tuple(note for labels in (*own, joined) for note in labels.notes)
    found = [Variable(each.name, each.values - 1) for each in placed]
    return found, _Categories(levels, scores, notes)


def _wide(
    texts: Sequence[str],
    table: Table,
    measure: str | None,
    missing: Missing,
    study: Study | None = INDEPENDENT_ROWS,
) -> Ratings:
    columns, categories = _read(texts, table, measure)
    names = tuple(column.name for column in columns)
    refuse_twice(names)
    pairing.check_equal_sizes(names, [len(column.values) for column in columns])
    keep, exclusions = complete_rows(table, columns, missing, study)
    first = next((name for name in table.sample_order if name in names), None)
    return Ratings(
        values=np.column_stack([column.values[keep] for column in columns]),
        raters=names,
        cases=table.cases(keep),
        baseline=names.index(first) if first else 0 if measure in LINES else 1,
        levels=categories.levels,
        scores=categories.scores,
        exclusions=exclusions.noting(*categories.notes),
    )


def _long(
    outcome: str, factor: str, table: Table, pair: str | None, measure: str | None, missing: Missing
) -> Ratings:
    raters = groups_of(factor, table, "Name the subjects' column as `pair`.")
    [rated], categories = _read([outcome], table, measure)
    stack = Stack.long(rated, raters, table)
    if pair is None and not pairing.shares_subjects(stack):
        raise HandfulError(
            f'If "{raters.name}" names the raters, give the subjects\' column as `pair`. If it '
            "holds a second set of ratings, name the two columns with no ~ between them."
        )
    named = stack.labels(pair, "pair")
    ids, notes = (named, ()) if named else pairing.implied_ids(stack)
    keep, exclusions = complete_rows(table, [raters, ids], missing, study=None)
    check_same_length(table, rated.name, len(rated.values))
    stack.check_structure(keep & ~rated.absent, [ids], Study(subjects=[ids.name]))
    rated, raters, ids = rated.take(keep), raters.take(keep), ids.take(keep)
    entries, lost = _by_subject(ids, raters, ~rated.absent, missing)
    return Ratings(
        values=rated.values[entries.T],
        raters=tuple(f"{raters.name} {r}" if looks_numeric(r) else r for r in raters.levels),
        cases=ids.take(entries[0]).cells,
        case_noun=ids.name,
        outcome=rated.name,
        baseline=0,
        levels=categories.levels,
        scores=categories.scores,
        exclusions=exclusions.noting(*categories.notes, *notes) + lost,
    )


def _by_subject(
    ids: Labels, raters: Labels, present: Booleans, missing: Missing
) -> tuple[Integers, Exclusions]:
    if not 2 <= len(raters.levels) <= MAX_RATERS:
        raise HandfulError(
            f'Agreement needs from 2 to {MAX_RATERS} raters, but "{raters.name}" has '
            f"{len(raters.levels):,}: {listing(raters.levels, 5)}."
        )
    if repeat := pairing.first_repeat(ids, raters, present):
        # Averages would agree better than the single readings that are used in practice.
        raise HandfulError(
            f"{repeat}, where agreement takes one. Keep one reading of each with `where`, or give "
            "each reading a label of its own.",
            cell=Cell(column=ids.name),
        )
    entries, lost = pairing.by_subject(ids, raters, present, missing, "subject")
    if not entries.size:
        raise HandfulError(
            f"No {ids.name} has a value from every rater. If each has raters of its own, number "
            'them 1, 2, ... within each, and give `form="one-way"`.'
        )
    return entries, lost


def _from_counts(table: np.ndarray) -> Ratings:
    """A square table, as `crosstab` takes one: subjects by each of two raters' categories."""
    if not 2 <= len(table) == table.shape[1] <= MAX_CATEGORIES:
        raise HandfulError(
            "A table counts subjects by one rater's category (rows) and the other's (columns), so "
            f"it is square; this is {len(table)} x {table.shape[1]}. For ratings, give each "
            "rater's values as an argument of its own."
        )
    counts = [check_count("count", cell, 0, _MAX_COUNT) for cell in table.flat]
    total = check_count("total count", sum(counts), 2, _MAX_COUNT)
    cells = np.indices(table.shape, np.float64).reshape(2, -1).T
    return Ratings(
        values=np.repeat(cells, counts, axis=0),
        raters=("rows", "columns"),
        cases=range(1, total + 1),
        case_noun="subject",
        levels=tuple(str(place + 1) for place in range(len(table))),
        scores=tuple(map(float, range(len(table)))),
    )


def _checked_categories(design: Ratings) -> Ratings:
    used = design.category_counts() > 0
    for rater, own in zip(design.raters, used, strict=True):
        if own.sum() > 1 and (used[:, own].sum(axis=0) == 1).all():
            raise HandfulError(
                f'No other rater uses any category of "{rater}" '
                f"({listing(np.array(design.levels)[own].tolist(), 5)}). Give all the same labels."
            )
    return design
