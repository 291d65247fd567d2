import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import handful as hf
from handful.core.options import Options
from handful.resampling.bootstrap.findings import TITLES
from handful.resampling.bootstrap.means import mean_draws
from handful.resampling.bootstrap.quantiles import quantile_draws
from handful.resampling.bootstrap.rules import Draws, Expansion, infer

X = np.array([3.1, 9.0, 4.4, 12.0, 6.5, 5.2, 30.0, 7.7, 8.1, 2.2, 1.0, 14.3])
Y = np.array([2.0, 6.1, 4.0, 7.5, 6.6, 3.3, 19.0, 8.2, 5.0, 1.1, 1.4, 9.9])
ALTERNATIVES = ("two-sided", "less", "greater")


# boot.ci(boot(x, function(x, i) c(mean(x[i]), var(x[i]) / 17), 99999))
@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("bootstrap-percentile", (1373, 3465)),
        ("bootstrap-basic", (1277, 3369)),
        ("bootstrap-bca", (1449, 3571)),
        ("bootstrap-t", (1331, 3803)),
        ("bootstrap", (1331, 3803)),
    ],
)
@pytest.mark.parametrize("measure", ["mean", np.mean])
def test_intervals_for_a_mean_match_r(dataset, method, expected, measure):
    if callable(measure) and method == "bootstrap":
        method = "bootstrap-t"  # a function is studentized only on request
    data = dataset("earthquake_waits")
    result = hf.estimate("minutes", data=data, measure=measure, method=method, n_resamples=99_999)
    assert result.interval == pytest.approx(expected, abs=25)
    assert (result.computation, len(result.distribution.values)) == ("simulated", 99_999)


def test_bca_for_two_groups_matches_scipy_on_the_same_draws():
    def ratio(x, y, axis):
        return x.mean(axis) / y.mean(axis)

    ours = hf.compare(X, Y[:9], measure=ratio, method="bootstrap-bca")
    kept = type("Kept", (), {"bootstrap_distribution": ours.distribution.values})
    theirs = stats.bootstrap((X, Y[:9]), ratio, n_resamples=0, bootstrap_result=kept)
    assert ours.interval == pytest.approx(theirs.confidence_interval, rel=5e-3)


@given(
    st.sampled_from(list(TITLES)),
    st.sampled_from(ALTERNATIVES),
    st.sampled_from([0.8, 0.95, 0.99]),
    st.booleans(),
    st.integers(0, 1000),
)
def test_p_crosses_the_level_exactly_at_each_limit(method, alternative, level, symmetric, seed):
    sample = np.random.default_rng(seed).lognormal(size=9).round(1)
    options = Options(n_resamples=999, seed=seed)
    draws = mean_draws([sample], [1], options, studentize=seed % 2 or method == "bootstrap-t")
    draws = Draws(**{**vars(draws), "symmetric": symmetric})
    found = infer(draws, method, None, alternative, level)
    for limit, outward in ((found.interval.low, -1e-7), (found.interval.high, 1e-7)):
        if math.isfinite(limit):
            at, past = (
                infer(draws, method, limit + step, alternative, level) for step in (0, outward)
            )
            assert 0 < past.pvalue <= 1 - level + 1e-12 < at.pvalue


@given(
    st.lists(st.integers(0, 9), min_size=2, max_size=5), st.sampled_from([0.5, 0.25, 0.9, 0.1, 0.6])
)
def test_exact_distribution_of_a_quantile_matches_every_resample(values, quantile):
    every = np.array(list(itertools.product(values, repeat=len(values))))
    counts = Counter(np.quantile(every, quantile, axis=1).round(9))
    draws, found = quantile_draws([np.array(values, float)], quantile, Options()), Counter()
    for value, weight in zip(draws.values.round(9), draws.weights, strict=True):
        found[value] += weight * len(every)
    assert found == pytest.approx(counts)
    left_out = [np.quantile(np.delete(np.sort(values), i), quantile) for i in range(len(values))]
    assert draws.jackknife()[0] == pytest.approx(left_out)


def test_median_comes_from_its_exact_distribution(dataset):
    data = dataset("earthquake_waits")
    result = hf.estimate("minutes", data=data, measure="median", method="bootstrap-percentile")
    assert result.interval == pytest.approx((257.350, 4849.83), rel=1e-6)
    assert (result.computation, result.seed) == ("exact", None)


@pytest.mark.parametrize("size", [30, 400])
def test_exact_difference_of_medians_agrees_with_resampling(size):
    x, y = np.random.default_rng(size).normal(size=(2, size)).round(1)
    exact = hf.compare(x, y, measure="median", method="bootstrap-percentile", exact=True)
    for other in ({"measure": np.median}, {"measure": "median", "exact": False}):
        drawn = hf.compare(x, y, method="bootstrap-percentile", **other)
        assert drawn.standard_error == pytest.approx(exact.standard_error, rel=0.03)
        assert drawn.pvalue == pytest.approx(exact.pvalue, abs=0.03)


@pytest.mark.parametrize("n", [2, 7, 31, 200, 3000])
def test_resampled_means_have_the_moments_that_theory_gives(n):
    sample = np.random.default_rng(n).exponential(size=n)
    draws = mean_draws([sample], [1], Options(n_resamples=5000, seed=1), studentize=True)
    error = sample.std() / math.sqrt(n)
    assert draws.values.mean() == pytest.approx(sample.mean(), abs=0.06 * error)
    assert draws.values.std() == pytest.approx(error, rel=0.05)
    assert np.mean(draws.errors**2) == pytest.approx(error**2, rel=0.06)


def test_bca_names_its_fallback_when_every_jackknife_value_is_equal():
    result = hf.estimate([1, 2, 2, 2, 2, 2, 5], measure="median", method="bootstrap-bca")
    assert result.interval.low <= 2 <= result.interval.high
    assert result.details["bootstrap"] == "percentile"
    assert "percentile interval" in result.notes[0]


def test_plain_bootstrap_stays_finite_where_the_studentized_one_does_not():
    ratings = [5, 5, 5, 4, 2]
    studentized = hf.estimate(ratings, method="bootstrap-t")
    assert studentized.interval.low == -math.inf
    assert "unbounded" in studentized.notes[0]
    result = hf.estimate(ratings, method="bootstrap")
    assert 2 <= result.interval.low < 4.2 < result.interval.high <= 5
    assert '"t"' in result.notes[0]


def test_a_clean_sample_gets_no_note():
    assert hf.estimate(X, method="bootstrap").notes == ()


def test_constant_data_get_an_estimate_and_a_reason():
    result = hf.estimate([0.1] * 7, method="bootstrap", null=0)
    assert (result.estimate, result.interval, result.pvalue) == (0.1, None, None)
    assert "same value" in result.notes[0]
    pairs = hf.compare([1.1, 2.2, 3.3, 4.4], [1.0, 2.1, 3.2, 4.3], paired=True, method="bootstrap")
    assert pairs.pvalue is None


def test_too_few_resamples_for_the_level_are_refused():
    with pytest.raises(hf.HandfulError, match="at least 39 resamples"):
        hf.estimate(X, method="bootstrap", n_resamples=38)


def test_expansion_gives_the_t_interval_when_draws_are_normal():
    scores = stats.norm.ppf(np.arange(1, 100_000) / 100_000)
    draws = Draws(0.0, scores * math.sqrt(7 / 8), Expansion.of(8))
    found = infer(draws, "bootstrap", None, "two-sided", 0.95)
    assert found.interval.high == pytest.approx(stats.t.ppf(0.975, 7), rel=1e-3)


def test_pairs_are_resampled_together():
    paired = hf.compare(X, Y, paired=True, method="bootstrap")
    assert paired.interval == pytest.approx(hf.estimate(X - Y, method="bootstrap").interval)


def test_ratio_is_the_mean_on_logs():
    ratio = hf.compare(X, Y, measure="ratio", method="bootstrap")
    logs = hf.compare(np.log(X), np.log(Y), method="bootstrap")
    assert ratio.interval == pytest.approx(np.exp(logs.interval))
    assert ratio.distribution.values == pytest.approx(np.exp(logs.distribution.values))


def test_blocks_with_replicates_are_resampled_within(dataset):
    teeth = hf.read(dataset("tooth_growth")).drop([0, 1, 2, 14, 43])
    result = hf.compare("len ~ supp", data=teeth, block="dose", method="bootstrap")
    assert result.estimate == pytest.approx(-3.55161987)  # lm(len ~ factor(dose) + supp)
    assert 0.8 < result.standard_error < 1.1  # ignoring dose, it is 1.9


def test_blocks_without_replicates_are_resampled_whole():
    data = {"v": [*X, *Y, 0.5], "g": [*"b" * 12, *"a" * 13], "site": [*range(12), *range(12), 0]}
    result = hf.compare("v ~ g", data=data, block="site", method="bootstrap")
    paired = hf.compare(X, Y, paired=True, method="bootstrap")
    assert result.interval == pytest.approx(paired.interval, abs=0.3)


@pytest.mark.parametrize("method", TITLES)
@pytest.mark.parametrize("measure", ["mean", "median", "spread", np.mean])
@pytest.mark.parametrize("paired", [False, True])
def test_row_order_units_and_offset_change_nothing(method, measure, paired):
    def run(x, y):
        return hf.compare(x, y, paired=paired, measure=measure, method=method, n_resamples=499)

    plain = run(X, Y)
    scale = 1 if measure == "spread" else 1e-6
    for other, factor in (
        (run(X[::-1], Y[::-1]), 1),
        (run(X * 1e-6, Y * 1e-6), scale),
        (run(X + 1e9, Y + 1e9), 1),
    ):
        assert np.divide(other.interval, factor) == pytest.approx(plain.interval, abs=1e-4)
        assert other.pvalue == pytest.approx(plain.pvalue, rel=1e-4)


@given(
    st.lists(st.integers(1, 4), min_size=3, max_size=7),
    st.sampled_from(list(TITLES)),
    st.sampled_from(["mean", "median", "spread", "geometric-mean", np.std]),
    st.sampled_from(ALTERNATIVES),
)
def test_tied_data_never_give_nan_or_a_contradiction(values, method, measure, alternative):
    try:
        result = hf.estimate(
            values, measure=measure, method=method, null=2, alternative=alternative, n_resamples=199
        )
    except hf.HandfulError as error:
        assert len(set(values)) <= 2, error
        return
    if result.interval is None:
        assert len(set(values)) == 1
        return
    assert result.interval.low <= result.interval.high
    assert (result.pvalue <= 0.05) != (result.interval.low <= 2 <= result.interval.high)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("measure", ["mean", "ratio", "median", "spread"])
def test_swapping_the_groups_mirrors_the_answer(measure, paired):
    options = {"measure": measure, "paired": paired, "method": "bootstrap-t", "n_resamples": 499}
    mirror = np.reciprocal if measure in ("ratio", "spread") else np.negative
    forward = hf.compare(X, Y, null=1.25, alternative="greater", **options)
    back = hf.compare(Y, X, null=mirror(1.25), alternative="less", **options)
    assert back.pvalue == forward.pvalue
    assert mirror([back.estimate, back.interval.high]) == pytest.approx(
        [forward.estimate, forward.interval.low]
    )
    assert mirror(back.distribution.values) == pytest.approx(forward.distribution.values)
