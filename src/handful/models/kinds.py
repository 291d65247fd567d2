"""What a family declares so that a verb can fit its model: the kind, and its methods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cache, cached_property, partial
from typing import Any, NoReturn, TypeAlias, cast

from handful.core.errors import HandfulError
from handful.core.method import Method
from handful.core.options import Options
from handful.core.question import Question
from handful.core.result import Finding, QuantityName, Result
from handful.core.verb import Verb
from handful.data.labels import Labels
from handful.data.modelling.frame import ModelFrame
from handful.models.design import Estimand, Estimator, ModelDesign
from handful.models.inference import ModelInference
from handful.models.model import Model

Infer: TypeAlias = Callable[..., ModelInference]
"""Takes a fit and `options`, as the class does."""

QUERIES = frozenset({"fit", "anova", "effect", "derive", "delta", "means", "confidence"})
"""What a method can answer. "confidence", "prediction" and "bootstrap" are bands; "slope" means
that the coefficient of a plain predictor serves as its effect."""


@dataclass(frozen=True)
class ModelMethod(Method):
    name: str
    infer: Infer
    _: KW_ONLY
    estimator: Estimator | None = None
    """The fit that it needs. Left out, it takes the one at hand."""
    answers: frozenset[str] = QUERIES
    measure: str = "coefficient"
    quantity: str = QuantityName("Coefficient", symbol="b")
    designs: tuple[str, ...] = ()
    run: Callable[[Estimand, Options], Finding] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        # Not a bound method: that would be a cycle, which some executors cannot send.
        object.__setattr__(self, "run", partial(_run, self.infer, self.estimator))

    def inference(self, design: ModelDesign, options: Options) -> ModelInference:
        return self.infer(design.by(self.estimator).fit, options=options)


def _run(
    infer: Infer, estimator: Estimator | None, estimand: Estimand, options: Options
) -> Finding:
    return estimand.find(infer(estimand.model.by(estimator).fit, options=options), options)


def no_inference(*arguments: object, **options: object) -> NoReturn:
    """The estimator and inference of a kind that builds its whole result."""
    raise HandfulError("This model has no coefficients.")


def plain_finding(found: Finding) -> Finding:
    """Without what a `Result` adds."""
    return Finding(**{part.name: getattr(found, part.name) for part in fields(Finding)})


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelKind:
    name: str
    """What the user passes as `model`."""
    aliases: tuple[str, ...] = ()
    """Other names. Of kinds that share one, that which takes the options given is chosen."""
    design: str
    """The key under which its methods are listed: "a linear model"."""
    methods: Sequence[ModelMethod]
    estimator: Estimator
    """The fit for methods that name none."""
    options: type[Options] = Options
    """A subclass's keyword-only fields, described in its `Args`, become keywords of `fit`. One that
    is annotated `ColumnName | None` is read into `frame.extra`."""
    default_for: str | None = None
    """An option of its own, or the response: "numbers" or "classes". Of several kinds that apply,
    that wins which takes the options and random terms given."""
    classes: bool | None = False
    """Whether the response holds categories; None for either."""
    several_responses: bool = False
    censored: bool = False
    """Whether the response may hold cells such as "<50"."""
    random_effects: bool = False
    ranked: bool = False
    """Whether the response's classes must have an order."""
    design_matrix: bool = True
    """False if it reads predictors as they are, gaps included, so that they have no baselines."""
    subjects: Callable[[ModelFrame], Labels | None] | None = None
    """Finds the independent units, which bootstraps and `cross_check` keep whole."""
    scenarios: Callable[[Question[Any]], Mapping[str, Any]] | None = None
    """For `audit`, as `Verb.scenarios`."""
    result: type[Model] = Model
    build: Callable[[ModelDesign], Model] | None = None
    """For a model with no coefficients: makes the whole result."""

    @property
    def table(self) -> list[ModelMethod]:
        """Its methods, as entries for a verb."""
        return [replace(method, designs=(self.design,)) for method in self.methods]

    @cached_property
    def own_options(self) -> dict[str, Any]:
        """Each one's type, by name."""
        own = (part for part in fields(self.options) if not hasattr(Options, part.name))
        return {part.name: part.type for part in own if part.kw_only}


@cache
def answering(verb: Verb, query: str) -> Verb:
    """The verb with only the methods that answer this query."""
    methods = [m for m in verb.methods if query in cast(ModelMethod, m).answers]
    tests = query not in ("derive", "delta", "anova", "means")
    return replace(verb, methods=methods, scenarios=None, tests_by_default=tests)


def choose(verb: Verb, query: str, design: ModelDesign, name: Any, options: Options) -> ModelMethod:
    """The method of this name, or the default. Refuses an option that it would ignore."""
    table, estimand = answering(verb, query), Estimand(design)
    if not table.suitable(estimand):
        kind = design.kind.design
        raise HandfulError(f"{kind[0].upper()}{kind[1:]} has no {_LACKS.get(query, query)}.")
    return cast(ModelMethod, table.pose(estimand, None, name, options).method)


_LACKS = {
    "anova": "analysis of variance. Read its coefficients",
    "prediction": 'prediction intervals. Give `band` as "confidence"',
    "bootstrap": 'bootstrap band. Give `band` as "confidence"',
    "delta": 'standard errors for the method "delta". Leave it out',
}


def as_result(finding: Finding, question: Question, /, **others: Any) -> Result:
    """A permutation test comes as a `Result`, since what it assumes depends on what it permuted."""
    if isinstance(finding, Result) and finding.method_title:
        own = {name: getattr(finding, name) for name in ("method_title", "assumes", "sources")}
        others = own | others
    return question.result(finding, **others)
