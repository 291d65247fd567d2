"""`Correlations`: the matrix, then each pair from the strongest evidence down."""

from handful.core.design import Columns
from handful.core.question import design_of
from handful.families.correlation.design import Points
from handful.families.correlation.matrix.result import Correlations
from handful.render import apa, numbers, opinions
from handful.render.blocks import Facts, Grid, Heading, Layout, Notes, Paragraph, row_limit
from handful.render.result.layout import computation_text, null_text
from handful.render.results.layout import results_grid

_MAX_VARIABLES = 10


def layout(found: Correlations) -> Layout:
    first, rule = found.answered[0], found.rule.title
    how = f"by {rule}" if rule else "with no allowance for their number"
    passing = (
        f"{len(found.discoveries):,} of {len(found):,} pairs, "
        f"at {numbers.percent(found.options.alpha)} {how}{null_text(first)}"
    )
    computed = "; ".join(dict.fromkeys(computation_text(r, accuracy=False) for r in found.answered))
    return [
        Heading(f"{found.title}: {first.method_title}"),
        Facts([("Discoveries", passing)]),
        _second_opinion(found),
        _matrix(found),
        _pairs(found),
        Facts([("Computed", computed), ("Assumes", first.assumes)]),
        Notes((*found.notes, *opinions.notes(found.second_opinion))),
    ]


def _second_opinion(found: Correlations) -> Paragraph:
    others = {name: opinion.result for name, opinion in found.second_opinion.items()}
    if not others:
        return Paragraph("")
    passing = [n for n, row in others.items() if (row.adjusted_pvalue or 1) <= found.options.alpha]
    same = ", the same" if passing and passing == found.discoveries else ""
    first = next(iter(others.values()))
    named = "" if first.measure == found.answered[0].measure else f"{first.quantity}, "
    title = named + apa.lowered(first.method_title)
    return Paragraph(f"Second opinion ({title}): {len(passing):,} of {len(found):,}{same}", False)


def _matrix(found: Correlations) -> Grid:
    """The lower triangle, with columns numbered as journals do."""
    names, cells, first = found.variables, found.square("estimate").tolist(), found.answered[0]
    if len(names) > row_limit(_MAX_VARIABLES):
        return Grid([], [])

    def shown(value: float) -> str:
        if value != value:
            return ""
        return numbers.number(value) if first.measure == "covariance" else numbers.fixed(value, 3)

    columns = range(len(names) - 1)
    rows = [
        [f"{row + 1}. {name}", *(shown(cells[row][at]) if at < row else "" for at in columns)]
        for row, name in enumerate(names)
    ]
    return Grid(["", *(str(at + 1) for at in columns)], rows, first.quantity or "")


def _pairs(found: Correlations) -> Grid:
    ranked = sorted(range(len(found)), key=lambda place: found.rows[place].pvalue or 2)
    unadjusted = "; intervals are not adjusted" if found.options.confidence_level else ""
    sizes = (numbers.count(found.rows[place].n or 0) for place in ranked)
    return results_grid(found, f"Each pair{unadjusted}", order=ranked).with_columns({"n": sizes}, 1)


def data(found: Correlations) -> Columns:
    """Each case that some pair uses, with a blank for a value that none does."""
    cells: dict[str, dict[object, object]] = {}
    for row in found.rows:
        (noun, cases), *columns = design_of(row, Points).records().items()
        for name, values in columns:
            cells.setdefault(name, {}).update(zip(cases, values, strict=True))
    every = sorted({case for column in cells.values() for case in column})  # type: ignore[type-var]
    return {noun: every} | {name: [*map(own.get, every)] for name, own in cells.items()}
