"""A command's flags and help, read from the registry."""

import argparse
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

import handful
from handful.app.spelling import flag, value_of, with_flags
from handful.cli import app, output
from handful.core.errors import HandfulError
from handful.core.parameters import Kind, Parameter
from handful.core.registry import commands
from handful.core.verb import FOLLOW_UPS, Verb
from handful.data.typed import is_number

_SCALE = Parameter(name="scale", kind=Kind.NUMBER, meaning="The width of the Bayes factor's prior.")


class Parser(argparse.ArgumentParser):
    """The flags of one verb, in groups: its options, queries, follow-ups and output."""

    def __init__(self, verb: Verb) -> None:
        signature = verb.signature
        words = "FILE [FORMULA | COLUMN ...]" if signature.takes_data else "WORD ..."
        super().__init__(
            prog=f"handful {verb.name}",
            usage=f"%(prog)s {words} [options]",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.verb = verb
        # There are no one-letter flags but -h, so -1e-3, -1,2,3 and the genotype -/- are values.
        self._negative_number_matcher = re.compile(r"-(?!-|h$)")
        file = 'The file ("-" for standard input), unless values are typed. '
        about = file + signature.arguments if signature.takes_data else signature.arguments
        self.add_argument("words", nargs="*", metavar="WORD", help=self._help(about))
        for title, parameters in self.groups.items():
            group = self.add_argument_group(title)
            for parameter in parameters.values():
                group.add_argument(flag(parameter.name), **self._settings(parameter))

    @cached_property
    def groups(self) -> dict[str, Mapping[str, Parameter]]:
        verb = self.verb
        follow_ups = {
            name: Parameter(name=name, kind=Kind.SWITCH, meaning=FOLLOW_UPS[name], default=False)
            for name in verb.follow_ups
        }
        outputs = output.parameters(verb)
        options = verb.signature.options
        return {
            "the question": {n: p for n, p in options.items() if n not in outputs},
            "asking more": verb.query_options,
            "checking the answer": follow_ups
            | ({"scale": _SCALE} if "bayes_factor" in follow_ups else {}),
            "output": outputs,
        }

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {name: each for group in self.groups.values() for name, each in group.items()}

    def read(self, words: Sequence[str]) -> tuple[list[str], list[dict[str, Any]]]:
        """The positional words, and the values that were given in each group."""
        given = vars(self.parse_intermixed_args(list(self._numbers_joined(words))))
        return given["words"], [
            {name: _value(each, given[name]) for name, each in group.items() if name in given}
            for group in self.groups.values()
        ]

    def spoken(self, text: str) -> str:
        return with_flags(text, self.parameters)

    def format_help(self) -> str:
        signature, examples = self.verb.signature, [f"  {line}" for line in self.verb.examples]
        paragraphs = (signature.summary, *signature.description)
        self.description = "\n\n".join(textwrap.fill(self._help(p), 78) for p in paragraphs)
        self.description = self.description.replace("%%", "%")
        lines = [*_method_lines(self.verb), *(["examples:", *examples] if examples else [])]
        self.epilog = "\n".join(lines)
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise HandfulError(f"{message[:1].upper()}{message[1:]}. See: {self.prog} --help")

    def _settings(self, parameter: Parameter) -> dict[str, Any]:
        meaning, default = parameter.meaning, parameter.default
        if isinstance(default, str | float | int) and not isinstance(default, bool):
            meaning += f" Default: {default}."
        settings = {"default": argparse.SUPPRESS, "help": self._help(meaning)}
        if parameter.kind is Kind.SWITCH:
            action = "store_true" if default is False else argparse.BooleanOptionalAction
            return settings | {"action": action}
        if parameter.bare is not None:
            return settings | {"action": "append", "nargs": "?", "const": parameter.bare}
        listed = parameter.several and parameter.kind is not Kind.NUMBER
        many = listed or parameter.kind is Kind.NAMED_VALUES
        return settings | {"action": "extend", "nargs": "+" if many else 1}

    def _numbers_joined(self, words: Sequence[str]) -> Iterator[str]:
        """Read `--margin -1 2` as `--margin -1,2`, without taking a file or sample for a value."""
        lists = {flag(n) for n, p in self.parameters.items() if p.several and p.kind is Kind.NUMBER}
        waiting = list(words)
        while waiting:
            yield (word := waiting.pop(0))
            if word in lists and waiting and is_number(waiting[0]):
                numbers = []
                while waiting and is_number(waiting[0]):
                    numbers.append(waiting.pop(0))
                yield ",".join(numbers)

    def _help(self, meaning: str) -> str:
        """A name in backquotes that is no flag is an argument, and is left as a plain word."""
        return re.sub(r"`([a-z_]+)`", r"\1", self.spoken(meaning)).replace("%", "%%")


def overview() -> str:
    summaries = [f"  {verb.name:<12}{verb.signature.summary}" for verb in commands()]
    return "\n".join(
        [
            'usage: handful VERB FILE "FORMULA" [options]\n',
            f"{handful.__doc__}\n",
            *summaries,
            f"  {'app':<12}{app.SUMMARY}",
            '\nExample:  handful compare jackal.csv "length ~ sex"',
            "Options:  handful VERB --help",
        ]
    )


def _value(parameter: Parameter, given: Any) -> Any:
    return given if parameter.kind is Kind.SWITCH else value_of(parameter, given)


def _method_lines(verb: Verb) -> Iterator[str]:
    names: dict[str, dict[str, list[str]]] = {}
    for method in verb.methods:
        for design in method.designs if method.measure != "function" else ():
            names.setdefault(design, {}).setdefault(method.measure, []).append(method.name)
    for design, measures in names.items():
        yield f"methods for {design}:"
        for measure, methods in measures.items():
            yield from textwrap.wrap(
                ", ".join(dict.fromkeys(methods)),
                78,
                initial_indent=f"  {measure:<16}",
                subsequent_indent=" " * 18,
                break_on_hyphens=False,
            )
        yield ""
