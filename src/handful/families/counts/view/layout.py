"""Counts: each group's rate beside the answer, and the arithmetic of the cells on request."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.counts.design.designs import FOURFOLD, LARGER, Crosstab
from handful.families.counts.design.ordered import OrderedTable
from handful.render import numbers
from handful.render.blocks import Layout, Workings
from handful.render.result import layout as generic
from handful.render.results.layout import table_grids


def layout(result: Result) -> Layout:
    design = design_of(result, object)
    if isinstance(design, OrderedTable):
        return generic.around(result, blocks=[])
    if not isinstance(design, Crosstab) or design.kind not in (FOURFOLD, LARGER):
        said = {label for label, _ in generic.answer_facts(result)}
        facts = [fact for fact in generic.detail_facts(result) if fact[0] not in said]
        return generic.around(result, facts)
    rates = [
        f"{numbers.share(row[0] / sum(row))} for {group}"
        for group, row in zip(design.groups.levels, design.pooled.tolist(), strict=True)
    ]
    shown = len(design.outcomes.levels) == 2 and len(rates) < 7
    facts = [("Rates", ", ".join(rates))] if shown else []
    return generic.around(result, facts, [Workings(table_grids(result))])
