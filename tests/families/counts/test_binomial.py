from fractions import Fraction
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import handful as hf
from handful.core.options import Options
from handful.exact.counts import binomial

RULES = ["central", "mid-p", "likelihood", "blaker"]


def enumerated_pvalue(successes, n, null, rule):
    chances = [comb(n, k) * null**k * (1 - null) ** (n - k) for k in range(n + 1)]
    tails = [min(sum(chances[: k + 1]), sum(chances[k:])) for k in range(n + 1)]
    if rule == "central":
        return min(1, 2 * tails[successes])
    if rule == "mid-p":
        return min(1, 2 * tails[successes] - chances[successes])
    order = chances if rule == "likelihood" else tails
    return sum(c for c, rank in zip(chances, order, strict=True) if rank <= order[successes])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("null", ["1/2", "1/4", "1/3", "9/10"])
def test_pvalues_match_enumeration_in_fractions(rule, null):
    null = Fraction(null)
    for n in (1, 2, 5, 9, 11, 14):
        for successes in range(n + 1):
            expected = float(enumerated_pvalue(successes, n, null, rule))
            found = binomial.exact_pvalue(successes, n, float(null), rule)
            assert found == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    ("method", "successes", "n", "expected"),
    [
        ("clopper-pearson", 7, 10, (0.347547, 0.933260)),  # binom.test(7, 10)
        ("clopper-pearson", 0, 12, (0, 0.264648)),  # binom.test(0, 12)
        ("wilson", 7, 10, (0.396778, 0.892209)),  # prop.test(7, 10, correct=F)
        ("wilson", 0, 12, (0, 0.242494)),  # prop.test(0, 12, correct=F)
        ("wald", 70, 100, (0.610183, 0.789817)),  # .7 + c(-1,1)*1.959964*sqrt(.0021)
    ],
)
def test_intervals_match_r(method, successes, n, expected):
    assert hf.proportion(successes, n, method=method).interval == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("rule", RULES)
@given(n=st.integers(1, 40), share=st.floats(0, 1), level=st.sampled_from([0.5, 0.9, 0.95, 0.99]))
def test_interval_is_the_hull_of_unrejected_proportions(rule, n, share, level):
    successes = round(n * share)
    low, high = binomial.exact_interval(successes, n, level, rule)

    def kept(null):
        return binomial.exact_pvalue(successes, n, null, rule) > 1 - level

    assert kept(low + 1e-8) and kept(high - 1e-8)
    outside = np.r_[low - np.geomspace(1e-7, 0.3, 25), high + np.geomspace(1e-7, 0.3, 25)]
    assert not any(kept(null) for null in outside if 0 < null < 1)


@pytest.mark.parametrize("n", range(1, 16))
def test_blaker_never_undercovers_or_exceeds_its_level(n):
    counts = np.arange(n + 1)
    limits = np.array([binomial.exact_interval(k, n, 0.95, "blaker") for k in counts])
    # Coverage is least just outside a limit.
    rates = np.r_[limits.ravel() - 1e-9, limits.ravel() + 1e-9, 0.5]
    for rate in rates[(rates > 0) & (rates < 1)]:
        chances = stats.binom.pmf(counts, n, rate)
        assert chances[(limits[:, 0] <= rate) & (rate <= limits[:, 1])].sum() >= 0.95
        pvalues = np.array([binomial.exact_pvalue(k, n, rate, "blaker") for k in counts])
        assert chances[pvalues <= 0.05].sum() <= 0.05


@pytest.mark.parametrize("successes", [0, 3, 5_000_000, 999_999_998])
def test_huge_counts_match_beta_quantiles(successes):
    n = 10**9
    high = stats.beta.ppf(0.975, successes + 1, n - successes)
    assert binomial.clopper_pearson_interval(successes, n)[1] == pytest.approx(high, rel=1e-7)
    _, upper = binomial.exact_interval(successes, n, 0.95, "blaker")
    assert successes / n < upper <= high * (1 + 1e-7)


@pytest.mark.parametrize(
    ("alternative", "expected"), [("two-sided", (2, 8)), ("greater", (0, 8)), ("less", (2, 10))]
)
def test_counts_that_a_fair_coin_allows(alternative, expected):
    assert (
        binomial.acceptance_counts(10, 0.5, "blaker", Options(alternative=alternative)) == expected
    )


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.1, 0.2])
def test_a_count_whose_pvalue_is_the_level_is_not_allowed(alpha):
    options = Options(confidence_level=1 - alpha)
    assert binomial.acceptance_counts(1, alpha, "blaker", options) == (0, 0)
