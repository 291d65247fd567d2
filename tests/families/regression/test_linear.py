from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import handful as hf
from handful.data.modelling.frame import model_frame
from handful.models.basis import orthonormalise
from handful.models.linear import coefficient_estimates
from handful.numerics.inference import t_inference


def column(results, field):
    return [getattr(result, field) for result in results.values()]


def test_hc2_with_its_degrees_of_freedom(dataset):
    # R: clubSandwich::conf_int(m, "CR2", cluster = 1:21); Wald_test(m, constrain_zero(2:4), ...)
    model = hf.fit("stack_loss ~ .", data=dataset("stackloss"))
    found = model.coefficients
    assert column(found, "estimate") == approx([-39.91967442, 0.71564020, 1.29528612, -0.15212252])
    assert column(found, "standard_error") == approx([7.5575996, 0.18392752, 0.5118433, 0.10164395])
    assert column(found, "df") == approx([5.006840688, 10.323742269, 8.539412443, 6.321020335])
    assert found["air_flow"].interval == approx((0.3075594831, 1.12372091785))
    assert found["acid_conc"].pvalue == approx(0.182660763872)
    overall = model.overall
    assert (overall.statistic, *overall.df) == approx((48.45557276, 3, 6.938921013))
    assert overall.pvalue == approx(5.053836571e-05)
    assert model.notes == ()


def test_many_rows_take_a_shortcut_to_the_same_degrees_of_freedom():
    draws = np.random.default_rng(1)
    x = np.append(draws.lognormal(size=299), 400)
    design = np.column_stack([np.ones(300), x])
    solver = np.linalg.pinv(design)
    residual_maker = np.eye(300) - design @ solver
    weights = solver[1] ** 2 / residual_maker.diagonal()
    df = (weights @ residual_maker.diagonal()) ** 2 / (weights @ residual_maker**2 @ weights)
    model = hf.fit("y ~ x", data={"x": x, "y": draws.normal(size=300)})
    assert model.coefficients["x"].df == approx(df, rel=1e-9)


def test_many_predictions_take_a_shortcut_to_the_same_band():
    draws = np.random.default_rng(1)
    x = np.append(draws.lognormal(size=298), [400, 3])
    data = {"x": x, "g": ["a"] * 299 + ["b"], "y": draws.normal(size=300)}
    model = hf.fit("y ~ x + g", data=data)
    few = model.predict({"x": x[-4:], "g": list("aaab")})
    assert model.predict().to_numpy()[-4:] == approx(few.to_numpy(), rel=1e-9)
    assert few["high"][3] == np.inf


def test_many_rows_take_a_shortcut_to_the_same_joint_test(monkeypatch):
    data = dict(zip("yxz", np.random.default_rng(1).lognormal(size=(3, 150)), strict=True))
    shortcut = hf.fit("y ~ x + z", data=data).overall.df
    monkeypatch.setattr("handful.models.linear._FEW_ROWS", 150)
    assert hf.fit("y ~ x + z", data=data).overall.df == approx(shortcut, rel=1e-10)


def test_the_margin_follows_from_f(dataset):
    # R: lm(height ~ sex, Galton)
    model = hf.fit("height ~ sex", data=dataset("galton"), method="t")
    effect, overall = model.coefficients["sex[M]"], model.overall
    critical = overall.details["critical_value"]
    assert (model.r_squared, overall.statistic, critical) == approx((0.510164, 933.185, 3.85186))
    assert effect.interval == approx((4.78980, 5.44751))
    margin = effect.estimate * (critical / overall.statistic) ** 0.5
    assert effect.interval.high - effect.estimate == approx(margin)


def test_orthogonal_polynomials(dataset):
    # R: lm(stack_loss ~ poly(air_flow, 3))
    model = hf.fit("stack_loss ~ poly(air_flow, 3)", data=dataset("stackloss"))
    expected = [17.523809524, 41.834459354, 4.831197436, 3.095701335]
    assert column(model.coefficients, "estimate") == approx(expected)
    assert model.predict(65)["estimate"][0] == approx(20.22157231)


def test_a_saturated_design_has_estimates_alone(dataset):
    # R: lm(y ~ ordered(P) * ordered(N), lmPerm::CC164)
    model = hf.fit("y ~ P * N", data=dataset("cc164"), ordered=["P", "N"])
    expected = [-60.5755, 0.408248, -63.6396, 4.08248, 47, 24.2487, 42.7239, 13]
    assert column(model.coefficients, "estimate")[1:] == approx(expected, rel=1e-5)
    assert set(column(model.coefficients, "pvalue")) == {None}
    assert "permutation" in model.notes[0]


def test_longley_to_ten_digits():
    data = pytest.importorskip("statsmodels.datasets.longley").load().data
    rows = np.array([[Fraction(str(value)) for value in row] for row in data.to_numpy()])
    design = np.column_stack([np.full(16, Fraction(1)), rows[:, 1:]])
    system = np.column_stack([design.T @ design, design.T @ rows[:, 0], np.eye(7, dtype=int)])
    for k in range(7):
        system[k] /= system[k, k]
        system -= np.outer(system[:, k] * (np.arange(7) != k), system[k])
    variance = np.sum((rows[:, 0] - design @ system[:, 7]) ** 2) / 9
    errors = np.sqrt((system[:, 8:].diagonal() * variance).astype(float))
    found = hf.fit("TOTEMP ~ .", data=data, method="t").coefficients
    assert column(found, "estimate") == approx(system[:, 7].astype(float), rel=1e-11)
    assert column(found, "standard_error") == approx(errors, rel=1e-11)


def test_an_offset_is_not_collinearity():
    data = {"x": 1_700_000_000 + np.arange(6), "y": [2, 3, 5, 4, 7, 9]}
    slope = hf.fit("y ~ x", data=data, method="t").coefficients["x"]
    assert slope.estimate == approx(46 / 35, rel=1e-12)
    assert slope.pvalue == approx(0.00479619)


def test_a_dummy_for_every_group_is_named_and_not_tested():
    data = {"p": [1, 1, 1, 0, 0, 0], "q": [0, 0, 0, 1, 1, 1], "x": [1, 4, 2, 5, 3, 9]}
    model = hf.fit("y ~ p + q + x", data=data | {"y": [3, 4, 6, 9, 7, 12]})
    assert [name for name, r in model.coefficients.items() if r.estimate is not None] == ["x"]
    assert '"q" is collinear with "p"' in model.notes[0]
    assert [name for name, r in model.anova().items() if r.pvalue] == ["x"]
    with pytest.raises(hf.HandfulError, match="confounded"):
        model.effect("p")


def test_a_multiple_of_another_column_leaves_the_intercept_known():
    x = np.array([0.1, 0.4, 0.2, 0.5, 0.3, 0.9])
    model = hf.fit("y ~ x + w", data={"x": x, "w": 2.54 * x, "y": [3, 4, 6, 9, 7, 12]})
    assert [r.estimate is not None for r in model.coefficients.values()] == [True, False, False]


def test_leverage_one_costs_only_what_depends_on_it():
    data = {"g": list("aaabbbc"), "y": [1, 2, 4, 5, 7, 6, 9]}
    model = hf.fit("y ~ g", data=data)
    assert model.coefficients["g[b]"].interval is not None
    assert model.coefficients["g[c]"].interval is None
    assert "row 7 (leverage 1)" in model.notes[0]
    assert hf.fit("y ~ g", data=data, method="t").coefficients["g[c]"].interval is not None


def test_a_perfect_fit_is_not_significant():
    model = hf.fit("y ~ x", data={"x": [1.1, 2.2, 3.3, 4.4], "y": [0.33, 0.66, 0.99, 1.32]})
    assert model.coefficients["x"].estimate == approx(0.3)
    assert model.coefficients["x"].pvalue is model.overall.pvalue is None
    assert "exactly" in model.notes[0]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x * z + x^2", {}, "5 coefficients and only 4 complete rows"),
        ("k ~ x", {}, "nothing to explain"),
        ("y ~ 0", {}, "no coefficients"),
        ("y ~ 1 + (1 | x)", {"model": "lad"}, "Random terms"),
        ("y ~ x", {"method": "firth"}, 'must be "t", "hc2"'),
        ("y ~ x", {"exact": True}, '"permutation"'),
        ("y ~ x", {"n_resamples": 99}, "does not apply"),
        ("y ~ x", {"n_trees": 9}, '"forest"'),
        ("y ~ x", {"model": "tree", "null": 1}, "does not apply"),
        ("y ~ x", {"model": "cubic"}, "`model` must be"),
    ],
)
def test_refusals(formula, options, message):
    data = {"y": [1, 5, 2, 9], "x": [1, 2, 4, 7], "z": [3, 1, 4, 2], "k": [0.1] * 4}
    with pytest.raises(hf.HandfulError, match=message):
        hf.fit(formula, data=data, **options)


def test_several_responses_are_each_fitted(dataset):
    both = hf.fit("stack_loss + acid_conc ~ air_flow", data=dataset("stackloss"))
    alone = hf.fit("acid_conc ~ air_flow", data=dataset("stackloss"))
    slope = alone.coefficients["air_flow"]
    assert both.coefficients["acid_conc: air_flow"].interval == slope.interval
    assert both.responses["acid_conc"].r_squared == alone.r_squared
    assert both.anova()["acid_conc: air_flow"].pvalue == approx(slope.pvalue)


@pytest.mark.parametrize("method", ["hc2", "t"])
def test_a_batch_of_responses_agrees_with_fit(method):
    draws = np.random.default_rng(2)
    data, ys = {"x": draws.normal(size=9), "z": draws.normal(size=9)}, draws.normal(size=(3, 9))
    basis = orthonormalise(model_frame("y ~ x + z", data | {"y": ys[0]}).matrix, True)
    batch = t_inference(*coefficient_estimates(basis, ys, 1, method == "hc2"), 0, "less", 0.9)
    asked = {"method": method, "alternative": "less", "confidence_level": 0.9}
    slope = hf.fit("y ~ x + z", data=data | {"y": ys[2]}, **asked).coefficients["x"]
    assert (slope.interval.high, slope.pvalue) == approx((batch.high[2], batch.pvalue[2]))


def test_a_coefficient_can_be_asked_again(dataset):
    slope = hf.fit("stack_loss ~ air_flow", data=dataset("stackloss")).coefficients["air_flow"]
    assert slope.question.ask().interval == approx(slope.interval)
    name, design = next(slope.question.design.leave_one_out())
    shorter = hf.fit("stack_loss ~ air_flow", data=hf.read(dataset("stackloss"))[1:])
    assert name == "row 2"
    expected = shorter.coefficients["air_flow"].pvalue
    assert slope.question.with_design(design).find().pvalue == approx(expected)


@given(st.integers(0, 10**6), st.sampled_from([1e-9, 1, 1e12]), st.sampled_from([0, 1e9]))
def test_order_units_and_offset_change_no_pvalue(seed, unit, offset):
    draws = np.random.default_rng(seed)
    x, y, g = draws.permutation(12) * 1.0, draws.permutation(50)[:12] * 1.0, np.tile(["a", "b"], 6)
    order = draws.permutation(12)
    moved = {"x": (x[order] + offset) * unit, "y": (y[order] + offset) / unit, "g": g[order]}
    plain, other = (hf.fit("y ~ x * g", data=d).anova() for d in ({"x": x, "y": y, "g": g}, moved))
    assert column(other, "pvalue") == approx(column(plain, "pvalue"), abs=1e-4)


def test_an_exact_fit_shows_no_rounding():
    model = hf.fit("y ~ x", data={"x": [1, 2, 3, 4], "y": [2, 4, 6, 8]})
    assert model.coefficients["Intercept"].estimate == 0


def test_a_square_lost_to_an_offset_is_given_its_mend():
    data = {"x": 1_700_000_000 + np.arange(6), "y": [2, 3, 5, 4, 7, 9]}
    assert "write poly(x, 2)" in hf.fit("y ~ x + x^2", data=data).notes[0]
    assert hf.fit("y ~ poly(x, 2)", data=data).r_squared == pytest.approx(0.917437, abs=1e-6)


def test_a_column_cannot_take_another_coefficients_name():
    with pytest.raises(hf.HandfulError, match='called "Intercept"'):
        hf.fit("y ~ Intercept", data={"Intercept": [1, 2, 3, 4], "y": [2, 4, 5, 9]})
