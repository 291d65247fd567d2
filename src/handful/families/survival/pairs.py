"""Three or more groups: an overall test, and each pair by the method for two."""

from collections.abc import Callable
from dataclasses import replace

from handful.core.errors import HandfulError
from handful.core.method import Method
from handful.core.notes import FLOOR, NO_ANSWER, Note, code_of
from handful.core.options import Options
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.families.survival.design import SEVERAL, TWO, Lifetimes
from handful.families.survival.options import SurvivalOptions
from handful.numerics.adjustment import (
    HOLM,
    UNADJUSTED,
    adjusted,
    choose_adjustment,
    family_floor_note,
)
from handful.numerics.cost import AFFORDABLE, CEILING, allowance

MAX_PAIRS = 200

Test = Callable[[Lifetimes, Options], Finding]


def for_several(two: Method, overall: Test | None = None) -> Method:
    """With no `overall` test, the least adjusted p-value among the pairs serves as one."""
    return replace(
        two,
        designs=tuple(kind.replace(TWO, SEVERAL) for kind in two.designs),
        accepts=two.accepts | {"adjust"},
        run=_Pairs(two, overall),
        pair_by_pair=overall is None,
    )


class _Pairs:
    def __init__(self, two: Method, overall: Test | None) -> None:
        self.two, self.overall = two, overall

    def __call__(self, design: Lifetimes, options: SurvivalOptions) -> Finding:
        count, rule = len(design.contrasts), choose_adjustment(options.adjust)
        self._check(design, options)
        sided = options.alternative != "two-sided"
        whole = self.overall(design, options) if self.overall and not sided else None
        each = replace(options, confidence_level=rule.level(options, count))
        with allowance(CEILING if options.exact else AFFORDABLE.times(min(1, 3 / count))):
            pairs = adjusted(
                rule, [self._pair(design.two_of(*two), each) for two in design.contrasts]
            )
        rows = {}
        for two, found in zip(design.contrasts, pairs, strict=True):
            name = design.contrast_name(*two, self.two.ratio)
            size = sum(design.curves[group].n for group in two)
            rows[name] = self._described(
                found, options, rule.sources, title=design.title, direction=name, n=size
            )
        notes = (n for pair in pairs for n in pair.notes if code_of(n) != FLOOR)
        whole = whole or _strongest(adjusted(HOLM, pairs) if rule is UNADJUSTED else pairs)
        against = (
            "of all pairs" if design.control is None else f"with {design.labels[design.control]}"
        )
        return replace(
            whole,
            with_control=design.control is not None,
            parts=Results.of(rows, title=rule.caption(f"Comparisons {against}", options)),
            notes=(*whole.notes, *family_floor_note(pairs, rule, options), *dict.fromkeys(notes)),
            procedure=tuple(
                dict.fromkeys(line for found in (whole, *pairs) for line in found.procedure)
            ),
        )

    def _check(self, design: Lifetimes, options: Options) -> None:
        if len(design.contrasts) > MAX_PAIRS:
            raise HandfulError(
                f'"{design.factor}" has {len(design.labels)} groups, which make over {MAX_PAIRS} '
                "pairs. Name a `control`; or if it is a measurement, use `fit` with `event`."
            )
        shifted = options.null != float(self.two.ratio)
        if shifted and self.overall:
            self.two.run(design, options)  # which says why it takes no other null
        if design.control is None and (shifted or options.alternative != "two-sided"):
            raise HandfulError(
                "With three or more groups, `null` and a one-sided `alternative` need a baseline. "
                "Name one as `control`."
            )

    def _pair(self, pair: Lifetimes, options: Options) -> Finding:
        if self.overall and not pair.happened.any():
            text = f"No event happened in {' or '.join(pair.labels)}, so they are not compared."
            return Finding(notes=(Note(text, NO_ANSWER),))
        return self.two.run(pair, options)

    def _described(
        self, found: Finding, options: Options, sources: tuple[str, ...], **own: object
    ) -> Result:
        return Result.of(
            found,
            quantity=self.two.quantity,
            ratio=self.two.ratio,
            measure=self.two.measure,
            method=self.two.name,
            method_title=self.two.title,
            sources=(*found.sources, *sources),
            null=options.null,
            alternative=options.alternative,
            confidence_level=options.confidence_level,
            **own,
        )


def _strongest(pairs: list[Finding]) -> Finding:
    best = min(pairs, key=lambda found: found.adjusted_pvalue or 2.0)
    return Finding(
        pvalue=best.adjusted_pvalue,
        computation=best.computation,
        n_resamples=best.n_resamples,
        seed=best.seed,
        procedure=("The smallest adjusted p value among the pairs served as the overall test.",),
        from_pairs=True,
    )
