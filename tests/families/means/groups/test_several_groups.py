"""Three or more independent groups, through `compare`."""

import json
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import handful as hf
from handful.cli import main
from handful.core import registry

UNEQUAL = [[4.1, 5.0, 6.2, 5.5], [7.3, 3.9, 9.8, 6.6, 12.0, 8.1], [2.2, 2.9, 3.1, 2.0, 3.6]]
SEPARATED = {"y": list(range(16)), "g": np.repeat(["ctrl", "p", "q", "r"], 4)}
METHODS = [
    *({"method": name} for name in ("brown-forsythe", "welch", "f", "permutation")),
    {"measure": "rank"},
]


@pytest.fixture
def plants(dataset):
    return lambda **options: hf.compare("weight ~ group", data=dataset("plant_growth"), **options)


def column(result, field):
    return [getattr(part, field) for part in result.parts.values()]


@pytest.mark.parametrize(
    ("method", "statistic", "df", "pvalue"),
    [("f", 4.84609, (2, 27), 0.0159100), ("welch", 5.18097, (2, 17.1284), 0.0173928)],
)
def test_overall_tests_match_r(plants, method, statistic, df, pvalue):
    result = plants(method=method)  # oneway.test(weight ~ group, PlantGrowth)
    found = (result.statistic, *result.df, result.pvalue)
    assert found == pytest.approx((statistic, *df, pvalue), rel=1e-5)
    assert result.effect_sizes["eta_squared"] == pytest.approx(3.76634 / 14.25843, rel=1e-5)
    assert result.notes == ()


def test_brown_forsythe_matches_statsmodels():
    from statsmodels.stats.oneway import anova_oneway

    result = hf.compare(*UNEQUAL, method="brown-forsythe")
    peer = anova_oneway(list(map(np.array, UNEQUAL)), use_var="bf")
    found = (result.statistic, *result.df, result.pvalue)
    assert found == pytest.approx((peer.statistic, *peer.df, peer.pvalue))


def test_t3_is_welch_with_the_maximum_modulus():
    part = hf.compare(*UNEQUAL, adjust="t3").parts["group 1 - group 2"]
    welch = hf.compare(*UNEQUAL[:2])
    assert (part.estimate, part.df, part.pvalue) == pytest.approx(
        (welch.estimate, welch.df, welch.pvalue)
    )
    assert part.effect_sizes["hedges_g"] == pytest.approx(welch.effect_sizes["hedges_g"])

    def beyond(t):
        none = stats.chi(part.df).expect(lambda s: math.erf(t * s / math.sqrt(2 * part.df)) ** 3)
        return 1 - none

    assert part.adjusted_pvalue == pytest.approx(beyond(abs(part.statistic)), rel=1e-5)
    critical = (part.interval.high - part.estimate) / part.standard_error
    assert beyond(critical) == pytest.approx(0.05, rel=1e-5)


def test_tukey_matches_r(plants):
    result = plants(method="f")  # TukeyHSD(aov(weight ~ group, PlantGrowth))
    assert list(result.parts) == ["trt1 - ctrl", "trt2 - ctrl", "trt2 - trt1"]
    expected = [0.3908711442, 0.1979959913, 0.0120064240]
    assert column(result, "adjusted_pvalue") == pytest.approx(expected, rel=1e-6)
    assert result.parts["trt2 - trt1"].interval == pytest.approx((0.1737839, 1.5562161), abs=1e-6)


def test_dunnett_matches_multcomp(plants):
    result = plants(method="f", control="ctrl")  # glht(fit, mcp(group = "Dunnett"))
    assert column(result, "adjusted_pvalue") == pytest.approx([0.3226956858, 0.1534858615])
    assert result.parts["trt2 - ctrl"].interval == pytest.approx((-0.15655, 1.14455), abs=1e-4)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_dunnett_with_unequal_sizes_matches_scipy(alternative):
    result = hf.compare(*UNEQUAL, method="f", control="group 1", alternative=alternative)
    peer = stats.dunnett(*UNEQUAL[1:], control=UNEQUAL[0], alternative=alternative, rng=1)
    assert column(result, "adjusted_pvalue") == pytest.approx(peer.pvalue, abs=1e-3)
    if alternative != "two-sided":
        assert result.pvalue == min(column(result, "adjusted_pvalue"))


def test_other_adjustments_match_r(plants):
    holm = plants(method="f", adjust="holm")  # pairwise.t.test(weight, group)
    assert column(holm, "adjusted_pvalue") == pytest.approx([0.19438788, 0.17536335, 0.013377708])
    fdr = plants(adjust="fdr")  # the same with pool.sd = FALSE, p.adjust.method = "BH"
    assert column(fdr, "adjusted_pvalue") == pytest.approx([0.25038251, 0.071848883, 0.027895214])


@pytest.mark.parametrize(
    "options",
    [
        {"method": "welch", "adjust": "bonferroni"},
        {"method": "permutation", "adjust": "holm"},
        {"method": "studentized"},
        {"measure": "rank"},
        {"measure": "median", "method": "price-bonett"},
        {"measure": "spread"},
        {"measure": "ratio", "method": "bootstrap"},
    ],
)
def test_pairs_are_two_group_answers_at_a_stricter_level(options):
    part = hf.compare(*UNEQUAL, **options).parts.at(2)
    options = {name: value for name, value in options.items() if name != "adjust"}
    alone = hf.compare(*UNEQUAL[1:], confidence_level=1 - 0.05 / 3, **options)
    assert (part.estimate, *part.interval, part.pvalue) == pytest.approx(
        (alone.estimate, *alone.interval, alone.pvalue)
    )
    assert part.pvalue <= part.adjusted_pvalue <= 3 * part.pvalue
    assert part.confidence_level == 0.95


def test_permutation_tests_match_coin(plants):
    # kruskal_test and oneway_test with approximate(1e6): 0.01467 and 0.01695, each +/- 0.0003
    ranks = plants(measure="rank")
    assert ranks.computation == "exact"
    assert ranks.statistic == pytest.approx(7.9882287)
    assert ranks.pvalue == pytest.approx(0.01467, abs=3e-4)
    assert plants(method="permutation").pvalue == pytest.approx(0.01695, abs=1.5e-3)


def test_simulation_approaches_the_count():
    exact, drawn = (hf.compare(*UNEQUAL, method="permutation", exact=e) for e in (True, False))
    assert abs(drawn.pvalue - exact.pvalue) < 4 * drawn.simulation_error
    assert column(drawn, "adjusted_pvalue") == pytest.approx(
        column(exact, "adjusted_pvalue"), abs=0.005
    )
    null = drawn.distribution
    assert np.median(null.values) == pytest.approx(stats.f.median(2, 12), rel=0.1)


def test_group_codes_are_categories():
    data = {"y": [4, 5, 6, 9, 10, 11, 4, 6, 5], "g": np.repeat([1, 2, 3], 3)}
    result = hf.compare("y ~ g", data=data, method="f")
    assert (result.statistic, result.pvalue) == pytest.approx((25, 0.00122996), rel=1e-5)


def test_holm_can_never_pass_with_three_treatments_of_four():
    options = {"data": SEPARATED, "control": "ctrl", "method": "permutation"}
    holm = hf.compare("y ~ g", adjust="holm", **options)
    assert column(holm, "smallest_pvalue") == pytest.approx([3 * 2 / 70] * 3)
    assert holm.notes == (
        "Allowing for 3 comparisons, none can give p below 0.0857 with so few data, however "
        "large the effect. To reach 0.05, collect more, or plan fewer comparisons.",
    )
    max_t = hf.compare("y ~ g", **options)
    assert column(max_t, "adjusted_pvalue") == pytest.approx([2 / 70] * 3)
    assert max_t.notes == ()


def test_a_distant_group_does_not_make_the_others_differ():
    rng = np.random.default_rng(3)
    claims = 0
    for _ in range(150):
        samples = rng.normal(size=(3, 3)) + np.array([[0], [0], [100]])
        result = hf.compare(*samples, method="permutation", confidence_level=None)
        claims += result.parts.at(0).adjusted_pvalue <= 0.05
    assert claims <= 0.05 * 150  # shuffling all three groups alone gives about 13%


def test_default_intervals_hold_together_when_spreads_differ():
    rng, sizes, sds = np.random.default_rng(5), (4, 8, 12, 5), (3, 2, 1, 1)
    misses = 0
    for _ in range(1500):
        result = hf.compare(*(rng.normal(0, sd, n) for n, sd in zip(sizes, sds, strict=True)))
        misses += any(not low <= 0 <= high for low, high in column(result, "interval"))
    assert 0.03 < misses / 1500 < 0.075


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from(METHODS))
def test_order_units_and_offset_change_nothing(seed, options):
    rng = np.random.default_rng(seed)
    samples = [rng.normal(shift, 1, n).round(1) for shift, n in [(0, 4), (1, 5), (3, 4)]]
    result = hf.compare(*samples, **options)
    for change in (rng.permutation, lambda x: x + 1e9, lambda x: x * 1e-9):
        other = hf.compare(*map(change, samples), **options)
        assert other.pvalue == pytest.approx(result.pvalue, rel=1e-4)
        expected = column(result, "adjusted_pvalue")
        assert column(other, "adjusted_pvalue") == pytest.approx(expected, rel=1e-4)
    assert hf.compare(*samples[::-1], **options).pvalue == pytest.approx(result.pvalue)
    for part in result.parts.values():
        assert part.adjusted_pvalue >= part.pvalue
        assert part.interval.low <= 0 <= part.interval.high or part.adjusted_pvalue <= 0.05


@pytest.mark.parametrize("options", METHODS)
def test_a_null_moves_the_control(options):
    shifted = hf.compare(*UNEQUAL, control="group 3", null=1.5, **options)
    moved = hf.compare(*UNEQUAL[:2], np.add(UNEQUAL[2], 1.5), control="group 3", **options)
    assert shifted.pvalue == pytest.approx(moved.pvalue)
    assert column(shifted, "adjusted_pvalue") == pytest.approx(column(moved, "adjusted_pvalue"))


def test_ratios_are_differences_of_logs():
    ratio, logs = hf.compare(*UNEQUAL, measure="ratio"), hf.compare(*map(np.log, UNEQUAL))
    assert ratio.pvalue == logs.pvalue
    assert ratio.parts["group 1 / group 3"].interval == pytest.approx(
        np.exp(logs.parts["group 1 - group 3"].interval)
    )


@pytest.mark.parametrize("method", ["brown-forsythe", "welch", "f"])
def test_summaries_and_batches_give_the_same_answer(method):
    result = hf.compare(*UNEQUAL, method=method)
    summaries = [hf.Summary(n=len(x), mean=np.mean(x), sd=np.std(x, ddof=1)) for x in UNEQUAL]
    summarised = hf.compare(*summaries, method=method)
    assert np.array(column(summarised, "interval")) == pytest.approx(
        np.array(column(result, "interval"))
    )
    for changes in ({}, {"control": "group 1", "alternative": "less"}):
        result = hf.compare(*UNEQUAL, method=method, **changes)
        question = result.question
        stacked = replace(question.design, samples=tuple(np.tile(x, (2, 1)) for x in UNEQUAL))
        batch = question.method.batch(stacked, question.effective_options)
        assert batch.pvalue == pytest.approx([result.pvalue] * 2)


@pytest.mark.parametrize("adjust", ["holm", "bonferroni", "sidak", "holm-sidak", "fdr", "none"])
def test_batches_follow_each_rule_for_a_one_sided_question(adjust):
    control, near = np.array(UNEQUAL[0]), np.array(UNEQUAL[0]) + 1  # two pairs with one p-value
    samples = (control, near, near)
    result = hf.compare(*samples, control="group 1", alternative="greater", adjust=adjust)
    question = result.question
    stacked = question.design.with_samples([np.tile(x, (2, 1)) for x in samples])
    batch = question.method.batch(stacked, question.effective_options)
    assert batch.pvalue == pytest.approx([result.pvalue] * 2)


def test_functions_of_one_two_or_all_samples():
    small = [sample[:3] for sample in UNEQUAL]
    of_one = hf.compare(*small, measure=np.mean)
    of_two = hf.compare(*small, measure=lambda x, y: x.mean() - y.mean())
    assert column(of_one, "pvalue") == column(of_two, "pvalue")
    of_all = hf.compare(
        *small, measure=lambda *groups: np.var([g.mean() for g in groups]), alternative="greater"
    )
    assert of_all.pvalue == pytest.approx(hf.compare(*small, method="permutation").pvalue)


def test_a_group_of_two_beside_large_ones_is_flagged():
    assert '"group 3" has 2 values' in hf.compare(*UNEQUAL[:2], [5, 6]).notes[0]


def test_triplicates_against_a_large_control_hold_their_level():
    rng = np.random.default_rng(1)
    question = hf.compare(*map(np.arange, (3, 3, 3, 3, 30)), control="group 5").question
    design = question.design.with_samples([rng.normal(size=(2000, n)) for n in (3, 3, 3, 3, 30)])
    one_sided = replace(question.effective_options, alternative="greater")
    assert np.mean(question.method.batch(design, one_sided).pvalue <= 0.05) < 0.05


def test_constant_groups():
    flat = [[0.1] * 5, [0.1] * 5, [0.1] * 5]
    for options in METHODS[3:]:
        assert hf.compare(*flat, **options).pvalue == 1
    steps = hf.compare([1] * 5, [2] * 5, [3] * 5, method="permutation")
    assert steps.pvalue == steps.smallest_pvalue == pytest.approx(6 / 756756)
    two_flat = hf.compare([1, 1, 1], [2, 2, 2], [3, 5, 4], method="welch")
    assert two_flat.pvalue == min(filter(None, column(two_flat, "adjusted_pvalue")))
    assert '"group 1" does not vary' in two_flat.notes[0]
    assert column(two_flat, "interval").count(None) == 1
    assert "group 1 against group 2: The values are too few or do not vary" in two_flat.notes[-1]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([[0.1] * 3, [0.1] * 7, [0.2] * 3], {}, "No group varies"),
        ([[1], [1, 2], [3, 5]], {}, 'at least 2 values, but "group 1" has 1'),
        ([[1], [2], [3]], {"method": "f"}, "too few values"),
        (UNEQUAL, {"alternative": "less"}, "Name one as `control`"),
        (UNEQUAL, {"null": 1}, "`null` needs a baseline"),
        (UNEQUAL, {"adjust": "scheffe"}, '`adjust` must be "games-howell", "tukey"'),
        (UNEQUAL, {"measure": "rank", "adjust": "max-t"}, '`adjust` must be "holm"'),
        (UNEQUAL[:2], {"adjust": "holm"}, "`adjust` does not apply"),
        (np.sqrt(np.arange(60)).reshape(3, 20), {"method": "permutation", "exact": True}, "cost"),
    ],
)
def test_refusals(samples, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.compare(*samples, **options)


def test_results_can_be_pickled(plants):
    result = plants(method="permutation", n_resamples=99)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_the_command_gives_the_same_pairs(plants, dataset, capsys):
    words = ["weight ~ group", "--control", "ctrl", "--adjust", "holm", "--json"]
    main(["compare", str(dataset("plant_growth")), *words])
    printed = json.loads(capsys.readouterr().out)["parts"]
    expected = column(plants(control="ctrl", adjust="holm"), "adjusted_pvalue")
    assert [part["adjusted_pvalue"] for part in printed.values()] == expected


@pytest.mark.parametrize(
    ("adjust", "each"), [("sidak", 0.8 ** (1 / 3)), ("bonferroni", 1 - 0.2 / 3)]
)
def test_simultaneous_intervals_are_at_the_rules_own_level(adjust, each):
    samples = [4.1, 5.0, 6.2], [2.0, 3.3, 2.9], [7.5, 6.1, 8.0]
    joint, alone = (
        hf.compare(*samples, method="f", adjust=rule, confidence_level=level).parts
        for rule, level in ((adjust, 0.8), ("none", each))
    )
    for name, pair in joint.items():
        assert pair.interval == pytest.approx(alone[name].interval)


@pytest.mark.parametrize(
    ("groups", "n", "method"),
    [
        (33, 10, "chi-squared"),
        (32, 10, "permutation"),
        (33, 9, "permutation"),
        (3, 4000, "chi-squared"),
    ],
)
def test_ranks_are_permuted_until_that_would_be_slow(groups, n, method):
    samples = np.random.default_rng(0).normal(size=(groups, n))
    design = hf.compare(*samples, method="f", adjust="none").question.design
    assert registry.verb("compare").choose(design, "rank").name == method


def test_a_margin_judges_each_pair_by_its_simultaneous_interval(plants):
    # R: TukeyHSD gives -1.06 to 0.32, -0.20 to 1.19 and 0.17 to 1.56.
    conclusions = [pair.conclusion for pair in plants(method="f", margin=1.1).parts.values()]
    assert conclusions == ["equivalent", "inconclusive", "different"]
    with pytest.raises(hf.HandfulError, match="needs an interval for each pair"):
        plants(margin=1.1, confidence_level=None)


def test_a_shifted_null_moves_the_summary_of_the_control():
    summaries = [hf.Summary(n=len(v), mean=np.mean(v), sd=np.std(v, ddof=1)) for v in UNEQUAL]
    found = hf.compare(*summaries, method="f", control="group 1", null=2)
    expected = stats.f_oneway(np.add(UNEQUAL[0], 2), *UNEQUAL[1:])
    assert [found.statistic, found.pvalue] == pytest.approx(list(expected))


def test_values_below_a_limit_tie_among_several_groups():
    found = hf.compare(["<1", 2, 3], [4, 5, "<1", 7], [3, 9, 8], measure="rank")
    samples = [[0, 2, 3], [4, 5, 0, 7], [3, 9, 8]]
    assert found.statistic == pytest.approx(stats.kruskal(*samples).statistic)
    share = stats.mannwhitneyu(*samples[:2]).statistic / 12
    assert found.parts["group 1 above group 2"].estimate == pytest.approx(share)
