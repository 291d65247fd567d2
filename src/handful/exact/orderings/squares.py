"""Count all permutations of a quadratic form, such as a term's sum of squares."""

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.orderings.symmetry import DistinctPermutations, first_steps
from handful.numerics.cost import Cost
from handful.numerics.work import run_pieces

_PER_ORDER = 1.5e-8
_ORDERS_PER_PIECE = 1_000_000


def squares_cost(permutations: DistinctPermutations) -> Cost:
    # Rules between the last steps leave fewer permutations to share the work of the steps before.
    bound = permutations.after[-1] > 0 or permutations.after[-2] > 0
    return Cost(permutations.kinds * _PER_ORDER * (5 if bound else 1))


def share_of_squares(
    permutations: DistinctPermutations, form: Floats, values: Floats, limit: float, tolerance: float
) -> tuple[float, float]:
    """The shares of permutations v of `values` with v @ form @ v >= `limit`, and at its peak.

    Values within `tolerance` of the greatest count as reaching it.
    """
    from handful.exact.orderings.squares_kernel import count_squares

    form = np.ascontiguousarray(form[np.ix_(permutations.rows, permutations.rows)])
    rules = np.array(permutations[1:4])
    starts = first_steps(permutations, permutations.kinds / _ORDERS_PER_PIECE)

    def count(start: Integers) -> tuple[int, float, int]:
        return count_squares(start, rules, form, values, limit, tolerance)

    found = run_pieces(count, list(starts), "Counting permutations")
    beyond, greatest, reaching = np.array(found).T
    at_top = reaching[greatest >= greatest.max() - tolerance].sum()
    return float(beyond.sum()) / permutations.kinds, float(at_top) / permutations.kinds
