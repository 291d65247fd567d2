"""The second opinion under an answer, and the note when the two disagree."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from handful.core.result import Result, SecondOpinion
from handful.render import apa, numbers
from handful.render.blocks import Paragraph

Opinions: TypeAlias = Mapping[str, SecondOpinion]
"""By the name of a row, or "" for a single answer."""

_MAX_NAMED = 8


def of(opinion: SecondOpinion | None) -> Opinions:
    return {"": opinion} if opinion else {}


def line(opinions: Opinions, quantity: str | None = None) -> Paragraph:
    """The estimate is named if it is not the answer's own `quantity`."""
    others = {name: opinion.result for name, opinion in opinions.items()}
    if not others:
        return Paragraph("")
    brief = len(others) > 2
    more = ["..."] if len(others) > _MAX_NAMED else []
    first = next(iter(others.values()))
    differs = quantity and first.interval and first.quantity != quantity
    named = f"{apa.lowered(first.quantity or '')} " if differs else ""
    opening = f"Second opinion ({apa.lowered(first.method_title)}): {named}"

    def written(p_equals: Callable[[float], str]) -> str:
        each = [
            (f"{name}: " if name else "") + _figures(other, brief, p_equals)
            for name, other in list(others.items())[:_MAX_NAMED]
        ]
        return opening + "; ".join(each + more)

    return Paragraph(written(numbers.p_equals), wrapped=False, prose=written(apa.pvalue))


def notes(opinions: Opinions) -> list[str]:
    split = {name: opinion for name, opinion in opinions.items() if opinion.disagrees}
    if not split:
        return []
    first, names = next(iter(split.values())), [name for name in split if name]
    where = (
        f" for {apa.series(names if len(names) < 5 else [*names[:3], 'others'])}" if names else ""
    )
    level = 1 - (first.result.confidence_level or 0.95)
    return [
        f"The second opinion falls on the other side of p = {level:.6g}{where}, so the conclusion "
        f"rests on the assumption of {first.assumption}. Decide from the design whether that "
        "holds, not from the p-values, and report both."
    ]


def _figures(other: Result, brief: bool, p_equals: Callable[[float], str]) -> str:
    tested = "" if other.pvalue is None else p_equals(other.pvalue)
    if other.adjusted_pvalue is not None:
        tested = f"adjusted {p_equals(other.adjusted_pvalue)}"
    if other.interval is None or (brief and tested):
        return tested or numbers.number(other.estimate)
    estimate, interval = numbers.estimate_with_span(other.estimate, *other.interval)
    return apa.joined(f"{estimate} ({interval})".lstrip(), tested)
