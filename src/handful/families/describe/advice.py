"""Which method suits samples of this size and shape.

This is advice to a reader. No verb changes its method because of how the data look.
"""

import math
from collections.abc import Mapping

import numpy as np

from handful.core.types import Floats
from handful.families.describe.frequencies import distinct_values
from handful.families.describe.result import Profile
from handful.numerics import shape
from handful.numerics.means import moments, skewness

_LOGS_CLEARLY_BETTER = 2.0  # in log likelihood
_STRAY = 0.01  # Tukey's fences flag a value in a quarter of small normal samples; Grubbs's does not
_FEW_LEVELS = 7


def advise(groups: Mapping[str, Profile]) -> tuple[str, ...]:
    profiles = list(groups.values())
    if max(p.n for p in profiles) < 2:
        return ("Single values show nothing about variation. Collect more before any inference.",)
    levels = distinct_values([p.values for p in profiles])
    if len(levels) == 2 and set(levels) == {0, 1}:
        return advise_on_categories(2, len(groups))
    if not any(p.sd for p in profiles):
        where = " within groups" if len(groups) > 1 else ""
        return (
            f"The values do not vary{where}, so no t test or "
            "interval exists. Check that they were recorded finely enough.",
        )
    if found := _on_logs(profiles):
        found = _on_strays(profiles, logs=True) or found  # one slipped decimal also favours logs
    else:
        found = (*_on_skew(profiles), *_on_strays(profiles, logs=False))
    verb = "estimate" if len(groups) == 1 else "compare"
    plain = f"Nothing here speaks against means: the default method of `{verb}` suits these data."
    found = (*found, *_on_ties(profiles, levels)) or (plain,)
    return (*found, *_on_spreads(groups), *_on_size([p.n for p in profiles]))


def advise_on_categories(levels: int, groups: int) -> tuple[str, ...]:
    if groups > 1:
        return ("The outcome is a category: use `crosstab`, which is exact for small counts.",)
    which = ", naming one as `success`" if levels > 2 else ""
    return (f"These are categories: use `proportion` for an exact interval{which}.",)


def _on_logs(profiles: list[Profile]) -> tuple[str, ...]:
    low, high = min(p.minimum for p in profiles), max(p.maximum for p in profiles)
    if low <= 0 or high < 2 * low:
        return ()
    if shape.log_advantage([p.values for p in profiles]) < _LOGS_CLEARLY_BETTER:
        return ()
    if len(profiles) == 1:
        return (
            "The values are skewed to the right, and their logs are closer to normal. For a "
            'typical value take logs: `estimate` with the measure "geometric-mean". If totals '
            "matter keep the mean, but expect its interval to fall short on the high side.",
        )
    return (
        "Larger values vary more, which taking logs evens out. Use `compare` with the measure "
        '"ratio"; the answer is then a ratio of geometric means.',
    )


def _on_strays(profiles: list[Profile], logs: bool) -> tuple[str, ...]:
    measure = "median" if len(profiles) == 1 else "rank"
    for profile in (p for p in profiles if p.outliers and p.n > 3):
        row, value = profile.outliers[0]
        n, mean, variance = moments(np.log(profile.values) if logs else profile.values)
        distance = (math.log(value) if logs else value) - mean
        if variance and shape.grubbs_pvalue(distance / variance**0.5, n) < _STRAY / len(profiles):
            return (
                f"Row {row} lies further out than normal data would. Check it against the records, "
                f'but remove it only if it is a mistake; the measure "{measure}" is little moved '
                "by it.",
            )
    return ()


def _on_skew(profiles: list[Profile]) -> tuple[str, ...]:
    scores: list[Floats] = [shape.scores(p.values) for p in profiles if p.skewness is not None]
    if not scores:
        return ()
    pooled = np.concatenate(scores)
    skew = float(skewness(pooled))
    if abs(skew) < max(1.0, 2 * math.sqrt(6 / len(pooled))):
        return ()
    rest = np.delete(pooled, np.abs(pooled).argmax())
    if not moments(rest).variance or skewness(rest) * np.sign(skew) < 0.5:
        return ()  # it was the work of one value
    measure = "median" if len(profiles) == 1 else "rank"
    return (
        f"The values are skewed to the {'right' if skew > 0 else 'left'}, so intervals for means "
        f'miss more often than they claim. Unless totals matter, use the measure "{measure}".',
    )


def _on_ties(profiles: list[Profile], levels: Floats) -> tuple[str, ...]:
    if len(levels) > _FEW_LEVELS or sum(p.n for p in profiles) < 3 * len(levels):
        return ()
    remedy = (
        "report the frequencies, or a share with `proportion`"
        if len(profiles) == 1
        else 'use `compare` with the measure "rank", which stays exact with ties'
    )
    return (f"Only {len(levels)} different values occur. If they are ratings, {remedy}.",)


def _on_spreads(groups: Mapping[str, Profile]) -> tuple[str, ...]:
    sds = {name: p.sd for name, p in groups.items() if p.sd is not None and p.n > 3}
    if len(sds) < 2 or max(sds.values()) <= 3 * min(sds.values()):
        return ()
    return (
        f'"{max(sds, key=sds.__getitem__)}" has over three times the SD of '
        f'"{min(sds, key=sds.__getitem__)}". The method "welch" allows for that; methods '
        "that pool the variances or permute the values do not.",
    )


def _on_size(sizes: list[int]) -> tuple[str, ...]:
    if len(sizes) == 1 and sizes[0] < 6:
        return (
            f"{sizes[0]} values cannot show a shape, and below 6 there is no 95% interval for a "
            "median. An interval for the mean rests on what you know of such measurements.",
        )
    if len(sizes) == 1:
        return ()
    if min(sizes) < 2:
        return ('A group of one has no SD, so compare by the method "permutation".',)
    first, second = sorted(sizes)[:2]
    if first < 4 and (least := (1 + (first == second)) / math.comb(first + second, first)) > 0.05:
        return (
            f"With {first} and {second} values, no permutation or rank test can give p below "
            f"{least:.2g}. Only methods that assume normal data can; 4 in each group would do.",
        )
    return ()
