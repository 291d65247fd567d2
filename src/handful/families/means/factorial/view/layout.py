"""The terms first, then the cell means and the follow-ups."""

from typing import Any

from handful.core.question import design_of
from handful.core.result import Result
from handful.core.results import Results
from handful.families.means.factorial.analyses import Squares
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.view.wording import subjects_text
from handful.render import numbers, opinions
from handful.render.blocks import (
    Block,
    Facts,
    Grid,
    Heading,
    Layout,
    Notes,
    Workings,
    grid_of,
    grid_of_rows,
    row_limit,
)
from handful.render.result import layout as generic
from handful.render.results.layout import MAX_ROWS, results_grid


def layout(result: Result) -> Layout:
    design = design_of(result, Factorial)
    terms, parts = result.terms, result.parts
    if terms is None or result.means is None:
        return generic.around(result)
    single = design.is_one_difference
    second = opinions.of(result.second_opinion) if single else _second_opinions(terms)
    answer = generic.answer_facts(result) if single or result.from_pairs else []
    sizes = generic.effect_facts(result, list(result.effect_sizes)) if single else []
    modelled = (design.layout.covariates or result.ratio) and design.displayed is design
    table = _terms_grid(terms)
    workings = [_squares_grid(terms), Facts(generic.detail_facts(result))]
    return [
        Heading(f"{result.title}: {result.method_title}"),
        Facts([*answer, *sizes]),
        *([] if single else [table]),
        opinions.line(second, result.quantity),
        grid_of(result.overview, name="Descriptive statistics"),
        *([results_grid(result.means, result.means.title)] if modelled else []),
        *([results_grid(parts, parts.title)] if parts else []),
        Workings([table, *workings] if single else workings),
        Facts([*_design_facts(design), *_computed(result, terms), ("Assumes", result.assumes)]),
        Notes(list(dict.fromkeys((*result.notes, *opinions.notes(second))))),
    ]


def _second_opinions(terms: Results) -> opinions.Opinions:
    """Not for a term on which the two methods are one and the same."""
    found = {name: term.second_opinion for name, term in terms.items()}
    others = {name: opinion for name, opinion in found.items() if opinion}
    same = all(
        abs((opinion.result.pvalue or 1) / (terms[name].pvalue or 1) - 1) < 1e-9
        for name, opinion in others.items()
    )
    return {} if same else others


def _terms_grid(terms: Results) -> Grid:
    if any(term.estimate is not None for term in terms.values()):
        return results_grid(terms, name="Effects")
    rows = [{"": name, **_cells(term)} for name, term in terms.items()]
    shown = rows[: row_limit(4 * MAX_ROWS)]
    return grid_of_rows(shown, name="Tests of terms")._replace(hidden=len(rows) - len(shown))


def _degrees(df: float | None) -> float | None:
    return int(df) if df is not None and df == round(df) else df


def _cells(term: Result) -> dict[str, Any]:
    df = term.df if isinstance(term.df, tuple) else (None, None)
    return {
        "F": term.statistic,
        "df": _degrees(df[0]),
        "error df": _degrees(df[1]),
        "p": numbers.pvalue(term.pvalue),
        "adjusted p": numbers.pvalue(term.adjusted_pvalue),
        "partial eta squared": numbers.fixed(term.effect_sizes.get("partial_eta_squared"), 3),
    }


def _squares_grid(terms: Results) -> Block:
    rows = [
        {
            "": name,
            "sum of squares": float(line.value),
            "df": line.df,
            "error sum of squares": float(line.error),
            "error df": numbers.number(line.error_df),
            "epsilon": float(line.epsilon) if line.epsilon is not None and line.error else None,
            "generalized eta squared": term.effect_sizes.get("generalized_eta_squared"),
        }
        for name, term in terms.items()
        if isinstance(line := term.record, Squares)
    ]
    return grid_of_rows(rows, "Analysis of variance")


def _design_facts(design: Factorial) -> list[tuple[str, str]]:
    count = design.replicates
    averaged = f"{count:,} values, averaged within each {design.case_noun}" if count else ""
    return [("Subjects", subjects_text(design)), ("Replicates", averaged)]


def _computed(result: Result, terms: Results) -> list[tuple[str, str]]:
    answers = (
        {"Computed": result} if result.parts is None and result.estimate is not None else terms
    )
    return [
        (name, f"permuted {how.scheme}, {generic.computation_text(term)}")
        if (how := term.resampling)
        else (name, generic.computation_text(term))
        for name, term in answers.items()
    ]
