"""Permutation tests for the coefficients and terms of a linear model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from handful.core.options import Options
from handful.core.result import Result
from handful.core.results import Results
from handful.core.types import Floats
from handful.data.labels import grouped, listing
from handful.data.modelling.frame import ModelFrame
from handful.models.basis import added_span, orthonormalise
from handful.models.permutation.hypothesis import hypothesis, without_offsets
from handful.models.permutation.results import TestedCoefficient, as_whole_model, permuted_results
from handful.numerics.cost import shared_budget
from handful.numerics.draws import default_resamples, require_affordable


def permuted_coefficients(frame: ModelFrame, options: Options) -> tuple[Results, Result | None]:
    """Each coefficient's test and interval, and the test of the whole model."""
    model = _SortedModel(frame, options)
    columns, intercept = model.basis.kept.tolist(), frame.terms.intercept
    # With a single slope, the test of the whole model would repeat the count.
    single = intercept and len(columns) == 2 < frame.n
    repeats = single and options.alternative == "two-sided" and not options.null
    with model.sharing(len(columns) + (not repeats)) as draws:
        found = {frame.terms.names[column]: model.coefficient(column, draws) for column in columns}
        if repeats:
            slopes = found[frame.terms.names[columns[1]]]
            overall = {name: as_whole_model(result) for name, result in slopes.items()}
        else:
            overall = model.span(model.basis.q[:, intercept:], draws)
    return model.results(found), _together(overall)


def permuted_terms(frame: ModelFrame, kind: int, options: Options) -> Results:
    """Each term's test, for sums of squares of type 1, 2 or 3."""
    model, found = _SortedModel(frame, options), {}
    with model.sharing(len(frame.terms.each)) as draws:
        for term in frame.terms.each:
            others, tested = frame.adjusted(term, kind)
            both = without_offsets(np.hstack([others, tested])[model.rows])[0]
            others, tested = np.hsplit(both, [others.shape[1]])
            found[term.name] = model.span(added_span(others, tested, frame.terms.intercept), draws)
    return model.results(found)


class _SortedModel:
    """A model with its rows in a standard order, so that their given order changes no draw."""

    def __init__(self, frame: ModelFrame, options: Options) -> None:
        self.frame, self.options = frame, options
        self.work = frame.n * len(frame.responses) * (1 + len(frame.terms.names) / 20)
        require_affordable(options.n_resamples or 9_999, 3 * self.work * len(frame.terms.names))
        keys = [response.values for response in frame.responses] + list(frame.values.values())
        self.rows = np.lexsort(keys)
        self.responses = {response.name: response.values[self.rows] for response in frame.responses}
        self.matrix, self.weights = without_offsets(frame.matrix[self.rows])
        self.basis = orthonormalise(self.matrix, frame.terms.intercept)

    @contextmanager
    def sharing(self, tests: int) -> Iterator[int]:
        """All the tests together get the time that one would. Yields each one's draws."""
        with shared_budget(self.options.exact, tests * len(self.responses)):
            yield self.options.n_resamples or default_resamples(2 * self.work * tests)

    def coefficient(self, column: int, draws: int) -> dict[str, Result]:
        influence = self.basis.q @ self.basis.directions(self.weights[[column]])[0]
        length = float(np.linalg.norm(influence))
        if (tested := hypothesis(self.basis.q, influence[:, None] / length)) is None:
            return {}
        estimates = {}
        for name, y in self.responses.items():
            offset = y.mean() * self.basis.intercept  # removed first to keep digits
            estimates[name] = float(influence @ (y - offset) + offset * (column == 0))
        # Unless signs are flipped, a constant is part of the nuisance.
        matrix = self.frame.matrix[self.rows] if tested.scheme == "signs" else self.matrix
        coefficient = TestedCoefficient(estimates, matrix[:, column], length)
        found = permuted_results(tested, self.responses, self.options, draws, coefficient)
        if column == 0 and self.frame.terms.intercept and self.basis.rank > 1:
            # The limits of the intercept's test change no conclusion about the terms.
            return {name: replace(result, notes=()) for name, result in found.items()}
        return found

    def span(self, span: Floats, draws: int) -> dict[str, Result]:
        tested = hypothesis(self.basis.q, span) if span.shape[1] else None
        if tested is None or span.shape[1] >= self.frame.n - 1:
            return {}  # every permutation fits as well as any other
        return permuted_results(tested, self.responses, self.options, draws)

    def results(self, found: Mapping[str, Mapping[str, Result]]) -> Results:
        """From those of each coefficient or term, by response."""
        several = len(self.responses) > 1
        rows = {
            f"{response}: {name}" if several else name: results[response]
            for response in self.responses
            for name, results in found.items()
            if results
        }
        named = grouped((note, name) for name, result in rows.items() for note in result.notes)
        notes = [f"{listing(names)}: {note[0].lower()}{note[1:]}" for note, names in named.items()]
        if self.basis.rank == self.frame.n:
            notes.append(
                "With no residuals, permuting tests only that no term at all has an effect, and "
                "one large effect can hide the others. To test a term allowing for the rest, "
                "leave out the highest interaction or add replicates."
            )
        return Results.of(rows, notes=tuple(notes))


def _together(overall: dict[str, Result]) -> Result | None:
    """Of several responses, the one that the model explains best, judged by max-t."""
    if len(overall) < 2:
        return next(iter(overall.values()), None)
    best = min(overall.values(), key=lambda result: result.adjusted_pvalue or 1.0)
    parts = Results.of(overall)
    return replace(best, pvalue=best.adjusted_pvalue, adjusted_pvalue=None, parts=parts)
