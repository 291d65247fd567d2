"""`Results`: a row for each."""

from collections.abc import Sequence

from handful.core.design import Columns
from handful.core.result import Result
from handful.core.results import Results
from handful.render import numbers
from handful.render.blocks import Block, Grid, Heading, Notes, grid_of, row_limit

MAX_ROWS = 50


def layout(results: Results) -> list[Block]:
    return [
        Heading(results.title),
        results_grid(results, name=results.title or "Estimates"),
        *table_grids(results),
        Notes(results.notes),
    ]


def results_grid(
    results: Results,
    caption: str = "",
    *,
    name: str = "Estimates",
    order: Sequence[int] | None = None,
    limit: int = MAX_ROWS,
    same_units: bool = True,
) -> Grid:
    """The first results, without the columns that none fills. `same_units` share their decimals."""
    positions = (range(len(results)) if order is None else order)[: row_limit(limit)]
    shown = [results.at(position) for position in positions]
    level = next((r.confidence_level for r in shown if r.interval), None)
    interval = f"{numbers.percent(level)} interval" if level else "interval"
    header = ("", "estimate", interval, "p", "adjusted p", "conclusion")
    pairs = [(r.estimate, r.interval) for r in shown]
    if same_units:
        located = numbers.estimates_with_spans(pairs, all(r.null == 1 for r in shown))
    else:
        located = [numbers.estimates_with_spans([pair])[0] for pair in pairs]
    rows = [
        (
            results.names[p],
            *cells,
            *map(numbers.pvalue, (r.pvalue, r.adjusted_pvalue)),
            r.conclusion or "",
        )
        for p, r, cells in zip(positions, shown, located, strict=True)
    ]
    return Grid(header, rows, caption, name, len(results) - len(rows)).filled()


def table_grids(answer: Result | Results) -> list[Block]:
    return [grid_of(columns, title) for title, columns in answer.tables.items()]


def data(results: Results) -> Columns:
    question = results.at(0).question if len(results) else None
    return question.design.records() if question else {}
