"""An `Anova`: the table of terms."""

from typing import Any

from handful.core.result import Result
from handful.models.layout import permutation_facts
from handful.models.model import Anova, TermSquares
from handful.render import numbers, opinions
from handful.render.blocks import Block, Facts, Grid, Heading, Notes, grid_of_rows
from handful.render.result.layout import basis_facts


def layout(table: Anova) -> list[Block]:
    first = next((result for result in table.values() if result.pvalue is not None), None)
    facts = permutation_facts(table) or basis_facts(first, first.assumes if first else "")
    return [
        Heading(table.title),
        _grid(table),
        opinions.line(table.second_opinion),
        Facts(facts),
        Notes([*table.notes, *opinions.notes(table.second_opinion)]),
    ]


def _grid(table: Anova) -> Grid:
    """Sums of squares are shown only if F is the ratio of the mean squares."""
    with_squares = bool(table.residuals)
    statistics = [name for result in table.values() if (name := result.statistic_name)]
    blank = dict.fromkeys(["", "sum of squares", "df", "mean square", *statistics])
    rows = [blank | {"": name} | _cells(result, with_squares) for name, result in table.items()]
    rows += [{"": name} | _squares(*left) for name, left in table.residuals.items() if left[1]]
    return grid_of_rows(rows, name="Tests of terms")


def _squares(total: float, df: int) -> dict[str, Any]:
    return {"sum of squares": total, "df": df, "mean square": total / df}


def _cells(result: Result, with_squares: bool) -> dict[str, Any]:
    df, error_df = result.df if isinstance(result.df, tuple) else (result.df, None)
    cells: dict[str, Any] = {
        "df": int(df) if df else None,
        "error df": None if with_squares else numbers.number(error_df, 3),
        "p": numbers.pvalue(result.pvalue),
        "adjusted p": numbers.pvalue(result.adjusted_pvalue),
    }
    if isinstance(squares := result.record, TermSquares):
        cells |= _squares(*squares) if with_squares else {"df": squares.df}
    if result.statistic_name and result.statistic_name.lower() not in cells:
        cells[result.statistic_name] = result.statistic
    return cells
