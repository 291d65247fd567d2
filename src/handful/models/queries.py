"""What a fitted model is asked next: its terms, effects, means, derived values and predictions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from handful.core.errors import HandfulError
from handful.core.method import COUNTS, TESTS
from handful.core.options import Options, either
from handful.core.question import Question
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.verb import Verb, spelled
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.matrix import Term
from handful.models.collinearity import term_of
from handful.models.design import Estimand, Judge, ModelDesign
from handful.models.inference import ModelInference, notes_of
from handful.models.kinds import ModelMethod, answering, as_result, choose
from handful.models.model import Anova

_TYPES = {"1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3}
_ALWAYS = ("method", "confidence_level", "n_resamples", "rng")


@dataclass(frozen=True, repr=False)
class ModelQueries:
    """The design of each response, with a method and options: the fit's, or one query's."""

    verb: Verb
    designs: tuple[ModelDesign, ...]
    method: ModelMethod
    options: Options

    @property
    def frame(self) -> ModelFrame:
        return self.designs[0].frame

    @property
    def has_formula_band(self) -> bool:
        methods = self.designs[0].kind.methods
        return any("confidence" in m.answers and "bootstrap" not in m.answers for m in methods)

    def inference(self, design: ModelDesign) -> ModelInference:
        return self.method.inference(design, self.options)

    def question(self, estimand: Estimand) -> Question:
        return Question(self.verb, estimand, self.method, self.options)

    def result(self, design: ModelDesign, title: str, judge: Judge, /, **others: Any) -> Result:
        question = self.question(Estimand(design, title, judge))
        return as_result(question.find(), question, **others)

    def anova(self, type: Any, **given: Any) -> Results:
        query = self.settle("anova", "anova", given, ("exact",))
        order, residuals = self._anova_type(type), {}
        rows: dict[str, Result] = {}
        notes: list[str] = []
        for design in self.designs:
            inference = query.inference(design)
            own = {
                key: query.result(design, key, partial(_term, term, order), confidence_level=None)
                for term in design.fit.terms
                for key in [design.key(term.name)]
            }
            rows |= own
            notes += inference.notes(list(own.values()), order)
            if squares := inference.residual_squares():
                residuals[design.key("Residuals")] = squares
        return Anova.of(
            rows,
            title=f"Terms of {self.frame.formula}, type {'I' * order}: {query.method.title}",
            order=order,
            residuals=residuals,
            notes=tuple(dict.fromkeys([*notes, *self._at_zero(order)])),
        )

    def derive(self, function: Any, **given: Any) -> Result | Results:
        from handful.models.derived import by_delta, derived

        if delta := spelled(given.get("method")) == "delta":
            del given["method"]
        query = self.settle("derive", "delta" if delta else "derive", given, TESTS)
        name = function if isinstance(function, str) else getattr(function, "__name__", "")
        title = name if name and name != "<lambda>" else "A function of the coefficients"
        how = f"{query.method.title}, by the delta method" if delta else query.method.title
        judge = partial(by_delta if delta else derived, function)
        rows = {
            d.response.name: query.result(d, title, judge, method_title=how) for d in self.designs
        }
        return one_or_all(rows, f"{title}: {how}")

    def settle(self, name: str, query: str, given: dict[str, Any], further: Iterable[str]) -> Self:
        """What was given to the method `name` of a `Model`, and for the rest, what the fit used."""
        allowed = (*_ALWAYS, *sorted(further))
        if unknown := [option for option in given if option not in allowed]:
            raise HandfulError(
                f'{name}() has no option "{unknown[0]}". It takes {either(allowed)}.'
            )
        given = {k: v for k, v in given.items() if v is not None or k == "confidence_level"}
        wanted = given.pop("method", self.method.name if query in self.method.answers else None)
        method = choose(self.verb, query, self.designs[0], wanted, Options.checked(**given))
        fit = self.options
        inherited: dict[str, Any] = {"confidence_level": fit.confidence_level, "rng": fit.seed}
        if "alternative" in allowed:
            inherited["alternative"] = fit.alternative
        if not COUNTS & given.keys():
            inherited |= {option: getattr(fit, option) for option in COUNTS & method.accepts}
        options = Options.checked(**(inherited | given))
        return replace(self, verb=answering(self.verb, query), method=method, options=options)

    def _anova_type(self, given: Any) -> int:
        order, design = _TYPES.get(str(given).upper()), self.designs[0]
        if order is None:
            raise HandfulError(f"The type of sums of squares is 1, 2 or 3, not {given!r:.60}.")
        if not design.fit.terms:
            raise HandfulError("The model has no terms to test.")
        lost = [term_of(self.frame, column) for column in design.basis.aliases]
        if order == 3 and (crossed := [term.name for term in lost if len(term.predictors) > 1]):
            raise HandfulError(
                f'Type III needs every combination of levels, and part of "{crossed[0]}" is '
                "unobserved or confounded. Use type II."
            )
        return order

    def _at_zero(self, order: int) -> list[str]:
        terms = self.frame.terms
        crossed = {name: None for t in terms.each if len(t.predictors) > 1 for name in t.predictors}
        return [
            f'Type III tests the terms that interact with "{name}" where it is 0. '
            f"To test them at its mean, write center({name})."
            for name in (crossed if order == 3 else ())
            if name in terms.numbers and terms.numbers[name].component.role == "plain"
        ]


def _term(term: Term, order: int, inference: ModelInference, options: Options) -> Finding:
    return inference.term(term, order, options)


def one_or_all(rows: Mapping[str, Result], title: str) -> Result | Results:
    if len(rows) == 1:
        return next(iter(rows.values()))
    return Results.of(rows, title=title, notes=notes_of(rows.values()))
