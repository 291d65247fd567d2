"""A `TreeModel`: how well it predicts unseen rows, and what it leans on most."""

from handful.families.learning.tree.result import TreeModel
from handful.families.learning.validation.wording import baseline, score, score_interval
from handful.render import apa, procedure
from handful.render.prose import cite


def sentence(model: TreeModel) -> str:
    held_out = model.held_out
    leading = [f"; the first split was {rule.condition}" for rule in model.rules if rule.depth == 1]
    leading += [
        f"; the most important predictor was {name}"
        for name, rise in model.importance.items()
        if rise > 0
    ]
    return (
        f"In {held_out.method} validation ({apa.size(model.n)}), a {model.method_title} for "
        f"{model.formula} had {score(held_out)}, {baseline(held_out)}{''.join(leading[:1])}."
    )


def methods(model: TreeModel) -> str:
    held_out = model.held_out
    size = f" of {model.n_trees:,} trees" if model.n_trees else ""
    return procedure.paragraph(
        f"We fitted {model.formula} by a {model.method_title}{size}{cite(model.sources)}, with a "
        f"minimum leaf size of {model.trees.growth.min_leaf:,}.",
        f"Its predictions were scored by {held_out.method} validation (seed {held_out.seed}).",
        score_interval(held_out),
        procedure.assumptions(model.assumes),
        procedure.left_out(model.dropped),
    )
