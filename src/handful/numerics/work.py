"""Share independent pieces of work among threads, or hand them to the user's executor."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

from handful.numerics.progress import track

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")


def cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def split(numbers: range, size: int) -> list[range]:
    """Pieces of this size, or of one."""
    size = max(size, 1)
    return [numbers[first : first + size] for first in range(0, len(numbers), size)]


def run_pieces(
    function: Callable[[Piece], Outcome],
    pieces: Sequence[Piece],
    label: str,
    *,
    threads: bool = True,
    executor: Executor | None = None,
) -> list[Outcome]:
    """Apply `function` to each piece and return the outcomes in order.

    Ctrl-C is noticed between pieces, so each should take well under a second. Pass
    `threads=False` for work that holds the GIL or is too small to repay starting threads.
    """
    if executor is not None:
        return _gather(executor, function, pieces, label)
    workers = min(cores(), len(pieces)) if threads else 1
    if workers <= 1:
        return [function(piece) for piece in track(pieces, label, len(pieces))]

    # A pool per call, because a lasting one would be dead in a forked child.
    with ThreadPoolExecutor(workers) as pool:
        return _gather(pool, function, pieces, label)


def _gather(
    executor: Executor, function: Callable[[Piece], Outcome], pieces: Sequence[Piece], label: str
) -> list[Outcome]:
    futures = []
    try:
        for piece in pieces:
            futures.append(executor.submit(function, piece))
        return [future.result() for future in track(futures, label, len(futures))]
    except BaseException:
        for future in futures:
            future.cancel()
        raise
