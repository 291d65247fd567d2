"""The follow-ups that a design asks for, and the allowance for their number."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from handful.core.options import Options
from handful.core.result import Finding
from handful.data.labels import grouped
from handful.families.means.factorial.design import Comparison, Factorial
from handful.families.means.groups.pairwise import chosen_rule
from handful.numerics import simultaneous
from handful.numerics.adjustment import (
    DUNNETT,
    SIDAK,
    TUKEY,
    UNADJUSTED,
    Adjustment,
    check_rule,
    t_comparisons,
)
from handful.numerics.means import Estimate


def subject_of(design: Factorial) -> str:
    """As in "Comparisons of genotype within each day"."""
    factors = design.layout.factors
    factor = factors[design.compared]
    by = " and ".join(factors[at].name for at in design.strata)
    control = "" if design.control is None else factor.levels[design.control]
    against = control and f" with {'level ' if control.isdigit() else ''}{control}"
    return f"Comparisons of {factor.name}{against}" + (f" within each {by}" if by else "")


def rule_for(design: Factorial, options: Options, pooled: bool) -> Adjustment:
    """Tukey's and Dunnett's methods are exact only where one error serves every comparison."""
    joint = TUKEY if design.control is None else DUNNETT
    several = design.layout.shape[design.compared] > 2
    rule = chosen_rule(
        options, *((joint, SIDAK) if pooled and several else (SIDAK, joint)), TUKEY, DUNNETT
    )
    check_rule(rule, design.layout.factors[design.compared].levels, design.control, options)
    return rule


def t_tests(
    design: Factorial, differences: Estimate, rule: Adjustment, options: Options
) -> list[Finding]:
    """All the comparisons are one family. One that the data do not determine is left blank."""
    found = [Finding()] * len(design.comparisons)
    if known := np.flatnonzero(~np.isnan(differences.value)).tolist():
        kept = [design.comparisons[at] for at in known]
        rule = rule if len(known) > 1 else UNADJUSTED
        estimates = Estimate(*(np.nan_to_num(part[known]) for part in differences))
        tests = t_comparisons(estimates, rule, options, partial(_max_t, design, kept, rule))
        for at, test in zip(known, tests, strict=True):
            found[at] = test
    return found


def _max_t(
    design: Factorial, comparisons: Sequence[Comparison], rule: Adjustment, two_sided: bool
) -> simultaneous.MaxT:
    """The strata count as independent, which is exact for cells and otherwise cautious."""
    layout, strata = design.layout, grouped((tuple(c.at.values()), c) for c in comparisons)

    def family(own: list[Comparison]) -> simultaneous.MaxT:
        if rule is TUKEY:
            levels = {level for each in own for level in (each.first, each.second)}
            return simultaneous.studentized_range(len(levels))
        directions = layout.independent.directions(layout.rows(each.weights for each in own))
        return simultaneous.of_covariance(directions @ directions.T, two_sided)

    return simultaneous.independent([family(own) for own in strata.values()])
