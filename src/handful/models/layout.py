"""A `Model`: its coefficients, how well it fits, and how that was judged."""

import math
from collections.abc import Callable, Sequence

from handful.core.design import Columns
from handful.core.display import Displayable
from handful.core.result import Result
from handful.core.results import Results
from handful.data.labels import abridged, grouped
from handful.models.model import Model
from handful.render import apa, numbers, opinions
from handful.render.blocks import Block, Facts, Grid, Heading, Layout, Notes, Workings, grid_of
from handful.render.result.layout import (
    Fact,
    basis_facts,
    computation_text,
    detail_facts,
    in_words,
    scheme_text,
    statistic_text,
)
from handful.render.results.layout import results_grid

_DETAILS = {
    "adjusted_r_squared": "Adjusted R-squared",
    "residual_sd": "Residual SD",
    "residual_df": "Residual df",
}
_MAX_NAMES = 6


def layout(
    model: Model,
    blocks: Layout = (),
    own_facts: Sequence[Fact] = (),
    workings: Sequence[Block] = (),
) -> Layout:
    """A kind of model may add tables, facts and workings of its own."""
    first = next((r for r in model.coefficients.values() if r.pvalue is not None), None)
    tables = [(name, value) for name, value in model.details.items() if isinstance(value, Results)]
    every = model.second_opinion
    second = {name: every[name] for name in every if name not in model.intercepts} or every
    baselines = ", ".join(f"{name} = {level}" for name, level in model.baselines.items())
    facts = [
        ("Coefficients", model.direction),
        ("Baseline", baselines),
        *fit_facts(model),
        *(
            (f"{label} ({name})", text)
            for name, part in model.responses.items()
            for label, text in fit_facts(part)[:2]
        ),
        *own_facts,
        ("Rows", numbers.count(model.n)),
        ("p-values", _hypothesis(first)),
    ]
    return [
        Heading(f"{model.formula}: {model.method_title}"),
        _coefficient_grid(model.coefficients, model.ratio or ""),
        *(results_grid(table, table.title or in_words(name)) for name, table in tables),
        opinions.line(second),
        *blocks,
        Facts(facts),
        Workings([*workings, Facts(detail_facts(model.overall) if model.overall else [])]),
        Facts(permutation_facts(model.coefficients) or basis_facts(first, model.assumes)),
        Notes([*model.notes, *opinions.notes(second)]),
        *follow_up_blocks(model),
    ]


def fit_facts(model: Model) -> list[Fact]:
    share = "Deviance explained" if model.ratio else "R-squared"
    facts = [(share, numbers.number(model.r_squared)), ("Overall test", test_text(model.overall))]
    return facts + [
        (_DETAILS.get(name, in_words(name)), numbers.anything(value))
        for name, value in model.details.items()
        if not isinstance(value, Results)
    ]


def test_text(test: Result | None) -> str:
    if test is None or test.pvalue is None:
        return ""
    statistic = statistic_text(test)
    return numbers.Phrase(
        apa.joined(statistic, numbers.p_equals(test.pvalue)),
        apa.joined(apa.statistic(test) or statistic, apa.pvalue(test.pvalue)),
    )


def _coefficient_grid(coefficients: Results, ratio: str) -> Grid:
    grid = results_grid(coefficients, name="Coefficients")
    shown = [coefficients.at(position) for position in range(len(grid.rows))]
    ratios = _ratios(shown, ratio)
    errors = numbers.column([None if any(ratios) else row.standard_error for row in shown])
    return grid.with_columns(
        {"SE": errors, "df": _freedoms(shown), ratio.replace("_", " "): ratios}
    )


def _freedoms(results: list[Result]) -> list[str]:
    of_t = (result.df if result.statistic_name == "t" else None for result in results)
    dfs = [df if isinstance(df, float) and math.isfinite(df) else None for df in of_t]
    places = 0 if all(df is None or math.isclose(df, round(df)) for df in dfs) else 1
    return [numbers.fixed(df, places) for df in dfs]


def _ratios(results: list[Result], name: str) -> list[str]:
    rows = [(r.effect_sizes.get(name), r.effect_intervals.get(name)) for r in results]
    return [
        numbers.Shown(f"{text} ({span})", *row) if span else text
        for row, (text, span) in zip(rows, numbers.estimates_with_spans(rows), strict=True)
    ]


def _hypothesis(result: Result | None) -> str:
    if result is None or (not result.null and result.alternative in ("two-sided", None)):
        return ""
    null = numbers.number(result.null or 0, 12)
    if result.alternative == "two-sided":
        return f"two-sided, against {null}"
    return f"one-sided: is each coefficient {result.alternative} than {null}?"


def follow_up_blocks(model: Model) -> Layout:
    """Without the notes and assumptions that have just been shown."""
    blocks: list[Block | Workings] = []
    for name, answer in model.follow_ups.items():
        if not isinstance(answer, Displayable):
            columns = {
                key: values for key, values in answer.items() if key not in ("notes", "band")
            }
            blocks += [grid_of(columns, "".join(answer.get("band", name))), Notes(answer["notes"])]
            continue
        for block in answer.blocks():
            if isinstance(block, Notes):
                block = Notes([note for note in block.notes if note not in model.notes])
            elif isinstance(block, Facts):
                block = Facts([fact for fact in block.rows if fact != ("Assumes", model.assumes)])
            blocks.append(block)
    return blocks


def data(model: Model) -> Columns:
    return {"row": model.frame.rows.tolist(), **model.frame.records()}


def permutation_facts(results: Results) -> list[Fact]:
    """Empty unless the results are permutation tests."""
    tested = {
        name: result
        for name, result in results.items()
        if result.resampling and result.resampling.kind == "permutation"
    }
    return [
        *_by_row("Permuted", tested, scheme_text),
        *_by_row("Computed", tested, _computation),
        *_by_row("Adjusted", tested, lambda result: result.adjustment or ""),
    ]


def _by_row(label: str, tested: dict[str, Result], describe: Callable[[Result], str]) -> list[Fact]:
    groups = grouped((describe(result), name) for name, result in tested.items())
    lines = [
        text if len(groups) == 1 else f"{abridged(names, _MAX_NAMES)}: {text}"
        for text, names in groups.items()
    ]
    return [("" if place else label, line) for place, line in enumerate(lines) if line]


def _computation(result: Result) -> str:
    if result.computation != "exact":
        return computation_text(result, accuracy=False)
    total, interval = result.arrangements, result.resampling and result.resampling.interval_from
    counted = f"over all {numbers.count(total)} permutations" if total else "over all permutations"
    return f"{counted}; the interval from {interval}" if interval else counted
