"""A model's marginal means, their pairs and their contrasts, for any kind of model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import LEAST_PVALUE, TESTS
from handful.core.options import Options, check_number
from handful.core.result import Finding, Interval, QuantityName, Result
from handful.core.results import Results
from handful.core.types import Floats
from handful.data.labels import level_position, listing
from handful.models.design import Estimand
from handful.models.effects import log_base, with_ratio
from handful.models.fit import IDENTITY, Fit
from handful.models.inference import ModelInference, antilog, notes_of, with_effect_size
from handful.models.marginal import ReferenceGrid, WeightedMeans, reference_grid
from handful.models.model import ModelResults
from handful.models.pairwise import require_baseline
from handful.models.queries import ModelQueries
from handful.numerics import simultaneous
from handful.numerics.adjustment import DUNNETT, TUKEY, Adjustment, adjusted, choose_adjustment
from handful.numerics.inference import critical_value, t_pvalue

MAX_COMPARISONS = 5_000
_NORMAL_DF = 1e8


class _Answers(NamedTuple):
    """What a table asks of the weighted means in each stratum."""

    quantity: str
    rescale: Callable[[Finding, Fit], Finding] = with_ratio
    rule: Adjustment | None = None

    def all(
        self, family: WeightedMeans, inference: ModelInference, options: Options
    ) -> list[Finding]:
        find = family.findings if self.rule is None else partial(_adjusted, self.rule, family)
        steps = [*filter(None, [family.grid.description()])]
        return [
            replace(
                self.rescale(found, inference.fit),
                quantity=self.quantity,
                procedure=(*steps, *found.procedure),
                sources=(*found.sources, "Searle, Speed & Milliken 1980"),
            )
            for found in find(inference, options)
        ]

    def one(
        self, family: WeightedMeans, at: int, inference: ModelInference, options: Options
    ) -> Finding:
        return self.all(family, inference, options)[at]


def means(queries: ModelQueries, variable: Any, by: Any, at: Any, **given: Any) -> Results:
    query = queries.settle("means", "means", given, TESTS)
    grid = reference_grid(queries.frame, variable, by, at)
    weights = dict(zip(grid.levels, np.eye(len(grid.levels)), strict=True))
    answers = _Answers("Marginal mean", _with_response_scale)
    return _table(query, grid, weights, answers, "Marginal means of {}")


def compare(
    queries: ModelQueries, variable: Any, by: Any, at: Any, control: Any, adjust: Any, **given: Any
) -> Results:
    query = _testing(queries.settle("compare", "means", given, TESTS))
    grid = reference_grid(queries.frame, variable, by, at)
    levels, pairs = grid.levels, _pairs(grid, control, query.options)
    units = np.eye(len(levels))
    weights = {f"{levels[i]} - {levels[j]}": units[i] - units[j] for i, j in pairs}
    rule = choose_adjustment(adjust, TUKEY if control is None else DUNNETT)
    title = "Comparisons of {}" if control is None else "Comparisons with the control of {}"
    if len(pairs) > 1:
        title = rule.caption(title, query.options)
    return _table(query, grid, weights, _Answers("Difference", rule=rule), title)


def contrast(
    queries: ModelQueries, variable: Any, weights: Any, by: Any, at: Any, **given: Any
) -> Result | Results:
    query = _testing(queries.settle("contrast", "means", given, TESTS))
    grid = reference_grid(queries.frame, variable, by, at)
    values = _weights(weights, grid.levels)
    variables = ", ".join(axis.name for axis in grid.compared)
    each = zip(values, grid.levels, strict=True)
    name = " ".join(f"{weight:+g} {variables}[{level}]" for weight, level in each if weight)
    table = _table(query, grid, {name: values}, _Answers("Contrast"), "Contrasts of {}")
    return table if len(table) > 1 else table.at(0)


def _testing(query: ModelQueries) -> ModelQueries:
    return replace(query, options=replace(query.options, null=query.options.null or 0.0))


def _pairs(grid: ReferenceGrid, control: Any, options: Options) -> list[tuple[int, int]]:
    count = len(grid.levels)
    if count < 2:
        raise HandfulError(f'"{grid.compared[0].name}" has one level, so nothing can be compared.')
    if control is not None:
        baseline = level_position(grid.levels, control, "control")
        return [(level, baseline) for level in range(count) if level != baseline]
    if count > 2:
        require_baseline(control, options)
    if count * (count - 1) // 2 * len(grid.strata) > MAX_COMPARISONS:
        raise HandfulError(
            f"All pairs of {count:,} levels are more than {MAX_COMPARISONS:,} comparisons. "
            "Name a `control`, or choose levels with `at`."
        )
    return [(later, earlier) for earlier, later in combinations(range(count), 2)]


def _weights(given: Any, levels: Sequence[str]) -> Floats:
    if isinstance(given, Mapping):
        named = {level_position(levels, level, "weights"): w for level, w in given.items()}
        given = [named.get(at, 0) for at in range(len(levels))]
    if isinstance(given, str) or not hasattr(given, "__len__") or len(given) != len(levels):
        raise HandfulError(
            f"A contrast takes a weight for each level, in the order {listing(levels)}; "
            f"got {given!r:.60}."
        )
    weights = np.array([check_number("weights", weight) for weight in given])
    if not weights.any():
        raise HandfulError("A contrast needs a weight other than zero.")
    return weights


def _table(
    query: ModelQueries,
    grid: ReferenceGrid,
    weights: Mapping[str, Floats],
    answers: _Answers,
    title: str,
) -> Results:
    rows: dict[str, Result] = {}
    names, matrix = grid.subject, np.array([*weights.values()])
    for design in query.designs:
        inference, subject = query.inference(design), f"{design.response.name} by {names}"
        for copy, label in enumerate(inference.fit.contrast_sets or [""]):
            for stratum, ending in enumerate(grid.strata):
                family = WeightedMeans(grid, matrix, stratum, copy)
                found = answers.all(family, inference, query.options)
                for at, name in enumerate(weights):
                    key = design.key(f"{label}: {name}{ending}" if label else name + ending)
                    estimand = Estimand(design, subject, partial(answers.one, family, at))
                    rows[key] = query.question(estimand).result(found[at], direction=key)
    responses = ", ".join(response.name for response in query.frame.responses)
    scale = query.designs[0].fit.summary().direction if len(query.designs) == 1 else ""
    return ModelResults.of(
        rows,
        title=title.format(f"{f'the {scale}' if scale else responses} by {names}"),
        remark=grid.description(),
        tables=_other_scale(rows),
        notes=notes_of(rows.values()),
    )


def _other_scale(rows: Mapping[str, Result]) -> dict[str, dict[str, Any]]:
    if not (sized := {name: row for name, row in rows.items() if row.effect_sizes}):
        return {}
    size = next(iter(next(iter(sized.values())).effect_sizes))
    values = [row.effect_sizes[size] for row in sized.values()]
    columns = {"": list(sized), size.replace("_", " "): values}
    if all(size in row.effect_intervals for row in sized.values()):
        lows, highs = zip(*(row.effect_intervals[size] for row in sized.values()), strict=True)
        columns |= {"low": list(lows), "high": list(highs)}
    return {"Back-transformed": columns}


def _with_response_scale(mean: Finding, fit: Fit) -> Finding:
    if mean.estimate is None or fit.contrast_sets != fit.outputs:
        return mean
    if fit.link is IDENTITY:
        base = log_base(fit)
        return with_effect_size(mean, "geometric_mean", antilog(mean, base)) if base else mean
    with np.errstate(over="ignore"):
        value, *ends = fit.link.inverse(np.array([mean.estimate, *(mean.interval or ())])).tolist()
    size = Finding(estimate=value, interval=Interval(*ends) if ends else None)
    name = fit.target if isinstance(fit.target, QuantityName) else fit.target.replace(" ", "_")
    return with_effect_size(mean, name, size)


def _adjusted(
    rule: Adjustment, family: WeightedMeans, inference: ModelInference, options: Options
) -> list[Finding]:
    if (count := len(family.weights)) == 1:  # a single pair needs no allowance
        (only,) = family.findings(inference, options)
        return [replace(only, adjusted_pvalue=only.pvalue)]
    if rule.adjust is None:
        found = _by_largest(rule, family, inference, options)
    else:
        found = adjusted(rule, family.findings(inference, rule.for_each(options, count)))
    each = " within each stratum" if family.grid.by else ""
    steps = (f"Comparisons were adjusted{each} by {rule.title}.",) if rule.title else ()
    return [
        replace(
            f,
            adjustment=rule.name,
            sources=(*f.sources, *rule.sources),
            procedure=(*f.procedure, *steps),
        )
        for f in found
    ]


def _by_largest(
    rule: Adjustment, family: WeightedMeans, inference: ModelInference, options: Options
) -> list[Finding]:
    """Refer each test to the largest of the family's t statistics.

    A test that is not a t test counts as the z with its p-value, and each interval is the method's
    own at the level that the critical value implies. So profiles and bootstraps are adjusted too.
    """
    sides = options.alternative == "two-sided"
    found = family.findings(inference, replace(options, confidence_level=None))
    if not (tested := [at for at, finding in enumerate(found) if finding.pvalue is not None]):
        return found
    if rule == TUKEY:
        largest = simultaneous.studentized_range(family.weights.shape[1])
    else:
        rows = family.contrasts(inference.fit).directions[tested]
        largest = simultaneous.of_covariance(rows @ inference.covariance @ rows.T, sides)
    dfs = [found[at].df if found[at].statistic_name == "t" else None for at in tested]
    df = np.array([value or _NORMAL_DF for value in dfs], dtype=np.float64).clip(1)
    tails = np.array([found[at].pvalue for at in tested], dtype=np.float64) / (1 + sides)
    pvalues = largest.pvalue(critical_value(df, tails.clip(1e-300, 1 - 1e-16)), df)
    if options.confidence_level is not None:
        critical = largest.critical(options.alpha, df)
        levels = 1 - t_pvalue(critical, df, "two-sided" if sides else "greater")
        for level in np.unique(levels).tolist():
            some = np.compress(levels == level, tested).tolist()
            bounded = family.findings(inference, replace(options, confidence_level=level), some)
            for at, finding in zip(some, bounded, strict=True):
                found[at] = finding
    for at, pvalue in zip(tested, pvalues.tolist(), strict=True):
        found[at] = replace(found[at], adjusted_pvalue=max(pvalue, LEAST_PVALUE))
    return found
