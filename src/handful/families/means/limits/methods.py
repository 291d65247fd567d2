"""The rank methods of `compare`, without the shifts that a value past a limit leaves unknown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from handful.core.errors import HandfulError, Remedy
from handful.core.method import Counterpart, Method
from handful.core.options import Options
from handful.core.question import Question
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.verb import Verb
from handful.data.designs import Blocks, Groups
from handful.data.measuring.measurements import Declared, comparison
from handful.data.table import Data
from handful.families.means.comparisons import COMPARISONS
from handful.families.means.formulas.effect_sizes import SHIFT_SOURCE, superiority
from handful.families.means.limits.design import Limited, with_limits_tied
from handful.numerics.adjustment import Found
from handful.resampling import reruns
from handful.resampling.scenario import LIKE_YOURS, Simulated

_QUANTITY = "Probability of superiority"
_TIED = "Values past a detection limit tied in rank at the strictest limit; none was substituted."


def compare_limited(
    refusal: HandfulError,
    samples: Sequence[Any],
    data: Data,
    declared: Declared,
    measure: Any,
    method: str | None,
    options: Options,
) -> Result:
    """`refusal` is why the samples could not be read as numbers. It stands unless ranks serve."""
    if (found := with_limits_tied(samples, data)) is None:
        raise refusal
    groups = comparison(found[0], found[1], declared)
    named = {name for entry in _VERB.methods for name in entry.aliases}
    by_rank = measure == "rank" or (not measure and method in named)
    if not by_rank or not isinstance(groups, Groups):
        remedy = Remedy("Compare the groups by rank", {"measure": "rank"})
        raise HandfulError(str(refusal), cell=refusal.cell, remedies=(remedy,))
    return _VERB.pose(Limited.of(groups, found[2]), None, method, options).ask()


def _run(method: Method, design: Limited, options: Options) -> Finding:
    if options.null != 0.5:
        raise HandfulError("A shift cannot be tested on values past a limit. Leave out `null`.")
    ranks = design.ranked()
    found = method.run(ranks, replace(options, null=0.0, confidence_level=None))
    if found.parts is None:
        return _as_superiority(found, ranks)
    rows = {
        f"{ranks.labels[first]} above {ranks.labels[second]}": replace(
            _as_superiority(pair, ranks.two_of(first, second)), null=0.5, quantity=_QUANTITY
        )
        for pair, (first, second) in zip(found.parts.values(), ranks.contrasts, strict=True)
    }
    title = f"{found.parts.title}; estimates are probabilities of superiority"
    return replace(found, parts=Results.of(rows, title=title))


def _as_superiority(found: Found, two: Groups) -> Found:
    estimate = _within_blocks(two) if isinstance(two, Blocks) else superiority(two.x, two.y)
    sizes = {} if estimate is None else {"superiority": estimate}
    sources = _without_shift(found.sources)
    return replace(found, estimate=estimate, effect_sizes=sizes, sources=sources)


def _within_blocks(two: Blocks) -> float | None:
    """Weighted as in van Elteren's test."""
    if not (cells := two.cells()):
        return None
    weights = [len(x) * len(y) / (len(x) + len(y) + 1) for x, y in cells]
    return float(np.average([superiority(*cell) for cell in cells], weights=weights))


def _without_shift(sources: Sequence[str]) -> tuple[str, ...]:
    return tuple(source for source in sources if source != SHIFT_SOURCE)


def _even(design: Limited, options: Options) -> float:
    return 0.5


def _holds(method: Method, design: Limited) -> bool:
    return method.default_for is None or method.default_for(design.groups)


def _limited(method: Method) -> Method:
    other = method.counterpart
    return replace(
        method,
        quantity=_QUANTITY,
        assumes="independent values, and limits that do not depend on them",
        sources=(*_without_shift(method.sources), "Helsel 2012"),
        run=partial(_run, method),
        default_null=_even,
        default_for=partial(_holds, method),
        counterpart=other if isinstance(other, Counterpart) and not other.measure else None,
        procedure=(*method.procedure, _TIED),
        view=None,
        batch=None,
    )


@dataclass(frozen=True)
class _Alike:
    """Every group is drawn from the pooled values, with their ties at each limit."""

    limited: Limited

    @property
    def size(self) -> int:
        return self.limited.n

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        samples = self.limited.groups.samples
        return tuple(generator.choice(np.concatenate(samples), (count, len(s))) for s in samples)

    def design(self, arrays: reruns.Arrays) -> Limited:
        return replace(self.limited, groups=self.limited.groups.with_samples(arrays))


def _scenarios(question: Question[Limited]) -> dict[str, Simulated]:
    return {LIKE_YOURS: Simulated(_Alike(question.design), None, 0.5)}


_VERB = Verb(
    "compare",
    [_limited(method) for method in COMPARISONS if method.measure == "rank"],
    view="handful.families.means.limits",
    cross_checked=True,
    scenarios=_scenarios,
)
