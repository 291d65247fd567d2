"""Permutation tests of terms and follow-ups. Where there are subjects, whole subjects move."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding, Resampling
from handful.core.types import Floats, Integers
from handful.data.designs import Blocks, Groups
from handful.families.means.factorial import findings
from handful.families.means.factorial.analyses import Classical
from handful.families.means.factorial.design import Comparison, Factorial
from handful.families.means.factorial.layout import FactorialLayout, combined
from handful.families.means.factorial.methods import CROSSOVER, REPEATED
from handful.families.means.factorial.repeated import SplitPlot
from handful.families.means.factorial.strata import Stratum
from handful.families.means.groups.pairwise import chosen_rule
from handful.models.kinds import plain_finding
from handful.models.permutation.counts import Listing, Permute
from handful.models.permutation.hypothesis import Hypothesis, hypothesis
from handful.models.permutation.problem import ModelProblem
from handful.models.permutation.results import WORDINGS, TestedCoefficient, permuted_results
from handful.numerics.adjustment import Adjustment, adjusted
from handful.numerics.cost import shared_budget
from handful.numerics.draws import default_resamples
from handful.numerics.tails import NullDistribution
from handful.resampling import reruns
from handful.resampling.permutation.driver import Problem, permutation_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme
from handful.resampling.permutation.shift import mean_test

_TIED = 1e-10
_AB_BA = ((2,), 1, 2, 2)
_SUBJECTS_MOVED = {
    "all": "whole subjects between the groups",
    "within": "whole subjects, within the groups that the other factors form",
    "residuals": "whole subjects' residuals from the other terms (Freedman-Lane)",
    "signs": "the signs of whole subjects' changes",
}


def run(design: Factorial, options: Options) -> Finding:
    analysis = SplitPlot(design) if design.kind == REPEATED else Classical(design)
    count = 1 if design.term else len(design.tested_terms) + len(design.comparisons)
    overall = replace(options, null=None, alternative="two-sided", confidence_level=None)
    test, compare = partial(_term, overall), partial(_pairs, chosen_rule(options))
    # All the tests together get the time that a few would.
    with shared_budget(options.exact, count / 3):
        return findings.answer(analysis, test, compare, options)


def _term(options: Options, analysis: Classical, name: str) -> Finding:
    design, layout = analysis.design, analysis.design.layout
    if design.kind == CROSSOVER:
        found = replace(_by_sequence(design, name, replace(options, null=0.0)), estimate=None)
    elif not isinstance(analysis, SplitPlot):
        found = _test(layout, name, design.values[:, None], options, subjects=False)
    elif not layout.is_within(name):
        found = _test(analysis.occasions.people, name, _levels(analysis), options)
    else:
        term, occasions = layout.named_terms[name], analysis.occasions
        between = ":".join(layout.factors[at].name for at in term if at in layout.between)
        changes = occasions.table(_changes(analysis, name, bool(between)))
        found = _test(occasions.people, between, changes @ occasions.contrasts(term), options)
    squares = analysis.squares(name)
    statistic = float(squares.f_test().statistic)
    defined = math.isfinite(statistic)
    return replace(
        found,
        statistic=statistic if defined else None,
        statistic_name="F" if defined else None,
        df=(float(squares.df), float(squares.error_df)) if defined else None,
        two_sided_rule=None,
        record=squares,
        notes=tuple(f'For "{name}": {note}' for note in found.notes),
    )


def _pooled_course(analysis: SplitPlot, without: str = "") -> Stratum:
    """The model within subjects that knows no groups, so that permuting them leaves it alone."""
    layout, stratum = analysis.design.layout, analysis.stratum
    own = [n for n, term in layout.named_terms.items() if set(term) <= set(layout.within)]
    columns = [0, *(at for name in own if name != without for at in layout.columns[name])]
    return replace(stratum, matrix=stratum.matrix[:, columns])


def _changes(analysis: SplitPlot, name: str, between: bool) -> Floats:
    """Each value less its subject's level, and less the course that the null allows."""
    stratum, y = _pooled_course(analysis, "" if between else name), analysis.design.values
    return stratum.fit(y).residuals if stratum.live.any() else stratum.offsets(y)


def _levels(analysis: SplitPlot) -> Floats:
    occasions, stratum, y = analysis.occasions, _pooled_course(analysis), analysis.design.values
    if not occasions.present.all():
        course = (
            stratum.matrix[:, stratum.live] @ stratum.basis.inverse @ stratum.fit(y).coordinates
        )
        y = y - course
    return np.asarray(occasions.table(y).sum(axis=1) / occasions.present.sum(axis=1))[:, None]


def _test(
    layout: FactorialLayout, name: str, y: Floats, options: Options, subjects: bool = True
) -> Finding:
    """Of a term, or with no name of the mean. `y` has a row for each row of the layout."""
    order = np.lexsort((*y.T, *layout.matrix.T))  # so that the rows' order changes no draw
    stratum, y, scheme = layout.independent, y[order], None
    model = stratum.basis.q[order]
    if not name:
        weights = model @ stratum.directions(np.eye(1, layout.matrix.shape[1]))[0]
        span = np.nan_to_num(weights / np.linalg.norm(weights), nan=layout.n**-0.5)[:, None]
        tested = Hypothesis("signs", span, span[:, :0], np.arange(layout.n), (layout.n,))
    else:
        span = model @ stratum.span(name)
        scheme, within = _restricted(layout, name, order, span)
        if (found := within or hypothesis(model, span)) is None or not span.size:
            return findings.confounded(name, layout)
        tested = found
    draws = options.n_resamples or default_resamples(2.0 * y.size * (1 + span.shape[1] / 4))
    problem, values = (ModelProblem, y[:, 0]) if y.shape[1] == 1 and name else (ProfileProblem, y.T)
    test = permutation_test(problem(tested, values, options, draws), options)
    moved, validity, sources = WORDINGS[tested.scheme]
    if not name:
        validity = "exact if the changes are symmetric about zero"
    moved = _SUBJECTS_MOVED.get(tested.scheme, moved) if subjects else moved
    return replace(
        test,
        arrangements=test.arrangements and (scheme.count if scheme else test.arrangements),
        resampling=Resampling("permutation", moved, validity, not (name and tested.refits)),
        sources=sources,
    )


def _restricted(
    layout: FactorialLayout, name: str, order: Integers, span: Floats
) -> tuple[PermutationScheme | None, Hypothesis | None]:
    """A main effect has an exact test, within the other factors and blocks (Edgington 1995)."""
    term = layout.named_terms.get(name, ())
    if len(term) != 1 or any(not each.levels for each in layout.nuisance):
        return None, None
    strata = _strata(layout, term[0])[order]
    if max(np.abs(np.bincount(strata, column)).max() for column in span.T) > 1e-9:
        return None, None
    rows, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    nuisance = (strata[rows, None] == np.arange(len(sizes))) / np.sqrt(sizes)
    cells = np.zeros((len(sizes), layout.shape[term[0]]), int)
    np.add.at(cells, (strata, layout.factors[term[0]].codes[order]), 1)
    within = Hypothesis(
        "within" if sizes[1:].size else "all", span[rows], nuisance, rows, tuple(sizes.tolist())
    )
    return PermutationScheme(cells.tolist()), within


def _strata(layout: FactorialLayout, factor: int) -> Integers:
    """Numbers the rows that are alike in everything but this factor."""
    others = layout.combinations([at for at in range(len(layout.factors)) if at != factor])
    keys: list[Floats | Integers] = [others, *(each.values for each in layout.nuisance)]
    return np.unique(keys, axis=1, return_inverse=True)[1].ravel()


class ProfileProblem(Listing, Problem):
    """Each row is a subject's whole profile. The statistic rises with the term's F."""

    def evaluate(self, permutations: Permutations) -> Finding:
        tested, nuisance = self.hypothesis.tested, self.hypothesis.nuisance
        given = self.y.T[self.hypothesis.rows]
        left = given - nuisance @ (nuisance.T @ given)
        size = float(np.linalg.norm(left))
        left = left / size if size > _TIED * np.linalg.norm(given) else 0 * left

        def shares(permute: Permute) -> Floats:
            explained, absorbed = 0.0, 0.0
            for moved in map(permute, left.T):
                explained = explained + np.sum((moved @ tested) ** 2, axis=-1)
                absorbed = absorbed + np.sum((moved @ nuisance) ** 2, axis=-1)
            return np.asarray(explained / np.maximum(1 - absorbed, _TIED))

        values, observed = self.measure(permutations, shares), float(shares(np.asarray))
        null = NullDistribution(values, tolerance=_TIED)
        return Finding(
            pvalue=null.pvalue(observed),
            smallest_pvalue=null.smallest_pvalue() if permutations.exact else None,
            draws=permutations.distribution(values, observed, "Share of variation explained"),
        )


def _pairs(
    rule: Adjustment, analysis: Classical, options: Options
) -> tuple[list[Finding], Adjustment]:
    comparisons = analysis.design.comparisons
    pairs = [_pair(analysis, c, rule.for_each(options, len(comparisons))) for c in comparisons]
    if len(pairs) > 1:  # one note speaks for the whole family
        pairs = adjusted(rule, [replace(pair, notes=()) for pair in pairs])
    return pairs, rule


def _pair(analysis: Classical, comparison: Comparison, options: Options) -> Finding:
    design, layout = analysis.design, analysis.design.layout
    if design.kind == CROSSOVER:
        return _by_sequence(design, layout.factors[0].name, options)
    if not isinstance(analysis, SplitPlot):
        return _between(layout, design.values, design.compared, comparison, options)
    scores, seen = analysis.scores(combined(comparison.weights[f] for f in layout.within))
    people = analysis.occasions.people.take(np.flatnonzero(seen))
    at = {layout.between.index(f): code for f, code in comparison.at.items() if f in layout.between}
    if design.compared in layout.between:
        weights = tuple(comparison.weights[f] for f in layout.between)
        own = comparison._replace(at=at, weights=weights)
        return _between(people, scores, layout.between.index(design.compared), own, options)
    changes = scores[_at(people, at)]
    return mean_test(_groups(changes), options) if len(changes) else Finding()


def _at(layout: FactorialLayout, levels: dict[int, int]) -> Integers:
    kept = np.ones(layout.n, bool)
    for factor, code in levels.items():
        kept &= layout.factors[factor].codes == code
    return np.flatnonzero(kept)


def _between(
    layout: FactorialLayout, y: Floats, compared: int, comparison: Comparison, options: Options
) -> Finding:
    """Two levels among independent rows: exactly, unless there are covariates."""
    if layout.covariates:
        return _by_residuals(layout, y, comparison, options)
    sides = [
        _at(layout, comparison.at | {compared: level})
        for level in (comparison.first, comparison.second)
    ]
    strata = _strata(layout, compared)
    if not np.isin(strata[sides[0]], strata[sides[1]]).any():
        return Finding()
    two = _groups(*(y[rows] for rows in sides))
    if len(np.unique(strata[np.concatenate(sides)])) > 1:
        two = Blocks(
            **vars(two),
            blocks=tuple(strata[rows] for rows in sides),
            block_labels=tuple(map(str, range(strata.max() + 1))),
            block_name="stratum",
        )
    return mean_test(two, options)


def _groups(*samples: Floats) -> Groups:
    return reruns.blank_design(tuple(map(len, samples))).with_samples(samples)


def _by_residuals(
    layout: FactorialLayout, y: Floats, comparison: Comparison, options: Options
) -> Finding:
    stratum, order = layout.independent, np.lexsort((y, *layout.matrix.T))
    model, y = stratum.basis.q[order], y[order]
    weights = model @ stratum.directions(layout.rows([comparison.weights]))[0]
    length = float(np.linalg.norm(weights))
    if math.isnan(length) or (tested := hypothesis(model, weights[:, None] / length)) is None:
        return Finding()
    estimate = TestedCoefficient({"": float(weights @ (y - y[0]))}, weights / length**2, length)
    draws = options.n_resamples or default_resamples(4.0 * layout.n)
    return plain_finding(permuted_results(tested, {"": y}, options, draws, estimate)[""])


def _by_sequence(design: Factorial, name: str, options: Options) -> Finding:
    """Half of each subject's change differs between the sequences by the effect (Koch 1972)."""
    layout = design.layout
    stratum, period = layout.within_subjects, layout.nuisance[0]
    if (layout.shape, len(layout.nuisance), len(period.levels), stratum.slots.shape[1]) != _AB_BA:
        raise HandfulError(
            "A crossover is permuted only if it has two treatments in two periods and no other "
            "covariate. Leave out `method`."
        )
    slots = stratum.slots[(stratum.slots >= 0).all(axis=1)]
    treatments = 1 * (layout.cells == design.contrasts[0][0])
    tested, other = (period.values, treatments)[:: 1 if name == period.name else -1]
    steps = [np.diff(values[slots])[:, 0] for values in (design.values / 2, tested, other)]
    changes, sequences = steps[0] * steps[2], steps[1] * steps[2]
    if not sequences.all():
        raise HandfulError(
            "To be permuted, each subject needs both treatments. Leave out `method`."
        )
    found = mean_test(_groups(changes[sequences > 0], changes[sequences < 0]), options)
    moved, validity = "whole subjects between the sequences", "exact if there is no effect"
    return replace(found, resampling=Resampling("permutation", moved, validity, True))
