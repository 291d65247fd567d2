"""Sentences about measured values: one sample, two groups, pairs, or several groups."""

from collections.abc import Iterable, Mapping

import numpy as np

from handful.core.result import Result
from handful.data.designs import Blocks, Groups, Measurements, Pairs, Summaries, summary_of
from handful.render import apa
from handful.render.claims import contrast, differed, leaning, reported_pvalue, significant, stated
from handful.render.procedure import P
from handful.render.prose import maths

_MAX_PAIRS = 4
_MAX_SIGNIFICANT = 6
_SUBJECTS = {"mean": "mean", "ratio": "geometric mean"}
_OVERALL_SIZES = {
    "eta_squared": ("", "eta_squared"),
    "partial_eta_squared": ("partial ", "eta_squared"),
    "epsilon_squared": ("", "epsilon_squared"),
    "kendall_w": ("Kendall's ", "W"),
}


def one_sample(result: Result, design: Measurements) -> str:
    quantity = apa.lowered(result.quantity or "estimate")
    subject = f"{quantity} for" if result.measure == "function" else f"{quantity} of"
    spread = _described(design, 0, "precision", False) if result.measure == "mean" else ""
    size = apa.joined(spread, apa.size(result.n, "n"), _averaged(design))
    ending = apa.aside(result, None, size)
    return f"The {subject} {design.labels[0]} was {apa.figures(result)}{ending}."


def two_groups(result: Result, design: Measurements) -> str:
    paired, measure = isinstance(design, Pairs), result.measure or ""
    first, second = (
        _name(design, group) + apa.bracket(_described(design, group, measure, not paired))
        for group in design.contrasts[0]
    )
    verb, lean = f"{_subject(design, measure)} was", leaning(result)
    if measure == "rank" or (measure == "median" and isinstance(design, Pairs | Blocks)):
        # With many ties the typical shift can be 0 although one group is plainly ahead.
        verb = f"{_values(design)} tended to be"
        lean = lean or result.effect_sizes.get("superiority", 0.5) - 0.5 or None
    claim = f"{_values(design)} were compared between {first} and {second}"
    if lean is not None and measure != "function":
        claim = contrast(result, lean, verb, (first, second))
    if isinstance(design, Blocks):
        claim = f"allowing for {design.block_name}, {claim}"
    figures = apa.joined(apa.named_figures(result), _standardised(result))
    size = apa.joined(f"{apa.size(result.n, 'n')} pairs" if paired else "", _averaged(design))
    return stated(result, claim, figures, size)


def several_groups(result: Result, design: Measurements) -> str:
    measure = result.measure or ""
    subject = _values(design) if measure in ("rank", "function") else _subject(design, measure)
    groups = f"levels of {design.factor}" if design.factor else "groups"
    blocks = f", allowing for {design.block_name}" if isinstance(design, Blocks) else ""
    size = apa.size(result.n)
    if isinstance(design, Blocks) and design.repeated:
        blocks = ", with repeated measures"
        size = f"{apa.size(len(design.block_labels))} subjects"
    sizes = [
        before + apa.bounded(symbol, result.effect_sizes[name])
        for name, (before, symbol) in _OVERALL_SIZES.items()
        if name in result.effect_sizes
    ]
    overall = apa.joined(
        apa.test(result) if result.parts else apa.named_figures(result), *sizes[:1]
    )
    neutral = float(result.ratio)
    sided = result.alternative != "two-sided" or result.null not in (None, neutral)
    how = apa.bracket(
        apa.joined(size, _averaged(design)),
        apa.lowered(result.method_title),
        f"the overall {P} is the smallest adjusted pairwise {P}" if result.from_pairs else "",
        apa.hypothesis(result, neutral) if sided else "",
    )
    among = f"among the {len(design.labels)} {groups}{blocks}"
    claim = f"We compared {subject} {among}"
    if result.pvalue is not None and not sided:
        claim = apa.capitalised(differed(result, subject, among))
    return f"{claim}{': ' if overall else ''}{overall}{how}{_pairs(result, design)}."


def _pairs(result: Result, design: Measurements) -> str:
    word = " over " if result.ratio else " minus "
    pairs = {
        word.join(_name(design, group) for group in groups): pair
        for pair, groups in zip((result.parts or {}).values(), design.contrasts, strict=False)
    }
    quantity = "statistic" if result.measure == "function" else apa.lowered(result.quantity or "")
    text = pairs_text(pairs, quantity)
    return text and f"; {text}"


def pairs_text(named: Mapping[str, Result], quantity: str) -> str:
    """Every pair if there are few. Otherwise all that are significant, and a bound on the rest."""
    if not (pairs := {name: pair for name, pair in named.items() if pair.estimate is not None}):
        return ""

    def listed(names: Iterable[str]) -> str:
        return f"the {quantity} was {apa.series((_pair(pairs[n], n) for n in names), '; ')}"

    if len(pairs) <= _MAX_PAIRS:
        return listed(pairs)
    found = [name for name, pair in pairs.items() if significant(pair)]
    rest = [p for pair in pairs.values() if not significant(pair) and (p := reported_pvalue(pair))]
    how = "unadjusted" if next(iter(pairs.values())).adjustment == "none" else "adjusted"
    if not found and not rest:
        return ""
    count = f"{len(found):,}" if found else "none"
    verb = "were" if found[1:] else "was"
    text = f"{count} of the {len(pairs):,} pairwise comparisons {verb} significant"
    if 0 < len(found) <= _MAX_SIGNIFICANT:
        text += f": {listed(found)}"
    if rest:
        text += f" ({'among the others, ' if found else ''}smallest {how} {apa.pvalue(min(rest))})"
    return text


def _pair(pair: Result, name: str) -> str:
    adjusted = pair.adjustment != "none"
    kind = "simultaneous " if adjusted else ""
    point, _, interval = apa.estimate_of(pair, kind=kind).partition(", ")
    shown = reported_pvalue(pair)
    tested = f"{'adjusted' if adjusted else 'unadjusted'} {apa.pvalue(shown)}" if shown else ""
    verdict = f"judged {pair.conclusion}" if pair.conclusion else ""
    return apa.joined(f"{point} for {name}", interval, tested, verdict)


def _averaged(design: Measurements) -> str:
    return (
        "" if design.replicates is None else f"replicates averaged within each {design.case_noun}"
    )


def _described(design: Measurements, group: int, measure: str, with_size: bool) -> str:
    """The summaries that go with the measure. Those of blocked groups could belie the estimate."""
    samples = design.samples if isinstance(design, Groups) else ()
    summaries = design.summaries if isinstance(design, Summaries) else [*map(summary_of, samples)]
    own, spread = summaries[group], max(summary.sd or 0.0 for summary in summaries)
    if isinstance(design, Blocks) or measure == "function":
        parts = []
    elif measure in ("rank", "median"):
        parts = [apa.beside("Mdn", float(np.median(samples[group])), spread)]
    elif measure == "ratio":
        geometric_mean = float(np.exp(np.log(samples[group]).mean()))
        parts = [apa.beside("GM", geometric_mean, geometric_mean)]
    elif measure == "spread":
        parts = [] if own.sd is None else [apa.beside("SD", own.sd, spread)]
    else:
        mean = own.mean if measure == "mean" else None
        parts = [apa.mean_with_spread(mean, own.sd, own.n, spread)]
    return apa.joined(*parts, apa.equals("n", int(own.n)) if with_size else "")


def _standardised(result: Result) -> str:
    sizes = result.effect_sizes
    if result.measure != "mean" or not np.isfinite(sizes.get("cohen_d", np.nan)):
        return ""
    return maths(f" = {round(sizes['cohen_d'], 2) + 0.0:.2f}", "dz" if "cohen_dz" in sizes else "d")


def _name(design: Measurements, group: int) -> str:
    return apa.level_name(design.factor, design.labels[group])


def _subject(design: Measurements, measure: str) -> str:
    centre = _SUBJECTS.get(measure, "median")
    if measure == "spread":
        return f"the SD of {design.outcome}" if design.factor else "the SD"
    return f"{centre} {design.outcome}" if design.factor else f"the {centre}"


def _values(design: Measurements) -> str:
    return f"values of {design.outcome}" if design.factor else "values"
