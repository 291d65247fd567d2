"""What the methods for counts share."""

from typing import Any

from handful.core.errors import HandfulError
from handful.core.method import TESTS, Inference, as_finding
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.result import Finding
from handful.exact.counts.fourfold import Measure, from_working, to_working
from handful.numerics.cost import CEILING, Cost
from handful.numerics.intervals import rescaled, with_z_test

ALWAYS_EXACT = TESTS | {"exact"}
SMALL_COUNTS = "small-counts"
LARGE_COUNTS = "large counts"
CHOICE_OF_RULE = "one two-sided rule rather than another"


def z_finding(located: Inference, z: float, options: Options, **others: Any) -> Finding:
    """A test known by its chi-squared. That has no sign, so a one-sided test shows z."""
    tested = with_z_test(located, z, options.alternative)
    if options.alternative != "two-sided":
        return as_finding(tested, "z", **others)
    return as_finding(tested._replace(statistic=z * z, df=1), "chi-squared", **others)


def refuse_simulation(options: Options) -> None:
    if options.exact is False:
        raise HandfulError("This test is always counted, never simulated. Leave out `exact`.")


def check_affordable(cost: Cost, options: Options, instead: str) -> None:
    """For a method that can only count."""
    refuse_simulation(options)
    if not cost.within(CEILING):
        raise HandfulError(
            f"With counts this large the exact method would cost {cost}. "
            f'Leave out `exact`, and give `method` as "{instead}" or leave it out.'
        )


def working_null(measure: Measure, options: Options) -> float:
    """The null effect as a difference, or as the log of a ratio."""
    if options.null is None:
        return 0.0
    low, high = (-1.0, 1.0) if measure == "difference" else (1e-12, 1e12)
    if not low < options.null < high:
        scale = "between -1 and 1" if measure == "difference" else "above 0 (1e-12 to 1e12)"
        raise HandfulError(
            f'For the measure "{measure}", `null` lies {scale}; got {options.null:g}.'
        )
    return to_working(options.null, measure)


def from_log_odds(found: Inference) -> Inference:
    return rescaled(found, lambda log: from_working(log, "odds-ratio"))


def small_count_note(smallest_expected: float) -> tuple[str, ...]:
    note = "The expected counts are too small for this large-sample method. Leave out `method`."
    return (Note(note, SMALL_COUNTS),) if smallest_expected < 5 else ()
