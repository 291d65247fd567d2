"""The methods of `validate`, which are the models that it can try, and how each is set up."""

import copy
from collections.abc import Collection, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options, either
from handful.core.types import Booleans, Floats
from handful.core.verb import called
from handful.data.exclusions import row_list
from handful.families.learning.features import CLASSES, NUMBERS, Features
from handful.families.learning.held_out import CandidateModel
from handful.families.learning.learners import Linear, Refitted, RidgeLogistic
from handful.families.learning.tree.fitting import FOREST, TREE
from handful.families.learning.tree.kinds import TreeOptions
from handful.models.basis import TINY_SHARE, orthonormalise


def _linear(data: Features, options: TreeOptions) -> Linear:
    basis = orthonormalise(data.frame.matrix[data.order], data.frame.terms.intercept)
    if basis.rank >= data.n:
        raise HandfulError(
            f"A linear model cannot be validated here: its {len(data.frame.terms.names):,} "
            f"coefficients fit {data.n:,} rows exactly. Use fewer terms, or a forest."
        )
    if (forced := basis.leverage_one[np.argsort(data.order)]).any():
        raise HandfulError(
            f"A linear model cannot predict {row_list(data.frame.rows[forced].tolist())} from the "
            "other rows, as happens when a level or a value occurs only once. Merge rare levels, "
            "drop that term, or use a forest."
        )
    if (subjects := data.frame.subjects) is None:
        return Linear(basis)
    ends = np.cumsum(np.bincount(data.units)).tolist()
    learner = Linear(basis, [slice(*pair) for pair in pairwise([0, *ends])])
    for level, (_, leverages) in zip(subjects.levels, learner.leverages, strict=True):
        if leverages[0] > 1 - TINY_SHARE:
            raise HandfulError(
                f"A linear model cannot predict {subjects.name} {level} from the others, as "
                "happens when a level occurs in only one. Merge rare levels, drop that term, or "
                "use a forest."
            )
    return learner


def _logistic(data: Features, options: TreeOptions) -> RidgeLogistic:
    return RidgeLogistic(data.indicators(), len(data.levels))


METHODS = (
    CandidateModel(
        name="linear",
        title="least squares",
        designs=(NUMBERS,),
        prepare=_linear,
        sources=("Allen 1974",),
        aliases=("ols",),
        always_singly=True,
    ),
    CandidateModel(
        name="logistic",
        title="logistic regression with an L2 penalty",
        designs=(CLASSES,),
        prepare=_logistic,
        sources=("le Cessie & van Houwelingen 1992",),
    ),
    TREE,
    FOREST,
)


def candidates(models: Any) -> dict[str, CandidateModel]:
    """From a name or an estimator, a list of them, or a dict that names them."""
    if isinstance(models, Mapping):
        found = {str(name): _candidate(model) for name, model in models.items()}
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        found = {}
        for entry in listed:
            for model in map(_candidate, entry.split(",") if isinstance(entry, str) else [entry]):
                repeats = sum(other.name == model.name for other in found.values())
                if not (repeats and model in METHODS):
                    found[f"{model.name} {repeats + 1}" if repeats else model.name] = model
    if not found:
        raise HandfulError(
            f"`models` is empty. Name at least one of {either(m.name for m in METHODS)}."
        )
    return found


def check_options(options: Options, models: Collection[CandidateModel]) -> None:
    """Refuse an option of trees or forests, unless one of these models takes it."""
    for option in options.given():
        takers = [model for model in METHODS if option in model.accepts]
        if takers and not any(model in takers for model in models):
            names = either(model.name for model in takers)
            raise HandfulError(f"`{option}` applies only to the model {names}. Leave it out.")


def _candidate(model: Any) -> CandidateModel:
    """The model is named before the response is read, since it says how to read a numeric one."""
    if isinstance(model, str) and (known := called(METHODS, model)):
        return known
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise HandfulError(
            f"Each of `models` must be {either(m.name for m in METHODS)}, or an estimator with "
            f"`fit` and `predict`; got {model!r:.60}."
        )
    if isinstance(model, type):
        raise HandfulError(f"Give an estimator, {model.__name__}(), rather than its class.")
    name = type(model).__name__
    kind = model.__sklearn_tags__().estimator_type if hasattr(model, "__sklearn_tags__") else None
    designs = {"classifier": (CLASSES,), "regressor": (NUMBERS,)}.get(
        kind or getattr(model, "_estimator_type", ""), (CLASSES, NUMBERS)
    )
    return CandidateModel(name=name, title=name, designs=designs, prepare=partial(_prepared, model))


def _prepared(model: Any, data: Features, options: TreeOptions) -> Refitted:
    x, template = data.indicators(), _unfitted(model, options.seed)

    def predict(training: Booleans, y: Floats, unseen: Booleans) -> Floats:
        rows = np.argsort(data.order[training])  # the user's order, for any folds of its own
        try:
            fresh = copy.deepcopy(template)
            fresh.fit(x[training][rows], y[rows].astype(np.int64) if data.levels else y[rows])
            predictions = np.asarray(fresh.predict(x[unseen]), np.float64).reshape(unseen.sum())
        except (ValueError, TypeError) as error:
            raise HandfulError(
                f"{type(model).__name__} failed on {len(y)} training rows: {error}"
            ) from error
        if not np.isfinite(predictions).all():
            raise HandfulError(f"{type(model).__name__} predicted a missing or infinite value.")
        return predictions

    return Refitted(predict)


def _unfitted(model: Any, seed: int) -> Any:
    """A copy that has learnt nothing, with a seed wherever its owner set none."""
    if not hasattr(model, "__sklearn_clone__"):
        return model
    fresh = model.__sklearn_clone__()
    parameters = fresh.get_params().items()
    unset = [name for name, value in parameters if name.endswith("random_state") and value is None]
    return fresh.set_params(**dict.fromkeys(unset, seed % 2**32))
