"""A fitted tree or forest, and its predictions with their bands."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from handful.core.deferred import pd
from handful.core.errors import HandfulError
from handful.core.options import Options, check_choice
from handful.core.types import Floats
from handful.families.learning.cross_validation import prediction_margin
from handful.families.learning.features import Features
from handful.families.learning.held_out import HeldOutScore
from handful.families.learning.tree.growing import Neighbours, Tree
from handful.models.model import Model
from handful.models.predictions import new_rows
from handful.numerics.inference import critical_value

_TOO_NARROW = (
    "The limits take the splits as given, though these rows chose them. Read them as the least "
    "uncertainty there is, and judge the model by its held-out score."
)


class Rule(NamedTuple):
    """One node of a tree. Its condition adds to those of the nodes above it."""

    depth: int
    condition: str
    variable: str | None
    leaf: bool
    n: int
    prediction: str | float
    counts: Mapping[str, int]
    """The rows of each class; empty for a numeric response."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TreeModel(Model):
    """It has no coefficients. `r_squared`, `fitted` and `residuals` are of held-out predictions.

    For classes, `predict` adds the likeliest `class`. Its `estimate` is the probability of the
    second of two classes, or with more, of the likeliest.
    """

    view: ClassVar[str] = "handful.families.learning.tree"

    held_out: HeldOutScore
    """Its accuracy or RMSE on rows that it was not grown on."""
    n_trees: int | None = field(default=None, compare=False)
    rules: tuple[Rule, ...] = ()
    """A tree's nodes, each followed by those below it."""
    importance: Mapping[str, float] = field(default_factory=dict)
    """For a forest, how much a tree's share of errors, or its mean squared error, rises on unseen
    rows when each predictor is scrambled. Largest first."""
    trees: Tree = field(compare=False)
    features: Features = field(compare=False)

    def predict(
        self,
        new: Any = None,
        *,
        band: str = "confidence",
        simultaneous: bool = False,
        **options: Any,
    ) -> "pd.DataFrame":
        data, level = self.features, self._level(band, simultaneous, options)
        x = data.as_given(data.x) if new is None else data.x_for(new_rows(self.frame, new))
        found = self.trees.predict(data.y, x)
        if self.residuals is None:
            columns = _classes(found, data.levels, level)
        else:
            columns = _numbers(found, self.residuals, level, band)
        frame = pd.DataFrame(columns, self.frame.index_for(new))
        target = "probability" if data.levels else "mean"
        rough = band == "confidence" and level is not None
        frame.attrs = {
            "band": f"rough interval for the {target}" if rough else "prediction interval",
            "confidence_level": level,
            "notes": [_TOO_NARROW] if rough else [],
        }
        return frame

    def to_frame(self) -> "pd.DataFrame":
        """A row for each node of a tree, or for each predictor of a forest."""
        if self.rules:
            return pd.DataFrame(self.rules)
        return pd.DataFrame({"importance": dict(self.importance)}).rename_axis("name")

    def _level(self, band: str, simultaneous: bool, options: dict[str, Any]) -> float | None:
        check_choice(
            "band", band, ("confidence",) if self.features.levels else ("confidence", "prediction")
        )
        level = options.pop("confidence_level", self.confidence_level)
        for option in [*options, "simultaneous"] if simultaneous else options:
            raise HandfulError(f"`{option}` does not apply to a tree's predictions. Leave it out.")
        if level is None and band != "confidence":
            raise HandfulError("A band needs a `confidence_level`.")
        return Options.checked(confidence_level=level).confidence_level


def _classes(found: Neighbours, levels: tuple[str, ...], level: float | None) -> dict[str, Any]:
    shares = found.means.clip(0, 1)
    likeliest = shares.round(12).argmax(axis=1)
    estimate = shares[:, 1] if len(levels) == 2 else shares.max(axis=1)
    columns: dict[str, Any] = {"estimate": estimate}
    if level is not None:
        columns["low"] = _lower_limit(estimate, found.sizes, level)
        columns["high"] = 1 - _lower_limit(1 - estimate, found.sizes, level)
    return columns | {"class": [levels[code] for code in likeliest]}


def _numbers(found: Neighbours, errors: Floats, level: float | None, band: str) -> dict[str, Any]:
    estimate = found.means[:, 0]
    if level is None:
        return {"estimate": estimate}
    if band == "prediction":
        margin = prediction_margin(errors, level)
    else:
        error = np.sqrt(np.mean(errors**2) / found.sizes)
        margin = error * critical_value(len(errors) - 1, (1 - level) / 2)
    return {"estimate": estimate, "low": estimate - margin, "high": estimate + margin}


def _lower_limit(shares: Floats, sizes: Floats, level: float) -> Floats:
    """Clopper and Pearson's, in the form that takes sizes that are not whole."""
    count = np.maximum(shares * sizes, 1e-9)
    limit = special.betaincinv(count, sizes - count + 1, (1 - level) / 2)
    return np.where(limit < 1e-100, 0.0, limit)
