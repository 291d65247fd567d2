"""What every simulation shares: the split into chunks and the p-value."""

import math

from handful.core.errors import HandfulError
from handful.numerics.cost import CEILING, Cost
from handful.numerics.work import split

MIN_RESAMPLES = 9_999
"""The default where draws are dear."""
MAX_VALUES_RESAMPLED = 2_000_000_000

_STEPS_PER_CHUNK = 1_000_000
_SECONDS_PER_STEP = 4e-9


def default_resamples(steps_per_draw: float) -> int:
    """As many draws as stay quick."""
    return 99_999 if steps_per_draw <= 400 else MIN_RESAMPLES


def check_work(n_resamples: int, values_each: int) -> None:
    if n_resamples * values_each > MAX_VALUES_RESAMPLED:
        raise HandfulError(
            f"{n_resamples:,} resamples of {values_each:,} values each are over the limit of "
            f"{MAX_VALUES_RESAMPLED:,} values. Lower `n_resamples`, or use a formula method."
        )


def require_affordable(n_resamples: int, steps_per_draw: float) -> None:
    cost = Cost(n_resamples * steps_per_draw * _SECONDS_PER_STEP)
    if not cost.within(CEILING):
        raise HandfulError(
            f"{n_resamples:,} random draws from these data would take {cost}. Lower `n_resamples`, "
            "or use a formula method, which is accurate with this many rows."
        )


def chunks(n_resamples: int, steps_per_draw: float, most: float = _STEPS_PER_CHUNK) -> list[range]:
    """Ranges of draw numbers, each a few milliseconds of work, whatever the number of cores."""
    return split(range(n_resamples), int(most / max(steps_per_draw, 1)))


def simulated_pvalue(as_extreme: float, n_resamples: int) -> float:
    """The observed permutation counts as a draw, which keeps p valid and above zero."""
    return (as_extreme + 1) / (n_resamples + 1)


def simulation_error(pvalue: float, n_resamples: int) -> float:
    """The standard error of a simulated p-value."""
    return math.sqrt(pvalue * (1 - pvalue) / n_resamples)
