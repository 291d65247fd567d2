"""Large-sample formulas for a table of counts, and for a stack of them.

Each table of a stack has cases in two or more rows and columns. Of the formulas for stacks, all
but `GeneralAssociation` take 2 x 2 tables.
"""

import math

import numpy as np
from scipy import special

from handful.core.method import Inference
from handful.core.types import Floats, Integers
from handful.exact.counts.conditional import Strata
from handful.exact.counts.fourfold import ratio


def expected_counts(counts: Integers) -> Floats:
    """Row total times column total over the grand total, for one table or a stack of them."""
    rows = counts.sum(axis=-1, keepdims=True, dtype=float)
    expected: Floats = rows * counts.sum(axis=-2, keepdims=True) / rows.sum(axis=-2, keepdims=True)
    return expected


def least_expected(table: Integers) -> float:
    return float(expected_counts(table).min())


def contributions(counts: Integers) -> Floats:
    """Each cell's part of chi-squared. A cell of an empty row or column has none."""
    expected = expected_counts(counts)
    return (counts - expected) ** 2 / np.maximum(expected, 1e-300)


def cramer_v(chi_squared: float, counts: Integers) -> float:
    """Chi-squared as a share of its greatest possible value, square-rooted: from 0 to 1."""
    most = int(counts.sum()) * (min(counts.shape) - 1)
    return min(1.0, math.sqrt(chi_squared / most))


def chi_squared_test(counts: Integers) -> Inference:
    """Pearson (1900)."""
    df = math.prod(size - 1 for size in counts.shape)
    return chi_squared_inference(float(contributions(counts).sum()), df)


def chi_squared_inference(statistic: float, df: int) -> Inference:
    return Inference(None, pvalue=float(special.chdtrc(df, statistic)), statistic=statistic, df=df)


def mantel_haenszel_ratio(tables: Integers) -> float:
    """The common odds ratio of Mantel & Haenszel (1959). It may be 0 or infinite."""
    a, b, c, d = tables.reshape(-1, 4).T.astype(float)
    n = a + b + c + d
    return ratio(float(np.sum(a * d / n)), float(np.sum(b * c / n))) or 0.0


def mantel_haenszel_error(tables: Integers) -> float:
    """The standard error of the log of a finite, non-zero ratio (Robins, Breslow & Greenland)."""
    a, b, c, d = tables.reshape(-1, 4).T.astype(float)
    n = a + b + c + d
    main, cross = a * d / n, b * c / n
    weights = main / main.sum() + cross / cross.sum()
    return math.sqrt(weights @ (((a + d) / main.sum() + (b + c) / cross.sum()) / n) / 2)


def mantel_haenszel_score(tables: Integers) -> float:
    """The z whose square is the Cochran-Mantel-Haenszel statistic, uncorrected."""
    a, b, c, d = tables.reshape(-1, 4).T.astype(float)
    n = a + b + c + d
    variance = (a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1))
    return float(np.sum((a * d - b * c) / n) / math.sqrt(variance.sum()))


def breslow_day_test(tables: Integers) -> Inference:
    """Whether the strata share one odds ratio, with Tarone's correction. It must be finite."""
    common = mantel_haenszel_ratio(tables)
    fitted, variances = Strata(tables).fitted(math.log(common))
    gaps = tables[:, 0, 0] - fitted
    statistic = max(0.0, float(np.sum(gaps**2 / variances) - gaps.sum() ** 2 / variances.sum()))
    return chi_squared_inference(statistic, len(tables) - 1)


def smallest_fitted_count(tables: Integers) -> float:
    """The least count that any cell expects if the strata share the Mantel-Haenszel ratio."""
    common = mantel_haenszel_ratio(tables)
    if not 0 < common < math.inf:
        return 0.0
    strata = Strata(tables)
    fitted = strata.fitted(math.log(common))[0]
    return float(np.minimum(fitted - strata.least, strata.most - fitted).min())


def room_around_expected(tables: Integers) -> float:
    """How far the summed first cells can fall or rise from chance; Mantel & Fleiss ask for 5."""
    strata = Strata(tables)
    expected = expected_counts(tables)[:, 0, 0].sum()
    return float(min(expected - strata.least.sum(), strata.most.sum() - expected))


class GeneralAssociation:
    """The Mantel-Haenszel statistic for r x c tables: how far their sum is from its expectation."""

    def __init__(self, tables: Integers) -> None:
        n = tables.sum(axis=(1, 2), dtype=float)
        rows, columns = (_spread(tables.sum(axis=axis) / n[:, None]) for axis in (2, 1))
        covariance = np.tensordot(rows * (n * n / (n - 1))[:, None, None], columns, (0, 0))
        covariance = covariance.swapaxes(1, 2).reshape(tables[0].size, -1)
        # Unit variances first, so that a rare category is not mistaken for rounding error.
        scales = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), 1.0))
        variances, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
        free = variances > 1e-10
        self._whitening = directions[:, free] / np.sqrt(variances[free]) / scales[:, None]
        self._expected = expected_counts(tables).sum(axis=0).ravel()
        self._observed = tables.sum(axis=0).ravel()

    def statistic(self, summed: Integers) -> Floats:
        """For summed tables, each flattened along the last axis."""
        squares: Floats = (((summed - self._expected) @ self._whitening) ** 2).sum(axis=-1)
        return squares

    def test(self) -> Inference:
        statistic, df = float(self.statistic(self._observed)), self._whitening.shape[1]
        return chi_squared_inference(statistic, df)


def _spread(shares: Floats) -> Floats:
    """The covariance matrix of one multinomial draw, for each row of shares."""
    spread: Floats = shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None, :])
    return spread
