"""One analysis as plain values, whether it came from a command or a form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Request:
    verb: str
    words: Sequence[str] = ()
    """A formula, names of columns, or typed values. Without `data`, the first may name a file."""
    data: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """The verb's keyword options."""
    queries: Mapping[str, Any] = field(default_factory=dict)
    """What to ask of the result, such as a model's `anova`: the options of `Verb.queries`."""
    follow_ups: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The verbs to run on the result, each with its options."""
