"""Poisson models and events out of a total, against R's glm, MASS, brglm2, sandwich and emmeans."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import linalg, special, stats

import handful as hf

EXAMPLES = Path(__file__).parents[3] / "examples"
DEAD = {"dose": [1, 2, 4, 8, 16], "dead": [0, 2, 5, 9, 12], "total": [12, 12, 11, 12, 12]}


def ships(**options):
    formula = "incidents ~ type + factor(period)"
    return hf.fit(formula, data=EXAMPLES / "ships.csv", exposure="service", **options)


def budworm(**options):
    formula = "dead ~ sex + log2(dose)"
    return hf.fit(formula, data=EXAMPLES / "budworm.csv", trials="total", **options)


def column(model, field="estimate"):
    return [getattr(row, field) for row in model.coefficients.values()]


def test_maximum_likelihood_is_glm_with_confint_and_drop1():
    model = ships(method="ml")
    row = model.coefficients["type[B]"]
    assert (row.estimate, row.standard_error) == approx((-0.742960816, 0.169140442), rel=1e-5)
    assert row.interval == approx((-1.0629913572, -0.398277105), abs=5e-5)
    assert row.effect_sizes == approx({"rate_ratio": math.exp(row.estimate)})
    assert [term.statistic for term in model.anova().values()] == approx([42.66195, 20.78634])
    assert [model.details[n] for n in ("deviance", "null_deviance")] == approx(
        [70.102944, 146.328337]
    )
    assert "2.78 times" in model.notes[0]


def test_quasi_poisson_and_firth_are_r_s():
    row = ships(method="quasi-poisson").coefficients["type[B]"]
    assert (row.standard_error, row.pvalue) == approx((0.282190155, 0.0136266775), rel=1e-4)
    assert column(ships(method="firth"))[:3] == approx([-5.788612, -0.752559, -0.725270], abs=2e-6)


def test_the_default_keeps_glm_s_estimates_and_takes_the_larger_error():
    quasi = [0.297684656, 0.282190155, 0.546616837, 0.479745579, 0.391767591, 0.186057515]
    hc2 = [0.258766285, 0.160918865, 0.528184574, 0.577048570, 0.275105300, 0.309771655]
    model = ships()
    assert column(model) == approx(column(ships(method="ml")))
    assert column(model, "standard_error") == approx(np.maximum(quasi, hc2), rel=1e-4)
    assert model.anova()["period"].pvalue == approx(model.coefficients["period[75]"].pvalue)


def test_means_and_pairs_are_emmeans_and_read_as_rates():
    model = ships(method="wald")
    means, pairs = model.means("type"), model.compare("type")
    assert means["A"].effect_intervals["rate"] == approx((0.00285, 0.00529), abs=5e-6)
    assert pairs["C - A"].effect_intervals["rate_ratio"] == approx((0.192, 1.149), abs=5e-4)
    assert pairs["C - A"].adjusted_pvalue == approx(0.1439, abs=5e-5)
    assert "C - A, IRR = 0.470, 95% CI [0.192, 1.149]" in pairs.sentence()
    assert "A, rate = 0.00388" in means.sentence()


def test_the_other_queries_agree_with_the_coefficients():
    model = ships()
    row, at = model.coefficients["period[75]"], {"type": "A", "period": [60, 75]}
    before, after = model.predict(at)["estimate"]
    assert after / before == approx(row.effect_sizes["rate_ratio"])
    assert model.effect("period", at={"type": "A"}).estimate == approx(after - before)
    assert model.derive("exp(b5)").interval == approx(row.effect_intervals["rate_ratio"], rel=1e-5)
    assert model.contrast("period", [-1, 1]).interval == approx(row.interval, rel=1e-5)


def test_a_group_without_events_has_an_answer():
    data = {"k": [0, 0, 0, 0, 4, 6, 5, 7], "g": [*"aaaabbbb"]}
    model = hf.fit("k ~ g", data=data, model="poisson")
    row = model.coefficients["g[b]"]
    assert row.estimate == approx(math.log(22.5 / 0.5))
    assert 0 < row.interval.low < row.interval.high < math.inf
    assert '"k" is always 0 at some values of "g"' in model.notes[0]
    with pytest.raises(hf.HandfulError, match="no finite estimate"):
        hf.fit("k ~ g", data=data | {"k": [0] * 4 + [10**8] * 4}, model="poisson", method="ml")


def test_the_default_holds_its_level_under_overdispersion():
    draws, years = np.random.default_rng(2), np.resize([0.25, 2, 1, 0.5, 1.5], 10)
    rejected = {"robust": 0, "ml": 0}
    for events in draws.poisson(10 * years * draws.gamma(1, 1, (120, 10))):
        data = {"k": events, "t": years, "g": [*"aaaaabbbbb"]}
        for method in rejected:
            model = hf.fit("k ~ g", data=data, exposure="t", method=method, confidence_level=None)
            rejected[method] += model.coefficients["g[b]"].pvalue <= 0.05
    assert rejected["robust"] <= 10 and rejected["ml"] > 50


@pytest.mark.parametrize("model", [None, "logistic", "binomial"])
def test_events_out_of_a_total_are_the_logistic_model_of_their_cases(model):
    found = hf.fit("dead ~ log2(dose)", data=DEAD, trials="total", model=model)
    cases = pd.DataFrame(
        {"dose": dose, "dead": int(case < dead)}
        for dose, dead, total in zip(*DEAD.values(), strict=True)
        for case in range(total)
    )
    expanded = hf.fit("dead ~ log2(dose)", data=cases)
    assert column(found) == approx([-3.43875629, 1.61278308])  # brglm2
    assert np.ravel(column(found, "interval")) == approx(
        np.ravel(column(expanded, "interval")), 1e-5
    )
    assert column(found, "pvalue") == approx(column(expanded, "pvalue"), rel=1e-5)


@pytest.mark.parametrize(("rest", "trials"), [("total - dead", "total"), ("alive", "dead + alive")])
def test_the_stop_at_cbind_advises_a_call_that_works(rest, trials):
    data = DEAD | {"alive": np.subtract(DEAD["total"], DEAD["dead"])}
    with pytest.raises(hf.HandfulError) as stop:
        hf.fit(f"cbind(dead, {rest}) ~ log2(dose)", data=data)
    assert f'`trials` as "{trials}"' in str(stop.value)
    assert column(hf.fit("dead ~ log2(dose)", data=data, trials=trials))[1] == approx(1.61278308)


def test_budworm_is_r_s():
    assert column(budworm()) == approx([-3.39480541, 1.07667063, 1.03997479])
    model = budworm(method="ml")
    assert model.coefficients["sex[M]"].interval == approx((0.419226504, 1.82047133), abs=5e-5)
    assert column(budworm(method="quasi"), "pvalue")[1] == approx(2.97800518e-03, rel=1e-4)
    # dose.p, and the doses at which glm's deviance through the point rises by 3.84
    females = model.ld50["sex = F"]
    assert (females.estimate, *females.interval) == approx((9.60368047, 7.0499396, 13.283116))
    assert model.lethal_dose(0.9)["sex = F"].estimate == approx(40.17518877)


def test_wald_s_ld50_is_fieller_s():
    model = hf.fit("dead ~ dose", data=DEAD, trials="total", method="wald")
    assert model.ld50.interval == approx(model.derive("-Intercept / dose").interval, rel=1e-5)


def test_the_ld50_is_in_the_dose_s_units_whatever_the_logarithm():
    found = [
        hf.fit(f"dead ~ {term}(dose)", data=DEAD, trials="total", lethal=0.9).to_dict()
        for term in ("log", "log2", "log10")
    ]
    for each in found:
        assert each["ld50"]["estimate"] == approx(2 ** (3.43875629 / 1.61278308))
        assert each["ld90"]["interval"] == approx(found[0]["ld90"]["interval"], rel=1e-4)
    shifted = hf.fit("dead ~ log(dose + 1)", data=DEAD, trials="total")
    assert shifted.predict({"dose": shifted.ld50.estimate})["estimate"][0] == approx(0.5)


def test_an_ld50_that_the_data_do_not_bound_says_so():
    model = hf.fit("dead ~ log(dose)", data=DEAD | {"dead": [5, 6, 5, 7, 6]}, trials="total")
    assert model.ld50.interval == (0, math.inf)
    assert "do not bound" in str(model)


def test_all_or_nothing_doses_have_an_ld50():
    model = hf.fit("dead ~ log(dose)", data=DEAD | {"dead": [0, 0, 0, 12, 12]}, trials="total")
    assert 4 < model.ld50.interval.low < model.ld50.estimate < model.ld50.interval.high < 8
    assert "separates" in model.notes[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"dead": [0, 2, 13, 9, 12]}, {"trials": "total"}, 'Row 3 of "dead" is 13'),
        ({"dead": [0, 0.2, 0.5, 0.9, 1]}, {"trials": "total"}, 'Row 2 of "dead" is 0.2'),
        ({"total": [0, 12, 11, 12, 12]}, {"trials": "total"}, 'Row 1 of "total" is 0'),
        ({"total": [0, 12, 11, 12, 12]}, {"exposure": "total"}, 'Row 1 of "total" is 0'),
        ({"total": [*"abcde"]}, {"exposure": "total"}, "total"),
        ({}, {"trials": "total", "lethal": 90}, "`lethal`"),
        ({}, {"trials": "total", "exposure": "total"}, "applies only"),
    ],
)
def test_bad_input_is_named(change, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.fit("dead ~ dose", data=DEAD | change, **options)


def test_the_figure_shows_shares_not_counts():
    ax = hf.fit("dead ~ log(dose)", data=DEAD, trials="total").plot()
    assert ax.get_ylabel() == "dead / total" and ax.get_ylim()[1] < 1.2


def test_audits_show_what_overdispersion_does():
    row = hf.fit("dead ~ dose", data=DEAD, model="poisson", method="ml").coefficients["dose"]
    audited = hf.audit(row, n_resamples=40, methods="ml")
    assert audited["ml, overdispersed"].estimate < 0.8 < audited["ml, no effect"].estimate


@pytest.mark.parametrize("options", [{}, {"model": "ordinal"}, {"trials": "one"}])
def test_models_of_classes_can_be_audited(options):
    data = {"y": [0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 1, 1], "x": range(12), "one": [1] * 12}
    audited = hf.audit(hf.fit("y ~ x", data=data, **options), n_resamples=20)
    assert all(row.estimate >= 0.8 for row in audited.values())


@pytest.mark.parametrize("option", ["trials", "exposure"])
def test_one_number_serves_every_row(option):
    data = DEAD | {"total": [12] * 5}
    named = hf.fit("dead ~ dose", data=data, **{option: "total"})
    for given in (12, "12"):
        assert column(hf.fit("dead ~ dose", data=data, **{option: given})) == approx(column(named))


def test_each_level_of_by_shows_its_ld50():
    data = EXAMPLES / "budworm.csv"
    assert str(hf.fit("dead ~ log(dose)", data=data, trials="total", by="sex")).count("LD50") == 2


def test_a_bioassay_that_fails_the_test_of_heterogeneity_says_so():
    # R: glm on drc's deguelin has Pearson's chi-squared 13.4 on 4 df
    data = {"dose": [5.13, 10, 20.4, 30.2, 40.7, 50.1], "dead": [16, 18, 34, 47, 47, 48]}
    model = hf.fit("dead ~ log(dose)", data=data | {"n": [49, 48, 48, 49, 50, 48]}, trials="n")
    assert any("overdispersion" in note for note in model.notes)


def test_firth_s_poisson_fit_is_the_highest_of_several_maxima():
    x, y = np.array([1, 1, 2, 3, 4, 23]), np.array([2, 2, 1, 0, 0, 0])
    slopes = np.linspace(-2, 0.5, 25_001)
    rates = np.exp(slopes[:, None] * x)
    shares = rates / rates.sum(axis=1, keepdims=True)
    variances = shares @ x**2 - (shares @ x) ** 2
    profile = y @ x * slopes - y.sum() * np.log(rates.sum(axis=1)) + np.log(variances) / 2
    model = hf.fit("y ~ x", data={"x": x, "y": y}, model="poisson", method="firth")
    assert model.coefficients["x"].estimate == approx(slopes[profile.argmax()], abs=1e-4)


@pytest.mark.parametrize("counts", [[0, 0, 0, 3, 9, 1], [0, 0, 0, 30, 90, 1], [0, 0, 3, 40]])
def test_the_far_limit_for_a_group_without_events_is_where_the_deviance_says(counts):
    """For two groups Firth's penalty adds half an event to each, and the profile is binomial."""
    data = {"y": counts, "arm": np.repeat(["a", "b"], len(counts) // 2)}
    model = hf.fit("y ~ arm", data=data, model="poisson")
    row, events = model.coefficients["arm[b]"], np.array([0, sum(counts)]) + 0.5
    dispersion = row.standard_error**2 / np.sum(1 / events)

    def deviance(log_ratio):
        return -2 * events @ special.log_expit([-log_ratio, log_ratio])

    rises = [(deviance(end) - deviance(row.estimate)) / dispersion for end in row.interval]
    assert rises == approx([stats.f.isf(0.05, 1, row.df)] * 2, rel=1e-6)
    assert "nan" not in str(model) + model.sentence()


def test_the_far_limit_for_a_group_in_which_all_have_the_event_is_where_the_deviance_says():
    """The intercept is that group's log odds, and the penalty adds half a case to each side."""
    data = {"dead": [20, 20, 1, 18, 9], "arm": list("aabbb")}
    row = hf.fit("dead ~ arm", data=data, trials=20, method="robust").coefficients["Intercept"]
    dispersion = row.standard_error**2 / (41**2 / (40 * 40.5 * 0.5))
    places = np.array([row.estimate, *row.interval])
    deviances = -2 * (40.5 * special.log_expit(places) + 0.5 * special.log_expit(-places))
    rises = (deviances[1:] - deviances[0]) / dispersion
    assert rises == approx([stats.f.isf(0.05, 1, row.df)] * 2, rel=1e-6)


@pytest.mark.parametrize("largest", [10, 10**6, 10**8])
def test_satterthwaite_s_df_survive_a_count_that_dwarfs_the_rest(largest):
    x = np.array([0, 0.1, 0.2, 0.3, 0.4, 5])
    model = hf.fit("y ~ x", data={"y": [1, 2, 0, 3, 5, largest], "x": x}, model="poisson")
    roots = np.sqrt(model.fitted)[:, None]
    residual = roots * linalg.null_space((roots * np.vander(x, 2)).T)
    sizes = np.linalg.eigvalsh(residual.T @ residual)
    assert model.coefficients["x"].df == approx(sizes.sum() ** 2 / (sizes @ sizes))
