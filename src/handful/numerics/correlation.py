"""Tests and intervals for correlations and covariances, along the last axis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Alternative, Floats, Integers, Numbers
from handful.numerics.inference import critical_value, one_sided, t_pvalue
from handful.numerics.intervals import with_z_test

NEARLY_ONE = 1 - 1e-14
"""Past this, a correlation differs from 1 only by rounding."""
_CANCELLED = 1e-4


@dataclass(frozen=True)
class CentredPair:
    """Two centred variables and their lengths. All is NaN where one is constant."""

    across: Floats
    up: Floats
    lengths: tuple[Numbers, Numbers]
    r: Numbers
    scale: Numbers  # the product of the two standard deviations

    @property
    def n(self) -> int:
        return int(self.across.shape[-1])

    @cached_property
    def x(self) -> Floats:
        """Scaled to length 1, as is `y`."""
        return np.asarray(self.across / self.lengths[0][..., None])

    @cached_property
    def y(self) -> Floats:
        return np.asarray(self.up / self.lengths[1][..., None])


def centred_pair(x: Floats, y: Floats) -> CentredPair:
    with np.errstate(invalid="ignore", over="ignore"):
        (across, x_length, x_unit), (up, y_length, y_unit) = _centred(x), _centred(y)
        scale = x_length * y_length / (x.shape[-1] - 1) * x_unit * y_unit
    r: Numbers = np.vecdot(across, up) / (x_length * y_length)
    if np.count_nonzero(perfect := abs(r) > NEARLY_ONE):
        r = np.asarray(np.where(perfect, np.sign(r), r))[()]
    return CentredPair(across, up, (x_length, y_length), r, scale)


def fisher_z(r: Numbers) -> Numbers:
    return np.arctanh(np.minimum(np.maximum(r, -NEARLY_ONE), NEARLY_ONE))


def fisher_inference(
    r: Numbers, error: Numbers, options: Options, rows: int | None = None
) -> Inference:
    """Treat Fisher's z as normal with this standard error, which may be infinite.

    Given the number of `rows`, a null of 0 has Student's test instead, as in the textbooks.
    """
    null, side = options.null and np.arctanh(options.null), options.alternative
    z, found = fisher_z(r), Inference(r)
    if options.tail:
        # An infinite error rules nothing out, even at a level whose critical value is 0.
        margin = np.inf if np.isinf(error).all() else error * critical_value(None, options.tail)
        found = Inference(r, *map(np.tanh, one_sided(z - margin, z + margin, side)))
    if rows and null == 0:
        return with_t_test(found, r, rows, side)
    return found if null is None else with_z_test(found, (z - null) / error, side)


def pearson_error(n: int) -> float:
    """Of Fisher's z, for normal data."""
    return float((n - 3) ** -0.5) if n > 3 else np.inf


def spearman_error(r: Numbers, n: int) -> Numbers:
    """Of Fisher's z (Bonett & Wright 2000)."""
    return (1 + r * r / 2) ** 0.5 * pearson_error(n)


def kendall_error(n: int) -> float:
    """Of Fisher's z (Fieller, Hartley & Pearson 1957)."""
    return float((0.437 / (n - 4)) ** 0.5) if n > 4 else np.inf


def jackknife_pearson(x: Floats, y: Floats, options: Options) -> Inference:
    """Fisher's z with the larger of its textbook and its jackknife standard error."""
    points = centred_pair(x, y)
    error = z_error_of(points.r, _without_each(points, x, y)[0])
    return fisher_inference(points.r, error, options)


def t_pearson(x: Floats, y: Floats, options: Options) -> Inference:
    n = x.shape[-1]
    return fisher_inference(centred_pair(x, y).r, pearson_error(n), options, n)


def with_t_test(found: Inference, r: Numbers, n: int, alternative: Alternative) -> Inference:
    statistic = np.sinh(fisher_z(r)) * (n - 2) ** 0.5  # r * sqrt((n - 2) / (1 - r^2))
    pvalue = t_pvalue(statistic, n - 2, alternative)
    return found._replace(pvalue=pvalue, statistic=statistic, df=n - 2)


def t_covariance(x: Floats, y: Floats, options: Options) -> Inference:
    """`t_pearson` for a covariance, which is zero exactly when r is."""
    points, n = centred_pair(x, y), x.shape[-1]
    found = _covariance(points, pearson_error(n), _without_each(points, x, y)[1], options)
    return with_t_test(found, points.r, n, options.alternative) if options.null == 0 else found


def jackknife_covariance(x: Floats, y: Floats, options: Options) -> Inference:
    """`jackknife_pearson` for a covariance, so that the two agree about a null of 0."""
    points = centred_pair(x, y)
    correlations, scales = _without_each(points, x, y)
    return _covariance(points, z_error_of(points.r, correlations), scales, options)


def _covariance(
    points: CentredPair, z_error: Numbers, scales: Floats, options: Options
) -> Inference:
    """The covariance is sinh(z) times the root of the determinant of the covariance matrix.

    For normal data those two are independent, so the variances of z and of the root's log add.
    The second is what z leaves of the jackknife variance of `scales`, or its normal value if more.
    """
    z = fisher_z(points.r)
    root = points.scale / np.cosh(z)
    unexplained = jackknife_error(scales) ** 2 - (points.r * min(pearson_error(points.n), 1)) ** 2
    log_error = np.maximum(unexplained, 1 / (points.n - 2)) ** 0.5

    def score(at: Numbers) -> Numbers:
        # Held between 0 and z, the weight keeps the score falling as `at` rises.
        weight = np.tanh(np.minimum(np.maximum(at, np.minimum(z, 0)), np.maximum(z, 0)))
        return (z - at) / np.hypot(z_error, weight * log_error)

    def limit(quantile: float) -> Numbers:
        near, far = z - quantile * z_error, z - quantile * np.hypot(z_error, points.r * log_error)
        for _ in range(40):
            middle = (near + far) / 2
            inside = abs(score(middle)) < abs(quantile)
            near, far = np.where(inside, middle, near), np.where(inside, far, middle)
        with np.errstate(over="ignore"):
            return root * np.sinh(far)

    found, side = Inference(points.r * points.scale), options.alternative
    if options.tail:
        quantile = critical_value(None, options.tail)
        low, high = (limit(quantile), limit(-quantile)) if points.n > 3 else (-np.inf, np.inf)
        found = Inference(found.estimate, *one_sided(low, high, side))
    if options.null is None:
        return found
    return with_z_test(found, score(np.arcsinh(options.null / root)), side)


def _without_each(points: CentredPair, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """With each row left out: r (0 if undefined), and the scale as a share of the whole one."""
    n = points.n
    pull = n / (n - 1)
    x_pull, y_pull = (pull**0.5 / length[..., None] for length in points.lengths)
    x_pull, y_pull = x_pull * points.across, y_pull * points.up
    across, up = 1 - x_pull * x_pull, 1 - y_pull * y_pull
    # Subtracting a row that holds nearly all the variance would leave only rounding.
    dominant = (across < _CANCELLED) | (up < _CANCELLED)
    scales = across * up
    scales[dominant] = 1.0
    np.sqrt(scales, out=scales)
    correlations = (np.asarray(points.r)[..., None] - x_pull * y_pull) / scales
    scales *= (n - 1) / (n - 2)
    if np.count_nonzero(dominant):
        *samples, rows = np.nonzero(dominant)
        kept = np.arange(n - 1) + (np.arange(n - 1) >= rows[:, None])
        index = (*(sample[:, None] for sample in samples), kept)
        rest = centred_pair(*(np.broadcast_to(values, dominant.shape)[index] for values in (x, y)))
        correlations[dominant] = np.nan_to_num(rest.r)
        scales[dominant] = np.nan_to_num(rest.scale / np.asarray(points.scale)[tuple(samples)])
    return correlations, scales


def concordance_sd(x_ties: Integers, y_ties: Integers) -> float:
    """The standard deviation of Kendall's S over all orders (Kendall 1945)."""
    n = float(x_ties.sum())
    pairs, triples = 1.0, 1.0
    for ties in (x_ties.astype(np.float64), y_ties.astype(np.float64)):
        untied = float(ties @ (n - ties))
        pairs *= untied
        triples *= float(ties @ ((n - ties) * (n + ties))) / 3 - untied
    return float(((pairs / 2 + triples / (n - 2)) / (n * (n - 1))) ** 0.5)


def z_error_of(r: Numbers, left_out: Floats) -> Numbers:
    """By the delta method from the jackknife of r: z is infinite if the other rows form a line."""
    error = jackknife_error(left_out) * np.cosh(fisher_z(r)) ** 2
    return np.maximum(error, pearson_error(left_out.shape[-1]))


def jackknife_error(values: Floats) -> Numbers:
    return ((values.shape[-1] - 1) * values.var(axis=-1)) ** 0.5


def _centred(values: Floats) -> tuple[Floats, Numbers, Numbers]:
    """The values less their mean, their length, and the unit in which both are given."""
    # Measured from the first value, a constant sample is exactly 0 and an offset costs no digits.
    scores, unit = values - values[..., :1], 1.0
    scores -= scores.mean(axis=-1, keepdims=True)
    squares = np.vecdot(scores, scores)
    if np.count_nonzero((squares > 1e-280) & (squares < 1e280)) < squares.size:
        unit = np.abs(scores).max(axis=-1)
        scores /= np.asarray(unit)[..., None]
        squares = np.vecdot(scores, scores)
    return scores, np.sqrt(squares), unit
