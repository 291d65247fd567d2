"""These designs in words. Where there are subjects, it is they that are counted."""

from dataclasses import replace

from handful.core.question import design_of
from handful.core.result import Result
from handful.core.results import Results
from handful.data.exclusions import counted
from handful.data.labels import Labels
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.methods import CROSSOVER, UNREPLICATED
from handful.families.means.view.sentences import pairs_text
from handful.render import apa, claims, procedure
from handful.render.prose import cite
from handful.render.result import wording as generic


def subjects_text(design: Factorial) -> str:
    layout = design.layout
    if layout.subjects is None:
        return ""
    count = f"{design.n:,}{_column(layout.subjects)}, with {layout.n:,} values"
    return f"{count}; {_within(design)} varied within them"


def _column(subjects: Labels) -> str:
    """Wide data have a row to each subject, and no column that names them."""
    return "" if subjects.name == "row" else f" ({subjects.name})"


def sentence(result: Result) -> str:
    design = design_of(result, Factorial)
    if result.terms is None:
        return generic.sentence(result)
    layout = design.layout
    size = apa.joined(
        apa.size(design.n) + (" subjects" if layout.subjects else ""),
        f"replicates averaged within each {design.case_noun}" if design.replicates else "",
    )
    within = "across levels of" if design.kind == CROSSOVER else "on"
    opening = [f"with repeated measures {within} {_within(design)}"] if layout.subjects else []
    if layout.nuisance:
        opening.append(f"adjusting for {apa.series(each.name for each in layout.nuisance)}")
    if design.is_one_difference:
        claim = apa.joined(*opening, _difference(result, design))
        return claims.stated(result, claim, apa.named_figures(result), size)
    ending = apa.bracket(size, apa.lowered(result.method_title))
    if pairs := _follow_ups(result, design):
        ending += f". In the follow-up tests, {pairs}"
    return f"{apa.capitalised(apa.joined(*opening, _terms(result.terms, design)))}{ending}."


def _difference(result: Result, design: Factorial) -> str:
    factor = design.layout.factors[0]
    names = [apa.level_name(factor.name, factor.levels[at]) for at in design.contrasts[0]]
    verb = f"{'geometric mean' if result.ratio else 'mean'} {design.outcome} was"
    return claims.contrast(result, claims.leaning(result), verb, names)


def _terms(terms: Results, design: Factorial) -> str:
    said: list[str] = []
    for name, factors in design.layout.named_terms.items():
        term = terms[name]
        if design.kind == UNREPLICATED:  # its interval is for that effect alone
            term = replace(term, adjusted_pvalue=None)
        if term.pvalue is None:
            continue
        crossed = " by ".join(design.layout.factors[at].name for at in factors)
        on = "" if said else f" on {design.outcome}"
        subject = f"the {crossed} interaction" if factors[1:] else f"the effect of {crossed}{on}"
        verdict = "significant" if claims.significant(term) else "not significant"
        figures = apa.joined(apa.estimate_of(term), apa.term_test(term))
        said.append(f"{subject} was {verdict}, {figures}")
    return apa.series(said, "; ")


def _follow_ups(result: Result, design: Factorial) -> str:
    if result.parts is None:
        return ""
    factors, named = design.layout.factors, {}
    word, own = " over " if result.ratio else " minus ", factors[design.compared]
    for each, part in zip(design.comparisons, result.parts.values(), strict=True):
        levels = (apa.level_name(own.name, own.levels[at]) for at in (each.first, each.second))
        where = [f"{factors[f].name} = {factors[f].levels[at]}" for f, at in each.at.items()]
        named[word.join(levels) + (f" at {apa.series(where)}" if where else "")] = part
    return pairs_text(named, apa.lowered(result.quantity or ""))


def methods(result: Result) -> str:
    design = design_of(result, Factorial)
    terms, parts, layout = result.terms, result.parts, design.layout
    if terms is None:
        return generic.methods(result)
    factors = apa.series(factor.name for factor in layout.factors)
    tested = {"the difference": result} if design.is_one_difference else dict(terms)
    sources = (*result.sources, *(source for term in tested.values() for source in term.sources))
    return procedure.paragraph(
        f"Replicates were averaged within each {design.case_noun}, the unit of analysis."
        if design.replicates
        else "",
        f"We analysed {design.outcome} by {factors} using {apa.the(result.method_title)}"
        f"{cite(sources)}.",
        f"The terms were {apa.series(layout.named_terms)}." if layout.factors[1:] else "",
        _adjustments(design),
        _subjects(design),
        *result.procedure,
        procedure.assumptions(result.assumes),
        procedure.of_several(tested),
        _comparisons(parts, result.confidence_level) if parts else "",
        generic.margin(result),
        f"We excluded {counted(result.dropped, 'incomplete observation')}."
        if result.dropped
        else "",
    )


def _adjustments(design: Factorial) -> str:
    names = [
        f"{each.name} (as a factor)" if each.levels else each.name
        for each in design.layout.nuisance
    ]
    return f"The model adjusted for {apa.series(names)}." if names else ""


def _subjects(design: Factorial) -> str:
    layout = design.layout
    if layout.subjects is None:
        return ""
    between = [layout.factors[at].name for at in layout.between]
    groups = f", and {apa.series(between)} between them" if between else ""
    return (
        f"There were repeated measures on {counted(design.n, 'subject')}"
        f"{_column(layout.subjects)}: {_within(design)} varied within subjects{groups}."
    )


def _comparisons(parts: Results, level: float | None) -> str:
    first = parts.at(0)
    caption = parts.title[:1].lower() + parts.title[1:]
    together = (
        " They were adjusted as one family." if first.adjustment not in (None, "none") else ""
    )
    made = f"We then made {caption}{cite(first.sources)}.{together}"
    intervals = procedure.intervals(level if first.interval else None)
    return procedure.distinct([made, *first.procedure, procedure.sides(first), intervals])


def _within(design: Factorial) -> str:
    return apa.series(design.layout.factors[at].name for at in design.layout.within)
