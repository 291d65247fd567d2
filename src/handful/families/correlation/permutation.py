"""Permutation tests of independence, by each measure of association."""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference
from handful.core.notes import floor_note, holding_null
from handful.core.options import Options
from handful.core.result import Distribution, Finding, Interval
from handful.core.types import Alternative, Floats
from handful.exact.orderings.concordance import concordance, plan_concordance, share_of_concordance
from handful.exact.orderings.pairing import TINIEST, Pairing, pair_scaled
from handful.exact.orderings.product_cost import plan_products
from handful.exact.orderings.products import share_of_products
from handful.families.correlation import formulas
from handful.families.correlation.design import Points
from handful.families.correlation.formulas import Ranked
from handful.numerics import correlation
from handful.numerics.cost import Cost
from handful.numerics.draws import chunks
from handful.numerics.grid import on_grid
from handful.numerics.ranks import run_lengths
from handful.numerics.tails import SIDES, Tails, tails_beyond
from handful.numerics.work import run_pieces
from handful.resampling.permutation.driver import FIGURE_RESAMPLES, Problem, permutation_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme


class AssociationProblem(Problem):
    """A statistic that rises in step with the measure, which is `(statistic - centre) * scale`."""

    observed: float
    tails: Tails
    centre = 0.0
    scale: float

    def __init__(self, n: int, alternative: Alternative) -> None:
        self.scheme, self.alternative = PermutationScheme.of_rows(n), alternative

    @abstractmethod
    def drawn(self, permutations: Permutations) -> Floats:
        """The statistic under random permutations of the sorted values."""

    def evaluate(self, permutations: Permutations) -> Finding:
        values = np.append(self.observed, self.drawn(permutations)[1:])
        return Finding(pvalue=float(self.tails.hold(values).mean()))

    def floor_note(self, smallest_pvalue: float, options: Options) -> tuple[str, ...]:
        if smallest_pvalue <= options.alpha:
            return ()
        n, sides = self.scheme.n, len(SIDES[self.alternative])
        needed = next(k for k in range(3, 99) if sides / math.factorial(k) <= options.alpha)
        words = (f"{n} rows", f"{needed}") if n < needed else ("these ties", "")
        return floor_note(smallest_pvalue, options, *words)

    def distribution(self, seed: int, estimate: float, label: str) -> Distribution:
        permutations = Permutations(self.scheme, FIGURE_RESAMPLES, seed)
        values = (self.drawn(permutations) - self.centre) * self.scale
        return permutations.distribution(values, estimate, label)


class ProductProblem(AssociationProblem):
    """The sum of x * y."""

    def __init__(self, pairing: Pairing, alternative: Alternative) -> None:
        x, y = pairing.x, pairing.y
        super().__init__(len(x), alternative)
        self.pairing, self.plan = pairing, plan_products(pairing)
        self.observed, self.tails = pairing.observed, pairing.tails(alternative)
        lengths = float(np.linalg.norm(x - x.mean()) * np.linalg.norm(y - y.mean()))
        self.centre, self.scale = float(x.sum() * y.mean()), 1 / lengths if lengths else 0.0
        # Rows at a variable's commonest value need no draw: they take whatever is left.
        held, self.values = max((x, y), (y, x), key=lambda pair: run_lengths(pair[0]).max())
        ties = run_lengths(held)
        self.common = float(held[ties[: ties.argmax()].sum()])
        self.weights = held[held != self.common] - self.common

    def cost(self) -> Cost:
        return self.plan.cost

    def steps(self) -> float:
        return len(self.weights)

    def count(self) -> Finding:
        least = self.pairing.smallest_share(self.alternative)
        return Finding(
            pvalue=max(share_of_products(self.plan, self.tails), least), smallest_pvalue=least
        )

    def drawn(self, permutations: Permutations) -> Floats:
        from handful.families.correlation.permutation_kernel import sum_products

        def run(numbers: range) -> Floats:
            sums = np.empty(len(numbers))
            sum_products(self.weights, self.values.copy(), permutations.seed, numbers.start, sums)
            return sums

        pieces = run_pieces(run, chunks(permutations.total, self.steps()), "Permuting")
        return np.concatenate(pieces) + self.common * float(self.values.sum())


class ConcordanceProblem(AssociationProblem):
    """Kendall's S."""

    def __init__(self, x: Ranked, y: Ranked, score: int, alternative: Alternative) -> None:
        super().__init__(len(x.ranks), alternative)
        self.x, self.y, self.plan = x, y, plan_concordance(x.ties, y.ties)
        self.observed, self.tails = score, tails_beyond(score, 0.0, 0.5, alternative)
        self.scale = 1 / formulas.tau_divisor(x, y)

    def cost(self) -> Cost:
        return self.plan.cost

    def steps(self) -> float:
        return self.scheme.n * self.scheme.n.bit_length()

    def count(self) -> Finding:
        least = _smallest_concordance(self.x, self.y, self.alternative)
        pvalue = share_of_concordance(self.plan, self.tails)
        return Finding(pvalue=max(pvalue, least), smallest_pvalue=least)

    def drawn(self, permutations: Permutations) -> Floats:
        from handful.exact.orderings.concordance_kernel import score_each

        moving, held = sorted(
            (self.x.ties, self.y.ties), key=lambda ties: (len(ties), ties.tolist())
        )
        levels = np.repeat(np.arange(len(moving)), moving)
        return permutations.apply(
            lambda numbers: score_each(held, levels[permutations.rows(numbers)], len(moving))
        )


def spearman(design: Points, options: Options) -> Finding:
    x, y = formulas.ranked(design, options)
    problem = ProductProblem(pair_scaled(x.ranks, y.ranks), options.alternative)
    return _finding(problem, formulas.spearman_inference(x, y, options), options)


def kendall(design: Points, options: Options) -> Finding:
    x, y = formulas.ranked(design, options)
    score = concordance(x.ties, y.ranks[x.order])
    found = formulas.kendall_inference(x, y, score, options)
    return _finding(_concordance_problem(x, y, score, options.alternative), found, options)


def _concordance_problem(
    x: Ranked, y: Ranked, score: int, alternative: Alternative
) -> AssociationProblem:
    if min(len(x.ties), len(y.ties)) != 2:
        return ConcordanceProblem(x, y, score, alternative)
    pairing = pair_scaled(x.ranks, y.ranks)  # S is then a rank sum, which is far cheaper
    problem = ProductProblem(pairing, alternative)
    top = float(pairing.x @ pairing.y) - problem.centre
    problem.scale = _extreme_score(x, y, 1) / formulas.tau_divisor(x, y) / top
    return problem


def linear(measure: str, design: Points, options: Options) -> Finding:
    covariance = measure == "covariance"
    formulas.check_points(design, options, bounded=not covariance)
    points = correlation.centred_pair(design.x, design.y)
    x, y = on_grid(design.x), on_grid(design.y)
    pairing = pair_scaled(x.scaled, y.scaled, slack=(x.slack, y.slack))
    problem = ProductProblem(pairing, options.alternative)
    found = Inference(points.r * points.scale if covariance else points.r)
    if options.confidence_level is not None and abs(points.r) < 1:
        formula = correlation.jackknife_covariance if covariance else correlation.jackknife_pearson
        found = formula(design.x, design.y, options)
    if covariance:
        problem.scale *= points.scale
    finding = _finding(problem, found, options, "Covariance" if covariance else "Correlation")
    if options.confidence_level is not None and finding.interval is None:
        note = (
            "The points lie exactly on a line, so there is no residual variance to give an "
            "interval. Check that one variable was not computed from the other."
        )
        return replace(finding, notes=(*finding.notes, note))
    return finding


def _finding(
    problem: AssociationProblem, found: Inference, options: Options, label: str = "Correlation"
) -> Finding:
    if options.null:
        raise HandfulError(
            "Permuting the rows can test only that the variables are unrelated. "
            "Leave out `null`, or leave out `method`, `exact` and `n_resamples`."
        )
    interval = None if found.low is None else Interval(float(found.low), float(found.high))
    finding = permutation_test(problem, options)
    figure = partial(problem.distribution, options.seed, float(found.estimate), label)
    notes = finding.notes or formulas.too_few_note(found, problem.scheme.n)
    finding = replace(
        finding, estimate=float(found.estimate), interval=interval, notes=notes, draws=figure
    )
    return holding_null(finding, options)


def _smallest_concordance(x: Ranked, y: Ranked, alternative: Alternative) -> float:
    sides = SIDES[alternative]
    if len(x.ties) == len(y.ties) == len(x.ranks):
        return max(len(sides) / math.factorial(len(x.ranks)), TINIEST)
    pairing = pair_scaled(x.ranks, y.ranks)
    extremes = {side: abs(_extreme_score(x, y, side)) for side in sides}
    furthest = [side for side in sides if extremes[side] == max(extremes.values())]
    return min(1.0, max(sum(pairing.share_matching(pairing.y[::s]) for s in furthest), TINIEST))


def _extreme_score(x: Ranked, y: Ranked, side: int) -> int:
    """S when y rises with x, or for a `side` of -1 falls."""
    return concordance(x.ties, y.ranks[y.order[::side]])
