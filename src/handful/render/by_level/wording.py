"""`ByLevel`: each level's sentence, and the methods once."""

from handful.data.choosing.by_level import ByLevel
from handful.numerics.adjustment import FOR_ANY_PVALUES, UNADJUSTED
from handful.render import apa
from handful.render.prose import cite


def sentence(results: ByLevel) -> str:
    told = [
        f"{results.by} {level}, {apa.lowered(answer.prose('sentence')).removesuffix('.')}"
        for level, answer in list(results.answers.items())[: apa.MAX_LISTED]
    ]
    more = len(results) - len(told)
    ending = f"; {more:,} of the {len(results):,} levels are not listed" if more else ""
    return f"For {'; for '.join(told)}{ending}."


def methods(results: ByLevel) -> str:
    by_method = {getattr(a, "method", ""): a for a in reversed(results.answers.values())}
    opening = f"We analysed each of the {len(results):,} levels of {results.by} separately"
    if (rule := FOR_ANY_PVALUES[results.adjust]) is not UNADJUSTED:
        opening += f", and adjusted p-values across them by {rule.title}{cite(rule.sources[:1])}"
    lacking = len(results.unanswered)
    ending = [f"The data gave no answer for {lacking:,} of the levels."] if lacking else []
    return " ".join([f"{opening}.", *(a.prose("methods") for a in by_method.values()), *ending])
