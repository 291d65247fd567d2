"""A curve: what it was fitted for, then the tests of its form."""

import math

from handful.core.result import Result
from handful.data.labels import grouped
from handful.families.curves.inference import is_open
from handful.families.curves.parameters import Quantity
from handful.families.curves.result import CurveModel
from handful.render import apa, procedure
from handful.render.prose import cite

_SPOKEN = {"ec50": "EC50", "km": "Km", "half_life": "half-life", "doubling_time": "doubling time"}


def sentence(model: CurveModel) -> str:
    shape, unit = model.fit.layout.shape, model.subjects
    size = apa.size(model.n) + (" independent experiments" if unit else "")
    names = model.leading
    if not len(model.comparisons):
        names += [name for name in model.coefficients if name not in names]
    quantities = dict(zip(model.fit.names, model.fit.quantities, strict=True))
    found = apa.first_few((_told(quantities[n], model.coefficients[n]) for n in names), len(names))
    tests = "".join(f"; {apa.lowered(test.title)}, {apa.test(test)}" for test in model.tests)
    return f"In the {shape.title} {model.formula}{apa.bracket(size)}, {found}{tests}."


def _told(quantity: Quantity, row: Result) -> str:
    subject = _SPOKEN.get(quantity.parameter, quantity.parameter)
    if quantity.comparison:
        subject = f"the {subject} {quantity.comparison} ({quantity.of})"
    elif quantity.group is not None:
        subject += f" for {quantity.of}"
    if row.estimate is None or math.isinf(row.estimate) or is_open(row):
        ends = apa.estimate(None, row.interval, row.confidence_level)
        return f"{subject} was not determined by the data{apa.bracket(ends)}"
    return f"{subject} was {apa.figures(row)}"


def methods(model: CurveModel) -> str:
    shape, frame = model.fit.layout.shape, model.frame
    held = [f"{name} at {apa.given(value)}" for name, value in model.fixed.items()]
    logged = [name for name in shape.logged if name not in model.fixed]
    weights, groups = frame.extra.get("weights"), model.fit.layout.groups
    sharing = f"sharing {apa.series(model.shared)}" if model.shared else "sharing no parameter"
    tested = grouped((test.method_title, test) for test in model.tests)
    adjusted = any(row.adjusted_pvalue is not None for row in model.comparisons.values())
    return procedure.paragraph(
        f"We fitted the {shape.title} {frame.response.name} = {model.equation} by "
        f"{apa.lowered(model.method_title)}{cite(model.sources)}.",
        f"We fixed {apa.series(held)}." if held else "",
        f"Each of the {len(groups)} groups had its own curve, {sharing}." if groups[1:] else "",
        f"Squared residuals were weighted by {weights.name}." if weights else "",
        f"We estimated {apa.series(logged)} on the log scale." if logged else "",
        *(
            f"We tested {apa.series(f'“{apa.lowered(test.title)}”' for test in tests)} by "
            f"{apa.the(title)}{cite(tests[0].sources)}."
            for title, tests in tested.items()
        ),
        procedure.assumptions(model.assumes),
        procedure.of_several(model.coefficients),
        f"Comparisons were adjusted by Holm's rule{cite(['Holm 1979'])}." if adjusted else "",
        procedure.intervals(model.confidence_level),
        procedure.left_out(model.dropped),
    )
