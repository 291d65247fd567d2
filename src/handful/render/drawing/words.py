"""All text in a figure passes through here, to be fitted and never read as markup."""

import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Annotation, Text
from matplotlib.transforms import ScaledTranslation

from handful.core.result import Result
from handful.render import apa, numbers, prose
from handful.render.drawing.canvas import DRAWING, Panel, Progress, figure_of, inches, is_laid_out
from handful.render.text import printable

ROW_LETTERS = 32
_MAX_NAMES = 50
_LETTER_WIDTH = 0.55 / 72  # inches, for each point of a font's size


def letters(width: float, scale: float = 1.0) -> int:
    """About how many letters fit in so many inches."""
    return max(1, int(width / (_LETTER_WIDTH * scale * rcParams["font.size"])))


def fitted(text: str, width: int, lines: int = 3) -> str:
    """Wrapped. What is far too long loses its middle, since labels often differ at their ends."""
    text = printable(text)
    wide = sum(east_asian_width(letter) in "WF" for letter in text)
    width = max(3, round(width / (1 + 0.8 * wide / max(len(text), 1))))
    if len(text) <= width:
        return text
    kept = min(len(text), width * lines)
    while len(wrapped := textwrap.wrap(_cut(text, kept), width, break_on_hyphens=False)) > lines:
        kept -= 1
    return "\n".join(wrapped)


def all_fitted(names: Sequence[str], width: int, lines: int) -> list[str]:
    """As `fitted`, but names that shortening would confuse are numbered."""
    texts = [fitted(name, width, lines) for name in names]
    if len(set(texts)) == len(set(names)):
        return texts
    return [fitted(f"{place}: {name}", width, lines) for place, name in enumerate(names, 1)]


def _cut(text: str, kept: int) -> str:
    if kept >= len(text):
        return text
    head, tail = text[: kept // 2], text[len(text) - (kept - 1) // 2 :]
    if " " in head[3:] and " " in tail[:-1]:
        return f"{head.rpartition(' ')[0]} … {tail.partition(' ')[2]}"
    return f"{head}…{tail}"


def label(ax: Axes, x: str = "", y: str = "") -> None:
    width, height = inches(ax)
    if x:
        ax.get_xticklabels()  # settles whether a power of ten is written under the axis
        if ax.xaxis.get_major_formatter().get_offset():
            ax.xaxis.labelpad = 16
        literal(ax.set_xlabel(_fitted_lines(x, letters(max(width, 1.2)))))
    if y:
        literal(ax.set_ylabel(_fitted_lines(y, letters(max(height, 1.2)))))


def title(ax: Axes, text: str) -> None:
    """Small print over the panel, to tell it from its like. Explanations go in the `caption`."""
    text = _fitted_lines(text, letters(inches(ax)[0], 0.85))
    text = "\n".join(filter(None, (ax.get_title("left"), text)))
    literal(ax.set_title(text, loc="left", fontsize="small"))


def titles(axes: Sequence[Axes], names: Sequence[str], heading: str = "") -> None:
    """A name over each of several like panels, as in "sex = male"."""
    DRAWING.get().faceted = True
    room = letters(0.85 * inches(axes[0])[0], 0.85)
    start = f"{heading} = " if 0 < len(heading) < room / 2 else ""
    for ax, text in zip(axes, all_fitted([start + name for name in names], room, 3), strict=False):
        title(ax, text)


def heading(ax: Axes, text: str | None, progress: Progress) -> None:
    """The user's title, in place of the panel's own and clear of any brackets."""
    if progress.faceted:
        width = figure_of(ax).get_figwidth()
        literal(ax.figure.suptitle(_fitted_lines(text or "", letters(width, 1.2))))
        return
    if text is not None:
        ax.set_title("", loc="left")
    text = _fitted_lines(text or "", letters(max(inches(ax)[0], 2), 1.1))
    literal(ax.set_title(text, pad=6 + progress.headroom, fontsize="medium"))


def caption(*sentences: str) -> None:
    """Add to the panel's caption, which says what its points, bars and n are. No full stops."""
    DRAWING.get().caption += [printable(text) for text in sentences if text]


def captioned(panel: Panel, *sentences: str) -> Panel:
    """The panel, with these at the start of its caption."""

    def draw(ax: Axes) -> None:
        caption(*sentences)
        panel.draw(ax)

    return panel._replace(draw=draw)


def write(
    ax: Axes, text: str, at: tuple[float, float], shift: tuple[float, float] = (0, 0), **style: Any
) -> Annotation:
    """Text at a point, moved by `shift` in points. Pass users' text through `fitted` first."""
    style = {"fontsize": "small", "ha": "center", "va": "center", **style}
    written = ax.annotate(text, at, shift, textcoords="offset points", **style)
    literal(written)
    return written


def name_columns(
    ax: Axes,
    names: Sequence[str],
    places: Sequence[float] | None = None,
    below: Sequence[str] | None = None,
) -> None:
    """Names along the x axis, whose limits are set: level if they fit, and otherwise turned."""
    at = np.arange(len(names)) if places is None else np.asarray(places)
    every = -(-len(names) // _MAX_NAMES)
    span = float(np.ptp(ax.get_xlim()))
    step = float(np.diff(at).min()) if len(at) > 1 else span
    room = letters(0.85 * inches(ax)[0] * step / span, 0.9)
    below = below or [""] * len(names)
    longest = max(len(word) for name in names for word in name.split() or [""])
    if room >= min(max(longest, *map(len, below)), 14):
        texts = [
            f"{n}\n{b}".rstrip() for n, b in zip(all_fitted(names, room, 6), below, strict=True)
        ]
        style: dict[str, Any] = {}
    else:
        texts = all_fitted(names, 22, int(np.clip(room // 2, 1, 3)))
        style = {"rotation": 90 if max(map(len, names)) > room else 0}
    size = "small" if room > 1 or len(names) < 15 else "xx-small"
    ax.set_xticks(at[::every], texts[::every], fontsize=size, **style)
    for text in ax.get_xticklabels():
        literal(text)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Names down the y axis, at 0, 1, 2, ... from the top."""
    line = 0.115 if is_laid_out(ax) else 0.14  # a layout will make the axes taller
    lines = int(np.clip(inches(ax)[1] / len(names) / line, 1, 5))
    every = -(-len(names) // _MAX_NAMES)
    texts = all_fitted(names[::every], ROW_LETTERS, lines)
    ax.set_yticks(range(0, len(names), every), texts, fontsize="small")
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, pad=7)
    for text in ax.get_yticklabels():
        literal(text)


def legend(
    ax: Axes, entries: Sequence[tuple[Any, str]], heading: str = "", below: float | None = None
) -> None:
    """A key where it hides no point: to the right of the panel, or so many points `below` it."""
    place: dict[str, Any] = {"bbox_to_anchor": (1, 1)}
    if below is not None:
        under = ax.transAxes + ScaledTranslation(0, -below / 72, ax.figure.dpi_scale_trans)
        longest = max(len(name) for _, name in entries)
        columns = 4 if longest <= 2 else 2 if longest <= 10 else 1
        place = {"bbox_to_anchor": (0, 0), "bbox_transform": under, "ncols": columns}
        place["columnspacing"] = 1
    handles: list[Artist] = [handle for handle, _ in entries]
    # The names go in afterwards: matplotlib skips one that begins with an underscore.
    key = ax.legend(
        handles,
        ["-"] * len(entries),
        loc="upper left",
        frameon=False,
        fontsize="small",
        title=fitted(heading, 24),
        title_fontsize="small",
        alignment="left",
        **place,
    )
    room = (20, int(np.clip(16 // len(entries), 1, 4))) if below is None else (32, 1)
    names = all_fitted([name for _, name in entries], *room)
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set_text(name)
    for text in (*key.get_texts(), key.get_title()):
        literal(text)


def interval_name(level: float | None) -> str:
    return f"{numbers.percent(level)} CI" if level else "interval"


def answer(result: Result) -> str:
    """The estimate, its interval, p and the method, as a caption gives them."""
    figures = apa.figures(result, name=result.quantity or "Estimate")
    figures = f"Overall, {figures}" if figures and result.estimate is None else figures
    method = apa.bracket(apa.lowered(result.method_title))
    return prose.render(figures + method, "text") if figures else ""


def pvalue_text(pvalue: float | None) -> str:
    return "" if pvalue is None else prose.render(apa.pvalue(pvalue), "text")


def size_text(n: int | None) -> str:
    return f"n = {n:,}" if n else ""


def _fitted_lines(text: str, width: int) -> str:
    return "\n".join(fitted(line, width, 4) for line in text.split("\n")[:4] if line)


def literal(text: Text) -> None:
    text.set_parse_math(False)
    text.set_usetex(False)
    rare = {letter for letter in text.get_text() if ord(letter) > 0x17F and letter not in "…≤∞"}
    if families := sorted({family for letter in rare if (family := _family_with(letter))}):
        text.set_fontfamily([*text.get_fontfamily(), *families])


@cache
def _family_with(letter: str) -> str | None:
    return next((name for name, codes in _fonts() if ord(letter) in codes), None)


@cache
def _fonts() -> list[tuple[str, frozenset[int]]]:
    """The letters in each upright font that is installed, matplotlib's own first."""
    files = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight in (400, "normal") and "Resort" not in font.name
    }
    found = []
    for name in sorted(files, key=lambda name: (name != "DejaVu Sans", "Sans" not in name, name)):
        try:
            found.append((name, frozenset(font_manager.get_font(files[name]).get_charmap())))
        except (OSError, RuntimeError):
            continue  # removed since matplotlib listed it
    return found
