"""Any method for two groups, as a method for several: it is run on each pair."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from handful.core.errors import HandfulError
from handful.core.method import Counterpart, Method
from handful.core.notes import FLOOR, Note, code_of
from handful.core.options import Options
from handful.core.result import Finding
from handful.data.designs import Blocks, Groups, Pairs
from handful.families.means.formulas.effect_sizes import effect_fields
from handful.families.means.groups.blocked import as_pairs, laid_out, share_a_block
from handful.families.means.groups.dunn import DUNN, dunn_tests
from handful.families.means.groups.pairwise import chosen_rule, with_noted_pairs
from handful.families.means.options import MeansOptions, function_of
from handful.models.pairwise import PairTest, require_baseline
from handful.numerics.adjustment import Adjustment, adjusted
from handful.numerics.cost import shared_budget
from handful.numerics.progress import track
from handful.resampling.statistic import takes_samples

Answer = TypeVar("Answer")

_REPLACED_BY_F = ("t", "z")


def for_several(methods: Sequence[Method], kind: str, besides: Sequence[Method]) -> list[Method]:
    """From the methods for the design `kind`, other than those that an overall test replaces."""
    replaced = {(method.name, method.measure) for method in besides}
    return [
        replace(
            method,
            designs=besides[0].designs,
            title=method.title if method.measure == "function" else f"{method.title}, pair by pair",
            counterpart=_among_several(method.counterpart),
            run=partial(_run, method),
            accepts=method.accepts | {"adjust"},
            takes_summaries=False,
            pair_by_pair=True,
            batch=None,
            default_null=method.default_null and partial(_default_null, method.default_null),
        )
        for method in methods
        if kind in method.designs
        and method.name not in _REPLACED_BY_F
        and (method.name, method.measure) not in replaced
    ]


def _among_several(other: Any) -> Any:
    """The analysis of variance stands where a t test did."""
    replaced = isinstance(other, Counterpart) and other.method in ("t", "welch")
    return other._replace(method="f") if replaced else other


def _default_null(
    of_two: Callable[[Groups, Options], float | None], design: Groups, options: Options
) -> float | None:
    if _takes_every_group(design, options):
        return None
    return of_two(design.two_of(*design.contrasts[0]), options)


def for_blocks(method: Method) -> Method:
    """From a method for pairs, where blocks hold no more than one value of each group."""
    return replace(
        method,
        designs=("two groups in blocks",),
        run=partial(_on_pairs, method.run),
        batch=None,
        default_null=method.default_null and partial(_on_pairs, method.default_null),
    )


def _on_pairs(run: Callable[[Pairs, Options], Answer], design: Blocks, options: Options) -> Answer:
    laid_out(design)  # for its check that the groups meet
    if (pairs := as_pairs(design)) is None:
        raise HandfulError(
            f'This measure needs one value of each group in a "{design.block_name}", and there are '
            'more. Use the measure "mean" or "rank", or average repeated rows with `unit`.'
        )
    return run(pairs, options)


def _run(method: Method, design: Groups, options: Options) -> Finding:
    if method.measure == "function" and _takes_every_group(design, options):
        adjust = MeansOptions.of(options).adjust
        if isinstance(design, Blocks) or design.control is not None or adjust is not None:
            raise HandfulError(
                "A function of all the groups gives one number, so `block`, `control` and "
                "`adjust` do not apply. Give a function of one sample or of two, or use `permute`."
            )
        return method.run(design, options)
    neutral = method.default_null and _default_null(method.default_null, design, options)
    require_baseline(design.control, options, neutral or float(method.ratio))
    return pair_by_pair(None, method, chosen_rule(options), design, options)


def _takes_every_group(design: Groups, options: Options) -> bool:
    return takes_samples(function_of(options), len(design.samples))


def pair_by_pair(
    overall: Finding | None, method: Method, rule: Adjustment, design: Groups, options: Options
) -> Finding:
    named = PairTest.of(method)
    if method.measure == "rank" and MeansOptions.of(options).adjust == DUNN.name:
        rule, named = DUNN, named._replace(title=DUNN.title)
        estimates = each_pair(method, design, replace(options, confidence_level=None))
        pairs = dunn_tests(design, estimates, options)
    else:
        pairs = each_pair(method, design, rule.for_each(options, len(design.contrasts)))
    return with_noted_pairs(overall, adjusted(rule, pairs), rule, named, design, options)


def each_pair(method: Method, design: Groups, options: Options) -> list[Finding]:
    """The method's own answer for each pair. Their counts share one budget."""
    count = len(design.contrasts)
    with shared_budget(options.exact, count):
        return [
            _one_pair(method, design.two_of(*contrast), options)
            for contrast in track(design.contrasts, "Comparing pairs", count)
        ]


def _one_pair(method: Method, two: Groups, options: Options) -> Finding:
    if isinstance(two, Blocks) and not share_a_block(two):
        note = f'They share no "{two.block_name}", so only the method "f" can compare them.'
        return Finding(notes=(Note(note, "no-shared-block"),))
    found = method.run(two, options)
    if not isinstance(two, Blocks) and method.measure in ("mean", "rank", "median"):
        found = replace(found, **effect_fields(two, replace(options, confidence_level=None)))
    if (found.smallest_pvalue or 0.0) <= options.alpha:
        return found
    # The family's own note on the least p-value replaces each pair's, which ignores the others.
    return replace(found, notes=tuple(note for note in found.notes if code_of(note) != FLOOR))
