import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import handful as hf
from handful.cli import main

BELL = stats.norm.ppf(np.arange(0.5, 20) / 20)


def grouped(*samples):
    labels = [name for name, sample in zip("abc", samples, strict=False) for _ in sample]
    return hf.describe("y ~ g", data={"y": np.concatenate(samples), "g": labels})


def test_waiting_times_match_r(dataset):
    found = hf.describe("minutes", data=dataset("earthquake_waits"))
    assert (found.mean, found.sd, found.median) == pytest.approx((2371.12, 2277.72, 1274.48), 1e-5)
    assert (found.shapiro_wilk, found.shapiro_wilk_pvalue) == pytest.approx(
        (0.849873, 0.0106764), 1e-5
    )
    assert found.skewness == pytest.approx(stats.skew(found.values, bias=False))
    assert "take logs" in found.advice[0]


def test_groups_match_r(dataset):
    frame = hf.describe("weight ~ species", data=dataset("ants")).to_frame()
    expected = np.array([[54.6667, 13.9811], [92.8, 25.9581]])
    assert frame.loc[["Seed", "Thatch"], ["mean", "sd"]].to_numpy() == pytest.approx(expected, 1e-5)


def test_returns_match_r(dataset):
    found = hf.describe("log_return(goog)", data=dataset("goog_sp500_2019"))
    assert (found.excess_kurtosis, found.sd) == pytest.approx((10.4886, 0.0151680), 1e-5)
    months = hf.describe("simple_return(close)", data=dataset("sp500_monthly"))
    assert (months.n, months.mean, months.sd) == pytest.approx((132, 0.0074668, 0.0474523), 1e-5)


def test_half_the_values_are_not_outliers():
    assert hf.describe([16, 16, 16, 20, 20, 20]).outliers == ()


def test_outliers_keep_their_rows_past_a_gap():
    found = hf.describe([5, None, 6, -40, 5.5, 7, 6.1, 90, 6.3])
    assert (found.outliers, found.dropped) == (((8, 90), (4, -40)), 1)


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        ([BELL + 10], "default method of `estimate` suits"),
        ([np.exp(BELL)], '"geometric-mean"'),
        ([-np.exp(BELL * 0.8)], "skewed to the left"),
        ([[*BELL, 9]], "Row 21 lies further out"),
        ([[*(BELL + 10), 102]], "Row 21 lies further out"),
        ([[3.1, 2.2, 4.0, 3.5]], "no 95% interval for a median"),
        ([[0, 1, 1, 0]], "`proportion`"),
        ([[0.1] * 7], "do not vary"),
        ([BELL, BELL + 1], "default method of `compare` suits"),
        ([BELL + 5, BELL * 4 + 20], '"ratio"'),
        ([BELL, BELL * 5], '"b" has over three times the SD of "a"'),
        ([[1, 2, 2, 3, 3, 3], [2, 3, 3, 4, 4, 4]], '"rank"'),
        ([[5.1, 5.2, 5.4], [6, 6.1, 6.3]], "can give p below 0.1"),
    ],
)
def test_advice(samples, words):
    assert words in " ".join(grouped(*samples).advice)


def test_normal_samples_are_seldom_told_to_change_method():
    samples = np.random.default_rng(3).normal(50, 8, (200, 2, 10))
    assert np.mean(["suits" in grouped(*pair).advice[0] for pair in samples]) > 0.93


@pytest.mark.parametrize(
    ("x", "bins", "first", "counts"),
    [
        ([1, 2, 3, 4, 9], 2, [1, 5], [4, 1]),
        ([1, 2, 3, 4, 9], [0, 2, 4, 9], [0, 2, 4], [1, 2, 2]),
        ([0.3, 0.1 + 0.2, 5, 5], None, [0.3, 5], [2, 2]),
        (["b", "a", "b"], None, ["a", "b"], [1, 2]),
    ],
)
def test_frequency_tables(x, bins, first, counts):
    table = hf.describe(x, bins=bins).frequencies["x"]
    assert (list(next(iter(table.values()))), table["count"]) == (first, counts)


@pytest.mark.parametrize("names", [("count", "share"), ("cumulative", "to"), ("to", "x")])
def test_groups_may_be_named_like_headings(names):
    found = hf.describe("y ~ g", data={"y": list("aababb"), "g": np.repeat(names, 3)})
    lines = [line.split() for line in str(found).splitlines() if line]
    assert lines[1:4] == [["y", *names], ["a", "2", "1"], ["b", "1", "2"]]
    assert f"for {names[0]}, 2 of 3 (66.7%) were a" in found.sentence()


def test_categories_may_be_named_like_a_heading():
    found = hf.describe("share ~ g", data={"share": list("aababb"), "g": ["one"] * 3 + ["two"] * 3})
    assert "for two, 1 of 3 (33.3%) was a" in found.sentence()


def test_a_whole_file_from_the_command_line(dataset, capsys):
    main(["describe", str(dataset("titanic")), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["frequencies"]["class"]["count"] == [323, 277, 709]
    assert (found["n"], found["groups"]["age"]["n"]) == (1309, 1046)
    table = hf.describe("survived ~ class", data=dataset("titanic")).frequencies["survived"]
    assert table["1st"] == [123, 200]


cells = st.sampled_from([0.0, 0.3, 0.1 + 0.2, 1e9, 1e9 + 1e-7, 1e-140, -1e140]) | st.floats(-9, 9)


@given(st.lists(st.lists(cells, min_size=1, max_size=9), min_size=1, max_size=3))
def test_any_values_are_described_in_any_order(samples):
    samples = [[round(v, 150) for v in sample] for sample in samples]
    found, mirrored = grouped(*samples), grouped(*(sample[::-1] for sample in samples))
    json.dumps(found.to_dict(), allow_nan=False)
    assert "nan" not in str(found).split()
    assert found.to_frame().equals(mirrored.to_frame())
    assert found.frequencies == mirrored.frequencies


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([], {}, "has no values"),
        ([1, 2, "three", 4], {}, 'Row 3 of "x" is "three"'),
        ([1, None], {"missing": "raise"}, 'Row 2 of "x" is missing'),
        ([1, 2], {"bins": 0}, "`bins` must be a whole number"),
        ([1, 5], {"bins": [0, 3]}, "must span the values"),
        ([1, 5], {"bins": [6, 0]}, "rising edges"),
        (["a", "b"], {"bins": 2}, "`bins` applies only to numbers"),
        ("t", {"data": {"t": ["2024-01-01"]}}, r"use gaps\(t\)"),
        (hf.Summary(n=3, mean=1, sd=1), {}, "no shape to describe"),
    ],
)
def test_refusals(x, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.describe(x, **options)
