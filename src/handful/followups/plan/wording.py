"""A `Plan`, as a protocol would justify its sample size."""

import math

from handful.followups.plan.layout import size_phrases
from handful.followups.plan.result import Plan
from handful.render import apa, procedure


def sentence(plan: Plan) -> str:
    each, *total = size_phrases(plan, plan.sizes)
    size = f"A study with {each}{apa.bracket(*total)}"
    how = apa.bracket(apa.lowered(plan.method_title), _test(plan))
    if plan.solved_for == "least_n":
        return f"{size} is the smallest in which the test can reject at all{how}."
    gains = filter(None, (_power(plan), _width(plan)))
    return f"{size} would {', and '.join(gains) or 'have no power'}{_supposing(plan)}{how}."


def _power(plan: Plan) -> str:
    if plan.power is None or plan.effect is None:
        return ""
    power = apa.percent(plan.power) if plan.power <= 0.999 else f"over {apa.percent(0.999)}"
    effect = f"{apa.value(plan.effect)}{plan.study.unit}"
    truth = f"{plan.study.article} {plan.study.effect_name} of {effect}"
    if (margin := plan.study.margin) is None:
        return f"have {power} power to detect {truth}"
    limits = f"{apa.given(margin.low)} to {apa.given(margin.high)}{plan.study.unit}"
    return f"have {power} power to show equivalence within {limits} at {truth}"


def _width(plan: Plan) -> str:
    if plan.width is None or math.isinf(plan.width):
        return ""
    give = f"give a {apa.level(plan.confidence_level)} CI"
    width = f"{apa.value(plan.width)}{plan.study.unit} wide"
    if plan.study.assurance is None:
        return f"{give} about {width}"
    return f"{give} at most {width} with probability {apa.level(plan.study.assurance)}"


def _supposing(plan: Plan) -> str:
    given = [each.phrase.format(apa.value(each.value)) for each in plan.study.suppositions]
    given += [f"the loss of {apa.level(plan.dropout)} of subjects"] if plan.dropout else []
    return f", given {apa.series(given)}" if given else ""


def _test(plan: Plan) -> str:
    if plan.power is None and plan.solved_for != "least_n":
        return ""
    level = f"at the {apa.level(1 - plan.confidence_level)} level"
    if plan.study.null is None:
        return level
    sides = "two-sided" if plan.alternative == "two-sided" else "one-sided"
    sides = sides if plan.study.margin is None else "two one-sided tests"
    against = f", against {apa.given(plan.study.null)}" if plan.study.null else ""
    return f"{sides} {level}{against}"


def methods(plan: Plan) -> str:
    how = {"exact": "by summing over every possible outcome", "formula": "by formula"}.get(
        plan.computation, f"from {plan.n_resamples or 0:,} simulated studies (seed {plan.seed})"
    )
    test, pilot = f", {_test(plan)}," if _test(plan) else "", plan.study.pilot_df
    return procedure.paragraph(
        f"The study was planned for {apa.the(plan.method_title)}{test} {how}.",
        f"The plan assumes {plan.study.assumes}.",
        f"The SD came from a pilot with {pilot:g} degrees of freedom, and its uncertainty was "
        "allowed for."
        if pilot
        else "",
    )
