"""`Results`: each in turn if they are few, and otherwise the first of them."""

from collections.abc import Sequence

from handful.core.results import Results
from handful.render import apa, procedure
from handful.render.prose import cite
from handful.render.result.wording import figures


def sentence(results: Results) -> str:
    if not len(results):
        return "There were no results."
    first = results.at(0)
    sizes = {results.at(place).n for place in range(min(len(results), apa.MAX_LISTED))}
    size = apa.size(first.n) if len(sizes) == 1 else ""
    subject = apa.bracket(apa.lowered(results.title))
    how = apa.bracket(size, apa.hypothesis(first, 0)) if subject else apa.aside(first, 0, size)
    return f"The estimates{subject} were: {listing(results)}{how}."


def listing(results: Results, names: Sequence[str] = (), kind: str = "") -> str:
    def told(name: str) -> str:
        row = results[name]
        return (
            f"{name}, {figures(row, kind) or 'not determined'}{apa.bracket(row.conclusion or '')}"
        )

    names = names or results.names
    return apa.first_few(map(told, names), len(names))


def pairs_listing(pairs: Results) -> str:
    """Comparisons whose intervals, like their p-values, allow for their number."""
    adjusted = any(pair.adjustment not in (None, "none") for pair in pairs.values())
    return listing(pairs, kind="simultaneous " if adjusted else "")


def methods(results: Results, exclusions: bool = True) -> str:
    rows = results.rows or ([results.at(0)] if len(results) else [])
    titles = dict.fromkeys(row.method_title for row in rows if row.method_title)
    sources = [source for row in rows for source in row.sources]
    return procedure.paragraph(
        f"We used {apa.series(map(apa.the, titles))}{cite(sources)}." if titles else "",
        procedure.distinct(step for row in rows for step in row.procedure),
        procedure.distinct(procedure.assumptions(row.assumes) for row in rows),
        procedure.of_several(dict(zip(results.names, rows, strict=False))),
        procedure.left_out(max((row.dropped for row in rows), default=0)) if exclusions else "",
    )
