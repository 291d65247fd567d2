"""A `Screening`: every outcome's effect against its p-value, and the strongest by name."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from handful.core.results import Results
from handful.families.screening.result import Screening
from handful.render import apa, numbers
from handful.render.drawing import forest, marks, words
from handful.render.drawing.canvas import Panel

_MAX_NAMED = 10


def panels(screening: Screening) -> list[Panel]:
    top = screening.ranking()[:_MAX_NAMED].tolist()
    strongest = Results.of({screening.names[place]: screening.at(place) for place in top})
    caption = f"The strongest {len(top)}" if len(top) < len(screening) else "Each outcome"
    named = forest.results_panel("strongest", strongest, caption)
    volcano = Panel("volcano", partial(_volcano, screening=screening), 4.2, 3.8)
    return [named, volcano] if screening.design.events else [volcano, named]


def _volcano(ax: Axes, screening: Screening) -> None:
    columns, shared = screening.columns, screening.template
    tested = ~np.isnan(columns["pvalue"])
    found = columns["adjusted_pvalue"] <= screening.alpha
    heights = -np.log10(columns["pvalue"]) + 0.0
    crowd, estimates = len(screening), columns["estimate"]
    rest = tested & ~found
    marks.dots(ax, estimates[rest], heights[rest], crowd=crowd, color=marks.GREY, gid="others")
    marks.dots(ax, estimates[found], heights[found], marks.STYLES[1], gid="discoveries")
    ax.axvline(shared.null or 0.0, **marks.GUIDE)
    ax.set_ylim(marks.limits([0, 1, heights[tested].max(initial=0)]))
    ax.locator_params(axis="x", nbins=5)
    words.label(ax, forest.quantity_of(shared), "-log10 of the unadjusted p-value")
    words.caption(
        f"Points are the {screening.title}{apa.bracket(words.size_text(shared.n))}",
        f"Triangles are the {found.sum():,} with adjusted p ≤ {numbers.number(screening.alpha)}",
    )
