"""2 x 2 tables with their margins fixed: the distribution of the first cell, summed over strata.

It is a `discrete.ExponentialFamily` in the log of the common odds ratio. Only the counts
that have any chance are held, so a table of millions costs about the square root of its total.
"""

import math
from functools import cached_property

import numpy as np

from handful.core.method import Inference
from handful.core.options import Options
from handful.core.types import Alternative, Floats, Integers
from handful.exact.counts import discrete
from handful.exact.counts.discrete import FAR, Rule
from handful.numerics.cost import Cost
from handful.numerics.roots import find_root

_DEPTH = 720.0  # chances this many logs below the greatest are lost to underflow anyway
_DEPTH_FOR_LIMITS = 200.0  # twenty standard deviations: past the far tail of any limit


class _Window:
    """The log chances of the counts from `low` up, at the parameter `centre`."""

    def __init__(self, low: int, log_chances: Floats, centre: float) -> None:
        self.low, self.high, self.centre = low, low + len(log_chances) - 1, centre
        self._logs, self._steps = log_chances, np.arange(float(len(log_chances)))
        self._latest = math.nan, log_chances  # searches ask about one theta many times running

    def log_weight(self, count: int) -> float:
        return self._logs.item(count - self.low)

    def chances(self, theta: float) -> Floats:
        if theta != self._latest[0]:
            logs = self._logs + theta * self._steps
            chances = np.exp(logs - logs[logs.argmax()])
            self._latest = theta, chances / chances.sum()
        return self._latest[1]

    def likeliest(self, count: int) -> float:
        """The theta whose mean is `count`, by Newton's method within a shrinking bracket."""
        if count in (self.low, self.high):
            return -math.inf if count == self.low else math.inf
        offsets = self._steps - (count - self.low)
        squares, theta, low, high = offsets * offsets, 0.0, -FAR, FAR
        while high - low > 1e-14 * (1 + abs(theta)):
            chances = self.chances(theta)
            mean = float(chances.dot(offsets))
            step = -mean / max(float(chances.dot(squares)) - mean * mean, 1e-100)
            if abs(step) < 1e-8:  # the next would be its square
                return theta + step
            low, high = (low, theta) if mean > 0 else (theta, high)
            theta = theta + step if low < theta + step < high else (low + high) / 2
        return theta

    def at_most(self, count: int, theta: float) -> float:
        return float(self.chances(theta)[: max(count - self.low + 1, 0)].sum())

    def at_least(self, count: int, theta: float) -> float:
        return float(self.chances(theta)[max(count - self.low, 0) :].sum())


def informative(tables: Integers) -> Integers:
    """Those of a stack of tables that have cases in at least two rows and two columns."""
    rows, columns = (tables.any(axis=axis).sum(axis=1) for axis in (2, 1))
    chosen: Integers = tables[(rows > 1) & (columns > 1)]
    return chosen


class Strata:
    """A stack of 2 x 2 tables, none with an empty row or column, that share an odds ratio."""

    def __init__(self, tables: Integers) -> None:
        a, b, c, d = tables.reshape(-1, 4).T
        self.n1, self.n2, self.successes = a + b, c + d, a + c
        self.least = np.maximum(self.successes - self.n2, 0)
        self.most = np.minimum(self.successes, self.n1)
        self.observed = int(a.sum())

    def fitted(self, theta: float) -> tuple[Floats, Floats]:
        """The first cells that give each table this log odds ratio, and their rough variances."""
        free = (self.most - self.least).astype(float)
        # Count up from the table in which a cell of the shrinking diagonal is empty.
        main = np.abs(self.n2 - self.successes).astype(float)
        cross = np.abs(self.n1 - self.successes).astype(float)
        small, large = (main, cross) if theta <= 0 else (cross, main)
        factor = math.exp(-abs(theta))
        linear, product = small + factor * (2 * free + large), factor * free * (free + large)
        with np.errstate(divide="ignore", invalid="ignore"):
            cell = 2 * product / (linear + np.sqrt(linear**2 + 4 * (1 - factor) * product))
            cell = np.where(free > 0, cell, 0.0)
            spread = 1 / (
                1 / cell + 1 / (cell + small) + 1 / (free - cell) + 1 / (free - cell + large)
            )
        return (self.least + cell if theta <= 0 else self.most - cell), spread

    def cost(self) -> Cost:
        """Convolving the strata costs the product of the widths."""
        if len(self.n1) < 2:
            ends = zip(self.least.tolist(), self.most.tolist(), strict=True)
            width = sum(min(most - least, 40 * math.sqrt(most)) for least, most in ends)
            return Cost(1e-6 * width, 100 * width)
        variances = np.maximum(self.fitted(0.0)[1], self.fitted(self._near_estimate)[1])
        free = (self.most - self.least).astype(float)
        widths = np.minimum(free + 1, 2 * _span(variances, _DEPTH))
        joined = np.minimum(np.cumsum(free) + 1, 2 * _span(np.cumsum(variances), _DEPTH))
        steps = float(joined[:-1] @ widths[1:])
        seconds = 1.5e-9 * steps + 2e-8 * joined.sum() + 1e-4 * len(free) + 1e-6 * joined[-1]
        return Cost(seconds, 100 * joined[-1])

    def pvalues(self, theta: float, rule: Rule, alternative: Alternative) -> tuple[float, float]:
        """The p-value of the log odds ratio `theta`, and the least that the margins allow."""
        window = self._window(theta, _DEPTH)
        count = min(max(self.observed, window.low), window.high)
        return (
            discrete.pvalue(window, count, 0.0, rule, alternative),
            discrete.smallest_pvalue(window, 0.0, rule, alternative),
        )

    def estimate_and_interval(self, rule: Rule, options: Options) -> Inference:
        """The conditional maximum-likelihood log odds ratio, and limits that invert the test."""
        level, side = options.confidence_level, options.alternative
        if not len(self.n1):
            return Inference(None) if level is None else Inference(None, -math.inf, math.inf)
        window, count = self._window(self._near_estimate, _DEPTH_FOR_LIMITS), self.observed
        ends = () if level is None else discrete.interval(window, count, level, rule, side)
        return Inference(*(window.centre + theta for theta in (window.likeliest(count), *ends)))

    def likely_cells(self) -> tuple[Integers, list[Floats]]:
        """Near the estimate: where each table's first cell starts, and its log chances."""
        return self._cells(self._near_estimate, _DEPTH)

    @cached_property
    def _near_estimate(self) -> float:
        """A finite log odds ratio under which the observed count is a likely one."""
        aim = min(max(self.observed, self.least.sum() + 0.5), self.most.sum() - 0.5)
        if len(self.n1) == 1:
            n1, n2, successes = self._margins(0)
            return math.log(aim * (n2 - successes + aim) / ((n1 - aim) * (successes - aim)))
        return find_root(lambda t: aim - float(self.fitted(t)[0].sum()), -FAR, FAR, 1e-6)

    def _cells(self, theta: float, depth: float) -> tuple[Integers, list[Floats]]:
        lows, highs = self.least, self.most
        if np.count_nonzero(highs - lows > depth):
            centres, variances = self.fitted(theta)
            spans = _span(variances, depth)
            lows = np.maximum(lows, np.floor(centres - spans).astype(np.int64))
            highs = np.minimum(highs, np.ceil(centres + spans).astype(np.int64))
        ends = enumerate(zip(lows.tolist(), highs.tolist(), strict=True))
        return lows, [self._log_chances(k, low, high, theta) for k, (low, high) in ends]

    def _window(self, theta: float, depth: float) -> _Window:
        lows, logs = self._cells(theta, depth)
        if len(logs) == 1:
            return _Window(lows.item(), logs[0], theta)
        low, joined = int(lows.sum()), np.ones(1)
        for own in logs:
            joined = np.convolve(joined, np.exp(own))
            joined /= joined.max()
            kept = np.flatnonzero(joined > math.exp(-depth))
            low, joined = low + int(kept[0]), joined[kept[0] : kept[-1] + 1]
        return _Window(low, np.log(joined), theta)

    def _margins(self, stratum: int) -> tuple[float, float, float]:
        return float(self.n1[stratum]), float(self.n2[stratum]), float(self.successes[stratum])

    def _log_chances(self, stratum: int, first: int, last: int, theta: float) -> Floats:
        n1, n2, successes = self._margins(stratum)
        cell = np.arange(first, last, dtype=float)
        rises = theta + np.log(
            (n1 - cell) * (successes - cell) / ((cell + 1) * (n2 - successes + 1 + cell))
        )
        # Summing outwards from the mode keeps mirror-image tables exactly tied.
        mode = int(np.count_nonzero(rises > 0))
        logs = np.zeros(len(rises) + 1)
        np.add.accumulate(-rises[:mode][::-1], out=logs[:mode][::-1])
        np.add.accumulate(rises[mode:], out=logs[mode + 1 :])
        return logs


def _span(variances: Floats, depth: float) -> Floats:
    """How far from its mean a count can be within `depth` logs, by Bernstein's inequality."""
    return depth / 3 + np.sqrt(depth**2 / 9 + 2 * depth * (variances + 1))
