"""Cox, Weibull and lognormal models, against R's survival 3.5."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import handful as hf
from handful.families.survival.partial_likelihood import PartialLikelihood
from handful.families.survival.risk_sets import RiskSets

LEUKAEMIA, OVARIAN, FANS = (
    pd.read_csv(Path(__file__).parents[3] / "examples" / f"{name}.csv")
    for name in ("leukaemia", "ovarian", "fans")
)
SPARED = LEUKAEMIA.assign(relapsed=LEUKAEMIA.relapsed * (LEUKAEMIA.therapy == "control"))


def ovarian(**options):
    return hf.fit("days ~ arm + age", data=OVARIAN, event="died", **options)


def column(model, field):
    return [getattr(row, field) for row in model.coefficients.values()]


def test_maximum_likelihood_is_coxphs():
    model = ovarian(method="ml")
    assert column(model, "estimate") == approx([0.803973013, 0.147326595], rel=1e-6)
    assert column(model, "standard_error") == approx([0.632049372, 0.0461470477], rel=1e-6)
    assert model.overall.statistic == approx(15.886083)
    assert [row.statistic for row in model.anova().values()] == approx([1.592497, 14.83463])


def test_ties_follow_efrons_rule():
    row = hf.fit("weeks ~ therapy", data=LEUKAEMIA, event="relapsed", method="ml").coefficients.at(
        0
    )
    expected = -0.915532575, 0.5119342752, 0.0658142402
    assert (row.estimate, row.standard_error, row.pvalue) == approx(expected, rel=1e-6)


def test_firths_fit_is_the_default():
    # coxph's log-likelihood, less half the log-determinant of its covariance, by optim.
    model = ovarian()
    assert (model.model, model.method) == ("cox", "firth")
    assert column(model, "estimate") == approx([0.832891, 0.136831], abs=1e-5)
    assert model.coefficients["arm[single]"].interval == approx((-0.36672, 2.048754), abs=1e-5)


def test_an_arm_with_no_events_has_an_answer():
    model = hf.fit("weeks ~ therapy", data=SPARED, event="relapsed")
    row = model.coefficients.at(0)
    expected = -3.446109, -8.305058, -1.392075, 7.464357e-05
    assert (row.estimate, *row.interval, row.pvalue) == approx(expected, rel=1e-5)
    assert "No event happened in therapy = maintained" in model.notes[0]


@pytest.mark.parametrize(
    "options", [{"method": "ml"}, {"model": "weibull"}, {"model": "lognormal"}]
)
def test_an_infinite_estimate_is_refused(options):
    with pytest.raises(hf.HandfulError, match="no finite estimate"):
        hf.fit("weeks ~ therapy", data=SPARED, event="relapsed", **options)


def test_a_number_that_orders_the_events_has_no_maximum():
    data = {"t": range(1, 9), "x": [0.1, 0.5, 0.6, 2, 2.2, 3, 7, 7.5], "died": [1] * 8}
    with pytest.raises(hf.HandfulError, match="no finite estimate"):
        hf.fit("t ~ x", data=data, event="died", method="ml")
    assert hf.fit("t ~ x", data=data, event="died").coefficients["x"].interval.high < 0


@pytest.mark.parametrize("seed", range(3))
def test_the_penalised_score_is_the_slope_with_ties_and_strata(seed):
    random = np.random.default_rng(seed)
    risks = RiskSets.of(random.integers(1, 6, 20), random.random(20) < 0.7, np.arange(20) % 2)
    likelihood = PartialLikelihood(random.normal(size=(20, 3)), risks, firth=True)
    point, steps = random.normal(size=3), 1e-6 * np.eye(3)
    rise = likelihood.evaluate(point + steps).loglik - likelihood.evaluate(point - steps).loglik
    assert likelihood.evaluate(point[None]).score[0] == approx(rise / 2e-6, abs=1e-6)


def test_a_dot_leaves_out_the_event():
    names = hf.fit("days ~ .", data=OVARIAN, event="died").coefficients.names
    assert names == ("age", "arm[single]", "residual[yes]")


@pytest.mark.parametrize(
    ("model", "estimates", "errors", "overall"),
    [
        (
            "weibull",
            [11.5971664, -0.56727556, -0.07909537, 1 / 0.55063984],
            [1.2084172, 0.34032557, 0.01978718],
            18.384382,
        ),
        (
            "lognormal",
            [11.2352717, -0.69035762, -0.07654757, 0.68298527],
            [1.0505322, 0.31685082, 0.01708326],
            18.927043,
        ),
    ],
)
def test_lifetime_models_are_survregs(model, estimates, errors, overall):
    found = ovarian(model=model, method="ml")
    assert column(found, "estimate") == approx(estimates, rel=1e-6)
    assert column(found, "standard_error")[:3] == approx(errors, rel=1e-5)
    assert found.overall.statistic == approx(overall)


@pytest.mark.parametrize(
    ("model", "method", "expected"),
    [
        ("weibull", "wald", (3137.2408, 1686.2074, 5836.9331)),  # predict(type = "uquantile")
        ("lognormal", "wald", (2953.5247, 1641.0607, 5315.6523)),
        ("weibull", "ml", (3137.2408, 1420.2466, 5662.4843)),  # dweibull profiled by optimize
    ],
)
def test_b10_and_its_interval(model, method, expected):
    found = hf.fit("hours ~ 1", data=FANS, event="failed", model=model, method=method)
    for life in (found.quantile(0.1), found.quantiles["B10"]):
        assert (life.estimate, *life.interval) == approx(expected, rel=1e-4)


def test_quantiles_follow_the_setting():
    model = ovarian(model="weibull", method="wald")
    young, old = (
        model.quantile(0.1, at={"arm": "single", "age": age}).estimate for age in (50, 60)
    )
    assert old / young == approx(np.exp(10 * model.coefficients["age"].estimate))


def test_units_of_time_change_only_the_intercept():
    for model in ("cox", "weibull", "lognormal"):
        data = OVARIAN.assign(days=OVARIAN.days * 86400.0)
        seconds = hf.fit("days ~ arm + age", data=data, event="died", model=model)
        assert seconds.coefficients["age"].interval == approx(
            ovarian(model=model).coefficients["age"].interval, rel=1e-5
        )


def test_a_term_and_its_coefficient_have_one_test():
    model = ovarian(model="weibull")
    assert model.anova()["age"].pvalue == approx(model.coefficients["age"].pvalue)


def test_with_no_censoring_the_default_is_near_students_t():
    data = {"y": [3.1, 4.7, 2.2, 9.8, 3.9, 8.0, 12.5, 6.1, 15.0, 7.3], "g": [0] * 5 + [1] * 5}
    exact = hf.fit("log(y) ~ g", data=data, method="t").coefficients["g"]
    found = hf.fit("y ~ g", data=data, model="lognormal").coefficients["g"]
    assert found.interval == approx(exact.interval, abs=0.03)


def test_heinze_and_schempers_example_with_an_infinite_maximum():
    # By optim on coxph's penalised log-likelihood, as above.
    path = Path(__file__).parents[3] / "examples" / "breast_cancer.csv"
    model = hf.fit("months ~ T + N + G + CD", data=path, event="died")
    assert column(model, "estimate") == approx([1.22444, 0.91889, 2.42441, 0.39712], abs=2e-5)
    assert model.coefficients["G"].interval == approx([0.38231, 7.28066], abs=2e-5)


@pytest.mark.parametrize("model", ["weibull", "lognormal"])
@pytest.mark.parametrize("days", [[0.9, 2.6, 31.0, 7.7], [12.1, 0.4, 5.2, 6.0, 19.5]])
def test_a_quantile_s_limits_lie_on_its_profile(days, model):
    died = np.arange(len(days)) > 1
    found = hf.fit("days ~ 1", data={"days": days, "died": died}, event="died", model=model)
    errors = stats.gumbel_l if model == "weibull" else stats.norm

    def profile(quantile):
        scales = np.geomspace(1e-2, 1e3, 20_001)[:, None]
        z = np.log(np.divide(days, quantile)) / scales + errors.ppf(0.1)
        with np.errstate(over="ignore"):
            return np.where(died, errors.logpdf(z) - np.log(scales), errors.logsf(z)).sum(1).max()

    life = found.quantile(0.1)
    falls = [2 * (profile(life.estimate) - profile(end)) for end in life.interval]
    assert falls == approx([stats.t.isf(0.025, len(days) - 1) ** 2] * 2, rel=1e-4)


def test_a_weibull_test_far_from_the_fit_finds_the_best_shape():
    days, died = np.array([19.1, 13.9, 5.6, 0.6]), np.array([0, 1, 0, 0])
    model = hf.fit("days ~ 1", data={"days": days, "died": died}, event="died", model="weibull")
    found, shapes = model.coefficients["Intercept"], np.geomspace(0.01, 50, 20_001)[:, None]

    def profile(life):
        law = stats.weibull_min(shapes, scale=life)
        return np.where(died, law.logpdf(days), law.logsf(days)).sum(axis=1).max()

    assert found.statistic**2 == approx(2 * (profile(np.exp(found.estimate)) - profile(1)))


def test_a_penalised_limit_follows_the_highest_branch_of_the_profile():
    data = {"days": np.arange(1.0, 7), "x": [21, 1, 1, 2, 13, 6], "z": [1, 1, 1, 1, 0, 0]}
    found = hf.fit("days ~ x + z", data=data, model="cox").coefficients["z"]
    risks = RiskSets.of(data["days"], np.ones(6, bool), np.zeros(6, int))
    likelihood = PartialLikelihood(np.column_stack([data["x"], data["z"]]), risks, firth=True)

    def profile(z):
        points = np.column_stack([np.linspace(-1, 1, 4001), np.full(4001, z)])
        return likelihood.evaluate(points).loglik.max()

    falls = [2 * (profile(found.estimate) - profile(end)) for end in found.interval]
    assert falls == approx([3.8415] * 2, abs=1e-3)
