"""Repeated measures with gaps, by generalised least squares."""

from dataclasses import replace

import numpy as np
import pytest

import handful as hf
from handful.families.means.factorial.gls import Generalised

SUBJECT, TIME = np.indices((10, 4)).reshape(2, -1)
STAYED = (SUBJECT < 8) | (TIME < 3)


def walks(count):
    return np.random.default_rng(3).normal(size=(count, 10, 4)).cumsum(axis=-1)


def ask(y, kept=STAYED, formula="y ~ group * time", **options):
    columns = {"y": y.ravel(), "group": SUBJECT // 5, "time": TIME, "id": SUBJECT}
    return hf.compare(formula, data={k: v[kept] for k, v in columns.items()}, pair="id", **options)


def test_only_gaps_change_the_default():
    assert ask(walks(1)).method == "gls"
    assert ask(walks(1), TIME >= 0).method == "greenhouse-geisser"


@pytest.mark.parametrize("formula", ["y ~ group * time", "y ~ time * group"])
def test_complete_data_give_welch_and_paired_t(formula):
    ours, plain = (ask(walks(1), TIME >= 0, formula, method=m) for m in ("gls", "anova-type"))
    for field in ("terms", "parts"):
        found, expected = ([r.pvalue for r in getattr(a, field).values()] for a in (ours, plain))
        assert found == pytest.approx(expected)


def test_dropout_that_follows_earlier_values_leaves_no_bias():
    y = walks(1000)
    y[:, 5:] = np.take_along_axis(y[:, 5:], y[:, 5:, 2:3].argsort(axis=1), axis=1)
    design = replace(ask(y[0]).question.design, values=y.reshape(1000, -1)[:, STAYED])
    last = Generalised(design).differences().value[:, -1]
    assert y[:, 5:8, 3].mean() - y[:, :5, 3].mean() < -0.8
    assert abs(last.mean()) < 0.15
    assert last[7] == pytest.approx(ask(y[7]).parts.at(3).estimate)


def test_units_and_origin_change_nothing():
    plain, moved = ask(walks(1)), ask(1e6 + 0.01 * walks(1))
    assert moved.pvalue == pytest.approx(plain.pvalue, rel=1e-5)


def test_a_perfect_fit_is_refused():
    with pytest.raises(hf.HandfulError):
        ask(1.0 * TIME + SUBJECT // 5)
