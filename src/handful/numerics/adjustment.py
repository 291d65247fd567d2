"""Multiple comparisons: the rules that allow for their number, and t tests under each rule."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from handful.core.errors import HandfulError, Remedy
from handful.core.method import LEAST_PVALUE
from handful.core.notes import FLOOR, Note
from handful.core.options import Options, either
from handful.core.result import Finding
from handful.core.types import Floats
from handful.core.verb import spelled
from handful.numerics import multiplicity
from handful.numerics.inference import one_sided, t_findings, t_inference
from handful.numerics.means import Estimate
from handful.numerics.simultaneous import MaxT

Found = TypeVar("Found", bound=Finding)
Asked = TypeVar("Asked", bound=Options)


class Adjustment(NamedTuple):
    name: str
    """What the user passes as `adjust`."""
    title: str
    sources: tuple[str, ...]
    adjust: Callable[[Floats], Floats] | None = None
    """From the comparisons' own p-values. None for a rule that uses their joint distribution."""
    intervals: str | None = ""
    """Whose simultaneous intervals it borrows, if not its own. None if it has none."""
    procedure: tuple[str, ...] = ()

    def apply(self, pvalues: Floats) -> Floats:
        """For a rule that needs only the p-values."""
        assert self.adjust is not None
        return self.adjust(pvalues)

    def level(self, options: Options, count: int) -> float | None:
        """The confidence level of each of `count` intervals."""
        if options.confidence_level is None or self is UNADJUSTED:
            return options.confidence_level
        if self in (SIDAK, HOLM_SIDAK):
            return float(options.confidence_level ** (1 / count))
        return 1 - options.alpha / count

    def for_each(self, options: Asked, count: int) -> Asked:
        """The options with which to make each of `count` comparisons."""
        return replace(options, confidence_level=self.level(options, count))

    def caption(self, subject: str, options: Options) -> str:
        """A title for the comparisons, which `subject` names: "Comparisons of all pairs"."""
        if self is UNADJUSTED:
            return f"{subject}, with no allowance for their number"
        if options.confidence_level is None or self.intervals is None:
            return f"{subject}, by {self.title}"
        kind = f"simultaneous {self.intervals}".strip()
        return f"{subject}, by {self.title}, with {kind} intervals"


HOLM = Adjustment(
    "holm", "Holm's rule", ("Holm 1979", "Dunn 1961"), multiplicity.holm, "Bonferroni"
)
BONFERRONI = Adjustment("bonferroni", "Bonferroni's rule", ("Dunn 1961",), multiplicity.bonferroni)
SIDAK = Adjustment("sidak", "Sidak's rule", ("Sidak 1967",), multiplicity.sidak)
HOLM_SIDAK = Adjustment(
    "holm-sidak",
    "the Holm-Sidak rule",
    ("Holm 1979", "Sidak 1967"),
    multiplicity.holm_sidak,
    "Sidak",
)
FDR = Adjustment(
    "fdr",
    "the false discovery rate",
    ("Benjamini & Hochberg 1995", "Dunn 1961"),
    multiplicity.benjamini_hochberg,
    "Bonferroni",
)
UNADJUSTED = Adjustment("none", "", (), np.asarray)
TUKEY = Adjustment("tukey", "Tukey's method", ("Tukey 1953", "Kramer 1956"))
DUNNETT = Adjustment("dunnett", "Dunnett's method", ("Dunnett 1955",))
GAMES_HOWELL = Adjustment("games-howell", "the Games-Howell method", ("Games & Howell 1976",))
T3 = Adjustment("t3", "Dunnett's T3", ("Dunnett 1980",))

FOR_ANY_PVALUES = {r.name: r for r in (HOLM, BONFERRONI, SIDAK, HOLM_SIDAK, FDR, UNADJUSTED)}
_ALIASES = {
    "bh": "fdr",
    "benjamini-hochberg": "fdr",
    "dunnett-t3": "t3",
    "hsd": "tukey",
    "tukey-hsd": "tukey",
    "tukey-kramer": "tukey",
}


def adjust_name(name: object) -> str | None:
    """What the user gave as `adjust`, in our spelling. None stays None."""
    if name is not None and not isinstance(name, str):
        raise HandfulError(f'`adjust` must be a name such as "holm", not {name!r:.60}.')
    return _ALIASES.get(spelled(name) or "", spelled(name))


def choose_adjustment(name: object, *own: Adjustment) -> Adjustment:
    """The rule that `adjust` names, among a method's `own` and those for any p-values.

    The default is the first of its own, or else Holm's. "max-t" names its first joint rule.
    """
    offered = (*own, *FOR_ANY_PVALUES.values())
    if (wanted := adjust_name(name)) is None:
        return offered[0]
    rules = {rule.name: rule for rule in offered}
    if joint := [rule for rule in own if rule.adjust is None]:
        rules.setdefault("max-t", joint[0])
    if wanted == "dunn" and wanted not in rules:
        return BONFERRONI  # also known by the name of Dunn, who published it
    if (rule := rules.get(wanted)) is None:
        raise HandfulError(f"With this method `adjust` must be {either(rules)}; got {name!r:.60}.")
    return rule


def check_rule(rule: Adjustment, levels: Sequence[str], control: object, options: Options) -> None:
    """Refuse a joint rule that does not suit the comparisons among these levels."""
    if rule is DUNNETT and control is None:
        raise HandfulError(
            "Dunnett's method compares each group with one baseline: name it as `control`.",
            remedies=tuple(Remedy(f"Against {level}", {"control": level}) for level in levels),
        )
    if rule in (TUKEY, GAMES_HOWELL) and options.alternative != "two-sided":
        raise HandfulError(f'`adjust` as "{rule.name}" is two-sided only. Leave out `adjust`.')


def adjusted(rule: Adjustment, findings: Sequence[Found]) -> list[Found]:
    """Adjust each p-value, and each least possible one. One with no answer still counts."""
    pvalues = rule.apply(np.array([f.pvalue or 1.0 for f in findings])).tolist()
    least = rule.apply(np.array([f.smallest_pvalue or f.pvalue or 1.0 for f in findings])).tolist()
    return [
        replace(
            found,
            adjusted_pvalue=found.pvalue and pvalue,
            smallest_pvalue=found.smallest_pvalue and floor,
            adjustment=rule.name,
        )
        for found, pvalue, floor in zip(findings, pvalues, least, strict=True)
    ]


def t_comparisons(
    differences: Estimate,
    rule: Adjustment,
    options: Options,
    max_t: Callable[[bool], MaxT] | None = None,
    least_critical: float = -math.inf,
) -> list[Finding]:
    """A t test and an interval for each difference. One with no standard error has neither.

    For a joint rule, `max_t(two_sided)` gives the distribution of the largest t statistic.
    """
    value, error, df = differences
    usable, sides = error > 0, options.alternative
    error, df = np.where(usable, error, 1.0), np.where(usable, df, 1.0)
    obstacles = [None if own else _NO_ERROR for own in usable.tolist()]
    level = rule.level(options, len(value)) if rule.adjust else None
    tests = t_inference(value, error, df, options.null or 0.0, sides, level)
    if rule.adjust:
        return adjusted(rule, t_findings(tests, error, obstacles))
    assert max_t is not None
    largest = max_t(sides == "two-sided")
    if options.confidence_level is not None:
        half_width = error * np.maximum(largest.critical(options.alpha, df), least_critical)
        low, high = one_sided(value - half_width, value + half_width, sides)
        tests = tests._replace(low=low, high=high)
    joint = largest.pvalue(-tests.statistic if sides == "less" else tests.statistic, df)
    return [
        replace(found, adjusted_pvalue=found.pvalue and max(p, LEAST_PVALUE), adjustment=rule.name)
        for found, p in zip(t_findings(tests, error, obstacles), joint.tolist(), strict=True)
    ]


_NO_ERROR = Note(
    "The values are too few or do not vary, so there is no standard error, t test or interval. "
    "Collect more, or measure more finely.",
    "no-standard-error",
)


def family_floor_note(
    findings: Sequence[Finding], rule: Adjustment, options: Options
) -> tuple[str, ...]:
    """Say so if some comparisons, once adjusted, could never have reached the level."""
    floors, count = [found.smallest_pvalue or 0.0 for found in findings], len(findings)
    if not (hopeless := [floor for floor in floors if floor > options.alpha]):
        return ()
    who = "none can" if len(hopeless) == count else f"{len(hopeless)} cannot"
    lead, remedy = "Allowing for", "collect more, or plan fewer comparisons"
    if rule.adjust is None or rule is UNADJUSTED:
        lead, remedy = "Of", "collect more"
    text = (
        f"{lead} {count} comparisons, {who} give p below {min(hopeless):.3g} with so few data, "
        f"however large the effect. To reach {options.alpha:g}, {remedy}."
    )
    return (Note(text, FLOOR),)
