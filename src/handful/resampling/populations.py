"""Populations to draw from, each with its true mean, SD and quantiles.

A mean or SD that does not exist is infinite. None of these holds a lambda, so all can be sent
to other processes.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import special

from handful.core.types import Floats, Numbers
from handful.numerics.roots import find_root

Shape = tuple[int, ...]


class Population(Hashable, Protocol):
    @property
    def mean(self) -> float: ...

    @property
    def sd(self) -> float: ...

    def quantile(self, share: float) -> float: ...

    def draw(self, generator: np.random.Generator, shape: Shape) -> Floats: ...


@dataclass(frozen=True)
class Parametric:
    """A distribution that NumPy's generator knows by the name `sampler`."""

    sampler: str
    parameters: tuple[float, ...]
    inverse: Callable[[float], Any]
    mean: float
    sd: float

    def quantile(self, share: float) -> float:
        return float(self.inverse(share))

    def draw(self, generator: np.random.Generator, shape: Shape) -> Floats:
        return np.asarray(getattr(generator, self.sampler)(*self.parameters, size=shape))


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

    def draw(self, generator: np.random.Generator, shape: Shape) -> Floats:
        picks = generator.choice(len(self.values), size=shape, p=self.weights)
        if self.blur is None:
            return self.values[picks]
        return self.values[picks] + self.blur[picks] * generator.standard_normal(shape)


@dataclass(frozen=True)
class FromScipy:
    """A SciPy distribution of either generation: `stats.gamma(2)` or `stats.Normal()`."""

    distribution: Any

    @staticmethod
    def accepts(candidate: object) -> bool:
        return hasattr(candidate, "ppf") or hasattr(candidate, "icdf")

    @property
    def _is_classic(self) -> bool:
        return hasattr(self.distribution, "ppf")

    @property
    def mean(self) -> float:
        return _finite_or_infinite(self.distribution.mean())

    @property
    def sd(self) -> float:
        name = "std" if self._is_classic else "standard_deviation"
        return _finite_or_infinite(getattr(self.distribution, name)())

    def quantile(self, share: float) -> float:
        return float(getattr(self.distribution, "ppf" if self._is_classic else "icdf")(share))

    def draw(self, generator: np.random.Generator, shape: Shape) -> Floats:
        if self._is_classic:
            values = self.distribution.rvs(size=shape, random_state=generator)
        else:
            values = self.distribution.sample(shape, rng=generator)
        return np.asarray(values, dtype=np.float64)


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

    def draw(self, generator: np.random.Generator, shape: Shape) -> Floats:
        values = self.population.draw(generator, shape)
        return np.asarray((values - self.centre) * self.scale + self.shift)


def antilogs(values: Floats) -> Floats:
    """Bounded, so that the squares of a heavy-tailed draw stay finite."""
    return np.exp(np.clip(values, -300, 300))


def _finite_or_infinite(value: Any) -> float:
    return float(value) if math.isfinite(value) else math.inf


def shaped_like(values: Floats) -> Mixture:
    """A population with the mean, the SD and roughly the shape of a sample.

    Resampling a few measurements would give ties that they do not have, so they are blurred
    (Silverman's bandwidth) and drawn in to keep their SD. Heavily tied data stay as they are.
    """
    values = np.sort(values)
    distinct = len(np.unique(values))
    if distinct == 1 or (len(values) >= 5 and 3 * distinct <= 2 * len(values)):
        return Mixture(values)
    plain = Mixture(values)
    blur = 0.9 * len(values) ** -0.2
    scale = math.sqrt(len(values) / (len(values) - 1) / (1 + blur**2))
    centres = plain.mean + scale * (values - plain.mean)
    return Mixture(centres, blur=np.full(len(values), scale * blur * plain.sd))


def gamma(shape: float) -> Parametric:
    return Parametric(
        "standard_gamma", (shape,), partial(special.gammaincinv, shape), shape, shape**0.5
    )


def lognormal(sigma: float) -> Parametric:
    mean = math.exp(sigma**2 / 2)
    sd = mean * math.sqrt(math.expm1(sigma**2))
    return Parametric("lognormal", (0.0, sigma), partial(_lognormal_quantile, sigma), mean, sd)


def _lognormal_quantile(sigma: float, share: float) -> float:
    return math.exp(sigma * special.ndtri(share))


def _laplace_quantile(share: float) -> float:
    return math.copysign(math.log(2 * min(share, 1 - share)), share - 0.5)


def _poisson_one() -> Mixture:
    counts = np.arange(20.0)
    weights = 1 / special.gamma(counts + 1)
    return Mixture(counts, weights / weights.sum())


NAMED: dict[str, Population] = {
    "normal": Parametric("standard_normal", (), special.ndtri, 0.0, 1.0),
    "uniform": Parametric("random", (), float, 0.5, 12**-0.5),
    "exponential": gamma(1.0),
    "gamma": gamma(4.0),
    "lognormal": lognormal(1.0),
    "laplace": Parametric("laplace", (), _laplace_quantile, 0.0, 2**0.5),
    "heavy-tailed": Parametric("standard_t", (3,), partial(special.stdtrit, 3), 0.0, 3**0.5),
    "cauchy": Parametric("standard_cauchy", (), partial(special.stdtrit, 1), math.inf, math.inf),
    "outliers": Mixture(np.zeros(2), np.array([0.9, 0.1]), np.array([1.0, 5.0])),
    "bimodal": Mixture(np.array([-2.0, 2.0]), blur=np.ones(2)),
    "likert": Mixture(np.arange(1.0, 6.0), np.array([0.05, 0.10, 0.15, 0.30, 0.40])),
    "poisson": _poisson_one(),
    "coin": Mixture(np.arange(2.0)),
    "die": Mixture(np.arange(1.0, 7.0)),
}


def overdispersed_counts(
    means: Floats, spread: float, generator: np.random.Generator, count: int
) -> Floats:
    """Negative binomial, (count, rows): Poisson at gamma rates whose squared CV is `spread`."""
    shape = count, len(means)
    rates = means * generator.gamma(1 / spread, spread, shape) if spread > 1e-12 else means
    return np.asarray(generator.poisson(rates, shape), dtype=np.float64)
