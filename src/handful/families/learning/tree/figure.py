"""A `TreeModel`: the tree or the forest's importances, then its predictions for unseen rows."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from handful.families.learning.tree.layout import loss_name
from handful.families.learning.tree.result import Rule, TreeModel
from handful.families.learning.validation.figure import predictions_panel
from handful.render import numbers
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel, inches

_MAX_LEAVES = 9
_MAX_PREDICTORS = 20


def panels(model: TreeModel) -> list[Panel]:
    caption = "Predictions are for held-out cases", words.answer(model.held_out)
    held_out = predictions_panel(model.held_out, *caption)._replace(width=3.6, height=3.2)
    if not model.rules:
        height = max(3.2, 1.2 + 0.25 * min(len(model.importance), _MAX_PREDICTORS))
        return [Panel("importance", partial(_importance, model=model), 4.8, height), held_out]
    rules = _top(model.rules)
    size = max(3.2, 0.5 + 1.02 * len(_tips(rules))), 1.4 + 1.05 * max(r.depth for r in rules)
    return [Panel("tree", partial(_tree, model=model, rules=rules), *size), held_out]


def _top(rules: Sequence[Rule]) -> list[Rule]:
    """As many levels as can be read."""
    shown = list(rules[:1])
    for depth in range(1, max(rule.depth for rule in rules) + 1):
        deeper = [rule for rule in rules if rule.depth <= depth]
        if len(_tips(deeper)) > _MAX_LEAVES:
            break
        shown = deeper
    return shown


def _tips(rules: Sequence[Rule]) -> list[int]:
    last = len(rules) - 1
    return [i for i, rule in enumerate(rules) if i == last or rules[i + 1].depth <= rule.depth]


def _tree(ax: Axes, model: TreeModel, rules: list[Rule]) -> None:
    tips, depth = _tips(rules), max(rule.depth for rule in rules)
    places = {index: float(column) for column, index in enumerate(tips)}
    room = words.letters(1.15 * inches(ax)[0] / len(tips), 0.75)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    waiting: list[int] = []
    for index in reversed(range(len(rules))):
        rule = rules[index]
        if index not in places:
            children = waiting.pop(), waiting.pop()
            places[index] = sum(places[child] for child in children) / 2
            for child in children:
                x, y = places[child], rule.depth
                ax.plot([places[index], x, x], [y, y, y + 1], color=marks.GREY, linewidth=1)
                text = words.fitted(rules[child].condition, room)
                words.write(ax, text, (x, y + 0.42), fontsize="x-small", bbox=backing)
        waiting.append(index)
        _node(ax, rule, places[index], room, index in tips)
    ax.set(xlim=(-0.5, len(tips) - 0.5), ylim=(depth + 0.4, -0.3))
    ax.set_axis_off()
    words.caption(
        f"Decision tree for {model.formula} (n = {model.n:,})",
        "Each box gives a prediction and its number of cases",
        "Dashed boxes split further" if len(rules) < len(model.rules) else "",
    )


def _node(ax: Axes, rule: Rule, x: float, room: int, tip: bool) -> None:
    if rule.counts:
        name = words.fitted(str(rule.prediction), room, 2 if tip else 1)
        text = f"{name}\n{rule.counts[str(rule.prediction)]:,} of {rule.n:,}"
    else:
        text = f"mean {numbers.number(float(rule.prediction))}\nn = {rule.n:,}"
    box = {
        "boxstyle": "round,pad=0.3",
        "facecolor": "#DCECF6" if rule.leaf else "white",
        "edgecolor": marks.BLUE if tip else marks.GREY,
        "linestyle": "--" if tip and not rule.leaf else "-",
    }
    words.write(ax, text, (x, rule.depth), fontsize="x-small", bbox=box, gid="node")


def _importance(ax: Axes, model: TreeModel) -> None:
    names = list(model.importance)[:_MAX_PREDICTORS]
    rises = [model.importance[name] for name in names]
    ax.barh(range(len(names)), rises, 0.6, color=marks.BLUE, gid="bar")
    ax.locator_params(axis="x", nbins=5)
    words.name_rows(ax, names)
    words.label(ax, f"Rise in {loss_name(model)} when permuted", "Predictor")
    words.caption(
        f"Bars show permutation importance in the forest for {model.formula} (n = {model.n:,})"
    )
    if len(names) < len(model.importance):
        words.caption(f"The top {len(names)} of {len(model.importance):,} predictors are shown")
