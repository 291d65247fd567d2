"""Work off the server's thread: it reports its progress, and stops when it is no longer wanted."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeAlias

from handful.core.paths import without_paths
from handful.numerics.progress import reporting_to

Message: TypeAlias = dict[str, Any]

FAULT = "This could not be worked out, because of a fault in handful. Your data are safe."
_PROGRESS_INTERVAL = 0.2  # seconds


class Cancelled(BaseException):
    """Not an Exception, lest a method that tolerates failed resamples swallow it."""


class Job(threading.Thread):
    """Passes on each message that `work` yields, until it ends or is cancelled."""

    running: ClassVar[set["Job"]] = set()
    last_ended: ClassVar[float] = 0.0

    def __init__(self, work: Iterator[Message], send: Callable[[Message], None]) -> None:
        super().__init__(daemon=True)  # so that Ctrl+C never waits for it
        self._work, self._send = work, send
        self._cancelled = threading.Event()
        self._reported = time.monotonic()

    def cancel(self) -> None:
        self._cancelled.set()

    def run(self) -> None:
        self.running.add(self)
        try:
            with without_paths(), reporting_to(self._show, self._stop_if_cancelled):
                for message in self._work:
                    self._stop_if_cancelled()
                    self._send(message)
        except Cancelled:
            pass
        except Exception:
            logging.getLogger("handful").exception("The page met a fault.")
            self._send({"alert": FAULT, "failed": True})
        finally:
            Job.last_ended = time.monotonic()
            self.running.discard(self)

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def _show(self, task: str, done: int, total: int) -> None:
        if time.monotonic() - self._reported > _PROGRESS_INTERVAL:
            self._reported = time.monotonic()
            self._send({"progress": done / total})
