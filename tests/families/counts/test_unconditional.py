from fractions import Fraction
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from handful.core.options import Options
from handful.exact.counts.fourfold import SCORES, Fourfold, working_bound
from handful.exact.counts.unconditional import barnard_interval, barnard_pvalue, boschloo_pvalue

SIDES = ["two-sided", "less", "greater"]


@st.composite
def fourfolds(draw, largest=12):
    n1, n2 = draw(st.integers(1, largest)), draw(st.integers(1, largest))
    return Fourfold(draw(st.integers(0, n1)), n1, draw(st.integers(0, n2)), n2)


def rates_with(measure, effect, share):
    if measure == "difference":
        share = share * (1 - abs(effect))
        return share + max(effect, 0), share + max(-effect, 0)
    if measure == "risk-ratio":
        return share * np.exp(min(effect, 0)), share * np.exp(min(-effect, 0))
    return special.expit(special.logit(share) + effect), share


def chances(n, rates):
    return stats.binom.pmf(np.arange(n + 1), n, np.clip(np.atleast_1d(rates), 0, 1)[:, None])


def greatest_chance(region, measure="difference", effect=0.0):
    n1, n2 = np.array(region.shape) - 1
    shares = np.sin(np.linspace(0, np.pi / 2, 4001)) ** 2
    one, two = rates_with(measure, effect, shares)
    return ((chances(n1, one) @ region) * chances(n2, two)).sum(axis=1).max()


def grid(table, function):
    return np.array([[function(a, b) for b in range(table.n2 + 1)] for a in range(table.n1 + 1)])


@given(table=fourfolds(), alternative=st.sampled_from(SIDES))
def test_barnard_matches_an_ordering_in_fractions(table, alternative):
    x1, n1, x2, n2 = table

    def order(a, b):
        gap = Fraction(a, n1) - Fraction(b, n2)
        signed = gap and gap * abs(gap) / ((a + b) * (n1 + n2 - a - b))
        return {"two-sided": abs(signed), "less": -signed, "greater": signed}[alternative]

    expected = greatest_chance(grid(table, lambda a, b: order(a, b) >= order(x1, x2)))
    assert barnard_pvalue(table, alternative=alternative) == pytest.approx(expected, rel=1e-5)


@given(table=fourfolds(), alternative=st.sampled_from(SIDES))
def test_boschloo_matches_an_ordering_in_fractions(table, alternative):
    x1, n1, x2, n2 = table

    def fisher(a, b):
        ways = [comb(n1, k) * comb(n2, a + b - k) for k in range(a + b + 1)]
        extreme = {"less": ways[: a + 1], "greater": ways[a:]}
        extreme["two-sided"] = [way for way in ways if way <= ways[a]]
        return Fraction(sum(extreme[alternative]), sum(ways))

    expected = greatest_chance(grid(table, fisher) <= fisher(x1, x2))
    assert boschloo_pvalue(table, alternative) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("test", [barnard_pvalue, boschloo_pvalue])
@given(table=fourfolds(150))
def test_it_does_not_matter_what_is_called_success_or_which_group_is_first(test, table):
    x1, n1, x2, n2 = table
    assert test(Fourfold(n1 - x1, n1, n2 - x2, n2)) == pytest.approx(test(table), rel=1e-8)
    assert test(table.swapped()) == pytest.approx(test(table), rel=1e-8)


def test_barnard_keeps_tied_tables():
    assert barnard_pvalue(Fourfold(3, 5, 0, 5)) == pytest.approx(0.0618481, abs=1e-7)


@pytest.mark.parametrize("measure", SCORES)
@given(table=fourfolds(), effect=st.floats(-0.9, 0.9))
def test_scores_use_the_rates_that_fit_best(measure, table, effect):
    x1, n1, x2, n2 = table

    def misfit(share):
        one, two = rates_with(measure, effect, share)
        return -special.xlogy([x1, n1 - x1, x2, n2 - x2], [one, 1 - one, two, 1 - two]).sum()

    best = optimize.minimize_scalar(misfit, bounds=(1e-13, 1 - 1e-13), options={"xatol": 1e-13})
    one, two = rates_with(measure, effect, best.x)
    first, second, factor = one * (1 - one), two * (1 - two), np.exp(effect)
    expected = {
        "difference": (x1 / n1 - x2 / n2 - effect) / np.sqrt(first / n1 + second / n2),
        "risk-ratio": (x1 / n1 - factor * x2 / n2) / np.sqrt(first / n1 + factor**2 * second / n2),
        "odds-ratio": (x1 - n1 * one) * np.sqrt(1 / (n1 * first) + 1 / (n2 * second)),
    }
    assert SCORES[measure](*table, effect, 0.0) == pytest.approx(expected[measure], 1e-4, 2e-3)


@pytest.mark.parametrize("measure", SCORES)
@given(table=fourfolds(), effect=st.sampled_from([-0.8, -0.25, 0.1, 0.5]))
def test_barnard_against_any_null_matches_a_plain_search(measure, table, effect):
    scores = abs(grid(table, lambda a, b: SCORES[measure](a, table.n1, b, table.n2, effect, 0.0)))
    expected = greatest_chance(scores >= scores[table.x1, table.x2] - 1e-9, measure, effect)
    assert barnard_pvalue(table, measure, effect) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("measure", SCORES)
@given(table=fourfolds(30), side=st.sampled_from(SIDES), level=st.sampled_from([0.8, 0.95, 0.99]))
def test_interval_is_the_hull_of_unrejected_effects(measure, table, side, level):
    ends = barnard_interval(table, measure, Options(None, side, level))[1:3]
    with np.errstate(divide="ignore"):
        low, high = ends if measure == "difference" else np.log(ends).clip(-90, 90)

    def kept(effect):
        return barnard_pvalue(table, measure, effect, side) > 1 - level

    steps = np.geomspace(1e-6, 2, 40)
    assert not any(
        kept(e) for e in np.r_[low - steps, high + steps] if abs(e) < working_bound(measure)
    )
    for limit, inward in ((low, 1), (high, -1)):
        nearby = limit + inward * np.array([1e-9, 1e-8, 1e-7, 1e-6])
        assert abs(limit) == working_bound(measure) or any(map(kept, nearby))
