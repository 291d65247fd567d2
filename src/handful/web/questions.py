"""A verb's form, filled in from a tab's state; and the request that it amounts to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from handful.app.request import Request
from handful.core.errors import HandfulError
from handful.core.form import MANY, Ask, Form, Shape
from handful.core.parameters import Kind, Parameter
from handful.core.question import Question
from handful.core.verb import Verb
from handful.data.reading.options import READ_HELP
from handful.data.table import Table
from handful.numerics.adjustment import FOR_ANY_PVALUES
from handful.web.controls import (
    Control,
    as_they_are,
    by_option,
    control_at_fault,
    control_for,
    labelled,
    values_of,
)
from handful.web.state import Entry, State, as_list
from handful.web.suggestions import Suggestions, quoted
from handful.web.wording import plain

MAX_LEVELS_OFFERED = 50
MAX_NAMES_WRITTEN = 30

_METHOD, _ROWS, _QUERIES = "Method and further options", "Rows and groups", "Ask the model more"
_OF_THE_ROWS = ("where", "by", "order", "count", "independent", "missing")

_ANY_COLUMNS = Shape(
    "Each variable has its own column",
    (
        Ask("What was measured?", "anything"),
        Ask("What may explain it?", "anything", fewest=0, most=MANY),
    ),
)
_ANY_WORDS = Shape("Typed values", (Ask("Values"),))
_FORMULA = Ask("Formula", example="log(y) ~ a * b", hint="The outcome, then ~, then the rest.")


class Unanswered(HandfulError):
    """A question that the verb cannot do without is still open."""

    def __init__(self, control: Control, lack: str) -> None:
        super().__init__(f"“{control.label}” {lack}.")
        self.control = control


def shapes_of(verb: Verb) -> list[Shape]:
    """Its own, and for those who can write one, a formula."""
    takes_data = verb.signature.takes_data
    shapes = list((verb.form and verb.form.shapes) or [_ANY_COLUMNS if takes_data else _ANY_WORDS])
    first = next((shape for shape in shapes if shape.takes_columns and shape.formula), None)
    return shapes + ([Shape("I will write a formula", (_FORMULA,), first.options)] if first else [])


def uses_data(shape: Shape) -> bool:
    return shape.takes_columns or _FORMULA in shape.words


class FilledForm:
    """`posed` is the last question that was answered, whose design narrows the methods."""

    def __init__(
        self, verb: Verb, state: State, columns: Suggestions, posed: Question | None = None
    ) -> None:
        self.verb, self._state, self._columns, self._posed = verb, state, columns, posed
        shapes = dict(enumerate(shapes_of(verb)))
        usable = {place: s for place, s in shapes.items() if columns.columns or not uses_data(s)}
        fitting = (place for place, s in usable.items() if s.takes_columns and columns.fits(s))
        place = state.number(f"{verb.name}.shape")
        if place not in usable:
            place = next(fitting, next(iter(usable), 0))
        self.shape = shapes[place]
        self.shape_control = Control(
            key=f"{verb.name}.shape",
            label="How are the data laid out?",
            widget="select",
            entry=str(place),
            choices={str(place): shape.label for place, shape in usable.items()},
            blank=None,
        )
        self.words = self._word_controls(place)
        options = {name: self._option_control(each) for name, each in self._parameters().items()}
        main = [options.pop(name) for name in self.shape.options if name in options]
        self.main = [control for control in main if control.choices or control.widget != "ticks"]
        self.further = sorted(options.values(), key=lambda c: not c.key.endswith(".method"))

    @property
    def controls(self) -> list[Control]:
        return [*self.words, *self.main, *self.further]

    @property
    def folds(self) -> dict[str, list[Control]]:
        """The further controls, under their headings."""
        folds: dict[str, list[Control]] = {_METHOD: [], _ROWS: [], _QUERIES: []}
        for name, control in by_option(self.further).items():
            is_query, is_of_rows = name in self.verb.query_options, name in _OF_THE_ROWS
            folds[_QUERIES if is_query else _ROWS if is_of_rows else _METHOD].append(control)
        return {title: controls for title, controls in folds.items() if controls}

    def request(self, table: Table | None) -> Request:
        for ask, control in zip(self.shape.words, self.words, strict=True):
            _check_count(control, ask.fewest, ask.most)
        for name, control in by_option(self.main).items():
            _check_count(control, int(self.shape.options[name].needed), MANY)
        values, asked = values_of(self.controls), self.verb.query_options
        return Request(
            verb=self.verb.name,
            words=self._written(),
            data=table if uses_data(self.shape) else None,
            options={name: value for name, value in values.items() if name not in asked},
            queries={name: value for name, value in values.items() if name in asked},
        )

    def at_fault(self, error: HandfulError) -> Control | None:
        """The control beside which an error belongs, if it is about one."""
        if isinstance(error, Unanswered):
            return error.control
        if error.cell:
            return None
        formula = self.words[0] if _FORMULA in self.shape.words else None
        return control_at_fault(error, self.controls) or formula

    def _word_controls(self, place: int) -> list[Control]:
        asks, known = self.shape.words, self._columns.columns
        keys = [f"{self.verb.name}.word.{place}.{position}" for position in range(len(asks))]
        given = [
            [name for name in self._state.texts(key) if name in known]
            if key in self._state
            else None
            for key in keys
        ]
        found = self._columns.for_words(self.shape, given)
        controls = [
            self._column_control(ask, key, names) if ask.holds else self._typed_control(ask, key)
            for ask, key, names in zip(asks, keys, found, strict=True)
        ]
        for control in (each for each in controls[1:] if each.widget == "ticks"):
            outcomes = set(found[0]) - set(control.texts)  # which cannot explain themselves
            control.choices = as_they_are(name for name in control.choices if name not in outcomes)
        return controls

    def _column_control(self, ask: Ask, key: str, names: list[str]) -> Control:
        return Control(
            key=key,
            label=ask.question,
            widget="ticks" if ask.most > 1 else "select",
            entry=names,
            choices=self._column_choices(ask),
            blank=None
            if names and ask.fewest
            else ask.blank or ("Choose…", "None")[not ask.fewest],
            hint=ask.hint or "",
            suggested=bool(names) and key not in self._state,
        )

    def _typed_control(self, ask: Ask, key: str) -> Control:
        choices, entry = labelled(ask.choices), self._state.text(key)
        return Control(
            key=key,
            label=ask.question,
            widget="select" if choices else "text",
            entry=entry if entry in choices or not choices else next(iter(choices)),
            choices=choices,
            blank=None if choices else ask.example and f"e.g. {ask.example}",
            hint=ask.hint or "",
        )

    def _column_choices(self, ask: Ask) -> dict[str, str]:
        return as_they_are(name for name, c in self._columns.columns.items() if c.allows(ask))

    def _parameters(self) -> dict[str, Parameter]:
        """Options for reading belong to the data step, and those for a table need one."""
        every = {**self.verb.signature.options, **self.verb.query_options}
        return {
            name: parameter
            for name, parameter in every.items()
            if name not in READ_HELP
            and (
                uses_data(self.shape) or not (parameter.kind is Kind.COLUMN or name in _OF_THE_ROWS)
            )
        }

    def _option_control(self, parameter: Parameter) -> Control:
        name, ask = parameter.name, self.shape.options.get(parameter.name)
        if ask and ask.holds and parameter.kind is not Kind.SWITCH:
            parameter = replace(parameter, kind=Kind.COLUMN)
        key = f"{self.verb.name}.{name}"
        control = control_for(parameter, key, self._state, ask, self._choices(parameter, ask))
        if ask and ask.holds and control.widget == "ticks":
            taken = set(self.chosen_columns())
            control.choices = as_they_are(name for name in control.choices if name not in taken)
        if parameter.kind in (Kind.COLUMN, Kind.LEVEL) and control.choices:
            # A level of a column that is no longer in the question cannot be meant.
            control.entry = [text for text in as_list(control.entry) if text in control.choices]
        if ask and key not in self._state and (entry := self._suggested(ask, control)):
            control.entry, control.suggested = entry, True
        if name in ("measure", "model"):
            control.clears = f"{self.verb.name}.method"
        if self._posed and name in ("measure", "method") and not control.texts:
            method = self._posed.method
            if used := control.choices.get(method.name if name == "method" else method.measure):
                control.blank = control.blank and f"{used} (default)"
        return control

    def _suggested(self, ask: Ask, control: Control) -> Entry:
        if not self.shape.takes_columns:  # what suits depends on the columns in the question
            return ""
        if ask.holds and control.widget == "tick":
            return "true" if self._columns.rows_are_subjects(self.chosen_columns()) else ""
        if ask.holds:
            return self._columns.for_option(ask, self.chosen_columns())
        # Between two levels, the choice sets only the direction and never the method.
        levels = control.choices if ask.named and len(control.choices) == 2 else ()
        return [level for level in levels if re.search(ask.named, level, re.IGNORECASE)][:1]

    def _choices(self, parameter: Parameter, ask: Ask | None) -> Sequence[str] | Mapping[str, str]:
        if parameter.kind is Kind.COLUMN:
            return self._column_choices(ask or Ask(""))
        owner = self._parameters().get(parameter.name.removesuffix("_value"), parameter)
        if parameter.kind is Kind.LEVEL and owner.kind is Kind.COLUMN:
            # As `event_value` names a level of the column `event`.
            columns = [self._columns.columns[name] for name in self._option_control(owner).texts]
            return as_they_are(v for c in columns for v in c.labels.levels[:MAX_LEVELS_OFFERED])
        if parameter.kind is Kind.LEVEL and parameter.name not in self.verb.query_options:
            return as_they_are(self._levels(ask.levels_of if ask else None))
        if parameter.name in ("measure", "method") and self.verb.methods:
            return self._method_choices(parameter.name)
        usual = {"adjust": tuple(FOR_ANY_PVALUES)}.get(parameter.name, ())
        return (self.verb.form or Form()).choices.get(parameter.name, usual)

    def _method_choices(self, option: str) -> dict[str, str]:
        posed = self._posed
        methods = (posed and self.verb.suitable(posed.design)) or self.verb.methods
        methods = [method for method in methods if method.measure != "function"]
        chosen = self._state.text(f"{self.verb.name}.{option}")
        if option == "measure":
            named = [(m.measure, m.quantity if posed else plain(m.measure)) for m in methods]
        else:
            measure = self._state.text(f"{self.verb.name}.measure") or (
                posed and posed.method.measure
            )
            alike = [method for method in methods if method.measure == measure] or methods
            named = [(m.name, m.title if posed else plain(m.name)) for m in alike]
        return _distinct([*named, *([(chosen, plain(chosen))] if chosen else [])])

    def chosen_columns(self) -> list[str]:
        asked = zip(self.shape.words, self.words, strict=True)
        return [name for ask, control in asked if ask.holds for name in control.texts]

    def _levels(self, of: int | None) -> list[str]:
        """Of the chosen columns that name groups; or in wide data, the columns themselves."""
        if not self.shape.formula:
            return self.chosen_columns()
        asked = list(zip(self.shape.words, self.words, strict=True))
        levels: list[str] = []
        for ask, control in asked if of is None else asked[of : of + 1]:
            for name in control.texts if ask.holds not in (None, "numbers") else ():
                candidate = self._columns.columns[name]
                if candidate.is_grouping or ask.holds != "anything":
                    levels += candidate.labels.levels[:MAX_LEVELS_OFFERED]
        return levels

    def _written(self) -> list[str]:
        """The verb's positional words."""
        if not self.shape.formula:
            return [text for control in self.words for text in control.texts]
        left, *others = map(self._side, self.shape.words, self.words)
        right = " + ".join(filter(None, others))
        return [f"{left} ~ {right}" if right else left] if left else []

    def _side(self, ask: Ask, control: Control) -> str:
        if not ask.holds:
            return "".join(control.texts)
        if len(control.texts) > MAX_NAMES_WRITTEN and ask.join == " + ":
            # A formula has a limit on its length, and a screen may have thousands of outcomes.
            chosen, known = set(self.chosen_columns()), self._columns.columns
            rest = [name for name in control.choices if name not in chosen]
            if len(rest) < len(control.texts):
                return " - ".join([".", *(quoted(n) for n in rest if not known[n].is_id)])
        return ask.join.join(ask.each.format(quoted(name)) for name in control.texts)


def _check_count(control: Control, fewest: int, most: int) -> None:
    if len(control.texts) < fewest:
        wanted = f"at least {fewest} columns" if fewest > 1 else "an answer"
        raise Unanswered(control, f"needs {wanted}")
    if len(control.texts) > most:
        raise Unanswered(control, f"takes at most {most} columns")


def _distinct(named: Sequence[tuple[str, Any]]) -> dict[str, str]:
    """Each value with its first label. Labels that are alike are told apart by the value."""
    labels: dict[str, str] = {}
    for value, label in named:
        labels.setdefault(value, label)
    shown = list(labels.values())
    return {
        v: label if shown.count(label) == 1 else f"{label} ({v})" for v, label in labels.items()
    }
