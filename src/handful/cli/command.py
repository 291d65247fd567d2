"""Run one command."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import handful
from handful.app.familiar import unknown_verb
from handful.app.request import Request
from handful.app.run import run
from handful.app.spelling import shell_line
from handful.cli.app import open_app
from handful.cli.output import Output
from handful.cli.parser import Parser, overview
from handful.core import registry
from handful.core.errors import HandfulError
from handful.numerics.progress import reporting_to

_PATIENCE = 0.7  # seconds


def run_command(words: list[str]) -> None:
    if not words or words[0] in ("-h", "--help", "help"):
        print(overview())
    elif words[0] == "--version":
        print(f"handful {handful.__version__}")
    elif words[0].lower() == "app":
        open_app(words[1:])
    elif (name := words[0].lower()) in registry.entries("verbs") and registry.verb(name).command:
        parser = Parser(registry.verb(name))
        try:
            _answer(parser, words)
        except HandfulError as error:
            raise HandfulError(parser.spoken(str(error))) from None
    else:
        raise HandfulError(unknown_verb(words[0], words[1:], _runs))


def _runs(words: list[str]) -> bool:
    try:
        arguments, (options, queries, *_) = Parser(registry.verb(words[0])).read(words[1:])
        run(Request(verb=words[0], words=arguments, options=options, queries=queries))
    except HandfulError:
        return False
    return True


def _answer(parser: Parser, words: list[str]) -> None:
    arguments, (options, queries, checks, outputs) = parser.read(words[1:])
    if parser.verb.delegate:
        if "report" in outputs and "path" in options:
            raise HandfulError("Name the page once, with `path`.")
        outputs.setdefault("report", options.pop("path", parser.parameters["path"].default))
    request = Request(
        verb=parser.verb.name,
        words=arguments,
        options=options,
        queries=queries,
        follow_ups=_follow_ups(checks),
    )
    output, inputs = Output.of(outputs), [*arguments, *_texts(options), *_texts(queries)]
    output.check(inputs)
    with progress_bar():
        response = run(request)
        output.write(response, inputs, shell_line(["handful", *words]))
    output.show(response, parser.spoken)


def _follow_ups(checks: dict[str, Any]) -> dict[str, dict[str, Any]]:
    follow_ups: dict[str, dict[str, Any]] = {name: {} for name in checks if name != "scale"}
    if "scale" in checks:
        if "bayes_factor" not in checks:
            raise HandfulError("`scale` sets the prior of a Bayes factor. Add `bayes_factor`.")
        follow_ups["bayes_factor"]["scale"] = checks["scale"]
    return follow_ups


def _texts(options: dict[str, Any]) -> Iterator[str]:
    """Any of these might name a file to read, such as a pilot or rows to predict."""
    for value in options.values():
        values = value if isinstance(value, list) else [value]
        yield from (word for word in values if isinstance(word, str))


@contextmanager
def progress_bar() -> Iterator[None]:
    start = time.monotonic()

    @cache
    def bar() -> Callable[..., None]:
        from rich.console import Console
        from rich.progress import Progress

        progress = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
        return partial(progress.update, progress.add_task(""))

    def show(label: str, done: int, total: int) -> None:
        if time.monotonic() - start > _PATIENCE:
            bar()(description=label, completed=done, total=total)

    with ExitStack() as stack, reporting_to(show if sys.stderr and sys.stderr.isatty() else None):
        yield
