"""A chance, with what the sample itself showed."""

from handful.core.result import Result
from handful.render.blocks import Layout
from handful.render.result import layout as generic


def layout(result: Result) -> Layout:
    return generic.around(result, generic.detail_facts(result))
