"""Populations to draw from, each with its true mean, SD and quantiles.

A mean or SD that does not exist is infinite. None of these holds a lambda, so all can be sent
to other processes.
"""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
from scipy import special

from handful.core.errors import HandfulError
from handful.core.types import Floats, Numbers
from handful.numerics.roots import find_root

Shape = tuple[int, ...]


class Population(Hashable, Protocol):
    @property
    def mean(self) -> float: ...

    @property
    def sd(self) -> float: ...

    def quantile(self, share: float) -> float: ...

    def draw(self, generator: Generator, shape: Shape) -> Floats: ...


@dataclass(frozen=True)
class Parametric:
    sampler: Callable[..., Any]
    """Takes a generator and a `size`, as the generator's own methods do."""
    inverse: Callable[[float], Any]
    mean: float
    sd: float

    def quantile(self, share: float) -> float:
        return float(self.inverse(share))

    def draw(self, generator: Generator, shape: Shape) -> Floats:
        return np.asarray(self.sampler(generator, size=shape), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Mixture:
    """One of `values`, by `weights` or equally likely, plus normal noise with SD `blur`."""

    values: Floats
    weights: Floats | None = None
    blur: Floats | None = None

    @property
    def mean(self) -> float:
        first = self.values[0]  # so that an offset costs no digits
        return float(first + np.average(self.values - first, weights=self.weights))

    @property
    def sd(self) -> float:
        squares = (self.values - self.mean) ** 2 + (0 if self.blur is None else self.blur**2)
        return math.sqrt(np.average(squares, weights=self.weights))

    def quantile(self, share: float) -> float:
        if self.blur is None:
            return self._step_quantile(share)
        mean, sd = self.mean, self.sd
        centres, widths = (self.values - mean) / sd, self.blur / sd

        def lacking(score: float) -> float:
            below = special.ndtr((score - centres) / widths)
            return share - float(np.average(below, weights=self.weights))

        return mean + sd * find_root(lacking, centres.min() - 40, centres.max() + 40)

    def _step_quantile(self, share: float) -> float:
        """Where a whole stretch qualifies, as for a die's median, its middle."""
        order = np.argsort(self.values)
        weights = np.ones(len(order)) if self.weights is None else self.weights[order]
        below = np.cumsum(weights / weights.sum())[:-1]
        ends = np.searchsorted(below, [share - 1e-12, share + 1e-12])
        return float(self.values[order[ends]].mean())

    def draw(self, generator: Generator, shape: Shape) -> Floats:
        picks = generator.choice(len(self.values), size=shape, p=self.weights)
        if self.blur is None:
            return self.values[picks]
        return self.values[picks] + self.blur[picks] * generator.standard_normal(shape)


def from_scipy(distribution: Any) -> Parametric:
    """A SciPy distribution of either generation: `stats.gamma(2)` or `stats.Normal()`."""
    with suppress(TypeError, ValueError):
        if hasattr(distribution, "ppf"):
            sampler, inverse, sd = partial(_rvs, distribution), distribution.ppf, distribution.std()
        else:
            sampler = partial(_sample, distribution, distribution.icdf(0.9))
            inverse, sd = distribution.icdf, distribution.standard_deviation()
        moments = (float(m) if math.isfinite(m) else math.inf for m in (distribution.mean(), sd))
        if math.isfinite(inverse(0.5)):
            return Parametric(sampler, inverse, *moments)
    raise HandfulError(
        "The SciPy distribution needs one valid value for each of its parameters, "
        "as in scipy.stats.gamma(2)."
    )


def _rvs(distribution: Any, generator: Generator, size: Shape) -> Any:
    return distribution.rvs(size=size, random_state=generator)


def _sample(distribution: Any, decile: float, generator: Generator, size: Shape) -> Any:
    # Pickling turns any stats.Normal into the standard one, in SciPy 1.17 at least.
    if not math.isclose(distribution.icdf(0.9), decile):
        raise HandfulError(
            "This SciPy distribution lost its parameters on the way to the executor's workers. "
            "Leave out `executor`, or use a classic one such as scipy.stats.norm(3, 2)."
        )
    return distribution.sample(size, rng=generator)


class Source(NamedTuple):
    """A population, moved so that `centre` is at `shift`, and stretched about it.

    The scale and the shift may differ along the last axis.
    """

    population: Population
    centre: float
    scale: Numbers
    shift: Numbers = 0.0

    @classmethod
    def of(cls, population: Population, sd: Numbers = 1.0, mean: Numbers = 0.0) -> "Source":
        return cls(population, population.mean, sd / population.sd if population.sd else 0.0, mean)

    def about(self, centre: float) -> "Source":
        """With another value in place of the population's mean, such as its median."""
        return self._replace(centre=centre)

    def draw(self, generator: Generator, shape: Shape) -> Floats:
        values = self.population.draw(generator, shape)
        return np.asarray((values - self.centre) * self.scale + self.shift)


def antilogs(values: Floats) -> Floats:
    """Bounded, so that the squares of a heavy-tailed draw stay finite."""
    return np.exp(np.clip(values, -300, 300))


def shaped_like(values: Floats) -> Mixture:
    """A population with the mean, the SD and roughly the shape of a sample.

    Resampling a few measurements would give ties that they do not have, so they are blurred
    (Silverman's bandwidth) and drawn in to keep their SD. Heavily tied data stay as they are.
    """
    values = np.sort(values)
    plain, distinct = Mixture(values), len(np.unique(values))
    if distinct == 1 or (len(values) >= 5 and 3 * distinct <= 2 * len(values)):
        return plain
    blur = 0.9 * len(values) ** -0.2
    scale = math.sqrt(len(values) / (len(values) - 1) / (1 + blur**2))
    centres = plain.mean + scale * (values - plain.mean)
    return Mixture(centres, blur=np.full(len(values), scale * blur * plain.sd))


def _gamma(shape: float) -> Parametric:
    sampler = partial(Generator.standard_gamma, shape=shape)
    return Parametric(sampler, partial(special.gammaincinv, shape), shape, shape**0.5)


def _lognormal_quantile(share: float) -> float:
    return math.exp(special.ndtri(share))


def _laplace_quantile(share: float) -> float:
    return math.copysign(math.log(2 * min(share, 1 - share)), share - 0.5)


def _poisson_one() -> Mixture:
    counts = np.arange(20.0)
    weights = 1 / special.gamma(counts + 1)
    return Mixture(counts, weights / weights.sum())


NAMED: dict[str, Population] = {
    "normal": Parametric(Generator.standard_normal, special.ndtri, 0.0, 1.0),
    "uniform": Parametric(Generator.random, float, 0.5, 12**-0.5),
    "exponential": _gamma(1.0),
    "gamma": _gamma(4.0),
    "lognormal": Parametric(
        Generator.lognormal, _lognormal_quantile, math.exp(0.5), math.sqrt(math.e * math.expm1(1))
    ),
    "laplace": Parametric(Generator.laplace, _laplace_quantile, 0.0, 2**0.5),
    "heavy-tailed": Parametric(
        partial(Generator.standard_t, df=3), partial(special.stdtrit, 3), 0.0, 3**0.5
    ),
    "cauchy": Parametric(Generator.standard_cauchy, partial(special.stdtrit, 1), np.inf, np.inf),
    "outliers": Mixture(np.zeros(2), np.array([0.9, 0.1]), np.array([1.0, 5.0])),
    "bimodal": Mixture(np.array([-2.0, 2.0]), blur=np.ones(2)),
    "likert": Mixture(np.arange(1.0, 6.0), np.array([0.05, 0.10, 0.15, 0.30, 0.40])),
    "poisson": _poisson_one(),
    "coin": Mixture(np.arange(2.0)),
    "die": Mixture(np.arange(1.0, 7.0)),
}


def overdispersed_counts(means: Floats, spread: float, generator: Generator, count: int) -> Floats:
    """Negative binomial, (count, rows): Poisson at gamma rates whose squared CV is `spread`."""
    shape = count, len(means)
    rates = means * generator.gamma(1 / spread, spread, shape) if spread > 1e-12 else means
    return np.asarray(generator.poisson(rates, shape), dtype=np.float64)
