"""Agreement: the limits or the line beside the answer, and each ICC with when to use it."""

from handful.core.result import Result
from handful.families.agreement.icc import Icc
from handful.families.agreement.kappa import Agreement
from handful.families.agreement.limits import Limits
from handful.render import numbers
from handful.render.blocks import Layout, Paragraph
from handful.render.result import layout as generic

_CHOOSING = (
    "Choose by the design, not by the size. Absolute agreement counts a rater's steady offset as "
    'disagreement. Consistency (`form="consistency"`) forgives it. One-way (`form="one-way"`) is '
    "for subjects who each had different raters. A mean of ratings (`average=True`) applies only "
    "if that mean is what will be used in practice."
)


def layout(result: Result) -> Layout:
    record, parts = result.record, result.parts
    if isinstance(record, Agreement):
        observed, by_chance = map(numbers.share, record)
        return generic.around(result, [("Agreement", f"{observed}  ({by_chance} by chance)")])
    if isinstance(record, Limits) and parts is not None:
        lower, upper = (part.estimate or 0.0 for part in parts.values())
        spread = "SD of the differences", numbers.number(record.sd)
        return generic.around(result, [(parts.title, numbers.span(lower, upper)), spread])
    if isinstance(record, Icc) and parts is not None:
        return generic.around(result, blocks=[Paragraph(_CHOOSING)])
    return generic.around(result)
