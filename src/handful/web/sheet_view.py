"""One page of a sheet's cells, marked with what reading made of each."""

from typing import Any, NamedTuple

from handful.core.account import BY_REQUEST, Account
from handful.data.reading.cells import as_text
from handful.data.reading.grid import at, has_content
from handful.web.controls import ShownError, control_at_fault, problem_of
from handful.web.sheet import Sheet, reading_controls, rows_of
from handful.web.state import State
from handful.web.wording import in_page_words

PAGE_ROWS, PAGE_COLUMNS = 100, 30
KINDS = {"number": "Numbers", "label": "Labels", "time": "Dates"}


class ShownCell(NamedTuple):
    column: int
    text: str
    marks: str
    """Any of "name", "number", "skipped", "corrected" and "doubt"."""
    title: str


class ShownRow(NamedTuple):
    number: int
    cells: list[ShownCell]
    is_data: bool
    excluded: bool
    problems: list[ShownError]


def sheet_view(sheet: Sheet, state: State, met: ShownError | None = None) -> dict[str, Any]:
    """`met` is a doubt about a cell that only the question brought to light."""
    controls = reading_controls(state)
    problems = [met] if met else []
    for doubt in sheet.doubts:
        problem = problem_of(doubt, controls)
        if not doubt.cell and (control := control_at_fault(doubt, controls)):
            control.problem = problem
        elif problem not in problems:
            problems.append(problem)
    turned = bool(sheet.options.get("transpose"))  # so a message's rows are the sheet's columns
    wanted = state.number("page.row") or next((p.row for p in problems if p.row), 1)
    rows = _page(wanted, PAGE_ROWS, len(sheet.grid.rows))
    columns = _page(state.number("page.column") or 1, PAGE_COLUMNS, sheet.width)
    beside = [problem for problem in problems if problem.row in rows and not turned]
    shown_otherwise = ["read.skip_rows", *(["read.sheet"] if sheet.grid.rows else [])]
    table = sheet.table
    account = table.account if table is not None else Account()
    remarks = [str(entry) for entry in account.skipped if entry.reason != BY_REQUEST]
    remarks += [*account.remarks, *(r for _, about in sheet.overviews for r in about.remarks)]
    return {
        "sheet": sheet,
        "rows": _rows(sheet, account, rows, columns, beside, state.texts("read.skip_rows")),
        "row_range": rows,
        "columns": columns,
        "page_size": (PAGE_ROWS, PAGE_COLUMNS),
        "turned": turned,
        "problems": [problem for problem in problems if problem not in beside],
        "doubts": len(problems),
        "controls": [c for c in controls if c.problem or c.key not in shown_otherwise],
        "kinds": KINDS,
        "remarks": [in_page_words(line) for line in remarks],
        "rearranged": _rearranged(sheet, turned),
    }


def _page(wanted: int, size: int, length: int) -> range:
    start = max(min(wanted, length) - 1, 0) // size * size + 1
    return range(start, min(start + size, length + 1))


def _rows(
    sheet: Sheet,
    account: Account,
    rows: range,
    columns: range,
    problems: list[ShownError],
    excluded: list[str],
) -> list[ShownRow]:
    names = {(cell.row, cell.column): cell.text for cell in account.header}
    places = {text: column for (_, column), text in names.items()}
    places |= {name: place for place, name in enumerate(sheet.header, 1)}
    numeric = {places.get(name) for name, about in sheet.overviews if about.kind == "number"}
    skipped = {(c.row, c.column): entry.reason for entry in account.skipped for c in entry.cells}
    not_data = {row for row, _ in names} | {
        r for e in account.skipped if e.whole_rows for r in e.rows
    }
    doubted = {(problem.row, places.get(problem.column or "")) for problem in problems}

    def cell(row: int, column: int) -> ShownCell:
        place = (row, column)
        marked = {
            "name": place in names,
            "number": column in numeric,
            "skipped": place in skipped,
            "corrected": place in sheet.corrections,
            "doubt": place in doubted,
        }
        title = in_page_words(f"Skipped: {skipped[place]}") if place in skipped else ""
        title = f'Was "{sheet.original(row, column)}"' if marked["corrected"] else title
        text = as_text(at(sheet.grid.rows[row - 1], column - 1))
        return ShownCell(column, text, " ".join(m for m, holds in marked.items() if holds), title)

    return [
        ShownRow(
            row,
            [cell(row, column) for column in columns],
            row not in not_data and has_content(sheet.grid.rows[row - 1]),
            str(row) in excluded,
            [problem for problem in problems if problem.row == row],
        )
        for row in rows
    ]


def _rearranged(sheet: Sheet, turned: bool) -> list[list[str]]:
    """The table's first rows, if it no longer looks like the sheet."""
    table = sheet.table
    if table is None or not (turned or len(set(table.row_numbers)) < len(table)):
        return []
    rows = [table.names, *rows_of(table, PAGE_ROWS)]
    return [[as_text(cell) for cell in row[:PAGE_COLUMNS]] for row in rows]
