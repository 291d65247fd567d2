"""Each quick way of drawing or counting, against the plain way."""

import itertools

import numpy as np
import pytest

import handful as hf
from handful.core.options import Options
from handful.exact.two_groups import plans
from handful.resampling.bootstrap.means import spread_draws


@pytest.mark.parametrize(("m", "n"), [(1, 4), (3, 5), (4, 5), (5, 2), (6, 4)])
def test_drawn_medians_agree_with_the_count(m, n):
    x, y = np.split(np.random.default_rng(m).normal(size=m + n), [m])
    options = {"measure": "median", "method": "permutation", "null": 0.2}
    counted, drawn = (hf.compare(x, y, exact=exact, **options) for exact in (True, False))
    assert drawn.pvalue == pytest.approx(counted.pvalue, abs=4 * drawn.simulation_error)


@pytest.mark.parametrize("paired", [False, True])
def test_drawn_spreads_agree_with_the_count(paired):
    x, y = np.random.default_rng(4).normal(size=(2, 8)) * [[2], [1]]
    options = {"paired": paired, "measure": "spread", "method": "permutation"}
    counted, drawn = (hf.compare(x, y, exact=exact, **options) for exact in (True, False))
    assert drawn.pvalue == pytest.approx(counted.pvalue, abs=4 * drawn.simulation_error)


@pytest.mark.parametrize("last", [9.0, 1e12])
def test_spreads_from_sums_are_those_of_whole_resamples(last):
    x, y = np.array([1, 2.5, 4.2, last]) + 1e9, np.array([3, 1, 8.5, 4])

    def log_ratio(rows):
        return np.log((x[rows] - x[rows[0]]).std() / y[rows].std())

    draws = spread_draws([x, y], True, Options(n_resamples=9999, seed=1))
    varied = [list(rows) for rows in itertools.product(range(4), repeat=4) if len(set(rows)) > 1]
    possible = np.array([log_ratio(rows) for rows in varied])
    gaps = abs(draws.values[~np.isnan(draws.values), None] - possible)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-10
    assert np.isnan(draws.values).mean() == pytest.approx(4 / 256, abs=0.005)
    assert draws.estimate == pytest.approx(log_ratio([0, 1, 2, 3]))
    left_out = [log_ratio(np.delete(np.arange(4), row)) for row in range(4)]
    assert draws.jackknife()[0] == pytest.approx(left_out)


@pytest.mark.parametrize(("m", "n", "paired"), [(24, 24, True), (12, 12, False), (10, 15, False)])
@pytest.mark.parametrize("alternative", ["two-sided", "less"])
def test_merging_tied_sums_changes_no_answer(m, n, paired, alternative, monkeypatch):
    generator = np.random.default_rng(m)
    x, y = generator.integers(1, 8, m), generator.integers(1, 6, n)

    def run(few_repeats):
        monkeypatch.setattr(plans, "_FEW_REPEATS", few_repeats)
        options = {"measure": "ratio", "method": "permutation", "alternative": alternative}
        result = hf.compare(x, y, paired=paired, **options)
        return result.pvalue, *result.interval

    assert run(0) == pytest.approx(run(100), rel=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_drawn_medians_keep_their_ties_with_the_opposite_tail(seed):
    # The null mean is 0, so a difference of -3.5 ties with the observed 3.5.
    options = {"measure": "median", "method": "permutation", "confidence_level": None}
    x, y = [4, 6, 7], [1, 2, 3, 5]
    exact, drawn = hf.compare(x, y, **options), hf.compare(x, y, exact=False, rng=seed, **options)
    assert drawn.pvalue == pytest.approx(exact.pvalue, abs=4 * drawn.simulation_error)
