"""The questions on offer, with those that the columns point to first."""

from typing import NamedTuple

from handful.core import registry
from handful.core.registry import commands
from handful.core.verb import Verb
from handful.web.questions import FilledForm, shapes_of, uses_data
from handful.web.sheet import Sheet
from handful.web.state import State
from handful.web.wording import title_of

SUGGESTED, FITTING = "Suggested by your columns", "Also possible"
WITHOUT_DATA, OTHER_DATA = "Without data", "With data of another kind"


class Card(NamedTuple):
    verb: str
    title: str
    about: str
    columns: str
    """Those that it would start with."""


def gallery(sheet: Sheet) -> dict[str, list[Card]]:
    groups: dict[str, list[Card]] = {SUGGESTED: [], FITTING: [], WITHOUT_DATA: [], OTHER_DATA: []}
    for verb in commands():
        if verb.form is not None:
            form = FilledForm(verb, State(), sheet.suggestions)
            group = _group(form, sheet)
            columns = _columns(form) if group in (SUGGESTED, FITTING) else ""
            is_named = group == SUGGESTED and sheet.suggestions.are_named_for(form.shape)
            card = Card(verb.name, title_of(verb), _about(verb), columns)
            groups[group].insert(0 if is_named else len(groups[group]), card)
    groups[WITHOUT_DATA].reverse()  # the registry ends with planning, which most come for
    if sheet.table is None:
        groups["Once you have added data"] = groups.pop(OTHER_DATA)
    return {title: cards for title, cards in groups.items() if cards}


def _group(form: FilledForm, sheet: Sheet) -> str:
    if not uses_data(shapes_of(form.verb)[0]):
        return WITHOUT_DATA
    if sheet.table is None:
        return OTHER_DATA if uses_data(form.shape) else WITHOUT_DATA
    if not sheet.suggestions.fits(form.shape):
        return OTHER_DATA
    return SUGGESTED if _is_likely(form, sheet) else FITTING


def _is_likely(form: FilledForm, sheet: Sheet) -> bool:
    """Its columns have telling names, or it is the usual verb for columns of these types."""
    columns, shape = sheet.suggestions, form.shape
    if columns.are_named_for(shape):
        return True
    if not shape.formula and shape.words[0].fewest > 1:
        return columns.are_alike(form.chosen_columns())
    return registry.verb_for(columns.likeliest_shape()) == form.verb.name


def _about(verb: Verb) -> str:
    """The docstring's question, without what follows it for programmers."""
    return (verb.form and verb.form.about) or "".join(verb.signature.summary.partition("?")[:2])


def _columns(form: FilledForm) -> str:
    asked = zip(form.shape.words, form.words, strict=True)
    return " by ".join(", ".join(c.texts[:20]) for ask, c in asked if ask.holds and c.texts)
