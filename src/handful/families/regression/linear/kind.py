"""The linear model, its table of methods and its default."""

from functools import partial

import numpy as np

from handful.core.method import COUNTS, TESTS, Counterpart
from handful.core.registry import Lazy
from handful.families.regression.linear.resampling import PermutationInference, StudentizedBootstrap
from handful.models.bootstrap import bootstrap_methods
from handful.models.design import Estimand
from handful.models.kinds import QUERIES, ModelKind, ModelMethod
from handful.models.least_squares import LeastSquaresInference, fit_least_squares

_SCENARIOS = "handful.families.regression.linear.scenarios"
_MEAN = "independent rows, a mean that follows the formula"


def _is_balanced(estimand: Estimand) -> bool:
    """Whether cells are equal in size and no leverage reaches twice the mean.

    Classical tests then hold their level when variances differ moderately. A number with only two
    values makes cells as a factor does.
    """
    frame, basis = estimand.model.frame, estimand.model.basis
    if basis.leverage.max() > 2 * basis.rank / frame.n * (1 - 1e-9):
        return False
    cells = np.zeros(frame.n, dtype=np.int64)
    for name, values in frame.values.items():
        if (
            name in frame.terms.factors
            or ((values == values.min()) | (values == values.max())).all()
        ):
            _, codes, margin = np.unique(values, return_inverse=True, return_counts=True)
            if np.ptp(margin):
                return False
            cells = np.unique(cells * len(margin) + codes, return_inverse=True)[1]
    return not np.ptp(np.bincount(cells))


CLASSICAL = ModelMethod(
    "t",
    LeastSquaresInference,
    estimator=fit_least_squares,
    title="Least squares with classical errors",
    assumes=f"{_MEAN}, and normal errors with equal variances",
    sources=("Fisher 1925",),
    default_for=_is_balanced,
    counterpart=Counterpart("hc2", "equal variances"),
    answers=QUERIES | {"prediction"},
    batch=partial(Lazy(f"{_SCENARIOS}:in_batch"), False),
)
_HC2 = ModelMethod(
    "hc2",
    partial(LeastSquaresInference, robust=True),
    title="Least squares with HC2 errors",
    assumes=f"{_MEAN}, and no strong skew; variances may differ",
    sources=("MacKinnon & White 1985", "Bell & McCaffrey 2002", "Pustejovsky & Tipton 2018"),
    counterpart=Counterpart("t", "equal variances"),
    batch=partial(Lazy(f"{_SCENARIOS}:in_batch"), True),
)
_PERMUTATION = ModelMethod(
    "permutation",
    PermutationInference,
    title="Least squares with permutation tests",
    assumes="errors that could be exchanged between rows",
    sources=("Freedman & Lane 1983",),
    accepts=TESTS | COUNTS,
    counterpart=Counterpart("t", "normal errors"),
    answers=frozenset({"fit", "anova"}),
)
_BOOTSTRAPS = bootstrap_methods(
    Counterpart("hc2", "normal errors"), studentized=StudentizedBootstrap
)

LINEAR = ModelKind(
    name="linear",
    design="a linear model",
    methods=(CLASSICAL, _HC2, _PERMUTATION, *_BOOTSTRAPS),
    estimator=fit_least_squares,
    default_for="numbers",
    several_responses=True,
    scenarios=Lazy(f"{_SCENARIOS}:scenarios"),
)
