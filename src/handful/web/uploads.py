"""The files and pasted cells that tabs have sent. They stay in memory, and never change."""

import secrets
import threading
from pathlib import Path
from typing import NamedTuple

from handful.core.errors import HandfulError
from handful.core.form import Example
from handful.core.registry import commands
from handful.core.verb import Verb

MAX_HELD_BYTES = 400_000_000
EXAMPLE, FIRST = "example:", "first"

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the examples, and a checkout has them beside the source.
_EXAMPLE_FOLDERS = (_PACKAGE / "examples", _PACKAGE.parent.parent / "examples")


class Upload(NamedTuple):
    name: str
    """Empty for pasted cells."""
    content: bytes


class Uploads:
    """Each is known only to the tab that holds its random token."""

    def __init__(self, first: Upload | None = None) -> None:
        self.first = first
        self._held: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def add(self, upload: Upload) -> str:
        token = secrets.token_urlsafe(24)
        with self._lock:
            self._held[token] = upload
            while sum(len(each.content) for each in self._held.values()) > MAX_HELD_BYTES:
                del self._held[max(self._held, key=lambda old: self._dispensable(old, token))]
        return token

    def get(self, token: str) -> Upload:
        if token == FIRST and self.first:
            return self.first
        if token in self._held:
            return self._held[token]
        for _, example, path in examples():
            if token == EXAMPLE + example.file:
                return Upload(example.file, path.read_bytes())
        raise HandfulError("The program no longer holds these data. Paste or open them again.")

    def _dispensable(self, token: str, newest: str) -> tuple[bool, int]:
        """The largest goes first, so that pasted cells outlast files, which can be reopened."""
        return token != newest, len(self._held[token].content)


def examples() -> list[tuple[Verb, Example, Path]]:
    return [
        (verb, example, path)
        for verb in commands()
        for example in (verb.form.examples if verb.form else ())
        for path in [f / example.file for f in _EXAMPLE_FOLDERS if (f / example.file).is_file()][:1]
    ]
