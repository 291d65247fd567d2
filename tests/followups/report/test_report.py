import io
import pickle
import shlex
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from followups.report.answers import LABELS, MAKERS, OUTCOME, X, Y, answer

import handful as hf
from handful.app.run import Frame
from handful.cli import main
from handful.core.calls import call_of
from handful.core.display import Displayable


class Page(HTMLParser):
    """The tags, links and text of some HTML, whose tags must be balanced."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.open, self.texts = set(), [], [], []
        self.feed(source)
        assert self.open == []
        self.text = "".join(text for _, text in self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        self.open += [tag] * (tag != "meta")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.texts.append((tuple(self.open), data))

    def within(self, tag):
        return [text for tags, text in self.texts if tag in tags]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path="report.html"):
    with open(path, encoding="utf-8") as file:
        return Page(file.read())


def test_a_page_has_every_part():
    data = {"y": [*X, None, *Y], "g": ["a"] * 7 + ["b"] * 6}
    result = hf.compare("y ~ g", data=data)
    page = read(hf.report(result))
    parts = ["Answer", "Notes", "Cross-checks", "Methods", "Data", "To reproduce this"]
    assert page.within("h2") == parts
    for text in ("Do the groups differ", "Left out 1 row: row 7.", "Biometrika", "than for g = a"):
        assert text in page.text
    assert {"7.1", "permutation"} <= set(page.within("td")) and "svg" in page.tags
    assert all(link.startswith(("#", "data:")) for link in page.links)


@pytest.mark.parametrize("name", MAKERS)
def test_notebook_view(name):
    result = answer(name)
    source = result._repr_html_()
    page = Page(source)
    assert "table" in page.tags and not page.tags & {"script", "style"} and "<b>y" not in source
    assert "mathjax_ignore" in source
    shown = page.text.replace(" ", "")
    assert [label in shown for label in LABELS] == [label in repr(result) for label in LABELS]


def test_the_examples_cover_every_class():
    def kinds(parent):
        return {kind for child in parent.__subclasses__() for kind in (child, *kinds(child))}

    assert {type(answer(name)) for name in MAKERS} == kinds(Displayable) - {Frame}


def test_every_class_is_reported_and_labels_stay_text(monkeypatch):
    monkeypatch.setattr("handful.followups.report.chapters._checks", lambda _: [])
    page = read(hf.report(*map(answer, MAKERS)))
    assert len(page.within("h1")) == len(MAKERS) - 1  # the cross-check joins its result
    assert "script" not in page.tags and "There is no figure" not in page.text
    for label in (*LABELS, OUTCOME):
        assert label in page.within("table") and label in page.within("svg")


@pytest.mark.parametrize(
    "ask",
    [
        lambda: hf.compare(np.array([*X, np.nan]), Y, measure="median", confidence_level=0.9),
        lambda: hf.estimate(X, method="bootstrap", n_resamples=99, rng=np.random.default_rng(1)),
        lambda: hf.bayes_factor(hf.compare(hf.Summary(n=5, mean=2, sd=1), Y), scale=1),
        lambda: hf.fit("y ~ x", data={"x": X, "y": Y}).anova(type=1),
    ],
)
def test_the_python_call_gives_the_same_answer(ask):
    result, names = ask(), {}
    *imports, call = read(hf.report(result)).within("pre")[-1].splitlines()
    exec("\n".join(imports), names)
    assert eval(call, names).to_dict() == result.to_dict()


def test_a_call_is_a_copy_and_names_what_it_cannot_hold():
    values = list(X)
    result = hf.compare(values, pd.Series(Y))
    values.clear()
    assert repr(call_of(pickle.loads(pickle.dumps(result)))) == f"hf.compare({X}, x2)"
    assert "Supply your own x2." in read(hf.report(result)).text
    assert "_call" not in answer("simulate").to_dict()


def test_the_command_is_quoted_for_the_shell(tmp_path, capsys):
    name = "it's $HOME.csv"
    pd.DataFrame({"a b": X, "c": Y}).to_csv(name, index=False)
    words = ["correlate", name, "a b ~ c", "--json", "--report", "out.html"]
    assert main(words) == 0
    assert shlex.split(read("out.html").within("pre")[-1]) == ["handful", *words]
    assert capsys.readouterr().out.startswith("{")


@pytest.mark.parametrize(
    ("name", "formula", "verb"),
    [
        ("jackal", ["length ~ sex"], "compare"),
        ("ants_headwidth", ["weight ~ species"], "compare"),
        ("titanic", ["survived ~ sex"], "crosstab"),
        ("endometrial", ["HG ~ NV"], "crosstab"),
        ("endometrial", ["HG ~ EH"], "fit"),
        ("endometrial", ["PI + EH ~ HG"], "screen"),
        ("stackloss", ["stack_loss ~ air_flow"], "fit"),
        ("stackloss", ["stack_loss ~ air_flow + water_temp"], "fit"),
        ("tooth_growth", ["len ~ supp * dose"], "fit"),
        ("npk", ["yield ~ N * P"], "compare"),
        ("jackal", ["length"], "estimate"),
        ("jackal", ["sex"], "proportion"),
        ("jackal", [], "describe"),
    ],
)
def test_the_verb_is_picked_and_named(name, formula, verb, dataset, capsys, monkeypatch):
    monkeypatch.setattr("handful.followups.report.chapters._checks", lambda _: [])
    monkeypatch.setattr("handful.followups.report.chapters._figure", lambda *_: None)
    assert main(["report", str(dataset(name)), *formula]) == 0
    assert f'Chose "{verb}"' in capsys.readouterr().out and f'Chose "{verb}"' in read().text
    assert f'Chose "{verb}"' in read(hf.report(*formula, data=dataset(name), path="b.html")).text


def test_a_plain_table_is_reported():
    assert main(["table", "t", "--df", "9", "--report", "t.html"]) == 0
    assert "2.262" in read("t.html").text


def test_long_data_are_cut_short_and_not_cross_checked():
    page = read(hf.report(hf.estimate(np.random.default_rng(0).normal(size=600))))
    assert "The first 200 of 600 rows" in page.text and "Not run" in page.text


def test_an_input_is_never_overwritten(tmp_path, dataset, capsys):
    source, content = tmp_path / "data.html", dataset("jackal").read_bytes()
    source.write_bytes(content)
    assert main(["compare", "data.html", "length ~ sex", "--report", "./data.html"]) == 2
    assert main(["report", "data.html", "length ~ sex", "--path", "data.html"]) == 2
    assert capsys.readouterr().err.count("the data are read from it") == 2
    with pytest.raises(hf.HandfulError, match="the data are read from it"):
        hf.report(hf.compare("length ~ sex", data=source), path=source)
    assert source.read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((), {}, "got neither"),
        ((3,), {}, "got int"),
        (("y ~ x",), {}, "need `data`"),
        (("y", "x"), {"data": {"x": X, "y": Y}}, "one formula"),
        (("y",), {"data": {"y": Y}, "path": "out.pdf"}, "must end in .html"),
        (("y",), {"data": {"y": Y}, "path": "nowhere/out.html"}, "no folder"),
    ],
)
def test_bad_input_writes_nothing(arguments, options, message, tmp_path):
    with pytest.raises(hf.HandfulError, match=message):
        hf.report(*arguments, **options)
    assert list(tmp_path.iterdir()) == []


def test_sentences_load_neither_matplotlib_nor_jinja():
    script = """if True:
        import sys
        from handful.cli import main
        assert main(["compare", "1,2,4", "5,7,8", "--sentence"]) == 0
        assert not {"matplotlib", "jinja2"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize("name", MAKERS)
def test_a_mean_with_its_sd_has_its_sem(name):
    result = answer(name)
    for block in result.layout(details=True):
        labels = {
            *getattr(block, "header", ()),
            *(c for r in getattr(block, "rows", ()) for c in r),
        }
        assert "SEM" in labels or not ({"mean", "SD"} <= labels or "mean (SD)" in labels)
    assert "SEM = " in result.sentence() or ", SD = " not in result.sentence()


def test_a_stream_is_read_once():
    stream = io.StringIO("g;y\na;1\na;2\na;4,5\nb;5\nb;7\nb;9\n")
    assert "4.500" in hf.report("y ~ g", data=stream, decimal=",").read_text("utf-8")


def test_the_chosen_verb_is_told_that_a_number_is_real(tmp_path, capsys):
    data, page = tmp_path / "data.csv", tmp_path / "page.html"
    data.write_text("y,g\n1.2,a\n2.3,a\n-999,a\n1.9,a\n3.1,b\n4.2,b\n3.3,b\n3.9,b\n")
    command = ["report", str(data), "y ~ g", "--path", str(page)]
    assert main(command) == 2
    assert "--missing-values ''" in capsys.readouterr().err
    assert main([*command, "--missing-values", ""]) == 0
    assert "-999" in page.read_text()


def test_a_report_from_a_path_names_the_file_and_how_it_was_read(tmp_path):
    (data := tmp_path / "data.csv").write_text("y;g\n1,2;a\n2,3;a\n1,9;a\n3,1;b\n4,2;b\n3,3;b\n")
    page = hf.report("y ~ g", data=data, path=tmp_path / "page.html", decimal=",").read_text()
    assert "data.csv" in page
    assert "decimal=" in page


@pytest.mark.parametrize("formula", ["y ~ g", ". ~ g"])
def test_a_description_reports_the_cells_and_rows_that_it_left_out(formula, tmp_path):
    rows = "".join(f"{n * 1.3:.1f},{n % 5 + 0.5},{'ab'[n % 2]}\n" for n in range(1, 13))
    (data := tmp_path / "data.csv").write_text(f"Trial of May\n\ny,x,g\n{rows}2.5,1.5,\n")
    page = hf.report(hf.describe(formula, data=data), path=tmp_path / "page.html").read_text()
    assert "Trial of May" in page
    assert "Left out 1 row: row 16." in page
