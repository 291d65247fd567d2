"""Inverse prediction: the x of a new reading, where the prediction band holds that reading.

On a straight line this is Fieller's (1954) interval.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.notes import Note
from handful.core.options import Options, check_number, check_several
from handful.core.result import Finding, Interval, Result
from handful.core.results import Results
from handful.core.types import Floats
from handful.data.expression import compute
from handful.data.labels import level_position, listing
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.predictors import Factor
from handful.models.inference import ModelInference, notes_of
from handful.models.model import ModelResults
from handful.models.queries import ModelQueries
from handful.render import numbers

OUT_OF_RANGE = "out-of-range"
MAX_READINGS = 10_000

_TITLE = "Inverse prediction"
_PROCEDURE = (
    "Unknowns were read off the fit by inverting its prediction interval, which allows for the "
    "error of the new reading as well as that of the fit."
)


def invert(queries: ModelQueries, y: Any, group: object, **given: Any) -> Result | Results:
    design, frame = queries.designs[0], queries.frame
    if len(queries.designs) > 1 or not any("prediction" in m.answers for m in design.kind.methods):
        raise HandfulError(
            f"`invert` needs a prediction interval for one response, which is not given for "
            f"{design.kind.design}. Fit the standards by `curve` or a linear `fit`, without `unit`."
        )
    query, (name, factor) = queries.settle("invert", "prediction", given, ()), _predictors(frame)
    if factor is None and group is not None:
        raise HandfulError("`group` picks one of several curves, and this model has only one.")
    codes = list(range(len(factor.levels) if factor else 1))
    if factor is not None and group is not None:
        codes = [level_position(factor.levels, group, "group")]
    rows = {}
    for label, replicates in _readings(y).items():
        for code in codes:
            key = f"{factor.levels[code]}: {label}" if factor and len(codes) > 1 else label
            judge = partial(_inverse, replicates, code)
            title = f"{name} at {frame.response.name} = {np.mean(replicates):.6g}"
            rows[key] = query.result(
                design, title, judge, quantity=f"Estimated {name}", method_title=_TITLE
            )
            if rows[key].conclusion:  # so that a sentence says so too
                outside = f"{_TITLE}, outside the range of the standards"
                rows[key] = replace(rows[key], method_title=outside)
    if len(rows) == 1 and np.ndim(y) == 0 and not isinstance(y, Mapping):
        return next(iter(rows.values()))
    title = f"{name} for each reading of {frame.response.name}"
    return ModelResults.of(rows, title=title, notes=notes_of(rows.values()))


def _readings(y: Any) -> dict[str, list[float]]:
    """Each unknown's replicates, by its name or its value."""
    check = partial(check_several, check=check_number, most=MAX_READINGS)
    if isinstance(y, Mapping) and 0 < len(y) <= MAX_READINGS:
        return {str(name): check("y", values) for name, values in y.items()}
    found: dict[str, list[float]] = {}
    for place, values in enumerate(check_several("y", y, check, MAX_READINGS), 1):
        label = ", ".join(f"{value:.12g}" for value in values)
        found[f"{label} (reading {place})" if label in found else label] = values
    return found


def _predictors(frame: ModelFrame) -> tuple[str, Factor | None]:
    """The one column of numbers, and any one factor."""
    factors = list(frame.terms.factors.values())
    names = [name for name in frame.terms.sources if name not in frame.terms.factors]
    if len(names) != 1 or len(factors) > 1 or frame.table.kind(names[0]) != "number":
        raise HandfulError(
            "`invert` needs one column of numbers to solve for, with at most one of groups. This "
            f"model has {listing(frame.terms.sources) or 'none'}."
        )
    return names[0], factors[0] if factors else None


@dataclass(frozen=True)
class _Calibration:
    """The fit and its band along one group's x, for the mean of `count` new readings."""

    inference: ModelInference
    options: Options
    code: int
    count: int

    def at(self, x: Floats) -> Floats:
        """Rows for the fit and each edge of the band; NaN where the model has no value."""
        fit, found = self.inference.fit, np.full((3, len(x)), np.nan)
        terms = fit.design.frame.terms
        with np.errstate(all="ignore"):
            values = {
                name: np.full(len(x), self.code)
                if isinstance(part, Factor)
                else compute(part.component.node, lambda _: x)
                for name, part in terms.predictors.items()
            }
            rows = terms.matrix(values, len(x))
            rows = rows[usable := np.isfinite(rows).all(axis=1) & fit.defined(rows)]
            fitted = fit.link_values(rows, fit.parameters[None])[0, :, 0]
            own, mean = (
                (np.hstack(band(rows, self.options, False)[:2]).T - fitted) ** 2
                for band in (self.inference.prediction_band, self.inference.band)
            )
            below, above = np.sqrt(own if self.count == 1 else mean + (own - mean) / self.count)
        found[:, usable] = fitted, fitted - below, fitted + above
        return found

    def crossing(self, row: int, y: float, low: float, high: float) -> float:
        """Where that row passes `y`, between two values that it does."""
        for _ in range(6):
            x = np.linspace(low, high, 65)
            above = self.at(x)[row] > y
            place = int((above != above[0]).argmax()) or 64
            low, high = x[place - 1], x[place]
        return float(low + high) / 2


def _inverse(
    replicates: list[float], code: int, inference: ModelInference, options: Options
) -> Finding:
    frame, y = inference.fit.design.frame, float(np.mean(replicates))
    name, factor = _predictors(frame)
    standards = frame.table.numbers(name)[frame.keep]
    standards = standards[frame.values[factor.name] == code] if factor else standards
    least, most = float(standards.min()), float(standards.max())
    asked = replace(options, confidence_level=options.confidence_level or 0.95)
    line, x = _Calibration(inference, asked, code, len(replicates)), _grid(standards)
    curves = line.at(x)
    x, curves = x[known := np.isfinite(curves[0])], curves[:, known]
    passes = np.flatnonzero(np.diff(curves[0] > y))
    distances = np.maximum(np.maximum(least - x[passes + 1], x[passes] - most), 0)
    estimate, notes = None, []
    if (within := (x[passes] >= least) & (x[passes + 1] <= most)).sum() > 1:
        notes.append(
            f"The curve turns back, and passes {y:g} at more than one {name}. Dilute the sample "
            "and read it again, or fit only the part of the curve that runs one way."
        )
    elif len(passes):
        at = passes[(distances - within).argmin()]
        estimate = line.crossing(0, y, x[at], x[at + 1])
        place = np.searchsorted(x, estimate)
        x, curves = np.insert(x, place, estimate), np.insert(curves, place, y, axis=1)
    slack = 1e-9 * (most - least)
    outside = not notes and (estimate is None or not least - slack <= estimate <= most + slack)
    interval = _interval(line, x, curves, y, (least, most), estimate)
    if outside:
        found = "no value gives it" if estimate is None else "its value is an extrapolation"
        text = (
            f"The reading {y:g} is outside the range of the standards ({name} "
            f"{numbers.span(least, most)}), and {found}. Dilute or concentrate the sample, or "
            "extend the standards."
        )
        notes.append(Note(text, OUT_OF_RANGE))
    elif interval is not None and math.isinf(interval.high - interval.low):
        notes.append(
            f"The curve is too flat at {y:g} to bound {name}. Read it where it is steeper."
        )
    return Finding(
        estimate=estimate,
        interval=None if options.confidence_level is None else interval,
        conclusion="out of range" if outside else None,
        details={"reading": y, "replicates": len(replicates), "out_of_range": outside},
        notes=tuple(notes),
        procedure=(_PROCEDURE,),
        sources=("Fieller 1954",),
    )


def _grid(standards: Floats) -> Floats:
    """Fine among the standards, and in growing steps far beyond them and towards 0."""
    levels = np.unique(standards)
    among = np.interp(np.linspace(0, len(levels) - 1, 200), np.arange(len(levels)), levels)
    beyond = (np.ptp(levels) or 1.0) * np.geomspace(1e-3, 1e9, 100)
    small = np.abs(levels[levels != 0]).min(initial=np.inf) * np.geomspace(1e-12, 1, 60)
    every = np.concatenate([among, levels[0] - beyond, levels[-1] + beyond, small, [0.0]])
    return np.unique(every[np.isfinite(every)])


def _interval(
    line: _Calibration,
    x: Floats,
    curves: Floats,
    y: float,
    standards: tuple[float, float],
    estimate: float | None,
) -> Interval | None:
    """The stretch where the band holds the reading, with any other among the standards."""
    held = ~((curves[1] > y) | (curves[2] < y))
    wanted = np.flatnonzero(held & (((x >= standards[0]) & (x <= standards[1])) | (x == estimate)))
    if not len(wanted):
        return None
    below, above = np.flatnonzero(~held[: wanted[0]]), np.flatnonzero(~held[wanted[-1] :])

    def edge(outer: int, inner: int) -> float:
        return line.crossing(1 if curves[1, outer] > y else 2, y, x[outer], x[inner])

    bottom = 0.0 if 0 <= x[0] <= 1e-9 * standards[1] else -math.inf
    return Interval(
        edge(below[-1], below[-1] + 1) if len(below) else bottom,
        edge(wanted[-1] + above[0], wanted[-1] + above[0] - 1) if len(above) else math.inf,
    )
