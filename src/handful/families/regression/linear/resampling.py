"""A linear model's studentized bootstrap and its permutation tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import Floats
from handful.data.modelling.matrix import Term
from handful.models.bootstrap import BootstrapInference
from handful.models.fit import Contrasts
from handful.models.inference import ModelInference, confounded, notes_of
from handful.models.least_squares import LeastSquaresFit, LeastSquaresInference
from handful.numerics.draws import simulated_pvalue, simulation_error
from handful.resampling.bootstrap.rules import Draws


@dataclass(frozen=True, eq=False)
class StudentizedBootstrap(BootstrapInference):
    """Each resample is judged by its own HC2 errors."""

    fit: LeastSquaresFit

    @cached_property
    def formula(self) -> LeastSquaresInference:
        return LeastSquaresInference(self.fit, robust=True)

    def contrast_draws(self, contrasts: Contrasts) -> Iterator[Draws | Finding]:
        """Where HC2 has no standard error, resampling cannot see the variance either."""
        plain = self.formula.contrasts(contrasts, Options(confidence_level=None))
        for direction, shift, found in zip(*contrasts, plain, strict=True):
            if found.standard_error is None:
                yield found
                continue
            draws, covariances = self.draws_along(direction, shift), self.refits.covariances
            assert covariances is not None
            errors = np.sqrt(np.maximum(covariances @ direction @ direction, 0))
            yield replace(draws, standard_error=found.standard_error, errors=errors)

    def overall(self, options: Options) -> Finding | None:
        test = self.formula.overall(options)
        return test and self._joint(test, np.eye(len(self.fit.parameters))[:, self.fit.slopes])

    def term(self, term: Term, order: int, options: Options) -> Finding:
        return self._joint(self.formula.term(term, order, options), self.fit.term_span(term, order))

    def _joint(self, finding: Finding, span: Floats) -> Finding:
        """Refer HC2's Wald statistic to its values on the resamples, centred on the estimate."""
        if finding.pvalue is None:
            return finding
        details = {key: value for key, value in finding.details.items() if key != "critical_value"}
        finding = replace(finding, details=details, df=None, notes=(), statistic_name="Wald")
        coordinates, covariances, _ = self.refits
        assert covariances is not None
        defined = ~np.isnan(coordinates[:, 0])
        if 2 * defined.sum() < len(defined):
            raise HandfulError(
                "Most resamples lack the rows that some coefficient needs, so the bootstrap cannot "
                'describe this model. Give `method` as "hc2" or "permutation".'
            )
        centre = self.fit.parameters
        observed = float(_wald(centre @ span, span.T @ self.formula.covariance @ span))
        drawn = _wald((coordinates[defined] - centre) @ span, span.T @ covariances[defined] @ span)
        pvalue = simulated_pvalue(int(np.sum(drawn >= observed)), len(drawn))
        error: float | None = simulation_error(pvalue, len(drawn))
        if span.shape[1] == 1:  # one direction is tested as its coefficient is, so that they agree
            asked = Options(null=0.0, confidence_level=None, seed=self.options.seed)
            (alone,) = self.contrasts(Contrasts(span.T, np.zeros(1)), asked)
            pvalue, error = alone.pvalue or pvalue, alone.simulation_error
        return replace(
            finding,
            pvalue=pvalue,
            statistic=observed,
            computation="simulated",
            n_resamples=len(drawn),
            seed=self.options.seed,
            simulation_error=error,
        )


def _wald(values: Floats, covariances: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariances)
    along = (values[..., None, :] @ axes)[..., 0, :]
    with np.errstate(over="ignore"):
        return np.sum(along**2 / np.maximum(variances, 1e-300), axis=-1)  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class PermutationInference(ModelInference):
    """Every response is permuted at once, so that their p-values can be adjusted together."""

    fit: LeastSquaresFit

    def coefficients(self, positions: list[int], options: Options) -> list[Finding]:
        fit, tested = self.fit, self._tests(None)[0]
        values = fit.coefficient_values(fit.parameters).tolist()
        keys = {at: fit.design.key(fit.names[at]) for at in positions}
        return [tested.get(key) or Finding(estimate=values[at]) for at, key in keys.items()]

    def term(self, term: Term, order: int, options: Options) -> Finding:
        if not (span := self.fit.term_span(term, order)).size:
            return confounded(term)
        test = self._tests(order)[0].get(self.fit.design.key(term.name))
        return LeastSquaresInference(self.fit).with_squares(_without_df(test) or Finding(), span)

    def overall(self, options: Options) -> Finding | None:
        return None if len(self.fit.design.frame.responses) > 1 else self.over_responses()

    def over_responses(self) -> Finding | None:
        return _without_df(self._tests(None)[1])

    def residual_squares(self) -> tuple[float, int] | None:
        return LeastSquaresInference(self.fit).residual_squares()

    def notes(self, findings: Sequence[Finding], order: int | None = None) -> tuple[str, ...]:
        untested = [finding for finding in findings if order and finding.estimate is None]
        return (*notes_of(untested), *self._tests(order)[0].notes)

    def _tests(self, order: int | None) -> tuple[Results, Result | None]:
        """Of the coefficients and the whole model, or given `order`, of the terms."""
        from handful.models.permutation.tests import permuted_coefficients, permuted_terms

        design, options = self.fit.design, replace(self.options, null=self.options.null or None)
        if (key := (order, repr(options))) not in design.cache:
            if order is None:
                design.cache[key] = permuted_coefficients(design.frame, options)
            else:
                design.cache[key] = permuted_terms(design.frame, order, options), None
        found: tuple[Results, Result | None] = design.cache[key]
        return found


def _without_df(test: Result | None) -> Result | None:
    """Degrees of freedom beside F would suggest that p came from the F distribution."""
    return test and replace(test, df=None)
