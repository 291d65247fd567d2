"""The answers for many outcomes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from handful.core.deferred import pd
from handful.core.design import Exclusions
from handful.core.notes import FLOOR, code_of
from handful.core.question import design_of
from handful.core.result import Result, SecondOpinion
from handful.core.results import Results
from handful.core.types import Integers
from handful.families.screening.adjusting import RULES, ScreenOptions
from handful.families.screening.design import Outcomes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Screening(Results):
    """A `Result` for each outcome, in the order given. Printing shows the strongest first."""

    view: ClassVar[str] = "handful.families.screening"

    template: Result
    adjust: str
    alpha: float
    """The level that `discoveries` are held to: 1 minus the confidence level."""
    paired: bool
    whole: Result = field(compare=False)
    """The answer that holds every outcome's columns, with its question."""

    @classmethod
    def of_whole(cls, whole: Result) -> "Screening":
        assert whole.parts is not None
        assert whole.question is not None
        design, options = whole.question.design, whole.question.options
        assert isinstance(options, ScreenOptions)
        sources = whole.sources + RULES[options.adjust].sources[:1]
        return cls(
            names=design.names,
            columns=whole.parts.columns,
            template=replace(whole, parts=None, notes=(), question=None, sources=sources),
            title=design.title,
            tables={"Units": design.overview()},
            notes=whole.notes,
            adjust=options.adjust,
            alpha=options.alpha,
            paired=design.paired,
            whole=whole,
        )

    @cached_property
    def second_opinion(self) -> SecondOpinion | None:
        """The counterpart's answer, with its own `Screening` as `result.parts`.

        It disagrees if only one of the two finds anything, though both could have.
        """
        question = self.whole.question
        assert question is not None
        if self.adjust == "max-t":  # Holm's rule holds the same error rate, and permutes nothing
            question = question.with_options(adjust="holm")
        if self.design.events:  # exact intervals would cost far more than the tests
            question = question.with_options(confidence_level=None)
        if (found := question.second_opinion()) is None:
            return None
        answer, counterpart = found
        other = replace(self.of_whole(answer), alpha=self.alpha)
        able = FLOOR not in map(code_of, (*self.notes, *other.notes))
        split = able and bool(self.discoveries) != bool(other.discoveries)
        return SecondOpinion(replace(answer, parts=other), counterpart.assumption, split)

    @cached_property
    def exclusions(self) -> Exclusions:
        return self.whole.exclusions

    @property
    def design(self) -> Outcomes:
        return design_of(self.whole, Outcomes)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each outcome. Several groups add their means, and yes/no outcomes counts."""
        extra = self.design.summaries if self.design.events or self.design.others else {}
        return super().to_frame().assign(**extra)

    @property
    def discoveries(self) -> list[str]:
        """The outcomes whose adjusted p-value is at most `alpha`, the strongest first."""
        passing = int((self.columns["adjusted_pvalue"] <= self.alpha).sum())
        return [self.names[place] for place in self.ranking()[:passing].tolist()]

    def ranking(self) -> Integers:
        """Positions, from the strongest evidence to the weakest. Untested outcomes come last."""
        keys = [self.columns[name] for name in ("pvalue", "adjusted_pvalue")]
        return np.lexsort([-np.abs(self.columns["estimate"]), *keys])
