"""What must hold for any data."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import handful as hf

METHODS = [
    {"method": "welch"},
    {"method": "t"},
    {"method": "permutation"},
    {"method": "studentized"},
    {"measure": "rank"},
    {"method": "permutation", "exact": False, "n_resamples": 499},
    {"method": "studentized", "exact": False, "n_resamples": 499},
    {"measure": "rank", "exact": False, "n_resamples": 499},
]
PAIRED = [{"method": "t"}, *(m for m in METHODS[2:] if m.get("method") != "studentized")]
tenths = st.lists(st.integers(-40, 40), min_size=3, max_size=7, unique=True).map(np.array)


@given(tenths, tenths, st.sampled_from(METHODS), st.sampled_from(["two-sided", "greater"]))
def test_order_units_offset_dtype_and_swapping_change_nothing(x, y, options, alternative):
    def answer(x, y, **changes):
        result = hf.compare(x, y, **options | {"alternative": alternative} | changes)
        return result.pvalue, *result.interval

    p, low, high = answer(x / 10, y / 10)
    same = approx((p, low, high), rel=1e-5, abs=1e-5)
    assert answer(x[::-1] / 10, np.roll(y, 1) / 10) == same
    assert answer(x / 10 + 1e9, y / 10 + 1e9) == same
    scaled = approx((p, 10 * low, 10 * high), rel=1e-5, abs=1e-5)
    assert answer(x.astype(np.int8), y.astype(np.int8)) == scaled
    assert answer(x / 2.54e7, y / 2.54e7)[0] == approx(p)
    if sorted(x) != sorted(y):
        mirrored = {"greater": "less"}.get(alternative, alternative)
        swapped = answer(y / 10, x / 10, alternative=mirrored)
        assert swapped == approx((p, -high, -low), rel=1e-5, abs=1e-5)


@given(tenths, tenths, st.sampled_from(METHODS + [m | {"paired": True} for m in PAIRED]), st.data())
def test_a_null_outside_the_interval_is_rejected(x, y, options, data):
    if options.get("paired"):
        x, y = x[: len(y)] ** 3 / 1000, y[: len(x)]
    null = data.draw(st.integers(-600, 600)) / 10
    result = hf.compare(x, y, null=null, confidence_level=0.8, **options)
    assert 0 < result.pvalue <= 1
    assert result.interval.low <= null <= result.interval.high or result.pvalue <= 0.2 + 1e-12


@given(tenths, tenths, st.sampled_from(["two-sided", "less", "greater"]), st.booleans())
def test_t_tests_agree_with_scipy(x, y, alternative, pooled):
    theirs = stats.ttest_ind(x - 1.5, y, equal_var=pooled, alternative=alternative)
    ours = hf.compare(x, y, null=1.5, method="t" if pooled else "welch", alternative=alternative)
    assert ours.pvalue == approx(theirs.pvalue)
    assert ours.interval == approx(tuple(np.add(theirs.confidence_interval(), 1.5)))


@pytest.mark.parametrize("options", [*METHODS[2:5], *(m | {"paired": True} for m in PAIRED[1:3])])
@pytest.mark.parametrize("alternative", ["two-sided", "less"])
def test_simulation_approaches_the_count(options, alternative):
    rng = np.random.default_rng(4)
    x, y = rng.normal(0, 1, 12).round(1), rng.lognormal(0, 1, 12 if "paired" in options else 7)
    counted = hf.compare(x, y, alternative=alternative, exact=True, **options)
    drawn = hf.compare(x, y, alternative=alternative, exact=False, **options)
    assert (drawn.computation, drawn.seed is None) == ("simulated", False)
    assert abs(drawn.pvalue - counted.pvalue) < 4 * drawn.simulation_error + 2e-5
    for level, inner_is_drawn in ((0.94, False), (0.96, True)):
        other = hf.compare(x, y, alternative=alternative, confidence_level=level, **options)
        inner, outer = (drawn, other) if inner_is_drawn else (other, drawn)
        assert outer.interval.low <= inner.interval.low < inner.interval.high <= outer.interval.high


@pytest.mark.parametrize("options", [*METHODS[2:5], *(m | {"paired": True} for m in PAIRED[1:3])])
def test_the_kept_null_distribution_gives_back_p(options):
    x, y = [3.1, 4.5, 2.2, 6.0, 5.1, 4.4, 7.3], [1.0, 2.2, 3.9, 0.5, 2.8, 4.7, 4.0]
    y = y if "paired" in options else y[:5]
    result = pickle.loads(
        pickle.dumps(hf.compare(x, y, alternative="greater", null=0.5, **options))
    )
    null = result.distribution
    share = np.average(null.values >= null.observed - 1e-9, weights=null.weights)
    assert share == approx(result.pvalue, abs=1e-12 if null.exact else 0.01)


def test_threads_do_not_change_a_simulation(monkeypatch):
    x, y = np.random.default_rng(0).normal(size=(2, 60))
    with_threads = hf.compare(x, y, method="permutation", exact=False)
    monkeypatch.setattr("handful.numerics.work.cores", lambda: 1)
    assert hf.compare(x, y, method="permutation", exact=False) == with_threads
    assert hf.compare(x, y, method="permutation", exact=False, rng=1).pvalue != with_threads.pvalue


def test_too_few_pairs_are_told_so():
    result = hf.compare([5, 6, 7, 8, 9.5], [1, 1, 2, 2, 3], paired=True, method="permutation")
    assert (result.pvalue, result.smallest_pvalue) == (0.0625, 0.0625)
    assert result.interval == (-math.inf, math.inf)
    assert result.notes == (
        "With 5 pairs this test cannot give p below 0.0625, however large the effect; "
        "6 could reach 0.05.",
    )


def test_untied_values_are_not_blamed_for_ties():
    x, y = [1, 2, 3], [4, 5, 6, 7]
    ranks = hf.compare(x, y, measure="rank")  # R: wilcox.test(1:3, 4:7)
    assert ranks.pvalue == ranks.smallest_pvalue == pytest.approx(2 / 35)
    assert ranks.notes[0].startswith("With 3 and 4 values this test cannot give p below 0.0571")
    assert not ranks.second_opinion.disagrees
    means = hf.compare(x, y, method="permutation")
    assert means.notes[0].startswith("With these data")
    assert means.second_opinion.result.pvalue < 0.05 < means.pvalue
    assert not means.second_opinion.disagrees


def test_a_count_that_costs_too_much_is_refused_in_permutations():
    x, y = np.random.default_rng(1).normal(size=(2, 60))
    with pytest.raises(hf.HandfulError, match=r"Counting all 9.7e\+34 permutations would cost"):
        hf.compare(x, y, method="permutation", exact=True)


def test_ties_that_rule_out_significance_are_named():
    result = hf.compare([1, 1, 1, 1, 2], [1, 1, 1, 1, 1, 2], measure="rank")
    assert "so many tied values" in result.notes[0]


@pytest.mark.parametrize("options", [*METHODS[2:5], {"paired": True, "method": "permutation"}])
def test_a_hopeless_count_is_refused_with_its_cost(options):
    x, y = np.random.default_rng(0).normal(size=(2, 2000))
    with pytest.raises(hf.HandfulError, match="would cost"):
        hf.compare(x, y, exact=True, **options)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (([], [1, 2]), {}, '"x" has no values'),
        (([1], [1, 2]), {}, 'at least 2 values, but "x" has 1'),
        (([1, math.inf], [1, 2]), {}, 'Row 2 of "x" is inf'),
        (([1, "a", 3], [1, 2]), {}, 'Row 2 of "x" is "a"'),
        (([math.nan] * 2, [1, 2]), {}, '"x" has no values'),
        (([1, 2],), {}, "two or more samples"),
        (([1, 2], [3, 5]), {"method": "wlech"}, '"welch"'),
        (([1, 2], [3, 5]), {"method": "f"}, 'goes with the measure "spread"'),
        (([1, 2], [3, 5]), {"exact": True}, '`exact` does not apply.*"permutation"'),
        (([1, 2], [3, 5]), {"confidence_level": 95}, "between 0 and 1"),
        (([1, 2], [3, 5]), {"alternative": "more"}, '"greater"'),
        (([1, 2], [3, 5]), {"method": "permutation", "n_resamples": 10**9}, "10,000,000"),
        (([1, 0], [3, 5]), {"measure": "ratio"}, '"x" has 0 at row 2'),
    ],
)
def test_bad_input_is_explained(samples, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.compare(*samples, **options)


def test_a_ratio_is_the_comparison_of_logs():
    x, y = np.array([2.0, 9, 4, 30]), np.array([1.0, 2, 1.5, 6, 3])
    ratio, logs = hf.compare(x, y, measure="ratio"), hf.compare(np.log(x), np.log(y))
    assert (ratio.null, ratio.pvalue, ratio.direction) == (1, logs.pvalue, "x / y")
    assert ratio.interval == approx(tuple(np.exp(logs.interval)))


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
def test_large_sample_rank_tests_agree_with_scipy(alternative):
    x, y = np.random.default_rng(0).integers(1, 30, (2, 400))
    options = {"measure": "rank", "method": "z", "alternative": alternative}
    theirs = stats.mannwhitneyu(x, y[:90], use_continuity=False, alternative=alternative)
    assert hf.compare(x, y[:90], **options).pvalue == approx(theirs.pvalue)
    theirs = stats.wilcoxon(x, y, alternative=alternative)
    assert hf.compare(x, y, paired=True, **options).pvalue == approx(theirs.pvalue)


def test_a_simulation_past_the_limit_is_refused():
    x, y = np.random.default_rng(0).normal(size=(2, 5000))
    with pytest.raises(hf.HandfulError, match="Lower `n_resamples`"):
        hf.compare(x, y, method="permutation", n_resamples=10**7)
