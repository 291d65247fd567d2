import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import handful as hf
from handful.families.describe import frequencies
from handful.numerics import shape

samples = st.builds(
    lambda whole, places, offset: np.sort(np.array(whole) / 10**places + offset),
    st.lists(st.integers(-999, 999), min_size=2, max_size=60, unique=True),
    st.integers(0, 4),
    st.sampled_from([0, 0, 100, 1e9]),
)


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 50, 3000])
def test_shape_statistics_match_scipy(n):
    values = np.sort(np.random.default_rng(n).exponential(size=n))
    scores = shape.scores(values)
    assert shape.shapiro_wilk(scores) == pytest.approx(tuple(stats.shapiro(values)), rel=1e-6)
    assert shape.excess_kurtosis(scores) == pytest.approx(stats.kurtosis(values))
    found = hf.describe(values)
    quartiles = found.lower_quartile, found.median, found.upper_quartile
    assert quartiles == pytest.approx(np.quantile(values, [0.25, 0.5, 0.75]))


def test_grubbs_matches_the_published_critical_value():
    assert shape.grubbs_pvalue(2.290, 10) == pytest.approx(0.05, abs=2e-4)  # two-sided 5%


def test_a_value_on_the_fence_is_inside_it():
    assert shape.beyond_fences(np.array([0.6, 0.61]), 0.1, 0.3).tolist() == [False, True]


@given(samples, st.integers(1, 12))
def test_classes_hold_every_value_once(values, classes):
    low, high = values[0], values[-1]
    for edges in (
        frequencies.round_edges(low, high, len(values)),
        frequencies.equal_edges(low, high, classes),
    ):
        assert edges[0] <= low and high <= edges[-1] and len(edges) < 16
        assert frequencies.class_counts(values, edges).sum() == len(values)


def test_a_typed_value_on_an_edge_starts_its_class():
    edges = frequencies.equal_edges(0.1, 0.5, 4)
    counts = frequencies.class_counts(np.array([0.1, 0.2, 0.7 - 0.4, 0.4, 0.5]), edges)
    assert counts.tolist() == [1, 1, 1, 2]


@given(samples)
def test_stems_read_back_as_the_values(values):
    exponent, stems, (all_leaves,) = frequencies.stems([values])
    lines = list(zip(stems, all_leaves, strict=True))
    read = [int(stem + leaf) * 10.0**exponent for stem, leaves in lines for leaf in leaves]
    assert read == pytest.approx(values, abs=0.51 * 10.0**exponent, rel=1e-15)
    assert len(lines) <= 23
