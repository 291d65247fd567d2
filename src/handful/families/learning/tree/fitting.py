"""Trees and forests for `validate` and `fit`, and a grown tree put into words."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from handful.core.errors import HandfulError
from handful.core.results import Results
from handful.core.types import Floats, Integers
from handful.data.modelling.predictors import Numeric
from handful.families.learning import held_out
from handful.families.learning.features import Features, features_of
from handful.families.learning.held_out import CandidateModel, CrossValidation, HeldOutScore
from handful.families.learning.tree import growing
from handful.families.learning.tree.arrays import LEAF, MAX_LEVELS, Sorted
from handful.families.learning.tree.growing import Forest, Nodes, Tree
from handful.families.learning.tree.kinds import TreeOptions
from handful.families.learning.tree.result import Rule, TreeModel
from handful.models.design import ModelDesign

DEFAULT_TREES = 100
_MAX_ROWS_REGROWN = 200  # leaving out each row takes three times as many trees as the forest has
_SMALLER = "Use fewer rows or predictors, or lower `max_depth`"
_MIDNIGHT = re.compile(r"[T ]00:00:00(\.0+)?$")


def _tree(data: Features, options: TreeOptions) -> Tree:
    limits = options.min_leaf, options.max_depth
    return Tree(_sorted(data), growing.tree_growth(data.x.shape, len(data.levels), *limits))


def _forest(data: Features, options: TreeOptions) -> Forest:
    limits = options.min_leaf, options.max_depth
    growth = growing.forest_growth(data.x.shape, len(data.levels), *limits)
    return Forest(_sorted(data), growth, options.n_trees or DEFAULT_TREES, options.seed, data.units)


def _sorted(data: Features) -> Sorted:
    for name, unordered in zip(data.names, data.categorical, strict=True):
        if unordered and (count := len(data.levels_of(name))) > MAX_LEVELS:
            raise HandfulError(
                f'"{name}" has {count:,} levels, and a tree can divide at most {MAX_LEVELS}. '
                f'Merge the rare ones, or leave it out, as in "y ~ . - {name}".'
            )
    return growing.sort_predictors(data.x, data.categorical)


TREE = CandidateModel(
    name="tree",
    title="decision tree",
    prepare=_tree,
    accepts=frozenset({"min_leaf", "max_depth"}),
    sources=("Breiman et al. 1984",),
    aliases=("cart", "decision-tree"),
    takes_missing=True,
)
FOREST = CandidateModel(
    name="forest",
    title="random forest",
    prepare=_forest,
    accepts=TREE.accepts | {"n_trees"},
    sources=("Breiman 2001",),
    aliases=("random-forest",),
    takes_missing=True,
    always_singly=True,
)


def fit_tree(design: ModelDesign) -> TreeModel:
    tree = _tree(data := features_of(design.frame), design.options)
    trial = CrossValidation(TREE, tree, data, design.options, tested=False)
    held_out.check_cost(trial.seconds() + tree.seconds_each(data.n), _SMALLER)
    return replace(_scored(trial, tree, "rules"), rules=tuple(rules(tree.nodes(data.y), data)))


def fit_forest(design: ModelDesign) -> TreeModel:
    forest = _forest(data := features_of(design.frame), design.options)
    trial = CrossValidation(FOREST, forest, data, design.options, tested=False)
    seconds = trial.seconds() + forest.n_trees * forest.seconds_each(data.n)
    held_out.check_cost(seconds, f"{_SMALLER} or `n_trees`")
    predictions, importance = forest.out_of_bag(data.y)
    if data.n > _MAX_ROWS_REGROWN:
        trial = replace(trial, out_of_bag=predictions)
    model = _scored(trial, forest, "importances")
    ranked = sorted(zip(data.names, importance.tolist(), strict=True), key=lambda pair: -pair[1])
    grown = {"n_trees": forest.n_trees, "predictors_tried": forest.growth.tries}
    return replace(
        model, importance=dict(ranked), n_trees=forest.n_trees, details={**model.details, **grown}
    )


def _scored(trial: CrossValidation, trees: Tree, findings: str) -> TreeModel:
    """The model is grown on every row, and scored on held-out ones: its own rows flatter it."""
    kind, data, exclusions = trial.model, trial.data, trial.data.frame.exclusions
    score = trial.score()
    doubts = _doubts(score, kind.name, findings)
    return TreeModel(
        formula=data.frame.formula,
        model=kind.name,
        method=kind.name,
        method_title=kind.title,
        coefficients=Results.of({}),
        r_squared=score.effect_sizes.get("r_squared"),
        held_out=score,
        details={"min_leaf": trees.growth.min_leaf},
        assumes=kind.assumes,
        sources=kind.sources,
        confidence_level=score.confidence_level,
        n=data.n,
        dropped=exclusions.dropped,
        dropped_rows=exclusions.dropped_rows,
        notes=(*doubts, *held_out.singleton_notes(data), *exclusions.notes),
        frame=data.frame,
        fitted=None if data.levels else score.predicted.values,
        residuals=None if data.levels else score.observed.values - score.predicted.values,
        trees=trees,
        features=data,
    )


def _doubts(score: HeldOutScore, model: str, findings: str) -> tuple[str, ...]:
    if not score.beats_baseline:
        return (
            f"On held-out rows the {model} is no better than the baseline. Do not rely on its "
            f"predictions or its {findings}.",
        )
    if score.interval and score.interval.low <= score.baseline <= score.interval.high:
        return (
            f"The held-out interval reaches the baseline. Before trusting the {findings}, test "
            f"the {model} against chance with validate.",
        )
    return ()


def rules(nodes: Nodes, data: Features) -> Iterator[Rule]:
    """Every node, each followed by those below it."""
    homes = growing.leaves(nodes, data.x)
    waiting: list[tuple[int, str, str | None, Integers]]
    waiting = [(0, "all rows", None, np.arange(data.n))]
    while waiting:
        index, condition, variable, rows = waiting.pop()
        node = nodes[index]
        is_leaf = bool(node["column"] == LEAF)
        prediction, counts = _prediction(data, rows, float(node["prediction"]))
        yield Rule(int(node["depth"]), condition, variable, is_leaf, len(rows), prediction, counts)
        if is_leaf:
            continue
        column, left = int(node["column"]), int(node["left"])
        # The grower lists rows node by node, so a leaf's range lies within its ancestors'.
        goes_left = nodes["first"][homes[rows]] < nodes[left]["last"]
        sides = rows[goes_left], rows[~goes_left]
        worded = _conditions(data, column, float(node["threshold"]), *sides)
        for side in (1, 0):
            waiting.append((left + side, worded[side], data.names[column], sides[side]))


def _prediction(data: Features, rows: Integers, value: float) -> tuple[str | float, dict[str, int]]:
    if not data.levels:
        return value, {}
    counts = np.bincount(data.y[rows].astype(np.int64), minlength=len(data.levels)).tolist()
    return data.levels[int(value)], dict(zip(data.levels, counts, strict=True))


def _conditions(
    data: Features, column: int, threshold: float, left: Integers, right: Integers
) -> list[str]:
    name, sides = data.names[column], (data.x[left, column], data.x[right, column])
    known = [values[~np.isnan(values)] for values in sides]
    if not all(map(len, known)):
        return [f"{name} is {'known' if len(values) else 'missing'}" for values in known]
    if levels := data.levels_of(name):
        seen = ([levels[int(code)] for code in np.unique(values)] for values in known)
        worded = [f"{name} = {' or '.join(names)}" for names in seen]
    else:
        cut = _cut_text(data, name, threshold, *known)
        worded = [f"{name} < {cut}", f"{name} >= {cut}"]
    return [
        text + (" or missing" if len(present) < len(values) else "")
        for text, present, values in zip(worded, known, sides, strict=True)
    ]


def _cut_text(data: Features, name: str, threshold: float, below: Floats, above: Floats) -> str:
    """Few digits, but enough to stay near the middle of the gap between the two sides."""
    slack = (above.min() - below.max()) / 20
    short = (float(f"{threshold:.{digits}g}") for digits in range(4, 18))
    text = repr(next(cut for cut in short if abs(cut - threshold) <= slack)).removesuffix(".0")
    predictor = data.frame.terms.predictors[name]
    if isinstance(predictor, Numeric) and (dates := predictor.dates) is not None:
        earliest = str(dates.cells[int(np.nanargmin(dates.days))])
        return f"{text} days after {_MIDNIGHT.sub('', earliest)}"
    return text
