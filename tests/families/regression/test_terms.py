import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handful as hf
from handful.data.modelling.frame import model_frame

_DRAWS = np.random.default_rng(0)
DATA = {
    **{name: _DRAWS.uniform(1, 9, 24) for name in ("y", "x", "z", "Weight (mg)")},
    "a": list("pq") * 12,
    "b": list("uuvvww") * 4,
    "code": [1, 2, 10] * 8,
    "size": ["low"] * 8 + ["medium"] * 8 + ["high"] * 8,
}


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("x + z", "Intercept, x, z"),
        ("x - 1", "x"),
        ("0 + a", "a[p], a[q]"),
        ("1", "Intercept"),
        ("a*x", "Intercept, a[q], x, a[q]:x"),
        ("x:a + a", "Intercept, a[q], x:a[p], x:a[q]"),
        ("a/x", "Intercept, a[q], a[p]:x, a[q]:x"),
        ("x/z + x/1000 + 2*z", "Intercept, x/z, x/1000, 2*z"),
        ("x + x^2 + (x - 3)^3", "Intercept, x, x^2, (x - 3)^3"),
        ("(x + z + a)^2 - x:a", "Intercept, x, z, a[q], x:z, z:a[q]"),
        ("x + x + z:x + x:z", "Intercept, x, z:x"),
        ("poly(x, degree=2)", "Intercept, poly(x, 2)[linear], poly(x, 2)[quadratic]"),
        ("surface(x, z)", "Intercept, x, z, x^2, z^2, x:z"),
        ("factor(code)", "Intercept, code[2], code[10]"),
        ("ordered(code)", "Intercept, code[linear], code[quadratic]"),
        ("Weight (mg) + log(Weight (mg))", "Intercept, Weight (mg), log(Weight (mg))"),
        (". - b - size - code", "Intercept, x, z, Weight (mg), a[q]"),
    ],
)
def test_columns_of_a_formula(right, names):
    assert ", ".join(model_frame(f"y ~ {right}", DATA).terms.names) == names


@pytest.mark.parametrize(
    ("left", "names"),
    [("y + z", ["y", "z"]), ("cbind(y, log(z))", ["y", "log(z)"]), ("y - z", ["y - z"])],
)
def test_responses(left, names):
    assert [r.name for r in model_frame(f"{left} ~ x", DATA).responses] == names


@pytest.mark.parametrize("right", [". + (1 | b)", ". - b + (1 | b)"])
def test_a_dot_does_not_stand_for_what_groups_the_rows(right):
    frame = model_frame(f"y ~ {right}", {name: DATA[name] for name in ("y", "x", "b")})
    assert frame.terms.names == ("Intercept", "x")


@pytest.mark.parametrize("term", ["log_return(x)", "log_return(x)^2", "scale(log_return(x))"])
def test_the_first_row_of_a_series_is_not_missing(term):
    frame = model_frame(f"y ~ {term}", {name: DATA[name] for name in "yx"}, missing="raise")
    assert (frame.n, frame.exclusions.dropped) == (len(DATA["y"]) - 1, 0)


def test_a_caret_is_a_square():
    assert model_frame("y ~ x^2", DATA).matrix[:, 1] == pytest.approx(DATA["x"] ** 2)


@pytest.mark.parametrize("right", ["a:b", "a/b", "b + a:b", "0 + a:b", "a*b"])
def test_every_spelling_of_the_cells_has_full_rank(right):
    matrix = model_frame(f"y ~ {right}", DATA).matrix
    assert matrix.shape[1] == np.linalg.matrix_rank(matrix) == 6


def test_new_rows_are_coded_as_the_data_were():
    frame = model_frame("y ~ poly(x, 3) * a + scale(z) + code", DATA, ordered="code", control="q")
    new = {name: cells[4:6] for name, cells in DATA.items()}
    assert frame.matrix_for(new) == pytest.approx(frame.matrix[4:6])


def test_dates_count_from_the_first_day_of_the_data():
    data = {"day": ["2020-01-01", "2020-01-03", "2020-01-11", "2020-01-05"], "y": [0, 4, 20, 8.1]}
    frame = model_frame("y ~ day", data)
    assert frame.matrix_for({"day": ["2019-12-31", "2020-01-21"]})[:, 1].tolist() == [-1, 20]


@pytest.mark.parametrize(
    "ordered", ["size: low < medium < high", {"size": ["low", "medium", "high"]}]
)
def test_a_stated_order(ordered):
    frame = model_frame("y ~ size", DATA, ordered=ordered)
    assert frame.matrix[[0, 8, 16], 1] == pytest.approx([-(0.5**0.5), 0, 0.5**0.5])


def test_numbered_labels_are_ordered_by_their_numbers():
    data = {"y": [1, 2, 4], "dose": ["10 mg", "2 mg", "5 mg"]}
    factor = model_frame("y ~ dose", data, ordered="dose").terms.predictors["dose"]
    assert factor.levels == ("2 mg", "5 mg", "10 mg")


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ __import__(x)", {}, "cannot call"),
        ("y ~ log(x - 5)", {}, r"log\(x - 5\) has no finite value in row \d"),
        ("y ~ x - z", {}, r"write I\("),
        ("y ~ x +", {}, "ends too soon"),
        ("y ~ (x", {}, "brackets"),
        ("y ~ y", {}, "both sides"),
        ("y ~ poly(code, 3)", {}, "at least 4 different values"),
        ("y ~ sise", {}, 'Did you mean "size"'),
        ("y", {}, "has no ~"),
        ("y ~ size", {"ordered": "size"}, "do not show their order"),
        ("y ~ x", {"categorical": "code"}, "not a term"),
        ("y ~ a", {"control": "r"}, '"p", "q"'),
        ("y ~ a", {"success": 1}, "read as numbers"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        model_frame(formula, DATA, **options)


_WORDS = [*"xzab+-*/:^().,102", "code", "log(", "poly(", "factor(", "surface(", "scale(", "pi"]


@given(st.lists(st.lists(st.sampled_from(_WORDS), min_size=1, max_size=7), min_size=20))
def test_any_formula_fits_or_is_refused(attempts):
    for words in attempts:
        try:
            model = hf.fit("y ~ " + " ".join(words), data=DATA)
        except hf.HandfulError:
            continue
        assert 0 <= model.r_squared <= 1
