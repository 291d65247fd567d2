"""A model of times to an event, in words."""

from dataclasses import replace

from handful.core.results import Results
from handful.families.survival.regression.result import EventModel, LifetimeModel
from handful.families.survival.view.wording import event_sentence
from handful.models import wording as generic
from handful.render import apa, procedure

_LIMITS = "Values past a detection limit entered the likelihood as censored, with no substitution."
_MAX_QUANTILES = 4


def sentence(model: EventModel) -> str:
    if not isinstance(model, LifetimeModel):
        return generic.sentence(model)
    *slopes, (name, spread) = model.coefficients.items()
    quantiles = list(model.quantiles.values())
    shown = [f"{name} = {apa.estimate_of(spread)}"] + [
        f"{each.subject.removeprefix('the ')}: {apa.estimate_of(each)}"
        for each in (quantiles if len(quantiles) <= _MAX_QUANTILES else [])
    ]
    if model.frame.terms.each:
        effects = generic.sentence(replace(model, coefficients=Results.of(dict(slopes))))
        return f"{effects.removesuffix('.')}; {'; '.join(shown)}."
    how = apa.bracket(apa.size(model.n), apa.lowered(model.method_title))
    return f"For {model.frame.response.name}{how}, {'; '.join(shown)}."


def methods(model: EventModel) -> str:
    limits = "" if model.frame.sides is None else _LIMITS
    return procedure.extended(
        generic.methods(model), event_sentence(model.fit.lifetimes.meaning), limits
    )
