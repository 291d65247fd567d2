"""A response as the parts of the answer screen."""

import base64
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from markupsafe import Markup

from handful.core.display import Displayable
from handful.core.errors import HandfulError
from handful.core.figure import FigureOptions
from handful.core.parameters import signature_of
from handful.core.question import Question
from handful.followups.answers import answers_in
from handful.render import prose
from handful.render.blocks import Block, Facts, Grid, Heading, Notes, respelled_block
from handful.render.html import as_html
from handful.render.images import Image, image_of
from handful.web.controls import Control, control_for
from handful.web.state import State
from handful.web.wording import in_page_words

DRAWING = threading.Lock()
"""Matplotlib shares its fonts and its parser of mathematics among threads."""


class Part(NamedTuple):
    kind: Literal["table", "note", "heading", "text"]
    content: str


class Picture(NamedTuple):
    source: str
    caption: str
    width: float


def parts_of(blocks: Sequence[Block], labels: Mapping[str, str]) -> list[Part]:
    parts = []
    blocks = [respelled_block(block, lambda text: in_page_words(text, labels)) for block in blocks]
    main = next((block for block in blocks if isinstance(block, Facts | Grid)), None)
    for block in blocks:
        if isinstance(block, Notes):
            parts += [Part("note", note) for note in block.notes]
        elif isinstance(block, Heading):
            parts.append(Part("heading", block.text))
        else:
            is_table = isinstance(block, Grid) or block is main
            parts.append(Part("table" if is_table else "text", Markup(as_html([block]))))
    return parts


def answer_view(result: Displayable, details: bool, labels: Mapping[str, str]) -> dict[str, Any]:
    parts = parts_of(result.layout(details), labels)
    worded = result.has_wording
    methods = result.prose("methods") if worded else ""
    return {
        "title": parts.pop(0).content if parts and parts[0].kind == "heading" else "Answer",
        "sentence": Markup(prose.render(result.prose("sentence") if worded else "", "html")),
        "notes": list(dict.fromkeys(part.content for part in parts if part.kind == "note")),
        "parts": [part for part in parts if part.kind != "note"],
        "has_workings": details or len(result.layout(True)) > len(result.layout()),
        "methods": Markup(prose.render(methods, "html")),
        "references": [Markup(line) for line in prose.reference_list(methods, "html")],
    }


def question_in(result: Displayable) -> Question | None:
    try:
        return answers_in(result, "")[0].question
    except HandfulError:
        return None


def figure_controls(verb: str, state: State, panels: Sequence[str] = ()) -> list[Control]:
    """Without `order`, which the verb takes for its tables and its figure alike."""
    offered = [*panels, "all"] if len(panels) > 1 else []
    offered = list(dict.fromkeys([*offered, *state.texts(f"{verb}.figure.panel")]))
    return [
        control_for(each, f"{verb}.figure.{name}", state, None, offered if name == "panel" else ())
        for name, each in signature_of(FigureOptions).options.items()
        if name != "order" and (offered or name != "panel")
    ]


def drawn(result: Displayable, kind: str, options: Mapping[str, Any]) -> Image:
    with DRAWING:
        return image_of([result], kind, FigureOptions(**options))


def picture_of(result: Displayable, options: Mapping[str, Any]) -> Picture:
    """An image element runs no script, whatever the labels hold."""
    image = drawn(result, "svg", {**options, "caption": False})
    source = "data:image/svg+xml;base64," + base64.b64encode(image.content).decode()
    return Picture(source, image.caption, image.width)
