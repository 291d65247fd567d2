"""A fitted curve, with the tests that go with it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, TypeAlias, cast

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.families.curves.experiments import (
    ExperimentsFit,
    ExperimentsInference,
    fit_experiments,
)
from handful.families.curves.fit import PooledFit, squares_of
from handful.families.curves.notes import open_notes, shape_notes
from handful.models.fit import Contrasts
from handful.models.inference import JointTest
from handful.models.model import Model
from handful.numerics.multiplicity import holm

_ONE_CURVE = "One curve for all groups"
_EXTRA_SQUARES = "F test of the extra sum of squares", "Bates & Watts 1988"
_BONFERRONI = "t test across experiments, with Bonferroni's rule", "Dunn 1961"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CurveModel(Model):
    """With `group`, `overall` is the test that one curve serves for all the groups."""

    view: ClassVar[str] = "handful.families.curves.view"

    equation: str = ""
    fixed: dict[str, float] = field(default_factory=dict)
    shared: tuple[str, ...] = ()
    shared_test: Result | None = None
    """The test that the groups do have the `shared` parameters in common."""
    lack_of_fit: Result | None = None
    """With replicates, the test that their means lie on the curve."""

    @property
    def fit(self) -> PooledFit | ExperimentsFit:
        return cast(PooledFit | ExperimentsFit, self._queries("fit").designs[0].fit)

    @property
    def comparisons(self) -> Results:
        """The coefficients that set each group against the first, such as ratios of EC50s."""
        names = [quantity.name for quantity in self.fit.quantities if quantity.comparison]
        return Results.of({name: self.coefficients[name] for name in names})

    @property
    def leading(self) -> list[str]:
        """The coefficients that the curve was most likely fitted for."""
        compared = self.fit.layout.shape.compared
        own = [q.name for q in self.fit.quantities if q.parameter in compared and not q.comparison]
        return [*self.comparisons, *own] if own else list(self.coefficients)

    @property
    def tests(self) -> list[Result]:
        return [test for test in (self.overall, self.shared_test, self.lack_of_fit) if test]


_Squares: TypeAlias = tuple[float, float]
"""A residual sum of squares and its degrees of freedom."""


class _Tests(NamedTuple):
    overall: Result | None
    shared_test: Result | None
    lack_of_fit: Result | None = None


def completed(model: CurveModel, options: Options) -> CurveModel:
    """With what a curve has besides its coefficients."""
    fit = model.fit
    specification, rows = fit.layout.specification, dict(model.coefficients)
    tested = [q.name for q in fit.quantities if q.comparison and rows[q.name].pvalue]
    if len(tested) > 1:
        adjusted = holm(np.array([rows[name].pvalue for name in tested])).tolist()
        for name, pvalue in zip(tested, adjusted, strict=True):
            rows[name] = replace(rows[name], adjusted_pvalue=pvalue)
    assumes = model.assumes
    if "weights" in model.frame.extra:
        assumes = assumes.replace("equal variance", "the variances that the weights imply")
    tests = _pooled_tests(fit, options) if isinstance(fit, PooledFit) else _experiment_tests(fit)
    return replace(
        model,
        model=specification.shape.name,
        equation=specification.shape.equation.format(x=next(iter(model.frame.terms.predictors))),
        fixed=dict(specification.fixed),
        shared=specification.shared,
        coefficients=Results.of(rows),
        assumes=assumes,
        n=fit.design.n_units,
        notes=(
            *open_notes(fit, list(rows.values()), options.alternative),
            *shape_notes(fit),
            *_test_notes(tests, specification.shared, options.alpha),
            *model.notes,
        ),
        **tests._asdict(),
    )


def _result(title: str, found: Finding, method: tuple[str, str], n: int) -> Result:
    return Result.of(
        found, title=title, method_title=method[0], sources=method[1:], alternative=None, n=n
    )


def _pooled_tests(fit: PooledFit, options: Options) -> _Tests:
    layout, squares, n = fit.layout, fit.squares, len(fit.data.y)
    specification, own = layout.specification, (fit.maximum.deviance, squares.df)

    def refitted(shared: tuple[str, ...]) -> _Squares | None:
        signs = layout.signs
        if layout.shape.signed in shared:
            signs = np.full(len(signs), signs[0])
        changed = replace(layout, specification=replace(specification, shared=shared), signs=signs)
        try:
            other = squares_of(changed, fit.data)
            return other.best().deviance, other.df
        except HandfulError:  # too few doses for separate curves
            return None

    def nested(title: str, small: _Squares | None, large: _Squares | None) -> Result | None:
        if not (small and large and small[1] > large[1] > 0) or squares.is_exact(large[0]):
            return None
        statistic = max(small[0] - large[0], 0.0) / large[0] * large[1]
        test = JointTest.of(statistic, int(small[1] - large[1]), large[1])
        return _result(title, test.finding(options.alpha), _EXTRA_SQUARES, n)

    shared = specification.shared
    return _Tests(
        nested(_ONE_CURVE, refitted(specification.free), own) if layout.groups[1:] else None,
        nested(f"Shared {', '.join(shared)}", own, refitted(())) if shared else None,
        nested("Lack of fit", own, (squares.pure_error, n - len(squares.means.y))),
    )


def _experiment_tests(fit: ExperimentsFit) -> _Tests:
    """Experiments are too few for a joint test of several parameters."""
    design, specification = fit.design, fit.layout.specification
    overall = shared_test = None
    apart = [name for name in specification.free if name not in specification.shared]
    if len(fit.layout.groups) > 1 and apart:
        overall = _any_difference(_ONE_CURVE, fit, apart)
    if shared := list(specification.shared):
        asked = replace(design.options, specification=replace(specification, shared=()))
        with suppress(HandfulError):
            separate = fit_experiments(replace(design, options=asked))
            shared_test = _any_difference(f"Shared {', '.join(shared)}", separate, shared)
    return _Tests(overall, shared_test)


def _any_difference(title: str, fit: ExperimentsFit, names: list[str]) -> Result | None:
    axes, slots = np.eye(len(fit.parameters)), fit.layout.slots
    directions = np.vstack([axes[slots[name][1:]] - axes[slots[name][0]] for name in names])
    contrasts = Contrasts(directions, np.zeros(len(directions)))
    found = ExperimentsInference(fit).contrasts(contrasts, Options(null=0.0, confidence_level=None))
    if not (pvalues := [each.pvalue for each in found if each.pvalue]):
        return None
    test = Finding(pvalue=min(1.0, min(pvalues) * len(found)))
    return _result(title, test, _BONFERRONI, fit.design.n_units)


def _test_notes(tests: _Tests, shared: tuple[str, ...], alpha: float) -> Iterator[str]:
    if tests.shared_test and (tests.shared_test.pvalue or 1) <= alpha:
        yield (
            f"The groups seem to differ in what they were made to share ({', '.join(shared)}). "
            "Fit them with fewer `shared` parameters before comparing them."
        )
    # Clean data would draw this note too often at the usual level.
    if tests.lack_of_fit and (tests.lack_of_fit.pvalue or 1) <= min(alpha, 0.01):
        yield (
            "The means stray from the curve by more than the replicates differ. Look at the "
            "residuals: the model may not suit, or the replicates may not be independent."
        )
