"""An `Anova`: the test of each term."""

from handful.models.model import Anova
from handful.render import apa
from handful.render.results import wording as results

_ADJUSTED_FOR = {
    1: "the terms before it",
    2: "all terms that do not contain it",
    3: "all other terms",
}


def sentence(table: Anova) -> str:
    if not len(table):
        return "The model has no terms to test."
    first = table.at(0)
    each = (f"{name}, {apa.term_test(term) or 'no test'}" for name, term in table.items())
    how = apa.bracket(apa.size(first.n), apa.lowered(first.method_title))
    listed = apa.first_few(each, len(table))
    return f"Type {'I' * table.order} tests of the model's terms{how} gave: {listed}."


def methods(table: Anova) -> str:
    others, order = _ADJUSTED_FOR[table.order], "I" * table.order
    adjusted = f"Each term was tested allowing for {others} (type {order})."
    return f"{adjusted} {results.methods(table)}"
