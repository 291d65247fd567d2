"""Each search of `invert_test`, on p-values whose interval is known."""

import math
from functools import partial

import pytest
from scipy import stats

from handful.core.options import Options
from handful.resampling.permutation.inversion import (
    bisect,
    interpolate,
    interpolate_past_gaps,
    invert_test,
)

SEARCHES = [partial(bisect, 7), partial(interpolate, 10**12, 2.0, 1e-8)]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("alternative", "pvalue", "expected"),
    [
        ("two-sided", lambda at: 2 * stats.norm.sf(abs(at - 3) / 2), (-0.919928, 6.919928)),
        ("greater", stats.norm(3, 2).cdf, (-0.289707, math.inf)),
        ("less", stats.norm(3, 2).sf, (-math.inf, 6.289707)),
        ("two-sided", lambda at: 0.1, (-math.inf, math.inf)),
    ],
)
def test_a_z_test_gives_the_z_interval(search, alternative, pvalue, expected):
    ends = invert_test(pvalue, search, Options(alternative=alternative), [1, 50], estimate=3)
    assert ends == pytest.approx(expected, abs=1e-6)


def with_a_gap(at):
    """Rejects beyond 2, except from 2.9 to 3."""
    return 1.0 if abs(at) < 2 else 0.05 if abs(at) < 2.9 else 0.06 if abs(at) < 3 else 0.0


@pytest.mark.parametrize(("search", "end"), [(interpolate, 2), (interpolate_past_gaps, 3)])
def test_values_kept_beyond_a_gap_can_be_included(search, end):
    ends = invert_test(with_a_gap, partial(search, 100, 0.8, 1e-8), Options(), [50])
    assert ends == pytest.approx((-end, end))


def test_a_null_that_is_kept_lies_inside():
    ends = invert_test(with_a_gap, partial(bisect, 7), Options(), [2.1, 50], null=2.95)
    assert ends == (-2, 3)
