import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from handful.families.learning import cross_validation as validation
from handful.families.learning import penalised
from handful.families.learning.learners import Linear, RidgeLogistic
from handful.models.basis import orthonormalise


def linear(x):
    return Linear(orthonormalise(np.column_stack([np.ones(len(x)), x]), True))


@pytest.mark.parametrize(
    ("n", "width", "classes", "noise"),
    [(12, 35, 4, 1), (20, 3, 2, 1), (40, 5, 3, 1), (900, 4, 3, 0)],
)
def test_penalised_logistic_matches_scikit_learn(n, width, classes, noise):
    generator = np.random.default_rng(n)
    x = generator.lognormal(size=(n, width))
    y = (x[:, 0] + noise * generator.normal(size=n)).argsort().argsort() * classes // n
    training = np.arange(n) != np.arange(3)[:, None]
    logits = penalised.logits(penalised.fold_bases(x, training), training, y[None], classes)
    for fold, rows in enumerate(training):
        peer = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10, max_iter=5000))
        expected = peer.fit(x[rows], y[rows]).predict_proba(x)
        chances = special.softmax(logits[fold, :, 0], axis=0).T
        assert chances == pytest.approx(expected, abs=1e-4)


def test_labellings_fitted_together_match_those_fitted_alone():
    generator = np.random.default_rng(0)
    learner, folds = RidgeLogistic(generator.normal(size=(15, 4)), 3), np.arange(15) % 5
    stack = 1.0 * generator.integers(3, size=(6, 15))
    alone = [learner.held_out(y[None], folds)[0] for y in stack]
    assert (learner.held_out(stack, folds) == alone).all()


@given(st.integers(0, 2**32))
def test_closed_form_equals_refitting(seed):
    generator = np.random.default_rng(seed)
    x, y = generator.normal(size=(9, 3)), generator.normal(size=9)
    design = np.column_stack([np.ones(9), x])
    expected = [
        design[row] @ np.linalg.lstsq(np.delete(design, row, axis=0), np.delete(y, row))[0]
        for row in range(9)
    ]
    assert linear(x).held_out(y[None], np.arange(9))[0] == pytest.approx(expected)


def test_exact_test_counts_every_order():
    learner, y, folds = linear(np.arange(5.0)), np.array([1.0, 1, 3, 4, 6]), np.arange(5)
    orders = np.array(list(itertools.permutations(y)))
    press = ((learner.held_out(orders, folds) - orders) ** 2).sum(axis=1)
    found = validation.ChanceProblem(learner, y, folds, False, np.arange(5)).count()
    assert len(found.draws.values) == 60
    assert found.pvalue == pytest.approx((press <= press[0] + 1e-9).mean())


@pytest.mark.parametrize(("n", "width"), [(6, 1), (12, 4), (30, 3)])
def test_rmse_interval_covers_the_true_error_with_skewed_noise(n, width):
    generator, covered = np.random.default_rng(0), 0
    for _ in range(400):
        x, y = generator.normal(size=(n, width)), generator.exponential(size=n) - 1
        slopes = np.linalg.lstsq(np.column_stack([np.ones(n), x]), y)[0]
        errors = linear(x).held_out(y[None], np.arange(n))[0] - y
        low, high = validation.rmse_interval(errors**2, width + 1, 0.95)
        covered += low <= np.sqrt(1 + slopes @ slopes) <= high
    assert covered / 400 > 0.92
