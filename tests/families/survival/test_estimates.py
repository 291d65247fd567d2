"""Survival at a time, the median and the restricted mean, against R's survival and bpcp."""

import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import handful as hf

LEUKAEMIA = pd.read_csv(Path(__file__).parents[3] / "examples" / "leukaemia.csv")
MAINTAINED = LEUKAEMIA[LEUKAEMIA.therapy == "maintained"]


def ask(formula="weeks", data=MAINTAINED, **options):
    found = hf.survival(formula, data=data, event="relapsed", **options)
    return found.estimate, *found.interval


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        (5, (1, 0.715085847, 1)),
        (14, (0.818181818, 0.465159788, 0.977168802)),
        (30, (0.613636364, 0.251430377, 0.884384367)),
        (48, (0.184090909, 0.005864599, 0.611061125)),
    ],
)
def test_survival_at_a_time_is_that_of_bpcp(at, expected):
    assert ask(at=at) == approx(expected, rel=1e-6)


def test_those_censored_at_the_time_are_known_to_survive_it():
    data = {"weeks": [4, 9, 30, 30, 30, 30], "relapsed": [1, 1, 0, 0, 0, 0]}
    assert ask(data=data, at=30) == approx((4 / 6, 0.222778, 0.956728), rel=1e-5)  # binom.test


def test_a_difference_is_that_of_bpcp2samp():
    found = hf.survival("weeks ~ therapy", data=LEUKAEMIA, event="relapsed", at=30.5)
    expected = 0.3219697, -0.209736, 0.712929, 0.349343
    assert (found.estimate, *found.interval, found.pvalue) == approx(expected, abs=1e-4)


def test_medians_are_those_of_bpcp_and_survfit():
    assert ask() == (31, 13, math.inf) and ask(data=LEUKAEMIA) == (27, 13, 43)
    assert ask(method="greenwood") == (31, 18, math.inf)
    assert ask(data=LEUKAEMIA, method="greenwood") == (27, 18, 45)


def test_with_no_censoring_the_median_has_the_sign_tests_interval():
    assert ask(data={"weeks": range(1, 11), "relapsed": [1] * 10}) == (5.5, 2, 9)


def test_a_median_that_is_not_reached_has_a_lower_limit():
    data = {"weeks": [4] + [30] * 9, "relapsed": [1] + [0] * 9}
    assert ask(data=data) == (None, 30, math.inf)
    assert "not reached" in hf.survival("weeks", data=data, event="relapsed").sentence()


def test_greenwoods_interval_and_the_restricted_mean_are_survfits():
    assert ask(at=30, method="greenwood") == approx((0.613636364, 0.37686706, 0.9991576))
    found = hf.survival(
        "weeks", data=MAINTAINED, event="relapsed", measure="restricted-mean", at=45, method="z"
    )
    assert (found.estimate, found.standard_error) == approx((30.73863636, 4.11408624))


def test_with_no_censoring_the_restricted_mean_has_students_interval():
    weeks = [12, 15, 17, 21, 22, 30]
    mean = hf.estimate(weeks, method="t")
    found = ask(data={"weeks": weeks, "relapsed": [1] * 6}, measure="restricted-mean")
    assert found == approx((mean.estimate, *mean.interval))


def test_the_permuted_restricted_mean_equals_enumeration():
    weeks, relapsed = [2, 5, 5, 9, 12, 4, 7, 12, 12], [1, 1, 0, 1, 0, 1, 1, 1, 0]

    def z(first):
        sides = [[r for r in range(9) if (r in first) == side] for side in (True, False)]
        (a, va), (b, vb) = (area([(weeks[r], relapsed[r]) for r in rows]) for rows in sides)
        return abs(a - b) / math.sqrt(va + vb)

    def area(rows):
        level, heights, terms = 1.0, [], []
        for day in range(11):
            n, d = sum(t >= day for t, _ in rows), sum(t == day and e for t, e in rows)
            level *= 1 - d / max(n, 1)
            heights.append(level)
            terms.append(d / (n * (n - d)) if n > d else 0)
        return sum(heights), sum(term * sum(heights[day:]) ** 2 for day, term in enumerate(terms))

    values = np.array([z(first) for first in combinations(range(9), 5)])
    data = {"weeks": weeks, "relapsed": relapsed, "g": [0] * 5 + [1] * 4}
    found = hf.survival("weeks ~ g", data=data, event="relapsed", measure="restricted-mean", at=11)
    assert found.pvalue == approx(np.mean(values >= values[0] - 1e-9))


def test_a_time_past_follow_up_is_refused():
    with pytest.raises(hf.HandfulError, match="Follow-up ends at 161"):
        ask(at=200)


def test_the_figure_has_censoring_marks_and_numbers_at_risk():
    ax = hf.survival("weeks ~ therapy", data=LEUKAEMIA, event="relapsed").plot()
    marks = [line.get_xdata().tolist() for line in ax.lines if line.get_gid() == "censored"]
    assert marks == [[16], [13, 28, 45, 161]]
    counts = [int(text.get_text()) for text in ax.texts if text.get_gid() == "at risk"]
    groups = [group.weeks for _, group in LEUKAEMIA.groupby("therapy")]
    assert counts == [sum(weeks >= tick) for weeks in groups for tick in ax.get_xticks()]


def test_a_plan_is_the_power_of_the_test_itself():
    planned = hf.plan("survival", n=6, effect=0.2, risk=0.9, n_resamples=20_000)
    random, end, rejected = np.random.default_rng(0), -math.log(0.1), []
    for times in random.exponential(size=(250, 12)) / np.repeat([1, 0.2], 6):
        data = {"t": np.minimum(times, end), "died": times <= end, "g": np.repeat([0, 1], 6)}
        found = hf.survival("t ~ g", data=data, event="died", confidence_level=None)
        rejected.append(found.pvalue <= 0.05)
    assert planned.power == approx(np.mean(rejected), abs=0.08)
    assert planned.least_n == 4


def test_a_large_plan_has_schoenfelds_number_of_events():
    events = 4 * (1.959964 + 0.841621) ** 2 / math.log(0.8) ** 2
    assert hf.plan("survival", effect=0.8).n == math.ceil(events / 2)


@pytest.mark.parametrize("factor", ["arm", "median"])
def test_a_median_that_is_not_reached_is_shown_in_words(factor):
    data = {"days": [1, 2, 3, 4, 5, 6], "died": [1, 1, 1, 1, 0, 0], factor: list("aaabbb")}
    lines = str(hf.survival(f"days ~ {factor}", data=data, event="died")).splitlines()
    assert ["b", "3", "1", "2", "not", "reached"] in [line.split() for line in lines]
