"""The general maximiser and profile search."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import handful as hf
from handful.numerics.least_squares import SumOfSquares
from handful.numerics.likelihood import Evaluation, Likelihood, find_maximum
from handful.numerics.profile import ProfileLikelihood


class Logistic(Likelihood):
    def __init__(self, x, y, firth):
        self.x, self.y, self.firth = x, y, firth

    def start(self):
        return np.zeros(self.x.shape[1])

    def evaluate(self, points):
        logits = points @ self.x.T
        p, weights = special.expit(logits), special.expit(logits) * special.expit(-logits)
        loglik = (self.y * logits - np.logaddexp(0, logits)).sum(axis=1)
        information, residuals = (self.x.T * weights[:, None]) @ self.x, self.y - p
        if self.firth:
            loglik += np.linalg.slogdet(information)[1] / 2
            leverage = np.vecdot(self.x @ np.linalg.pinv(information), self.x) * weights
            residuals += leverage * (0.5 - p)
        return Evaluation(loglik, residuals @ self.x, information)


def test_a_penalised_likelihood_agrees_with_the_compiled_one(dataset):
    data = hf.read(dataset("endometrial"))
    x = np.column_stack([np.ones(79), data[["NV", "PI", "EH"]]])
    maximum = find_maximum(Logistic(x, data["HG"].to_numpy(), True))
    rows = hf.fit("HG ~ NV + PI + EH", data=data).coefficients.values()
    assert maximum.mle == approx([row.estimate for row in rows], rel=1e-5)
    ends = ProfileLikelihood(maximum).limits(np.eye(4), stats.norm.isf(0.025))
    squares = maximum.statistic(
        ProfileLikelihood(maximum).best_at(np.eye(4), np.zeros(4)).deviances
    )
    assert ends == approx(np.array([row.interval for row in rows]), rel=1e-5)
    assert squares == approx([row.statistic for row in rows])
    assert find_maximum(Logistic(x, data["HG"].to_numpy(), False)) is None


class Line(SumOfSquares):
    def __init__(self, x, y):
        self.x, self.y, self.df = np.column_stack([np.ones(len(x)), x]), y, len(x) - 2
        self.linear, self.total = np.arange(2), y @ y

    def start(self):
        return np.zeros(2)

    def residuals(self, points):
        return self.y - points @ self.x.T, np.tile(self.x, (len(points), 1, 1))


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("seed", range(3))
def test_a_line_s_profile_is_the_t_interval_in_any_units(seed, unit):
    x, y = np.random.default_rng(seed).normal(size=(2, 7))
    maximum = find_maximum(Line(x, y * unit))
    line, root = stats.linregress(x, y), stats.t.isf(0.025, 5)
    ends = ProfileLikelihood(maximum).limits(np.eye(2)[1:], root)[0] / unit
    assert ends == approx([line.slope - root * line.stderr, line.slope + root * line.stderr])
