"""Load and compile, while the user is still looking for their data, what answers will need."""

import time

from handful.core.paths import without_paths
from handful.web.jobs import Job
from handful.web.state import State
from handful.web.tab import Tab, example_entries
from handful.web.uploads import Uploads, examples

_PAUSE, _QUIET = 0.1, 1.0  # seconds


def warm_up(uploads: Uploads) -> None:
    """Answer every example; then cross-check each, which runs the kernels of its other methods."""
    time.sleep(_PAUSE)
    _give_way()
    tab = Tab(uploads)
    for checked in (False, True):
        for verb, example, _ in examples():
            state = State(example_entries(verb, example), step="answer")
            if checked and "cross_check" in verb.follow_ups:
                state[f"{verb.name}.check.cross_check"] = "true"
            with without_paths():
                for _ in tab.respond(state):
                    _give_way()


def _give_way() -> None:
    """One change is soon followed by another, which should not have to share the interpreter."""
    while Job.running or time.monotonic() - Job.last_ended < _QUIET:
        time.sleep(_PAUSE)
