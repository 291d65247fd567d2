import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handful as hf

METHODS = ["blaker", "clopper-pearson", "mid-p", "wilson", "z"]


@pytest.mark.parametrize(
    ("counts", "null", "method", "pvalue", "interval"),
    [
        ((7, 10), 0.5, "clopper-pearson", 0.34375, (0.347547, 0.933260)),  # binom.test
        ((70, 100), 0.5, "clopper-pearson", 7.85014e-05, (0.600185, 0.787594)),
        ((4, 6), 0.25, "clopper-pearson", 0.0375977, (0.222778, 0.956728)),
        ((7, 10), 0.5, "wilson", 0.205903, (0.396778, 0.892209)),  # prop.test(correct = FALSE)
        ((7, 10), 0.5, "z", 0.205903, (0.415974, 0.984026)),
        ((0, 12), 0.2, "z", 0.0832645, (0, 0.242494)),  # Wald's interval would be (0, 0)
    ],
)
def test_matches_r(counts, null, method, pvalue, interval):
    result = hf.proportion(*counts, null=null, method=method)
    assert result.pvalue == pytest.approx(pvalue, rel=1e-5)
    assert result.interval == pytest.approx(interval, abs=1e-6)


def test_the_default_is_exact_and_tests_only_when_asked():
    result = hf.proportion(7, 10)
    assert (result.method, result.computation, result.estimate) == ("blaker", "exact", 0.7)
    assert (result.pvalue, result.notes) == (None, ())


@pytest.mark.parametrize(("method", "shares"), [(None, (0.2, 0.8)), ("z", (0.190102, 0.809898))])
def test_the_outcomes_that_the_null_allows(method, shares):
    details = hf.proportion(7, 10, null=0.5, method=method).details
    assert details["successes_that_the_null_allows"] == (2, 8)
    assert details["proportions_that_the_null_allows"] == pytest.approx(shares, abs=1e-6)


def test_too_few_trials_are_named_with_how_many_would_do():
    [note] = hf.proportion(5, 5, null=0.5).notes
    assert "0.0625" in note and "6 could" in note


def test_a_test_and_interval_with_different_rules_say_when_they_disagree():
    [note] = hf.proportion(4, 6, null=0.25, method="clopper-pearson").notes
    assert "rejects 0.25 although the interval holds it" in note
    assert hf.proportion(4, 6, null=0.25).interval.low > 0.25


@given(
    n=st.integers(1, 60) | st.just(10**7),
    share=st.floats(0, 1),
    null=st.floats(0.001, 0.999),
    method=st.sampled_from(METHODS),
    side=st.sampled_from(["two-sided", "less", "greater"]),
)
def test_any_counts_give_a_sound_answer(n, share, null, method, side):
    result = hf.proportion(round(n * share), n, null=null, method=method, alternative=side)
    assert 0 <= result.interval.low <= result.estimate <= result.interval.high <= 1
    assert 0 < result.pvalue <= 1
    json.dumps(result.to_dict(), allow_nan=False)
    if method not in ("clopper-pearson", "z") and result.pvalue > 0.05:
        assert result.interval.low <= null <= result.interval.high


@pytest.mark.parametrize(
    ("cases", "success", "counts"),
    [
        ([1, 0, 1, None, 1], None, (3, 4)),
        (np.array([True, False, False]), None, (1, 3)),
        (["Yes", "no", "yes"], None, (2, 3)),
        ([0, 0, 0], None, (0, 3)),
        ([1.0, 1.0], None, (2, 2)),
        (["No", "No"], None, (0, 2)),
        (["dead", "dead"], "dead", (2, 2)),
        (["dead", "dead"], "alive", (0, 2)),
        (["a", "b", "c", "a"], "a", (2, 4)),
        (pd.Series(pd.Categorical(["low", "low"], ["low", "high"])), None, (0, 2)),
    ],
)
def test_cases_are_counted(cases, success, counts):
    result = hf.proportion(cases, success=success)
    assert (result.interval, result.n) == (hf.proportion(*counts).interval, counts[1])


def test_rows_with_counts(dataset):
    data = dataset("berkeley_admissions")
    result = hf.proportion("admit", data=data, count="count", success="Admitted")
    assert (result.estimate, result.n) == (1755 / 4526, 4526)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((11, 10), {}, "11 successes in 10 trials"),
        ((-1, 10), {}, "whole number"),
        ((0.7, 10), {}, "whole number"),
        ((0, 0), {}, "`n` must be"),
        ((7,), {}, "number of trials"),
        (([1, 0], 2), {}, "leave out `n`"),
        ((7, 10), {"null": 50}, "below 1"),
        ((7, 10), {"success": "yes"}, "`success` is for rows"),
        ((7, 10), {"exact": False}, "never simulated"),
        ((7, 10), {"exact": True, "method": "z"}, "does not apply"),
        ((["a", "b", "c"],), {}, "as `success`"),
        ((["dead", "dead"],), {}, "as `success`"),
        (([1, 1],), {"success": True}, "not one of"),
        (([1, None],), {"missing": "raise"}, "Row 2"),
        (([],), {}, "No row"),
        (("y",), {"data": {"y": ["no", "yes"], "n": [0, 0]}, "count": "n"}, "Every count is 0"),
        (([0, 0, 0],), {"null": [1, 2, 1]}, "Every count is 0"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.proportion(*arguments, **options)
