"""The methods of `screen` for yes/no outcomes. Each distinct table is put to `crosstab` once."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from handful.core import registry
from handful.core.method import TESTS, Counterpart, Method
from handful.core.result import Finding, Result
from handful.core.types import Integers
from handful.families.screening.adjusting import ScreenOptions, adjusted
from handful.families.screening.design import EVENTS, PAIRED_EVENTS, SEVERAL_EVENTS, Outcomes
from handful.numerics.cost import AFFORDABLE, allowance
from handful.numerics.progress import track

_MAX_UNITS_FOR_BARNARD = 1_000
_LARGE = "large counts"


def _tables(design: Outcomes) -> Integers:
    """For each outcome, events and others by group; or pairs by their two outcomes."""
    if design.paired:
        cells = [[(design.x == a) & (design.y == b) for b in (1, 0)] for a in (1, 0)]
    else:
        cells = [[sample == 1, sample == 0] for sample in design.samples]
    return np.array([[cell.sum(axis=0) for cell in row] for row in cells]).transpose(2, 0, 1)


def _answer(table: Integers, method: str, design: Outcomes, options: ScreenOptions) -> Result:
    ask, totals = registry.verb("crosstab").function, table.sum(axis=1)
    if not (totals.any() if design.paired else totals.all()):
        return Result()
    rates, level = table[:, 0] / np.maximum(totals, 1), options.confidence_level
    asked = partial(ask, table, method=method, alternative=options.alternative, rng=options.seed)
    if design.kind == EVENTS:
        found: Result = asked(measure="difference", null=options.null, confidence_level=level)
        return found
    unlike = int(table[0, 1] - table[1, 0])
    estimate = unlike / int(table.sum()) if design.paired else float(np.ptp(rates))
    if not (table[0, 1] + table[1, 0] if design.paired else table.sum(axis=0).all()):
        return Result(estimate=estimate, pvalue=1.0, smallest_pvalue=1.0)
    return Result.of(asked(paired=design.paired, confidence_level=None), estimate=estimate)


def _each_table(method: str, design: Outcomes, options: ScreenOptions) -> Finding:
    tables, places = np.unique(_tables(design), axis=0, return_inverse=True)
    with allowance(AFFORDABLE.times(1 if design.kind == EVENTS else 10 / (10 + len(tables)))):
        each = track(tables, "Outcomes", len(tables))
        answers = [_answer(table, method, design, options) for table in each]
    rows = [
        (a.estimate, *(a.interval or (None,) * 2), a.pvalue, a.smallest_pvalue) for a in answers
    ]
    estimate, low, high, pvalue, least = np.array(rows, float)[places].T
    columns = {"estimate": estimate, "pvalue": pvalue, "n": tables.sum(axis=(1, 2))[places]}
    if not np.isnan(low).all():
        columns |= {"low": low, "high": high}
    if method == "chi-squared":
        notes = tuple(note for answer in answers for note in answer.notes)
        return adjusted(design, options, columns, Finding(notes=notes[:1]))
    columns["smallest_pvalue"] = np.where(np.isnan(pvalue), np.nan, np.nan_to_num(least))
    rule = next((a.two_sided_rule for a in answers if a.two_sided_rule), None)
    common = Finding(computation="exact", two_sided_rule=rule)
    if draws := next((a.n_resamples for a in answers if a.n_resamples), None):
        common = replace(common, computation="simulated", n_resamples=draws, seed=options.seed)
    return adjusted(design, options, columns, common)


def _method(name: str, kind: str, title: str, *sources: str, **fields: Any) -> Method:
    accepts = {EVENTS: TESTS, PAIRED_EVENTS: {"alternative"}}.get(kind, ())
    formula, cases = name == "chi-squared", "pairs" if kind == PAIRED_EVENTS else "units"
    exact = "mcnemar" if kind == PAIRED_EVENTS else "fisher"
    fields.setdefault("counterpart", Counterpart(exact if formula else "chi-squared", _LARGE))
    return Method(
        name=name,
        measure="proportion",
        designs=(kind,),
        title=title,
        quantity="Range of the rates" if kind == SEVERAL_EVENTS else "Risk difference",
        assumes=f"independent {cases}" + (", and large expected counts" if formula else ""),
        sources=sources,
        run=partial(_each_table, name),
        accepts=frozenset({"adjust", *accepts}),
        **fields,
    )


def _is_small(design: Outcomes) -> bool:
    return design.n <= _MAX_UNITS_FOR_BARNARD


METHODS = (
    _method(
        "barnard",
        EVENTS,
        "Barnard's exact test",
        "Barnard 1945",
        "Agresti & Min 2001",
        default_for=_is_small,
        counterpart=Counterpart("fisher", "fixed totals of each outcome"),
    ),
    _method(
        "fisher", EVENTS, "Fisher's exact test", "Fisher 1935b", "Fay, Proschan & Brittain 2015"
    ),
    _method("chi-squared", EVENTS, "Pearson's chi-squared test", "Pearson 1900"),
    _method("fisher", SEVERAL_EVENTS, "Fisher's exact test", "Freeman & Halton 1951"),
    _method("chi-squared", SEVERAL_EVENTS, "Pearson's chi-squared test", "Pearson 1900"),
    _method("mcnemar", PAIRED_EVENTS, "McNemar's exact test", "McNemar 1947"),
    _method("chi-squared", PAIRED_EVENTS, "McNemar's chi-squared test", "McNemar 1947"),
)
