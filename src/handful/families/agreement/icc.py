"""Intraclass correlations from a two-way analysis of variance (McGraw & Wong 1996)."""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import Floats, Numbers
from handful.families.agreement.design import AgreementOptions, IccForm, Ratings
from handful.numerics.correlation import jackknife_error
from handful.numerics.grid import EPSILON
from handful.numerics.inference import doubled_tail, t_test
from handful.numerics.intervals import rescaled

FORMS: dict[IccForm, tuple[int, str]] = {
    "absolute": (2, "absolute agreement"),
    "consistency": (3, "consistency"),
    "one-way": (1, "one-way"),
}
"""Shrout and Fleiss's number for each, and its name."""

_PERFECT = (
    "The ratings have no error at all, so there is no interval and no p-value. If they were "
    'rounded, rate more finely; if they are categories, use `measure="kappa"`.'
)
_ONE_SIDED = "The F test was one-sided, for an ICC above 0."


class Icc(NamedTuple):
    """Which intraclass correlation of `k` raters is meant. It is the `record` of one."""

    form: IccForm
    average: bool
    k: int

    @classmethod
    def of(cls, design: Ratings, options: AgreementOptions) -> "Icc":
        return cls(options.form or "absolute", bool(options.average), len(design.raters))

    @property
    def symbol_and_words(self) -> tuple[str, str]:
        number, words = FORMS[self.form]
        ratings = f"mean of {self.k} ratings" if self.average else "single rating"
        return f"ICC({number},{self.k if self.average else 1})", f"{words}, {ratings}"

    @property
    def name(self) -> str:
        return ", ".join(self.symbol_and_words)

    def from_single(self, single: float) -> float:
        """For a mean, the Spearman-Brown formula. It falls without limit toward -1 / (k - 1)."""
        if not self.average:
            return single
        scale = 1 + (self.k - 1) * single
        return self.k * single / scale if scale > 1e-12 else -math.inf

    def single_null(self, options: Options) -> float:
        null = options.null or 0.0
        if not 0 <= null < 1:
            raise HandfulError(f"For an ICC, `null` must be at least 0 and below 1; got {null:g}.")
        return null / (self.k - (self.k - 1) * null) if self.average else null


class MeanSquares(NamedTuple):
    """Of `n` subjects and `k` raters. The jackknife has an entry for each subject left out."""

    n: int
    k: int
    subjects: Numbers
    raters: Numbers
    error: Numbers

    def within(self, form: IccForm) -> tuple[Numbers, float]:
        """The mean square against which subjects are set, and its degrees of freedom."""
        n, k = self.n, self.k
        if form == "one-way":
            return (self.raters + (n - 1) * self.error) / n, n * (k - 1)
        return self.error, (n - 1) * (k - 1)

    def rater_term(self, form: IccForm) -> Numbers:
        """k times the raters' variance, where that counts as disagreement."""
        return self.k * (self.raters - self.error) / self.n if form == "absolute" else 0.0

    def single(self, form: IccForm, f: float = 1.0) -> Numbers:
        """The ICC of one rating; or with a quantile of F, one of its confidence limits."""
        within, subjects = self.within(form)[0], self.subjects / f
        return (subjects - within) / (subjects + (self.k - 1) * within + self.rater_term(form))

    def expected(self, form: IccForm, icc: float) -> tuple[float, float]:
        """What the subjects' mean square should be at this ICC, with Satterthwaite's df."""
        within, df = self.within(form)
        odds = self.k * icc / (1 - icc)
        if form != "absolute" or not icc:
            return within * (1 + odds), df
        raters, error = odds / self.n * self.raters, (1 + odds * (1 - 1 / self.n)) * self.error
        spread = raters**2 / (self.k - 1) + error**2 / df
        return raters + error, (raters + error) ** 2 / spread if spread else df


def by_f(design: Ratings, options: AgreementOptions) -> Finding:
    (squares, unit), icc = _mean_squares(design), Icc.of(design, options)
    level, parts = options.confidence_level, {}
    for average, form in product((False, True), FORMS):
        each = Icc(form, average, icc.k)
        alone = Inference(*_f_inference(squares, each, Options(confidence_level=level))[:3])
        parts[each.name] = Result.of(
            as_finding(alone), title=each.name, quantity="ICC", confidence_level=level, n=design.n
        )
    found = _f_inference(squares, icc, options)
    error = squares.within(icc.form)[0] + squares.rater_term(icc.form) / icc.k
    return as_finding(
        found,
        "F",
        quantity=icc.name,
        record=icc,
        parts=Results.of(parts, title="Every form"),
        details={"measurement_error_sd": unit * math.sqrt(error / (icc.k if icc.average else 1))},
        notes=(_PERFECT,) if found.estimate == 1 else (),
        procedure=(_ONE_SIDED,) if options.null is None else (),
    )


def _f_inference(squares: MeanSquares, icc: Icc, options: Options) -> Inference:
    form, df, between = icc.form, squares.within(icc.form)[1], squares.n - 1
    estimate, side = float(squares.single(form)), options.alternative
    if estimate >= 1:
        return Inference(1.0)
    # Satterthwaite's df are meant for positive weights; a negative estimate can take them to 0.
    blended = max(squares.expected(form, estimate)[1], squares.k - 1)
    low = high = None
    if options.tail:
        quantiles = special.fdtri(between, blended, [1 - options.tail, options.tail])
        low, high = (float(squares.single(form, f)) for f in quantiles)
        low, high = -math.inf if side == "less" else low, 1.0 if side == "greater" else high
    null = icc.single_null(options)
    expected, df = squares.expected(form, null)[0], blended if null else df
    f = squares.subjects / expected if expected else math.inf
    above, below = special.fdtrc(between, df, f), special.fdtr(between, df, f)
    pvalue = above if options.null is None else doubled_tail(above, below, side)
    return rescaled(Inference(estimate, low, high, pvalue, f, (between, df)), icc.from_single)


def by_jackknife(design: Ratings, options: AgreementOptions) -> Finding:
    """On Fisher's z scale, with a standard error that does not rest on normality."""
    design.require(4, "The jackknife")
    (squares, _), icc = _mean_squares(design), Icc.of(design, options)
    form, _, k = icc
    with np.errstate(all="ignore"):
        z, left_out = (_fisher_z(s.single(form), k) for s in (squares, _without_each(design)))
        error = jackknife_error(left_out)
    if not (math.isfinite(z) and error > 0):
        raise HandfulError("These ratings vary too little for the jackknife. Leave out `method`.")
    null = float(_fisher_z(icc.single_null(options), k))
    found = t_test(z, error, design.n - 1, replace(options, null=null))
    if options.null is None:
        found = found._replace(pvalue=special.stdtr(design.n - 1, -found.statistic))
    found = rescaled(found, lambda z: icc.from_single(1 - k / (math.exp(min(2 * z, 700)) + k - 1)))
    return as_finding(found, "t", quantity=icc.name, record=icc)


def _fisher_z(icc: Numbers, k: int) -> Numbers:
    return np.log(np.divide(1 + (k - 1) * icc, 1 - icc)) / 2


def _effects(design: Ratings) -> tuple[Floats, Floats, Floats, float]:
    """The subjects' and raters' effects and the residuals, and the unit in which they are given."""
    values = design.values - design.values[0, 0]
    if not (unit := float(np.abs(values).max())):
        raise HandfulError("Every rating is the same, so an intraclass correlation is undefined.")
    values = values / unit - values.mean() / unit
    subjects, raters = values.mean(axis=1), values.mean(axis=0)
    noise = 8 * EPSILON * max(np.abs(design.values).max() / unit, 1)
    effects = subjects, raters, values - subjects[:, None] - raters
    subjects, raters, residuals = (e * (np.abs(e).max() > noise) for e in effects)
    return subjects, raters, residuals, unit


def _mean_squares(design: Ratings) -> tuple[MeanSquares, float]:
    design.require(2, "An intraclass correlation")
    (n, k), (subjects, raters, residuals, unit) = design.values.shape, _effects(design)
    if not subjects.any():
        raise HandfulError(
            "Every subject has the same mean rating, so there is no variation for an intraclass "
            'correlation to describe. For two raters, use `measure="limits"`.'
        )
    error = (residuals**2).sum() / ((n - 1) * (k - 1))
    return MeanSquares(n, k, k * subjects.var(ddof=1), n * raters.var(ddof=1), error), unit


def _without_each(design: Ratings) -> MeanSquares:
    (n, k), (subjects, raters, residuals, _) = design.values.shape, _effects(design)
    own = k * subjects**2, (residuals**2).sum(axis=1)
    between, error = ((squares.sum() - squares * n / (n - 1)) / (n - 2) for squares in own)
    shifted = (raters - residuals / (n - 1)).var(axis=1, ddof=1)
    return MeanSquares(n - 1, k, between, (n - 1) * shifted, error / (k - 1))
