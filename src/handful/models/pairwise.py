"""Several groups compared in pairs: all of them, or each with a control, adjusted together."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from handful.core.errors import HandfulError
from handful.core.method import Method
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.data.designs import Measurements
from handful.numerics.adjustment import HOLM, UNADJUSTED, Adjustment, adjusted, family_floor_note

_FROM_PAIRS = "The smallest adjusted p value among the pairs served as the overall test."


class PairTest(NamedTuple):
    """What each pair's result says of the method that compared it."""

    name: str
    measure: str
    title: str
    quantity: str
    assumes: str = ""
    sources: tuple[str, ...] = ()
    ratio: bool = False

    @classmethod
    def of(cls, method: Method) -> Self:
        return cls(*(getattr(method, name) for name in cls._fields))


def require_baseline(control: object, options: Options, neutral: float = 0.0) -> None:
    """Among all pairs no group comes first, so a side or a shifted null would be arbitrary."""
    sided = options.alternative != "two-sided"
    if control is None and (sided or options.null not in (None, neutral)):
        raise HandfulError(
            f"{'A one-sided `alternative`' if sided else '`null`'} needs a baseline when there are "
            "three or more groups. Name one as `control`, and each of the others is compared "
            "with it."
        )


def with_pairs(
    overall: Finding | None,
    pairs: Sequence[Finding],
    rule: Adjustment,
    test: PairTest,
    design: Measurements,
    options: Options,
    notes: Iterable[str] = (),
) -> Finding:
    """Add the adjusted findings for the design's contrasts to an overall test, as its `parts`.

    Where there is no such test, or the question has a direction, the strongest pair speaks for all.
    """
    two_sided, rows, sizes = options.alternative == "two-sided", {}, design.sizes
    for (first, second), found in zip(design.contrasts, pairs, strict=True):
        name = design.contrast_name(first, second, test.ratio)
        rows[name] = Result.of(
            found,
            title=design.title,
            direction=name,
            n=sizes[first] + sizes[second],
            quantity=found.quantity or test.quantity,
            ratio=test.ratio,
            measure=test.measure,
            method=test.name,
            method_title=test.title,
            assumes=test.assumes,
            sources=tuple(dict.fromkeys((*test.sources, *found.sources, *rule.sources))),
            null=options.null,
            alternative=options.alternative,
            confidence_level=options.confidence_level,
            two_sided_rule=found.two_sided_rule if two_sided else None,
            details={**found.details, "adjust": rule.name},
            adjustment=rule.name,
        )
    if len(rows) < len(pairs):
        raise HandfulError("Two pairs of groups would have the same name. Rename a group.")
    if overall is None or overall.pvalue is None or not two_sided:
        overall = strongest(pairs, rule, overall)
    steps = (step for found in (overall, *pairs) for step in found.procedure)
    against = "of all pairs" if design.control is None else f"with {design.labels[design.control]}"
    return replace(
        overall,
        with_control=design.control is not None,
        parts=Results.of(rows, title=rule.caption(f"Comparisons {against}", options)),
        notes=(*overall.notes, *family_floor_note(pairs, rule, options), *notes),
        procedure=tuple(dict.fromkeys((*steps, *rule.procedure))),
    )


def strongest(
    pairs: Sequence[Finding], rule: Adjustment, overall: Finding | None = None
) -> Finding:
    """The least adjusted p-value is itself a test that all the groups are alike."""
    overall = overall or Finding()
    if rule is UNADJUSTED or len(pairs) == 1:  # a single pair is reported unadjusted
        pairs = adjusted(HOLM, pairs)
    best = min(pairs, key=lambda found: found.adjusted_pvalue or 2.0)
    error = best.simulation_error
    if error and best.pvalue and best.adjusted_pvalue and rule.adjust:
        error *= best.adjusted_pvalue / best.pvalue
    return Finding(
        pvalue=best.adjusted_pvalue,
        smallest_pvalue=min((f.smallest_pvalue for f in pairs if f.smallest_pvalue), default=None),
        computation=best.computation,
        n_resamples=best.n_resamples,
        seed=best.seed,
        simulation_error=error,
        effect_sizes=overall.effect_sizes,
        notes=overall.notes if overall.pvalue is None else (),
        procedure=(*overall.procedure, _FROM_PAIRS),
        from_pairs=True,
        details={"overall_test": "the least adjusted p-value among the pairs"},
    )
