"""Times to an event, in words."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.survival.design import Lifetimes
from handful.render import apa, claims
from handful.render.prose import cite
from handful.render.result import wording as generic
from handful.render.results.wording import pairs_listing


def sentence(result: Result) -> str:
    design = design_of(result, Lifetimes)
    size = apa.joined(apa.size(design.n), f"{design.happened.sum():,} with the event")
    if len(design.labels) > 2:
        return _several(result, design, size)
    if not design.factor:
        return f"For {design.outcome}, {_figures(result)}{apa.aside(result, None, size)}."
    names = [_described(design, group) for group in design.contrasts[0]]
    claim = f"{design.outcome} was compared between {names[0]} and {names[1]}"
    if (lean := claims.leaning(result)) is not None:
        subject = _SUBJECTS.get(result.measure or "", "the hazard")
        claim = claims.contrast(result, lean, f"{subject} was", names)
    within = f"allowing for {design.strata.name}, " if design.strata else ""
    return claims.stated(result, within + claim, _figures(result), size)


_SUBJECTS = {
    "median": "the median time",
    "survival": "survival",
    "restricted-mean": "the restricted mean",
}


def _figures(result: Result) -> str:
    if result.ratio:
        return apa.figures(result, symbol="HR")
    if result.estimate is None:
        return apa.joined("the median was not reached", apa.figures(result))
    return apa.named_figures(result, style="percent" if result.measure == "survival" else "plain")


def _described(design: Lifetimes, group: int) -> str:
    curve = design.curves[group]
    median = "median not reached" if curve.median is None else apa.equals("Mdn", curve.median)
    counts = f"{curve.n_events:,} of {curve.n:,} with the event"
    return f"{apa.level_name(design.factor, design.labels[group])} ({counts}, {median})"


def _several(result: Result, design: Lifetimes, size: str) -> str:
    among = f"among the {len(design.labels)} levels of {design.factor}"
    among += f", allowing for {design.strata.name}" if design.strata else ""
    claim = claims.differed(result, _SUBJECTS.get(result.measure or "", "survival"), among)
    assert result.parts is not None
    found = claims.stated(result, claim, apa.test(result), size).removesuffix(".")
    return f"{found}; the pairs were: {pairs_listing(result.parts)}."


def methods(result: Result) -> str:
    design = design_of(result, Lifetimes)
    task = f"estimated {apa.the(result.quantity or '')} of {design.outcome}"
    if design.factor:
        what = design.outcome if result.ratio else f"the {compared_quantity(result)}"
        within = f", stratified by {design.strata.name}," if design.strata else ""
        task = f"compared {what} between levels of {design.factor}{within}"
    curves = f"Survival was estimated by the product-limit method{cite(['Kaplan & Meier 1958'])}."
    return generic.methods(result, task, [event_sentence(design.event), curves])


def compared_quantity(result: Result) -> str:
    """What each group has, where the estimate is a difference."""
    return (result.quantity or "").removeprefix("Difference in ")


def event_sentence(meaning: str) -> str:
    return f"The event was {meaning}, and other times were censored." if meaning else ""
