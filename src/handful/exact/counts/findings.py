"""What an exact answer about counts reports, and the whole answer for a single count."""

from collections.abc import Callable

from handful.core.method import LEAST_PVALUE, Inference, as_finding
from handful.core.notes import floor_note
from handful.core.options import Options
from handful.core.result import Finding
from handful.exact.counts import discrete
from handful.exact.counts.discrete import ExponentialFamily, Rule
from handful.numerics.intervals import rescaled
from handful.numerics.tails import DOUBLED, DOUBLED_MID_P

RULE_WORDS: dict[Rule, str] = {
    "blaker": "the smaller tail, plus the largest opposite tail that does not exceed it",
    "likelihood": "all outcomes no more probable than the observed one",
    "central": DOUBLED,
    "mid-p": DOUBLED_MID_P,
}


def exact_finding(
    found: Inference,
    least: float | None,
    two_sided_rule: str,
    options: Options,
    subject: str,
    remedy: str = "",
) -> Finding:
    """`least` is the smallest possible p-value. `subject` and `remedy` are for `floor_note`."""
    return as_finding(
        found,
        "z",
        computation="exact",
        smallest_pvalue=None if least is None else max(least, LEAST_PVALUE),
        two_sided_rule=None if found.pvalue is None else two_sided_rule,
        notes=floor_note(least or 0.0, options, subject, remedy),
    )


def count_test(
    family: ExponentialFamily,
    count: int,
    null: float | None,
    rule: Rule,
    back: Callable[[float], float],
    options: Options,
    subject: str,
    remedy: str = "",
) -> Finding:
    """Test that theta is `null`, and give its limits on the scale to which `back` leads.

    The likelihood rule goes with the central interval, as in R's binom.test and poisson.test.
    """
    side, level = options.alternative, options.confidence_level
    found, least = Inference(None), None
    if level is not None:
        inverted = "central" if rule == "likelihood" else rule
        found = Inference(None, *discrete.interval(family, count, level, inverted, side))
    if null is not None:
        found = found._replace(pvalue=discrete.pvalue(family, count, null, rule, side))
        if family.high < discrete.UNBOUNDED:
            least = discrete.smallest_pvalue(family, null, rule, side)
    return exact_finding(rescaled(found, back), least, RULE_WORDS[rule], options, subject, remedy)
