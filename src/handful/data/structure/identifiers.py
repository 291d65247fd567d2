"""Which columns name subjects or rows, rather than measure them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from handful.core.types import Floats
from handful.data.column import Column
from handful.data.labels import listing

_SUBJECTS = (
    "subject|subj|patient|participant|volunteer|respondent|individual|donor|mouse|rat|chick|worker"
    "|proband|teilnehmer|maus|ratte|sujet|souris|sujeto|paciente|participante|paziente|soggetto"
)
# These may also head a kind or a number of things, as "animal" and "tree" do.
_MAYBE_SUBJECTS = (
    "person|student|pupil|child|infant|athlete|player|animal|dog|cat|pig|cow|sheep|horse|rabbit"
    "|monkey|bird|fish|plant|tree|pair|case|name"
)
_SUFFIX = "id|no|nr|num|number|code|name|#"
_SUBJECT = re.compile(
    rf"(?P<sure>id|pid|mrn|usubjid|ear ?tag|({_SUBJECTS})( ?({_SUFFIX}))?|id ({_SUBJECTS})"
    rf"|({_MAYBE_SUBJECTS}) ?(id|no|nr|#)|(pat|pt|sub|study|user|record|sample|specimen) ?id)"
    rf"|({_MAYBE_SUBJECTS})( ?({_SUFFIX}))?"
)
_ROW = re.compile(
    rf".* id|(row|sample|unit|rep|replicate|obs)( ?({_SUFFIX}))?|rownames|unnamed: \d+"
)
_MAYBE_ROW = re.compile(r"no|nr|number|index|#|column 1|")  # NO is also a gas
_UNNAMED = re.compile(r"unnamed|column", re.I)
_SCHOOL_SUBJECTS = re.compile(r"math|english|science|history|biolog|physic|chemi|reading", re.I)
_NUMBERED = re.compile(r"([^\W\d_]*)[ _#-]?\d+")
_MIN_NUMBERED = 10  # rows, before 1, 2, 3, ... under any name is taken to be their numbering


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """In lower case, with a space between words: "MouseID" and "mouse_id" give "mouse id"."""
    return re.sub(r"[\s_.-]+", " ", re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", name)).strip().casefold()


def is_subject_name(name: str) -> bool:
    return bool(_SUBJECT.fullmatch(plain_name(name))) or plain_name(name).endswith(" id")


def has_id_name(name: str) -> bool:
    if name[-1:].isdigit() and not _UNNAMED.search(name):  # as thousands of genes do
        return False
    return any(pattern.fullmatch(plain_name(name)) for pattern in (_SUBJECT, _ROW, _MAYBE_ROW))


def is_id(column: Column, *, by_values: bool = False) -> bool:
    """Whether a column of numbers only names the rows, so that "." does not stand for it.

    With `by_values`, 1, 2, 3, ... is an id under any name.
    """
    named = has_id_name(column.name)
    if not (named or by_values) or column.kind != "number":
        return False
    values = column.provisional_numbers[~np.isnan(column.provisional_numbers)]
    if not named:
        return len(values) >= _MIN_NUMBERED and values[0] in (0, 1) and is_numbering(values, False)
    name, distinct = plain_name(column.name), np.unique(values)
    if _MAYBE_ROW.fullmatch(name):
        return is_numbering(values)
    # With two values among many rows, "patient" or "case" is a yes or a no.
    if (values % 1).any() or len(distinct) <= min(2, len(values) - 1):
        return False
    # Beside "control", a column headed "patient" or "mouse" may hold that group's measurements.
    in_doubt = _SUBJECT.fullmatch(name) and not name.endswith(("id", "no", "nr", "number", "#"))
    return not in_doubt or is_sequence(values)


def is_sequence(values: Floats) -> bool:
    """Whether whole numbers rise down the rows, or leave no gaps."""
    return bool((np.diff(values) >= 0).all() or (np.diff(np.unique(values)) == 1).all())


def id_note(names: Sequence[str]) -> tuple[str, ...]:
    note = (
        f"Left out {listing(names)}, as only naming the rows. To use a column of numbers that "
        "was measured, write its name in the formula."
    )
    return (note,) if names else ()


def is_numbering(values: Floats, restarts: bool = True) -> bool:
    """Whether the values count up in ones, perhaps starting afresh in each group."""
    if not restarts:
        return bool((np.diff(values) == 1).all())
    distinct = np.unique(values)
    return len(distinct) > 2 and distinct[0] in (0, 1) and bool((np.diff(distinct) == 1).all())


def names_subjects(column: Column) -> bool:
    """Whether the column says whose each row is. Where its name leaves doubt, its values decide."""
    found = _SUBJECT.fullmatch(plain_name(column.name))
    if not found or column.kind == "time":
        return False
    levels = column.provisional_labels.levels
    numeric = all(level.lstrip("-").replace(".", "", 1).isdecimal() for level in levels)
    if len(levels) < 3 or (numeric and not all(level.isdecimal() for level in levels)):
        return False
    if found["sure"]:
        return not any(map(_SCHOOL_SUBJECTS.match, levels[:50]))
    sizes = column.provisional_labels.sizes
    coded = "0" not in levels and all(any(map(str.isdigit, level)) for level in levels)
    is_name = plain_name(column.name) in ("name", "person", "student", "pupil", "athlete", "player")
    even = 1 < np.median(sizes) >= sizes.max() / 2  # two namesakes are no design
    return (coded or (is_name and not numeric)) and bool(even)


def numbers_units(column: Column) -> bool:
    """Whether, under any name, it reads as m1, m1, m2, m2, ...: codes with about as many rows each.

    Four or five bare numbers are more often the points of a scale.
    """
    sizes = Counter(column.written)
    usual, alike = Counter(sizes.values()).most_common(1)[0]
    if usual < 2 or 3 * alike < 2 * len(sizes) or column.kind == "time":
        return False
    found = [_NUMBERED.fullmatch(level) for level in column.provisional_labels.levels]
    return all(found) and len(found) >= (4 if all(each and each[1] for each in found) else 6)
