"""A `TreeModel`: a tree's rules or a forest's importances, then its score on unseen rows."""

from handful.families.learning.tree.result import TreeModel
from handful.families.learning.validation.layout import baseline_fact
from handful.models.layout import follow_up_blocks
from handful.render import numbers
from handful.render.blocks import (
    Block,
    Facts,
    Heading,
    Layout,
    Notes,
    Preformatted,
    grid_of,
    more_rows,
    row_limit,
)
from handful.render.result.layout import estimate_facts

_MAX_RULES = 120
_MAX_PREDICTORS = 15


def layout(model: TreeModel) -> Layout:
    size = f" of {model.n_trees:,} trees" if model.importance else ""
    score = estimate_facts(model.held_out, model.held_out.method)
    return [
        Heading(f"{model.formula}: {model.method_title}{size} on {model.n:,} rows"),
        *(_rules(model) if model.rules else _importance(model)),
        Facts([*score, baseline_fact(model.held_out), ("Assumes", model.assumes)]),
        Notes(model.notes),
        *follow_up_blocks(model),
    ]


def _rules(model: TreeModel) -> list[Block]:
    every = model.rules[1:] or model.rules
    shown = every[:_MAX_RULES]
    if model.rules[0].counts:
        outcomes = [f"{r.prediction}  ({r.counts[str(r.prediction)]:,} of {r.n:,})" for r in shown]
    else:
        means = numbers.alike([float(rule.prediction) for rule in shown])
        outcomes = [f"{mean}  (n = {rule.n:,})" for mean, rule in zip(means, shown, strict=True)]
    lines = [
        "    " * (rule.depth - 1) + rule.condition + (f": {outcome}" if rule.leaf else "")
        for rule, outcome in zip(shown, outcomes, strict=True)
    ]
    return [Preformatted(lines), more_rows(len(every) - len(shown))]


def loss_name(model: TreeModel) -> str:
    return "share of errors" if model.held_out.classifies else "mean squared error"


def _importance(model: TreeModel) -> list[Block]:
    names = list(model.importance)[: row_limit(_MAX_PREDICTORS)]
    caption = f"Importance: the rise in a tree's {loss_name(model)} when a predictor is permuted"
    rises = [model.importance[name] for name in names]
    grid = grid_of({"predictor": names, "importance": rises}, caption)
    return [grid, more_rows(len(model.importance) - len(names))]
