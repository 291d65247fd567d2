"""Counts: a mosaic beside the estimate, or the odds ratio of each block."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.core.errors import HandfulError
from handful.core.question import design_of
from handful.core.result import Interval, Result
from handful.exact.counts import binomial
from handful.families.counts.design.categories import Categories
from handful.families.counts.design.designs import (
    FOURFOLD_BLOCKS,
    Axis,
    Crosstab,
    PairedTable,
    Trials,
)
from handful.families.counts.design.ordered import OrderedTable
from handful.render.drawing import forest, groups, marks, words
from handful.render.drawing.canvas import Panel
from handful.render.drawing.groups import width_of
from handful.render.drawing.tiles import mosaic
from handful.render.result.figure import data_panels


def panels(result: Result) -> list[Panel]:
    design = design_of(result, object)
    if isinstance(design, Trials):
        return data_panels(_trials, result, design, 3.6)
    if isinstance(design, Categories):
        shares = partial(_against_expected, result=result, design=design)
        return [Panel("data", shares, width_of(design.outcomes.levels), 3.3)]
    assert isinstance(design, Crosstab)
    width = width_of(design.groups.levels)
    if isinstance(design, OrderedTable):
        return [Panel("data", partial(_along_scores, result=result, design=design), width, 3.3)]
    if design.kind == FOURFOLD_BLOCKS:
        return [_strata(result, design)]
    if design.pooled.shape == (2, 2):
        return data_panels(_two_by_two, result, design, width + 1.0)
    return data_panels(_larger_table, result, design, width + (len(design.outcomes.levels) > 2))


def _larger_table(ax: Axes, result: Result, design: Crosstab) -> None:
    at = mosaic(ax, design.pooled, design.groups, design.outcomes, design.control)
    words.caption(
        f"Every {design.blocks.name} is pooled" if design.blocks else "", words.answer(result)
    )
    if design.control is not None and result.parts:
        pairs = zip(np.delete(at, design.control), result.parts.values(), strict=True)
        groups.brackets(ax, [(at[design.control], x, pair) for x, pair in pairs])


def _trials(ax: Axes, result: Result, design: Trials) -> None:
    """One bar, divided at the height of the estimate."""
    mosaic(ax, design.counts[None], Axis("", (f"n = {design.n:,}",)), design.outcomes)
    forest.effect_axis(ax, result, origin=0.0)
    ax.set_ylim(-0.02, 1.02)


def _two_by_two(ax: Axes, result: Result, design: Crosstab) -> None:
    baseline = None if isinstance(design, PairedTable) else 1
    left, right = mosaic(ax, design.pooled, design.groups, design.outcomes, baseline)
    forest.effect_axis(ax, result)
    if baseline:
        groups.brackets(ax, [(left, right, result)])


def _strata(result: Result, design: Crosstab) -> Panel:
    """Each block, then the adjusted beside the crude odds ratio, where a reversal shows."""
    assert design.blocks is not None
    name, crude = design.blocks.name, result.effect_sizes.get("crude_odds_ratio")
    listed = result.parts if result.parts and len(result.parts) <= forest.MAX_ROWS else {}
    rows = [forest.Row(block, part.estimate, part.interval) for block, part in listed.items()]
    rows += [
        forest.Row(f"Adjusted for {name or 'blocks'}", result.estimate, result.interval, True),
        forest.Row(f"Ignoring {name or 'blocks'}", crude, _crude_interval(result, design), True),
    ]

    def draw(ax: Axes) -> None:
        level = forest.bars_text(result.confidence_level if result.interval else None)
        words.caption(
            f"Points are odds ratios in each {name or 'block'} "
            f"and diamonds overall (N = {design.n:,}){level}"
        )
        forest.forest(ax, rows, f"Odds ratio ({result.direction})", result.null, log=True)
        if listed:
            ax.axhline(len(listed) - 0.5, color=marks.PALE, linewidth=0.8)
            words.label(ax, y=name)

    return Panel("blocks", draw, *forest.size_of([row.name for row in rows]))


def _crude_interval(result: Result, design: Crosstab) -> Interval | None:
    question = result.question
    if question is None or result.interval is None:
        return None
    pooled = replace(design, counts=design.pooled[None], blocks=None)
    options = replace(question.options, exact=None, n_resamples=None)
    try:
        return question.verb.pose(pooled, "odds-ratio", None, options).find().interval
    except HandfulError:
        return None


def _against_expected(ax: Axes, result: Result, design: Categories) -> None:
    assert result.parts is not None
    name, levels = design.outcomes
    at, parts = groups.places_of(levels), list(result.parts.values())
    tops = [part.interval.high if part.interval else part.estimate or 0.0 for part in parts]
    ax.set_ylim(0, min(1.0, 1.08 * max(*tops, *design.shares)))
    ax.bar(at, design.shares, 0.7, color=marks.PALE, gid="expected")
    for place, part in zip(at, parts, strict=True):
        marks.interval(ax, place, part.estimate, part.interval, "y")
    groups.name_groups(ax, at, levels, design.counts.tolist())
    marks.percent_ticks(ax, "y")
    words.label(ax, name, "Percentage of cases")
    level = words.interval_name(result.confidence_level)
    lines = f", each with its simultaneous {level}" if result.confidence_level else ""
    words.caption(
        f"Bars are the expected shares, and points those observed (N = {design.n:,}){lines}",
        words.answer(result),
    )


def _along_scores(ax: Axes, result: Result, design: OrderedTable) -> None:
    events, sizes = design.pooled[:, 0], design.pooled.sum(axis=1)
    order, level = np.argsort(design.scores, kind="stable"), result.confidence_level
    at, names = np.argsort(order), design.groups.levels
    ax.set_ylim(-0.03, 1.03)
    ax.plot((events / sizes)[order], color=marks.GREY, linewidth=0.9, gid="trend")
    for place, count, n in zip(at.tolist(), events.tolist(), sizes.tolist(), strict=True):
        ends = binomial.exact_interval(count, n, level, "blaker") if level else None
        marks.interval(ax, place, count / n, ends, "y")
    groups.name_groups(ax, at, names, sizes.tolist())
    marks.percent_ticks(ax, "y")
    words.label(ax, design.groups.name, f"Percentage with {design.success}")
    bars = f", each with its exact {words.interval_name(level)}" if level else ""
    words.caption(
        f"Points are the groups' rates (N = {design.n:,}), in order of score{bars}",
        words.answer(result),
    )
