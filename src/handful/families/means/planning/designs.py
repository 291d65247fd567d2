"""The designs of `plan` for a measured outcome, each with its own options."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import check_count, check_number, check_several
from handful.families.means.planning.samples import Means, SeveralGroups
from handful.families.means.planning.spread import Spread, spread_of
from handful.models.equivalence import margin_of
from handful.resampling.planner import (
    PlannedStudy,
    Planner,
    PlanRequest,
    check_allocation,
    check_between,
)

MAX_GROUPS = 20

_WORDS = {
    "one-sample": ("one sample", "true mean", "values", "values"),
    "pairs": ("pairs", "true mean difference", "pairs", "differences"),
    "two-groups": ("two groups", "true difference in means", "", "values with equal variances"),
}


def two_groups(
    request: PlanRequest,
    *,
    sd: float | None = None,
    pilot: Any = None,
    assurance: float | None = None,
    null: float | None = None,
    margin: float | Sequence[float] | None = None,
    allocation: float | Sequence[float] | None = None,
    covariate_correlation: float | None = None,
) -> Planner:
    """the difference in means, in SDs unless `sd` or `pilot` is given

    Args:
        sd: The SD of the values; for pairs, of the differences.
        pilot: Earlier values, their summary, several of those, or a result. Their SD is used, with
            an allowance for its uncertainty.
        assurance: The chance wanted that a mean's interval is no wider than `width`. Left out, the
            SD is supposed to turn out as planned; with a `pilot` it is 0.8.
        null: The value to test against: 0, or 0.5 for a proportion.
        margin: Plan to show equivalence: that the difference in means lies within this of 0, or
            between two limits. `effect` is then the true difference, 0 unless you say.
        allocation: For unequal groups, their relative sizes. One number, such as 2, is the first
            (treated) group's size beside each other's. `n` is the smallest group.
        covariate_correlation: The outcome's correlation with a covariate, such as its own baseline
            value, for which the analysis will adjust (ANCOVA).
    """
    spread = spread_of(request.design, sd, pilot, covariate_correlation)
    return _means(request, spread, assurance, null, margin, check_allocation(allocation, 2))


def pairs(
    request: PlanRequest,
    *,
    sd: float | None = None,
    pilot: Any = None,
    assurance: float | None = None,
    null: float | None = None,
    margin: float | Sequence[float] | None = None,
) -> Planner:
    """the mean difference, likewise"""
    return _means(request, spread_of(request.design, sd, pilot), assurance, null, margin)


def one_sample(
    request: PlanRequest,
    *,
    sd: float | None = None,
    pilot: Any = None,
    assurance: float | None = None,
    null: float | None = None,
) -> Planner:
    """the mean, likewise"""
    return _means(request, spread_of(request.design, sd, pilot), assurance, null, None)


def several_groups(
    request: PlanRequest,
    *,
    sd: float | None = None,
    pilot: Any = None,
    groups: int | None = None,
    allocation: float | Sequence[float] | None = None,
    covariate_correlation: float | None = None,
) -> Planner:
    """the true means, or their SD (Cohen's f)

    Args:
        groups: For "groups", how many: 3 unless you say.
    """
    count = 3 if groups is None else check_count("groups", groups, 3, MAX_GROUPS)
    pattern, effect = np.arange(float(count)), None
    if request.effect is not None:
        given = check_several("effect", request.effect, check_number, MAX_GROUPS)
        if len(given) == 1:
            effect = check_between("effect", given[0], 0, math.inf, ends=True)
        elif len(given) < 3 or len(given) != (groups or len(given)):
            raise HandfulError(
                "`effect` is one number (the SD of the true means), or a mean for each of three "
                f"or more `groups`; got {len(given)} means."
            )
        else:
            effect = float(np.std(np.array(given) - given[0]))
            pattern = np.array(given) - given[0] if effect else np.arange(float(len(given)))
    spread = spread_of(request.design, sd, pilot, covariate_correlation)
    study = PlannedStudy(
        subject=f"{len(pattern)} groups",
        effect_name="SD of the true means",
        article="an",
        assumes="independent, normal values with equal variances",
        effect=effect,
        limits=(0.0, 1e4 * spread.sd),
        null=None,
        allocation=check_allocation(allocation, len(pattern)),
    )
    pattern = (pattern - pattern.mean()) / pattern.std()
    return SeveralGroups(*_with_spread(request, study, spread, "f"), spread, pattern)


def _means(
    request: PlanRequest,
    spread: Spread,
    assurance: float | None,
    null: float | None,
    margin: float | Sequence[float] | None,
    allocation: tuple[float, ...] = (1.0,),
) -> Means:
    subject, effect_name, counted, normal = _WORDS[request.design]
    effect = None if request.effect is None else check_number("effect", request.effect)
    if assurance is not None:
        assurance = check_between("assurance", assurance, 0, 1)
        if margin is not None or request.options.alternative != "two-sided":
            raise HandfulError("A one-sided interval has no width. Leave out `assurance`.")
    if margin is not None and (null is not None or request.options.alternative != "two-sided"):
        raise HandfulError(
            "`margin` sets its own two tests, so leave out `null` and `alternative`. For "
            'non-inferiority, give the margin as `null` with `alternative` as "greater" or "less".'
        )
    null = 0.0 if null is None else check_number("null", null)
    study = PlannedStudy(
        subject=subject,
        effect_name=effect_name,
        assumes=f"independent, normal {normal}",
        effect=effect if margin is None else effect or 0.0,
        limits=(null - 1e6 * spread.sd, null + 1e6 * spread.sd),
        null=null,
        counted=counted,
        allocation=allocation,
        assurance=0.8 if assurance is None and spread.df and margin is None else assurance,
        margin=None if margin is None else margin_of(margin),
    )
    planner = Means(*_with_spread(request, study, spread, "t"), spread)
    if planner.method_name == "z":
        if spread.df is not None:
            raise HandfulError('A z test needs a known `sd`. With a `pilot`, give `method` as "t".')
        if assurance is not None:
            raise HandfulError("The width of a z interval does not vary. Leave out `assurance`.")
    return planner


def _with_spread(
    request: PlanRequest, study: PlannedStudy, spread: Spread, classical: str
) -> tuple[PlanRequest, PlannedStudy]:
    study = replace(
        study,
        scale=spread.sd,
        unit=spread.unit,
        suppositions=spread.suppositions,
        pilot_df=spread.df,
    )
    if spread.correlation is None:
        return request, study
    if request.method not in (None, classical) or request.measure not in (None, "mean"):
        raise HandfulError(
            "With `covariate_correlation` the plan is for the classical analysis of covariance. "
            "Leave out `method` and `measure`."
        )
    assumes = f"{study.assumes}, groups formed at random, and a normal covariate with one slope"
    adjusted = replace(study, assumes=assumes, method_title="analysis of covariance")
    return replace(request, method=classical), adjusted
