"""A diagnosis: which class and direction were taken, the area, and the accuracy at a cutoff."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.exact.counts.fourfold import Fourfold
from handful.families.diagnosis.cutoffs import Accuracy
from handful.families.diagnosis.design import YES_NO, Cases
from handful.render import numbers
from handful.render.blocks import Layout, Workings
from handful.render.result import layout as generic
from handful.render.results.layout import table_grids

_MAX_LISTED = 500


def layout(result: Result) -> Layout:
    design = design_of(result, Cases)
    diseased, healthy = design.sizes
    facts = [
        ("Diseased", f"{design.condition} ({diseased:,} cases, against {healthy:,})"),
        ("Positive", design.positive),
        *_cutoff(result.record, design),
    ]
    answer = generic.answer_facts(result)
    if design.kind == YES_NO and result.parts is not None:
        answer = [_rate(result.parts["sensitivity"]), _rate(result.parts["specificity"]), *answer]
    curve = table_grids(result) if len(design.tally.scores) <= _MAX_LISTED else []
    return generic.around(result, facts, [Workings(curve)], answer)


def _cutoff(record: object, design: Cases) -> list[generic.Fact]:
    if not isinstance(record, Accuracy):
        why = "no cutoff beats chance" if min(design.sizes) > 1 else "a class has only one case"
        return [("Cutoff", f"none was chosen: {why}")]
    if record.apparent is None:
        return [("Classed rightly", _right(record.counts))]
    return [
        ("Cutoff", f"{record.rule}, chosen from these data by Youden's index"),
        ("Classed rightly", f"{_right(record.counts)}, when held out"),
        ("Apparent (optimistic)", _right(record.apparent)),
    ]


def _rate(part: Result) -> tuple[str, str]:
    ends = f"  ({' to '.join(map(numbers.share, part.interval))})" if part.interval else ""
    return part.quantity or "", numbers.share(part.estimate) + ends


def _right(counts: Fourfold) -> str:
    true, diseased, false, healthy = counts
    return f"{true:,} of {diseased:,} diseased and {healthy - false:,} of {healthy:,} others"
