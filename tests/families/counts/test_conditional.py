import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from statsmodels.stats.contingency_tables import StratifiedTable

from handful.core.options import Options
from handful.exact.counts.conditional import Strata
from handful.exact.counts.fourfold import Fourfold
from handful.exact.counts.homogeneity import zelen_pvalue
from handful.families.counts.formulas import contingency
from handful.families.counts.formulas.melded import melded_interval, melded_pvalue
from handful.families.counts.methods.random_tables import ZelenProblem
from handful.resampling.permutation.driver import permutation_test

RULES = ["central", "mid-p", "likelihood"]
CELLS = st.lists(st.integers(0, 5), min_size=4, max_size=4).map(lambda c: np.reshape(c, (2, 2)))
TABLES = CELLS.filter(lambda table: table.any(0).all() and table.any(1).all())


def stacks(least, most):
    return st.lists(TABLES, min_size=least, max_size=most).map(np.array)


def every_stack(tables):
    """The first cells of each stack with these margins, and its number of ways."""
    options = []
    for (a, b), (c, d) in tables.tolist():
        cells = range(max(0, a - d), a + min(b, c) + 1)
        options.append([(k, math.comb(a + b, k) * math.comb(c + d, a + c - k)) for k in cells])
    for stack in product(*options):
        cells, ways = zip(*stack, strict=True)
        yield cells, math.prod(ways)


@pytest.mark.parametrize("rule", RULES)
@given(tables=stacks(1, 3), ratio=st.sampled_from([Fraction(1), Fraction(1, 3), Fraction(2)]))
def test_pvalue_matches_enumeration_in_fractions(rule, tables, ratio):
    weights = {}
    for cells, ways in every_stack(tables):
        weights[sum(cells)] = weights.get(sum(cells), 0) + ways * ratio ** sum(cells)
    seen = int(tables[:, 0, 0].sum())
    tail = min(sum(w for k, w in weights.items() if side * (k - seen) >= 0) for side in (1, -1))
    extreme = {
        "central": 2 * tail,
        "mid-p": 2 * tail - weights[seen],
        "likelihood": sum(w for w in weights.values() if w <= weights[seen]),
    }
    expected = min(1, extreme[rule] / sum(weights.values()))
    found = Strata(tables).pvalues(math.log(ratio), rule, "two-sided")[0]
    assert found == pytest.approx(float(expected), rel=1e-10)


@pytest.mark.parametrize("rule", RULES)
@given(tables=stacks(1, 3), scale=st.sampled_from([1, 1, 7, 400]))
def test_interval_is_the_hull_of_unrejected_odds_ratios(rule, tables, scale):
    family = Strata(tables * scale)
    estimate, low, high = family.estimate_and_interval(rule, Options())[:3]
    assert low <= estimate <= high
    for limit, outward in ((low, -1), (high, 1)):
        if math.isfinite(limit):
            nulls = limit + outward * np.r_[-1e-7, np.geomspace(1e-6, 1, 6)]
            kept = [family.pvalues(null, rule, "two-sided")[0] > 0.05 for null in nulls]
            assert kept == [True] + [False] * 6


@given(tables=stacks(2, 5))
def test_zelen_matches_enumeration(tables):
    seen = tuple(tables[:, 0, 0].tolist())
    ways = {cells: count for cells, count in every_stack(tables) if sum(cells) == sum(seen)}
    expected = sum(count for count in ways.values() if count <= ways[seen]) / sum(ways.values())
    assert zelen_pvalue(tables) == pytest.approx(expected, rel=1e-10)
    drawn = permutation_test(ZelenProblem(tables), Options(exact=False, n_resamples=9_999, seed=1))
    assert drawn.pvalue == pytest.approx(expected, abs=0.02)


@given(tables=stacks(2, 5))
def test_large_sample_methods_match_statsmodels(tables):
    tables = tables + 1
    peer = StratifiedTable(list(tables))
    common = contingency.MantelHaenszel(tables)
    assert common.ratio == pytest.approx(peer.oddsratio_pooled)
    assert common.error() == pytest.approx(peer.logodds_pooled_se)
    statistic = peer.test_null_odds().statistic
    assert common.score() ** 2 == pytest.approx(statistic, abs=1e-9)
    if abs(peer.oddsratio_pooled - 1) > 1e-3:  # where statsmodels divides by zero
        statistic = peer.test_equal_odds(adjust=True).statistic
        assert common.breslow_day_test().statistic == pytest.approx(statistic, abs=1e-7)


@pytest.mark.parametrize("measure", ["difference", "risk-ratio"])
@given(table=TABLES, scale=st.sampled_from([(1, 1), (1, 30), (10**6, 1)]))
def test_melded_tails_at_no_effect_are_fishers(measure, table, scale):
    (a, b), (c, d) = table = table * scale
    found = melded_pvalue(Fourfold(a, a + b, c, c + d), measure, 0.0, "greater")
    assert found == pytest.approx(stats.fisher_exact(table, "greater").pvalue, rel=1e-5, abs=1e-12)


@pytest.mark.parametrize("table", [(6, 10, 2, 14), (9, 9, 1, 4), (12, 10**6, 0, 10**6)])
def test_melded_limit_matches_adaptive_integration(table):
    x1, n1, x2, n2 = table
    low = melded_interval(Fourfold(*table), "difference", Options()).low
    first, second = stats.beta(x1, n1 - x1 + 1), stats.beta(x2 + 1, n2 - x2)
    tail, _ = integrate.quad(lambda u: first.cdf(second.ppf(u) + low), 0, 1, epsabs=1e-7)
    assert tail == pytest.approx(0.025, abs=2e-6)
