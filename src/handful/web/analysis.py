"""One verb's question in one state of a tab, with its answer, checks, figure and code."""

import json
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from handful.app.request import Request
from handful.app.run import Reply, run
from handful.app.spelling import as_command, as_python
from handful.core.errors import HandfulError
from handful.core.question import Question
from handful.core.verb import Verb
from handful.web.answers import Picture, figure_controls, picture_of, question_in
from handful.web.controls import Control, control_at_fault, problem_of, values_of
from handful.web.questions import FilledForm, uses_data
from handful.web.sheet import KEYS, Sheet
from handful.web.state import State

Value = TypeVar("Value")

MAX_REMEMBERED = 40


class Memory:
    """A tab's latest results, so that a new title for the figure does not repeat an audit."""

    def __init__(self, size: int = MAX_REMEMBERED) -> None:
        self._size = size
        self._found: dict[Hashable, Any] = {}

    def get(self, key: Hashable, find: Callable[[], Value]) -> Value:
        found: Value = self._found.get(key) or find()
        kept = [item for item in list(self._found.items()) if item[0] != key]
        self._found = dict([*kept, (key, found)][-self._size :])
        return found


class Analysis:
    def __init__(
        self, verb: Verb, state: State, sheet: Sheet, memory: Memory, posed: Question | None
    ) -> None:
        self.verb, self.state, self.sheet, self._memory = verb, state, sheet, memory
        self.form, self.posed = FilledForm(verb, state, sheet.suggestions, posed), posed
        self.checks = [c for c in verb.follow_ups if state.text(f"{verb.name}.check.{c}")]
        self.details = bool(state.text(f"{verb.name}.details") == "true")

    @property
    def uses_data(self) -> bool:
        return uses_data(self.form.shape)

    def request(self, *checks: str) -> Request:
        if self.uses_data and self.sheet.table is None:
            raise self.sheet.error or HandfulError("This question needs data.")
        request = self.form.request(self.sheet.table)
        return replace(request, follow_ups={name: {} for name in checks})

    def response(self, *checks: str) -> Reply:
        return self._memory.get(self.key(*checks), lambda: run(self.request(*checks)))

    def answer(self) -> Reply:
        """The response, after which the form can offer just the methods that suit its design."""
        response = self.response()
        self.posed = question_in(response.result)
        self.form = FilledForm(self.verb, self.state, self.sheet.suggestions, self.posed)
        return response

    def figure(self) -> tuple[list[Control], dict[str, Any], Picture | None]:
        """Its controls, the options that it honours, and the picture. Others get a message."""
        result = self.response().result
        if not result.has_figure:
            return [], {}, None
        names = [panel.name for panel in result.panels()]
        controls = figure_controls(self.verb.name, self.state, names)
        while True:
            usable = [control for control in controls if control.problem is None]
            try:
                options = values_of(usable)
                key = (self.key(), json.dumps(options))
                return controls, options, self._memory.get(key, lambda: picture_of(result, options))  # noqa: B023
            except HandfulError as error:
                entered = [c for c in usable if c.is_changed]
                culprit = control_at_fault(error, usable) or next(iter(entered), None)
                if culprit is None:
                    raise
                culprit.problem = problem_of(error, controls)

    def code(self, figure: dict[str, Any], checks: list[str]) -> tuple[str, str]:
        """The command and the Python that give the same answer."""
        request = self.request(*checks)
        if self.uses_data:
            request = replace(request, options={**request.options, **self.sheet.file_options})
        file, result = self.sheet.file, self.response().result
        return as_command(request, file, figure), as_python(request, file, figure, result)

    def snapshot(self) -> State:
        """All that is needed to ask this again."""
        return State(self.state.under(*KEYS, self.verb.name), verb=self.verb.name)

    def key(self, *checks: str) -> Hashable:
        asked = replace(self.request(*checks), data=None)
        return repr(asked), self.state.under(*KEYS).as_json() if self.uses_data else ""
