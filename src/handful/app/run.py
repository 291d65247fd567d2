"""Answer a request."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from handful.app.request import Request
from handful.core import registry
from handful.core.display import Displayable, Markup
from handful.core.errors import HandfulError
from handful.core.plain import plain
from handful.core.verb import Verb
from handful.data.typed import literal, names_a_file
from handful.render.blocks import Block


@dataclass(frozen=True)
class Reply:
    result: Displayable
    follow_ups: Mapping[str, Displayable] = field(default_factory=dict)
    remark: str = ""
    """Why this verb was chosen, when the request left that to us."""

    @property
    def answers(self) -> list[Displayable]:
        return [self.result, *self.follow_ups.values()]

    def to_dict(self) -> dict[str, Any]:
        """As strict JSON allows."""
        follow_ups = {name: plain(answer, strict=True) for name, answer in self.follow_ups.items()}
        return {**plain(self.result, strict=True), **follow_ups}

    def prose(self, markup: Markup = "text") -> dict[str, Any]:
        """The sentence, methods and references of every answer."""
        # A cross-check's prose begins by telling of the result.
        shown = [self.follow_ups.get("cross_check", self.result)]
        shown += [answer for name, answer in self.follow_ups.items() if name != "cross_check"]
        shown += self.result.further_answers()
        return {
            "sentence": " ".join(answer.sentence(markup) for answer in shown),
            "methods": "\n\n".join(answer.methods(markup) for answer in shown),
            "references": sorted({line for answer in shown for line in answer.references(markup)}),
        }


@dataclass(frozen=True, repr=False, eq=False)
class Frame(Displayable):
    """A pandas frame that a verb returned, with the blocks that show it."""

    frame: Any
    shown: list[Block]

    def blocks(self) -> list[Block]:
        return self.shown

    def to_frame(self) -> Any:
        return self.frame

    def to_dict(self) -> dict[str, Any]:
        frame = self.frame.reset_index() if any(self.frame.index.names) else self.frame
        return dict(plain({str(name): values.tolist() for name, values in frame.items()}))

    def workings(self) -> dict[str, Any]:
        """The frame's account, if it has one, under a key that is no column's name."""
        key = "account"
        while key in self.frame.columns:
            key = f"_{key}"
        return {key: self.frame.attrs["account"]} if "account" in self.frame.attrs else {}


def run(request: Request) -> Reply:
    verb, remark = registry.verb(request.verb), ""
    arguments, options = arguments_of(request)
    if verb.delegate is not None:
        if "data" not in options:
            raise HandfulError(f"Name a file and a formula, as in: {verb.examples[0]}")
        verb, options, remark = verb.delegate(arguments, options)
    if verb.queries is not None:
        result = verb.queries(_bound(verb, arguments, options), **request.queries)
    else:
        result = _bound(verb, arguments, options)()
    if verb.frame_layout is not None:
        result = Frame(result, verb.frame_layout(result))
    follow_ups = {
        name: registry.verb(name).function(result, **own)
        for name, own in request.follow_ups.items()
    }
    return Reply(result, follow_ups, remark)


def arguments_of(request: Request) -> tuple[list[Any], dict[str, Any]]:
    """The verb's positional arguments and its keywords, `data` among them."""
    verb, words, options = registry.verb(request.verb), list(request.words), dict(request.options)
    if request.data is not None:
        return words, options | {"data": request.data}
    if verb.from_words and (own := verb.from_words(words, options)):
        return own
    if verb.signature.takes_data and words and names_a_file(words[0]):
        if "~" in words[0] and not words[0].startswith("~") and "/" not in words[0]:
            words = words[1::-1] + words[2:]  # the formula was typed before the file
        return words[1:], options | {"data": words[0]}
    return [literal(word) for word in words], options


def _bound(verb: Verb, arguments: list[Any], options: dict[str, Any]) -> "partial[Any]":
    try:
        inspect.signature(verb.function).bind(*arguments, **options)
    except TypeError as error:
        many = "too many" in str(error)
        problem = "Too many words were given" if many else f"Something is missing ({error})"
        raise HandfulError(
            f"{problem}. Put a formula in quotes, and see: handful {verb.name} --help"
        ) from None
    return partial(verb.function, *arguments, **options)
