"""`Characteristics`: a row for each statistic, and a column for each group."""

import math
from collections.abc import Iterator

from handful.data.labels import grouped
from handful.families.describe.result import Profile
from handful.families.describe.table_one.result import Characteristic, Characteristics
from handful.render import apa, numbers
from handful.render.blocks import Block, Grid, Heading, Notes, Paragraph, grid_of, row_limit

_NONE = "-"


def layout(table: Characteristics) -> list[Block]:
    sizes = {**table.sizes, table.overall: table.n} if len(table.sizes) > 1 else table.sizes
    header = ["", "", *(f"{name} (n = {n:,})" for name, n in sizes.items()), "SMD", "p"]
    rows = []
    for name, each in table.variables.items():
        for place, (label, cells) in enumerate(_rows(each, list(sizes))):
            ends = [numbers.fixed(each.standardised_difference, 2), numbers.pvalue(each.pvalue)]
            rows.append(["" if place else name, label, *cells, *(["", ""] if place else ends)])
    return [
        Heading(table.title),
        Grid(header, rows, name=table.title).filled(),
        Paragraph(_footnote(table)),
        # A spreadsheet also gets each number in a cell of its own.
        grid_of({n: v[: row_limit(0)] for n, v in table.columns().items()}, "Unrounded numbers"),
        Notes(table.notes),
    ]


def _rows(each: Characteristic, groups: list[str]) -> Iterator[tuple[str, list[str]]]:
    if each.counts:
        tallies = [each.counts[group] for group in groups]
        for level in tallies[0]:
            yield f"{level}, n (%)", [_share(own[level], sum(own.values())) for own in tallies]
    else:
        yield from _measured(each, [each.groups[group] for group in groups])
    if any(each.missing.values()):
        yield "missing, n", [numbers.count(each.missing[group]) for group in groups]


def _share(count: int, total: int) -> str:
    return f"{count:,} ({100 * count / total:.1f})" if total else _NONE


def _measured(
    each: Characteristic, groups: list[Profile | None]
) -> Iterator[tuple[str, list[str]]]:
    """Every number of a variable is given to the SD's third digit, or one past the data's last."""
    present = [group for group in groups if group]
    spread = max((p.sd or 0.0 for p in present), default=0.0)
    spread = spread or max((abs(p.mean) for p in present), default=0.0) or 1.0
    places = 2 - math.floor(math.log10(spread))
    recorded = (
        d
        for d in range(min(places, 7))
        if all((p.values.round(d) == p.values).all() for p in present)
    )
    places = next(recorded, places - 1) + 1

    def shown(value: float | None) -> str:
        if value is None:
            return _NONE
        plain = places < 7 and abs(value) < 1e15
        return numbers.fixed(value, max(places, 0)) if plain else numbers.number(value)

    def quartiles(p: Profile) -> str:
        return f"{shown(p.median)} [{shown(p.lower_quartile)}, {shown(p.upper_quartile)}]"

    if "mean" in each.statistics:
        yield "mean (SD)", [f"{shown(p.mean)} ({shown(p.sd)})" if p else _NONE for p in groups]
        yield "SEM", [shown(p.standard_error if p else None) for p in groups]
    if "median" in each.statistics:
        yield "median [Q1, Q3]", [quartiles(p) if p else _NONE for p in groups]


def _footnote(table: Characteristics) -> str:
    said = []
    if table.differences():
        pairs = ", averaged over pairs of groups" if len(table.sizes) > 2 else ""
        said.append(f"SMD is the absolute standardised difference{pairs}.")
    if any(each.counts and any(each.missing.values()) for each in table.variables.values()):
        said.append("Percentages are of the values that are not missing.")
    tests = grouped((apa.lowered(test.method_title), name) for name, test in table.tests.items())
    if tests:
        listed = "; ".join(f"{title} for {apa.series(names)}" for title, names in tests.items())
        said.append(f"The p-values are not adjusted: {listed}.")
    return " ".join(said)
