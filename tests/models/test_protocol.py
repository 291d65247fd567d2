"""New kinds of model, each given as little as the protocol asks, against R."""

import numpy as np
import pytest
from pytest import approx

import handful as hf
from handful.core.verb import Verb
from handful.models.assembly import fit_model
from handful.models.bootstrap import bootstrap_methods
from handful.models.catalogue import Catalogue
from handful.models.kinds import ModelKind
from handful.models.least_squares import fit_least_squares

KINDS = Catalogue(
    [
        ModelKind(
            name="clustered",
            design="a clustered model",
            methods=bootstrap_methods(units="subjects"),
            estimator=fit_least_squares,
            default_for="numbers",
            random_effects=True,
            subjects=lambda frame: frame.random[0].groups,
        ),
    ]
)
VERB = Verb("fit", KINDS.methods, accepts=frozenset(KINDS.options), cross_checked=True)


def fit(formula, data, model=None, method=None, **own):
    kind, frame = KINDS.read(model, formula, data, own)
    return fit_model(VERB, kind, frame, method, kind.options.checked(**own))


@pytest.fixture
def counts():
    data = {
        "k": [2, 3, 6, 7, 8, 9, 10, 12, 15, 4, 1, 5, 3],
        "t": [1, 1, 2, 2, 2, 3, 3, 3, 4, 2, 1, 2, None],
        "x": [1, 2, 3, 4, 5, 6, 7, 8, 9, 3, 1, 2, 4],
        "g": [*"abc" * 4, "a"],
    }
    return hf.fit("k ~ x + g", data=data, exposure="t", method="ml")


def test_a_likelihood_gets_profile_intervals_and_tests_of_terms(counts):
    # R: m <- glm(k ~ x + g + offset(log(t)), poisson); confint(m); drop1(m, test = "LRT")
    slope, terms = counts.coefficients["x"], counts.anova()
    assert (counts.model, counts.dropped) == ("poisson", 1)
    assert slope.estimate == approx(0.070658507792)
    assert slope.interval == approx((-0.0141177547, 0.158465514), abs=1e-5)
    assert slope.effect_sizes == approx({"rate_ratio": np.exp(slope.estimate)})
    assert [terms[name].statistic for name in "xg"] == approx([2.65789935, 0.21629422])


def test_it_inherits_every_query_and_the_view(counts):
    b = [row.estimate for row in counts.coefficients.values()]
    assert counts.predict({"x": 2, "g": "b"})["estimate"][0] == approx(
        np.exp(b[0] + 2 * b[1] + b[2])
    )
    assert counts.effect("x").pvalue == approx(counts.coefficients["x"].pvalue, rel=1e-4)
    assert counts.derive("exp(b1)").interval == approx(np.exp(counts.coefficients["x"].interval))
    assert counts.compare("g")["b - a"].estimate == approx(b[2])
    assert "wald" in hf.cross_check(counts.effect("x"))
    assert "rate ratio" in repr(counts)
    assert "rate ratios were" in counts.sentence()


def test_a_refit_is_carried_back_to_the_fit_s_own_coordinates(counts):
    design, rows = counts.queries.designs[0], np.array([0, 0, 1, 2, 3, 3, 5, 7, 7, 8, 8, 10])
    refits, direct = design.fit.refit(np.array([rows, 0 * rows])).parameters, design.take(rows).fit
    assert design.fit.coefficient_values(refits[0]) == approx(
        direct.coefficient_values(direct.parameters)
    )
    assert np.isnan(refits[1]).all()


def test_subjects_are_resampled_and_left_out_whole():
    draws = np.random.default_rng(3)
    mouse = np.repeat(np.arange(30), 8)
    y = draws.normal(size=30)[mouse] + 0.01 * draws.normal(size=240)
    model = fit("y ~ 1 + (1 | mouse)", {"y": y, "mouse": mouse})
    mean = model.coefficients["Intercept"]
    assert mean.standard_error == approx(y[::8].std() / 30**0.5, rel=0.05)
    name, smaller = next(mean.question.design.leave_one_out())
    assert (name, smaller.n) == ("mouse 0", 29)
