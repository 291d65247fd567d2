"""Lines between two methods that both have error: Deming's, and Passing and Bablok's."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import Alternative, Floats, Numbers
from handful.families.agreement.design import AgreementOptions, Ratings
from handful.numerics.correlation import jackknife_error
from handful.numerics.grid import EPSILON, on_grid
from handful.numerics.inference import critical_value, doubled_tail, one_sided, t_pvalue, t_test
from handful.numerics.slopes import all_slopes, order_statistics
from handful.resampling.quantiles import sign_quantile

MAX_PAIRED_ROWS = 5_000

_ON_A_LINE = (
    "The points lie exactly on a line, so there is no interval and no p-value. If the readings "
    "were rounded, measure more finely."
)
_UNBOUNDED = 'Too few subjects differ to bound the slope. Collect more, or use `measure="deming"`.'
_WIDENED = (
    "As some x were negative, the intercept's limits span the sign-test intervals for the median "
    "residual at both limits of the slope."
)


def deming(jackknife: bool, design: Ratings, options: AgreementOptions) -> Finding:
    _check_points(design, "A Deming line")
    n, ratio = design.n, options.error_ratio or 1.0
    x_mean, y_mean = design.x.mean(), design.y.mean()
    unit = np.abs(design.x - x_mean).max()
    x, y = (design.x - x_mean) / unit, (design.y - y_mean) / unit
    products = np.array([x * x, y * y, x * y])
    xx, yy, xy = sums = products.sum(axis=1)
    if abs(xy) <= 1e-12 * math.sqrt(xx) * math.sqrt(yy):
        raise HandfulError(f"{design.who} are uncorrelated, so no line relates them.")
    slope = float(_deming_slope(sums, ratio))
    intercept = y_mean - slope * x_mean
    said = (
        f"The error variance of {design.x_name} was taken as {ratio:g} times that of "
        f"{design.y_name}.",
    )
    if _is_straight(design, slope):
        flat = _finding(Inference(slope), Inference(intercept), design, options)
        return replace(flat, notes=(_ON_A_LINE,), procedure=said)
    if jackknife:
        with np.errstate(all="ignore"):
            slopes = _deming_slope(sums[:, None] - products * n / (n - 1), ratio)
            shifts = (slopes * x - y) * unit / (n - 1) - (slopes - slope) * x_mean
            errors = [float(jackknife_error(each)) for each in (slopes, shifts)]
        if not all(0 < error < math.inf for error in errors):
            raise HandfulError('Without one subject there is no line. Use the method "analytical".')
    else:
        unexplained = ((y - xy / xx * x) ** 2).sum() / yy
        error = abs(slope) * math.sqrt(unexplained / (xy / xx * xy / yy) / (n - 2))
        errors = [error, error * math.hypot(x_mean, unit * math.sqrt(xx / n))]
    found = t_test(slope, errors[0], n - 2, options)
    at_zero = t_test(
        intercept, errors[1], n - 2, Options(0.0, "two-sided", options.confidence_level)
    )
    finding = _finding(found, at_zero, design, options)
    return replace(finding, standard_error=errors[0], procedure=said)


def _deming_slope(sums: Floats, error_ratio: float) -> Numbers:
    """The major axis, once y is scaled to have the error of x."""
    (xx, yy, xy), scale = sums, math.sqrt(error_ratio)
    gap, cross = error_ratio * yy - xx, 2 * scale * xy
    length = np.hypot(gap, cross) + abs(gap)
    return np.where(gap > 0, length / cross, cross / length) / scale


def passing_bablok(design: Ratings, options: AgreementOptions) -> Finding:
    _check_points(design, "A Passing-Bablok line")
    if design.n > MAX_PAIRED_ROWS:
        raise HandfulError(
            f"A Passing-Bablok line is limited to {MAX_PAIRED_ROWS:,} subjects, and there are "
            f'{design.n:,}. Use `measure="deming"`.'
        )
    slopes, level = _ShiftedSlopes(design), options.confidence_level
    slope, low, high = slopes.median_and_limits(options.tail)
    if not math.isfinite(slope):
        raise HandfulError(f'"{design.x_name}" has too many tied values for a Passing-Bablok line.')
    found, at_zero = Inference(slope), Inference(_intercept(design, slope))
    if _is_straight(design, slope):
        return replace(_finding(found, at_zero, design, options), notes=(_ON_A_LINE,))
    if options.null is not None:
        found = found._replace(pvalue=slopes.pvalue(options.null, options.alternative))
    if level is None:
        return _finding(found, at_zero, design, options)
    _, least, most = slopes.median_and_limits((1 - level) / 2)
    at_zero = Inference(at_zero.estimate, *_intercept_limits(design, (most, least), level))
    found = Inference(slope, *one_sided(low, high, options.alternative), found.pvalue)
    return replace(
        _finding(found, at_zero, design, options),
        notes=(_UNBOUNDED,) if math.isinf(high - low) else (),
        procedure=(_WIDENED,) if design.x.min() < 0 else (),
    )


class _ShiftedSlopes:
    """The finite slopes between pairs of points. Those below -1 count as the steepest."""

    def __init__(self, design: Ratings) -> None:
        n, grid = design.n, on_grid(np.concatenate((design.x, design.y)))
        # On the grid, a slope of exactly 1 or -1 is not lost to rounding.
        x, y = (design.x, design.y) if grid.slack else np.split(grid.scaled.astype(np.float64), 2)
        self.slopes = slopes = all_slopes(x, y)
        if np.count_nonzero(slopes > 0) <= np.count_nonzero(slopes < 0):
            raise HandfulError(
                f"A Passing-Bablok line needs methods that rise together, and {design.who} do not."
            )
        repeats = np.unique(x + 1j * y, return_counts=True)[1]
        pairs = math.comb(n, 2) - int(repeats @ (repeats - 1)) // 2
        shift = np.count_nonzero(slopes < -1) + np.count_nonzero(slopes == -1) / 2
        self.centre = (pairs - 1) / 2 + shift
        self.sd = math.sqrt(n * (n - 1) * (2 * n + 5) / 18)

    def median_and_limits(self, tail: float | None) -> list[float]:
        half_width = round(critical_value(None, tail) * self.sd) / 2 if tail else 0
        return self._at(self.centre, self.centre - half_width, self.centre + half_width)

    def pvalue(self, null: float, alternative: Alternative) -> float:
        """Kendall's test that the limits invert. Slopes equal to the null count for it."""
        below, up_to = np.count_nonzero(self.slopes < null), np.count_nonzero(self.slopes <= null)
        # The places nearest to the null at which a limit would leave it out, halfway ones included.
        under, over = self._at(below - 0.5, up_to - 0.5)
        last, first = below - (0.5 if under < null else 1), up_to - (0.5 if over > null else 0)
        gaps = self.centre - first, last - self.centre
        greater, less = (t_pvalue((2 * gap + 0.5) / self.sd, None, "greater") for gap in gaps)
        return float(doubled_tail(greater, less, alternative))

    def _at(self, *places: float) -> list[float]:
        """Halfway between two places is their mean. Beyond the finite slopes are vertical ones."""
        whole = [end(place) for place in places for end in (math.floor, math.ceil)]
        inside = [place for place in whole if 0 <= place < len(self.slopes)]
        found = dict(zip(inside, order_statistics(self.slopes, inside), strict=True))
        values = [found.get(place, math.copysign(math.inf, place)) for place in whole]
        return [(low + high) / 2 for low, high in zip(values[::2], values[1::2], strict=True)]


def _intercept(design: Ratings, slope: float) -> float:
    return float(np.median(design.y - slope * design.x))


def _intercept_limits(design: Ratings, limits: Sequence[float], level: float) -> Sequence[float]:
    """From the slope's limits, the steeper first."""
    if design.x.min() >= 0:
        return [_intercept(design, s) if math.isfinite(s) else -s for s in limits]
    if not all(map(math.isfinite, limits)):
        return -math.inf, math.inf
    # The published limits lean on the slope alone, which says nothing where x is near zero.
    untested = Options(confidence_level=level)
    found = [sign_quantile(design.y - s * design.x, 0.5, untested) for s in limits]
    return min(each.low for each in found), max(each.high for each in found)


def _is_straight(design: Ratings, slope: float) -> bool:
    noise = 16 * EPSILON * (np.abs(design.y) + np.abs(slope * design.x)).max()
    return bool(np.ptp(design.y - slope * design.x) <= noise)


def _check_points(design: Ratings, line: str) -> None:
    design.require(3, line)
    for rater, values in zip(design.raters, design.values.T, strict=True):
        if not np.ptp(values):
            raise HandfulError(f'"{rater}" is always {values[0]:g}, so no line relates the two.')


def _finding(
    slope: Inference, intercept: Inference, design: Ratings, options: AgreementOptions
) -> Finding:
    shared = {"confidence_level": options.confidence_level, "n": design.n}
    parts = {
        "intercept": Result.of(as_finding(intercept, "t"), title="intercept", null=0.0, **shared),
        "slope": Result.of(as_finding(slope, "t"), title="slope", null=options.null, **shared),
    }
    line = f"{design.y_name} = intercept + slope * {design.x_name}"
    return as_finding(slope, "t", parts=Results.of(parts, title=line))
