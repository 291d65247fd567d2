"""What the sizes of the groups say about which default holds its level.

The limits come from simulation: within them a test errs at most about 7.5% of the time at the 5%
level, when the smaller groups have twice the SD of the larger.
"""

from handful.data.designs import Groups, Summaries
from handful.numerics import oneway


def lopsided_pairs(design: Groups | Summaries) -> list[bool]:
    """For each comparison, whether it sets a tiny group beside a much larger one."""
    sizes = design.sizes
    return [oneway.is_lopsided(sizes[i], sizes[j], len(sizes) > 2) for i, j in design.contrasts]


def suits_welch_df(design: Groups | Summaries) -> bool:
    return not any(lopsided_pairs(design))


def suits_pooling(design: Groups | Summaries) -> bool:
    return oneway.suits_pooling(design.sizes)


def suits_welch_anova(design: Groups | Summaries) -> bool:
    return oneway.suits_welch_anova(design.sizes) and suits_welch_df(design)


def suits_permuted_ranks(design: Groups | Summaries) -> bool:
    """Past this, permuting each pair takes many seconds, and the normal approximation is close."""
    sizes = design.sizes
    if min(sizes) >= 10 and len(design.contrasts) > 500:
        return False
    return min(sizes) < 30 or sum(sizes[i] + sizes[j] for i, j in design.contrasts) < 20_000
