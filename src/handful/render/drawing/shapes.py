"""Views of how values are spread, which descriptions and models share."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from handful.core.types import Floats
from handful.render.drawing import marks, words


def normal_quantiles(ax: Axes, samples: Sequence[Floats], name: str) -> None:
    """Each sample against Blom's normal scores, with the line that its mean and SD predict."""
    crowd = sum(map(len, samples))
    for position, sample in enumerate(samples):
        n, look = len(sample), marks.style(position)
        scores = special.ndtri((np.arange(n) + 0.625) / (n + 0.25))
        marks.dots(ax, scores, np.sort(sample), look, crowd, gid="points")
        if n > 1:
            ends = scores[[0, -1]]
            line = sample.mean() + sample.std(ddof=1) * ends
            ax.plot(ends, line, color=look.colour, linestyle=look.dashes, linewidth=1)
    ax.locator_params(axis="x", nbins=5)
    words.label(ax, "Normal quantile", name)
    words.caption(f"Normal quantile plot (n = {crowd:,}): normal data would follow the line")
