"""A question that can be asked again: a design, a method from a verb's table, and options."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Self

from handful.core.design import Design
from handful.core.errors import HandfulError
from handful.core.method import Counterpart, Method
from handful.core.notes import disagreement_note
from handful.core.options import Options
from handful.core.result import Finding, Result

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from handful.core.verb import Verb

    Studied = TypeVar("Studied", bound=Design, default=Design, covariant=True)
else:  # a default for a type variable needs Python 3.13
    from typing import TypeVar

    Studied = TypeVar("Studied")

Designed = TypeVar("Designed")


@dataclass(frozen=True, repr=False, eq=False)
class Question(Generic[Studied]):
    verb: "Verb"
    design: Studied
    method: Method
    options: Options
    """As the user gave them; `effective_options` has the default null filled in."""

    @cached_property
    def effective_options(self) -> Options:
        options, method = self.options, self.method
        if options.null is None and self.verb.tests_by_default and "null" in method.accepts:
            if method.default_null is not None:
                return replace(options, null=method.default_null(self.design, options))
            return replace(options, null=1.0 if method.ratio else 0.0)
        return options

    def unused_options(self) -> list[str]:
        honoured = {*self.method.accepts, *self.verb.accepts}
        return [option for option in self.options.given() if option not in honoured]

    def with_options(self, **changes: Any) -> Self:
        return replace(self, options=replace(self.options, **changes))

    def with_design(self, design: Design) -> "Question[Any]":
        return Question(self.verb, design, self.method, self.options)

    def with_method(self, method: Method) -> Self:
        """The same question by another method, without the options that it has no use for."""
        other = replace(self, method=method)
        unused = [name for name in other.unused_options() if name not in ("null", "alternative")]
        return other.with_options(**dict.fromkeys(unused))

    def find(self) -> Finding:
        """The method's own numbers, with nothing added."""
        return self.method.run(self.design, self.effective_options)

    def second_opinion(self) -> "tuple[Result, Counterpart] | None":
        """The answer of the method's counterpart, if it has one that can answer."""
        other = self.method.counterpart
        if (other := other(self.design) if callable(other) else other) is None:
            return None
        try:
            method = self.verb.choose(
                self.design, other.measure or self.method.measure, other.method
            )
            asked = self.with_options(exact=None, n_resamples=None).with_method(method)
            return None if asked.unused_options() else (asked.ask(), other)
        except HandfulError:
            return None

    @property
    def _direction(self) -> str:
        method = self.method
        if method.direction is not None:
            return method.direction(self.design)
        return "" if method.measure == "function" else str(self.design.direction(method.ratio))

    def ask(self) -> Result:
        method, design, options = self.method, self.design, self.effective_options
        finding = method.run(design, options)
        if self.verb.finish is not None:
            finding = self.verb.finish(self, finding)
        numbers = (finding.estimate, finding.pvalue, finding.statistic, *(finding.interval or ()))
        if any(number is not None and math.isnan(number) for number in numbers):
            raise HandfulError(f"{method.title} has no answer for these data. Try another method.")
        return self.result(
            finding,
            direction=self._direction,
            measure=method.measure,
            two_sided_rule=finding.two_sided_rule if options.alternative == "two-sided" else None,
            notes=(*finding.notes, *disagreement_note(finding, options), *design.exclusions.notes),
        )

    def result(self, finding: Finding, /, **changes: Any) -> Result:
        """A finding, with what this question says of its method, options and data."""
        method, design, options = self.method, self.design, self.effective_options
        described: dict[str, Any] = {
            "title": design.title,
            "quantity": finding.quantity or method.quantity,
            "ratio": method.ratio,
            "method": method.name,
            "method_title": method.title,
            "assumes": method.assumes,
            "sources": tuple(dict.fromkeys((*method.sources, *finding.sources))),
            "procedure": tuple(dict.fromkeys((*method.procedure, *finding.procedure))),
            "null": options.null,
            "alternative": options.alternative,
            "confidence_level": options.confidence_level,
            "n": design.n,
            "dropped": design.exclusions.dropped,
            "dropped_rows": design.exclusions.dropped_rows,
            "question": self,
        }
        return Result.of(finding, **(described | changes))


def question_of(result: object, verb: str) -> Question:
    """The question behind a result that was given to `verb`."""
    question = getattr(result, "question", None)
    if not isinstance(question, Question):
        raise HandfulError(
            f"`{verb}` takes the result of a verb such as `compare` or `estimate`, "
            f"with its data; got {type(result).__name__}."
        )
    return question


def design_of(result: Result, kind: type[Designed]) -> Designed:
    """For a verb's own view, which is shown only results that have a question."""
    design = result.question and result.question.design
    assert isinstance(design, kind)
    return design
