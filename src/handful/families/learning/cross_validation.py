"""Scores for held-out predictions, and the test of a score against permuted responses."""

import math

import numpy as np
from scipy import special

from handful.core.result import Finding, Interval
from handful.core.types import Floats, Integers
from handful.families.learning.learners import Learner
from handful.numerics.cost import CEILING, Cost
from handful.numerics.inference import critical_value
from handful.numerics.tails import NullDistribution
from handful.resampling.permutation.driver import Problem
from handful.resampling.permutation.scheme import Permutations, PermutationScheme

FOLDS = 10
MAX_ROWS_SINGLY = 2_000
"""Past this, ten folds answer as well as leave-one-out, whose cost grows with the rows squared."""
MAX_ROWS_TESTED_SINGLY = 100
"""The same for the permutation test, which repeats everything hundreds of times."""

TEST_SOURCE = "Ojala & Garriga 2010"

_COUNTED_UNASKED = 300
_MAX_COUNTED = 500_000


def fold_numbers(units: Integers, most_singly: int, seed: int) -> Integers:
    """For each row. They are blind to the response, as the permutation test needs them to be."""
    if (count := int(units.max()) + 1) <= most_singly:
        return units
    return np.random.default_rng([seed, 2]).permutation(count)[units] % FOLDS


def losses(predictions: Floats, responses: Floats, classes: bool) -> Floats:
    """For each row, 1 if it was misclassified, or its squared error."""
    return 1.0 * (predictions != responses) if classes else (predictions - responses) ** 2


class ChanceProblem(Problem):
    """Repeats the whole validation on permuted responses (Ojala & Garriga 2010).

    `units` numbers the subjects, whose rows are together. Where each has one response, those are
    permuted. Otherwise subjects with equally many rows exchange theirs, in a new order.
    """

    two_sided_rule = None
    n_resamples = 199

    def __init__(
        self, learner: Learner, y: Floats, folds: Integers, classes: bool, units: Integers
    ) -> None:
        self.learner, self.folds, self.classes = learner, folds, classes
        self.y, self.units = y, units
        _, self.firsts, self.sizes = np.unique(self.units, return_index=True, return_counts=True)
        self.one_each = bool((y == y[self.firsts][self.units]).all())
        ties = np.unique(y[self.firsts] if self.one_each else self.sizes, return_counts=True)[1]
        if self.one_each:
            self.scheme = PermutationScheme([ties.tolist()])
        else:
            self.scheme = PermutationScheme.of_rows(*ties.tolist(), *self.sizes.tolist())

    def responses(self, permutations: Permutations, numbers: range) -> Floats:
        if self.one_each:
            own = self.y[self.firsts]
            places = np.argsort(np.argsort(own, kind="stable"))[self.units]
            return np.unique(own)[permutations.groups(numbers).take(places, axis=1)]
        count, by_size = len(self.sizes), np.argsort(self.sizes, kind="stable")
        moved = permutations.rows(numbers)
        donors = by_size[moved[:, :count]][:, np.argsort(by_size)]
        shifts = (self.firsts[donors] - self.firsts).take(self.units, axis=1)
        return self.y.take(moved[:, count:] - count + shifts)

    def cost(self) -> Cost:
        """By the number of validations. Their time is checked for all the models together."""
        if self.scheme.size > _MAX_COUNTED:
            return Cost(self.scheme.size * CEILING.seconds / _MAX_COUNTED)
        return Cost(0.0) if self.scheme.size <= _COUNTED_UNASKED else CEILING

    def evaluate(self, permutations: Permutations) -> Finding:
        def mean_losses(numbers: range) -> Floats:
            stack = self.responses(permutations, numbers)
            found = losses(self.learner.held_out(stack, self.folds), stack, self.classes)
            return np.asarray(found.mean(axis=1))

        values = permutations.apply(mean_losses, threads=False)
        null = NullDistribution(values, "less", 1e-9 * (1.0 if self.classes else self.y.var()))
        scores, label = (1 - values, "Accuracy") if self.classes else (np.sqrt(values), "RMSE")
        return Finding(
            pvalue=null.pvalue(values[0]),
            smallest_pvalue=null.smallest_pvalue() if permutations.exact else None,
            draws=permutations.distribution(scores, float(scores[0]), label),
        )


def rmse_interval(squared_errors: Floats, n_coefficients: int, confidence_level: float) -> Interval:
    """A chi-squared interval, with fewer degrees of freedom when the errors have heavy tails.

    They are then halved, because folds share their training rows. Without that, coverage of the
    fitted model's true RMSE is 82 to 96% in simulations; with it, 95% or more.
    """
    n, mean = len(squared_errors), float(squared_errors.mean())
    if mean == 0:
        return Interval(0.0, 0.0)
    df = max(1.0, (n - n_coefficients) / max(2.0, float((squared_errors / mean).var(ddof=1))))
    tail = (1 - confidence_level) / 2
    return Interval(*(math.sqrt(mean * df / special.chdtri(df, p)) for p in (tail, 1 - tail)))


def prediction_margin(errors: Floats, confidence_level: float) -> float:
    """How far a new value may fall from its prediction, judging by the held-out errors.

    It is the wider of the normal-theory margin and, given enough rows, the errors' own quantile.
    """
    n = len(errors)
    normal = critical_value(n - 1, (1 - confidence_level) / 2) * math.sqrt(errors @ errors / n)
    rank = min(n, math.ceil(confidence_level * (n + 1) - 1e-9))
    return float(max(normal, np.sort(np.abs(errors))[rank - 1]))
