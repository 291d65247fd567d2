"""Three or more groups: an overall test, and each pair by the method for two."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from handful.core.errors import HandfulError
from handful.core.method import Method
from handful.core.notes import FLOOR, NO_ANSWER, Note, code_of
from handful.core.options import Options
from handful.core.result import Finding
from handful.families.survival.design import SEVERAL, Lifetimes
from handful.families.survival.options import SurvivalOptions
from handful.models.pairwise import PairTest, require_baseline, with_pairs
from handful.numerics.adjustment import adjusted, choose_adjustment
from handful.numerics.cost import shared_budget

MAX_PAIRS = 200

Test = Callable[[Lifetimes, Options], Finding]


def for_several(two: Method, overall: Test | None = None) -> Method:
    """With no `overall` test, the least adjusted p-value among the pairs serves as one."""
    return replace(
        two,
        designs=(SEVERAL, f"{SEVERAL} in blocks") if overall else (SEVERAL,),
        accepts=two.accepts | {"adjust"},
        run=partial(_each_pair, two, overall),
        pair_by_pair=overall is None,
    )


def _each_pair(
    two: Method, overall: Test | None, design: Lifetimes, options: SurvivalOptions
) -> Finding:
    count, rule = len(design.contrasts), choose_adjustment(options.adjust)
    if count > MAX_PAIRS:
        raise HandfulError(
            f'"{design.factor}" has {len(design.labels)} groups, which make over {MAX_PAIRS} '
            "pairs. Name a `control`; or if it is a measurement, use `fit` with `event`."
        )
    if overall and options.null != 1:
        two.run(design, options)  # which says why it takes no other null
    require_baseline(design.control, options, float(two.ratio))
    whole = overall(design, options) if overall and options.alternative == "two-sided" else None

    def compared(pair: Lifetimes) -> Finding:
        if overall and not pair.happened.any():
            text = f"No event happened in {' or '.join(pair.labels)}, so they are not compared."
            return Finding(notes=(Note(text, NO_ANSWER),))
        return two.run(pair, rule.for_each(options, count))

    with shared_budget(options.exact, max(1, count / 3)):
        pairs = adjusted(rule, [compared(design.two_of(*both)) for both in design.contrasts])
    notes = dict.fromkeys(note for pair in pairs for note in pair.notes if code_of(note) != FLOOR)
    test = PairTest.of(two)._replace(sources=())  # the whole answer cites them
    return with_pairs(whole, pairs, rule, test, design, options, notes)
