"""Curves on real data, against R. Profile limits are roots of F, refitted by minpack.lm."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import handful as hf
from handful.data.expression import FUNCTIONS

DOSES = np.repeat([0, 1, 3, 10, 30, 100, 300, 1000.0], 3)


def table(model, *names):
    rows = [model.coefficients[name] for name in names]
    return np.array([(row.estimate, row.standard_error, *row.interval) for row in rows])


def response(ec50=30.0, seed=0, sd=4.0):
    return 5 + 95 * DOSES / (ec50 + DOSES) + np.random.default_rng(seed).normal(0, sd, len(DOSES))


@pytest.fixture
def enzyme(dataset):
    def fitted(**options):
        path = dataset("puromycin")
        return hf.curve("rate ~ conc", data=path, model="michaelis-menten", **options)

    return fitted


def test_a_dose_response_curve_and_its_lack_of_fit(dataset):
    model = hf.curve("density ~ conc", data=dataset("dnase"), where="run == 1")
    expected = [
        (-0.0078971776, 0.017199712, -0.048826168, 0.027961525),
        (2.3772389, 0.10951627, 2.1730053, 2.6824126),
        (4.5149899, 0.46088942, 3.7183645, 5.9504869),
        (0.94110681, 0.050480395, 0.82897713, 1.0553885),
    ]
    assert table(model, "bottom", "top", "ec50", "slope") == approx(np.array(expected), rel=2e-5)
    # R: anova(nls(...), lm(density ~ factor(conc)))
    test = model.lack_of_fit
    assert (test.statistic, test.pvalue, *test.df) == approx((8.76559, 0.0050706, 4, 8), rel=1e-5)


def test_a_falling_curve_with_a_dose_of_zero():
    # R: drc::drm(rootl ~ conc, data = ryegrass, fct = LL.4())
    length = [7.58, 8, 8.32857143, 7.25, 7.375, 7.9625, 8.35555556, 6.91428571, 7.75, 6.87142857]
    length += [6.45, 5.92222222, 1.925, 2.88571429, 4.23333333, 1.1875, 0.857142857, 1.05714286]
    length += [0.6875, 0.525, 0.825, 0.25, 0.22, 0.44]
    doses = np.repeat([0, 0, 0.94, 1.88, 3.75, 7.5, 15, 30], 3)
    found = table(
        hf.curve("y ~ x", data={"y": length, "x": doses}), "bottom", "top", "ec50", "slope"
    )
    assert found[:, 0] == approx([0.481413, 7.792958, 3.057955, -2.982219], rel=1e-4)
    assert ((found[:, 2] < found[:, 0]) & (found[:, 0] < found[:, 3])).all()


def test_growth():
    data = {"y": [30, 58, 87, 115, 120, 142, 145], "x": [118, 484, 664, 1004, 1231, 1372, 1582]}
    model = hf.curve("y ~ x", data=data, model="growth")  # R's Orange, tree 1
    expected = [
        (154.16305, 11.331789, 131.95106, 239.67569),
        (627.19321, 77.43366, 458.66874, 1179.0982),
        (0.0027580752, 0.00051492746, 0.0014460225, 0.0046579197),
    ]
    assert table(model, "capacity", "midpoint", "rate") == approx(np.array(expected), rel=2e-5)


@pytest.mark.parametrize(("kind", "sign"), [("decay", 1), ("association", -1)])
def test_a_half_life(kind, sign):
    y = np.array([1.5, 0.94, 0.78, 0.48, 0.37, 0.19, 0.12, 0.11, 0.08, 0.07, 0.05])
    x = [0.25, 0.5, 0.75, 1, 1.25, 2, 3, 4, 5, 6, 8]  # R's Indometh, subject 1
    model = hf.curve("y ~ x", data={"y": sign * y, "x": x}, model=kind)
    expected = (0.43593693, 0.028124774, 0.3747055, 0.5092679)
    assert table(model, "half_life")[0] == approx(expected, rel=2e-5)
    assert model.coefficients["initial"].estimate == approx(sign * 2.1507428, rel=1e-5)


def test_weights(enzyme):
    model = enzyme(where="state == 'treated'", weights="1 / y^2")
    expected = (0.059039414, 0.0087837183, 0.041572644, 0.082925785)
    assert table(model, "km")[0] == approx(expected, rel=2e-5)


def test_groups_are_compared_and_shared_parameters_tested(enzyme):
    # R: anova() of the fits with one curve, with a common K, and with separate curves.
    apart, common = enzyme(group="state"), enzyme(group="state", shared="km")
    ((name, ratio),) = apart.comparisons.items()
    assert name == "km ratio: untreated / treated"
    assert table(apart, name)[0] == approx((0.74403042, 0.15821798, 0.45645284, 1.19015), rel=2e-5)
    assert apart.overall.statistic == approx(24.13767, rel=1e-6)
    assert common.coefficients["km"].estimate == approx(0.05797185, rel=1e-5)
    assert (common.overall.statistic, common.shared_test.statistic) == approx(
        (44.94332, 1.71817), rel=1e-5
    )
    assert ratio.pvalue == approx(common.shared_test.pvalue)
    turned = enzyme(group="state", control="untreated").comparisons.at(0)
    assert turned.interval == approx((1 / 1.19015, 1 / 0.45645284), rel=2e-5)


def test_experiments_count_once_each(dataset):
    # R: t.test() of xmid from nls(density ~ SSfpl(log(conc), ...)) in each run.
    model = hf.curve("density ~ conc", data=dataset("dnase"), unit="run")
    ec50 = model.coefficients["ec50"]
    assert model.derive("log(ec50)").interval == approx(np.log(ec50.interval), rel=1e-4)
    assert (model.n, ec50.n, ec50.df) == (11, 11, 10)
    assert (ec50.estimate, *ec50.interval) == approx((4.1401433, 3.8582536, 4.4426283), rel=1e-5)


@pytest.mark.parametrize("paired", [True, False])
def test_groups_across_experiments_are_compared_by_t(paired):
    ys = [response(ec50, seed) for seed, ec50 in enumerate([10, 20, 14, 30, 70, 35])]
    runs = np.repeat([1, 2, 3, 1, 2, 3] if paired else range(6), 24)
    data = {"y": np.ravel(ys), "x": np.tile(DOSES, 6), "g": np.repeat(["a", "b"], 72), "run": runs}
    ratio = hf.curve("y ~ x", data=data, group="g", unit="run").comparisons.at(0)
    each = [table(hf.curve("y ~ x", data={"y": y, "x": DOSES}), "ec50")[0, 0] for y in ys]
    a, b = np.log(each).reshape(2, 3)
    test = stats.ttest_rel(b, a) if paired else stats.ttest_ind(b, a, equal_var=False)
    assert ratio.pvalue == approx(test.pvalue, rel=1e-4)
    assert ratio.interval == approx(np.exp(test.confidence_interval()), rel=1e-4)


@pytest.mark.parametrize("method", ["profile", "wald", "hc3"])
def test_units_and_the_order_of_rows_change_nothing(method):
    names, y = ("bottom", "top", "ec50", "slope"), response()
    usual = table(hf.curve("y ~ x", data={"y": y, "x": DOSES}, method=method), *names)
    molar = {"y": y[::-1] * 1e-6, "x": DOSES[::-1] * 1e-9}
    found = table(hf.curve("y ~ x", data=molar, method=method), *names)
    assert found / [[1e-6], [1e-6], [1e-9], [1]] == approx(usual, rel=1e-5)


@pytest.mark.parametrize(("ours", "theirs"), [("profile", "t"), ("wald", "t"), ("hc3", "HC3")])
def test_a_line_is_least_squares(ours, theirs):
    x, y = np.random.default_rng(1).normal(size=(2, 9))
    found = hf.curve("y ~ x", data={"x": x, "y": y}, model="line", method=ours)
    line, centred = stats.linregress(x, y), x - x.mean()
    spare = 1 - 1 / 9 - centred**2 / (centred @ centred)
    parts = centred * (y - line.intercept - line.slope * x) / spare / (centred @ centred)
    margin = stats.t.isf(0.025, 7) * (line.stderr if theirs == "t" else np.linalg.norm(parts))
    assert found.coefficients["slope"].interval == approx(
        (line.slope - margin, line.slope + margin)
    )


def test_a_fixed_curve_equals_the_same_equation_written_out():
    data = {"y": 105 - response(), "x": DOSES}
    built_in = hf.curve("y ~ x", data=data, fixed={"bottom": 0})
    start = {"top": 1, "ec50": 1, "slope": -1}
    written = hf.curve("y ~ top / (1 + (ec50 / x)^slope)", data=data, start=start)
    assert list(built_in.coefficients) == list(start)
    assert table(built_in, *start) == approx(table(written, *start), rel=1e-4)


def test_a_one_sided_test_of_a_negative_slope_agrees_with_its_interval():
    data = {"y": 105 - response(), "x": DOSES}
    low, high = hf.curve("y ~ x", data=data, alternative="less").coefficients["slope"].interval
    tested = hf.curve("y ~ x", data=data, alternative="less", null=high).coefficients["slope"]
    assert low == -np.inf
    assert tested.pvalue == approx(0.05, rel=1e-4)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_is_differentiated(name):
    x = np.linspace(0.1, 0.9, 9)
    y = FUNCTIONS[name](0.8 * x) + np.random.default_rng(0).normal(0, 0.01, 9)
    model = hf.curve(f"y ~ {name}(b * x)", data={"x": x, "y": y}, start={"b": 0.7}, method="wald")
    b = model.coefficients["b"]
    slopes = (FUNCTIONS[name]((b.estimate + 1e-6) * x) - model.fitted) / 1e-6
    expected = model.details["residual_sd"] / np.linalg.norm(slopes)
    assert b.standard_error == approx(expected, rel=1e-4)


def test_a_curve_through_every_point_has_no_interval():
    model = hf.curve("y ~ x", data={"y": response(sd=0), "x": DOSES})
    assert model.coefficients["ec50"].estimate == approx(30)
    assert model.coefficients["ec50"].interval is None
    assert "every point" in model.notes[0]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x - 1", {}, "a dose cannot be negative"),
        ("y ~ 0 * x", {}, "0 in every row"),
        ("y ~ x + y", {}, "one predictor"),
        ("y * 0 ~ x", {}, "never varies"),
        ("y ~ x", {"where": "x < 5"}, "needs as many different doses"),
        ("y ~ x", {"fixed": {"hill": 1}}, "`fixed` may name"),
        ("y ~ x", {"fixed": {"ec50": 0}}, "cannot hold"),
        ("y ~ x", {"shared": "top"}, "goes with `group`"),
        ("y ~ x", {"weights": "1 / x"}, "row 1"),
        ("y ~ x + 1e6", {"model": "decay"}, "Measure it from the start"),
        ("y ~ a * x", {}, 'needs a value for "a"'),
        ("y ~ a * x", {"start": {"a": 1, "x": 1}}, "which is a column"),
        ("y ~ a * eval(x)", {"start": {"a": 1}}, 'cannot call "eval"'),
        ("y ~ a * log(x - b)", {"start": {"a": 1, "b": 5000}}, "has no value"),
        ("y ~ a * exp(-b * (x + 1))", {"start": {"a": 1, "b": 1e12}}, "did not converge"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.curve(formula, data={"y": response(), "x": DOSES}, **options)


def test_the_figure_sets_a_dose_of_zero_apart_on_a_log_axis():
    ax = hf.curve("y ~ x", data={"y": response(), "x": DOSES}).plot()
    assert ax.get_xscale() == "log"
    assert ax.get_xticklabels()[0].get_text() == "0"
    assert {"points", "fit", "band"} <= {part.get_gid() for part in ax.get_children()}


def test_follow_ups(enzyme):
    km = enzyme(where="state == 'treated'").coefficients["km"]
    assert {"profile", "wald", "hc3"} < set(hf.cross_check(km))
    assert hf.audit(km, n_resamples=40)["profile, normal"].estimate > 0.8


def test_what_experiments_share_is_tested_by_t_and_noted():
    tops = {"a": [1.0, 1.05, 0.97], "b": [2.0, 2.1, 1.9]}
    runs = [(g, f"{g}{at}", top) for g, each in tops.items() for at, top in enumerate(each)]
    data = {
        "x": np.tile(DOSES, 6),
        "y": np.concatenate([top * response(seed=at) for at, (*_, top) in enumerate(runs)]),
        "g": np.repeat([run[0] for run in runs], len(DOSES)),
        "run": np.repeat([run[1] for run in runs], len(DOSES)),
    }
    model = hf.curve("y ~ x", data=data, group="g", unit="run", shared="top")
    alone = hf.curve("y ~ x", data=data, by="run")
    found = np.reshape([alone[run[1]].coefficients["top"].estimate for run in runs], (2, 3))
    assert model.shared_test.pvalue == approx(stats.ttest_ind(*found, equal_var=False).pvalue, 1e-3)
    assert any(note.startswith("The groups seem to differ") for note in model.notes)


def test_a_value_derived_from_an_unbounded_parameter_is_unbounded():
    model = hf.curve("y ~ x", data={"x": DOSES, "y": response(ec50=1e5, sd=0.1)})
    assert model.derive("top - bottom").interval == (-np.inf, np.inf)
    assert np.isfinite(model.derive("2 * bottom").interval).all()
