"""Which rows ended in the event. A code that could be read in two ways is never guessed."""

import re
from collections.abc import Sequence

import numpy as np

from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans, Floats, Integers
from handful.data.events import refuse_rows
from handful.data.labels import Labels, listing
from handful.data.table import Table

_HAPPENED = re.compile(
    r"dead|died|deaths?|deceased|event|fail(ed|ure)?|broke(n)?|relapsed?|recurred|recurrence"
    r"|progressed|progression"
)
_CENSORED = re.compile(r"(right )?censor(ed)?|no event|suspen(ded|sion)")
_NOT_YET = re.compile(r"alive|living|survived|lost( to follow up)?|running|working|intact")
_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
# Under these names 1 means the event in some data sets and its absence in others.
_REVERSIBLE = re.compile(r"\b(cens\w*|cnsr|alive|living|surviv(ed|al|or)|suspended)\b")
EVENT_NAMES = r"\b(status|events?|died|dead|death|failed|failure|cens\w*|cnsr|alive|fustat)\b"
TIME_NAMES = "time|day|week|month|year|hour|minute|cycle|life|duration"
_MAX_CODES = 12


def read_events(column: Labels, stated: object) -> tuple[Booleans, str]:
    """The rows with the event, and what was taken as one: "died = 1".

    `stated` is the option `event_value`: one of the column's values, or a list of them.
    """
    if stated is None:
        chosen = _evident(column)
    else:
        wanted = stated if isinstance(stated, list | tuple) else [stated]
        chosen = [column.levels[column.position(value, "event_value")] for value in wanted]
    meaning = f"= {' or '.join(chosen)}" if chosen else f"other than {column.levels[0]}"
    codes = [column.levels.index(level) for level in chosen]
    return np.isin(column.codes, codes), f"{column.name} {meaning}"


def _evident(column: Labels) -> list[str]:
    """The levels that plainly mean the event."""
    words = {_plain(level): level for level in column.levels}
    if words.keys() <= _YES | _NO and not _REVERSIBLE.search(_plain(column.name)):
        return [level for word, level in words.items() if word in _YES]
    rest = [w for w in words if not (_CENSORED.fullmatch(w) or _NOT_YET.fullmatch(w))]
    if not rest:
        return []
    all_but_censored = len(words) == 2 and any(map(_CENSORED.fullmatch, words))
    if len(rest) == 1 and (_HAPPENED.fullmatch(rest[0]) or all_but_censored):
        return [words[rest[0]]]
    if len(column.levels) > _MAX_CODES:
        raise HandfulError(
            f'`event` is "{column.name}", which has {len(column.levels):,} different values. It '
            "should name the column that says whether the event happened, such as 1 or 0.",
            cell=Cell(column=column.name),
        )
    raise HandfulError(
        f'"{column.name}" holds {listing(column.levels)}, which does not show what the event is. '
        "Give the value that means it happened as `event_value`; other rows count as censored.",
        cell=Cell(column=column.name),
        remedies=tuple(
            Remedy(f'"{level}" means that the event happened', {"event_value": level})
            for level in column.levels
        ),
    )


def _plain(text: str) -> str:
    return re.sub(r"(?<=[a-z])[-_. ]+", " ", re.sub(r"([a-z])([A-Z])", r"\1 \2", text).casefold())


def refuse_unnamed_event(table: Table, used: Sequence[str], stated: object) -> None:
    """With no `event` every time counts as one, so stop if the table suggests otherwise."""
    if stated is not None:
        raise HandfulError("`event_value` is a value of the column `event`. Name that column too.")
    for column in table.columns:
        if column.name in used or len(levels := column.provisional_labels.levels) > 3:
            continue
        words = set(map(_plain, levels))
        coded = words <= {*_YES, *_NO, "2"} and re.search(EVENT_NAMES, _plain(column.name))
        if coded or any(_CENSORED.fullmatch(word) or _HAPPENED.fullmatch(word) for word in words):
            raise HandfulError(
                f'"{column.name}" seems to say which times ended in the event. Name it as `event`; '
                "without that, censored times would count as events.",
                cell=Cell(column=column.name),
                remedies=(Remedy(f'"{column.name}" marks the event', {"event": column.name}),),
            )


def check_times(name: str, times: Floats, rows: Integers, positive: bool = False) -> None:
    if positive:
        advice = "This model takes logarithms, so each must be above 0"
        refuse_rows(times <= 0, name, times, rows, advice)
    refuse_rows(times < 0, name, times, rows, "A time to an event cannot be negative")
