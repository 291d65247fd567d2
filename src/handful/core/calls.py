"""The call that gave a result, kept so that a report can say how to repeat it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from handful.core.display import Displayable

Function = TypeVar("Function", bound=Callable[..., Any])

_MAX_VALUES = 200
_PLAIN = frozenset({str, int, float, bool, type(None)})


class WrittenOut:
    """Marks a small, frozen class whose repr is the code that makes it."""


class Name(NamedTuple):
    """Stands for an argument that cannot be written out, such as a frame or a function."""

    text: str

    def __repr__(self) -> str:
        return self.text


class Call(NamedTuple):
    """Holds copies of small arguments and none of the large, so a result stays light."""

    verb: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    is_method: bool

    def __repr__(self) -> str:
        words = [*map(repr, self.arguments), *(f"{k}={v!r}" for k, v in self.options.items())]
        owner = words.pop(0) if self.is_method else "hf"
        return f"{owner}.{self.verb}({', '.join(words)})"

    def leaves(self) -> Iterator[Any]:
        """Every argument, with those of the calls within it."""
        for value in (*self.arguments, *self.options.values()):
            yield from value.leaves() if isinstance(value, Call) else [value]


def recorded(verb: Function) -> Function:
    """Have the results of a verb, or of a result's method, remember their call."""
    is_method = "." in verb.__qualname__

    @wraps(verb)
    def recording(*arguments: Any, **options: Any) -> Any:
        result = verb(*arguments, **options)
        record(result, verb.__name__, arguments, options, is_method)
        return result

    return cast(Function, recording)


def record(
    result: Any,
    verb: str,
    arguments: Sequence[Any],
    options: Mapping[str, Any],
    is_method: bool = False,
) -> None:
    if isinstance(result, Displayable):
        given = [_kept(value, f"x{place}") for place, value in enumerate(arguments, 1)]
        named = {name: _kept(value, name) for name, value in options.items()}
        if (
            isinstance(named.get("rng"), Name)
            and (seed := getattr(result, "seed", None)) is not None
        ):
            named["rng"] = seed
        vars(result)["_call"] = Call(verb, tuple(given), named, is_method)


def call_of(result: object) -> Call | None:
    """None for a part of a result, such as one coefficient."""
    return vars(result).get("_call") if isinstance(result, Displayable) else None


def files_read(results: Iterable[object]) -> list[str]:
    """Every word in these results' calls, since any might name a file of data."""
    calls = filter(None, map(call_of, results))
    return [leaf for call in calls for leaf in call.leaves() if isinstance(leaf, str)]


def _kept(value: Any, name: str) -> Any:
    if type(value) in _PLAIN or isinstance(value, WrittenOut):
        return value
    if isinstance(value, np.ndarray | np.generic) and not np.ma.isMaskedArray(value):
        small = value.size <= _MAX_VALUES and value.dtype.kind in "biufU"
        return value.tolist() if small else Name(name)
    if type(value) in (list, tuple, range, dict) and len(value) <= _MAX_VALUES:
        keyed = isinstance(value, dict)
        if not keyed and _PLAIN.issuperset(map(type, value)):
            return list(value)
        items = [_kept(item, name) for item in (value.values() if keyed else value)]
        if not any(isinstance(item, Name) for item in items):
            return dict(zip(map(str, value), items, strict=True)) if keyed else items
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if callable(value):
        own = getattr(value, "__name__", "")
        return Name(own if own.isidentifier() else "function")
    return call_of(value) or Name(name)
