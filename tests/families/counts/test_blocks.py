from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handful as hf
from handful.models.confounding import cells_of_counts, cells_of_values, confounding_note

WORDS = {"outcome": "y", "groups": ("a", "b"), "block": "site", "levels": "PQRSTU"}


@pytest.fixture
def berkeley(dataset):
    data = dataset("berkeley_admissions")
    options = {"count": "count", "block": "dept", "success": "Admitted"}
    return lambda **more: hf.crosstab("admit ~ gender", data=data, **options, **more)


def test_berkeley_matches_r(berkeley):
    # mantelhaen.test(aperm(UCBAdmissions, c(2, 1, 3)), exact = TRUE), and correct = FALSE
    exact, formula = berkeley(), berkeley(method="mantel-haenszel")
    assert (exact.estimate, exact.pvalue) == pytest.approx((0.90507, 0.2277625), rel=2e-5)
    assert (
        formula.estimate,
        *formula.interval,
        formula.statistic,
        formula.pvalue,
    ) == pytest.approx((0.9046968, 0.7719074, 1.0603298, 1.5246067, 0.2169237))
    assert exact.effect_sizes["crude_odds_ratio"] == pytest.approx(1.84108, rel=1e-5)
    assert {name: part.pvalue for name, part in exact.parts.items()} == pytest.approx(
        {
            "A": 1.66919e-05,
            "B": 0.677090,
            "C": 0.386617,
            "D": 0.599497,
            "E": 0.360396,
            "F": 0.545841,
        },
        rel=1e-5,
    )


def test_berkeley_says_who_went_where(berkeley):
    reversal, uneven = berkeley().notes
    assert reversal == (
        "Allowing for dept reverses the association (Simpson's paradox). Overall, the rate of "
        "admit = Admitted is 44.5% for Male and 30.4% for Female. Within each dept, it is on "
        "average 1.8 points lower for Male, which could be chance. The reason is who went where: "
        "51% of Male but 7% of Female are in dept A or B, where the rate is 64%, against 26.1% "
        "elsewhere. Report the adjusted result, unless the group is a cause of dept and you want "
        "its total effect."
    )
    assert "not the same in every dept (p = 0.00207)" in uneven


@pytest.mark.parametrize("method", ["fisher", "mantel-haenszel"])
def test_a_block_of_one_changes_nothing(method):
    tables = [[[4, 1], [1, 4]], [[3, 2], [1, 5]], [[1, 0], [0, 0]]]
    result, without = hf.crosstab(tables, method=method), hf.crosstab(tables[:2], method=method)
    assert (result.pvalue, result.interval) == (without.pvalue, without.interval)
    assert len(result.parts) == 3
    if method == "mantel-haenszel":
        found = (result.statistic, result.pvalue, result.estimate)
        assert found == pytest.approx((5.179203, 0.0228588, 10.516129), rel=1e-5)


def test_blocks_that_hold_no_comparison_are_refused():
    with pytest.raises(hf.HandfulError, match="nothing to compare"):
        hf.crosstab([[[1, 0], [0, 0], [0, 0]], [[0, 1], [0, 1], [0, 1]]])


def test_an_infinite_mantel_haenszel_ratio_has_a_lower_limit():
    result = hf.crosstab([[[4, 0], [1, 4]], [[3, 2], [0, 5]]], method="mantel-haenszel")
    assert result.estimate == np.inf and 1 < result.interval.low < np.inf


def test_blocks_of_two_give_mcnemars_test():
    tables = [[[1, 0], [0, 1]]] * 7 + [[[0, 1], [1, 0]]] + [[[1, 0], [1, 0]]] * 3
    assert hf.crosstab(tables).pvalue == pytest.approx(18 / 256)


def test_larger_tables_match_r(dataset):
    # mantelhaen.test(table(class, survived, sex))
    options = {"block": "sex", "method": "mantel-haenszel"}
    result = hf.crosstab("survived ~ class", data=dataset("titanic"), **options)
    assert (result.statistic, result.df) == (pytest.approx(111.271887, rel=1e-6), 2)


def test_three_treatments_of_each_subject_are_shuffled_within_subjects():
    outcomes = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0], [1, 1, 1]])
    data = {"y": outcomes.ravel(), "drug": list("abc") * 6, "id": np.repeat(range(6), 3)}
    shuffles = np.array(list(product(*(set(permutations(row)) for row in outcomes.tolist()))))
    expected = np.mean((shuffles.sum(1) ** 2).sum(1) >= (outcomes.sum(0) ** 2).sum())
    result = hf.crosstab("y ~ drug", data=data, pair="id")
    assert result.statistic == pytest.approx(5.2)  # Cochran's Q: 2 (3 * 42 - 100) / (30 - 20)
    assert result.pvalue == pytest.approx(expected, abs=4 * result.simulation_error)


@pytest.mark.parametrize(
    ("tables", "verdict"),
    [
        ([[[81, 6], [234, 36]], [[192, 71], [55, 25]]], "reverses"),  # kidney stones, Charig 1986
        ([[[72, 18], [8, 2]], [[2, 8], [18, 72]]], "removes the association"),
        ([[[75, 15], [7, 3]], [[3, 7], [15, 75]]], "removes most of"),
        ([[[85, 5], [3, 7]], [[8, 2], [5, 85]]], None),
        (
            [[[40, 10], [25, 25]], [[20, 30], [5, 45]]],
            None,
        ),  # balanced, though the odds ratio moves
        ([[[11, 9], [10, 9]], [[9, 10], [10, 11]]], None),
    ],
)
def test_verdicts(tables, verdict):
    note = confounding_note(cells_of_counts(np.array(tables)), **WORDS)
    assert note is None if verdict is None else verdict in note


@pytest.mark.parametrize("offset", [0, 1e9])
def test_means_are_checked_alike(offset):
    values = offset + np.array([20.0, 21, 22, 21, 10, 24, 12, 13, 14, 13])
    blocks = np.array([0, 0, 0, 0, 1, 0, 1, 1, 1, 1])
    cells = cells_of_values(values, np.arange(10) < 5, blocks)
    assert (cells.crude(), cells.adjusted()) == pytest.approx((3.6, -3))
    note = confounding_note(cells, **WORDS)
    assert "reverses" in note and "80% of a but 20% of b are in site P" in note


@given(seed=st.integers(0, 10**6), size=st.integers(1, 4))
def test_a_balanced_design_never_gets_the_note(seed, size):
    blocks = np.repeat(range(3), 2 * size)
    values = np.random.default_rng(seed).integers(0, 3, len(blocks)) + 10.0 * blocks
    cells = cells_of_values(values, np.arange(len(blocks)) % 2 == 0, blocks)
    assert confounding_note(cells, **WORDS) is None


def test_zelen_draws_when_the_stacks_are_too_many_to_count():
    tables = np.random.default_rng(1).integers(0, 9, (40, 2, 2))
    details = hf.crosstab(tables, rng=3).details
    assert details["homogeneity_test"] == "Zelen's test, from 9,999 random draws (seed 3)"
    assert hf.crosstab(tables[::-1], rng=3).details == details
