"""Write reference.md, methods.md and sources.md from the registry: python docs/make_pages.py"""

import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from handful import Model, Result
from handful.app.spelling import flag
from handful.cli.output import parameters as output_parameters
from handful.core import registry
from handful.core.display import Displayable
from handful.core.method import Method
from handful.core.parameters import Parameter, signature_of
from handful.core.verb import Verb
from handful.data.reading.options import READ_HELP
from handful.families.screening import adjusting as screening
from handful.followups.bayes_factor.bayes_factor import every_method
from handful.models.permutation.results import WORDINGS
from handful.render.prose import references

DOCS = Path(__file__).parent
NOTICE = "<!-- Written by make_pages.py from the source. Change that, and run it. -->"
BOOTSTRAP_KINDS = ("bootstrap-t", "bootstrap-bca", "bootstrap-percentile", "bootstrap-basic")
ON_LOGS = ", on logs"
SHARED_FROM = 10
"""An option that means the same to this many verbs is explained elsewhere, once."""
RESULT_METHODS = (
    *("text", "sentence", "methods", "references", "plot", "caption"),
    *("save_figure", "save_tables", "to_dict", "to_frame"),
)

REFERENCE_OPENING = """\
Each verb's signature, and the options that are its own. The rest are the
[shared options](index.md#shared-options) and those for [choosing rows](input.md#choosing-rows);
`**reading` stands for the options of [`read`](#read). On the command line `confidence_level=0.9` is
`--confidence-level 0.9`, and the file comes before the other arguments."""

METHODS_OPENING = """\
Every method, with what it assumes and its [source](sources.md). A design's first measure is its
default. A measure's default method is **bold**; where several are, the sizes or the options decide,
as the verb's page explains. A result's own `methods()` and `references()` name what it used.

A method marked † also has each of the [kinds of bootstrap](#kinds-of-bootstrap). `plan`,
`simulate`, `audit` and `cross_check` run these same methods."""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    every = [header, ["---"] * len(header), *rows]
    escaped = ([cell.replace("|", r"\|").replace("<", r"\<") for cell in row] for row in every)
    return "\n".join(f"| {' | '.join(row)} |" for row in escaped)


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


def contents(names: Iterable[str]) -> str:
    return wrapped(", ".join(f"[`{name}`](#{name})" for name in names))


def call(function: Callable[..., Any], hidden: Iterable[str] = ()) -> str:
    """Its signature without types. The `hidden` keywords are shown as `**reading`."""
    every = inspect.signature(function).parameters
    kept = [p.replace(annotation=p.empty) for n, p in every.items() if n not in ("self", *hidden)]
    if set(hidden) & set(every):
        kept = [p for p in kept if p.kind is not p.VAR_KEYWORD]
        kept.append(inspect.Parameter("reading", inspect.Parameter.VAR_KEYWORD))
    return function.__name__ + str(inspect.Signature(kept)).replace("'", '"')


def meanings(
    options: Mapping[str, Parameter], spell: Callable[[str], str] = str
) -> list[list[str]]:
    return [[f"`{spell(name)}`", option.meaning] for name, option in options.items()]


def verb_reference(verb: Verb, shared: set[tuple[str, str]]) -> Iterator[str]:
    signature, is_read = verb.signature, verb.name == "read"
    own = {n: o for n, o in signature.options.items() if is_read or (n, o.meaning) not in shared}
    yield f"## `{verb.name}`"
    yield wrapped(signature.summary)
    yield f"```text\n{wrapped(call(verb.function, () if is_read else READ_HELP), '    ')}\n```"
    yield table(("Option", "Meaning"), [["Arguments", signature.arguments], *meanings(own)])
    if flags := [*verb.query_options, *verb.follow_ups]:
        yield wrapped(f"The command also takes {', '.join(f'`{flag(name)}`' for name in flags)}.")


def method_table(kind: type, names: Iterable[str]) -> str:
    functions = [getattr(kind, name) for name in names]
    return table(("Call", "Gives"), ((f"`{call(f)}`", signature_of(f).summary) for f in functions))


def reference_sections() -> Iterator[str]:
    verbs = registry.verbs()
    uses = Counter((o.name, o.meaning) for verb in verbs for o in verb.signature.options.values())
    shared = {option for option, count in uses.items() if count >= SHARED_FROM}
    yield from (REFERENCE_OPENING, contents(verb.name for verb in verbs))
    for verb in verbs:
        yield from verb_reference(verb, shared)
    yield "## Every result"
    yield method_table(Result, RESULT_METHODS)
    yield "## A model"
    public = (name for name, each in vars(Model).items() if inspect.isfunction(each))
    yield method_table(Model, (n for n in public if n[0] != "_" and not hasattr(Displayable, n)))
    yield "## Output flags"
    yield table(("Flag", "Meaning"), meanings(output_parameters(registry.verb("compare")), flag))


def defaults(methods: Sequence[Method]) -> list[Method]:
    """Those that the chooser can reach with no `method` given."""
    last = next((at for at, m in enumerate(methods) if m.default_for is None), len(methods))
    return list(methods[: last + 1])


def measure_rows(measure: str, methods: Sequence[Method]) -> Iterator[Sequence[str]]:
    has_kinds = {method.name for method in methods} >= {"bootstrap", *BOOTSTRAP_KINDS}
    chosen = defaults(methods)
    shown = [m for m in methods if m in chosen or not (has_kinds and m.name in BOOTSTRAP_KINDS)]
    names = [
        (f"**`{m.name}`**" if m in chosen else f"`{m.name}`")
        + (" †" if has_kinds and m.name == "bootstrap" else "")
        for m in shown
    ]
    label = "a function" if measure == "function" else f"`{measure}`"
    if all(ON_LOGS in method.title for method in methods):
        yield label, ", ".join(names), "As for the mean, on logs", "The same, of the logs", ""
        return
    for place, (name, method) in enumerate(zip(names, shown, strict=True)):
        yield "" if place else label, name, method.title, method.assumes, "; ".join(method.sources)


def verb_methods(name: str, methods: Sequence[Method]) -> Iterator[str]:
    yield f"## `{name}`"
    for design in dict.fromkeys(design for method in methods for design in method.designs):
        suitable = [method for method in methods if design in method.designs]
        rows = (
            row
            for measure in dict.fromkeys(method.measure for method in suitable)
            for row in measure_rows(measure, [m for m in suitable if m.measure == measure])
        )
        yield f"### {design[0].upper()}{design[1:]}"
        yield table(("Measure", "Method", "Name", "Assumes", "Source"), rows)


def methods_sections() -> Iterator[str]:
    tables = {verb.name: verb.methods for verb in registry.verbs() if verb.methods}
    tables["bayes_factor"] = every_method()
    yield from (METHODS_OPENING, contents(tables))
    for name, methods in tables.items():
        yield from verb_methods(name, methods)
    yield "## What a model's permutation test permutes"
    rows = ((each.permuted, each.validity, "; ".join(each.sources)) for each in WORDINGS.values())
    yield table(("Permuted", "The test is", "Source"), rows)
    yield "## Kinds of bootstrap"
    kinds = (m for m in tables["bootstrap"] if m.name in BOOTSTRAP_KINDS)
    rows = ((f"`{m.name}`", m.title, "; ".join(m.sources)) for m in kinds)
    yield table(("Method", "Name", "Source"), rows)
    yield "## Adjustments in `screen`"
    yield "Those for pairs of groups are in [Several groups](groups.md#post-hoc-comparisons)."
    cited = ((f"`{name}`", "".join(rule.sources[:1])) for name, rule in screening.RULES.items())
    yield table(("`adjust`", "Source"), cited)


def sources_sections() -> Iterator[str]:
    yield "The works that the [methods](methods.md) and the manual cite."
    listed = sorted(references().items(), key=lambda entry: re.sub(r"\W+", " ", entry[0]).lower())
    yield "\n".join(f"- **{short}.** {full}" for short, full in listed)


def pages() -> dict[Path, str]:
    every = {
        "Reference": reference_sections(),
        "Methods": methods_sections(),
        "Sources": sources_sections(),
    }
    return {
        DOCS / f"{title.lower()}.md": "\n\n".join([f"# {title}", NOTICE, *sections]) + "\n"
        for title, sections in every.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
