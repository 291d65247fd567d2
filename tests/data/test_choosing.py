"""`where`, `by`, `order` and `count`, each against the same rows chosen by pandas."""

import inspect
import io

import numpy as np
import pandas as pd
import pytest

import handful as hf
from handful.core import registry
from handful.core.calls import call_of
from handful.data.choosing.condition import rows_where
from handful.data.reading.options import ReadOptions
from handful.data.table import as_table

RNG = np.random.default_rng(3)
FRAME = pd.DataFrame(
    {
        "y": RNG.normal(10, 2, 24).round(2),
        "dose": [0, 0.5, 1, 2] * 6,
        "g": ["WT"] * 12 + ["KO"] * 12,
        "gene": ["p53", "myc", "ras"] * 8,
    }
)
SCALE = ["none", "mild", "moderate", "severe"]
PAIN = {"pain": [SCALE[i] for i in (0, 0, 1, 1, 3, 3, 1, 3)], "arm": list("aaaabbbb")}


def test_every_verb_with_data_shows_the_options():
    verbs = [verb for verb in registry.verbs() if verb.signature.takes_data]
    assert len(verbs) > 10
    for verb in verbs:
        for name in ("where", "independent", *ReadOptions.__annotations__):
            assert name in inspect.signature(verb.function).parameters
            assert verb.signature.options[name].meaning


def test_conditions_agree_with_pandas():
    tests = ["dose > 0.5", "g == 'WT'", "gene != 'myc'", "gene in ('ras', 'p53')", "8 < y <= 11"]
    tests += ["dose not in [0, 2]", "y / 2 - dose >= 4", "'KO' == g"]
    rng, table = np.random.default_rng(0), as_table(FRAME)
    for _ in range(100):
        a, b, c = rng.choice(tests, 3)
        first, second = rng.choice(["and", "or", "and not", "or not"], 2)
        text = rng.choice([f"{a} {first} {b} {second} {c}", f"not ({a} {first} {b}) {second} {c}"])
        if expected := list(FRAME.query(text).index):
            assert list(rows_where(table, str(text), "drop").index) == expected, text


def test_where_tells_what_it_left_out(tmp_path):
    data = {"y": [1, 2, 4, 8, 9], "sex": ["F", None, "F", "M", "F"]}
    result = hf.estimate("y", data=data, where="sex != M")
    told = "Kept 3 of 5 rows, where sex != M. Left out 2 (rows 2, 4), 1 for lack of a value"
    assert result.notes[0].startswith(told)
    assert call_of(result).options["where"] == "sex != M"
    page = hf.report(result, path=tmp_path / "r.html").read_text()
    assert "No rows were left out" not in page
    assert hf.estimate("y", data=data, where="not missing(sex)").n == 4


def test_where_on_dates():
    data = {"y": [1, 2, 4, 8], "day": ["2024-01-05", "2024-02-01", "2024-03-01", "2024-04-01"]}
    assert hf.estimate("y", data=data, where="day >= '2024-02-01'").n == 3
    with pytest.raises(hf.HandfulError, match="quote one"):
        hf.estimate("y", data=data, where="day >= 2024-02-01")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "g == 'WTT'"}, 'not one of "KO", "WT"'),
        ({"where": "dose > 9"}, "No row meets"),
        ({"where": "dose"}, "no condition"),
        ({"where": "g > 'KO'"}, "no order"),
        ({"where": "open('x') == 1"}, "cannot call"),
        ({"by": "g"}, "already uses"),
        ({"by": "gene", "method": "nonsense"}, "`method` must be"),
        ({"order": ["WT", "K0"]}, '"K0", which is not one of'),
        ({"order": ["WT", "WT"]}, "twice"),
        ({"count": "dose"}, "whole number"),
        ({"count": 2}, "`count` must be the name of a column of `data`, not 2"),
        ({"missing": "skip"}, '`missing` must be "drop" or "raise"'),
    ],
)
def test_refusals(options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.compare("y ~ g", data=FRAME, **options)


def test_by_reads_once_and_adjusts():
    found = hf.compare("y ~ g", data=io.StringIO(FRAME.to_csv(index=False)), by="gene")
    alone = {gene: hf.compare("y ~ g", data=rows).pvalue for gene, rows in FRAME.groupby("gene")}
    assert {gene: result.pvalue for gene, result in found.items()} == alone
    ranked = sorted(alone, key=alone.get)
    holm = np.minimum(
        np.maximum.accumulate([alone[g] * k for g, k in zip(ranked, (3, 2, 1), strict=True)]), 1
    )
    assert [found[gene].adjusted_pvalue for gene in ranked] == pytest.approx(holm)
    plain = hf.compare("y ~ g", data=FRAME, by="gene", adjust="none")
    assert plain["myc"].adjusted_pvalue is None


def test_by_keeps_a_level_with_no_answer():
    found = hf.compare("y ~ g", data=FRAME, by="gene", where="gene != 'ras' or g == 'WT'")
    assert list(found) == list(found.to_frame().index) == list(found.to_dict())
    assert (found["ras"].pvalue, list(found.unanswered)) == (None, ["ras"])
    assert "needs two groups" in " ".join(str(found).split())


@pytest.mark.parametrize(
    ("verb", "text"), [("fit", "y ~ dose"), ("describe", "y"), ("screen", "y + dose ~ g")]
)
def test_by_holds_any_kind_of_answer(verb, text):
    found = getattr(hf, verb)(text, data=FRAME, by="gene")
    alone = getattr(hf, verb)(text, data=FRAME[FRAME.gene == "myc"])
    assert type(found["myc"]) is type(alone)
    assert found.to_frame().loc["myc"].iloc[:, 0].tolist() == alone.to_frame().iloc[:, 0].tolist()
    assert all("myc" in shown for shown in (str(found), found.sentence(), found.to_dict()))
    assert "separately" in found.methods()


def test_by_adjusts_each_coefficient():
    found = hf.fit("y ~ dose", data=FRAME, by="gene", adjust="bonferroni")
    row = found["ras"].coefficients["Intercept"]
    assert row.adjusted_pvalue == pytest.approx(3 * row.pvalue)


@pytest.mark.parametrize("order", [["WT", "KO"], "WT,KO", ["WT"], {"g": ["WT", "KO"]}])
def test_the_first_in_order_is_the_baseline(order):
    result = hf.compare("y ~ g", data=FRAME, order=order)
    assert (result.direction, result.overview["g"]) == ("KO - WT", ("WT", "KO"))
    assert hf.fit("y ~ dose + g", data=FRAME, order=order).baselines == {"g": "WT"}


def test_order_of_columns_and_of_typed_rows():
    wide = {"KO": [4, 6, 5], "WT": [1, 2, 3]}
    assert hf.compare("WT", "KO", data=wide, order=["WT", "KO"]).estimate == 3
    typed = {"g": ["WT", "KO"], "ill": [1, 6], "well": [9, 4]}
    assert hf.crosstab(typed, order=["WT", "KO"]).estimate == pytest.approx(0.5)


def test_ordered_labels_are_ranked():
    expected = hf.compare([4, 4, 2, 4], [1, 1, 2, 2], measure="rank")
    frame = pd.DataFrame(PAIN).astype({"pain": pd.CategoricalDtype(SCALE, ordered=True)})
    for result in (
        hf.compare("pain ~ arm", data=PAIN, order=SCALE, measure="rank"),
        hf.compare("pain ~ arm", data=frame),
        hf.compare(frame.pain[4:], frame.pain[:4], measure="rank"),
    ):
        assert (result.pvalue, result.estimate) == (expected.pvalue, expected.estimate)
    with pytest.raises(hf.HandfulError, match="no distances"):
        hf.compare("pain ~ arm", data=frame, measure="mean")
    with pytest.raises(hf.HandfulError, match="`order`"):
        hf.compare("pain ~ arm", data=pd.DataFrame(PAIN).astype("category"), measure="rank")


def test_count_repeats_rows():
    counted = FRAME.assign(n=RNG.integers(0, 4, 24))
    cases = counted.loc[counted.index.repeat(counted.n)]
    for verb, text in ((hf.compare, "y ~ g"), (hf.correlate, "y ~ dose"), (hf.estimate, "y")):
        assert verb(text, data=counted, count="n").interval == verb(text, data=cases).interval


def test_a_function_gets_the_chosen_rows_in_their_own_form():
    def mean(rows):
        assert isinstance(rows, dict)
        return rows["y"].mean()

    found = hf.bootstrap(mean, FRAME.to_dict("list"), where="dose > 0", by="g", n_resamples=99)
    assert found["KO"].estimate == pytest.approx(FRAME.query("dose > 0 and g == 'KO'").y.mean())


def test_order_leaves_numbers_as_they_are_in_where_and_can_arrange_by():
    assert hf.compare("y ~ dose", data=FRAME, order=[2, 1], where="dose > 0.5").n == 12
    found = hf.estimate("y", data=FRAME, by="gene", order=["ras", "p53"])
    assert list(found) == ["ras", "p53", "myc"]


@pytest.mark.parametrize("verb", [hf.compare, hf.fit, hf.describe])
def test_the_methods_paragraph_states_the_condition(verb):
    data = {"y": [1.5, 2, 4, 7, 3, 9, 5], "g": list("aaabbbb"), "dose": [1, 1, 1, 1, 1, 1, 0]}
    methods = verb("y ~ g", data=data, where="dose > 0").methods()
    assert methods.count("Of 7 rows, we kept those where dose > 0.") == 1


@pytest.mark.parametrize("where", ["dose > 0", "not dose <= 0", "dose != 0"])
def test_a_row_with_no_value_to_test_is_left_out(where):
    data = {"y": [1, 2, 6, 50, 70], "dose": [1, 1, 1, None, 0]}
    assert hf.estimate("y", data=data, where=where).estimate == 3


def test_a_screen_is_adjusted_within_each_level_and_then_across():
    values = np.random.default_rng(0).normal(size=(2, 16)) + [0, 3] * 8
    data = {"u": values[0], "v": values[1], "g": list("ab") * 8, "site": list("nnss") * 4}
    across = hf.screen("u + v ~ g", data=data, by="site", adjust="bonferroni")["n"]
    alone = hf.screen("u + v ~ g", data=data, where="site == 'n'", adjust="bonferroni")
    assert across["u"].adjusted_pvalue == pytest.approx(4 * alone["u"].pvalue)


def test_each_coefficient_s_panel_is_named():
    data = {"x": [1, 2, 3, 4] * 2, "z": [0, 2, 1, 5] * 2, "site": list("aaaabbbb")}
    fits = hf.fit("y ~ x + z", data=data | {"y": [1, 3, 2, 6, 2, 5, 4, 9]}, by="site")
    assert {"x", "z"} <= {ax.get_title("left") for ax in fits.plot(panel="all").figure.axes}


@pytest.mark.parametrize("where", ["not missing(short)", "short", "short or y > 2"])
def test_a_condition_on_a_short_column_is_refused(where):
    with pytest.raises(hf.HandfulError, match='"short" has 3 values but "y" has 4'):
        hf.estimate("y", data={"y": [1, 2, 3, 5], "short": [1, 1, 1]}, where=where)
