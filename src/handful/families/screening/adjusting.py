"""Allow for the number of outcomes, and say which could not be tested."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import LEAST_PVALUE
from handful.core.notes import FLOOR, Note
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.results import Results
from handful.core.types import Booleans, Floats
from handful.data.exclusions import counted
from handful.data.labels import listing
from handful.families.screening.design import Outcomes
from handful.families.screening.max_t import Formula, max_t_pvalues
from handful.numerics.adjustment import FDR, FOR_ANY_PVALUES, UNADJUSTED, Adjustment

MAX_T = Adjustment("max-t", "step-down max-t", ("Westfall & Young 1993",))
RULES = FOR_ANY_PVALUES | {MAX_T.name: MAX_T}
_REMEDY = 'Add units, or use a t test with `adjust` "fdr"'


@dataclass(frozen=True)
class ScreenOptions(Options):
    adjust: str = "fdr"
    """The adjustment for multiple testing."""


def adjusted(
    design: Outcomes,
    options: ScreenOptions,
    columns: dict[str, Any],
    common: Finding,
    formula: Formula | None = None,
) -> Finding:
    """Add the outcomes' columns to what they have in `common`, and adjust the p-values.

    An outcome with no p-value is not a question that was asked.
    """
    pvalues = columns["pvalue"] = np.maximum(columns["pvalue"], LEAST_PVALUE)
    rule, notes = RULES[options.adjust], common.notes
    tested = ~np.isnan(pvalues)
    if not tested.any():
        raise HandfulError(
            "No outcome can be tested: each lacks values in a group, or variation within the "
            'groups. With a value in each group, the method "permutation" needs no more.'
        )
    floors = columns.get("smallest_pvalue")
    if rule is MAX_T:
        corrected, floor = max_t_pvalues(design, options, formula, tested)
        corrected = np.maximum(corrected, pvalues)
        floors = np.maximum(floor, 0 * pvalues if floors is None else floors)
    else:
        corrected = np.full(len(pvalues), np.nan)
        corrected[tested] = rule.apply(pvalues[tested])
    if floors is not None:
        remedy = _REMEDY if common.computation == "exact" else "Raise `n_resamples`"
        remedy = "Add units" if design.events else remedy
        said = _floor_note(floors[tested], corrected, options, remedy)
        notes += tuple(Note(text, FLOOR) for text in said)
        if rule not in (FDR, MAX_T):
            floors = floors.copy()
            floors[tested] = rule.apply(floors[tested])
    columns |= {"adjusted_pvalue": corrected, "smallest_pvalue": floors}
    gaps = design.n - columns["n"]
    if gaps.any():
        columns["dropped"] = gaps + design.exclusions.dropped
    present = {name: column for name, column in columns.items() if column is not None}
    notes += _gap_notes(design, gaps > 0, tested)
    return replace(common, parts=Results(names=design.names, columns=present), notes=notes)


def _floor_note(
    floors: Floats, corrected: Floats, options: ScreenOptions, remedy: str
) -> tuple[str, ...]:
    """Permutation p-values are coarse, and an adjustment may ask for finer ones than exist."""
    least, count, rule = float(floors.min()), len(floors), RULES[options.adjust]
    needed = math.ceil(least * count / options.alpha - 1e-9)
    opening = f"These permutations cannot give p below {least:.3g}, so"
    if least > options.alpha:
        return (f"{opening} no outcome can pass, however large its effect. {remedy}.",)
    if needed <= 1 or rule in (MAX_T, UNADJUSTED) or (corrected <= options.alpha).any():
        return ()
    if rule is not FDR:
        return (
            f"{opening} none of {count:,} outcomes can pass {rule.title}, "
            'however large its effect. With `adjust` "max-t" they can.',
        )
    return (f"{opening} no outcome can pass unless {needed:,} do together. {remedy}.",)


def _gap_notes(design: Outcomes, gapped: Booleans, tested: Booleans) -> tuple[str, ...]:
    notes: tuple[str, ...] = ()
    if (partial_outcomes := gapped & tested).any():
        notes += (
            f"{named(design, partial_outcomes)} missing values, and each outcome uses the rest of "
            "its own. If values are missing because they were low, the estimates are biased.",
        )
    if not tested.all():
        notes += (
            f"{named(design, ~tested)} too few values or too little variation for this method, "
            "so no p-value and no part in the adjustment.",
        )
    return notes


def named(design: Outcomes, which: Booleans) -> str:
    """The start of a sentence: '2 outcomes ("a", "b") have'."""
    places = np.flatnonzero(which)
    names = listing([design.names[place] for place in places[:3].tolist()])
    more, verb = ", ..." if len(places) > 3 else "", "have" if len(places) > 1 else "has"
    return f"{counted(len(places), 'outcome')} ({names}{more}) {verb}"
