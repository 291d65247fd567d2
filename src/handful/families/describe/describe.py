"""What do the data look like, and which method suits them?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from handful.core.errors import HandfulError
from handful.core.form import MANY, Ask, Form, Shape
from handful.core.types import ColumnName, Missing
from handful.core.verb import Verb
from handful.data.choosing.options import with_data_options
from handful.data.designs import MAX_GROUPS, Summary
from handful.data.exclusions import complete_rows, counted, refuse_gaps
from handful.data.expression import Variable, column_name, marks_factor, split_formula, variable
from handful.data.labels import Labels, listing
from handful.data.measuring.measurements import refuse_data
from handful.data.structure.codes import refuse_missing_code
from handful.data.structure.rows import Study
from handful.data.table import Data, Table, as_table, column_of
from handful.families.describe import frequencies
from handful.families.describe.advice import advise, advise_on_categories
from handful.families.describe.result import Description, members_of, profile_of
from handful.families.describe.table_one.build import Wanted, is_table_one, table_one

_ROWS = Study(options=("count",), repeats_matter=False)
_MAX_LEAVES = 300


@with_data_options()
def describe(
    x: Any = None,
    *,
    data: Data = None,
    bins: int | Sequence[float] | None = None,
    columns: Sequence[ColumnName] | None = None,
    categorical: Sequence[ColumnName] | None = None,
    medians: Sequence[ColumnName] | None = None,
    pvalues: bool = False,
    missing: Missing = "drop",
) -> Any:
    """What do the data look like, and which method suits them?

    >>> describe([2, 4, 4, 5, 7, 9, 30]).outliers
    (Outlier(row=7, value=30.0),)

    Args:
        x: Values, a column or expression of `data`, or "outcome ~ group". Left out, every
            column of `data` is described. ". ~ group" gives Table 1: every column by group.
        bins: How many equal classes the frequency table has, or a list of their edges.
        columns: For Table 1, the columns to show, in order. Left out, all but ids, dates and text.
        categorical: For Table 1, columns of numbers that are codes for categories.
        medians: For Table 1, the columns to give as medians; the others then get means alone.
        pvalues: For Table 1, add each variable's default test, unadjusted.
    """
    if isinstance(x, Summary):
        raise HandfulError("A Summary has no shape to describe. Give the values.")
    if data is None and (isinstance(x, Mapping) or hasattr(x, "columns")):
        x, data = None, x
    if not isinstance(pvalues, bool):
        raise HandfulError(f"`pvalues` is True or False, not {pvalues!r:.60}.")
    wanted = Wanted(columns, categorical, medians, pvalues, missing)
    named = x is None or isinstance(x, str)
    if named:
        table = as_table(data)
        outcome, factor = split_formula("." if x is None else x, table)
    else:
        refuse_data(data)
        table = Table.of(column_of(x, "x"))
        outcome, factor = table.names[0], None
    if factor is not None and is_table_one(outcome, table):
        _refuse_bins(bins, "one numeric column")
        return table_one(outcome, factor, table, wanted)
    for name in ("columns", "categorical", "medians", "pvalues"):
        if getattr(wanted, name):
            raise HandfulError(f'`{name}` is for Table 1: give the formula as ". ~ group".')
    if named and outcome == "." and factor is None:
        _refuse_bins(bins, "one numeric column")
        return _every_column(table, missing)
    return _one_column(table, outcome, factor, bins, missing, _ROWS if named else None)


def _one_column(
    table: Table, outcome: str, factor: str | None, bins: Any, missing: Missing, study: Study | None
) -> Description:
    measured = _read(outcome, table)
    grouping = None if factor is None else table.labels(column_name(factor, table))
    if grouping is None:
        table = replace(table, row_numbers=table.row_numbers[: len(measured.absent)])
    elif isinstance(measured, Variable) and measured.undefined is not None:
        raise HandfulError(f"{measured.name} looks from row to row, which would mix the groups.")
    keep, exclusions = complete_rows(table, [measured, grouping], missing, study)
    n, profiles = int(keep.sum()), {}
    groups = grouping.take(keep) if grouping else Labels.constant(measured.name, n)
    members = members_of(groups, MAX_GROUPS)
    if isinstance(measured, Labels):
        _refuse_bins(bins, "numbers")
        counts, stems = frequencies.of_categories(measured.take(keep), groups), None
        advice = advise_on_categories(len(counts.levels), len(members))
    else:
        values, rows = measured.values[keep], table.rows[keep]
        profiles = {name: profile_of(values[own], rows[own]) for name, own in members.items()}
        samples = [profile.values for profile in profiles.values()]
        counts = frequencies.of_numbers(measured.name, samples, groups.levels, bins)
        stems, advice = frequencies.stems(samples) if n <= _MAX_LEAVES else None, advise(profiles)
    return Description(
        title=f"{measured.name} by {groups.name}" if grouping else measured.name,
        factor=groups.name or None,
        groups=profiles,
        frequencies={counts.name: counts.columns()},
        tallies=[counts],
        stem_and_leaf=stems,
        advice=advice,
        n=n,
        dropped=exclusions.dropped,
        exclusions=exclusions,
        notes=exclusions.notes,
    )


def _read(text: str, table: Table) -> Variable | Labels:
    if marks_factor(text, table):
        return table.labels(column_name(text, table))
    column = table.find(text) or table.find(text.strip("`\"'"))
    if column is not None and column.kind == "time":
        raise HandfulError(f'"{column.name}" holds dates. For waiting times, use gaps({text}).')
    if column is not None and not len(column.cells):
        raise HandfulError(f'"{column.name}" has no values.')
    if column is not None and column.kind == "label":
        return table.labels(column.name)
    return variable(text, table)


def _every_column(table: Table, missing: Missing) -> Description:
    profiles, tables, gaps, skipped = {}, [], [], []
    for name in table.names:
        column = table.column(name)
        measured = _read(name, table) if len(column.cells) and column.kind != "time" else None
        if measured is None or measured.absent.all():
            skipped.append(name)
            continue
        refuse_missing_code(table, column)
        keep = ~measured.absent
        refuse_gaps(measured.absent, table.rows, [name], missing)
        if not keep.all():
            gaps.append(f'"{name}" lacks {counted(int((~keep).sum()), "value")}')
        if isinstance(measured, Variable):
            profiles[name] = profile_of(measured.values[keep], table.rows[: len(keep)][keep])
        elif len(measured.levels) <= frequencies.MAX_LISTED:
            together = Labels.constant(name, int(keep.sum()))
            tables.append(frequencies.of_categories(measured.take(keep), together))
        else:
            skipped.append(name)
    if not profiles and not tables:
        raise HandfulError(f"Name the column to describe, one of {listing(table.names)}.")
    notes = list(table.notes)
    if gaps:
        more = " and so on" if len(gaps) > 8 else ""
        notes.append(f"{'; '.join(gaps[:8])}{more}: see each one's n.")
    if skipped:
        notes.append(f"Not shown, being dates, empty or of many categories: {listing(skipped)}.")
    return Description(
        title=f"{counted(len(table), 'row')} of {counted(len(table.columns), 'column')}",
        groups=profiles,
        frequencies={counts.name: counts.columns() for counts in tables},
        tallies=tables,
        advice=('For advice on a method, name one column or give "outcome ~ group".',),
        n=len(table),
        exclusions=table.exclusions,
        notes=tuple(notes),
    )


def _refuse_bins(bins: Any, suits: str) -> None:
    if bins is not None:
        raise HandfulError(f"`bins` applies only to {suits}. Leave it out.")


VERB = Verb(
    "describe",
    examples=(
        'handful describe jackal.csv "length ~ sex"',
        "handful describe earthquake_waits.csv minutes --bins 4",
        "handful describe titanic.csv",
        'handful describe titanic.csv ". ~ class"',
        "handful describe 4.1,5.0,6.2,5.5,19",
    ),
    known_as={
        "summary": "",
        "summarize": "",
        "summarise": "",
        "descriptives": "",
        "shapiro": "",
        "table1": "--formula . ~ {}",
        "tableone": "--formula . ~ {}",
    },
    form=Form(
        "Describe the data",
        (
            Shape(
                "One column",
                (
                    Ask("What do you want to describe?", "anything"),
                    Ask("Split by group?", "groups", fewest=0, blank="No"),
                ),
            ),
            Shape(
                "Every column by group (Table 1)",
                (Ask("Which column names the groups?", "groups", each=". ~ {}"),),
                {
                    "columns": Ask("Which columns?", "anything", most=MANY, blank="All"),
                    "pvalues": Ask("Add p-values?"),
                },
            ),
        ),
    ),
)
