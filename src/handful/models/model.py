"""A fitted model, and the further questions that it can answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeAlias

from handful.core.calls import recorded
from handful.core.deferred import pd
from handful.core.design import Columns, Exclusions
from handful.core.display import Displayable
from handful.core.errors import HandfulError
from handful.core.plain import plain
from handful.core.result import Result, SecondOpinion
from handful.core.results import Results
from handful.core.types import Floats
from handful.data.labels import Labels
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.predictors import Names

if TYPE_CHECKING:
    from handful.core.question import Question
    from handful.models.queries import ModelQueries

Settings: TypeAlias = Mapping[str, Any] | None

_MAX_OPINIONS = 50


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ModelResults(Results):
    """Several answers from one model."""

    view: ClassVar[str] = "handful.models.tables"

    remark: str = ""
    """What was averaged over, and what was held fixed."""

    @cached_property
    def second_opinion(self) -> dict[str, SecondOpinion]:
        """Each row by the robust or classical counterpart, worked out when first read."""
        return second_opinions(self)


class TermSquares(NamedTuple):
    """The `record` of a term in a linear model."""

    value: float
    df: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Anova(ModelResults):
    """A test for each term. In a linear model, each `estimate` is the term's sum of squares."""

    view: ClassVar[str] = "handful.models.anova"

    order: int = 2
    """The type of sums of squares."""
    residuals: Mapping[str, tuple[float, int]] = field(default_factory=dict)
    """For each response, the sum of squares left over and its degrees of freedom. Empty unless
    each F is a ratio of mean squares."""


def second_opinions(rows: Results) -> dict[str, SecondOpinion]:
    found = ((name, rows[name].second_opinion) for name in rows.names[:_MAX_OPINIONS])
    return {name: opinion for name, opinion in found if opinion and _says_something(opinion.result)}


def _says_something(result: Result) -> bool:
    return result.pvalue is not None or result.interval is not None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Model(Displayable):
    """A fitted model. Print it, read its fields, or ask it more.

    Every further question uses the method, level and seed of the fit. Each also
    takes `method`, `confidence_level`, `n_resamples` and `rng` to change them.
    """

    view: ClassVar[str] = "handful.models"

    formula: str
    model: str
    """The kind: "linear", "logistic", "lad", ..."""
    method: str
    method_title: str
    coefficients: Results
    overall: Result | None = None
    """The test that no term matters."""
    r_squared: float | None = None
    """The share of variation explained; for a logistic model, the share of deviance."""
    direction: str = ""
    """For a logistic model, which odds the coefficients describe."""
    baselines: Mapping[str, str] = field(default_factory=dict)
    """For each factor, the level against which the others are set."""
    details: Mapping[str, Any] = field(default_factory=dict)
    assumes: str = ""
    sources: tuple[str, ...] = ()
    confidence_level: float | None = None
    n: int
    dropped: int = 0
    dropped_rows: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    responses: "Mapping[str, Model]" = field(default_factory=dict)
    """With several responses, the model for each."""
    follow_ups: Mapping[str, Results | Result | Columns] = field(default_factory=dict)
    """Further answers to show with the model, by name."""
    frame: ModelFrame = field(compare=False)
    fitted: Floats | None = field(default=None, compare=False)
    """For each row used. For two classes, the second's probability; for more, every class's."""
    residuals: Floats | None = field(default=None, compare=False)
    procedure: tuple[str, ...] = field(default=(), compare=False)
    """Sentences for the methods paragraph."""
    ratio: str | None = field(default=None, compare=False)
    """The effect size that is each slope's antilog, such as "odds_ratio"."""
    intercepts: tuple[str, ...] = field(default=(), compare=False)
    """Their names among the coefficients."""
    queries: "ModelQueries | None" = field(default=None, compare=False)

    @property
    def title(self) -> str:
        return self.formula

    @property
    def subjects(self) -> Labels | None:
        """Each row's independent unit, if rows are not independent."""
        return None if self.queries is None else self.queries.designs[0].subjects

    @property
    def slopes(self) -> list[str]:
        """The names of the coefficients other than intercepts and thresholds; or else all."""
        names = [
            name
            for name, row in self.coefficients.items()
            if name not in self.intercepts
            and (not self.ratio or row.estimate is None or self.ratio in row.effect_sizes)
        ]
        return names or list(self.coefficients)

    @property
    def question(self) -> "Question | None":
        """That of the first coefficient after the intercept."""
        asked = (self.coefficients[name].question for name in (*self.slopes, *self.coefficients))
        return next(filter(None, asked), None)

    @cached_property
    def second_opinion(self) -> dict[str, SecondOpinion]:
        """Each coefficient by the robust or classical counterpart, worked out when first read."""
        rows, kept = self.coefficients.items(), {*self.slopes, *self.intercepts}
        return second_opinions(Results.of({name: row for name, row in rows if name in kept}))

    @cached_property
    def exclusions(self) -> Exclusions:
        return self.frame.exclusions

    @recorded
    def anova(self, type: int | str = 2, **options: Any) -> Results:
        """Test each term. `method="permutation"` also takes `exact`.

        Args:
            type: 2 adjusts each term for all those that do not contain it, 1 for those before it,
                and 3 for all the others. None depends on how factors are coded.
        """
        return self._queries("anova").anova(type, **options)

    @recorded
    def effect(
        self,
        variable: str,
        *,
        between: Sequence[Any] | None = None,
        at: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Result | Results:
        """The change in the response, or in its probability, averaged over the rows of the data.

        A number's effect is per unit, and a factor's is that of each level against the baseline.
        Several effects come as `Results`. Also takes `null` and `alternative`.

        Args:
            variable: A column that the formula uses.
            between: Two values or levels: the change is from the first to the second.
            at: Values at which to hold other variables, instead of averaging over them.
        """
        from handful.models.effects import effect

        return effect(self._queries("effect"), variable, between, at, **options)

    @recorded
    def means(
        self, variable: Names, *, by: Names = None, at: Settings = None, **options: Any
    ) -> Results:
        """Estimated marginal means: other factors count equally, and numbers are at their means.

        They are on the scale of the coefficients. Given `null`, each has a p-value.

        Args:
            variable: A factor, or a list of them for every combination.
            by: Give the means within each level of this factor.
            at: Values or levels to use for any variable, in place of those defaults.
        """
        from handful.models.comparisons import means

        return means(self._queries("means"), variable, by, at, **options)

    @recorded
    def compare(
        self,
        variable: Names,
        *,
        by: Names = None,
        control: object = None,
        adjust: str | None = None,
        at: Settings = None,
        **options: Any,
    ) -> Results:
        """The differences between marginal means, each later level minus an earlier one.

        Args:
            variable: A factor, or a list of them for every combination.
            by: Compare within each level of this factor. Each level is adjusted on its own.
            control: Compare the others with this level, and not with one another.
            adjust: "tukey" (the default), "dunnett" (the default with `control`), "holm",
                "bonferroni", "sidak", "holm-sidak", "fdr" or "none".
            at: As for `means`.
        """
        from handful.models.comparisons import compare

        return compare(self._queries("compare"), variable, by, at, control, adjust, **options)

    @recorded
    def contrast(
        self,
        variable: Names,
        weights: Sequence[float] | Mapping[Any, float],
        *,
        by: Names = None,
        at: Settings = None,
        **options: Any,
    ) -> Result | Results:
        """A planned or trend contrast: a weighted sum of marginal means. Several are `Results`.

        Args:
            variable: A factor, or a list of them for every combination.
            weights: One for each level, in the order of `means`; or a dict by level.
            by: Give the contrast within each level of this factor.
            at: As for `means`.
        """
        from handful.models.comparisons import contrast

        return contrast(self._queries("contrast"), variable, weights, by, at, **options)

    @recorded
    def derive(self, function: Callable[[Any], float] | str, **options: Any) -> Result | Results:
        """Any function of the coefficients, with an interval; given `null`, a p-value too.

        `method="delta"` gives the symmetric interval from the function's slope instead.

        Args:
            function: Takes the coefficients, to be indexed by name or position. Or arithmetic on
                their names, such as "-Intercept / dose".
        """
        return self._queries("derive").derive(function, **options)

    def predict(
        self,
        new: Any = None,
        *,
        band: Literal["confidence", "prediction", "bootstrap"] = "confidence",
        simultaneous: bool = False,
        **options: Any,
    ) -> "pd.DataFrame":
        """A frame of estimate, low and high. Its `attrs["notes"]` holds any cautions.

        Args:
            new: A file, frame or dict of the predictors. Left out, the rows of the data.
            band: "confidence" bounds the mean or probability, as does "bootstrap" by resampling;
                "prediction" bounds one new observation.
            simultaneous: Cover every row at once, rather than each on its own.
        """
        from handful.models.predictions import predict

        return predict(self._queries("predict"), new, band, simultaneous, **options)

    @recorded
    def invert(self, y: Any, *, group: object = None, **options: Any) -> Result | Results:
        """The x of a new reading, with an interval that holds the reading's own error.

        One outside the standards has the `conclusion` "out of range". Several come as `Results`.

        Args:
            y: A reading, or a list of them, or a dict by name. An inner list holds replicates.
            group: With a curve for each group, the one to read. Left out, each is read.
        """
        from handful.models.inverse import invert

        return invert(self._queries("invert"), y, group, **options)

    def to_dict(self) -> dict[str, Any]:
        """Every field as plain Python values, unrounded."""
        shown = self._public_fields()
        follow_ups = shown.pop("follow_ups")
        return dict(plain({**shown, **follow_ups}))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each coefficient."""
        return self.coefficients.to_frame()

    def _queries(self, name: str) -> "ModelQueries":
        if self.queries is None:
            raise HandfulError(
                f"`{name}` needs coefficients, which a {self.model} does not have. Set `model` to "
                '"linear" or "logistic".'
            )
        return self.queries
