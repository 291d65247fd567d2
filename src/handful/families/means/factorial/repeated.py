"""Repeated measures in two strata, along the last axis. Every observed value is used.

Terms that vary within subjects are tested after each subject's own level is allowed for, and the
rest on those levels. With no gaps this is the classical split-plot analysis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from typing import ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference
from handful.core.notes import Note
from handful.core.result import Finding
from handful.core.types import Booleans, Floats, Integers, Numbers
from handful.data.labels import Labels, grouped
from handful.data.modelling.predictors import polynomial_contrasts
from handful.families.means.factorial.analyses import Classical, Squares, unpooled_test
from handful.families.means.factorial.design import Comparison, combined
from handful.families.means.factorial.layout import FactorialLayout
from handful.families.means.factorial.strata import Stratum, StratumFit
from handful.models.clusters import squared_gram
from handful.numerics.means import Estimate

_MANY_GAPS = 0.15
_MAX_TABLE = 40_000_000  # subjects times occasions times columns


@dataclass(frozen=True, eq=False)
class Occasions:
    """A layout as a table: a row for each subject, a column for each combination within them."""

    layout: FactorialLayout
    subjects: Integers
    occasions: Integers

    @classmethod
    def of(cls, layout: FactorialLayout) -> "Occasions":
        assert layout.subjects is not None
        if cls not in layout.cache:
            layout.cache[cls] = cls(
                layout, layout.subjects.codes, layout.combinations(layout.within)
            )
        found: Occasions = layout.cache[cls]
        return found

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.layout.firsts), math.prod(self.layout.shape[f] for f in self.layout.within)

    def table(self, values: Floats) -> Floats:
        """With 0 in each gap."""
        table = np.zeros((*values.shape[:-1], *self.shape))
        table[..., self.subjects, self.occasions] = values
        return table

    @cached_property
    def present(self) -> Booleans:
        return self.table(np.ones(self.layout.n)) > 0

    @cached_property
    def people(self) -> FactorialLayout:
        """A row for each subject, with the terms that differ between them."""
        layout, between = self.layout.take(self.layout.firsts), self.layout.between
        terms = (term for term in layout.terms if set(term) <= set(between))
        everyone = Labels("", np.zeros(layout.n, np.int64), ("",))
        return replace(
            layout,
            factors=tuple(layout.factors[at] for at in between) or (everyone,),
            terms=tuple(tuple(map(between.index, term)) for term in terms),
            subjects=None,
        )

    def among(self, seen: Booleans) -> Stratum:
        """The model between subjects, for those that were seen."""
        people = self.people
        if (key := seen.tobytes()) not in people.cache:
            people.cache[key] = people.stratum(people.matrix[seen], people.cells[seen])
        found: Stratum = people.cache[key]
        return found

    def contrasts(self, term: Sequence[int]) -> Floats:
        """Orthonormal columns over the occasions, for the part of a term that varies within."""
        each = (
            polynomial_contrasts(count) if at in term else np.full((count, 1), count**-0.5)
            for at, count in enumerate(self.layout.shape)
            if at in self.layout.within
        )
        return np.asarray(reduce(np.kron, each))

    @cached_property
    def matrix(self) -> Floats:
        """(subjects, occasions, columns), gaps included. A covariate's slope varies by occasion."""
        layout, people, (count, times) = self.layout, self.people, self.shape
        if count * times * layout.cell_rows.shape[1] > _MAX_TABLE:
            raise HandfulError(
                f"{count:,} subjects on {times:,} occasions are too many for this method. Use "
                "`fit`, with time as a number."
            )
        order = (*layout.between, *layout.within)
        cells = np.arange(len(layout.counts)).reshape(layout.shape).transpose(order)
        parts = [layout.cell_rows[cells.reshape(-1, times)[people.cells]]]
        for covariate in people.covariates:
            slopes = np.einsum("sc,tk->stck", covariate.columns(), np.eye(times)[:, 1:] - 1 / times)
            parts.append(slopes.reshape(count, times, -1))
        return np.concatenate(parts, axis=2)

    @cached_property
    def within(self) -> Stratum:
        matrix = self.matrix[self.subjects, self.occasions]
        stratum = self.layout.stratum(matrix, self.people.cells[self.subjects], self.subjects)
        varying = np.ptp(self.matrix, axis=1).max(axis=0) > 1e-9 * np.abs(matrix).max(axis=0)
        if not stratum.is_complete or (varying & ~stratum.live).any():
            raise self._undetermined()
        return stratum

    def _undetermined(self) -> HandfulError:
        layout = self.layout
        names = layout.names_of(range(len(layout.factors)), True)
        cause = "Too few subjects were measured more than once"
        if not layout.counts.all():
            cause = f"The cell {names[layout.counts.argmin()]} is empty"
        return HandfulError(
            f"{cause}, so some changes within subjects are unknown. Leave out a level with "
            '`where`, or give `method` as "kenward-roger".'
        )

    def error_df(self, contrasts: Floats) -> float:
        """The expected sum of squares of the residuals in these contrasts, at unit variance."""
        seen = self.present.astype(float)
        own = seen @ np.sum(contrasts**2, axis=1) - np.sum((seen @ contrasts) ** 2, 1) / seen.sum(1)
        fitted = np.sum((self.table(self.within.basis.q.T) @ contrasts) ** 2)
        return round(float(own.sum() - fitted), 9)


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
        return Occasions.of(self.design.layout)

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

    def is_within(self, term: str) -> bool:
        layout = self.design.layout
        return bool(set(layout.named_terms.get(term, ())) & set(layout.within))

    def fit_for(self, term: str) -> StratumFit:
        return self.fit if self.is_within(term) else self.levels

    def is_testable(self, term: str) -> bool:
        return len(self.fit_for(term).stratum.tested(term)) > 0

    def _squares(self, term: str) -> Squares:
        fit, occasions = self.fit_for(term), self.occasions
        every = self.fit.residual_squares + self.levels.residual_squares
        if not self.is_within(term):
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
    def _side(self) -> str:
        return "within" if self.design.compared in self.design.layout.within else "between"

    def pair_test(self) -> str:
        if self._side in self.unpooled:
            return "a paired t test" if self._side == "within" else unpooled_test(self.design)
        kind = "a paired t test" if self._side == "within" else "a t test"
        return f"{kind} with the variance on its own occasions, pooled over any groups"

    def with_gaps(self, finding: Finding) -> Finding:
        if not (share := 1 - self.occasions.present.mean()):
            return finding
        text = f"{share:.0%} of the subjects' values are missing, and {self.gap_advice}"
        notes = (*finding.notes, Note(text, "dropout")) if share >= _MANY_GAPS else finding.notes
        return replace(finding, procedure=(*finding.procedure, *self.gap_procedure), notes=notes)

    def differences(self, comparisons: Sequence[Comparison]) -> Estimate:
        layout = self.design.layout
        weights = [(each.over(layout.within), each.over(layout.between)) for each in comparisons]
        return self._contrasts(weights, self._side in self.unpooled)

    def adjusted_means(self) -> Estimate:
        layout = self.design.layout
        units = [np.eye(count) for count in layout.shape]
        cells = product(*units)
        weights = [(combined(own, layout.within), combined(own, layout.between)) for own in cells]
        return self._contrasts(weights, "between" in self.unpooled)

    def _contrasts(self, weights: Sequence[tuple[Floats, Floats]], unpooled: bool) -> Estimate:
        """Each has weights on the occasions and on the groups."""
        found = np.full((3, *self.design.values.shape[:-1], len(weights)), np.nan)
        alike = grouped((own.tobytes(), place) for place, (own, _) in enumerate(weights))
        for places in alike.values():
            scores, seen = self.scores(weights[places[0]][0])
            if seen.any():
                fit = self.occasions.among(seen).fit(scores, self._size)
                rows = np.array([weights[at][1] for at in places]) @ self.occasions.people.cell_rows
                directions = fit.stratum.directions(rows)
                value, error, df = (fit.unpooled if unpooled else fit.pooled)(directions)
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
        if self.is_within(term) or self.occasions.present.all():
            return self.fit_for(term).anova_type(term)
        borrowed = self._borrowed(self.levels.stratum.tested(term))
        return self.levels.anova_type(term, self.fit.scores(borrowed))
