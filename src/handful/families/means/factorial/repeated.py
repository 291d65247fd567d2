"""Repeated measures in two strata, along the last axis. Every observed value is used.

Terms that vary within subjects are tested after each subject's own level is allowed for, and the
rest on those levels. With no gaps this is the classical split-plot analysis.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import ClassVar

import numpy as np

from handful.core.method import Inference
from handful.core.notes import Note
from handful.core.result import Finding
from handful.core.types import Booleans, Floats, Numbers
from handful.data.labels import grouped
from handful.families.means.factorial.analyses import Classical, Squares, unpooled_test
from handful.families.means.factorial.layout import Occasions, Weights, combined
from handful.families.means.factorial.strata import Stratum, StratumFit
from handful.models.clusters import squared_gram
from handful.numerics.means import Estimate

_MANY_GAPS = 0.15


class SplitPlot(Classical):
    """F tests, each against the subjects' own variation in that term."""

    unpooled: ClassVar[tuple[str, ...]] = ()
    """The comparisons that use each group's own variance: "within" or "between" subjects."""
    gap_procedure: ClassVar[tuple[str, ...]] = (
        "Subjects with missing values were kept: terms within subjects came from least squares on "
        "all the observed values with a level for each subject, terms between subjects from those "
        "levels, and each follow-up from the subjects observed on its occasions.",
    )
    gap_advice: ClassVar[str] = (
        "each mean and comparison describes only those who were seen then. If subjects left "
        'because of how they were doing, that is biased: also report `method="kenward-roger"`, '
        "which corrects part of it."
    )

    @property
    def occasions(self) -> Occasions:
        return self.design.layout.occasions

    @cached_property
    def stratum(self) -> Stratum:
        return self.occasions.within

    @cached_property
    def filled(self) -> Floats:
        """The table, with each gap at its subject's level and its group's course (Yates 1933)."""
        occasions, y = self.occasions, self.design.values
        table, present = occasions.table(y), occasions.present
        if present.all():
            return table
        coefficients = self.fit.coordinates @ self.stratum.basis.inverse.T
        course = np.einsum(
            "stk,...k->...st", occasions.matrix[..., self.stratum.live], coefficients
        )
        levels = np.sum((table - course) * present, axis=-1) / present.sum(axis=1)
        return np.where(present, table, levels[..., None] + course)

    @cached_property
    def levels(self) -> StratumFit:
        """Between subjects, scaled so that its sums of squares add to those within them."""
        scale = math.sqrt(self.occasions.shape[1])
        means = self.filled.mean(axis=-1) * scale
        return self.occasions.people.independent.fit(means, self._size * scale)

    @property
    def _size(self) -> Floats:
        return np.asarray(np.abs(self.design.values).max(axis=-1, keepdims=True))

    def fit_for(self, term: str) -> StratumFit:
        return self.fit if self.design.layout.is_within(term) else self.levels

    def is_testable(self, term: str) -> bool:
        return len(self.fit_for(term).stratum.tested(term)) > 0

    def _squares(self, term: str) -> Squares:
        fit, occasions = self.fit_for(term), self.occasions
        every = self.fit.residual_squares + self.levels.residual_squares
        if not self.design.layout.is_within(term):
            value, df = fit.squares(term) if occasions.present.all() else self._discounted(term)
            return Squares(value, df, fit.residual_squares, fit.stratum.df, None, every)
        contrasts = occasions.contrasts(self.design.layout.named_terms[term])
        residuals = occasions.table(fit.residuals) @ contrasts
        error = np.sum(residuals**2, axis=(-2, -1))
        error = error * (error > fit.noise[..., 0] ** 2)
        shares = squared_gram(residuals / np.sqrt(error)[..., None, None])
        epsilon = 1 / (contrasts.shape[1] * shares) if contrasts.shape[1] > 1 else None
        return Squares(*fit.squares(term), error, occasions.error_df(contrasts), epsilon, every)

    def _borrowed(self, directions: Floats) -> Floats:
        """For directions between subjects, those within them on which the filled gaps rest."""
        occasions = self.occasions
        seen = occasions.present / occasions.present.sum(axis=1, keepdims=True)
        shifts = np.einsum("st,stk->sk", 1 / occasions.shape[1] - seen, occasions.matrix)
        weights = directions @ self.levels.stratum.basis.q.T * math.sqrt(occasions.shape[1])
        return self.stratum.directions(weights @ shifts * self.stratum.live)

    def _discounted(self, term: str) -> tuple[Numbers, int]:
        """A sum of squares between subjects, less what the error of the filled gaps adds."""
        levels, span = self.levels, self.levels.stratum.span(term)
        borrowed = self._borrowed(span.T)
        shares, axes = np.linalg.eigh(borrowed @ borrowed.T)
        within = self.fit.residual_squares / max(self.stratum.df, 1)
        ratio = np.nan_to_num(within * levels.stratum.df / levels.residual_squares, posinf=0)
        squares = levels.along((span @ axes).T) ** 2 / (1 + np.multiply.outer(ratio, shares))
        return squares.sum(axis=-1), span.shape[1]

    def scores(self, weights: Floats) -> tuple[Floats, Booleans]:
        """Each subject's weighted sum over the occasions, and whether it has one.

        Single occasions are compared as they were observed. An average uses the filled table.
        """
        used = weights != 0
        if np.abs(weights).max() < 1:
            return self.filled @ weights, np.ones(self.occasions.shape[0], bool)
        seen = np.asarray(self.occasions.present[:, used].all(axis=1))
        return self.filled[..., seen, :] @ weights, seen

    @property
    def pair_test(self) -> str:
        side = "within" if self.design.compared in self.design.layout.within else "between"
        kind = "a paired t test" if side == "within" else "a t test"
        if side in self.unpooled:
            return kind if side == "within" else unpooled_test(self.design)
        return f"{kind} with the variance on its own occasions, pooled over any groups"

    def with_gaps(self, finding: Finding) -> Finding:
        if not (share := 1 - self.occasions.present.mean()):
            return finding
        text = f"{share:.0%} of the subjects' values are missing, and {self.gap_advice}"
        notes = (*finding.notes, Note(text, "dropout")) if share >= _MANY_GAPS else finding.notes
        return replace(finding, procedure=(*finding.procedure, *self.gap_procedure), notes=notes)

    def adjusted_means(self) -> Estimate:
        return self.weighted(list(product(*map(np.eye, self.design.layout.shape))))

    def weighted(self, weights: Sequence[Weights]) -> Estimate:
        """Sums that weigh the occasions alike share one fit, of the subjects' scores."""
        layout, occasions = self.design.layout, self.occasions
        found = np.full((3, *self.design.values.shape[:-1], len(weights)), np.nan)
        timings = [combined(each[f] for f in layout.within) for each in weights]
        for places in grouped((own.tobytes(), at) for at, own in enumerate(timings)).values():
            scores, seen = self.scores(timing := timings[places[0]])
            if seen.any():
                fit = occasions.among(seen).fit(scores, self._size)
                groups = ([weights[at][f] for f in layout.between] for at in places)
                rows = occasions.people.rows(groups)
                side = "between" if timing.sum().round(9) else "within"
                estimates = fit.unpooled if side in self.unpooled else fit.pooled
                value, error, df = estimates(fit.stratum.directions(rows))
                found[..., places] = value + rows[:, 0].round(9) * fit.offset, error, df
        return Estimate(*found)


class GreenhouseGeisser(SplitPlot):
    unpooled = ("within",)

    def test(self, term: str) -> Inference:
        squares = self.squares(term)
        return squares.f_test(1.0 if squares.epsilon is None else squares.epsilon)


class RepeatedAnovaType(SplitPlot):
    unpooled = ("within", "between")

    def test(self, term: str) -> Inference:
        if self.design.layout.is_within(term) or self.occasions.present.all():
            return self.fit_for(term).anova_type(term)
        borrowed = self._borrowed(self.levels.stratum.tested(term))
        return self.levels.anova_type(term, self.fit.scores(borrowed))
