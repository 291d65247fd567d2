import io
import json
import re
import shlex
import subprocess
import sys

import pytest

import handful as hf
from handful.app.spelling import shell_line
from handful.cli import main
from handful.cli.parser import Parser
from handful.core import registry
from handful.core.registry import commands
from handful.render import numbers


@pytest.fixture
def run(capsys):
    def command(*words):
        status = main(list(map(str, words)))
        return status, *capsys.readouterr()

    return command


def test_json_is_the_result_as_a_dict(run, dataset):
    _, out, _ = run("compare", dataset("jackal"), "length ~ sex", "--json")
    assert json.loads(out) == hf.compare("length ~ sex", data=dataset("jackal")).to_dict()


def test_an_unbounded_end_is_null(run):
    _, out, _ = run(
        "compare", "-1,2,3", "4,5,7", "--alternative", "less", "--null", "-1e-3", "--json"
    )
    assert (json.loads(out)["interval"]["low"], json.loads(out)["null"]) == (None, -0.001)


def test_the_prior_of_a_bayes_factor_can_be_set(run):
    _, out, _ = run("compare", "1,2,4", "5,7,9", "--bayes-factor", "--scale", "1.3", "--json")
    expected = hf.bayes_factor(hf.compare([1, 2, 4], [5, 7, 9]), scale=1.3).estimate
    assert json.loads(out)["bayes_factor"]["estimate"] == expected


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n1,4\n2,6\n4,9\n")))
    assert json.loads(run("compare", "-", "b", "a", "--paired", "--json")[1])["estimate"] == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["compare", "absent.csv", "y ~ g"], 'Cannot read "absent.csv"'),
        (["compare", "1,2", "3,5", "--exact"], "--exact does not apply"),
        (["compare", "1,2", "3,5", "--nul", "1"], "--nul"),
        (["compare", "1,2", "3,5", "--null", "one"], "'one' is not a number"),
        (["compare", "1,2", "3,5", "--scale", "1"], "Add --bayes-factor"),
        (["compaer"], 'Did you mean "compare"'),
        (["read"], "missing"),
    ],
)
def test_bad_input_exits_2_with_one_message(run, words, message):
    status, out, err = run(*words)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("name", [verb.name for verb in commands()])
def test_every_command_has_help(run, capsys, name):
    with pytest.raises(SystemExit):
        run(name, "--help")
    for example in registry.verb(name).examples:
        _, verb, *words = shlex.split(example)
        Parser(registry.verb(verb)).read(words)
    shown = capsys.readouterr().out.partition("\nexamples:")[0]
    flags = set(Parser(registry.verb(name))._option_string_actions)
    assert {"--json"} <= set(re.findall(r"--[a-z][\w-]*", re.sub(r"-\n +", "-", shown))) <= flags
    assert ">>>" not in shown and not re.search(r"`[a-z_]+=", shown)
    assert name in run("--help")[1]


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("handful.core.question.Question.ask", interrupt)
    assert run("compare", "1,2", "3,5") == (130, "", "handful: stopped.\n")


def test_labels_stay_text():
    result = hf.compare("y ~ g", data={"y": [1, 2, 4, 7], "g": ["\x1b[2J"] * 2 + ["<script>"] * 2})
    assert "\x1b" not in str(result)
    assert "<script>" not in result._repr_html_()


def test_the_common_path_imports_nothing_heavy(dataset):
    script = (
        "import sys; from handful.cli import main; main(sys.argv[1:]);"
        "print({'pandas', 'numba', 'matplotlib', 'scipy.stats', 'scipy.optimize'} & {*sys.modules})"
    )
    words = [sys.executable, "-c", script, "compare", dataset("jackal"), "length ~ sex"]
    assert subprocess.run(words, capture_output=True, text=True).stdout.endswith("set()\n")


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ((4.8, 1.86214, 7.73786), ("4.800", "1.862 to 7.738")),
        ((2.61667, 0.00012, 5.22943), ("2.617", "0.00012 to 5.229")),
        ((1e9 + 0.5, 1e9 + 0.25, 1e9 + 1), ("1000000000.50", "1000000000.25 to 1000000001.00")),
        ((3.0, float("-inf"), 5.0), ("3", "at most 5")),
    ],
)
def test_rounding_keeps_what_matters(values, shown):
    assert numbers.estimate_with_span(*values) == shown


def test_p_is_never_rounded_onto_a_level_or_to_zero():
    assert [numbers.pvalue(p) for p in (0.050004, 0.05, 0.0)] == ["0.050004", "0.0500", "< 1e-300"]


def test_json_can_hold_the_account_of_a_file(run, tmp_path):
    (path := tmp_path / "data.csv").write_text("g,y\na,1\nb,2\nb,4\nTotal,7\n")
    assert list(json.loads(run("read", path, "--json")[1])) == ["g", "y"]
    account = json.loads(run("read", path, "--json", "--details")[1])["account"]
    assert account["skipped"][0]["rows"] == [5]


def test_a_report_of_the_first_release_is_replaced(run, tmp_path):
    page = (
        '<!doctype html>\n<meta name="generator" content="handful 0.1.0">\n'
        "<p>Made with handful 0.1.0.</p>\n</footer>\n</body>\n</html>"
    )
    for text, status in ((page, 0), (page.replace("Made", "Checked"), 2)):
        (path := tmp_path / "report.html").write_text(text)
        assert run("estimate", "1,2,4", "--report", path)[0] == status


@pytest.mark.parametrize(
    ("word", "shown"),
    [("g == 'a'", "\"g == 'a'\""), ("$g == 'a'", shlex.quote("$g == 'a'")), ("y ~ g", "'y ~ g'")],
)
def test_a_command_is_quoted_readably_and_safely(word, shown):
    assert shell_line(["handful", word]) == f"handful {shown}"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--where", "length > 105", "--where", "length < 118"], "--where takes one value"),
        (["--control", "Male", "length"], "An option that names a column takes only one"),
    ],
)
def test_a_second_value_for_an_option_is_not_dropped(run, dataset, words, message):
    status, _, error = run("compare", dataset("jackal"), "length ~ sex", *words)
    assert status == 2 and message in " ".join(error.split())
