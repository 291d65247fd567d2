"""Analyses of variance, for independent groups and for blocks, along the last axis."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from handful.core.method import Inference
from handful.core.types import Floats, Numbers
from handful.data.designs import Blocks, Groups, Summaries
from handful.families.means.formulas.effect_sizes import hedges_factor
from handful.families.means.groups import blocked
from handful.families.means.groups.blocked import laid_out
from handful.families.means.groups.pairwise import sides
from handful.families.means.samples.samples import moments_of
from handful.families.means.sizes import lopsided_pairs
from handful.numerics import oneway, simultaneous
from handful.numerics.adjustment import DUNNETT, GAMES_HOWELL, SIDAK, T3, TUKEY, Adjustment
from handful.numerics.means import Estimate, Moments, pooled_variance, welch_difference
from handful.numerics.simultaneous import MaxT

_MAX_MODULUS = Adjustment("max-t", "the studentized maximum modulus", ("Sidak 1967",))

# Where there is no variance to divide by, the numbers are left undefined for the caller.
_quietly = np.errstate(divide="ignore", invalid="ignore")

EffectSizes: TypeAlias = tuple[dict[str, float], list[dict[str, float]]]


class VarianceAnalysis(NamedTuple):
    """An overall test, and the differences within each pair along the last axis."""

    overall: Inference | None
    rules: tuple[Adjustment, ...]
    """Its own ways to adjust the pairs, the default first."""
    differences: Callable[[Adjustment], Estimate]
    max_t: Callable[[Adjustment, bool], MaxT]
    """The joint distribution of the differences' t statistics, two-sided or not."""
    effects: Callable[[], EffectSizes]
    """For one data set: overall, and for each pair."""
    pair_test: str = "t test"
    epsilon: Numbers = None
    procedure: tuple[str, ...] = ()


Analyse: TypeAlias = Callable[[Any], VarianceAnalysis]


def classical(design: Groups | Summaries) -> VarianceAnalysis:
    return _independent(design, oneway.classical_f, _pooled_rule(design))


def welch(design: Groups | Summaries) -> VarianceAnalysis:
    return _independent(design, oneway.welch_anova, GAMES_HOWELL if design.control is None else T3)


def brown_forsythe(design: Groups | Summaries) -> VarianceAnalysis:
    return _independent(design, oneway.brown_forsythe, T3)


@_quietly
def hsu_scheffe(design: Groups | Summaries) -> VarianceAnalysis:
    """No overall F holds its level beside a tiny group, so the pairs stand alone."""
    _, x, y = _moments(design)
    value, error, df = welch_difference(x, y)
    df = np.where(lopsided_pairs(design), np.minimum(x.n, y.n) - 1, df)
    return brown_forsythe(design)._replace(
        overall=None, rules=(T3, GAMES_HOWELL), differences=lambda _: Estimate(value, error, df)
    )


@_quietly
def _independent(
    design: Groups | Summaries, test: Callable[[Moments], Inference], default: Adjustment
) -> VarianceAnalysis:
    groups, x, y = _moments(design)
    pooled = (TUKEY, DUNNETT)
    rules = (default, *pooled, GAMES_HOWELL, T3)

    @_quietly
    def differences(rule: Adjustment) -> Estimate:
        if (rule if rule in rules else default) not in pooled:
            return welch_difference(x, y)
        df = groups.n.sum() - len(groups.n)
        variances = np.multiply.outer(oneway.within_squares(groups) / df, 1 / x.n + 1 / y.n)
        return Estimate(x.mean - y.mean, np.sqrt(variances), df)

    return VarianceAnalysis(
        test(groups),
        rules,
        differences,
        partial(_max_t, design, groups.n),
        partial(_oneway_effects, groups, x, y),
        "t test with the pooled SD" if default in pooled else "Welch's t test",
    )


def _pooled_rule(design: Groups | Summaries) -> Adjustment:
    return TUKEY if design.control is None else DUNNETT


def _max_t(design: Groups | Summaries, sizes: Floats, rule: Adjustment, two_sided: bool) -> MaxT:
    if rule in (T3, _MAX_MODULUS):
        return simultaneous.maximum_modulus(len(design.contrasts), two_sided)
    if rule in (TUKEY, GAMES_HOWELL) or design.control is None:
        return simultaneous.studentized_range(len(sizes))
    first, second = (sizes[side] for side in sides(design))
    return simultaneous.many_to_one(tuple(sorted(first / (first + second))), two_sided)


@_quietly
def additive(design: Blocks) -> VarianceAnalysis:
    values, layout = laid_out(design)
    fit, (first, second) = blocked.fit_additive(values, layout), sides(design)
    loadings = fit.loadings[first] - fit.loadings[second]
    lengths = np.linalg.norm(loadings, axis=-1)  # the standard errors, were the residual SD 1
    errors = np.multiply.outer(np.sqrt(fit.residual / fit.df), lengths)
    differences = Estimate(fit.effects[..., first] - fit.effects[..., second], errors, fit.df)

    def max_t(rule: Adjustment, two_sided: bool) -> MaxT:
        if design.control is None:
            tabulated = np.ptp(lengths) < 1e-9 * lengths[0]
        else:
            tabulated = layout.proportional or rule is TUKEY
        if tabulated:
            return _max_t(design, layout.counts.sum(axis=0).astype(float), rule, two_sided)
        return simultaneous.correlated(loadings, two_sided)

    rules = (_pooled_rule(design), TUKEY, DUNNETT)
    effects = partial(_blocked_effects, fit, differences)
    return VarianceAnalysis(fit.f_test(), rules, lambda _: differences, max_t, effects)


@_quietly
def greenhouse_geisser(design: Blocks) -> VarianceAnalysis:
    """Each block counts once for each group, and a pair uses the blocks that hold both."""
    values, layout = laid_out(design)
    means, cells = blocked.cell_means(values, layout)
    fit, (first, second) = blocked.fit_additive(means, cells), sides(design)
    epsilon = blocked.sphericity(fit, cells)
    differences = blocked.paired_differences(means, cells, fit, first, second)
    name, procedure = design.block_name, []
    if (layout.counts > 1).any():
        procedure.append(f"Values of one group within one {name} were first averaged.")
    if not layout.counts.all():
        procedure.append(
            f"As not every {name} had every group, F came from the additive model for all the "
            f"observed values and epsilon from its residuals, and a pair used each {name} that "
            "had both of its groups."
        )
    return VarianceAnalysis(
        fit.f_test(epsilon),
        (SIDAK, TUKEY, DUNNETT, _MAX_MODULUS),
        lambda _: differences,
        partial(_max_t, design, np.ones(layout.n_groups)),
        partial(_blocked_effects, fit, differences),
        "paired t test",
        epsilon,
        tuple(procedure),
    )


def _moments(design: Groups | Summaries) -> tuple[Moments, Moments, Moments]:
    """Of every group, of the first of each pair, and of the second."""
    each = [m if m.n > 1 else m._replace(variance=0.0 * m.mean) for m in moments_of(design)]
    groups = oneway.side_by_side(each)
    x, y = (Moments(*[field.take(side, -1) for field in groups]) for side in sides(design))
    return groups, x, y


def _blocked_effects(fit: blocked.Additive, differences: Estimate) -> EffectSizes:
    sd = math.sqrt(fit.residual / fit.df) if fit.residual else None
    each = [{"cohen_d_within": d / sd} if sd else {} for d in differences.value.tolist()]
    total = fit.between + fit.residual
    return {"partial_eta_squared": float(fit.between / total)} if total else {}, each


@_quietly
def _oneway_effects(groups: Moments, x: Moments, y: Moments) -> EffectSizes:
    between, within = float(oneway.between_squares(groups)), float(oneway.within_squares(groups))
    k, df = len(groups.n), float(groups.n.sum()) - len(groups.n)
    sizes = {"eta_squared": between / (between + within)} if between + within else {}
    if within:
        unbiased = (between - (k - 1) * within / df) / (between + within + within / df)
        sizes |= {"omega_squared": max(unbiased, 0.0), "cohen_f": math.sqrt(between / within)}
    ds = (x.mean - y.mean) / np.sqrt(pooled_variance(x, y))
    pairs = zip(ds.tolist(), (x.n + y.n - 2).tolist(), strict=True)
    return sizes, [_standardized(d, df) for d, df in pairs]


def _standardized(d: float, df: float) -> dict[str, float]:
    if not math.isfinite(d):
        return {}
    return {"cohen_d": d, "hedges_g": d * hedges_factor(df)} if df > 1 else {"cohen_d": d}
