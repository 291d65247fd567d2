"""Correlations by formula, and what every method for them shares."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference, as_finding
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats, Integers
from handful.data.exclusions import counted
from handful.exact.orderings.concordance import concordance, untied_pairs
from handful.families.correlation.design import Points
from handful.numerics import correlation
from handful.numerics.grid import EPSILON
from handful.numerics.intervals import with_z_test
from handful.numerics.ranks import doubled_ranks, run_lengths

_MAYBE_NOISE = 2e-9  # values closer than this share of the largest may differ only by rounding

Formula: TypeAlias = Callable[[Floats, Floats, Options], Inference]


class Ranked(NamedTuple):
    """A variable's doubled midranks, and how often each value occurs, from the lowest up."""

    ranks: Integers
    ties: Integers
    order: Integers
    """The rows, from the lowest value up."""

    @classmethod
    def of(cls, values: Floats) -> "Ranked":
        order = values.argsort()
        ordered = values[order]
        gaps = ordered[1:] - ordered[:-1]
        gaps = gaps[gaps <= _MAYBE_NOISE * max(-ordered[0], ordered[-1])]  # ties, or nearly
        ranks = np.empty(len(values), np.int64)
        if not len(gaps):
            ranks[order] = np.arange(2, 2 * len(values) + 1, 2)
            return cls(ranks, np.ones(len(values), np.int64), order)
        ties = run_lengths(doubled_ranks(ordered) if gaps.any() else ordered)
        ranks[order] = np.repeat(2 * ties.cumsum() - ties + 1, ties)
        return cls(ranks, ties, order)


def check_points(design: Points, options: Options, *, bounded: bool = True) -> None:
    """For the measures that use distances. `bounded` says that it lies between -1 and 1."""
    if design.orders:
        raise HandfulError(
            f'The labels of "{next(iter(design.orders))}" have an order but no distances. '
            'Give `measure` as "spearman" or "kendall".'
        )
    _check_rows(design, options, bounded)


def _check_rows(design: Points, options: Options, bounded: bool) -> None:
    if design.n < 3:
        raise HandfulError(
            f"A correlation needs at least 3 rows with both values, and there "
            f"{'is' if design.n == 1 else 'are'} {design.n}."
        )
    for name, values in ((design.x_name, design.x), (design.y_name, design.y)):
        noise = 4 * EPSILON * abs(values[0])
        # Comparing the ends first spares a large sample two passes.
        if abs(values[-1] - values[0]) <= noise and np.ptp(values) <= noise:
            raise _constant(name, values)
    if bounded and options.null is not None and not -1 < options.null < 1:
        raise HandfulError(f"`null` must lie between -1 and 1; got {options.null:g}.")


def ranked(design: Points, options: Options) -> tuple[Ranked, Ranked]:
    _check_rows(design, options, bounded=True)
    x, y = Ranked.of(design.x), Ranked.of(design.y)
    for name, values, found in ((design.x_name, design.x, x), (design.y_name, design.y, y)):
        if len(found.ties) == 1:
            raise _constant(name, values)
    return x, y


def off_the_line(formula: Formula, design: Points, options: Options) -> Inference:
    """For a batch. Points that lie on a line lose their statistic, and so are answered singly."""
    found = formula(design.x, design.y, options)
    on_line = abs(correlation.centred_pair(design.x, design.y).r) == 1
    statistic = 0.0 if found.statistic is None else found.statistic
    return found._replace(statistic=np.where(on_line, np.nan, statistic))


def pearson(formula: Formula, design: Points, options: Options) -> Finding:
    check_points(design, options)
    found = formula(design.x, design.y, options)
    return on_a_line(found.estimate) if abs(found.estimate) == 1 else _finding(found, design.n)


def covariance(formula: Formula, design: Points, options: Options) -> Finding:
    check_points(design, options, bounded=False)
    points = correlation.centred_pair(design.x, design.y)
    if not 0 < points.scale < math.inf:
        raise HandfulError("The covariance is too large or small to compute. Use other units.")
    if abs(points.r) == 1:
        return on_a_line(points.r * points.scale)
    return _finding(formula(design.x, design.y, options), design.n)


def spearman(design: Points, options: Options) -> Finding:
    return _large_sample(spearman_inference(*ranked(design, options), options), design.n, options)


def kendall(design: Points, options: Options) -> Finding:
    x, y = ranked(design, options)
    score = concordance(x.ties, y.ranks[x.order])
    found = kendall_inference(x, y, score, options)
    if options.null == 0:
        z = score / correlation.concordance_sd(x.ties, y.ties)
        found = with_z_test(found, z, options.alternative)
    return _large_sample(found, design.n, options)


def spearman_inference(x: Ranked, y: Ranked, options: Options) -> Inference:
    n = len(x.ranks)
    across, up = x.ranks - (n + 1.0), y.ranks - (n + 1.0)
    r = float(across @ up / math.sqrt((across @ across) * (up @ up)))
    return rank_inference(r, correlation.spearman_error(r, n), spearman_step(n), options, n)


def kendall_inference(x: Ranked, y: Ranked, score: int, options: Options) -> Inference:
    n = len(x.ranks)
    tau = score / tau_divisor(x, y)
    return rank_inference(tau, correlation.kendall_error(n), 4 / (n * n - n), options)


def tau_divisor(x: Ranked, y: Ranked) -> float:
    return math.sqrt(untied_pairs(x.ties) * untied_pairs(y.ties))


def on_a_line(estimate: float) -> Finding:
    note = (
        "The points lie exactly on a line, so there is no residual variance to give an "
        "interval or this p-value. Check that one variable was not computed from the other; if "
        'it was not, give `method` as "permutation" for a p-value.'
    )
    return Finding(estimate=float(estimate), notes=(Note(note, "on-a-line"),))


def too_few_note(found: Inference, n: int) -> tuple[str, ...]:
    if found.low not in (-1, -np.inf) or found.high not in (1, np.inf) or n > 4:
        return ()
    note = f"With {counted(n, 'row')} the interval rules nothing out. More rows are needed."
    return (Note(note, "too-few"),)


def rank_inference(
    r: float, error: float, step: float, options: Options, rows: int | None = None
) -> Inference:
    """Fisher's z is infinite for ranks in perfect agreement, so those count as half a swap less."""
    found = correlation.fisher_inference(short_of_one(r, step), error, options, rows)
    if found.low is not None:
        found = found._replace(low=min(found.low, r), high=max(found.high, r))
    return found._replace(estimate=r)


def short_of_one(r: float, step: float) -> float:
    return r * (1 - step / 2) if abs(r) >= 1 else r


def spearman_step(n: int) -> float:
    return 12 / (n**3 - n)


def _large_sample(found: Inference, n: int, options: Options) -> Finding:
    finding = _finding(found, n)
    if n >= 30 or options.null != 0:
        return finding
    note = f"With {n} rows this p-value is only approximate. Leave out `method` for a better one."
    return replace(finding, notes=(*finding.notes, Note(note, "small-sample")))


def _finding(found: Inference, n: int) -> Finding:
    return as_finding(found, "z" if found.df is None else "t", notes=too_few_note(found, n))


def _constant(name: str, values: Floats) -> HandfulError:
    return HandfulError(
        f'Every value of "{name}" is {values[0]:.10g}, so it cannot move with anything. '
        "Check the column, or measure more finely."
    )
