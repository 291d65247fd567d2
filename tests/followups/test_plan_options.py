"""Unequal groups, dropout, a covariate, equivalence, and designs that families add."""

import itertools
import json
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

import handful as hf
from handful.cli import main
from handful.core import registry
from handful.core.options import Options
from handful.followups.plan.solver import Solver
from handful.resampling import reruns
from handful.resampling.planner import PlannedStudy, PlanRequest
from handful.resampling.simulated_power import SimulatedPlanner


@pytest.mark.parametrize(
    ("design", "options", "power"),
    [
        # R: PowerTOST::power.TOST(logscale = FALSE, theta0, theta1, theta2, CV, n, design)
        ("two-groups", {"margin": 1, "n": 12}, 0.533708886),
        ("two-groups", {"margin": 1, "n": 5}, 0.0687032149),
        ("two-groups", {"margin": (-1, 1.5), "effect": 0.5, "n": 10, "allocation": 2}, 0.7924278),
        ("pairs", {"margin": 1, "effect": 0.2, "n": 9}, 0.656647557),
        # R: the noncentral pt for 12 + 6
        ("two-groups", {"effect": 1.5, "n": 6, "allocation": 2}, 0.804022529),
        ("two-groups", {"effect": 1.5, "n": 6, "allocation": 0.5}, 0.804022529),
    ],
)
def test_power_matches_r(design, options, power):
    assert hf.plan(design, method="t", **options).power == pytest.approx(power, rel=1e-6)


def test_the_size_for_equivalence_matches_r():
    found = hf.plan("two-groups", margin=0.8, effect=0.1, method="t")  # PowerTOST::sampleN.TOST
    assert (found.total_n, found.power) == (60, pytest.approx(0.813572471))
    assert "equivalence within" in found.sentence()


@pytest.mark.parametrize("options", [{}, {"measure": "rank"}])
def test_equivalence_is_what_compare_delivers(options):
    x, y = np.random.default_rng(1).standard_normal((2, 250, 6))
    answers = [hf.compare(a + 0.3, b, margin=1.8, **options) for a, b in zip(x, y, strict=True)]
    delivered = np.mean([answer.conclusion == "equivalent" for answer in answers])
    planned = hf.plan("two-groups", margin=1.8, effect=0.3, n=6, **options).power
    assert planned == pytest.approx(delivered, abs=0.075)


def test_unequal_groups():
    several = hf.plan("groups", effect=[0, 1, 2], n=4, allocation=2, method="f")
    assert (several.sizes, several.power) == ((8, 4, 4), pytest.approx(0.753848027))  # R's pf
    normal = np.random.default_rng(2).standard_normal
    x, y = normal((100_000, 12)) + 1.5, normal((100_000, 4))
    delivered = np.mean(stats.ttest_ind(x, y, axis=1, equal_var=False).pvalue <= 0.05)
    found = hf.plan("two-groups", effect=1.5, n=4, allocation=3, method="welch")
    assert (found.total_n, found.power) == (16, pytest.approx(delivered, abs=0.005))


@pytest.mark.parametrize("method", ["fisher", "barnard", "boschloo"])
def test_unequal_proportions_sum_over_every_table(method):
    asked = {"confidence_level": None, "measure": "difference", "method": method}
    expected = sum(
        stats.binom.pmf([a, b], [10, 5], [0.8, 0.2]).prod()
        for a, b in itertools.product(range(11), range(6))
        if 0 < a + b < 15 and hf.crosstab([[a, 10 - a], [b, 5 - b]], **asked).pvalue <= 0.05
    )
    found = hf.plan("two-proportions", effect=(0.8, 0.2), n=5, allocation=2, method=method)
    assert found.power == pytest.approx(expected)


@pytest.mark.parametrize(("design", "means"), [("two-groups", [1.2, 0]), ("groups", [0, 0.4, 1.4])])
def test_a_covariate_gives_the_power_of_simulated_analyses_of_covariance(design, means):
    n, k = 4, len(means)
    x, noise = np.random.default_rng(3).standard_normal((2, 200_000, k, n))
    y = np.array(means)[:, None] + 0.7 * x + 0.51**0.5 * noise

    def residual(axes):
        u, v = (w - w.mean(axis=axes, keepdims=True) for w in (x, y))
        uu, uv, vv = ((a * b).sum(axis=(1, 2)) for a, b in ((u, u), (u, v), (v, v)))
        return vv - uv**2 / uu

    df = k - 1, k * n - k - 1
    f = (residual((1, 2)) / residual(2) - 1) * df[1] / df[0]
    effect = means[0] if k == 2 else means
    found = hf.plan(design, effect=effect, n=n, covariate_correlation=0.7)
    assert found.power == pytest.approx(np.mean(stats.f.sf(f, *df) <= 0.05), abs=0.004)
    assert "analysis of covariance" in found.sentence()


def test_dropout_enrols_enough_to_leave_the_size_needed():
    found = hf.plan("two-groups", effect=0.5, method="t", dropout=0.2)
    assert (found.n, found.total_n, found.sizes_analysed) == (80, 160, (64, 64))
    for n, remaining in ((80, 64), (79, 63)):
        whole = hf.plan("two-groups", effect=0.5, method="t", n=remaining)
        assert found.power_at(n, 0.5) == whole.power


@pytest.mark.parametrize("n", [3, 7, 8, 12])
@pytest.mark.parametrize("allocation", [1, 6])
def test_the_plan_is_for_the_default_at_its_own_sizes(n, allocation):
    normal = np.random.default_rng(0).standard_normal
    for design in ("two-groups", "groups"):
        found = hf.plan(design, effect=1, n=n, allocation=allocation)
        assert found.method == hf.compare(*map(normal, found.sizes)).method


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        ("two-groups", {"margin": 1, "effect": 1}, "lies within `margin`"),
        ("two-groups", {"margin": (1, 2)}, "enclose 0"),
        ("two-groups", {"margin": 1, "null": 1}, "its own two tests"),
        ("two-groups", {"margin": 1, "width": 1}, "a test alone"),
        ("groups", {"width": 1}, "a test alone"),
        ("two-groups", {"effect": 1, "allocation": (1, 2, 3)}, "each of the 2 groups"),
        ("two-groups", {"effect": 1, "allocation": 0}, "above 0"),
        ("pairs", {"effect": 1, "allocation": 2}, "does not apply"),
        ("pairs", {"effect": 1, "dropout": 20}, "between 0 and 0.95"),
        ("pairs", {"effect": 1, "dropout": 0.5, "n": 3}, "from 4 to"),
        ("two-groups", {"effect": 1, "covariate_correlation": 1}, "between -1 and 1"),
        ("two-groups", {"effect": 1, "covariate_correlation": 0.5, "n": 2, "method": "z"}, "class"),
    ],
)
def test_refusals(design, options, message):
    with pytest.raises(hf.HandfulError, match=message):
        hf.plan(design, **options)


def test_a_design_s_own_options_are_flags(capsys):
    words = "plan two-groups --effect 1 --allocation 2 --covariate-correlation 0.6 --json"
    assert main(words.split()) == 0
    found = json.loads(capsys.readouterr().out)
    expected = hf.plan("two-groups", effect=1, allocation=2, covariate_correlation=0.6)
    assert (found["sizes"], found["covariate_correlation"]) == (list(expected.sizes), 0.6)


@dataclass
class _Shifted:
    size: int
    mean: float

    def draw(self, generator, count):
        return (generator.normal(self.mean, 1, (count, self.size)),)

    def design(self, arrays):
        return reruns.blank_design((self.size,)).with_samples(arrays)


class _BySimulation(SimulatedPlanner):
    def question(self, n):
        return self.request.pose(registry.verb("estimate"), reruns.blank_design((n,)), ("mean",), 0)

    def textbook_power(self, n, effect):
        return stats.norm.cdf(effect * n**0.5 - 1.96)

    def data(self, n, effect):
        return _Shifted(n, effect)


def test_a_new_design_needs_only_its_data_and_a_rough_formula():
    study = PlannedStudy(
        subject="a toy", effect_name="shift", assumes="", effect=1.0, limits=(-99, 99)
    )
    planner = _BySimulation(PlanRequest("toy", 1.0, None, "t", Options()), study)
    found = Solver(planner, None).solve(None, None, None)
    assert (found.n, found.power) == (10, pytest.approx(0.8031, abs=0.01))  # R: power.t.test
    assert str(found).startswith("Plan for a toy")


@pytest.mark.parametrize("design", registry.entries("planners"))
def test_a_plan_can_be_pickled(design):
    needed = {"rate": {"null": 1}, "two-rates": {"baseline": 1}}.get(design, {})
    found = hf.plan(design, n=12, **needed)
    again = pickle.loads(pickle.dumps(found))
    assert again.power_at(12, found.effect) == pytest.approx(found.power)


def test_a_smaller_study_stands_in_for_one_too_large_to_simulate():
    planned = {"effect": 0.1, "n": 300}
    welch = hf.plan("groups", method="welch", **planned)
    noncentrality, df = 900 * 0.1**2, (2, 897)
    classical = stats.ncf.sf(stats.f.ppf(0.95, *df), *df, noncentrality)
    assert (welch.computation, welch.power) == ("simulated", pytest.approx(classical, abs=0.01))
