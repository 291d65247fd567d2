"""The permutation test of any problem: count or simulate, and say how the answer was reached."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

from handful.core.method import LEAST_PVALUE
from handful.core.notes import floor_note
from handful.core.options import MAX_RESAMPLES, Options
from handful.core.result import Finding
from handful.data.exclusions import counted
from handful.numerics.cost import Cost, budget, should_count
from handful.numerics.draws import default_resamples, require_affordable, simulation_error
from handful.numerics.tails import BY_DISTANCE
from handful.resampling.permutation.scheme import Permutations, PermutationScheme

FIGURE_RESAMPLES = 19_999
"""Draws for a figure of the null distribution, where the test itself kept none."""

_SECONDS_A_STEP = 1e-9
_UNBOUNDED = (
    "There are too few permutations to rule out even a huge effect, so the interval is unbounded. "
    "Use a formula method for an interval."
)


class Permutable(ABC):
    """What decides between counting and simulating."""

    scheme: PermutationScheme
    noun = "permutations"
    """What the scheme counts, for the refusal to count them all."""
    n_resamples: int | None = None
    """The default number of draws, where the work of one does not decide it."""

    @abstractmethod
    def cost(self) -> Cost:
        """The predicted price of an exact answer."""

    def steps(self) -> float:
        """The work of one random draw, in values handled."""
        return self.scheme.n

    def default_resamples(self) -> int:
        return self.n_resamples or default_resamples(self.steps())


class Problem(Permutable):
    """What is permuted, what an exact answer costs, and what a set of permutations shows."""

    two_sided_rule: str | None = BY_DISTANCE
    subject = "these data"
    """What limits the smallest p-value, for the note that says so."""

    @abstractmethod
    def evaluate(self, permutations: Permutations) -> Finding:
        """The p-value among these permutations, with any estimate, interval and statistic.

        `smallest_pvalue` is the least that the design allows, if that is known.
        """

    def count(self) -> Finding:
        """The exact answer. A problem with a counter need not list the permutations."""
        return self.evaluate(Permutations(self.scheme))

    def bounded(self, limit: Cost) -> Finding | None:
        """When counting is too dear: a close answer with `pvalue_bounds`, for at most `limit`."""
        return None

    def arrangements(self) -> int | None:
        """How many an exact answer reports having counted."""
        return self.scheme.count

    def floor_note(self, smallest_pvalue: float, options: Options) -> tuple[str, ...]:
        """Override this to name the design, and a larger one that could reach the level."""
        return floor_note(smallest_pvalue, options, self.subject)


def permutation_test(problem: Problem, options: Options) -> Finding:
    permutations = choose_permutations(problem, options)
    if permutations.exact:
        return _reported(problem.count(), problem, None, options)
    unasked = options.exact is None and options.n_resamples is None
    if unasked and (close := problem.bounded(budget(None))) is not None:
        return replace(_reported(close, problem, None, options), computation="bounded")
    found = _simulated(problem.evaluate(permutations), permutations)
    return _reported(found, problem, permutations.n_resamples, options)


def choose_permutations(problem: Permutable, options: Options) -> Permutations:
    """Count when that is affordable. A stated `n_resamples` is the most permutations to try."""
    scheme, exact, n_resamples = problem.scheme, options.exact, options.n_resamples
    draws = n_resamples or problem.default_resamples()
    if exact is not None:
        counts = exact and should_count(problem.cost(), exact, _all_of(scheme, problem.noun))
    elif n_resamples is not None and not options.counts_first:
        counts = scheme.size <= n_resamples and problem.cost().within(budget(True))
    else:
        # However small a share of the budget is left, a count that is the cheaper way is made.
        cost = problem.cost()
        simulation = Cost(min(_SECONDS_A_STEP * draws * problem.steps(), 0.01), 1e8)
        counts = cost.within(budget(None)) or cost.within(simulation)
    if counts:
        return Permutations(scheme)
    require_affordable(draws, problem.steps())
    return Permutations(scheme, draws, options.seed)


def _all_of(scheme: PermutationScheme, noun: str) -> str:
    if scheme.count is None:
        return f"over 1e+300 {noun}"
    return f"all {scheme.count:{',' if scheme.count < MAX_RESAMPLES else '.2g'}} {noun}"


def _simulated(found: Finding, permutations: Permutations) -> Finding:
    draws = found.n_resamples or permutations.total - 1  # a sequential test may stop early
    error = None if found.pvalue is None else simulation_error(found.pvalue, draws)
    return replace(found, n_resamples=draws, seed=permutations.seed, simulation_error=error)


def _reported(found: Finding, problem: Problem, draws: int | None, options: Options) -> Finding:
    """Add how it was found, and the least possible p-value with a note if that is too large."""
    least, notes = found.smallest_pvalue, tuple[str, ...]()
    if draws is not None:
        notes = floor_note(1 / (draws + 1), options, counted(draws, "draw"), "more `n_resamples`")
    notes = notes or problem.floor_note(least or 0.0, options)
    open_ends = sum(map(math.isinf, found.interval or ()))
    if not notes and open_ends > (options.alternative != "two-sided"):
        notes = (_UNBOUNDED,)
    if draws is not None:
        least = max(least or 0.0, 1 / (draws + 1))
    pvalue = None if found.pvalue is None else min(max(found.pvalue, LEAST_PVALUE), 1.0)
    least = None if least is None or pvalue is None else min(max(least, LEAST_PVALUE), pvalue)
    return replace(
        found,
        computation="simulated" if draws else "exact",
        arrangements=None if draws else problem.arrangements(),
        pvalue=pvalue,
        smallest_pvalue=least,
        two_sided_rule=problem.two_sided_rule,
        notes=(*notes, *found.notes),
    )
