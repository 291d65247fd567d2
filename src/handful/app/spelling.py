"""Options as text: read from the words of a command or form, and written as a command or a call."""

import ast
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from handful.app.request import Request
from handful.app.run import arguments_of
from handful.core import registry
from handful.core.calls import Call, Name, call_of
from handful.core.display import Displayable
from handful.core.errors import HandfulError
from handful.core.parameters import Kind, Parameter
from handful.core.verb import FOLLOW_UPS
from handful.data.typed import literal, number

_FIGURE = "figure.svg"
_MENTION = re.compile(r"`([a-z][a-z_]*)(?:=([^`]+))?`")
_LISTS = (Kind.NAMED_VALUES, Kind.NUMBER_OR_TEXT)


def value_of(parameter: Parameter, words: Sequence[str]) -> Any:
    """What the words given for an option mean."""
    single = not parameter.several and parameter.kind not in _LISTS
    if single and len(given := list(dict.fromkeys(words))) > 1:
        advice = ' Join the conditions with "and".' if parameter.name == "where" else ""
        raise HandfulError(
            f'`{parameter.name}` takes one value, but was given "{given[0]}" and "{given[1]}".'
            + advice
        )
    if parameter.kind is Kind.NUMBER:
        parts = re.split("[,:]", ",".join(words).strip("[]()")) if parameter.several else words[-1:]
        values = [_number(parameter, part.strip()) for part in parts]
        return values if len(values) > 1 else values[0]
    if parameter.kind is Kind.NAMED_VALUES:
        pairs = [pair.partition("=") for word in words for pair in word.split(",")]
        if not all(name and text for name, _, text in pairs):
            raise HandfulError(f"`{parameter.name}` takes values by name, such as slope=1.")
        return {name.strip(): literal(text.strip()) for name, _, text in pairs}
    if parameter.kind is Kind.NUMBER_OR_TEXT:
        values = [literal(word) for word in words]
        return values if len(values) > 1 else values[0]
    return list(words) if parameter.several else words[-1]


def _number(parameter: Parameter, text: str) -> float | None:
    try:
        return number(text)
    except HandfulError as error:
        raise HandfulError(f"`{parameter.name}`: {error}") from None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def flag_words(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    if isinstance(value, Mapping):
        return [flag(name), *(f"{key}={each}" for key, each in value.items())]
    return [flag(name), *map(str, value if isinstance(value, list | tuple) else [value])]


def shell_line(words: Iterable[str]) -> str:
    """For a POSIX shell. A word that holds 'quotes' goes in double ones, if that is safe."""
    return " ".join(
        f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)
        for word in words
    )


def respelled(text: str, spell: Callable[[str, str | None], str | None]) -> str:
    """Text with each `name` or `name=value` as `spell` has it. None leaves one as it is."""
    return _MENTION.sub(lambda found: spell(found[1], found[2]) or found[0], text)


def mentioned(text: str) -> list[str]:
    """The names that a text gives in backquotes."""
    return [name for name, _ in _MENTION.findall(text)]


def with_flags(text: str, options: Collection[str]) -> str:
    """Text that names options in backquotes, as the command line spells them."""

    def spell(name: str, value: str | None) -> str | None:
        if value is None and name in registry.entries("verbs") and name not in FOLLOW_UPS:
            return f"`handful {name}`"
        if name not in options:
            return None
        if value is None:
            return flag(name)
        try:
            return shell_line(flag_words(name, ast.literal_eval(value)))
        except (ValueError, SyntaxError):
            return f"{flag(name)} {value}"

    return respelled(text, spell)


def as_command(request: Request, file: str, figure: Mapping[str, Any]) -> str:
    """The command that gives the same answer, with the data in `file`, and draws `figure`."""
    options = {**request.options, **request.queries}
    for name, own in request.follow_ups.items():
        options |= {name: True, **own}
    options |= {"plot": _FIGURE, **figure} if figure else {}
    flags = [word for name, value in options.items() for word in flag_words(name, value)]
    files = [] if request.data is None else [file]
    return shell_line(["handful", request.verb, *files, *request.words, *flags])


def as_python(request: Request, file: str, figure: Mapping[str, Any], result: Displayable) -> str:
    """The same in Python. The `result` knows by which of its methods the queries were answered."""
    arguments, options = arguments_of(request)
    if options.pop("data", None) is not None:
        options = {"data": file, **options}
    name = Name("result")
    asked = [call_of(answer) for answer in result.follow_ups.values()]
    queries = [call._replace(arguments=(name, *call.arguments[1:])) for call in asked if call]
    checks = (Call(verb, (name,), dict(own), False) for verb, own in request.follow_ups.items())
    lines = [
        "import handful as hf",
        f"result = {Call(request.verb, tuple(arguments), options, False)!r}",
        *(f"print({shown!r})" for shown in (name, *queries, *checks)),
    ]
    if request.queries and not (asked and all(asked)):
        lines.append("# help(hf.Model) has the calls for anything else that you asked.")
    if figure:
        lines.append(repr(Call("save_figure", (name, _FIGURE), dict(figure), True)))
    return "\n".join(lines)
