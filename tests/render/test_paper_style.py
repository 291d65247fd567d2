"""Numbers as a paper prints them."""

import pytest

import handful as hf
from handful.render import apa, prose


def test_a_limit_just_past_zero_has_no_exponent():
    text = prose.render(apa.estimate(2.63, (-3.7e-5, 5.26), 0.95), "text")
    assert text == "2.63, 95% CI [-0.000037, 5.26]"


def test_word_gives_a_models_overall_test_in_apa_style(dataset, tmp_path):
    docx = pytest.importorskip("docx")
    hf.report(hf.fit("len ~ supp * dose", data=dataset("tooth_growth")), path=tmp_path / "a.docx")
    tables = docx.Document(tmp_path / "a.docx").tables
    cells = [cell.text for table in tables for row in table.rows for cell in row.cells]
    assert "F(3, 56) = 50.36, p < .001" in cells


@pytest.mark.parametrize(
    ("title", "in_a_sentence"),
    [
        ("Exact Poisson test", "the exact Poisson test"),
        ("Wald test and interval", "the Wald test and interval"),
        ("Welch's t test", "Welch's t test"),
        (
            "Deming regression, with jackknife intervals",
            "Deming regression, with jackknife intervals",
        ),
        (
            "Nonlinear least squares in each experiment",
            "nonlinear least squares in each experiment",
        ),
        ("Bootstrap of rows", "the bootstrap of rows"),
    ],
)
def test_a_method_takes_an_article_unless_it_is_owned_or_a_mass_noun(title, in_a_sentence):
    assert apa.the(title) == in_a_sentence
