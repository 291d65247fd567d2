import itertools
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import handful as hf
from handful.cli import main
from handful.followups.audit.audit import contenders
from handful.resampling import reruns

X = np.array([3.1, 4.7, 2.2, 9.8, 3.9, 5.5])
Y = np.array([2.0, 2.9, 1.4, 4.1, 3.3, 2.6])
ROWS = {"y": [*X, *Y], "g": list("aaaabbbbcccc"), "block": [1, 2, 3, 4] * 3, "x": [*Y, *X[::-1]]}

BATCHED = {
    "mean": lambda: hf.estimate(X),
    "one-sided": lambda: hf.estimate(X, alternative="less", null=1, confidence_level=0.9),
    "quantile": lambda: hf.estimate([*X, *Y], quantile=0.4),
    "spread": lambda: hf.estimate(X, measure="spread"),
    "geometric mean": lambda: hf.estimate(X, measure="geometric-mean"),
    "summaries": lambda: hf.compare(hf.Summary(n=3, mean=0, sd=1), hf.Summary(n=9, mean=1, sd=2)),
    "two groups": lambda: hf.compare(X[:2], Y[:3], margin=1),
    "medians": lambda: hf.compare(X, Y, measure="median"),
    "spreads": lambda: hf.compare(X, Y, measure="spread"),
    "pairs": lambda: hf.compare(X, Y, paired=True),
    "paired ratio": lambda: hf.compare(X, Y, paired=True, measure="ratio"),
    "paired spreads": lambda: hf.compare(X, Y, paired=True, measure="spread"),
    "groups": lambda: hf.compare("y ~ g", data=ROWS),
    "blocks": lambda: hf.compare("y ~ g", data=ROWS, block="block"),
    "correlation": lambda: hf.correlate(X, -Y),
    "coefficient": lambda: hf.fit("y ~ x + g", data=ROWS).coefficients["g[b]"],
}


@pytest.mark.parametrize("name", BATCHED)
def test_a_batch_gives_what_the_method_gives_each_data_set(name):
    question = BATCHED[name]().question
    scenario = question.verb.scenarios(question)["tied"]
    for contender in contenders(question, scenario, None):
        asked = contender.with_options(null=scenario.null)
        singly = replace(asked, method=replace(asked.method, batch=None))
        together, apart = reruns.rerun_each([asked, singly], scenario.data, 200)
        np.testing.assert_allclose(together, apart, rtol=1e-7, atol=1e-9, err_msg=asked.method.name)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("mean", "t"),
        ("one-sided", "t"),
        ("spread", "chi-squared"),
        ("geometric mean", "t"),
        ("summaries", "t"),
        ("spreads", "f"),
        ("pairs", "t"),
        ("paired ratio", "t"),
        ("paired spreads", "f"),
        ("groups", "f"),
        ("blocks", "f"),
        ("correlation", "t"),
        ("coefficient", "t"),
    ],
)
def test_a_classical_method_keeps_its_promise_on_normal_data(name, method):
    checked = hf.audit(BATCHED[name]())
    found = checked[f"{method}, normal"].details
    assert found["false_positive_rate"] == pytest.approx(checked.alpha, abs=0.01)
    if name not in ("groups", "blocks"):
        assert found["coverage"] == pytest.approx(1 - checked.alpha, abs=0.01)
    assert not re.search(r"\bnan\b", str(checked) + json.dumps(checked.to_dict()), re.I)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: hf.estimate(np.exp(np.linspace(0, 3, 300)), measure="median"),
        lambda: hf.compare(np.exp(np.linspace(0, 2, 250)), np.linspace(0, 1, 250)),
        lambda: hf.correlate(
            np.arange(400.0), np.arange(400.0) % 290, measure="covariance", method="jackknife"
        ),
    ],
)
def test_the_truth_is_where_large_samples_find_it(ask):
    result = ask()
    frame = hf.audit(result, methods=result.method, n_resamples=1000).to_frame()
    assert frame.coverage.min() > 0.87
    assert frame.coverage.median() > 0.93


def test_the_pooled_t_test_is_caught_out_as_scipy_finds():
    checked = hf.audit(hf.compare(X[:4], np.linspace(0, 1, 16), method="t"))
    generator = np.random.default_rng(1)
    x, y = 3 * generator.standard_normal((20_000, 4)), generator.standard_normal((20_000, 16))
    expected = np.mean(stats.ttest_ind(x, y, axis=1).pvalue <= 0.05)
    found = checked["t, unequal spread"]
    assert found.details["false_positive_rate"] == pytest.approx(expected, abs=0.015)
    assert found.simulation_error == pytest.approx((expected * (1 - expected)) ** 0.5 / 100, 0.05)
    assert 'includes data like yours, prefer "welch"' in checked.notes[0]


def test_row_order_units_and_an_offset_change_nothing():
    plain = hf.audit(hf.compare(X, Y), n_resamples=500).to_frame()
    moved = hf.audit(hf.compare(1e3 * X[::-1] + 1e9, 1e3 * Y + 1e9), n_resamples=500).to_frame()
    assert moved.coverage.tolist() == plain.coverage.tolist()
    assert moved.width.tolist() == pytest.approx((1e3 * plain.width).tolist())


def test_a_proportion_is_audited_exactly():
    found = hf.audit(hf.proportion(7, 10, method="wilson"))["wilson, rate 0.05"]
    intervals = [stats.binomtest(k, 10).proportion_ci(method="wilson") for k in range(11)]
    held = [k for k, (low, high) in enumerate(intervals) if low <= 0.05 <= high]
    assert found.estimate == pytest.approx(stats.binom.pmf(held, 10, 0.05).sum())
    assert (found.computation, found.simulation_error) == ("exact", None)


def test_a_small_table_is_audited_exactly():
    checked = hf.audit(hf.crosstab([[5, 1], [1, 5]]))
    expected = sum(
        stats.binom.pmf([a, b], 6, 0.5).prod()
        for a, b in itertools.product(range(7), repeat=2)
        if stats.fisher_exact([[a, 6 - a], [b, 6 - b]]).pvalue <= 0.05
    )
    assert checked["fisher, common"].details["false_positive_rate"] == pytest.approx(expected)
    barnard = checked.to_frame().query("method == 'barnard'")
    assert barnard.coverage.min() >= 0.95 > 1 - barnard.coverage.min() > 0
    assert checked.notes == ()


@pytest.mark.parametrize(
    "ask",
    [
        lambda: hf.compare(X, Y, measure="rank"),
        lambda: hf.compare(X, Y, paired=True, measure="rank"),
        lambda: hf.estimate(X, method="bootstrap"),
        lambda: hf.correlate(X, Y, measure="kendall"),
        lambda: hf.crosstab([[3, 1, 0], [1, 2, 2]]),
        lambda: hf.crosstab([[7, 3], [2, 8]], paired=True),
        lambda: hf.crosstab([[[4, 1], [1, 4]], [[3, 2], [1, 5]]]),
    ],
)
def test_methods_that_count_or_resample(ask):
    result = ask()
    checked = hf.audit(result, methods=result.method, n_resamples=40)
    found = checked[f"{result.method}, like yours"].details
    assert found["false_positive_rate"] <= 0.2
    assert found["coverage"] is None if result.interval is None else found["coverage"] >= 0.8


@pytest.mark.parametrize(
    "ask", [lambda: hf.estimate([5], known_sd=2), lambda: hf.compare([4], Y, method="t")]
)
def test_a_lone_value_has_no_shape_to_imitate(ask):
    result = ask()
    checked = hf.audit(result)
    assert f"{result.method}, like yours" not in checked
    assert checked[f"{result.method}, normal"].estimate == pytest.approx(0.95, abs=0.01)


def test_a_model_has_each_slope_audited():
    checked = hf.audit(hf.fit("y ~ x + g", data=ROWS), n_resamples=100)
    assert {name.partition(":")[0] for name in checked} == {"x", "g[b]", "g[c]"}


@pytest.mark.parametrize(
    ("ask", "options", "message"),
    [
        (lambda: X, {}, "takes the result of a verb"),
        (lambda: hf.chance(X, above=9), {}, "An audit needs a result"),
        (lambda: hf.fit("x ~ 1", data=ROWS, model="lad"), {}, "cannot imitate"),
        (lambda: hf.estimate(X, measure=np.max), {}, "true value"),
        (lambda: hf.estimate(np.arange(20_000)), {}, "limited to 10,000"),
        (lambda: hf.estimate(X), {"methods": ["welch"]}, "`methods` may name"),
        (lambda: hf.estimate(X), {"n_resamples": 0}, "`n_resamples` must be"),
    ],
)
def test_refusals(ask, options, message):
    result = ask()
    with pytest.raises(hf.HandfulError, match=message):
        hf.audit(result, **options)


def test_command(capsys, dataset):
    assert main(["compare", str(dataset("jackal")), "length ~ sex", "--audit", "--json"]) == 0
    expected = hf.audit(hf.compare("length ~ sex", data=dataset("jackal")))
    found = json.loads(capsys.readouterr().out)["audit"]
    assert found["welch, skewed"]["estimate"] == expected["welch, skewed"].estimate


@pytest.mark.parametrize(
    ("ask", "titles"),
    [
        (lambda: hf.fit("y ~ x + g", data=ROWS), ["x in y ~ x + g", "g[b] in y ~ x + g"]),
        (lambda: hf.estimate("y", data=ROWS, by="g"), ["a: y", "b: y"]),
    ],
)
def test_an_answer_s_name_is_added_only_where_titles_repeat(ask, titles):
    rows = hf.audit(ask(), n_resamples=20).rows
    assert list(dict.fromkeys(row.title for row in rows))[:2] == titles
