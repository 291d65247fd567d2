import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import handful as hf
from handful.cli import main

STEP = {"x": [1, 2, 3, 4, 11, 12, 13, 14], "y": [1.0, 2, 1, 2, 8, 9, 8, 9]}


def leaves(model):
    return [(rule.condition, rule.n) for rule in model.rules if rule.leaf]


def test_titanic_splits_by_sex_then_boys(dataset):
    model = hf.fit("survived ~ sex + age + class", data=dataset("titanic"), model="tree")
    assert isinstance(model, hf.Model)
    assert model.n == 1309
    assert (
        "sex = male\n"
        "    age < 9.5\n"
        "        class = 1st or 2nd: yes  (14 of 14)\n"
        "        class = 3rd: no  (18 of 29)\n"
        "    age >= 9.5 or missing: no  (664 of 800)\n"
    ) in str(model)


@pytest.mark.parametrize(
    ("name", "formula", "min_leaf", "sizes"),
    [  # rpart(formula, na.omit(data)), with minbucket = 3 and minsplit = 6 where min_leaf is 3
        ("titanic", "survived ~ .", None, [236, 7, 145, 14, 29, 615]),
        ("galton", "height ~ father + mother + sex + nkids", None, [312, 99, 22, 159, 284, 22]),
        ("stackloss", "stack_loss ~ .", 3, [5, 7, 3, 3, 3]),
        ("npk", "yield ~ factor(block) + N", 3, [6, 6, 4, 4, 4]),
    ],
)
def test_leaves_match_rpart(dataset, name, formula, min_leaf, sizes):
    frame = pd.read_csv(dataset(name)).dropna()
    model = hf.fit(formula, data=frame, model="tree", min_leaf=min_leaf)
    assert sorted(n for _, n in leaves(model)) == sorted(sizes)


def test_pruning_finds_a_cheaper_tree_than_rpart(dataset):
    # rpart(class ~ ., na.omit(titanic)) has 425 errors and 3 splits, at 5.45 errors a split.
    model = hf.fit("class ~ .", data=pd.read_csv(dataset("titanic")).dropna(), model="tree")
    ends = [rule for rule in model.rules if rule.leaf]
    errors = sum(rule.n - rule.counts[rule.prediction] for rule in ends)
    assert errors + 5.45 * (len(ends) - 1) < 425 + 5.45 * 3
    assert {114, 91, 140} < {rule.n for rule in ends}


def test_dates_are_cut_in_days():
    data = {**STEP, "x": pd.date_range("2020-01-01", periods=8)}
    assert leaves(hf.fit("y ~ x", data=data, model="tree"))[0] == (
        "x < 3.5 days after 2020-01-01",
        4,
    )


def test_tree_predicts_its_leaf_and_routes_missing_values(dataset):
    model = hf.fit("survived ~ .", data=dataset("titanic"), model="tree")
    found = model.predict({"sex": "male", "age": [5, None], "class": "3rd"})
    assert found.estimate.tolist() == pytest.approx([11 / 29, 136 / 800])
    assert (found.low[0], found.high[0]) == pytest.approx(binomtest(11, 29).proportion_ci())
    assert found["class"].tolist() == ["no", "no"]
    with pytest.raises(hf.HandfulError, match="not fitted to"):
        model.predict({"sex": "male", "age": 5, "class": "crew"})


def test_numbers_are_predicted_with_either_band():
    model = hf.fit("y ~ x", data=STEP, model="tree")
    mean, single = model.predict([0, 20]), model.predict([0, 20], band="prediction")
    assert mean.estimate.tolist() == single.estimate.tolist() == [1.5, 8.5]
    assert (single.high - 1.5)[0] == pytest.approx(2.364624 * 2 / 3)  # t on 7 df, times the RMSE
    assert (mean.high - 1.5)[0] == pytest.approx(2.364624 * 2 / 3 / 2)


def test_rules_keep_the_digits_that_matter():
    model = hf.fit("y ~ x", data={**STEP, "x": np.add(STEP["x"], 1e9)}, model="tree")
    assert leaves(model) == [("x < 1000000007.5", 4), ("x >= 1000000007.5", 4)]


def test_being_missing_can_be_the_rule():
    model = hf.fit("y ~ x", data={**STEP, "x": [1, 2, 3, 4, *[None] * 4]}, model="tree")
    assert leaves(model) == [("x is known", 4), ("x is missing", 4)]


def test_ordered_levels_are_cut_in_their_order():
    data = {"dose": ["low", "mid", "high"] * 4, "y": ["a", "b", "a"] * 4}
    free = hf.fit("y ~ dose", data=data, model="tree")
    ordered = hf.fit("y ~ dose", data=data, model="tree", ordered="dose: low < mid < high")
    assert sorted(leaves(free)) == [("dose = high or low", 8), ("dose = mid", 4)]
    assert leaves(ordered) == [("dose = low", 4), ("dose = mid", 4), ("dose = high", 4)]


def test_forest_ranks_the_real_predictor_first_in_any_row_order():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"fine": generator.normal(size=60), "group": list("uvw" * 20)})
    frame["y"] = frame.group.map({"u": "a", "v": "b", "w": "c"})
    model, again = (hf.fit("y ~ .", data=rows, model="forest") for rows in (frame, frame[::-1]))
    assert model.importance == again.importance
    assert model.importance["group"] > 0.4 > 0.05 > model.importance["fine"]
    assert model.predict()["class"].tolist() == frame.y.tolist()
    assert model.notes == ()


@pytest.mark.parametrize("kind", ["tree", "forest"])
def test_score_is_that_of_validate_and_noise_is_doubted(kind):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=["a", "b", "y"])
    model = hf.fit("y ~ .", data=frame, model=kind)
    score = hf.validate("y ~ .", data=frame, models=kind, n_resamples=0)[kind]
    assert model.held_out.estimate == score.estimate
    assert "baseline" in model.notes[0]
    assert pickle.loads(pickle.dumps(model)).predict().equals(model.predict())


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.anova(), "needs coefficients"),
        (lambda model: model.predict([1], simultaneous=True), "does not apply"),
        (lambda model: model.predict([1], band="bootstrap"), "must be"),
        (lambda model: model.predict([1], band="prediction", confidence_level=None), "needs a"),
        (lambda _: hf.fit("y ~ x", data=STEP, model="tree", min_leaf=0), "whole number"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(hf.HandfulError, match=message):
        ask(hf.fit("y ~ x", data=STEP, model="tree"))


def test_too_many_levels_are_refused():
    data = {"g": [f"g{i % 70}" for i in range(140)], "y": range(140)}
    with pytest.raises(hf.HandfulError, match="70 levels"):
        hf.fit("y ~ g", data=data, model="forest")


@pytest.mark.parametrize("kind", ["tree", "forest"])
def test_command_line_agrees_with_the_library(dataset, capsys, kind):
    path = dataset("endometrial")
    main(["fit", str(path), "HG ~ .", "--model", kind, "--max-depth", "2", "--json"])
    model = hf.fit("HG ~ .", data=path, model=kind, max_depth=2)
    assert json.loads(capsys.readouterr().out) == model.to_dict()


def test_a_forest_of_many_rows_is_scored_out_of_bag():
    draws = np.random.default_rng(0)
    data = pd.DataFrame(draws.normal(size=(400, 3)), columns=["a", "b", "y"])
    data["y"] += 2 * data["a"]
    model = hf.fit("y ~ .", data=data, model="forest")
    singly = hf.validate("y ~ .", data=data, models="forest", n_resamples=0)["forest"]
    assert model.held_out.method == "out-of-bag"
    assert model.held_out.estimate == pytest.approx(singly.estimate, rel=0.05)
    assert model.importance["a"] > 10 * abs(model.importance["b"])
    few = hf.fit("y ~ .", data=data, model="forest", n_trees=3)
    assert few.held_out.method == "leave-one-out"
