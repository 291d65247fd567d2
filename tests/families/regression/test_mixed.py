"""Mixed models through `fit`: exact cases, refusals, resampling and what is shown."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import handful as hf

SLEEP = pd.read_csv(Path(__file__).parents[3] / "examples" / "sleep_deprivation.csv")
SLOPES = "Reaction ~ Days + (Days | Subject)"


def mice(seed=0, each=4, times=4, sd=2.0):
    rng, (mouse, time) = np.random.default_rng(seed), np.divmod(np.arange(2 * each * times), times)
    y = sd * rng.normal(size=2 * each)[mouse] + rng.normal(size=len(time)) + 0.5 * time
    arm = np.where(mouse < each, "a", "b")
    return pd.DataFrame({"y": y, "arm": arm, "time": time, "mouse": mouse})


def numbers(model):
    return model.to_frame()[["estimate", "standard_error", "df", "pvalue"]].to_numpy()


@pytest.mark.parametrize("method", ["kenward-roger", "satterthwaite", "cr2"])
def test_balanced_groups_get_the_t_test_of_their_subjects_means(method):
    data = mice()
    means = data.groupby("mouse").y.mean()
    expected = stats.ttest_ind(means[4:], means[:4])
    found = hf.fit("y ~ arm + (1 | mouse)", data=data, method=method).coefficients["arm[b]"]
    assert (found.pvalue, found.df, found.n) == pytest.approx((expected.pvalue, 6, 8))


@pytest.mark.parametrize("subjects", [5, 7])
def test_joint_tests_are_exact_with_two_or_four_error_df(subjects):
    """There Kenward and Roger's formulas are 0 / 0."""
    data = mice(sd=5).query(f"mouse < {subjects}")
    data["arm"] = data.mouse % 3
    means = data.groupby("mouse").y.mean()
    expected = stats.f_oneway(*(means[arm::3] for arm in range(3)))
    found = hf.fit("y ~ factor(arm) + (1 | mouse)", data=data).anova()["arm"]
    assert (found.pvalue, found.df[1]) == pytest.approx((expected.pvalue, len(means) - 3))


def test_a_balanced_icc_has_the_classical_interval_and_prediction():
    data = mice()
    model, by_mouse = hf.fit("y ~ 1 + (1 | mouse)", data=data), data.groupby("mouse").y
    between, within = 4 * by_mouse.mean().var(), by_mouse.var().mean()
    ratios = between / within / np.array([1, *stats.f.ppf([0.975, 0.025], 7, 24)])
    assert [model.icc, *model.icc_interval] == pytest.approx((ratios - 1) / (ratios + 3))
    assert model.variances == pytest.approx({"mouse": (between - within) / 4, "Residual": within})
    parts = np.array([between * (1 / 4 + 1 / 32), within * 3 / 4])
    df = parts.sum() ** 2 / (parts**2 / [7, 24]).sum()
    high = model.predict(band="prediction").high.iloc[0]
    assert high == pytest.approx(data.y.mean() + stats.t.ppf(0.975, df) * np.sqrt(parts.sum()))


def test_a_zero_variance_is_an_ordinary_answer():
    data = {"y": [1, 5, 3, 2, 4, 3.5, 0, 6, 3], "id": np.repeat(list("abc"), 3)}
    model = hf.fit("y ~ 1 + (1 | id)", data=data)
    assert model.variances == {"id": 0.0, "Residual": pytest.approx(np.var(data["y"], ddof=1))}
    assert (model.icc, model.notes) == (0.0, ())
    assert "estimated as zero" in model.methods()


def test_order_units_and_origins_change_nothing():
    data = SLEEP.drop(index=[3, 40, 41, 100])
    moved = data.sample(frac=1, random_state=0)
    moved = moved.assign(Days=moved.Days + 1e6, Reaction=moved.Reaction * 1e-9 + 1e-3)
    expected, found = (numbers(hf.fit(SLOPES, data=each))[1] for each in (data, moved))
    assert found == pytest.approx(expected * [1e-9, 1e-9, 1, 1], rel=1e-6)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("y ~ time + (time || mouse)", "y ~ time + (1 | mouse) + (0 + time | mouse)"),
        ("y ~ . + (1 | factor(mouse))", "y ~ arm + time + (1 | mouse)"),
        ("y ~ time + (1 | arm/mouse)", "y ~ time + (1 | mouse) + (1 | arm)"),
    ],
)
def test_spellings_of_one_model(short, long):
    assert numbers(hf.fit(short, data=mice())) == pytest.approx(numbers(hf.fit(long, data=mice())))


def test_a_missing_value_costs_its_row_and_not_its_subject():
    data = mice()
    data.loc[5, "y"] = np.nan
    model = hf.fit("y ~ time + (1 | mouse)", data=data)
    assert (model.n, model.dropped, model.groups) == (31, 1, {"mouse": 8})
    assert "N = 8 subjects, 31 observations" in model.sentence()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ (1 | row)", '"(1 | row)" cannot be estimated: each level of "row" has only one row'),
        ("y ~ (1 | mouse) + (1 | lab)", '"(1 | lab)" cannot be estimated: "lab" has only one'),
        ("y ~ (1 | mouse/time)", '"(1 | mouse:time)" cannot be estimated'),
        ("y ~ arm + (1 | arm) + (1 | mouse)", '"(1 | arm)" cannot be estimated: the other terms'),
        ("y ~ (1 | mouse) + (1 | tag)", 'groups the rows just as "(1 | mouse)" does. Drop that'),
        ("y ~ (1 | mouse) + (time | mouse)", 'Drop "(1 | mouse)".'),
        ("y ~ (time + arm | mouse)", 'Drop "arm" from it, leaving "(time | mouse)"'),
        (
            "y ~ (factor(time) | mouse)",
            'too few rows to tell it from the residual variance. Drop "t',
        ),
        ("tag ~ time + (1 | mouse)", "fits every row exactly"),
        ("y ~ (0 | mouse)", "needs an effect"),
        ("arm ~ time + (1 | mouse)", "not fitted in a logistic model"),
    ],
)
def test_what_cannot_be_identified_is_named(formula, message):
    data = mice().assign(row=range(32), lab="x", tag=lambda frame: frame.mouse**2)
    with pytest.raises(hf.HandfulError, match=re.escape(message)):
        hf.fit(formula, data=data)


def test_the_bootstrap_draws_whole_subjects():
    """In a balanced design the slope is the mean of the subjects' own."""
    fit = hf.fit(SLOPES, data=SLEEP).question.design.model.fit
    own = [np.polyfit(rows.Days, rows.Reaction, 1)[0] for _, rows in SLEEP.groupby("Subject")]
    units = np.random.default_rng(0).integers(18, size=(20, 18))
    found = fit.coefficient_values(fit.refit(units).parameters)[:, 1]
    assert found == pytest.approx(np.array(own)[units].mean(axis=1))


def test_cross_check_leaves_out_subjects():
    data = mice()
    checks = hf.cross_check(hf.fit("y ~ time + (1 | mouse)", data=data).coefficients["time"])
    assert list(checks)[:4] == ["kenward-roger", "satterthwaite", "cr2", "bootstrap"]
    rest = data[data.mouse != int(checks.without.removeprefix("without mouse "))]
    expected = hf.fit("y ~ time + (1 | mouse)", data=rest).coefficients["time"]
    assert checks[checks.without].pvalue == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("method", ["bootstrap", "cr2"])
def test_crossed_terms_have_no_independent_subjects(method):
    with pytest.raises(hf.HandfulError, match="crossed random terms"):
        hf.fit("y ~ arm + (1 | mouse) + (1 | time)", data=mice(), method=method)


def test_a_group_of_one_subject_has_no_cluster_robust_error():
    model = hf.fit("y ~ arm + time + (1 | mouse)", data=mice().query("mouse < 5"), method="cr2")
    assert model.coefficients["arm[b]"].pvalue is None
    assert model.coefficients["time"].df == pytest.approx(4)
    assert "Too few subjects" in model.notes[0]


def test_an_audit_finds_what_a_random_intercept_misses():
    slope = hf.fit("y ~ time + (1 | mouse)", data=mice(times=8)).coefficients["time"]
    rates = {k: r.score.false_positive_rate for k, r in hf.audit(slope, n_resamples=300).items()}
    assert rates["kenward-roger, normal"] < 0.09 > rates["cr2, drifting within subjects"]
    assert rates["kenward-roger, drifting within subjects"] > 0.2


def test_the_figure_has_each_subjects_line():
    model = hf.fit(SLOPES, data=SLEEP)
    (lines,) = (each for each in model.plot().collections if each.get_gid() == "joins")
    assert np.vstack(lines.get_segments())[:, 1] == pytest.approx(model.fitted)
    assert len(lines.get_segments()) == 18


def test_the_fields_that_lme4_prints():
    found = hf.fit(SLOPES, data=SLEEP)
    assert list(found.to_dict()["variances"]) == ["Subject", "Days | Subject", "Residual"]
    assert found.correlations == pytest.approx({"Intercept, Days | Subject": 0.06555}, abs=1e-5)
    assert found.random_effects["Subject"]["Days"][0] == pytest.approx(9.199, abs=1e-3)
    assert found.icc is None
