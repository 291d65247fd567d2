"""Times to an event: the answer, what counted as the event, and the curves on request."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.survival.design import Lifetimes
from handful.families.survival.survival import CURVES, EACH_GROUP
from handful.families.survival.view.wording import compared_quantity
from handful.render import numbers
from handful.render.blocks import Layout, Workings, grid_of
from handful.render.result import layout as generic


def layout(result: Result) -> Layout:
    blocks: Layout = [Workings([grid_of(result.tables[CURVES], CURVES)])]
    if EACH_GROUP in result.tables:
        level = result.confidence_level
        intervals = f", with {numbers.percent(level)} intervals" if level else ""
        caption = f"The {compared_quantity(result)}{intervals}"
        blocks = [grid_of(result.tables[EACH_GROUP], caption), *blocks]
    design, untold = design_of(result, Lifetimes), 'every time, unless written like ">30"'
    facts = [("Event", f"{design.event}; other rows are censored" if design.event else untold)]
    if result.estimate is None and result.measure == "median" and not result.parts:
        facts.insert(0, (result.quantity or "", "not reached"))
    medians = ["not reached" if curve.median is None else curve.median for curve in design.curves]
    *_, last = result.overview
    return generic.around(result, facts, blocks, overview={**result.overview, last: medians})
