"""Large-sample formulas for a table of counts, and for a stack of them.

Each table of a stack has cases in two or more rows and columns.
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


def contributions(counts: Integers, expected: Floats) -> Floats:
    """Each cell's part of Pearson's chi-squared. A cell that expects no cases has none."""
    return (counts - expected) ** 2 / np.maximum(expected, 1e-300)


def cramer_v(chi_squared: float, counts: Integers) -> float:
    """Chi-squared as a share of its greatest possible value, square-rooted: from 0 to 1."""
    most = int(counts.sum()) * (min(counts.shape) - 1)
    return min(1.0, math.sqrt(chi_squared / most))


def degrees_of_freedom(counts: Integers) -> int:
    return math.prod(size - 1 for size in counts.shape)


def pearson_test(counts: Integers, expected: Floats) -> Inference:
    """Of a table, or of one row of counts against given shares."""
    statistic = float(contributions(counts, expected).sum())
    return chi_squared_inference(statistic, degrees_of_freedom(counts))


def chi_squared_inference(statistic: float, df: int) -> Inference:
    return Inference(None, pvalue=float(special.chdtrc(df, statistic)), statistic=statistic, df=df)


class MantelHaenszel:
    """The common odds `ratio` of 2 x 2 tables (Mantel & Haenszel 1959). It may be 0 or infinite."""

    def __init__(self, tables: Integers) -> None:
        self.tables, self.strata = tables, Strata(tables)
        a, b, c, d = self._cells = tables.reshape(-1, 4).T.astype(float)
        self._n = a + b + c + d
        self._main, self._cross = a * d / self._n, b * c / self._n
        self.ratio = ratio(float(self._main.sum()), float(self._cross.sum())) or 0.0
        self.has_log = 0 < self.ratio < math.inf

    def error(self) -> float:
        """The standard error of the ratio's log (Robins, Breslow & Greenland)."""
        (a, b, c, d), main, cross = self._cells, self._main.sum(), self._cross.sum()
        weights = self._main / main + self._cross / cross
        return math.sqrt(weights @ (((a + d) / main + (b + c) / cross) / self._n) / 2)

    def score(self) -> float:
        """The z whose square is the Cochran-Mantel-Haenszel statistic, uncorrected."""
        (a, b, c, d), n = self._cells, self._n
        variance = (a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1))
        return float(np.sum((a * d - b * c) / n) / math.sqrt(variance.sum()))

    def breslow_day_test(self) -> Inference:
        """Whether the strata share the ratio, with Tarone's correction. It must have a log."""
        fitted, variances = self.strata.fitted(math.log(self.ratio))
        gaps = self._cells[0] - fitted
        statistic = float(np.sum(gaps**2 / variances) - gaps.sum() ** 2 / variances.sum())
        return chi_squared_inference(max(0.0, statistic), len(gaps) - 1)

    def smallest_fitted_count(self) -> float:
        """The least count that any cell expects if the strata share the ratio."""
        if not self.has_log:
            return 0.0
        fitted = self.strata.fitted(math.log(self.ratio))[0]
        return float(np.minimum(fitted - self.strata.least, self.strata.most - fitted).min())

    def room_around_expected(self) -> float:
        """How far the summed first cells can move from chance; Mantel & Fleiss ask for 5."""
        expected = expected_counts(self.tables)[:, 0, 0].sum()
        return float(min(expected - self.strata.least.sum(), self.strata.most.sum() - expected))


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
