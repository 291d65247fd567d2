"""Models as cross-validation sees them: each predicts every row without having been shown it.

Responses come in a stack, one labelling a row, so that a permutation test repeats none of the
work that depends on the predictors alone. Classes are numbered from 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from handful.core.types import Booleans, Floats, Integers
from handful.families.learning import penalised
from handful.models.basis import Basis
from handful.numerics.draws import chunks
from handful.numerics.work import run_pieces

_CELLS = 60_000  # numbers in one block of work, which should stay in the processor's cache
_LABEL = "Holding out rows"


class Learner(Protocol):
    def held_out(self, responses: Floats, folds: Integers) -> Floats:
        """Predictions for each labelling, each made without the row's own fold."""

    def seconds(self, n_folds: int) -> float:
        """The predicted time for one labelling."""


@dataclass(frozen=True)
class Linear:
    """Least squares. Leaving a row out divides its residual by 1 - leverage; no folds needed."""

    basis: Basis
    subjects: Sequence[slice] = ()
    """The rows of each, if they are left out together. Leverage is then a matrix."""

    def held_out(self, responses: Floats, folds: Integers) -> Floats:
        q = self.basis.q
        centred = responses - self.basis.intercept * responses.mean(axis=1, keepdims=True)
        errors: Floats = centred - centred @ q @ q.T
        for rows, (axes, leverages) in zip(self.subjects, self.leverages, strict=True):
            errors[:, rows] += errors[:, rows] @ axes * (leverages / (1 - leverages)) @ axes.T
        return responses - (errors if self.subjects else errors / (1 - self.basis.leverage))

    @cached_property
    def leverages(self) -> list[tuple[Floats, Floats]]:
        """For each subject, the eigenvectors and eigenvalues of its part of the hat matrix."""
        found = (np.linalg.svd(self.basis.q[rows], full_matrices=False) for rows in self.subjects)
        return [(axes, roots**2) for axes, roots, _ in found]

    def seconds(self, n_folds: int) -> float:
        return 1e-9 * len(self.basis.q) * (self.basis.rank + 40)


@dataclass(frozen=True)
class RidgeLogistic:
    x: Floats
    n_classes: int

    def held_out(self, responses: Floats, folds: Integers) -> Floats:
        labels, predictions = responses.astype(np.int64), np.empty(responses.shape)
        batches = chunks(len(labels), len(folds) * self.n_classes, _CELLS)

        def predict(some_folds: range) -> None:
            unseen = folds == np.array(some_folds)[:, None]
            basis, (fold, row) = penalised.fold_bases(self.x, ~unseen), unseen.nonzero()
            for some in batches:
                logits = penalised.logits(basis, ~unseen, labels[some], self.n_classes)
                logits = logits[fold, :, :, row]
                # Rounding must not choose between classes that are tied.
                best = logits >= logits.max(axis=1, keepdims=True) - 1e-7
                predictions[some.start : some.stop, row] = best.argmax(axis=1).T

        cells = max(labels.size * self.n_classes, self.x.size / 10)
        run_pieces(predict, chunks(int(folds.max()) + 1, cells, _CELLS), _LABEL)
        return predictions

    def seconds(self, n_folds: int) -> float:
        n, width = len(self.x), min(len(self.x), len(self.x.T))
        return 1e-8 * n_folds * n * self.n_classes * (80 + width)


@dataclass(frozen=True)
class Refitted:
    """Any model, through `predict(training rows, their responses, new rows)`."""

    predict: Callable[[Booleans, Floats, Booleans], Floats]

    def held_out(self, responses: Floats, folds: Integers) -> Floats:
        predictions, n_folds = np.empty(responses.shape), int(folds.max()) + 1

        def refit(job: int) -> None:
            labelling, unseen = job // n_folds, folds == job % n_folds
            y = responses[labelling, ~unseen]
            # Many classifiers refuse a single class, which leaves only one thing to predict.
            same = (y == y[0]).all()
            predictions[labelling, unseen] = y[0] if same else self.predict(~unseen, y, unseen)

        run_pieces(refit, range(len(responses) * n_folds), _LABEL, threads=False)
        return predictions

    def seconds(self, n_folds: int) -> float:
        return 0.0  # unknown, and its owner's to spend
