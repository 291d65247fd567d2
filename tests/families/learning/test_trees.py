import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from handful.families.learning.tree import growing
from handful.families.learning.tree.arrays import Growth
from handful.families.learning.tree.growing import Forest, Tree

seeds = st.integers(0, 2**32)


def numeric(x):
    return growing.sort_predictors(x, np.zeros(x.shape[1], bool))


def fitted(nodes, x):
    return nodes["prediction"][growing.leaves(nodes, x)]


def impurity(y, sides, classes):
    """Gini impurity is the squared error of the class indicators."""
    values = np.eye(classes)[y.astype(int)] if classes else y
    return sum(((values[sides == s] - values[sides == s].mean(0)) ** 2).sum() for s in set(sides))


def response(generator, n, classes):
    return 1.0 * generator.integers(classes, size=n) if classes else generator.normal(size=n)


@given(seeds, st.sampled_from([0.0, 0.01, 0.05]), st.sampled_from([40, 1500]))
def test_regression_tree_matches_scikit_learn(seed, complexity, n):
    generator = np.random.default_rng(seed)
    x = generator.permuted(np.tile(np.arange(float(n)), (3, 1)), axis=1).T
    y = 3 * x[:, 0] / n + generator.normal(size=n)
    nodes = Tree(numeric(x), Growth(0, 3, 3, 6, 99, complexity)).nodes(y)
    peer = DecisionTreeRegressor(min_samples_leaf=3, ccp_alpha=complexity * y.var()).fit(x, y)
    assert fitted(nodes, x) == pytest.approx(peer.predict(x))


@pytest.mark.parametrize("seed", range(5))
def test_classification_tree_with_missing_values_matches_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    x = generator.integers(50, size=(600, 3)).astype(float)
    y = np.digitize(x.sum(axis=1) + generator.normal(0, 15, 600), [60, 90]).astype(float)
    x[generator.random(x.shape) < 0.1] = np.nan
    nodes = Tree(numeric(x), Growth(3, 3, 1, 2, 3, 0.0)).nodes(y)
    peer = DecisionTreeClassifier(max_depth=3, random_state=0).fit(x, y)
    assert (fitted(nodes, x) == peer.predict(x)).all()


@given(seeds, st.sampled_from([0, 2, 4]))
def test_division_of_levels_is_the_best_of_all(seed, classes):
    generator = np.random.default_rng(seed)
    codes, y = generator.integers(6, size=30), response(generator, 30, classes)
    x = np.where(codes == 5, np.nan, codes)[:, None]
    table = growing.sort_predictors(x, np.array([True]))
    nodes = Tree(table, Growth(classes, 1, 1, 2, 1, 0.0)).nodes(y)
    every = (np.array(sides)[codes] for sides in itertools.product([0, 1], repeat=6))
    best = min(impurity(y, sides, classes) for sides in every)
    assert impurity(y, growing.leaves(nodes, x), classes) == pytest.approx(best)


@given(seeds, st.sampled_from([0, 3]))
def test_held_out_tree_is_the_tree_of_the_other_rows(seed, classes):
    generator = np.random.default_rng(seed)
    x, y = generator.integers(5, size=(14, 3)).astype(float), response(generator, 14, classes)
    x[generator.random(x.shape) < 0.1] = np.nan
    kinds, growth = (
        np.array([False, True, False]),
        growing.tree_growth(x.shape, classes, None, None),
    )
    found = Tree(growing.sort_predictors(x, kinds), growth).held_out(y[None], np.arange(14))[0]
    for row in range(14):
        others = growing.sort_predictors(np.delete(x, row, axis=0), kinds)
        nodes = Tree(others, growth).nodes(np.delete(y, row))
        assert found[row] == pytest.approx(fitted(nodes, x[[row]])[0])


def test_held_out_forest_never_sees_the_row():
    generator = np.random.default_rng(0)
    x, y = generator.normal(size=(15, 3)), generator.normal(size=15)
    growth = growing.forest_growth(x.shape, 0, None, None)
    rows = np.arange(15)
    forest = Forest(numeric(x), growth, 50, 1, rows)
    before, after = forest.held_out(np.array([y, y + 100 * (rows == 4)]), rows)
    assert after[4] == pytest.approx(before[4])
    assert np.delete(after - before, 4).mean() > 1


def test_shared_trees_give_the_leave_one_out_forest():
    generator = np.random.default_rng(1)
    x = generator.normal(size=(12, 1))
    y = x[:, 0] + generator.normal(0, 0.5, 12)
    growth = growing.forest_growth(x.shape, 0, 1, None)
    found = Forest(numeric(x), growth, 5000, 1, np.arange(12)).held_out(y[None], np.arange(12))[0]
    for row in (0, 5):
        others = np.delete(x, row, axis=0), np.delete(y, row)
        peer = RandomForestRegressor(400, random_state=0).fit(*others).predict(x[[row]])
        forest = Forest(numeric(others[0]), growth, 400, 0, np.arange(11))
        own = forest.predict(others[1], x[[row]]).means
        assert found[row] == pytest.approx(peer[0], abs=0.08)
        assert found[row] == pytest.approx(own[0, 0], abs=0.08)


def test_one_tree_predicts_from_its_leaf():
    x, y = np.arange(10.0)[:, None], np.array([0.0, 0, 1, 0, 0, 0, 1, 1, 1, 1])
    found = Tree(numeric(x), Growth(2, 1, 1, 2, 1, 0.0)).predict(y, np.array([[9.0], [1.0]]))
    assert found.means == pytest.approx(np.array([[0, 1], [5 / 6, 1 / 6]]))
    assert found.sizes == pytest.approx([4, 6])
