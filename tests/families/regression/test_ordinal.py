"""Proportional odds, against R's ordinal and emmeans, and against a plain search."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, special

import handful as hf

WINE = Path(__file__).parents[3] / "examples" / "wine.csv"
PAIN = {
    "pain": ["none", "none", "mild", "mild", "none", "severe", "mild", "severe", "severe", "mild"],
    "arm": [*"aaaaabbbbb"],
}
SCALE = ["none", "mild", "severe"]


def wine(**options):
    return hf.fit("rating ~ temp + contact", data=WINE, model="ordinal", **options)


def estimates(model):
    return {name: row.estimate for name, row in model.coefficients.items()}


def test_wine_is_clm_s():
    model = wine()
    expected = {"temp[warm]": 2.50310201, "contact[yes]": 1.52779766, "1|2": -1.34438341}
    assert estimates(model) == approx(
        expected | {"2|3": 1.2508088, "3|4": 3.46688693, "4|5": 5.0064042}
    )
    warm = model.coefficients["temp[warm]"]
    assert (warm.standard_error, *warm.interval) == approx((0.5286801, 1.5097627, 3.5952252), 5e-5)
    assert model.coefficients["4|5"].standard_error == approx(0.730906344)
    assert [term.statistic for term in model.anova().values()] == approx([26.92797, 11.043])
    assert "OR = 12.2" in model.sentence() and "1|2" not in model.sentence()


def test_each_class_is_predicted_as_by_clm():
    found = wine().predict({"temp": "warm", "contact": "no"}).set_index("class")
    assert found.loc["1"].tolist() == approx([0.0208877093, 0.00598978663, 0.0702223296], 1e-6)
    assert found.loc["3"].tolist() == approx([0.501575543, 0.358572357, 0.644321432], 1e-6)
    assert found["estimate"].sum() == approx(1)


def test_means_are_on_emmeans_latent_scale_and_differences_are_odds_ratios():
    model = wine(method="wald")
    assert model.means("temp")["cold"].interval == approx((-2.042, -0.62), abs=5e-4)
    ratio = model.derive("exp(b0)")
    for found in (model.compare("temp")["warm - cold"], model.contrast("temp", [-1, 1])):
        assert found.effect_intervals["odds_ratio"] == approx(ratio.interval, rel=1e-5)


def test_effects_move_probability_between_classes():
    model = wine()
    effects = model.effect("temp")
    assert sum(row.estimate for row in effects.values()) == approx(0, abs=1e-9)
    assert effects.at(4).pvalue == approx(model.coefficients["temp[warm]"].pvalue, rel=1e-3)


def penalised_loglik(parameters, x, y):
    def chances(point):
        below = special.expit(point[1:] - point[0] * x[:, None])
        return np.diff(below, prepend=0, append=1)

    steps = 1e-5 * np.eye(len(parameters))
    slopes = np.array([chances(parameters + h) - chances(parameters - h) for h in steps]) / 2e-5
    information = np.einsum("aik,bik->ab", slopes, slopes / chances(parameters))
    own = chances(parameters)[np.arange(len(y)), y]
    return np.log(own).sum() + np.linalg.slogdet(information)[1] / 2


@pytest.mark.parametrize("y", [[0, 0, 1, 1, 2, 2, 3, 3], [0, 1, 0, 2, 1, 3, 1, 2]])
def test_firth_s_fit_maximises_the_penalised_likelihood(y):
    x = np.arange(8.0) - 3
    model = hf.fit("y ~ x", data={"x": x, "y": y}, model="ordinal")
    best = optimize.minimize(
        lambda point: -penalised_loglik(point, x, y), [1, -2, 0, 2], method="Nelder-Mead", tol=1e-7
    )
    assert model.method == "firth"
    assert list(estimates(model).values()) == approx(best.x, abs=1e-3)


def test_two_classes_are_firth_s_logistic_model():
    data = {"x": range(1, 7), "y": [0, 0, 0, 1, 1, 1]}
    ordinal, logistic = (hf.fit("y ~ x", data=data, model=m) for m in ("ordinal", "logistic"))
    ours, theirs = ordinal.coefficients["x"], logistic.coefficients["x"]
    assert (ours.estimate, ours.pvalue) == approx((1.128912, theirs.pvalue), rel=1e-5)
    assert ours.interval == approx(theirs.interval, rel=1e-3)


def test_separation_is_found_at_any_size():
    data = {"y": [1, 2] * 20 + [2, 3] * 20, "g": ["a"] * 40 + ["b"] * 40}
    model = hf.fit("y ~ g", data=data, model="ordinal")
    assert model.method == "firth" and '"g" separates' in model.notes[0]
    assert 0 < model.coefficients["g[b]"].interval.low < math.inf
    with pytest.raises(hf.HandfulError, match="no finite estimate"):
        hf.fit("y ~ g", data=data, model="ordinal", method="ml")


def test_words_need_their_order_which_can_be_given_in_three_ways():
    frame = pd.DataFrame(PAIN)
    for unordered in (frame, frame.astype("category")):
        with pytest.raises(hf.HandfulError, match="do not show their order"):
            hf.fit("pain ~ arm", data=unordered, model="ordinal")
    coded = hf.fit(
        "pain ~ arm", data=frame.assign(pain=[*map(SCALE.index, frame.pain)]), model="ordinal"
    )
    for options in (
        {"data": frame, "order": SCALE},
        {"data": frame, "ordered": "pain: none < mild < severe"},
        {"data": frame.assign(pain=pd.Categorical(frame.pain, SCALE, ordered=True))},
    ):
        found = estimates(hf.fit("pain ~ arm", model="ordinal", **options))
        assert list(found) == ["arm[b]", "none|mild", "mild|severe"]
        assert list(found.values()) == approx(list(estimates(coded).values()))


def test_a_class_seen_once_can_be_left_out():
    data = {"y": [1, 2, 2, 3, 2, 3, 3, 4, 3], "x": range(9)}
    checked = hf.cross_check(hf.fit("y ~ x", data=data, model="ordinal"))
    assert list(checked.each) == ["x"] and "no answer" not in " ".join(checked.notes)


def test_groups_show_their_observed_shares():
    data = {"grade": [1, 1, 2, 3, 1, 2, 3, 3], "arm": list("aaaabbbb")}
    ax = hf.fit("grade ~ arm", data=data, model="ordinal").plot()
    assert [bar.get_height() for bar in ax.patches] == [0.5, 0.25, 0.25, 0.25, 0.25, 0.5]


def test_a_penalised_limit_follows_the_highest_branch_of_the_profile():
    data = {"x": [0, 2, 2, 2, 3, 8], "y": [0, 0, 0, 0, 0, 1]}
    ordinal, logistic = (hf.fit("y ~ x", data=data, model=m) for m in ("ordinal", "logistic"))
    assert ordinal.coefficients["x"].interval == approx(logistic.coefficients["x"].interval)
