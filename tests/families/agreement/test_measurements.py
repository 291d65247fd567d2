"""Limits, intraclass correlations and lines, against R and by their properties."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import handful as hf

# Shrout & Fleiss (1979), table 2: four judges of six targets.
JUDGES = np.array([[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]])
X, Y = [1.0, 2.1, 2.9, 4.2, 5.0, 6.3], [1.2, 2.0, 3.3, 4.1, 5.6, 6.4]


@pytest.fixture(scope="module")
def creatinine(dataset):
    return pd.read_csv(dataset("creatinine")).dropna()


def located(result):
    return [result.estimate, *result.interval]


def test_limits_have_noncentral_t_intervals(creatinine):
    found = hf.agree("plasma", "serum", data=creatinine)
    paired = hf.compare("plasma", "serum", data=creatinine, paired=True)
    assert [*located(found), found.pvalue] == approx([*located(paired), paired.pvalue])
    assert found.direction == "plasma - serum"
    # R: mean(d) + sd(d) * qt(c(.025, .975), n - 1, qnorm(.975) * sqrt(n)) / sqrt(n)
    upper, lower = found.parts["upper limit"], found.parts["lower limit"]
    assert upper.interval == approx((0.2688013295, 0.3714259513))
    assert located(lower) == approx(2 * found.estimate - np.array(located(upper))[[0, 2, 1]])


def test_approximate_limits_follow_bland_and_altman():
    d = np.subtract(X, Y)
    limit, error = d.mean() + 1.959964 * d.std(ddof=1), d.std(ddof=1) * (1 / 6 + 0.3841459) ** 0.5
    found = hf.agree(X, Y, method="approximate").parts["upper limit"]
    assert located(found) == approx(limit + 2.570582 * error * np.array([0, -1, 1]), rel=1e-5)


@pytest.mark.parametrize("method", ["exact", "approximate", "percentile"])
def test_ratios_are_limits_on_logs(method):
    ratios, logs = (
        hf.agree(X, Y, measure="ratio", method=method),
        hf.agree(*np.log([X, Y]), method=method),
    )
    for ours, theirs in zip(
        [ratios, *ratios.parts.values()], [logs, *logs.parts.values()], strict=True
    ):
        assert located(ours) == approx(np.exp(located(theirs)))


def test_differences_that_grow_with_the_values_get_a_note():
    rng = np.random.default_rng(0)
    true = np.geomspace(1, 1000, 40)
    assert "ratio" in hf.agree(*true * rng.lognormal(0, 0.1, (2, 40))).notes[0]
    assert not hf.agree(*true + rng.normal(size=(2, 40))).notes


@pytest.mark.parametrize(
    ("form", "average", "expected"),
    [  # psych::ICC: the estimate, its limits and p
        ("one-way", False, (0.1657417684, -0.13293232487, 0.7225600623, 0.1647688083446)),
        (None, False, (0.2897637795, 0.01878651337, 0.7610843696, 0.0001345665165)),
        ("consistency", False, (0.7148407148, 0.34246476503, 0.9458582600, 0.0001345665165)),
        ("one-way", True, (0.4427971337, -0.88444215524, 0.9124154203, 0.1647688083446)),
        ("absolute", True, (0.6200505476, 0.07113681530, 0.9272320402, 0.0001345665165)),
        ("consistency", True, (0.9093155424, 0.67567471382, 0.9858916782, 0.0001345665165)),
    ],
)
def test_every_icc_matches_psych(form, average, expected):
    found = hf.agree(*JUDGES, form=form, average=average)
    assert [*located(found), found.pvalue] == approx(expected)
    assert located(found.parts[found.quantity]) == located(found)


def test_an_icc_against_a_null_matches_irr():
    found = hf.agree(*JUDGES, null=0.2, alternative="greater")
    assert (found.statistic, found.df[1], found.pvalue) == approx(
        (1.543478261, 4.785143862, 0.32742872)
    )


@pytest.mark.parametrize("form", ["absolute", "consistency", "one-way"])
def test_the_jackknife_of_an_icc_leaves_out_each_subject(form):
    left_out = np.array([hf.agree(*np.delete(JUDGES, i, 1), form=form).estimate for i in range(6)])
    found = hf.agree(*JUDGES, form=form, method="jackknife")
    z, each = (np.log((1 + 3 * r) / (1 - r)) / 2 for r in (found.estimate, left_out))
    assert found.statistic == approx(z / (5 * each.var()) ** 0.5)


@pytest.mark.parametrize(
    ("options", "n", "intercept", "slope"),
    [  # mcr::mcreg, with slope.measure = "tangent", on whole numbers so that -1 is not rounded
        (
            {"measure": "deming"},
            108,
            (-0.05891341, -0.12706574, 0.009238916),
            (1.05453934, 1.00520712, 1.10387156),
        ),
        (
            {"error_ratio": 2.5},
            108,
            (-0.09024699, -0.16581772, -0.01467626),
            (1.08019924, 1.02145269, 1.13894579),
        ),
        (
            {"error_ratio": 2.5, "method": "analytical"},
            108,
            (-0.09024699, -0.18375324, 0.003259258),
            (1.08019924, 1.00842205, 1.15197643),
        ),
        (
            {"measure": "passing-bablok"},
            108,
            (-0.11703297, -0.20003759, -0.02),
            (1.08791209, 1.0, 1.17293233),
        ),
        (
            {"measure": "passing-bablok"},
            12,
            (-0.04117347, -0.26846154, 0.18934211),
            (1.01020408, 0.81578947, 1.20512821),
        ),
        (
            {"measure": "passing-bablok"},
            25,
            (-0.13186737, -0.29480799, -0.005373494),
            (1.05402852, 0.95090361, 1.14132104),
        ),
    ],
)
def test_lines_match_mcr(creatinine, options, n, intercept, slope):
    for words in (("serum", "plasma"), ("plasma ~ serum",)):
        found = hf.agree(*words, data=creatinine[:n], **options)
        assert located(found) == approx(slope)
        assert located(found.parts["intercept"]) == approx(intercept)


@pytest.mark.parametrize("measure", ["icc", "deming", "passing-bablok"])
@pytest.mark.parametrize("seed", range(5))
def test_units_and_row_order_change_nothing(measure, seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(0, 2, 15) + rng.normal(size=(2, 15))).round(1)
    found = hf.agree(*values, measure=measure)
    other = hf.agree(*(1e6 + 10 * values[:, rng.permutation(15)]), measure=measure)
    assert [*located(other), other.pvalue] == approx([*located(found), found.pvalue])


@pytest.mark.parametrize("seed", range(6))
def test_the_test_of_a_passing_bablok_slope_inverts_its_interval(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(0, 3, 10 + seed) + rng.normal(size=(2, 10 + seed))).round(seed % 2)
    low, high = hf.agree(*values, measure="passing-bablok").interval
    for null in (low - 1e-9, low, high, high + 1e-9):
        pvalue = hf.agree(*values, measure="passing-bablok", null=null).pvalue
        assert (pvalue > 0.05) == (low <= null <= high)


def test_a_deming_line_is_the_same_either_way_round():
    there, back = hf.agree(X, Y, error_ratio=4), hf.agree(Y, X, error_ratio=0.25)
    assert there.estimate * back.estimate == approx(1)


def test_an_intercept_amid_the_data_keeps_its_coverage():
    rng, hits = np.random.default_rng(0), 0
    for _ in range(60):
        values = np.linspace(-5, 5, 20) + rng.normal(0, 0.4, (2, 20))
        low, high = hf.agree(*values, measure="passing-bablok").parts["intercept"].interval
        hits += low <= 0 <= high
    assert hits >= 56


@pytest.mark.parametrize(
    ("measure", "estimate"),
    [("limits", 0), ("ratio", 1), ("icc", 1), ("deming", 1), ("passing-bablok", 1)],
)
def test_perfect_agreement_has_an_estimate_and_no_false_precision(measure, estimate):
    found = hf.agree(X, X, measure=measure)
    assert (found.estimate, found.interval, found.pvalue) == (estimate, None, None)
    assert "finely" in found.notes[0]


def test_a_steady_offset_is_consistent_but_not_in_agreement():
    shifted = np.add(X, 1.1)
    assert hf.agree(X, shifted, form="consistency").estimate == 1
    assert hf.agree(X, shifted, measure="icc").estimate == approx(0.8618, abs=0.01)
    assert hf.agree(X, shifted).parts["upper limit"].estimate == approx(-1.1)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (([1.0], [2.0]), {}, "at least 2 subjects"),
        (([1, 2], [2, 4]), {"measure": "deming"}, "at least 3 subjects"),
        (([3, 3, 3], [3, 3, 3]), {"measure": "icc"}, "Every rating is the same"),
        (([3, 3, 3], [4, 4, 4]), {"measure": "icc"}, "same mean rating"),
        ((range(500), range(500)), {"measure": "kappa"}, "limit for categories"),
        (([3, 3, 3], [1, 2, 4]), {"measure": "passing-bablok"}, '"x" is always 3'),
        ((X, X[::-1]), {"measure": "passing-bablok"}, "rise together"),
        (([0, 2, 3], [1, 2, 4]), {"measure": "ratio"}, '"x" has 0 at row 1'),
        ((X, Y[1:]), {}, "equal length"),
        ((X, Y, X), {"measure": "limits"}, 'must be "icc"'),
        ((X, Y), {"measure": "limits", "form": "one-way"}, "`form` does not apply"),
    ],
)
def test_refusals(samples, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.agree(*samples, **options)


def test_long_data_are_matched_by_subject_whatever_their_order():
    long = pd.DataFrame(
        {
            "score": JUDGES.ravel(),
            "judge": np.repeat([1, 2, 3, 4], 6),
            "patient": list("abcdef") * 4,
        }
    ).sample(frac=1, random_state=0)
    wide = located(hf.agree(*JUDGES))
    assert located(hf.agree("score ~ judge", data=long, pair="patient")) == approx(wide)
    assert located(hf.agree("score ~ judge", data=long)) == approx(wide)
    gap = hf.agree("score ~ judge", data=long.drop(index=0), pair="patient")
    assert (gap.dropped, located(gap)) == (1, approx(located(hf.agree(*JUDGES[:, 1:]))))
    with pytest.raises(hf.HandfulError, match="has 2 values"):
        hf.agree("score ~ judge", data=pd.concat([long, long[:1]]), pair="patient")
    with pytest.raises(hf.HandfulError, match="`pair`"):
        hf.agree("score ~ judge", data=long[["score", "judge"]])


def test_a_matrix_has_a_row_for_each_subject():
    assert located(hf.agree(JUDGES.T)) == located(hf.agree(*JUDGES))


def test_order_names_the_baseline():
    assert hf.agree("x", "y", data={"x": X, "y": Y}, order=["x", "y"]).direction == "y - x"


def test_series_are_matched_by_their_index():
    x, y = (pd.Series(values, list("abcdef")) for values in (X, Y))
    assert located(hf.agree(x, y[::-1])) == approx(located(hf.agree(X, Y)))


@pytest.mark.parametrize("measure", ["limits", "icc", "deming"])
def test_an_audit_finds_the_promised_coverage_on_normal_data(measure):
    found = hf.agree(X, Y, measure=measure)
    audited = hf.audit(found, n_resamples=150, methods=found.method)
    assert 0.89 < audited[f"{found.method}, normal"].estimate < 1


@pytest.mark.parametrize("method", ["f", "jackknife"])
def test_a_sentence_names_the_form_of_the_icc(method):
    found = hf.agree([1, 3, 4, 7, 9], [2, 3, 6, 6, 8], average=True, method=method)
    assert "ICC(2,2) (absolute agreement, mean of 2 ratings) was" in found.sentence()
