"""A fitted mixed model, with its variance components."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from handful.core.design import Columns
from handful.core.plain import plain
from handful.core.result import Interval
from handful.data.modelling.frame import RandomEffects
from handful.models.mixed.fit import MixedFit
from handful.models.mixed.inference import icc_interval
from handful.models.model import Model

_REPORTED = ("variances", "correlations", "icc", "icc_interval", "groups", "reml_criterion")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MixedModel(Model):
    """`fitted` holds each group's own effects; `predict` is for the population."""

    view: ClassVar[str] = "handful.families.regression.mixed"

    @property
    def _fit(self) -> MixedFit:
        fit = self._queries("variances").designs[0].fit
        assert isinstance(fit, MixedFit)
        return fit

    @cached_property
    def variances(self) -> dict[str, float]:
        """By name: "id" for a random intercept, "x | id" for a slope, and last "Residual"."""
        reml = self._fit.reml
        each = zip(self.frame.random, reml.covariances, strict=True)
        found = {
            _key(term, name): variance
            for term, (covariance,) in each
            for name, variance in zip(term.names, covariance.diagonal().tolist(), strict=True)
        }
        return found | {"Residual": float(reml.residual_variance[0])}

    @cached_property
    def correlations(self) -> dict[str, float]:
        """Between the effects of one term, as "Intercept, x | id", where both vary."""
        found = {}
        for term, (covariance,) in zip(self.frame.random, self._fit.reml.covariances, strict=True):
            sds = np.sqrt(covariance.diagonal())
            for (i, first), (j, second) in combinations(enumerate(term.names), 2):
                if sds[i] and sds[j]:
                    r = round(float(covariance[i, j] / sds[i] / sds[j]), 12)
                    found[_key(term, f"{first}, {second}")] = r
        return found

    @property
    def icc(self) -> float | None:
        """The correlation of rows that share every group. With a slope there is no single one."""
        if any(term.names != ("Intercept",) for term in self.frame.random):
            return None
        *between, residual = self.variances.values()
        return sum(between) / (sum(between) + residual)

    @cached_property
    def icc_interval(self) -> Interval | None:
        """Exact for normal data, where the only random term is an intercept."""
        if self.icc is None or self.frame.random[1:] or self.confidence_level is None:
            return None
        return icc_interval(self._fit.reml, self.confidence_level)

    @property
    def groups(self) -> dict[str, int]:
        """How many levels each random term has."""
        return {term.groups.name: len(term.groups.levels) for term in self.frame.random}

    @property
    def reml_criterion(self) -> float:
        """Minus twice the restricted log-likelihood, for the coefficients as they are coded."""
        basis = self._fit.design.basis
        coding = math.fsum(np.log(np.abs(basis.inverse[basis.kept].diagonal())))
        return float(self._fit.reml.deviance[0]) - 2 * coding

    @cached_property
    def random_effects(self) -> dict[str, Columns]:
        """For each grouping, a table of its levels and their predicted effects (BLUPs)."""
        found: dict[str, Columns] = {}
        for term, (effects,) in zip(self.frame.random, self._fit.reml.effects, strict=True):
            table = found.setdefault(term.groups.name, {term.groups.name: term.groups.levels})
            table |= dict(zip(term.names, effects.T.tolist(), strict=True))
        return found

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | dict(plain({name: getattr(self, name) for name in _REPORTED}))


def _key(term: RandomEffects, name: str) -> str:
    plain_intercept = name == "Intercept" and term.groups.name != "Residual"
    return term.groups.name if plain_intercept else f"{name} | {term.groups.name}"
