"""From a tab's state to its screen, for every verb in the registry."""

import base64
import io
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from web.serving import element, text_of

import handful as hf
from handful.cli import main
from handful.core import registry
from handful.core.form import Form
from handful.core.paths import without_paths
from handful.core.registry import commands
from handful.data.reading import files
from handful.data.reading.options import READ_HELP
from handful.web import analysis, uploads
from handful.web.controls import by_option
from handful.web.gallery import SUGGESTED, gallery
from handful.web.questions import FilledForm, shapes_of
from handful.web.sheet import Sheet
from handful.web.state import State
from handful.web.tab import Tab, example_entries
from handful.web.uploads import Upload, Uploads, examples

VERBS = [verb for verb in commands() if verb.form]
VALUES = [4.1, 5.3, 6.2, 5.0, 4.4, 6.9, 7.1, 8.4, 6.6, 7.7, 9.0, 7.4]


def cells(**columns):
    return pd.DataFrame(columns).to_csv(sep="\t", index=False).encode()


TWO_GROUPS = cells(arm=["a"] * 6 + ["b"] * 6, x=VALUES[::-1], y=VALUES)


class Visit:
    def __init__(self, content=TWO_GROUPS, name=""):
        self.uploads = Uploads()
        self.tab = Tab(self.uploads)
        self.state = State(data=self.uploads.add(Upload(name, content)))

    def messages(self, entries, download=""):
        self.state |= entries
        with without_paths():
            return list(self.tab.respond(self.state, download))

    def screen(self, entries=()):
        return self.messages(dict(entries))[-1]["screen"]

    def answer(self, verb, entries=()):
        own = {f"{verb}.{key}": value for key, value in dict(entries).items()}
        return self.screen({"verb": verb, "step": "answer", **own})

    def download(self, what):
        (sent,) = [message for message in self.messages({}, what) if "alert" in message]
        assert not sent["alert"]
        return sent["file"], base64.b64decode(sent["content"])

    @property
    def sheet(self):
        return Sheet(self.uploads, self.state)


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    """Drawing takes most of the time, and the browser's tests cover it."""
    monkeypatch.setattr(analysis, "picture_of", lambda result, options: None)


def same_as_the_command(screen, capsys):
    assert main([*shlex.split(element(screen, "command"))[1:], "--sentence"]) == 0
    names = {}
    printed = capsys.readouterr().out
    exec(element(screen, "python"), names)
    assert names["result"].sentence() in printed
    assert figures(element(screen, "sentence")) == figures(names["result"].sentence())
    return names["result"]


def figures(sentence):
    return re.findall(r"\d*\.\d+", sentence)


def test_every_command_is_a_question_or_a_step():
    offered = {card.verb for cards in gallery(Visit().sheet).values() for card in cards}
    assert {verb.name for verb in commands()} - offered == {"read", "report"}


@pytest.mark.parametrize("verb", VERBS, ids=lambda verb: verb.name)
def test_a_form_asks_only_for_what_the_verb_takes_and_offers_all_of_it(verb):
    options = {*verb.signature.options, *verb.query_options} - set(READ_HELP)
    offered = set()
    for place, shape in enumerate(shapes_of(verb)):
        assert shape.options.keys() <= options
        form = FilledForm(
            verb, State({f"{verb.name}.shape": str(place)}), Visit().sheet.suggestions
        )
        offered |= by_option(form.controls).keys()
    assert offered == options and verb.form.choices.keys() <= options


@pytest.mark.parametrize("verb", VERBS, ids=lambda verb: verb.name)
def test_every_shape_speaks_the_pages_words(verb, caplog):
    for place in range(len(shapes_of(verb))):
        screen = Visit().answer(verb.name, {"shape": str(place)})
        said = text_of(re.sub("<pre.*?</pre>", "", screen, flags=re.DOTALL))
        assert not re.search(r"`[a-z_]+[`=]| --[a-z]|to_frame|Traceback", said)
    assert not caplog.records


@pytest.mark.parametrize(
    ("verb", "example", "path"), [pytest.param(*each, id=each[1].file) for each in examples()]
)
def test_an_example_is_answered_as_its_command_and_python_are(
    verb, example, path, capsys, monkeypatch
):
    monkeypatch.chdir(path.parent)
    same_as_the_command(Visit().screen(example_entries(verb, example) | {"step": "answer"}), capsys)


def test_a_verb_with_no_form_of_its_own_is_still_answered():
    verb = replace(registry.verb("compare"), form=Form())
    sheet = Visit(cells(arm=["a"] * 6 + ["b"] * 6, y=VALUES)).sheet
    assert FilledForm(verb, State(), sheet.suggestions).request(sheet.table).words == ["y ~ arm"]


@pytest.mark.parametrize(
    ("columns", "command"),
    [
        ({"Weight (g)": VALUES, "diet": list("ab") * 6}, "compare '`Weight (g)` ~ diet'"),
        ({"group": [1, 2, 3] * 4, "y": VALUES}, "compare 'y ~ group'"),
        ({"g": ["WT", "KO"] * 6, "y": VALUES}, "compare 'y ~ g' --control WT"),
        (
            {"mouse": [1, 2, 3, 4, 5, 6] * 2, "g": list("aaaaaabbbbbb"), "y": VALUES},
            "compare 'y ~ g' --pair mouse",
        ),
        (
            {"mouse": list("uuvvwwxxyyzz"), "g": list("aaaaaabbbbbb"), "y": VALUES},
            "compare 'y ~ g' --unit mouse",
        ),
        ({"saline": VALUES[:6], "drug": VALUES[6:]}, "compare saline drug"),
        (
            {"id": range(1, 7), "left": VALUES[:6], "right": VALUES[6:]},
            "compare left right --paired",
        ),
        ({"t0": VALUES[:6], "t30": VALUES[6:]}, "compare t0 t30 --paired"),
        (
            {"arm": list("aabb"), "outcome": ["yes", "no"] * 2, "count": [7, 3, 2, 8]},
            "crosstab 'outcome ~ arm' --count count",
        ),
        ({"y": VALUES}, "estimate y"),
        (
            {"row": list("ab") * 6, "group": list("uuvv") * 3, "value": VALUES},
            "compare 'value ~ group * row'",
        ),
        (
            {"mouse": list("uuvvwwxxyyzz"), "diet": list("aaaaaabbbbbb"), "week": [1, 2] * 6}
            | {"y": VALUES},
            "compare 'y ~ diet * week' --pair mouse",
        ),
    ],
)
def test_the_columns_suggest_the_design(columns, command):
    visit = Visit(cells(**columns))
    verb = command.split()[0]
    assert verb in [card.verb for card in gallery(visit.sheet)[SUGGESTED]]
    assert element(visit.answer(verb), "command").replace(" data.txt", "") == f"handful {command}"


def test_an_options_value_is_chosen_among_the_levels_of_its_column():
    visit = Visit(cells(days=VALUES, status=["dead", "dead", "alive"] * 4, arm=list("ab") * 6))
    form = FilledForm(registry.verb("survival"), State(), visit.sheet.suggestions)
    assert list(by_option(form.controls)["event_value"].choices) == ["alive", "dead"]
    assert "survival" in [card.verb for card in gallery(visit.sheet)[SUGGESTED]]


def test_a_model_of_repeated_subjects_gets_a_random_intercept():
    visit = Visit(cells(mouse=list("uuuvvvwwwxxx"), dose=[1, 2, 4] * 4, y=VALUES))
    assert "'y ~ dose + (1 | mouse)'" in element(visit.answer("fit"), "command")


def test_nothing_is_suggested_beside_a_written_formula():
    visit = Visit(cells(mouse=[1, 2, 3, 4, 5, 6] * 2, g=list("aaaaaabbbbbb"), y=VALUES))
    place = len(shapes_of(registry.verb("compare"))) - 1
    screen = visit.answer("compare", {"shape": str(place), f"word.{place}.0": "log(y) ~ g"})
    assert "are one subject" in screen and "Suggested" not in screen


def test_a_suggestion_can_be_refused():
    visit = Visit(cells(t0=VALUES[:6], t30=VALUES[6:]))
    assert "--paired" not in element(visit.answer("compare", {"paired": "false"}), "command")


def test_corrections_and_exclusions_reach_the_answer_the_saved_file_and_the_report(
    tmp_path, monkeypatch, capsys
):
    saved = b"Run 7\n\narm;y\na;4,1\na;53\na;6,2\na;5\nb;7,1\nb;8,4\nb;-999\nb;6,6\nb;70\n"
    visit = Visit(saved, "run.csv")
    changes = {"cell.5.2": "5,3", "read.skip_rows": ["12"], "read.missing_values": "-999"}
    visit.screen(changes)
    screen = visit.answer("compare")
    name, content = visit.download("data")
    (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    expected = hf.compare([7.1, 8.4, 6.6], [4.1, 5.3, 6.2, 5])
    assert same_as_the_command(screen, capsys).pvalue == pytest.approx(expected.pvalue)
    report = text_of(visit.download("answer.html")[1].decode())
    assert 'B5 was corrected from "53" to "5,3". Excluded by hand: row 12.' in report


def test_a_file_that_names_its_columns_can_be_corrected():
    content = io.BytesIO()
    frame = pd.DataFrame({"arm": pd.Categorical(list("bbbaaa"), list("ba")), "y": VALUES[:6]})
    frame.to_stata(content, write_index=False)
    visit = Visit(content.getvalue(), "trial.dta")
    visit.screen({"cell.1.2": "9", "read.skip_rows": ["6"]})
    expected = hf.compare("y ~ arm", data=frame.assign(y=[9, *VALUES[1:6]])[:5])
    assert figures(element(visit.answer("compare"), "sentence")) == figures(expected.sentence())


@pytest.mark.parametrize(
    "path",
    [p for p in sorted(Path(__file__).parents[3].glob("shared/cases/*")) if p.suffix != ".md"],
    ids=lambda path: path.name,
)
def test_the_saved_text_reads_as_the_file_did(path):
    original = Visit(path.read_bytes(), path.name)
    assert "Check the data" in original.screen()
    copy = Visit(original.download("data")[1]).sheet
    assert [(n, o[:3]) for n, o in copy.overviews] == [
        (n, o[:3]) for n, o in original.sheet.overviews
    ]


def test_a_doubt_that_only_the_question_finds_is_shown_at_its_cell():
    visit = Visit(cells(arm=["a"] * 6 + ["b"] * 6, y=[*VALUES[:11], -999]))
    assert "-999 marks a missing value" in visit.answer("compare")
    assert re.search(r'id="row-13".*?-999 marks', visit.screen({"step": "data"}), re.DOTALL)
    visit.screen({"read.missing_values": [""]})
    assert "n = 6" in element(visit.answer("compare"), "sentence")


@pytest.mark.parametrize(
    ("entries", "key", "words"),
    [
        ({"confidence_level": "95"}, "confidence_level", "“Confidence level” must lie between"),
        ({"null": "abc"}, "null", "is not a number"),
        ({"where": "nobody > 1"}, "where", 'no column "nobody"'),
        ({"n_resamples": "99", "method": "welch"}, "n_resamples", "does not apply"),
    ],
)
def test_an_error_stands_beside_its_control(entries, key, words):
    assert words in element(Visit().answer("compare", entries), f"compare.{key}-about")


def test_a_fault_of_ours_is_a_sentence_and_keeps_the_form(monkeypatch, caplog):
    monkeypatch.setattr(analysis, "run", lambda request: 1 / 0)
    screen = Visit().answer("compare")
    assert "a fault in handful" in screen and "What was measured?" in screen
    assert "ZeroDivision" not in screen and "ZeroDivision" in caplog.text


def test_thousands_of_outcomes_fit_in_a_formula():
    genes = {f"gene_{n}": [v + (n * v) % 1 for v in VALUES] for n in range(1500)}
    screen = Visit(cells(arm=["a"] * 6 + ["b"] * 6, **genes)).answer("screen")
    assert "'. ~ arm'" in element(screen, "command")


@pytest.mark.parametrize("verb", VERBS, ids=lambda verb: verb.name)
def test_no_box_of_any_form_reaches_a_path(verb, tmp_path, monkeypatch):
    path, touched = tmp_path / "private.csv", []
    path.write_bytes(TWO_GROUPS)
    monkeypatch.chdir(tmp_path)
    for name in ("open", "stat"):
        real = getattr(Path, name)
        spy = lambda self, *a, real=real, **k: touched.append(self.name) or real(self, *a, **k)  # noqa: E731
        monkeypatch.setattr(Path, name, spy)
    for place in range(len(shapes_of(verb))):
        start = {"shape": str(place)}
        form = FilledForm(
            verb, State({f"{verb.name}.shape": str(place)}), Visit().sheet.suggestions
        )
        typed = [c for c in form.controls if c.widget in ("text", "lines")]
        for control in typed:
            Visit().answer(verb.name, start | {control.key.partition(".")[2]: path.name})
    assert path.name not in touched and list(tmp_path.iterdir()) == [path]
    files.read_bytes(path)
    assert path.name in touched


def test_large_files_are_forgotten_before_pasted_cells(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_HELD_BYTES", 100)
    held = Uploads()
    pasted, old, new = (held.add(Upload("", bytes(size))) for size in (5, 60, 70))
    assert held.get(pasted) and held.get(new)
    with pytest.raises(hf.HandfulError, match="no longer holds"):
        held.get(old)
