"""How best to count all permutations of a sum of products, and what it would cost."""

import math
from dataclasses import dataclass

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.orderings.pairing import Pairing
from handful.numerics.cost import HOPELESS, Cost, cheapest
from handful.numerics.ranks import choice_counts, log_multinomial, run_lengths

_MAX_ROWS = 1_000
_MAX_STATES = 2e7
_LARGEST_LOG = 690.0  # counts are held as floats
_PER_ROW = 4e-5
_PER_LINK = 6e-9
_PER_LISTED_SUM = 7e-9
_PER_TALLY = 6e-10


@dataclass(frozen=True)
class ProductPlan:
    """The values of y are assigned to the positions of x from both ends, meeting at `middle`."""

    pairing: Pairing
    middle: int
    tallied: bool
    """Whether each half keeps a count for every whole sum, or lists its sums one by one."""
    cost: Cost


def plan_products(pairing: Pairing) -> ProductPlan:
    """The cheapest plan. Ties in the variable that is assigned cut the work, so either may be."""
    plans = [ProductPlan(pairing, 0, False, HOPELESS)]
    if len(pairing.x) <= _MAX_ROWS:
        plans += _plans(pairing)
        if len(run_lengths(pairing.x)) < len(pairing.x):
            plans += _plans(pairing.transposed())
    return cheapest(plans, lambda plan: plan.cost)


def _plans(pairing: Pairing) -> list[ProductPlan]:
    ties = [run_lengths(y) for y in pairing.split(pairing.y)]
    logs = [log_multinomial(t.tolist()) for t in ties]
    states = [float(np.prod(t[:64] + 1.0)) for t in ties]
    if max(states) > _MAX_STATES or sum(logs) > _LARGEST_LOG:
        return []
    links = sum(count * len(t) for count, t in zip(states, ties, strict=True))
    graph = Cost(len(pairing.x) * _PER_ROW + links * _PER_LINK, 4 * links + 60 * sum(states))
    middle, listing = _listing(pairing.sizes, ties, logs)
    plans = [ProductPlan(pairing, middle, False, graph + listing)]
    if not pairing.tolerance and listing.seconds > graph.seconds:
        middle, tallying = _tallying(pairing, ties, sum(logs))
        plans.append(ProductPlan(pairing, middle, True, graph + tallying))
    return plans


def _listing(sizes: tuple[int, ...], ties: list[Integers], logs: list[float]) -> tuple[int, Cost]:
    """Cut where the two halves have about equally many permutations."""
    before = np.cumsum(logs) - logs
    block = int(np.flatnonzero(before <= sum(logs) / 2)[-1])
    share = (sum(logs) / 2 - before[block]) / logs[block] if logs[block] else 0.5
    taken = min(round(share * sizes[block]), sizes[block])
    after = sum(logs) - before[block] - logs[block]
    sequences = _sequence_counts(ties[block])
    total = longest = 0.0
    for outside, inside in ((before[block], taken), (after, sizes[block] - taken)):
        total += math.exp(outside) * sequences[inside]
        longest += math.exp(outside + _log_most_permutations(ties[block], inside))
    return sum(sizes[:block]) + taken, Cost(total * _PER_LISTED_SUM, 32 * longest)


def _sequence_counts(ties: Integers) -> list[float]:
    """How many different sequences of each length can be drawn from values with these ties."""
    if ties.sum() > 170:  # factorials would overflow; a bound will do
        return [math.exp(min(k * math.log(len(ties)), 300)) for k in range(ties.sum() + 1)]
    factorials = np.cumprod(np.maximum(np.arange(ties.sum() + 1.0), 1))
    series = np.ones(1)
    for count in ties.tolist():
        series = np.convolve(series, 1 / factorials[: count + 1])
    return list((series * factorials).tolist())


def _log_most_permutations(ties: Integers, length: int) -> float:
    """The `length` values with most permutations take each value once before any twice."""
    repeats = sorted(k for count in ties.tolist() for k in range(1, count + 1))[:length]
    return math.lgamma(length + 1) - sum(map(math.log, repeats))


def _tallying(pairing: Pairing, ties: list[Integers], log_permutations: float) -> tuple[int, Cost]:
    middle = len(pairing.x) // 2
    blocks = list(zip(pairing.split(pairing.x), pairing.split(pairing.y), ties, strict=True))
    forward = _layer_sizes(blocks)[:, :middle]
    backward = _layer_sizes([(x[::-1], y, t) for x, y, t in blocks[::-1]])[:, : -middle or None]
    steps = sum(float(cells @ links) for cells, links in (forward, backward))
    cells = sum(float(half[0].max(initial=0.0)) for half in (forward, backward))
    width = 4 if log_permutations < 44 else 8
    return middle, Cost(steps * _PER_TALLY * width / 4, 1.2 * width * cells)


def _layer_sizes(blocks: list[tuple[Floats, Floats, Integers]]) -> Floats:
    """After each position: the counts that are held, and the links that feed each."""
    layers, width = [], 1.0
    for x, y, ties in blocks:
        taken = np.arange(1, len(x) + 1)
        squares = np.cumsum((x - x[0]) ** 2) - np.cumsum(x - x[0]) ** 2 / taken
        # By the Cauchy-Schwarz inequality, for a typical choice of values.
        widths = width + 2 * np.sqrt(np.maximum(squares, 0) * (taken - 1) * y.var())
        layers.append([choice_counts(ties)[1:] * (widths + 20), np.minimum(taken, len(ties))])
        width = widths[-1]
    return np.hstack(layers)
