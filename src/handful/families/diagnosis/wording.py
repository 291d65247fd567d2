"""A diagnosis, in words."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.diagnosis.cutoffs import Accuracy
from handful.families.diagnosis.design import YES_NO, Cases
from handful.render import apa
from handful.render.result import wording as generic


def sentence(result: Result) -> str:
    design = design_of(result, Cases)
    (diseased, healthy), record = design.sizes, result.record
    sizes = f"{diseased:,} with and {healthy:,} without"
    area = apa.figures(result, style="fraction")
    opening = f"As a test for {design.condition}, {design.positive}"
    accuracy = ""
    if isinstance(record, Accuracy) and result.parts is not None:
        parts = result.parts["sensitivity"], result.parts["specificity"]
        sensitivity, specificity = (apa.estimate_of(part, style="percent") for part in parts)
        accuracy = f"a sensitivity of {sensitivity}, and a specificity of {specificity}"
        if design.kind == YES_NO:
            return f"{opening} had {accuracy} ({sizes})."
        chosen = ", chosen from the data," if record.apparent else ""
        held_out = " on held-out cases" if record.apparent else ""
        accuracy = f"; the cutoff {record.rule}{chosen} had {accuracy}{held_out}"
    aside = apa.aside(result, 0.5, sizes)
    return f"{opening} gave an area under the ROC curve of {area}{aside}{accuracy}."


def methods(result: Result) -> str:
    design = design_of(result, Cases)
    taken = f"We took {design.positive} to indicate {design.condition}."
    return generic.methods(result, "estimated the area under the ROC curve", [taken])
