"""An `Audit`: each population, with the methods beneath one another."""

from handful.data.labels import grouped
from handful.followups.audit.result import Audit, Audited
from handful.render import numbers
from handful.render.blocks import Block, Facts, Grid, Heading, Notes, grid_of


def layout(audit: Audit) -> list[Block]:
    by_title = grouped((result.title, result) for result in audit.rows)
    grids = [
        _grid(audit, rows, title if len(by_title) > 1 else "") for title, rows in by_title.items()
    ]
    promised = f"false positives at most {numbers.percent(audit.alpha)}"
    if any(result.score.coverage is not None for result in audit.rows):
        promised = f"coverage at least {numbers.percent(1 - audit.alpha)}, {promised}"
    facts = [("Promised", promised), ("Computed", _computed(audit))]
    return [Heading(audit.title), *grids, Facts(facts), Notes(audit.notes)]


def _grid(audit: Audit, results: list[Audited], caption: str) -> Grid:
    scores, names = [row.score for row in results], [row.population for row in results]
    widths = numbers.column([score.width for score in scores])
    columns = {
        "population": [name if names.index(name) == at else "" for at, name in enumerate(names)],
        "method": [f"{row.method} (yours)" if row.yours else row.method for row in results],
        "coverage": [numbers.share(score.coverage) for score in scores],
        "false positives": [numbers.share(score.false_positive_rate) for score in scores],
        "high / low" if audit.ratio else "width": widths,
        "no answer": [numbers.share(s.unanswered) if s.unanswered >= 5e-4 else "" for s in scores],
    }
    return grid_of(columns, caption).filled()


def _computed(audit: Audit) -> str:
    simulated = [result for result in audit.rows if result.n_resamples is not None]
    if not simulated:
        return "exactly, over every outcome"
    how_many = numbers.extent(result.n_resamples or 0 for result in simulated)
    error = max(
        max(row.score.coverage_error or 0.0, row.score.false_positive_error or 0.0)
        for row in simulated
    )
    partly = "exactly, or " if len(simulated) < len(audit) else ""
    return (
        f"{partly}from {how_many} data sets a row "
        f"(seed {simulated[0].seed}); simulation error at most {error:.1%}"
    )
