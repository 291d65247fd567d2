"""A `Description`: summaries, frequencies, stems, outliers, and then advice."""

from collections.abc import Iterator
from itertools import islice

from handful.core.design import Columns
from handful.families.describe.frequencies import Frequencies
from handful.families.describe.result import Description, Profile
from handful.render import numbers
from handful.render.blocks import (
    Block,
    Facts,
    Grid,
    Heading,
    Notes,
    Preformatted,
    grid_of,
    row_limit,
)
from handful.render.text import WIDTH

_MAX_ROWS = 50
_MAX_OUTLIERS = 6
_PLACES = ("mean", "minimum", "lower_quartile", "median", "upper_quartile", "maximum")


def layout(description: Description) -> list[Block]:
    advice = [("" if at else "Advice", text) for at, text in enumerate(description.advice)]
    return [
        Heading(description.title),
        _summaries(description),
        *map(_frequencies, description.tallies),
        _stems(description),
        Facts([*_normality(description), *_outliers(description), *advice]),
        Notes(description.notes),
    ]


def _summaries(description: Description) -> Grid:
    header = ("n", "mean", "SD", "SEM", "min", "Q1", "median", "Q3", "max", "skewness")
    profiles = list(description.groups.values())
    # Groups share their units, and so their rounding; columns do not.
    sets = [profiles] if description.factor else [[profile] for profile in profiles]
    cells = [row for alike in sets for row in _rows(alike)]
    rows = [(name, *row) for name, row in zip(description.groups, cells, strict=True)]
    return Grid((description.factor or "", *header), rows, name="Descriptive statistics")


def _rows(profiles: list[Profile]) -> Iterator[tuple[str, ...]]:
    places = iter(numbers.alike([getattr(p, name) for p in profiles for name in _PLACES]))
    sds = numbers.column([p.sd for p in profiles])
    errors = numbers.column([p.standard_error for p in profiles])
    for p, sd, sem in zip(profiles, sds, errors, strict=True):
        mean, *others = islice(places, len(_PLACES))
        yield numbers.count(p.n), mean, sd, sem, *others, numbers.fixed(p.skewness, 2)


def _frequencies(table: Frequencies) -> Grid:
    size, limit = table.counts.shape[1], row_limit(_MAX_ROWS)
    caption = "Frequencies (a value on an edge starts a class)" if table.kind == "classes" else ""
    if size > limit:
        caption = f"Frequencies: the first {limit} of {size:,} rows"
    shown = {name: cells[:limit] for name, cells in table.columns(numbers.share).items()}
    return grid_of(shown, caption, "Frequencies")


def _stems(description: Description) -> Preformatted:
    if description.stem_and_leaf is None:
        return Preformatted([])
    exponent, stems, leaves = description.stem_and_leaf
    columns = [stems, *leaves]
    if len(leaves) > 1:
        columns = [(n, *c) for n, c in zip(["", *description.groups], columns, strict=True)]
    widths = [max(map(len, column)) for column in columns]
    if sum(widths) + 3 * len(leaves) > WIDTH:
        return Preformatted([])
    lines = [
        " | ".join([stem.rjust(widths[0]), *map(str.ljust, row, widths[1:])]).rstrip()
        for stem, *row in zip(*columns, strict=True)
    ]
    stem, leaf = next(
        (stem, row[-1]) for stem, *rows in zip(stems, *leaves, strict=True) if (row := max(rows))
    )
    value = numbers.number(float(f"{stem}{leaf}e{exponent}"), 15)
    return Preformatted(lines, f"Stem and leaf ({stem} | {leaf} is {value})")


def _normality(description: Description) -> list[tuple[str, str]]:
    named = len(description.groups) > 1
    tests = [
        numbers.p_equals(profile.shapiro_wilk_pvalue) + (f" for {name}" if named else "")
        for name, profile in description.groups.items()
        if profile.shapiro_wilk_pvalue is not None
    ]
    return [("Normality", f"Shapiro-Wilk {', '.join(tests)}")] if tests else []


def _outliers(description: Description) -> list[tuple[str, str]]:
    found = []
    for name, profile in description.groups.items():
        shown = profile.outliers[:_MAX_OUTLIERS]
        text = ", ".join(f"{numbers.number(value, 12)} (row {row})" for row, value in shown)
        if hidden := len(profile.outliers) - len(shown):
            text += f" and {hidden:,} more"
        if text:
            found.append(f"{name}: {text}" if len(description.groups) > 1 else text)
    return [("" if at else "Outliers", text) for at, text in enumerate(found)]


def data(description: Description) -> Columns:
    return {f"{name} (sorted)": p.values.tolist() for name, p in description.groups.items()}
