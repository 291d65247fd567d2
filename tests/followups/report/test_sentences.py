import re

import numpy as np
import pytest
from followups.report.answers import MAKERS, X, Y, answer
from hypothesis import given
from hypothesis import strategies as st

import handful as hf
from handful.cli import main
from handful.render import apa, prose


def jackal(dataset, **options):
    return hf.compare("length ~ sex", data=dataset("jackal"), **options)


def test_two_groups_in_each_markup(dataset):
    # R: t.test(length ~ sex, jackal) gives t = 3.4843, df = 14.894, p = 0.00336, 1.862 to 7.738
    result = jackal(dataset)
    assert result.sentence() == (
        "Mean length was higher for Male (M = 113.40, SD = 3.72, SEM = 1.18, n = 10) than for "
        "Female (M = 108.60, SD = 2.27, SEM = 0.72, n = 10): difference in means = 4.80, "
        "95% CI [1.86, 7.74], t(14.89) = 3.48, p = .003, d = 1.56 (Welch's t test; two-sided)."
    )
    assert "95% CI [1.86, 7.74], *t*(14.89) = 3.48, *p* = .003" in result.sentence("markdown")
    assert r"$95\%$ CI $[1.86, 7.74]$, $t(14.89) = 3.48$" in result.sentence(markup="latex")


def test_direction_follows_the_control(dataset):
    sentence = jackal(dataset, control="Male").sentence()
    assert re.search(r"lower for Female .* than for Male .* = -4\.80", sentence)


def test_an_uncertain_difference_is_claimed_only_for_the_sample():
    sentence = hf.compare([1, 5, 9], [2, 4, 7]).sentence()
    assert sentence.startswith("In this sample") and "the direction is uncertain" in sentence


def test_tied_ranks_have_a_direction_though_the_shift_is_zero():
    result = hf.compare([1] * 6 + [2] * 4, [1] * 10, measure="rank")
    assert result.estimate == 0
    assert "tended to be higher for x" in result.sentence()


def test_strata_give_the_adjusted_direction_not_the_crude(dataset):
    options = {"count": "count", "block": "dept", "success": "Admitted"}
    result = hf.crosstab("admit ~ gender", data=dataset("berkeley_admissions"), **options)
    assert "odds of admit = Admitted were lower for Male than for Female" in result.sentence()


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (lambda: hf.compare(X, Y, alternative="greater"), "∞), t(8.7) = 3.97"),
        (lambda: hf.compare(X, Y, alternative="less"), "one-sided: less than 0"),
        (lambda: hf.compare(X, Y, null=1), "two-sided, against 1)"),
        (lambda: hf.compare(X, Y, paired=True), "n = 6 pairs"),
        (lambda: hf.compare(X, Y, method="permutation"), "exact p = .004"),
        (lambda: hf.compare(X, Y, confidence_level=0.9), "90% CI"),
        (lambda: hf.compare(X, Y, margin=4), "between -4 and 4 was shown, 90% CI [1.18, 3.22]"),
        (lambda: hf.compare(X, Y, margin=1), "was not shown"),
        (lambda: hf.compare(X, X), "the same for x"),
        (lambda: hf.compare(np.add(X, 1e9), np.add(Y, 1e9)), "M = 1000000005.38, SD = 1.13"),
        (lambda: hf.compare(X, Y, X[:4], adjust="none"), "unadjusted p"),
        (lambda: hf.compare(X, Y, X[:4], Y[:4]), "of the 6 pairwise comparisons were significant"),
        (lambda: hf.proportion(7, 10), "70.0%, 95% CI [38.1%, 91.3%] (7 of 10;"),
        (lambda: hf.proportion(1, 5000), "was 0.02%"),
        (lambda: hf.correlate(X, np.negative(X) + Y), "was negative, but the direction is"),
        (lambda: hf.crosstab([[7, 2], [10, 9]], paired=True), "(9 of 28, 32.1%) than for second"),
        (lambda: answer("paired screen"), "(n = 6) within pairs"),
        (
            lambda: hf.describe("y ~ g", data={"y": [*"uuv"], "g": [*"aab"]}),
            "g = a, 2 of 2 (100.0%) were u",
        ),
        (lambda: hf.crosstab([[0, 3], [0, 4]], measure="risk-ratio"), "risk ratio undefined"),
        (lambda: hf.plan("two-groups", effect=1), "17 in each group (34 in all) would have 80.6%"),
    ],
)
def test_wording(ask, expected):
    assert expected in ask().sentence()


@pytest.mark.parametrize(
    ("p", "shown"),
    [(5e-324, "< .001"), (0.001, "= .001"), (0.05, "= .050"), (0.0496, "= .0496"), (1, "> .999")],
)
def test_pvalues(p, shown):
    assert prose.render(apa.pvalue(p), "text") == f"p {shown}"


def test_methods_name_the_source_the_rule_the_seed_and_the_version(dataset):
    result = jackal(dataset, method="permutation", exact=False, n_resamples=999, rng=42)
    for part in (
        "permutation test (Pitman, 1937)",
        result.two_sided_rule,
        "999 Monte Carlo samples (seed 42)",
        f"handful {hf.__version__}.",
    ):
        assert part in result.methods()
    assert result.references("latex")[0].endswith("Society, 4}, 119\N{EN DASH}130.")


def test_methods_say_when_the_test_could_not_reject():
    result = hf.compare([5, 6, 7], [1, 2, 3], method="permutation")
    assert "smallest attainable result was p = .100" in result.methods()


def check_prose(result):
    for text in (result.sentence(), result.methods()):
        assert text[0].isupper() and text.endswith(".") and text.isprintable()
        assert not re.search(r"\bnan\b|None|\\ufdd|\binf\b|  |\.\.|\( ?\)| [,;]|no effect", text)
    # Only a factorial answer has a second sentence.
    assert ". " not in result.sentence().replace(". In the follow-up tests, ", "", 1)
    latex = re.sub(r"\\[$%&]", "", result.sentence("latex") + result.methods("latex"))
    assert latex.count("$") % 2 == 0 and not set(latex) & set("%&χητ∞²")
    assert not set("".join(latex.split("$")[::2])) & set("<>^")


@pytest.mark.parametrize("name", MAKERS)
def test_every_class_has_prose(name):
    result = answer(name)
    check_prose(result)
    assert not re.search(r"<script|<b>|(?<!\\)\$|(?<!\\)\[red", result.sentence("markdown"))


@pytest.mark.parametrize(
    "name", ["two groups", "pairs", "four groups", "blocks", "estimate", "fourfold", "correlate"]
)
def test_every_measure_and_formula_has_prose(name):
    question = answer(name).question
    checked = 0
    for method in question.verb.suitable(question.design):
        if method.measure != "function" and not method.accepts & {"n_resamples", "known_sd"}:
            if (method.measure, method.name) == ("tolerance", "distribution-free"):
                continue  # it needs 93 values
            check_prose(question.with_method(method).ask())
            checked += 1
    assert checked > 3


def test_labels_are_escaped():
    result = answer("two groups")
    assert "<b>y_1 was lower for <script>" in result.sentence()
    assert r"&lt;b&gt;y\_1 was lower for &lt;script&gt;" in result.sentence("markdown")
    assert r"\$x\$" in result.sentence("markdown") and r"\$x\$" in result.sentence("latex")
    assert r"50\% \& co" in result.methods("latex")


@given(st.text(max_size=20))
def test_any_label_stays_text(label):
    assert not re.search("[<>]", prose.render(label, "html") + prose.render(label, "markdown"))
    bare = re.sub(r"\\text\w+\{\}|\\[&%$#_{}]|\{[\[\]]?\}|\{\]", "", prose.render(label, "latex"))
    assert not set(bare) & set("\\&%$#_^~\n")


def test_unknown_markup_is_refused():
    with pytest.raises(hf.HandfulError, match="latex"):
        answer("estimate").sentence("word")


def test_flag(dataset, capsys):
    words = ["compare", str(dataset("jackal")), "length ~ sex", "--sentence"]
    result = jackal(dataset)
    for extra in ([], ["markdown"]):
        assert main(words + extra) == 0
        printed = capsys.readouterr().out
        assert result.sentence(*extra) in printed and result.methods(*extra) in printed
    assert main([*words, "--json"]) == 0
    assert f'"sentence": "{result.sentence()}"' in capsys.readouterr().out
    assert main([*words, "word"]) == 2


@pytest.mark.parametrize("formula", ["y ~ patient + period + drug", "y ~ drug + period + who"])
def test_a_crossover_reports_the_treatment_and_not_each_patient(formula):
    names = np.repeat(list("abcdef"), 2)
    data = {"y": X + Y, "patient": names, "who": names, "period": [1, 2] * 6}
    sentence = hf.fit(formula, data=data | {"drug": list("ABBA" * 3)}).sentence()
    assert "drug[B], b = " in sentence and "[c]" not in sentence and "adjusting for" in sentence


def test_a_treatment_with_several_levels_is_not_taken_for_a_nuisance():
    data = {"y": X + Y, "age": Y + X, "arm": list("abcdef") * 2}
    assert "arm[f], b = " in hf.fit("y ~ age + arm", data=data).sentence()


def test_every_significant_pair_is_reported():
    result = hf.compare(X, Y, np.add(X, 0.1), np.add(Y, 0.1))
    for name, pair in result.parts.items():
        assert (name.replace("-", "minus") in result.sentence()) == (pair.adjusted_pvalue <= 0.05)
    assert "4 of the 6" in result.sentence()


def test_averaged_replicates_are_mentioned():
    result = hf.estimate("y", data={"y": X, "mouse": list("aabbcc")}, unit="mouse")
    for text in (str(result), result.sentence(), result.methods()):
        assert "averaged within each mouse" in text


def test_a_t_test_needs_no_two_sided_rule():
    assert "Tests were two-sided." in hf.compare(X, Y).methods()


@pytest.mark.parametrize("outcomes", ["y", "y + z"])
def test_subjects_are_not_listed_whatever_their_labels_hold(outcomes):
    y, z, x = np.random.default_rng(1).normal(size=(3, 24))
    data = {"y": y, "z": z, "x": x, "subject": [f"site 1: s{at // 2}" for at in range(24)]}
    sentence = hf.fit(f"{outcomes} ~ x + subject", data=data).sentence()
    assert "adjusting for subject" in sentence and "site 1" not in sentence
