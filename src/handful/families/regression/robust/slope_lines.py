"""Lines from the slopes between pairs of rows: Theil and Sen's median, and their mean."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from handful.core import registry
from handful.core.errors import HandfulError
from handful.core.notes import holding_null
from handful.core.options import Options, check_number
from handful.core.result import Finding, Interval, Result
from handful.core.results import Results
from handful.core.types import Booleans, Floats
from handful.data.modelling.frame import ModelFrame
from handful.families.regression.robust import lines, slopes
from handful.families.regression.robust.fits import from_median, median_scale
from handful.families.regression.robust.lines import LineFit
from handful.families.regression.robust.slopes import PointPairs
from handful.models.design import Estimand, ModelDesign
from handful.models.kinds import plain_finding
from handful.models.linear import least_squares
from handful.numerics.ranks import run_lengths
from handful.numerics.slopes import all_slopes, order_statistics

MAX_FOR_MEDIAN = 10_000
MAX_FOR_MEAN = 3_000
_MAX_COUNTED = 500
MAX_LISTED = 30  # rows; past this a table of slopes is too long to read

_UNBOUNDED = "There are too few rows to rule out even a huge slope. Add rows, or lower the level."
_BIASED = (
    "Slopes that are left out after seeing them bias the mean, and the interval does not allow for "
    'that. Give the reason, or set `model` to "theil-sen", which needs none.'
)
_PAIR = re.compile(r"(\d+)\s*[-:,]\s*(\d+)")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TheilSenLine(LineFit):
    x: Floats
    y: Floats
    """Both less their medians."""
    limits: dict[float, Interval | None]
    """Sen's interval as it was fitted, by the probability beyond each end."""


def fit_theil_sen(design: ModelDesign) -> TheilSenLine:
    x, y = lines.line_values(design, "theil-sen", MAX_FOR_MEDIAN)
    (across, x_origin), (up, y_origin) = from_median(x), from_median(y)
    slope, interval = _median_slope(across, up, design.options)
    residuals = up - slope * across
    level = float(np.median(residuals))
    residuals -= level
    residuals[np.abs(residuals) <= 1e-11 * np.abs(up)] = 0.0
    return TheilSenLine(
        design,
        np.array([y_origin + level - slope * x_origin, slope]),
        rule=partial(slopes.refit_theil_sen, x, y),
        height_error=median_scale(residuals) / len(x) ** 0.5,
        x=across,
        y=up,
        limits={lines.tail_of(design.options): interval},
    )


def by_sen(counted: bool, line: TheilSenLine, options: Options) -> list[Finding]:
    interval, slope = None, float(line.parameters[1])
    if options.confidence_level is not None:
        known = line.limits.get(lines.tail_of(options))
        interval = known or _median_slope(line.x, line.y, options)[1]
    tested = _kendall(line.x, line.y, counted, options)
    notes = tested.notes or ((_UNBOUNDED,) if interval and math.isinf(interval.low) else ())
    return [holding_null(replace(tested, estimate=slope, interval=interval, notes=notes), options)]


def is_countable(estimand: Estimand) -> bool:
    return estimand.n <= _MAX_COUNTED


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MeanSlopeLine(LineFit):
    weights: Floats
    """On y, for the intercept and for the slope."""


def fit_mean_slope(design: ModelDesign) -> MeanSlopeLine:
    frame, through, exclude = design.frame, design.options.through, design.options.exclude
    x, y = lines.line_values(design, "mean-slope", MAX_FOR_MEAN)
    pairs, numbers = slopes.pairs_of(x, y), frame.rows.tolist()
    used = ~_excluded(pairs, numbers, exclude)
    if not used.any():
        raise HandfulError("`exclude` leaves no pair of rows to give a slope.")
    slope = float(pairs.slopes[used].mean())
    weights = slopes.mean_slope_weights(pairs, used, len(x))
    point, anchors = _anchor(frame, x, y, numbers, through)
    listed = {"slopes": _table(pairs, used, numbers)} if frame.n <= MAX_LISTED else {}
    fixed = None if through is None else point
    return MeanSlopeLine(
        design,
        np.array([point[1] - slope * point[0], slope]),
        rule=partial(slopes.refit_mean_slope, x, y, used, fixed),
        details={"slopes_used": int(used.sum()), **listed},
        cautions=() if used.all() else (_BIASED,),
        weights=np.array([anchors - point[0] * weights, weights]),
    )


def by_weights(line: MeanSlopeLine, options: Options) -> list[Finding]:
    """Weighted sums of y, judged by the variance about the least-squares line."""
    squares = least_squares(line.design.basis, line.design.response.values)
    if squares.obstacle:
        return lines.without_intervals(line.parameters, squares.df < 1)
    errors = squares.residual_sd * np.linalg.norm(line.weights, axis=1)
    each = zip(line.parameters.tolist(), errors.tolist(), strict=True)
    return [lines.t_finding(estimate, error, squares.df, options) for estimate, error in each]


def _median_slope(x: Floats, y: Floats, options: Options) -> tuple[float, Interval | None]:
    """With both ends of the interval, even for a one-sided question."""
    every, rank = all_slopes(x, y), 0
    if options.confidence_level is not None:
        rank = slopes.sen_rank(run_lengths(np.sort(x)), lines.tail_of(options))
    count = len(every)
    places = [(count - 1) // 2, count // 2, *([rank - 1, count - rank] if rank else [])]
    below, above, *ends = order_statistics(every, places)
    interval = Interval(*(ends or (-math.inf, math.inf)))
    return (below + above) / 2, None if options.confidence_level is None else interval


def _kendall(x: Floats, y: Floats, counted: bool, options: Options) -> Finding:
    """Sen's test: at the true slope, what is left of y has nothing to do with x."""
    rest = y - (options.null or 0.0) * x
    if len(x) < 3 or np.ptp(rest) <= 1e-13 * np.abs(y).max():
        return Finding(pvalue=1.0) if len(x) > 2 else Finding()
    found = registry.verb("correlate").function(
        x,
        rest,
        measure="kendall",
        method="permutation" if counted else "z",
        alternative=options.alternative,
        confidence_level=None,
        exact=options.exact,
        n_resamples=options.n_resamples,
        rng=options.seed,
    )
    tau = {"statistic": found.estimate, "statistic_name": "Kendall's tau"}
    return replace(plain_finding(found), **tau, quantity=None, sources=(), procedure=())


def _excluded(pairs: PointPairs, numbers: list[int], exclude: Any) -> Booleans:
    excluded = np.zeros(len(pairs.slopes), bool)
    several = isinstance(exclude, Sequence) and not isinstance(exclude, str)
    if several and exclude and all(isinstance(item, Real) for item in exclude):
        several = False  # a single pair, as (2, 3)
    for item in exclude if several else [] if exclude is None else [exclude]:
        text = "-".join(map(str, item)) if isinstance(item, list | tuple) else str(item).strip()
        if text.lower() in ("negative", "positive"):
            excluded |= pairs.slopes < 0 if text.lower() == "negative" else pairs.slopes > 0
        elif (found := _PAIR.fullmatch(text)) and found[1] != found[2]:
            first, second = sorted(_place(int(row), numbers, "exclude") for row in found.groups())
            excluded |= (pairs.first == first) & (pairs.second == second)
        else:
            raise HandfulError(
                f'`exclude` takes pairs of rows such as "{numbers[0]}-{numbers[-1]}", "negative" '
                f'or "positive"; got "{text[:60]}".'
            )
    return excluded


def _anchor(
    frame: ModelFrame, x: Floats, y: Floats, numbers: list[int], through: Any
) -> tuple[tuple[float, float], Floats]:
    """The point that the line passes through, and its height as a weighted sum of y."""
    if through is None:
        return (float(x.mean()), float(y.mean())), np.full(len(x), 1 / len(x))
    parts = list(through) if np.ndim(through) else [through]
    if len(parts) == 1 and isinstance(parts[0], str):
        parts = _typed(parts[0], frame)
    values = [check_number("through", part) for part in parts]
    if len(values) == 2:
        return (values[0], values[1]), np.zeros(len(x))
    if len(values) != 1:
        raise HandfulError("`through` is a row's number or label, or a point x,y.")
    row = _place(values[0], numbers, "through")
    return (float(x[row]), float(y[row])), np.eye(1, len(x), row)[0]


def _typed(text: str, frame: ModelFrame) -> list[Any]:
    """Numbers in a text, or the number of the row that it labels."""
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        labelled = [column.labels for column in frame.table.columns if column.kind == "label"]
    rows = {
        frame.table.row_numbers[row]
        for labels in labelled
        for code, level in enumerate(labels.levels)
        if level.casefold() == text.strip().casefold()
        for row in np.flatnonzero(labels.codes == code).tolist()
    }
    if len(rows) != 1:
        raise HandfulError(
            f'`through` is "{text[:60]}", which labels {len(rows) or "no"} rows. '
            "Give one row's number or label, or a point x,y."
        )
    return list(rows)


def _place(number: float, numbers: list[int], option: str) -> int:
    if number not in numbers:
        raise HandfulError(
            f"`{option}` names row {number:g}, which is not in use. The rows run from "
            f"{numbers[0]} to {numbers[-1]}; in a file they are numbered as a spreadsheet shows."
        )
    return numbers.index(int(number))


def _table(pairs: PointPairs, used: Booleans, numbers: list[int]) -> Results:
    names = [f"{numbers[i]}-{numbers[j]}" for i, j in zip(pairs.first, pairs.second, strict=True)]
    columns = {
        "estimate": pairs.slopes,
        "conclusion": [None if kept else "left out" for kept in used],
    }
    template = Result(quantity="Slope", alternative=None)
    return Results(names=names, template=template, columns=columns, title="Slopes between rows")
