"""Cohen's kappa for two raters and Fleiss's for more, with or without weights.

Kappa is 1 - (the subjects' mean disagreement d) / (the disagreement expected by chance). Its
large-sample variance is that of d - (1 - kappa) u, where u is what a subject adds to the latter.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.notes import holding_null
from handful.core.result import Finding
from handful.core.types import Floats, Integers, Numbers
from handful.data.labels import listing
from handful.families.agreement.design import AgreementOptions, Ratings
from handful.numerics.cost import Cost
from handful.numerics.inference import critical_value, t_test
from handful.numerics.intervals import clipped, with_z_test
from handful.numerics.roots import find_root
from handful.numerics.tails import NullDistribution
from handful.resampling.permutation.driver import Problem, permutation_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme

_SCAN = 200
_SECONDS_PER_VALUE = 6e-8


class Agreement(NamedTuple):
    """The `record` of a kappa: the agreement that was seen, and that expected by chance."""

    observed: float
    by_chance: float


@dataclass(frozen=True)
class _Kappa:
    n: int
    estimate: float
    expected: float
    """The disagreement expected by chance."""
    observed: Floats
    by_chance: Floats
    perfect: Floats
    """The last three hold the means of d^2, du and u^2, under ratings of that kind."""

    def variance(self, kappa: Numbers, moments: Floats) -> Numbers:
        dd, du, uu = moments
        spread = dd - 2 * (1 - kappa) * du + (1 - kappa) ** 2 * uu
        return np.maximum(spread, 0) / (self.n * self.expected**2)

    @property
    def can_vary(self) -> bool:
        return bool(self.variance(0.0, self.by_chance) * self.n > 1e-13)

    def variance_at(self, kappa: Numbers) -> Numbers:
        """Under the observed ratings, mixed with chance or perfect ones to have this `kappa`."""
        knots = {self.estimate: self.observed, 0.0: self.by_chance, 1.0: self.perfect}
        places = sorted(knots)
        within = np.clip(kappa, places[0], 1)
        mixed = [np.interp(within, places, own) for own in np.transpose([knots[p] for p in places])]
        variance = self.variance(within, np.array(mixed))
        floor = self.variance(0.0, self.by_chance)
        return np.where(kappa < places[0], np.maximum(variance, floor), variance)

    def limit(self, z: float, end: float) -> float:
        """The kappa nearest to `end` that lies within z of its own standard errors."""

        def slack(kappa: Numbers) -> Numbers:
            return z * np.sqrt(self.variance_at(kappa)) - abs(kappa - self.estimate)

        if z <= 0:  # a one-sided level under a half
            return self.limit(-z, -end) if z else self.estimate
        tried = self.estimate + (end - self.estimate) * np.linspace(0, 1, _SCAN) ** 3
        last = int(np.flatnonzero(slack(tried) >= 0)[-1])
        if last == _SCAN - 1:
            return end
        inner, step = tried[last], tried[last + 1] - tried[last]
        share = find_root(lambda t: float(slack(inner + step * t)), 0, 1, 1e-10)
        return float(inner + step * share)


def score(design: Ratings, options: AgreementOptions) -> Finding:
    kappa, side = _kappa(design, options), options.alternative
    if not kappa.can_vary:
        return _finding(Inference(0.0), kappa, design, options)
    found = Inference(kappa.estimate)
    if options.tail:
        critical = float(critical_value(None, options.tail))
        low = -1.0 if side == "less" else kappa.limit(critical, -1.0)
        high = 1.0 if side == "greater" else kappa.limit(critical, 1.0)
        found = Inference(kappa.estimate, low, high)
    if options.null is not None:
        gap, error = kappa.estimate - options.null, math.sqrt(kappa.variance_at(options.null))
        z = gap / error if error else math.copysign(math.inf, gap) if gap else 0.0
        found = with_z_test(found, z, side)
    return _finding(found, kappa, design, options)


def wald(design: Ratings, options: AgreementOptions) -> Finding:
    kappa = _kappa(design, options)
    error = math.sqrt(kappa.variance(kappa.estimate, kappa.observed))
    if error < 1e-7:
        raise HandfulError(
            "With these ratings the Wald standard error is 0, as it is when agreement is perfect. "
            "Leave out `method`."
        )
    found = clipped(t_test(kappa.estimate, error, None, options), -1.0, 1.0)
    return replace(_finding(found, kappa, design, options), standard_error=error)


def permutation(design: Ratings, options: AgreementOptions) -> Finding:
    if options.null:
        raise HandfulError('A permutation test has a `null` of 0. For another, use method "score".')
    found = score(design, options)
    if found.pvalue is None:
        return found
    return holding_null(permutation_test(_Independence(design, options, found), options), options)


class _Independence(Problem):
    """Each rater's ratings but the first's are shared out afresh among the subjects."""

    def __init__(self, design: Ratings, options: AgreementOptions, found: Finding) -> None:
        self.design, self.options, self.found = design, options, found
        self.weights = _disagreements(design, options)
        self.scheme = PermutationScheme(design.category_counts()[1:].tolist())

    def steps(self) -> float:
        return 4 * self.design.values.size * len(self.design.raters)

    def cost(self) -> Cost:
        return Cost(self.scheme.size * self.steps() * _SECONDS_PER_VALUE, 8 * self.scheme.size)

    def evaluate(self, permutations: Permutations) -> Finding:
        design, weights = self.design, self.weights
        codes, shares = design.codes, design.category_counts() / design.n
        rows = np.argsort(codes[:, 1:].T, axis=1, kind="stable")
        pairs = list(zip(*np.triu_indices(len(shares), 1), strict=True))

        def disagreement(numbers: range) -> Floats:
            # The scheme lists each rater's subjects by category, so its first order is the data's.
            permuted = np.empty((len(numbers), *rows.shape), np.int64)
            groups = permutations.groups(numbers).reshape(permuted.shape)
            np.put_along_axis(permuted, rows[None], groups, axis=2)
            each = [codes[:, 0], *permuted.swapaxes(0, 1)]
            means = [weights[each[i], each[j]].mean(axis=-1) for i, j in pairs]
            return np.asarray(np.mean(means, axis=0))

        assert isinstance(self.found.record, Agreement)
        expected = 1 - self.found.record.by_chance
        kappas = 1 - permutations.apply(disagreement) / expected
        centre = 1 - np.mean([shares[i] @ weights @ shares[j] for i, j in pairs]) / expected
        null = NullDistribution(kappas, self.options.alternative, 1e-11, float(centre))
        return replace(
            self.found,
            pvalue=null.pvalue(kappas[0]),
            smallest_pvalue=null.smallest_pvalue() if permutations.exact else None,
            statistic=None,
            statistic_name=None,
            draws=permutations.distribution(kappas, float(kappas[0]), "Kappa"),
        )


def _finding(
    found: Inference, kappa: _Kappa, design: Ratings, options: AgreementOptions
) -> Finding:
    owner, source = (
        ("Cohen's", "Cohen 1960") if len(design.raters) == 2 else ("Fleiss's", "Fleiss 1971")
    )
    weighted = f" with {options.weights} weights" if options.weights else ""
    record = Agreement(1 - (1 - kappa.estimate) * kappa.expected, 1 - kappa.expected)
    fixed = (
        "Kappa is 0 for any ratings with these totals, as when one rater uses a single category, "
        "so it has no interval. Report the observed agreement."
    )
    return as_finding(
        found,
        "z",
        quantity=f"{owner} kappa{weighted}",
        details={"observed_agreement": record.observed, "chance_agreement": record.by_chance},
        record=record,
        sources=(source, "Cohen 1968") if weighted else (source,),
        notes=() if kappa.can_vary else (fixed,),
    )


def _disagreements(design: Ratings, options: AgreementOptions) -> Floats:
    """For each pair of categories, from 0 if they are the same to 1 for the farthest apart."""
    size = len(design.levels)
    if options.weights is None or size <= 2:
        return 1 - np.eye(size)
    if not design.scores:
        raise HandfulError(
            f"`weights` need categories with an order. List {listing(design.levels)} in `order`, "
            "lowest first."
        )
    gaps = np.abs(np.subtract.outer(design.scores, design.scores))
    return np.asarray((gaps / gaps.max()) ** (1 if options.weights == "linear" else 2))


def _kappa(design: Ratings, options: AgreementOptions) -> _Kappa:
    design.require(2, "Kappa")
    if options.null is not None and not -1 < options.null < 1:
        raise HandfulError(f"For kappa, `null` must lie between -1 and 1; got {options.null:g}.")
    weights, codes, (n, k) = _disagreements(design, options), design.codes, design.values.shape
    shares = design.category_counts() / n
    first, second = shares if k == 2 else [shares.mean(axis=0)] * 2  # Fleiss pools the raters
    if not (expected := float(first @ weights @ second)):
        raise HandfulError(
            f'Every rating is "{design.levels[codes[0, 0]]}", so chance alone gives full agreement '
            "and kappa is undefined. Report that the raters agreed on every subject."
        )
    # What a rating adds to the expected disagreement, if the first rater gave it or another did.
    of_first, of_other = weights @ second, weights @ first
    d = _mean_disagreement(codes, weights)
    u = 2 / k * (of_first[codes[:, 0]] + of_other[codes[:, 1:]].sum(axis=1)) - expected
    spreads = first @ (of_first - expected) ** 2, second @ (of_other - expected) ** 2
    chance_uu = expected**2 + (2 / k) ** 2 * (spreads[0] + (k - 1) * spreads[1])
    residuals = weights - of_first[:, None] - of_other + expected
    chance_dd = chance_uu + first @ residuals**2 @ second / math.comb(k, 2)
    return _Kappa(
        n=n,
        estimate=round(1 - float(d.mean()) / expected, 15),
        expected=expected,
        observed=np.array([d @ d, d @ u, u @ u]) / n,
        by_chance=np.array([chance_dd, chance_uu, chance_uu]),
        perfect=np.array([0, 0, (first + second) / 2 @ (of_first + of_other - expected) ** 2]),
    )


def _mean_disagreement(codes: Integers, weights: Floats) -> Floats:
    """For each subject, over all pairs of raters."""
    k = codes.shape[1]
    sums = [weights[codes[:, i, None], codes[:, i + 1 :]].sum(axis=1) for i in range(k - 1)]
    return np.asarray(np.sum(sums, axis=0) / math.comb(k, 2))
