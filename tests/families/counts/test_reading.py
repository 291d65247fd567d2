import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import handful as hf

COUNTS = [[3, 1], [2, 9]]
GROUP = ["drug"] * 4 + ["placebo"] * 11
CURED = ["yes"] * 3 + ["no"] + ["yes"] * 2 + ["no"] * 9
CASES = {"group": GROUP, "cured": CURED}


def counts_of(*arguments, **options):
    return hf.crosstab(*arguments, confidence_level=None, **options).question.design.pooled.tolist()


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "table",
    [
        np.array(COUNTS, np.uint8),
        np.array(COUNTS, float),
        [[3, 1, 4], [2, 9, 11], [5, 10, 15]],
        [[3, 0, 1], [0, 0, 0], [2, 0, 9]],
        [["drug", 3, 1], ["placebo", 2, 9]],
        [["yes", "no"], ["drug", 3, 1], ["placebo", 2, 9]],
        [["", "yes", "no", "Total"], ["drug", 3, 1, 4], ["placebo", 2, 9, 11]],
        {"drug": {"yes": 3, "no": 1}, "placebo": {"no": 9, "yes": 2}},
        {"arm": ["drug", "placebo"], "yes": [3, 2], "no": [1, 9]},
        pd.DataFrame(COUNTS),
        pd.DataFrame(COUNTS, ["drug", "placebo"], ["yes", "no"]),
        pd.crosstab(pd.Series(GROUP), pd.Series(CURED) == "no", margins=True),
        pl.DataFrame({"arm": ["drug", "placebo"], "yes": [3, 2], "no": [1, 9]}),
    ],
)
def test_typed_tables(table):
    assert counts_of(table) == COUNTS


@pytest.mark.parametrize(
    "text",
    [
        "yes,no\n3,1\n2,9\n",
        "arm,yes,no\ndrug,3,1\nplacebo,2,9\n",
        ",1,0\n10,3,1\n20,2,9\n",
        "Trial of 2026\n\narm;yes;no;Total\ndrug;3;1;4\nplacebo;2;9;11\nTotal;5;10;\n",
        "dose,yes,no\n10,3,1\n20,2,9\nTotal,5,10\n",
        "arm,yes,no\ndrug,3,1\nplacebo,2,9\n,5,10\n",
        "arm,n,cured\ndrug,4,3\nplacebo,11,2\n",
        "arm,y,n\nALL,3,1\nAML,2,9\n",
    ],
)
def test_typed_files(saved, text):
    assert counts_of(saved(text)) == counts_of(data=io.StringIO(text)) == COUNTS


def test_rows_in_proportion_are_not_mistaken_for_totals():
    table = [[10, 20, 30], [20, 40, 60], [30, 60, 90]]
    assert counts_of(table) == table


def test_a_formula_takes_the_second_group_and_outcome_unless_told():
    assert counts_of("cured ~ group", data=CASES) == counts_of(GROUP, CURED) == COUNTS[::-1]
    assert counts_of("cured ~ group", data=CASES, control="placebo") == COUNTS
    assert counts_of("cured ~ group", data=CASES, success="no") == [[9, 2], [1, 3]]
    assert hf.crosstab("cured ~ group", data=CASES).direction == "placebo - drug, for cured = yes"


def test_success_sets_one_outcome_against_the_rest():
    assert counts_of([[1, 3, 0], [4, 2, 5]], success="column 2") == COUNTS


def test_missing_labels_are_dropped_and_counted():
    result = hf.crosstab([*GROUP, None, "drug"], [*CURED, "yes", ""])
    assert (result.n, result.dropped) == (15, 2)


def test_a_column_of_counts_is_used_only_if_it_plainly_is_one(dataset):
    result = hf.crosstab("admit ~ gender", data=dataset("berkeley_admissions"), method="z")
    assert result.n == 4526 and '"count"' in result.notes[0]
    measured = CASES | {"id": range(15), "count": [7] * 15}
    assert hf.crosstab("cured ~ group", data=measured).n == 15


def test_a_typed_table_in_blocks(saved):
    text = "site,arm,yes,no\nA,drug,2,1\nA,placebo,1,4\nB,placebo,1,5\nB,drug,1,0\n"
    design = hf.crosstab(saved(text), block="site").question.design
    assert design.counts.tolist() == [[[2, 1], [1, 4]], [[1, 0], [1, 5]]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[3, -1], [2, 9]], "Row 1, column 2 is -1"),
        ([[3, 1], [2.5, 9]], "Row 2, column 1 is 2.5"),
        ([[3, 1], [None, 9]], "missing"),
        ([[3, 1], [np.inf, 9]], "limit"),
        ([[3, 1, 4]], "at least two rows"),
        ([3, 1, 4], "at least two rows"),
        ([[3, 1], [0, 0]], "at least two rows"),
        ([[3], [1]], "at least two columns"),
        ([[3, 0], [1, 0], [2, 0]], 'only "column 1", and a cross-tabulation needs at least two'),
        ([[0, 0], [0, 0]], "no cases"),
        ([[3, 1], [2]], "Row 1 has 2 cells"),
        (np.ones((101, 2)), "limit is 100"),
        (CASES, "give a formula"),
        ({"a": [0, 1, 1, 0, 1], "b": [1, 1, 0, 0, 1]}, "give a formula"),
        ("arm,yes,no,Total\ndrug,3,1,5\nplacebo,2,9,11\n", "add up to 4"),
        ("arm,cured,total\ndrug,5,4\nplacebo,2,11\n", "greater than"),
        ("dose,yes,no\n10,3,1\n20,2,9\n", "counts or the labels"),
        ("arm,yes,no\ndrug,3,1\nplacebo,2,9\ndrug,1,1\n", 'rows are called "drug"'),
        ("arm,yes,no\ndrug,75%,25%\nplacebo,20%,80%\n", "percentages"),
    ],
)
def test_bad_tables_are_refused(saved, table, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.crosstab(saved(table) if isinstance(table, str) else table)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("cured ~ group + id", {}, "`block`"),
        ("cured", {}, "use `proportion`"),
        ("cured ~ cured", {}, "named twice"),
        ("cured ~ group", {"count": "weight"}, 'Row 1 of "weight" is 0.5'),
        ("cured ~ group", {"success": "maybe"}, "not one of"),
        ("cured ~ group", {"block": "id"}, "nothing to compare"),
        ("cured ~ group", {"block": "id", "paired": True}, "not both"),
    ],
)
def test_bad_formulas_are_refused(formula, options, message):
    data = CASES | {"id": range(15), "weight": [0.5] * 15}
    with pytest.raises(hf.HandfulError, match=message):
        hf.crosstab(formula, data=data, **options)


def test_tiny_counts_that_add_up_by_accident_are_not_totals():
    table = [[1, 0, 1], [0, 1, 1], [1, 1, 2]]
    assert counts_of(table) == table
    assert "were read as counts" in hf.crosstab(table).notes[0]


def test_a_mark_before_three_digits_is_never_read_as_a_decimal_point(saved):
    assert counts_of(saved('arm,ill,well\na,"1,800",7\nb,20,"1,000"\n')) == [[1800, 7], [20, 1000]]
    assert counts_of(saved("arm,ill,well\na,3.000,7.000\nb,2.000,1.000\n")) == [[3, 7], [2, 1]]
    with pytest.raises(hf.HandfulError, match="stands for thousands"):
        hf.crosstab(saved("arm,ill,well\na,8,20.000\nb,20,75\n"))


def test_labels_may_stand_after_the_counts(saved):
    assert counts_of(saved("cured,ill,arm\n3,1,drug\n2,9,placebo\n")) == COUNTS
