"""A fitted curve, with the tests that go with it."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.families.curves.experiments import ExperimentsInference, fit_experiments
from handful.families.curves.fit import CurveFit, PooledFit, squares_of
from handful.families.curves.notes import open_notes, shape_notes
from handful.models.fit import Contrasts
from handful.models.inference import JointTest
from handful.models.model import Model
from handful.numerics.multiplicity import holm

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
    def fit(self) -> CurveFit:
        assert self.queries is not None
        fit = self.queries.designs[0].fit
        assert isinstance(fit, CurveFit)
        return fit

    @property
    def comparisons(self) -> Results:
        """The coefficients that set each group against the first, such as ratios of EC50s."""
        names = [quantity.name for quantity in self.fit.quantities if quantity.null is not None]
        return Results.of({name: self.coefficients[name] for name in names})

    @property
    def leading(self) -> list[str]:
        """The coefficients that the curve was most likely fitted for."""
        compared = self.fit.layout.shape.compared
        own = [name for name in self.coefficients if name.rpartition(": ")[2] in compared]
        return [*self.comparisons, *own] if own else list(self.coefficients)

    @property
    def tests(self) -> list[Result]:
        return [test for test in (self.overall, self.shared_test, self.lack_of_fit) if test]


def completed(model: CurveModel, options: Options) -> CurveModel:
    """With what a curve has besides its coefficients."""
    fit, n = model.fit, model.fit.design.n_units
    specification, rows = fit.layout.specification, dict(model.coefficients)
    tested = [q.name for q in fit.quantities if q.null is not None and rows[q.name].pvalue]
    if len(tested) > 1:
        adjusted = holm(np.array([rows[name].pvalue for name in tested])).tolist()
        for name, pvalue in zip(tested, adjusted, strict=True):
            rows[name] = replace(rows[name], adjusted_pvalue=pvalue)
    variances = (
        "the variances that the weights imply"
        if "weights" in model.frame.extra
        else "equal variance"
    )
    tests = _pooled_tests(fit, options) if isinstance(fit, PooledFit) else _tests(fit, options)
    return replace(
        model,
        model=specification.shape.name,
        equation=specification.shape.equation.format(x=next(iter(model.frame.terms.predictors))),
        fixed=dict(specification.fixed),
        shared=specification.shared,
        coefficients=Results.of(rows),
        assumes=model.assumes.replace("equal variance", variances),
        n=n,
        notes=(
            *open_notes(fit, list(rows.values()), options.alternative),
            *shape_notes(fit),
            *_test_notes(tests, specification.shared, options.alpha),
            *model.notes,
        ),
        **tests,
    )


def _result(title: str, found: Finding, method: tuple[str, str], n: int) -> Result:
    return Result.of(
        found, title=title, method_title=method[0], sources=method[1:], alternative=None, n=n
    )


def _pooled_tests(fit: PooledFit, options: Options) -> dict[str, Any]:
    layout, squares, tests = fit.layout, fit.squares, {}
    own = fit.maximum.deviance, squares.df

    def refitted(shared: tuple[str, ...]) -> tuple[float, float] | None:
        signs = layout.signs
        if layout.shape.signed in shared:
            signs = np.full(len(signs), signs[0])
        changed = replace(layout, specification=replace(layout.specification, shared=shared))
        try:
            other = squares_of(replace(changed, signs=signs), fit.data)
            return other.best().deviance, other.df
        except HandfulError:  # too few doses for separate curves
            return None

    nested: dict[str, tuple[str, Any, Any]] = {
        "lack_of_fit": (
            "Lack of fit",
            own,
            (squares.pure_error, len(fit.data.y) - len(squares.means.y)),
        )
    }
    if len(layout.groups) > 1:
        nested["overall"] = ("One curve for all groups", refitted(layout.specification.free), own)
    if shared := layout.specification.shared:
        nested["shared_test"] = (f"Shared {', '.join(shared)}", own, refitted(()))
    for name, (title, small, large) in nested.items():
        if small and large and small[1] > large[1] > 0 and not squares.is_exact(large[0]):
            statistic = max(small[0] - large[0], 0.0) / large[0] * large[1]
            test = JointTest.of(statistic, int(small[1] - large[1]), large[1]).finding(
                options.alpha
            )
            tests[name] = _result(title, test, _EXTRA_SQUARES, len(fit.data.y))
    return tests


def _tests(fit: CurveFit, options: Options) -> dict[str, Any]:
    """Across experiments, which are too few for a joint test of several parameters."""
    design, specification, tests = fit.design, fit.layout.specification, {}
    apart = [name for name in specification.free if name not in specification.shared]
    if len(fit.layout.groups) > 1 and apart:
        tests["overall"] = _any_difference("One curve for all groups", fit, apart)
    if shared := specification.shared:
        asked = replace(design.options, specification=replace(specification, shared=()))
        try:
            separate = fit_experiments(replace(design, options=asked))
        except HandfulError:
            return tests
        tests["shared_test"] = _any_difference(
            f"Shared {', '.join(shared)}", separate, list(shared)
        )
    return tests


def _any_difference(title: str, fit: CurveFit, names: list[str]) -> Result | None:
    axes, slots = np.eye(len(fit.parameters)), fit.layout.slots
    directions = np.vstack([axes[slots[name][1:]] - axes[slots[name][0]] for name in names])
    contrasts = Contrasts(directions, np.zeros(len(directions)))
    found = ExperimentsInference(fit).contrasts(contrasts, Options(null=0.0, confidence_level=None))
    if not (pvalues := [each.pvalue for each in found if each.pvalue]):
        return None
    test = Finding(pvalue=min(1.0, min(pvalues) * len(found)))
    return _result(title, test, _BONFERRONI, fit.design.n_units)


def _test_notes(tests: dict[str, Any], shared: tuple[str, ...], alpha: float) -> list[str]:
    rejected = {name for name, test in tests.items() if test and test.pvalue <= alpha}
    notes = {
        "shared_test": f"The groups seem to differ in what they were made to share "
        f"({', '.join(shared)}). Fit them with fewer `shared` parameters before comparing them.",
        "lack_of_fit": "The means stray from the curve by more than the replicates differ. Look "
        "at the residuals: the model may not suit, or the replicates may not be independent.",
    }
    # Clean data would draw this note too often at the usual level.
    if "lack_of_fit" in rejected and tests["lack_of_fit"].pvalue > 0.01:
        rejected.remove("lack_of_fit")
    return [note for name, note in notes.items() if name in rejected]
