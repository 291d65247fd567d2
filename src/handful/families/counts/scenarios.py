"""True rates for a proportion and for tables. Small designs are summed over every outcome."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.question import Question
from handful.core.types import Floats, Integers
from handful.families.counts.design.categories import Categories
from handful.families.counts.design.designs import (
    FOURFOLD,
    FOURFOLD_BLOCKS,
    PAIRED,
    Crosstab,
    OneWay,
    Trials,
)
from handful.resampling import reruns
from handful.resampling.scenario import (
    LIKE_YOURS,
    MAX_N,
    MAX_N_ONE_BY_ONE,
    Effort,
    Replication,
    Scenario,
    Trial,
    few_replicates,
    is_default,
)
from handful.resampling.statistic import over_pieces

Counts: TypeAlias = Trials | Categories | Crosstab
Known: TypeAlias = dict[tuple[Any, ...], Floats]
"""Answers already found, since most tables are likely under several rates."""

_NEGLIGIBLE = 1e-7
_TABLES_PER_PIECE = 50
_FAMILIAR = ("blaker", "clopper-pearson", "wilson", "z", "fisher", "chi-squared")
_SLOW = ("barnard", "boschloo")
_RATES = (0.5, 0.2, 0.05)
_PAIRS_OF_RATES = {"common": (0.6, 0.4), "rare": (0.15, 0.05), "far apart": (0.9, 0.2)}


@dataclass(frozen=True)
class CountScenario(Scenario[Floats]):
    """Its data are the chances with which each row's `totals` cases fall into the outcomes."""

    totals: Integers = field(kw_only=True)
    known: Known = field(kw_only=True)

    def effort(self, question: Question[Any]) -> Effort:
        design, name = question.design, question.method.name
        affordable = design.kind != FOURFOLD or design.n <= 200
        offered = name in _FAMILIAR or (affordable and is_default(question))
        if name in _SLOW:
            count = 1000 if design.n <= 100 else few_replicates(design.n)
            return Effort(count, MAX_N_ONE_BY_ONE, offered)
        return Effort(10_000 if isinstance(design, Trials) else 1000, MAX_N, offered)

    def trial(self, question: Question[Any], data: Floats, replication: Replication) -> Trial:
        count, stream, executor = replication
        if question.options.confidence_level is not None:  # so that other nulls share its intervals
            question = question.with_options(null=None)
        tables, weights = self._every_table(data, count)
        if tables is None:
            generator = reruns.generator_for(question.options.seed, stream, range(count))
            tables = generator.multinomial(self.totals, data, (count, len(self.totals)))
        options = question.options
        asked = question.method.name, options.null, options.confidence_level
        keys = [(*asked, table.tobytes()) for table in tables]
        new = {key: table for key, table in zip(keys, tables, strict=True) if key not in self.known}
        if new:
            work = partial(_answers, question, list(new.values()))
            found = over_pieces(work, range(len(new)), _TABLES_PER_PIECE, executor)
            self.known.update(zip(new, found.T, strict=True))
        return Trial(reruns.Reruns(*np.array([self.known[key] for key in keys]).T), weights)

    def _every_table(self, chances: Floats, count: int) -> tuple[Integers | None, Floats | None]:
        """All the likely tables with their chances, unless sampling `count` would be quicker."""
        if chances.shape[1] > 2 or len(self.totals) > 2:
            return None, None
        successes, weights = np.zeros((1, 0), dtype=np.int64), np.ones(1)
        for total, rate in zip(self.totals.tolist(), chances[:, 0], strict=True):
            each = np.diff(special.bdtr(np.arange(total + 1), total, rate), prepend=0)
            joint = np.outer(weights, each)
            earlier, own = np.nonzero(joint > _NEGLIGIBLE / (total + 1))
            successes, weights = np.column_stack([successes[earlier], own]), joint[earlier, own]
        if len(weights) > 3 * count:  # other rates will need many of the same tables
            return None, None
        return np.stack([successes, self.totals - successes], axis=-1), weights


def _answers(question: Question[Counts], tables: list[Integers], places: range) -> Floats:
    own, seeds = tables[places.start : places.stop], [question.options.seed ^ at for at in places]
    return reruns.answer_in_turn(question, partial(_with_counts, question.design), own, seeds)


def _with_counts(design: Counts, table: Integers) -> Counts:
    counts = table.reshape(design.counts.shape)
    if isinstance(design, OneWay) or design.counts.shape[1:] == (2, 2):
        return replace(design, counts=counts)
    if len(seen := np.flatnonzero(counts.any(axis=(0, 1))).tolist()) < 2:
        raise HandfulError("Every case has the same outcome.")
    return replace(design, counts=counts).with_outcomes(seen)


def _either(rates: Any) -> Floats:
    rates = np.ravel(rates)
    return np.column_stack([rates, 1 - rates])


def _smoothed(counts: Integers) -> Floats:
    """Half a case more in each cell, since a rate of 0 would put no method to any test."""
    return np.asarray((counts + 0.5) / (counts + 0.5).sum(axis=-1, keepdims=True))


def proportion_scenarios(question: Question[Any]) -> dict[str, CountScenario]:
    trials: Trials | Categories = question.design
    counted = partial(CountScenario, totals=np.array([trials.n]), known={})
    if isinstance(trials, Categories):
        return {LIKE_YOURS: counted(trials.shares[None], None, None)}
    found = float(_smoothed(trials.counts)[0])
    rates = {LIKE_YOURS: found} | {
        f"rate {rate:g}": rate for rate in (question.options.null, *_RATES) if rate
    }
    return {name: counted(_either(r), r, r, _either(r)) for name, r in rates.items()}


def crosstab_scenarios(question: Question[Crosstab]) -> dict[str, CountScenario]:
    """Each group keeps its size. Intervals are tried under an effect, and tests under none."""
    design = question.design
    if design.kind == PAIRED:
        return _paired(design)
    counted = partial(CountScenario, totals=design.counts.sum(axis=-1).ravel(), known={})
    if design.kind in (FOURFOLD, FOURFOLD_BLOCKS):
        return _two_rates(design, question.method.measure, counted)
    blocks, groups, outcomes = design.counts.shape
    halving = 0.5 ** np.arange(outcomes)
    shares = {
        LIKE_YOURS: _smoothed(design.counts.sum(axis=1)),
        "even": np.full((blocks, outcomes), 1 / outcomes),
        "rare": np.tile(halving**2 / (halving**2).sum(), (blocks, 1)),
    }
    return {name: counted(np.repeat(s, groups, axis=0), None, None) for name, s in shares.items()}


def _two_rates(
    design: Crosstab, measure: str, counted: Callable[..., CountScenario]
) -> dict[str, CountScenario]:
    rates = {name: np.tile(pair, (len(design.counts), 1)) for name, pair in _PAIRS_OF_RATES.items()}
    sizes = design.counts.sum(axis=-1) + 0.5
    return {
        name: counted(
            _either(pairs),
            _effect(measure, *pairs[0]),
            None,
            _either(np.repeat(np.average(pairs, axis=1, weights=sizes), 2)),
        )
        for name, pairs in ({LIKE_YOURS: _own_rates(design)} | rates).items()
    }


def _own_rates(design: Crosstab) -> Floats:
    """For each block, both groups' rates, with one odds ratio throughout."""
    logits = special.logit(_smoothed(design.counts)[..., 0])
    precisions = 1 / (1 / (design.counts + 0.5)).sum(axis=(1, 2))
    half = np.average(logits[:, 0] - logits[:, 1], weights=precisions) / 2
    return np.asarray(special.expit(logits.mean(axis=1, keepdims=True) + np.array([half, -half])))


def _effect(measure: str, first: float, second: float) -> float:
    if measure == "odds-ratio":
        return math.exp(special.logit(first) - special.logit(second))
    return float(first - second if measure == "difference" else first / second)


def _paired(design: Crosstab) -> dict[str, CountScenario]:
    """Only the pairs that disagree matter: the second cell against the third."""
    cells = {
        LIKE_YOURS: _smoothed(design.counts.ravel()),
        "common": np.array([0.25, 0.35, 0.15, 0.25]),
        "rare": np.array([0.45, 0.075, 0.025, 0.45]),
    }
    counted = partial(CountScenario, totals=np.array([design.n]), known={})
    return {
        name: counted(c[None], float(c[1] / c[2]), None, (c + c[[0, 2, 1, 3]])[None] / 2)
        for name, c in cells.items()
    }
