"""Agreement, in words."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.agreement.design import Ratings
from handful.families.agreement.icc import Icc
from handful.families.agreement.kappa import Agreement
from handful.families.agreement.limits import Limits
from handful.render import apa
from handful.render.result import wording as generic


def sentence(result: Result) -> str:
    record, parts, size = result.record, result.parts, apa.size(result.n, "n")
    name = apa.lowered(result.quantity or "")
    if isinstance(record, Limits) and parts is not None:
        lower, upper = (apa.estimate_of(part) for part in parts.values())
        return (
            f"The {name} ({result.direction}) was {apa.figures(result)}; "
            f"the lower {apa.level(record.content)} limit of agreement was {lower}, and the upper "
            f"{upper}{apa.aside(result, float(result.ratio), size)}."
        )
    if isinstance(record, Icc | Agreement):
        found = apa.figures(result, style="fraction")
        if isinstance(record, Icc):
            name = "{} ({})".format(*record.symbol_and_words)
        else:
            found += f", with an observed agreement of {apa.percent(record.observed)}"
        return f"For {result.title}, {name} was {found}{apa.aside(result, 0, size)}."
    assert parts is not None
    return (
        f"The line of {result.direction} had a slope of {apa.figures(result)}, and an intercept "
        f"of {apa.estimate_of(parts['intercept'])}{apa.aside(result, None, size)}."
    )


def methods(result: Result) -> str:
    design, record = design_of(result, Ratings), result.record
    task = f"assessed the agreement of {design.who}"
    if isinstance(record, Limits):
        what = "ratios" if result.ratio else "differences"
        enclosed = f"The limits estimate the central {apa.level(record.content)} of {what}."
        return generic.methods(result, task, after=[enclosed])
    if isinstance(record, Icc | Agreement):
        return generic.methods(result, f"{task} by {result.quantity},")
    return generic.methods(result, f"fitted a line of {result.direction}")
