"""Counting on rounded values: the bounds enclose the exact p, and the answer is close to it."""

import numpy as np
import pytest
from pytest import approx

import handful as hf
from handful.numerics.cost import Cost, allowance
from handful.resampling.permutation.shift import MeanProblem

DRAWS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.lognormal(0, 2, n),
    lambda rng, n: np.log(rng.integers(1, 6, n)),  # ties, which rounding must not break
]


def random_test(seed):
    rng = np.random.default_rng(seed)
    draw, design = DRAWS[seed % 3], seed // 3 % 4
    x, y = draw(rng, 11 if design == 1 else 14) + rng.choice([0, 0.7]), draw(rng, 14)
    options = {
        "method": "permutation",
        "exact": True,
        "alternative": rng.choice(["two-sided", "two-sided", "less", "greater"]).item(),
        "null": rng.choice([0, 0, 0.31]).item(),
    }
    if design < 3:
        return hf.compare(x, y, paired=design == 2, **options)
    table = {"y": np.append(x, y), "g": np.repeat(["a", "b"], 14), "site": np.arange(28) % 3}
    return hf.compare("y ~ g", data=table, block="site", **options)


@pytest.mark.parametrize("seed", range(60))
def test_the_bounds_enclose_the_exact_p_on_any_grid(seed):
    exact = random_test(seed)
    problem = MeanProblem(exact.question.design, exact.question.effective_options)
    for scale in (2**38, 2**43, 2**47):
        lower, _, upper = problem.sums.rounded_nulls(round(problem.shift), 1, scale)
        low, high = (bound.pvalue(problem.shift, exact.alternative) for bound in (lower, upper))
        assert low <= exact.pvalue * (1 + 1e-12) and exact.pvalue <= high * (1 + 1e-12)


@pytest.mark.parametrize("paired", [False, True])
def test_the_answer_is_close_to_the_exact_one(paired):
    x, y = np.random.default_rng(5).normal([[0.6], [0]], size=(2, 36 if paired else 19))
    exact = hf.compare(x, y, paired=paired, method="permutation", exact=True)
    with allowance(Cost(0.015, 1e9)):
        close = hf.compare(x, y, paired=paired, method="permutation")
    assert close.computation == "bounded"
    assert close.pvalue_bounds.low <= exact.pvalue <= close.pvalue_bounds.high
    assert close.pvalue == approx(exact.pvalue, rel=0.01)
    assert close.interval == approx(exact.interval, abs=2e-3)


def test_a_hundred_a_group_needs_no_random_numbers():
    x, y = np.random.default_rng(2).lognormal([[0.45], [0]], size=(2, 100))
    result = hf.compare(x, y, measure="ratio", method="permutation")
    low, high = result.pvalue_bounds
    assert (result.computation, result.seed) == ("bounded", None)
    assert 0.99 * result.pvalue < low < result.pvalue < high < 1.01 * result.pvalue
    assert result.pvalue == approx(hf.compare(x, y, measure="ratio", method="t").pvalue, rel=0.1)
    assert "bounded, not exact" in str(result)
    drawn = hf.compare(x, y, measure="ratio", method="permutation", exact=False, n_resamples=999)
    assert (drawn.computation, drawn.pvalue_bounds) == ("simulated", None)
