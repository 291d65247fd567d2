"""From a tab's state to its screen. An answer comes in stages, each shown as soon as it is had."""

import base64
import json
import logging
from collections.abc import Iterator
from functools import partial
from typing import Any

from handful.core.errors import HandfulError
from handful.core.form import Example
from handful.core.question import Question
from handful.core.registry import commands
from handful.core.verb import Verb
from handful.web import downloads
from handful.web.analysis import Analysis, Memory
from handful.web.answers import answer_view, parts_of, picture_of
from handful.web.controls import ShownError, by_option, entry_of, problem_of
from handful.web.gallery import gallery
from handful.web.jobs import FAULT, Message
from handful.web.questions import Unanswered
from handful.web.rendering import render
from handful.web.sheet import KEYS, Sheet, reading_controls
from handful.web.sheet_view import sheet_view
from handful.web.state import Entry, State
from handful.web.uploads import EXAMPLE, Uploads, examples
from handful.web.wording import SHARED, in_page_words, title_of

MAX_SHEETS = 4


class Tab:
    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads
        self._sheets, self._results = Memory(MAX_SHEETS), Memory()
        self._posed: dict[tuple[str, str], Question | None] = {}
        self._met: dict[str, ShownError] = {}
        """For the table as it stands, a doubt about a cell that a question ran into."""

    def respond(self, state: State, download: str = "") -> Iterator[Message]:
        """Messages for the browser. One that is `pending` will be followed by another."""
        if download:
            yield {"pending": "Preparing the download", "cancel": {}}
            yield self._download(state, download)
        sheet, step = self._sheet(state), state.text("step")
        verb = _verb(state)
        show = partial(_screen, state=state, sheet=sheet, has_verb=verb is not None)
        if step == "answer" and verb:
            for values, pending in self._answer(self._analysis(state), state):
                yield show("answer", **values) | pending
        elif step in ("answer", "question"):
            yield show("question", groups=gallery(sheet))
        elif step == "report":
            yield show("report", items=[(item, _gathered(item)) for item in state.texts("report")])
        elif step == "start" or not state.text("data"):
            offered = [(each.title, example_entries(v, each)) for v, each, _ in examples()]
            yield show("start", examples=offered)
        else:
            met = self._met.get(state.under(*KEYS).as_json())
            yield show("data", **sheet_view(sheet, state, met))

    def _sheet(self, state: State) -> Sheet:
        return self._sheets.get(state.under(*KEYS).as_json(), lambda: Sheet(self._uploads, state))

    def _analysis(self, state: State) -> Analysis:
        if (verb := _verb(state)) is None:
            raise HandfulError("Choose a question first.")
        posed = self._posed.get((verb.name, state.text("data")))
        return Analysis(verb, state, self._sheet(state), self._results, posed)

    def _answer(self, analysis: Analysis, state: State) -> Iterator[tuple[dict[str, Any], Message]]:
        verb = analysis.verb
        shown: dict[str, Any] = {"analysis": analysis, "subject": title_of(verb)}
        if state.text("paused"):
            yield shown | {"stage": "paused"}, {}
            return
        yield shown | {"stage": "asked"}, {"pending": "Working", "cancel": {"paused": "true"}}
        try:
            result = analysis.answer().result
            self._posed[verb.name, state.text("data")] = analysis.posed
            labels = {name: c.label for name, c in by_option(analysis.form.controls).items()}
            shown |= answer_view(result, analysis.details, labels)
        except Exception as error:
            yield shown | self._stopped(analysis, error), {}
            return
        checks: dict[str, Any] = dict.fromkeys(analysis.checks)
        shown |= {
            "offered": {name: SHARED[name] for name in verb.follow_ups},
            "checks": checks,
            "has_figure": result.has_figure,
            "gathered": _as_gathered(analysis, shown["title"], shown["sentence"].striptags()),
            "code": analysis.code({}, analysis.checks),
        }
        yield shown | {"stage": "answered"}, {"pending": "Drawing"}
        shown |= {"stage": "drawn"} | _figure(analysis)
        for name in analysis.checks:
            cancel = {f"{verb.name}.check.{name}": None}
            yield shown, {"pending": SHARED[name].question, "cancel": cancel}
            checks[name] = self._check(analysis, name, labels)
        passed = [name for name, check in checks.items() if "parts" in check]
        yield shown | {"code": analysis.code(shown["figure_options"], passed)}, {}

    def _stopped(self, analysis: Analysis, error: Exception) -> dict[str, Any]:
        error, form = _explained(error), analysis.form
        problem = problem_of(error, [*form.controls, *reading_controls(analysis.state)])
        control = form.at_fault(error)
        is_open = isinstance(error, Unanswered)
        if control and not is_open:
            control.problem = problem
        about_cells = all(key.startswith("read.") for _, sets in problem.remedies for key in sets)
        if problem.row and about_cells:
            self._met = {analysis.state.under(*KEYS).as_json(): problem}
        return {"stage": "stopped", "problem": problem, "control": control, "is_open": is_open}

    def _check(self, analysis: Analysis, name: str, labels: dict[str, str]) -> dict[str, Any]:
        def find() -> dict[str, Any]:
            check = analysis.response(name).follow_ups[name]
            parts = parts_of(check.layout(analysis.details), labels)[1:]  # without the heading
            picture = picture_of(check, {}) if check.has_figure else None
            verdict_first = sorted(parts, key=lambda part: part.kind != "note")
            return {"parts": verdict_first, "picture": picture}

        try:
            return self._results.get((analysis.key(name), analysis.details), find)
        except Exception as error:
            return {"refusal": in_page_words(str(_explained(error)), labels)}

    def _download(self, state: State, name: str) -> Message:
        what, _, kind = name.partition(".")
        flaw = ""
        try:
            if what == "data":
                name, content = self._sheet(state).file, self._sheet(state).as_text_file()
            elif what == "figure":
                content, flaw = downloads.figure_file(self._analysis(state), kind)
            elif what == "tables":
                content = downloads.tables_file(self._analysis(state), kind)
            else:
                gathered = [_gathered(item)["state"] for item in state.texts("report")]
                states = gathered if what == "report" else [state]
                content = downloads.report_file(list(map(self._analysis, states)), kind)
        except Exception as error:
            return {"alert": in_page_words(str(_explained(error)))}
        return {"file": name, "content": base64.b64encode(content).decode(), "alert": flaw}


def example_entries(verb: Verb, example: Example) -> dict[str, Entry]:
    words = [[word] if isinstance(word, str) else list(word) for word in example.words]
    return {
        "data": EXAMPLE + example.file,
        "verb": verb.name,
        f"{verb.name}.shape": "0",
        **{f"{verb.name}.word.0.{place}": word for place, word in enumerate(words)},
        **{f"{verb.name}.{name}": entry_of(value) for name, value in example.options.items()},
    }


def _screen(step: str, **values: Any) -> Message:
    return {"step": step, "screen": render("screen.html", step=step, **values)}


def _verb(state: State) -> Verb | None:
    return next((v for v in commands() if v.form and v.name == state.text("verb")), None)


def _figure(analysis: Analysis) -> dict[str, Any]:
    try:
        controls, options, picture = analysis.figure()
        flaw = ""
    except Exception as error:
        controls, options, picture, flaw = [], {}, None, in_page_words(str(_explained(error)))
    return {
        "figure_controls": controls,
        "figure_options": options,
        "picture": picture,
        "flaw": flaw,
    }


def _explained(error: Exception) -> HandfulError:
    """A fault of ours goes to the terminal, and the page gets a sentence."""
    if isinstance(error, HandfulError):
        return error
    logging.getLogger("handful").error("The page met a fault.", exc_info=error)
    return HandfulError(FAULT)


def _as_gathered(analysis: Analysis, title: str, sentence: str) -> str:
    """An entry of the state's "report"."""
    data = analysis.sheet.title if analysis.uses_data else ""
    item = {"title": title, "sentence": sentence, "data": data, "state": analysis.snapshot()}
    return json.dumps(item, sort_keys=True)


def _gathered(item: str) -> dict[str, Any]:
    found = json.loads(item)
    return {**found, "state": State.checked(found["state"])}
