import math
from fractions import Fraction
from itertools import product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import handful as hf
from handful.cli import main

RATIO = [9, 3, 3, 1]
PEAS = {"round yellow": 315, "round green": 108, "wrinkled yellow": 101, "wrinkled green": 32}
COLOURS = {"colour": ["red"] * 10 + ["blue"] * 2 + ["white"] * 7 + ["pink"]}


def by_enumeration(counts, ratio):
    def chance(outcome):
        each = (
            Fraction(r, sum(ratio)) ** c / math.factorial(c)
            for c, r in zip(outcome, ratio, strict=True)
        )
        return math.factorial(n) * math.prod(each)

    n = sum(counts)
    chances = [chance(o) for o in product(range(n + 1), repeat=len(counts)) if sum(o) == n]
    return sum(c for c in chances if c <= chance(counts)), chances.count(min(chances)) * min(
        chances
    )


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 4)), min_size=1, max_size=4))
def test_the_exact_test_agrees_with_enumeration(cells):
    counts, ratio = zip((1, 2), *cells, strict=True)
    found = hf.proportion(counts, null=ratio, confidence_level=None)
    assert (found.pvalue, found.smallest_pvalue) == approx(by_enumeration(counts, ratio), rel=1e-10)


def test_against_r():
    # chisq.test(c(315, 108, 101, 32), p = c(9, 3, 3, 1) / 16), and a sum of dmultinom
    found = hf.proportion(PEAS, null=RATIO, method="chi-squared")
    assert (found.statistic, found.df, found.pvalue) == approx((0.4700239808, 3, 0.9254258951))
    assert hf.proportion([10, 2, 7, 1], null=RATIO).pvalue == approx(0.3059180926)


def test_a_simulation_approaches_the_count():
    found = hf.proportion([10, 2, 7, 1], null=RATIO, exact=False)
    assert found.computation == "simulated"
    assert abs(found.pvalue - 0.3059180926) < 3 * found.simulation_error


@pytest.mark.parametrize(
    "options",
    [
        {"null": RATIO, "order": ["red", "blue", "white", "pink"]},
        {"null": {"pink": 1, "red": 9, "white": 3, "blue": 3}},
        {"null": [3 / 16, 1 / 16, 9 / 16, 3 / 16]},
    ],
)
def test_each_share_goes_with_its_category(options):
    found = hf.proportion("colour", data=COLOURS, **options)
    shown = dict(zip(found.overview["colour"], found.overview["expected share"], strict=True))
    assert shown == {"red": 9 / 16, "blue": 3 / 16, "white": 3 / 16, "pink": 1 / 16}
    assert found.pvalue == approx(0.3059180926)
    assert bool(found.notes) == (len(options) == 1 and isinstance(options["null"], list))


def test_a_table_with_a_row_for_each_category_keeps_its_order():
    data = {"pea": list(PEAS), "plants": list(PEAS.values())}
    found = hf.proportion("pea", data=data, count="plants", null=RATIO)
    assert found.pvalue == hf.proportion(PEAS, null=RATIO).pvalue


def test_a_category_that_never_occurred_counts():
    order = ["red", "blue", "white", "pink", "grey"]
    expected = hf.proportion([10, 2, 7, 1, 0], null=[*RATIO, 4]).pvalue
    assert hf.proportion("colour", data=COLOURS, null=[*RATIO, 4], order=order).pvalue == expected
    named = dict(zip(order, [*RATIO, 4], strict=True))
    assert hf.proportion("colour", data=COLOURS, null=named).pvalue == expected
    assert hf.proportion(pd.Series(COLOURS["colour"]).value_counts(), null=named).pvalue == expected


@pytest.mark.parametrize("shares", [["9:3:3:1"], ["9,3,3,1"], ["9", "3", "3", "1"]])
def test_the_command(shares, capsys):
    assert main(["proportion", "10,2,7,1", "--null", *shares]) == 0
    assert "p-value    0.306" in capsys.readouterr().out


def test_with_no_shares_they_are_equal():
    assert hf.proportion([10, 20, 30], method="chi-squared").statistic == approx(10)


@pytest.mark.parametrize(
    ("first", "options", "message"),
    [
        ([3, 4, 5], {"null": [0.5, 0.3, 0.1]}, "add up to 0.9"),
        ([3, 4, 5], {"null": [1, 0, 1]}, "above 0"),
        ([0, 0, 0], {"null": [1, 1, 1]}, "no cases"),
        ([3, 4.5, 5], {"null": [1, 1, 1]}, "numbers of cases"),
        ("colour", {"data": COLOURS, "null": [1, 2, 1]}, "a share for each"),
        ("colour", {"data": COLOURS, "null": {"red": 3, "blue": 1}}, "Give each a share"),
        ("n", {"data": {"n": [315, 108, 101, 32]}, "null": RATIO}, "seems to hold counts"),
        ([3, 4, 5], {"null": [1, 1, 1], "margin": 0.1}, "`margin`"),
    ],
)
def test_refusals(first, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.proportion(first, **options)


@pytest.mark.parametrize(("n_resamples", "computation"), [(14, "simulated"), (15, "exact")])
def test_outcomes_are_counted_if_no_more_than_the_draws_asked_for(n_resamples, computation):
    # Four cases fall into three categories in 15 ways.
    found = hf.proportion([3, 1, 0], null=[1, 2, 1], n_resamples=n_resamples)
    assert found.computation == computation


def test_refusal_to_count_names_the_outcomes():
    with pytest.raises(hf.HandfulError, match=r"Counting all 9.9e\+45 outcomes would cost"):
        hf.proportion(list(range(30)), null=[1] * 30, exact=True)
