"""Calling a user's function on many resamples, and saying where and why it went wrong."""

import inspect
import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats, Integers
from handful.numerics.work import run_pieces, split
from handful.resampling.statistic_sources import Resamplable

Function: TypeAlias = Callable[..., Any]

VALUES_PER_BATCH = 60_000

_AS_GIVEN = "the data as given"
_CALLS_PER_PIECE = 500
_MAX_PIECES_FOR_EXECUTOR = 64


@dataclass(frozen=True)
class Statistic:
    """A function, with the data that it measures."""

    function: Function
    source: Resamplable

    @cached_property
    def wants_axis(self) -> bool:
        return takes_axis(self.function)

    @cached_property
    def batched(self) -> bool:
        """Whether one call measures many resamples."""
        return self.wants_axis and self.source.stacks

    def observed(self) -> float:
        """The statistic on the data as they are."""
        rows = self.source.given[None]
        value = float(self._one_by_one(rows, _AS_GIVEN, None)[0])
        if not math.isfinite(value):
            raise self._fault(f"returned {value}", _AS_GIVEN, rows[0])
        return value

    def values(self, rows: Integers, noun: str, first: int | None) -> Floats:
        """The statistic for each line of row numbers, called `noun` `first` + 1 and so on."""
        if not self.batched:
            return self._one_by_one(rows, noun, first)
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self.function(*self.source.batch(rows), axis=self.source.axis))
        except Exception as error:
            self._one_by_one(rows, noun, first)  # if one resample is to blame, this names it
            raise self._batch_fault(_raised(error), len(rows)) from error
        if values.shape != (len(rows),) or values.dtype.kind not in "fiub":
            raise self._batch_fault(f"returned {_described(values)}", len(rows))
        values = values.astype(np.float64, copy=False)
        if first == 0 and not self._agrees_singly(rows, values):
            raise self._batch_fault("gave other values than it gives for each alone", len(rows))
        return values

    def _agrees_singly(self, rows: Integers, values: Floats) -> bool:
        """A spot check, since an `axis` forgotten in one place gives plausible wrong numbers."""
        lines = [0, len(rows) // 2, len(rows) - 1, int(values.argmin()), int(values.argmax())]
        alone, together = self._one_by_one(rows[lines], "a resample", None), values[lines]
        if (alone == together).all():
            return True
        noise = 1e-6 * abs(together[np.isfinite(together)]).max(initial=1e-6)
        return np.allclose(alone, together, rtol=1e-6, atol=noise, equal_nan=True)

    def _batch_fault(self, fault: str, count: int) -> HandfulError:
        return HandfulError(
            f"Your function takes `axis`, so it was given {count:,} resamples at once with "
            f"axis={self.source.axis}, and it {fault}. It must return a number for each: pass "
            "`axis` on to every sum, mean or the like inside it, or remove that parameter."
        )

    def refuse(self, value: float, noun: str, number: int, rows: Integers) -> HandfulError:
        """The error for a resample on which the function gave no usable number."""
        return self._fault(f"returned {value}", _place(noun, number, 0), rows)

    @property
    def per_piece(self) -> int:
        """How many resamples to handle at a time."""
        fitting = max(1, VALUES_PER_BATCH // len(self.source.given))
        return fitting if self.batched else min(fitting, _CALLS_PER_PIECE)

    def _one_by_one(self, rows: Integers, noun: str, first: int | None) -> Floats:
        function = partial(self.function, axis=0) if self.wants_axis else self.function
        found: list[Any] = []
        try:
            with np.errstate(all="ignore"):
                found.extend(map(function, *self.source.each(rows)))
        except Exception as error:
            place = _place(noun, first, len(found))
            raise self._fault(_raised(error), place, rows[len(found)]) from error
        if set(map(type, found)) <= {float, np.float64, int, np.int64}:
            return np.array(found, dtype=np.float64)
        numbers = [_number(value) for value in found]
        if None in numbers:
            line = numbers.index(None)
            fault = f"returned {_described(found[line])}"
            raise self._fault(fault, _place(noun, first, line), rows[line])
        return np.array(numbers, dtype=np.float64)

    def _fault(self, fault: str, place: str, rows: Integers) -> HandfulError:
        demand = "." if place == _AS_GIVEN else ", even when values are repeated or permuted."
        return HandfulError(
            f"Your function {fault} on {place} ({self.source.show(rows)}). "
            f"It must return one finite number{demand}"
        )


def _difference(function: Function, x: Floats, y: Floats) -> Any:
    return function(x) - function(y)


def _batched_difference(function: Function, x: Floats, y: Floats, axis: int) -> Any:
    return function(x, axis=axis) - function(y, axis=axis)


def of_two_samples(function: Function) -> Function:
    """The function itself if it takes two samples, otherwise its value for x minus that for y."""
    if not takes_one_sample(function):
        return function
    return partial(_batched_difference if takes_axis(function) else _difference, function)


def takes_axis(function: Function) -> bool:
    found = _parameters(function).get("axis")
    return found is not None and found.kind in (found.POSITIONAL_OR_KEYWORD, found.KEYWORD_ONLY)


def takes_one_sample(function: Function) -> bool:
    others = [found for name, found in _parameters(function).items() if name != "axis"]
    if others and others[0].kind is others[0].VAR_POSITIONAL:
        return False
    positional = [found for found in others if found.kind <= found.POSITIONAL_OR_KEYWORD]
    return sum(found.default is found.empty for found in positional) < 2


def takes_samples(function: Function, count: int) -> bool:
    """Whether the function can be called with this many samples, two or more."""
    keywords = {"axis": 0} if takes_axis(function) else {}
    try:
        inspect.signature(function).bind(*range(count), **keywords)
    except (TypeError, ValueError):
        return False
    return not takes_one_sample(function)


def name_of(function: Function) -> str:
    """What to call the statistic in a result."""
    name = getattr(getattr(function, "func", function), "__name__", "")
    return name if name.isidentifier() else "statistic"


def over_pieces(
    work: Callable[[range], Floats], numbers: range, size: int, executor: Executor | None = None
) -> Floats:
    """Run `work` on these draw numbers, `size` at a time, and join the outcomes."""
    pieces = split(numbers, size)
    if executor is None:
        # Not in threads: a user's function may not be safe there, and seldom releases the GIL.
        return np.concatenate(run_pieces(work, pieces, "Resampling", threads=False), axis=-1)
    if not hasattr(executor, "submit"):
        raise HandfulError(f"`executor` must be a concurrent.futures.Executor, not {executor!r}.")
    bundles = split(numbers, len(pieces[0]) * math.ceil(len(pieces) / _MAX_PIECES_FOR_EXECUTOR))
    try:
        task = partial(_bundle, work, size)
        outcomes = run_pieces(task, bundles, "Resampling", executor=executor)
    except Exception as error:
        # Each Python version words the failure, and types it, in its own way.
        unsent = any(words in repr(error).lower() for words in ("pickl", "local object"))
        if isinstance(error, HandfulError) or not unsent:
            raise
        raise HandfulError(
            f"The executor could not send your function to its workers ({error}). Define it with "
            "`def` at the top level of a module, not as a lambda or inside another function."
        ) from error
    return np.concatenate(outcomes, axis=-1)


def _bundle(work: Callable[[range], Floats], size: int, numbers: range) -> Floats:
    """Several pieces as one task, since sending a task elsewhere takes time."""
    return np.concatenate([work(piece) for piece in split(numbers, size)], axis=-1)


def _parameters(function: Function) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # some built-in functions do not say
        return {}


def _number(value: Any) -> float | None:
    if isinstance(value, str | bytes):
        return None
    try:
        array = np.asarray(value)
        if array.size == 1 and array.dtype.kind in "fiubO":
            return math.nan if np.ma.is_masked(value) else float(array.item())
    except (TypeError, ValueError, OverflowError):
        pass
    return None


def _place(noun: str, first: int | None, line: int) -> str:
    return noun if first is None else f"{noun} {first + line + 1:,}"


def _raised(error: Exception) -> str:
    return f'raised {type(error).__name__} ("{str(error)[:200]}")'


def _described(value: Any) -> str:
    shape = getattr(value, "shape", None)
    if shape == () and np.asarray(value).dtype.kind in "fiub":
        return "one number"
    return f"an array of shape {shape}" if shape else f"{value!r:.80}"
