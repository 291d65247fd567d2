"""An `Audit`: each method's real rate in each population, beside the promised one."""

from functools import partial

from matplotlib.axes import Axes

from handful.core.result import Interval
from handful.followups.audit.result import Audit, Audited
from handful.render import apa, numbers
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel
from handful.resampling.scenario import Score

_MAX_SUBJECTS = 6


def panels(audit: Audit) -> list[Panel]:
    subjects = list(dict.fromkeys(result.title for result in audit.rows))
    found = []
    for subject in subjects[:_MAX_SUBJECTS]:
        rows = [result for result in audit.rows if result.title == subject]
        height = max(2.8, 1.4 + 0.13 * len(rows))
        for name, coverage in (("coverage", True), ("false-positives", False)):
            if any(_rate(row.score, coverage) for row in rows):
                draw = partial(_rates, audit=audit, rows=rows, coverage=coverage)
                found.append(
                    Panel(f"{subject}: {name}" if subjects[1:] else name, draw, 5.0, height)
                )
    return found


def _rate(score: Score, coverage: bool) -> tuple[float, Interval] | None:
    """The coverage or the false-positive rate, within two of its simulation errors."""
    rate = score.coverage if coverage else score.false_positive_rate
    error = (score.coverage_error if coverage else score.false_positive_error) or 0.0
    if rate is None:
        return None
    return rate, Interval(max(rate - 2 * error, 0.0), min(rate + 2 * error, 1.0))


def _rates(ax: Axes, audit: Audit, rows: list[Audited], coverage: bool) -> None:
    promised = 1 - audit.alpha if coverage else audit.alpha
    populations = list(dict.fromkeys(result.population for result in rows))
    methods = list(dict.fromkeys(result.method for result in rows))
    drawn = [(row, *rate) for row in rows if (rate := _rate(row.score, coverage))]
    ends = [interval for *_, interval in drawn]
    near = [promised - audit.alpha / 3, promised + audit.alpha / 3]
    ax.set_xlim(marks.limits([*near, *(end for pair in ends for end in pair)]))
    ax.axvline(promised, gid="promised", **marks.GUIDE)
    for result, value, pair in drawn:
        position = methods.index(result.method)
        shift = (position - (len(methods) - 1) / 2) * 0.7 / len(methods)
        place = populations.index(result.population) + shift
        marks.interval(ax, place, value, pair, look=marks.style(position), markersize=5)
    for place in range(1, len(populations)):
        ax.axhline(place - 0.5, color=marks.PALE, linewidth=0.5, zorder=0)
    words.name_rows(ax, populations)
    marks.percent_ticks(ax, "x")
    ax.locator_params(axis="x", nbins=4)
    words.label(ax, "Coverage" if coverage else "False-positive rate", "Population")
    words.caption(
        f"Points are the real rates for the design of {rows[0].title}"
        f"{apa.bracket(words.size_text(rows[0].n))}",
        "Bars show ± 2 Monte Carlo standard errors"
        if any(low < high for low, high in ends)
        else "",
        f"The dashed line is the nominal {numbers.percent(promised)}",
    )
    yours = {row.method for row in rows if row.yours}
    names = [f"{method} (yours)" if method in yours else method for method in methods]
    marks.legend(ax, names, "Method")
