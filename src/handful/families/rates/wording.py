"""A rate or a ratio of rates, in words."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.rates.design import Rates
from handful.render import apa, claims
from handful.render.result import wording as generic
from handful.render.results.wording import pairs_listing


def sentence(result: Result) -> str:
    design = design_of(result, Rates)
    size = apa.size(design.n) if design.has_subjects else ""
    subject = f"the rate of {design.outcome}"
    if not design.contrasts:
        return (
            f"{apa.capitalised(subject)} {design.unit} ({_counted(design, 0)}) was "
            f"{apa.figures(result)}{apa.aside(result, None, size)}."
        )
    if result.parts:
        verdict = "differed" if claims.significant(result) else "did not clearly differ"
        between = f"between levels of {design.factor}" if design.factor else "between the groups"
        if design.control is not None and result.from_pairs:  # no other pair was tested
            control = apa.level_name(design.factor, design.labels[design.control])
            some = "at least one" if claims.significant(result) else "any"
            between = f"between {control} and {some} other group"
        return (
            f"{apa.capitalised(subject)} {verdict} {between}, {apa.test(result)}"
            f"{apa.aside(result, 1, size)}: {pairs_listing(result.parts)}."
        )
    pair = design.contrasts[0]
    names = [apa.level_name(design.factor, design.labels[group]) for group in pair]
    if result.estimate is None:
        return f"No {design.outcome} were seen for {apa.series(names)}, so there is no rate ratio."
    names = [f"{name} ({_counted(design, at)})" for name, at in zip(names, pair, strict=True)]
    claim = claims.contrast(result, claims.leaning(result), f"{subject} was", names)
    return claims.stated(result, claim, apa.named_figures(result), size)


def _counted(design: Rates, group: int) -> str:
    events, exposure = design.totals[group]
    return f"{events:,} in {apa.value(exposure * design.per, 6)} {design.units}"


def methods(result: Result) -> str:
    design = design_of(result, Rates)
    task = "compared the rates" if design.contrasts else "estimated the rate"
    return generic.methods(result, f"{task} of {design.title}")
