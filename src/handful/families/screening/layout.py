"""A `Screening`: how many outcomes pass, the strongest of them, and how they were tested."""

from collections.abc import Sequence

from handful.families.screening.adjusting import RULES
from handful.families.screening.result import Screening
from handful.render import apa, numbers, opinions
from handful.render.blocks import Facts, Grid, Heading, Layout, Notes, Paragraph, Workings, grid_of
from handful.render.result.layout import computation_text, detail_facts, null_text
from handful.render.results.layout import results_grid

_MAX_ROWS = 20
_GUARANTEES = {
    "fdr": "with the false discovery rate held to {level} (Benjamini-Hochberg)",
    "none": "at {level}, with no allowance for their number",
}
_FAMILYWISE = "with the chance of any false claim held to {level} by {rule}"


def layout(screening: Screening) -> Layout:
    shared = screening.template
    guarantee = _GUARANTEES.get(screening.adjust, _FAMILYWISE).format(
        level=numbers.percent(screening.alpha), rule=RULES[screening.adjust].title
    )
    each = "; intervals are not adjusted" if "low" in screening.columns else ""
    facts = [
        ("Discoveries", f"{len(screening.discoveries):,} of {len(screening):,}, {guarantee}"),
        (
            "Estimate",
            f"{str(shared.quantity).lower()} ({shared.direction}){null_text(shared)}{each}",
        ),
    ]
    return [
        Heading(f"{screening.title}: {shared.method_title}"),
        Facts(facts),
        _second_opinion(screening),
        _outcomes(screening),
        *(grid_of(columns, name=name) for name, columns in screening.tables.items()),
        Workings([Facts(detail_facts(shared))]),
        Facts([("Computed", computation_text(shared)), ("Assumes", shared.assumes)]),
        Notes((*screening.notes, *opinions.notes(opinions.of(screening.second_opinion)))),
    ]


def _outcomes(screening: Screening) -> Grid:
    """The strongest, with each group's events, or among several groups their means."""
    order, design = screening.ranking(), screening.design
    grid = results_grid(screening, order=order.tolist(), limit=_MAX_ROWS)
    if not design.events and not design.others:
        return grid
    shown = order[: len(grid.rows)]
    rows = zip(*(values[shown].tolist() for values in design.summaries.values()), strict=True)
    cells = map(_events if design.events else numbers.column, rows)
    names = design.labels if design.events else design.summaries
    return grid.with_columns(dict(zip(names, zip(*cells, strict=True), strict=True)), 1)


def _events(row: Sequence[int]) -> list[str]:
    return [f"{count:,} of {n:,}" for count, n in zip(row[::2], row[1::2], strict=True)]


def _second_opinion(screening: Screening) -> Paragraph:
    opinion = screening.second_opinion
    if opinion is None or not isinstance(other := opinion.result.parts, Screening):
        return Paragraph("")
    ours, theirs = set(screening.discoveries), other.discoveries
    rule = "" if other.adjust == screening.adjust else ", with Holm's rule"
    found = f"{len(theirs):,} {'discovery' if len(theirs) == 1 else 'discoveries'}"
    if ours and theirs:
        common = len(ours.intersection(theirs))
        found += ", the same" if common == len(ours) == len(theirs) else f", {common:,} in common"
    title = apa.lowered(opinion.result.method_title)
    return Paragraph(f"Second opinion ({title}{rule}): {found}", wrapped=False)
