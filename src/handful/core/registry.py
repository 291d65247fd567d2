"""Every family, and through it every verb, kind of model and design that can be planned.

The command line, the web page, the manual and the table-driven tests all read this registry.
Entries name their objects as "module:name", so that a call imports only what it uses.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from handful.core.verb import Verb

PACKAGES = (
    "families.describe",
    "families.means",
    "families.screening",
    "families.counts",
    "families.rates",
    "families.correlation",
    "families.agreement",
    "families.diagnosis",
    "families.regression",
    "families.curves",
    "families.survival",
    "families.learning",
    "families.teaching",
    "followups",
)


@dataclass(frozen=True)
class Lazy:
    """A function that is imported when it is first called: Lazy("handful.package.module:name")."""

    name: str

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return resolve_name(self.name)(*arguments, **options)


@dataclass(frozen=True, kw_only=True)
class Family:
    """What a package offers, as `FAMILY` in its `__init__`. Modules are relative to the package."""

    verbs: Mapping[str, str] = field(default_factory=dict)
    """Each verb's module, which holds a function of that name and its `VERB`."""
    models: Mapping[str, str] = field(default_factory=dict)
    """For each `model` of `fit`, its "module:name"."""
    planners: Mapping[str, str] = field(default_factory=dict)
    """For each design of `plan`, its "module:name"."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """The verb that `report` chooses for each shape of formula, such as "numbers ~ groups"."""


@cache
def entries(kind: Literal["verbs", "models", "planners"]) -> dict[str, str]:
    """The names of one kind, in the order of `PACKAGES`, each with the full name of its object."""
    return {
        name: f"handful.{package}.{place}"
        for package in PACKAGES
        for name, place in getattr(import_module(f"handful.{package}").FAMILY, kind).items()
    }


def verb_for(shape: str) -> str:
    families = (import_module(f"handful.{package}").FAMILY for package in PACKAGES)
    return str(next(family.answers[shape] for family in families if shape in family.answers))


def load(kind: Literal["models", "planners"], name: str) -> Any:
    return resolve_name(entries(kind)[name])


def verb(name: str) -> "Verb":
    found: Verb = import_module(entries("verbs")[name]).VERB
    return found


def verbs() -> "list[Verb]":
    """Imports every family, so it is for help and documents rather than for a single call."""
    return [verb(name) for name in entries("verbs")]


def commands() -> "list[Verb]":
    """The verbs that can be asked for in words."""
    return [each for each in verbs() if each.command]
