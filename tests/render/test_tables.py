import csv
from io import BytesIO, StringIO

import numpy as np
import openpyxl
import pytest
from followups.report.answers import MAKERS, answer

import handful as hf
from handful.render.tables import table_bytes


def workbook(result):
    return openpyxl.load_workbook(BytesIO(table_bytes([result], "xlsx")))


def records(result):
    return list(csv.DictReader(StringIO(table_bytes([result], "csv").decode("utf-8-sig"))))


def test_numbers_are_unrounded_and_an_interval_is_two_columns():
    result = answer("four groups")
    header, *rows = workbook(result)["Comparisons of all pairs"].values
    assert header[1:] == ("estimate", "95% interval, low", "95% interval, high", "p", "adjusted p")
    in_csv = {record["row"].lstrip("'"): record for record in records(result) if record["row"]}
    for row, (name, pair) in zip(rows, result.parts.items(), strict=False):
        expected = (pair.estimate, *pair.interval, pair.pvalue, pair.adjusted_pvalue)
        assert row[0] == name and row[1:] == pytest.approx(expected, rel=1e-14)
        assert tuple(float(in_csv[name][column]) for column in header[1:]) == expected


@pytest.mark.parametrize("name", MAKERS)
def test_no_label_is_a_formula_and_no_number_is_text(name):
    for sheet in workbook(answer(name)):
        cells = [cell for row in sheet.iter_rows(min_row=2) for cell in row]
        assert not [cell for cell in cells if cell.data_type == "f"]
        written = [c.value for c in cells if c.data_type == "s" and 1 < c.column < sheet.max_column]
        assert not [text for text in written if text.strip("-0123456789.,%e") == "" and text]
    cells = [cell for record in records(answer(name)) for cell in record.values() if cell]
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


def test_a_table_that_the_screen_cuts_short_is_written_whole():
    screening = hf.screen(*np.random.default_rng(0).normal(size=(2, 4, 70)))
    assert "50 more" in str(screening)
    assert workbook(screening)["Estimates"].max_row == 71


def test_a_level_named_p_is_counted_like_any_other():
    data = {"allele": ["p"] * 6 + ["q"] * 4, "line": ["a", "b"] * 5}
    rows = [line.split() for line in hf.crosstab("allele ~ line", data=data).text().splitlines()]
    assert ["total", "4", "6", "10"] in rows


def test_only_a_table_that_is_cut_says_so(tmp_path):
    data = {"y": [at * 7 % 11 for at in range(24)], "g": list("abcdefghijkl") * 2}
    result = hf.compare("y ~ g", data=data, method="f")
    assert "... and 16 more" in result.text()
    result.save_tables(tmp_path / "pairs.csv")
    assert "16 more" not in (tmp_path / "pairs.csv").read_text("utf-8")
