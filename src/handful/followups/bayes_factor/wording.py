"""A Bayes factor, in words."""

import math

from handful.core.result import Result
from handful.numerics.bayes import Evidence
from handful.render import apa
from handful.render.prose import maths
from handful.render.result import wording as generic


def sentence(result: Result) -> str:
    assert result.estimate is not None and isinstance(result.record, Evidence)
    factor = apa.equals("BF10", result.estimate)
    if not 0 < result.estimate < math.inf:
        factor = maths(" > 1e+300" if result.estimate else " < 1e-300", "BF10")
    subject = result.title + apa.bracket(result.direction)
    how = apa.bracket(apa.size(result.n), result.record.prior)
    return f"For {subject}, the evidence was {result.record.strength}: {factor}{how}."


def methods(result: Result) -> str:
    assert isinstance(result.record, Evidence)
    return generic.methods(result, after=[f"The alternative had a {result.record.prior}."])
