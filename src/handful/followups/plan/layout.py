"""A `Plan`: what was solved for comes first, then what was supposed."""

from handful.followups.plan.result import Plan
from handful.render import numbers
from handful.render.blocks import Block, Facts, Heading, Notes


def layout(plan: Plan) -> list[Block]:
    study = plan.study
    main = {
        "n": ("Sample size", ", ".join(size_phrases(plan, plan.sizes))),
        "power": ("Power", _power(plan.power)),
        "effect": ("Detectable effect" if plan.solved_for == "effect" else "Effect", _effect(plan)),
    }
    first = main.pop("n" if plan.solved_for == "least_n" else plan.solved_for)
    least = [] if plan.least_n is None else size_phrases(plan, study.sizes(plan.least_n))
    facts = [
        first,
        ("Dropout", _dropout(plan)),
        *main.values(),
        (f"{numbers.percent(plan.confidence_level)} interval", _width(plan)),
        *((each.label, numbers.number(each.value) + each.remark) for each in study.suppositions),
        ("Can reject from", ", ".join(least)),
    ]
    how = [("Test", _test(plan)), ("Computed", _computed(plan)), ("Assumes", study.assumes)]
    return [
        Heading(f"Plan for {study.subject}: {plan.method_title}"),
        Facts(facts),
        Facts(how),
        Notes(plan.notes),
    ]


def size_phrases(plan: Plan, sizes: tuple[int, ...]) -> list[str]:
    """The size of each group, and of all together if there are several."""
    if plan.study.counted:
        return [f"{sizes[0]:,} {plan.study.counted}"]
    if len(set(sizes)) == 1:
        return [f"{sizes[0]:,} in each group", f"{sum(sizes):,} in all"]
    return [f"{' + '.join(f'{size:,}' for size in sizes)} in the groups", f"{sum(sizes):,} in all"]


def _dropout(plan: Plan) -> str:
    left = ", ".join(size_phrases(plan, plan.sizes_analysed))
    return f"{numbers.percent(plan.dropout)}, which leaves {left}" if plan.dropout else ""


def _power(power: float | None) -> str:
    if power is None:
        return ""
    return "above 99.9%" if power > 0.999 else f"{power:.1%}"


def _effect(plan: Plan) -> str:
    if plan.effect is None:
        return ""
    return f"{numbers.number(plan.effect)}{plan.study.unit}  ({plan.study.effect_name})"


def _width(plan: Plan) -> str:
    if plan.width is None:
        return ""
    if plan.width == float("inf"):
        return "unbounded"
    width = f"{numbers.number(plan.width, 3)}{plan.study.unit} wide"
    if plan.study.assurance is None:
        return f"about {width}"
    return f"at most {width} in {numbers.percent(plan.study.assurance)} of studies"


def _test(plan: Plan) -> str:
    if plan.power is None and plan.least_n is None:
        return ""
    level = f"at the {numbers.percent(1 - plan.confidence_level)} level"
    if plan.study.margin is not None:
        limits = numbers.span(*plan.study.margin) + plan.study.unit
        return f"two one-sided tests (TOST) of equivalence within {limits}, {level}"
    if plan.study.null is None:
        return level
    null = numbers.number(plan.study.null, 12)
    if plan.alternative == "two-sided":
        return f"two-sided, against {null}, {level}"
    return f"one-sided ({plan.alternative} than {null}), {level}"


def _computed(plan: Plan) -> str:
    if plan.computation == "exact":
        return "exactly, over every outcome"
    if plan.n_resamples is None:
        return ""
    error = f"power has a simulation error of {max(plan.simulation_error or 0, 1e-4):.2%}"
    return f"from {plan.n_resamples:,} samples (seed {plan.seed}); {error}"
