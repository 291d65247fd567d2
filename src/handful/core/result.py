"""One answer: an estimate, its interval, a p-value, and how they were reached."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from handful.core.account import Account
from handful.core.deferred import pd
from handful.core.design import Columns, Exclusions
from handful.core.display import Displayable
from handful.core.notes import FLOOR, code_of
from handful.core.plain import plain
from handful.core.types import Alternative, Computation, Floats

if TYPE_CHECKING:
    from handful.core.question import Question
    from handful.core.results import Results


class Interval(NamedTuple):
    """An unbounded end is infinite."""

    low: float
    high: float


class Distribution(NamedTuple):
    """The values that a statistic takes under resampling."""

    kind: Literal["null", "bootstrap"]
    values: Floats
    observed: float
    label: str
    weights: Floats | None = None
    """The chance of each value, when they are not equally likely."""
    exact: bool = False
    """Whether these are all the values, rather than a random sample of them."""


class Resampling(NamedTuple):
    """How a bootstrap, or a permutation test with a choice of schemes, drew its samples."""

    kind: Literal["bootstrap", "permutation"]
    scheme: str
    """The kind of bootstrap interval, or what was permuted."""
    validity: str = ""
    """When a permutation test keeps its level: "exact", "approximate"."""
    exact: bool = False
    """Whether counting every case makes the test exact."""
    interval_from: str = ""
    """How the interval was found, if not as p was."""


class Equivalence(NamedTuple):
    """A margin, and the two one-sided tests against it. Several groups have the margin alone."""

    margin: Interval
    pvalue: float | None = None
    interval: Interval | None = None


class QuantityName(str):
    """The name of an estimate, with how a paper reports it.

    An effect size that is named by one, such as an odds ratio, is reported in the estimate's place.
    """

    symbol: str
    percent: bool
    estimator: str
    """Whose estimate it is, for the methods paragraph: "Hodges-Lehmann"."""
    effect_size: str
    """The one that belongs beside it, though it is usually left to the workings."""

    def __new__(
        cls,
        text: str,
        symbol: str = "",
        percent: bool = False,
        estimator: str = "",
        effect_size: str = "",
    ) -> Self:
        name = super().__new__(cls, text)
        name.symbol, name.percent = symbol, percent
        name.estimator, name.effect_size = estimator, effect_size
        return name

    @classmethod
    def of(cls, name: str | None) -> Self:
        return name if isinstance(name, cls) else cls(name or "")


@dataclass(frozen=True, kw_only=True, repr=False)
class Finding:
    """What a method works out, as plain Python numbers. None means "does not apply"."""

    estimate: float | None = None
    interval: Interval | None = None
    standard_error: float | None = None
    pvalue: float | None = None
    pvalue_bounds: Interval | None = None
    """For a "bounded" computation: two numbers between which the exact p-value must lie."""
    adjusted_pvalue: float | None = None
    smallest_pvalue: float | None = None
    """The least p-value that this design could have given."""
    statistic: float | None = None
    statistic_name: str | None = None
    df: float | tuple[float, float] | None = None
    computation: Computation = "formula"
    two_sided_rule: str | None = None
    arrangements: int | None = None
    """How many permutations an exact test counted."""
    n_resamples: int | None = None
    seed: int | None = None
    simulation_error: float | None = None
    """The standard error of a simulated p-value."""
    effect_sizes: Mapping[str, float] = field(default_factory=dict)
    effect_intervals: Mapping[str, Interval] = field(default_factory=dict)
    effect_label: str | None = None
    """Sawilowsky's (2009) word for the size of Cohen's d."""
    conclusion: str | None = None
    """With a `margin`: "equivalent", "non-inferior", "different" or "inconclusive"."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further numbers and words that are particular to the method, by name."""
    tables: Mapping[str, Columns] = field(default_factory=dict)
    """Small tables, by title."""
    notes: tuple[str, ...] = ()
    parts: "Results | None" = None
    terms: "Results | None" = field(default=None, compare=False)
    """With several factors or covariates, the test of each term."""
    means: "Results | None" = field(default=None, compare=False)
    """In such a design, each cell's mean, adjusted for any covariates."""
    quantity: str | None = None
    """What `estimate` is, in words. A method sets this only to override its usual wording."""
    ratio: bool = field(default=False, compare=False)
    """Whether `estimate` is a ratio, whose null is 1 and whose scale is logarithmic."""
    sources: tuple[str, ...] = ()
    """Short citations. A method sets only those that its entry in the table lacks."""
    procedure: tuple[str, ...] = field(default=(), compare=False)
    """Sentences for the methods paragraph, on what was done with these data in particular."""
    resampling: Resampling | None = field(default=None, compare=False)
    equivalence: Equivalence | None = field(default=None, compare=False)
    adjustment: str | None = field(default=None, compare=False)
    """For one of several comparisons, the rule that allows for their number, or "none"."""
    from_pairs: bool = field(default=False, compare=False)
    """Whether an overall p-value is the least adjusted one among the pairs."""
    with_control: bool = field(default=False, compare=False)
    """Whether those pairs set each group against a control."""
    record: object = field(default=None, compare=False)
    """A typed record for the family's own view. `details` is for the user, and nothing reads it."""
    draws: Distribution | Callable[[], Distribution] | None = field(default=None, compare=False)
    """The resampling distribution, or a function that gives it when a figure asks."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Finding, Displayable):
    """An answer. Print it, or read its fields; numbers are unrounded and in the data's units."""

    view: ClassVar[str] = "handful.render.result"

    title: str = ""
    """What was measured: "length by sex"."""
    subject: str = field(default="", compare=False)
    """The title as it reads within a sentence, where that differs: "the effect of dose"."""
    direction: str = ""
    """Which way the estimate runs: "male - female"."""
    measure: str | None = None
    method: str = ""
    method_title: str = ""
    assumes: str = ""
    null: float | None = None
    alternative: Alternative | None = "two-sided"
    confidence_level: float | None = None
    n: int | None = None
    dropped: int = 0
    dropped_rows: tuple[int, ...] = ()
    question: "Question[Any] | None" = field(default=None, compare=False)
    """The data and options, so that the question can be asked again."""

    @classmethod
    def of(cls, finding: Finding, **changes: Any) -> Self:
        """A finding with what its question adds."""
        return cls(**{**{f.name: getattr(finding, f.name) for f in fields(finding)}, **changes})

    @cached_property
    def second_opinion(self) -> "SecondOpinion | None":
        """The robust or classical counterpart's answer. It is worked out when first read."""
        found = self.question and self.question.second_opinion()
        if self.question is None or not found:
            return None
        (other, counterpart), alpha = found, self.question.options.alpha
        pvalues = [p for p in (self.pvalue, other.pvalue) if p is not None]
        if self.adjusted_pvalue is not None and other.adjusted_pvalue is not None:
            pvalues = [self.adjusted_pvalue, other.adjusted_pvalue]
        able = all((answer.smallest_pvalue or 0) <= alpha for answer in (self, other))
        # Ties or evenly spaced values can hold p up where the sizes alone would not.
        able = able and FLOOR not in map(code_of, (*self.notes, *other.notes))
        split = len({p <= alpha for p in pvalues}) > 1 and able
        return SecondOpinion(other, counterpart.assumption, split)

    @cached_property
    def exclusions(self) -> Exclusions:
        account = self.question.design.exclusions.account if self.question else Account()
        return Exclusions(self.dropped, self.notes, self.dropped_rows, account)

    def views(self) -> list[str]:
        own = self.question and (self.question.method.view or self.question.verb.view)
        return [own, *super().views()] if own else super().views()

    @property
    def distribution(self) -> Distribution | None:
        """The permutation or bootstrap distribution, if the method has one."""
        return self.draws() if callable(self.draws) else self.draws

    @property
    def overview(self) -> Columns:
        """A small table that summarises the data."""
        return {} if self.question is None else self.question.design.overview()

    def to_dict(self) -> dict[str, Any]:
        """Every field as plain Python values, unrounded."""
        shown = self._public_fields()
        if self.terms is not None:
            shown |= {"terms": self.terms, "means": self.means}
        if self.arrangements is not None and self.arrangements > 10**300:
            shown["arrangements"] = None  # past what a reader of JSON can hold
        return dict(plain({"title": self.title, **shown, "overview": self.overview}))

    def to_frame(self) -> "pd.DataFrame":
        """One row, with the main numbers as columns."""
        return pd.DataFrame([self.flat()])

    def flat(self) -> dict[str, Any]:
        """The main fields that apply, with one value each."""
        low, high = self.interval or (None, None)
        row = {"estimate": self.estimate, "low": low, "high": high, "pvalue": self.pvalue}
        optional: dict[str, Any] = {name: getattr(self, name) for name in _FLAT_FIELDS}
        if isinstance(self.df, tuple):
            optional["df"], optional["df2"] = self.df
        applying = {name: value for name, value in optional.items() if value is not None}
        return row | applying | dict(self.effect_sizes)


class SecondOpinion(NamedTuple):
    result: Result
    assumption: str
    """What one of the two methods assumes and the other does not."""
    disagrees: bool
    """Whether the two p-values lie on opposite sides of the level, though both could reach it."""


_FLAT_FIELDS = (
    "adjusted_pvalue",
    "standard_error",
    "statistic",
    "df",
    "n",
    "method",
    "computation",
    "conclusion",
)
