"""Effects, derived values, predictions and the bootstrap."""

import math
import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import handful as hf
from handful.models.linear import standard_errors

HARMONIC = "displacement ~ cos(pi*mark/4) + sin(pi*mark/4)"
NEW = {"air_flow": [55, 70], "water_temp": [18, 25], "acid_conc": [80, 90]}


@pytest.fixture(scope="module")
def stack(dataset):
    return hf.fit("stack_loss ~ .", data=dataset("stackloss"))


def amplitude(b):
    return math.hypot(b["cos(pi * mark / 4)"], b[2])


@pytest.mark.parametrize(
    ("time", "estimate", "high", "pvalue"),
    [("noon", 0.0255897, 0.0861697, 0.448941), ("evening", 0.0274389, 0.0624532, 0.115313)],
)
def test_an_amplitude_is_never_negative(dataset, time, estimate, high, pvalue):
    # R: the longest vector in the joint 95% ellipse of lm's two coefficients, and their F test
    data = hf.read(dataset("michelson_morley")).query("time == @time")
    found = hf.fit(HARMONIC, data=data, method="t").derive(amplitude, null=0)
    assert (found.estimate, *found.interval) == approx((estimate, 0, high), rel=1e-5)
    assert found.pvalue == approx(pvalue, rel=1e-4)


def test_the_delta_method_on_request(dataset):
    data = hf.read(dataset("michelson_morley")).query("time == 'noon'")
    found = hf.fit(HARMONIC, data=data, method="t").derive("sqrt(b1^2 + b2^2)", method="delta")
    margin = found.interval.high - found.estimate
    assert (found.standard_error, margin) == approx((0.0188871, 0.0462150), rel=1e-5)


def test_a_ratio_gets_fiellers_interval(stack):
    ratio = stack.derive("water_temp / air_flow", method="t")
    for limit in ratio.interval:
        gap = stack.derive(lambda b, r=limit: b[2] - r * b[1], method="t", null=0)
        assert gap.pvalue == approx(0.05)


def test_a_ratio_whose_denominator_may_be_zero_is_unbounded(stack):
    ratio = stack.derive(lambda b: b["air_flow"] / b["acid_conc"])
    assert ratio.interval == (-math.inf, math.inf)
    assert "pole" in ratio.notes[0]


def test_a_function_of_one_coefficient_transforms_its_interval(stack, dataset):
    logistic = hf.fit("HG ~ NV + PI + EH", data=dataset("endometrial"))
    for model, name in ((stack, "air_flow"), (logistic, "NV")):
        assert model.derive(f"exp({name})").interval == approx(
            np.exp(model.coefficients[name].interval)
        )


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda b: b["flow"], 'no coefficient "flow"'),
        ("flow * 2", 'no coefficient "flow"'),
        (lambda b: math.log(b[0]), "fails at the estimated"),
        (lambda b: b[1:], "one finite number"),
        (lambda b: 3, "does not vary"),
    ],
)
def test_functions_that_cannot_be_used(stack, function, message):
    with pytest.raises(hf.HandfulError, match=message):
        stack.derive(function)


def test_effects_follow_a_variable_through_every_term(dataset):
    data = hf.read(dataset("tooth_growth"))
    model = hf.fit("len ~ supp * log(dose)", data=data)
    _, level, slope, crossed = (result.estimate for result in model.coefficients.values())
    logs, in_vc = np.log(data["dose"]), data["supp"] == "VC"
    assert model.effect("supp").estimate == approx(level + crossed * logs.mean())
    assert model.effect("dose").estimate == approx(
        ((slope + crossed * in_vc) / data["dose"]).mean()
    )
    doubling = model.effect("dose", between=(1, 2), at={"supp": "OJ"})
    expected = np.log(2) * np.array(model.coefficients["log(dose)"].interval)
    assert doubling.interval == approx(expected)
    assert model.effect("log(dose)").estimate == approx(slope + crossed / 2)


def test_an_effect_on_a_logarithm_is_also_a_ratio(dataset):
    effect = hf.fit("log10(len) ~ supp", data=dataset("tooth_growth")).effect("supp")
    assert effect.effect_intervals["ratio"] == approx(10 ** np.array(effect.interval))


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ({}, [8.308825828, 25.612027161], [12.8629448, 32.12050484]),  # clubSandwich, CR2
        ({"method": "t"}, [7.929220713, 26.430882272], [13.24254991, 31.30164973]),  # predict.lm
        ({"band": "prediction"}, [3.245371478, 21.602907929], [17.92639915, 36.12962407]),
    ],
)
def test_bands(stack, options, low, high):
    frame = stack.predict(NEW, **options)
    assert list(frame) == ["estimate", "low", "high"]
    assert approx(np.array([[10.58588531, 28.866266], low, high])) == frame.to_numpy().T


def test_the_simultaneous_band_of_a_line_is_working_and_hotellings(dataset):
    model = hf.fit("stack_loss ~ air_flow", data=dataset("stackloss"), method="t")
    each, together = (model.predict([50, 60, 80], simultaneous=flag) for flag in (False, True))
    widening = (2 * stats.f.ppf(0.95, 2, 19)) ** 0.5 / stats.t.ppf(0.975, 19)
    assert (together.high - together.low).tolist() == approx((each.high - each.low) * widening)


@pytest.mark.parametrize("method", ["bootstrap", "bootstrap-percentile"])
def test_a_simultaneous_envelope_holds_the_pointwise_one(stack, method):
    each, together = (
        stack.predict(method=method, n_resamples=1999, simultaneous=flag) for flag in (False, True)
    )
    assert (together.low < each.low).all() and (together.high > each.high).all()


def test_a_simultaneous_envelope_holds_most_resampled_curves(stack):
    envelope = stack.predict(method="bootstrap-percentile", simultaneous=True, rng=5)
    matrix, y = stack.frame.matrix, stack.frame.response.values
    rows = np.random.default_rng(6).integers(0, 21, (2000, 21))
    curves = (np.linalg.pinv(matrix[rows]) @ y[rows][..., None])[..., 0] @ matrix.T
    inside = (curves >= envelope.low.to_numpy()) & (curves <= envelope.high.to_numpy())
    assert inside.all(axis=1).mean() == approx(0.95, abs=0.02)


def test_predictions_that_cannot_be_made():
    data = {"a": list("ppppqq"), "b": list("uuvvuu"), "y": [1, 2, 4, 6, 7, 9]}
    model = hf.fit("y ~ a * b", data=data)
    assert model.predict({"a": "Q", "b": "u"})["estimate"][0] == approx(8)
    for new, message in [
        ({"a": "r", "b": "u"}, '"r", a level that the model was not fitted to'),
        ({"a": ["p", "q"], "b": "v"}, "cannot predict row 2"),
        ({"a": "p"}, 'lack "b"'),
        ({"a": ["p", None], "b": "u"}, "Row 2 of the new data has no value"),
    ]:
        with pytest.raises(hf.HandfulError, match=message):
            model.predict(new)


def test_extrapolation_is_noted(stack):
    assert stack.predict(NEW).attrs["notes"] == []
    assert '"air_flow" (50 to 80)' in stack.predict(NEW | {"air_flow": 99}).attrs["notes"][0]


def test_a_refit_is_the_fit_of_the_resampled_rows(stack, dataset):
    fitted, rows = stack.queries.designs[0].fit, np.random.default_rng(4).integers(0, 21, 21)
    refits = fitted.refit(np.array([rows, np.zeros(21, dtype=int)]))
    direct = (
        hf.fit("stack_loss ~ .", data=hf.read(dataset("stackloss")).iloc[rows])
        .queries.designs[0]
        .fit
    )
    values = fitted.coefficients.at(refits.parameters[0])
    assert values == approx(direct.coefficients.at(direct.parameters))
    directions = fitted.coefficients.directions
    errors = np.sqrt(np.diag(directions @ refits.covariances[0] @ directions.T))
    assert errors == approx(
        standard_errors(direct.solution, direct.coefficients.directions, True)[0]
    )
    assert np.isnan(refits.parameters[1]).all()


@pytest.mark.parametrize("method", ["firth", "ml"])
def test_a_logistic_refit_is_the_fit_of_the_resampled_rows(dataset, method):
    data, rows = hf.read(dataset("endometrial")), np.random.default_rng(4).integers(0, 79, (3, 79))
    fitted = hf.fit("HG ~ PI + EH", data=data, method=method).queries.designs[0].fit
    direct = hf.fit("HG ~ PI + EH", data=data.iloc[rows[2]], method=method).coefficients
    values = fitted.coefficients.at(fitted.refit(rows).parameters[2])
    assert values == approx([result.estimate for result in direct.values()], rel=1e-5)


@pytest.mark.parametrize("kind", ["", "-t", "-bca", "-percentile", "-basic"])
def test_each_bootstrap_nears_the_formula_in_a_large_sample(kind):
    draws = np.random.default_rng(7)
    x = draws.normal(size=300)
    data = {"x": x, "y": x + draws.normal(size=300) * (1 + special.expit(3 * x))}
    formula = hf.fit("y ~ x", data=data).coefficients["x"]
    model = hf.fit("y ~ x", data=data, method=f"bootstrap{kind}", n_resamples=1999)
    drawn = model.coefficients["x"]
    assert drawn.interval == approx(formula.interval, abs=0.3 * formula.standard_error)
    assert (drawn.computation, drawn.n_resamples) == ("simulated", 1999)
    assert model.anova()["x"].pvalue == approx(drawn.pvalue)


def test_the_effect_in_a_robust_line_is_its_slope(dataset):
    model = hf.fit("stack_loss ~ air_flow", data=dataset("stackloss"), model="theil-sen")
    slope = model.coefficients["air_flow"]
    assert model.effect("air_flow").interval == slope.interval
    assert model.effect("air_flow", between=(50, 60)).estimate == approx(10 * slope.estimate)


def test_a_model_survives_pickling(stack):
    assert pickle.loads(pickle.dumps(stack)).effect("air_flow") == stack.effect("air_flow")


def test_a_derived_function_may_read_the_coefficients_as_a_dict():
    model = hf.fit("y ~ x", data={"x": [1, 2, 3, 4, 5], "y": [3, 5, 6, 9, 12]})
    for function in (lambda b: dict(b)["x"], lambda b: b.values()[1], lambda b: [*b.items()][1][1]):
        assert model.derive(function).interval == approx(model.coefficients["x"].interval)
    with pytest.raises(hf.HandfulError, match=r'as one argument.*b\["x"\]'):
        model.derive(lambda intercept, slope: slope)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.effect("dose", at=3), "gives values by column"),
        (lambda model: model.effect("supp", at={"supp": "OJ"}), "fixed while it changes"),
        (lambda model: model.effect("dose", between=1), "takes two values"),
        (lambda model: model.predict(3), "by name"),
        (lambda model: model.predict(simultaneous=1), "True or False"),
        (lambda model: model.predict(band="prediction", confidence_level=None), "needs a `conf"),
    ],
)
def test_a_query_refuses_what_it_cannot_read(dataset, ask, message):
    with pytest.raises(hf.HandfulError, match=message):
        ask(hf.fit("len ~ supp * dose", data=dataset("tooth_growth")))


@pytest.mark.parametrize(
    ("formula", "options", "slopes"),
    [
        ("mpg ~ wt", {}, ["wt"]),
        ("mpg ~ wt + hp - 1", {}, ["wt", "hp"]),
        ("mpg + hp ~ wt", {}, ["mpg: wt", "hp: wt"]),
        ("cyl ~ wt", {"categorical": "cyl"}, ["6: wt", "8: wt"]),
        ("cyl ~ wt", {"model": "ordinal"}, ["wt"]),
        ("mpg ~ 1", {}, ["Intercept"]),
    ],
)
def test_slopes_leave_out_intercepts_and_thresholds(dataset, formula, options, slopes):
    assert hf.fit(formula, data=dataset("mtcars"), **options).slopes == slopes
