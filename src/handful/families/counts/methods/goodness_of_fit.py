"""The methods of `proportion` for counts against the shares that a theory expects."""

import math
from dataclasses import replace
from functools import partial

from handful.core.method import COUNTS, Counterpart, Method, as_finding
from handful.core.options import Options
from handful.core.question import Question
from handful.core.result import Finding
from handful.core.results import Results
from handful.data.exclusions import counted
from handful.exact.counts import multinomial
from handful.exact.counts.findings import RULE_WORDS
from handful.families.counts.design.categories import Categories
from handful.families.counts.design.designs import Trials
from handful.families.counts.formulas.contingency import pearson_test
from handful.families.counts.methods.counting import LARGE_COUNTS, small_count_note
from handful.families.counts.methods.fourfold import ALIASES, LARGE_EXPECTED_COUNT
from handful.families.counts.methods.random_tables import CountsProblem
from handful.numerics.adjustment import HOLM, adjusted
from handful.numerics.cost import AFFORDABLE, Cost
from handful.resampling.permutation.driver import permutation_test
from handful.resampling.permutation.scheme import PermutationScheme
from handful.resampling.reruns import generator_for

_STEPS_PER_CATEGORY = 30


class _Multinomial(CountsProblem):
    two_sided_rule = RULE_WORDS["likelihood"]
    noun = "outcomes"

    def __init__(self, design: Categories) -> None:
        self.counts, self.shares, self.n = design.counts, design.shares, design.n
        self.subject = counted(self.n, "case")
        self.smallest_pvalue: float = multinomial.smallest_pvalue(self.n, self.shares)
        # Each outcome is one order of the cases and the bars that part their categories.
        self.scheme = PermutationScheme.of_groups(self.n, len(self.counts) - 1)

    def cost(self) -> Cost:
        return multinomial.cost(self.n, len(self.counts))

    def steps(self) -> float:
        return _STEPS_PER_CATEGORY * len(self.counts)

    def count(self) -> Finding:
        pvalue = max(multinomial.pvalue(self.counts, self.shares), self.smallest_pvalue)
        return Finding(pvalue=pvalue, smallest_pvalue=self.smallest_pvalue)

    def as_extreme(self, seed: int, draws: range) -> int:
        random = generator_for(seed, 0, draws)
        return multinomial.as_improbable(self.counts, self.shares, random, len(draws))


def _multinomial(design: Categories, options: Options) -> Finding:
    return permutation_test(_Multinomial(design), options)


def _chi_squared(design: Categories, options: Options) -> Finding:
    test = pearson_test(design.counts, design.expected)
    return as_finding(test, "chi-squared", notes=small_count_note(design.expected.min()))


def with_each_share(question: Question[Categories], finding: Finding) -> Finding:
    """Add the size of the departure, and each category's share against its own expected one."""
    design = question.design
    options, levels = question.options, design.outcomes.levels
    cohen_w = math.sqrt(pearson_test(design.counts, design.expected).statistic / design.n)
    two = len(levels) == 2  # then one test is the other's mirror image, and the overall one too
    each = Options(confidence_level=HOLM.level(options, 1 if two else len(levels)))
    parts = []
    for count, share in zip(design.counts.tolist(), design.shares.tolist(), strict=True):
        asked = each if two or share == 1 else replace(each, null=share)
        found = question.verb.pose(Trials.of(count, design.n), None, None, asked).ask()
        parts.append(replace(found, confidence_level=options.confidence_level, question=None))
    title = HOLM.caption("Comparisons of each share with its expected one", options)
    named = dict(zip(levels, parts if two else adjusted(HOLM, parts), strict=True))
    shares = Results.of(named, title="Each share" if two else title)
    return replace(finding, effect_sizes={"cohen_w": cohen_w}, parts=shares)


def _needs_exact(design: Categories) -> bool:
    quick = multinomial.cost(design.n, len(design.counts)).within(AFFORDABLE)
    return quick or design.expected.min() < LARGE_EXPECTED_COUNT


_entry = partial(Method, measure="shares", designs=(Categories.kind,), quantity="Shares")
_ASSUMES = "independent cases, and shares that were not estimated from these counts"

METHODS = (
    _entry(
        name="multinomial",
        title="Exact multinomial test",
        assumes=_ASSUMES,
        sources=("Read & Cressie 1988",),
        run=_multinomial,
        accepts=COUNTS,
        default_for=_needs_exact,
        counterpart=Counterpart("chi-squared", LARGE_COUNTS),
        aliases=("exact", "exact-multinomial"),
    ),
    _entry(
        name="chi-squared",
        title="Pearson's chi-squared test of goodness of fit",
        assumes=f"{_ASSUMES}, with large expected counts",
        sources=("Pearson 1900",),
        run=_chi_squared,
        accepts=frozenset(),
        counterpart=Counterpart("multinomial", LARGE_COUNTS),
        aliases=ALIASES["chi-squared"],
    ),
)
NAMES = frozenset(name for method in METHODS for name in (method.name, *method.aliases)) - {"exact"}
