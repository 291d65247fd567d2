import json
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import handful as hf
from handful.cli import main
from handful.families.screening import methods
from handful.families.screening.t_tests import column_moments, moderated

SIDES = ["two-sided", "greater", "less"]
METHODS = ["moderated-t", "welch", "permutation"]
FIELDS = ["estimate", "low", "high", "statistic", "pvalue", "adjusted_pvalue"]


def expression():
    """R: outer(1:7, 1:40, \\(u, g) round(sin(u*g*1.7 + g^2) * (1 + g%%5) + (u>3)*(g<=4)*6, 2))"""
    u, g = np.arange(1, 8)[:, None], np.arange(1, 41)
    return np.round(np.sin(u * g * 1.7 + g**2) * (1 + g % 5) + (u > 3) * (g <= 4) * 6, 2)


def normal(first, second, outcomes, seed=0):
    values = np.random.default_rng(seed).normal(size=(first + second, outcomes))
    values[:first, :2] += 3
    return values[:first], values[first:]


def directed(value, alternative):
    return {"two-sided": abs(value), "greater": value, "less": -value}[alternative]


def enumerated_pvalue(x, y, alternative="two-sided", shift=0):
    x, y = ([Fraction(str(v)) for v in group if not np.isnan(v)] for group in (x, y))
    x = [value - Fraction(str(shift)) for value in x]
    centre = sum(x + y) * len(x) / len(x + y)
    sums = [directed(sum(some) - centre, alternative) for some in combinations(x + y, len(x))]
    return sum(total >= sums[0] for total in sums) / len(sums)


# f <- eBayes(lmFit(t(m), cbind(1, 1:7 <= 3))); topTable(f, 2, Inf, confint = TRUE); limma 3.54
@pytest.mark.parametrize(
    ("columns", "prior_df", "expected"),
    [
        (range(40), 1.4693089, [-9.2933142, -3.9166858, -5.9077390, 7.9614307e-4, 0.015771333]),
        ([0, 5, 10], 1.0432522, [-9.2617672, -3.9482328, -6.0727395, 8.8150037e-4, 0.0026445011]),
        ([0, 1], 7.4760927, [-9.9552155, -3.2547845, -4.3928090, 1.3501289e-3, 0.0027002578]),
    ],
)
def test_moderated_t_matches_limma(columns, prior_df, expected):
    values = expression()[:, columns]
    found = hf.screen(values[:3], values[3:], method="moderated-t")
    assert found.to_frame().iloc[0][FIELDS].tolist() == pytest.approx([-6.605, *expected])
    assert found["outcome 1"].details["prior_df"] == pytest.approx(prior_df)


def test_moderated_t_matches_limma_with_gaps_and_constants():
    values = expression()
    values[0, 0] = values[[1, 2, 4, 5, 6], 1] = values[:3, 4] = np.nan
    values[:, 2], values[:, 3] = 5, [1, 1, 1, 2, 2, 2, 2]
    found = hf.screen(values[:3], values[3:], method="moderated-t")
    expected = [0.002446137665, 0.653091215939, 1, 0.000271564172, None, 0.715277923897]
    assert [found.at(i).pvalue for i in range(6)] == pytest.approx(expected)
    assert found.at(0).adjusted_pvalue == pytest.approx(0.0317997896478)
    assert (found.at(0).n, found.at(0).dropped, found.at(4).interval) == (6, 1, None)
    assert len(found.notes) == 3


def test_equal_variances_are_pooled_completely():
    x = np.array([[1.0], [2], [3]]) + np.arange(5)
    first = hf.screen(x, x * 0 + [[0], [1], [2]], method="limma").at(0)
    assert (first.details["prior_df"], first.df) == (np.inf, 20)
    assert first.standard_error == pytest.approx((2 / 3) ** 0.5)


def test_one_outcome_is_students_t():
    x, y = normal(4, 5, 1)
    found = hf.screen(x, y, method="moderated-t").at(0)
    assert found.pvalue == pytest.approx(stats.ttest_ind(x, y).pvalue[0])


@pytest.mark.parametrize(
    ("sizes", "method"),
    [((3, 3), "t"), ((8, 8), "welch"), ((4, 6), "welch"), ((2, 9), "hsu-scheffe")],
)
def test_the_default_follows_the_sizes_and_ignores_each_outcomes_units(sizes, method):
    x, y = normal(*sizes, 5)
    units = np.array([1e-6, 1, 1e3, 1e6, 1e9])
    found = hf.screen(x * units, y * units)
    alone = [hf.compare(x[:, j], y[:, j], method=method).pvalue for j in range(5)]
    assert found.at(0).method == method
    assert found.columns["pvalue"] == pytest.approx(alone)


def test_gaps_rule_out_pooling():
    x, y = normal(5, 5, 3)
    x[:2, 0] = np.nan
    assert hf.screen(x, y).at(0).method == "welch"


def test_very_many_outcomes_show_what_the_moderated_t_finds():
    x, y = normal(3, 3, 2000)
    x[:, :2], y[:, :2] = [[6], [7], [8]], [[-1], [0], [1]]
    found = hf.screen(x, y)
    assert found.discoveries == []
    assert sorted(found.second_opinion.result.parts.discoveries) == ["outcome 1", "outcome 2"]
    assert "Second opinion (moderated t test): 2 discoveries" in str(found)
    assert found.second_opinion.disagrees


@pytest.mark.parametrize("adjust", ["fdr", "max-t"])
@pytest.mark.parametrize("method", methods.METHODS, ids=lambda method: method.title)
def test_every_method_has_a_second_opinion(method, adjust):
    paired = "pairs" in method.designs[0]
    found = hf.screen(*normal(5, 5, 4), method=method.name, paired=paired, adjust=adjust)
    assert found.second_opinion.result.method != method.name


@pytest.mark.filterwarnings("error")
def test_an_outcome_with_under_one_degree_of_freedom_has_the_right_interval():
    x, y = (group * 10.0 ** np.arange(-12, 12, 3) for group in normal(3, 3, 8))
    x[1:, 0] = y[1:, 0] = np.nan
    first = hf.screen(x, y, method="moderated-t").at(0)
    margin = stats.t.isf(0.025, first.df) * first.standard_error
    assert (first.df < 1, first.interval.high) == (True, pytest.approx(first.estimate + margin))


@pytest.mark.parametrize("alternative", SIDES)
def test_welch_matches_scipy(alternative):
    x, y = normal(3, 6, 50)
    y[0, :9] = np.nan
    found = hf.screen(x, y, method="welch", alternative=alternative, adjust="holm").to_frame()
    peer = stats.ttest_ind(x, y, equal_var=False, nan_policy="omit", alternative=alternative)
    assert found.pvalue.tolist() == pytest.approx(peer.pvalue)
    assert found[["low", "high"]].T.to_numpy() == pytest.approx(
        np.array(peer.confidence_interval())
    )
    assert found.adjusted_pvalue.min() == pytest.approx(min(1, 50 * peer.pvalue.min()))


@given(
    st.integers(2, 5),
    st.integers(2, 5),
    st.sampled_from(SIDES),
    st.sampled_from([0, 100, 1e9]),
    st.integers(0, 10**6),
)
def test_permutation_matches_enumeration_with_ties_and_gaps(first, second, side, offset, seed):
    values = np.random.default_rng(seed).integers(0, 6, (first + second, 4)) / 10 + offset
    values[0, 1] = values[-1, 2] = np.nan
    x, y = values[:first], values[first:]
    found = hf.screen(x, y, method="permutation", alternative=side, null=0.1).to_frame()
    expected = [enumerated_pvalue(x[:, j], y[:, j], side, 0.1) for j in range(4)]
    assert found.pvalue.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize("sizes", [(4, 4), (3, 7), (6, 5)])
def test_permutation_interval_inverts_the_test(sizes, alternative):
    x, y = (group.round(1) for group in normal(*sizes, 3))
    low, high = hf.screen(x, y, method="permutation", alternative=alternative).at(2).interval
    assert (np.isinf(low), np.isinf(high)) == (alternative == "less", alternative == "greater")
    for end, inward in ((low, 1e-6), (high, -1e-6)):
        if np.isfinite(end):
            assert enumerated_pvalue(x[:, 2], y[:, 2], alternative, end + inward) > 0.05
            assert enumerated_pvalue(x[:, 2], y[:, 2], alternative, end - inward) <= 0.05


@pytest.mark.parametrize("exact", [None, True])
def test_a_few_outcomes_are_counted_at_sizes_too_large_to_list(dataset, exact):
    formula, data = "weight + headwidth ~ species", dataset("ants_headwidth")
    found = hf.screen(formula, data=data, method="permutation", exact=exact)["headwidth"]
    alone = hf.compare("headwidth ~ species", data=data, method="permutation")
    assert found.pvalue == pytest.approx(0.595480, abs=1e-6)  # coin::oneway_test, exact
    assert (found.computation, found.interval) == ("exact", alone.interval)


def t_statistics(x, y, method):
    if method == "moderated-t":
        estimate = moderated(column_moments(x), column_moments(y))
        return estimate.value / estimate.standard_error
    return stats.ttest_ind(x, y, equal_var=method != "welch", nan_policy="omit").statistic


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("alternative", "gaps"), [("two-sided", 0), ("greater", 0), ("less", 1)])
def test_max_t_matches_the_definition(method, alternative, gaps):
    values = np.concatenate(normal(4, 4, 5 if gaps else 37)).round(1)
    values[:gaps, 1] = np.nan
    table = np.array(
        [
            directed(t_statistics(values[rows], np.delete(values, rows, 0), method), alternative)
            for rows in map(list, combinations(range(8), 4))
        ]
    )
    found = hf.screen(
        values[:4], values[4:], method=method, adjust="max-t", alternative=alternative
    ).to_frame()
    order, running = np.argsort(-table[0]), 0
    for rank, outcome in enumerate(order):
        beaten = table[:, order[rank:]].max(axis=1) >= table[0, outcome] - 1e-9
        running = max(running, beaten.mean())
        expected = max(running, found.pvalue.iloc[outcome])
        assert found.adjusted_pvalue.iloc[outcome] == pytest.approx(expected)


def test_copies_of_an_outcome_cost_nothing_under_max_t():
    x, y = (group[:, [0]] * [1, 0.1, 3, 1e6] + [0, 100, 1e9, 0] for group in normal(5, 5, 2, 4))
    found = hf.screen(x, y, adjust="max-t").to_frame()
    assert found.adjusted_pvalue.tolist() == [found.pvalue.iloc[0]] * 4


def test_simulation_approaches_the_count_and_ignores_row_order():
    x, y = normal(6, 7, 30)
    counted = hf.screen(x, y, adjust="max-t").to_frame()
    drawn = hf.screen(x, y, adjust="max-t", exact=False, n_resamples=20_000)
    for name in ("pvalue", "adjusted_pvalue"):
        assert drawn.to_frame()[name].tolist() == pytest.approx(counted[name].tolist(), abs=0.015)
    again = hf.screen(x[::-1], y[::-1], adjust="max-t", exact=False, n_resamples=20_000)
    pd.testing.assert_frame_equal(again.to_frame(), drawn.to_frame())
    assert (drawn.at(5).computation, drawn.at(5).n_resamples) == ("simulated", 20_000)


@pytest.mark.parametrize(
    "options",
    [{"method": "welch"}, {"method": "permutation"}, {"method": "permutation", "exact": False}],
)
def test_one_outcome_never_changes_another(options):
    x, y = normal(5, 6, 6)
    before = hf.screen(x, y, **options).to_frame()
    x[:2, 1], x[:, 2], y[:, 2], y[:, 3], x[:, 4] = np.nan, 7, 7, np.nan, x[:, 4].round() * 1e12
    after = hf.screen(x, y, **options).to_frame()
    kept = ["estimate", "low", "high", "pvalue"]
    pd.testing.assert_frame_equal(before[kept].iloc[[0, 5]], after[kept].iloc[[0, 5]], rtol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_units_change_nothing_even_when_most_outcomes_are_constant(method):
    x, y = (np.hstack([group, np.zeros((4, 9))]) for group in normal(4, 4, 6))
    plain, scaled = (hf.screen(x * k, y * k, method=method).to_frame() for k in (1, 1e-9))
    assert scaled.pvalue.tolist() == pytest.approx(plain.pvalue.tolist(), nan_ok=True)


cells = st.sampled_from([0.0, 1.0, 0.1, -3.0, 1e9, np.nan])
tables = st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=4)


@pytest.mark.parametrize("method", METHODS)
@given(tables, tables, st.sampled_from(["fdr", "holm", "max-t"]), st.sampled_from(SIDES))
def test_any_table_gives_an_answer_or_a_refusal(method, x, y, adjust, alternative):
    try:
        found = hf.screen(x, y, method=method, adjust=adjust, alternative=alternative)
    except hf.HandfulError as error:
        assert "No outcome can be tested" in str(error)
        return
    assert "nan" not in str(found).split()
    for result in found.values():
        assert result.pvalue is None or 0 < result.pvalue <= result.adjusted_pvalue <= 1


@pytest.mark.parametrize(
    ("sizes", "adjust", "words"),
    [
        ((3, 3), "max-t", "cannot give p below 0.1, so no outcome can pass"),
        ((4, 4), "holm", "none of 100 outcomes can pass Holm's rule"),
        ((4, 4), "fdr", "unless 58 do together"),
    ],
)
def test_says_when_permutations_are_too_few(sizes, adjust, words):
    (note,) = hf.screen(*normal(*sizes, 100), method="permutation", adjust=adjust).notes
    assert words in note


def test_every_route_gives_the_same_answer(tmp_path, capsys):
    values, names = expression(), [f"gene {j}" for j in range(40)]
    frame = pd.DataFrame(values, columns=names)
    long = frame.assign(arm=list("bbbaaaa"), id=range(7), sample=list("tuvwxyz"))
    long.to_csv(path := tmp_path / "genes.csv", index=False)
    arrays = hf.screen(values[:3], values[3:])
    assert arrays.notes == ()
    for other in (
        hf.screen(". ~ arm", data=path),
        hf.screen(". - id ~ arm", data=long),
        hf.screen(" + ".join(names) + " ~ arm", data=long),
        hf.screen(frame[:3], frame[3:][names[::-1]]),
        hf.screen(values[3:].tolist(), values[:3].astype(np.float32), control="x"),
    ):
        assert other.to_frame()[FIELDS].to_numpy() == pytest.approx(arrays.to_frame()[FIELDS])
    main(["screen", str(path), ". ~ arm", "--json"])
    printed = json.loads(capsys.readouterr().out)["gene 0"]
    assert (printed["pvalue"], printed["direction"]) == (
        pytest.approx(arrays.at(0).pvalue),
        "b - a",
    )
    assert printed["notes"][0].startswith('Left out "id", as only naming the rows.')


def test_wide_data_are_read_like_narrow_data(tmp_path):
    x, y = (group.round(2) for group in normal(4, 4, 250))
    x[0, 7] = np.nan
    frame = pd.DataFrame(np.concatenate([x, y])).add_prefix("g")
    long = frame.assign(arm=[1] * 4 + [0] * 4, ID=range(8), day="2024-01-01", flag=True)
    long.to_csv(commas := tmp_path / "commas.csv", index=False, sep=";", decimal=",")
    expected = hf.screen(x, y).columns["pvalue"]
    for data in (long, long.astype({"g3": "float32"}), long.to_dict("list"), commas):
        found = hf.screen(". ~ arm", data=data)
        assert list(found) == list(frame)
        assert found.columns["pvalue"] == pytest.approx(expected)
    assert hf.screen(frame[:4], frame[4:]).columns["pvalue"] == pytest.approx(expected)
    long["g9"] = [*range(7), "lost"]
    long.to_csv(commas, index=False)
    with pytest.raises(hf.HandfulError, match='Row 9 of "g9" is "lost"'):
        hf.screen(". ~ arm", data=commas)


X = [[1, 2], [3, 5], [4, 4]]
LONG = {"a": [1, 2, 3, None], "g": list("ppqq"), "three": list("ppqr")}


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X,), {}, "or two tables of values"),
        (([1, 2, 3], [4, 5, 6]), {}, "For one outcome, use `compare`"),
        ((X, [[1], [2], [3]]), {}, "Transpose them"),
        ((X, [[1, 2], [3]]), {}, "rows of y differ in length"),
        ((X, [[1, 2], [3, "high"]]), {}, 'Row 2 of "outcome 2 of y" is "high"'),
        ((X, [[1, 2], [3, np.inf]]), {}, 'Row 2 of "outcome 2 of y" is inf'),
        (({"a": [1, 2]}, {"b": [1, 2]}), {}, 'x has "a", but y does not'),
        ((X, X), {"adjust": "tukey"}, "`adjust` must be"),
        ((X, X), {"exact": True}, 'apply only with `method` "permutation"'),
        (("a ~ three",), {"data": LONG, "paired": True}, "compares two groups"),
        (("a ~ g + three",), {"data": LONG}, "one grouping column"),
        (("a ~ g",), {"data": LONG, "missing": "raise"}, 'Row 4 of "a" is missing'),
        (normal(40, 40, 500), {"method": "permutation", "exact": True}, "Leave out `exact`"),
        (normal(40, 40, 500), {"adjust": "max-t", "exact": True}, "Leave out `exact`"),
        (normal(40, 40, 500), {"adjust": "max-t", "n_resamples": 10**7}, "can be at most"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.screen(*arguments, **options)
