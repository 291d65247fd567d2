"""What a family gives `plan` for each of its designs.

A registry entry names a function that takes a `PlanRequest` and returns a `Planner`. Its keywords
are that design's own options, and its docstring's first line says what `effect` means.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from scipy import special

from handful.core.design import Design
from handful.core.errors import HandfulError
from handful.core.options import Options, check_number, check_several, either
from handful.core.question import Question
from handful.core.result import Interval
from handful.core.types import Computation, Floats
from handful.core.verb import Verb
from handful.numerics.inference import critical_value
from handful.numerics.roots import find_root, first_passing
from handful.numerics.tails import SIDES, rejection_limit

MAX_ALLOCATION = 20


@dataclass(frozen=True)
class PlanRequest:
    """The options of `plan` that every design takes. Only `options` has been checked."""

    design: str
    effect: Any
    measure: str | None
    method: str | None
    options: Options

    def effect_between(self, low: float, high: float, *, ends: bool = False) -> float | None:
        given = self.effect
        return None if given is None else check_between("effect", given, low, high, ends=ends)

    def pose(
        self, verb: Verb, design: Design, measures: tuple[str, ...], null: float | None
    ) -> Question:
        """The question that the analysis will ask, if its measure is one of `measures`."""
        wanted = f'To plan "{self.design}", `measure` must be {either(measures)}'
        if callable(self.measure):
            raise HandfulError(f"{wanted}, not a function.")
        options = replace(self.options, null=null, n_resamples=None)
        question = verb.pose(design, self.measure or measures[0], self.method, options)
        if question.method.measure not in measures:
            on_logs = question.method.ratio and "mean" in measures
            advice = ' For a ratio, plan for the "mean" of logs.' if on_logs else ""
            raise HandfulError(f'{wanted}; got "{question.method.measure}".{advice}')
        return question


class Supposition(NamedTuple):
    """A number that a plan takes as given."""

    name: str
    """Its key in `to_dict`: "baseline"."""
    value: float
    label: str
    """For its line of the printed plan: "Baseline rate"."""
    phrase: str
    """For a sentence, with braces for the value: "a baseline rate of {}"."""
    remark: str = ""
    """Printed after the value."""


@dataclass(frozen=True, kw_only=True)
class PlannedStudy:
    """What a plan supposes, and the words for it."""

    subject: str
    """As in "Plan for two groups"."""
    effect_name: str
    """What `effect` is: "true difference in means"."""
    article: str = "a"
    assumes: str
    effect: float | None
    """As the user gives it, not measured from the null."""
    limits: tuple[float, float]
    """The least and greatest that the effect can be. Both are finite."""
    null: float | None = 0.0
    scale: float = 1.0
    """Roughly the SD of the estimate from one case, for choosing a figure's range."""
    unit: str = ""
    """Written after an effect or a width: " SD"."""
    counted: str = ""
    """What n counts, where there are no groups: "pairs"."""
    allocation: tuple[float, ...] = (1.0,)
    """Each group's size as a multiple of n. The least is 1."""
    suppositions: tuple[Supposition, ...] = ()
    pilot_df: float | None = None
    assurance: float | None = None
    margin: Interval | None = None
    """With one, power is the chance of showing equivalence."""
    method_title: str | None = None
    """Left out, the title of the question's method."""

    def sizes(self, n: int) -> tuple[int, ...]:
        return tuple(math.ceil(round(n * share, 9)) for share in self.allocation)

    def largest_effect(self, sign: int) -> float:
        """How far from the null an effect can lie in this direction."""
        return sign * (self.limits[sign > 0] - (self.null or 0.0))


class Power(NamedTuple):
    value: float
    computation: Computation = "formula"
    error: float | None = None
    """The standard error of a simulated power."""
    samples: int | None = None

    @classmethod
    def simulated(cls, successes: Floats) -> "Power":
        """From each data set's success: 1 or 0, or an estimate of its chance."""
        value, count = min(max(float(successes.mean()), 0.0), 1.0), len(successes)
        return cls(value, "simulated", float(successes.std()) / count**0.5, count)


@dataclass(eq=False)
class Planner(ABC):
    """Power and width at any n. An `effect` here is the true value's distance from the null."""

    request: PlanRequest
    study: PlannedStudy

    least: ClassVar[int] = 2
    most: ClassVar[int] = 10_000_000
    """The range of n that can be planned."""

    def __post_init__(self) -> None:
        self.options, self.null = self.request.options, self.study.null or 0.0
        self.level, self.sides = 1 - self.options.alpha, SIDES[self.options.alternative]

    @abstractmethod
    def question(self, n: int) -> Question:
        """What the analysis will ask at this size, on which the default method may depend.

        If a test can be exact, ask it of the data that speak most strongly against the null.
        """

    @abstractmethod
    def textbook_power(self, n: int, effect: float) -> float:
        """The power by a formula: quick to find, and near enough to start a search."""

    def power(self, n: int, effect: float) -> Power:
        return Power(self.textbook_power(n, effect))

    def width(self, n: int, effect: float | None) -> float | None:
        """The interval's width, if the design has an interval."""
        return None

    def tooth(self, n: int) -> int:
        """How many sizes in a row may have less power than a smaller one, as happens for counts."""
        return 0

    def most_extreme(self, n: int) -> list[Question]:
        """More than one if the two sides of a test differ."""
        return [self.question(n)]

    def least_n(self) -> int | None:
        """The least n at which an exact test can reject at all; None for other methods."""
        if not self.is_exact():
            return None
        return first_passing(self._can_reject, self.least, self.least, self.most)

    def is_exact(self) -> bool:
        return "exact" in self.question(self.least).method.accepts

    def rejects(self, question: Question) -> bool:
        pvalue = question.with_options(confidence_level=None).find().pvalue
        return pvalue is not None and pvalue <= rejection_limit(self.options.alpha)

    def _can_reject(self, n: int) -> bool:
        try:
            return any(map(self.rejects, self.most_extreme(n)))
        except HandfulError:  # too few for the method
            return False

    def z_power(self, shift: float) -> float:
        """The power of a test whose statistic is normal, with this mean and an SD of 1."""
        limit = critical_value(None, self.options.tail)
        return sum(float(special.ndtr(side * shift - limit)) for side in self.sides)

    def textbook_effect(self, n: int, power: float, sign: int) -> float:
        """The size of the effect, in the direction `sign`, that has this power by the formula."""

        def shortfall(log_size: float) -> float:
            return power - self.textbook_power(n, sign * math.exp(log_size))

        largest = self.study.largest_effect(sign)
        ceiling = math.log(largest)
        return min(largest, math.exp(find_root(shortfall, ceiling - 40, ceiling)))


def check_between(name: str, value: Any, low: float, high: float, *, ends: bool = False) -> float:
    number = check_number(name, value)
    if not (low <= number <= high if ends else low < number < high):
        raise HandfulError(f"Here `{name}` must lie between {low:g} and {high:g}; got {number:g}.")
    return number


def check_allocation(given: float | Sequence[float] | None, groups: int) -> tuple[float, ...]:
    """Relative sizes of which the least is 1. One number is the first group's beside the rest."""
    if given is None:
        return (1.0,) * groups
    shares = check_several("allocation", given, lambda name, x: check_number(name, x, above=0))
    if len(shares) == 1:
        shares += [1.0] * (groups - 1)
    if len(shares) != groups or max(shares) > MAX_ALLOCATION * min(shares):
        raise HandfulError(
            f"`allocation` is one number, or a relative size for each of the {groups} groups, "
            f"with none over {MAX_ALLOCATION} times another."
        )
    return tuple(share / min(shares) for share in shares)
