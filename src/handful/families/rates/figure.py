"""Each subject's own rate, with the group's rate and its interval."""

import numpy as np
from matplotlib.axes import Axes

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.question import design_of
from handful.core.result import Result
from handful.families.rates.design import Rates
from handful.families.rates.dispersion import widened
from handful.render.drawing import forest, groups, marks, words
from handful.render.drawing.canvas import Panel, asked
from handful.render.result.figure import data_panels


def panels(result: Result) -> list[Panel]:
    design = design_of(result, Rates)
    width = groups.width_of(design.labels) + (len(design.labels) == 2)
    return data_panels(_rates, result, design, width)


def _rates(ax: Axes, result: Result, design: Rates) -> None:
    if asked("error_bars").error_bars not in (None, "ci"):
        raise HandfulError('A rate\'s bars are its interval. Give `error_bars` as "ci".')
    at = groups.places_of(design.labels, design.control)
    rates = [events / times for events, times in zip(design.events, design.exposures, strict=True)]
    log = groups.is_log(rates)
    heights = np.array([_with_limits(result, design.only([g])) for g in range(len(at))]).T
    if design.has_subjects:
        groups.points(ax, groups.swarms(ax, at, rates, log), rates)
        groups.name_groups(ax, at, design.labels, design.sizes)
        words.caption(f"Points are each subject's own rate ({groups.sizes_text(design.sizes)})")
    else:
        order = np.argsort(at)
        ax.set_xlim(-0.6, len(at) - 0.4)
        counts = [f"{design.totals[group][0]:,} events" for group in order]
        names = [design.labels[group] if design.contrasts else "" for group in order]
        words.name_columns(ax, names, below=counts)
    groups.bars(ax, at, heights)
    interval = words.interval_name(result.confidence_level or 0.95)
    words.caption(f"Bars show events over exposure, with its {interval}")
    if log:
        marks.log_scale(ax, "y", marks.limits([*heights.ravel(), *np.concatenate(rates)], True))
    else:
        ax.update_datalim([(0, 0)])
    words.label(ax, design.factor, f"{design.outcome} {design.unit}")
    if not design.contrasts and result.null is not None:
        marks.level_line(ax, result.null, "null", "--")
    pairs = result.parts.values() if result.parts else [result]
    groups.brackets(
        ax, [(at[i], at[j], r) for (i, j), r in zip(design.contrasts, pairs, strict=False)]
    )
    if len(at) == 2 and result.estimate is not None:
        forest.effect_axis(ax, result)
    else:
        words.caption(words.answer(result))


def _with_limits(result: Result, group: Rates) -> tuple[float, float, float]:
    """By the result's own method, or where that has no interval, by the default."""
    events, exposure = group.totals[0]
    options = Options(confidence_level=result.confidence_level or 0.95)
    assert result.question is not None
    try:
        found = result.question.verb.pose(group, None, result.method, options).find().interval
    except HandfulError:
        found = None
    low, high = found or widened(group, options)[1:3]
    return events / exposure, float(low), float(high)
