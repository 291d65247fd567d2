from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import handful as hf

TRUTH, MARKER = [0, 0, 0, 0, 1, 1, 1], [1.2, 2.0, 3.9, 3.1, 3.1, 5.0, 6.3]


def located(result):
    return [result.estimate, *result.interval]


def test_the_area_matches_r(dataset):
    found = hf.diagnose("outcome ~ s100b", data=dataset("haemorrhage"))
    assert located(found) == approx([0.7313685637, 0.6244075962, 0.8139532969])  # Newcombe's 5th
    assert found.pvalue == approx(3.019461943e-05)  # coin::wilcox_test, exact
    assert found.second_opinion.result.interval == approx((0.6301182118, 0.8326189156))  # pROC
    assert found.details["cutoff"] == approx(0.205)
    graded = hf.diagnose("outcome ~ wfns", data=dataset("haemorrhage"), method="delong")
    assert located(graded) == approx([0.8236788618, 0.7485348878, 0.8988228358])


def test_the_curve_encloses_the_area():
    found = hf.diagnose(TRUTH, MARKER)
    curve = found.tables["ROC curve"]
    assert curve["cutoff"] == sorted(set(MARKER))
    area = np.trapezoid([*curve["sensitivity"], 0], [*curve["specificity"], 1])
    assert area == approx(found.estimate)


def test_accuracy_at_a_cutoff(dataset):
    parts = hf.diagnose(
        "outcome ~ s100b", data=dataset("haemorrhage"), cutoff=0.2, prevalence=0.1
    ).parts
    assert located(parts["sensitivity"]) == approx([26 / 41, 0.4693625480, 0.7787721379])
    assert parts["specificity"].interval == approx(stats.binomtest(58, 72).proportion_ci())
    true, false = 0.1 * 26 / 41, 0.9 * 14 / 72
    assert parts["positive predictive value"].estimate == approx(true / (true + false))
    assert parts["negative predictive value"].estimate == approx((0.9 - false) / (1 - true - false))
    assert parts["negative likelihood ratio"].estimate == approx(15 / 41 / (58 / 72))


def test_a_yes_no_test_has_koopmans_published_interval():
    data = {"ill": [1, 1, 0, 0], "test": ["+", "-", "+", "-"], "n": [36, 4, 16, 64]}
    found = hf.diagnose("ill ~ test", data=data, count="n")
    assert located(found.parts["positive likelihood ratio"]) == approx([4.5, 2.94, 7.15], abs=0.005)
    assert found.estimate == approx((0.9 + 0.8) / 2)
    youden = hf.crosstab([[36, 4], [16, 64]], method="barnard")
    assert [2 * area - 1 for area in located(found)] == approx(located(youden))
    large = hf.diagnose("ill ~ test", data=data, count="n", method="score")
    assert large.pvalue == approx(stats.chi2_contingency([[36, 4], [16, 64]], False).pvalue)


@pytest.mark.parametrize("seed", range(12))
def test_the_test_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    m, marker = int(rng.integers(2, 8)), rng.integers(2, 8, 9)
    ranks = stats.rankdata(marker) - 5
    sums = np.array([sum(chosen) for chosen in combinations(ranks, m)])
    truth, observed = np.arange(9) < m, ranks[:m].sum()
    assert hf.diagnose(truth, marker).pvalue == approx(np.mean(abs(sums) >= abs(observed)))
    assert hf.diagnose(truth, marker, alternative="greater").pvalue == approx(
        np.mean(sums >= observed)
    )


def test_a_simulated_p_is_near_the_exact_one():
    drawn = hf.diagnose(TRUTH, MARKER, exact=False, n_resamples=9999)
    assert drawn.pvalue == approx(hf.diagnose(TRUTH, MARKER).pvalue, abs=4 * drawn.simulation_error)


def youden_cutoff(truth, marker):
    values = np.unique(marker)
    cutoffs = [-np.inf, *(values[1:] + values[:-1]) / 2]

    def index(cutoff):
        rates = (
            Fraction(int((marker[own] >= cutoff).sum()), int(own.sum())) for own in (truth, ~truth)
        )
        return next(rates) - next(rates)

    return max(cutoffs, key=index)


@pytest.mark.parametrize("seed", range(60))
def test_a_chosen_cutoff_is_scored_by_choosing_afresh_without_each_case(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(12) < rng.integers(2, 10)
    marker = rng.integers(0, rng.choice([5, 40]), 12) + 3.0 * truth
    found = hf.diagnose(truth, marker, method="score")
    if found.parts is None:
        assert youden_cutoff(truth, marker) == -np.inf
        return
    cutoffs = [youden_cutoff(np.delete(truth, i), np.delete(marker, i)) for i in range(12)]
    assert found.details["cutoff"] == youden_cutoff(truth, marker)
    assert found.parts["sensitivity"].estimate == approx((marker >= cutoffs)[truth].mean())
    assert found.parts["specificity"].estimate == approx((marker < cutoffs)[~truth].mean())


def test_perfect_separation_has_an_interval():
    truth, marker = np.repeat([0, 1], 10), np.arange(20)
    found = hf.diagnose(truth, marker)
    assert found.estimate == found.interval.high == 1 and 0.75 < found.interval.low < 0.85
    assert found.pvalue == approx(2 / 184756)
    with pytest.raises(hf.HandfulError, match="standard error is 0"):
        hf.diagnose(truth, marker, method="delong")


def test_the_default_covers_at_ten_and_ten_where_delong_does_not():
    found = hf.diagnose(
        np.repeat([0, 1], 10), np.append(np.arange(10), np.arange(10) + 7), method="score"
    )
    audited = hf.audit(found, n_resamples=200, methods=["delong"])
    assert audited["score, normal"].estimate > 0.93 > 0.85 > audited["delong, normal"].estimate


def test_the_direction_never_follows_the_data():
    ahead, backward = hf.diagnose(TRUTH, MARKER, cutoff=3.1), hf.diagnose(TRUTH, -np.array(MARKER))
    assert (
        backward.estimate == approx(1 - ahead.estimate) and 'positive="lower"' in backward.notes[0]
    )
    stated = hf.diagnose(TRUTH, -np.array(MARKER), positive="lower", cutoff=-3.1)
    assert located(stated) == located(ahead) and "lower values of marker" in str(stated)
    assert stated.parts["sensitivity"].estimate == ahead.parts["sensitivity"].estimate == 1


@pytest.mark.parametrize(
    "labels",
    [
        ("control", "case"),
        ("normal", "cancer"),
        ("healthy", "flu"),
        ("-", "+"),
        (False, True),
        (1, 2),
        ("no sepsis", "sepsis"),
        ("benign", "malignant"),
    ],
)
def test_the_diseased_class_is_told_by_its_name_and_shown(labels):
    found = hf.diagnose([labels[code] for code in TRUTH], MARKER)
    assert found.estimate == 0.875 and f"disease = {labels[1]}" in str(found)


def test_labels_that_do_not_say_which_is_diseased_get_a_note():
    truth = ["AB"[code] for code in TRUTH]
    assert "`diseased`" in hf.diagnose(truth, MARKER).notes[-1]
    assert hf.diagnose(truth, MARKER, diseased="A", positive="lower").estimate == 0.875


def test_an_ordered_marker_takes_a_label_as_its_cutoff():
    data = {"ill": TRUTH, "grade": ["low", "low", "mid", "low", "mid", "high", "high"]}
    found = hf.diagnose("ill ~ grade", data=data, order=["low", "mid", "high"], cutoff="mid")
    assert [found.parts[name].estimate for name in ("sensitivity", "specificity")] == [1, 0.75]
    with pytest.raises(hf.HandfulError, match="`order`"):
        hf.diagnose("ill ~ grade", data=data)


@pytest.mark.parametrize("marker", [[5] * 7, [0] * 7, [1] * 7, ["negative"] * 7, ["positive"] * 7])
def test_a_constant_marker_is_no_better_than_chance(marker):
    found = hf.diagnose(TRUTH, marker)
    assert (found.estimate, found.pvalue) == (0.5, 1)


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ([1] * 7, {}, "both diseased and healthy"),
        ([0, 0, 0, 1, 1, 2, 2], {}, "`diseased`"),
        (TRUTH, {"prevalence": 10}, "between 0 and 1"),
        (TRUTH, {"positive": "up"}, '"higher" or "lower"'),
    ],
)
def test_refusals(truth, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.diagnose(truth, MARKER, **options)


@pytest.mark.parametrize(
    ("marker", "options", "message"),
    [
        ([1, 2, 3, 4, 5, 6], {"positive": ["higher"]}, '`positive` is "higher", "lower" or one'),
        ([0, 0, 1, 0, 1, 1], {"cutoff": 2}, "yes/no test, so it takes no `cutoff`"),
    ],
)
def test_options_that_do_not_suit_the_marker_are_refused(marker, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.diagnose([0, 0, 0, 1, 1, 1], marker, **options)
