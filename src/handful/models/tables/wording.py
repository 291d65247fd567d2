"""A model's means, comparisons or contrasts."""

from handful.models.model import ModelResults
from handful.render import apa
from handful.render.results.wording import listing


def sentence(table: ModelResults) -> str:
    first = table.at(0)
    return f"{table.title}{apa.aside(first, 0, apa.size(first.n))}: {listing(table)}."
