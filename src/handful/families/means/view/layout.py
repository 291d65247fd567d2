"""Measurements: the usual layout, which also says when replicates were averaged."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.data.designs import Measurements
from handful.render.blocks import Layout
from handful.render.result import layout as generic


def layout(result: Result) -> Layout:
    design, facts = design_of(result, object), []
    if isinstance(design, Measurements) and design.replicates is not None:
        count = len(design.replicates.values)
        facts = [("Replicates", f"{count:,} values, averaged within each {design.case_noun}")]
    if isinstance(design, Measurements) and len(design.labels) == 1:
        facts += generic.detail_facts(result)
    return generic.around(result, facts)
