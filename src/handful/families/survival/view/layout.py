"""Times to an event: the answer, what counted as the event, and the curves on request."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.survival.design import Lifetimes
from handful.families.survival.survival import CURVES, EACH_GROUP
from handful.families.survival.view.wording import compared_quantity
from handful.render import numbers
from handful.render.blocks import Block, Grid, Layout, Workings, grid_of
from handful.render.result import layout as generic


def layout(result: Result) -> Layout:
    blocks: Layout = [Workings([grid_of(result.tables[CURVES], CURVES)])]
    if EACH_GROUP in result.tables:
        level = result.confidence_level
        intervals = f", with {numbers.percent(level)} intervals" if level else ""
        caption = f"The {compared_quantity(result)}{intervals}"
        blocks = [grid_of(result.tables[EACH_GROUP], caption), *blocks]
    facts = [("Event", event_text(design_of(result, Lifetimes).event))]
    if result.estimate is None and result.measure == "median" and not result.parts:
        facts.insert(0, (result.quantity or "", "not reached"))
    return [_with_medians_in_words(block) for block in generic.around(result, facts, blocks)]


def _with_medians_in_words(block: Block | Workings) -> Block | Workings:
    if not isinstance(block, Grid) or block.header[-1] != "median":
        return block
    return block._replace(rows=[[*row[:-1], row[-1] or "not reached"] for row in block.rows])


def event_text(meaning: str) -> str:
    if not meaning:
        return 'every time, unless written like ">30"'
    return f"{meaning}; other rows are censored"
