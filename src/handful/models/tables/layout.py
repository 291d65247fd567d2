"""Several answers from one model, with their second opinions."""

from handful.models.model import ModelResults
from handful.render import opinions
from handful.render.blocks import Block, Heading, Notes, Paragraph
from handful.render.results.layout import results_grid, table_grids


def layout(table: ModelResults) -> list[Block]:
    return [
        Heading(table.title),
        results_grid(table),
        *table_grids(table),
        opinions.line(table.second_opinion),
        Paragraph(table.remark),
        Notes([*table.notes, *opinions.notes(table.second_opinion)]),
    ]
