"""The sentences from which a methods paragraph is made."""

from collections.abc import Iterable, Mapping

from handful.core.result import Result
from handful.data.exclusions import counted
from handful.data.labels import grouped
from handful.numerics.tails import BY_DISTANCE, DOUBLED, DOUBLED_MID_P
from handful.render import apa, numbers
from handful.render.prose import maths
from handful.version import __version__

P = maths("", "p")
SOFTWARE = f"The analysis used handful {__version__}."
_DOUBLING = f"Two-sided {P} values were twice the smaller one-sided {P} value"
_TWO_SIDED = {
    BY_DISTANCE: f"Tests were two-sided, with extremeness measured as {BY_DISTANCE}.",
    DOUBLED: f"{_DOUBLING}.",
    DOUBLED_MID_P: f"{_DOUBLING}, counting half of the observed outcome.",
}


def paragraph(*sentences: str) -> str:
    """The sentences that are not empty, and then the software's version."""
    return " ".join([*filter(None, sentences), SOFTWARE])


def extended(methods: str, *sentences: str) -> str:
    """Another result's paragraph, with more sentences."""
    return paragraph(methods.removesuffix(SOFTWARE).rstrip(), *sentences)


def distinct(sentences: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, sentences)))


def assumptions(assumes: str) -> str:
    return f"The method assumes {assumes}." if assumes else ""


def sides(result: Result) -> str:
    """The alternative, and for two sides, what counted as at least as extreme."""
    if result.pvalue is None or result.alternative is None:
        return ""
    if result.alternative != "two-sided":
        than = "" if result.null is None else f" than {apa.given(result.null)}"
        return f"Testing was one-sided, for a value {result.alternative}{than}."
    rule = result.two_sided_rule or ""
    if result.computation == "formula" and result.statistic_name in ("t", "z", None):
        rule = ""  # with a symmetric distribution there is only one
    if rule:
        return _TWO_SIDED.get(rule, f"Two-sided {P} values summed the probability of {rule}.")
    is_overall = result.null is None or (result.parts and result.estimate is None)
    return "" if is_overall else "Tests were two-sided."


def computation(result: Result) -> str:
    """What was counted or drawn, with the seed."""
    how = result.resampling
    if how and how.kind == "bootstrap":
        drawn = (
            f"{result.n_resamples:,} resamples (seed {result.seed})" if result.n_resamples else ""
        )
        return f"The bootstrap ({how.scheme}) used {drawn or 'every possible resample'}."
    scheme = f"We permuted {how.scheme}; this test is {how.validity}. " if how else ""
    if result.computation == "exact" and result.pvalue is not None:
        total = result.arrangements
        over = f", over all {maths(numbers.count(total))} permutations" if total else ""
        source = how and how.interval_from
        interval = f"; its interval came from {source}" if source else ""
        return f"{scheme}The {P} value was computed exactly{over}{interval}."
    if result.computation == "bounded":
        counted = f"{scheme}Every permutation was counted after rounding the values to a fine grid"
        if result.pvalue_bounds is None:
            return f"{counted}."
        between = numbers.enclosure(*result.pvalue_bounds)
        return f"{counted}; bounding the rounding errors puts the exact {P} value {between}."
    if result.computation != "simulated" or result.n_resamples is None:
        return ""
    subject = "The interval" if result.pvalue is None else f"The {P} value"
    drawn = f"{result.n_resamples:,} Monte Carlo samples (seed {result.seed})"
    return f"{scheme}{subject} was estimated from {drawn}."


def simulation_error(result: Result) -> str:
    if not result.simulation_error or result.pvalue is None:
        return ""
    return f"The Monte Carlo standard error of {P} was {apa.value(result.simulation_error, 2)}."


def floor(result: Result) -> str:
    """Said only when the test could not have rejected, which a reader would not guess."""
    least, alpha = result.smallest_pvalue, 1 - (result.confidence_level or 0.95)
    if least is None or least <= alpha + 1e-12:
        return ""
    return f"With this design the smallest attainable result was {apa.pvalue(least)}."


def intervals(level: float | None) -> str:
    return f"We report {apa.level(level)} confidence intervals." if level else ""


def left_out(dropped: int) -> str:
    return f"We excluded {counted(dropped, 'incomplete row')}." if dropped else ""


def of_several(results: Mapping[str, Result]) -> str:
    """The sides and the computation of several tests, each said once, and of which it is true."""
    answered = (pair for pair in results.items() if pair[1].pvalue is not None or pair[1].interval)
    names = grouped((computation(result), name) for name, result in answered)
    hows = [
        f"For {_some(named)}, {how[0].lower()}{how[1:]}" if len(names) > 1 else how
        for how, named in names.items()
        if how
    ]
    return distinct([*map(sides, results.values()), *hows])


def _some(names: list[str]) -> str:
    return apa.series(names if len(names) < 7 else [*names[:5], "others"])
