"""Which rows an analysis uses, and what the reader must be told about the rest."""

from collections.abc import Iterable, Sequence

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.notes import LEFT_OUT, Note
from handful.core.types import Booleans, Integers, Missing
from handful.data.expression import Variable, check_same_length
from handful.data.labels import Labels
from handful.data.structure.codes import refuse_missing_code
from handful.data.structure.rows import Study, check_rows
from handful.data.table import Table

INDEPENDENT_ROWS = Study(options=("count",))


def complete_rows(
    table: Table,
    given: Iterable[Variable | Labels | None],
    missing: Missing,
    study: Study | None = INDEPENDENT_ROWS,
) -> tuple[Booleans, Exclusions]:
    """The rows in which every variable has a value, and the record of those left out.

    None stands for an option that was left out. Unless `study` is None, it also stops at a
    structure that the analysis would overlook.
    """
    variables = list(filter(None, given))
    for variable in variables:
        check_same_length(table, variable.name, len(variable.absent))
    keep, exclusions = complete_entries(table, np.arange(len(table)), variables, missing)
    if not keep.any():
        names = " and ".join(f'"{variable.name}"' for variable in variables[:5])
        raise HandfulError(f"No row has a value for {names}.")
    if study is not None:
        check_structure(table, keep, sources_of(variables, table), study)
    return keep, exclusions


def complete_entries(
    table: Table,
    positions: Integers,
    variables: Sequence[Variable | Labels],
    missing: Missing,
    noun: str = "row",
) -> tuple[Booleans, Exclusions]:
    """The one rule for missing values. `positions` gives the row of each entry of the variables."""
    absent, undefined = np.zeros((2, len(positions)), dtype=bool)
    notes = table.notes
    for variable in variables:
        blank = variable.absent
        if isinstance(variable, Labels):
            notes += variable.notes
        elif variable.undefined is not None:
            undefined |= variable.undefined
            blank = blank & ~variable.undefined
        if blank.any():
            refuse_gaps(blank, table.rows[positions], [variable.name], missing)
            absent |= blank
    keep, count = ~(absent | undefined), int(absent.sum())
    if not count:
        return keep, Exclusions(0, notes, account=table.account)
    lost = tuple(dict.fromkeys(table.rows[np.sort(positions[absent])].tolist()))
    what = f"{counted(count, noun)} with a missing value" if noun == "row" else counted(count, noun)
    note = Note(f"Left out {what} ({row_list(lost)}).", LEFT_OUT)
    return keep, Exclusions(count, (*notes, note), lost, table.account)


def refuse_gaps(
    absent: Booleans, rows: Integers, names: Sequence[str], missing: Missing, place: str = ""
) -> None:
    """`absent` has a line for each of the `rows`, and a column for each of the `names`."""
    if absent.any():
        line, column = divmod(int(absent.argmax()), len(names))
        row, name = int(rows[line]), names[column]
        refuse_incomplete(f'Row {row} of "{name}"{place} is missing.', missing, Cell(row, name))


def refuse_incomplete(problem: str, missing: Missing, cell: Cell | None = None) -> None:
    """Whatever is about to be left out for lack of a value passes here, and may be refused."""
    if missing == "raise":
        remedy = Remedy("Leave out what is incomplete", {"missing": "drop"})
        raise HandfulError(problem, cell=cell, remedies=(remedy,))


def check_structure(table: Table, keep: Booleans, used: Sequence[str], study: Study) -> None:
    """Stop at a code for a missing value, a column of counts, or a subject with several rows."""
    for name in used:
        if name not in (*study.subjects, study.block):
            refuse_missing_code(table, table.column(name), keep)
    check_rows(table, keep, used, study)


def sources_of(variables: Sequence[Variable | Labels], table: Table) -> list[str]:
    """The columns that the variables were read from."""
    names = (n for v in variables for n in (isinstance(v, Variable) and v.sources) or (v.name,))
    return [column.name for name in dict.fromkeys(names) if (column := table.find(name))]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def row_list(rows: Sequence[int], most: int = 8) -> str:
    more = ", ..." if len(rows) > most else ""
    return f"{'rows' if len(rows) > 1 else 'row'} {', '.join(map(str, rows[:most]))}{more}"
