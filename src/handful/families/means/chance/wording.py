"""A chance, in words."""

from handful.core.result import Result
from handful.render import apa


def sentence(result: Result) -> str:
    event, size = apa.lowered(result.quantity or ""), apa.size(result.n, "n")
    located = apa.estimate_of(result, style="percent")
    return (
        f"For {result.title}, the estimated {event} was {located}{apa.aside(result, None, size)}."
    )
