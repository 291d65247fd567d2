"""From an analysis to its finding: the terms, the cell means and the follow-ups."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.question import Question
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.families.means.factorial.analyses import Classical, Squares
from handful.families.means.factorial.comparisons import rule_for, subject_of, t_tests
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.layout import FactorialLayout, combined
from handful.models.inference import notes_of
from handful.models.pairwise import require_baseline, strongest
from handful.numerics.adjustment import Adjustment, family_floor_note
from handful.numerics.inference import t_inference, t_test
from handful.numerics.means import Estimate

Analyse: TypeAlias = Callable[[Factorial], Classical]
TestTerm: TypeAlias = Callable[[Classical, str], Finding]
TestPairs: TypeAlias = Callable[[Classical, Options], tuple[list[Finding], Adjustment]]

_MAX_NAMED = 6
_TYPE_III = "Each term was adjusted for all the others (type III), with cells weighted equally."
_TYPE_II = "Each term was adjusted for those that do not contain it (type II)."


@dataclass(frozen=True, kw_only=True, repr=False)
class CellMean(Result):
    """`sd` and `sem` describe the values observed, even if `estimate` is an adjusted mean."""

    observed_mean: float | None = None
    sd: float | None = None
    sem: float | None = None

    def flat(self) -> dict[str, Any]:
        return super().flat() | {n: getattr(self, n) for n in ("observed_mean", "sd", "sem")}


def batch(analyse: Analyse, design: Factorial, options: Options) -> Inference:
    analysis = analyse(design)
    if not design.is_one_difference:
        return analysis.test(design.leading_term)
    value, error, df = (part[..., 0] for part in analysis.differences())
    return t_test(value, error, df, options)


def run(analyse: Analyse, design: Factorial, options: Options) -> Finding:
    return answer(analyse(design), _term, _pairs, options)


@np.errstate(divide="ignore", invalid="ignore")
def answer(analysis: Classical, test: TestTerm, compare: TestPairs, options: Options) -> Finding:
    design = analysis.design
    sided = options.alternative != "two-sided"
    if design.term is not None and (sided or options.null):
        option = "A one-sided `alternative`" if sided else "`null`"
        raise HandfulError(f"{option} does not apply to the test of a term.")
    if design.layout.shape[design.compared] > 2:
        require_baseline(design.control, options)
    terms = {
        name: _with_effect_sizes(test(analysis, name))
        if analysis.is_testable(name)
        else confounded(name, design.layout)
        for name in design.tested_terms
    }
    _require_a_test(analysis, terms)
    if design.term is not None:
        return terms[design.term]
    return _assembled(analysis, terms, *compare(analysis, options), options)


def _pairs(analysis: Classical, options: Options) -> tuple[list[Finding], Adjustment]:
    design, rule = analysis.design, rule_for(analysis.design, options, analysis.pools)
    said = () if design.is_one_difference else (f"Each comparison used {analysis.pair_test}.",)
    pairs = t_tests(design, analysis.differences(), rule, options)
    return [replace(pair, procedure=said) for pair in pairs], rule


def _term(analysis: Classical, name: str) -> Finding:
    test = analysis.test(name)
    squares = analysis.squares(name) if analysis.has_squares else None
    if np.isfinite([test.statistic, *test.df, test.pvalue]).all():
        return as_finding(test, "F", record=squares)
    note = (
        f'The values behind "{name}" are too few or do not vary, so this method cannot test it. '
        "Collect more, or choose another `method`."
    )
    return Finding(notes=(Note(note, "no-standard-error"),), record=squares)


def confounded(name: str, layout: FactorialLayout) -> Finding:
    note = f'"{name}" cannot be told from the rest of the model, so it is not tested.'
    if name in layout.confounded:
        note = f'"{name}" is confounded with the blocks, so it is not tested and is taken as zero.'
    return Finding(notes=(Note(note, "confounded"),))


def _require_a_test(analysis: Classical, terms: Mapping[str, Finding]) -> None:
    named = analysis.design.layout.named_terms
    own = {name: terms[name] for name in named if name in terms} or terms
    if any(term.pvalue is not None for term in own.values()):
        return
    if not analysis.stratum.df:
        widest, factors = max(named.items(), key=lambda term: len(term[1]))
        simpler = f'leave out "{widest}" (write + for *)' if factors[1:] else "adjust for less"
        raise HandfulError(
            "The model has as many parameters as values, which leaves none to estimate the "
            f"variance. Add replicates, or {simpler}."
        )
    if not analysis.fit.residuals.any():
        raise HandfulError(
            "The model fits every value exactly, so the standard errors are zero and t and F are "
            "undefined. Measure more finely."
        )
    raise HandfulError(" ".join(notes_of(own.values())))


def _with_effect_sizes(term: Finding) -> Finding:
    """From a term's sums of squares if it has them, or else from its F."""
    line = term.record
    if not isinstance(line, Squares):
        if term.statistic is None or not isinstance(term.df, tuple):
            return term
        explained = term.statistic * term.df[0]
        share = explained / (explained + term.df[1])
        return replace(term, effect_sizes={"partial_eta_squared": share})
    value, error = float(line.value), float(line.error)
    sizes = {"partial_eta_squared": value / (value + error)} if error else {}
    if line.every_error:
        sizes["generalized_eta_squared"] = value / (value + float(line.every_error))
    details = {
        "sum_of_squares": value,
        "term_df": line.df,
        "error_sum_of_squares": error,
        "error_df": line.error_df,
    }
    if line.epsilon is not None and error:
        details["sphericity_epsilon"] = float(line.epsilon)
    return replace(term, effect_sizes=sizes, details={**term.details, **details})


def _assembled(
    analysis: Classical,
    terms: Mapping[str, Finding],
    pairs: Sequence[Finding],
    rule: Adjustment,
    options: Options,
) -> Finding:
    design = analysis.design
    if len(pairs) == 1:
        pairs = [replace(pairs[0], adjusted_pvalue=None, adjustment=None)]
    pairs = [_standardised(pair, analysis) for pair in pairs]
    tested = [name for name in design.layout.named_terms if terms[name].pvalue is not None]
    leading = terms[design.leading_term if design.leading_term in tested else tested[0]]
    head, parts = replace(leading, notes=(), details={}, record=None), None
    if design.is_one_difference:
        head = replace(pairs[0], effect_sizes={**pairs[0].effect_sizes, **leading.effect_sizes})
    else:
        parts = _parts(design, pairs, rule, options)
        if options.alternative != "two-sided" or options.null:
            head = strongest(pairs, rule)
    notes = (
        *_empty_cell_notes(design),
        *notes_of(terms.values()),
        *family_floor_note(pairs, rule, options),
        *notes_of(pairs),
    )
    unequal = np.ptp(design.layout.counts) and len(design.layout.factors) > 1
    sums = [_TYPE_III] if unequal else []
    whole = replace(
        head,
        terms=Results.of({name: Result.of(term) for name, term in terms.items()}, title="Terms"),
        means=cell_means(analysis, options),
        parts=parts,
        notes=tuple(dict.fromkeys(notes)),
        procedure=(*head.procedure, *(sums if analysis.stratum.is_complete else [_TYPE_II])),
    )
    return analysis.with_gaps(whole)


def _standardised(pair: Finding, analysis: Classical) -> Finding:
    if analysis.design.layout.subjects or pair.estimate is None or not analysis.fit.residuals.any():
        return pair
    sd = math.sqrt(analysis.fit.residual_squares / analysis.stratum.df)
    return replace(pair, effect_sizes={"cohen_d_residual": pair.estimate / sd})


def _parts(
    design: Factorial, pairs: Sequence[Finding], rule: Adjustment, options: Options
) -> Results:
    counts, several = design.layout.counts, len(pairs) > 1
    rows = {
        each.name: Result.of(
            pair,
            direction=each.name,
            n=int(counts[combined(each.weights) != 0].sum()),
            null=options.null,
            alternative=options.alternative,
            sources=(*pair.sources, *(rule.sources if several else ())),
        )
        for each, pair in zip(design.comparisons, pairs, strict=True)
    }
    title = subject_of(design)
    return Results.of(rows, title=rule.caption(title, options) if several else title)


def _empty_cell_notes(design: Factorial) -> tuple[str, ...]:
    layout = design.layout
    if design.displayed is not design and layout.independent.is_complete:
        return ()  # as in a Latin square, they are empty by design
    names = layout.names_of(in_full=True)
    if not (empty := [names[cell] for cell in np.flatnonzero(layout.counts == 0)]):
        return ()
    more = f"; and {len(empty) - _MAX_NAMED:,} more" if empty[_MAX_NAMED:] else ""
    named = f"cell{'s' if empty[1:] else ''} {'; '.join(empty[:_MAX_NAMED])}{more}"
    effect = "The answers for it rest on the model alone."
    if not layout.independent.is_complete:
        effect = "Comparisons that need it are blank, and the terms speak only of the other cells."
    effect = effect.replace(" it ", " them ") if empty[1:] else effect
    return (Note(f"There are no values in the empty {named}. {effect}", "empty-cell"),)


def cell_means(analysis: Classical, options: Options) -> Results:
    design, layout = analysis.design, analysis.design.layout
    names, rows = layout.names_of(), {}
    adjusted = analysis.adjusted_means() if layout.covariates else None
    level = options.confidence_level
    for cell, own in design.summaries.items():
        found = Estimate(own.mean, own.sem or 0.0, own.n - 1)
        value, error, df = found if adjusted is None else (part[cell] for part in adjusted)
        limits = t_inference(value, error, df, None, "two-sided", level if error > 0 else None)
        name = names[cell] if names.count(names[cell]) == 1 else f"{names[cell]} ({cell + 1})"
        rows[name] = CellMean(
            title=f"{design.outcome} for {name}",
            quantity="Mean" if adjusted is None else "Adjusted mean",
            estimate=None if math.isnan(value) else float(value),
            interval=as_finding(limits).interval,
            standard_error=float(error) if error > 0 else None,
            df=float(df) if error > 0 else None,
            confidence_level=level,
            alternative=None,
            n=own.n,
            observed_mean=own.mean,
            sd=own.sd,
            sem=own.sem,
        )
    return Results.of(rows, title="Cell means" if adjusted is None else "Adjusted means")


def described(question: Question[Factorial], finding: Finding) -> Finding:
    """Say by what method each term and follow-up was found, and let each term be asked again."""
    design, method, terms, parts = question.design, question.method, finding.terms, finding.parts
    if terms is None:
        return finding
    shared: dict[str, Any] = {
        "measure": method.measure,
        "method": method.name,
        "method_title": method.title,
        "assumes": method.assumes,
        "confidence_level": question.options.confidence_level,
    }
    plain = question.with_options(null=None, alternative="two-sided", margin=None, adjust=None)

    def term(name: str, found: Result) -> Result:
        asked = plain.with_design(replace(design, term=name))
        own = found.pvalue is not None and name in design.layout.named_terms
        return replace(
            found,
            **shared,
            title=asked.design.title,
            subject=f"the effect of {name} on {design.outcome}",
            sources=tuple(dict.fromkeys((*method.sources, *found.sources))),
            n=design.n,
            question=asked if own else None,
        )

    if parts is not None:
        own = {**shared, "title": design.title, "quantity": method.quantity}
        parts = replace(parts, rows=tuple(replace(part, **own) for part in parts.rows))
    rows = tuple(map(term, terms.names, terms.rows))
    return replace(finding, terms=replace(terms, rows=rows), parts=parts)
