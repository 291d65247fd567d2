"""The bootstrap of any statistic."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.types import Floats, Integers
from handful.numerics.draws import check_work
from handful.numerics.work import run_pieces, split
from handful.resampling.bootstrap.rows import resampled_rows, rows_without
from handful.resampling.bootstrap.rules import RESAMPLES, Draws, Expansion
from handful.resampling.statistic import VALUES_PER_BATCH, Statistic, over_pieces
from handful.resampling.statistic_sources import Resamplable

RowStatistic: TypeAlias = Callable[[Integers], tuple[Floats, Floats]]
"""For each line of row numbers, a value and its standard error."""

_MAX_EXAMINED = 50
_STUDENTIZED_RESAMPLES = 1_999  # each one calls the function once for every row


def statistic_draws(
    statistic: Statistic,
    expansion: Expansion,
    options: Options,
    studentize: bool,
    executor: Executor | None,
) -> Draws:
    """Resample within each sample or block. To studentize, jackknife every resample."""
    source, n = statistic.source, sum(statistic.source.sizes)
    n_resamples = options.n_resamples or (_STUDENTIZED_RESAMPLES if studentize else RESAMPLES)
    check_work(n_resamples, n * n if studentize else n)
    estimate = statistic.observed()
    work = partial(_measure, statistic, options.seed, studentize)
    size = statistic.per_piece // (n if studentize else 1)
    found = over_pieces(work, range(n_resamples), size, executor)
    _refuse_unexplained(statistic, found[0], options.seed)
    error = float(_jackknife_errors(statistic, np.arange(n)[None])[0]) if studentize else np.nan
    return Draws(
        estimate,
        found[0],
        expansion,
        partial(_jackknife, statistic),
        error if np.isfinite(error) else None,
        found[1] if studentize else None,
        # The data's size in the statistic's units, as it would be for a mean.
        magnitude=min(source.conditioning(), 1e10) * _spread(found[0]) * 2 * n**0.5,
    )


def formula_draws(
    measure: Callable[..., tuple[Floats, Floats]], source: Resamplable, options: Options
) -> Draws:
    """The same for a formula that gives values and their standard errors along the last axis."""
    n = sum(source.sizes)
    check_work(options.n_resamples or RESAMPLES, n)

    def on(rows: Integers) -> tuple[Floats, Floats]:
        if rows.shape[1] < n:  # the jackknife, which only some kinds of interval need
            check_work(n, n)
        with np.errstate(divide="ignore", invalid="ignore"):
            return measure(*source.batch(rows))

    return row_draws(on, source.given, source.sizes, options, VALUES_PER_BATCH // n)


def row_draws(
    measure: RowStatistic,
    given: Integers,
    sizes: Sequence[int],
    options: Options,
    per_piece: int,
    threads: bool = False,
) -> Draws:
    """`given` is the line of row numbers for the data as they are."""

    def resample(draws: range) -> Floats:
        return np.array(measure(resampled_rows(sizes, options.seed, draws)))

    pieces = split(range(options.n_resamples or RESAMPLES), per_piece)
    values, errors = np.hstack(run_pieces(resample, pieces, "Resampling", threads=threads))
    estimate, error = (float(found[0]) for found in measure(given[None]))
    jackknife = partial(_left_out, lambda rows: measure(rows)[0], sizes, per_piece)
    return Draws(estimate, values, Expansion.of(min(sizes)), jackknife, error, errors)


def _measure(statistic: Statistic, seed: int, studentize: bool, draws: range) -> Floats:
    rows = resampled_rows(statistic.source.sizes, seed, draws)
    values = statistic.values(rows, "resample", draws.start)
    return np.stack([values, _jackknife_errors(statistic, rows)]) if studentize else values[None]


def _jackknife_errors(statistic: Statistic, rows: Integers) -> Floats:
    n = rows.shape[1]
    variances = np.zeros(len(rows))
    for group in _groups(statistic.source.sizes):
        reduced = rows[:, rows_without(n, group)].reshape(-1, n - 1)
        values = statistic.values(reduced, "a resample with one row left out", None)
        with np.errstate(invalid="ignore"):
            values = values.reshape(len(rows), -1)
            variances += (len(group) - 1) * (values - values[:, :1]).var(axis=1)
    return np.sqrt(variances)


def _jackknife(statistic: Statistic) -> list[Floats]:
    """Leave-one-out values; none if the function needs every row, or they cost too much."""
    sizes = statistic.source.sizes
    measure = partial(statistic.values, noun="the data with one row left out", first=None)
    try:
        check_work(sum(sizes), 4 * sum(sizes))
        return _left_out(measure, sizes, statistic.per_piece)
    except HandfulError:
        return []


def _left_out(
    measure: Callable[[Integers], Floats], sizes: Sequence[int], per_piece: int
) -> list[Floats]:
    def work(left_out: range) -> Floats:
        return measure(rows_without(sum(sizes), left_out))

    return [over_pieces(work, group, per_piece) for group in _groups(sizes)]


def _groups(sizes: Sequence[int]) -> list[range]:
    """The rows of each group that has more than one."""
    ends = np.cumsum(sizes).tolist()
    return [range(end - size, end) for size, end in zip(sizes, ends, strict=True) if size > 1]


def _refuse_unexplained(statistic: Statistic, values: Floats, seed: int) -> None:
    """NaN is to be expected of a resample that has lost its variety. Any other is a fault."""
    for draw in np.flatnonzero(~np.isfinite(values))[:_MAX_EXAMINED].tolist():
        line = resampled_rows(statistic.source.sizes, seed, range(draw, draw + 1))[0]
        if not statistic.source.collapsed(line):
            raise statistic.refuse(values[draw], "resample", draw, line)


def _spread(values: Floats) -> float:
    some = np.sort(values[:200][np.isfinite(values[:200])])
    return float(some[-1 - len(some) // 20] - some[len(some) // 20]) if len(some) else 0.0
