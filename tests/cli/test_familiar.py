"""A familiar name either works, or is answered with a call that does."""

import re
import shlex

import pandas as pd
import pytest
from whole.cells import all_cells, by_formula, studies

import handful as hf
from handful.cli import main

TWO, THREE = 'jackal.csv "length ~ sex"', 'plant_growth.csv "weight ~ group"'
PAIRS, TABLE = 'sleep.csv "extra ~ group" --pair id', 'mtcars.csv "vs ~ am"'
POINTS = 'mtcars.csv "mpg ~ wt"'


@pytest.fixture
def run(capsys, dataset, monkeypatch):
    monkeypatch.chdir(dataset("jackal").parent)
    return lambda command: (main(shlex.split(command)), "".join(capsys.readouterr()))


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (f"ttest {TWO}", "Welch's t test"),
        (f"t.test {PAIRS}", "paired t test"),
        ("ttest 1,2,3,5 --null 1", "Student's t"),
        (f"anova {THREE}", "one-way analysis of variance"),
        ('anova tooth_growth.csv "len ~ supp * dose"', "factorial analysis of variance"),
        ('anova mtcars.csv "mpg ~ wt + hp"', "mpg ~ wt + hp"),
        (f"tukey {THREE}", "Tukey"),
        (f"kruskal.test {THREE}", "Kruskal-Wallis"),
        (f"wilcoxon {TWO}", "rank-sum"),
        (f"wilcoxon {PAIRS}", "signed-rank"),
        ("wilcoxon jackal.csv length --null 110", "signed-rank"),
        (f"chisq {TABLE}", "Pearson's chi-squared test"),
        ("chisq 10,20,30", "goodness of fit"),
        ("chisq mtcars.csv cyl", "goodness of fit"),
        (f"fisher {TABLE}", "Fisher's exact test"),
        ("mcnemar 10,12;3,8", "McNemar"),
        ("binom.test 7 10", "binomial"),
        (f"cor {POINTS}", "Pearson's r"),
        ("cor mtcars.csv mpg wt hp", "Correlations among 3"),
        (f"spearman {POINTS}", "Spearman's rho"),
        ("summary jackal.csv", "20 rows"),
        ("table1 mtcars.csv am", "Characteristics by am"),
        ('table1 mtcars.csv ". ~ am"', "Characteristics by am"),
    ],
)
def test_the_suggested_command_runs(run, command, shown):
    status, answer = run(command)
    [suggested] = re.findall(r"Run: handful (.*)", answer)
    assert status == 2
    status, answer = run(suggested)
    assert (status, shown in answer) == (0, True)


def test_trying_a_command_writes_nothing(run, tmp_path):
    assert "Run: handful compare" in run(f"ttest {TWO} --table {tmp_path / 'out.csv'}")[1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (f"compare {THREE} --method anova", "one-way analysis of variance"),
        (f"compare {TWO} --method mann-whitney", "rank-sum"),
        (f"compare {TWO} --method 'Mann Whitney test'", "rank-sum"),
        (f"compare {THREE} --method kruskal-wallis", "Kruskal-Wallis"),
        (f"compare {THREE} --adjust sidak", "Sidak"),
        (f"compare {THREE} --adjust dunn", "Dunn"),
        (f"compare {THREE} --adjust games-howell", "Games-Howell"),
        (f"compare {TWO} --margin -0.9 0.3", "-0.9 to 0.3"),
        (f"crosstab {TABLE} --margin -0.9 0.3", "-0.9 to 0.3"),
        (f'crosstab {TABLE} --method "Fisher\'s exact test"', "Fisher's exact test"),
        (f"correlate {POINTS} --method spearman", "Spearman's rho"),
        ("screen mtcars.csv 'mpg + wt ~ am' --adjust sidak", "Sidak's rule"),
    ],
)
def test_a_familiar_option_works(run, command, shown):
    status, answer = run(command)
    assert (status, shown in answer) == (0, True)


@pytest.mark.parametrize(
    "flag", ["--method dunn", "--method games-howell", "--method rank", "--measure kruskal-wallis"]
)
def test_a_name_under_the_wrong_option_is_redirected(run, flag):
    _, answer = run(f"compare {THREE} {flag}")
    [meant] = re.findall(r"In place of that, give (.*)\.", answer)
    assert run(f"compare {THREE} {meant}")[0] == 0


def test_a_level_may_begin_with_a_dash(run, tmp_path):
    (file := tmp_path / "mice.csv").write_text("y,g\n1,-/-\n2,-/-\n4,-/-\n5,+/+\n7,+/+\n9,+/+\n")
    status, answer = run(f"compare {file} 'y ~ g' --control -/-")
    assert (status, "(+/+ - -/-)" in answer) == (0, True)


def test_python_names_the_call():
    with pytest.raises(AttributeError, match=r"Use hf\.compare\(\.\.\.\)"):
        _ = hf.ttest
    with pytest.raises(AttributeError, match=r"hf\.describe\('\. ~ group', \.\.\.\)"):
        _ = hf.table1
    with pytest.raises(AttributeError, match=r"hf\.fit\(\.\.\.\)\.anova\(\)"):
        _ = hf.anova
    assert not hasattr(hf, "nonsense")


STUDIES = studies()


@pytest.mark.parametrize(
    "cell", list({c.verb: c for c in reversed([*all_cells()])}.values()), ids=str
)
def test_a_table_may_stand_beside_the_formula(cell):
    study = STUDIES[cell.verb, cell.design]
    verb, frame = getattr(hf, cell.verb), pd.DataFrame(study.table)
    expected = by_formula(cell, study._replace(table=frame)).to_dict()
    for arguments in ((*study.words, frame), (frame, *study.words)):
        assert verb(*arguments, **study.options | cell.options).to_dict() == expected
