"""`Correlations`: how many pairs pass, and the strongest of them."""

from handful.families.correlation.matrix.result import Correlations
from handful.families.correlation.wording import figures
from handful.render import apa, procedure
from handful.render.prose import cite
from handful.render.results import wording as generic

_MAX_LISTED = 5


def sentence(found: Correlations) -> str:
    ranked = sorted(found, key=lambda name: found[name].pvalue or 2)
    passing, first = len(found.discoveries), found.answered[0]
    named = [name for name in ranked[: min(passing or 1, _MAX_LISTED)] if found[name].pvalue]
    listed = "; ".join(
        f"{name}, {figures(found[name])}, {apa.size(found[name].n, 'n')}" for name in named
    )
    lead = ": " if passing else "; the strongest evidence was for "
    rule = f"after adjustment by {found.rule.title}" if found.rule.title else "without adjustment"
    return (
        f"Of {len(found):,} {apa.lowered(found.title)}, {passing or 'none'} passed the "
        f"{apa.level(found.options.alpha)} level {rule}{lead if listed else ''}{listed}"
        f"{apa.and_more(passing - _MAX_LISTED)}{apa.aside(first, 0)}."
    )


def methods(found: Correlations) -> str:
    rule, first = found.rule, found.answered[0]
    how = f"by {rule.title}{cite(rule.sources[:1])}"
    gaps = any(row.dropped for row in found.rows)
    return procedure.extended(
        f"We estimated {apa.the(first.quantity or '')} for each pair of "
        f"{apa.series(found.variables)}. {generic.methods(found, exclusions=False)}",
        "Each pair used the rows that had its values (pairwise deletion)." if gaps else "",
        f"The {procedure.P} values, but not the intervals, were adjusted {how}."
        if rule.title
        else "Nothing was adjusted for the number of pairs.",
    )
