"""Permutation tests for a screen: all outcomes together, or a few of them one at a time."""

from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Booleans
from handful.families.screening.adjusting import ScreenOptions
from handful.families.screening.design import Outcomes
from handful.families.screening.memberships import Memberships
from handful.families.screening.permutation import Tests, mean_difference_tests
from handful.numerics.cost import budget, shared_budget
from handful.resampling.permutation.shift import mean_test

_FEW_OUTCOMES = 30
_WILD = 1e6


def permutation_tests(design: Outcomes, options: ScreenOptions, memberships: Memberships) -> Tests:
    """What is too much to list can still be counted for one outcome, as `compare` counts it."""
    singly = options.adjust != "max-t" and options.exact is not False
    if singly and options.exact and not memberships.cost().within(budget(True)):
        # Only the estimates are kept.
        memberships = replace(memberships, options=replace(options, exact=False, n_resamples=1))
    tests = mean_difference_tests(design, memberships)
    if singly:
        few = options.exact or (len(design.names) <= _FEW_OUTCOMES and not options.n_resamples)
        wanted = np.where(tests.counted, _has_wild_value(design) & ~np.isnan(tests.pvalue), few)
        _count_singly(design, np.flatnonzero(wanted).tolist(), options, tests)
    return tests


def _has_wild_value(design: Outcomes) -> Booleans:
    """Beside one, the sums of a whole table are too coarse to tell the other values apart."""
    ordered = np.sort(np.concatenate(design.compared), axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    places = np.array([0 * last, (last + 2) // 4, last - (last + 2) // 4, last])
    least, lower, upper, most = np.take_along_axis(ordered, places, axis=0)
    return np.asarray((upper > lower) & (most - least > _WILD * (upper - lower)))


def _count_singly(
    design: Outcomes, places: list[int], options: ScreenOptions, tests: Tests
) -> None:
    """Replace each of these answers whose count fits an equal share of the budget."""
    counting = replace(options, exact=True, n_resamples=None)
    with shared_budget(options.exact, len(places)):
        for place in places:
            try:
                found = mean_test(design.alone(place), counting)
            except HandfulError as error:
                if options.exact:
                    raise HandfulError(f'For "{design.names[place]}" alone: {error}') from None
                continue
            tests.pvalue[place], tests.counted[place] = found.pvalue, True
            tests.estimate[place] = found.estimate
            tests.smallest_pvalue[place] = found.smallest_pvalue
            if found.interval is not None:
                tests.low[place], tests.high[place] = found.interval
