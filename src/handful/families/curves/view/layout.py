"""A curve: the comparisons between groups, its parameters, and how well it fits."""

from handful.core.results import Results
from handful.families.curves.fit import CurveFit, PooledFit
from handful.families.curves.inference import is_open
from handful.families.curves.result import CurveModel
from handful.models.layout import follow_up_blocks, test_text
from handful.render import numbers, opinions
from handful.render.blocks import Facts, Grid, Heading, Layout, Notes
from handful.render.results.layout import results_grid


def layout(model: CurveModel) -> Layout:
    comparisons, unit = model.comparisons, model.subjects
    own = {name: row for name, row in model.coefficients.items() if name not in comparisons}
    leading = {name: model.coefficients[name] for name in comparisons or model.leading}
    second = {
        name: opinion
        for name, row in leading.items()
        if row.interval
        and not is_open(row)
        and (opinion := row.second_opinion)
        and not is_open(opinion.result)
    }
    weights = model.frame.extra.get("weights")
    facts = [
        ("Curve", model.equation if model.model != "equation" else ""),
        ("Fixed", ", ".join(f"{name} = {value:g}" for name, value in model.fixed.items())),
        ("Weights", weights.name if weights else ""),
        *((test.title, test_text(test)) for test in model.tests),
        ("R-squared", numbers.number(model.r_squared)),
        ("Residual SD", _residual_sd(model.fit)),
        ("Experiments", f"{model.n:,} ({unit.name})" if unit else ""),
        ("Rows", numbers.count(model.frame.n)),
        ("Assumes", model.assumes),
    ]
    return [
        Heading(f"{model.formula}: {model.method_title}"),
        _grid(comparisons, "Comparisons"),
        _grid(Results.of(own), "Parameters"),
        opinions.line(second),
        Facts(facts),
        Notes([*model.notes, *opinions.notes(second)]),
        *follow_up_blocks(model),
    ]


def _residual_sd(fit: CurveFit) -> str:
    if not isinstance(fit, PooledFit) or not fit.maximum.dispersion:
        return ""
    return f"{numbers.number(fit.maximum.dispersion**0.5)} on {int(fit.squares.df):,} df"


def _grid(rows: Results, name: str) -> Grid:
    """Each row has its own decimals, since an EC50 in molar stands beside a plateau of 100."""
    grid = results_grid(rows, name=name, limit=len(rows), same_units=False)
    return grid.with_columns({"SE": [numbers.number(r.standard_error, 3) for r in rows.values()]})
