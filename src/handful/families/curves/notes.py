"""What to tell a reader whose data do not settle the curve."""

import math
from collections.abc import Sequence

import numpy as np

from handful.core.notes import Note
from handful.core.options import in_series
from handful.core.result import Finding
from handful.core.types import Floats
from handful.families.curves.equation import Equation
from handful.families.curves.fit import CurveFit, PooledFit, trend_signs
from handful.families.curves.parameters import Quantity

UNBOUNDED = "unbounded"


def open_notes(fit: CurveFit, rows: Sequence[Finding], alternative: str) -> list[str]:
    """For each curve, the parameters that are unbounded and the doses that would settle them."""
    sides = [_open_sides(*pair, alternative) for pair in zip(fit.quantities, rows, strict=True)]
    if not any(map(any, sides)):
        return []
    notes: list[str] = []
    for group, label in enumerate(fit.layout.groups):
        opened = {
            quantity.parameter: ends
            for quantity, ends in zip(fit.quantities, sides, strict=True)
            if not quantity.comparison and (quantity.group or 0) == group and any(ends)
        }
        if opened:
            whose = f' of "{label}"' if label else ""
            notes.append(f"{in_series(opened)}{whose}. {_advice(fit, group, opened)}")
    if not notes:
        names = [q.name for q, ends in zip(fit.quantities, sides, strict=True) if any(ends)]
        notes.append(f"{in_series(names)}. Add doses.")
    return [Note(f"The data do not bound {rest}", UNBOUNDED) for rest in notes]


def _open_sides(quantity: Quantity, row: Finding, alternative: str) -> tuple[bool, bool]:
    """Whether the data set no lower, and no upper, limit to the quantity's size."""
    ends = [-math.inf, math.inf] if row.estimate is None else [row.estimate] * 2
    ran_off = row.estimate is not None and (math.isinf(row.estimate) or row.estimate == 0)
    if row.interval is not None and not (ran_off and row.standard_error is None):
        ends[0] = ends[0] if alternative == "less" else row.interval.low
        ends[1] = ends[1] if alternative == "greater" else row.interval.high
    low, high = sorted(quantity.sign * end for end in ends)
    return low <= (0 if quantity.logged else -math.inf), high == math.inf


def _advice(fit: CurveFit, group: int, opened: dict[str, tuple[bool, bool]]) -> str:
    layout, shape = fit.layout, fit.layout.shape
    x = np.unique(fit.data.x[fit.data.groups == group, 0])
    name = next(iter(fit.design.frame.terms.predictors))
    noun = "doses" if shape.lowest == 0 else f"readings with {name}"
    beyond = f"{noun} outside {_rounded(x[0])} to {_rounded(x[-1])}"
    if isinstance(shape, Equation):
        return (
            f"Add {beyond}, hold a parameter with `fixed`, or check `start` and whether two "
            "parameters do the same job."
        )
    if isinstance(fit, PooledFit) and fit.could_be_flat[group]:
        return f"No response at all fits about as well. Try {beyond}, or more replicates."
    # The plateaus of a falling curve change ends.
    turned = {"below": "above", "above": "below"} if layout.signs[group] < 0 else {}
    wanted = {
        turned.get(way, way) if parameter in shape.linear else way
        for parameter, ends in opened.items()
        for way, end in zip(shape.advice.get(parameter, ()), ends, strict=False)
        if end
    }
    if "beyond" in wanted and not wanted & {"below", "above"}:
        wanted |= {"below", "above"}
    least = x[x > 0][0] if shape.lowest == 0 and (x > 0).any() else x[0]
    places = {"below": f"below {_rounded(least)}", "above": f"above {_rounded(x[-1])}"}
    if wanted & {"between", "early"} and len(x) > 1:
        at = _steepest(fit, group, x) if "between" in wanted else 0
        places["between"] = f"between {_rounded(x[at])} and {_rounded(x[at + 1])}"
        wanted.add("between" if x[at] or shape.lowest else "below")
    where = in_series([text for way, text in places.items() if way in wanted] or ["further out"])
    plateaus = [parameter for parameter in opened if parameter in shape.linear]
    other = f"{in_series(plateaus, 'or')} is known" if plateaus else "a parameter is known"
    return f"Add {noun} {where}; or if {other}, hold it with `fixed`."


def _steepest(fit: CurveFit, group: int, x: Floats) -> int:
    groups = np.full(len(x), group)
    fitted = fit.layout.evaluate(x[:, None], groups, fit.parameters[None])[0][0]
    return int(np.abs(np.diff(fitted)).argmax())


def shape_notes(fit: CurveFit) -> list[str]:
    """A fixed slope of the wrong sign turns the plateaus round."""
    layout, fixed = fit.layout, fit.layout.specification.fixed
    if layout.shape.signed is None or layout.shape.signed not in fixed:
        return []
    if (trend_signs(layout.specification, fit.data, len(layout.groups)) == layout.signs).any():
        return []
    value = fixed[layout.shape.signed]
    return [
        f"The response {'falls' if value > 0 else 'rises'}, yet {layout.shape.signed} is fixed at "
        f"{value:g}, which turns the curve's ends round. Fix it at {-value:g}."
    ]


def _rounded(value: float) -> str:
    return f"{float(f'{value:.4g}'):g}"
