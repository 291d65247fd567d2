"""The bootstrap of whole rows, for each measure of association."""

from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats, Integers
from handful.families.correlation.design import Points
from handful.families.correlation.formulas import check_points, ranked
from handful.numerics.correlation import centred_pair, fisher_z
from handful.numerics.draws import require_affordable
from handful.resampling.bootstrap.findings import Subject, bootstrap_finding
from handful.resampling.bootstrap.rows import tallies
from handful.resampling.bootstrap.rules import RESAMPLES, Expansion
from handful.resampling.bootstrap.statistic import RowStatistic, row_draws

MAX_KENDALL_ROWS = 3_000
_STEPS_PER_ROW = 10
_VALUES_PER_PIECE = 50_000


def covariance_of(x: Floats, y: Floats) -> RowStatistic:
    def statistic(rows: Integers) -> tuple[Floats, Floats]:
        points = centred_pair(x[rows], y[rows])
        influence = points.x * points.y - points.r[:, None] / points.n
        error = np.sqrt(np.vecdot(influence, influence))
        return np.nan_to_num(points.r * points.scale), np.nan_to_num(error * points.scale)

    return statistic


def spearman_of(x: Integers, y: Integers) -> RowStatistic:
    """`x` and `y` are whole numbers from 0 up, in the order of the values."""

    def ranks(levels: Integers, size: int) -> Floats:
        counts = tallies(levels, size)
        return np.take_along_axis(counts.cumsum(axis=1) - counts / 2, levels, axis=1)

    return lambda rows: _z_with_error(ranks(x[rows], x.max() + 1), ranks(y[rows], y.max() + 1))


def kendall_of(x: Integers, y: Integers) -> RowStatistic:
    """`x` and `y` are as for `spearman_of`."""
    agreement = (np.sign(x[:, None] - x) * np.sign(y[:, None] - y)).astype(np.float32)

    def statistic(rows: Integers) -> tuple[Floats, Floats]:
        n, weights = rows.shape[1], tallies(rows, len(x))
        scores = (weights.astype(np.float32) @ agreement).astype(np.float64)  # small whole numbers
        across, up = (n * n - (tallies(v[rows], v.max() + 1) ** 2).sum(axis=1) for v in (x, y))
        total = np.vecdot(scores, weights)
        spread = np.vecdot((scores - total[:, None] / n) ** 2, weights)
        with np.errstate(invalid="ignore"):
            pairs = np.sqrt(across * up.astype(np.float64))
            z = fisher_z(total / pairs)
            return z, 2 * np.sqrt(spread) / pairs * _stretch(z)

    return statistic


def _z_with_error(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    points = centred_pair(x, y)
    influence = points.x * points.y - points.r[:, None] / 2 * (points.x**2 + points.y**2)
    z = fisher_z(points.r)
    return z, np.sqrt(np.vecdot(influence, influence)) * _stretch(z)


def _stretch(z: Floats) -> Floats:
    """How fast z changes with r; 0 for a perfect correlation, which shows no spread."""
    return np.where(abs(z) < fisher_z(1.0), np.cosh(z) ** 2, 0.0)


def bootstrap(measure: str, method: str, design: Points, options: Options) -> Finding:
    covariance = measure == "covariance"
    check_points(design, options, bounded=not covariance)
    n, n_resamples = design.n, options.n_resamples or RESAMPLES
    require_affordable(n_resamples + n * (method == "bootstrap-bca"), n * _STEPS_PER_ROW)
    # In simulations, studentizing helps a covariance, and the widened BCa suits correlations.
    studentize = method == "bootstrap-t" or (covariance and method == "bootstrap")
    # Kendall's table of pairs is read once for each piece, so pieces must not be too small.
    per_piece = _VALUES_PER_PIECE // (min(n, 200) if n <= MAX_KENDALL_ROWS else n)
    statistic = _statistic(measure, design, options)
    draws = row_draws(statistic, np.arange(n), [n], options, per_piece, threads=n > 100)
    draws = replace(
        draws, expansion=Expansion.of(n, 2), errors=draws.errors if studentize else None
    )
    better = "jackknife" if measure in ("pearson", "covariance") else "permutation"
    subject = Subject("Covariance" if covariance else "Correlation", n, "row", better)
    if covariance:
        return bootstrap_finding(draws, method, options, subject)
    return bootstrap_finding(draws, method, options, subject, onto=np.arctanh, back=_correlation)


def _statistic(measure: str, design: Points, options: Options) -> RowStatistic:
    order = np.lexsort((design.y, design.x))  # so that the order of the rows changes nothing
    if measure == "pearson":
        across, up = design.x[order], design.y[order]
        return lambda rows: _z_with_error(across[rows], up[rows])
    if measure == "covariance":
        return covariance_of(design.x[order], design.y[order])
    x, y = (np.unique(v.ranks[order], return_inverse=True)[1] for v in ranked(design, options))
    if measure == "spearman":
        return spearman_of(x, y)
    if design.n > MAX_KENDALL_ROWS:
        raise HandfulError(
            f"The bootstrap of Kendall's tau takes at most {MAX_KENDALL_ROWS:,} rows. "
            "Leave out `method`: the formula is accurate with this many."
        )
    return kendall_of(x, y)


def _correlation(z: Floats) -> Floats:
    return np.where(abs(z) >= fisher_z(1.0), np.sign(z), np.tanh(z))
