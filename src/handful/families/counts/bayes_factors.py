"""The default Bayes factor for a proportion."""

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Method
from handful.core.options import Options
from handful.core.result import Finding
from handful.families.counts.design.designs import ONE_PROPORTION, Trials
from handful.numerics.bayes import QUANTITY, bayes_finding, log_binomial_factors

_SHAPES = (0.5, 1.0, 2.0, 5.0, 20.0)


def methods(scale: float | None) -> list[Method]:
    if scale is not None:
        raise HandfulError("`scale` does not apply to a proportion's prior. Leave it out.")
    return [
        Method(
            name="beta-binomial",
            measure="proportion",
            designs=(ONE_PROPORTION,),
            title="Bayes factor with a uniform prior",
            quantity=QUANTITY,
            assumes="independent trials, each with the same chance of success",
            sources=("Jeffreys 1961",),
            run=_beta_binomial,
        )
    ]


def _beta_binomial(design: Trials, options: Options) -> Finding:
    assert options.null is not None
    logs = log_binomial_factors(
        design.successes, design.n, options.null, np.array(_SHAPES), options.alternative
    )
    return bayes_finding(
        logs.tolist(),
        _SHAPES.index(1),
        options,
        priors={"prior": [f"Beta({shape:g}, {shape:g})" for shape in _SHAPES]},
        prior="uniform prior",
        details={"prior": "uniform"},
    )
