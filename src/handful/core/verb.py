"""A verb: its table of methods, the rule that chooses among them, and what else it supports."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias, TypeVar

from handful.core import registry
from handful.core.design import Design, HasKind, Summarised
from handful.core.errors import HandfulError
from handful.core.form import Form
from handful.core.method import Method
from handful.core.options import Options, either
from handful.core.parameters import Parameter, Signature, signature_of
from handful.core.question import Question
from handful.core.result import Finding

Studied = TypeVar("Studied", bound=Design)
Listed = TypeVar("Listed", bound=Method)
Arguments: TypeAlias = tuple[list[Any], dict[str, Any]]

FOLLOW_UPS = {
    "cross_check": "Also show the other suitable methods, and whether one row decides the answer.",
    "audit": "Also simulate how often this method is right on data like these.",
    "bayes_factor": "Also show how far the data shift belief.",
}
"""The verbs that take a result, each with the help of its flag."""


class Delegation(NamedTuple):
    """The verb that answers in another's place, its keywords, and a sentence on why."""

    verb: "Verb"
    options: dict[str, Any]
    remark: str


@dataclass(frozen=True, repr=False, eq=False)
class Verb:
    name: str
    methods: Sequence[Method] = ()
    """For each design and measure, the default is the first whose `default_for` holds."""
    _: KW_ONLY
    tests_by_default: bool = True
    """Whether a test of no effect is run when no `null` is given."""
    accepts: frozenset[str] = frozenset()
    """Options that `finish` handles, whatever the method."""
    finish: Callable[[Question[Any], Finding], Finding] | None = None
    """Adds what every method's answer should have, such as effect sizes."""
    view: str | None = None
    """The package whose `layout`, `figure` and `wording` modules show this verb's `Result`."""
    cross_checked: bool = False
    """Whether `cross_check` applies to its answers."""
    comparable_measures: tuple[str, ...] = ()
    """Measures that answer much the same question, which `cross_check` sets side by side."""
    scenarios: Callable[[Question[Any]], Mapping[str, Any]] | None = None
    """For `audit`: the populations on which to try a question, each a `Scenario`, by name."""
    bayes_factor: Callable[[float | None], Sequence[Method]] | None = None
    """For `bayes_factor`: its methods for this verb's designs, given the scale of the prior."""
    command: bool = True
    """False when it takes a function or a result, which a command or a form cannot give it."""
    examples: tuple[str, ...] = ()
    """Command lines, for the end of its help."""
    known_as: Mapping[str, str] = field(default_factory=dict)
    """Other packages' names for what it does, each with the flags that do it: "anova".

    `--formula` is a pattern for a formula, where the user named only a column.
    """
    queries: Callable[..., Any] | None = None
    """Takes the verb's call, not yet made, and asks the result more. Its keywords become flags."""
    from_words: Callable[[list[str], dict[str, Any]], Arguments | None] | None = None
    """Reads a command's words, where they are not simply a file and its columns, or values."""
    delegate: Callable[[Sequence[Any], dict[str, Any]], Delegation] | None = None
    """For a verb that writes up another's answer, chooses that verb from the call's arguments."""
    frame_layout: Callable[[Any], list[Any]] | None = None
    """For a verb that returns a pandas frame, the blocks that show it."""
    form: Form | None = field(default_factory=Form)
    """Its plain questions in the web page. None for a verb that is a step of the page itself."""

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.function)

    @cached_property
    def query_options(self) -> Mapping[str, Parameter]:
        return signature_of(self.queries).options if self.queries else {}

    @property
    def follow_ups(self) -> list[str]:
        """Those of `FOLLOW_UPS` that apply to its answers."""
        hooks = self.cross_checked, self.scenarios, self.bayes_factor
        return [name for name, hook in zip(FOLLOW_UPS, hooks, strict=True) if hook]

    @property
    def function(self) -> Callable[..., Any]:
        module = import_module(registry.entries("verbs")[self.name])
        function: Callable[..., Any] = getattr(module, self.name)
        return function

    def suitable(self, design: HasKind) -> list[Method]:
        kind = design.kind
        methods = [method for method in self.methods if kind in method.designs]
        if isinstance(design, Summarised):
            return [method for method in methods if method.takes_summaries]
        return methods

    def pose(
        self, design: Studied, measure: Any, method: Any, options: Options
    ) -> Question[Studied]:
        """Choose the method, and refuse options that it would ignore.

        `measure` and `method` may be None, for the default. A function as `measure` chooses among
        the methods of the measure "function", which find it in `options.function`.
        """
        if callable(measure):
            options, measure = replace(options, function=measure), "function"
        elif isinstance(measure, str) and measure == "function":
            raise HandfulError("For a statistic of your own, give the function as `measure`.")
        question = Question(self, design, self.choose(design, measure, method), options)
        if method is None and question.unused_options():
            # A formula that stands in for large samples gives way when asked to count or draw.
            listed = [m for m in self.suitable(design) if m.measure == question.method.measure]
            defaults = [m for m in listed if m.default_for and m.default_for(design)]
            for other in (*defaults, listed[0]):
                if not (asked := replace(question, method=other)).unused_options():
                    return asked
        for option in question.unused_options():
            others = [m for m in self.suitable(design) if option in m.accepts]
            alike = [m.name for m in others if m.measure == question.method.measure]
            advice = (
                f"Leave it out, or give `method` as {either(alike)}" if alike else "Leave it out"
            )
            raise HandfulError(
                f'`{option}` does not apply to the method "{question.method.name}" for '
                f"{design.kind}. {advice}."
            )
        return question

    def choose(self, design: HasKind, measure: Any = None, method: Any = None) -> Method:
        suitable = self.suitable(design)
        subject = design.kind + (" given as summaries" if isinstance(design, Summarised) else "")
        if not suitable:
            raise HandfulError(f"`{self.name}` has no method for {subject}.")
        wanted_measure, wanted = spelled(measure), spelled(method)
        if measure is None:
            measured = [m for m in suitable if m.measure != "function"] or suitable
        elif not (measured := [m for m in suitable if m.measure == wanted_measure]):
            names = either(m.measure for m in suitable).replace('"function"', "a function")
            text = f"For {subject}, `measure` must be {names}; got {measure!r:.60}."
            raise self._misnamed(text, "measure", wanted_measure, suitable)
        shown = measured[0].measure
        own = [m for m in measured if m.measure == shown]
        if method is None:
            return next((m for m in own if m.default_for is None or m.default_for(design)), own[0])
        # "f" tests means among several groups, so for two it must not quietly test spreads.
        known = [m.name for m in self.methods if m.measure == shown]
        for entry in own if wanted in known else measured:
            if wanted == entry.name or wanted in entry.aliases:
                return entry
        key = name_key(wanted or "")
        if found := called(own if key in map(name_key, known) else measured, wanted or ""):
            return found
        elsewhere = [m.measure for m in suitable if wanted == m.name or wanted in m.aliases]
        hint = f" That method goes with the measure {either(elsewhere)}." if elsewhere else ""
        text = (
            f'For the measure "{shown}" and {subject}, `method` must be '
            f"{either(m.name for m in own)}; got {method!r:.60}.{hint}"
        )
        raise HandfulError(text) if hint else self._misnamed(text, "method", wanted, suitable)

    def familiar(self, name: str) -> dict[str, Any] | None:
        """The options that do what another package calls `name`, if `known_as` lists it."""
        for known, flags in self.known_as.items():
            if name_key(known) == name_key(name):
                given = (part.strip().partition(" ") for part in flags.split("--")[1:])
                return {option.replace("-", "_"): value or True for option, _, value in given}
        return None

    def _misnamed(
        self, text: str, option: str, name: str | None, suitable: Sequence[Method]
    ) -> HandfulError:
        """The refusal of a name, with the options that it stands for if it belongs elsewhere."""
        meant = self.familiar(name or "")
        if any(name == method.measure for method in suitable) and option == "method":
            meant = {"measure": name}
        elif any(name in (m.name, *m.aliases) for m in suitable) and option == "measure":
            meant = {"method": name}
        if not meant or meant.get(option) == name:
            return HandfulError(text)
        spelt = " and ".join(f"`{key}={value!r}`".replace("'", '"') for key, value in meant.items())
        return HandfulError(f"{text} In place of that, give {spelt}.")


def called(methods: Sequence[Listed], name: str) -> Listed | None:
    """The first that has this name or alias, however it is spelled."""
    key = name_key(name)
    return next((m for m in methods if key in map(name_key, (m.name, *m.aliases))), None)


def spelled(name: object) -> str | None:
    """A name in our spelling. None stays None, and what is not text matches no name."""
    if isinstance(name, str):
        return name.strip().lower().replace("_", "-")
    return None if name is None else ""


def name_key(name: str) -> str:
    """So that t.test, t-test, ttest and t are one name, as are "Fisher's" and "fisher"."""
    return re.sub(r"'s\b|[^a-z0-9]", "", name.lower()).removesuffix("test")
