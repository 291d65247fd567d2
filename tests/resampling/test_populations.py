import pickle

import numpy as np
import pytest
from scipy import stats

from handful.resampling.populations import NAMED, from_scipy, shaped_like

POPULATIONS = {
    **NAMED,
    "mild lognormal": from_scipy(stats.lognorm(0.5)),
    "classic SciPy": from_scipy(stats.beta(2, 5)),
    "new SciPy": from_scipy(stats.Uniform(a=3, b=5)),
    "blurred": shaped_like(np.array([1.0, 2.5, 3.0, 4.0, 19.0])),
    "tied": shaped_like(np.array([1.0, 1, 1, 2, 2, 5])),
}


@pytest.mark.parametrize("name", POPULATIONS)
def test_draws_have_the_stated_mean_sd_and_quantiles(name):
    population = pickle.loads(pickle.dumps(POPULATIONS[name]))
    values = population.draw(np.random.default_rng(0), (200_000,))
    for share in (0.1, 0.5, 0.8):
        quantile = population.quantile(share)
        assert np.mean(values < quantile) - 0.005 < share < np.mean(values <= quantile) + 0.005
    if name != "cauchy":
        assert values.mean() == pytest.approx(population.mean, abs=0.01 * population.sd)
        assert values.std() == pytest.approx(population.sd, rel=0.05)


def test_a_blurred_sample_keeps_its_mean_and_sd_under_an_offset():
    values = np.array([1.0, 2.5, 3.0, 4.0, 19.0])
    population = shaped_like(values + 1e9)
    assert population.mean - 1e9 == pytest.approx(values.mean(), abs=1e-6)
    assert population.sd == pytest.approx(values.std(ddof=1))


def test_the_median_of_a_die_is_the_middle_of_its_flat_stretch():
    assert NAMED["die"].quantile(0.5) == 3.5
