"""A `Model`: its coefficients, and how well it fits."""

from collections.abc import Sequence

from handful.data.modelling.matrix import Term
from handful.data.structure.identifiers import is_subject_name
from handful.models.model import Model
from handful.render import apa, procedure
from handful.render.apa import MAX_LISTED
from handful.render.prose import cite
from handful.render.result.wording import figures
from handful.render.results.wording import listing


def sentence(model: Model) -> str:
    nuisance = _nuisance_terms(model)
    columns = [model.frame.terms.names[at] for term in nuisance for at in term.columns]
    designs = model.queries.designs if model.queries else ()
    unlisted = {design.key(name) for design in designs for name in columns}
    names = [name for name in model.slopes if name not in unlisted] or list(model.coefficients)
    first, adjusted = model.coefficients[names[0]], [term.name for term in nuisance]
    baselines = [
        f"{name} = {level}" for name, level in model.baselines.items() if name not in adjusted
    ]
    how = apa.bracket(
        _size(model),
        apa.lowered(model.method_title),
        apa.hypothesis(first, 0),
        f"reference {', '.join(baselines)}" if baselines else "",
    )
    subject, odds = "coefficient", model.direction
    if model.ratio and model.ratio in first.effect_sizes:
        subject, odds = model.ratio.replace("_", " "), odds.removeprefix("log ")
    found = f"the {subject}s were: {listing(model.coefficients, names)}"
    if len(names) == 1:
        found = f"the {subject} for {names[0]} was {figures(first) or 'not determined'}"
    opening = f"In the model {model.formula}{f' of the {odds}' if odds else ''}{how}"
    allowing = f"adjusting for {apa.series(adjusted)}" if adjusted else ""
    overall = "" if nuisance else _overall(model, len(names) > 1)
    return f"{apa.joined(opening, allowing, found)}{overall}."


def _size(model: Model) -> str:
    if (subjects := model.subjects) is None:
        return apa.size(model.n)
    units = "subjects" if is_subject_name(subjects.name) else f"levels of {subjects.name}"
    return f"{apa.size(len(subjects.levels))} {units}, {model.n:,} observations"


def _nuisance_terms(model: Model) -> list[Term]:
    """Factors whose levels no one reads, such as the patients of a crossover."""
    terms = model.frame.terms.each
    crossed = {name for term in terms if term.predictors[1:] for name in term.predictors}
    factors = [term for term in terms if term.name in model.baselines and term.name not in crossed]
    found = []
    for at, term in enumerate(factors):
        size = len(term.columns)
        follows_smaller = any(0 < len(other.columns) < size for other in factors[:at])
        is_subject = size > 1 and is_subject_name(term.name)
        if size >= MAX_LISTED or is_subject or (size > 3 and follows_smaller):
            found.append(term)
    return found if len(found) < len(terms) else []


def _overall(model: Model, tested: bool) -> str:
    explained = model.model == "linear" and model.r_squared is not None
    found = apa.joined(
        apa.bounded("r_squared", model.r_squared or 0) if explained else "",
        apa.test(model.overall) if model.overall and tested else "",
    )
    return f"; overall, {found}" if found else ""


def methods(model: Model, steps: Sequence[str] = ()) -> str:
    tests = {**model.coefficients, **({"the model": model.overall} if model.overall else {})}
    rows = tests.values()
    sources = [*model.sources, *(source for row in rows for source in row.sources)]
    adjusted = any(row.adjusted_pvalue is not None for row in rows)
    return procedure.paragraph(
        f"We fitted {model.formula} by {apa.the(model.method_title)}{cite(sources)}.",
        *steps,
        *model.procedure,
        procedure.assumptions(model.assumes),
        procedure.of_several(tests),
        procedure.intervals(model.confidence_level),
        f"The {procedure.P} values were adjusted for the number of responses." if adjusted else "",
        procedure.left_out(model.dropped),
    )
