"""A mixed model as a `Fit`, so that it has terms, effects, marginal means and predictions."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats, Integers
from handful.data.labels import Labels
from handful.data.modelling.matrix import Term
from handful.models.design import ModelDesign
from handful.models.fit import FitSummary, LinearPredictorFit, Refits
from handful.models.least_squares import fit_least_squares
from handful.models.mixed.identifiability import explained
from handful.models.mixed.reml import NoResidual, RemlFit, Unidentified, fit_many, fit_reml
from handful.models.mixed.structure import Structure
from handful.resampling.bootstrap.rows import tallies


@dataclass(frozen=True, eq=False, repr=False)
class MixedFit(LinearPredictorFit):
    reml: RemlFit

    is_linear: ClassVar[bool] = True
    target: ClassVar[str] = "population mean"

    @property
    def refit_steps(self) -> float:
        size = len(self.parameters) + len(self.reml.structure.parameters.rows)
        blocks = sum(stack.derivatives.size * size for stack in self.reml.stacks)
        return 100.0 * blocks + 5.0 * self.design.frame.n * size**2

    def summary(self) -> FitSummary:
        """Fitted values hold each group's own effects."""
        fitted = self.design.basis.q @ self.parameters + self.offset
        each = zip(self.reml.structure.groupings, self.reml.effects, strict=True)
        fitted += sum(np.vecdot(columns, effects[0, codes]) for (codes, columns), effects in each)
        return FitSummary(fitted=fitted, residuals=self.design.response.values - fitted)

    def hypothesis(self, term: Term, order: int) -> Floats:
        """`term_span` as SAS's estimable functions, on which Satterthwaite's df depend."""
        span, design = self.term_span(term, order), self.design
        if design.basis.aliases or not 0 < span.shape[1] == len(term.columns):
            return span
        own = span.T @ (design.basis.q.T @ design.frame.matrix[:, term.columns])
        if order == 3 and len(self.terms) > 1:
            return span @ np.linalg.pinv(own).T
        axes, triangle = np.linalg.qr(own)
        return np.asarray(span @ axes / triangle.diagonal())

    def refit(self, units: Integers) -> Refits:
        """A subject that is drawn twice counts as two, by the weight of its block."""
        structure, q = self.reml.structure, self.design.basis.q
        subjects = self.independent_subjects()
        weights = tallies(units, len(subjects.levels))[:, subjects.codes].astype(float)
        copies = weights[:, np.unique(structure.labels, return_index=True)[1]]
        usable = np.linalg.eigvalsh(q.T * weights[:, None] @ q)[:, 0] > 1e-9
        usable &= weights.sum(axis=1) > q.shape[1]
        found = np.full((len(units), q.shape[1]), np.nan)
        if usable.any():
            fits = fit_many(structure, q, self.reml.ys, copies[usable])
            found[usable] = np.vstack([fit.coefficients for fit in fits])
        return Refits(found)

    def independent_subjects(self) -> Labels:
        subjects = self.design.subjects
        if subjects is None or self.reml.structure.labels.max() + 1 != len(subjects.levels):
            raise HandfulError(
                "With crossed random terms no groups of rows are independent of one another, as "
                'this method needs. Give `method` as "kenward-roger" or "satterthwaite".'
            )
        return subjects


def fit_mixed(design: ModelDesign) -> MixedFit:
    """With the frame's random terms."""
    frame = design.frame
    if not frame.random:
        raise HandfulError('A mixed model needs a random term, as in "y ~ x + (1 | id)".')
    q, offset = design.basis.q, fit_least_squares(design).offset
    centred = design.response.values - offset
    try:
        reml = fit_reml(Structure.of_terms(frame.random), q, centred)
    except (Unidentified, NoResidual) as error:
        raise explained(frame.random, q, centred) or error from None
    return MixedFit(design, reml.coefficients[0], reml, offset=offset)
