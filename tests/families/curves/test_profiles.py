"""Profile limits on random noisy designs, against a dense grid of every curve."""

import numpy as np
import pytest
from scipy import special, stats

import handful as hf

DOSES = np.repeat([0, 1, 3, 10, 30, 100, 300, 1000.0], 3)
NOISE = np.random.default_rng(0).normal(0, 4, 24)


def design(seed):
    """The EC50 often lies beyond the doses."""
    draws = np.random.default_rng(seed)
    logs = np.log(draws.choice([2, 10**0.5, 10])) * np.arange(draws.integers(6, 10))
    middle, slope = draws.uniform(-0.25, 1.25) * logs[-1], np.exp(draws.normal(0, 0.5))
    logs = np.repeat(np.append(logs, [-np.inf][: seed % 2]), draws.integers(1, 4))
    y = 10 + 90 * special.expit(draws.choice([-1, 1]) * slope * (logs - middle))
    return logs, y + draws.normal(0, draws.choice([1, 4, 15]), len(y))


def on_a_grid(logs, y, sign, ceiling):
    """The least sum of squares, and under the ceiling, each parameter and the change from
    the first dose to the fourth."""
    doses, slopes = np.unique(logs[np.isfinite(logs)]), np.geomspace(1e-3, 1e3, 60)[:, None]
    near = (doses[:, None] + np.linspace(-20, 20, 27) / slopes[..., None]).reshape(60, -1)
    middles = np.hstack([near, 0 * slopes + np.linspace(-3, doses[-1] + 3, 100)])
    logits = sign * slopes[..., None] * (logs - middles[..., None])
    turned = (logits > 0).mean(axis=2) > 0.5  # so that a tail keeps its digits
    shares = special.expit(np.where(turned[..., None], -logits, logits))
    centred = shares - (mean := shares.mean(axis=2))[..., None]
    spread = np.maximum((centred**2).sum(axis=2), 1e-200)
    rise = centred @ y / spread
    squares = ((y - y.mean() - rise[..., None] * centred) ** 2).sum(axis=2)
    inside, found = squares <= ceiling, {}
    for name, at in (("bottom", 1.0 * turned), ("top", 1.0 - turned)):
        half = np.sqrt(np.abs(ceiling - squares) * (1 / len(y) + (at - mean) ** 2 / spread))
        found[name] = (y.mean() + rise * (at - mean) + np.array([-half, half]))[:, inside]
    found["ec50"] = np.exp(middles[inside].clip(-700, 700))
    found["slope"] = sign * (slopes + 0 * middles)[inside]
    half = np.array([-1, 1])[:, None, None] * np.sqrt(np.abs(ceiling - squares) / spread)
    change = shares[..., logs == doses[3]][..., 0] - shares[..., 0]
    return squares.min(), found, ((rise + half) * change)[:, inside]


@pytest.mark.parametrize("seed", range(60))
def test_no_curve_that_fits_lies_outside_the_intervals(seed):
    logs, y = design(seed)
    model = hf.curve("y ~ x", data={"x": np.exp(logs), "y": y})
    least, df = model.details["residual_sum_of_squares"], len(y) - 4
    ceiling = least * (1 + stats.f.isf(0.05, 1, df) / df)
    lowest, plausible, changes = on_a_grid(logs, y, model.fit.layout.signs[0], ceiling)
    assert least <= lowest * (1 + 1e-5)
    for name, values in plausible.items():
        low, high = model.coefficients[name].interval
        assert (values >= low - 2e-3 * abs(low)).all()
        assert (values <= high + 2e-3 * abs(high)).all()
    low, high = model.effect("x", between=[1, np.exp(np.unique(logs[logs >= 0])[3])]).interval
    assert (np.abs(changes - (low + high) / 2) <= 0.51 * (high - low)).all()
    assert high - low < 2 * np.ptp(y)


@pytest.mark.parametrize("method", ["profile", "wald", "hc3"])
@pytest.mark.parametrize(("sign", "plateau"), [(1, "top"), (-1, "bottom")])
def test_a_missing_plateau_is_unbounded_by_every_method(sign, plateau, method):
    model = hf.curve("y ~ x", data={"x": DOSES, "y": sign * (0.08 * DOSES - NOISE)}, method=method)
    assert model.coefficients["ec50"].interval.high == np.inf
    assert sign * np.inf in model.coefficients[plateau].interval
    assert model.notes[0].startswith(
        f"The data do not bound {plateau} and ec50. Add doses above 1000"
    )
    assert "EC50 was not determined" in model.sentence()


def test_experiments_that_all_lack_a_plateau_do_not_bound_it_together():
    y = 100 * DOSES / (3000 + DOSES) + NOISE / 2
    model = hf.curve("y ~ x", data={"x": DOSES, "y": y, "run": [1, 2, 3] * 8}, unit="run")
    assert model.coefficients["ec50"].interval.high == np.inf


def test_a_step_bounds_the_ec50_and_an_unknown_but_not_the_slope():
    model = hf.curve("y ~ x", data={"x": DOSES, "y": 100.0 * (DOSES > 20) + NOISE})
    for low, high in (model.coefficients["ec50"].interval, model.invert(50).interval):
        assert 9.9 < low < 20
        assert 22 < high < 30.1
    assert model.coefficients["slope"].interval.high == np.inf
    assert "between 10 and 30" in model.notes[0]


def test_flat_data_have_no_ec50():
    model = hf.curve("y ~ x", data={"x": DOSES, "y": 50 + NOISE})
    assert model.coefficients["ec50"].interval == (0, np.inf)
    assert model.coefficients["slope"].interval == (-np.inf, np.inf)
    assert "No response at all" in model.notes[0]


def test_an_equation_finds_the_open_end_that_its_built_in_twin_does():
    data = {"x": np.arange(1, 7), "y": [1.2, 1.8, 3.2, 3.7, 4.9, 5.5]}
    twin = hf.curve("y ~ x", data=data, model="michaelis-menten").coefficients
    own = hf.curve("y ~ vmax * x / (km + x)", data=data, start={"vmax": 9, "km": 5}).coefficients
    for name in ("vmax", "km"):
        assert own[name].interval.high == np.inf
        assert own[name].interval == pytest.approx(twin[name].interval, rel=1e-4)


def test_the_test_of_a_ratio_finds_the_branch_that_its_interval_does():
    y = [7, 5, 7, 26, 57, 114, 83, 23, 20, 9, 107, 105, 86, 101]
    data = {"x": np.tile(10.0 ** np.arange(7), 2), "y": y, "g": [*"a" * 7, *"b" * 7]}
    ratio = hf.curve("y ~ x", data=data, group="g").comparisons.at(0)
    assert ratio.interval.high > 1
    assert ratio.pvalue > 0.05


def test_a_very_shallow_curve_from_a_dose_of_zero_is_not_missed():
    y = [101, 111, 27, 15, 11, 29, 6, 1, 3, 10, -14, 9, 0, 5, 13, 9, 8, 6]
    x = np.repeat([0, *10.0 ** np.arange(8)], 2)
    assert hf.curve("y ~ x", data={"x": x, "y": y}).coefficients["ec50"].interval.high > 1e7
