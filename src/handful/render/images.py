"""A figure as bytes, SVG text or a file. Importing this does not load matplotlib."""

import re
import threading
import warnings
from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

from handful.core.calls import files_read
from handful.core.display import Displayable
from handful.core.figure import FigureOptions
from handful.core.options import check_choice
from handful.render.files import FilePath, check_output, write_whole

KINDS = ("png", "tiff", "tif", "svg", "pdf")

# Without dates, the same result gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
_EDITABLE_TEXT: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "handful",
    "pdf.fonttype": 42,
}
_DOTS_PER_INCH, _TIFF_DOTS_PER_INCH = 300, 600
_NO_FONT = (
    "No installed font has all the letters in the figure's labels. Install one that does, "
    "or save as .svg, whose text is drawn by the viewer."
)
_SAVING = threading.Lock()  # matplotlib reads those settings from its globals


class Image(NamedTuple):
    content: bytes
    caption: str
    width: float
    """In inches."""
    flaw: str
    """What the user should know is wrong with it, if anything."""


def image_of(
    results: Sequence[Displayable], kind: str, options: FigureOptions | None = None
) -> Image:
    """One figure of these results, without writing a file.

    Args:
        results: The first gives the main panel, and the others further panels.
        kind: "png", "tiff", "svg" or "pdf".
        options: Its title, labels, error bars, size and so on.
    """
    from matplotlib import rc_context

    from handful.render.drawing.canvas import figure_of
    from handful.render.drawing.page import draw

    check_choice("kind", kind, KINDS)
    options = options or FigureOptions()
    asked = results if options.panel else results[:1]
    ax, caption = draw([panel for result in asked for panel in result.panels()], options)
    figure = figure_of(ax)
    tiff, image = kind not in _METADATA, BytesIO()
    form, dots = ("png", _TIFF_DOTS_PER_INCH) if tiff else (kind, _DOTS_PER_INCH)
    with _SAVING, rc_context(_EDITABLE_TEXT), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure.savefig(image, format=form, dpi=dots, metadata=_METADATA[form])
    legible = kind == "svg" or not any(str(w.message).startswith("Glyph") for w in caught)
    return Image(
        _as_tiff(image) if tiff else image.getvalue(),
        caption,
        figure.get_figwidth(),
        "" if legible else _NO_FONT,
    )


def svg_element(image: Image) -> str:
    """One `<svg>` element, to place in a page. Its text is escaped, and it refers to no file."""
    text = image.content.decode()
    # Groups are numbered from 1 in every figure, and a page's ids must differ.
    return re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :])


def save_figure(result: Displayable, path: FilePath, options: FigureOptions, force: bool) -> None:
    inputs = files_read([result])
    image = image_of([result], check_output(path, KINDS, inputs, force), options)
    write_whole(path, image.content, inputs, force)
    if image.flaw:
        warnings.warn(image.flaw, stacklevel=3)


def _as_tiff(png: BytesIO) -> bytes:
    """As journals ask: RGB with no transparency, compressed without loss."""
    from PIL import Image as Pillow

    tiff = BytesIO()
    dots = (_TIFF_DOTS_PER_INCH,) * 2
    Pillow.open(png).convert("RGB").save(tiff, "TIFF", compression="tiff_lzw", dpi=dots)
    return tiff.getvalue()
