"""Tables of counts: mosaics and confusion matrices."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.typing import ColorType

from handful.core.types import Floats, Integers
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import inches
from handful.render.drawing.groups import places_of

Side: TypeAlias = tuple[str, Sequence[str]]
"""The name of one side of a table, and its levels."""

_MAX_KEYS = 12
_MAX_WRITTEN = 12


def mosaic(
    ax: Axes, table: Integers, groups: Side, outcomes: Side, first: int | None = None
) -> Floats:
    """Each tile's area is its count. Returns the middle of each group's column."""
    at = places_of(groups[1], first)
    table, names = table[np.argsort(at)], [groups[1][group] for group in np.argsort(at)]
    totals = table.sum(axis=1)
    widths = totals / totals.sum()
    slots = np.maximum(widths, 0.5 / len(widths)) + 0.04 / len(widths)  # room for each name
    centres = np.cumsum(slots) - slots / 2
    shares = table / np.maximum(totals, 1)[:, None]
    bottoms = np.cumsum(shares, axis=1) - shares
    colours = shades(table.shape[1])
    for outcome, colour in enumerate(colours):
        some = table[:, outcome] > 0
        tiles = centres[some], shares[some, outcome], widths[some], bottoms[some, outcome]
        ax.bar(*tiles, color=colour, edgecolor="white", linewidth=0.8, gid="tile")
    ax.set(xlim=(0, slots.sum()), ylim=(0, 1))
    across, up = inches(ax)
    for group, outcome in np.argwhere(table).tolist():
        text, share = f"{table[group, outcome]:,}", shares[group, outcome]
        if (
            share * up > 0.14
            and widths[group] > 0.03
            and words.letters(widths[group] * across / slots.sum()) >= len(text)
        ):
            middle = centres[group], bottoms[group, outcome] + share / 2
            words.write(ax, text, middle, color=legible_on(colours[outcome]))
    sizes = [f"n = {total:,}" for total in totals] if len(totals) > 1 else None
    words.name_columns(ax, names, centres.tolist(), sizes)
    marks.percent_ticks(ax, "y")
    words.label(ax, groups[0], "Percentage of cases")
    words.caption(f"Bars divide the cases (N = {totals.sum():,}) by outcome; numbers are counts")
    if len(colours) == 2:
        (dark, light), name = outcomes[1], f"{outcomes[0]} = " if outcomes[0] else ""
        words.caption(f"Dark is {name}{dark}, and light is {name}{light}")
    else:
        _key(ax, colours, outcomes)
    return np.asarray(centres[at])


def shades(count: int) -> Sequence[ColorType]:
    """From dark to light, so that they can be told apart in grey."""
    if count <= 2:
        return [marks.BLUE, "#D9D9D9"][:count]
    return [colormaps["cividis"](share) for share in np.linspace(0, 0.95, count)]


def heat_map(ax: Axes, counts: Integers, levels: Sequence[str]) -> None:
    """A square table whose rows and columns have the same levels."""
    edges = np.arange(len(levels) + 1) - 0.5
    colours = colormaps["Blues"]
    ax.pcolormesh(edges, edges, counts, cmap=colours, vmin=0, vmax=counts.max())
    for (row, column), count in np.ndenumerate(counts if len(levels) <= _MAX_WRITTEN else []):
        ink = legible_on(colours(count / counts.max()))
        words.write(ax, f"{count:,}", (column, row), color=ink)
    ax.set_xlim(edges[0], edges[-1])
    words.name_columns(ax, levels)
    words.name_rows(ax, levels)


def _key(ax: Axes, colours: Sequence[ColorType], outcomes: Side) -> None:
    entries = [(Patch(color=c), name) for c, name in zip(colours, outcomes[1], strict=True)]
    every = -(-len(entries) // _MAX_KEYS)
    heading = (outcomes[0] or "outcome") + (f" (1 in {every} named)" if every > 1 else "")
    words.legend(ax, entries[::-every], heading)


def legible_on(colour: ColorType) -> str:
    return marks.INK if np.dot(to_rgb(colour), (0.299, 0.587, 0.114)) > 0.5 else "white"
