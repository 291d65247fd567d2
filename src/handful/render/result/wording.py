"""The wording of any `Result`, and the methods paragraph to which a family adds its own."""

from collections.abc import Sequence
from dataclasses import replace

from handful.core.result import QuantityName, Result
from handful.render import apa, procedure
from handful.render.prose import cite


def figures(result: Result, kind: str = "") -> str:
    """The numbers of any result, with the estimate under its own name. `kind` is the interval's."""
    for size, value in result.effect_sizes.items():
        if isinstance(size, QuantityName):
            ends = result.effect_intervals.get(size)
            result = replace(result, estimate=value, interval=ends, quantity=size)
    name = QuantityName.of(result.quantity)
    if name.symbol or (result.quantity is None and result.null is not None):
        return apa.figures(result, symbol=name.symbol or "b", kind=kind)
    return apa.named_figures(result, style="percent" if name.percent else "plain", kind=kind)


def sentence(result: Result) -> str:
    subject = (result.subject or result.title or "these data") + apa.bracket(result.direction)
    ending = apa.aside(result, 0, apa.size(result.n))
    if result.subject and result.estimate is not None:
        return f"{apa.capitalised(subject)} was {apa.figures(result)}{ending}."
    return f"For {subject}, {figures(result) or 'the data give no estimate'}{ending}."


def methods(
    result: Result, task: str = "", before: Sequence[str] = (), after: Sequence[str] = ()
) -> str:
    """`task` follows "We"; `before` and `after` are sentences around the account of the method."""
    pairs = [part for part in (result.parts or {}).values() if part.adjustment]
    task = task or f"analysed {result.subject or result.title or 'the data'}"
    method = f"We {task} using {apa.the(result.method_title)}{cite(result.sources)}."
    return procedure.paragraph(
        *before,
        method if result.method_title else "",
        *result.procedure,
        procedure.assumptions(result.assumes),
        procedure.sides(result),
        procedure.computation(result),
        procedure.simulation_error(result),
        procedure.floor(result),
        _pairwise(result, pairs) if pairs else _interval(result),
        *after,
        margin(result),
        procedure.left_out(result.dropped),
    )


def _interval(result: Result) -> str:
    if result.interval is None or result.confidence_level is None:
        return ""
    estimator = QuantityName.of(result.quantity).estimator
    named = f" for the {estimator} estimate" if estimator else ""
    return f"We report a {apa.level(result.confidence_level)} confidence interval{named}."


def _pairwise(result: Result, pairs: list[Result]) -> str:
    assert result.parts is not None
    first, caption = pairs[0], result.parts.title
    caption = caption[:1].lower() + caption[1:]
    own = first.method_title
    test = "" if own in caption or own in result.method_title else f" Each used {apa.the(own)}."
    said = {procedure.sides(result), procedure.computation(result)}
    drawn = [procedure.computation(pair) for pair in pairs if pair.computation == "simulated"]
    extra = procedure.distinct(s for s in (procedure.sides(first), *drawn) if s not in said)
    compared = f"We then made post hoc {caption}{cite(first.sources)}.{test}"
    return f"{compared} {extra.replace('The ', 'For each pair, the ')}".strip()


def margin(result: Result) -> str:
    if result.equivalence is None:
        return ""
    low, high = map(apa.given, result.equivalence.margin)
    how = f"two one-sided tests{cite(['Schuirmann 1987'])}"
    if result.equivalence.pvalue is None:
        how = "each pair's interval"
    return f"Equivalence was judged by {how}, with margins of {low} and {high}."
