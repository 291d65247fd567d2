import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import handful as hf
from handful.cli import main
from handful.core.options import Options
from handful.families.correlation import bootstrap as correlation_resamples
from handful.families.correlation.methods import CORRELATIONS
from handful.numerics import correlation

MEASURES = ["pearson", "spearman", "kendall", "covariance"]
EVERY_METHOD = [
    (method.measure, method.name) for method in CORRELATIONS if "two variables" in method.designs
]
TUNA = [44.4, 45.9, 41.9, 53.3, 44.7, 44.1, 50.7, 45.2, 60.1]
SCORES = [2.6, 3.1, 2.5, 5.0, 3.6, 4.0, 5.2, 2.8, 3.8]


def sample(n, seed=0, slope=0.6):
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    return x.round(2), (slope * x + noise).round(2)


def test_textbook_pearson_matches_r(dataset):
    # R: cor.test(acid_conc, stack_loss)
    found = hf.correlate("stack_loss ~ acid_conc", data=dataset("stackloss"), method="t")
    assert (found.estimate, found.statistic, found.pvalue, *found.interval) == pytest.approx(
        (0.39982958709931, 1.9014147286376, 0.072523004149312, -0.038502823962323, 0.70912122920841)
    )


@pytest.mark.parametrize(
    ("measure", "method", "estimate", "pvalue"),
    [  # R: cor.test(acid_conc, stack_loss, method = measure, exact = FALSE)
        ("spearman", "t", 0.497378004957337, 0.021783472451792),
        ("kendall", "z", 0.3788313651411347, 0.0217341645210613),
    ],
)
def test_large_sample_rank_tests_match_r(dataset, measure, method, estimate, pvalue):
    data = dataset("stackloss")
    found = hf.correlate("acid_conc", "stack_loss", data=data, measure=measure, method=method)
    assert (found.estimate, found.pvalue) == pytest.approx((estimate, pvalue))


@pytest.mark.parametrize(
    ("x", "y", "measure", "alternative", "pvalue"),
    [
        ([1, 2, 3, 4], [2, 5, 7, 20], "spearman", "two-sided", 1 / 12),
        ([1, 2, 2, 3, 4, 5], [1, 1, 3, 2, 4, 4], "spearman", "two-sided", 1 / 15),
        ([1, 2, 2, 3, 4, 5], [1, 1, 3, 2, 4, 4], "kendall", "two-sided", 1 / 15),
        # R: cor.test(x, y, method = measure, alternative = "greater")
        (TUNA, SCORES, "spearman", "greater", 0.0483989197530864),
        (TUNA, SCORES, "kendall", "greater", 0.0597194664902998),
        # The rank-sum test with ties, by enumeration.
        ([0] * 5 + [1] * 6, [1, 1, 2, 2, 3, 2, 3, 3, 4, 4, 4], "kendall", "two-sided", 13 / 462),
    ],
)
def test_exact_rank_tests(x, y, measure, alternative, pvalue):
    found = hf.correlate(x, y, measure=measure, alternative=alternative)
    assert (found.pvalue, found.computation) == (pytest.approx(pvalue), "exact")


def test_rounding_does_not_break_ties_between_orders():
    y = [100.5, 100.6, 100.5, 100.6, 100.1, 100.2, 100.5, 100.3]
    found = hf.correlate([0.1] * 4 + [0.3] * 4, y, method="permutation")
    assert found.pvalue == pytest.approx(3 / 35)


def test_bonett_wright_interval_matches_statpsych():
    y = [21, 4, 9, 12, 35, 18, 10, 22, 24, 1, 6, 8, 13, 16, 19]
    x = [67, 28, 30, 28, 52, 40, 25, 37, 44, 10, 14, 20, 28, 40, 51]
    found = hf.correlate(x, y, measure="spearman")  # R: statpsych::ci.spear(.05, y, x)
    assert (found.estimate, *found.interval) == pytest.approx((0.8699639, 0.5840951, 0.9638297))


def test_fieller_interval():
    margin = 1.959963985 * math.sqrt(0.437 / 5)
    expected = np.tanh(math.atanh(4 / 9) + np.array([-margin, margin]))
    assert hf.correlate(TUNA, SCORES, measure="kendall").interval == pytest.approx(expected)


def test_returns_of_two_shares(dataset):
    prices = pd.read_csv(dataset("goog_sp500_2019"))[["goog", "sp500"]]
    returns = prices.pct_change().dropna()
    found = hf.correlate(data=returns, measure="covariance")
    assert found.estimate == pytest.approx(7.99829e-05, rel=1e-5)
    assert found.details["with_divisor_n"] == pytest.approx(7.96642e-05, rel=1e-5)
    interval = hf.correlate(data=returns, method="t").interval
    assert interval == pytest.approx((0.592307, 0.730654), rel=1e-5)


@pytest.mark.parametrize("outlier", [3.0, 1e3, 1e12])
def test_jackknife_matches_refitting(outlier):
    x, y = sample(9)
    x[2], y[5] = outlier, 4.0
    r = np.corrcoef(x, y)[0, 1]
    left_out = [np.corrcoef(np.delete(x, i), np.delete(y, i))[0, 1] for i in range(9)]
    error = max(math.sqrt(8 * np.var(left_out)) / (1 - r * r), 6**-0.5)
    expected = np.tanh(np.arctanh(r) + np.array([-1, 1]) * 1.959963985 * error)
    assert hf.correlate(x, y, method="jackknife").interval == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["pearson", "covariance"])
def test_rows_nearly_on_a_line_are_strong_evidence(measure):
    found = hf.correlate(range(1, 9), [2, 4, 6, 8, 10, 12, 14, 17], measure=measure)
    assert (found.method, found.df) == ("t", 6)
    assert found.pvalue == pytest.approx(1.01544770407e-08)  # R: cor.test(x, y)
    robust = found.second_opinion.result
    assert (robust.method, robust.pvalue < 1e-6, robust.interval.low > 0) == (
        "jackknife",
        True,
        True,
    )


@pytest.mark.parametrize(("measure", "method"), EVERY_METHOD)
def test_every_method_has_a_second_opinion(measure, method):
    other = hf.correlate(TUNA, SCORES, measure=measure, method=method).second_opinion.result
    assert other.pvalue > 0
    assert (other.measure, other.method) != (measure, method)


def test_tied_ranks_show_the_pvalue_that_r_gives(dataset):
    found = hf.correlate("acid_conc", "stack_loss", data=dataset("stackloss"), measure="kendall")
    assert found.second_opinion.result.pvalue == pytest.approx(0.0217341645210613)


def test_departures_from_the_cited_interval_are_stated():
    rare = [0] * 9 + [1]
    found = hf.correlate(rare, rare, measure="spearman")
    assert (found.pvalue, found.interval.low) == (pytest.approx(0.1), 0)
    assert ["extended to 0" in found.procedure[0], "half a swap" in found.procedure[1]] == [
        True
    ] * 2
    assert not hf.correlate(TUNA, SCORES, measure="spearman").procedure


@pytest.mark.parametrize(
    "formula",
    [
        correlation.jackknife_pearson,
        correlation.t_pearson,
        correlation.jackknife_covariance,
        correlation.t_covariance,
    ],
)
def test_formulas_work_on_batches(formula):
    x, y = np.random.default_rng(0).normal(size=(2, 4, 7))
    x[1, 0], x[3] = 1e9, 2.0
    options = Options(null=0.1, confidence_level=0.9)
    together = np.array(formula(x, y, options)[:4])
    for row in range(3):
        assert together[:, row] == pytest.approx(formula(x[row], y[row], options)[:4])
    assert np.isnan(together[:, 3]).all()


@pytest.mark.parametrize("n", [6, 20])
def test_covariance_interval_covers_normal_data(n):
    x, noise = np.random.default_rng(n).normal(size=(2, 4000, n))
    found = correlation.jackknife_covariance(x, 0.6 * x + 0.8 * noise, Options(null=0.6))
    covered = (found.low <= 0.6) & (found.high >= 0.6)
    assert 0.935 < covered.mean() < 0.97
    assert (covered == (found.pvalue > 0.05)).all()


def test_resampled_rank_correlations_match_scipy():
    rng = np.random.default_rng(0)
    (x, y), rows = rng.integers(0, 6, (2, 12)), rng.integers(0, 12, (5, 12))
    for ours, theirs in (
        (correlation_resamples.spearman_of, stats.spearmanr),
        (correlation_resamples.kendall_of, stats.kendalltau),
    ):
        expected = [theirs(x[line], y[line]).statistic for line in rows]
        assert np.tanh(ours(x, y)(rows)[0]) == pytest.approx(expected)


@pytest.mark.parametrize(("measure", "method"), EVERY_METHOD)
def test_order_units_and_offsets_change_nothing(measure, method):
    x, y = sample(11)
    order = np.random.default_rng(1).permutation(11)
    first = hf.correlate(x, y, measure=measure, method=method)
    second = hf.correlate(x[order] * 1000, y[order] + 1e9, measure=measure, method=method)
    scale = 1000 if measure == "covariance" else 1
    assert second.pvalue == pytest.approx(first.pvalue, rel=1e-4)
    assert np.array(second.interval) / scale == pytest.approx(first.interval, rel=1e-4)
    assert pickle.loads(pickle.dumps(first)).pvalue == first.pvalue


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), min_size=3, max_size=9),
    st.sampled_from(EVERY_METHOD),
    st.sampled_from(["two-sided", "less", "greater"]),
)
def test_small_tied_samples_get_a_consistent_answer_or_a_reason(rows, entry, alternative):
    x, y = np.array(rows).T
    try:
        found = hf.correlate(x, y, measure=entry[0], method=entry[1], alternative=alternative)
    except hf.HandfulError:
        assert len(set(x)) == 1 or len(set(y)) == 1 or entry[1].startswith("bootstrap")
        return
    assert "NaN" not in json.dumps(found.to_dict())
    if found.pvalue is None or found.interval is None:
        assert found.notes
    else:
        assert 0 < found.pvalue <= 1
        # Student's t and Fisher's z are separate approximations, as in R.
        level = 0.2 if entry[1] in ("t", "z") else 0.05
        assert found.interval.low <= 0 <= found.interval.high or found.pvalue <= level


@pytest.mark.parametrize("measure", MEASURES)
def test_simulation_is_near_the_count_and_centred(measure):
    x, y = sample(10, slope=0.3)
    exact = hf.correlate(x, y, measure=measure, method="permutation")
    drawn = hf.correlate(x, y, measure=measure, method="permutation", exact=False)
    assert (exact.computation, drawn.computation) == ("exact", "simulated")
    assert abs(drawn.pvalue - exact.pvalue) < 4 * drawn.simulation_error
    values = exact.distribution.values
    assert np.mean(abs(values) >= abs(exact.estimate) - 1e-12) == pytest.approx(
        exact.pvalue, abs=0.02
    )


def test_perfect_agreement_of_ranks_still_has_an_interval():
    found = hf.correlate(range(6), [1, 2, 4, 8, 16, 32], measure="kendall")
    assert found.pvalue == found.smallest_pvalue == pytest.approx(2 / 720)
    assert 0 < found.interval.low < 0.9
    assert found.interval.high == 1


def test_points_on_a_line_have_no_formula_pvalue():
    found = hf.correlate([0.1, 0.2, 0.3, 0.4], [0.3, 0.6, 0.9, 1.2])
    assert (found.estimate, found.pvalue, found.interval) == (1, None, None)
    assert "exactly on a line" in found.notes[0]


def test_default_for_ranks_follows_the_sample_size():
    x, y = sample(2000, slope=0.05)
    rare = np.arange(2000) < 4
    assert hf.correlate(x, y, measure="kendall").method == "z"
    assert hf.correlate(x, y, measure="spearman").pvalue == pytest.approx(stats.spearmanr(x, y)[1])
    assert hf.correlate(x, y, measure="spearman", n_resamples=99).method == "permutation"
    assert hf.correlate(rare, y, measure="spearman").method == "permutation"
    assert hf.correlate(TUNA, SCORES, measure="spearman", null=0.3).method == "t"


def test_missing_values_drop_whole_rows_and_series_match_by_label():
    x = pd.Series([1, 2, 3, 4, 5, None], index=list("abcdef"))
    y = pd.Series([9, 7, 3, 4, 1, 2], index=list("fedcba"))
    found = hf.correlate(x, y)
    assert (found.n, found.estimate) == (5, pytest.approx(0.824163383692134))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, 2], [3, 4]), {}, "at least 3 rows"),
        (([1, 2, 3], [3, 4]), {}, "3 values"),
        (([0.3, 0.1 + 0.2, 0.3], [3, 4, 6]), {}, 'Every value of "x" is 0.3'),
        ((TUNA, SCORES), {"null": 1}, "between -1 and 1"),
        ((TUNA, SCORES), {"null": 0.2, "method": "permutation"}, "only that the variables are"),
        ((TUNA, SCORES), {"exact": True}, '`method` as "permutation"'),
        (sample(60), {"exact": True, "method": "permutation"}, "Counting all .* permutations"),
        (("a ~ b + c",), {"data": dict.fromkeys("abc", TUNA)}, "use `fit`"),
        (("a",), {"data": dict.fromkeys("abc", TUNA)}, "Name two columns"),
        ((TUNA,), {}, "Give two samples"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.correlate(*arguments, **options)


def test_command_line_gives_the_same_answer(dataset, capsys):
    path = str(dataset("stackloss"))
    main(["correlate", path, "stack_loss ~ air_flow", "--measure", "kendall", "--json"])
    expected = hf.correlate("air_flow", "stack_loss", data=path, measure="kendall")
    assert json.loads(capsys.readouterr().out)["pvalue"] == expected.pvalue


@pytest.mark.parametrize("measure", ["spearman", "kendall"])
def test_ordered_labels_are_ranked(measure):
    levels, y = ["none", "mild", "severe"], [1, 2, 6, 1, 3, 5, 4]
    pain = [*levels, *levels, None]
    ordered = pd.Series(pd.Categorical(pain, levels, ordered=True), name="pain")
    expected = hf.correlate([1, 2, 3, 1, 2, 3, None], y, measure=measure)
    stated = "pain: none < mild < severe"
    for found in (
        hf.correlate(ordered[::-1], pd.Series(y), measure=measure),
        hf.correlate("y ~ pain", data={"pain": ordered, "y": y}, measure=measure),
        hf.correlate("y ~ pain", data={"pain": pain, "y": y}, measure=measure, ordered=stated),
    ):
        assert (found.estimate, found.pvalue) == pytest.approx((expected.estimate, expected.pvalue))
        assert (found.direction, found.dropped) == (stated, 1)


def test_labels_need_an_order_and_a_rank_measure():
    data = pd.DataFrame({"pain": pd.Categorical(["none", "mild", "severe"]), "y": [1, 2, 3]})
    with pytest.raises(hf.HandfulError, match="`ordered`"):
        hf.correlate("y ~ pain", data=data, measure="spearman")
    with pytest.raises(hf.HandfulError, match="no distances"):
        hf.correlate("y ~ pain", data=data, ordered="pain: none < mild < severe")


@pytest.mark.parametrize("level", [0.3, 0.5, 0.95])
@pytest.mark.parametrize("alternative", ["less", "greater"])
@pytest.mark.parametrize(
    ("measure", "method"), [entry for entry in EVERY_METHOD if "bootstrap" not in entry[1]]
)
def test_three_rows_rule_nothing_out_at_any_level(measure, method, alternative, level):
    """As in SciPy's pearsonr. At 50%, an infinite standard error meets a critical value of 0."""
    options = {"measure": measure, "method": method, "alternative": alternative}
    found = hf.correlate([1, 2, 4], [1, 5, 3], confidence_level=level, **options)
    assert found.interval == ((-math.inf, math.inf) if measure == "covariance" else (-1, 1))
