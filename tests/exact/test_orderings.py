"""The counting engines, against plain enumeration."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handful as hf
from handful.exact.orderings.concordance import (
    at_most_discordant,
    concordance,
    plan_concordance,
    share_of_concordance,
)
from handful.exact.orderings.pairing import pair_scaled
from handful.exact.orderings.product_cost import plan_products
from handful.exact.orderings.products import share_of_products
from handful.exact.orderings.squares import share_of_squares
from handful.exact.orderings.symmetry import distinct_permutations, list_permutations
from handful.numerics.grid import on_grid
from handful.numerics.ranks import run_lengths
from handful.numerics.tails import tails_beyond

ALTERNATIVES = st.sampled_from(["two-sided", "less", "greater"])
BLOCKS = st.sampled_from([(2,), (3,), (6,), (7,), (3, 4), (2, 2, 3, 1), (1, 5), (4, 2, 3)])
SEEDS = st.integers(0, 10**6)


def all_orders(sizes):
    starts = np.cumsum(sizes) - sizes
    each = [itertools.permutations(range(s, s + k)) for s, k in zip(starts, sizes, strict=True)]
    return np.array([sum(parts, ()) for parts in itertools.product(*each)])


def share(statistics, observed, alternative):
    if alternative == "two-sided":
        return np.mean(
            abs(statistics - statistics.mean()) >= abs(observed - statistics.mean()) - 1e-9
        )
    return np.mean((statistics - observed) * (1 if alternative == "greater" else -1) >= -1e-9)


def some_values(rng, n):
    kinds = [
        rng.normal(size=n),
        100 + rng.integers(0, 3, n) / 10,
        rng.integers(0, 20, n) * 1.0,
        np.cos(rng.integers(0, 8, n) * np.pi / 4 + 0.3),
    ]
    return kinds[rng.integers(4)]


def ties_of(values):
    return run_lengths(np.sort(values))


def pair_up(x, y, sizes=None):
    across, up = on_grid(x), on_grid(y)
    return pair_scaled(across.scaled, up.scaled, sizes, (across.slack, up.slack))


def counted(x, y, alternative="two-sided"):
    pairing = pair_up(np.asarray(x, float), np.asarray(y, float))
    return share_of_products(plan_products(pairing), pairing.tails(alternative))


@given(BLOCKS, SEEDS, ALTERNATIVES)
def test_sums_of_products_match_enumeration(sizes, seed, alternative):
    rng = np.random.default_rng(seed)
    x, y = some_values(rng, sum(sizes)), some_values(rng, sum(sizes))
    sums = y[all_orders(sizes)] @ x
    pairing = pair_up(x, y, sizes)
    plan, tails = plan_products(pairing), pairing.tails(alternative)
    assert share_of_products(plan, tails) == pytest.approx(share(sums, x @ y, alternative))
    least = min(share(sums, extreme, alternative) for extreme in (sums.min(), sums.max()))
    assert pairing.smallest_share(alternative) == pytest.approx(least)


@given(BLOCKS, SEEDS, ALTERNATIVES)
def test_tallies_match_enumeration(sizes, seed, alternative):
    x, y = np.random.default_rng(seed).integers(0, 6, (2, sum(sizes))) * 1.0
    pairing = pair_up(x, y, sizes)
    plan = replace(plan_products(pairing), tallied=True, middle=len(x) // 2)
    expected = share(y[all_orders(sizes)] @ x, x @ y, alternative)
    assert share_of_products(plan, pairing.tails(alternative)) == pytest.approx(expected)


@pytest.mark.parametrize("outlier", [30, 3_000])
def test_lists_and_tallies_agree_past_enumeration(outlier):
    """Ties and an outlier crowd the buckets of the listed join."""
    rng = np.random.default_rng(3)
    pairing = pair_up(
        np.arange(13.0), np.append(rng.permutation(12), outlier)[rng.permutation(13)] * 1.0
    )
    plan, tails = replace(plan_products(pairing), middle=6), pairing.tails("two-sided")
    listed, tallied = (share_of_products(replace(plan, tallied=t), tails) for t in (False, True))
    assert listed == tallied < 1


def test_only_two_of_87_billion_orders_are_perfect():
    x = np.sqrt(np.arange(1.0, 15.0))
    assert counted(x, x**3, "greater") == pytest.approx(1 / math.factorial(14), rel=1e-12)
    assert counted(range(14), range(14)) == pytest.approx(2 / math.factorial(14), rel=1e-12)


def test_two_binary_variables_give_the_hypergeometric_tail():
    x, y = np.repeat([0, 1], 60), np.repeat([0, 1, 0, 1], [50, 10, 15, 45])
    tail = sum(math.comb(55, k) * math.comb(65, 60 - k) for k in range(45, 56))
    assert counted(x, y, "greater") == pytest.approx(tail / math.comb(120, 60), rel=1e-12)


@given(st.integers(2, 7), SEEDS, ALTERNATIVES)
def test_kendall_matches_enumeration(n, seed, alternative):
    rng = np.random.default_rng(seed)
    x, y = (rng.integers(0, rng.choice([3, 6, 1000]), n) for _ in range(2))
    shuffled = y[all_orders((n,))]
    signs = np.sign(shuffled[:, :, None] - shuffled[:, None]) * np.sign(x[:, None] - x)
    scores = signs.sum(axis=(1, 2)) // 2
    tails = tails_beyond(concordance(ties_of(x), y[x.argsort()]), 0, 0.5, alternative)
    found = share_of_concordance(plan_concordance(ties_of(x), ties_of(y)), tails)
    assert found == pytest.approx(share(scores, scores[0], alternative))


def test_kendall_score_of_many_rows():
    x, y = np.random.default_rng(0).integers(0, 40, (2, 300))
    assert (
        concordance(ties_of(x), y[x.argsort()])
        == np.sum(np.sign(x[:, None] - x) * np.sign(y[:, None] - y)) // 2
    )


def test_far_tail_of_kendall_keeps_its_digits():
    # DistinctPermutations of n with at most 2 inversions: 1 + (n - 1) + (n - 2)(n + 1)/2.
    expected = Fraction(1 + 59 + 58 * 61 // 2, math.factorial(60))
    assert at_most_discordant(np.ones(60, int), 2) == pytest.approx(float(expected), rel=1e-10)
    # R: pwilcox(900, 50, 60)
    assert at_most_discordant(np.array([50, 60]), 900) == pytest.approx(
        0.000130098724766781, rel=1e-10
    )


def spans_of(rows, columns, replicates=1):
    cells = np.repeat(np.arange(rows * columns), replicates)
    groups = [cells * 0, cells // columns, cells % columns, cells]
    means = [(g[:, None] == g) / np.bincount(g)[g] for g in groups]
    whole, a, b, both = means
    for projection in (a - whole, b - whole, both - a - b + whole):
        sizes, axes = np.linalg.eigh(projection)
        if sizes.max() > 0.5:
            yield axes[:, sizes > 0.5]


@pytest.mark.parametrize(
    ("layout", "sizes"),
    [
        ((2, 3), (6,)),
        ((2, 2, 2), (8,)),
        ((2, 4), (4, 4)),
        ((2, 4), (8,)),
        ((3, 1), (3,)),
        ((3, 2), (2, 2, 2)),
        ((3, 1, 2), (3, 3)),
        ((3, 3), (3, 3, 3)),
    ],
)
def test_sums_of_squares_match_enumeration(layout, sizes):
    y = np.random.default_rng(1).integers(0, 9, sum(sizes)) * 1.0
    for span in spans_of(*layout):
        orders = distinct_permutations([span], np.zeros(len(y)), sizes)
        limit = np.sum((y @ span) ** 2) - 1e-9
        found = share_of_squares(orders, span @ span.T, y, limit, 1e-9)
        for arrangements in (all_orders(sizes), list_permutations(orders)):
            squares = np.sum((y[arrangements] @ span) ** 2, axis=1)
            expected = np.mean(squares >= limit), np.mean(squares >= squares.max() - 1e-9)
            assert found == pytest.approx(expected)


def test_symmetry_of_a_two_way_layout():
    kinds = [distinct_permutations([span], np.zeros(12), (12,)).kinds for span in spans_of(3, 4)]
    assert kinds == [5_775, 15_400, math.factorial(12) // (6 * 24)]


@pytest.mark.parametrize("levels", [3, 12, 1000])
def test_simulations_approach_the_counts(levels):
    x, y = np.random.default_rng(levels).integers(0, levels, (2, 12))
    for measure in ("pearson", "kendall"):
        options = {"measure": measure, "method": "permutation", "alternative": "greater"}
        exact, drawn = (hf.correlate(x, y, exact=exact, **options) for exact in (True, False))
        assert drawn.pvalue == pytest.approx(exact.pvalue, abs=4 * drawn.simulation_error)
