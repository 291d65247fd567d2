"""A Bayes factor, with its reading in words and its prior."""

from handful.core.result import Result
from handful.numerics.bayes import Evidence
from handful.render.blocks import Layout
from handful.render.result import layout as generic


def layout(result: Result) -> Layout:
    assert isinstance(result.record, Evidence)
    facts = [("Evidence", result.record.strength), ("Prior", result.record.prior)]
    return generic.around(result, facts)
