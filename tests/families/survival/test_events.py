"""Which value is the event, and values past a detection limit."""

import numpy as np
import pytest
from pytest import approx

import handful as hf

DAYS, GROUPS = [3, 5, 8, 9, 6, 12, 14, 15], list("aaaabbbb")
DIED = [1, 1, 0, 1, 1, 1, 0, 0]
ASKS = [hf.survival, hf.fit]


def coded(name, event, censored):
    return {"days": DAYS, "g": GROUPS, name: [event if died else censored for died in DIED]}


def pvalue(found):
    return found.overall.pvalue if isinstance(found, hf.Model) else found.pvalue


@pytest.mark.parametrize("ask", ASKS)
@pytest.mark.parametrize(
    "codes",
    [(1, 0), (1.0, 0.0), (True, False), ("Yes", "No"), ("dead", "alive"), ("tumour", "censored")],
)
def test_codes_that_show_the_event_are_read_and_stated(ask, codes):
    found = ask("days ~ g", data=coded("status", *codes), event="status")
    assert pvalue(found) == pvalue(ask("days ~ g", data=coded("died", 1, 0), event="died"))
    assert f"status = {str(codes[0]).removesuffix('.0')}" in found.text()


@pytest.mark.parametrize("ask", ASKS)
@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("status", (2, 1)),
        ("status", ("A", "B")),
        ("censored", (0, 1)),
        ("is_alive", ("no", "yes")),
        ("fate", ("died", "culled")),
    ],
)
def test_other_codes_stop_until_an_option_settles_them(ask, name, codes):
    data = coded(name, *codes)
    with pytest.raises(hf.HandfulError, match="`event_value`") as stop:
        ask("days ~ g", data=data, event=name)
    assert {"event_value": str(codes[0])} in [remedy.options for remedy in stop.value.remedies]
    settled = ask("days ~ g", data=data, event=name, event_value=codes[0])
    assert pvalue(settled) == pvalue(ask("days ~ g", data=coded("died", 1, 0), event="died"))


def test_a_forgotten_event_column_stops():
    for options in ({}, {"model": "weibull"}):
        with pytest.raises(hf.HandfulError, match='"died" seems to say'):
            (hf.fit if options else hf.survival)("days ~ g", data=coded("died", 1, 0), **options)


@pytest.mark.parametrize("options", [{}, {"model": "cox"}, {"model": "weibull"}])
def test_a_time_written_as_more_than_is_censored(options):
    ask = hf.fit if options else hf.survival
    written = [day if died else f">{day}" for day, died in zip(DAYS, DIED, strict=True)]
    expected = ask("days ~ g", data=coded("died", 1, 0), event="died", **options)
    assert pvalue(ask("days ~ g", data={"days": written, "g": GROUPS}, **options)) == pvalue(
        expected
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"days": [-3, *DAYS[1:]]}, "cannot be negative"),
        ({"died": [0] * 8}, "No event happened"),
        ({"days": ["<3", *DAYS[1:]]}, "detection limit"),
    ],
)
@pytest.mark.parametrize("ask", ASKS)
def test_what_has_no_answer_says_why(ask, change, message):
    with pytest.raises(hf.HandfulError, match=message):
        ask("days ~ g", data=coded("died", 1, 0) | change, event="died")


LOW, HIGH = ["<50", "<50", 62, 75, "<20", 110], ["<50", 95, 140, 210, 180, 320]
ASSAY = {"y": LOW + HIGH, "g": [0] * 6 + [1] * 6}


def test_ranks_tie_the_values_below_the_highest_limit():
    tied = hf.compare([0, 95, 140, 210, 180, 320], [0, 0, 62, 75, 0, 110], measure="rank")
    measured = {**ASSAY, "y": [31, *ASSAY["y"][1:]]}
    for found in (
        hf.compare("y ~ g", data=ASSAY, measure="rank"),
        hf.compare("y ~ g", data=measured, measure="rank"),
        hf.compare(HIGH, LOW, method="mann-whitney"),
        hf.compare("high", "low", data={"low": LOW, "high": HIGH}, measure="rank"),
    ):
        assert found.pvalue == tied.pvalue == approx(40 / 924)
        assert (found.estimate, found.interval) == (approx(30.5 / 36), None)
    assert found.question.design.records()["value"].count("<50") == 4


def test_pairs_with_limits_get_the_sign_test():
    found = hf.compare(HIGH, LOW, paired=True, measure="rank")
    assert (found.pvalue, found.estimate) == approx((2 / 32, 5.5 / 6))
    # R: binom.test(7, 8). The one fall is the largest change, which signed ranks would weigh.
    before, after = ["<1", 2, 3, 4, 5, 6, 7, 30], [1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, "<1"]
    assert hf.compare(after, before, paired=True, measure="rank").pvalue == approx(18 / 256)
    several = hf.compare(after, before, [*range(8)], paired=True, measure="rank")
    assert several.parts["group 1 above group 2"].pvalue == approx(18 / 256)


def test_a_dash_in_a_label_is_not_taken_for_a_difference():
    data = {"a - 1": HIGH, "b": LOW, "c": LOW}
    assert hf.compare("a - 1", "b", data=data, measure="rank").direction == "a - 1 above b"
    assert next(iter(hf.compare(data=data, measure="rank").parts)) == "a - 1 above b"


@pytest.mark.parametrize(
    "ask",
    [
        lambda: hf.compare("y ~ g", data=ASSAY),
        lambda: hf.compare("y ~ g", data=ASSAY, measure="median"),
        lambda: hf.estimate("y", data=ASSAY),
        lambda: hf.fit("y ~ g", data=ASSAY),
    ],
)
def test_other_methods_point_to_those_that_use_limits(ask):
    with pytest.raises(hf.HandfulError, match=r'measure="rank".*model="lognormal"'):
        ask()


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("lognormal", [3.693428276, 1.199121268, 0.762795085, 0.472247015]),
        ("weibull", [4.078669101, 1.101507197, 1 / 0.626107629, 0.364395836]),
    ],
)
def test_models_keep_each_rows_own_limit(model, expected):
    # survreg(Surv(y, measured, type = "left") ~ g)
    rows = hf.fit("y ~ g", data=ASSAY, model=model).coefficients
    found = [*(row.estimate for row in rows.values()), rows["g"].standard_error]
    assert np.array(found) == approx(expected, rel=1e-6)


def test_a_column_that_is_not_about_the_times_does_not_stop():
    measured = {"level": DAYS, "g": GROUPS, "died": DIED}
    assert hf.fit("level ~ g", data=measured, model="lognormal").n == 8
    assert hf.survival("days ~ g", data=coded("status", "case", "control")).n == 8
