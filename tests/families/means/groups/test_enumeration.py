"""Each exact answer against plain enumeration in fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from families.means.groups.designs import (
    centred,
    form,
    frames,
    inverse,
    labellings,
    rank_scores,
    signed_square,
    totals,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import handful as hf
from handful.exact.groups.group_sums import GroupPermutations
from handful.exact.groups.group_tally import Separation
from handful.exact.groups.layout import Layout, whitening
from handful.exact.two_groups import block_plans
from handful.exact.two_groups.plans import Counted

INDEPENDENT = [["aabbcc"], ["abbccc"], ["aabbccc"], ["abccdd"]]
BLOCKED = [["abc"] * 3, ["ab", "bc", "ac", "abc"], ["aabc", "abcc"], ["abcd", "abd", "cc"]]
TWO = [["aabb", "aabb"], ["aab", "abb", "aabb"], ["aaab", "aab", "ab", "b"], ["ab"] * 5]
ALPHA = Fraction(1, 5)
SIDES = st.sampled_from(["two-sided", "less", "greater"])


def information(frame, levels):
    columns = [centred(frame["b"], [int(g == level) for g in frame["g"]]) for level in levels]
    return [totals(frame["g"], column, levels) for column in columns]


def share(statistics, observed):
    return pytest.approx(sum(s >= observed for s in statistics) / len(statistics), rel=1e-12)


def ask(frame, **options):
    block = "b" if len(set(frame["b"])) > 1 else None
    return hf.compare("y ~ g", data=frame, block=block, method="permutation", **options)


@given(frames(INDEPENDENT + BLOCKED), st.booleans())
def test_overall_pvalue(case, ranked):
    frame, values = case
    levels, labels = sorted(set(frame["g"])), labellings(frame)
    scores = centred(frame["b"], rank_scores(frame["b"], values) if ranked else values)
    sums = [totals(labelling, scores, levels) for labelling in labels]
    k = range(len(levels))
    covariance = [[sum(s[i] * s[j] for s in sums) / len(sums) for j in k] for i in k]
    weights = inverse(covariance if ranked else information(frame, levels))
    own = totals(frame["g"], scores, levels)
    result = ask(frame, measure="rank" if ranked else "mean", confidence_level=None)
    forms, observed = [form(weights, s, s) for s in sums], form(weights, own, own)
    near = [f for f in forms if 0 < observed - f < 1e-11 * max(forms)]  # rounding may tie these
    assert near or result.pvalue == share(forms, observed)
    assert (result.computation, result.arrangements) == ("exact", len(labels))
    assert result.smallest_pvalue <= result.pvalue
    if ranked:
        assert result.statistic == pytest.approx(float(form(weights, own, own)), abs=1e-12)


@settings(max_examples=30)
@given(frames(INDEPENDENT[:3] + BLOCKED), st.sampled_from(["all", "control", "greater"]), st.data())
def test_max_t_wherever_the_deal_is_cut(case, family, data):
    frame, values = case
    levels, scale = sorted(set(frame["g"])), math.lcm(*(v.denominator for v in values))
    residuals = centred(frame["b"], values)
    if not any(residuals):
        return
    k, weights = range(len(levels)), inverse(information(frame, levels))
    pairs = [(i, j) for i in k for j in range(i) if family == "all" or j == 0]
    contrasts = [[(g == i) - (g == j) for g in k] for i, j in pairs]

    def statistics(labels):
        sums = totals(labels, residuals, levels)
        rest = sum(r * r for r in residuals) - form(weights, sums, sums)
        each = [
            signed_square(form(weights, c, sums), rest * form(weights, c, c)) for c in contrasts
        ]
        return each if family == "greater" else [abs(t) for t in each]

    largest = [max(statistics(labels)) for labels in labellings(frame)]
    layout, _ = Layout.blocked(np.searchsorted(levels, frame["g"]), np.array(frame["b"]))
    units, scores = np.array([int(v * scale) for v in values]), whitening(layout.information())
    directions = np.array(contrasts) @ scores
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    separation = Separation(units, 0, layout, scores, directions, family != "greater")
    deals = GroupPermutations(
        units, layout, layout.twins(None if family == "all" else 0), separation.features
    )
    vars(deals)["_plan"] = deals.cost, data.draw(st.integers(0, len(units)))
    tally = separation.count(deals)
    assert tally.total == len(largest)
    if max(units) < 1000:  # with 12 digits, near-ties are within the tolerance for rounding
        found = separation.adjusted_pvalues(tally).tolist()
        observed = statistics(frame["g"])
        for pvalue, own in zip(found, observed, strict=True):
            if own == 0 and math.inf in map(abs, observed):  # 0 / 0, where only caution is asked
                assert pvalue >= share(largest, own)
            else:
                assert pvalue == share(largest, own)
    critical = separation.critical(tally, 0.2)
    limit = critical * abs(critical) / layout.residual_df
    assert sum(t > limit for t in largest) <= 0.2 * len(largest)
    if 0.1 < abs(critical) < 10:
        assert sum(t > limit - 0.01 * abs(limit) for t in largest) > 0.2 * len(largest)


def two_group_pvalue(frame, values, shift, alternative, ranked):
    shifted = [v - shift * (g == "b") for v, g in zip(values, frame["g"], strict=True)]
    scores = centred(frame["b"], rank_scores(frame["b"], shifted) if ranked else shifted)
    turn = {"two-sided": abs, "greater": lambda t: t, "less": lambda t: -t}[alternative]
    each = [turn(totals(labels, scores, "b")[0]) for labels in labellings(frame)]
    return Fraction(sum(t >= turn(totals(frame["g"], scores, "b")[0]) for t in each), len(each))


@given(frames(TWO[:3]), SIDES, st.booleans(), st.sampled_from([0, 0.1, -0.25]))
def test_two_groups_in_blocks(case, alternative, ranked, null):
    frame, values = case
    options = {"measure": "rank" if ranked else "mean", "alternative": alternative, "null": null}
    result = ask(frame, confidence_level=0.8, **options)
    expected = two_group_pvalue(frame, values, Fraction(str(null)), alternative, ranked)
    assert result.pvalue == pytest.approx(float(expected))
    assert ask(frame, confidence_level=None, **options).pvalue == pytest.approx(float(expected))
    step = Fraction(1, 10**10)
    for end, outward in zip(result.interval, (-1, 1), strict=True):
        if math.isinf(end):
            assert two_group_pvalue(frame, values, outward * 10**6, alternative, ranked) > ALPHA
            continue
        simple = Fraction(end).limit_denominator(10**5)
        at = simple if abs(simple - end) < 1e-13 else Fraction(end)
        outside, on, inside = (
            two_group_pvalue(frame, values, at + outward * k * step, alternative, ranked)
            for k in (1, 0, -1)
        )
        assert outside <= ALPHA < max(on, inside)


@given(frames(TWO[3:]))
def test_blocks_of_two_are_pairs(case):
    frame, _ = case
    for measure in ("mean", "rank"):
        paired = hf.compare("y ~ g", data=frame, pair="b", method="permutation", measure=measure)
        blocked = ask(frame, measure=measure)
        assert (blocked.pvalue, blocked.interval) == (paired.pvalue, paired.interval)


@pytest.mark.parametrize("shifts", [False, True])
def test_tallies_and_lists_agree(shifts):
    rng = np.random.default_rng(4)
    cells = [
        (rng.integers(30, size=n), rng.integers(30, size=m)) for n, m in [(3, 4), (2, 1), (4, 2)]
    ]
    plans = [
        block_plans._list_plan(cells[:1], cells[1:], shifts),
        block_plans._tally_plan(cells[:1], cells[1:], shifts),
        block_plans._tally_plan(cells, [], shifts),
    ]
    for start in range(-60, 200, 13):
        counts = {
            Counted(plan.joins(), 1575).count(1, lambda k, s=start: s + 3 * k) for plan in plans
        }
        assert len(counts) == 1
    assert counts == {1575}
