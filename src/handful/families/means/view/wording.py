"""Measurements, in the words of their design."""

from dataclasses import replace

from handful.core.question import design_of
from handful.core.result import Result
from handful.data.designs import Blocks, Measurements, Pairs
from handful.data.exclusions import counted
from handful.families.means.view import sentences
from handful.render import apa
from handful.render.prose import maths
from handful.render.result import wording as generic


def sentence(result: Result) -> str:
    design = design_of(result, object)
    if isinstance(design, Measurements):
        by_count = {1: sentences.one_sample, 2: sentences.two_groups}
        return by_count.get(len(design.labels), sentences.several_groups)(result, design)
    subject = f"{apa.the(result.quantity or 'statistic')} was"
    return f"For the {result.title}, {subject} {apa.figures(result)}{apa.aside(result)}."


def methods(result: Result) -> str:
    design = design_of(result, object)
    if not isinstance(design, Measurements):
        return generic.methods(result, f"analysed a custom statistic ({result.title})")
    averaged = f"Replicates were averaged within each {design.case_noun}, the unit of analysis."
    before = [] if design.replicates is None else [averaged]
    after = [_effect_size(result, design)]
    if isinstance(design, Blocks) and design.repeated:
        count, missing = len(design.block_labels), counted(result.dropped, "missing value")
        before.append(f"There were repeated measures on {counted(count, 'subject')}.")
        if result.dropped:
            after.append(f"The data had {missing}; subjects kept their other values.")
        result = replace(result, dropped=0)
    return generic.methods(result, _task(result, design), before, after)


def _task(result: Result, design: Measurements) -> str:
    if len(design.labels) == 1:
        return f"estimated {apa.the(result.quantity or '')} of {result.title}"
    what = f"{design.outcome} between levels of {design.factor}" if design.factor else ""
    within = f" within each {design.block_name}" if isinstance(design, Blocks) else ""
    paired = ", in pairs," if isinstance(design, Pairs) else ""
    return f"compared {what or apa.series(design.labels)}{within}{paired}"


def _effect_size(result: Result, design: Measurements) -> str:
    if result.measure != "mean" or "cohen_d" not in result.effect_sizes:
        return ""
    if "cohen_dz" in result.effect_sizes:
        return f"Cohen's {maths('', 'dz')} uses the SD of the differences."
    return f"Cohen's {maths('', 'd')} uses the pooled SD." if design.labels[1:] else ""
