"""From a model's held-out predictions to its score, its interval and its test against chance."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import LEAST_PVALUE, Method
from handful.core.options import Options
from handful.core.result import Finding, Interval, QuantityName, Result
from handful.core.results import Results
from handful.core.types import Floats, Integers
from handful.data.labels import listing
from handful.data.modelling.response import Response
from handful.exact.counts.binomial import clopper_pearson_interval, exact_pvalue
from handful.families.learning import cross_validation as validation
from handful.families.learning.features import CLASSES, NUMBERS, Features
from handful.families.learning.learners import Learner, Linear
from handful.families.learning.tree.kinds import ASSUMES, TreeOptions
from handful.models.basis import ROUNDING
from handful.models.kinds import no_inference
from handful.numerics.cost import CEILING, Cost
from handful.numerics.inference import t_pvalue
from handful.numerics.multiplicity import holm
from handful.resampling.permutation.driver import choose_permutations, permutation_test

_SUBJECTS_ASSUMED = "independent subjects, from the same population as those to be predicted"
_SAME_SCORE = 1e-6  # a tree with no split is the baseline, but for rounding


@dataclass(frozen=True, kw_only=True, repr=False)
class HeldOutScore(Result):
    """A model's accuracy or RMSE on rows that it was not fitted to."""

    model_title: str = field(compare=False)
    observed: Response = field(compare=False)
    predicted: Response = field(compare=False)
    baseline: float = field(compare=False)

    @property
    def classifies(self) -> bool:
        return bool(self.observed.levels)

    @property
    def n_rows(self) -> int:
        """More than `n` if that counts subjects."""
        return len(self.observed.values)

    @property
    def gain(self) -> float:
        """How much better it is than the baseline, as a share of that."""
        return ((self.estimate or 0.0) / self.baseline - 1) * (1 if self.classifies else -1)

    @property
    def beats_baseline(self) -> bool:
        return self.gain > _SAME_SCORE

    def confusion(self) -> list[list[int]]:
        """For each predicted class, how many rows are of each actual one."""
        actual, count = self.observed.codes, len(self.observed.levels)
        each = (actual[self.predicted.values == code] for code in range(count))
        return [np.bincount(codes, minlength=count).tolist() for codes in each]


@dataclass(frozen=True, kw_only=True)
class CandidateModel(Method):
    """A model to validate. It is prepared first, so that the work can be refused before it runs."""

    prepare: Callable[[Features, TreeOptions], Learner]
    takes_missing: bool = False
    always_singly: bool = False
    """Whether it leaves rows out one at a time, however many there are."""
    designs: tuple[str, ...] = (NUMBERS, CLASSES)
    measure: str = "held-out score"
    quantity: str = "Accuracy or RMSE"
    assumes: str = ASSUMES
    sources: tuple[str, ...] = ()
    accepts: frozenset[str] = frozenset()
    run: Callable[[Any, Any], Finding] = no_inference


@dataclass(frozen=True)
class CrossValidation:
    """One model, tried on one data set."""

    model: CandidateModel
    learner: Learner
    data: Features
    options: Options
    tested: bool
    out_of_bag: Floats | None = None
    """A forest's own predictions, to use in place of holding rows out again."""

    @cached_property
    def predictions(self) -> Floats:
        y = self.data.y
        if (found := self.out_of_bag) is None:
            found = self.learner.held_out(y[None], self._folds)[0]
        # A perfect fit has no error, rather than one of 1e-16.
        return y if np.abs(found - y).max() <= ROUNDING * np.abs(y).max() else found

    @cached_property
    def losses(self) -> Floats:
        return validation.losses(self.predictions, self.data.y, bool(self.data.levels))

    @property
    def unit_losses(self) -> Floats:
        """Summed for each subject, and scaled to keep their mean."""
        sums = np.bincount(self.data.units, self.losses).astype(np.float64)
        return sums * (self.data.n_units / self.data.n)

    def seconds(self) -> float:
        seconds = self.learner.seconds(int(self._folds.max()) + 1)
        if not self.tested:
            return seconds
        repeats = choose_permutations(self._problem, self.options).total
        return seconds + repeats * self.learner.seconds(int(self._problem.folds.max()) + 1)

    def score(self) -> HeldOutScore:
        data, frame = self.data, self.data.frame
        singly = self._folds.max() + 1 == data.n_units
        scheme = "leave-one-out" if singly else f"{validation.FOLDS}-fold"
        if frame.subjects is not None:
            scheme = "leave-one-subject-out" if singly else f"subject-wise {scheme}"
        scheme = scheme if self.out_of_bag is None else "out-of-bag"
        score = HeldOutScore.of(
            permutation_test(self._problem, self.options) if self.tested else Finding(),
            title=frame.formula,
            method=scheme,
            method_title=f"{self.model.title}, by {scheme} validation",
            assumes=ASSUMES if frame.subjects is None else _SUBJECTS_ASSUMED,
            sources=self.model.sources + ((validation.TEST_SOURCE,) if self.tested else ()),
            alternative=None,
            confidence_level=self.options.confidence_level,
            seed=self.options.seed,
            n=data.n_units,
            dropped=frame.exclusions.dropped,
            dropped_rows=frame.exclusions.dropped_rows,
            model_title=self.model.title,
            observed=frame.response,
            predicted=frame.response._replace(values=data.as_given(self.predictions)),
            baseline=_baseline(data),
        )
        return self._with_accuracy(score) if data.levels else self._with_rmse(score)

    def _with_accuracy(self, score: HeldOutScore) -> HeldOutScore:
        data, level = self.data, self.options.confidence_level
        correct = data.n - int(self.losses.sum())
        # A subject's rows may all be right or all wrong, so the interval counts subjects (by Kish's
        # formula, if they differ in size).
        size = round(data.n**2 / int(np.sum(np.bincount(data.units) ** 2)))
        fewest, most = correct * size // data.n, -(-correct * size // data.n)
        interval = None
        if level is not None:
            low, high = (clopper_pearson_interval(count, size, level) for count in (fewest, most))
            interval = Interval(low[0], high[1])
        counts = dict(zip(data.levels, score.confusion(), strict=True))
        return replace(
            score,
            measure="accuracy",
            quantity=QuantityName("Accuracy", percent=True),
            estimate=correct / data.n,
            interval=interval,
            details={"correct": correct, "baseline": score.baseline},
            tables={"Confusion matrix": {"actual \\ predicted": list(data.levels), **counts}},
        )

    def _with_rmse(self, score: HeldOutScore) -> HeldOutScore:
        n, level, press = self.data.n, self.options.confidence_level, float(self.losses.sum())
        rank = self.learner.basis.rank if isinstance(self.learner, Linear) else 1
        rank = rank if self.data.n_units == n else 1  # most are estimated within subjects
        return replace(
            score,
            measure="rmse",
            quantity="RMSE",
            estimate=math.sqrt(press / n),
            interval=validation.rmse_interval(self.unit_losses, rank, level) if level else None,
            details={"press": press, "baseline": score.baseline},
            effect_sizes={"r_squared": 1 - press / (n * float(self.data.y.var()))},
        )

    @cached_property
    def _folds(self) -> Integers:
        most = self.data.n if self.model.always_singly else validation.MAX_ROWS_SINGLY
        return validation.fold_numbers(self.data.units, most, self.options.seed)

    @cached_property
    def _problem(self) -> validation.ChanceProblem:
        data, most = self.data, validation.MAX_ROWS_TESTED_SINGLY
        folds = validation.fold_numbers(data.units, most, self.options.seed)
        return validation.ChanceProblem(self.learner, data.y, folds, bool(data.levels), data.units)


def _baseline(data: Features) -> float:
    """The score of always predicting the commonest class, or the mean of the other units."""
    if data.levels:
        return int(np.bincount(data.frame.response.codes).max()) / data.n
    centred = data.y - data.y.mean()
    others = -np.bincount(data.units, centred) / (data.n - np.bincount(data.units))
    return math.sqrt(np.mean((centred - others[data.units]) ** 2))


def check_cost(seconds: float, advice: str) -> None:
    if seconds > CEILING.seconds:
        raise HandfulError(
            f"This would take {Cost(seconds)}, and the limit is {CEILING.seconds:g} seconds. "
            f"{advice}."
        )


def comparisons(
    trials: Mapping[str, CrossValidation], scores: Mapping[str, HeldOutScore], alpha: float
) -> dict[tuple[str, str], Result]:
    """Each pair of models, on the rows where they differ."""
    pairs = list(combinations(trials, 2))
    tests = [_paired_test(trials[a], trials[b]) for a, b in pairs]
    adjusted = holm(np.array([test.pvalue for test in tests])).tolist()
    return {
        (a, b): replace(
            test,
            title=f"{a} - {b}",
            estimate=(scores[a].estimate or 0.0) - (scores[b].estimate or 0.0),
            quantity=f"Difference in {'accuracy' if scores[a].classifies else 'RMSE'}",
            adjusted_pvalue=pvalue,
            conclusion="different" if pvalue <= alpha else "cannot be told apart",
            null=0.0,
            assumes=scores[a].assumes,
            n=scores[a].n,
        )
        for (a, b), test, pvalue in zip(pairs, tests, adjusted, strict=True)
    }


def _paired_test(first: CrossValidation, second: CrossValidation) -> Result:
    differences, n = first.unit_losses - second.unit_losses, first.data.n_units
    if first.data.levels:
        wins, differing = int((differences < 0).sum()), int(np.count_nonzero(differences))
        pvalue = exact_pvalue(wins, differing, 0.5, "central") if differing else 1.0
        title = "McNemar's exact test" if n == first.data.n else "sign test of subjects' errors"
        return Result(pvalue=pvalue, computation="exact", method="mcnemar", method_title=title)
    # Folds share training rows, so the variance is doubled, as for the interval of an RMSE.
    differences = differences / first.data.y.var()
    error = max(math.sqrt(2 * differences.var(ddof=1) / n), 1e-9)
    pvalue = max(float(t_pvalue(differences.mean() / error, n - 1, "two-sided")), LEAST_PVALUE)
    title = "paired t test of squared errors, with doubled variance"
    return Result(pvalue=pvalue, method="t", method_title=title)


def pairs_as_results(pairs: Mapping[tuple[str, str], Result], model: str | None = None) -> Results:
    """All the comparisons, or those of one model."""
    chosen = {found.title: found for pair, found in pairs.items() if model in (None, *pair)}
    how = "".join(dict.fromkeys(found.method_title for found in chosen.values()))
    return Results.of(chosen, title=f"Models compared ({how})")


def singleton_notes(data: Features) -> tuple[str, ...]:
    if not data.levels:
        return ()
    counts = np.bincount(np.unique([data.y.astype(np.int64), data.units], axis=1)[0])
    singletons = [level for level, count in zip(data.levels, counts, strict=True) if count == 1]
    if not singletons:
        return ()
    return (
        f"There is only one {'row' if data.frame.subjects is None else 'subject'} of "
        f"{listing(singletons)}. Held out, it leaves nothing to learn its "
        "class from, so it counts as an error. Collect more, or merge it with another class.",
    )
