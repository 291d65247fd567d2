"""A `Plan`: power against the sample size, and against the effect."""

from contextlib import suppress
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.followups.plan.result import Plan
from handful.numerics.progress import track
from handful.render import apa, numbers
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel


def panels(plan: Plan) -> list[Panel]:
    by_effect = Panel("effect", partial(_by_effect, plan=plan), 3.9)
    if plan.effect is None:
        return [by_effect]
    by_size = Panel("n", partial(_by_size, plan=plan, effect=plan.effect), 3.9)
    return [by_effect, by_size] if plan.solved_for == "effect" else [by_size, by_effect]


def _by_size(ax: Axes, plan: Plan, effect: float) -> None:
    sizes = np.linspace(2, max(2 * plan.n, 10), _steps(plan)).round().astype(int).tolist()
    _curve(ax, plan, {n: (n, effect) for n in sorted({*sizes, plan.n})}, plan.n, "o")
    marks.whole_ticks(ax, "x")
    words.label(ax, f"{'Number of' if plan.study.counted else 'n'} {_counted(plan)}")
    words.caption(f"The effect is {numbers.number(effect)}{plan.study.unit}")


def _by_effect(ax: Axes, plan: Plan) -> None:
    effects = sorted({*_effects(plan).tolist(), *([] if plan.effect is None else [plan.effect])})
    dot = "o" if plan.computation == "simulated" else ""
    _curve(ax, plan, {effect: (plan.n, effect) for effect in effects}, plan.effect, dot)
    name, unit = apa.capitalised(plan.study.effect_name), plan.study.unit
    ax.locator_params(axis="x", nbins=5)
    words.label(ax, f"{name}, in{unit}s" if unit else name)
    if plan.effect is None:
        words.caption(f"The sample size is n = {plan.n:,} {_counted(plan)}")


def _counted(plan: Plan) -> str:
    equal = len(set(plan.sizes)) == 1
    return plan.study.counted or ("in each group" if equal else "in the smallest group")


def _curve(
    ax: Axes, plan: Plan, studies: dict[float, tuple[int, float]], planned: float | None, dot: str
) -> None:
    """`studies` has the n and the effect at each place along the x axis."""
    powers = {}
    for place, study in track(studies.items(), "Power curve", len(studies)):
        with suppress(HandfulError):  # too small or too large for this method
            if place == planned and plan.power is not None:
                powers[place] = plan.power
            else:
                powers[place] = plan.power_at(*study)
    ax.plot(list(powers), list(powers.values()), color=marks.BLUE, marker=dot, ms=3, gid="power")
    ax.set_ylim(0, 1.03)
    marks.percent_ticks(ax, "y")
    words.label(ax, y="Power")
    words.caption(f"The line is the power of {apa.the(plan.method_title)}")
    if planned in powers:
        power = powers[planned]
        words.caption(f"The diamond marks the plan, with n = {plan.n:,} {_counted(plan)}")
        ax.axhline(power, **marks.GUIDE)
        ax.plot([planned, planned], [0, power], **marks.GUIDE)
        ax.plot(planned, power, "D", color=marks.INK, gid="planned", clip_on=False)
        text = f"{min(power, 0.999):.1%}{'+' if power > 0.999 else ''} at {numbers.number(planned)}"
        shift, edge = ((6, -6), "top") if power > 0.3 else ((6, 14), "bottom")
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        words.write(ax, text, (planned, power), shift, ha="left", va=edge, bbox=backing)


def _effects(plan: Plan) -> Floats:
    """From no effect to twice the planned one, or to one that this n would surely find."""
    study = plan.study
    if study.margin is not None:
        return np.linspace(*study.margin, _steps(plan))
    null = study.null or 0.0
    span = 0.0 if plan.effect is None else 2 * (plan.effect - null)
    span = span or 7 * study.scale / plan.n**0.5 * (-1 if plan.alternative == "less" else 1)
    room = 0.99 * study.largest_effect(1 if span > 0 else -1)
    return np.linspace(null, null + np.clip(span, -room, room), _steps(plan))


def _steps(plan: Plan) -> int:
    return {"formula": 60, "exact": 30, "simulated": 7}[plan.computation]
