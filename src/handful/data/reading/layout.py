"""From a grid to named columns, with every cell that is not in them accounted for."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import Any

from handful.core.account import BY_REQUEST, row_ranges
from handful.core.errors import HandfulError, Remedy
from handful.data.labels import listing
from handful.data.reading import asides, grouped, header
from handful.data.reading.cells import as_text, is_filled, is_value, is_word, joined, looks_numeric
from handful.data.reading.grid import (
    CellGrid,
    Ledger,
    Line,
    at,
    check_size,
    has_content,
    lines_of,
    row_error,
    transposed,
)
from handful.data.reading.grouped import Body, Span
from handful.data.reading.options import ReadOptions

_DITTO_MARKS = ('"', "''", "\u201d", "\u3003", "ditto")
_COUNTER = re.compile(
    r"(?:.*[ _.])?(?:id|no|nr|n|x|t|#|num\w*|index|row|case|obs\w*|sample|subject|patient|mouse|rat"
    r"|animal|pair|plot|well|run|trial|rep\w*|cycle|step|time|hour|day|week|month|year)s?\b.*",
    re.I,
)


def find_lines(
    grid: CellGrid, options: ReadOptions, ledger: Ledger
) -> tuple[list[Line], list[Line], list[str]]:
    """The header's lines, the table's lines, and each one's block if blocks are stacked."""
    head, lines = _split_at_header(grid, options, ledger)
    keep = set(options.get("keep_rows") or ())
    blocks: list[str] = []
    if head and lines and not grid.headed:
        lines = asides.without_subheaders(head[-1][1], lines, keep, ledger)
        lines = lines and asides.without_footnotes(head[-1][1], lines, keep, ledger)
        lines, blocks = asides.without_later_headers(head[-1], lines, keep, ledger)
    if not lines:
        where = f"the header in row {head[-1][0]}" if head else "the header"
        raise HandfulError(f"There are no rows below {where}.")
    check_size(len(lines) * max(len(row) for _, row in lines))
    lines = _without_marks(lines, keep, ledger)
    if hidden := grid.hidden_rows and [n for n, _ in lines if n in grid.hidden_rows]:
        ledger.warn(
            f"The workbook hides {row_ranges(hidden)}. Hidden rows are read like any other: "
            "to leave them out, list them in `skip_rows`."
        )
    return head, lines, blocks


def as_columns(
    grid: CellGrid,
    head: list[Line],
    lines: list[Line],
    blocks: list[str],
    options: ReadOptions,
    ledger: Ledger,
) -> Body:
    names = grouped.joined_names([row for _, row in head]) if head else []
    if head and grid.separator is not None and not ledger.transposed and not _spans(head, lines):
        names = _fit_to_rows(names, lines, grid.separator, options.get("row_names"), ledger)
    if blocks:  # the corner of each block's header names the block, not the column
        names = ["block", "row", *names[1:]]
        lines = [(n, (block, *row)) for block, (n, row) in zip(blocks, lines, strict=True)]
    return _named(names, lines)


def _split_at_header(
    grid: CellGrid, options: ReadOptions, ledger: Ledger
) -> tuple[list[Line], list[Line]]:
    lines = lines_of(grid, options.get("cells"), ledger)
    if options.get("transpose"):
        lines = transposed(lines, ledger)
    if unwanted := set(options.get("skip_rows") or ()):
        ledger.skip((line for line in lines if line[0] in unwanted), BY_REQUEST)
        lines = [line for line in lines if line[0] not in unwanted]
        if not lines:
            raise HandfulError("`skip_rows` leaves no rows.")
    if (stated := options.get("header")) is not None:
        start, count = _stated_header(lines, stated)  # type: ignore[arg-type]
    elif grid.headed:
        start, count = 0, 1
    else:
        start, count = _found_header(lines, options)
        if count == 0:
            ledger.skip(lines[:start], "above the table")
            ledger.remarks.append("Each row was read as a group. If not, give `header`.")
            lines, start, count = transposed(lines[start:], ledger), 0, 1
    ledger.skip(lines[:start], "above the header")
    ledger.header = ledger.cells(lines[start : start + count])
    return lines[start : start + count], lines[start + count :]


def _stated_header(lines: list[Line], stated: Sequence[int]) -> tuple[int, int]:
    if not any(stated):
        return 0, 0
    places = [place for place, (number, _) in enumerate(lines) if number in stated]
    if len(places) < len(stated) or places[-1] - places[0] >= len(places):
        raise HandfulError(
            f"`header` names {row_ranges(stated)}, but must name a filled row, or several that "
            f"follow one another. The table lies in rows {lines[0][0]} to {lines[-1][0]}."
        )
    return places[0], len(places)


def _found_header(lines: list[Line], options: ReadOptions) -> tuple[int, int]:
    """Where the header starts and how many lines it has: none if groups are in rows."""
    start = header.header_position(lines)
    for top in range(max(start - 1, 0), min(start + 1, len(lines) - 1)):
        if count := _spanning_lines(lines[top : top + 200]):
            return top, count
    if "transpose" not in options and header.has_groups_in_rows(lines[start:]):
        return start, 0
    header.check_is_header(lines[start : start + 200])
    return start, 1


def _spanning_lines(lines: list[Line]) -> int:
    """The height of a header whose first line has names that span columns, or 0."""
    top, second = lines[0][1], lines[1][1]
    names = [as_text(cell) for cell in top]
    if not is_filled(second[0]) and any(cell in grouped.SURVEY_FILLERS for cell in second):
        return 2
    if all(names) and len(set(names)) == len(names) == len(second):
        return 0
    spans = grouped.spans_of(top, lines[1:])
    groups = [span for span in spans if span.name and len(span.positions) > 1]
    if not groups or (all(names) and all(map(is_value, top)) and len(groups) < 2):
        return 0
    regular = grouped.count_row_titles(spans) is not None
    if len(lines) < 3 or not grouped.is_subheader(second, groups):
        return int(regular)
    below = [as_text(cell) for cell in second if is_filled(cell)]
    repeats = len(groups) > 1 and len(set(below)) < len(below)
    if not header.value_columns(lines[2:]):
        return 0
    return 2 if repeats or (regular and grouped.names_replicates(second, groups)) else 0


def _spans(head: list[Line], lines: list[Line]) -> list[Span]:
    """The names across the top, if they stand above runs of numbers."""
    top = head[0][1]
    names = [as_text(cell) for cell in top]
    if all(names) and len(set(names)) == len(names):
        return []
    spans = grouped.spans_of(top, lines[:200])
    if (count := grouped.count_row_titles(spans)) is None:
        return []
    first, last = spans[count].positions[0], spans[-1].positions[-1]
    numeric = header.value_columns([(number, row[first:]) for number, row in lines[:50]])
    return spans if 2 * len(numeric) > min(last - first, header.COLUMNS_SAMPLED) else []


def as_grouped(
    grid: CellGrid, head: list[Line], lines: list[Line], options: ReadOptions, ledger: Ledger
) -> Body | None:
    """One factor down, one across, and replicates side by side."""
    wanted = options.get("grouped")
    declared = wanted or grid.row_titles is not None
    if not head or wanted is False or not (declared or _spans(head, lines)):
        return None
    spans = grouped.spans_of(head[0][1], lines)
    count = grouped.count_row_titles(spans)
    if grid.row_titles is not None:
        count = sum(span.positions[0] < grid.row_titles for span in spans)
    elif count is None and wanted:
        count = 1
    if count is None or count >= len(spans):
        return None
    groups, replicates = spans[count:], head[-1][1] if len(head) > 1 else None
    if not declared and replicates is not None and not grouped.names_replicates(replicates, groups):
        return None
    ledger.remarks.append(
        "The values under each name were read as its replicates. "
        "To keep the columns as they are, give `grouped=False`."
    )
    if count == 0:
        return grouped.side_by_side(groups, lines)
    own = grouped.joined_names([row for _, row in head])
    titles = {p: at(own, p) or "" for span in spans[:count] for p in span.positions}
    return grouped.stacked(titles, groups, replicates, lines)


def _without_marks(lines: list[Line], keep: Collection[int], ledger: Ledger) -> list[Line]:
    """Ditto marks become the cell above, and starred values are left out, as Prism leaves them."""
    text = joined([cell for _, row in lines for cell in row])
    if not (present := [mark for mark in ("*", *_DITTO_MARKS) if mark in text]):
        return lines
    mark = re.compile("|".join(map(re.escape, present)))
    lines, starred, dittos = list(lines), [], []
    for place in [place for place, (_, row) in enumerate(lines) if mark.search(joined(row))]:
        number, row = lines[place][0], list(lines[place][1])
        for position, cell in enumerate(row):
            text = as_text(cell)
            if text in _DITTO_MARKS and place:
                row[position] = at(lines[place - 1][1], position)
                dittos.append(number)
            elif text.endswith("*") and looks_numeric(text[:-1]):
                row[position] = text[:-1] if number in keep else "NA"
                starred += [] if number in keep else [ledger.cell(number, position, cell)]
        lines[place] = number, row
    if dittos:
        ledger.remarks.append(f"A ditto mark in {row_ranges(dittos)} was read as the cell above.")
    if starred:
        ledger.skip_cells(starred, "starred, as Prism marks an excluded value")
        listed = ", ".join(f"{cell.text} in {cell.address}" for cell in starred[:6])
        ledger.notes.append(
            f"Starred values were left out ({listed}{', ...' if len(starred) > 6 else ''}). "
            "To use them, list their rows in `keep_rows`."
        )
    return lines


def _fit_to_rows(
    names: list[str], lines: list[Line], separator: str, row_names: bool | None, ledger: Ledger
) -> list[str]:
    """Refuse rows with more cells than the header: their values may sit in the wrong columns."""
    size = len(names)
    long_rows = [(number, row) for number, row in lines if len(row) > size]
    one_more = len(long_rows) == len(lines) and all(len(row) == size + 1 for _, row in lines)
    if row_names or (row_names is None and one_more and _has_row_names(names, lines, separator)):
        ledger.remarks.append(
            "The first column has no header, and was read as the rows' names, as R writes them. "
            "If it is not, give `row_names=False`."
        )
        return ["", *names]
    for number, row in long_rows:
        if has_content(row[size:]) and not (one_more and row_names is False):
            hint, remedies = "", []
            if separator == ",":
                hint = " Decimal commas need quotes, or semicolons between the cells."
            if header.is_words(row):
                hint = f" If another table starts there, give `header={number}` or `cells`."
                remedies = [Remedy(f"Row {number} names the columns", {"header": number})]
            elif one_more:
                hint += " If the first column has no header, give `row_names=True`."
                remedies = [
                    Remedy("The first column has no header", {"row_names": True}),
                    Remedy("The last column has no header", {"row_names": False}),
                ]
            text = separator.join(map(as_text, row))[:80]
            message = f'has {len(row)} cells but the header has {size}: "{text}".{hint}'
            raise row_error(number, message, *remedies)
    return names


def _has_row_names(names: list[str], lines: list[Line], separator: str) -> bool:
    first = [as_text(row[0]) for _, row in lines]
    if len(set(first)) < len(first) or _COUNTER.fullmatch(names[0]):
        return False
    counts = first == [str(count) for count in range(1, len(first) + 1)]
    if not any(is_filled(row[-1]) for _, row in lines):  # perhaps only a trailing separator
        return counts and separator != ","
    if separator == ",":  # 5,1 may be one number
        return counts and not all(as_text(row[-1]).isdecimal() for _, row in lines)
    return all(name.isdecimal() or is_word(name) for name in first)


def _named(names: list[str], lines: list[Line]) -> Body:
    found: list[tuple[str, Sequence[Any]]] = []
    columns = zip_longest(*(row for _, row in lines))
    for position, (name, cells) in enumerate(zip_longest(names, columns), 1):
        if name or (cells and any(map(is_filled, cells))):
            found.append((name or f"column {position}", cells or [None] * len(lines)))
    given = [name for name, _ in found]
    distinct = grouped.distinct_names(given)
    renamed = [new for old, new in zip(given, distinct, strict=True) if old != new]
    remarks = (f"Columns that share a name were numbered: {listing(renamed)}.",) if renamed else ()
    return Body(distinct, [cells for _, cells in found], [n for n, _ in lines], {}, remarks)
