import numpy as np
import pytest
from followups.report.answers import MAKERS, answer
from render.figures.drawn import flaws, marked, names, points, shown_texts

import handful as hf
from handful.data.measuring.naming import shared_name

GROUPS = {"drug": [4.1, 5.0, 6.2, 5.5], "sham": [2.0, 3.3, 2.9, 4.2], "both": [7.0, 9.1, 8.2, 7.7]}
LONG = {"y": np.concatenate(list(GROUPS.values())), "g": np.repeat(list(GROUPS), 4)}


def columns(ax):
    return [name.split()[0] for name in names(ax.get_xticklabels())]


def bars(ax):
    """The two ends of each error bar, from left to right."""
    segments = [s for lines in marked(ax, "error bars") for s in lines.get_segments()]
    return [segment[:, 1].tolist() for segment in sorted(segments, key=lambda s: s[0, 0])]


@pytest.mark.parametrize("verb", [hf.compare, hf.describe, hf.fit])
@pytest.mark.parametrize(
    # R: x <- c(4.1, 5, 6.2, 5.5); sd(x); sd(x) / 2; qt(0.975, 3) * sd(x) / 2
    ("kind", "half", "said"),
    [("sd", 0.883176, "± SD"), ("sem", 0.441588, "± SEM"), ("ci", 1.405330, "95% CI")],
)
def test_error_bars(verb, kind, half, said):
    result, options = verb("y ~ g", data=LONG), {"error_bars": kind, "order": ["drug"]}
    assert bars(result.plot(**options))[0] == pytest.approx([5.2 - half, 5.2 + half])
    assert said in result.caption(**options)


def test_the_control_comes_first_unless_an_order_is_given():
    result = hf.compare("y ~ g", data=LONG, control="sham")
    assert columns(result.plot())[0] == "sham"
    ax = result.plot(order=["drug", "both", "sham"])
    assert columns(ax) == ["drug", "both", "sham"]
    x, y = points(ax).T
    assert [y[x.round() == at].tolist() for at in range(3)] == [GROUPS[g] for g in columns(ax)]


def test_the_control_of_a_table_comes_first():
    data = {"ill": ["yes", "no", "no"] * 4, "g": ["a"] * 6 + ["b"] * 6}
    for control in "ab":
        assert columns(hf.crosstab("ill ~ g", data=data, control=control).plot())[0] == control


def test_each_bracket_joins_its_own_pair_under_the_adjusted_p():
    result = hf.compare("y ~ g", data=LONG)
    ax = result.plot(brackets=True, order=["sham", "both", "drug"], size=89, title="Yield")
    written = {
        frozenset(columns(ax)[round(x)] for x in line.get_xdata()): text.get_text()
        for line, text in zip(marked(ax, "bracket"), marked(ax, "p"), strict=True)
    }
    for name, pair in result.parts.items():
        p = pair.adjusted_pvalue
        assert written[frozenset(name.split(" - "))] == (
            "p < .001" if p < 0.001 else f"p = {f'{p:.3f}'[1:]}"
        )
    assert flaws(ax.figure) == []


def test_of_many_pairs_only_the_significant_get_brackets():
    result = hf.compare(*(np.array([0.0, 1, 3]) + 50 * (group == 6) for group in range(7)))
    assert len(marked(result.plot(brackets=True), "bracket")) == 6
    assert "6 of 21 pairs" in result.caption(brackets=True)


@pytest.mark.parametrize("name", MAKERS)
def test_every_figure_takes_labels_and_fits_a_column_with_its_caption(name):
    labels = {"title": "A $title$", "xlabel": "Across", "ylabel": "Up"}
    figure = answer(name).plot(size=89, **labels).figure
    texts = [text for text, _ in shown_texts(figure)]
    assert figure.get_figwidth() * 25.4 == pytest.approx(89)
    assert "A $title$" in texts and ({"Across", "Up"} <= set(texts) or name == "tree")
    assert any(
        said in " ".join(figure.get_supxlabel().split()) for said in ("n = ", "N = ", "samples")
    )
    assert flaws(figure) == []


def test_a_log_axis():
    assert hf.compare(GROUPS["drug"], GROUPS["sham"]).plot(log_axis="y").get_yscale() == "log"
    doses = {"dose": [0.01, 0.1, 1, 10, 100], "y": [1, 3, 4, 8, 9]}
    ax = hf.fit("y ~ log(dose)", data=doses).plot(log_axis="x")
    assert ax.get_xscale() == "log"
    assert np.diff(np.log10(marked(ax, "fit")[0].get_xdata())) == pytest.approx(0.1)


def test_a_named_expression_labels_the_axis_and_the_sentence():
    result = hf.compare("fold change = 2^-(y - 5) ~ g", data=LONG)
    assert result.plot().get_ylabel() == "fold change"
    assert "fold change differed" in result.sentence()


@pytest.mark.parametrize(
    ("headings", "label"),
    [
        (["weight_before", "weight_after"], "weight"),
        (["WT glucose (mg/dl)", "KO glucose (mg/dl)"], "glucose (mg/dl)"),
        (["sham (mg)", "drug (mg)"], "Measured value (mg)"),
        (["group 1", "group 2"], "Measured value"),
    ],
)
def test_wide_data_are_labelled_by_what_their_columns_share(headings, label):
    assert shared_name(headings) == label
    data = dict(zip(headings, GROUPS.values(), strict=False))
    assert hf.compare(*headings, data=data).plot().get_ylabel() == label


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("correlate", {"error_bars": "sem"}, "`error_bars` does not apply"),
        ("estimate", {"brackets": True}, "`brackets` does not apply"),
        ("correlate", {"log_axis": "x"}, "A log axis cannot show -"),
        ("four groups", {"log_axis": "x"}, "names groups"),
        ("four groups", {"order": ["nobody"]}, "not one of"),
        ("four groups", {"error_bars": "se"}, '"sd", "sem" or "ci"'),
        ("four groups", {"size": (3.5, 2)}, "millimetres"),
        ("four groups", {"size": float("nan")}, "millimetres"),
    ],
)
def test_what_cannot_be_drawn_is_refused(name, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        answer(name).plot(**options)


@pytest.mark.parametrize(
    ("verb", "columns", "options"),
    [(hf.diagnose, ["ill ~ x"], {}), (hf.agree, ["x", "y"], {"measure": "icc"})],
)
def test_every_strip_of_points_takes_a_log_axis(verb, columns, options):
    data = {"ill": [0, 0, 1, 0, 1, 1], "x": [1, 3, 9, 20, 70, 400], "y": [2, 3, 7, 31, 90, 350]}
    ax = verb(*columns, data=data, **options).plot(panel="data", log_axis="y")
    assert ax.get_yscale() == "log"


def test_ratios_between_several_groups_are_drawn_on_a_log_scale():
    result = hf.compare([1, 2, 4], [3, 5, 9], [8, 9, 20], measure="ratio", method="f")
    assert result.plot(panel="parts").get_xscale() == "log"
