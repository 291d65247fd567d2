"""An `Audit`: each method's real rate in each population, beside the promised one."""

from functools import partial

from matplotlib.axes import Axes

from handful.followups.audit.result import Audit, Audited
from handful.render import apa, numbers
from handful.render.drawing import marks, words
from handful.render.drawing.canvas import Panel

_RATES = {
    "coverage": ("coverage", "coverage_error", "Coverage"),
    "false-positives": ("false_positive_rate", "false_positive_error", "False-positive rate"),
}
_MAX_SUBJECTS = 6


def panels(audit: Audit) -> list[Panel]:
    subjects = list(dict.fromkeys(result.title for result in audit.rows))
    found = []
    for subject in subjects[:_MAX_SUBJECTS]:
        rows = [result for result in audit.rows if result.title == subject]
        rates = [n for n in _RATES if any(getattr(r.score, _RATES[n][0]) is not None for r in rows)]
        height = max(2.8, 1.4 + 0.13 * len(rows))
        for rate in rates:
            draw = partial(_rates, audit=audit, rows=rows, rate=rate)
            found.append(Panel(f"{subject}: {rate}" if subjects[1:] else rate, draw, 5.0, height))
    return found


def _rates(ax: Axes, audit: Audit, rows: list[Audited], rate: str) -> None:
    field, error_field, name = _RATES[rate]
    promised = 1 - audit.alpha if rate == "coverage" else audit.alpha
    populations = list(dict.fromkeys(result.population for result in rows))
    methods = list(dict.fromkeys(result.method for result in rows))
    rows = [result for result in rows if getattr(result.score, field) is not None]
    errors = [2 * (getattr(result.score, error_field) or 0.0) for result in rows]
    values = [getattr(result.score, field) for result in rows]
    ends = [(max(v - e, 0.0), min(v + e, 1.0)) for v, e in zip(values, errors, strict=True)]
    near = [promised - audit.alpha / 3, promised + audit.alpha / 3]
    ax.set_xlim(marks.limits([*near, *(end for pair in ends for end in pair)]))
    ax.axvline(promised, gid="promised", **marks.GUIDE)
    for result, value, pair in zip(rows, values, ends, strict=True):
        position = methods.index(result.method)
        shift = (position - (len(methods) - 1) / 2) * 0.7 / len(methods)
        place = populations.index(result.population) + shift
        marks.interval(ax, place, value, pair, look=marks.style(position), markersize=5)
    for place in range(1, len(populations)):
        ax.axhline(place - 0.5, color=marks.PALE, linewidth=0.5, zorder=0)
    words.name_rows(ax, populations)
    marks.percent_ticks(ax, "x")
    ax.locator_params(axis="x", nbins=4)
    words.label(ax, name, "Population")
    words.caption(
        f"Points are the real rates for the design of {rows[0].title}"
        f"{apa.bracket(words.size_text(rows[0].n))}",
        "Bars show ± 2 Monte Carlo standard errors" if any(errors) else "",
        f"The dashed line is the nominal {numbers.percent(promised)}",
    )
    yours = {row.method for row in rows if row.yours}
    names = [f"{method} (yours)" if method in yours else method for method in methods]
    marks.legend(ax, names, "Method")
