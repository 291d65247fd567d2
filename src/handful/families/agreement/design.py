"""Subjects that were each rated, or measured, by every rater; and the options of `agree`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from handful.core.design import Columns, side_by_side
from handful.core.errors import HandfulError
from handful.core.options import Options, in_series
from handful.core.types import Floats, Integers
from handful.data.designs import BaseDesign, all_but, summary_columns, summary_of

TWO = "two sets of measurements"
SEVERAL = "three or more sets of measurements"
LABELS = "ratings by category"
LINES = ("deming", "passing-bablok")

IccForm: TypeAlias = Literal["absolute", "consistency", "one-way"]
Weights: TypeAlias = Literal["linear", "quadratic"]


@dataclass(frozen=True)
class AgreementOptions(Options):
    content: float | None = None
    form: IccForm | None = None
    average: bool | None = None
    weights: Weights | None = None
    error_ratio: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Ratings(BaseDesign):
    values: Floats
    """A row for each subject and a column for each rater. A category is its place in `levels`."""
    raters: tuple[str, ...]
    cases: Sequence[object]
    case_noun: str = "row"
    outcome: str = ""
    """What was rated, when the data were long."""
    baseline: int = 1
    """Of two raters, the one who is subtracted, or whose values lie along x."""
    levels: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    """Where each category lies on its scale, if the categories have an order."""

    @property
    def kind(self) -> str:
        return LABELS if self.levels else TWO if len(self.raters) == 2 else SEVERAL

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def title(self) -> str:
        return f"{self.outcome} by {self.who}" if self.outcome else self.who

    @property
    def who(self) -> str:
        return in_series(self.raters) if len(self.raters) < 5 else f"{len(self.raters)} raters"

    @property
    def x(self) -> Floats:
        return self.values[:, self.baseline]

    @property
    def y(self) -> Floats:
        return self.values[:, 1 - self.baseline]

    @property
    def x_name(self) -> str:
        return self.raters[self.baseline]

    @property
    def y_name(self) -> str:
        return self.raters[1 - self.baseline]

    @property
    def codes(self) -> Integers:
        return self.values.astype(np.int64)

    def joined(self, word: str) -> str:
        """As in "new - old" and "new on old"."""
        return f"{self.y_name} {word} {self.x_name}"

    def require(self, least: int, purpose: str) -> None:
        if self.n < least:
            raise HandfulError(
                f"{purpose} needs at least {least} subjects with every rating; there "
                f"{'is' if self.n == 1 else 'are'} {self.n}."
            )

    def cross_table(self) -> Integers:
        """The subjects by the first rater's category (rows) and the second's (columns)."""
        size, codes = len(self.levels), self.codes
        return np.bincount(codes[:, 0] * size + codes[:, 1], minlength=size**2).reshape(size, size)

    def category_counts(self) -> Integers:
        """How often each rater (rows) used each category."""
        return np.array([np.bincount(own, minlength=len(self.levels)) for own in self.codes.T])

    def overview(self) -> Columns:
        if self.levels and len(self.raters) == 2:
            corner = " \\ ".join(self.raters)
            counts = self.cross_table().T.tolist()
            return side_by_side([corner, *self.levels], [self.levels, *counts])
        if self.levels:
            counts = self.category_counts().T.tolist()
            return side_by_side(["", *self.levels], [self.raters, *counts])
        return {"": self.raters} | summary_columns([summary_of(own) for own in self.values.T])

    def records(self) -> Columns:
        shown = np.array(self.levels)[self.codes] if self.levels else self.values
        return side_by_side([self.case_noun, *self.raters], [self.cases, *shown.T.tolist()])

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        for place, case in enumerate(self.cases):
            kept = all_but(self.cases, place)
            smaller = replace(self, values=np.delete(self.values, place, axis=0), cases=kept)
            yield f"{self.case_noun} {case}", smaller
