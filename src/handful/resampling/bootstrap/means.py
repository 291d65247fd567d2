"""The bootstrap of means and of SDs, from sums and sums of squares alone."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handful.core.options import Options
from handful.core.types import Floats
from handful.numerics.draws import check_work, default_resamples
from handful.numerics.progress import track
from handful.resampling.bootstrap.rows import picks_below, stream
from handful.resampling.bootstrap.rules import RESAMPLES, Draws, Expansion

_LOOKUPS_AT_ONCE = 32_000  # the working arrays stay in the processor's cache
_LARGEST_TABLE = 33_000


def mean_draws(
    samples: Sequence[Floats], weights: Sequence[float], options: Options, studentize: bool
) -> Draws:
    """Draws of a weighted sum of the samples' means: weights of 1 and -1 give a difference."""
    total = sum(map(len, samples))
    n_resamples = options.n_resamples or default_resamples(4 * total)
    check_work(n_resamples, total)
    ordered = [_long_tail_last(sample) for sample in samples]
    origins = [sample[len(sample) // 2] for sample in ordered]
    offsets = [sample - origin for sample, origin in zip(ordered, origins, strict=True)]
    estimate = float(np.dot(weights, origins) + np.dot(weights, [part.mean() for part in offsets]))
    centred = [weight * (part - part.mean()) for weight, part in zip(weights, offsets, strict=True)]
    words = stream(options.seed)
    values = np.full(n_resamples, estimate)
    variances = np.zeros(n_resamples if studentize else 0)
    for part in centred:
        n, shares = len(part), part / len(part)
        # One complex number carries a value and its square through the same additions.
        lines = shares + 1j * part * shares if studentize else shares
        for draws, means in resampled_sums(lines, n_resamples, words):
            values[draws] += means.real
            if studentize:
                about_mean = means.imag - means.real**2
                variances[draws] += about_mean * (about_mean > 1e-13 * means.imag) / (n - 1)
    variance = sum(float(part @ part) / (len(part) * (len(part) - 1)) for part in centred)
    return Draws(
        estimate,
        values,
        Expansion.of(min(map(len, samples))),
        lambda: [-part / (len(part) - 1) for part in centred],
        math.sqrt(variance) if studentize else None,
        np.sqrt(variances, out=variances) if studentize else None,
    )


def _long_tail_last(sample: Floats) -> Floats:
    """An order in which a sample and its negative give the same draws, but for their sign."""
    ordered = np.sort(sample)
    lean = ordered[0] + ordered[-1] - 2 * ordered.mean()
    return ordered[::-1] if lean < -1e-5 * (ordered[-1] - ordered[0]) else ordered


def resampled_sums(
    values: NDArray[Any], n_resamples: int, words: np.random.PCG64
) -> Iterator[tuple[slice, NDArray[Any]]]:
    """The sum of each resample, a run of draws at a time.

    A table of the sums of every k values turns k random picks into one look-up.
    """
    n = len(values)
    tables = [values]
    while len(tables) < n and len(tables[-1]) * n <= min(_LARGEST_TABLE, n_resamples):
        tables.append(np.add.outer(tables[-1], values).ravel())
    lookups, rest = divmod(n, len(tables))
    firsts = range(0, n_resamples, max(1, _LOOKUPS_AT_ONCE // lookups))
    for first in track(firsts, "Resampling", len(firsts)):
        count = min(firsts.step, n_resamples - first)
        sums = np.add.reduce(_look_up(tables[-1], lookups, count, words))
        if rest:
            sums += _look_up(tables[rest - 1], 1, count, words)[0]
        yield slice(first, first + count), sums


def _look_up(table: NDArray[Any], each: int, draws: int, words: np.random.PCG64) -> NDArray[Any]:
    picks = picks_below(len(table), words, 1, each * draws)
    picked = table.take(picks, mode="clip")  # clipping is quickest
    # NumPy sums fastest when the longer axis is the contiguous one.
    return picked.reshape(each, draws) if draws >= each else picked.reshape(draws, each).T


def spread_draws(samples: Sequence[Floats], paired: bool, options: Options) -> Draws:
    """A second sample is the divisor. A constant resample gives NaN."""
    n_resamples = options.n_resamples or RESAMPLES
    check_work(n_resamples, sum(map(len, samples[:1] if paired else samples)))
    terms, signs = [_with_squares(sample) for sample in samples], (1, -1)[: len(samples)]
    logs = [float(_log_sd(part.sum(), len(part))) for part in terms]
    estimate = logs[0] - sum(logs[1:])
    values, words = np.zeros(n_resamples), stream(options.seed)
    for sign, part in zip(signs, terms, strict=True):
        sums = np.empty(n_resamples, complex)
        for draws, found in resampled_sums(part, n_resamples, words):
            sums[draws] = found
        values += sign * _log_sd(sums, len(part))
        if paired:
            words = stream(options.seed)  # the partners take the same rows

    def jackknife() -> list[Floats]:
        changes = [
            sign * (_log_sd(_sums_without_each(part), len(part) - 1) - whole)
            for sign, part, whole in zip(signs, terms, logs, strict=True)
        ]
        return [estimate + change for change in ([np.add(*changes)] if paired else changes)]

    return Draws(estimate, values, Expansion.of(min(map(len, samples))), jackknife)


def _with_squares(sample: Floats) -> NDArray[Any]:
    """Measured from the middle value, so that an offset or a wild value costs no digits."""
    offsets = sample - np.sort(sample)[len(sample) // 2]
    return np.asarray(offsets + 1j * offsets**2)


def _log_sd(sums: NDArray[Any], n: int) -> Floats:
    squares = sums.imag - sums.real * (sums.real / n)
    return np.log(np.where(squares > 1e-13 * sums.imag, squares / (n - 1), math.nan)) / 2


def _sums_without_each(terms: NDArray[Any]) -> NDArray[Any]:
    """Added up from both ends, since taking a wild value from the total would leave noise."""
    sums = np.zeros_like(terms)
    sums[1:] = terms[:-1].cumsum()
    sums[:-1] += terms[:0:-1].cumsum()[::-1]
    return sums
