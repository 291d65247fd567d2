"""`ByLevel`: the estimates side by side, and each level's own figure under its name."""

from matplotlib.axes import Axes

from handful.core.results import Results
from handful.data.choosing.by_level import ByLevel
from handful.render.by_level.layout import tests_by_name
from handful.render.drawing import words
from handful.render.drawing.canvas import Panel
from handful.render.drawing.forest import results_panel

MAX_DRAWN = 6


def panels(results: ByLevel) -> list[Panel]:
    answers, by = results.answers, results.by
    first = next(iter(answers.values()))
    own = [
        words.captioned(answer.panels()[0]._replace(name=level), f"Cases with {by} = {level}")
        for level, answer in list(answers.items())[:MAX_DRAWN]
    ]
    if isinstance(first, Results) or not (tests := tests_by_name(results)):
        return [panel._replace(main=True) for panel in own]
    shown = [name for name in tests if name not in getattr(first, "intercepts", ())] or list(tests)
    return [*(_of_test(name, tests[name], by) for name in shown[:MAX_DRAWN]), *own]


def _of_test(name: str, rows: Results, by: str) -> Panel:
    caption = f"Rows are levels of {by}" + (f", for {name}" if name else "")
    panel = results_panel(name or "estimates", rows, caption)

    def draw(ax: Axes) -> None:
        panel.draw(ax)
        if name:
            words.title(ax, name)

    return panel._replace(draw=draw, main=True)
