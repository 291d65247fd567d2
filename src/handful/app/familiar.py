"""Answer a name from another package, such as `ttest`, with the call that does that here."""

from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from handful.app.spelling import flag_words, shell_line
from handful.core.registry import commands
from handful.core.verb import Verb, name_key

_MAX_SUGGESTED = 2


class Way(NamedTuple):
    verb: Verb
    options: dict[str, Any]

    def command(self, words: Sequence[str]) -> list[str]:
        """The user's own flags come last, so that they prevail."""
        cut = next((at for at, word in enumerate(words) if word.startswith("--")), len(words))
        given, options = list(words[:cut]), dict(self.options)
        formula = options.pop("formula", None)
        if formula and len(given) == 2 and "~" not in given[1]:
            given[1] = formula.format(given[1])
        flags = [word for name, value in options.items() for word in flag_words(name, value)]
        return [self.verb.name, *given, *flags, *words[cut:]]

    def call(self) -> str:
        options = dict(self.options)
        words = [repr(options.pop("formula").format("group"))] if "formula" in options else []
        queries = [name for name in options if name in self.verb.query_options]
        named = (f"{name}={value!r}" for name, value in options.items() if name not in queries)
        asked = "".join(f".{name}()" for name in queries)
        return f"hf.{self.verb.name}({', '.join([*words, '...', *named])}){asked}"


def ways_to(name: str) -> list[Way]:
    """Those that a verb lists under this name, then its measures and methods of that name."""
    verbs = commands()
    listed = [Way(verb, options) for verb in verbs if (options := verb.familiar(name)) is not None]
    others = (verb for verb in verbs if verb.familiar(name) is None)
    return listed + [Way(verb, own) for verb in others for own in _in_table(verb, name_key(name))]


def _in_table(verb: Verb, key: str) -> Iterator[dict[str, Any]]:
    offered = verb.signature.options
    measures = [{"measure": m.measure} for m in verb.methods if name_key(m.measure) == key]
    names = (name for method in verb.methods for name in (method.name, *method.aliases))
    methods = [{"method": name} for name in names if name_key(name) == key]
    yield from [found for found in (*measures, *methods) if found.keys() <= offered.keys()][:1]


def unknown_verb(word: str, words: Sequence[str], runs: Callable[[list[str]], bool]) -> str:
    """`runs` tries a command without writing anything: the data decide which verb was meant."""
    opening = f'There is no command "{word[:50]}".'
    calls = [way.command(words or ["FILE", "FORMULA"]) for way in ways_to(word)]
    if words and "-" not in words:  # standard input can be read only once
        calls = next(([call] for call in calls if runs(call)), calls)
    if calls:
        lines = [shell_line(["handful", *call]) for call in calls[:_MAX_SUGGESTED]]
        return f"{opening} Run: {'  or: '.join(lines)}"
    names = [verb.name for verb in commands()]
    close = get_close_matches(word.lower()[:50], names, n=1)
    guess = f' Did you mean "{close[0]}"?' if close else ""
    return f"{opening}{guess} The commands are {', '.join(names)}."


def unknown_attribute(name: str) -> str:
    calls = [way.call() for way in ways_to(name)[:_MAX_SUGGESTED]]
    advice = f" Use {' or '.join(calls)}." if calls else ""
    return f"module 'handful' has no attribute {name!r}.{advice}"
