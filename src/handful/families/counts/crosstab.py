"""Are two categories related?"""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import HandfulError
from handful.core.form import CONTROL, COUNTED, SAME_SUBJECTS, Ask, Example, Form, Shape
from handful.core.options import Options
from handful.core.question import Question
from handful.core.registry import Lazy
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import ColumnName, Level, Missing
from handful.core.verb import Verb, spelled
from handful.data.choosing.options import with_data_options
from handful.data.expression import column_name, split_formula
from handful.data.measuring.stack import index_labels
from handful.data.table import Data, Table, as_table, column_of
from handful.exact.counts.conditional import informative
from handful.families.counts.design import designs as counts
from handful.families.counts.design.designs import Crosstab
from handful.families.counts.design.ordered import ORDERED, scale_of, scale_of_labels, with_scores
from handful.families.counts.design.orientation import as_pairs, oriented
from handful.families.counts.design.tally import Tally
from handful.families.counts.design.typed_table import typed_table
from handful.families.counts.methods import fourfold, table_summaries, tables, trend
from handful.families.counts.methods.margins import CountOptions, posed_at_margin, with_margin
from handful.numerics.adjustment import HOLM, adjusted, family_floor_note
from handful.numerics.cost import AFFORDABLE, allowance


def _finish(question: Question[Crosstab], finding: Finding) -> Finding:
    finding = with_margin(question, finding)
    design, options = question.design, question.options
    if design.kind == ORDERED:
        return finding
    if design.kind == counts.PAIRED:
        return table_summaries.with_pair_rates(design, finding)
    if design.blocks is None:
        finding = table_summaries.with_cells(design, options, finding)
        if design.control is None:
            return finding
        return replace(finding, parts=_against_control(design, options))
    if design.kind == counts.FOURFOLD_BLOCKS:
        finding = table_summaries.with_adjustment(design, options, finding)
    if not table_summaries.worth_listing(design):
        return finding
    plain = replace(CountOptions.of(options), margin=None)
    return replace(finding, parts=_each_block(design, plain))


VERB = Verb(
    "crosstab",
    (*fourfold.METHODS, *tables.METHODS, *trend.METHODS),
    accepts=frozenset({"measure", "margin"}),
    finish=_finish,
    cross_checked=True,
    scenarios=Lazy("handful.families.counts.scenarios:crosstab_scenarios"),
    examples=(
        'handful crosstab "3,1;1,9" --measure risk-ratio',
        'handful crosstab titanic.csv "survived ~ class"',
        'handful crosstab berkeley_admissions.csv "admit ~ gender" --count count --block dept',
        'handful crosstab "1,9;3,7;7,3" --measure trend',
        'handful crosstab "42,8;44,6" --margin 0.15 --alternative greater',
        "handful crosstab table_with_labels.xlsx",
        "handful crosstab survey.csv after before --paired",
    ),
    known_as={
        **dict.fromkeys(("chisq", "chi2", "chi-square", "chi-squared"), "--method chi-squared"),
        **dict.fromkeys(("chi2-contingency", "prop-test"), "--method chi-squared"),
        **dict.fromkeys(("fisher", "fisher-exact"), "--method fisher"),
        "barnard": "--method barnard",
        "mcnemar": "--paired",
        "prop-trend-test": "--measure trend --method chi-squared",
    },
    view="handful.families.counts.view",
    form=Form(
        "Compare proportions",
        (
            Shape(
                "Columns hold each outcome and group",
                (
                    Ask(
                        "What was the outcome?",
                        "groups",
                        named="outcome|surviv|died|dead|respon|result|admit",
                    ),
                    Ask("What differs between the groups?", "groups"),
                ),
                {
                    "success": Ask("Which outcome do you want to count?", levels_of=0),
                    "control": CONTROL,
                    "pair": SAME_SUBJECTS,
                    "count": COUNTED,
                    "measure": Ask("How should the effect be given?"),
                },
            ),
            Shape(
                "I will type the counts",
                (
                    Ask(
                        "The table of counts",
                        example="3,1; 1,9",
                        hint="Commas within a group, and a semicolon between groups.",
                    ),
                ),
                {"measure": Ask("How should the effect be given?")},
            ),
        ),
        examples=(Example("Survival on the Titanic, by sex", "titanic.csv", ("survived", "sex")),),
    ),
)


@with_data_options()
def crosstab(
    table: Any = None,
    outcomes: Any = None,
    *,
    data: Data = None,
    measure: str | None = None,
    method: str | None = None,
    success: Level = None,
    control: Level = None,
    count: ColumnName | None = None,
    block: ColumnName | None = None,
    paired: bool = False,
    pair: ColumnName | None = None,
    margin: float | Sequence[float] | None = None,
    scores: Sequence[float] | None = None,
    missing: Missing = "drop",
    **shared: Any,
) -> Result:
    """Are two categories related? A table of counts, an exact test and the size of the effect.

    Cases must be independent, unless they are paired or in blocks. A 2 x 2 table gets Barnard's
    test and the interval of Agresti & Min (2001); a larger one gets Fisher's test.

    >>> round(crosstab([[3, 2], [0, 5]]).pvalue, 4)
    0.0618

    Args:
        table: A formula, "outcome ~ group"; or counts, with groups as rows and success as the
            first column; or each case's group, with `outcomes`.
        outcomes: Each case's outcome, when `table` holds each case's group.
        measure: For 2 x 2, or with `control`: "difference", "risk-ratio" or "odds-ratio".
            For two outcomes in ordered groups: "trend".
        method: For 2 x 2: "barnard", "boschloo", "fisher", "central", "mid-p", "score",
            "chi-squared", "yates" or "z". Larger: "fisher" or "chi-squared". With `block`:
            "fisher" or "central" (2 x 2), "permutation" (larger) or "mantel-haenszel".
            Pairs: "mcnemar" (exact), "chi-squared" or "yates". A trend: "cochran-armitage"
            (exact) or "chi-squared".
        success: The outcome whose rate is compared; any others count together as failure.
        control: The group with which the others are compared.
        count: A column that says how many cases each row stands for.
        block: A column of strata, within which the groups are compared.
        paired: The table counts pairs, or each row holds both outcomes of a pair.
        pair: A column of ids that matches each case to its partner.
        null: The effect to test against. Left out, 0 for a difference and 1 for a ratio.
        margin: Test that the effect lies within this distance, or these two limits (equivalence).
            With an `alternative`, test that it is not worse by this much (non-inferiority).
        scores: For a trend, each group's place on its scale. Left out, the groups' own numbers, or
            else 1, 2, 3, ...
    """
    options = CountOptions.checked(margin=margin, **shared)
    if not isinstance(paired, bool | np.bool_):
        raise HandfulError("`paired` is True or False. To name a column of ids, give `pair`.")
    if block is not None and (paired or pair is not None):
        raise HandfulError("Pairs are already blocks of two: give `block` or pairs, not both.")
    is_trend = spelled(measure) == "trend" or spelled(method) in ("trend", "cochran-armitage")
    if scores is not None and not is_trend:
        raise HandfulError(
            '`scores` are for a trend. Give `measure` as "trend", or leave them out.'
        )
    if outcomes is None and (data is None) != (table is None) and not _is_formula(table):
        for option, value in (("count", count), ("pair", pair)):
            if value is not None:
                raise HandfulError(
                    f'`{option}` needs rows of cases and a formula, "outcome ~ group".'
                )
        raw = typed_table(data if table is None else table, block)
        design = _from_typed(raw, success, control, paired)
        if is_trend:
            design = with_scores(design, scale_of_labels(raw.groups.levels), scores)
    else:
        cases, outcome, factor = _cases(table, outcomes, data)
        tally = Tally(cases, success, control, count, missing)
        if paired and pair is None and outcomes is not None:
            design = tally.rows_of_pairs(factor, outcome)
        elif paired or pair is not None:
            design = tally.pairs(outcome, factor, pair)
        else:
            design = tally.crosstab(outcome, factor, block)
        if is_trend:
            column = cases.column(column_name(factor, cases))
            design = with_scores(design, scale_of(column), scores)
    return posed_at_margin(pose(design, measure, method, options)).ask()


def pose(design: Crosstab, measure: str | None, method: str | None, options: Options) -> Question:
    """The question for these counts. `control` and `method` can each settle the measure."""
    if design.control is not None and measure not in (None, "association"):
        measure, options = None, replace(CountOptions.of(options), measure=measure)
    if measure is None and method is not None and design.kind == counts.FOURFOLD:
        measure = fourfold.default_measure(VERB.choose(design, None, method).name)
    return VERB.pose(design, measure, method, options)


def _is_formula(table: object) -> bool:
    return isinstance(table, str) and "~" in table and not os.path.exists(os.path.expanduser(table))


def _from_typed(raw: Crosstab, success: object, control: object, paired: bool) -> Crosstab:
    if not paired:
        return oriented(raw, success, control, typed=True)
    if control is not None or raw.blocks is not None:
        raise HandfulError(
            "A paired table is one square table, whose rows are compared with its columns. "
            "It takes no `control` and no blocks."
        )
    return as_pairs(raw, success, typed=True)


def _cases(table: Any, outcomes: Any, data: Data) -> tuple[Table, str, str]:
    """The rows, and the names of their outcome and group."""
    if table is None:
        raise HandfulError('Give a table of counts, or a formula such as "outcome ~ group".')
    if isinstance(table, str) and isinstance(outcomes, str | None):
        cases = as_table(data)
        outcome, factor = split_formula(table, cases) if outcomes is None else (outcomes, table)
        if factor is None:
            raise HandfulError(
                f'A formula reads "outcome ~ group"; got "{table[:200]}". '
                "For one column, use `proportion`."
            )
        return cases, outcome, factor
    if data is not None:
        raise HandfulError('With `data`, name its columns in a formula: "outcome ~ group".')
    first, second = column_of(table, "x"), column_of(outcomes, "y")
    if first.name == second.name:
        first, second = replace(first, name="x"), replace(second, name="y")
    if index_labels([table, outcomes]) is not None:
        aligned = as_table({first.name: table, second.name: outcomes})
        return aligned.with_totals(), second.name, first.name
    if len(first.cells) != len(second.cells):
        raise HandfulError(
            f'"{first.name}" has {len(first.cells):,} values but "{second.name}" has '
            f"{len(second.cells):,}. Give one group and one outcome for each case."
        )
    return Table.of(first, second), second.name, first.name


def _each_block(design: Crosstab, options: Options) -> Results:
    assert design.blocks is not None
    name, levels = design.blocks
    fourfolds = design.kind == counts.FOURFOLD_BLOCKS
    parts = {}
    for level, table in zip(levels, design.counts, strict=True):
        part = replace(design, counts=table[None], blocks=None, exclusions=Exclusions())
        if not len(informative(part.counts)):
            note = f"This {name} lacks a second group or outcome, and adds nothing to the test."
            parts[level] = Result(title=level, n=part.n, notes=(note,))
        elif fourfolds:
            parts[level] = pose(part, "odds-ratio", None, replace(options, exact=None)).ask()
        else:
            parts[level] = _fisher_pvalue_of(part, options.seed, share=1 / len(levels))
    return Results.of(parts, title=f"{'Odds ratio' if fourfolds else 'Test'} in each {name}")


def _fisher_pvalue_of(part: Crosstab, seed: int, share: float) -> Result:
    """The test alone, within a share of the usual budget."""
    part = oriented(part, None, None, typed=True)
    draws = 9_999 if part.kind == counts.LARGER else None
    options = Options(confidence_level=None, n_resamples=draws, seed=seed, counts_first=True)
    with allowance(AFFORDABLE.times(share)):
        return replace(pose(part, None, "fisher", options).ask(), estimate=None)


def _against_control(design: Crosstab, options: Options) -> Results:
    """Each group beside the control, allowing for their number as `compare` does."""
    assert design.control is not None
    others = [group for group in range(len(design.groups.levels)) if group != design.control]
    each = Options(confidence_level=HOLM.level(options, len(others)))
    measure = CountOptions.of(options).measure
    parts = {}
    for group in others:
        two = design.with_groups([group, design.control])
        part = replace(two, control=None, exclusions=Exclusions())
        question = pose(part, measure, None, each)
        name = (" / " if question.method.ratio else " - ").join(part.groups.levels)
        parts[name] = replace(question.ask(), confidence_level=options.confidence_level)
    title = HOLM.caption(f"{question.method.quantity} for {design.success}", options)
    found = adjusted(HOLM, list(parts.values()))
    notes = family_floor_note(found, HOLM, options)
    return Results.of(dict(zip(parts, found, strict=True)), title=title, notes=notes)
