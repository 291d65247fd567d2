import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import handful as hf
from handful.cli import main
from handful.families.regression.robust.lad import deviations

MODELS = ["lad", "boscovich", "theil-sen", "mean-slope"]
ARCS = "arc_length ~ sin2_latitude"


def line(x, y, model, **options):
    return hf.fit("y ~ x", data={"x": x, "y": y}, model=model, **options)


def estimates(model):
    return [result.estimate for result in model.coefficients.values()]


def sample(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n).round(2)
    return x, (1 + 2 * x + rng.standard_t(3, n)).round(2)


def least_total(matrix, y, weights=1.0):
    bounds = np.outer(np.ones(len(y)) * weights, [-1, 1])
    return -optimize.linprog(-y, A_eq=matrix.T, b_eq=0 * matrix[0], bounds=bounds).fun


@pytest.mark.parametrize(
    ("model", "options", "slope"),
    [
        ("lad", {}, 800.143),  # R: quantreg::rq
        ("boscovich", {}, 692.283),
        ("theil-sen", {}, 756.619),
        ("mean-slope", {"through": "Quito"}, 667.010),
        ("mean-slope", {"through": (0, 56751), "exclude": "negative"}, 779.921),
        ("mean-slope", {"through": 2, "exclude": [(3, 4)]}, 779.921),
    ],
)
def test_boscovich_arcs(dataset, model, options, slope):
    found = hf.fit(ARCS, data=dataset("boscovich"), model=model, **options)
    assert estimates(found) == pytest.approx([56751, slope], abs=1e-3)
    low, high = found.coefficients["sin2_latitude"].interval
    assert -1000 < low < slope < high < 2000


def test_table_of_slopes(dataset):
    slopes = hf.fit(ARCS, data=dataset("boscovich"), model="mean-slope").details["slopes"]
    expected = [957.482, 490.534, 560.569, 800.143, -349.187, 133.333, 713.095, 852.783, 1185.13]
    assert [r.estimate for r in slopes.values()] == pytest.approx([*expected, 1326.22], rel=1e-5)


def test_stackloss_matches_quantreg(dataset):
    # R: rq.fit.br(X, y, alpha = 0.05, ci = TRUE, interp = FALSE), its outer bounds
    model = hf.fit("stack_loss ~ .", data=dataset("stackloss"), model="lad")
    found = np.array([(r.estimate, *r.interval) for r in model.coefficients.values()])
    expected = [
        (-39.6898550724638, -68.917808219178255, -20.7107438016533045),
        (0.8318840579710135, 0.507936507936503, 1.1684873949579850),
        (0.5739130434782647, 0.257281553398060, 3.3551401869158921),
        (-0.0608695652173913, -0.406722689075630, 0.0786948176583495),
    ]
    assert found == pytest.approx(np.array(expected), rel=1e-9)
    assert model.details["total_absolute_residual"] == pytest.approx(42.0812, abs=1e-4)
    assert not model.notes


def test_lad_does_not_depend_on_units():
    y = np.array([2, 5, 5, 9, 10, 30, 15]) * 1e-9
    assert estimates(line(range(1, 8), y, "lad")) == pytest.approx(
        [-1e-9 / 6, 13e-9 / 6], abs=1e-20
    )


def test_many_best_fits_are_named():
    model = line([0, 0, 1, 1], [1, 3, 4, 8], "lad")
    assert np.abs(model.residuals).sum() == pytest.approx(6)
    assert "Intercept from 1 to 3, x from 1 to 7" in model.notes[0]


@given(st.integers(0, 10**6), st.sampled_from([4, 9, 30, 700]), st.integers(1, 4), st.booleans())
def test_simplex_reaches_the_linear_programs_minimum(seed, n, size, tied):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 3, (n, size + 1)) * 1.0 if tied else rng.normal(size=(n, size + 1))
    q, y = np.linalg.qr(np.column_stack([np.ones(n), values[:, 2:]]))[0], values[:, 0]
    weights = np.array([np.ones(n), rng.integers(0, 3, n)])
    fits = deviations(q, y).solve(weights=weights)
    for coordinates, each in zip(fits.coordinates, weights, strict=True):
        assert each @ abs(y - q @ coordinates) == pytest.approx(least_total(q, y, each), abs=1e-7)


def test_refits_are_the_fits_of_the_resamples():
    x, y = np.random.default_rng(0).normal(size=(2, 11))
    rows = np.random.default_rng(1).integers(0, 11, (6, 11))
    for model in MODELS:
        found = line(x, y, model).queries.designs[0].fit.refit(rows).parameters
        expected = [estimates(line(x[drawn], y[drawn], model)) for drawn in rows]
        assert found == pytest.approx(np.array(expected))


def test_the_other_lines_are_drawn_for_more_rows_than_can_be_resampled():
    x, y = sample(600)
    ax = line(x, y, "lad").plot(panel="lines")
    (drawn,) = (each for each in ax.lines if each.get_gid() == "theil-sen")
    slope = np.diff(drawn.get_ydata()) / np.diff(drawn.get_xdata())
    assert slope == pytest.approx(stats.theilslopes(y, x).slope)


@pytest.mark.parametrize("model", MODELS)
def test_a_bootstrap_keeps_the_estimates_far_from_the_origin(model):
    x, y = sample(11)
    x, y = x + 1e9, y + 1e8
    resampled = line(x, y, model, method="bootstrap", n_resamples=99)
    assert estimates(resampled) == pytest.approx(estimates(line(x, y, model)), rel=1e-14)


def test_sen_interval_inverts_the_exact_test():
    x, y = np.array([1, 2, 2, 3, 5, 6, 8.0]), np.array([1.3, 2.9, 2.2, 3.1, 7.7, 6.4, 9.95])
    found = line(x, y, "theil-sen").coefficients["x"]
    ranks = np.array(list(itertools.permutations(range(7))))
    across = np.sign(x[:, None] - x)
    scores = abs((np.sign(ranks[:, :, None] - ranks[:, None]) * across).sum(axis=(1, 2)))

    def pvalue(slope):
        rest = y - slope * x
        return np.mean(scores >= abs((np.sign(rest[:, None] - rest) * across).sum()))

    assert found.pvalue == pytest.approx(pvalue(0))
    for end, side in zip(found.interval, (-1e-9, 1e-9), strict=True):
        assert pvalue(end + side) <= 0.05 < pvalue(end - side)


def test_theil_sen_of_many_rows_matches_scipy():
    x, y = np.random.default_rng(0).normal(size=(2, 800))
    model, expected = line(x, y, "theil-sen"), stats.theilslopes(y, x, method="joint")
    assert estimates(model) == pytest.approx([expected.intercept, expected.slope])
    assert model.coefficients["x"].interval == pytest.approx(expected[2:], abs=1e-4)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n", [6, 16])
def test_order_units_and_offsets_change_nothing(model, n):
    x, y = sample(n)
    order = np.random.default_rng(1).permutation(n)
    first = line(x, y, model).coefficients["x"]
    second = line(x[order] + 1e9, y[order] * 100 + 1e9, model).coefficients["x"]
    found = np.array([second.estimate, *second.interval]) / 100
    assert found == pytest.approx([first.estimate, *first.interval], rel=1e-5)
    assert second.pvalue == pytest.approx(first.pvalue, rel=1e-5)


@pytest.mark.parametrize("model", ["lad", "theil-sen"])
def test_a_wild_value_counts_only_by_its_side(model):
    x, y = sample(15)
    fits = [line(x, np.where(np.arange(15) == 3, wild, y), model) for wild in (1e3, 1e30)]
    assert estimates(fits[1]) == pytest.approx(estimates(fits[0]))
    assert fits[1].coefficients["x"].interval == pytest.approx(fits[0].coefficients["x"].interval)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_the_test_rejects_just_outside_the_interval(model, alternative):
    x, y = sample(14, seed=2)
    low, high = line(x, y, model, alternative=alternative).coefficients["x"].interval
    assert np.isfinite([low, high]).tolist() == [alternative != "less", alternative != "greater"]
    for end, side in ((low, -1e-6), (high, 1e-6)):
        if np.isfinite(end):
            outside, inside = (
                line(x, y, model, alternative=alternative, null=null).coefficients["x"].pvalue
                for null in (end + side, end - side)
            )
            assert outside <= 0.05 < inside


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=2, max_size=14),
    st.sampled_from(MODELS),
)
def test_tied_data_get_an_answer_or_a_reason(rows, model):
    x, y = np.array(rows).T
    try:
        found = line(x, y, model)
    except hf.HandfulError:
        assert len(set(x)) == 1
        return
    assert "NaN" not in json.dumps(found.to_dict())
    slope = found.coefficients["x"]
    assert slope.interval is not None or found.notes
    if slope.interval and not slope.interval.low <= 0 <= slope.interval.high:
        assert slope.pvalue <= 0.05


@pytest.mark.parametrize("model", MODELS)
def test_predictions_lie_on_the_line(model):
    found = line(*sample(12), model)
    band = found.predict({"x": [0.0, 1.0]}, n_resamples=999)
    assert band["estimate"].tolist() == pytest.approx(np.cumsum(estimates(found)))
    assert ((band["low"] < band["estimate"]) & (band["estimate"] < band["high"])).all()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + z", {"model": "theil-sen"}, "one predictor"),
        ("y + z ~ x", {"model": "lad"}, "one response"),
        ("y ~ x", {"model": "lad", "method": "hc2"}, '"rank-score", "t"'),
        ("y ~ x", {"model": "lad", "exact": True}, "`exact` does not apply"),
        ("y ~ x", {"model": "mean-slope", "through": 9}, "row 9, which is not in use"),
        ("y ~ x", {"model": "mean-slope", "through": "Lima"}, "labels no rows"),
        ("y ~ x", {"model": "mean-slope", "exclude": "big"}, "pairs of rows such as"),
        ("y ~ x", {"model": "mean-slope", "exclude": "positive"}, "leaves no pair"),
    ],
)
def test_refusals(formula, options, message):
    data = {"x": [1, 2, 3, 4], "y": [2, 3, 5, 9], "z": [4, 1, 3, 2]}
    with pytest.raises(hf.HandfulError, match=message):
        hf.fit(formula, data=data, **options)


def test_command_line(dataset, capsys):
    flags = ["--model", "mean-slope", "--through", "0,56751", "--exclude", "3-4", "--json"]
    main(["fit", str(dataset("boscovich")), ARCS, *flags])
    slope = json.loads(capsys.readouterr().out)["coefficients"]["sin2_latitude"]
    assert slope["estimate"] == pytest.approx(779.921, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        ("lad", "2110", "0211"),
        ("lad", "311301342", "410314243"),
        ("lad", "1000200", "3000222"),
        ("lad", "431131341411", "431102332341"),
        ("boscovich", "121020112221010", "111101202022011"),
    ],
)
def test_tied_rows_give_one_answer_in_any_order_units_and_origin(model, x, y):
    def pvalues(x, y):
        found = hf.fit("y ~ x", data={"x": x, "y": y}, model=model).coefficients
        return [found["x"].pvalue, found["Intercept"].pvalue]

    x, y = (np.array(list(digits), float) / 10 for digits in (x, y))
    expected = pvalues(x, y)
    assert 0 < expected[0] <= 1
    assert pvalues(x + 1e9, y + 1e9)[0] == pytest.approx(expected[0])
    assert pvalues(x * 1e-9, y * 1e-9) == pytest.approx(expected)
    for seed in range(8):
        order = np.random.default_rng(seed).permutation(len(x))
        assert pvalues(x[order], y[order]) == pytest.approx(expected)
