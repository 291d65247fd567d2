"""Trees and forests, as kinds of model for `fit`."""

from dataclasses import dataclass
from typing import Any, Self

from handful.core.options import Options, check_count
from handful.core.registry import Lazy
from handful.models.kinds import ModelKind, ModelMethod, no_inference

MAX_TREES = 100_000
ASSUMES = "independent rows, from the same population as the cases to be predicted"


@dataclass(frozen=True, kw_only=True)
class GrowthOptions(Options):
    """How far a tree grows.

    Args:
        min_leaf: For trees, the fewest rows in a leaf.
        max_depth: For trees, the most splits on the way to a leaf.
    """

    min_leaf: int | None = None
    max_depth: int | None = None

    @classmethod
    def checked(cls, **given: Any) -> Self:
        for name in ("min_leaf", "max_depth", "n_trees"):
            if given.get(name) is not None:
                given[name] = check_count(name, given[name], 1, MAX_TREES)
        return super().checked(**given)


@dataclass(frozen=True, kw_only=True)
class TreeOptions(GrowthOptions):
    """Every option of trees and forests.

    Args:
        n_trees: How many trees a forest grows.
    """

    n_trees: int | None = None


def _kind(name: str, title: str, source: str, options: type[Options]) -> ModelKind:
    method = ModelMethod(
        name,
        no_inference,
        title=title,
        assumes=ASSUMES,
        sources=(source,),
        accepts=frozenset(),
        answers=frozenset({"fit"}),
    )
    return ModelKind(
        name=name,
        design=f"a {title}",
        methods=(method,),
        estimator=no_inference,
        build=Lazy(f"handful.families.learning.tree.fitting:fit_{name}"),
        options=options,
        classes=None,
        design_matrix=False,
    )


TREE = _kind("tree", "decision tree", "Breiman et al. 1984", GrowthOptions)
FOREST = _kind("forest", "random forest", "Breiman 2001", TreeOptions)
