"""Kaplan-Meier curves, with marks for censoring and the numbers at risk beneath."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.survival.design import Lifetimes
from handful.families.survival.kaplan_meier import Curve
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel
from handful.render.drawing.groups import places_of
from handful.render.result.figure import with_diagnostics

_LINE = 12  # points
_MAX_KEYS_BELOW = 4
_MAX_BAND_TIMES = 2000


def panels(result: Result) -> list[Panel]:
    design = design_of(result, Lifetimes)
    drawing = partial(_survival, result=result, design=design)
    return with_diagnostics(result, curves_panel("curves", drawing, len(design.labels)))


def curves_panel(name: str, drawing: "partial[None]", count: int) -> Panel:
    key_lines = 4 + 2 * (count > 2) if 1 < count <= _MAX_KEYS_BELOW else 0
    width = 5.5 if count > _MAX_KEYS_BELOW else 4.6 if count > 1 else 4.0
    return Panel(name, drawing, width, 3.2 + (count + 1 + key_lines) * _LINE / 72)


def _survival(ax: Axes, result: Result, design: Lifetimes) -> None:
    shown = np.argsort(places_of(design.labels, design.control))
    labels, curves = [design.labels[at] for at in shown], [design.curves[at] for at in shown]
    draw_curves(ax, curves, labels, design.outcome, design.factor or "")
    if len(curves) == 1 and result.confidence_level and len(curves[0].times) <= _MAX_BAND_TIMES:
        _band(ax, curves[0], result.confidence_level)
    words.caption(f"The event is {design.event}" if design.event else "", words.answer(result))


def draw_curves(
    ax: Axes, curves: Sequence[Curve], labels: Sequence[str], outcome: str, heading: str
) -> None:
    for at, curve in enumerate(curves):
        look, cut = marks.style(at), curve.censored > 0
        ax.step(
            np.append(0, curve.times),
            np.append(1, curve.survival),
            where="post",
            color=look.colour,
            linestyle=look.dashes,
            linewidth=1.5,
            gid="curve",
        )
        ax.plot(curve.times[cut], curve.survival[cut], "|", color=look.colour, ms=7, gid="censored")
    end = max(float(curve.times[-1]) for curve in curves) or 1.0
    ax.set(xlim=(0, 1.04 * end), ylim=(-0.02, 1.03))
    marks.percent_ticks(ax, "y")
    nice = ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end)
    ax.set_xticks(ticks := np.array([tick for tick in nice if 0 <= tick <= 1.04 * end]))
    words.label(ax, outcome, "Without the event")
    if len(curves) > 1:
        keys = [marks.style(at)._replace(marker="").key(line=True) for at in range(len(curves))]
        below = (4.3 + len(curves)) * _LINE  # under the numbers at risk: time needs the width
        entries = list(zip(keys, labels, strict=True))
        words.legend(ax, entries, heading, below if len(curves) <= _MAX_KEYS_BELOW else None)
    _numbers_at_risk(ax, curves, labels if len(curves) > 1 else [""], ticks)
    sizes = ", ".join(f"{curve.n:,}" for curve in curves)
    words.caption(f"Steps are Kaplan-Meier estimates (n = {sizes}), and ticks mark censored times")


def _numbers_at_risk(
    ax: Axes, curves: Sequence[Curve], labels: Sequence[str], ticks: np.ndarray
) -> None:
    below = partial(words.write, ax, xycoords=("data", "axes fraction"), annotation_clip=False)
    below("Number at risk", (0, 0), (-4, -3.7 * _LINE), ha="left")
    for at, (curve, name) in enumerate(zip(curves, words.all_fitted(labels, 14, 1), strict=True)):
        colour, depth = marks.style(at).colour, -(4.8 + at) * _LINE
        below(name, (0, 0), (-14, depth), ha="right", color=colour)
        for tick, count in zip(ticks.tolist(), curve.n_at_risk(ticks).tolist(), strict=True):
            below(f"{count:,}", (tick, 0), (0, depth), color=colour, gid="at risk")


def _band(ax: Axes, curve: Curve, level: float) -> None:
    times, (lower, upper) = np.append(0.0, curve.times), curve.beta_steps()
    low = [beta.quantile((1 - level) / 2) for beta in lower]
    high = [beta.quantile((1 + level) / 2) for beta in upper]
    ax.fill_between(times, low, high, step="post", color=marks.BLUE, alpha=0.15, linewidth=0)
    words.caption(f"The band is the pointwise {words.interval_name(level)} by beta products")
