"""How well would a model predict a new case?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.form import MANY, Ask, Form, Shape
from handful.core.options import MAX_RESAMPLES, check_count
from handful.core.result import Result
from handful.core.types import ColumnName, Level, Missing, Seed
from handful.core.verb import Verb
from handful.data.choosing.options import with_data_options
from handful.data.labels import listing
from handful.data.modelling.frame import model_frame
from handful.data.modelling.predictors import Ordered
from handful.data.table import Data
from handful.families.learning import held_out
from handful.families.learning.features import CLASSES, NUMBERS, Features, features_of
from handful.families.learning.held_out import CandidateModel, CrossValidation, HeldOutScore
from handful.families.learning.methods import METHODS, candidates, check_options
from handful.families.learning.tree.kinds import TreeOptions
from handful.families.learning.validation.result import Validation
from handful.numerics.multiplicity import holm


@with_data_options()
def validate(
    formula: str,
    *,
    data: Data = None,
    models: Sequence[str] | Mapping[str, Any] | Any = None,
    unit: ColumnName | None = None,
    categorical: ColumnName | Sequence[ColumnName] | None = None,
    ordered: Ordered = None,
    success: Level = None,
    min_leaf: int | None = None,
    max_depth: int | None = None,
    n_trees: int | None = None,
    confidence_level: float | None = 0.95,
    exact: bool | None = None,
    n_resamples: int | None = None,
    rng: Seed = None,
    missing: Missing = "drop",
) -> Validation:
    """How well would it predict a new case?

    Each row is predicted by a model that was scaled and fitted without it. The estimate is the
    accuracy for classes and the RMSE for numbers. Its p-value comes from doing all of that again
    with the response permuted. Where a subject has several rows, name it as `unit`.

    Example:
        >>> rows = {"x": [1, 2, 3, 4, 5], "y": [3, 1, 4, 1, 5]}
        >>> round(validate("y ~ x", data=rows, models="linear")["linear"].estimate, 4)
        2.6316

    Args:
        formula: The response and its predictors, as in "y ~ a + b" or "y ~ .".
        models: Any of "linear", "logistic", "tree" and "forest"; by default all that suit the
            response. From Python also scikit-learn estimators, or a dict that names them.
        unit: The column that names each subject, whose rows are held out together. A random
            term, as in "y ~ x + (1 | id)", says the same.
        categorical: Columns of numbers to read as categories.
        ordered: Columns of categories that have an order.
        success: One class to set against all the others.
        min_leaf: The fewest rows in a leaf of a tree.
        max_depth: The most splits on the way to a leaf.
        n_trees: The number of trees in a forest; 100 by default.
        exact: True tries every order of the response or refuses; False simulates. Left out,
            every order is tried if there are only a few hundred.
        n_resamples: How many permutations the p-value rests on; 199 by default. 0 skips the test.
    """
    tested = n_resamples is None or check_count("n_resamples", n_resamples, 0, MAX_RESAMPLES) > 0
    if not tested and exact is not None:
        raise HandfulError("`n_resamples` of 0 skips the test, so leave out `exact`.")
    options = TreeOptions.checked(
        confidence_level=confidence_level,
        exact=exact,
        n_resamples=n_resamples or None,
        rng=rng,
        min_leaf=min_leaf,
        max_depth=max_depth,
        n_trees=n_trees,
    )
    named = {model.name: model for model in METHODS} if models is None else candidates(models)
    check_options(options, named.values())
    frame = model_frame(
        formula,
        data,
        categorical=categorical,
        ordered=ordered,
        success=success,
        classes=None if models is None else _wants_classes(named),
        missing=missing,
        subjects_by="unit",
        unit=unit,
        incomplete=all(model.takes_missing for model in named.values()),
    )
    rows = features_of(frame)
    if models is None:
        named = {model.name: model for model in METHODS if rows.kind in model.designs}
    trials, notes = {}, []
    for name, model in named.items():
        try:
            learner = model.prepare(rows, options)
            trials[name] = CrossValidation(model, learner, rows, options, tested)
        except HandfulError as obstacle:
            if models is not None or (model is METHODS[-1] and not trials):
                raise
            notes.append(f'Left out the model "{name}". {obstacle}')
    held_out.check_cost(
        sum(trial.seconds() for trial in trials.values()),
        f"Try fewer `models`, rows or predictors{', or set `n_resamples` to 0' if tested else ''}",
    )
    return _validation(trials, rows, options.alpha, notes)


def _wants_classes(chosen: Mapping[str, CandidateModel]) -> bool | None:
    by_kind = {m.designs[0]: name for name, m in chosen.items() if len(m.designs) == 1}
    if len(by_kind) > 1:
        raise HandfulError(
            f'"{by_kind[CLASSES]}" predicts classes and "{by_kind[NUMBERS]}" numbers, so their '
            "scores cannot be compared. Keep the one that suits the response."
        )
    return CLASSES in by_kind if by_kind else None


def _validation(
    trials: Mapping[str, CrossValidation], rows: Features, alpha: float, notes: list[str]
) -> Validation:
    scores = {name: trial.score() for name, trial in trials.items()}
    pairs = held_out.comparisons(trials, scores, alpha)
    pvalues = [score.pvalue for score in scores.values() if score.pvalue is not None]
    adjusted = dict(zip(scores, holm(np.array(pvalues)).tolist(), strict=False))
    for name, score in scores.items() if pairs else ():
        parts = held_out.pairs_as_results(pairs, name)
        scores[name] = replace(score, parts=parts, adjusted_pvalue=adjusted.get(name))
    about_data = (*held_out.singleton_notes(rows), *rows.frame.exclusions.notes)
    verdict = _chance_notes(scores, alpha) or _ranking_notes(scores, pairs, alpha)
    return Validation.of(
        {name: replace(score, notes=about_data) for name, score in scores.items()},
        title=rows.frame.formula,
        notes=(*verdict, *notes, *about_data),
        baseline=next(iter(scores.values())).baseline,
        comparisons=held_out.pairs_as_results(pairs),
        observed=tuple(rows.frame.response.cells),
        predictions={name: tuple(score.predicted.cells) for name, score in scores.items()},
        exclusions=rows.frame.exclusions,
    )


def _chance_notes(scores: Mapping[str, HeldOutScore], alpha: float) -> list[str]:
    subject = "No model is" if len(scores) > 1 else "The model is not"
    useful = [score for score in scores.values() if score.beats_baseline]
    if not useful:
        return [f"{subject} better than the baseline, so do not rely on its predictions."]
    if any((score.adjusted_pvalue or score.pvalue or 0) <= alpha for score in useful):
        return []
    least = min(r.smallest_pvalue or 1 / (1 + (r.n_resamples or 0)) for r in useful)
    advice = "More rows are needed to tell whether it is"
    if least * len(scores) > alpha:
        advice = "Even a perfect score could not show that with so few " + (
            "rows" if useful[0].computation == "exact" else "permutations: raise `n_resamples`"
        )
    return [f"{subject} shown to be better than chance. {advice}."]


def _ranking_notes(
    scores: Mapping[str, HeldOutScore], pairs: Mapping[tuple[str, str], Result], alpha: float
) -> list[str]:
    best = max(scores, key=lambda name: scores[name].gain)
    rivals = [
        pair[pair[0] == best]
        for pair, found in pairs.items()
        if best in pair and (found.adjusted_pvalue or 0) > alpha
    ]
    if not rivals:
        return []
    return [
        f'On these rows "{best}" cannot be told apart from {listing(rivals)}. '
        "Do not rank them by their scores."
    ]


VERB = Verb(
    "validate",
    METHODS,
    examples=(
        'handful validate endometrial.csv "HG ~ NV + PI + EH"',
        'handful validate plants.csv "disease ~ ." --models logistic forest --n-resamples 999',
    ),
    form=Form(
        "Check a prediction",
        (
            Shape(
                "Each variable has its own column",
                (
                    Ask("What should be predicted?", "anything"),
                    Ask("From what?", "anything", most=MANY),
                ),
                {"unit": Ask("Do several rows come from one subject?", "replicates", blank="No")},
            ),
        ),
    ),
)
