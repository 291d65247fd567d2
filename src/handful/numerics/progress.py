"""Long work reports its progress here; the command line listens, the library stays silent."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
Listener: TypeAlias = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


@contextmanager
def reporting_to(
    show: Listener | None, at_each_step: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Within the block, call `show(label, done, total)` as the outermost task advances.

    Inner tasks come and go too fast to read, but `at_each_step` may stop them by raising.
    """
    outermost = None

    def listener(label: str, done: int, total: int) -> None:
        nonlocal outermost
        if outermost in (None, label):
            outermost = label if done < total else None
        if done < total:  # the end is also reported while a generator is being closed
            at_each_step()
            if show and label == outermost:
                show(label, done, total)

    token = _listener.set(show and listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield the items, reporting each as a step of the task called `label`."""
    listener = _listener.get()
    if listener is None:
        yield from items
        return
    try:
        for done, item in enumerate(items):
            listener(label, min(done, total - 1), total)
            yield item
    finally:
        listener(label, total, total)
